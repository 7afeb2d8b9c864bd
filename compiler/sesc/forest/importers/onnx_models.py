"""Reads an ONNX graph that is one tree ensemble, with the meaning that ONNX Runtime gives it."""

import os
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

from sesc.forest.importers import libraries
from sesc.forest.importers.columns import TO_FLOAT32, Column
from sesc.forest.importers.ensemble import (
    Answers,
    Ensemble,
    Library,
    by_margin,
    damaged,
    plain_labels,
    unsupported,
)
from sesc.forest.importers.onnx_graphs import Inputs, attributes_of, outputs_of
from sesc.forest.importers.onnx_trees import Attributes, indexed_trees, listed_trees
from sesc.forest.ir import Link

_OF_NODES = [
    *(f"nodes_{part}" for part in ("falsenodeids", "featureids", "hitrates", "modes")),
    *("nodes_missing_value_tracks_true", "nodes_truenodeids", "post_transform"),
]
_LISTED = [*_OF_NODES, "base_values", "nodes_nodeids", "nodes_treeids", "nodes_values"]
_OF_LEAVES = "ids", "nodeids", "treeids", "weights"
_ATTRIBUTES = {
    "TreeEnsembleClassifier": [
        *_LISTED,
        *(f"class_{part}" for part in _OF_LEAVES),
        *("classlabels_int64s", "classlabels_strings"),
    ],
    "TreeEnsembleRegressor": [
        *_LISTED,
        *(f"target_{part}" for part in _OF_LEAVES),
        *("aggregate_function", "n_targets"),
    ],
    "TreeEnsemble": [
        *_OF_NODES,
        *("aggregate_function", "leaf_targetids", "leaf_weights", "membership_values", "n_targets"),
        *("nodes_falseleafs", "nodes_splits", "nodes_trueleafs", "tree_roots"),
    ],
}
_LINKS: dict[str, Link] = {"SOFTMAX": "softmax", "LOGISTIC": "sigmoid"}
_ROUNDOFF = 2.0**-24


def read_onnx(data: bytes) -> Ensemble:
    try:
        graph = onnx.load_model_from_string(data).graph
    except DecodeError as error:
        raise damaged(str(error)) from None
    operators = [node for node in graph.node if node.op_type in _ATTRIBUTES]
    if len(operators) != 1:
        raise unsupported(f"an ONNX graph of {len(operators)} tree ensembles", "sesc reads one")
    (operator,) = operators
    answer, scores = outputs_of(graph, operator)
    inputs = Inputs(graph)
    columns = inputs.columns(operator.input[0])
    unread = set(range(len(inputs.names))) - {column.feature for column in columns}
    columns += [Column(feature, (TO_FLOAT32,)) for feature in sorted(unread)]
    empty = Ensemble(inputs.names, (), (), (), columns, roundoff=_ROUNDOFF)
    read = _classifier if operator.op_type == "TreeEnsembleClassifier" else _regressor
    ensemble = read(attributes_of(operator, _ATTRIBUTES[operator.op_type]), empty)
    if ensemble.classes and not scores:
        ensemble = replace(ensemble, link=None)
    wanted = [answer, scores] if ensemble.link and scores else [answer]
    return replace(ensemble, library=lambda: _library(data, inputs, wanted, ensemble))


def _regressor(attributes: Attributes, empty: Ensemble) -> Ensemble:
    if int(attributes.get("n_targets", 1)) != 1:
        raise unsupported("an ONNX tree ensemble with several targets")
    if (transform := str(attributes.get("post_transform", 0))) not in ("NONE", "0"):
        raise unsupported(f"an ONNX regressor with the post_transform {transform}")
    aggregate = str(attributes.get("aggregate_function", 1))
    if aggregate not in ("SUM", "1", "AVERAGE", "0"):
        raise unsupported(f"the ONNX aggregate_function {aggregate}")
    indexed = "tree_roots" in attributes
    trees = indexed_trees(attributes) if indexed else listed_trees(attributes, "target", 1)
    if aggregate in ("AVERAGE", "0"):
        trees = [tree.times(1 / len(trees)) for tree in trees]
    return replace(empty, trees=trees, intercepts=list(attributes.get("base_values", [0.0])))


def _classifier(attributes: Attributes, empty: Ensemble) -> Ensemble:
    labels = attributes.get("classlabels_strings", attributes.get("classlabels_int64s", ()))
    classes, weights = plain_labels(labels), attributes["class_weights"]
    trees = listed_trees(attributes, "class", len(classes))
    intercepts = list(attributes.get("base_values", [0.0] * len(classes)))
    transform = str(attributes.get("post_transform", "NONE"))
    shared = transform == "NONE" and weights.min() >= 0 and not any(intercepts)
    # Equal weights are whole votes, which the trees then count without rounding.
    votes = shared and len(np.unique(weights[weights != 0])) == 1
    unit = float(weights.max()) if votes else 1.0
    trees = [replace(tree, values=tree.values / unit) for tree in trees]
    ensemble = replace(empty, classes=classes, trees=trees, intercepts=intercepts)
    scored = np.unique(attributes["class_ids"])
    if len(classes) != 2 or len(scored) != 1:
        sums = np.array([np.sort(t.values[t.yes < 0].sum(axis=1))[[0, -1]] for t in trees])
        whole = shared and np.allclose(sums.sum(axis=0) * unit, 1)
        return replace(ensemble, link="shares" if whole else _LINKS.get(transform))
    # One score stands for both classes: a margin if any weight is negative, else a probability.
    trees = [replace(tree, values=tree.values[:, scored]) for tree in trees]
    start = intercepts[-1] if scored[0] else intercepts[0]
    if not shared:
        bar, logistic = 0.5 * (weights.min() >= 0), weights.min() < 0 and transform == "LOGISTIC"
        ensemble = by_margin(replace(ensemble, trees=trees, intercepts=[start - bar]))
        return replace(ensemble, link="softmax" if logistic else None)
    whole = round(1 / unit) if abs(round(1 / unit) * unit - 1) <= _ROUNDOFF else 1 / unit
    trees = [replace(tree, values=tree.values * [-1, 1]) for tree in trees]
    ensemble = replace(ensemble, trees=trees, intercepts=[whole, 0.0], link="shares")
    if not votes:
        return ensemble
    # The most votes whose float32 sum is not above a half settles how a tie falls.
    half = int((np.cumsum(np.full(len(trees), unit, np.float32)) <= 0.5).sum())
    if half == whole // 2:
        return ensemble
    return replace(ensemble, rule=lambda _, lead: lead > 2 * half + 1 - whole)


def _library(data: bytes, inputs: Inputs, wanted: list[Any], ensemble: Ensemble) -> Library | str:
    if not find_spec("onnxruntime"):
        return libraries.not_installed("onnxruntime")
    # By default it sends its maker reports of the models that it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    runtime = libraries.imported("onnxruntime")
    options = runtime.SessionOptions()
    # With more threads, the order of its sums and so the fall of a tie vary with the batch.
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = runtime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no base class.
        return libraries.cannot_load("onnxruntime", error)

    def run(table: Any) -> Answers:
        batches = [session.run(wanted, feed) for feed in inputs.feeds(np.asarray(table))]
        said = np.concatenate([np.ravel(batch[0]) for batch in batches])[: len(table)]
        if not ensemble.classes:
            return Answers(None, said.astype(np.float64))
        rows = [row for batch in batches for scores in batch[1:] for row in scores][: len(table)]
        chances = [[r[c] for c in ensemble.classes] if isinstance(r, dict) else r for r in rows]
        scores = np.array(chances, np.float64) if rows else None
        return Answers(libraries.positions(said, ensemble.classes), scores)

    return Library(libraries.title("onnxruntime"), run)
