"""PIONEER: part the samples into hills, climb each in its own trust region, and look for more."""

import heapq
import math

import numpy as np

from sesc_sim.explore.methods.design import survey
from sesc_sim.explore.methods.round import Round
from sesc_sim.explore.methods.tead import bends
from sesc_sim.explore.models.climb import Climb
from sesc_sim.explore.models.landscape import Hill, Landscape

_LEAST_CLAIM = 0.06
_LEAP_CANDIDATES = 300


def design_share(dimensions: int) -> float:
    """An even cover finds narrow peaks among few inputs; among many, climbing needs the budget."""
    return float(0.1 + 0.36 / dimensions**0.8)


def pioneer(round_: Round) -> None:
    """Climb the hills that have a claim, and look for others with the rest of the round."""
    if round_.room:
        dimensions = round_.space.dimensions
        if dimensions > 2 and round_.rng.random() < 0.12 * round_.size:
            _leap(round_)
        # Near the end, a new hill could not be climbed in what is left.
        closing = round_.left < min(0.3 * round_.budget, 2.5 * _climb_cost(dimensions))
        climb_hills(round_, 0.0 if closing else _LEAST_CLAIM)
        _seek_hills(round_)


def climb_hills(round_: Round, least_claim: float) -> None:
    """Give each point of the round to the hill with the best claim: its worth times its need."""
    land, dimensions = round_.land, round_.space.dimensions
    steps_each = math.ceil(dimensions / 2) + land.evidence.noisy
    affordable = round_.left / _climb_cost(dimensions)
    # A hill's worth bounds its claim, so its local process is fitted only if it could win.
    queue: list[tuple[float, int, Climb | None, int]] = [
        (-worth(land, hill), index, None, 0) for index, hill in enumerate(land.hills)
    ]
    heapq.heapify(queue)
    fitted = climbing = 0
    while queue and round_.room and -queue[0][0] > least_claim:
        claim, index, climb, steps = heapq.heappop(queue)
        if climb is None:
            if fitted < 8 + 3 * round_.size:
                fitted += 1
                climb = Climb(land, land.hills[index], round_.rng)
                heapq.heappush(queue, (claim * _need(climb), index, climb, 0))
        elif (point := climb.step()) is not None and round_.is_new(point[None])[0]:
            round_.add("pioneer", point[None])
            climbing += steps == 0
            steps += 1
            # A further step in one round is worth less, unless no other hill can be afforded.
            fade = 1.0 if climbing + 0.5 > affordable and steps < steps_each else 0.6
            if steps < steps_each or not least_claim:
                heapq.heappush(queue, (claim * fade, index, climb, steps))


def worth(land: Landscape, hill: Hill) -> float:
    """From 0 to 1: a hill matters if it is nearly the highest, or stands well clear."""
    clear = hill.depth / land.scale
    high = math.exp(-2 * (land.top - land.heights[hill.row]) / land.scale)
    if not land.evidence.noisy:
        return float(clear**0.3 * (0.25 + 0.75 * high))
    # Among many inputs, noise makes false hills that are dear to rule out.
    doubt = min(0.4 + 0.1 * land.evidence.space.dimensions, 0.9)
    return float(clear**doubt * (1.1 - doubt + (doubt - 0.1) * high))


def _need(climb: Climb) -> float:
    """From 1 down to 0, as less is left to gain. Only the highest hills are polished finely."""
    land = climb.land
    if land.evidence.noisy:
        return float((1 + climb.visits / (3 * land.evidence.space.dimensions)) ** -1.5)
    shortfall = max(land.top - climb.height, 0.0)
    if climb.merges or climb.gain <= max(3e-3 * shortfall, 1e-12 * land.scale):
        return 0.0
    return float(min(1.0, climb.gain / (1e-3 * land.scale)) ** 0.3)


def _climb_cost(dimensions: int) -> float:
    """About how many points it takes to reach the top of one hill."""
    return 3 + 5 * dimensions + dimensions**2 / 2


def _seek_hills(round_: Round) -> None:
    """Fill wide gaps, with a leaning to those that may be high or where the response bends."""
    if round_.room:
        land, candidates = round_.land, round_.candidates()
        mean, sd = land.trend.predict(candidates)
        hope = (mean + 2 * sd).argsort().argsort() / len(candidates)
        bend = np.abs(bends(land, candidates))
        appeal = 1 + 0.6 * hope**2 + 0.4 * bend / max(bend.max(), 1e-100)
        survey(round_, round_.room, candidates, appeal)


def _leap(round_: Round) -> None:
    """Follow the broad trend well away from the best sample, which may be only on a ripple."""
    land, rng = round_.land, round_.rng
    shape = (_LEAP_CANDIDATES, round_.space.width)
    moves = rng.standard_normal(shape) * (rng.random(shape) < 0.3)
    moves *= land.spacing * rng.uniform(0.1, 0.6, (_LEAP_CANDIDATES, 1))
    candidates = round_.space.hop(land.x[land.hills[0].row] + moves, rng)
    clear = round_.evidence.clearance(candidates) > 0.12 * land.spacing
    candidates = candidates[clear & round_.is_new(candidates)]
    if len(candidates):
        mean, sd = land.trend.predict(candidates)
        round_.add("pioneer", candidates[(mean + sd).argmax()][None])
