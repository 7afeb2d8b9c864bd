"""A forest: trees whose leaves add whole-number scores, and the rule that picks an answer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from sesc.forest.types import FLOAT32, InputType

Label = str | int | float | bool

# Sums of scores are held in 64-bit integers, with room for the difference of two.
MOST_SCORE = 1 << 61


class Scaling(NamedTuple):
    """A raw value x enters as floor((x - origin) / step) in float64, held within its type.

    A missing value enters as `missing`, if that is given.
    """

    origin: float
    step: float
    missing: int | None = None


class Feature(NamedTuple):
    """An input. A raw value must fit `type`, unless it is scaled or `rounded` to the nearest."""

    name: str
    type: InputType = FLOAT32
    scaling: Scaling | None = None
    rounded: bool = False


class Question(NamedTuple):
    """Whether a feature lies in one of some closed ranges; `missing` is the answer for NaN.

    The ranges ascend and do not overlap. Their ends are infinite or lie on the grid of the
    feature's type. A threshold is one range from -inf; a set of categories is several.
    """

    feature: int
    ranges: tuple[tuple[float, float], ...]
    missing: bool = False

    @classmethod
    def at_most(cls, feature: int, limit: float, missing: bool = False) -> "Question":
        return cls(feature, ((-math.inf, limit),), missing)

    @classmethod
    def bit_is_set(cls, feature: int, kind: InputType, bit: int) -> "Question":
        """Whether a bit of a uintN feature is 1."""
        starts = range(1 << bit, 1 << kind.width, 2 << bit)
        return cls(feature, tuple((float(x), float(x + (1 << bit) - 1)) for x in starts))

    def tested_bit(self, kind: InputType) -> int | None:
        """The bit, if the question is whether one below the top of a uintN feature is 1."""
        bit = kind.width - len(self.ranges).bit_length()
        if len(self.ranges) < 2 or bit < 0 or kind.signed or kind.fraction:
            return None
        return bit if self == self.bit_is_set(self.feature, kind, bit) else None

    @property
    def limit(self) -> float | None:
        """The threshold, if the question is 'at most' one."""
        return (
            self.ranges[0][1] if len(self.ranges) == 1 and self.ranges[0][0] == -math.inf else None
        )


class Split(NamedTuple):
    """A node that asks a question and goes on to node `yes` or node `no`."""

    question: Question
    yes: int
    no: int


class Leaf(NamedTuple):
    """A node that adds a score to each class, or to a regressor's one output."""

    scores: tuple[int, ...]


Node = Split | Leaf


class Tree(NamedTuple):
    """Nodes by number, each before its children, so the root is first. Children may be shared."""

    number: int
    nodes: Mapping[int, Node]

    @property
    def root(self) -> int:
        return next(iter(self.nodes))

    def questions(self) -> list[Question]:
        """The distinct questions, the root's first."""
        return list({n.question: None for n in self.nodes.values() if isinstance(n, Split)})

    def depth(self) -> int:
        """The most questions on any path."""
        below: dict[int, int] = {}
        for at, node in reversed(list(self.nodes.items())):
            below[at] = 1 + max(below[node.yes], below[node.no]) if isinstance(node, Split) else 0
        return below[self.root]

    def outcomes(self) -> list[tuple[int, ...]]:
        """The distinct leaves' scores."""
        return list({n.scores: None for n in self.nodes.values() if isinstance(n, Leaf)})


def table_tree(number: int, questions: Sequence[Question], rows: Sequence[tuple[int, ...]]) -> Tree:
    """A tree that asks the same questions on every path. Its rows run from all yes to all no."""
    splits = [
        Split(question, 2 * at + 1, 2 * at + 2)
        for level, question in enumerate(questions)
        for at in range((1 << level) - 1, (2 << level) - 1)
    ]
    nodes: list[Node] = [*splits, *map(Leaf, rows)]
    return Tree(number, dict(enumerate(nodes)))


class Timing(NamedTuple):
    """How long each kind of node takes in the DEVS model."""

    decision: Fraction = Fraction(0)
    report: Fraction = Fraction(0)
    collection: Fraction = Fraction(0)


@dataclass(frozen=True)
class Forest:
    """Each total is its intercept plus a score from every tree; `scale` scores make one unit.

    A classifier answers with the class of the highest total. A regressor has no classes and one
    total, and answers total / scale, which is within `tolerance` of the model that it came from.
    """

    name: str
    features: tuple[Feature, ...]
    classes: tuple[Label, ...]
    trees: tuple[Tree, ...]
    intercepts: tuple[int, ...]
    scale: int = 1
    ties: Literal["first", "last"] = "first"
    tolerance: float | None = None
    timing: Timing = Timing()
    room: int = 8  # for samples that wait while the DEVS model works on another

    def questions(self) -> list[Question]:
        """The distinct questions."""
        return list({question: None for tree in self.trees for question in tree.questions()})

    def total_range(self) -> tuple[int, int]:
        """Bounds on every total, and on every partial sum that starts from its intercept."""
        low = high = self.intercepts
        for tree in self.trees:
            columns = list(zip(*tree.outcomes(), strict=True))
            low = tuple(a + min(0, *column) for a, column in zip(low, columns, strict=True))
            high = tuple(a + max(0, *column) for a, column in zip(high, columns, strict=True))
        return min(low), max(high)
