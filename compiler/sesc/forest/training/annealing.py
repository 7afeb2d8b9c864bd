"""Simulated annealing of a fixed number of one-bit tables: what every objective shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from sesc.forest.ir import Forest, Tree, table_tree
from sesc.forest.training.moves import ASKED, CELLS, SPARE_DRAWS, Array, Rows, Tables
from sesc.forest.training.questions import QuestionPool
from sesc.forest.training.shapes import Shape
from sesc.forest.training.transfer_set import TransferSet
from sesc_sim.progress import progress

# The price of a LUT follows demand, so that the room for comparators stays just full.
_FULL, _PRICE_STEP, _DEMANDS = 0.97, 0.15, (0.01, 100)
# The noise of a small working set is heat too, so it grows by this factor as the tables cool.
_GROWTH = 4
# A working set is drawn from so many times its rows, and serves for at least so many sweeps.
_DRAWN_FROM, _FEWEST_SWEEPS = 8, 3


class Annealer(ABC):
    """An equal number of tables for each of the totals in `owners`, a total's side by side."""

    def __init__(self, pool: QuestionPool, owners: Sequence[int], shape: Shape, seed: int) -> None:
        self.pool, self.owners = pool, owners
        self.random = np.random.default_rng(seed)
        self.questions = pool.costs, np.array([question.feature for question in pool.questions])
        self.demand = 1.0
        self._free = np.flatnonzero(pool.costs == 0)
        self.each = self.room = self.swept = 0
        nothing = np.zeros(0, np.int64)
        self.tables = Tables(nothing.reshape(0, ASKED), nothing, nothing, nothing)
        self.reshape(shape)

    @property
    def size(self) -> int:
        return len(self.tables.owner)

    @property
    def comparators(self) -> int:
        """The LUTs that the questions now take."""
        return int(self.pool.costs[self.tables.uses > 0].sum())

    @property
    def shape(self) -> Shape:
        return Shape(self.each, self.comparators)

    @abstractmethod
    def anneal(self, rows: Rows, schedule: Iterable[float]) -> None:
        """Refit every table once at each point of a schedule, where 0 is hot and 1 is cold."""

    @abstractmethod
    def importance(self, answers: Array, labels: Array) -> Array:
        """How much each row may matter to the next moves, up to 1."""

    @abstractmethod
    def merit(self, rows: Rows) -> float:
        """How well the tables do on some rows. More is better."""

    @abstractmethod
    def forest(self, outline: Forest) -> Forest:
        """A forest that has its name, features and classes, with these tables as its trees."""

    def cool(self, examples: TransferSet, schedule: Array, hot_rows: int, label: str = "") -> None:
        """Anneal on one working set after another, of `hot_rows` rows at the hottest."""
        # With few tables, a sweep takes far less time than a draw.
        serves = max(_FEWEST_SWEEPS, min(examples.questions // self.size, len(schedule) // 20))
        points: Iterator[float] = iter(progress(schedule, label) if label else schedule)
        for cooled in schedule[::serves]:
            wanted = min(int(hot_rows * _GROWTH ** (cooled * cooled)), examples.most_working)
            self.anneal(
                examples.whole
                if wanted == examples.count
                else examples.working_set(
                    self.importance, wanted, _DRAWN_FROM * wanted, self.random
                ),
                islice(points, serves),
            )

    def reshape(self, shape: Shape) -> None:
        """Add tables at random or give up the last, and give up the least used comparators."""
        count, kept = len(self.owners), min(shape.tables, self.each)
        asks: Array = np.empty((count, shape.tables, ASKED), np.int64)
        truth = self.random.integers(-(1 << 63), 1 << 63, asks.shape[:2])
        asks[:, :kept] = self.tables.asks.reshape(count, self.each, ASKED)[:, :kept]
        truth[:, :kept] = self.tables.truth.reshape(count, self.each)[:, :kept]
        for added in asks[:, kept:]:
            for table in added:
                table[:] = self.random.choice(self._free, ASKED, replace=False)
        asks = asks.reshape(-1, ASKED)
        uses = np.bincount(asks.ravel(), minlength=len(self.pool.costs))
        self.tables = Tables(asks, truth.ravel(), np.repeat(self.owners, shape.tables), uses)
        self.each, self.room = shape
        while self.comparators > self.room:
            paid = np.flatnonzero(uses * self.pool.costs)
            lost = paid[uses[paid].argmin()]
            for table, slot in np.argwhere(asks == lost):
                asks[table, slot] = self.random.choice(np.setdiff1d(self._free, asks[table]))
                uses[asks[table, slot]] += 1
            uses[lost] = 0

    def sweeps(self, rows: Rows, schedule: Iterable[float]) -> Iterable[tuple[float, Array]]:
        """Each point of a schedule, with uniform draws for it. The price moves in between."""
        draws = self.random.random(2 * len(rows.labels) + SPARE_DRAWS, np.float32)
        for cooled in schedule:
            self.swept += 1
            yield cooled, np.roll(draws, self.random.integers(len(draws)))
            step = _PRICE_STEP if self.comparators >= _FULL * self.room else -_PRICE_STEP
            self.demand = float(np.clip(self.demand * (1 + step), *_DEMANDS))

    def trees(self, scores: Iterable[tuple[int, ...]]) -> tuple[Tree, ...]:
        """The tables as trees, each of which adds its `scores` or nothing."""
        trees = []
        for number, (asks, truth, added) in enumerate(zip(*self.tables[:2], scores, strict=True)):
            questions = [self.pool.questions[question] for question in asks[::-1]]
            leaves = [added if bit else (0,) * len(added) for bit in _bits(truth)[::-1]]
            trees.append(table_tree(number, questions, leaves))
        return tuple(trees)


def geometric(ends: tuple[float, float], cooled: float) -> float:
    return float(ends[0] * (ends[1] / ends[0]) ** cooled)


def _bits(truth: int) -> Array:
    return np.asarray(np.int64(truth) >> np.arange(CELLS) & 1, np.int16)
