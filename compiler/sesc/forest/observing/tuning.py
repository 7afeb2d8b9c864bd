"""Walks rows along the boundary between answers, towards votes that are all but tied.

In each tree, one question on a row's path is tried the other way, which shows what crossing its
threshold would add to the totals. The row then crosses the one that comes nearest to a tie.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

from sesc.forest.observing.boxes import Ancestry
from sesc.forest.observing.ranks import RankedForest, Ranks
from sesc.forest.predict import Integers
from sesc.forest.types import Floats

_CHANCE_OF_HIGHER_QUESTION, _MOST_LEVELS_UP = 0.6, 5
# A crossing that would change nothing counts as missing a tie by this share of the scores' spread.
_COST_OF_NO_CHANGE = 0.1


class Points(NamedTuple):
    """Rows, with their leaves and their totals, the threshold included."""

    rows: Ranks
    leaves: Integers
    totals: Integers

    @classmethod
    def at(cls, forest: RankedForest, rows: Ranks) -> "Points":
        leaves = forest.leaves(rows)
        return cls(rows, leaves, forest.with_threshold(forest.totals(leaves)))


class Aims(NamedTuple):
    """Each row is to stay in a leaf, and to have a class level with the best of the others."""

    leaves: Integers
    classes: Integers


class Tuner:
    def __init__(
        self, forest: RankedForest, ancestry: Ancestry, spread: int, random: np.random.Generator
    ) -> None:
        self._forest, self._spread, self._random = forest, spread, random
        # The branch taken at each of the nearest questions above a node, or else at the root.
        nodes = np.arange(len(forest.splits))
        self._above = np.repeat(2 * nodes[:, None], _MOST_LEVELS_UP, axis=1)
        climb = islice(ancestry.climb(nodes, random), _MOST_LEVELS_UP)
        for level, (which, parents, yes) in enumerate(climb):
            self._above[which, level:] = (2 * parents + yes)[:, None]

    def step(self, points: Points, aims: Aims) -> Points:
        """Try one more row from each of these, and give those. `points` take the better ones."""
        forest, random, every = self._forest, self._random, np.arange(len(points.rows))
        trees = np.searchsorted(forest.roots, aims.leaves, "right") - 1
        leads, rivals = leads_of(points.totals, aims.classes)
        tried = Points.at(forest, self._crossed(points, aims, trees, leads, rivals))
        # A row that is at its best must be able to leave, or it would try the same again.
        allowed = np.abs(leads) + random.exponential(self._spread, len(every))
        better = np.abs(leads_of(tried.totals, aims.classes)[0]) <= allowed
        better &= tried.leaves[every, trees] == aims.leaves
        points.rows[better], points.leaves[better] = tried.rows[better], tried.leaves[better]
        points.totals[better] = tried.totals[better]
        return tried

    def _crossed(
        self, points: Points, aims: Aims, trees: Integers, leads: Floats, rivals: Integers
    ) -> Ranks:
        forest, random, rows = self._forest, self._random, points.rows
        every, shape = np.arange(len(rows)), points.leaves.shape
        heights = random.geometric(1 - _CHANCE_OF_HIGHER_QUESTION, shape).clip(1, _MOST_LEVELS_UP)
        branches = self._above.take(points.leaves * _MOST_LEVELS_UP + heights - 1)
        nodes = branches >> 1
        others = forest.links.ravel().take(branches ^ 1).ravel()
        reached = forest.walk(rows, np.repeat(every, shape[1]), others).reshape(shape)
        change = sum(
            sign * forest.score(leaves, classes[:, None])
            for leaves, classes, sign in (
                (reached, aims.classes, 1),
                (reached, rivals, -1),
                (points.leaves, aims.classes, -1),
                (points.leaves, rivals, 1),
            )
        )
        features = forest.features.take(nodes)
        ranks = (forest.limits.take(nodes) + (branches & 1)).clip(0, forest.tops.take(features))
        # A long way to the threshold crosses others too, which spoils the forecast.
        far = np.abs(ranks - np.take_along_axis(rows, features, 1)) / (
            forest.tops.take(features) + 1
        )
        doubt = (far + _COST_OF_NO_CHANGE * (change == 0)) * random.random(shape)
        costs = np.abs(leads[:, None] + change) + self._spread * doubt
        costs[every, trees] = np.inf
        chosen = every, costs.argmin(axis=1)
        moved = rows.copy()
        moved[every, features[chosen]] = ranks[chosen]
        return moved


def leads_of(totals: Integers, classes: Integers) -> tuple[Floats, Integers]:
    """How far each row's class is ahead of the best other class, and that class."""
    others, at = totals.astype(np.float64), (np.arange(len(totals)), classes)
    own = others[at]
    others[at] = -np.inf
    return own - others.max(axis=1), others.argmax(axis=1)
