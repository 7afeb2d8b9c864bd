"""A flattened network, as a generated module states it, and the records that a run gives."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

from sesc_sim.collecting import collector_paused
from sesc_sim.devs.leaf import Leaf
from sesc_sim.devs.types import Type, Value
from sesc_sim.devs.values import Misfit, exact, natural
from sesc_sim.errors import SimulationError

if TYPE_CHECKING:
    from sesc_sim.devs.kernel import Simulation

ROOT = -1

End: TypeAlias = tuple[int, str]
"""A leaf's number, or ROOT, and one of its ports."""

Instance: TypeAlias = tuple[str, str, Sequence[Value]]
"""A leaf's dotted path, the name of its class, and its arguments."""


class Event(NamedTuple):
    """A message on a port of a leaf or of the root, with time and value as the model holds them."""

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
class Model:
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

    def start(self, seed: int = 0, trace: bool = False, ignored: bool = False) -> "Simulation":
        """A new run at time 0. It can record all that leaves send, and all that they ignore."""
        from sesc_sim.devs.kernel import Simulation

        return Simulation(self, seed, trace, ignored)

    @property
    def most_at_once(self) -> int:
        """After this many transitions at one instant, a run is taken to be in an endless loop."""
        return 2_000_000 + 200 * len(self.leaves)

    def path(self, leaf: int) -> str:
        return "" if leaf == ROOT else self.leaves[leaf][0]

    def class_of(self, leaf: int) -> type[Leaf]:
        return self.classes[self.leaves[leaf][1]]

    def type_of(self, leaf: int, port: str) -> Type | None:
        if leaf == ROOT:
            return self.outputs[port] if port in self.outputs else self.inputs[port]
        class_ = self.class_of(leaf)
        return class_.sends[port] if port in class_.sends else class_.receives[port]

    def ticks(self, time: Any) -> int:
        """A time between two ticks stays a fraction, which adds and orders as ticks do."""
        try:
            ratio = time if type(time) in (int, Fraction) else exact(time)
        except Misfit as misfit:
            raise SimulationError(f"the time {misfit}") from None
        scaled = ratio.numerator * self.resolution.denominator
        ticks, rest = divmod(scaled, ratio.denominator)
        return cast(int, Fraction(scaled, ratio.denominator) if rest else ticks)

    def time(self, tick: int) -> Fraction | int:
        parts = self.resolution.denominator
        return Fraction(tick, parts) if tick % parts else tick // parts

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
