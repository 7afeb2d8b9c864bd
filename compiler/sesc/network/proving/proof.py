"""Proves modular hardware equal to its system in every cycle, or says how far that is known."""

from contextlib import suppress

from sesc.diagnostics import counted
from sesc.ir.system import System
from sesc.network.checking.sentences import MarkedSystem
from sesc.network.checking.steering import steered_runs
from sesc.network.hardware.manifest import NetworkFacts
from sesc.network.hardware.ranges import ranges_of
from sesc.network.proving.miter import Miter, held_from
from sesc.network.proving.traces import ENDS, replayed, simulated
from sesc.verify.proving.correspondence import by_correspondence
from sesc.verify.proving.logic import TRUE, Logic, Unrolling
from sesc.verify.proving.outcome import Deadline, OutOfTime, Proof, Undecided
from sesc.verify.proving.reading import read_design
from sesc.verify.proving.safety import Trace, reach, search
from sesc.verify.proving.sat import Solver
from sesc.verify.proving.verdicts import proved, refuted, undecided
from sesc_sim.hdl.stream import Hardware

_TIMES_AND_DRAWS = ("now", ".ticks_left", ".stream")
_MOST_SEARCH_SECONDS = 30


def prove_network(system: System, design: Hardware, deadline: Deadline) -> Proof:
    if design.manifest.facts(NetworkFacts).streams:
        cause = "proofs do not cover modular hardware with --interface axis; sesc verify tests it"
        return undecided(system.name, [cause])
    try:
        miter = Miter(system, read_design(design, deadline), design.manifest, deadline)
        trace = _fault_in(system, miter, deadline)
    except Undecided as reason:
        return undecided(system.name, [str(reason)])
    length = len(miter.expected)
    if isinstance(trace, int):
        cycles = counted(trace * length, "cycle")
        shown_so_far = [f"no input makes them differ within {cycles} of a reset"]
        return undecided(system.name, [f"longer runs; {OutOfTime()}"], shown_so_far)
    if trace is None:
        leaves = counted(len(system.leaves), "leaf", "leaves")
        lines = [f"steps: every output of {leaves}, in every cycle, by induction"]
        if length > 1:
            lines[0] += f" over steps of {length:,} cycles"
        if length > 1 and not miter.skips:
            lines.append("ticks: for those from the first step on")
        if not system.outputs:
            lines.append("it sends nothing out, so only its timing and its faults can be seen")
        if miter.facts.seed_parameter:
            lines.append("draws: for the seed 0")
        return proved(system.name, "every input, at every time", lines, miter.netlist.doubts)
    if fault := replayed(system, design, miter, trace):
        return refuted(system.name, fault)
    return undecided(system.name, ["the logic allows a fault that no replay showed"])


def _fault_in(system: System, miter: Miter, deadline: Deadline) -> Trace | int | None:
    """A counterexample, None if there is none, or else the steps in which there is none."""
    logic, reset = miter.logic, miter.netlist.reset
    for end in ENDS:
        if trace := _wrong_after(end, miter, deadline):
            return trace
    # What either side keeps after an end or an unfair input means nothing. A later reset starts
    # a run like the first, since that starts from any state.
    wrong = miter.differs()
    halted = held_from(logic, logic.any([miter.model.fault, miter.finished, miter.unfair, reset]))
    wrong = logic.and_(wrong, halted ^ 1)
    ranges = ranges_of(system)
    bounds = [bound for leaf in miter.model.leaves for bound in leaf.bounds(ranges[leaf.behaviour])]
    hints = [bound.holds for bound in bounds]
    with suppress(OutOfTime):
        wrong = by_correspondence(logic, wrong, miter.guesses, bounds, deadline.share(0.5))
        # Most ranges hold whatever the times and the draws, which are what slows ABC.
        wide = (word for name, word in miter.model.registers if name.endswith(_TIMES_AND_DRAWS))
        free = {bit >> 1 for word in wide for bit in word}
        if reach(logic, wrong, deadline.share(0.2), free, hints) is None:
            return None
    runs = steered_runs(MarkedSystem(system), 0)
    # Steering takes a fixed amount of work, which must not use up the time for its runs.
    simulating = deadline.share(0.5)
    for run in runs:
        if trace := simulated(miter, wrong, run, simulating):
            return trace
    depth = search(logic, wrong, deadline.share(0.2, _MOST_SEARCH_SECONDS))
    try:
        return reach(logic, wrong, deadline, hints=hints) if isinstance(depth, int) else depth
    except OutOfTime:
        return depth


def _wrong_after(end: str, miter: Miter, deadline: Deadline) -> Trace | None:
    """Once the output `end` has been 1 it must stay so, and no message may come out."""
    logic, cycles, reset = miter.logic, miter.steps.outputs, miter.netlist.reset
    shown = [cycles[cycle].get(end, [0])[0] for cycle in miter.stays_high(end)]
    sends = logic.any(ports[lane.valid][0] for ports in cycles for lane in miter.facts.outputs)
    astray = logic.or_(logic.all(shown) ^ 1, sends)
    wrong = logic.all([logic.delayed(shown[-1], 1, reset), reset ^ 1, astray])
    two_cycles = Unrolling(logic, Logic())
    from_any_state = Solver(two_cycles.target, deadline).possible(two_cycles.at(wrong, 1))
    if not from_any_state:
        return None
    spoilt = logic.register()
    logic.update([spoilt], [TRUE], logic.or_(miter.unfair, reset))
    return reach(logic, logic.all([wrong, spoilt ^ 1, miter.unfair ^ 1]), deadline)
