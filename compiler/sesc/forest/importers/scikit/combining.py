"""Reads the wrappers that make one answer from several models: voting, and one against the rest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any, Literal

import numpy as np
from scipy.optimize import LinearConstraint, milp
from sklearn.dummy import DummyClassifier
from sklearn.multiclass import OneVsRestClassifier

from sesc.forest.importers.ensemble import Ensemble, Member, unsupported
from sesc.forest.importers.members import added, of_members, probabilities_of, reweighted
from sesc.forest.importers.stages import Winner
from sesc.forest.types import Floats

# Every way of parting this many voters between two classes can be tried.
_MOST_VOTERS_WEIGHED = 8
_LEVEL = 2.0**-24


def by_voting(model: Any, members: Sequence[Ensemble]) -> Ensemble:
    given = model.weights if model.weights is not None else [1] * len(model.estimators)
    kept = [w for w, (_, each) in zip(given, model.estimators, strict=True) if each != "drop"]
    weights, kinds = np.array(kept, float), [type(each).__name__ for each in model.estimators_]
    hard = getattr(model, "voting", None) == "hard"
    if len(members) == 1:
        return members[0] if hard else replace(members[0], rule=None, ties="first")
    if members[0].classes and (weights.min() < 0 or not weights.any()):
        raise unsupported("voting with a weight below 0, or with no weight at all,")
    if hard:
        return _by_labels(members, weights)
    weights /= weights.sum()
    for kind, member in zip(kinds, members, strict=True):
        _check_voter(kind, member)
    if members[0].classes:
        if not all(member.voting and not member.calibration for member in members):
            parts = zip(map(probabilities_of, members), weights.tolist(), strict=True)
            return of_members([part._replace(weight=weight) for part, weight in parts])
        sizes = np.array([len(member.trees) for member in members])
        weights *= sizes.sum() / sizes
    identity = np.eye(len(members[0].intercepts))
    return added([reweighted(m, identity * w) for m, w in zip(members, weights, strict=True)])


def _by_labels(members: Sequence[Ensemble], weights: Floats) -> Ensemble:
    """A single tree's label is a matter of its leaf alone, so it needs no group."""
    weights = _as_they_compare(weights)
    pairs = list(zip(members, weights.tolist(), strict=True))
    if all(len(m.trees) == 1 and m.voting and not (m.rule or m.calibration) for m in members):
        hardened = [replace(m, trees=[m.trees[0].hardened().times(w)]) for m, w in pairs]
        return replace(added(hardened), voting=bool((weights == 1).all()), counts_exactly=True)
    voters = [Member(m, (Winner("last" if m.rule else m.ties),), w) for m, w in pairs]
    return replace(of_members(voters), counts_exactly=True)


def _as_they_compare(weights: Floats) -> Floats:
    """Weights whose exact sums compare as the library's do, to which 0.1 + 0.2 beats 0.3."""
    if len(weights) > _MOST_VOTERS_WEIGHED or (weights == weights.round()).all():
        return weights
    sides = np.array(list(product((1, 0, -1), repeat=len(weights))))
    ours, theirs = (np.cumsum(weights * (sides == side), axis=1)[:, -1] for side in (1, -1))
    level = np.isclose(ours, theirs, rtol=_LEVEL, atol=0)
    if (ours == theirs)[level].all():
        return weights
    order = LinearConstraint(
        sides, np.where(ours < theirs, -np.inf, ours > theirs), np.where(ours == theirs, 0, np.inf)
    )
    found = milp(np.ones(len(weights)), constraints=order, integrality=1)
    return np.asarray(found.x.round()) if found.success else weights


def _check_voter(kind: str, member: Ensemble) -> None:
    if not member.classes and member.link:
        hint = f"its answer is not the sum of its trees, since it has a {member.link} link"
        raise unsupported(f"voting by this {kind}", hint)
    if member.classes and member.link in (None, "sigmoid"):
        raise unsupported(f"soft voting by this {kind}", "its probabilities do not add up to 1")


def one_against_rest(model: Any, members: Sequence[Ensemble]) -> Ensemble:
    kind, first = type(model.estimators_[0]).__name__, members[0]
    if model.multilabel_:
        raise unsupported("a OneVsRestClassifier of several labels a row")
    if len(members) == 1 and first.link:
        rule = (lambda chances, _: chances[1] > 0.5) if first.calibration else None
        return replace(first, rule=rule, ties="first")
    if any(m.calibration or m.members or not (m.voting or m.link == "softmax") for m in members):
        raise unsupported(f"one against the rest with this {kind}")
    trees = np.mean([len(member.trees) for member in members])
    placed = []
    for output, member in enumerate(members):
        matrix = np.zeros((2, len(members)))
        matrix[:, output] = (0, trees / len(member.trees)) if member.voting else (-1, 1)
        placed.append(reweighted(member, matrix))
    return replace(
        added(placed),
        link="shares" if first.voting else "sigmoid shares",
        ties=_ties_among_rest(),
        voting=False,
        counts_exactly=first.counts_exactly,
    )


@cache
def _ties_among_rest() -> Literal["first", "last"]:
    """This has changed between versions of scikit-learn."""
    model = OneVsRestClassifier(DummyClassifier()).fit([[0]] * 3, [0, 1, 2])
    return "last" if model.predict([[0]])[0] else "first"
