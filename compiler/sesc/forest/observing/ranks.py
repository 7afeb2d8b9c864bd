"""A forest in flat arrays over ranks: each value is its position among the values that matter."""

import numpy as np
import numpy.typing as npt

from sesc.forest.coverage import telling_values
from sesc.forest.ir import Forest, Split
from sesc.forest.predict import Integers, answers_from
from sesc.forest.thresholds import with_thresholds_only
from sesc.forest.types import Floats

Ranks = npt.NDArray[np.int32]
Truths = npt.NDArray[np.bool_]

MISSING = -1
_ABOVE_ALL = np.iinfo(np.int32).max
_WALKS_AT_ONCE = 1 << 15
_STEPS_BETWEEN_SWEEPS = 3


class RankedForest:
    """Nodes are numbered across all trees, each before its children, and ask only 'at most'.

    `values[f]` are a feature's least and greatest values, 0, and those next to each threshold.
    `links[node]` is the no-child and the yes-child; a leaf links to itself. `steps` counts the
    work done, so that a search can have a budget that is the same on every machine.
    """

    def __init__(self, forest: Forest) -> None:
        self.forest = forest = with_thresholds_only(forest)
        outcomes = {(0,) * len(forest.intercepts): 0}
        roots: list[int] = []
        nodes: list[tuple[float, ...]] = []
        for tree in forest.trees:
            roots.append(len(nodes))
            at = {number: index for index, number in enumerate(tree.nodes, len(nodes))}
            for number, node in tree.nodes.items():
                if isinstance(node, Split):
                    feature, ranges, missing = node.question
                    nodes.append((feature, ranges[0][1], missing, at[node.no], at[node.yes], 0))
                else:
                    outcome = outcomes.setdefault(node.scores, len(outcomes))
                    nodes.append((0, 0, 0, at[number], at[number], outcome))
        table = np.array(nodes, np.float64).reshape(-1, 6)
        self.roots = np.array(roots, np.int64)
        self.features = table[:, 0].astype(np.int64)
        self.missing = table[:, 2].astype(bool)
        self.links = table[:, 3:5].astype(np.int64)
        self.splits = self.links[:, 0] != np.arange(len(table))
        self.values: list[Floats] = []
        self.limits = np.zeros(len(table), np.int32)
        for number, (_, kind, *_) in enumerate(forest.features):
            asking = np.flatnonzero(self.splits & (self.features == number))
            self.values.append(telling_values(kind, table[asking, 1]))
            self.limits[asking] = np.searchsorted(self.values[-1], table[asking, 1], "right") - 1
        self.tops = np.array([len(values) - 1 for values in self.values], np.int32)
        self.floating = np.array([feature.type.floating for feature in forest.features])
        self.steps = 0
        self._outcomes = table[:, 5].astype(np.int64)
        self._scores = np.array(list(outcomes), np.int64)
        self._columns = 2 * self.features + ~self.missing

    def scores(self, leaves: Integers) -> Integers:
        return np.asarray(self._scores.take(self._outcomes.take(leaves), axis=0))

    def score(self, leaves: Integers, classes: Integers) -> Integers:
        """What each leaf adds to one class."""
        return np.asarray(
            self._scores.take(self._outcomes.take(leaves) * self._scores.shape[1] + classes)
        )

    def totals(self, leaves: Integers) -> Integers:
        """Each row's totals, from its leaf in each tree."""
        sums: Integers = np.einsum("rtc->rc", self.scores(leaves))
        return sums + np.array(self.forest.intercepts, np.int64)

    def with_threshold(self, totals: Integers) -> Integers:
        """A threshold counts for the first class."""
        threshold = self.forest.threshold
        return totals + np.array([threshold, 0]) if threshold else totals

    def answers(self, totals: Integers) -> Integers:
        return answers_from(self.forest, totals)

    def decides(self, leaves: Integers, which: Integers, own: Integers, other: Integers) -> Truths:
        """Whether row `which[i]` of `leaves` answers otherwise with `other[i]` for its `own[i]`."""
        totals = self.totals(leaves)[which]
        changed = totals + self.scores(other) - self.scores(own)
        return np.asarray(self.answers(totals) != self.answers(changed))

    def leaves(self, rows: Ranks) -> Integers:
        """The leaf that each row reaches in each tree."""
        return self.walk(rows, *self.starts(len(rows))).reshape(len(rows), len(self.roots))

    def starts(self, count: int) -> tuple[Integers, Integers]:
        """The row and the root of each walk, for every tree on `count` rows."""
        return np.repeat(np.arange(count), len(self.roots)), np.tile(self.roots, count)

    def walk(self, rows: Ranks, which: Integers, starts: Integers) -> Integers:
        """The leaf that row `which[i]` reaches from node `starts[i]`."""
        # Each feature stands twice: missing values are least in one column, greatest in the other.
        cells = np.stack([rows, np.where(rows == MISSING, _ABOVE_ALL, rows)], axis=2).ravel()
        links, ends = self.links.ravel(), np.empty(len(starts), np.int64)
        for first in range(0, len(starts), _WALKS_AT_ONCE):
            part = slice(first, first + _WALKS_AT_ONCE)
            at, offsets = starts[part], which[part] * (2 * rows.shape[1])
            walks = np.arange(first, first + len(at))
            while len(at):
                for _ in range(_STEPS_BETWEEN_SWEEPS):
                    yes = cells.take(offsets + self._columns.take(at)) <= self.limits.take(at)
                    at = links.take(at + at + yes)
                self.steps += _STEPS_BETWEEN_SWEEPS * len(at)
                ends[walks] = at
                going = np.flatnonzero(self.splits.take(at))
                at, offsets, walks = at.take(going), offsets.take(going), walks.take(going)
        return ends

    def ranks_of(self, rows: Floats) -> tuple[Ranks, Truths]:
        """Ranks that take the same branches as `rows`, and where they are the very same values."""
        ranks, same = np.empty(rows.shape, np.int32), np.isnan(rows)
        for number, (values, column) in enumerate(zip(self.values, rows.T, strict=True)):
            found = np.searchsorted(values, column).clip(max=len(values) - 1)
            ranks[:, number] = np.where(same[:, number], MISSING, found)
            same[:, number] |= values[found] == column
        return ranks, same

    def values_of(self, rows: Ranks) -> Floats:
        pairs = zip(self.values, rows.T, strict=True)
        return np.column_stack([np.append(values, np.nan)[ranks] for values, ranks in pairs])
