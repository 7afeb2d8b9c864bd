"""The rows that `verify` makes for a forest, and the measure of what any rows test."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sesc.forest.groups import alone
from sesc.forest.ir import Feature, Forest, Leaf, Tree
from sesc.forest.observing.boxes import Boxes
from sesc.forest.observing.groups import ranked_forest
from sesc.forest.observing.ranks import MISSING, RankedForest
from sesc.forest.observing.search import Search
from sesc.forest.observing.sides import Sides
from sesc.forest.regions import Path, Region, branches
from sesc.forest.steps import Vote
from sesc.forest.types import Floats, InputType

# Rows away from the thresholds, which try the rest of each comparator's bits.
_LOOSE_ROWS = 512
# Nodes that are shared can have more paths than could ever be followed.
_MOST_PATHS_TO_A_NODE = 32


class Coverage(NamedTuple):
    leaves_reached: int
    leaves: int
    sides_observed: int
    sides: int


class Observation(NamedTuple):
    """Rows of values of the features' types, and what they test."""

    rows: Floats
    coverage: Coverage


def observing_rows(forest: Forest, seed: int = 0, scores: bool = True) -> Observation:
    """Rows that reach every leaf, and observe each side for which the search finds a row.

    With `scores`, more rows are made, on which a small change to a leaf would show.
    """
    random, ranked = np.random.default_rng(seed), ranked_forest(forest)
    sides = Sides(ranked)
    found = ranked.values_of(Search(sides, random).rows(scores))
    anywhere = ranked.values_of(Boxes.whole(ranked, _LOOSE_ROWS // 2).anywhere(random))
    some = np.concatenate([anywhere, random.permutation(found)[: _LOOSE_ROWS // 2]])
    extra = np.concatenate([_loosened(ranked, some, random), _sweep(ranked, random)])
    # A vote changes only where its own group is near to a tie.
    for group in forest.groups:
        if group.steps and isinstance(group.steps[0], Vote):
            voter = replace(alone(forest, group), threshold=None, ties=group.steps[0].ties)
            extra = np.concatenate([extra, observing_rows(voter, seed, scores).rows])
    sides.observe(*ranked.ranks_of(extra))
    stragglers = _in_boxes(ranked, list(_unreached(sides)))
    sides.observe(*ranked.ranks_of(stragglers))
    rows = random.permutation(np.concatenate([found, extra, stragglers]))
    # A zero and a NaN each have two signs, which must mean the same.
    either_sign = ((rows == 0) | np.isnan(rows)) & ranked.floating
    rows[either_sign] = np.copysign(rows[either_sign], random.choice([-1, 1], either_sign.sum()))
    return Observation(rows, _coverage(sides))


def coverage(forest: Forest, rows: Floats) -> Coverage:
    sides = Sides(ranked_forest(forest))
    sides.observe(*sides.forest.ranks_of(rows))
    return _coverage(sides)


def _coverage(sides: Sides) -> Coverage:
    reached = int((sides.reached & ~sides.forest.splits).sum())
    leaves = reached + sum(1 for _ in _unreached(sides))
    return Coverage(reached, leaves, int(sides.observed.sum()), int(sides.possible.sum()))


def _sweep(forest: RankedForest, random: np.random.Generator) -> Floats:
    """Every value that matters, the extremes among them, and a missing value of every feature."""
    columns = [
        random.permutation(np.arange(MISSING * floating, top + 1))
        for top, floating in zip(forest.tops.tolist(), forest.floating.tolist(), strict=True)
    ]
    count = max(map(len, columns))
    return forest.values_of(np.column_stack([np.resize(column, count) for column in columns]))


def _loosened(forest: RankedForest, rows: Floats, random: np.random.Generator) -> Floats:
    """Rows whose values have moved by up to the next value that matters, on either side."""
    loose, (ranks, _) = rows.copy(), forest.ranks_of(rows)
    for number, (values, feature) in enumerate(
        zip(forest.values, forest.forest.features, strict=True)
    ):
        kind, steps = feature.type, random.choice([-1, 1], len(rows))
        ends = rows[:, number], values[(ranks[:, number] + steps).clip(0, len(values) - 1)]
        loose[:, number] = np.where(np.isnan(ends[0]), math.nan, _between(kind, *ends, random))
    return loose


def _between(kind: InputType, one: Floats, other: Floats, random: np.random.Generator) -> Floats:
    """Values of the type between two that have no zero between them, even over their bits."""
    if not kind.floating:
        return kind.nearest(one + (other - one) * random.random(len(one)))
    low, high = np.sort([kind.bits(np.abs(one)), kind.bits(np.abs(other))], axis=0)
    size = kind.width // 8
    magnitudes = random.integers(low, high, endpoint=True, dtype=np.uint64).astype(f"u{size}")
    with np.errstate(invalid="ignore"):
        return np.asarray(np.copysign(magnitudes.view(f"f{size}"), np.minimum(one, other)))


def _unreached(sides: Sides) -> Iterator[Path]:
    """A path to each leaf that some row could reach, and none has."""
    ranked = sides.forest
    wanted = ~(sides.reached | ranked.splits)
    for tree, root in zip(ranked.forest.trees, ranked.roots.tolist(), strict=True):
        if len(offsets := np.flatnonzero(wanted[root : root + len(tree.nodes)])):
            numbers = list(tree.nodes)
            paths = dict(_leaf_paths(tree, ranked.forest.features))
            yield from (paths[numbers[at]] for at in offsets.tolist() if numbers[at] in paths)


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
            pending += branches(node, path, features)


def _in_boxes(forest: RankedForest, paths: Sequence[Path]) -> Floats:
    features = forest.forest.features
    rows = np.zeros((len(paths), len(features)))
    for row, path in zip(rows, paths, strict=True):
        row[list(path)] = [_member(region) for region in path.values()]
    return rows


def _member(region: Region) -> float:
    """A range ends at a threshold or at the type's greatest value, so its end is of the type."""
    return region.ranges[0][1] if region.ranges else math.nan
