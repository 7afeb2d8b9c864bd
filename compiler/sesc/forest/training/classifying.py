"""Anneals tables that each give one class a point."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sesc.forest.ir import Forest
from sesc.forest.training.annealing import Annealer, geometric
from sesc.forest.training.class_moves import improve_class, try_replacing
from sesc.forest.training.metrics import share
from sesc.forest.training.moves import Array, Rows, Sweep, Workspace, add_points
from sesc.forest.training.questions import QuestionPool
from sesc.forest.training.shapes import Shape

# Each pair is for the start and the end of cooling. Temperature and price are shares of the merit
# for each table. Sharpness is a point's logits, times a power of the tables that a class has.
_TEMPERATURE = (9e-4, 3e-5)
_SHARPNESS, _SOFTENING = (6, 10), 0.75
_PRICE = 2e-3
_FEWEST_JUDGES, _JUDGING_SHARE = 6000, 0.3
_FADING = 3.5  # of a row's importance, in the units of sharpness
# Shifting thresholds is slow, so with more rows it waits a sweep for each so many.
_SWEEPS_A_SHIFT, _ROWS_A_SHIFT = 4, 8000
_MOST_LOGIT = 30


class ClassAnnealer(Annealer):
    """Of two classes only the second has tables; the first scores half as many points."""

    def __init__(self, pool: QuestionPool, classes: int, shape: Shape, seed: int) -> None:
        self._classes = classes
        super().__init__(pool, [1] if classes == 2 else range(classes), shape, seed)

    def anneal(self, rows: Rows, schedule: Iterable[float]) -> None:
        scores, space = self.scores(rows.by_question), Workspace.of(len(rows.labels))
        merit = float(rows.weights.sum())
        sweeps_a_shift = max(_SWEEPS_A_SHIFT, len(rows.labels) // _ROWS_A_SHIFT)
        judges = max(_FEWEST_JUDGES, int(_JUDGING_SHARE * len(rows.labels)))
        for cooled, draws in self.sweeps(rows, schedule):
            temperature = geometric(_TEMPERATURE, cooled) * merit / self.size
            sharpness = float(np.interp(cooled, (0, 1), _SHARPNESS)) * self._worth
            sweep = Sweep(temperature, _PRICE * self.demand * merit / self.size, 0, judges)
            self._sweep(rows, scores, sharpness, draws, sweep, space)
            if self.swept % sweeps_a_shift == 1:
                self._shift_thresholds(rows, scores, sharpness, sweep.price)

    def importance(self, answers: Array, labels: Array) -> Array:
        scores, rows = self.scores(answers), np.arange(len(labels))
        own = scores[labels, rows]
        scores[labels, rows] = -1
        lead = np.maximum(own - scores.max(axis=0), 0).astype(np.float32)
        return np.asarray(np.exp(lead * np.float32(-_FADING * self._worth)))

    def merit(self, rows: Rows) -> float:
        return share(self.scores(rows.by_question).argmax(axis=0) == rows.labels, rows.weights)

    def forest(self, outline: Forest) -> Forest:
        votes = (
            tuple(int(k == owner) for k in range(self._classes)) for owner in self.tables.owner
        )
        return replace(outline, trees=self.trees(votes), intercepts=self._intercepts)

    def scores(self, answers: Array) -> Array:
        """Each class's total for each row."""
        scores = np.repeat(np.array(self._intercepts, np.int16)[:, None], answers.shape[1], axis=1)
        add_points(answers, self.tables, np.ones(self.size, np.int64), scores)
        return scores

    @property
    def _worth(self) -> float:
        """Of a point. The lead among many classes is the difference of two totals, so is wider."""
        return float(self.each**-_SOFTENING * (math.sqrt(2) if self._classes == 2 else 1))

    @property
    def _intercepts(self) -> tuple[int, ...]:
        return (self.each // 2, 0) if self._classes == 2 else (0,) * self._classes

    def _sweep(
        self,
        rows: Rows,
        scores: Array,
        sharpness: float,
        draws: Array,
        sweep: Sweep,
        space: Workspace,
    ) -> None:
        top, tables, questions = scores.max(axis=0), self.tables, self.questions

        def odds_of(scores: Array) -> Array:
            logits = (scores - top) * np.float32(sharpness)
            return np.asarray(np.exp(np.clip(logits, -_MOST_LOGIT, _MOST_LOGIT)))

        odds = odds_of(scores)
        for turn in self.random.permutation(len(self.owners)):
            chosen = turn * self.each + self.random.permutation(self.each)
            sweep = sweep._replace(room=self.room - self.comparators)
            improve_class(
                rows, tables, chosen, questions, scores, odds, sharpness, draws, sweep, space
            )
            odds[self.owners[turn]] = odds_of(scores[self.owners[turn]])

    def _shift_thresholds(self, rows: Rows, scores: Array, sharpness: float, price: float) -> None:
        """Offer all the tables that share a comparator a threshold close by."""
        costs, uses = self.pool.costs, self.tables.uses
        for old in self.random.permutation(np.flatnonzero(uses * costs)):
            for new in self.random.permutation(self.pool.near(old, 2))[:1]:
                extra = costs[new] * (uses[new] == 0) - costs[old]
                if extra <= self.room - self.comparators:
                    needed = float(extra * price)
                    try_replacing(rows, self.tables, scores, old, new, needed, sharpness)
