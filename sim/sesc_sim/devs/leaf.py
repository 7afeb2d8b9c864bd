"""What generated classes are built on: a leaf, and the part of a run that it sees."""

from collections import deque
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar, TypeAlias

from sesc_sim.devs.draws import advance
from sesc_sim.devs.types import Queue, Row, Type
from sesc_sim.devs.values import natural

# A transition returns the ticks until its phase ends, or one of these.
PASSIVE = -1
RUNS_ON = -2
_CHANGED_IN_PLACE = (list, deque)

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


class _Unconnected:
    __slots__ = ()
    # Any built-in function is quicker at doing nothing than a method is.
    send = callable


UNCONNECTED: Any = _Unconnected()


class Context:
    """The current tick, and what a transition can ask of the run."""

    def __init__(self, resolution: Fraction) -> None:
        self.resolution = resolution
        self.now = 0
        self.stopped = False
        self.exiting: dict[Leaf, None] = {}

    def stop(self) -> None:
        """End the run when the present instant has had all its steps."""
        self.stopped = True

    def exit_later(self, leaf: "Leaf") -> None:
        """Call the leaf's `exit` in this step, after it has received any messages."""
        self.exiting[leaf] = None

    def cancel_exit(self, leaf: "Leaf") -> None:
        self.exiting.pop(leaf, None)

    def note_use(self) -> None:
        """The message in hand has passed the test of a `for each`, so it is not ignored."""


class Leaf:
    """An atomic model. An input `inX` is a bag, and an output `outX` has a method `send`.

    A class whose leaves each have just one sender is `bagless`: it is handed that one message.
    """

    __slots__ = ("bags", "due_with", "number", "phase", "stream")

    receives: ClassVar[Mapping[str, Type | None]] = {}
    sends: ClassVar[Mapping[str, Type | None]] = {}
    variables: ClassVar[Mapping[str, Type]] = {}
    # The variables that no sentence names, and of those each bounded queue's length and start.
    hidden: ClassVar[Sequence[str]] = ()
    queues: ClassVar[Mapping[str, Sequence[str]]] = {}
    # The attribute of each variable whose own name cannot be one.
    renamed: ClassVar[Mapping[str, str]] = {}
    # The FILE:LINE:COLUMN of the sentence that declares each phase, or None if it never ends.
    phases: ClassVar[Mapping[str, str | None]] = {}
    # The ports from which each phase uses every message.
    folded: ClassVar[Mapping[str, Sequence[str]]] = {}
    # For each input of a wide broadcast that some phases are deaf to, the phases that listen.
    tuned: ClassVar[Mapping[str, Sequence[str]]] = {}
    bagless: ClassVar[bool] = False
    inputs_first: ClassVar[bool] = False
    stops: ClassVar[bool] = False
    draws: ClassVar[bool] = False
    never_passive: ClassVar[bool] = False

    number: int
    phase: str
    stream: int
    # All its bags, if it has several.
    bags: Sequence[list[Any]]
    # The list of the agenda that it waits in. Its entries in other lists are stale.
    due_with: "list[Leaf] | None"

    def start(self, sim: Context) -> int:
        """Enter the first phase."""
        return PASSIVE

    def expire(self, sim: Context) -> int:
        """The output function, then the internal transition."""
        return PASSIVE

    def receive(self, sim: Context) -> int | None:
        """The external transition. None means that no `when` took a message."""

    def take(self, sim: Context, message: Any) -> int | None:
        """The external transition of a bagless leaf."""

    def exit(self, sim: Context) -> int:
        """The internal transition, where inputs come first and `expire` has only sent."""
        return PASSIVE

    def draw(self) -> int:
        self.stream = stream = advance(self.stream)
        return stream >> 32

    def value_of(self, variable: str) -> Any:
        """A variable, or the phase, as it is held. Later transitions do not change the result."""
        value = getattr(self, self.renamed.get(variable, variable))
        return tuple(value) if type(value) in _CHANGED_IN_PLACE else value

    def watched(self, variable: str) -> Any:
        """`value_of`, but a bounded queue is its items in order."""
        if variable in self.queues:
            return queued(*map(self.value_of, (variable, *self.queues[variable])))
        return self.value_of(variable)

    def saved(self) -> tuple[Any, ...]:
        return tuple([self.value_of(name) for name in self.variables])

    def restore(self, saved: tuple[Any, ...]) -> None:
        for name, value in zip(self.variables, saved, strict=True):
            attribute = self.renamed.get(name, name)
            kind = type(getattr(self, attribute))
            setattr(self, attribute, kind(value) if kind in _CHANGED_IN_PLACE else value)

    def state(self) -> dict[str, Any]:
        return self.shown(self.phase, self.saved())

    @classmethod
    def shown(cls, phase: str, saved: tuple[Any, ...]) -> dict[str, Any]:
        """A state by name, as Python programs use it."""
        values = cls.by_name(saved)
        named = (name for name in cls.variables if name not in cls.hidden)
        return {"phase": phase, **{x: natural(values[x], cls.type_of(x)) for x in named}}

    @classmethod
    def by_name(cls, saved: tuple[Any, ...]) -> dict[str, Any]:
        """The saved variables as they are watched."""
        held = dict(zip(cls.variables, saved, strict=False))
        return held | {x: queued(*map(held.__getitem__, (x, *cls.queues[x]))) for x in cls.queues}

    @classmethod
    def type_of(cls, variable: str) -> Type:
        kind = cls.variables[variable]
        if variable in cls.queues and isinstance(kind, Row):
            return Queue(kind.element, kind.length)
        return kind


def queued(slots: tuple[Any, ...], length: int, start: int = 0) -> tuple[Any, ...]:
    """The items of a bounded queue, from the first."""
    return (slots[start:] + slots[:start])[:length]


def lines_of(port: str) -> str:
    """The attribute that holds a tuned input's places in channels."""
    return f"lines_{port}"


def listen(lines: Sequence[Line]) -> None:
    for channel, key, inbox in lines:
        channel[key] = inbox


def stop_listening(lines: Sequence[Line]) -> None:
    for channel, key, _ in lines:
        channel.pop(key, None)
