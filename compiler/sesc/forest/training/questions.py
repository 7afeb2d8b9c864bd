"""The questions that tables may ask, and the LUTs that each one costs."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sesc.forest.ir import Bins, Feature, Question
from sesc.forest.text.phrases import MOST_ASKED_BITS
from sesc.forest.training.moves import ASKED
from sesc.forest.training.problem import Array, category_effects
from sesc.forest.types import Floats, InputType
from sesc.rtl.netlist import LUT_INPUTS

# How many questions are kept: so many for each feature, within bounds.
_QUESTIONS_A_FEATURE, _QUESTIONS = 1.25, (1024, 4096)
_THRESHOLDS = range(3, 49)
_FREE_BITS = 3
# With more features than this, one bit of each is choice enough, and the others only fit noise.
# It may be any bit: of a sparse count, the lowest tells most.
MANY_FEATURES = 128
_SAMPLED_ROWS = 8192
_MOST_SINGLED_OUT, _MOST_ORDERS = 24, 8
# When questions must be dropped, each LUT of cost divides a question's worth by this much more.
_THRIFT = 3

Offer = tuple[Question, int]


class QuestionPool(NamedTuple):
    """Questions, with each feature's thresholds side by side in order. A bit costs nothing."""

    features: Sequence[Feature]
    questions: list[Question]
    costs: Array

    def answers(self, rows: Floats) -> Array:
        """A row of 0s and 1s for each question."""
        columns = np.ascontiguousarray(rows.T)
        answers = np.empty((len(self.questions), len(rows)), np.uint8)
        for answer, question in zip(answers, self.questions, strict=True):
            answer[:] = _answer(question, self.features[question.feature].type, columns)
        return answers

    def near(self, number: int, reach: int) -> list[int]:
        """The other questions on the same feature, up to `reach` places away."""
        feature = self.questions[number].feature
        around = range(max(number - reach, 0), min(number + reach + 1, len(self.questions)))
        return [n for n in around if n != number and self.questions[n].feature == feature]


def missing_code(feature: Feature) -> int | None:
    """The code of a number that is missing, if no value has it too."""
    bins = feature.scaling
    apart = isinstance(bins, Bins) and (bins.missing or 0) > len(bins.edges)
    return bins.missing if bins and apart else None


def question_pool(
    features: Sequence[Feature],
    rows: Floats,
    labels: Array,
    weights: Floats,
) -> QuestionPool:
    """Questions that part the rows in different ways; if there are too many, the most telling."""
    sampled = _sample(labels)
    columns, labels, weights = (
        np.ascontiguousarray(rows[sampled].T),
        *(part[sampled] for part in (labels, weights)),
    )
    most = int(np.clip(_QUESTIONS_A_FEATURE * len(features), *_QUESTIONS))
    count = min(max(most // len(features), _THRESHOLDS[0]), _THRESHOLDS[-1])
    offers: dict[Question, tuple[float, int]] = {}
    for number, feature in enumerate(features):
        seen = set()
        wide = len(features) > MANY_FEATURES
        offered = _bits(
            number, feature.type, columns[number], MOST_ASKED_BITS if wide else _FREE_BITS
        )
        if wide:
            answers = [_answer(question, feature.type, columns) for question, _ in offered]
            told = [_telling(answer, labels, weights) for answer in answers]
            offered = [offered[int(np.argmax(told))]]
        if feature.categories:
            offered += _subsets(number, feature, columns[number], labels, weights)
        else:
            offered += _thresholds(number, feature, columns[number], count)
        for question, cost in sorted(offered, key=lambda offer: offer[1]):
            answer = _answer(question, feature.type, columns)
            parting = np.packbits(answer != answer[0]).tobytes()
            if parting not in seen and any(parting):
                seen.add(parting)
                offers[question] = (_telling(answer, labels, weights) / (1 + _THRIFT * cost), cost)
    # Every table needs six questions, even where the rows are all alike.
    kind = features[0].type
    for beyond in range(ASKED - sum(not cost for _, cost in offers.values())):
        offers[Question.at_most(0, kind.highest + beyond * kind.step)] = (0, 0)
    ranked = sorted(offers, key=lambda question: -offers[question][0])
    free = [question for question in ranked if not offers[question][1]][:ASKED]
    kept = sorted({*free, *ranked[:most]}, key=lambda q: (q.feature, len(q.ranges), q))
    costs = np.array([offers[question][1] for question in kept], np.int64)
    return QuestionPool(features, kept, costs)


def _sample(labels: Array) -> Array:
    """Evenly spaced rows, and every row of a class that those would hardly meet."""
    stride = math.ceil(len(labels) / _SAMPLED_ROWS)
    sampled = np.arange(len(labels)) % stride == 0
    if labels.dtype.kind != "f":
        sizes = np.bincount(labels)
        sampled |= (sizes * len(sizes) * stride < _SAMPLED_ROWS)[labels]
    return np.asarray(sampled)


def _telling(answer: Array, labels: Array, weights: Floats) -> float:
    """How much of an answer's variance the labels explain."""
    said = weights * answer
    if labels.dtype.kind == "f":
        return float(said @ (labels - np.average(labels, weights=weights + 1e-9))) ** 2
    yes, sizes = np.bincount(labels, said), np.bincount(labels, weights) + 1e-9
    return float((yes**2 / sizes).sum() - yes.sum() ** 2 / sizes.sum())


def _luts(bits: int) -> int:
    """For a chain of LUTs that reads so many bits."""
    return math.ceil((bits - 1) / (LUT_INPUTS - 1))


def _bits(number: int, kind: InputType, column: Floats, count: int) -> list[Offer]:
    """The highest bits that vary. The type's top bit is a threshold."""
    offers = [(Question.at_most(number, kind.lowest + (2 ** (kind.width - 1) - 1) * kind.step), 0)]
    if not kind.signed and not kind.fraction:
        varying = (int(column.max()) ^ int(column.min())).bit_length()
        lowest = max(varying - count, kind.width - MOST_ASKED_BITS, 0)
        bits = reversed(range(lowest, min(varying, kind.width - 1)))
        offers += [(Question.bit_is_set(number, kind, bit), 0) for bit in bits]
    return offers


def _thresholds(number: int, feature: Feature, column: Floats, count: int) -> list[Offer]:
    """A missing value has the highest code, so each threshold has a twin that counts it as low."""
    kind, missing = feature.type, missing_code(feature)
    codes = ((column - kind.lowest) / kind.step).astype(np.int64)
    cuts = set(_round_cuts(codes, count))
    if isinstance(feature.scaling, Bins):
        # The bins were laid out so that the most telling edges have the roundest codes.
        rounder = max(len(feature.scaling.edges).bit_length() - _FREE_BITS, 0)
        cuts |= set(range(int(codes.min()) >> rounder << rounder, codes.max() + 1, 1 << rounder))
    offers = []
    for cut in sorted(cuts - {0}):
        read = kind.width - (cut & -cut).bit_length() + 1
        offers.append((Question.at_most(number, kind.lowest + (cut - 1) * kind.step), _luts(read)))
    if missing is not None:
        alone, cost = (float(missing), math.inf), _luts(kind.width)
        twins = [q.ranges[0] for q, _ in offers[::2] if q.ranges[0][1] < missing - 1]
        offers += [
            (Question(number, (low, alone)), cost + (kind.width > LUT_INPUTS)) for low in twins
        ]
        offers.append((Question.at_most(number, missing - 1), cost))
    return offers


def _subsets(
    number: int, feature: Feature, column: Floats, labels: Array, weights: Floats
) -> list[Offer]:
    """The common categories alone, and those that lean most to a class or to a high label."""
    categories, codes = feature.categories, column.astype(np.intp)
    assert categories
    count, width = len(categories.codes), feature.type.width
    subsets = [[code] for code in np.argsort(-np.bincount(codes))[:_MOST_SINGLED_OUT].tolist()]
    effects = category_effects(codes, count, labels, weights)
    strongest = np.argsort(-np.abs(effects).sum(axis=0), kind="stable")[:_MOST_ORDERS]
    for effect in effects.T[strongest[: 1 if effects.shape[1] == 2 else None]]:
        order = np.argsort(effect, kind="stable").tolist()
        subsets += [order[:size] for size in range(2, count - 1, math.ceil(count / 12))]
    # Past six bits, a set takes a LUT for each 64 codes and more to choose among those.
    cost = 1 if width <= LUT_INPUTS else math.ceil(1.4 * 2 ** (width - LUT_INPUTS))
    offers = [
        (Question.among(number, categories, subset), _luts(width) if len(subset) == 1 else cost)
        for subset in subsets
    ]
    return _thresholds(number, feature, column, _THRESHOLDS[-1] // 3) + offers


def _round_cuts(codes: Array, count: int) -> Iterator[int]:
    """Between each two quantiles, the number that ends in most zeros: it needs fewest bits."""
    # Quantiles of the distinct values serve a column in which one value is very common.
    distinct = np.unique(codes)
    pooled = np.concatenate([codes, np.repeat(distinct, len(codes) // len(distinct))])
    edges = np.unique(np.quantile(pooled, np.linspace(0, 1, count + 1), method="nearest")).tolist()
    for low, high in pairwise(edges):
        zeros = (low ^ high).bit_length() - 1
        yield high >> zeros << zeros


def _answer(question: Question, kind: InputType, columns: Floats) -> Array:
    column = columns[question.feature]
    if question.limit is not None:
        return np.asarray(column <= question.limit)
    if (bit := question.tested_bit(kind)) is not None:
        return np.asarray(column.astype(np.int64) >> bit & 1 == 1)
    within = [(low <= column) & (column <= high) for low, high in question.ranges]
    return np.asarray(np.any(within, axis=0))
