"""Rounds a library's leaf values to whole-number scores: the one rounding that a model meets."""

import math
from decimal import ROUND_UP, Context
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import SescError
from sesc.forest.importers.ensemble import Ensemble, Member
from sesc.forest.importers.stages import Behind, Bounds, Complement, Winner
from sesc.forest.ir import MOST_SCORE
from sesc.forest.types import Floats

PRECISION_BITS = 24
# What a library does besides adding: it weights leaves, averages, and works out the intercept.
_OTHER_ROUNDINGS = 4
# Of a mean of probabilities, so that the gap between two is good to the precision.
_MEAN_TOLERANCE = 2.0 ** -(PRECISION_BITS + 2)
# Curves are fitted in float64, which can show no smaller error than this.
_LEAST_TOLERANCE = 2.0**-44
_STEPS_IN_A_TOLERANCE = 32


class Scores(NamedTuple):
    """For each tree, a row of scores for each of its leaves in order.

    `error` bounds the distance of any total / scale from the library's own sum.
    """

    leaves: list[npt.NDArray[np.int64]]
    intercepts: tuple[int, ...]
    scale: int
    error: float
    members: tuple["MemberScores", ...] = ()


class MemberScores(NamedTuple):
    """For each of a member's stages, the error that it may add and the scale of its result.

    A stage that keeps the scale that it is given has None.
    """

    scores: Scores
    tolerances: list[float]
    scales: list[int | None]


def round_scores(ensemble: Ensemble, tolerance: float | None = None) -> Scores:
    """`tolerance` bounds the error of a total, where that must be less than is usual."""
    if ensemble.members:
        return _of_members(ensemble, min(tolerance or 1, _MEAN_TOLERANCE))
    terms = [tree.values[tree.yes < 0] for tree in ensemble.trees]
    terms.append(np.array([ensemble.intercepts], float))
    reach = sum(float(np.abs(term).max()) for term in terms)
    if not reach < MOST_SCORE // 2:
        message = "this model's leaf values are not finite, or add up to more than 2^60"
        raise SescError(message, code="scores-too-large")
    enough = _sufficient_scale(ensemble, terms, reach)
    if tolerance:
        # To be much finer than the library's own rounding would gain nothing.
        wanted = len(terms) / max(tolerance, ensemble.roundoff / 4)
        enough = max(enough, _power_of_two(min(wanted, MOST_SCORE / 16 / max(reach, 1))))
    scale = _exact_scale(np.concatenate([term[term != 0] for term in terms]), enough) or enough
    rounded = [np.rint(term * float(scale)).astype(np.int64) for term in terms]
    counts, sizes, ours = np.zeros((3, len(ensemble.intercepts)))
    outputs = [*(tree.output for tree in ensemble.trees), 0]
    for output, term, whole in zip(outputs, terms, rounded, strict=True):
        span = slice(output, output + term.shape[1])
        counts[span] += 1
        sizes[span] += np.abs(term).max(axis=0)
        ours[span] += np.abs(whole / float(scale) - term).max(axis=0)
    # A link function rounds too, by about as much as an addition to a sum of 1.
    theirs = (counts + _OTHER_ROUNDINGS) * ensemble.roundoff * (sizes + bool(ensemble.link))
    error = float(Context(2, ROUND_UP).create_decimal(float((ours + theirs).max())))
    return Scores(rounded[:-1], tuple(rounded[-1][0].tolist()), scale, error)


def _of_members(ensemble: Ensemble, tolerance: float) -> Scores:
    weights = np.array([member.weight for member in ensemble.members])
    by_vote = isinstance(ensemble.members[0].stages[-1], Winner)
    fine = _scale_for(tolerance) * len(weights) / weights.sum()
    exact = by_vote and _exact_scale(weights, math.ceil(fine))
    wholes = [round(weight * (exact or fine)) for weight in weights.tolist()]
    members = (
        _of_member(member, whole, tolerance)
        for member, whole in zip(ensemble.members, wholes, strict=True)
    )
    scale = exact or sum(wholes)
    return Scores([], (0,) * len(ensemble.intercepts), scale, tolerance, tuple(members))


def _of_member(member: Member, whole: int, tolerance: float) -> MemberScores:
    """Works back from the result. A stage takes half of the error allowed, and leaves half."""
    bounds, gains = _extremes(member.ensemble), []
    for stage in member.stages:
        gains.append(stage.gain(*bounds))
        bounds = stage.bounds(*bounds, 0.0)
    tolerances: list[float] = []
    scales: list[int | None] = []
    for stage, gain in zip(reversed(member.stages), reversed(gains), strict=True):
        keeps, last = isinstance(stage, Behind | Complement), set(scales) <= {None}
        tolerances.append(0.0 if keeps or not gain else tolerance / 2)
        scales.append(None if keeps else whole if last else _scale_for(tolerance))
        tolerance = max((tolerance - tolerances[-1]) / gain, _LEAST_TOLERANCE) if gain else 1.0
    return MemberScores(round_scores(member.ensemble, tolerance), tolerances[::-1], scales[::-1])


def _extremes(ensemble: Ensemble) -> Bounds:
    """A row of the least values of the totals, and one of the greatest."""
    ends = np.array([ensemble.intercepts] * 2, float)
    if ensemble.members:
        return ends[:1], ends[1:] + sum(member.weight for member in ensemble.members)
    for tree in ensemble.trees:
        values = tree.values[tree.yes < 0]
        ends[:, tree.output : tree.output + values.shape[1]] += values.min(0), values.max(0)
    return ends[:1], ends[1:]


def _scale_for(tolerance: float) -> int:
    return _power_of_two(_STEPS_IN_A_TOLERANCE / tolerance)


def _power_of_two(least: float) -> int:
    return 1 << max(math.ceil(math.log2(least)), 0)


def _sufficient_scale(ensemble: Ensemble, terms: list[Floats], reach: float) -> int:
    """A scale that keeps a mean vote, a boosted margin or a regressor's span good to 24 bits."""
    if ensemble.voting:
        return 1 << PRECISION_BITS
    span = sum(float(np.ptp(term)) for term in terms) or reach or 1.0
    unit = min(1.0, 1 / ensemble.decision) if ensemble.classes else span
    wanted = PRECISION_BITS + math.ceil(math.log2(len(terms)) - math.log2(unit))
    room = math.floor(math.log2(MOST_SCORE // 2) - math.log2(max(reach, 2.0**-200)))
    if ensemble.classes and room < wanted:
        message = f"this model's scores reach {reach:.3g}: too much to add up exactly"
        raise SescError(message, code="scores-too-large")
    return 1 << max(0, min(wanted, room))


def _exact_scale(values: Floats, most: int) -> int | None:
    """The least scale that makes all the values whole, as 6 does for halves and thirds."""
    scale, rest = 1, np.unique(values)
    while True:
        scaled = rest * float(scale)
        rest = rest[np.abs(scaled - np.rint(scaled)) > np.abs(scaled) * 2.0**-50]
        if not rest.size:
            return scale
        factor = (Fraction(rest[0]) * scale).limit_denominator(most // scale).denominator
        if factor == 1:
            return None
        scale *= factor
