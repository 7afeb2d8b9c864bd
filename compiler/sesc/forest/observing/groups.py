"""A forest with groups, as the search for rows sees it."""

import numpy as np

from sesc.forest.coverage import edge_rows
from sesc.forest.groups import Levels
from sesc.forest.ir import Forest
from sesc.forest.observing.ranks import RankedForest, Truths
from sesc.forest.predict import Integers, Predictor

_ROWS_TRIED, _CLOSEST_ROWS = 512, 16


def ranked_forest(forest: Forest) -> RankedForest:
    return _GroupedForest(forest) if forest.groups else RankedForest(forest)


class _GroupedForest(RankedForest):
    """Totals and decisions are exact. `scores` only guide the search: they are the mean effect of
    each leaf on the forest's totals, over some rows that are near to a tie.
    """

    def __init__(self, forest: Forest) -> None:
        super().__init__(forest)
        self._levels = Levels(forest)
        self._own = self.scores(np.arange(len(self.splits)))
        sizes = np.diff([*self.roots, len(self.splits)])
        self._level_of = np.repeat(self._levels.of_trees, sizes)
        sums = Predictor(forest).sums(edge_rows(forest, _ROWS_TRIED))
        best = np.sort(sums[-1])[:, -2:]
        closest = np.argsort(best[:, -1] - best[:, 0], kind="stable")[:_CLOSEST_ROWS]
        leaves = np.flatnonzero(~self.splits)
        changes = self._own[leaves]
        effects = (
            self._levels.effects(sums, np.full(len(leaves), row), self._level_of[leaves], changes)
            for row in closest.tolist()
        )
        self._outcomes, self._scores = np.arange(len(self._own)), np.zeros_like(self._own)
        self._scores[leaves] = np.rint(sum(each / len(closest) for each in effects))

    def totals(self, leaves: Integers) -> Integers:
        return np.asarray(self._sums(leaves)[-1])

    def decides(self, leaves: Integers, which: Integers, own: Integers, other: Integers) -> Truths:
        sums, changes = self._sums(leaves), self._own[other] - self._own[own]
        effects = self._levels.effects(sums, which, self._level_of[own], changes)
        return np.asarray(self.answers(sums[-1])[which] != self.answers(sums[-1, which] + effects))

    def _sums(self, leaves: Integers) -> Integers:
        sums = self._levels.start(len(leaves))
        for level, column in zip(self._levels.of_trees.tolist(), leaves.T, strict=True):
            sums[level] += self._own.take(column, axis=0)
        self._levels.finish(sums)
        return sums
