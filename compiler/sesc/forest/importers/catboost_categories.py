"""CatBoost's categorical features: one-hot tests, and the statistics (CTRs) of each value."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sesc.diagnostics import UsageError, listed
from sesc.forest.importers.catboost_combinations import (
    MULTIPLIER,
    Decision,
    Element,
    decisions,
    matched,
)
from sesc.forest.importers.columns import REFUSED, Column, Lookup, Vocabulary
from sesc.forest.importers.ensemble import require_known, unsupported
from sesc.forest.ir import Label

Hashes = Mapping[Label, int]
"""CatBoost knows a value only by 32 bits of its hash."""

_WORD = (1 << 64) - 1
_EMPTY_BUCKET = _WORD
_CTR_KEYS = (
    *("borders", "ctr_type", "elements", "identifier", "prior_denomerator", "prior_numerator"),
    *("scale", "shift", "target_border_idx"),
)
_ELEMENT_KEYS = "border", "cat_feature_index", "combination_element", "float_feature_index", "value"
_ELEMENTS = "cat_feature_value", "float_feature", "cat_feature_exact_value"
_COUNTERS = "Counter", "FeatureFreq"


class CategoricalFeature:
    def __init__(self, record: Any, name: str, hashes: Hashes) -> None:
        self._feature, self.name, self.hashes = record["flat_feature_index"], name, hashes
        self._vocabulary = Vocabulary(hashes, lambda cells: np.array(list(map(str, cells)), object))

    def codes(self) -> Column:
        """Each value's position, and -1 for one that is unseen."""
        return self._column({value: float(code) for code, value in enumerate(self.hashes)}, -1.0)

    def one_hot(self, hashed: int) -> Column:
        values = [value for value, own in self.hashes.items() if own == hashed % (1 << 32)]
        if not values:
            raise _incomplete([self.name])
        return self._column(dict.fromkeys(values, 1.0), 0.0)

    def statistic(self, ctr: Any, table: Any) -> Column:
        buckets = dict(buckets_of(table))
        found = {value: buckets.pop(bucket_key(h), None) for value, h in self.hashes.items()}
        if buckets:
            raise _incomplete([self.name])
        unseen = [0] * (table["hash_stride"] - 1)
        outputs = {v: float(_ctr(ctr, table, counts or unseen)) for v, counts in found.items()}
        return self._column(outputs, float(_ctr(ctr, table, unseen)))

    def _column(self, outputs: Mapping[Label, float], other: float) -> Column:
        return Column(self._feature, (Lookup(outputs, REFUSED, other, self._vocabulary),))


class Combination:
    """A statistic of several features together. `names` are those of the categorical ones."""

    def __init__(self, elements: Sequence[Element], table: Any, names: Sequence[str]) -> None:
        self._elements, self._table = elements, table
        counts = dict(buckets_of(table))
        found = matched([(0, 1) if e.hashes is None else e.hashes for e in elements], counts)
        if len(found) < len(counts):
            raise _incomplete(names)
        self._places = list(found.values())
        unseen = [0] * (table["hash_stride"] - 1)
        self._counts = np.array([*map(counts.get, found), unseen], float).T

    def above(self, ctr: Any, limit: float) -> Decision | bool:
        *sides, usual = (_ctr(ctr, self._table, self._counts) > limit).tolist()
        unusual = [at for at, side in zip(self._places, sides, strict=True) if side != usual]
        return decisions(self._elements, unusual, usual)


def _incomplete(names: Sequence[str]) -> UsageError:
    features = listed(map(repr, names), "or")
    message = f"the model knows a category of {features} that is not among those given"
    return UsageError(
        message, hint="list every value of the training data", code="bad-option-value"
    )


def elements_of(ctr: Any) -> list[Any]:
    """The parts of a statistic's combination, in the order in which they are hashed."""
    require_known(ctr, _CTR_KEYS, "CatBoost's key")
    for element in ctr["elements"]:
        require_known(element, _ELEMENT_KEYS, "CatBoost's key")
        require_known([element["combination_element"]], _ELEMENTS, "CatBoost's combination_element")
    return sorted(ctr["elements"], key=lambda each: _ELEMENTS.index(each["combination_element"]))


def category_of(element: Any) -> int | None:
    """The number, among the categorical features, of one whose every value an element hashes."""
    whole = element["combination_element"] == _ELEMENTS[0]
    return int(element["cat_feature_index"]) if whole else None


def buckets_of(table: Any) -> Iterator[tuple[int, Sequence[float]]]:
    require_known(table, ("counter_denominator", "hash_map", "hash_stride"), "CatBoost's key")
    cells, stride = table["hash_map"], table["hash_stride"]
    for start in range(0, len(cells), stride):
        if int(cells[start]) != _EMPTY_BUCKET:
            yield int(cells[start]), cells[start + 1 : start + stride]


def bucket_key(hashed: int) -> int:
    return MULTIPLIER * MULTIPLIER * signed(hashed) & _WORD


def signed(hashed: int) -> int:
    return hashed - (hashed >> 31 << 32)


def _ctr(ctr: Any, table: Any, counts: Any) -> Any:
    """`counts` may hold a row of each count, for many buckets at once."""
    kind, border = ctr["ctr_type"], ctr["target_border_idx"]
    if kind in _COUNTERS:
        good, total = counts[0], table["counter_denominator"]
    elif kind in ("Borders", "Buckets"):
        good, total = (
            counts[border] if kind == "Buckets" else sum(counts[border + 1 :]),
            sum(counts),
        )
    elif kind in ("BinarizedTargetMeanValue", "FloatTargetMeanValue"):
        good, total = counts
    else:
        raise unsupported(f"CatBoost's ctr_type {kind}")
    keys = "prior_numerator", "prior_denomerator", "shift", "scale"
    good, total, above, under, shift, scale = (
        np.asarray(each, np.float32) for each in (good, total, *map(ctr.get, keys))
    )
    return ((good + above) / (total + under) + shift) * scale
