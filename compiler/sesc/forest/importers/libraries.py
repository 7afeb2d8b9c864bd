"""Runs a model in its own library."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from sesc.forest.importers.columns import Indices, Vocabulary
from sesc.forest.importers.ensemble import Answers, Library, plain_labels
from sesc.forest.ir import Label

_TITLES = {
    "catboost": "CatBoost",
    "lightgbm": "LightGBM",
    "onnxruntime": "ONNX Runtime",
    "sklearn": "scikit-learn",
    "xgboost": "XGBoost",
}


def imported(package: str) -> Any:
    """A library that sesc does not depend on."""
    return import_module(package)


def title(package: str) -> str:
    return f"{_TITLES[package]} {imported(package).__version__}"


def not_installed(package: str) -> str:
    return f"{package} is not installed"


def cannot_load(package: str, error: Exception) -> str:
    return f"{title(package)} cannot load it: {first_line(error)}"


def first_line(error: Exception) -> str:
    return (str(error).strip().partition("\n")[0] or type(error).__name__)[:200]


def estimator_library(model: Any, package: str = "sklearn") -> Library:
    """A model with scikit-learn's methods."""
    names = getattr(model, "feature_names_in_", None)
    return Library(title(package), lambda table: estimator_answers(model, table), names)


def estimator_answers(model: Any, table: Any) -> Answers:
    predicted = np.asarray(model.predict(table))
    if not hasattr(model, "classes_"):
        return Answers(None, predicted.ravel().astype(np.float64))
    # XGBoost gives a flag for each class, where two have a softmax.
    labels = predicted.argmax(axis=1) if predicted.shape[1:] == (2,) else predicted
    chances = model.predict_proba(table) if hasattr(model, "predict_proba") else None
    return Answers(positions(labels, model.classes_), chances)


def positions(labels: Any, classes: Iterable[Any]) -> Indices:
    """The index of each label among the classes, or -1."""
    index = {label: at for at, label in enumerate(plain_labels(classes))}
    distinct, which = np.unique(np.ravel(labels), return_inverse=True)
    return np.array([index.get(label, -1) for label in plain_labels(distinct)], np.intp)[which]


def two_chances(second: Any) -> Any:
    return np.column_stack([1 - second, second])


def objects(values: Sequence[Any], blank: float | None = np.nan) -> Vocabulary:
    """Categories that a library takes as they are."""
    originals = dict(zip(plain_labels(values), values, strict=True))

    def column_of(cells: list[Any]) -> Any:
        numbers = all(isinstance(value, int | float) for value in {*originals, *cells, blank})
        return np.array([originals.get(cell, cell) for cell in cells], None if numbers else object)

    return Vocabulary(originals, column_of, blank)


def pandas_categories(values: Sequence[Label], dtype: str | None = None) -> Vocabulary:
    """Categories that a library takes only as a pandas column of that type."""
    known = dict.fromkeys(values)

    def column_of(cells: list[Any]) -> Any:
        import pandas as pd

        every = {**known, **{cell: None for cell in cells if cell == cell}}
        codes = {cell: code for code, cell in enumerate(every)}
        index = pd.Index(list(every), dtype)
        return pd.Categorical.from_codes([codes.get(cell, -1) for cell in cells], index)

    return Vocabulary(known, column_of, framed=True)


def codes_for(values: Sequence[Label]) -> Vocabulary:
    """Categories of which a library knows only the positions."""
    codes = {value: code for code, value in enumerate(values)}
    return Vocabulary(codes, lambda cells: np.array([codes.get(cell, np.nan) for cell in cells]))
