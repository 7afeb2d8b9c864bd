"""Checks a model's Verilog by simulation, for any family and style."""

import time
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

from sesc.diagnostics import Place, SescError, UsageError, counted
from sesc.verify.codec import Answer, Cases, Codec, Engines, ImportedCodec, StreamCodec
from sesc.verify.leftovers import Prover, beyond_the_inputs
from sesc.verify.requests import VerifyRequest
from sesc.verify.results import Verdict
from sesc.verify.running import answers_on_devs
from sesc_sim.hdl.programs import in_background
from sesc_sim.hdl.stream import Folder, Hardware, Transaction
from sesc_sim.hdl.stream_check import Mismatch, build_ahead, check_stream

_MOST_SILENT_CYCLES = 5_000_000


def verify(
    codec: Codec[Any, Any], engines: Engines, request: VerifyRequest, prove: Prover
) -> Verdict:
    """Check the Verilog on the request's inputs, or else on inputs made to show any fault."""
    # Here the seed also chooses the stalls, so it applies to every family.
    request.refuse(codec.subject, *(option for option in codec.refused if option != "seed"))
    if not isinstance(codec, ImportedCodec):
        request.refuse(codec.subject, "against")
    if not find_spec("cocotb"):
        raise SescError(
            "verify needs the packages cocotb and cocotbext-axi",
            hint="pip install cocotb cocotbext-axi, or use an older Python if cocotb lacks this "
            "one; run --on verilator and prove work without them",
            code="missing-package",
        )
    if request.against:
        request.against.stat()  # A wrong name should not wait for the whole simulation.
    codec, start = codec.under(request), time.monotonic()
    hardware = _stream_hardware(codec, request)
    if request.input is not None:
        inputs = codec.read(request)
    elif hardware:
        with in_background(partial(build_ahead, hardware, request.simulator)) as built:
            inputs = codec.generate(request, hardware.manifest)
            built.result()
    else:
        inputs = codec.generate(request, None)
    verdict = _check(codec, engines, inputs, hardware, request)
    if not verdict.agreed:
        return verdict
    lines = [verdict.report, *codec.coverage(inputs, request)]
    if request.against and isinstance(codec, ImportedCodec):
        source = codec.against_source(inputs, request)
        if not source.agreed:
            return source
        lines.append(source.report)
    if rest := beyond_the_inputs(prove, request, time.monotonic() - start):
        if not rest.agreed:
            return rest
        lines.append(rest.report)
    return Verdict(True, "\n  ".join(lines))


def _stream_hardware(codec: Codec[Any, Any], request: VerifyRequest) -> Hardware | None:
    """The hardware to check, unless it is modular."""
    if not isinstance(codec, StreamCodec):
        return None
    if not request.folder:
        modular = request.hardware.style == "modular"
        return None if modular else codec.design(request.hardware, request)
    folder = Folder.read(request.folder)
    if folder.manifest.style == "modular":
        return None
    codec.check_manifest(folder.manifest)
    return folder


def _check(
    codec: Codec[Any, Any],
    engines: Engines,
    inputs: Any,
    hardware: Hardware | None,
    request: VerifyRequest,
) -> Verdict:
    if isinstance(codec, StreamCodec):
        if not len(inputs.values):
            place = Place(str(request.path)) if request.path else None
            message = f"there are no {codec.unit}s to verify with"
            raise SescError(message, place, code="nothing-to-verify-with")
        if hardware:
            return _check_stream(codec, engines, inputs, hardware, request)
    script = codec.script(inputs, request, hardware=True)
    return engines.check_modular(script, request, codec.by_sentence)


def _check_stream(
    codec: StreamCodec[Answer],
    engines: Engines,
    cases: Cases,
    hardware: Hardware,
    request: VerifyRequest,
) -> Verdict:
    """The DEVS model and the Verilog are each held against what the .ses states."""
    stated = codec.meaning(cases.values)
    sent = codec.transactions(hardware.manifest, cases.values, stated)
    _check_silence(codec, sent)
    share = codec.affordable_on_devs(cases.values) if request.input is None else None
    # The simulator is a program of its own, so the DEVS model runs meanwhile.
    bench = partial(check_stream, simulator=request.simulator, seed=request.seed)
    with in_background(partial(bench, hardware, sent, waveform=request.waveform)) as running:
        simulated = answers_on_devs(codec, engines, cases._replace(values=cases.values[:share]))
        ran = running.result()
    if ran.mismatch:
        return _differs(codec, cases, hardware, sent, ran.mismatch)
    for number, (got, wanted) in enumerate(zip(simulated, stated, strict=False)):
        if got != wanted:
            lines = [
                f"{codec.name}: the DEVS model differs from the .ses on {cases.name(number)}",
                f"input: {codec.spell_input(cases.values[number])}",
                f".ses:  {codec.spell_answer(wanted)}",
                f"DEVS:  {codec.spell_answer(got)}",
            ]
            return Verdict(False, "\n  ".join(lines))
    agreement = f"the DEVS model on {counted(len(simulated), codec.unit)}"
    if len(simulated) < len(stated):
        agreement += f", and with the .ses on all {len(stated):,}"
    return Verdict(
        True,
        f"{codec.name}: the Verilog agrees with {agreement}\n"
        f"  ran: {ran.cycles:,} cycles with resets, full queues and {ran.stalls:,} stalls",
    )


def _check_silence(codec: StreamCodec[Any], sent: Sequence[Transaction]) -> None:
    if sum(each.silence for each in sent) > _MOST_SILENT_CYCLES:
        raise UsageError(
            f"{counted(len(sent), codec.unit)} would take over {_MOST_SILENT_CYCLES:,} "
            "silent cycles",
            hint=f"verify with a shorter --silence, or with a few {codec.unit}s in --input",
            code="too-long-to-verify",
        )


def _differs(
    codec: StreamCodec[Any],
    cases: Cases,
    hardware: Hardware,
    sent: Sequence[Transaction],
    mismatch: Mismatch,
) -> Verdict:
    number = mismatch.transaction
    when = "" if mismatch.cycle is None else f", in cycle {mismatch.cycle}"
    lines = [
        f"{codec.name}: the Verilog differs from the model on {cases.name(number)}{when}: "
        f"{mismatch.problem}",
        f"input:   {codec.spell_input(cases.values[number])}",
    ]
    if sent[number].note:
        lines[-1] += f", {sent[number].note}"
    if mismatch.expected and mismatch.got:
        for side, beat in (("model:  ", mismatch.expected), ("Verilog:", mismatch.got)):
            said = codec.spell_beat(hardware.manifest, beat)
            lines.append(f"{side} {said} (m_axis_tdata {beat.data:#x})")
    if mismatch.waveform:
        lines.append(f"waveform: {mismatch.waveform}")
    return Verdict(False, "\n  ".join(lines))
