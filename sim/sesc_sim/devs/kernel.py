"""The simulator: Parallel DEVS over flattened routes, at a cost in proportion to activity."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from heapq import heappop, heappush
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from sesc_sim.collecting import collector_paused
from sesc_sim.devs.faults import (
    RunFault,
    endless_fault,
    leaf_fault,
    repeating_fault,
    restless_fault,
    unending_fault,
)
from sesc_sim.devs.leaf import Fault, Leaf, listen
from sesc_sim.devs.model import ROOT, Event, Message, Model
from sesc_sim.devs.traces import write_trace
from sesc_sim.devs.types import MOST_TICKS, Value
from sesc_sim.devs.values import Misfit, decimal, held
from sesc_sim.devs.wiring import Ignored, Inlet, join_ports, make_leaves
from sesc_sim.errors import SimulationError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BATCH = 100_000
# The logs keep this many of the messages that a zero-time loop sends.
_LOOP_SHOWN = 100
_TICK = attrgetter("tick")
_NUMBER = attrgetter("number")

Snapshot: TypeAlias = tuple[tuple[str, tuple[Value, ...], int | None], ...]
"""For each leaf: its phase, its variables as they are held, and the ticks left unless passive."""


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
    """One run of a model. It can be given more inputs and run on, any number of times."""

    def __init__(self, model: Model, seed: int, trace: bool, ignored: bool) -> None:
        self.model = model
        self.now = 0
        self.transitions = 0
        self.outputs: list[Event] = []
        self.trace: list[Event] = []
        self.ignored: list[Ignored] = []
        self.agenda = Agenda()
        self.soon = self.agenda[0]
        self.woken: list[Leaf] = []
        self.mail: list[tuple[Sequence[Leaf], Any]] = []
        # The port and position of each message that passes a fold's test. Only a Watcher looks.
        self.used: deque[tuple[str, int]] = deque(maxlen=None if ignored else 0)
        self._tracing = trace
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

    def state(self, path: str) -> dict[str, Any]:
        """The phase and the variables of the leaf at a dotted path."""
        if path not in self._numbers:
            raise SimulationError(f"{self.model.name} has no leaf {path!r}")
        return self.leaves[self._numbers[path]].state()

    def snapshot(self) -> Snapshot:
        """All the state of a run between two steps, if no leaf draws or reads the time."""
        left = {id(queue): tick - self.now for tick, queue in self.agenda.items()}
        return tuple(
            [
                (
                    leaf.phase,
                    tuple([getattr(leaf, name) for name in leaf.variables]),
                    left.get(id(leaf.queue)),
                )
                for leaf in self.leaves
            ]
        )

    def restore(self, snapshot: Snapshot) -> None:
        """Go on from a snapshot at time 0, with no inputs due, empty logs and no fault."""
        agenda = self.agenda
        # A fault may have left messages in bags. Receiving empties those.
        for leaf in self.woken:
            with suppress(Fault):
                leaf.receive(self)
        for kept in (
            agenda,
            agenda.ticks,
            self.mail,
            self.woken,
            self.outputs,
            self.trace,
            self.ignored,
        ):
            kept.clear()
        self.now, self._last_input, self._fault = 0, 0, None
        for leaf, (phase, values, left) in zip(self.leaves, snapshot, strict=True):
            leaf.phase = phase
            for name, value in zip(leaf.variables, values, strict=True):
                setattr(leaf, name, value)
            # To listen in a phase that is deaf does no harm.
            for lines in leaf.tuned.values():
                listen(getattr(leaf, lines))
            leaf.queue = None if left is None else agenda[left]
            if leaf.queue is not None:
                leaf.queue.append(leaf)

    def sent(self) -> list[Message]:
        """All that the leaves have sent, in a run that was started with `trace`."""
        return [*map(self.model.message, self._traced())]

    def save_trace(self, path: str | PathLike[str]) -> None:
        """Write the trace as .csv or .vcd, or as a timeline in .svg, .png or .pdf."""
        write_trace(Path(path), self.model, self._traced())

    def timeline(self) -> "Figure":
        from sesc_sim.devs.timeline import timeline

        return timeline(self.model, self._traced())

    def _traced(self) -> list[Event]:
        if not self._tracing:
            raise SimulationError("this run keeps no trace; start it with trace=True")
        return self.trace

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {path: number for number, (path, _, _) in enumerate(self.model.leaves)}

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
            before, after_inputs = unbidden, self.now >= self._last_input
            unbidden += self._advance(end) * after_inputs
            if len(ticks) > self.agenda.crowded:
                self.agenda.prune()
            if until is None and unbidden >= _BATCH and self.next_tick is not None:
                self._check_ending(unbidden, first=before < _BATCH)
            yield
        if bounded:
            self.now = max(self.now, end)
        elif self.next_tick is not None:
            raise RunFault(f"the run goes past the last time, {self._spell(MOST_TICKS)}")

    def _advance(self, end: int, once: bool = False) -> int:
        """Run whole instants for about a batch of transitions, and give their number."""
        agenda, ticks, mail, woken = self.agenda, self.agenda.ticks, self.mail, self.woken
        most, batch = (0, 1) if once else (self.model.most_at_once, _BATCH)
        last, total, count = self.now, 0, 0
        # A fault on receiving lets the step finish, so that the logs are whole.
        faults: list[tuple[Leaf, Fault]] = []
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
                    if mail:
                        for takers, message in mail:
                            for leaf in takers:
                                try:
                                    leaf.take(self, message)
                                except Fault as fault:
                                    faults.append((leaf, fault))
                            count += len(takers)
                        mail.clear()
                    if woken:
                        for leaf in woken:
                            try:
                                leaf.receive(self)
                            except Fault as fault:
                                faults.append((leaf, fault))
                        count += len(woken)
                        woken.clear()
                    if faults:
                        leaf, first = min(faults, key=lambda each: each[0].number)
                        raise first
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

    def _check_ending(self, unbidden: int, first: bool) -> None:
        """Give up on a run that has no end time, sooner if it is sure to go on."""
        model = self.model
        if first and any(class_.never_passive for class_ in model.classes.values()):
            raise restless_fault(model, next(x.number for x in self.leaves if x.never_passive))
        if first and self._repeats():
            raise repeating_fault(model)
        if unbidden > 2 * model.most_at_once:
            raise unending_fault(model, self.now)

    def _repeats(self) -> bool:
        """Run on a little, and say whether the whole state comes round again."""
        if self.model.reads_time or any(class_.draws for class_ in self.model.classes.values()):
            return False
        before = self.snapshot()
        for _ in range(_BATCH // (len(self.leaves) + 20)):
            if (tick := self.next_tick) is None or tick >= MOST_TICKS:
                break
            self._advance(tick + 1)
            if self.snapshot() == before:
                return True
        return False

    def _spell(self, tick: int) -> str:
        return decimal(self.model.time(tick))

    def _blame(self, leaf: Leaf, fault: Fault) -> RunFault:
        where = self.model, self.now, leaf.number
        self._fault = leaf_fault(*where, str(fault), fault.place, fault.value)
        return self._fault

    def _endless(self, soon: list[Leaf]) -> RunFault:
        for log in (self.outputs, self.trace):
            del log[bisect_left(log, self.now, key=_TICK) + _LOOP_SHOWN :]
        first = bisect_left(self.ignored, self.now, key=lambda each: each.event.tick)
        del self.ignored[first + _LOOP_SHOWN :]
        busy = sorted({(leaf.number, leaf.phase) for leaf in soon})[:4]
        self._fault = endless_fault(self.model, self.now, busy)
        return self._fault
