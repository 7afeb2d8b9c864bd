"""Runs a model of any family on the engine that is asked for."""

from collections.abc import Iterator, Sequence
from typing import Any

from sesc.verify.codec import Answer, Batch, Cases, Codec, Engines, Inputs, Script, StreamCodec
from sesc.verify.requests import RunRequest
from sesc.verify.results import Messages, Run


def run(codec: Codec[Any, Any], engines: Engines, request: RunRequest) -> Iterator[Run]:
    """The run in parts, as they come. There is at least one, unless the run fails."""
    request.refuse(codec.subject, *codec.refused)
    codec = codec.under(request)
    inputs = codec.read(request)
    if request.on != "devs":
        request.refuse(f"a run with --on {request.on}", "show_ignored")
    if request.on == "verilator":
        request.refuse("a run with --on verilator", "watch")
        # Only modular hardware has the leaves that a trace shows.
        style = request.hardware.style or ("modular" if request.traced else "fused")
        if isinstance(codec, StreamCodec) and style != "modular":
            request.refuse(f"the {style} style", "trace", "keep_sent")
            yield codec.present(_on_stream(codec, inputs, request), request)
            return
    script = codec.script(inputs, request, hardware=request.on == "verilator")
    batches = engines.run[request.on](script, request)
    if request.trace:
        batches = _traced(batches, script, request)
    for batch in batches if codec.answers_in_batches else [_joined(batches)]:
        message = script.model.message
        yield codec.present(codec.decode(inputs, script, batch.outputs), request)._replace(
            sent=Messages(script.model, batch.sent) if request.keep_sent else (),
            ignored=[(message(event), phase) for event, phase in batch.ignored],
        )


def whole(parts: Iterator[Run]) -> Run:
    """The parts of a run as one."""
    every = list(parts)
    return every[0]._replace(
        answers=[answer for part in every for answer in part.answers],
        sent=[message for part in every for message in part.sent],
        ignored=[each for part in every for each in part.ignored],
    )


def answers_on_devs(
    codec: Codec[Inputs, Answer], engines: Engines, inputs: Inputs
) -> Sequence[Answer]:
    request = RunRequest()
    script = codec.script(inputs, request, hardware=False)
    return codec.decode(inputs, script, _joined(engines.quickest(script, request)).outputs)


def _on_stream(codec: StreamCodec[Answer], cases: Cases, request: RunRequest) -> Sequence[Answer]:
    from sesc_sim.hdl.batch import run_transactions

    design = codec.design(request.hardware, request)
    sent = codec.transactions(design.manifest, cases.values, None)
    given = run_transactions(design, sent, independent=True)
    return codec.unpack(design.manifest, cases.values, given)


def _joined(batches: Iterator[Batch]) -> Batch:
    joined: tuple[list[Any], ...] = [], [], []
    for batch in batches:
        for kept, more in zip(joined, batch, strict=True):
            kept.extend(more)
    return Batch(*joined)


def _traced(batches: Iterator[Batch], script: Script, request: RunRequest) -> Iterator[Batch]:
    """Pass the batches on, and write the trace. After a fault, it shows what led to that."""
    from sesc_sim.devs.faults import RunFault, Unending
    from sesc_sim.devs.traces import TraceFile

    assert request.trace
    file = TraceFile(request.trace, script.model)
    try:
        for batch in batches:
            file.add(batch.sent)
            yield batch if request.keep_sent else batch._replace(sent=())
    except RunFault as fault:
        if not isinstance(fault, Unending):
            file.write()
        raise
    file.write()
