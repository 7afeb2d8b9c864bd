"""The engines that run a network, as the driver takes them."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING

from sesc.verify.codec import Batch, Engines, Script
from sesc.verify.requests import RunRequest, VerifyRequest
from sesc.verify.results import Verdict
from sesc_sim.devs import Model, RunFault, Simulation
from sesc_sim.devs.faults import Unending
from sesc_sim.progress import progress

if TYPE_CHECKING:
    from sesc.ir.system import System

# Inputs are given a few at a time, which keeps the agenda small and lets progress show.
_EVENTS_AT_ONCE = 256


def _on_devs(script: Script, request: RunRequest) -> Iterator[Batch]:
    simulation = script.model.start(
        request.seed, request.traced, request.show_ignored, request.watch
    )
    try:
        for _ in _played(simulation, script, request):
            yield _drained(simulation)
    except RunFault as fault:
        if not isinstance(fault, Unending):
            yield _drained(simulation)
        raise
    yield _drained(simulation)


def _on_compiled(script: Script, request: RunRequest) -> Iterator[Batch]:
    return _on_devs(script._replace(model=_compiled(script.system)), request)


def _on_quickest(script: Script, request: RunRequest) -> Iterator[Batch]:
    """In Python, until compiling would pay."""
    from sesc.network.compiled import accelerated

    return _on_devs(script._replace(model=accelerated(script.model, script.system)), request)


@lru_cache(maxsize=1)
def _compiled(system: "System") -> Model:
    from sesc.network.compiled import load

    return load(system)


def _played(simulation: Simulation, script: Script, request: RunRequest) -> Iterator[None]:
    _, model, events = script
    if request.until is not None:
        events = events[: bisect_left(events, model.ticks(request.until), key=attrgetter("tick"))]
    for start in progress(range(0, len(events), _EVENTS_AT_ONCE), "simulating"):
        yield from simulation.batches(model.time(events[start].tick))
        for event in events[start : start + _EVENTS_AT_ONCE]:
            simulation.schedule(event)
    yield from simulation.batches(request.until)


def _drained(simulation: Simulation) -> Batch:
    batch = Batch(simulation.take_outputs(), simulation.take_trace(), simulation.ignored[:])
    simulation.ignored.clear()
    return batch


def _on_modular_hardware(script: Script, request: RunRequest) -> Iterator[Batch]:
    from sesc.network.checking import modular

    return modular.run(script, request)


def _check_modular(script: Script, request: VerifyRequest, by_sentence: bool) -> Verdict:
    from sesc.network.checking import modular

    return modular.check(script, request, by_sentence)


ENGINES = Engines(
    {"devs": _on_devs, "compiled": _on_compiled, "verilator": _on_modular_hardware},
    _on_quickest,
    _check_modular,
)
