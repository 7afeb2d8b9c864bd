"""Finds the narrowest scores that keep the labels, and measures the risk on rows held back."""

from math import floor, sqrt
from typing import NamedTuple

import numpy as np

from sesc.forest.ir import Forest
from sesc.forest.predict import Integers, Predictor
from sesc.forest.shrinking.coarsen import Coarsener
from sesc.forest.simplify import without_decided_splits
from sesc.forest.types import Floats
from sesc_sim.progress import progress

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


class Shrunk(NamedTuple):
    """The new forest, the rows whose label it changes, and what trials did to rows held back.

    `held_back` is None if no narrower scores were found, and the forest is as it was.
    """

    forest: Forest
    changed_rows: list[int]
    held_back: Share | None


def shrink(forest: Forest, rows: Floats, allow: float, least_bits: int, seed: int) -> Shrunk:
    """Change at most the share `allow` of the rows' labels, with scores of `least_bits` or more."""
    coarsener = Coarsener(without_decided_splits(forest), rows)

    def narrowest(kept: Integers, start: int) -> tuple[Forest, int]:
        for bits in progress(range(start, coarsener.bits), "trying score widths"):
            if found := coarsener.coarsened(bits, floor(allow * len(kept)), kept):
                return found, bits
        return forest, coarsener.bits

    def changes(candidate: Forest, among: Integers) -> Integers:
        return np.asarray(
            among[Predictor(candidate).answers(rows[among]) != coarsener.labels[among]]
        )

    every = np.arange(len(rows))
    best, bits = narrowest(every, least_bits)
    if best is forest:
        return Shrunk(forest, [], None)
    changed = held = 0
    for fold in np.array_split(np.random.default_rng(seed).permutation(every), _FOLDS):
        if len(fold) and held < _ENOUGH_HELD_BACK:
            changed += len(changes(narrowest(np.setdiff1d(every, fold), bits)[0], fold))
            held += len(fold)
    return Shrunk(best, changes(best, every).tolist(), Share(changed, held))
