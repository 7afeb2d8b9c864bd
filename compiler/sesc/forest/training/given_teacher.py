"""A user's own model as the teacher: a forest, the path of one, or a fitted estimator."""

from collections.abc import Callable, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sesc.diagnostics import Place, SescError, Source
from sesc.forest.inputs import raw_rows, typed_rows
from sesc.forest.ir import Feature, Label
from sesc.forest.links import probabilities
from sesc.forest.model import ForestModel
from sesc.forest.text.reader import forests_in
from sesc.forest.training.problem import Array, Problem
from sesc.forest.training.teachers import Teacher, reweighted
from sesc.forest.types import Floats
from sesc.optional import require


def given_teacher(model: Any, problem: Problem, features: Sequence[Feature]) -> Teacher:
    """Its labels are followed; or, where classes are weighted, its probabilities."""
    if isinstance(model, str | PathLike):
        forests, _ = forests_in(Source.read(Path(model)))
        if len(forests) != 1:
            message = "a teacher's file must hold one forest"
            raise SescError(message, Place(str(model)), code="unsuitable-teacher")
        model = ForestModel(forests[0])
    classes = problem.classes
    known = model.classes if isinstance(model, ForestModel) else getattr(model, "classes_", ())
    if bool(len(known)) != bool(classes) or not set(known) <= set(classes):
        wanted = "classifier of the same classes" if classes else "regressor"
        raise SescError(f"the teacher must be a fitted {wanted}", code="unsuitable-teacher")
    weighted = bool((problem.weights != problem.row_weights).any())
    ask = (_asking_forest if isinstance(model, ForestModel) else _asking_estimator)(
        model, features, weighted
    )
    if not classes:
        return lambda rows: np.asarray(ask(rows), np.float64).reshape(-1, 1)
    index: dict[Label, int] = {label: number for number, label in enumerate(classes)}
    if not weighted:
        return lambda rows: np.eye(len(classes))[[index[label] for label in ask(rows)]]
    spread = np.eye(len(classes))[[index[label] for label in known]]
    given, true = (np.bincount(problem.labels, w) for w in (problem.weights, problem.row_weights))
    return lambda rows: reweighted(ask(rows) @ spread, given / true.clip(1e-300))


def _asking_estimator(
    model: Any, features: Sequence[Feature], for_chances: bool
) -> Callable[[Floats], Array]:
    method = "predict_proba" if for_chances else "predict"
    if not hasattr(model, method):
        raise SescError(f"the teacher has no {method}", code="unsuitable-teacher")

    if hasattr(model, "feature_names_in_"):
        require("pandas", "a teacher that was fitted to a data frame")

    def ask(rows: Floats) -> Array:
        raw: Any = raw_rows(features, rows.astype(np.float64))
        if any(feature.categories for feature in features):
            codes, raw = raw, raw.astype(object)
            for number, feature in enumerate(features):
                if feature.categories:
                    raw[:, number] = _looked_up(codes[:, number], feature.categories.values)
        if hasattr(model, "feature_names_in_"):
            names = [feature.name for feature in features]
            raw = import_module("pandas").DataFrame(raw, columns=names)
            raw = raw.infer_objects()[_present(list(model.feature_names_in_), features)]
        return np.asarray(getattr(model, method)(raw))

    return ask


def _asking_forest(
    model: ForestModel, features: Sequence[Feature], for_chances: bool
) -> Callable[[Floats], Array]:
    """Invented values may lie off the grid of the teacher's types, so it takes the nearest."""
    column = {feature.name: number for number, feature in enumerate(features)}
    order = [column[name] for name in _present(model.feature_names, features)]
    lenient = [feature._replace(rounded=True) for feature in model.forest.features]
    for own, number in zip(lenient, order, strict=True):
        if bool(own.categories) != bool(features[number].categories):
            message = f"{own.name!r} is a category to only one of the teacher and the table"
            raise SescError(message, code="unsuitable-teacher")

    def ask(rows: Floats) -> Array:
        raw = raw_rows(features, rows.astype(np.float64))[:, order]
        for own, number, values in zip(lenient, order, raw.T, strict=True):
            if own.categories and (ours := features[number].categories):
                theirs = {value: code for code, value in enumerate(own.categories.values)}
                values[:] = _looked_up(values, [theirs.get(v, len(theirs)) for v in ours.values])
            elif not own.scaling:
                values[:] = values.clip(own.type.lowest, own.type.highest)
        typed = typed_rows(lenient, raw)
        if for_chances:
            return probabilities(model.forest, model.predictor.totals(typed))
        return model.answers(typed)

    return ask


def _present(names: list[str], features: Sequence[Feature]) -> list[str]:
    for name in sorted(set(names) - {feature.name for feature in features}):
        message = f"the teacher reads {name!r}, which is no feature here"
        raise SescError(message, code="unsuitable-teacher")
    return names


def _looked_up(codes: Floats, values: Sequence[Label]) -> Array:
    return np.array([*values, np.nan], object)[np.nan_to_num(codes, nan=-1).astype(np.intp)]
