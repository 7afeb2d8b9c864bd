"""Picks the reader for one of scikit-learn's estimators, and unwraps those that hold others."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from sesc.forest.importers.ensemble import (
    Ensemble,
    Library,
    Runner,
    plain_labels,
    unfitted,
    unsupported,
)
from sesc.forest.importers.libraries import estimator_library
from sesc.forest.importers.scikit.calibrated import with_calibration, with_threshold
from sesc.forest.importers.scikit.combining import by_voting, one_against_rest
from sesc.forest.importers.scikit.known import require_known_settings
from sesc.forest.importers.scikit.pipelines import fold_steps
from sesc.forest.importers.scikit.trees import feature_names, read_trees
from sesc.forest.ir import Link, RowKind

Reader = Callable[[Any], Ensemble]
ReaderForRows = Callable[[Any, RowKind | None], Ensemble]

_THRESHOLDS = FixedThresholdClassifier, TunedThresholdClassifierCV
_WRAPPERS = (
    *_THRESHOLDS,
    *(CalibratedClassifierCV, OneVsRestClassifier, TransformedTargetRegressor),
    *(VotingClassifier, VotingRegressor),
)
_TARGET_LINKS: dict[Any, Link] = {np.exp: "log", np.expm1: "log1p"}


def read_estimator(model: Any, read_for: ReaderForRows, rows: RowKind | None) -> Ensemble:
    """`read_for` reads an inner model, of any library. By default, `rows` are as in training."""

    def read(inner: Any) -> Ensemble:
        return read_for(inner, rows)

    if isinstance(model, FrozenEstimator):
        return read(model.estimator)
    if hasattr(model, "best_estimator_"):
        return read(model.best_estimator_)
    if isinstance(model, Pipeline):
        return _pipeline(model, read_for, rows)
    if isinstance(model, RFE) and hasattr(model, "estimator_"):
        return read(Pipeline([("selector", model), ("model", model.estimator_)]))
    if not isinstance(model, _WRAPPERS):
        return read_trees(model)
    require_known_settings(model)
    try:
        check_is_fitted(
            getattr(model, "estimator_", model.estimator)
            if isinstance(model, _THRESHOLDS)
            else model
        )
    except NotFittedError:
        raise unfitted(model) from None
    ensemble = _unwrapped(model, read)
    # A wrapper copies the names from some member, and LightGBM has changed their spaces.
    parts = [model, *getattr(model, "estimators_", ())]
    parts = [part for part in parts if hasattr(part, "feature_names_in_")]
    named = max(parts, key=lambda part: "".join(part.feature_names_in_).count(" "), default=None)
    same_trees = isinstance(model, (*_THRESHOLDS, CalibratedClassifierCV)) and ensemble.voting

    def library() -> Library:
        inner = ensemble.library()
        whole = estimator_library(model)
        if isinstance(inner, str):
            return whole
        names = inner.names if named is None else named.feature_names_in_
        return whole._replace(names=names, part=inner.part if same_trees else None)

    return replace(
        ensemble,
        features=ensemble.features if named is None else feature_names(named),
        classes=plain_labels(model.classes_) if ensemble.classes else (),
        library=library,
    )


def _unwrapped(model: Any, read: Reader) -> Ensemble:
    if isinstance(model, _THRESHOLDS):
        inner = getattr(model, "estimator_", model.estimator)
        return with_threshold(model, inner, read(inner))
    if isinstance(model, CalibratedClassifierCV):
        return with_calibration(model, [read(f.estimator) for f in model.calibrated_classifiers_])
    if isinstance(model, TransformedTargetRegressor):
        base, step = read(model.regressor_), model.transformer_
        plain = type(step) is FunctionTransformer and not step.inv_kw_args and not base.link
        if not plain or step.inverse_func not in (None, *_TARGET_LINKS):
            raise unsupported("this transform of the target", "sesc undoes np.log and np.log1p")
        return replace(base, link=_TARGET_LINKS.get(step.inverse_func))
    members = list(map(read, model.estimators_))
    combine = one_against_rest if isinstance(model, OneVsRestClassifier) else by_voting
    return combine(model, members)


def _pipeline(model: Any, read_for: ReaderForRows, rows: RowKind | None) -> Ensemble:
    require_known_settings(model)
    *steps, last = (step for _, step in model.steps)
    if not steps:
        return read_for(last, rows)

    folded = _libraries_behind(steps, fold_steps(steps, partial(read_for, last), rows))
    if type(model).predict is Pipeline.predict:
        return folded

    def library() -> Library | str:
        found = folded.library()
        return found if isinstance(found, str) else found._replace(run=estimator_library(model).run)

    return replace(folded, library=library)


def _libraries_behind(steps: Sequence[Any], ensemble: Ensemble) -> Ensemble:
    """The ensemble whose library, and each member's, first puts its rows through the steps."""

    def in_front(run: Runner) -> Runner:
        def run_all(table: Any) -> Any:
            for step in steps:
                table = step.transform(table) if hasattr(step, "transform") else table
            return run(table)

        return run_all

    def library() -> Library | str:
        found = ensemble.library()
        if isinstance(found, str):
            return found
        names = next((s.feature_names_in_ for s in steps if hasattr(s, "feature_names_in_")), None)
        part = found.part
        return Library(
            found.name, in_front(found.run), names, part and (lambda s: in_front(part(s)))
        )

    members = (m._replace(ensemble=_libraries_behind(steps, m.ensemble)) for m in ensemble.members)
    return replace(ensemble, library=library, members=tuple(members))
