"""Inputs that exercise a whole forest, and how much of it any inputs exercise."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np

from sesc.forest.ir import Feature, Forest, Leaf, Tree
from sesc.forest.predict import Predictor
from sesc.forest.regions import Path, Region, branches
from sesc.forest.types import Floats, InputType

# Nodes that are shared can have more paths than could ever be followed.
_MOST_PATHS_TO_A_NODE = 32


class Coverage(NamedTuple):
    leaves_reached: int
    leaves_reachable: int
    sides_tried: int
    sides: int

    def __str__(self) -> str:
        return (
            f"{self.leaves_reached:,} of {self.leaves_reachable:,} reachable leaves, "
            f"{self.sides_tried:,} of {self.sides:,} sides of thresholds"
        )


def covering_rows(forest: Forest, seed: int = 0) -> Floats:
    """Rows that reach every reachable leaf, with each threshold's nearest value on both sides."""
    choices = _telling_values(forest)
    pinned = [pins for tree in forest.trees for pins in _corners(tree, forest.features)]
    random = np.random.default_rng(seed)
    sweep = max(map(len, choices))
    rows = np.column_stack(
        [
            np.concatenate([random.choice(values, len(pinned)), np.resize(values, sweep)])
            for values in map(random.permutation, choices)
        ]
    )
    for row, pins in zip(rows, pinned, strict=False):
        row[list(pins)] = list(pins.values())
    return rows


def edge_rows(forest: Forest, count: int) -> Floats:
    """A few rows of values that lie next to thresholds. They are the same every time."""
    random = Random(0)
    return np.array([random.choices(values, k=count) for values in _telling_values(forest)]).T


def coverage(predictor: Predictor, rows: Floats) -> Coverage:
    forest = predictor.forest
    reached = [set(column.tolist()) for column in predictor.leaves(rows).T]
    reachable = [
        leaves | {number for number, _ in _leaf_paths(tree, forest.features)}
        for tree, leaves in zip(forest.trees, reached, strict=True)
    ]
    edges = _edges(forest)
    tried = sum(int(np.isin(e, column).sum()) for e, column in zip(edges, rows.T, strict=True))
    return Coverage(sum(map(len, reached)), sum(map(len, reachable)), tried, sum(map(len, edges)))


def _telling_values(forest: Forest) -> list[list[float]]:
    pairs = zip(_edges(forest), forest.features, strict=True)
    return [[*edges.tolist(), *_extremes(feature.type)] for edges, feature in pairs]


def _edges(forest: Forest) -> list[Floats]:
    """For each feature, the values of its type next to a threshold."""
    lows: list[set[float]] = [set() for _ in forest.features]
    highs: list[set[float]] = [set() for _ in forest.features]
    for feature, ranges, _ in forest.questions():
        for low, high in ranges:
            lows[feature].add(low)
            highs[feature].add(high)
    edges = []
    for (_, kind, *_), starts, ends in zip(forest.features, lows, highs, strict=True):
        limits = np.concatenate([kind.before(list(starts - {-math.inf})), list(ends)])
        values = np.union1d(limits, kind.after(limits))
        edges.append(values[(kind.lowest <= values) & (values <= kind.highest)])
    return edges


def _extremes(kind: InputType) -> list[float]:
    ends = [kind.lowest, kind.highest, 0.0]
    return [*ends, -0.0, math.nan] if kind.floating else ends


def _leaf_paths(tree: Tree, features: Sequence[Feature]) -> Iterator[tuple[int, Path]]:
    visits: Counter[int] = Counter()
    pending: list[tuple[int, Path]] = [(tree.root, {})]
    while pending:
        number, path = pending.pop()
        node = tree.nodes[number]
        visits[number] += 1
        if isinstance(node, Leaf):
            yield number, path
        elif visits[number] <= _MOST_PATHS_TO_A_NODE:
            for child, onward in branches(node, path, features):
                feature = node.question.feature
                if _ends(onward[feature], features[feature].type):
                    pending.append((child, onward))


def _corners(tree: Tree, features: Sequence[Feature]) -> Iterator[dict[int, float]]:
    """Values by feature: corners of each leaf's box, until the tree has met every box's ends."""
    met: set[tuple[int, float]] = set()
    for _, path in _leaf_paths(tree, features):
        ends = {i: _ends(region, features[i].type) for i, region in path.items()}
        fresh = {i: [v for v in values if (i, v) not in met] for i, values in ends.items()}
        for turn in range(max([1, *map(len, fresh.values())])):
            pins = {i: (fresh[i][turn:] or ends[i])[0] for i in ends}
            met.update(pins.items())
            yield pins
        missing = {i: math.nan for i, region in path.items() if region.missing}
        if missing:
            yield pins | missing


def _ends(region: Region, kind: InputType) -> list[float]:
    """The least and greatest value of the type in each range; NaN if there is no other."""
    values = []
    for low, high in region.ranges:
        least, most = -_floor(kind, -low), _floor(kind, high)
        if least <= most:
            values += [least, most]
    return values or [math.nan] * region.missing


@lru_cache(maxsize=1 << 12)
def _floor(kind: InputType, value: float) -> float:
    return float(kind.floor(value))
