"""Anneals tables that each add a power of two to a regressor's total."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sesc.forest.ir import Forest
from sesc.forest.training.annealing import Annealer, geometric
from sesc.forest.training.metrics import rms, share
from sesc.forest.training.moves import CELLS, Array, Rows, Sweep, Workspace, add_points
from sesc.forest.training.questions import QuestionPool
from sesc.forest.training.shapes import Shape
from sesc.forest.training.sum_moves import improve_sum

# At the start and the end of cooling, in what one cell's rows lose by an error of one step.
_TEMPERATURE = (5, 0.01)
_PRICE = 0.1
_JUDGES = 30_000
# At first, all the points add up to this many standard deviations of the label.
_SPAN = 4.5
_MOST_DOUBLINGS = 2


class SumAnnealer(Annealer):
    """An estimate is `step` times the total, in standard deviations of the label.

    The first few tables add many points, and lay out the estimate. The rest add few, and refine it.
    """

    def __init__(
        self, pool: QuestionPool, mean: float, spread: float, shape: Shape, seed: int
    ) -> None:
        self._mean, self._spread = mean, spread
        self._points = np.zeros(0, np.int64)
        self._unfitted = np.zeros(0, bool)
        super().__init__(pool, [0], shape, seed)
        self._step = min(_SPAN, 2 * self.size) / float(self._points.sum())
        self._offset = -self._step * self._points.sum() / 2

    def reshape(self, shape: Shape) -> None:
        kept = min(self.each, shape.tables)
        super().reshape(shape)
        points = _points(shape.tables) if not kept else np.ones(shape.tables, np.int64)
        points[:kept] = self._points[:kept]
        self._points, self._unfitted = points, np.arange(shape.tables) >= kept

    def anneal(self, rows: Rows, schedule: Iterable[float]) -> None:
        space, weight = Workspace.of(len(rows.labels)), float(rows.weights.sum())
        tables, questions, unfitted = self.tables, self.questions, self._unfitted
        totals = self._totals(rows)
        for cooled, draws in self.sweeps(rows, schedule):
            self._offset = share(rows.labels - self._step * totals, rows.weights)
            errors = (rows.labels - self._offset - self._step * totals).astype(np.float32)
            unit, room = self._step**2 * weight / CELLS, self.room - self.comparators
            temperature = geometric(_TEMPERATURE, cooled) * unit
            sweep = Sweep(temperature, _PRICE * self.demand * unit, room, _JUDGES)
            # The first fit goes from the most points to the fewest, as boosting would.
            order = np.arange(self.size) if unfitted.any() else self.random.permutation(self.size)
            amounts = self._step * self._points
            improve_sum(
                rows, tables, order, questions, amounts, errors, unfitted, draws, sweep, space
            )
            totals = np.rint((rows.labels - self._offset - errors) / self._step)
            self._fit_line(totals, rows)

    def importance(self, answers: Array, labels: Array) -> Array:
        return np.ones(len(labels), np.float32)

    def merit(self, rows: Rows) -> float:
        return -rms(rows.labels - self._offset - self._step * self._totals(rows), rows.weights)

    def forest(self, outline: Forest) -> Forest:
        """The total starts from a whole number, so every estimate may move by half a step."""
        scale, middle = float(f"{1 / (self._step * self._spread):.4g}"), -self._offset / self._step
        start = round(self._mean * scale - middle)
        trees = self.trees((int(points),) for points in self._points)
        return replace(outline, trees=trees, intercepts=(start,), scale=scale)

    def _totals(self, rows: Rows) -> Array:
        totals = np.zeros((1, len(rows.labels)), np.int16)
        add_points(rows.by_question, self.tables, self._points * ~self._unfitted, totals)
        return np.asarray(totals[0] + self._points[self._unfitted].sum() / 2)

    def _fit_line(self, totals: Array, rows: Rows) -> None:
        centred = totals - share(totals, rows.weights)
        variance = share(centred**2, rows.weights)
        slope = share(centred * rows.labels, rows.weights) / variance if variance else 0
        self._step = slope if slope > 0 else self._step
        self._offset = share(rows.labels - self._step * totals, rows.weights)


def _points(tables: int) -> Array:
    """Each power of two has half as many tables as the one below."""
    doublings = np.log2(tables / np.arange(1, tables + 1)).astype(np.int64)
    return np.asarray(2 ** doublings.clip(0, _MOST_DOUBLINGS))
