"""Chooses whether each score rounds up or down, so that rows keep their labels."""

import numpy as np

from sesc.forest.predict import Integers
from sesc.forest.types import Floats

_NO_RIVAL = 1 << 40
# Effort is counted in array cells, not seconds, so that every machine finds the same scores.
_CELLS_IN_A_STEP = 10_000


class Rounding:
    """A local search over whole-number scores, by node and class, each within its bounds.

    `ends` is the node that each row reaches in each tree. `slack` is how far a row's label leads
    each rival, less what the tie rule needs; a row with any slack below zero has changed. `allowed`
    is how many rows of each class may.
    """

    def __init__(
        self, exact: Floats, ends: Integers, labels: Integers, needs: Integers, allowed: Integers
    ) -> None:
        self.exact = exact
        self.low, self.high = np.floor(exact).astype(np.int64), np.ceil(exact).astype(np.int64)
        self.scores = np.rint(exact).astype(np.int64)
        self.effort = 0
        self._allowed = allowed
        totals = np.zeros(needs.shape, np.int64)
        for nodes in ends.T:
            totals += self.scores[nodes]
        own = np.arange(len(labels)), labels
        slack = totals[own][:, None] - totals - needs
        slack[own] = _NO_RIVAL
        # A row that leads by more than every score can move is safe, whatever is chosen.
        close = slack.min(axis=1) < 2 * ends.shape[1]
        self._slack, self._ends, self._labels = slack[close], ends[close], labels[close]
        # NumPy sorts keys of 16 bits in linear time.
        keys = self._ends.astype(np.min_scalar_type(len(exact)))
        order = np.argsort(keys, axis=None, kind="stable")
        starts = np.searchsorted(self._ends.ravel()[order], np.arange(1, len(exact)))
        self._rows = np.split(order // ends.shape[1], starts)
        self._tally = np.zeros(2 * exact.size)
        self._moves: list[tuple[int, int, int]] = []

    def repair(self, patience: int, most_effort: int) -> bool:
        """Move scores until few enough labels differ, or `patience` steps bring no progress."""
        weights = np.ones(self._slack.shape)
        fewest, waited = len(self._labels) + 1, 0
        while True:
            close = np.flatnonzero(self._slack <= 0)
            rows, rivals = np.divmod(close, self._slack.shape[1])
            broken = self._slack.take(close) < 0
            lost = self._labels[np.bincount(rows[broken]).nonzero()]
            excess = (np.bincount(lost, minlength=len(self._allowed)) - self._allowed).clip(0)
            if not (changed := int(excess.sum())):
                return True
            fewest, waited = min(fewest, changed), 0 if changed < fewest else waited + 1
            self.effort += _CELLS_IN_A_STEP + self._slack.size + 8 * len(rows) * self._ends.shape[1]
            if waited >= patience or self.effort > most_effort:
                return False
            # Where no move helps, the rows that are wrong count for more until one does.
            if not self._best_move(rows, rivals, broken, weights[rows, rivals]):
                urgent = broken & (excess[self._labels[rows]] > 0)
                weights[rows[urgent], rivals[urgent]] += 1

    def merge(self, nodes: tuple[int, ...], patience: int, most_effort: int) -> bool:
        """Make a split of two leaves into one leaf, if their bounds meet and the labels hold."""
        parent, yes, no = nodes
        low = np.maximum(self.low[yes], self.low[no])
        high = np.minimum(self.high[yes], self.high[no])
        if (low > high).any():
            return False
        busier = yes if len(self._rows[yes]) >= len(self._rows[no]) else no
        self.low[parent], self.high[parent], self.exact[parent] = low, high, self.exact[busier]
        self.scores[parent] = np.clip(self.scores[busier], low, high)
        self._moves.clear()
        for child in (yes, no):
            steps = self.scores[parent] - self.scores[child]
            for column in np.flatnonzero(steps).tolist():
                self._move(child, column, int(steps[column]))
        self._rows[parent] = rows = np.concatenate([self._rows[yes], self._rows[no]])
        if not len(rows):
            return True
        ends = self._ends[:, np.isin(self._ends[rows[0]], (yes, no)).argmax()]
        before, ends[rows] = ends[rows], parent
        if not (self._slack[rows] < 0).any() or self.repair(patience, most_effort):
            return True
        ends[rows] = before
        for node, column, step in self._moves[::-1]:
            self._move(node, column, -step)
        return False

    def _best_move(
        self, rows: Integers, rivals: Integers, broken: Integers, weights: Floats
    ) -> bool:
        """Make the move that mends the most weight less what it breaks, if that is any.

        Move 2 * cell raises a cell of `scores`, and the next lowers it.
        """
        cells = self._ends[rows] * self.scores.shape[1]
        raising, lowering = cells + self._labels[rows, None], cells + rivals[:, None]
        helps = np.concatenate([2 * raising, 2 * lowering + 1], axis=1)
        # A move harms the rows that its opposite helps.
        moves = helps[broken].ravel()
        np.add.at(self._tally, helps.ravel(), weights.repeat(helps.shape[1]))
        harm = self._tally[moves ^ 1]
        self._tally[helps] = 0
        np.add.at(self._tally, moves, weights[broken].repeat(helps.shape[1]))
        gains = self._tally[moves] - harm
        self._tally[moves] = 0
        cell, steps = moves >> 1, 1 - 2 * (moves & 1)
        after = self.scores.flat[cell] + steps
        within = (self.low.flat[cell] <= after) & (after <= self.high.flat[cell])
        # Of equal moves, the one that stays nearest the exact score changes fewest unseen rows.
        merit = np.where(within & (gains > 0), gains - np.abs(after - self.exact.flat[cell]) / 2, 0)
        best = int(merit.argmax())
        if merit[best]:
            leaf, column = divmod(int(cell[best]), self.scores.shape[1])
            self._move(leaf, column, int(steps[best]))
        return bool(merit[best])

    def _move(self, node: int, column: int, step: int) -> None:
        self._moves.append((node, column, step))
        self.scores[node, column] += step
        rows = self._rows[node]
        self._slack[rows[self._labels[rows] == column]] += step
        self._slack[rows, column] -= step
