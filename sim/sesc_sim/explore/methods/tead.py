"""TEAD: fill the gaps, above all where a straight line from the nearest sample predicts badly."""

import math

import numpy as np

from sesc_sim.explore.inputs import Array
from sesc_sim.explore.methods.round import Round
from sesc_sim.explore.models.landscape import Landscape


def tead(round_: Round) -> None:
    candidates = round_.candidates()
    candidates = candidates[round_.is_new(candidates)]
    if not len(candidates):
        return
    bend = np.abs(bends(round_.land, candidates))
    bend /= max(bend.max(), 1e-100)
    gaps, diagonal = round_.evidence.clearance(candidates), math.sqrt(round_.space.width)
    for _ in range(round_.room):
        if gaps.max() <= 0:
            return
        score = gaps / gaps.max() + (1 - gaps / diagonal) * bend
        chosen = candidates[np.where(gaps > 0, score, -1).argmax()]
        round_.add("tead", chosen[None])
        distances = np.linalg.norm(candidates - chosen, axis=1)
        bend[distances < 2 * gaps] = 0
        gaps = np.minimum(gaps, distances)


def bends(land: Landscape, points: Array) -> Array:
    """The surrogate less its first-order Taylor expansion about each point's nearest sample."""
    nearest = land.tree.query(points * land.metric)[1]
    rise = np.einsum("ij,ij->i", land.trend.slope(land.x)[nearest], points - land.x[nearest])
    return np.asarray(land.predict(points) - land.heights[nearest] - rise)
