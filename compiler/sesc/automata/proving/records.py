"""With --match-stream, what a beat has to tell waits in the queue as one record."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from sesc.automata.proving.machine import SILENCE, Machine
from sesc.verify.proving import words
from sesc.verify.proving.logic import VARIABLE, Logic, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.ports import StreamPorts, Suspect
from sesc.verify.proving.reading import Netlist
from sesc.verify.proving.sat import Solver
from sesc_sim.hdl.manifest import Manifest
from sesc_sim.hdl.stream import Beat

OFFSET_BITS = 64
_QUEUE_PORTS = ("valid_i", "ready_i", "valid_o", "data_o")


class Record(NamedTuple):
    """A beat with `filled` bytes that follows `offset` others.

    `slots` has a bit a pattern for the matches that end before each lane, before the string's last
    byte, and after it. `used` tells which of those hold any, and last, that the string has ended.
    """

    used: Word
    filled: Word
    offset: Word
    slots: list[Word]

    @classmethod
    def of(cls, bits: Word, lanes: int, patterns: int) -> Self:
        widths = [lanes + 3, lanes.bit_length(), OFFSET_BITS, *[patterns] * (lanes + 2)]
        if len(bits) < sum(widths):
            raise Undecided("how a record of matches lies in the queue")
        used, count, offset, *slots = (bits[a:b] for a, b in pairwise([0, *accumulate(widths)]))
        return cls(used, count, offset, slots)

    @property
    def bits(self) -> Word:
        return [*self.used, *self.filled, *self.offset, *(b for slot in self.slots for b in slot)]

    def is_sound(self, logic: Logic) -> int:
        return words.equal(logic, self.used[:-1], [*map(logic.any, self.slots)])


def record_ports(netlist: Netlist, manifest: Manifest) -> StreamPorts:
    """The design as far as its queue's output: a stream of records, of fixed latency."""
    logic, inputs = netlist.logic, netlist.inputs
    *singles, data = (netlist.wires.get(f"queue.{name}", []) for name in _QUEUE_PORTS)
    if any(len(bits) != 1 for bits in singles) or logic.left[singles[0][0] >> 1] == VARIABLE:
        raise Undecided("which wires are the ports of the queue of matches")
    [arriving], [leaving], [waiting] = singles
    outputs = {name: bits for name, bits in netlist.outputs.items() if name == "s_axis_tready"}
    outputs |= {"m_axis_tvalid": [waiting], "m_axis_tdata": data}
    outputs |= {"m_axis_tid": data[-len(netlist.flow) :]} if netlist.flow else {}
    # A record arrives if a beat came some cycles ago, and it has something to tell.
    offered = {bit >> 1 for bit in inputs.get("s_axis_tvalid", [])}
    sides = logic.left[arriving >> 1], logic.right[arriving >> 1]
    stops = {bit >> 1 for bit in outputs.get("s_axis_tready", [])}
    came, telling = sorted(sides, key=lambda side: len(logic.cone([side], stops, in_time=True)))
    inner = replace(manifest, latency=_delay(logic, came, offered) + 1)
    ports = StreamPorts(replace(netlist, outputs=outputs), inner)
    ports.wanted, ports.kept = logic.or_(leaving, waiting ^ 1), arriving
    ports.loose = [leaving, telling]
    return ports


def _delay(logic: Logic, literal: int, inputs: set[int]) -> int:
    """The fewest registers between some inputs and a literal."""
    literals = [literal]
    for cycles in range(len(logic.following)):
        cone = logic.cone(literals)
        if not inputs.isdisjoint(cone):
            return cycles
        literals = [logic.following[node] for node in cone if node in logic.following]
    raise Undecided("how long a record of matches takes")


def prove_frame(machine: Machine, patterns: int, deadline: Deadline) -> None:
    """All of a record but its marks. The machine's answer is whether it is queued, and its bits."""
    logic, rules, step = machine.logic, machine.rules, machine.step
    queued, *bits = machine.answer
    record = Record.of(bits, rules.lanes, patterns)
    count = words.constant(0, OFFSET_BITS)
    for number, kept in enumerate(step.keep, 1):
        filled = words.constant(number, OFFSET_BITS)
        count = words.choose(logic, logic.and_(step.taken, kept), filled, count)
    # The offset that the hardware holds is the one that it would give if the string ended now.
    ending = [SILENCE if rules.silence else Beat(0, last=1)]
    first = 1 + len(record.used) + len(record.filled)
    held = [machine.says(ending, first + at) for at in range(OFFSET_BITS)]
    at_first, later = map(logic.substitution, (logic.initial, logic.following))
    restarts = logic.or_(step.ends, step.forgets)
    advanced = [logic.and_(restarts ^ 1, bit) for bit in words.add(logic, held, count)]
    due, ready = logic.or_(step.taken, step.ends), machine.unready ^ 1
    gaps = logic.any(logic.and_(low ^ 1, high) for low, high in pairwise(step.keep))
    in_order = logic.and_(step.taken, gaps) ^ 1
    claims: Sequence[tuple[str, int, int]] = [
        ("start at 0", at_first.at(ready), logic.any(at_first.word(held)) ^ 1),
        (
            "advance",
            logic.and_(later.at(ready), in_order),
            words.equal(logic, later.word(held), advanced),
        ),
        ("are told", logic.and_(due, ready), words.equal(logic, record.offset, held)),
        ("count the bytes", logic.and_(due, in_order), words.equal(logic, record.filled, count)),
        ("mark the end", due, logic.xor(record.used[-1], step.ends) ^ 1),
        ("name their slots", due, record.is_sound(logic)),
        ("are queued", due, logic.xor(queued, logic.any(record.used)) ^ 1),
    ]
    solver = Solver(logic, deadline)
    for claim, when, holds in claims:
        if solver.possible(machine.impossible ^ 1, when, holds ^ 1):
            raise Suspect(f"that the offsets of matches {claim}")
