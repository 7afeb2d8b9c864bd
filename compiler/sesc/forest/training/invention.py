"""Invents rows like real ones, from each one's nearest neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sesc.forest.ir import Feature
from sesc.forest.training.moves import Array, compiled
from sesc.forest.training.questions import MANY_FEATURES, missing_code
from sesc.forest.training.teachers import Encoder

_NEIGHBOURS = 40
# A row moves by a random mix of the differences among a few neighbours. It does not move towards
# them, which would make every row more usual than it is. The mix's length grows as the fourth root
# of the features, since the more there are, the less of the space the real rows fill.
_MIXED, _SPREAD, _SPREADS = 4, 0.27, (0.5, 1.3)
_RARE = 0.25  # A class with less than this share of the mean class's rows has the longest.
# How often a category or a gap comes from a neighbour, and a category from any row at all.
_SWAPPED, _STRAYED = 0.2, 0.05
# A number has levels, as a grade does, if it takes few values and most of them on several rows.
_MOST_LEVELS, _ROWS_A_LEVEL = 32, 4


class _Columns(NamedTuple):
    """For each feature, the grid and range of its values, and what has nothing near it."""

    step: Array
    low: Array
    high: Array
    nominal: Array
    missing: Array


def neighbourhoods(features: Sequence[Feature], classes: Array) -> Array:
    """A number for each row, which its neighbours must share.

    Among many features, a move along another class's rows makes a row that is hard to tell into an
    easy one of that class. Among few, such moves are what finds the borders.
    """
    return classes * (len(features) > MANY_FEATURES)


class Inventor:
    """A regressor's rows are all of one class."""

    def __init__(self, features: Sequence[Feature], rows: Array, classes: Array) -> None:
        from sklearn.neighbors import NearestNeighbors

        self._rows, encoder = rows, Encoder(features, rows)
        usual, sizes = np.clip(_SPREAD * len(features) ** 0.25, *_SPREADS), np.bincount(classes)
        self._spreads = np.where(sizes < _RARE * sizes.mean(), _SPREADS[1], usual)[classes]
        strata = neighbourhoods(features, classes)
        self._near = np.zeros((len(rows), _NEIGHBOURS), np.intp)
        self._counts = np.zeros(len(rows), np.intp)
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            points, count = encoder.plain(rows[members]), min(_NEIGHBOURS, len(members) // 8 + 2)
            index = NearestNeighbors(n_neighbors=min(count, len(members)), algorithm="brute")
            near = index.fit(points).kneighbors(points, return_distance=False)
            self._near[members, : near.shape[1]] = members[near]
            self._counts[members] = near.shape[1]
        missing = np.array([missing_code(feature) for feature in features], np.float64)
        low = rows.min(axis=0)
        self._columns = _Columns(
            np.array([feature.type.step for feature in features], np.float64),
            low.astype(np.float64),
            np.where(rows == missing, low, rows).max(axis=0).astype(np.float64),
            np.array([bool(feature.categories) for feature in features]),
            missing,
        )
        self._levels = {
            column: levels
            for column in np.flatnonzero(~self._columns.nominal).tolist()
            if len(levels := _levels(rows[:, column], missing[column]))
        }

    def offspring(self, parents: Array, random: np.random.Generator) -> Array:
        count, rows, (step, low, high, nominal, missing) = len(parents), self._rows, self._columns
        donors, *movers = self._near[
            parents, random.integers(self._counts[parents], size=(_MIXED + 1, count))
        ]
        mix = random.normal(size=(count, _MIXED))
        mix -= mix.mean(axis=1, keepdims=True)
        mix *= self._spreads[parents, None] / np.linalg.norm(mix, axis=1, keepdims=True)
        made = rows[parents]
        _move(made, rows, np.column_stack(movers), mix, step, low, high)
        # Rows between levels never occur, and would spend questions on what the teacher says there.
        for column, levels in self._levels.items():
            made[:, column] = levels[
                np.searchsorted((levels[1:] + levels[:-1]) / 2, made[:, column])
            ]
        # A category or a gap has nothing between it and another value, so it is only swapped.
        for column in np.flatnonzero(nominal | ~np.isnan(missing)).tolist():
            values, draws = rows[:, column], random.random(count)
            swapped = values[np.where(draws < _SWAPPED, donors, parents)]
            if nominal[column]:
                strangers = random.choice(values, count)
                made[:, column] = np.where(draws > 1 - _STRAYED, strangers, swapped)
            else:
                gaps = np.array([values[parents], swapped, *values[movers]]) == missing[column]
                made[:, column] = np.where(gaps.any(axis=0), swapped, made[:, column])
        return made


def _levels(column: Array, missing: float) -> Array:
    """None where the column may hold any value."""
    values, counts = np.unique(column[column != missing], return_counts=True)
    few = 1 < len(values) <= _MOST_LEVELS and np.mean(counts >= _ROWS_A_LEVEL) > 0.5
    return values[: len(values) * few].astype(np.float64)


@compiled
def _move(
    made: Array, rows: Array, movers: Array, mixes: Array, step: Array, low: Array, high: Array
) -> None:
    """Add each row's mix of its movers, and keep it on the grid and in range."""
    moved, per_step = np.empty(len(step)), 1 / step
    for n in range(len(made)):
        row = made[n]
        for j in range(len(row)):
            moved[j] = row[j]
        for k in range(movers.shape[1]):
            mover, amount = rows[movers[n, k]], mixes[n, k]
            for j in range(len(row)):
                moved[j] += amount * mover[j]
        for j in range(len(row)):
            moved[j] = min(max(np.rint(moved[j] * per_step[j]) * step[j], low[j]), high[j])
        for j in range(len(row)):
            row[j] = moved[j]
