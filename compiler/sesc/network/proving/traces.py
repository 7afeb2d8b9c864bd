"""Runs of a miter: to look for a fault by simulation, and to replay one that was found."""

from collections.abc import Iterator, Sequence
from itertools import islice

from sesc.diagnostics import counted
from sesc.ir.system import System
from sesc.network.checking.steering import Steered
from sesc.network.proving.miter import Miter
from sesc.verify.proving.logic import Run
from sesc.verify.proving.outcome import Deadline
from sesc.verify.proving.replay import Fault, inputs_of, replay, shown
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
    """A run's inputs, each in the first cycle that shows its time."""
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
        }
        yield bits | {reset >> 1: reset & 1}


def replayed(system: System, design: Hardware, miter: Miter, trace: Trace) -> Fault | None:
    cycles = inputs_of(miter.netlist, trace)
    seen = replay(design, cycles)[1:]
    watched = [bit for matters, bits in miter.expected.values() for bit in (matters, *bits)]
    machine = Run(miter.logic, [*watched, miter.unfair, miter.netlist.reset])
    given: list[str] = []
    ended: dict[str, int] = {}
    for cycle, (inputs, ports, outputs) in enumerate(zip(trace, cycles[1:], seen, strict=False), 1):
        machine.step(inputs)
        if machine.value(miter.unfair) or machine.value(miter.netlist.reset):
            break
        ticks = machine.number(miter.model.status["now"])
        time = decimal(ticks * system.resolution)
        given += (f"{said} at {time}" for said in miter.said(ports))
        wanted = {
            p: machine.number(b) for p, (on, b) in miter.expected.items() if machine.value(on)
        }
        if ended:
            wanted = ended | {lane.valid: 0 for lane in miter.facts.outputs}
        ended = {end: 1 for end in ENDS if wanted.get(end)}
        if ports_wrong := [port for port, value in wanted.items() if outputs[port] != value]:
            lines = [
                f"input:   {_last(given)}",
                f"model:   {', '.join(f'{p} is {shown(wanted[p])}' for p in ports_wrong)}",
                f"Verilog: {', '.join(f'{p} is {shown(outputs[p])}' for p in ports_wrong)}",
                f"replayed in Icarus: at time {time}, {counted(cycle, 'cycle')} after a reset",
            ]
            return Fault(lines, cycles[: cycle + 1])
    return None


def _last(given: Sequence[str]) -> str:
    earlier = len(given) - _INPUTS_SHOWN
    lead = [f"{counted(earlier, 'message')}, and then"] * (earlier > 0)
    return " ".join([*lead, "; ".join(given[-_INPUTS_SHOWN:])]) or "none"
