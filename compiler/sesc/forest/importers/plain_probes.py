"""The paths through trees that ask only about thresholds, followed for all the trees at once."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.forest.importers.columns import Indices
from sesc.forest.ir import Feature, Leaf, NodeTable, Tree
from sesc.forest.types import Floats

Mask = npt.NDArray[np.bool_]


class Steps(NamedTuple):
    """Each step sets one feature, after the earlier step `parent`, or after none if that is -1."""

    parent: Indices
    feature: Indices
    value: Floats


def is_plain(tree: Tree) -> bool:
    """Whether a tree is in arrays, asks only 'at most', and shares no node."""
    table = tree.nodes
    if not isinstance(table, NodeTable) or 2 * np.count_nonzero(table.part < 0) + 1 != len(table):
        return False
    return all(isinstance(part, Leaf) for part in table.used_parts())


class PlainTrees:
    """Nodes are numbered across the trees, and step n is the one that leads to node n."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        tables = [tree.nodes for tree in trees if isinstance(tree.nodes, NodeTable)]
        ends = np.cumsum([0, *map(len, tables)]).tolist()
        self.spans = {tree.number: range(*ends[at : at + 2]) for at, tree in enumerate(trees)}

        def joined(field: str, kind: type) -> npt.NDArray[Any]:
            return np.concatenate([np.zeros(0, kind), *(getattr(each, field) for each in tables)])

        self._numbers, self._leaves = joined("numbers", int), joined("part", int) >= 0
        self._splits = splits = np.flatnonzero(~self._leaves)
        self._feature, self._limit = joined("feature", int)[splits], joined("limit", float)[splits]
        self._missing = joined("missing", bool)[splits]
        roots = np.repeat(ends[:-1], np.diff(ends)).astype(int)
        self._children = [(joined(side, int) + roots)[splits] for side in ("yes", "no")]
        keys = np.empty(len(splits), complex)
        keys.real, keys.imag = 2 * self._feature + self._missing, self._limit
        self._distinct, self._questions = np.unique(keys, return_inverse=True)

    def questions(self) -> tuple[Indices, Floats, Mask]:
        """The feature, the limit and the answer for NaN of each distinct question, by feature."""
        features, missing = np.divmod(self._distinct.real.astype(int), 2)
        return features, self._distinct.imag, missing == 1

    def plan(self, features: Sequence[Feature], choices: Sequence[Floats], gaps: Mask) -> None:
        """A row may hold one of a feature's `choices`, which ascend, or NaN if it has `gaps`."""
        pool = np.concatenate([*choices, [np.nan]])
        starts = np.cumsum([0, *map(len, choices)])
        asked, limits, _ = self.questions()
        # For each question, the place in the pool of the last value that passes, and of its edges.
        cuts, edges = np.empty(len(asked), int), np.empty((2, len(asked)))
        bounds = asked.searchsorted(np.arange(len(features) + 1)).tolist()
        for at in np.flatnonzero(np.diff(bounds)).tolist():
            some = slice(bounds[at], bounds[at + 1])
            cuts[some] = starts[at] + choices[at].searchsorted(limits[some], "right") - 1
            edges[:, some] = limits[some], features[at].type.after(limits[some])
        cuts, edges = cuts[self._questions], edges[:, self._questions]
        parent, feature = np.full(len(self._leaves), -1), np.full(len(self._leaves), -1)
        for children in self._children:
            parent[children], feature[children] = self._splits, self._feature
        low, high, gap = self._left(parent, feature, starts, cuts, gaps)
        self._open, above = (low <= high) | gap, parent
        while (above >= 0).any():
            self._open &= self._open[above] | (above < 0)
            above = np.where(above < 0, -1, above[above])
        value = pool[np.where(low <= high, low, -1)]
        yes, no = self._children
        goes = np.concatenate([yes, no, np.where(self._missing, yes, no)])
        places = np.concatenate([cuts, cuts + 1])
        within = (low[goes[: len(places)]] <= places) & (places <= high[goes[: len(places)]])
        can = np.append(within & (pool[places] == edges.ravel()), gap[goes[len(places) :]])
        can = np.flatnonzero(can & self._open[goes])
        # Each edge of each question, and NaN, is tried at the first node that allows it.
        kinds, splits = np.divmod(can, max(len(cuts), 1))
        tried = can[np.unique(3 * self._questions[splits] + kinds, return_index=True)[1]]
        tried = tried[np.argsort(goes[tried], kind="stable")]
        self._tried = goes[tried]
        values = np.append(edges, np.full(len(cuts), np.nan))[tried]
        # A root's step sets nothing, so its children follow none.
        parent[feature[parent] < 0] = -1
        self.steps = Steps(
            np.append(parent, parent[self._tried]),
            np.append(feature, feature[self._tried]),
            np.append(value, values),
        )

    def wanted(self, tree: int, reached: Collection[int]) -> Indices:
        """The steps at which a row is wanted: to try a value, or for a leaf that none reaches."""
        span = self.spans[tree]
        some = slice(span.start, span.stop)
        first, end = self._tried.searchsorted([span.start, span.stop])
        left = self._leaves[some] & self._open[some] & ~np.isin(self._numbers[some], list(reached))
        left[self._tried[first:end] - span.start] = left[0] = False
        return np.append(
            span.start + np.flatnonzero(left), len(self._leaves) + np.arange(first, end)
        )

    def _left(
        self, parent: Indices, feature: Indices, starts: Indices, cuts: Indices, gaps: Mask
    ) -> tuple[Indices, Indices, Mask]:
        """What each step leaves of its feature: a first and a last place, and perhaps NaN."""
        low, high, gap = starts[feature.clip(0)], starts[feature.clip(0) + 1] - 1, gaps[feature]
        yes, no = self._children
        high[yes], low[no] = cuts, cuts + 1
        gap[yes] &= self._missing
        gap[no] &= ~self._missing
        steps = np.flatnonzero(parent >= 0)
        above = parent[steps]
        while len(steps):
            same = feature[above] == feature[steps]
            own, earlier = steps[same], above[same]
            low[own], high[own] = (
                np.maximum(low[own], low[earlier]),
                np.minimum(high[own], high[earlier]),
            )
            gap[own] &= gap[earlier]
            going = parent[above] >= 0
            steps, above = steps[going], parent[above[going]]
        return low, high, gap
