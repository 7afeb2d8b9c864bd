"""A forest's meaning, computed for many rows at once."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import numpy.typing as npt

from sesc.forest.groups import Levels
from sesc.forest.ir import Forest, Leaf, Node, NodeTable, Split
from sesc.forest.thresholds import with_thresholds_only
from sesc.forest.types import Floats

Integers = npt.NDArray[np.int64]

# Enough walks at once to hide NumPy's overhead, through few enough trees to stay in the cache.
_WALKS_AT_ONCE = 1 << 16
_ROWS_AT_ONCE = 1 << 13
_SUMS_AT_ONCE = 1 << 22


class Predictor:
    """Every node of a forest in flat arrays. Rows hold values of the features' types."""

    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        tables = [_as_table(tree.nodes) for tree in with_thresholds_only(forest).trees]
        ends = np.cumsum([0, *map(len, tables)])
        self._roots = ends[:-1]
        self._numbers = np.empty(ends[-1], np.int64)
        self._features = np.empty(ends[-1], np.int32)
        self._limits = np.empty(ends[-1])
        self._missing = np.empty(ends[-1], bool)
        # No and then yes for each node. A leaf has no feature, and links to its row of scores.
        links = np.empty((ends[-1], 2), np.intp)
        outcomes: dict[object, int] = {}
        for table, root in zip(tables, self._roots.tolist(), strict=True):
            span, is_leaf = slice(root, root + len(table)), table.part >= 0
            parts, which = np.unique(table.part[is_leaf], return_inverse=True)
            scored = [outcomes.setdefault(table.parts[p][0], len(outcomes)) for p in parts.tolist()]
            self._numbers[span], self._limits[span] = table.numbers, table.limit
            self._features[span] = np.where(is_leaf, -1, table.feature)
            self._missing[span] = table.missing
            links[span, 0], links[span, 1] = table.no + root, table.yes + root
            links[span, 0][is_leaf] = np.array(scored)[which]
        self._links = links.ravel()
        self._scores = np.array(list(outcomes), np.int64).reshape(-1, len(forest.intercepts))
        self._levels = Levels(forest)

    def leaves(self, rows: Floats) -> Integers:
        """The number of the leaf that each row reaches in each tree."""
        return self.leaves_and_totals(rows)[0]

    def totals(self, rows: Floats) -> Integers:
        """Each row's total for each class."""
        return self._totals(rows, None)

    def leaves_and_totals(self, rows: Floats) -> tuple[Integers, Integers]:
        leaves = np.empty((len(rows), len(self._roots)), np.int64)
        return leaves, self._totals(rows, leaves)

    def answers(self, rows: Floats) -> Integers:
        """Each row's class index, or a regressor's total."""
        return answers_from(self.forest, self.totals(rows))

    def sums(self, rows: Floats, leaves: Integers | None = None) -> Integers:
        """By level, row and class: each group's totals before its steps, and last the forest's."""
        sums, rows = self._levels.start(len(rows)), np.ascontiguousarray(rows)
        step, some_missing = max(_WALKS_AT_ONCE // len(rows), 1), bool(np.isnan(rows).any())
        for first in range(0, len(self._roots), step):
            some = slice(first, first + step)
            ends, levels = self._walk(rows, self._roots[some], some_missing), self._levels.of_trees
            scores = self._scores.take(self._links[2 * ends], axis=0)
            cuts = np.flatnonzero(np.diff(levels[some], prepend=-1)).tolist()
            for start, stop in pairwise([*cuts, len(ends)]):
                sums[levels[first + start]] += scores[start:stop].sum(axis=0)
            if leaves is not None:
                leaves[:, some] = self._numbers[ends].T
        self._levels.finish(sums)
        return sums

    def _totals(self, rows: Floats, leaves: Integers | None) -> Integers:
        totals = np.empty((len(rows), len(self.forest.intercepts)), np.int64)
        size = min(_SUMS_AT_ONCE // self._levels.intercepts.size + 1, _ROWS_AT_ONCE)
        for start in range(0, len(rows), size):
            some = slice(start, start + size)
            totals[some] = self.sums(rows[some], None if leaves is None else leaves[some])[-1]
        return totals

    def _walk(self, rows: Floats, roots: Integers, some_missing: bool) -> Integers:
        values, ends = rows.ravel(), np.repeat(roots, len(rows))
        walks, at = np.arange(len(ends)), ends
        offsets = np.tile(np.arange(len(rows)) * rows.shape[1], len(roots))
        while len(at):
            features = self._features.take(at)
            if features.min() < 0:
                ends[walks] = at
                going = np.flatnonzero(features >= 0)
                walks, at, offsets, features = (
                    a.take(going) for a in (walks, at, offsets, features)
                )
            value = values.take(offsets + features)
            yes = value <= self._limits.take(at)
            if some_missing:
                yes |= np.isnan(value) & self._missing.take(at)
            at = self._links.take(2 * at + yes)
        return ends.reshape(len(roots), len(rows))


def _as_table(nodes: Mapping[int, Node]) -> NodeTable:
    """Thresholds and leaves in arrays. These are only walked, so their numbers need not ascend."""
    if isinstance(nodes, NodeTable):
        return nodes
    at = {number: position for position, number in enumerate(nodes)}
    leaves: dict[Leaf, int] = {}
    records = [
        (n.question.feature, n.question.ranges[0][1], n.question.missing, at[n.yes], at[n.no], -1)
        if isinstance(n, Split)
        else (0, 0.0, False, 0, 0, leaves.setdefault(n, len(leaves)))
        for n in nodes.values()
    ]
    table = np.array(records, "i4, f8, ?, i4, i4, i4")
    feature, limit, missing, yes, no, part = (table[f"f{field}"] for field in range(6))
    return NodeTable(np.array(list(at)), feature, limit, missing, yes, no, part, list(leaves))


def answers_from(forest: Forest, totals: Integers) -> Integers:
    if not forest.classes:
        return totals[:, 0]
    if forest.threshold:
        totals = totals + np.array([forest.threshold, 0])
    if forest.ties == "first":
        return np.asarray(totals.argmax(axis=1))
    return np.asarray(len(forest.classes) - 1 - totals[:, ::-1].argmax(axis=1))
