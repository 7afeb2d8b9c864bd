"""Runs of a miter: to look for a fault by simulation, and to replay one that was found."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from sesc.diagnostics import counted
from sesc.ir.system import System
from sesc.network.checking.steering import Steered
from sesc.network.proving.miter import Miter
from sesc.verify.proving.logic import TRUE, Run
from sesc.verify.proving.outcome import Deadline
from sesc.verify.proving.replay import RESET, Fault, Inputs, numbers_of, replay, shown
from sesc.verify.proving.safety import Trace
from sesc_sim.devs.values import decimal
from sesc_sim.hdl.stream import Hardware

ENDS = ("fault", "finished")
_INPUTS_SHOWN = 6
_MOST_SIMULATED_GATES = 30_000_000


def simulated(miter: Miter, wrong: int, run: Steered, deadline: Deadline) -> Trace | None:
    """Faults that lie too deep for a solver are often on the way to some sentence."""
    logic, status = miter.logic, miter.model.status
    machine = Run(logic, [wrong, *status["now"]])
    trace: Trace = []
    for inputs in islice(_cycles(miter, run, machine), _MOST_SIMULATED_GATES // len(logic)):
        if not deadline.seconds:
            break
        trace.append(inputs)
        machine.step(inputs)
        if machine.value(wrong):
            return trace
    return None


def _cycles(miter: Miter, run: Steered, machine: Run) -> Iterator[dict[int, int]]:
    """A run's inputs, each in the first step that shows its time."""
    ports, reset, status = miter.netlist.inputs, miter.netlist.reset, miter.model.status
    pending = list(reversed(run.inputs))
    while (now := machine.upcoming(status["now"])) < run.end or pending:
        given, lanes = dict[str, int](), list(miter.facts.inputs)
        while pending and pending[-1].tick <= now:
            event = pending.pop()
            if lane := next((each for each in lanes if each.port == event.port), None):
                lanes.remove(lane)
                given |= {lane.valid: 1, lane.value or "": miter.encoded(event.port, event.value)}
        given["limit"] = pending[-1].tick if pending else max(run.end, now)
        given["tick"] = int(now < given["limit"])
        bits = {
            bit >> 1: given.get(name, 0) >> at & 1
            for name, word in ports.items()
            for at, bit in enumerate(word)
            if bit > TRUE
        }
        yield bits | {reset >> 1: reset & 1}


def replayed(system: System, design: Hardware, miter: Miter, trace: Trace) -> Fault | None:
    steps, length = miter.steps, len(miter.expected)
    taken = [[numbers_of(ports, inputs) for ports in steps.inputs] for inputs in trace]
    cycles: list[Inputs] = [{RESET: 1}, *[{}] * steps.lead_in, *chain.from_iterable(taken)]
    seen = replay(design, cycles)
    lanes = (lane for expected in miter.expected for lane in expected.values())
    watched = [bit for matters, bits in lanes for bit in (matters, *bits)]
    machine = Run(miter.logic, [*watched, miter.unfair, miter.netlist.reset])
    given: list[str] = []
    ended: set[str] = set()
    for number, (inputs, ports) in enumerate(zip(trace, taken, strict=True)):
        machine.step(inputs)
        if machine.value(miter.unfair) or machine.value(miter.netlist.reset):
            break
        time = decimal(machine.number(miter.model.status["now"]) * system.resolution)
        given += (f"{said} at {time}" for said in miter.said(ports[steps.sampling]))
        due = [_wanted(miter, machine, at, ended) for at in range(length)]
        ended = {end for end in ENDS if any(wanted.get(end) for wanted in due)}
        for cycle, wanted in enumerate(due, 1 + steps.lead_in + number * length):
            outputs = seen[cycle] if cycle < len(seen) else wanted
            if ports_wrong := [port for port, value in wanted.items() if outputs[port] != value]:
                lines = [
                    f"input:   {_last(given)}",
                    f"model:   {', '.join(f'{p} is {shown(wanted[p])}' for p in ports_wrong)}",
                    f"Verilog: {', '.join(f'{p} is {shown(outputs[p])}' for p in ports_wrong)}",
                    f"replayed in Icarus: at time {time}, {counted(cycle, 'cycle')} after a reset",
                ]
                return Fault(lines, cycles[: cycle + 1])
    return None


def _wanted(miter: Miter, machine: Run, cycle: int, ended: set[str]) -> dict[str, int]:
    """The outputs that matter in one cycle of this step, and their values."""
    if ended:
        high = {end: 1 for end in ENDS if end in ended and cycle in miter.stays_high(end)}
        return high | {lane.valid: 0 for lane in miter.facts.outputs}
    lanes = miter.expected[cycle].items()
    return {port: machine.number(bits) for port, (on, bits) in lanes if machine.value(on)}


def _last(given: Sequence[str]) -> str:
    earlier = len(given) - _INPUTS_SHOWN
    lead = [f"{counted(earlier, 'message')}, and then"] * (earlier > 0)
    return " ".join([*lead, "; ".join(given[-_INPUTS_SHOWN:])]) or "none"
