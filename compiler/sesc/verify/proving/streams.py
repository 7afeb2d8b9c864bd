"""The proof of a design with stream ports: its wrapper, then its core, then any replay."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from random import Random

from sesc.diagnostics import counted
from sesc.verify.proving.logic import Run
from sesc.verify.proving.outcome import Deadline, Proof, Undecided
from sesc.verify.proving.ports import Core, Owed, StreamPorts, Suspect
from sesc.verify.proving.reading import read_design
from sesc.verify.proving.replay import RESET, Fault, Inputs, Outputs, replay, shown
from sesc.verify.proving.verdicts import proved, refuted, undecided
from sesc.verify.proving.wrapper import PATIENCE, prove_wrapper
from sesc_sim.hdl.stream import Hardware

_OFFERED, _WANTED = "s_axis_tvalid", "m_axis_tready"
_VARIANTS = 4
_TRAFFIC_CYCLES = 150
_LONGEST_REPLAY = 200_000


Judge = Callable[[StreamPorts, Sequence[Inputs], Sequence[Outputs]], Fault | None]


def prove_stream(
    design: Hardware, core: Core, deadline: Deadline, judge: Judge | None = None
) -> Proof:
    """A replay must answer after the design's latency, unless a `judge` has other rules."""
    try:
        ports = core.ports(read_design(design, deadline), design.manifest)
    except Undecided as reason:
        return undecided(core.name, [str(reason)])
    done = []
    try:
        answer = prove_wrapper(ports, core, deadline)
        done.append(f"stream: {core.timing(ports)}")
        done += core.prove(ports, answer, deadline)
    except Suspect as suspect:
        runs: Iterable[Sequence[Inputs]] = _attempts(ports, core, suspect)
        left_open = f"{suspect}: the logic allows a fault that no replay showed"
    except Undecided as reason:
        runs, left_open = _traffic(ports, core), str(reason)
    else:
        return proved(core.name, core.inputs_in_words, done, ports.netlist.doubts)
    runs = runs if ports.waking < _LONGEST_REPLAY else ()
    cycles = [inputs for run in runs if len(run) <= _LONGEST_REPLAY for inputs in run]
    judge = judge or partial(_first_fault, core)
    if cycles and (fault := judge(ports, cycles, replay(design, cycles))):
        return refuted(core.name, fault)
    return undecided(core.name, [left_open, *ports.netlist.doubts], done)


def _attempts(ports: StreamPorts, core: Core, suspect: Suspect) -> Iterator[list[Inputs]]:
    """A suspect as it is, and then among other traffic, since its values may be made up."""
    drain = [{_WANTED: 1}] * (ports.latency + ports.netlist.depth + PATIENCE)
    if suspect.cycles:
        yield [*suspect.cycles, *drain]
        for _ in range(_VARIANTS):
            yield _driven(ports, [*suspect.cycles, *drain], core.beats())
    if suspect.beats:
        flowing = [{_OFFERED: 1, _WANTED: 1}] * (ports.waking + len(suspect.beats) + PATIENCE)
        controls = [
            {RESET: 1},
            *flowing,
            *drain,
            *[{_WANTED: 1}] * min(core.pause, _LONGEST_REPLAY),
        ]
        yield _driven(ports, controls, iter(suspect.beats))
        for _ in range(_VARIANTS):
            yield _driven(ports, controls, chain(suspect.beats, core.beats()))
    yield from _traffic(ports, core)


def _traffic(ports: StreamPorts, core: Core) -> Iterator[list[Inputs]]:
    random = Random(0)
    for offering, wanting in ((1, 1), (0.7, 0.5), (1, 0.05)):
        controls = [
            {_OFFERED: int(random.random() < offering), _WANTED: int(random.random() < wanting)}
            for _ in range(ports.waking + _TRAFFIC_CYCLES + ports.latency)
        ]
        yield _driven(ports, [{RESET: 1}, *controls], core.beats())


def _driven(
    ports: StreamPorts, controls: Sequence[Inputs], beats: Iterator[Inputs]
) -> list[Inputs]:
    """The handshakes of `controls`, which start with a reset, carrying `beats` while they last.

    A beat that sets tvalid to 0 is an idle cycle.
    """
    inputs, reset = ports.netlist.inputs, ports.reset
    run, beat = Run(ports.logic, [ports.taken]), next(beats, None)
    cycles = [controls[0]]
    for control in controls[1:]:
        given = {name: control.get(name, 0) for name in (RESET, _OFFERED, _WANTED)}
        given |= {_OFFERED: 0} if beat is None else beat
        bits = {
            bit >> 1: given.get(name, 0) >> at & 1
            for name, word in inputs.items()
            for at, bit in enumerate(word)
        }
        run.step(bits | {reset >> 1: given[RESET] ^ reset & 1})
        cycles.append(given)
        if run.value(ports.taken) or (beat and not beat.get(_OFFERED, 1)):
            beat = next(beats, None)
    return cycles


def _first_fault(
    core: Core, ports: StreamPorts, cycles: Sequence[Inputs], seen: Sequence[Outputs]
) -> Fault | None:
    """Holds a simulation against the model itself, so that no fault rests on the proof's logic."""
    alarms = core.alarms(ports)
    owed: deque[tuple[int, Owed]] = deque()
    scorer, now, calm, stalls, alarm = core.scorer(), 0, 0, 0, ""
    for end, (inputs, outputs) in enumerate(zip(cycles, seen, strict=False), 1):
        if inputs.get(RESET):
            owed.clear()
            scorer, now, calm, stalls, alarm = core.scorer(), 0, 0, 0, ""
            continue
        now += 1
        wanted = inputs.get(_WANTED, 0) if ports.has_ready else 1
        room, offered = outputs.get("s_axis_tready", 1), inputs.get(_OFFERED, 0)
        answer = scorer(inputs, bool(offered and room))
        if answer and not answer.alarm:
            owed.append((now + ports.latency, answer))
        false_alarms = [port for port in alarms if outputs[port] != (port == alarm)]
        alarm = answer.alarm if answer else ""
        waiting = sum(due <= now for due, _ in owed)
        calm = calm + 1 if wanted and waiting < 2 and now > ports.waking else 0
        stalls += bool(waiting and not wanted)
        valid = outputs["m_axis_tvalid"]
        must = offered if ports.has_ready and not ports.queued else int(waiting > 0)
        lines = []
        if false_alarms:
            lines = [f"{port} is wrongly {shown(outputs[port])}" for port in false_alarms]
        elif room is None or (not room and calm >= PATIENCE):
            lines = [f"s_axis_tready is {shown(room)}, although there is room for a beat"]
        elif valid != must:
            lines = [f"m_axis_tvalid is {shown(valid)}, with {counted(waiting, 'answer')} due"]
        elif valid and wanted and not waiting:
            lines = ["an answer leaves for a beat that was not taken"]
        elif waiting and not valid * (wanted or ports.queued):
            lines = ["a beat is taken, but its answer does not leave"]
        elif waiting:
            lines = _differences(core, owed[0][1], outputs)
        if lines:
            stalled = f", the receiver having stalled for {stalls:,}" if stalls else ""
            lines.append(f"replayed in Icarus: {counted(now, 'cycle')} after a reset{stalled}")
            return Fault(lines, cycles[:end])
        if waiting and wanted:
            owed.popleft()
    return None


def _differences(core: Core, owed: Owed, outputs: Mapping[str, int | None]) -> list[str]:
    for port, expected in owed.ports.items():
        if (got := outputs.get(port, expected)) != expected:
            said = [f"{port} {shown(value)}" for value in (expected, got)]
            if port == "m_axis_tdata":
                said[0] = f"{core.spell(expected)} ({said[0]})"
                said[1] = said[1] if got is None else f"{core.spell(got)} ({said[1]})"
            return [f"input:   {owed.cause}", f"model:   {said[0]}", f"Verilog: {said[1]}"]
    return []
