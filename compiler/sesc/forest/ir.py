"""A forest: trees whose leaves add whole-number scores, and the rule that picks an answer."""

import math
from collections.abc import ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.forest.ranges import Ranges, union
from sesc.forest.steps import Span, Spans, Step
from sesc.forest.types import FLOAT32, Floats, InputType

Label = str | int | float | bool
# How a classifier's totals become probabilities, and what function of its answer a regressor's is.
ClassLink = Literal["shares", "softmax", "sigmoid", "sigmoid shares"]
NumberLink = Literal["log", "log1p", "logit", "sqrt", "inverse softplus"]
Link = ClassLink | NumberLink
# What a sparse row holds where it has no cell.
Absent = Literal["zero", "missing", "errors"]
RowKind = Literal["float32", "float64", "sparse float32", "sparse float64"]

# Sums of scores are held in 64-bit integers, with room for the difference of two.
MOST_SCORE = 1 << 61


class Scaling(NamedTuple):
    """A raw value x enters as floor((x - origin) / step) in float64, held within its type.

    A missing value enters as `missing`, if that is given.
    """

    origin: float
    step: float
    missing: int | None = None


class Bins(NamedTuple):
    """A raw value enters as the number of `edges` below it, and a missing one as `missing`."""

    edges: tuple[float, ...]
    missing: int | None = None


class Categories(NamedTuple):
    """`values[i]` enters as the code i, a missing value as `missing`, and any other as `other`.

    Each of those two is a listed value's code, or the next free one, or None if such a value is
    refused. A code past the last means what the last does.
    """

    values: tuple[Label, ...]
    missing: int | None = None
    other: int | None = None

    @property
    def codes(self) -> range:
        return range(max(len(self.values) - 1, self.missing or 0, self.other or 0) + 1)


# An input that makes no difference: every value has the one code.
ANYTHING = Categories((), missing=0, other=0)


class Feature(NamedTuple):
    """An input. A raw value must fit `type`, unless it is scaled, `rounded` or a category."""

    name: str
    type: InputType = FLOAT32
    scaling: Scaling | Bins | None = None
    rounded: bool = False
    categories: Categories | None = None

    @classmethod
    def categorical(cls, name: str, categories: Categories) -> "Feature":
        width = max(categories.codes[-1].bit_length(), 1)
        return cls(name, InputType(width, signed=False), categories=categories)

    @property
    def takes_missing(self) -> bool:
        entry = self.categories or self.scaling
        return entry.missing is not None if entry else self.type.floating


class Block(NamedTuple):
    """Inputs that a pipeline transformed in one precision, that of their columns' common type.

    If they must be `alike`, each column's own type has to give that precision.
    """

    features: tuple[int, ...]
    alike: bool = False


class Moves(NamedTuple):
    """In `rows` of one kind, a raw value from a low to a high end enters as a target.

    A missing value enters as the one target in `missing`, if any. A target of None is an error.
    """

    feature: int
    rows: RowKind
    ranges: tuple[tuple[float, float, float | None], ...]
    missing: tuple[float | None, ...] = ()


class Calibration(NamedTuple):
    """New probabilities, from those that the link gives.

    The second of two classes has a "probability", a "logit" of that, and a "lead". That x becomes
    the sigmoid of `slope * x + offset`, or else follows straight lines between `points`, whose x
    ascend. Or all the "probabilities" are raised to the power `slope`, and then shared out.
    Before a logit or a power, a probability is kept at least `clip` away from 0 and 1.
    """

    of: Literal["probability", "logit", "lead", "probabilities"]
    slope: float = 1.0
    offset: float = 0.0
    points: tuple[tuple[float, float], ...] = ()
    clip: float = 0.0


class Question(NamedTuple):
    """Whether a feature lies in one of some closed ranges; `missing` is the answer for NaN.

    The ranges ascend and do not overlap. Their ends are infinite or lie on the grid of the
    feature's type. A threshold is one range from -inf; a set of categories is several.
    """

    feature: int
    ranges: Ranges
    missing: bool = False

    @classmethod
    def at_most(cls, feature: int, limit: float, missing: bool = False) -> "Question":
        return cls(feature, ((-math.inf, limit),), missing)

    @classmethod
    def among(cls, feature: int, categories: Categories, codes: Iterable[int]) -> "Question":
        """Whether a categorical feature has one of some codes."""
        last = categories.codes[-1]
        each = ((float(c) or -math.inf, math.inf if c == last else float(c)) for c in codes)
        return cls(feature, union(each, after=lambda code: code + 1))

    def codes(self, categories: Categories) -> list[int]:
        """The codes of a categorical feature for which the answer is yes."""
        last = categories.codes[-1]
        spans = ((max(low, 0), min(high, last)) for low, high in self.ranges)
        return [c for low, high in spans if low <= high for c in range(int(low), int(high) + 1)]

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


@dataclass(frozen=True, eq=False, repr=False)
class NodeTable(Mapping[int, Node]):
    """Nodes in arrays, made into objects only when asked for: a large forest has millions.

    `numbers` ascend. A node with a `part` of -1 asks whether its `feature` is at most its `limit`.
    Any other is the leaf, or asks the question, `parts[part]`. `yes` and `no` are positions in
    the arrays, and mean nothing for a leaf.
    """

    numbers: npt.NDArray[np.int32]
    feature: npt.NDArray[np.int32]
    limit: Floats
    missing: npt.NDArray[np.bool_]
    yes: npt.NDArray[np.int32]
    no: npt.NDArray[np.int32]
    part: npt.NDArray[np.int32]
    parts: Sequence[Question | Leaf]

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[int]:
        return map(int, self.numbers)

    def __getitem__(self, number: int) -> Node:
        if number not in self._made:
            at = int(self.numbers.searchsorted(number))
            self._made.update(self._nodes(slice(at, at + 1)))
        return self._made[number]

    def __repr__(self) -> str:
        return repr(self._all)

    def items(self) -> ItemsView[int, Node]:
        return self._all.items()

    def values(self) -> ValuesView[Node]:
        return self._all.values()

    def used_parts(self) -> list[Question | Leaf]:
        """Each once, in the order of the nodes."""
        return [self.parts[part] for part in dict.fromkeys(self.part[self.part >= 0].tolist())]

    @cached_property
    def _made(self) -> dict[int, Node]:
        return {}

    @cached_property
    def _all(self) -> dict[int, Node]:
        self.__dict__["_made"] = nodes = dict(self._nodes(slice(None)))
        return nodes

    def _nodes(self, span: slice) -> Iterator[tuple[int, Node]]:
        arrays = self.numbers, self.feature, self.limit, self.missing, self.part
        columns = [array[span] for array in arrays]
        columns += self.numbers[self.yes[span]], self.numbers[self.no[span]]
        for number, feature, limit, missing, part, yes, no in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            said = (
                Question(feature, ((-math.inf, limit),), missing) if part < 0 else self.parts[part]
            )
            yield number, said if isinstance(said, Leaf) else Split(said, yes, no)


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
        nodes = (
            self.nodes.used_parts() if isinstance(self.nodes, NodeTable) else self.nodes.values()
        )
        return list({n.scores: None for n in nodes if isinstance(n, Leaf)})


def table_tree(number: int, questions: Sequence[Question], rows: Sequence[tuple[int, ...]]) -> Tree:
    """A tree that asks the same questions on every path. Its rows run from all yes to all no."""
    splits = [
        Split(question, 2 * at + 1, 2 * at + 2)
        for level, question in enumerate(questions)
        for at in range((1 << level) - 1, (2 << level) - 1)
    ]
    nodes: list[Node] = [*splits, *map(Leaf, rows)]
    return Tree(number, dict(enumerate(nodes)))


class Group(NamedTuple):
    """Some trees and earlier groups, by number, whose totals go through `steps` together.

    What comes out is added to the totals of the group that holds this one, or else the forest's.
    """

    number: int
    trees: tuple[int, ...]
    groups: tuple[int, ...]
    intercepts: tuple[int, ...]
    steps: tuple[Step, ...]


class Timing(NamedTuple):
    """How long each kind of node takes in the DEVS model."""

    decision: Fraction = Fraction(0)
    report: Fraction = Fraction(0)
    collection: Fraction = Fraction(0)


@dataclass(frozen=True)
class Forest:
    """Each total is its intercept plus a score from every tree; `scale` scores make one unit.

    A tree that is in one of the `groups` adds to that group's totals instead.

    A classifier answers with the class of the highest total. With a `threshold`, the second of
    its two classes must lead by more than that; at exactly that, `ties` decides.

    A regressor has no classes and one total. Its total / scale is its answer, or the `link`
    function of it, and is within `tolerance` of the model that it came from.
    """

    name: str
    features: tuple[Feature, ...]
    classes: tuple[Label, ...]
    trees: tuple[Tree, ...]
    intercepts: tuple[int, ...]
    scale: float = 1
    ties: Literal["first", "last"] = "first"
    tolerance: float | None = None
    timing: Timing = Timing()
    room: int = 8  # for samples that wait while the DEVS model works on another
    threshold: int | None = None
    link: Link | None = None
    calibration: Calibration | None = None
    absent: Absent = "zero"
    groups: tuple[Group, ...] = ()
    blocks: tuple[Block, ...] = ()
    moves: tuple[Moves, ...] = ()

    def with_threshold_in_intercepts(self) -> "Forest":
        """A forest with the same labels and no threshold. Its first total is not this one's."""
        if self.threshold is None:
            return self
        first, second = self.intercepts
        return replace(self, intercepts=(first + self.threshold, second), threshold=None)

    def questions(self) -> list[Question]:
        """The distinct questions."""
        return list({question: None for tree in self.trees for question in tree.questions()})

    @property
    def top_level(self) -> Group:
        """What the forest's own totals add up: the trees and the groups that no group holds."""
        held_trees = {tree for group in self.groups for tree in group.trees}
        held_groups = {inner for group in self.groups for inner in group.groups}
        trees = tuple(tree.number for tree in self.trees if tree.number not in held_trees)
        groups = tuple(group.number for group in self.groups if group.number not in held_groups)
        return Group(-1, trees, groups, self.intercepts, ())

    @property
    def group_spans(self) -> list[list[Spans]]:
        """For each group, bounds on its totals before each step, and after the last."""
        return self._spans[:-1]

    @property
    def total_spans(self) -> Spans:
        return self._spans[-1][0]

    def total_range(self) -> tuple[int, int]:
        """Bounds on every total, and on every partial sum that starts from its intercept."""
        spans = self.total_spans
        return min(span.low for span in spans), max(span.high for span in spans)

    @cached_property
    def _spans(self) -> list[list[Spans]]:
        trees = {tree.number: tree for tree in self.trees}
        found: dict[int, list[Spans]] = {}
        for group in *self.groups, self.top_level:
            terms = [list(zip(*trees[tree].outcomes(), strict=True)) for tree in group.trees]
            terms += [list(found[inner][-1]) for inner in group.groups]
            spans = tuple(
                Span(*(start + sum(end(0, *term[at]) for term in terms) for end in (min, max)))
                for at, start in enumerate(group.intercepts)
            )
            found[group.number] = stages = [spans]
            for step in group.steps:
                stages.append(step.spans(stages[-1]))
        return list(found.values())
