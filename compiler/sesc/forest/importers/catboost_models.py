"""Reads CatBoost's models, from the document that it saves as JSON."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sesc.forest.importers import libraries
from sesc.forest.importers.catboost_categories import (
    CategoricalFeature,
    Combination,
    Hashes,
    buckets_of,
    category_of,
    elements_of,
    signed,
)
from sesc.forest.importers.catboost_combinations import (
    Border,
    Decision,
    Element,
    indexed_tree,
    matched,
)
from sesc.forest.importers.columns import TO_FLOAT32, Column
from sesc.forest.importers.ensemble import (
    Answers,
    Ensemble,
    Given,
    Library,
    SourceTree,
    by_margin,
    categories_lost,
    damaged,
    require_known,
    unfitted,
    unsupported,
)
from sesc.forest.importers.isolation import isolated
from sesc.forest.ir import Label, Link
from sesc.forest.types import FLOAT32
from sesc.optional import require
from sesc.tables.labels import typed_labels
from sesc.tables.table import positional_names

_KEYS = {
    "document": "ctr_data features_info model_info oblivious_trees scale_and_bias trees",
    "features_info": "cat_features_hash categorical_features ctrs float_features",
    "float_features": "borders feature_id feature_index flat_feature_index has_nans "
    "feature_name nan_value_treatment",
    "categorical_features": "feature_id feature_name feature_index flat_feature_index values",
    "oblivious_trees": "leaf_values leaf_weights splits",
    "trees": "left right split value weight",
    "split": "border cat_feature_index ctr_target_border_idx float_feature_index split_index "
    "split_type value",
    "class_params": "class_label_type class_names class_to_label classes_count",
}
_SPLIT_TYPES = "FloatFeature", "OneHotFeature", "OnlineCtr"
_LINKS: dict[str, Link] = {
    **dict.fromkeys(("Logloss", "CrossEntropy", "Focal", "MultiClass"), "softmax"),
    "MultiClassOneVsAll": "sigmoid",
    **dict.fromkeys(("Poisson", "Tweedie"), "log"),
}
_LABEL_TYPES: dict[str, Callable[[Any], Label]] = {
    "Boolean": lambda name: str(name).lower() == "true",
    "Float": float,
    "Integer": int,
    "String": str,
}

# A border, or how to make the decisions that stand for one of a combination.
_Split = Border | Callable[[], Decision | bool]


def read_catboost_binary(data: bytes, given: Given) -> Ensemble:
    require("catboost", "reading CatBoost's binary form, unlike its JSON,", "catboost")
    catboost = libraries.imported("catboost")

    def loaded() -> Any:
        try:
            return catboost.CatBoost().load_model(blob=data)
        except catboost.CatBoostError as error:
            raise damaged(libraries.first_line(error)) from None

    ensemble = read_catboost(isolated(lambda: _document_of(loaded())), given)
    return replace(ensemble, library=lambda: _running(loaded(), ensemble))


def read_live_catboost(model: Any, given: Given) -> Ensemble:
    if not model.is_fitted():
        raise unfitted(model)
    ensemble = read_catboost(_document_of(model), given)
    return replace(ensemble, library=lambda: _running(model, ensemble))


def _document_of(model: Any) -> Any:
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise unsupported("a CatBoost model with text or embedding features")
    return _document(model)


def read_catboost(document: Any, given: Given) -> Ensemble:
    _require_keys(document, "document")
    features, about = document["features_info"], document.get("model_info", {})
    _require_keys(features, "features_info")
    numeric, categorical = (features.get(f"{k}_features", []) for k in ("float", "categorical"))
    records = sorted(numeric + categorical, key=lambda record: record["flat_feature_index"])
    if [record["flat_feature_index"] for record in records] != list(range(len(records))):
        raise damaged("a feature is not there")
    names: Sequence[str] = [
        record.get("feature_id") or record.get("feature_name", "") for record in records
    ]
    if all(name in ("", str(number)) for number, name in enumerate(names)):
        names = positional_names(len(names))
    columns, borders = _columns(document, names, given)
    scale, bias = document.get("scale_and_bias", [1, [0]])
    intercepts = np.atleast_1d(bias).astype(float).tolist() or [0.0]
    trees = [_oblivious(tree, borders) for tree in document.get("oblivious_trees", ())]
    trees += [_nested(tree, borders) for tree in document.get("trees", ())]
    outputs = trees[0].values.shape[1] if trees else 1
    ensemble = Ensemble(
        names,
        (),
        [tree.times(scale) for tree in trees],
        intercepts * outputs if intercepts == [0] else intercepts,
        columns,
    )
    ensemble = _with_meaning(ensemble, about)
    return replace(ensemble, library=lambda: _library(document, ensemble))


def _require_keys(part: Any, name: str) -> None:
    require_known(part, _KEYS[name].split(), f"CatBoost's {name} key")


def _with_meaning(ensemble: Ensemble, about: Any) -> Ensemble:
    settings = about.get("params", {})
    settings = json.loads(settings) if isinstance(settings, str) else settings
    loss = settings.get("loss_function", {}).get("type", "RMSE")
    outputs, labelled = len(ensemble.intercepts), about.get("class_params")
    link = _LINKS.get(loss, "softmax" if labelled and "Python" in loss else None)
    if link in (None, "log"):
        if outputs > 1 or labelled:
            raise unsupported(f"CatBoost's loss {loss}", "it has several outputs")
        return replace(ensemble, link=link)
    if "multiclass_params" in about and not labelled:
        raise unsupported(
            "CatBoost's old multiclass_params", "load and save it in a newer CatBoost"
        )
    classes: Sequence[Label] = range(max(outputs, 2))
    if labelled:
        _require_keys(labelled, "class_params")
        if labelled["classes_count"] > max(outputs, 2):
            raise unsupported("a CatBoost model with a class that it never met")
        spell, names = _LABEL_TYPES[labelled["class_label_type"]], labelled["class_names"]
        classes = [spell(names[int(at)] if names else at) for at in labelled["class_to_label"]]
    ensemble = replace(ensemble, classes=classes, link=link)
    if outputs > 1:
        return ensemble
    bar = float(about.get("binclass_probability_threshold", 0.5))
    return replace(by_margin(ensemble), rule=None if bar == 0.5 else lambda p, _: p[1] > bar)


def _columns(
    document: Any, names: Sequence[str], given: Given
) -> tuple[list[Column], list[_Split]]:
    """A split's index counts the borders of numbers, then one-hot values, then those of CTRs."""
    features = document["features_info"]
    columns: list[Column] = []
    borders: list[_Split] = []
    numbers: list[Border] = []  # of the float features
    one_hot: dict[tuple[int, int], Border] = {}
    codes: list[Element] = []

    def add(column: Column, limits: Sequence[float], missing_goes_left: bool = True) -> None:
        narrow = FLOAT32.nearest(limits).tolist()
        borders.extend(Border(len(columns), limit, missing_goes_left) for limit in narrow)
        columns.append(column)

    for record in features.get("float_features", ()):
        _require_keys(record, "float_features")
        treatment = record.get("nan_value_treatment", "AsIs")
        require_known([treatment], ("AsIs", "AsFalse", "AsTrue"), "CatBoost's nan_value_treatment")
        left = treatment != "AsTrue" or not record["has_nans"]
        add(Column(record["flat_feature_index"], (TO_FLOAT32,)), record.get("borders") or (), left)
        numbers.append(Border(len(columns) - 1, 0.0, left))
    records, categorical = features.get("categorical_features", ()), []
    for record, hashes in zip(records, _hashes(document, names, given), strict=True):
        _require_keys(record, "categorical_features")
        categorical.append(CategoricalFeature(record, names[record["flat_feature_index"]], hashes))
        add(categorical[-1].codes(), ())
        codes.append(Element(Border(len(columns) - 1, 0.0), [*map(signed, hashes.values())]))
        for hashed in record.get("values", ()):
            add(categorical[-1].one_hot(hashed), [0.5])

    def element(part: Any) -> Element:
        if (whole := category_of(part)) is not None:
            return codes[whole]
        if "border" in part:
            limit = float(FLOAT32.nearest(part["border"]))
            return Element(numbers[part["float_feature_index"]]._replace(limit=limit))
        key = part["cat_feature_index"], part["value"]
        if key not in one_hot:
            add(categorical[key[0]].one_hot(key[1]), ())
            one_hot[key] = Border(len(columns) - 1, 0.5)
        return Element(one_hot[key])

    combinations: dict[str, Combination] = {}
    for ctr in features.get("ctrs", ()):
        parts, key = elements_of(ctr), ctr["identifier"]
        table, used = (
            document["ctr_data"][key],
            [c for c in map(category_of, parts) if c is not None],
        )
        if len(parts) == 1:
            add(categorical[used[0]].statistic(ctr, table), ctr["borders"])
            continue
        if key not in combinations:
            named = [categorical[each].name for each in used]
            combinations[key] = Combination([*map(element, parts)], table, named)
        limits = FLOAT32.nearest(ctr["borders"]).tolist()
        borders += [cache(partial(combinations[key].above, ctr, limit)) for limit in limits]
    return columns, borders


def _hashes(document: Any, names: Sequence[str], given: Given) -> list[Hashes]:
    """For each categorical feature, from the user or from a file that was saved with its pool."""
    features = document["features_info"]
    recorded = {e["value"]: e["hash"] % (1 << 32) for e in features.get("cat_features_hash", ())}
    records = features.get("categorical_features", ())
    found: dict[int, Hashes] = {}
    for at, record in enumerate(records):
        feature = record["flat_feature_index"]
        if values := given.categories_of(feature, names[feature]):
            hashes = recorded if recorded.keys() >= set(map(str, values)) else _hashed(values)
            found[at] = {value: hashes[str(value)] for value in values}
    lost = []
    for at, known in enumerate(_hashes_in_use(document, found, [*recorded.values()])):
        if at in found:
            continue
        texts = sorted(text for text, hashed in recorded.items() if hashed in known)
        labels = typed_labels(texts)
        spelt_alike = [str(label) for label in labels] == texts
        found[at] = {v: recorded[str(v)] for v in (labels if spelt_alike else texts)}
        lost += [names[records[at]["flat_feature_index"]]] * (len(texts) < len(known))
    if lost:
        raise categories_lost("CatBoost", lost, "")
    return [found[at] for at in range(len(records))]


def _hashes_in_use(
    document: Any, given: Mapping[int, Hashes], recorded: Sequence[int]
) -> list[set[int | None]]:
    """Those of each feature that is not `given`. None stands for any that is not `recorded`."""
    features = document["features_info"]
    records = features.get("categorical_features", ())
    used: list[set[int | None]] = [{h % (1 << 32) for h in r.get("values", ())} for r in records]
    choices = {at: [*hashes.values()] for at, hashes in given.items()}
    tables = {ctr["identifier"]: elements_of(ctr) for ctr in features.get("ctrs", ())}
    # A table has every value of each of its features, so the simplest one settles them.
    for key, parts in sorted(tables.items(), key=lambda table: len(table[1])):
        for part in parts:
            if "value" in part:
                used[part["cat_feature_index"]].add(part["value"] % (1 << 32))
        wholes = list(map(category_of, parts))
        if all(at is None or at in choices for at in wholes):
            continue
        lists = [[0, 1] if at is None else choices.get(at, recorded) for at in wholes]
        keys = dict(buckets_of(document["ctr_data"][key]))
        found = matched([[*map(signed, each)] for each in lists], keys)
        for place, at in enumerate(wholes):
            if at is not None and at not in choices:
                choices[at] = sorted({lists[place][each[place]] for each in found.values()})
                used[at].update(choices[at], [None] * (len(found) < len(keys)))
    return used


def _hashed(values: Sequence[Label]) -> dict[str, int]:
    """CatBoost shows its hashes only in a model that is saved with a pool."""
    require("catboost", "matching categories to CatBoost's hashes", "catboost")
    catboost = libraries.imported("catboost")
    texts = [[str(value)] for value in (*values, *values, "a", "b")]
    pool = catboost.Pool(texts, np.arange(len(texts)), cat_features=[0])
    settings = {"iterations": 1, "depth": 1, "verbose": False, "allow_writing_files": False}
    listed = _document(catboost.CatBoost(settings).fit(pool), pool)["features_info"]
    return {entry["value"]: entry["hash"] % (1 << 32) for entry in listed["cat_features_hash"]}


def _document(model: Any, pool: Any = None) -> Any:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json", pool=pool)
        return json.loads(path.read_bytes())


def _border(split: Any, borders: list[_Split]) -> _Split:
    _require_keys(split, "split")
    require_known([split["split_type"]], _SPLIT_TYPES, "CatBoost's split_type")
    if not 0 <= split["split_index"] < len(borders):
        raise damaged("a split has a border that is not there")
    return borders[int(split["split_index"])]


def _oblivious(tree: Any, borders: list[_Split]) -> SourceTree:
    """The last split gives the highest bit of a leaf's number."""
    _require_keys(tree, "oblivious_trees")
    levels = [_border(split, borders) for split in reversed(tree["splits"] or ())]
    leaves = np.array(tree["leaf_values"], float).reshape(1 << len(levels), -1)
    plain = [level for level in levels if isinstance(level, Border)]
    if len(plain) < len(levels):
        ways = [Decision(x, None, False, True) if isinstance(x, Border) else x() for x in levels]
        return indexed_tree(ways, leaves)
    splits = [border for depth, border in enumerate(plain) for _ in range(1 << depth)]
    yes = [*range(1, 2 * len(splits), 2), *[-1] * len(leaves)]
    values = np.concatenate([np.zeros((len(splits), leaves.shape[1])), leaves])
    return _source_tree(yes, splits + [Border(0, 0.0)] * len(leaves), values)


def _nested(root: Any, borders: list[_Split]) -> SourceTree:
    nodes, yes, splits = [root], [], []
    for node in nodes:
        _require_keys(node, "trees")
        yes.append(len(nodes) if "split" in node else -1)
        border = _border(node["split"], borders) if "split" in node else Border(0, 0.0)
        if not isinstance(border, Border):
            what = "a CatBoost statistic of several features, in a tree that is not symmetric,"
            raise unsupported(what, "fit it with max_ctr_complexity=1")
        splits.append(border)
        nodes += (node["left"], node["right"]) if "split" in node else ()
    blank = np.zeros(np.size(nodes[-1]["value"]))
    values = [np.atleast_1d(node["value"]) if "split" not in node else blank for node in nodes]
    return _source_tree(yes, splits, np.array(values, float))


def _source_tree(yes: list[int], splits: list[Border], values: Any) -> SourceTree:
    """Each right child follows the left."""
    column, limit, missing = map(np.array, zip(*splits, strict=True))
    return SourceTree(np.array(yes), np.array(yes) + 1, column, limit, missing, values)


def _library(document: Any, ensemble: Ensemble) -> Library | str:
    if not find_spec("catboost"):
        return libraries.not_installed("catboost")
    catboost = libraries.imported("catboost")
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
        try:
            return _running(catboost.CatBoost().load_model(str(path), format="json"), ensemble)
        except catboost.CatBoostError as error:
            return libraries.cannot_load("catboost", error)


def _running(model: Any, ensemble: Ensemble) -> Library:
    def run(table: Any) -> Answers:
        if not ensemble.classes:
            kind = "Exponent" if ensemble.link else "RawFormulaVal"
            return Answers(None, model.predict(table, prediction_type=kind))
        labels, chances = (
            model.predict(table, prediction_type=k) for k in ("Class", "Probability")
        )
        return Answers(libraries.positions(labels, ensemble.classes), chances)

    return Library(libraries.title("catboost"), run)
