"""Proves that the record at the head of the queue leaves as its matches: each once, in order.

A record passes through stages. Each is shown to take all that it is offered, and to offer its
groups that are not empty, one at a time and the lowest first. The last stage's groups are matches.
That a record's `used` bits are true to its marks is proved with the record.
"""

from collections.abc import Mapping, Sequence
from itertools import count, takewhile
from typing import NamedTuple

from sesc.automata.ir import LAST_ID
from sesc.automata.proving.records import OFFSET_BITS, Record
from sesc.verify.proving import words
from sesc.verify.proving.logic import FALSE, TRUE, VARIABLE, Logic, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.ports import StreamPorts, Suspect
from sesc.verify.proving.sat import Solver

END_OF_STRING = LAST_ID + 1
ID_BITS = 32
_UNKNOWN_REGISTERS = "which registers hold the matches that are yet to be sent"


class _Offer(NamedTuple):
    """Items, each with a bit in `used` and a word in `marks`. Their numbers begin with `place`."""

    valid: int
    used: Word
    marks: list[Word]
    tags: Mapping[str, Word]
    place: Word


class _Claim(NamedTuple):
    when: int
    got: Word
    due: Word


def prove_draining(
    ports: StreamPorts,
    outputs: Mapping[str, Word],
    ids: Sequence[int],
    lanes: int,
    deadline: Deadline,
) -> None:
    """`ports` are those of the records, and `outputs` the design's own."""
    logic, inner = ports.logic, ports.netlist.outputs
    beat = {name: bits for name, bits in outputs.items() if name.startswith("m_axis_")}
    if not _from_state(ports, [bit for bits in beat.values() for bit in bits]):
        raise Undecided("that a match on offer holds still")
    [offering] = beat.pop("m_axis_tvalid")
    stalled = logic.and_(offering, ports.netlist.inputs["m_axis_tready"][0] ^ 1)
    stages = _Stages(ports, stalled)

    record = Record.of(inner["m_axis_tdata"], lanes, len(ids))
    # The end of the string is one more slot, with one mark.
    marks = [*record.slots, words.constant(1, len(ids))]
    tags = {"offset": record.offset, "filled": record.filled, "flow": inner.get("m_axis_tid", [])}
    slot = stages.through("slots", _Offer(ports.valid, record.used, marks, tags, []))
    match = stages.through("patterns", _marks_of(logic, slot, lanes))
    wanted = {"m_axis_tdata": _data(logic, match, ids), "m_axis_tlast": match.tags["last"]}
    wanted |= {name: match.tags["flow"] for name in inner if name == "m_axis_tid"}
    if beat.keys() != wanted.keys() or outputs.keys() - {*beat, *inner}:
        raise Undecided("the model says nothing of some output, or one is missing")

    at_first, later = map(logic.substitution, (logic.initial, logic.following))
    # A stage's items are bits of the marks, so no match has a number past the last pattern's.
    real = words.at_least(logic, match.place, len(ids)) ^ 1
    sends = logic.all([match.valid, real, stalled ^ 1])
    claims = [
        *stages.claims,
        _Claim(ports.valid, [ports.wanted], [stages.first_takes]),
        _Claim(TRUE, [later.at(offering)], [logic.or_(match.valid, stalled)]),
        *(_Claim(sends, later.word(beat[name]), bits) for name, bits in wanted.items()),
        *(_Claim(stalled, later.word(bits), bits) for bits in beat.values()),
        _Claim(TRUE, at_first.word([offering, *stages.flags]), []),
    ]
    solver = Solver(logic, deadline, {bit >> 1 for bits in inner.values() for bit in bits} - {0})
    for fact in (ports.reset ^ 1, *stages.facts):
        solver.require(fact)
    if any(solver.possible(when, words.equal(logic, got, due) ^ 1) for when, got, due in claims):
        raise Suspect("that each match leaves once, in order")


class _Stages:
    """The stages between the queue and the ports, and what is claimed of their registers.

    All stand still while the output is stalled, and one does while a later one has more to offer.
    """

    def __init__(self, ports: StreamPorts, stalled: int) -> None:
        self._ports, self._logic, self._stalled = ports, ports.logic, stalled
        self._later = ports.logic.substitution(ports.logic.following)
        self._pending = {
            name: self._held(name, "pending")
            for kind in ("slots", "patterns")
            for name in takewhile(self._exists, (f"{kind}{number}" for number in count()))
        }
        self.flags = [flag for flags in self._pending.values() for flag in flags]
        self.first_takes = self._free([*self._pending])
        self.claims: list[_Claim] = []
        self.facts: Word = []

    def through(self, kind: str, offer: _Offer) -> _Offer:
        """What the last stage of a kind offers: one item."""
        names = [name for name in self._pending if name.startswith(kind)]
        if not names:
            raise Undecided(_UNKNOWN_REGISTERS)
        digits = [(len(self._pending[name]) - 1).bit_length() for name in names]
        for at, name in enumerate(names):
            offer = self._stage(name, offer, 1 << sum(digits[at + 1 :]))
        return offer

    def _stage(self, name: str, given: _Offer, size: int) -> _Offer:
        logic, pending, names = self._logic, self._pending[name], [*self._pending]
        starts = range(0, len(given.used), size)
        if len(starts) != len(pending):
            raise Undecided(_UNKNOWN_REGISTERS)
        moves, takes = (self._free(names[names.index(name) + n :]) for n in (1, 0))
        first, rest = _lowest(logic, pending), _without_lowest(logic, pending)
        flags = [logic.any(given.used[at : at + size]) for at in starts]
        # A buffer holds all the items as one group, and leaves the next stage to look at them.
        flags = [TRUE] if len(flags) == 1 < size else flags
        arriving = [logic.and_(given.valid, flag) for flag in flags]
        following = words.choose(logic, takes, arriving, rest)
        due = words.choose(logic, moves, following, pending)
        self.claims.append(_Claim(TRUE, self._later.word(pending), due))

        def held(field: str, value: Word) -> Word:
            register = words.resized(self._held(name, field), len(value))
            then = self._later.word(register)
            self.claims.append(_Claim(logic.and_(takes, given.valid), then, value))
            self.claims.append(_Claim(takes ^ 1, then, register))
            # So a stage that has something to offer holds the constant bits that it was given.
            fixed = (x ^ bit ^ 1 for x, bit in zip(register, value, strict=True) if bit <= TRUE)
            self.facts.append(logic.or_(logic.any(pending) ^ 1, logic.all(fixed)))
            return register

        def chosen(word: Word, width: int) -> Word:
            groups = [words.resized(word[n * width :][:width], width) for n in range(len(first))]
            return [logic.any(map(logic.and_, first, bits)) for bits in zip(*groups, strict=True)]

        items, width = min(size, len(given.used)), len(given.marks[0])
        marks = held("marks", [bit for word in given.marks for bit in word])
        marks = chosen(marks, items * width) if width else []
        digits = range((len(pending) - 1).bit_length())
        digit = [logic.any(x for at, x in enumerate(first) if at >> bit & 1) for bit in digits]
        return _Offer(
            logic.any(pending),
            chosen(held("used", given.used), items) if items > 1 else [TRUE],
            [marks[item * width : (item + 1) * width] for item in range(items)],
            {field: held(field, value) for field, value in given.tags.items()},
            [*digit, *held("place", given.place)],
        )

    def _free(self, names: Sequence[str]) -> int:
        """Whether the first of these stages can take an offer."""
        more = (bit for name in names for bit in _without_lowest(self._logic, self._pending[name]))
        return self._logic.any([self._stalled, *more]) ^ 1

    def _exists(self, name: str) -> bool:
        return f"{name}_pending" in self._ports.netlist.wires

    def _held(self, name: str, field: str) -> Word:
        bits = self._ports.netlist.wires.get(f"{name}_{field}", [])
        if not _from_state(self._ports, bits):
            raise Undecided(_UNKNOWN_REGISTERS)
        return bits


def _from_state(ports: StreamPorts, bits: Word) -> bool:
    """Whether no input but the reset bears on these bits within a cycle."""
    logic = ports.logic
    variables = {node for node in logic.cone(bits) if logic.left[node] == VARIABLE}
    return variables - {ports.reset >> 1} <= logic.following.keys()


def _lowest(logic: Logic, bits: Word) -> Word:
    """Only the first that is true stays so."""
    found, earlier = [], FALSE
    for bit in bits:
        found.append(logic.and_(bit, earlier ^ 1))
        earlier = logic.or_(earlier, bit)
    return found


def _without_lowest(logic: Logic, bits: Word) -> Word:
    return list(map(logic.and_, bits, words.inverted(_lowest(logic, bits))))


def _marks_of(logic: Logic, slot: _Offer, lanes: int) -> _Offer:
    """A slot's marks as items. `within` is where they end in the beat, which may be -1."""
    tags = dict(slot.tags)
    filled = [*tags.pop("filled"), FALSE]
    before_last = words.resized([words.is_value(logic, slot.place, lanes)], len(filled))
    tags["within"] = words.choose(
        logic,
        words.at_least(logic, slot.place, lanes),
        words.subtract(logic, filled, before_last),
        words.resized(slot.place, len(filled)),
    )
    tags["last"] = [words.is_value(logic, slot.place, lanes + 2)]
    return _Offer(slot.valid, slot.marks[0], [[]] * len(slot.marks[0]), tags, [])


def _data(logic: Logic, match: _Offer, ids: Sequence[int]) -> Word:
    """The offset and the id of one match."""
    within = words.resized(match.tags["within"], OFFSET_BITS, signed=True)
    number = [words.select(logic, match.place, [x >> at & 1 for x in ids]) for at in range(ID_BITS)]
    end = words.constant(END_OF_STRING, ID_BITS)
    number = words.choose(logic, match.tags["last"][0], end, number)
    return [*words.add(logic, match.tags["offset"], within), *number]
