"""Runs a network once, and takes outcomes from its ports and state variables."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sesc.diagnostics import SescError, did_you_mean, listed
from sesc.network import compiled
from sesc.network.checking.engines import ENGINES
from sesc.network.model import RunnableNetwork
from sesc.network.observing import observable_ports, observing, port_sources
from sesc.studies.outcomes import Outcome, Reading
from sesc.verify.codec import Script
from sesc.verify.requests import RunRequest
from sesc_sim.devs import ROOT, Event, Message, Model
from sesc_sim.devs.types import Number, Queue
from sesc_sim.devs.values import held
from sesc_sim.errors import SimulationError

_MOST_NAMED = 12


class Measured(NamedTuple):
    """Each outcome's value, or why it has none; and, if asked for, every message in order."""

    values: dict[str, float | SimulationError]
    messages: list[Message]


class _Gauge(NamedTuple):
    outcome: Outcome
    reading: Reading
    of_state: bool


class _Recorded(NamedTuple):
    outputs: list[Event]
    trace: list[Event]
    end: int


class Meter:
    """Measures runs of one model. Whatever comes before the time `warm_up` is left out."""

    def __init__(
        self, model: RunnableNetwork, outcomes: Sequence[Outcome], warm_up: Fraction = Fraction(0)
    ) -> None:
        self._model, self._outcomes, self._warm_up = model, outcomes, warm_up
        self._observed: tuple[Model, Model] | None = None
        self._read: tuple[Model, list[_Gauge]] | None = None

    def check(self, request: RunRequest) -> None:
        """Refuse an outcome that the model cannot give, without running it."""
        self._gauges(self._model.codec().read(request), request)

    def measure(self, request: RunRequest) -> Measured:
        script = self._model.codec().read(request)
        if self._read is None or self._read[0] is not script.model:
            self._read = script.model, self._gauges(script, request)
        gauges = self._read[1]
        ports = [gauge.outcome.source for gauge in gauges if not gauge.of_state]
        states = [gauge.outcome.source for gauge in gauges if gauge.of_state]
        if request.on == "verilator":
            model, recorded = script.model, _on_verilator(script, request, ports)
        else:
            model = self._observing(script, ports, request.on)
            recorded = _on_devs(script._replace(model=model), request, states)
        start = model.ticks(self._warm_up)
        events: dict[str, list[Event]] = defaultdict(list)
        for event in recorded.outputs:
            if event.tick >= start:
                events[event.port].append(event)
        for event in filter(model.is_change, recorded.trace) if states else ():
            events[f"{model.path(event.leaf)}.{event.port}"].append(event)
        values: dict[str, float | SimulationError] = {}
        for outcome, reading, of_state in gauges:
            own, span = events[outcome.source], (start, recorded.end)
            try:
                values[outcome.phrase] = (
                    outcome.of_state(reading, own, span, model.resolution)
                    if of_state
                    else outcome.of_messages(reading, own)
                )
            except SimulationError as error:
                values[outcome.phrase] = error
        if not request.keep_sent:
            return Measured(values, [])
        sent = [event for event in recorded.outputs if event.port in script.model.outputs]
        sent += [event for event in recorded.trace if not model.is_change(event)]
        sent.sort(key=lambda event: event.tick)
        return Measured(values, [model.message(event) for event in sent if event.tick >= start])

    def _gauges(self, script: Script, request: RunRequest) -> list[_Gauge]:
        ports = {port.name: port.type for port in script.system.outputs}
        states = {}
        if any(outcome.source not in ports for outcome in self._outcomes):
            ports, states = observable_ports(script.system) | ports, script.model.watchable()
        types, gauges = states | ports, []
        for outcome in self._outcomes:
            source = outcome.source
            if source not in types:
                own = listed([*script.model.outputs][:_MOST_NAMED]) or "none"
                raise SescError(
                    f"{script.system.name} has no port or state variable {source}",
                    hint=did_you_mean(source, types) or f"its own outputs are: {own}",
                    code="bad-outcome",
                )
            if source not in ports and request.on == "verilator":
                message = f"a run on Verilator does not show the state variable {source}"
                raise SescError(message, code="bad-outcome")
            type_ = types[source]
            if outcome.part == "length" and isinstance(type_, Queue) and type_.most:
                # A bounded queue keeps its length, which is quicker to watch than its items.
                path, _, name = source.rpartition(".")
                length, *_ = script.model.class_of(script.model.numbers[path]).queues[name]
                outcome = outcome._replace(part=None, source=f"{path}.{length}")
                type_ = Number(0, type_.most)
            reading = outcome.reading(type_, script.model.resolution)
            gauges.append(_Gauge(outcome, reading, source not in ports))
        return gauges

    def _observing(self, script: Script, ports: list[str], on: str) -> Model:
        """The engines give the same run, so the plain one hands over once compiling pays."""
        if self._observed is None or self._observed[0] is not script.model:
            inner = [port for port in ports if port not in script.model.outputs]
            system = observing(script.system, inner) if inner else script.system
            self._observed = script.model, compiled.load(system, when_it_pays=on == "devs")
        return self._observed[1]


def _on_devs(script: Script, request: RunRequest, states: list[str]) -> _Recorded:
    simulation = script.model.start(request.seed, request.keep_sent, watch=states or False)
    for event in script.events:
        simulation.schedule(event)
    deque(simulation.batches(request.until), maxlen=0)
    return _Recorded([*simulation.take_outputs()], [*simulation.take_trace()], simulation.now)


def _on_verilator(script: Script, request: RunRequest, ports: list[str]) -> _Recorded:
    """The hardware is left as it is, so an inner port's messages come from the trace."""
    inner = [port for port in dict.fromkeys(ports) if port not in script.model.outputs]
    traced = replace(request, keep_sent=request.keep_sent or bool(inner))
    batches = [*ENGINES.run["verilator"](script, traced)]
    outputs = [event for batch in batches for event in batch.outputs]
    trace = [event for batch in batches for event in batch.sent]
    end = None if request.until is None else script.model.ticks(request.until)
    given = [event for event in script.events if end is None or event.tick < end]
    types = observable_ports(script.system) if inner else {}
    for port in inner:
        sources = set(port_sources(script.system, port))
        for event in sorted([*given, *trace], key=lambda event: event.tick):
            if (event.leaf, event.port) in sources:
                value = held(script.model.message(event).value, types[port])
                outputs.append(Event(event.tick, ROOT, port, value))
    return _Recorded(outputs, trace, 0)
