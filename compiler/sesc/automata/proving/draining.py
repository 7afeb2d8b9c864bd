"""Proves that the record at the head of the queue leaves as its matches: each once, in order.

The queue holds a record still until it is used up. So it is enough to say which of its matches are
left, given the design's registers, and to show that each cycle sends the first of those.
"""

from collections.abc import Mapping, Sequence

from sesc.automata.ir import LAST_ID
from sesc.automata.proving.records import OFFSET_BITS, Record
from sesc.verify.proving import words
from sesc.verify.proving.logic import FALSE, TRUE, VARIABLE, Logic, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.ports import StreamPorts, Suspect
from sesc.verify.proving.sat import Solver

END_OF_STRING = LAST_ID + 1
ID_BITS = 32


def prove_draining(
    ports: StreamPorts,
    outputs: Mapping[str, Word],
    ids: Sequence[int],
    lanes: int,
    deadline: Deadline,
) -> None:
    """`ports` are those of the records, and `outputs` the design's own."""
    logic, inner, wires = ports.logic, ports.netlist.outputs, ports.netlist.wires
    record = Record.of(inner["m_axis_tdata"], lanes, len(ids))
    slots, patterns = wires.get("slots_sent", []), wires.get("patterns_sent", [])
    sent = [*slots, *patterns]
    if (len(slots), len(patterns)) != (lanes + 3, len(ids)) or not _from_state(ports, sent):
        raise Undecided("which registers tell the matches that have been sent")
    beat = {name: bits for name, bits in outputs.items() if name.startswith("m_axis_")}
    if not _from_state(ports, [bit for bits in beat.values() for bit in bits]):
        raise Undecided("that a match on offer holds still")
    [offering] = beat.pop("m_axis_tvalid")
    [willing] = ports.netlist.inputs["m_axis_tready"]
    at_first, later = map(logic.substitution, (logic.initial, logic.following))
    left, going = _left(logic, record, slots, patterns)
    left_then, going_then = _left(logic, record, later.word(slots), later.word(patterns))
    first = _lowest(logic, left)
    rest = [logic.and_(bit, lowest ^ 1) for bit, lowest in zip(left, first, strict=True)]
    wanted = {"m_axis_tdata": _match(logic, record, first, ids), "m_axis_tlast": first[-1:]}
    wanted |= {name: bits for name, bits in inner.items() if name == "m_axis_tid"}
    if beat.keys() != wanted.keys() or outputs.keys() - {*beat, *inner}:
        raise Undecided("the model says nothing of some output, or one is missing")

    stalled = logic.and_(offering, willing ^ 1)
    sends = logic.and_(ports.valid, stalled ^ 1)
    done, goes_on = (logic.and_(sends, logic.any(rest) ^ x) for x in (1, 0))
    claims = [
        (TRUE, [later.at(offering)], [logic.or_(sends, stalled)]),
        (ports.valid, [ports.wanted], [done]),
        *((sends, later.word(beat[name]), bits) for name, bits in wanted.items()),
        *((stalled, later.word(bits), bits) for bits in beat.values()),
        (sends ^ 1, later.word(sent), sent),
        (done, later.word(sent), []),
        (goes_on, [*left_then, going_then], [*rest, TRUE]),
    ]
    solver = Solver(logic, deadline, {bit >> 1 for bits in inner.values() for bit in bits} - {0})
    solver.require(ports.reset ^ 1)
    starts_wrong = solver.possible(at_first.at(logic.any([offering, *sent])))
    for fact in (record.is_sound(logic), logic.any(record.used)):
        solver.require(ports.valid ^ 1, fact)
    solver.require(logic.any(sent) ^ 1, logic.and_(ports.valid, going))
    if starts_wrong or any(
        solver.possible(when, words.equal(logic, got, due) ^ 1) for when, got, due in claims
    ):
        raise Suspect("that each match leaves once, in order")


def _from_state(ports: StreamPorts, bits: Word) -> bool:
    """Whether no input but the reset bears on these bits within a cycle."""
    logic = ports.logic
    variables = {node for node in logic.cone(bits) if logic.left[node] == VARIABLE}
    return variables - {ports.reset >> 1} <= logic.following.keys()


def _left(logic: Logic, record: Record, slots: Word, patterns: Word) -> tuple[Word, int]:
    """Which of the marks, and the end, are yet to be sent; and whether the present slot has one."""
    unsent = [logic.and_(used, sent ^ 1) for used, sent in zip(record.used, slots, strict=True)]
    left, going = [], FALSE
    present = _lowest(logic, unsent)
    for marks, is_unsent, is_present in zip(record.slots, unsent, present, strict=False):
        for mark, sent in zip(marks, patterns, strict=True):
            left.append(logic.all([mark, is_unsent, logic.and_(is_present, sent) ^ 1]))
            going = logic.or_(going, logic.and_(is_present, left[-1]))
    return [*left, unsent[-1]], logic.or_(going, present[-1])


def _lowest(logic: Logic, bits: Word) -> Word:
    """Only the first that is true stays so."""
    found, earlier = [], FALSE
    for bit in bits:
        found.append(logic.and_(bit, earlier ^ 1))
        earlier = logic.or_(earlier, bit)
    return found


def _match(logic: Logic, record: Record, chosen: Word, ids: Sequence[int]) -> Word:
    """The offset and the id of the one mark that is chosen."""
    count, lanes = words.resized(record.filled, OFFSET_BITS), len(record.slots) - 2
    within = [words.constant(lane, OFFSET_BITS) for lane in range(lanes)]
    within.append(words.subtract(logic, count, words.constant(1, OFFSET_BITS)))
    offset = count
    for slot, bytes_before in enumerate(within):
        here = logic.any(chosen[slot * len(ids) : (slot + 1) * len(ids)])
        offset = words.choose(logic, here, bytes_before, offset)
    by_pattern = [logic.any(chosen[place : -1 : len(ids)]) for place in range(len(ids))]
    pairs = [*zip(by_pattern, ids, strict=True), (chosen[-1], END_OF_STRING)]
    number = [logic.any(bit for bit, id_ in pairs if id_ >> at & 1) for at in range(ID_BITS)]
    return [*words.add(logic, record.offset, offset), *number]
