"""Proves that a stream gives each answer once, in order and on time, under any back-pressure.

The logic that works the answers out is cut off, and any values may take their place.
"""

from collections.abc import Sequence

from sesc.verify.proving import words
from sesc.verify.proving.logic import FALSE, TRUE, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.ports import Core, StreamPorts, Suspect
from sesc.verify.proving.replay import inputs_of
from sesc.verify.proving.safety import reach

PATIENCE = 4
"""After so many cycles with a willing receiver and no backlog, a design must take a beat."""


def prove_wrapper(ports: StreamPorts, core: Core, deadline: Deadline) -> Word:
    """The bits that hold an answer `core_cycles` after it falls due, on their way to the output."""
    logic, outputs = ports.logic, ports.netlist.outputs
    due, sideband = core.due(ports, deadline), core.sideband(ports)
    ready = logic.and_(logic.delayed(due, ports.core_cycles, ports.reset), ports.kept)
    answer = {port: outputs[port] for port in ("m_axis_tdata", *sideband)}
    alarms = core.alarms(ports)
    if unknown := outputs.keys() - {"s_axis_tready", "m_axis_tvalid", *answer, *alarms}:
        raise Undecided(f"the model says nothing of the output {min(unknown)}")
    for port, cause in alarms.items():
        right = words.equal(logic, outputs[port], [logic.delayed(cause, 1, ports.reset)])
        never(ports, f"that {port} is right", right ^ 1, deadline)
    timing = "that answers come on time and beats are taken"
    if ports.queued:
        queue = _Queue(ports, ready)
        never(ports, timing, queue.mistimed, deadline)
        answer = {port: [*map(queue.source, word)] for port, word in answer.items()}
        for source, garbled in queue.garbled:
            never(ports, "that the queue keeps each answer, in order", garbled, deadline, [source])
    else:
        never(ports, timing, _mistimed(ports, ready), deadline)
    for port, word in sideband.items():
        given = [logic.delayed(bit, ports.core_cycles) for bit in word]
        wrong = logic.and_(
            ready if ports.queued else ports.valid, words.equal(logic, answer[port], given) ^ 1
        )
        never(ports, f"that {port} is right", wrong, deadline)
    return answer["m_axis_tdata"]


def never(
    ports: StreamPorts, claim: str, bad: int, deadline: Deadline, free: Sequence[int] = ()
) -> None:
    """Show that `bad` is false in every cycle without a reset, whatever values `free` take."""
    bad = ports.logic.all([bad, ports.reset ^ 1, ports.fair])
    cut = {literal >> 1 for literal in (*free, *ports.free, *ports.loose)}
    try:
        trace = reach(ports.logic, bad, deadline, cut - {0})
    except Undecided as reason:
        raise Undecided(f"{claim}: {reason}") from None
    if trace:
        raise Suspect(claim, inputs_of(ports.netlist, trace))


def _starved(ports: StreamPorts, backlog: int) -> int:
    logic = ports.logic
    calm = streak = logic.all([ports.wanted, backlog ^ 1, ports.reset ^ 1, _awake(ports)])
    for _ in range(PATIENCE - 1):
        streak = logic.and_(calm, logic.delayed(streak))
    return logic.and_(streak, ports.room ^ 1)


def _awake(ports: StreamPorts) -> int:
    if not ports.waking:
        return TRUE
    logic = ports.logic
    awake, *waited = logic.registers(ports.waking.bit_length())
    logic.update(waited, words.incremented(logic, waited, ports.waking), awake ^ 1, ports.reset)
    logic.update([awake], [TRUE], logic.all(waited), ports.reset)
    return awake


def _mistimed(ports: StreamPorts, ready: int) -> int:
    """With no queue, answers cannot wait, or else the sender waits with them."""
    logic = ports.logic
    faults = [logic.xor(logic.and_(ports.valid, ports.wanted), ready)]
    if ports.has_ready:
        faults += logic.xor(ports.valid, ports.offered), _starved(ports, FALSE)
    return logic.any(faults)


class _Queue:
    """An ideal ring of answers, which must never overflow. One slot, any one, stands for all."""

    def __init__(self, ports: StreamPorts, arriving: int) -> None:
        self._logic = logic = ports.logic
        depth = ports.netlist.depth or 1 << (ports.latency + PATIENCE).bit_length()
        leaving = logic.and_(ports.valid, ports.wanted)
        count = logic.registers(depth.bit_length())
        step = [TRUE, *[leaving] * (len(count) - 1)]
        logic.update(
            count, words.add(logic, count, step), logic.xor(arriving, leaving), ports.reset
        )
        overflow = logic.all([arriving, leaving ^ 1, words.is_value(logic, count, depth)])
        late = logic.xor(ports.valid, logic.any(count))
        self.mistimed = logic.any([late, overflow, _starved(ports, logic.any(count[1:]))])

        slot = [logic.register(None) for _ in range((depth - 1).bit_length())]
        at_slot = []
        for moving in (arriving, leaving):
            pointer = logic.registers(len(slot))
            logic.update(pointer, words.incremented(logic, pointer, depth), moving, ports.reset)
            at_slot.append(words.equal(logic, pointer, slot))
        self._filling = logic.and_(arriving, at_slot[0])
        filled = logic.register()
        logic.update([filled], [TRUE], self._filling, ports.reset)
        self._showing = logic.all([ports.valid, at_slot[1], filled])
        self._holding = [logic.and_(filled, words.is_value(logic, slot, n)) for n in range(depth)]
        self._columns = {column.slots[0] >> 1: column for column in ports.netlist.columns}
        self.garbled: list[tuple[int, int]] = []

    def source(self, output: int) -> int:
        """Where an output bit seems to enter the queue. `garbled` gains the check of that."""
        logic = self._logic
        read = self._columns.keys() & logic.cone([output])
        if not read:
            if output > TRUE:
                raise Undecided("that answers keep their order: they pass through no array")
            return output
        slots, source = self._columns[min(read)]
        kept = logic.register()
        logic.update([kept], [source], self._filling)
        # To claim the same of the design's own slots makes the claim inductive.
        claims = (self._showing, output), *zip(self._holding, slots, strict=False)
        wrong = logic.any(logic.and_(when, logic.xor(bit, kept)) for when, bit in claims)
        self.garbled.append((source, wrong))
        return source
