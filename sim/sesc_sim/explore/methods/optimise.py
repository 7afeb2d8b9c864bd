"""The two searches for a single best point: expected improvement and TuRBO."""

import math

import numpy as np

from sesc_sim.explore.inputs import Array
from sesc_sim.explore.methods.round import Round
from sesc_sim.explore.models.climb import Climb
from sesc_sim.explore.models.gp import Gp, expected_improvement, fit

_FIRST_SIDE, _LARGEST_SIDE, _SMALLEST_SIDE = 0.8, 1.6, 2.0**-7
_MOST_FITTED = 120
_MOST_MODELLED = 400


def ei(round_: Round) -> None:
    """The points of greatest expected improvement under one process for the whole space."""
    land, rng = round_.land, round_.rng
    rows = np.argsort(-land.heights, kind="stable")
    if len(rows) > _MOST_MODELLED:
        others = rng.permutation(rows[_MOST_MODELLED // 2 :])
        rows = np.append(rows[: _MOST_MODELLED // 2], others[: _MOST_MODELLED // 2])
    fitted = rng.permutation(rows)[:_MOST_FITTED]
    gp = Gp(land.x[rows], land.y[rows], fit(land.x[fitted], land.y[fitted], noisy=True).kernel)
    if len(round_.evidence.pending):
        gp = gp.expecting(round_.evidence.pending[-_MOST_FITTED:])
    best = float(gp.mean(gp.x).max())
    summit = Climb(land, land.hills[0], rng).summit
    centres = np.vstack([summit, summit, land.x[rows[:3]]])[
        rng.integers(2 + len(rows[:3]), size=400)
    ]
    moves = rng.standard_normal(centres.shape) * 10 ** rng.uniform(-3.5, -0.5, (400, 1))
    candidates = np.vstack([summit, round_.space.hop(centres + moves, rng), round_.candidates()])
    for _ in range(round_.room):
        candidates = candidates[round_.is_new(candidates)]
        if not len(candidates):
            return
        mean, sd = gp.predict(candidates)
        chosen = int(expected_improvement(mean - best, sd).argmax())
        round_.add("ei", candidates[chosen][None])
        gp, best = gp.expecting(candidates[chosen][None]), max(best, float(mean[chosen]))


def turbo(round_: Round) -> None:
    """Thompson sampling in a box round the best point, begun afresh when the box collapses."""
    evidence, space, rng = round_.evidence, round_.space, round_.rng
    first, side = _trust_region(round_)
    x, y = evidence.x[first:], evidence.y[first:]
    if len(y) < 3 or (first and len(y) < 2 * space.dimensions + 2):
        round_.add("restart", _new(round_, space.sample(4 * round_.size, rng))[: round_.room])
        return
    near = np.argsort(np.linalg.norm(x - x[y.argmax()], axis=1), kind="stable")[:_MOST_FITTED]
    gp = fit(x[near], y[near], noisy=True)
    centre = gp.x[(gp.mean(gp.x) if evidence.noisy else gp.y).argmax()]
    lengths = np.minimum(gp.kernel.lengths, 2.0)
    half = side / 2 * lengths / math.exp(np.log(lengths).mean())
    shape = (min(200 * space.dimensions, 500) + round_.size, space.width)
    inside = rng.uniform(np.maximum(centre - half, 0), np.minimum(centre + half, 1), shape)
    moved = rng.random(shape) < rng.uniform(0.2, 2.0, (shape[0], 1))
    candidates = _new(round_, space.hop(np.where(moved, inside, centre), rng))
    if len(candidates):
        draws = gp.draws(candidates, min(round_.room, len(candidates)), rng)
        for draw in draws:
            chosen = int(draw.argmax())
            round_.add("turbo", candidates[chosen][None])
            draws[:, chosen] = -np.inf


def _new(round_: Round, points: Array) -> Array:
    points = round_.rng.permutation(np.unique(points, axis=0))
    return np.asarray(points[round_.is_new(points)])


def _trust_region(round_: Round) -> tuple[int, float]:
    """The first row since the last restart, and the box's side, worked out from the history."""
    y, steps = round_.evidence.y, round_.evidence.steps
    patience = max(4, round_.space.dimensions, round_.size)
    margin = 1e-3 * float(y.std())
    first, side, best, streak = 0, _FIRST_SIDE, -math.inf, 0
    for row, value in enumerate(y):
        if steps[row] == "turbo" and row == first:
            first += 1  # This was chosen in the same round as the one that collapsed the box.
            continue
        if steps[row] == "turbo":
            streak = max(streak, 0) + 1 if value > best + margin else min(streak, 0) - 1
            if streak in (3, -patience):
                side, streak = min(side * (2 if streak > 0 else 0.5), _LARGEST_SIDE), 0
        best = max(best, value)
        if side < _SMALLEST_SIDE:
            first, side, best = row + 1, _FIRST_SIDE, -math.inf
    return first, side
