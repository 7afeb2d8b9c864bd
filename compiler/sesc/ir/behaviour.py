"""A leaf's behaviour, typed and ready for either back end.

All exact arithmetic here is on unbounded integers, so nothing overflows or rounds. The checker
has already made decimals and times into counts of steps, and has written out every rescaling,
saturation and wrap. Each expression's type holds every value that it can take. Where a value
might not fit the place it goes to, it passes through `Checked`, which is the only way to fault.
A value may be stored or sent wherever the type is at least as wide as its own.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from sesc.diagnostics import Span
from sesc.ir.script import Script
from sesc_sim.devs.types import Number, Type, Value

DRAWN = Number(0, (1 << 32) - 1)


class Op(Enum):
    """What an `Operation` does with its operands a, b and c."""

    # On Numbers. On Floats these are float64 arithmetic, which is for simulation only.
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    LESSER = auto()
    GREATER = auto()
    ABSOLUTE = auto()
    # On Numbers, with b at least 1. The quotient rounds down, so the remainder is in 0..b-1.
    QUOTIENT = auto()
    REMAINDER = auto()
    # sesc_sim.devs.draws.exponential(a), for 32 drawn bits.
    EXPONENTIAL = auto()

    # On two Numbers or two Floats of one width. As in IEEE 754, -0 equals 0 and each is false
    # for NaN. EQUAL also takes two Truths or two Texts.
    EQUAL = auto()
    BELOW = auto()
    AT_MOST = auto()
    MISSING = auto()  # whether the Float a is NaN

    # These three evaluate b or c only when it is needed, which matters only to `Checked`.
    AND = auto()
    OR = auto()
    CHOOSE = auto()  # b if a, else c
    NOT = auto()

    PACK = auto()  # the Row or Record of all the operands
    ITEM = auto()  # a[b]; b's type is within the Row, and b is a Constant for a Record
    REPLACE = auto()  # a, with c in the place of a[b]
    SUM = auto()  # of the Row a of Numbers (of Floats, for simulation only; so too the next four)
    LEAST = auto()
    GREATEST = auto()
    FIRST_GREATEST = auto()  # the index of the greatest
    LAST_GREATEST = auto()
    ANY = auto()  # of the Row a of Truths
    ALL = auto()

    # On a Queue. ITEM, REPLACE, `Each` and SUM to ALL take one too. An index is always in range,
    # and LEAST to LAST_GREATEST never meet an empty one.
    LENGTH = auto()
    APPEND = auto()  # a, with b after its last item
    WITHOUT = auto()  # a, less its item b

    # For simulation only.
    TO_FLOAT = auto()  # a Number's count, or a Float, as the nearest Float of the result's width
    FLOOR = auto()  # a Float as a Number; it faults if that is outside the result's type
    DIVIDE = auto()
    POWER = auto()
    SQRT = auto()
    EXP = auto()
    LOG = auto()
    SIN = auto()
    COS = auto()


class Space(Enum):
    """Where a `Read` finds its value."""

    PARAMETER = auto()  # fixed for each instance
    VARIABLE = auto()  # as the actions so far have left it
    LOCAL = auto()  # bound by an earlier `Draw` of the same actions, or by an enclosing `Each`
    MESSAGE = auto()  # the message in hand, in a `Fold` or `Reaction`; the name is its port
    COUNT = auto()  # how many messages are in this port's bag
    NOW = auto()  # the current time in ticks


@dataclass(frozen=True)
class Constant:
    value: Value
    type: Type


@dataclass(frozen=True)
class Read:
    space: Space
    name: str
    type: Type


@dataclass(frozen=True)
class Operation:
    op: Op
    operands: tuple["Expression", ...]
    type: Type


@dataclass(frozen=True)
class Each:
    """The Row whose element i is `body`, with each local in `names` bound to its row's item i."""

    names: tuple[str, ...]
    rows: tuple["Expression", ...]
    body: "Expression"
    type: Type


@dataclass(frozen=True)
class Checked:
    """The Number `value`. Evaluating it outside `type` is a fault, which ends the run."""

    value: "Expression"
    type: Number
    complaint: str
    span: Span


Expression: TypeAlias = Constant | Read | Operation | Each | Checked


class Assign(NamedTuple):
    variable: str
    value: Expression


class Draw(NamedTuple):
    """Advance the leaf's random stream, and bind a local of type DRAWN to the bits drawn."""

    local: str


Action: TypeAlias = Assign | Draw


class Transition(NamedTuple):
    """If `guard` is None or holds: do the actions in order, then enter phase number `target`.

    `hold` is evaluated after the actions. It gives the ticks until the phase ends, and None means
    never. With `keeps_time` there is no hold, and the time that was left runs on. With `stops`,
    the run ends when the present instant has had all its steps.
    """

    guard: Expression | None
    actions: tuple[Action, ...]
    target: int
    hold: Expression | None
    keeps_time: bool
    span: Span
    stops: bool = False


class Send(NamedTuple):
    """A message, if `guard` is None or holds. The value is None on a port with no type."""

    port: str
    guard: Expression | None
    value: Expression | None
    span: Span


class Fold(NamedTuple):
    """For each message in the port's bag, in order: if `guard` is None or holds, the actions."""

    port: str
    guard: Expression | None
    actions: tuple[Action, ...]
    span: Span


class Reaction(NamedTuple):
    """A transition that takes the first message in the port's bag for which its guard holds."""

    port: str
    transition: Transition


class Phase(NamedTuple):
    """What a leaf does in one state.

    When its time is up: on each port the first of `sends` whose guard holds sends, so a port
    carries at most one message a step. They come in the order of the behaviour's outputs. Then
    the first of `exits` whose guard holds is taken. The last exit has no guard. A phase that can
    never end has no exits.

    When messages arrive: all `folds` run in order. Then the first of `reactions` that can take a
    message is taken. If none can, the phase and the time left stay as they were.
    """

    name: str
    sends: tuple[Send, ...]
    exits: tuple[Transition, ...]
    folds: tuple[Fold, ...]
    reactions: tuple[Reaction, ...]
    span: Span | None = None


class Port(NamedTuple):
    """A port, named with its prefix. `most` bounds its bag, over all instances.

    An output with no type sends no value. An input with no type takes any message and does not
    look at its value.
    """

    name: str
    type: Type | None
    most: int = 1


class Parameter(NamedTuple):
    """A constant of each instance. A Number's type is narrowed to the values that are given."""

    name: str
    type: Type


class Variable(NamedTuple):
    name: str
    type: Type
    initial: Expression  # it reads nothing but parameters, and cannot fault


@dataclass(frozen=True, eq=False)
class Behaviour:
    """A class of leaf. `start` is taken at time 0, before any step; it has no guard.

    `name` is unique in its system. It is `kind`, with a number after it where instances of that
    kind differ in their types. Parameters and variables have distinct names.
    """

    name: str
    kind: str
    parameters: tuple[Parameter, ...]
    variables: tuple[Variable, ...]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    phases: tuple[Phase, ...]
    start: Transition
    on_input: tuple[Action, ...] = ()  # done first in any step in which messages arrive
    inputs_first: Span | None = None  # the sentence that states this confluent rule; see system.py
    declared_at: Mapping[str, Span] = field(default_factory=dict)  # each named variable's sentence
    hidden: tuple[str, ...] = ()  # the variables that lowering added, which a run does not show
    # A bounded queue is a list, and the variables that follow it: its length, and a ring's start.
    queues: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def transitions(self) -> Iterator[Transition]:
        yield self.start
        for phase in self.phases:
            yield from phase.exits
            yield from (reaction.transition for reaction in phase.reactions)

    def actions(self) -> Iterator[Action]:
        yield from self.on_input
        for transition in self.transitions():
            yield from transition.actions
        for phase in self.phases:
            for fold in phase.folds:
                yield from fold.actions

    def expressions(self) -> Iterator[Expression]:
        found: list[Expression | None] = [variable.initial for variable in self.variables]
        found += (action.value for action in self.actions() if isinstance(action, Assign))
        for transition in self.transitions():
            found += transition.guard, transition.hold
        for phase in self.phases:
            found += (fold.guard for fold in phase.folds)
            found += (each for send in phase.sends for each in (send.guard, send.value))
        return filter(None, found)

    @property
    def draws(self) -> bool:
        """Whether its instances need random streams."""
        return any(isinstance(action, Draw) for action in self.actions())


@dataclass(frozen=True, eq=False)
class PythonBehaviour:
    """A class of leaf that the Python file at `span` defines. It is for simulation only."""

    name: str
    kind: str
    parameters: tuple[Parameter, ...]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    span: Span


@dataclass(frozen=True, eq=False)
class JavaBehaviour(PythonBehaviour):
    """A class of leaf whose sentences hold Java. Its first parameter is the leaf's path."""

    script: Script


def operands_of(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Operation():
            return expression.operands
        case Each():
            return *expression.rows, expression.body
        case Checked():
            return (expression.value,)
    return ()


def parts(expression: Expression) -> Iterator[Expression]:
    """An expression and everything inside it."""
    waiting = [expression]
    while waiting:
        yield (part := waiting.pop())
        waiting += operands_of(part)
