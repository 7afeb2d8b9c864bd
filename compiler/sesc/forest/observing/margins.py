"""Looks for rows on which a small change to one leaf's score would change the answer."""

import numpy as np

from sesc.forest.observing.boxes import Ancestry, Boxes
from sesc.forest.observing.close_calls import Examples
from sesc.forest.observing.ranks import RankedForest, Ranks
from sesc.forest.observing.tuning import Aims, Points, Tuner
from sesc.forest.predict import Integers

_UNSEEN = np.iinfo(np.int64).max
_CELLS_AT_ONCE = 1 << 17
_MOST_AT_ONCE = 1024
_MOVES_A_TRY, _TRIES_A_SCORE, _MOST_STEPS, _MOST_IDLE_ROUNDS = 16, 1.5, 60_000_000, 2
_CHANCE_OF_RESUMING = 0.5
# As shares of the scores' spread: a change that is small enough, and one that is far too large.
_FINE, _COARSE = 1 / 128, 1 / 8


class Margins:
    """For each leaf and class, the least fall and the least rise in score that some row shows."""

    def __init__(self, forest: RankedForest, ancestry: Ancestry, given: Ranks) -> None:
        self._forest, self._ancestry = forest, ancestry
        self._classes = len(forest.forest.classes)
        self._spread = max(int(np.ptp(forest.scores(np.flatnonzero(~forest.splits)))), 1)
        self._shape = len(forest.splits), self._classes, 2
        self._least = np.repeat(np.where(forest.splits, 0, _UNSEEN), 2 * self._classes)
        # The row that shows each, by its number among all that were kept.
        self._showing = np.full(len(self._least), -1)
        self._rows = np.zeros((0, len(forest.tops)), np.int32)
        self.note(given)
        self._given = len(self._rows)

    def note(self, rows: Ranks) -> None:
        count = max(1, _CELLS_AT_ONCE // len(self._forest.roots))
        for first in range(0, len(rows), count):
            self._note(Points.at(self._forest, rows[first : first + count]))

    def best_rows(self) -> Ranks:
        """Each row, beyond those given at first, that is the best for some score."""
        counts = np.bincount(self._showing + 1)[1 + self._given :]
        return self._rows[self._given + np.flatnonzero(counts)]

    def search(self, examples: Examples, random: np.random.Generator) -> None:
        """Try the scores that are least well shown, until the work allowed is done."""
        forest, least, spread = self._forest, self._least, self._spread
        tuner, failures = Tuner(forest, self._ancestry, spread, random), np.zeros(len(least))
        budget, tries = forest.steps + _MOST_STEPS, int(_TRIES_A_SCORE * np.count_nonzero(least))
        widest = max(len(forest.tops), len(forest.roots))
        at_once, idle = min(_MOST_AT_ONCE, max(1, _CELLS_AT_ONCE // widest)), 0
        while tries > 0 and idle < _MOST_IDLE_ROUNDS and forest.steps < budget:
            if not len(wanted := np.flatnonzero(least > max(_FINE * spread, 1))):
                break
            # A score that no row has been found for grows ever less worth trying.
            worth = np.minimum(least[wanted], _COARSE * spread) / (1 + failures[wanted])
            wanted = random.choice(wanted, min(at_once, 4 * len(wanted)), p=worth / worth.sum())
            before = least[wanted]
            rows, aims = self._starts(wanted, examples, random)
            points = Points.at(forest, rows)
            for _ in range(_MOVES_A_TRY):
                self._note(tuner.step(points, aims))
            failures[wanted] += least[wanted] == before
            idle = idle + 1 if (least[wanted] == before).all() else 0
            tries -= at_once

    def _starts(
        self, wanted: Integers, examples: Examples, random: np.random.Generator
    ) -> tuple[Ranks, Aims]:
        """A row in each leaf: the best so far, or one that is near to where its class does well."""
        leaves, classes, _ = np.unravel_index(wanted, self._shape)
        boxes = Boxes.whole(self._forest, len(wanted))
        for step in self._ancestry.climb(leaves, random):
            boxes.narrow(*step)
        rows, showing = examples.near(boxes, classes), self._showing[wanted]
        resumed = (showing >= 0) & (random.random(len(wanted)) < _CHANCE_OF_RESUMING)
        rows[resumed] = self._rows[showing[resumed]]
        # No row may take the path that was drawn.
        kept = resumed | boxes.inhabited()
        return rows[kept], Aims(leaves[kept], classes[kept])

    def _note(self, points: Points) -> None:
        scores, sizes = self._shown(points)
        which, at = np.nonzero(sizes[:, None] < self._least[scores])
        scores = scores[which, at]
        np.minimum.at(self._least, scores, sizes[which])
        best = sizes[which] == self._least[scores]
        kept, numbers = np.unique(which[best], return_inverse=True)
        self._showing[scores[best]] = len(self._rows) + numbers
        self._rows = np.concatenate([self._rows, points.rows[kept]])

    def _shown(self, points: Points) -> tuple[Integers, Integers]:
        """For each row, the scores whose change would turn it, and by how much they would have to.

        In each tree those are a fall for the winner, and a rise for the class that comes second.
        """
        every, totals = np.arange(len(points.rows)), points.totals
        first_wins = self._forest.forest.ties == "first"
        winners = totals.argmax(1) if first_wins else self._classes - 1 - totals[:, ::-1].argmax(1)
        earlier = np.arange(self._classes) < winners[:, None]
        behind = totals[every, winners][:, None] - totals + (earlier != first_wins)
        behind[every, winners] = _UNSEEN
        seconds, starts = behind.argmin(axis=1), points.leaves * (2 * self._classes)
        scores = np.hstack([starts + 2 * winners[:, None], starts + 2 * seconds[:, None] + 1])
        return scores, behind[every, seconds]
