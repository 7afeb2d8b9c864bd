"""The simulator: Parallel DEVS over flattened routes, at a cost in proportion to activity."""

import math
from collections.abc import Iterator
from fractions import Fraction
from heapq import heappop, heappush
from operator import attrgetter
from typing import Any

from sesc_sim.devs.faults import RunFault, endless_fault, leaf_fault
from sesc_sim.devs.leaf import Fault, Leaf
from sesc_sim.devs.model import ROOT, Event, Message, Model, collector_paused
from sesc_sim.devs.types import MOST_TICKS
from sesc_sim.devs.values import Misfit, decimal, held
from sesc_sim.devs.wiring import Ignored, Inlet, join_ports, make_leaves
from sesc_sim.errors import SimulationError

_BATCH = 100_000
_NUMBER = attrgetter("number")


class Agenda(dict[int, list[Leaf]]):
    """The leaves that are due at each tick, with a heap of those ticks."""

    __slots__ = ("crowded", "ticks")

    def __init__(self) -> None:
        self.ticks: list[int] = []
        self.crowded = 1024

    def __missing__(self, tick: int) -> list[Leaf]:
        heappush(self.ticks, tick)
        queue = self[tick] = []
        return queue

    def prune(self) -> None:
        """Forget the ticks that only stale entries wait for, as a timer that is reset leaves."""
        for tick, queue in [*self.items()]:
            if not any(leaf.queue is queue for leaf in queue):
                del self[tick]
        self.ticks[:] = sorted(self)
        self.crowded = 2 * len(self) + 1024


class Simulation:
    """One run of a model. It can be given more inputs and run on, any number of times.

    `most_at_once` bounds the transitions at one instant, and `most_unbidden` those after the last
    input of a run that has no end time. Past either, the run is taken to be endless.
    """

    def __init__(self, model: Model, seed: int, trace: bool, ignored: bool) -> None:
        self.model = model
        self.now = 0
        self.transitions = 0
        self.most_at_once = model.most_at_once
        self.most_unbidden = 2 * self.most_at_once
        self.outputs: list[Event] = []
        self.trace: list[Event] = []
        self.ignored: list[Ignored] = []
        self.agenda = Agenda()
        self.soon = self.agenda[0]
        self.woken: list[Leaf] = []
        self._last_input = 0
        self._fault: RunFault | None = None
        self._ranks = {port: rank for rank, port in enumerate(model.inputs, -len(model.inputs))}
        with collector_paused():
            self.leaves = make_leaves(model, seed)
            logs = self.trace if trace else None, self.ignored if ignored else None
            self._inlets = join_ports(model, self.leaves, self.outputs, *logs)
            try:
                for leaf in self.leaves:
                    leaf.start(self)
            except Fault as fault:
                raise self._blame(leaf, fault) from fault.__cause__

    @property
    def time(self) -> Fraction | int:
        """The time of the last step, or the `until` of the last run if that is later."""
        return self.model.time(self.now)

    @property
    def next_tick(self) -> int | None:
        """When the next step is due, if one is."""
        agenda, ticks = self.agenda, self.agenda.ticks
        while ticks and not any(leaf.queue is agenda[ticks[0]] for leaf in agenda[ticks[0]]):
            del agenda[heappop(ticks)]
        return ticks[0] if ticks else None

    def leaf(self, path: str) -> Any:
        """The leaf at a dotted path, whose attributes are its phase and its held variables."""
        for (candidate, _, _), leaf in zip(self.model.leaves, self.leaves, strict=True):
            if candidate == path:
                return leaf
        raise SimulationError(f"{self.model.name} has no leaf {path!r}")

    def inject(self, port: str, value: Any = None, at: Any = None) -> None:
        """Give the root a message at a time that has not passed; by default, now."""
        if port not in self._inlets:
            ports = ", ".join(self._inlets) or "none"
            raise SimulationError(f"{self.model.name} has no input {port!r}; it has {ports}")
        tick = self.now if at is None else self.model.ticks(at)
        try:
            self.schedule(Event(tick, ROOT, port, held(value, self.model.inputs[port])))
        except Misfit as misfit:
            raise SimulationError(f"on {port}, {misfit}") from None

    def schedule(self, event: Event) -> None:
        """`inject` for a time in ticks and a value that is already held, and is not checked."""
        tick, _, port, value = event
        if not self.now <= tick <= MOST_TICKS:
            raise SimulationError(
                f"an input at time {self._spell(tick)} is not between now, "
                f"{self._spell(self.now)}, and the last time, {self._spell(MOST_TICKS)}"
            )
        if self.model.reads_time and tick.denominator != 1:
            raise SimulationError(
                f"{self.model.name} counts time in steps of {self._spell(1)}, so it cannot take "
                f"an input at {self._spell(tick)}; 'times are rounded to steps of ...!' sets them"
            )
        inlet = Inlet(self._ranks[port], self._inlets[port], value)
        inlet.queue = self.agenda[tick]
        inlet.queue.append(inlet)
        self._last_input = max(self._last_input, tick)

    def run(self, until: Any = None) -> list[Message]:
        """Simulate times below `until`, or until nothing is due, and give the root's outputs."""
        for _ in self.batches(until):
            pass
        messages = [self.model.message(event) for event in self.outputs]
        self.outputs.clear()
        return messages

    def step(self) -> None:
        """Take the next step, if one is due. Its messages are added to `outputs` and `trace`."""
        if self._fault:
            raise self._fault
        if (tick := self.next_tick) is not None:
            self._advance(tick + 1, once=True)

    def batches(self, until: Any = None) -> Iterator[None]:
        """Run, pausing now and then so that the caller can empty `outputs`, `trace`, `ignored`."""
        if self._fault:
            raise self._fault
        bounded = until is not None and until != math.inf
        end = min(self.model.ticks(until), MOST_TICKS + 1) if bounded else MOST_TICKS + 1
        ticks, unbidden = self.agenda.ticks, 0
        while ticks and ticks[0] < end:
            after_inputs = self.now >= self._last_input
            unbidden += self._advance(end) * after_inputs
            if len(ticks) > self.agenda.crowded:
                self.agenda.prune()
            yield
            if until is None and unbidden > self.most_unbidden and ticks:
                raise RunFault(
                    f"{self.model.name} is still running at time {self._spell(self.now)}, and may "
                    "never stop; say when to with --until"
                )
        if bounded:
            self.now = max(self.now, end)
        elif self.next_tick is not None:
            raise RunFault(f"the run goes past the last time, {self._spell(MOST_TICKS)}")

    def _advance(self, end: int, once: bool = False) -> int:
        """Run whole instants for about a batch of transitions, and give their number."""
        agenda, ticks, woken = self.agenda, self.agenda.ticks, self.woken
        most, batch = (0, 1) if once else (self.most_at_once, _BATCH)
        last, total, count = self.now, 0, 0
        try:
            while ticks and ticks[0] < end and total < batch:
                self.now = now = heappop(ticks)
                due = agenda.pop(now)
                while True:
                    soon: list[Leaf] = []
                    self.soon = soon
                    if len(due) > 1:
                        due.sort(key=_NUMBER)
                    for leaf in due:
                        if leaf.queue is due:
                            leaf.expire(self)
                            count += 1
                    if woken:
                        try:
                            for leaf in woken:
                                leaf.receive(self)
                        except Fault as fault:
                            raise self._blame(*self._first_fault(leaf, fault)) from fault.__cause__
                        count += len(woken)
                        woken.clear()
                    if not soon:
                        break
                    if count > most:
                        if not once:
                            raise self._endless(soon)
                        agenda[now] = soon
                        heappush(ticks, now)
                        break
                    due = soon
                if count:
                    total += count
                    last, count = now, 0
        except Fault as fault:
            raise self._blame(leaf, fault) from fault.__cause__
        finally:
            self.transitions += total + count
        self.now = last
        return total

    def _spell(self, tick: int) -> str:
        return decimal(self.model.time(tick))

    def _first_fault(self, leaf: Leaf, fault: Fault) -> tuple[Leaf, Fault]:
        """Finish a step that has faulted, so that the logs are whole. The lowest leaf is blamed."""
        faults = [(leaf, fault)]
        for other in self.woken[self.woken.index(leaf) + 1 :]:
            try:
                other.receive(self)
            except Fault as another:
                faults.append((other, another))
        return min(faults, key=lambda each: each[0].number)

    def _blame(self, leaf: Leaf, fault: Fault) -> RunFault:
        where = self.model, self.now, leaf.number
        self._fault = leaf_fault(*where, str(fault), fault.place, fault.value)
        return self._fault

    def _endless(self, soon: list[Leaf]) -> RunFault:
        busy = [(leaf.number, leaf.phase) for leaf in soon[:4]]
        self._fault = endless_fault(self.model, self.now, busy)
        return self._fault
