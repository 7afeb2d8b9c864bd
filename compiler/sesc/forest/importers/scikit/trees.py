"""Reads scikit-learn's trees, and its ensembles of them."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble as ensembles
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.tree import BaseDecisionTree

from sesc.forest.importers.columns import TO_FLOAT32, Column, Indices, plain_columns
from sesc.forest.importers.ensemble import (
    Answers,
    Ensemble,
    Library,
    Runner,
    SourceTree,
    bits_set,
    by_margin,
    plain_labels,
    require_known,
    unfitted,
    unsupported,
)
from sesc.forest.importers.libraries import estimator_answers, estimator_library, positions
from sesc.forest.importers.scikit import private
from sesc.forest.importers.scikit.encoders import encoded
from sesc.forest.importers.scikit.known import require_known_fields, require_known_settings
from sesc.forest.importers.scores import PRECISION_BITS
from sesc.forest.ir import Link
from sesc.forest.ranges import Ranges, points
from sesc.forest.types import Floats
from sesc.tables.table import positional_names

# The kinds of node: a leaf, a threshold, a set of categories, and a hash of the category.
_SPLIT_KINDS = "-1", "0", "1", "2"
_BY_SET, _BY_HASH = 1, 2
# Each link of a boosting loss, and the factor by which it takes the trees' sum.
_LINKS: dict[str, tuple[Link | None, float]] = {
    "IdentityLink": (None, 1),
    "LogLink": ("log", 1),
    "LogitLink": ("softmax", 1),
    "HalfLogitLink": ("softmax", 2),
    "MultinomialLogit": ("softmax", 1),
}


def read_trees(model: Any) -> Ensemble:
    kind = type(model).__name__
    reader = next((read for kinds, read in _READERS if isinstance(model, kinds)), None)
    if reader is None:
        raise unsupported(kind, _why_not(model))
    fitted = hasattr(model, "tree_") or hasattr(model, "estimators_")
    if not fitted and private.histogram_stages(model) is None:
        raise unfitted(model)
    if getattr(model, "n_outputs_", 1) > 1:
        raise unsupported(f"a {kind} with several outputs", "fit one for each output")
    require_known_settings(model)
    classes = plain_labels(getattr(model, "classes_", ()))
    blank = Ensemble(feature_names(model), classes, (), (), (), lambda: estimator_library(model))
    return reader(model, blank)


def feature_names(model: Any) -> Sequence[str]:
    if hasattr(model, "feature_names_in_"):
        return [str(name) for name in model.feature_names_in_]
    return positional_names(model.n_features_in_)


def _why_not(model: Any) -> str:
    if isinstance(model, ensembles.AdaBoostRegressor):
        return "it answers with a weighted median, and a forest adds its trees up"
    return (
        "sesc reads scikit-learn's decision trees, RandomForest, ExtraTrees, GradientBoosting, "
        "HistGradientBoosting, AdaBoost, Bagging and IsolationForest, "
        "and XGBoost, LightGBM and CatBoost"
    )


def _own_columns(model: Any, columns: list[Column]) -> list[Column]:
    """A model with categorical features numbers their categories itself."""
    encoder = private.category_encoder(model)
    if encoder is None:
        return columns
    chosen = np.flatnonzero(model.is_categorical_).tolist()
    coded = encoded(encoder, [Column(columns[at].feature) for at in chosen])
    replaced = dict(zip(chosen, coded, strict=True))
    return [replaced.get(at, column) for at, column in enumerate(columns)]


class _Members:
    """Gathers the columns of an ensemble's trees, each of which may have its own categories."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.columns = _own_columns(model, plain_columns(model.n_features_in_, TO_FLOAT32))

    def tree(self, member: Any, features: Indices | None = None) -> SourceTree:
        """A tree with its leaves' values as stored. It was fitted on `features`, or on all."""
        if not isinstance(member, BaseDecisionTree):
            raise unsupported(f"an ensemble of {type(member).__name__}", "only trees are")
        places = np.arange(self._model.n_features_in_) if features is None else features
        if member is not self._model and private.category_encoder(member):
            own = _own_columns(member, [self.columns[at] for at in places])
            places = len(self.columns) + np.arange(len(own))
            self.columns += own
        nodes = private.node_records(member.tree_)
        require_known_fields(nodes)
        columns = places[nodes["feature"].clip(0)]
        return SourceTree(
            nodes["left_child"],
            nodes["right_child"],
            columns,
            nodes["threshold"],
            nodes["missing_go_to_left"].astype(bool),
            member.tree_.value[:, 0, :],
            ranges=self._categorical_splits(nodes, columns),
        )

    def _categorical_splits(self, nodes: Any, columns: Indices) -> dict[int, Ranges]:
        if "split_kind" not in nodes.dtype.names:
            return {}
        kinds = np.where(nodes["left_child"] < 0, -1, nodes["split_kind"])
        require_known(map(str, np.unique(kinds)), _SPLIT_KINDS, "scikit-learn's split_kind")
        ranges = {}
        for node in np.flatnonzero(kinds >= _BY_SET).tolist():
            words, lookup = nodes["left_cat_bitset"][node], self.columns[columns[node]].lookup
            count = len(lookup.vocabulary.values) if lookup and lookup.vocabulary else 0
            left = _hashed_left(words[0], count) if kinds[node] == _BY_HASH else bits_set(words)
            ranges[node] = points(left)
        return ranges


def _hashed_left(seed: Any, count: int) -> list[int]:
    """A random split sends left each code whose 'lowbias32' hash, with the node's seed, is odd."""
    mixed = np.arange(count, dtype=np.uint32) ^ seed
    for shift, factor in (16, 0x7FEB352D), (15, 0x846CA68B), (16, 1):
        mixed = (mixed ^ mixed >> shift) * np.uint32(factor)
    return np.flatnonzero(mixed & 1).tolist()


def _shares(member: Any, tree: SourceTree, classes: int) -> SourceTree:
    """Leaves as fractions of one vote. A bagged tree may have met only some of the classes."""
    shares = np.zeros((len(tree.values), classes))
    met = slice(None) if tree.values.shape[1] == classes else member.classes_.astype(np.intp)
    sums = tree.values.sum(axis=1, keepdims=True)
    shares[:, met] = tree.values / np.where(sums, sums, 1)
    return replace(tree, values=shares)


def _averaged(model: Any, blank: Ensemble) -> Ensemble:
    members, reader, classes = (
        getattr(model, "estimators_", [model]),
        _Members(model),
        blank.classes,
    )
    features = getattr(model, "estimators_features_", [None] * len(members))
    trees = list(map(reader.tree, members, features))
    part = partial(_part, model) if len(members) > 1 else None
    blank = replace(
        blank, columns=reader.columns, library=lambda: estimator_library(model)._replace(part=part)
    )
    if not classes:
        trees = [replace(tree, values=tree.values / len(trees)) for tree in trees]
        return replace(blank, trees=trees, intercepts=[0.0])
    trees = [_shares(m, tree, len(classes)) for m, tree in zip(members, trees, strict=True)]
    zeros = [0.0] * len(classes)
    return replace(
        blank, trees=trees, intercepts=zeros, link="shares", voting=True, counts_exactly=True
    )


def _part(model: Any, some: slice) -> Runner:
    part = copy.copy(model)
    for name in "estimators_", "estimators_features_":
        if hasattr(model, name):
            setattr(part, name, getattr(model, name)[some])
    part.n_estimators, part.n_jobs, part.verbose = len(part.estimators_), 1, 0

    def run(table: Any) -> Answers:
        if not hasattr(model, "classes_"):
            return Answers(None, part.predict(table) * part.n_estimators / len(model.estimators_))
        if type(model).predict.__module__.startswith("sklearn."):
            # Its label is no more than its greatest probability, which it would work out again.
            return Answers(None, part.predict_proba(table))
        return estimator_answers(part, table)

    return run


def _adaboost(model: Any, blank: Ensemble) -> Ensemble:
    """A tree's weight counts for its best class, and in equal parts against the others."""
    if getattr(model, "algorithm", None) == "SAMME.R":
        raise unsupported("AdaBoost's SAMME.R algorithm")
    reader, rivals = _Members(model), max(len(blank.classes) - 1, 1)
    weights = model.estimator_weights_ / model.estimator_weights_.sum() * (rivals + 1) / rivals**2
    trees = [
        reader.tree(m).hardened().times(w) for m, w in zip(model.estimators_, weights, strict=False)
    ]
    intercepts = [-1 / rivals**2] * len(blank.classes)
    return replace(
        blank,
        trees=trees,
        intercepts=intercepts,
        columns=reader.columns,
        link="softmax",
        decision=rivals,
    )


def _isolation_forest(model: Any, blank: Ensemble) -> Ensemble:
    """An outlier is a sample whose paths, added up, are shorter than the offset allows."""
    reader = _Members(model)
    trees = [
        replace(reader.tree(member, features), values=lengths[:, None])
        for member, features, lengths in private.isolation_trees(model)
    ]
    usual = len(trees) * private.usual_path_length(model)
    # The offset is often a training sample's own score. That sample is an inlier, and the slack
    # keeps it one however the leaves are rounded.
    start = usual * math.log2(-model.offset_) + 2.0 ** -(PRECISION_BITS + 1)

    def run(table: Any) -> Answers:
        lead = start - usual * np.log2(-model.score_samples(table))
        return Answers(positions(model.predict(table), (-1, 1)), lead)

    def library() -> Library:
        return estimator_library(model)._replace(run=run)

    lengths = replace(blank, trees=trees, intercepts=[start], columns=reader.columns)
    return by_margin(replace(lengths, classes=(-1, 1), library=library, ties="last"))


def _gradient_boosting(model: Any, blank: Ensemble) -> Ensemble:
    start = model.init_
    constant = isinstance(start, DummyRegressor) or (
        isinstance(start, DummyClassifier) and start.strategy != "stratified"
    )
    if not constant and start != "zero":
        raise unsupported(f"boosting that starts from a {type(start).__name__}")
    reader = _Members(model)
    trees = [
        replace(tree.times(model.learning_rate), output=output)
        for stage in model.estimators_
        for output, tree in enumerate(map(reader.tree, stage))
    ]
    ties = "last" if len(blank.classes) == 2 else blank.ties
    blank = replace(blank, columns=reader.columns, ties=ties)
    return _boosted(model, blank, trees, private.boosting_start(model))


def _boosted(model: Any, blank: Ensemble, trees: list[SourceTree], starts: Floats) -> Ensemble:
    require_known([private.link_name(model)], _LINKS, "scikit-learn's link")
    link, gain = _LINKS[private.link_name(model)]
    boosted = replace(
        blank,
        trees=[tree.times(gain) for tree in trees],
        intercepts=(starts * gain).tolist(),
        link=link,
        decision=1 / gain,
    )
    return by_margin(boosted) if len(blank.classes) == 2 else boosted


def _histogram_boosting(model: Any, blank: Ensemble) -> Ensemble:
    columns = _own_columns(model, plain_columns(model.n_features_in_))
    # The model moves its categorical columns to the front.
    columns.sort(key=lambda column: not column.steps)
    trees = [
        _histogram_tree(predictor, output)
        for stage in private.histogram_stages(model)
        for output, predictor in enumerate(stage)
    ]
    return _boosted(model, replace(blank, columns=columns), trees, private.histogram_start(model))


def _histogram_tree(predictor: Any, output: int) -> SourceTree:
    nodes, sets = predictor.nodes, predictor.raw_left_cat_bitsets
    require_known_fields(nodes)
    categorical = np.flatnonzero(nodes["is_categorical"] & (nodes["is_leaf"] == 0)).tolist()
    return SourceTree(
        np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.intp)),
        nodes["right"].astype(np.intp),
        nodes["feature_idx"].astype(np.intp),
        nodes["num_threshold"],
        nodes["missing_go_to_left"].astype(bool),
        nodes["value"][:, None],
        output,
        {node: points(bits_set(sets[nodes["bitset_idx"][node]])) for node in categorical},
    )


def _both(family: str) -> tuple[type, type]:
    return getattr(ensembles, f"{family}Classifier"), getattr(ensembles, f"{family}Regressor")


_READERS: list[tuple[tuple[type, ...], Callable[[Any, Ensemble], Ensemble]]] = [
    (
        (BaseDecisionTree, *_both("RandomForest"), *_both("ExtraTrees"), *_both("Bagging")),
        _averaged,
    ),
    ((ensembles.AdaBoostClassifier,), _adaboost),
    ((ensembles.IsolationForest,), _isolation_forest),
    (_both("GradientBoosting"), _gradient_boosting),
    (_both("HistGradientBoosting"), _histogram_boosting),
]
