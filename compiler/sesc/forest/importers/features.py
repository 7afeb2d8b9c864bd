"""The features of an imported model: their types, and the categories of those that have them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sesc.diagnostics import SescError, UsageError, did_you_mean
from sesc.forest.importers.columns import REFUSED, Column, Lookup, Replace, Values, Vocabulary
from sesc.forest.importers.ensemble import Ensemble, Given, unsupported
from sesc.forest.importers.libraries import codes_for
from sesc.forest.ir import ANYTHING, Absent, Categories, Feature, Label
from sesc.forest.types import FLOAT32, FLOAT64, InputType

# One type for all features, one for each in order, or types by name with "*" for the rest.
InputTypes = str | Sequence[str] | Mapping[str, str]


def declare_features(
    names: Sequence[str], types: InputTypes = "float32", rounded: bool = False
) -> tuple[Feature, ...]:
    return _typed([Feature(name) for name in names], types, rounded)


def imported_features(
    ensemble: Ensemble, types: InputTypes | None, rounded: bool
) -> tuple[Feature, ...]:
    """Each has the type that the library compares it in, unless `types` gives it another."""
    defaults = []
    for name, columns in zip(ensemble.features, columns_by_feature(ensemble), strict=True):
        if categories := _categories(columns):
            defaults.append(Feature.categorical(name, categories))
        elif any(isinstance(value, str) for value in known_values(columns)):
            raise unsupported(f"reading {name!r} both as words and as a number")
        else:
            narrow = all(column.reads_float32 for column in columns)
            defaults.append(Feature(name, FLOAT32 if narrow else FLOAT64))
    return _typed(defaults, types or {}, rounded)


def _typed(defaults: list[Feature], types: InputTypes, rounded: bool) -> tuple[Feature, ...]:
    names = [feature.name for feature in defaults]
    for name, count in Counter(names).items():
        if count > 1:
            raise SescError(f"{count} features are called {name!r}", code="features-share-name")
    if isinstance(types, str):
        types = {"*": types}
    elif not isinstance(types, Mapping):
        if len(types) != len(names):
            message = f"{len(types)} input types were given for {len(names)} features"
            raise UsageError(message, code="bad-option-value")
        types = dict(zip(names, types, strict=True))
    for name in sorted(types.keys() - {*names, "*"}, key=str):
        raise _no_feature(name, names)
    named = {spelt: InputType.named(spelt) for spelt in set(types.values())}
    features = []
    for feature in defaults:
        spelt = types.get(feature.name, types.get("*"))
        values = feature.categories.values if feature.categories else ()
        if any(isinstance(value, str) for value in values):
            if feature.name in types:
                message = f"{feature.name!r} holds words, so it cannot be {spelt}"
                raise UsageError(message, code="option-not-applicable")
        elif spelt:
            kind = named[spelt]
            feature = Feature(feature.name, kind, rounded=rounded and not kind.floating)
        features.append(feature)
    if rounded and not any(feature.rounded for feature in features):
        message = "only inputs of an integer or fixed-point type can be rounded"
        raise UsageError(message, code="option-not-applicable")
    return tuple(features)


def _no_feature(name: str, names: Sequence[str]) -> UsageError:
    hint = did_you_mean(str(name), names)
    return UsageError(f"there is no feature {name!r}", hint=hint, code="bad-option-value")


def columns_by_feature(ensemble: Ensemble) -> list[list[Column]]:
    grouped: list[list[Column]] = [[] for _ in ensemble.features]
    for column in ensemble.columns:
        grouped[column.feature].append(column)
    return grouped


def vocabularies(columns: Sequence[Column]) -> list[Vocabulary]:
    found = (column.lookup and column.lookup.vocabulary for column in columns)
    return list({id(each): each for each in found if each}.values())


def known_values(columns: Sequence[Column]) -> tuple[Label, ...]:
    """A feature's categories, and the markers that an imputer replaces before they are read."""
    known = [value for each in vocabularies(columns) for value in each.values]
    for column in columns if known else ():
        if lookup := column.lookup:
            before = column.steps[: column.steps.index(lookup)]
            known += [s.old for s in before if isinstance(s, Replace) and s.old == s.old]
    return tuple(dict.fromkeys(known))


def _categories(columns: Sequence[Column]) -> Categories | None:
    if not columns:
        return ANYTHING
    if not vocabularies(columns) or not all(column.lookup for column in columns):
        return None
    values = known_values(columns)
    fills = {s.new for c in columns for s in c.steps if isinstance(s, Replace)}.intersection(values)
    samples = [_blank(columns), _unseen(values), *sorted(fills, key=values.index)]
    seen = np.array([column.forward(np.array(samples, object)) for column in columns]).T

    def alike(one: int, other: int) -> bool:
        return np.array_equal(seen[one], seen[other], equal_nan=True)

    missing = other = None
    if REFUSED not in seen[0]:
        filled = (values.index(samples[i]) for i in range(2, len(samples)) if alike(0, i))
        missing = next(filled, len(values))
    if REFUSED not in seen[1]:
        other = missing if alike(0, 1) else len(values) + (missing == len(values))
    return Categories(values, missing, other)


def value_of_each_code(categories: Categories, columns: Sequence[Column]) -> Values:
    """A value that the library takes as it does all those with each code."""
    values, missing, _ = categories
    unlisted = categories.codes[len(values) :]
    stand_ins = [_blank(columns) if code == missing else _unseen(values) for code in unlisted]
    return np.array([*values, *stand_ins], object)


def _blank(columns: Sequence[Column]) -> float | None:
    return None if any(each.blank is None for each in vocabularies(columns)) else math.nan


def _unseen(values: Sequence[Label]) -> Label:
    if any(isinstance(value, str) for value in values):
        return max(map(str, values), key=len) + "?"
    return math.floor(max(map(float, values), default=0)) + 1


def absent_cells(ensemble: Ensemble) -> Absent:
    """A replaced NaN would differ from an absent cell, which the trees still read as missing."""
    kinds = {column.absent_is_missing for column in ensemble.columns}
    if any(company.dense_only for company in ensemble.companies):
        return "errors"
    if True not in kinds:
        return "zero"
    steps = (step for column in ensemble.columns for step in column.steps)
    fills = any(isinstance(step, Replace) and step.old != step.old for step in steps)
    return "errors" if fills or False in kinds else "missing"


def with_given_categories(ensemble: Ensemble, given: Given) -> Ensemble:
    """A feature that the library read as the codes 0, 1, 2... takes the values given for them."""
    names, grouped = ensemble.features, columns_by_feature(ensemble)
    lookups = {}
    for name, values in given.categories.items():
        alone = given._replace(categories={name: values})
        matches = [f for f, own in enumerate(names) if alone.categories_of(f, own)]
        if not matches:
            raise _no_feature(name, names)
        shown = given.feature_names or names
        feature = shown.index(name) if name in shown else matches[0]
        known = known_values(grouped[feature])
        if not known:
            lookups[feature] = Lookup.of_codes(codes_for(values), math.nan, REFUSED)
        elif set(known) != set(values):
            message = f"the model has its own categories for {name!r}, and they are not these"
            raise UsageError(message, code="options-conflict")
    columns = [
        c._replace(steps=(lookups[c.feature], *c.steps)) if c.feature in lookups else c
        for c in ensemble.columns
    ]
    return replace(ensemble, columns=columns)
