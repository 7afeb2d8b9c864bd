"""One run of a model: its inputs, its logs and its ending, whichever engine takes the steps."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sesc_sim.collecting import collector_paused
from sesc_sim.devs.engine import BATCH, Accelerator, Engine, Recording, Snapshot
from sesc_sim.devs.faults import (
    ENDLESS,
    RunFault,
    late_fault,
    repeating_fault,
    restless_fault,
    unending_fault,
)
from sesc_sim.devs.flat import ROOT, Event, FlatModel, Message
from sesc_sim.devs.plain import PlainEngine
from sesc_sim.devs.traces import write_trace
from sesc_sim.devs.types import MOST_TICKS
from sesc_sim.devs.values import Misfit, decimal, held
from sesc_sim.errors import SimulationError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The logs keep this many of the messages that a zero-time loop sends.
_LOOP_SHOWN = 100
_TICK = attrgetter("tick")


class Simulation:
    """One run of a model. It can be given more inputs and run on, any number of times."""

    def __init__(
        self, model: FlatModel, seed: int, recording: Recording, accelerator: Accelerator | None
    ) -> None:
        self.model = model
        self.now = 0
        self.ignored = recording.ignored
        self._recording, self._accelerator = recording, accelerator
        self._last_input = 0
        self._fault: RunFault | None = None
        with collector_paused():
            self._plain = PlainEngine(model, seed, recording)
        self._engine: Engine = self._plain
        self._consider_accelerating(0)

    @property
    def time(self) -> Fraction | int:
        """The time of the last step, or the `until` of the last run if that is later."""
        return self.model.time(self.now)

    @property
    def next_tick(self) -> int | None:
        """When the next step is due, if one is."""
        tick = self._engine.next_tick()
        return None if self._engine.stopped and tick != self.now else tick

    @property
    def stopped(self) -> bool:
        """Whether a sentence has stopped the run, and its last instant is over."""
        return self._engine.stopped and self.next_tick is None

    @property
    def transitions(self) -> int:
        return self._engine.transitions

    @property
    def compiled(self) -> bool:
        """Whether the steps are now taken by compiled code."""
        return self._engine is not self._plain

    # What a run has recorded.

    @property
    def outputs(self) -> list[Event]:
        """The root's outputs so far. The caller may empty the list."""
        return self._recording.outputs.unpacked()

    @property
    def trace(self) -> list[Event]:
        """The messages and changes recorded so far. The caller may empty the list."""
        return self._recording.trace.unpacked()

    def take_outputs(self) -> Sequence[Event]:
        """Empty `outputs` into a batch, which `tables.message_text` is quick to write."""
        return self._recording.outputs.take()

    def take_trace(self) -> Sequence[Event]:
        return self._recording.trace.take()

    def sent(self) -> list[Message]:
        """All that the leaves have sent, in a run that was started with `trace`."""
        self._need(self._recording.traces, "trace=True")
        return [self.model.message(x) for x in self.trace if not self.model.is_change(x)]

    def changes(self) -> list[Message]:
        """The first value and each new one of what `watch` named. `port` is the variable."""
        self._need(bool(self._recording.watched), "watch=True, or with the names to watch")
        return [self.model.message(x) for x in self.trace if self.model.is_change(x)]

    def save_trace(self, path: str | PathLike[str]) -> None:
        """Write the trace as .csv or .vcd, or as a timeline in .svg, .png or .pdf."""
        write_trace(Path(path), self.model, self._traced())

    def timeline(self) -> "Figure":
        from sesc_sim.devs.timeline import timeline

        return timeline(self.model, self._traced())

    def _traced(self) -> list[Event]:
        self._need(self._recording.traces or bool(self._recording.watched), "trace=True")
        return self.trace

    def _need(self, recorded: bool, option: str) -> None:
        if not recorded:
            raise SimulationError(
                f"this run does not record that; start it with {option}", code="not-recorded"
            )

    # State.

    def state(self, path: str) -> dict[str, Any]:
        """The phase and the variables of the leaf at a dotted path."""
        if path not in self.model.numbers:
            raise SimulationError(
                f"{self.model.name} has no leaf {path!r}", code="no-such-component"
            )
        return self._engine.state(self.model.numbers[path])

    def snapshot(self) -> Snapshot:
        """All that decides the rest of the run: time, states, random streams and due inputs."""
        if self._fault:
            raise self._fault
        return self._engine.snapshot().seen_at(self.now)._replace(shape=self.model.shape)

    def restore(self, snapshot: Snapshot) -> None:
        """Go on from a snapshot of any run of this model, with empty logs and no fault."""
        if snapshot.shape != self.model.shape:
            raise SimulationError(f"this is no snapshot of {self.model.name}", code="bad-snapshot")
        for log in (self._recording.outputs, self._recording.trace):
            log.take()
        self.ignored.clear()
        self.now, self._fault = snapshot.now, None
        self._last_input = max([event.tick for event in snapshot.inputs], default=0)
        if not snapshot.on_ticks():
            self._plain.transitions = self.transitions
            self._engine, self._accelerator = self._plain, None
        self._engine.restore(snapshot)
        for leaf, names in self._recording.watched.items():
            phase, values, *_ = snapshot.leaves[leaf]
            state = self.model.class_of(leaf).by_name(values)
            self.trace.extend(Event(self.now, leaf, x, state.get(x, phase)) for x in names)

    # Inputs.

    def inject(self, port: str, value: Any = None, at: Any = None) -> None:
        """Give the root a message at a time that has not passed; by default, now."""
        if port not in self.model.inputs:
            ports = ", ".join(self.model.inputs) or "none"
            raise SimulationError(
                f"{self.model.name} has no input {port!r}; it has {ports}", code="bad-injection"
            )
        tick = self.now if at is None else self.model.ticks(at)
        try:
            self.schedule(Event(tick, ROOT, port, held(value, self.model.inputs[port])))
        except Misfit as misfit:
            raise SimulationError(f"on {port}, {misfit}", code="bad-injection") from None

    def schedule(self, event: Event) -> None:
        """`inject` for a time in ticks and a value that is already held, and is not checked."""
        tick = event.tick
        if not self.now <= tick <= MOST_TICKS:
            raise SimulationError(
                f"an input at time {self._spell(tick)} is not between now, "
                f"{self._spell(self.now)}, and the last time, {self._spell(MOST_TICKS)}",
                code="bad-time",
            )
        if self._engine.stopped and self.stopped:
            return
        if tick.denominator != 1:
            if self.model.reads_time:
                raise SimulationError(
                    f"{self.model.name} counts time in steps of {self._spell(1)}, so it cannot "
                    f"take an input at {self._spell(tick)}; "
                    "'times are rounded to steps of ...!' sets them",
                    code="bad-time",
                )
            self._accelerator = None
            self._move_to(self._plain)
        self._engine.schedule(event)
        if tick > self._last_input:
            self._last_input = tick

    # Running.

    def run(
        self, until: Any = None, stop_when: Callable[["Simulation"], object] | None = None
    ) -> list[Message]:
        """Simulate times below `until`, or until nothing is due, and give the root's outputs.

        The run also stops after the first step that makes `stop_when(sim)` true.
        """
        for _ in self._batches(until, stop_when):
            pass
        return [*map(self.model.message, self.take_outputs())]

    def step(self) -> bool:
        """Take the next step, and say whether one was due. Its messages join the logs."""
        if self._fault:
            raise self._fault
        tick = self.next_tick
        if tick is not None:
            if tick > MOST_TICKS:
                raise late_fault(self.model)
            self._advance(tick + 1, once=True)
        return tick is not None

    def batches(self, until: Any = None) -> Iterator[None]:
        """Run, pausing now and then so that the caller can empty `outputs`, `trace`, `ignored`."""
        return self._batches(until, None)

    def _batches(
        self, until: Any, stop_when: Callable[["Simulation"], object] | None
    ) -> Iterator[None]:
        if self._fault:
            raise self._fault
        bounded = until is not None and until != math.inf
        end = min(self.model.ticks(until), MOST_TICKS + 1) if bounded else MOST_TICKS + 1
        unbidden = at_once = 0
        while (tick := self.next_tick) is not None and tick < end:
            before, after_inputs = unbidden, self.now >= self._last_input
            at_once *= tick == self.now
            taken = self._advance(end, once=bool(stop_when) and at_once < self.model.most_at_once)
            if stop_when and stop_when(self):
                return
            at_once += taken
            unbidden += taken * after_inputs
            if until is None and unbidden >= BATCH and self.next_tick is not None:
                self._check_ending(unbidden, first=before < BATCH and not stop_when)
            yield
        if bounded and not self._engine.stopped:
            self.now = max(self.now, end)
        elif tick is not None and not bounded:
            raise late_fault(self.model)

    def _advance(self, end: int, once: bool = False) -> int:
        """Take a step or a batch, and give its number of transitions."""
        engine, before = self._engine, self._engine.transitions
        try:
            engine.advance(end, once)
        except RunFault as fault:
            self._fault = fault
            if fault.complaint == ENDLESS:
                self._cut_logs(fault.tick)
            raise
        finally:
            self.now = engine.now
        taken = engine.transitions - before
        if self._accelerator:
            self._consider_accelerating(taken)
        return taken

    def _consider_accelerating(self, taken: int) -> None:
        accelerator, recording = self._accelerator, self._recording
        if accelerator and not self.compiled and accelerator.wanted(recording, taken):
            self._move_to(accelerator.engine(recording))

    def _move_to(self, engine: Engine) -> None:
        if engine is not self._engine:
            # The plain engine adds to the lists, whose events come before any that are packed.
            self._recording.outputs.unpacked()
            self._recording.trace.unpacked()
            with collector_paused():
                engine.restore(self._engine.snapshot())
            engine.transitions, self._engine = self.transitions, engine

    def _check_ending(self, unbidden: int, first: bool) -> None:
        """Give up on a run that has no end time, sooner if it is sure to go on."""
        model = self.model
        first = first and not any(class_.stops for class_ in model.classes.values())
        if first and any(class_.never_passive for class_ in model.classes.values()):
            leaves = range(len(model.leaves))
            raise restless_fault(model, next(n for n in leaves if model.class_of(n).never_passive))
        if first and self._repeats():
            raise repeating_fault(model)
        if unbidden > model.most_unbidden:
            raise unending_fault(model, self.now)

    def _repeats(self) -> bool:
        """Run on a little, and say whether the whole state comes round again."""
        if self.model.reads_time or any(class_.draws for class_ in self.model.classes.values()):
            return False
        before = self.snapshot().leaves
        for _ in range(BATCH // (len(before) + 20)):
            if (tick := self.next_tick) is None or tick >= MOST_TICKS:
                break
            self._advance(tick + 1)
            if self.snapshot().leaves == before:
                return True
        return False

    def _cut_logs(self, tick: int) -> None:
        for log in (self.outputs, self.trace):
            del log[bisect_left(log, tick, key=_TICK) + _LOOP_SHOWN :]
        first = bisect_left(self.ignored, tick, key=lambda each: each.event.tick)
        del self.ignored[first + _LOOP_SHOWN :]

    def _spell(self, tick: int) -> str:
        return decimal(self.model.time(tick))
