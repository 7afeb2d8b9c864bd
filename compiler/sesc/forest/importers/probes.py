"""Rows that reach every leaf of a forest, and stand on both sides of every question."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from sesc.forest.importers.columns import Indices
from sesc.forest.importers.plain_probes import PlainTrees, Steps, is_plain
from sesc.forest.ir import Feature, Forest, Leaf, Question, Split, Tree
from sesc.forest.types import Floats

Usable = Callable[[int, Floats], npt.NDArray[np.bool_]]
"""Which values of a feature a row may hold."""

# A misread category or marker is most likely one of these.
_COMMON_VALUES = -1.0, 0.0, 1.0, 2.0, 3.0
# Nodes that are shared can have more paths than could ever be followed.
_MOST_PATHS_TO_A_NODE = 32
_SHARE_MISSING = 0.05
_CELLS_AT_ONCE = 1 << 20


class Probes:
    """Plain trees, which are most, are followed in arrays. Any other is followed node by node."""

    def __init__(self, forest: Forest, usable: Usable) -> None:
        self._random = np.random.default_rng(0)
        self._choices: list[Floats] = []
        self._missing: list[bool] = []
        # The values beside each question's edges, and those that no row has tried there yet.
        self._edges: dict[Question, tuple[list[float], list[float]]] = {}
        self._plain = plain = PlainTrees([tree for tree in forest.trees if is_plain(tree)])
        others = (tree for tree in forest.trees if tree.number not in plain.spans)
        asked = defaultdict(list)
        for question in dict.fromkeys(each for tree in others for each in tree.questions()):
            asked[question.feature].append(question)
        features, limits, missing = plain.questions()
        bounds = features.searchsorted(np.arange(len(forest.features) + 1)).tolist()
        for number, feature in enumerate(forest.features):
            own = limits[bounds[number] : bounds[number + 1]]
            self._add_feature(number, feature, asked[number], own, usable)
        plain.plan(forest.features, self._choices, np.array(self._missing))
        self.questions = len(limits)
        if self._edges:
            also = map(Question.at_most, features.tolist(), limits.tolist(), missing.tolist())
            self.questions = len({*also, *self._edges})
        self._pool, self._sizes = np.concatenate(self._choices), [*map(len, self._choices)]
        self._starts = np.cumsum([0, *self._sizes[:-1]])

    def random_rows(self, count: int) -> Floats:
        """Rows whose values are drawn from beside the thresholds."""
        draws = self._random.random((count, len(self._sizes))) * self._sizes
        places = draws.astype(np.intp)
        gaps = (draws - places < _SHARE_MISSING) & self._missing
        return np.where(gaps, np.nan, self._pool.take(self._starts + places))

    def rows(self, tree: Tree, reached: Collection[int]) -> Iterator[Floats]:
        """Rows for each leaf that is not yet `reached`, and each value that is not yet tried."""
        if tree.number in self._plain.spans:
            steps, wanted = self._plain.steps, self._plain.wanted(tree.number, reached)
        else:
            steps, wanted = self._plan(tree, reached)
        size = max(1, _CELLS_AT_ONCE // len(self._sizes))
        for start in range(0, len(wanted), size):
            at = wanted[start : start + size]
            rows, path = self.random_rows(len(at)), []
            cells = np.arange(len(at)) * rows.shape[1]
            while (going := at >= 0).any():
                at, cells = at[going], cells[going]
                path.append((cells + steps.feature[at], steps.value[at]))
                at = steps.parent[at]
            # From each row's first step to its last, so that the last to set a feature stands.
            for places, values in reversed(path):
                rows.ravel()[places] = values
            yield rows

    def _plan(self, tree: Tree, reached: Collection[int]) -> tuple[Steps, Indices]:
        """The steps down every path, and those at which a row is wanted."""
        nodes = tree.nodes
        edges = {n: self._edges[node.question] for n, node in nodes.items() if type(node) is Split}
        values, bits = self._values(nodes, edges)
        steps: list[tuple[int, int, float]] = []
        wanted = []
        visits = dict.fromkeys(edges, 0)
        # What is left of each feature on a path is a set of its values, held as bits.
        pending: list[tuple[int, dict[int, int], int, bool]] = [(tree.root, {}, -1, False)]
        while pending:
            number, left, last, sent = pending.pop()
            node = nodes[number]
            if isinstance(node, Leaf):
                if not sent and number not in reached:
                    wanted.append(last)
                continue
            visits[number] += 1
            if visits[number] > _MOST_PATHS_TO_A_NODE:
                continue
            feature, untried = node.question.feature, edges[number][1]
            every, bit = values[feature], bits[feature]
            here = left.get(feature) or (1 << len(every) + self._missing[feature]) - 1
            yes = here & _passing(node.question, every)
            for child, side in (node.yes, yes), (node.no, here ^ yes):
                if not side:
                    continue
                trying = [value for value in untried if side >> bit[value] & 1]
                for value in trying:
                    untried.remove(value)
                    wanted.append(len(steps))
                    steps.append((last, feature, value))
                if not trying:
                    least = (side & -side).bit_length() - 1
                    steps.append((last, feature, every[least] if least < len(every) else math.nan))
                pending.append((child, {**left, feature: side}, len(steps) - 1, bool(trying)))
        table = np.array(steps, "i8, i8, f8")
        return Steps(table["f0"], table["f1"], table["f2"]), np.array(wanted, np.intp)

    def _values(
        self, nodes: Mapping[int, Any], edges: Mapping[int, tuple[list[float], list[float]]]
    ) -> tuple[dict[int, list[float]], dict[int, dict[float, int]]]:
        """By feature, a value from each interval between a tree's edges, and the bit of each."""
        found = defaultdict(set)
        for number, (beside, _) in edges.items():
            found[nodes[number].question.feature].update(beside)
        values = {f: sorted({*v, *self._choices[f][[0, -1]].tolist()}) for f, v in found.items()}
        bits = {f: {x: at for at, x in enumerate([*v, math.nan])} for f, v in values.items()}
        return values, bits

    def _add_feature(
        self,
        number: int,
        feature: Feature,
        questions: list[Question],
        limits: Floats,
        usable: Usable,
    ) -> None:
        kind = feature.type
        ends = np.array([pair for q in questions for pair in q.ranges]).reshape(-1, 2)
        near = np.column_stack([kind.before(ends[:, 0]), ends, kind.after(ends[:, 1])])
        common = feature.categories.codes if feature.categories else _COMMON_VALUES
        choices = (
            np.unique(np.concatenate([near.ravel(), limits, kind.after(limits), common])) + 0.0
        )
        highest = common[-1] if feature.categories else kind.highest
        choices = choices[np.isfinite(choices) & (kind.lowest <= choices) & (choices <= highest)]
        kept = usable(number, np.append(choices, np.nan) if kind.floating else choices)
        self._missing.append(kind.floating and bool(kept[-1]))
        choices = choices[kept[: len(choices)]]
        self._choices.append(choices if len(choices) else np.zeros(1))
        spans = iter(np.where(np.isin(near, choices), near + 0.0, np.nan).tolist())
        for question in questions:
            edges = list({v for _ in question.ranges for v in next(spans) if v == v})
            self._edges[question] = edges, [math.nan] * self._missing[-1] + edges


def _passing(question: Question, values: list[float]) -> int:
    """A bit for each value that passes, and above those one for NaN."""
    bits = question.missing << len(values)
    for low, high in question.ranges:
        bits |= (1 << bisect_right(values, high)) - (1 << bisect_left(values, low))
    return bits
