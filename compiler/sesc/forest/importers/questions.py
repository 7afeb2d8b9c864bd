"""Restates a library's comparisons as questions on raw inputs, exact on every value of a type."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.forest.importers.columns import Column, Indices, Test, Values, pulled_back, pulled_limits
from sesc.forest.importers.ensemble import Ensemble, SourceTree
from sesc.forest.importers.features import columns_by_feature, value_of_each_code
from sesc.forest.ir import Categories, Feature, Question
from sesc.forest.ranges import EVERYTHING, union
from sesc.forest.types import MOST_BITS, Floats, InputType

# A question, and whether it is the opposite of the library's, so that the branches change places.
Restated = tuple[Question, bool]


class Splits(NamedTuple):
    """By node, a tree's questions of 'at most'. The limit is NaN at a leaf, and at the `others`."""

    feature: Indices
    limit: Floats
    missing: npt.NDArray[np.bool_]
    others: Mapping[int, Restated]


def restate(ensemble: Ensemble, features: Sequence[Feature]) -> list[Splits]:
    """For each tree, the question of each split."""
    trees = ensemble.trees
    splits = np.concatenate([tree.yes >= 0 for tree in trees])
    columns = np.where(splits, np.concatenate([tree.column for tree in trees]), 0)
    ends = np.cumsum([0, *(len(tree.yes) for tree in trees)]).tolist()
    plain = splits.copy()
    plain[[end + node for end, tree in zip(ends, trees, strict=False) for node in tree.ranges]] = (
        False
    )
    read = np.array([column.feature for column in ensemble.columns])[columns]
    plain &= np.array([not feature.categories for feature in features])[read]
    keys = np.empty(np.count_nonzero(plain), complex)
    keys.real, keys.imag = columns[plain], np.concatenate([tree.limit for tree in trees])[plain]
    distinct, which = np.unique(keys, return_inverse=True)
    limits = np.full(len(plain), math.nan)
    limits[plain] = pulled_limits(ensemble.columns, distinct.real.astype(int), distinct.imag)[which]
    for kind in {feature.type for feature in features}:
        own = np.array([feature.type == kind for feature in features])[read]
        beyond = np.abs(limits[own]) >= (math.inf if kind.floating else 2**MOST_BITS * kind.step)
        limits[own] = np.where(beyond, math.nan, kind.floor(limits[own]) + 0.0)
    missing = np.concatenate([tree.missing for tree in trees]).astype(bool)
    missing &= np.array([feature.type.floating for feature in features])[read]
    spans = [slice(*pair) for pair in pairwise(ends)]
    left = splits & np.isnan(limits)
    others = _restated(ensemble, features, [np.flatnonzero(left[span]) for span in spans])
    return [
        Splits(read[s], limits[s], missing[s], own) for s, own in zip(spans, others, strict=True)
    ]


def _restated(
    ensemble: Ensemble, features: Sequence[Feature], splits: Sequence[Indices]
) -> list[dict[int, Restated]]:
    """Some splits of each tree, whatever they ask."""
    numbers: defaultdict[int, dict[Test, int]] = defaultdict(dict)
    numbered = [_numbered(*pair, numbers) for pair in zip(ensemble.trees, splits, strict=True)]
    tests = {column: list(distinct) for column, distinct in numbers.items()}
    restated: dict[int, list[Restated]] = {}
    grouped = columns_by_feature(ensemble)
    for at in list(tests):
        column = ensemble.columns[at]
        if categories := features[column.feature].categories:
            values = value_of_each_code(categories, grouped[column.feature])
            restated[at] = _of_codes(column, categories, values, tests.pop(at))
    for at, pulled in pulled_back(ensemble.columns, tests).items():
        feature = ensemble.columns[at].feature
        restated[at] = _on_grid(feature, features[feature].type, pulled)
    return [{node: restated[at][number] for node, at, number in tree} for tree in numbered]


def tests_of_features(ensemble: Ensemble, features: Collection[int]) -> list[tuple[int, Test]]:
    """For each split that reads one of some features, that feature and the test of a float64."""
    numbers: defaultdict[int, dict[Test, int]] = defaultdict(dict)
    splits = [
        split
        for tree in ensemble.trees
        for split in _numbered(tree, np.flatnonzero(tree.yes >= 0), numbers)
    ]
    columns = ensemble.columns
    tests = {at: list(each) for at, each in numbers.items() if columns[at].feature in features}
    pulled = pulled_back(columns, tests)
    return [(columns[at].feature, pulled[at][number]) for _, at, number in splits if at in pulled]


def _numbered(
    tree: SourceTree, splits: Indices, numbers: defaultdict[int, dict[Test, int]]
) -> list[tuple[int, int, int]]:
    """Each of some splits, with its column and the number of its test among that column's."""
    arrays = splits, tree.column[splits], tree.limit[splits], tree.missing[splits]
    found = []
    for node, column, limit, missing in zip(*(array.tolist() for array in arrays), strict=True):
        test, known = Test(tree.ranges.get(node, ((-math.inf, limit),)), missing), numbers[column]
        found.append((node, column, known.setdefault(test, len(known))))
    return found


def _of_codes(
    column: Column, categories: Categories, values: Values, tests: list[Test]
) -> list[Restated]:
    """Each question lists the fewer of its two sides."""
    seen, restated = column.forward(values), []
    for ranges, missing in tests:
        lows, highs = np.array([*ranges, (math.nan, math.nan)]).T
        passes = lows[highs.searchsorted(seen)] <= seen
        passes[np.isnan(seen)] = missing
        count = int(passes.sum())
        opposite = count == 0 or len(seen) / 2 < count < len(seen)
        codes = np.flatnonzero(passes != opposite).tolist()
        restated.append((Question.among(column.feature, categories, codes), opposite))
    return restated


def _on_grid(feature: int, kind: InputType, tests: list[Test]) -> list[Restated]:
    ends = np.array([pair for test in tests for pair in test.ranges]).reshape(-1, 2)
    if not kind.floating:
        ends[np.abs(ends) >= 2**MOST_BITS * kind.step] *= math.inf
    lows, highs = 0.0 - kind.floor(-ends[:, 0]), kind.floor(ends[:, 1]) + 0.0
    held = (lows <= highs) & (kind.floating | (lows < math.inf) & (highs > -math.inf))
    spans = zip(lows.tolist(), highs.tolist(), held.tolist(), strict=True)
    restated = []
    for test in tests:
        ranges = tuple([span[:2] for span in islice(spans, len(test.ranges)) if span[2]])
        if len(ranges) > 1:
            ranges = union(ranges, lambda value: float(kind.after(value)))
        # A question needs a range, so one that no value passes is asked the other way round.
        missing = kind.floating and test.missing == bool(ranges)
        restated.append((Question(feature, ranges or EVERYTHING, missing), not ranges))
    return restated
