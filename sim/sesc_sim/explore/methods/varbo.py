"""VarBO: sample where outcomes stray further than the trend's own noise explains."""

import numpy as np

from sesc_sim.explore.inputs import Array
from sesc_sim.explore.methods.design import survey
from sesc_sim.explore.methods.round import Round
from sesc_sim.explore.models.bands import STRAY, Band, Variability

DESIGN_SHARE = 0.2
_SURVEY_SHARES = (0.24, 0.5)
_MISS_CHANCE = 0.08


def varbo(round_: Round) -> None:
    """Share the round among the bands by what they yield, and go on looking for others."""
    bands = [band for band in round_.variability.bands if band.belief > 0.1]
    repeat_strays(round_, [band for band in bands if band.belief > 0.5 and not band.tested])
    if _keep_looking(round_):
        survey(round_, round(0.65 * round_.room + round_.rng.uniform(-0.5, 0.5)))
    weights = np.array([band.belief * _yield(round_.variability, band) ** 0.7 for band in bands])
    visits = np.array([len(band.rows) for band in bands], float)
    for _ in range(round_.room if bands else 0):
        chosen = int((weights / visits).argmax())
        round_.add("varbo", _draw(round_, bands[chosen]))
        visits[chosen] += 1


def repeat_strays(round_: Round, bands: list[Band]) -> None:
    """Run each band's furthest stray again: a narrow peak gives the same, and chance does not."""
    for band in bands:
        if round_.room and band.untested is not None:
            point = round_.evidence.x[band.untested]
            if not any((point == at).all() for at in [*round_.points, *round_.evidence.pending]):
                round_.add("repeat", point[None])


def _keep_looking(round_: Round) -> bool:
    """Whether one more band, somewhat narrower than those found, could have been missed so far."""
    even = round_.evidence.spread
    share = len(even) / round_.whole_budget
    found = [band for band in round_.variability.bands if band.established]
    if not found or share < _SURVEY_SHARES[0]:
        return True
    visits = 0.7 * np.mean([np.isin(band.rows, even).sum() for band in found])
    stray_rate = min(float(np.mean([len(band.strays) / len(band.rows) for band in found])), 0.8)
    missed = (1 - stray_rate) ** visits
    return bool(share < _SURVEY_SHARES[1] and missed > _MISS_CHANCE * len(found) ** 2)


def _excess(variability: Variability, rows: Array) -> Array:
    """How far outcomes strayed, capped so that one freak does not decide all. Falls count less."""
    size = np.abs(variability.residuals) * (np.abs(variability.z) > 2)
    cap = np.quantile(size[size > 0], 0.85)
    return np.asarray(np.minimum(size[rows], cap) * np.where(variability.z[rows] > 0, 1.0, 0.3))


def _yield(variability: Variability, band: Band) -> float:
    """The mean excess in the band, as if a few more runs there had been typical strays."""
    typical = _excess(variability, np.flatnonzero(np.abs(variability.z) > STRAY)).mean()
    return float((_excess(variability, band.rows).sum() + 2 * typical) / (len(band.rows) + 2))


def _draw(round_: Round, band: Band) -> Array:
    """A point part of the way from one of the band's strays to anywhere in a plausible box."""
    rng, x = round_.rng, round_.evidence.x
    weight = _excess(round_.variability, band.rows) ** 2
    parent = x[rng.choice(band.rows, p=weight / weight.sum()) if weight.any() else band.anchor]
    box = rng.integers(len(band.low))
    target = rng.uniform(band.low[box], band.high[box])
    moved = rng.random(len(parent)) < max(0.4, 1 / len(parent))
    return round_.space.snap((parent + moved * rng.random() ** 1.5 * (target - parent))[None])
