"""A flattened network, as a generated module states it, and the records that a run gives."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, cast

from sesc_sim.collecting import collector_paused
from sesc_sim.devs.leaf import Leaf
from sesc_sim.devs.types import Text, Type, Value
from sesc_sim.devs.values import Misfit, exact, in_units, natural
from sesc_sim.errors import SimulationError

ROOT = -1
PHASE = "phase"

End: TypeAlias = tuple[int, str]
"""A leaf's number, or ROOT, and one of its ports."""

Instance: TypeAlias = tuple[str, str, Sequence[Value]]
"""A leaf's dotted path, the name of its class, and its arguments."""


class Event(NamedTuple):
    """A message on a port of a leaf or of the root, with time and value as the model holds them.

    Where a run watches state, `port` may be a variable or PHASE, and `value` is what it became.
    """

    tick: int
    leaf: int
    port: str
    value: Value = None


class Message(NamedTuple):
    """An event in the model's own units. The root's `component` is empty."""

    time: Fraction | int
    port: str
    value: Any = None
    component: str = ""


@dataclass(frozen=True, eq=False)
class FlatModel:
    """Leaves in depth-first order, and the routes between them in the order of bags.

    A unit of time is a whole number of ticks. An input may come between two ticks unless
    `reads_time`, when a behaviour would have to round.
    """

    name: str
    resolution: Fraction
    inputs: Mapping[str, Type | None]
    outputs: Mapping[str, Type | None]
    classes: Mapping[str, type[Leaf]] = field(repr=False)
    leaves: Sequence[Instance] = field(repr=False)
    routes: Mapping[End, Sequence[End]] = field(repr=False)
    reads_time: bool = False

    @property
    def most_at_once(self) -> int:
        """After this many transitions at one instant, a run is taken to be in an endless loop."""
        return 2_000_000 + 200 * len(self.leaves)

    @property
    def most_unbidden(self) -> int:
        """After this many transitions with no input and no end time, a run is given up."""
        may_stop = any(class_.stops for class_ in self.classes.values())
        return (500 if may_stop else 2) * self.most_at_once

    def path(self, leaf: int) -> str:
        return "" if leaf == ROOT else self.leaves[leaf][0]

    def class_of(self, leaf: int) -> type[Leaf]:
        return self.classes[self.leaves[leaf][1]]

    def type_of(self, leaf: int, port: str) -> Type | None:
        if leaf == ROOT:
            return self.outputs[port] if port in self.outputs else self.inputs[port]
        class_ = self.class_of(leaf)
        if port == PHASE:
            return Text(tuple(class_.phases))
        if port in class_.sends:
            return class_.sends[port]
        return class_.type_of(port) if port in class_.variables else class_.receives[port]

    def is_change(self, event: Event) -> bool:
        """Whether an event of a trace is a change of state, and no message."""
        return event.port not in self.class_of(event.leaf).sends

    @cached_property
    def numbers(self) -> Mapping[str, int]:
        """Each leaf's number, by its path."""
        return {path: number for number, (path, _, _) in enumerate(self.leaves)}

    @cached_property
    def shape(self) -> object:
        """This is equal for models whose runs can take each other's snapshots."""
        classes = {name: ([*x.phases], x.variables) for name, x in self.classes.items()}
        return self.resolution, self.inputs, classes, [kind for _, kind, _ in self.leaves]

    def watchable(self) -> dict[str, Type | None]:
        """Each leaf's phase and variables, by their dotted names."""
        return {
            f"{self.path(leaf)}.{name}": self.type_of(leaf, name)
            for leaf, names in self.watched(True).items()
            for name in names
        }

    def watched(self, watch: bool | Iterable[str]) -> dict[int, list[str]]:
        """What to watch in each leaf. A component's name stands for all that is inside it."""
        if isinstance(watch, bool):
            return {leaf: self._state_names(leaf) for leaf in range(len(self.leaves) * watch)}
        ends = {
            end
            for name in ([watch] if isinstance(watch, str) else watch)
            for end in self._named(name)
        }
        return {
            leaf: [name for name in self._state_names(leaf, True) if (leaf, name) in ends]
            for leaf in sorted({leaf for leaf, _ in ends})
        }

    def _state_names(self, leaf: int, hidden_too: bool = False) -> list[str]:
        class_ = self.class_of(leaf)
        return [PHASE, *(x for x in class_.variables if hidden_too or x not in class_.hidden)]

    def _named(self, name: str) -> list[End]:
        path, _, variable = name.rpartition(".")
        known = self._state_names(self.numbers[path]) if path in self.numbers else []
        if known and variable in self._state_names(self.numbers[path], hidden_too=True):
            return [(self.numbers[path], variable)]
        inside = [n for path, n in self.numbers.items() if f"{path}.".startswith(f"{name}.")]
        if not inside:
            hint = f"; {path} has {', '.join(known)}" if known else ""
            raise SimulationError(
                f"{self.name} has no component or variable {name!r} to watch{hint}",
                code="no-such-component",
            )
        return [(leaf, each) for leaf in inside for each in self._state_names(leaf)]

    def ticks(self, time: Any) -> int:
        """A time between two ticks stays a fraction, which adds and orders as ticks do."""
        try:
            ratio = time if type(time) in (int, Fraction) else exact(time)
        except Misfit as misfit:
            raise SimulationError(f"the time {misfit}", code="bad-time") from None
        scaled = ratio.numerator * self.resolution.denominator
        ticks, rest = divmod(scaled, ratio.denominator)
        return cast(int, Fraction(scaled, ratio.denominator) if rest else ticks)

    def time(self, tick: int) -> Fraction | int:
        return in_units(tick, self.resolution)

    def message(self, event: Event) -> Message:
        tick, leaf, port, value = event
        value = natural(value, self.type_of(leaf, port))
        return Message(self.time(tick), port, value, self.path(leaf))


def read_leaves(leaves: str, arguments: str) -> list[Instance]:
    """Leaves from JSON rows `[path, class, number of a row of arguments]`."""
    with collector_paused():
        pool = _tuples(json.loads(arguments))
        return [(path, kind, pool[row]) for path, kind, row in json.loads(leaves)]


def read_routes(routes: str) -> dict[End, Sequence[End]]:
    """Routes from JSON rows `[sender, port, receiver, port, receiver, port ...]`."""
    with collector_paused():
        return {
            (row[0], row[1]): list(zip(row[2::2], row[3::2], strict=True))
            for row in json.loads(routes)
        }


def _tuples(row: list[Any]) -> Any:
    return tuple([_tuples(item) if type(item) is list else item for item in row])
