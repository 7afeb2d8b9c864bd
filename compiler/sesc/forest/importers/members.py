"""Ensembles made of others: the mean of their probabilities, or a vote among their labels."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from sesc.forest.importers.columns import Column
from sesc.forest.importers.ensemble import Ensemble, Member, SourceTree
from sesc.forest.importers.stages import (
    Behind,
    Chain,
    Complement,
    Function,
    Mapped,
    Shared,
    Stage,
    then_mapped,
)
from sesc.forest.ir import Calibration
from sesc.forest.types import Floats

# Before 1.10, scikit-learn adds this to a probability before it takes the logarithm.
OLD_CLIP = 1e-12
_SIGMOID = Function(expit)


def reweighted(ensemble: Ensemble, matrix: Floats) -> Ensemble:
    """The ensemble whose totals are this one's times a matrix. It has no members."""
    trees = []
    for tree in ensemble.trees:
        rows = matrix[tree.output : tree.output + tree.values.shape[1]]
        used = np.flatnonzero(rows.any(axis=0)).tolist() or [0]
        values = tree.values @ rows[:, used[0] : used[-1] + 1]
        trees.append(replace(tree, values=values, output=used[0]))
    return replace(ensemble, trees=trees, intercepts=(ensemble.intercepts @ matrix).tolist())


def added(parts: Sequence[Ensemble]) -> Ensemble:
    """The ensemble whose totals are the sums of some others'."""
    places: dict[Column, int] = {}
    trees: list[SourceTree] = []
    for part in parts:
        moved = np.array([places.setdefault(column, len(places)) for column in part.columns])
        trees += [replace(t, column=moved[np.where(t.yes < 0, 0, t.column)]) for t in part.trees]
    return replace(
        parts[0],
        trees=trees,
        intercepts=np.sum([part.intercepts for part in parts], axis=0).tolist(),
        columns=list(places),
        rule=None,
        ties="first",
        counts_exactly=False,
        roundoff=max(part.roundoff for part in parts),
        companies=frozenset().union(*(part.companies for part in parts)),
    )


def of_members(members: Sequence[Member]) -> Ensemble:
    """The ensemble whose totals are the members' results, each times its weight."""
    whole = added([member.ensemble for member in members])
    # A mean of means is one mean.
    direct = [
        inner._replace(weight=inner.weight * member.weight) if not member.stages else member
        for member in members
        for inner in (member.ensemble.members if not member.stages else [member])
    ]
    return replace(
        whole,
        members=tuple(direct),
        intercepts=[0.0] * len(whole.intercepts),
        link="shares",
        calibration=None,
        voting=False,
        decision=1.0,
    )


def probabilities_of(ensemble: Ensemble) -> Member:
    """The stages that give what the model's `predict_proba` does."""
    if ensemble.calibration:
        return calibrated(replace(ensemble, calibration=None), [ensemble.calibration])._replace(
            ensemble=_by_lead(ensemble)
        )
    count, link = len(ensemble.classes), ensemble.link
    stages: tuple[Stage, ...]
    if ensemble.members:
        stages = ()
    elif link == "shares" and not ensemble.voting:
        stages = (Shared(),)
    elif link == "softmax" and count > 2:
        stages = _softmax(count, 1.0)
    elif link in ("sigmoid", "sigmoid shares"):
        stages = Mapped(((_SIGMOID,),) * count), *[Shared()] * (link != "sigmoid")
    else:
        votes = len(ensemble.trees)
        chain = (Function(lambda x: x / votes) if link == "shares" else _SIGMOID,)
        stages = _of_second((), chain) if count == 2 else (Mapped((chain,) * count),)
    return Member(_by_lead(ensemble), stages)


def calibrated(ensemble: Ensemble, calibrations: Sequence[Calibration]) -> Member:
    """There is one calibration, or else one for each of more than two classes."""
    first, count = calibrations[0], len(ensemble.classes)
    if first.of == "probabilities" and count == 2:
        first = first._replace(of="logit" if first.clip else "lead")
    by_totals = first.of == "lead" or (first.of == "probabilities" and not first.clip)
    plain = Member(_by_lead(ensemble), ()) if by_totals else probabilities_of(ensemble)
    if count == 2:
        stages = _of_second(plain.stages, _chain(first))
    elif first.of != "probabilities":
        stages = *then_mapped(plain.stages, [*map(_chain, calibrations)]), Shared()
    elif by_totals:
        stages = _softmax(count, first.slope)
    else:
        power = Function(lambda p: _held(p, first.clip) ** first.slope, [first.clip])
        stages = *then_mapped(plain.stages, [(power,)] * count), Shared(count**-first.slope)
    return plain._replace(stages=stages)


def _by_lead(ensemble: Ensemble) -> Ensemble:
    """Of two classes under a softmax, the first has a total of 0 and the second has its lead."""
    if len(ensemble.classes) != 2 or ensemble.link != "softmax":
        return ensemble
    return reweighted(ensemble, np.array([[0.0, -1.0], [0.0, 1.0]]))


def _of_second(stages: Sequence[Stage], chain: Chain) -> tuple[Stage, ...]:
    return *then_mapped(stages, [(), chain]), Complement()


def _softmax(count: int, power: float) -> tuple[Stage, ...]:
    return Behind(), Mapped(((Function(lambda x: np.exp(power * x)),),) * count), Shared(1.0)


def _held(chance: Floats, clip: float) -> Floats:
    return chance.clip(0) + clip if clip == OLD_CLIP else chance.clip(clip, 1 - clip)


def _chain(calibration: Calibration) -> Chain:
    of, slope, offset, points, clip = calibration
    xs, ys = np.array(points).reshape(-1, 2).T

    def logit(chance: Floats) -> Floats:
        return np.asarray(np.log(_held(chance, clip)) - np.log(_held(1 - chance, clip)))

    curve = Function(lambda x: np.interp(x, xs, ys), xs.tolist())
    last = curve if points else Function(lambda x: expit(slope * x + offset))
    if of != "logit":
        return (last,)

    def held_lead(lead: Floats) -> Floats:
        return np.asarray(np.log(_held(expit(lead), clip)) - np.log(_held(expit(-lead), clip)))

    most = math.log((1 - clip) / clip)
    return Function(logit, [clip, 1 - clip], (_SIGMOID, Function(held_lead, [-most, most]))), last
