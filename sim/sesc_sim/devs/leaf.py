"""What generated classes are built on, and the functions that their expressions call."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from sesc_sim.devs.draws import advance
from sesc_sim.devs.types import Type
from sesc_sim.devs.values import decimal

if TYPE_CHECKING:
    from sesc_sim.devs.kernel import Simulation

Taken: TypeAlias = tuple[str, Any] | None
"""The port that a reaction took a message from, if one did, and its value if that has a type."""

Inbox: TypeAlias = tuple["Leaf", list[Any]]
"""A receiver, and the bag of one of its ports."""

Channel: TypeAlias = dict[int, Inbox]
"""Of the receivers of a wide broadcast, those that may act on it now."""

Line: TypeAlias = tuple[Channel, int, Inbox]
"""A receiver's place in a channel."""


class Fault(Exception):
    """A leaf did what its behaviour forbids. The kernel adds which leaf, and when."""

    def __init__(self, complaint: str, place: str | None = None, value: str = "") -> None:
        super().__init__(complaint)
        self.place, self.value = place, value


class Leaf:
    """An atomic model.

    It has an attribute for each port. An input's is its bag. An output's gives the inboxes that
    it feeds; the sender adds a receiver to `sim.woken` when it finds the bag empty. A leaf is due
    when the list in `queue` is; its entries in other lists are stale.
    """

    __slots__ = ("number", "phase", "queue", "stream")

    receives: ClassVar[Mapping[str, Type | None]] = {}
    sends: ClassVar[Mapping[str, Type | None]] = {}
    # The ports whose whole bag each phase uses.
    folded: ClassVar[Mapping[str, Sequence[str]]] = {}
    # For each port that some phases are deaf to, the attribute that holds its lines.
    tuned: ClassVar[Mapping[str, str]] = {}
    # The FILE:LINE:COLUMN of the sentence that declares each phase.
    places: ClassVar[Mapping[str, str]] = {}
    draws: ClassVar[bool] = False

    number: int
    phase: str
    queue: "list[Leaf] | None"
    stream: int

    def start(self, sim: "Simulation") -> None:
        """Enter the first phase."""

    def expire(self, sim: "Simulation") -> None:
        """The output function, then the internal transition."""

    def receive(self, sim: "Simulation") -> Taken:
        """The external transition, which empties the bags."""

    def draw(self) -> int:
        self.stream = advance(self.stream)
        return self.stream >> 32


def listen(lines: Sequence[Line]) -> None:
    for channel, key, inbox in lines:
        channel[key] = inbox


def stop_listening(lines: Sequence[Line]) -> None:
    for channel, key, _ in lines:
        channel.pop(key, None)


def within(value: int, low: int, high: int, check: tuple[str, str, str]) -> int:
    """`value`, if it is in range. A check is a place, a complaint and the value's step."""
    if low <= value <= high:
        return value
    place, complaint, step = check
    raise Fault(complaint, place, decimal(value * Fraction(step)))


def replaced(row: tuple[Any, ...], index: int, item: Any) -> tuple[Any, ...]:
    return (*row[:index], item, *row[index + 1 :])


def first_greatest(row: Sequence[Any]) -> int:
    return row.index(max(row))


def last_greatest(row: Sequence[Any]) -> int:
    return len(row) - 1 - first_greatest(row[::-1])


def floor(value: float) -> int:
    if not -(2.0**63) <= value < 2.0**63:
        raise Fault(f"{value} cannot be rounded to a whole number")
    return math.floor(value)


def ieee(function: Callable[..., float], *operands: float) -> float:
    """Call a function of `math`, giving IEEE 754's infinity or NaN where Python raises."""
    try:
        return function(*operands)
    except (ArithmeticError, ValueError):
        import numpy as np

        with np.errstate(all="ignore"):
            return float(getattr(np, function.__name__)(*operands))


def divide(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)
