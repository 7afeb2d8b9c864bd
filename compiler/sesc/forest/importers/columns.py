"""What the trees read: each column is a feature, put through the steps that the library takes."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.forest.ir import Label
from sesc.forest.ranges import Ranges, complement, contains, points, union, with_value
from sesc.forest.types import FLOAT32, FLOAT64, Floats

Indices = npt.NDArray[np.intp]
Values = npt.NDArray[Any]
# Maps values, each with the number of its column. It never decreases, and may give NaN below
# some value.
View = Callable[[Floats, Indices], Floats]

# What a step gives for a value that the library refuses.
REFUSED = math.inf


class Test(NamedTuple):
    """Whether a value lies in some ranges; `missing` is the answer for NaN."""

    ranges: Ranges
    missing: bool

    def passes(self, value: float) -> bool:
        return self.missing if math.isnan(value) else contains(self.ranges, value)


class Monotone(NamedTuple):
    """Column number `column` of a view."""

    view: View
    column: int = 0

    def forward(self, values: Values) -> Values:
        numbers = values.astype(np.float64)
        seen = self.view(numbers, np.full(len(numbers), self.column))
        return np.where(np.isinf(numbers) | np.isnan(seen) & ~np.isnan(numbers), REFUSED, seen)


class Replace(NamedTuple):
    """One value becomes another. Either may be NaN."""

    old: Label
    new: Label

    def forward(self, values: Values) -> Values:
        replaced = values.astype(object if isinstance(self.new, str) else values.dtype)
        replaced[values != values if self.old != self.old else values == self.old] = self.new
        return replaced

    def pull(self, test: Test) -> Test:
        old, passes = float(self.old), test.passes(float(self.new))
        if math.isnan(old):
            return Test(test.ranges, passes)
        return Test(with_value(test.ranges, old, passes), test.missing)


class Vocabulary(NamedTuple):
    """The categories that a library knows for a column, and how it takes a column of values.

    `blank` is what stood for a missing value when the library learnt them. Every library
    takes a column of pandas' categories, and some take no other: theirs are `framed`.
    """

    values: Collection[Label]
    column_of: Callable[[list[Any]], Any]
    blank: float | None = math.nan
    framed: bool = False


@dataclass(frozen=True, eq=False)
class Lookup:
    """A number for each value: its output, or `rest` for the rest of the vocabulary."""

    outputs: Mapping[Label, float]
    missing: float
    other: float
    vocabulary: Vocabulary | None = field(default=None, repr=False)
    rest: float = 0.0

    @classmethod
    def of_codes(cls, vocabulary: Vocabulary, missing: float, other: float) -> "Lookup":
        codes = {value: float(code) for code, value in enumerate(vocabulary.values)}
        return cls(codes, missing, other, vocabulary)

    def forward(self, values: Values) -> Values:
        return np.array([self._output(value) for value in values.tolist()], np.float64)

    def pull(self, test: Test) -> Test:
        known = {*self.outputs, *(self.vocabulary.values if self.vocabulary else ())}
        others = test.passes(self.other)
        unusual = points(float(v) for v in known if test.passes(self._output(v)) != others)
        return Test(complement(unusual) if others else unusual, test.passes(self.missing))

    def _output(self, value: Any) -> float:
        if value is None or value != value:
            return self.missing
        if value in self.outputs:
            return self.outputs[value]
        return self.rest if self.vocabulary and value in self.vocabulary.values else self.other


Step = Monotone | Replace | Lookup


class Column(NamedTuple):
    """With `absent_is_missing`, the trees read a cell that a sparse row lacks as missing."""

    feature: int
    steps: tuple[Step, ...] = ()
    absent_is_missing: bool = False

    def then(self, *steps: Step) -> "Column":
        return self._replace(steps=(*self.steps, *steps))

    def forward(self, values: Values) -> Floats:
        for step in self.steps:
            values = step.forward(values)
        return values.astype(np.float64)

    @property
    def lookup(self) -> Lookup | None:
        """The step that reads the feature as a category, if one does before any arithmetic."""
        first = next((step for step in self.steps if not isinstance(step, Replace)), None)
        return first if isinstance(first, Lookup) else None

    @property
    def reads_float32(self) -> bool:
        """Whether values that round to the same float32 always come out the same."""
        steps = (s for s in self.steps if not (isinstance(s, Replace) and s.old != s.old))
        return next(steps, None) in (TO_FLOAT32, GIVEN_AS_FLOAT32)


# The library's own cast, and the user's, where a pipeline was fitted on float32.
TO_FLOAT32 = Monotone(lambda values, _: FLOAT32.nearest(values))
GIVEN_AS_FLOAT32 = Monotone(TO_FLOAT32.view, 1)


def plain_columns(count: int, *steps: Step) -> list[Column]:
    """A column for each feature."""
    return [Column(feature, steps) for feature in range(count)]


def behind(front: Sequence[Column], later: Iterable[Column]) -> list[Column]:
    """The columns `later`, whose features are the columns `front`."""
    return [
        Column(front[c.feature].feature, front[c.feature].steps + c.steps, c.absent_is_missing)
        for c in later
    ]


def pulled_back(
    columns: Sequence[Column], tests: Mapping[int, list[Test]]
) -> dict[int, list[Test]]:
    """For tests of some columns, the tests of their features that always give the same answers."""
    pulled = dict(tests)
    for depth in range(1, max((len(columns[c].steps) for c in tests), default=0) + 1):
        by_view = defaultdict(list)
        for column in tests:
            steps = columns[column].steps
            step = steps[-depth] if depth <= len(steps) else None
            if isinstance(step, Monotone):
                by_view[step.view].append((column, step.column))
            elif step:
                pulled[column] = list(map(step.pull, pulled[column]))
        for view, members in by_view.items():
            through = _through(view, [(at, pulled[column]) for column, at in members])
            pulled.update(zip((column for column, _ in members), through, strict=True))
    return pulled


def pulled_limits(columns: Sequence[Column], which: Indices, limits: Floats) -> Floats:
    """`pulled_back` for tests of 'at most', in arrays. NaN where the result is no such test."""
    used = np.flatnonzero(np.bincount(which)).tolist()
    limits, simple = limits.copy(), np.zeros(len(columns), bool)
    simple[used] = [all(isinstance(s, Monotone) for s in columns[at].steps) for at in used]
    for depth in range(1, max((len(columns[at].steps) for at in used), default=0) + 1):
        by_view: dict[View, dict[int, int]] = defaultdict(dict)
        for at in used:
            steps = columns[at].steps
            if simple[at] and depth <= len(steps) and isinstance(step := steps[-depth], Monotone):
                by_view[step.view][at] = step.column
        for view, members in by_view.items():
            seen_as = np.full(len(columns), -1)
            seen_as[list(members)] = list(members.values())
            tests = np.flatnonzero((seen_as[which] >= 0) & ~np.isnan(limits))
            asked = np.append(limits[tests], [math.nan] * len(members))
            cuts = _last_at_most(view, asked, seen_as[np.append(which[tests], list(members))])
            limits[tests], simple[list(members)] = cuts[: len(tests)], np.isnan(cuts[len(tests) :])
    return np.where(simple[which], limits, math.nan)


def _through(view: View, groups: list[tuple[int, list[Test]]]) -> list[list[Test]]:
    """A view's columns are searched together, since each call of it may be slow."""
    columns: list[int] = []
    limits: list[float] = []
    for column, tests in groups:
        ends = [math.nan]
        for ranges, _ in tests:
            for low, high in ranges:
                ends += (high,) if low == -math.inf else (math.nextafter(low, -math.inf), high)
        limits += ends
        columns += [column] * len(ends)
    cuts = iter(_last_at_most(view, np.array(limits), np.array(columns)).tolist())

    def first_after(cut: float) -> float:
        if cut == math.inf:
            return math.nan
        return -math.inf if math.isnan(cut) else math.nextafter(cut, math.inf)

    pulled = []
    for _, tests in groups:
        undefined = next(cuts)
        least, made = first_after(undefined), []
        for ranges, missing in tests:
            raw = [(-math.inf, undefined)] if missing and least != -math.inf else []
            for low, _ in ranges:
                first, last = least if low == -math.inf else first_after(next(cuts)), next(cuts)
                if first <= last:
                    raw.append((first, last))
            made.append(Test(union(raw) if len(raw) > 1 else tuple(raw), missing))
        pulled.append(made)
    return pulled


def _last_at_most(view: View, limits: Floats, columns: Indices) -> Floats:
    """The greatest float64 that is seen as NaN or as at most each limit. NaN if there is none.

    Searching through the library's own arithmetic takes in every rounding that it does.
    """
    top = int(FLOAT64.bits(math.inf))
    low, high = np.full(len(limits), -top - 1), np.full(len(limits), top + 1)
    with np.errstate(all="ignore"):
        for _ in range((2 * top + 2).bit_length()):
            middle = np.clip((low >> 1) + (high >> 1) + (low & high & 1), -top, top)
            seen = view(_ranked(middle), columns)
            passes = (seen <= limits) | np.isnan(seen)
            low, high = np.where(passes, middle, low), np.where(passes, high, middle)
        return _ranked(low)


def _ranked(ranks: npt.NDArray[np.int64]) -> Floats:
    """The floats that lie so many places above zero. One place past infinity is NaN."""
    return np.asarray(np.copysign(np.abs(ranks).view(np.float64), ranks))
