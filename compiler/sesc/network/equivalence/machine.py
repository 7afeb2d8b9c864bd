"""A finite behaviour as a table of states, found by running its DEVS model from each one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any, Literal, NamedTuple

from sesc.diagnostics import SescError
from sesc_sim.devs import Model, Snapshot
from sesc_sim.devs.engine import LeafState
from sesc_sim.devs.types import Number, Queue, Text, Truth, Type
from sesc_sim.devs.values import describe, natural, spell
from sesc_sim.errors import SimulationError

MOST_INPUTS = 5_000
MOST_STEPS = 500_000
# No hold is this long, so a leaf that still has this much time left has let its time run on.
_MARK = (1 << 61) + 12345

Messages = tuple[tuple[str, Any], ...]
"""Simultaneous messages by port, at most one on each, with values as Python has them."""

Hold = Fraction | Literal["never", "runs on"]


class Step(NamedTuple):
    """A move to state number `target`, which then ends after `hold`."""

    outputs: Messages
    hold: Hold
    target: int


class State(NamedTuple):
    """`ending` is None if the state is never entered with a time. `reactions` go by input."""

    phase: str
    name: str
    ending: Step | None
    reactions: tuple[Step, ...]


@dataclass(frozen=True)
class Machine:
    """The states that can be reached, from `start`."""

    name: str
    input_types: Mapping[str, Type | None]
    output_types: Mapping[str, Type | None]
    inputs: Sequence[Messages]
    start: Step
    states: Sequence[State]


def spell_messages(messages: Messages) -> str:
    said = (port if value is None else f"{port} with {spell(value)}" for port, value in messages)
    return " and ".join(said) or "nothing"


def machine_of(model: Model, input_types: Mapping[str, Type | None] | None = None) -> Machine:
    """`input_types` widens the inputs, so that two machines can be given the same ones."""
    if len(model.leaves) != 1:
        raise SescError(
            f"{model.name} has {len(model.leaves):,} leaves; give one .dnl behaviour",
            code="not-finite",
        )
    if model.reads_time or model.class_of(0).draws:
        raise SescError(
            f"{model.name} reads the time or draws at random, so it is not finite",
            code="not-finite",
        )
    class_ = model.class_of(0)
    unlisted = {
        "can stop the run": class_.stops,
        "takes inputs before the end of a state": class_.inputs_first,
        "has a queue with no bound": any(isinstance(x, Queue) for x in class_.variables.values()),
    }
    for reason in (reason for reason, holds in unlisted.items() if holds):
        raise SescError(
            f"{model.name} {reason}, which a table of its states cannot show",
            hint="sesc compare, without --homomorphism, tests any two networks",
            code="not-finite",
        )
    types = model.inputs if input_types is None else input_types
    return _Explorer(model, types, _every_input(model.name, types)).machine()


def _every_input(name: str, types: Mapping[str, Type | None]) -> list[Messages]:
    """Single messages come first, so that a counterexample is as plain as it can be."""
    values = {port: _values(name, port, types[port]) for port in sorted(types)}
    if math.prod(len(each) + 1 for each in values.values()) > MOST_INPUTS:
        raise SescError(
            f"{name}'s inputs can combine in over {MOST_INPUTS:,} ways", code="too-many-states"
        )
    choices = ([None, *((port, value) for value in each)] for port, each in values.items())
    return sorted((tuple(filter(None, chosen)) for chosen in product(*choices)), key=len)[1:]


def _values(name: str, port: str, kind: Type | None) -> list[Any]:
    match kind:
        case None:
            return [None]
        case Truth():
            return [False, True]
        case Text(words) if words:
            return list(words)
        case Number(low, high) if high - low < MOST_INPUTS:
            return [natural(count, kind) for count in range(low, high + 1)]
    raise SescError(
        f"{name} takes {describe(kind)} on {port}, which has too many values to try each",
        hint="give the port a small range, 'boolean' or 'one of ...'",
        code="too-many-states",
    )


class _Explorer:
    def __init__(
        self, model: Model, types: Mapping[str, Type | None], inputs: list[Messages]
    ) -> None:
        self.model, self.types, self.inputs = model, types, inputs
        self.sim = model.start()
        self.numbers: dict[tuple[str, Any], int] = {}
        self.found: list[tuple[str, Any]] = []
        self.names: list[str] = []

    def machine(self) -> Machine:
        start = self._arrival()
        reactions: list[tuple[Step, ...]] = []
        endings: dict[int, Step] = {}
        entered = [(start, False)]
        # Each step comes with whether its source had a time, which the step may let run on.
        for step, was_timed in entered:
            state = step.target
            timed = was_timed if step.hold == "runs on" else step.hold != "never"
            if state < len(reactions) and (state in endings or not timed):
                continue
            while len(reactions) <= state:
                reactions.append(tuple(self._try(len(reactions), each) for each in self.inputs))
                entered += [(each, False) for each in set(reactions[-1])]
            if timed:
                endings[state] = self._try(state, ())
                entered += [(each, True) for each in (endings[state], *set(reactions[state]))]
        states = [
            State(phase, name, endings.get(n), steps if n in endings else _timeless(steps))
            for n, ((phase, _), name, steps) in enumerate(
                zip(self.found, self.names, reactions, strict=True)
            )
        ]
        return Machine(self.model.name, self.types, self.model.outputs, self.inputs, start, states)

    def _try(self, state: int, messages: Messages) -> Step:
        """The step on these messages, or with none, the step when the state's time ends."""
        sim = self.sim
        leaf = LeafState(*self.found[state], _MARK if messages else 0)
        sim.restore(Snapshot(0, (leaf,), shape=self.model.shape))
        try:
            for port, value in messages:
                if port in self.model.inputs:
                    sim.inject(port, value)
            if sim.next_tick == 0:
                sim.step()
        except SimulationError as error:
            event = f"on {spell_messages(messages)}" if messages else "as its time ends"
            cause = getattr(error, "complaint", error)
            raise SescError(
                f"in {self.names[state]}, {event}: {cause}", code="behaviour-fault"
            ) from None
        return self._arrival()

    def _arrival(self) -> Step:
        ((phase, values, left, _),) = self.sim.snapshot().leaves
        if (phase, values) not in self.numbers:
            if len(self.found) * (len(self.inputs) + 1) > MOST_STEPS:
                raise SescError(
                    f"{self.model.name} has too many states to list", code="too-many-states"
                )
            self.numbers[phase, values] = len(self.found)
            self.found.append((phase, values))
            held = zip(self.model.class_of(0).variables.items(), values, strict=True)
            said = ", ".join(f"{name} = {spell(natural(x, kind))}" for (name, kind), x in held)
            self.names.append(f"{phase} ({said})" if said else phase)
        sent = sorted(map(self.model.message, self.sim.outputs), key=lambda each: each.port)
        hold: Hold = (
            "never"
            if left is None
            else "runs on"
            if left == _MARK
            else left * self.model.resolution
        )
        outputs = tuple((message.port, _frozen(message.value)) for message in sent)
        return Step(outputs, hold, self.numbers[phase, values])


def _timeless(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Where there is no time, to let it run on is to have none."""
    return tuple(s._replace(hold="never") if s.hold == "runs on" else s for s in steps)


def _frozen(value: Any) -> Any:
    """A record as the tuple of its fields, so that steps can be hashed."""
    if isinstance(value, dict | tuple):
        return tuple(map(_frozen, value.values() if isinstance(value, dict) else value))
    return value
