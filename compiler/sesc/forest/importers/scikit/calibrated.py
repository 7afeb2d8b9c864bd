"""Reads CalibratedClassifierCV, and the wrappers that move a classifier's threshold."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier

from sesc.forest.importers.ensemble import Ensemble, require_known, unsupported
from sesc.forest.importers.members import OLD_CLIP, calibrated, of_members, reweighted
from sesc.forest.importers.scikit import private
from sesc.forest.ir import Calibration


def with_calibration(model: Any, bases: Sequence[Ensemble]) -> Ensemble:
    """One calibrated model needs no group, where its label is still that of a sum of trees."""
    folds = model.calibrated_classifiers_
    if any(not base.link or len(base.classes) != len(model.classes_) for base in bases):
        raise unsupported(f"calibrating this {type(folds[0].estimator).__name__}")
    found = list(map(_calibrations, folds, bases))
    if len(folds) == 1 and (plain := _without_groups(bases[0], found[0])):
        return plain
    members = map(calibrated, bases, found)
    return of_members([member._replace(weight=1 / len(folds)) for member in members])


def _calibrations(fitted: Any, base: Ensemble) -> list[Calibration]:
    """One, or else one for each of more than two classes, whose "lead" is then its own total."""
    require_known([fitted.method], ("sigmoid", "isotonic", "temperature"), "the calibration method")
    by_logit = _takes_logits()
    by_decision = hasattr(fitted.estimator, "decision_function") and not by_logit
    if by_decision and base.link == "shares":
        raise unsupported(f"calibrating the decisions of this {type(fitted.estimator).__name__}")
    # A library's probabilities are float32 if its sums are.
    clip = float(np.finfo(np.float32 if base.roundoff > 2.0**-40 else np.float64).eps)
    if fitted.method == "temperature":
        power, clip = float(fitted.calibrators[0].beta_), clip if by_logit else OLD_CLIP
        if by_decision:
            power, clip = power * base.decision * (2 if len(base.classes) == 2 else 1), 0.0
        return [Calibration("probabilities", power, clip=clip)]
    unit = base.decision if by_decision else 1
    blank = Calibration("lead" if by_decision else "probability")
    if fitted.method == "isotonic":
        return [blank._replace(points=_points(each, unit)) for each in fitted.calibrators]
    if by_logit:
        blank = Calibration("logit", clip=clip)
    return [
        blank._replace(slope=0.0 - float(each.a_) * unit, offset=-float(each.b_))
        for each in fitted.calibrators
    ]


def _points(isotonic: Any, unit: float) -> tuple[tuple[float, float], ...]:
    xs, ys = isotonic.X_thresholds_.astype(float), isotonic.y_thresholds_.astype(float).clip(0, 1)
    return tuple(zip((xs / unit).tolist(), np.maximum.accumulate(ys).tolist(), strict=True))


def _without_groups(base: Ensemble, calibrations: Sequence[Calibration]) -> Ensemble | None:
    first = calibrations[0]
    base = replace(base, rule=None, ties="first", counts_exactly=False)
    if base.calibration:
        return None
    if first.of == "probabilities":
        return replace(base, calibration=first) if first.clip or base.link == "softmax" else None
    if len(base.classes) == 2:
        rising = replace(base, calibration=first, rule=lambda chances, _: chances[1] > chances[0])
        return rising if first.slope >= 0 else None
    if first.points or not (first.of == "lead" or (first.of == "probability" and base.voting)):
        return None
    # The greatest sigmoid has the greatest argument, which is here a sum of trees.
    unit = 1 if first.of == "lead" else 1 / len(base.trees)
    scaled = reweighted(base, np.diag([each.slope * unit for each in calibrations]))
    intercepts = np.add(scaled.intercepts, [each.offset for each in calibrations]).tolist()
    return replace(scaled, intercepts=intercepts, link="sigmoid shares", voting=False, decision=1.0)


@cache
def _takes_logits() -> bool:
    """From 1.10, scikit-learn calibrates a probability's logit, and never a decision function."""
    rows, labels = np.arange(8.0)[:, None], [0, 0, 0, 0, 1, 1, 1, 1]
    base = DecisionTreeClassifier().fit(rows, labels)
    model = CalibratedClassifierCV(FrozenEstimator(base), cv=2).fit(rows, labels)
    (curve,) = model.calibrated_classifiers_[0].calibrators
    plain = curve.predict(base.predict_proba(rows)[:, 1])
    return not np.allclose(plain, model.predict_proba(rows)[:, 1])


def with_threshold(model: Any, inner: Any, base: Ensemble) -> Ensemble:
    """The positive class wins if its probability or decision function reaches the threshold."""
    method = model.response_method
    by_decision = method == "decision_function" or not hasattr(inner, "predict_proba")
    if len(base.classes) != 2 or base.link not in (
        ("softmax",) if by_decision else ("softmax", "shares")
    ):
        raise unsupported(f"a threshold on this {type(inner).__name__}")
    if hasattr(model, "best_threshold_"):
        bar, positive = float(model.best_threshold_), private.tuned_positive_label(model)
    else:
        usual = 0.0 if by_decision else 0.5
        bar, positive = usual if model.threshold == "auto" else model.threshold, model.pos_label
    second = positive is None or positive == model.classes_[1]

    def rule(chances: Sequence[float], lead: float) -> bool:
        score = (
            lead * base.decision * (1 if second else -1) if by_decision else chances[int(second)]
        )
        return bool((score >= bar) == second)

    return replace(base, rule=rule)
