"""What generated classes are built on, and the functions that their expressions call."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from sesc_sim.devs.draws import advance
from sesc_sim.devs.types import Type
from sesc_sim.devs.values import decimal, natural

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
    """An atomic model. It is due when the list in `queue` is; its entries in other lists are stale.

    An input `inX` is a bag. A sender fills those in its `bags_outX`, and adds a receiver to
    `sim.woken` when it finds the bag empty. A class whose leaves each have just one sender is
    `bagless`: they are in the sender's `outX`, which it adds to `sim.mail` with the message.
    """

    __slots__ = ("number", "phase", "queue", "stream")

    receives: ClassVar[Mapping[str, Type | None]] = {}
    sends: ClassVar[Mapping[str, Type | None]] = {}
    variables: ClassVar[Mapping[str, Type]] = {}
    # The ports from which each phase uses every message.
    folded: ClassVar[Mapping[str, Sequence[str]]] = {}
    # For each port that some phases are deaf to, the attribute that holds its lines.
    tuned: ClassVar[Mapping[str, str]] = {}
    # The FILE:LINE:COLUMN of the sentence that declares each phase.
    places: ClassVar[Mapping[str, str]] = {}
    bagless: ClassVar[bool] = False
    draws: ClassVar[bool] = False
    never_passive: ClassVar[bool] = False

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

    def take(self, sim: "Simulation", message: Any) -> Taken:
        """The external transition of a bagless leaf."""

    def state(self) -> dict[str, Any]:
        values = {name: natural(getattr(self, name), kind) for name, kind in self.variables.items()}
        return {"phase": self.phase, **values}

    def draw(self) -> int:
        self.stream = advance(self.stream)
        return self.stream >> 32


def bags_of(port: str) -> str:
    """The attribute that holds the inboxes which an output feeds."""
    return f"bags_{port}"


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
