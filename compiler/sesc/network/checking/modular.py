"""Runs a system's modular hardware, and checks it against the DEVS run, message for message."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path

from sesc.diagnostics import Place, SescError, counted
from sesc.hardware.design import HardwareOptions
from sesc.ir.system import ROOT, System
from sesc.network.checking.probe import Probe, Run
from sesc.network.checking.reference import Reference, reference, told
from sesc.network.checking.sentences import MarkedSystem, marks_in
from sesc.network.compiled import accelerated
from sesc.network.hardware.assembly import Assembly, assemble
from sesc.network.hardware.manifest import NetworkFacts, options_of
from sesc.verify.codec import Batch, Script
from sesc.verify.requests import Request, RunRequest, VerifyRequest
from sesc.verify.results import Verdict
from sesc_sim.devs import Event, Model
from sesc_sim.devs.faults import ENDLESS, RunFault, endless_fault, late_fault, unending_fault
from sesc_sim.hdl.network import Episode, Recording, run_fast, run_watched
from sesc_sim.hdl.stream import Folder

# Callers run one system on input after input.
_assembled = lru_cache(maxsize=1)(assemble)
# Generated inputs come in runs from reset, of this many instants each. The short ones matter where
# an input soon leads to a fault, or to a state that the model never leaves.
_INSTANTS = (3, 8, 20, 20, 50, 200)
# With no end given, a model that keeps running is followed this far past its last input.
_MOST_INSTANTS = 2000
_MOST_TICKS = 20_000
_INSTANTS_AFTER_SHORT_RUN = 50
_MOST_LISTED = 12


def run(script: Script, request: RunRequest) -> Iterator[Batch]:
    """Run the script on Verilator."""
    system, model, inputs = script
    probe = Probe(_assembled(system, request.hardware), request.seed, request.traced)
    probed = probe.around(probe.assembly.design.files, flushed=False)
    # A step and each of its messages count here, so this is later than a DEVS run gives up.
    most_at_once = 2 * model.most_at_once
    end = _end(model, request)
    log, ending, now = run_fast(probed, probe.stimuli(inputs), end, most_at_once, 2 * most_at_once)
    if ending == "loop":
        # The DEVS model knows which states are in the loop.
        found = reference(model, inputs, now + 1, request.seed, None)
        raise found.fault or endless_fault(model, now)
    if ending in ("endless", "late"):
        raise unending_fault(model, now) if ending == "endless" else late_fault(model)
    (outputs, trace), fault = probe.read(log)
    yield Batch(outputs, trace)
    if fault:
        raise fault


def check(script: Script, request: VerifyRequest, by_sentence: bool = True) -> Verdict:
    """Compare every message under cocotb. If there are no inputs, they are made from the seed.

    With `by_sentence`, those aim at every state and sentence, and the report lists what is left.
    """
    system, plain, events = script
    model = accelerated(plain, system)
    seed, simulator, waveform = request.seed, request.simulator, request.waveform
    options, folder = request.hardware, request.folder
    assembly, files = _from_folder(system, folder) if folder else _built(system, options)
    inputs = events if events or request.input is not None else None
    probe = Probe(assembly, seed, traced=True)
    marked = MarkedSystem(system) if by_sentence else None
    expected = list(_references(assembly, model, marked, inputs, _end(model, request), seed))
    episodes = [
        Episode(
            probe.stimuli(each.inputs),
            each.end,
            each.transitions + len(each.inputs) + 1,
            len(each.trace) + len(each.outputs),
        )
        for each in expected
    ]
    probed = probe.around(files, flushed=True)
    recordings = run_watched(probed, episodes, simulator, seed)
    for number, (wanted, recording) in enumerate(zip(expected, recordings, strict=True)):
        found = _divergence(model, wanted, *probe.read(recording.log), recording)
        if found is None:
            continue
        tick, lines = found
        lines.insert(
            0, f"the Verilog first differs from the DEVS model at time {probe.spell(tick)}"
        )
        if before := [event for event in wanted.inputs if event.tick <= tick][-3:]:
            lines.append(f"  last inputs: {'; '.join(told(model, event) for event in before)}")
        if waveform:
            shown = [*episodes[:number], episodes[number]._replace(end=min(tick + 1, wanted.end))]
            run_watched(probed, shown, simulator, seed, waveform)
            lines.append(f"  waveform: {waveform}, which ends with that time (tick {tick})")
        return Verdict(False, "\n".join(lines))
    agreed, lines = _summary(probe, expected, recordings, generated=inputs is None)
    if marked:
        lines += _reach(marked, expected, seed)
    return Verdict(agreed, "\n  ".join(lines))


def _end(model: Model, request: Request) -> int | None:
    return None if request.until is None else math.ceil(model.ticks(request.until))


def _built(system: System, options: HardwareOptions) -> tuple[Assembly, Mapping[str, str]]:
    assembly = _assembled(system, options)
    return assembly, assembly.design.files


def _from_folder(system: System, folder: Path) -> tuple[Assembly, Mapping[str, str]]:
    """The folder's Verilog, and the design that it should be equivalent to."""
    files, manifest = Folder.read(folder)
    place, ports = Place(manifest.origin), manifest.widths()
    if manifest.style != "modular":
        raise SescError("this is not modular hardware", place, code="other-models-hardware")
    assembly = assemble(system, options_of(manifest))
    ours = assembly.design.manifest
    wanted, found = ours.facts(NetworkFacts), manifest.facts(NetworkFacts)
    if (ours.widths(), wanted.time, wanted.words) != (ports, found.time, found.words):
        raise SescError(
            "this design's ports, tick or texts are not those that the model and its inputs need",
            place,
            "compile the model again; inputs must fall on whole ticks, one a port at a time",
            code="other-models-hardware",
        )
    return assembly, files


def _references(
    assembly: Assembly,
    model: Model,
    marked: MarkedSystem | None,
    inputs: Sequence[Event] | None,
    until: int | None,
    seed: int,
) -> Iterator[Reference]:
    """The runs to compare. The last is followed furthest."""
    system, end = assembly.system, until
    if until is None and not assembly.settings.skips:
        end = _MOST_TICKS + max((event.tick for event in inputs or ()), default=0)
    # These load NumPy, which a plain run can do without.
    from sesc.network.checking.steering import Steered, steered_runs
    from sesc.network.checking.stimuli import Stimuli

    runs = steered_runs(marked, seed, end) if marked and inputs is None else []
    if inputs is None and system.inputs:
        stimuli = Stimuli([system], seed)
        runs += [Steered(stimuli.events(system.inputs, count), 0) for count in _INSTANTS]
    else:
        runs = [Steered(list(inputs or ()), max((each.end for each in runs), default=0))]
    for each in runs:
        most_instants: int | None = _INSTANTS_AFTER_SHORT_RUN
        if each is runs[-1]:
            most_instants = _MOST_INSTANTS if until is None else None
        found = reference(model, each.inputs, end, seed, most_instants, each.end)
        if found.fault and found.fault.complaint == ENDLESS:
            raise found.fault
        yield found


def _divergence(
    model: Model, wanted: Reference, got: Run, fault: RunFault | None, recording: Recording
) -> tuple[int, list[str]] | None:
    """The tick of the first difference, and what it is."""
    found = []
    for expected, seen in ((wanted.trace, got.trace), (wanted.outputs, got.outputs)):
        # As repr, NaN equals itself and the two zeros differ.
        pairs = (x for x in zip_longest(expected, seen) if repr(x[0]) != repr(x[1]))
        ours, theirs = next(pairs, (None, None))
        if ours or theirs:
            tick = min(event.tick for event in (ours, theirs) if event)
            sides = [
                told(model, event) if event else "no more messages" for event in (ours, theirs)
            ]
            found.append((tick, _both(*sides)))
    if recording.problem:
        found.append((recording.now, [f"  {recording.problem}"]))
    elif str(wanted.fault) != str(fault):
        tick = min(each.tick for each in (wanted.fault, fault) if each)
        found.insert(0, (tick, _both(str(wanted.fault or "no fault"), str(fault or "no fault"))))
    elif not wanted.fault and wanted.passive != recording.passive:
        states = ["has more to do", "is passive"]
        found.append((wanted.end, _both(states[wanted.passive], states[recording.passive])))
    elif not wanted.fault and wanted.stopped != recording.finished:
        states = ["has not stopped the run", "has stopped the run"]
        found.append((wanted.end, _both(states[wanted.stopped], states[recording.finished])))
    return min(found, key=lambda difference: difference[0], default=None)


def _both(devs: str, verilog: str) -> list[str]:
    return [f"  DEVS:    {devs}", f"  Verilog: {verilog}"]


def _summary(
    probe: Probe, expected: Sequence[Reference], recordings: Sequence[Recording], generated: bool
) -> tuple[bool, list[str]]:
    """With no difference found, whether enough was seen to call that agreement, and what was."""
    system = probe.assembly.system
    messages = sum(len(each.trace) for each in expected)
    inputs = sum(len(each.inputs) for each in expected)
    cycles = sum(recording.cycles for recording in recordings)
    fault = next((each.fault for each in expected if each.fault), None)
    given = counted(inputs, "generated input" if generated and inputs else "input")
    extent = f"from {given}, in {counted(cycles, 'cycle')}"
    has_outputs = any((ROOT, port.name) in system.senders for port in system.outputs)
    seen = bool(fault) or any(each.outputs if has_outputs else each.trace for each in expected)
    lines = [
        f"the Verilog agrees with the DEVS model on {counted(messages, 'message')}, {extent}"
        if seen
        else f"nothing is verified: {system.name} gave no output, {extent}; "
        "give an --input, or an --until, that leads to some"
    ]
    if not (expected[-1].passive or expected[-1].fault):
        lines.append(f"compared below time {probe.spell(expected[-1].end)}; the model runs on")
    if fault:
        lines.append(f"both stop at the same fault: {fault}")
    return seen, lines


def _reach(marked: MarkedSystem, runs: Sequence[Reference], seed: int) -> list[str]:
    """How many states and sentences the runs came to, and which they did not."""
    numbers: set[int] = set()
    for each in runs:
        with suppress(RunFault):
            again = marked.start(seed)
            for event in each.inputs:
                again.schedule(event)
            try:
                for _ in again.batches(marked.model.time(each.end)):
                    numbers.update(marks_in(again.take_trace()))
            finally:
                numbers.update(marks_in(again.take_trace()))
    states, sentences, missed_states, missed_sentences = marked.reach(numbers)
    missed = [f"the state {state}" for state in missed_states]
    missed += [f"{span}: {' '.join(span.text.split())}" for span in missed_sentences]
    if len(missed) > _MOST_LISTED:
        missed[_MOST_LISTED - 1 :] = [f"{len(missed) - _MOST_LISTED + 1:,} more"]
    return [
        f"reached: {states - len(missed_states):,} of {counted(states, 'state')}, "
        f"{sentences - len(missed_sentences):,} of {counted(sentences, 'sentence')}",
        *(f"not reached: {each}" for each in missed),
    ]
