"""Finds the narrowest scores that keep the labels, and measures the risk on rows held back."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from sesc.forest.ir import Forest
from sesc.forest.predict import Integers, Predictor
from sesc.forest.shrinking.coarse import ScoreArray
from sesc.forest.shrinking.rounding import Rounding
from sesc.forest.shrinking.sharing import with_shared_thresholds
from sesc.forest.types import Floats
from sesc_sim.progress import progress

_PATIENCE, _PATIENCE_IN_A_MERGE = 300, 25
_MOST_EFFORT = 150_000_000
_FOLDS = 5
_ENOUGH_HELD_BACK = 2000
_Z_95 = 1.96


class Share(NamedTuple):
    """How many labels changed, of how many rows."""

    changed: int
    rows: int

    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the share among all rows like these."""
        centre = self.changed + _Z_95**2 / 2
        reach = _Z_95 * sqrt(self.changed * (1 - self.changed / self.rows) + _Z_95**2 / 4)
        whole = self.rows + _Z_95**2
        return max(centre - reach, 0) / whole, (centre + reach) / whole


def keeping_labels(
    forest: Forest, rows: Floats, allow: float, least_bits: int, seed: int
) -> tuple[Forest, Share] | None:
    """Scores of `least_bits` or more that change at most the share `allow` of each class's rows.

    With the forest comes what such a search did to rows held back. None if it finds no scores.
    """
    array, labels = ScoreArray(forest, rows), Predictor(forest).answers(rows)

    def narrowest(kept: Integers, start: int) -> tuple[Forest, int]:
        for bits in progress(range(start, array.bits), "trying score widths"):
            if found := _rounded(array, (1 << bits) - 1, kept, labels[kept], allow):
                return with_shared_thresholds(found, rows[kept]), bits
        return forest, array.bits

    every = np.arange(len(rows))
    best, bits = narrowest(every, least_bits)
    if best is forest:
        return None
    changed = held = 0
    for fold in np.array_split(np.random.default_rng(seed).permutation(every), _FOLDS):
        if len(fold) and held < _ENOUGH_HELD_BACK:
            trial, _ = narrowest(np.setdiff1d(every, fold), bits)
            changed += int((Predictor(trial).answers(rows[fold]) != labels[fold]).sum())
            held += len(fold)
    return best, Share(changed, held)


def _rounded(
    array: ScoreArray, top: int, rows: Integers, labels: Integers, allow: float
) -> Forest | None:
    classes = np.arange(len(array.forest.classes))
    first = array.forest.ties == "first"
    wins_ties = classes < labels[:, None] if first else classes > labels[:, None]
    allowed = (allow * np.bincount(labels, minlength=len(classes)) + 1e-9).astype(np.int64)
    search = Rounding(array.exact(top), array.ends[rows], labels, wins_ties * 1, allowed)
    if not search.repair(_PATIENCE, _MOST_EFFORT):
        return None
    most_effort = search.effort + _MOST_EFFORT
    leaves = array.leaves(lambda *nodes: search.merge(nodes, _PATIENCE_IN_A_MERGE, most_effort))
    return array.rebuilt(top, search.scores, leaves)
