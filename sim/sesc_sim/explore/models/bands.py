"""Bands: the regions where outcomes stray far from the trend, and differ from seed to seed."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit, logsumexp

from sesc_sim.explore.inputs import Array
from sesc_sim.explore.models.evidence import Evidence
from sesc_sim.explore.models.gp import Gp, fit

STRAY = 2.7
"""An outcome strays when it is this many of the usual deviations from the trend."""
_MOST_BANDS = 10
_MOST_FITTED = 160
_BOXES = 16
_SWEEPS = 4
# A band is a box in which some share of the outcomes stray, by some size, to one side or both.
_SHARES, _SIZES, _UPWARD = (
    grid.reshape(-1, 1) for grid in np.meshgrid([0.12, 0.35, 0.9], [4, 15, 60], [0.5, 0.97])
)
# How far a box reaches from its anchor on one side. At the last reach the input does not matter.
_REACHES = np.append(np.geomspace(0.002, 0.7, 27), 1.0)
_CALM = 4.0


@dataclass(frozen=True, eq=False)
class Band:
    """`low` and `high` hold the corners of plausible boxes; `rows` lie in most of them."""

    anchor: int
    low: Array
    high: Array
    rows: Array
    strays: Array
    log_odds: float
    tested: bool
    """Whether some stray has been repeated, and gave another value."""
    untested: int | None
    """The furthest stray that has not been repeated."""

    @property
    def belief(self) -> float:
        return float(expit(self.log_odds))

    @property
    def established(self) -> bool:
        return self.tested and self.log_odds > 4 and len(self.strays) > 2


class Variability:
    """Compares each outcome with a trend and a noise level fitted to the ordinary ones."""

    def __init__(self, evidence: Evidence, rng: np.random.Generator) -> None:
        self.evidence, self._rng = evidence, rng
        # The trend is refitted only when the even samples have grown by half.
        count = len(evidence.spread)
        count = min(count, _MOST_FITTED, math.ceil(1.5 ** math.floor(math.log(count, 1.5))))
        rows = evidence.spread[: max(count, min(evidence.count("design"), _MOST_FITTED))]
        self.trend, kept, stretch = _robust_trend(
            evidence.x[rows].tobytes(), evidence.y[rows].tobytes()
        )
        self.residuals, sd = _residuals(self.trend, evidence.x, evidence.y, rows[kept])
        self.relief = float(np.ptp(self.trend.mean(self.trend.x)))
        """How far the trend itself varies."""
        floor = max(2e-3 * self.relief, 1e-9 * float(np.ptp(evidence.y)), 1e-100)
        self.usual_sd = np.maximum(sd * stretch, floor)
        self.z = np.clip(self.residuals / self.usual_sd, -1e6, 1e6)

    @cached_property
    def bands(self) -> list[Band]:
        """Each band grows from the furthest stray that no earlier one explains."""
        size = np.abs(self.z)
        open_rows, bands = size > STRAY, []
        ratios = _log_ratios(self.z)
        for _ in range(_MOST_BANDS):
            if not open_rows.any():
                break
            anchor = int(np.where(open_rows, size, 0).argmax())
            band = self._grow(anchor, ratios)
            open_rows[band.rows] = False
            ratios[:, band.rows] = np.minimum(ratios[:, band.rows], -0.1)
            if band.tested or (band.untested is not None and self._steady[band.strays].sum() < 4):
                bands.append(band)
        return bands

    @cached_property
    def _steady(self) -> Array:
        """The rows whose repeats agree with them. A stray that is steady is a peak or a pit."""
        sites = self.evidence.sites
        low, high = np.full(len(sites), np.inf), np.full(len(sites), -np.inf)
        np.minimum.at(low, sites, self.z)
        np.maximum.at(high, sites, self.z)
        agree = (high - low)[sites] < np.maximum(2.5, 0.25 * np.abs(self.z))
        return np.asarray(agree & (self.evidence.repeats > 1))

    @cached_property
    def wild(self) -> list[Band]:
        """The bands where chance moves the outcome about as far as the inputs move the trend."""
        wild = []
        for band in self.bands:
            if band.tested and band.belief > 0.8:
                sites, y = self.evidence.sites[band.rows], self.evidence.y[band.rows]
                repeated = np.unique(sites[self.evidence.repeats[band.rows] > 1])
                spread = max(np.ptp(y[sites == site]) for site in repeated)
                if spread > self._wildness:
                    wild.append(band)
        return wild

    @property
    def suspects(self) -> list[Band]:
        """The bands that a repeat of their furthest stray could show to be wild."""
        return [
            band
            for band in self.bands
            if self.evidence.repeats[band.anchor] == 1
            and abs(self.residuals[band.anchor]) > self._wildness
            and self._steady[band.strays].sum() < 4
        ]

    @property
    def _wildness(self) -> float:
        return max(0.6 * self.relief, 8 * float(np.median(self.usual_sd)))

    def calmed(self) -> Evidence:
        """The evidence with each wild band's freaks, which would pass for peaks, smoothed away."""
        x, y = self.evidence.x, self.evidence.y.copy()
        for band in self.wild:
            near = KDTree(x).query(x[band.rows], range(1, min(9, len(y)) + 1))[1]
            y[band.rows] += np.median(self.residuals[near], axis=1) - self.residuals[band.rows]
        return replace(self.evidence, y=y)

    def _grow(self, anchor: int, ratios: Array) -> Band:
        """Gibbs-sample boxes round the anchor, one face at a time, in several chains at once."""
        x, rng = self.evidence.x, self._rng
        offsets = np.hstack([x[anchor] - x, x - x[anchor]]).T
        needed = np.minimum(np.searchsorted(_REACHES, offsets), len(_REACHES) - 1)
        reach = np.full((len(offsets), _BOXES), 11 if x.shape[1] == 1 else 19)
        outside = (needed[:, None] > reach[:, :, None]).sum(axis=0)
        prior = np.log(np.append(np.sqrt(_REACHES[:-1].clip(max=0.03)), x.shape[1] * 1.5 - 1.4))
        chain_ratios = np.tile(np.median(ratios, axis=0), (_BOXES, 1))
        for _ in range(_SWEEPS):
            for face in rng.permutation(len(offsets)):
                outside -= needed[face] > reach[face][:, None]
                covers = needed[face][:, None] <= np.arange(len(_REACHES))
                fits = (chain_ratios * (outside == 0)) @ covers
                # A face stops at a calm stretch, though another band may lie beyond it.
                calm = np.maximum.accumulate(fits, axis=1) - fits > _CALM
                fits[np.logical_or.accumulate(calm, axis=1)] = -np.inf
                reach[face] = (fits + prior + rng.gumbel(size=fits.shape)).argmax(axis=1)
                outside += needed[face] > reach[face][:, None]
            by_kind = (outside == 0) @ ratios.T
            chain_ratios = ratios[(by_kind + rng.gumbel(size=by_kind.shape)).argmax(axis=1)]
        below, above = np.split(_REACHES[reach].T, 2, axis=1)
        rows = np.flatnonzero((outside == 0).mean(axis=0) >= 0.5)
        strays = rows[np.abs(self.z[rows]) > STRAY]
        repeated = self.evidence.repeats[strays] > 1
        return Band(
            anchor,
            np.maximum(x[anchor] - below, 0.0),
            np.minimum(x[anchor] + above, 1.0),
            rows,
            strays,
            float(logsumexp(by_kind, axis=1).mean()) - math.log(len(ratios)) - 2.5,
            bool((repeated & ~self._steady[strays]).any()),
            max(strays[~repeated].tolist(), key=lambda row: abs(self.z[row]), default=None),
        )


def _log_ratios(z: Array) -> Array:
    """How much likelier each outcome is in each kind of band than under ordinary noise."""
    ordinary = 0.387 * (1 + z**2 / 8) ** -4.5  # Student's t with 8 degrees of freedom
    side = np.where(z > 0, _UPWARD, 1 - _UPWARD)
    stray = side * 2 / (math.pi * _SIZES * (1 + (z / _SIZES) ** 2))
    return np.asarray(np.minimum(np.log(1 - _SHARES + _SHARES * stray / ordinary), 6.0))


def _residuals(trend: Gp, x: Array, y: Array, fitted: Array) -> tuple[Array, Array]:
    """Each value less a prediction made without it, and the deviation expected of that."""
    mean, sd = trend.predict(x)
    residuals, sd = y - mean, np.hypot(sd, trend.noise_sd)
    residuals[fitted], sd[fitted] = trend.left_out()
    return residuals, sd


@lru_cache(maxsize=4)
def _robust_trend(points: bytes, values: bytes) -> tuple[Gp, Array, float]:
    """A process fitted without the strays; the rows it keeps; a correction to its deviations."""
    y = np.frombuffer(values)
    x = np.frombuffer(points).reshape(len(y), -1)
    # A trend that could turn between neighbouring samples would explain the strays away.
    shortest = min(5 / len(y) ** (1 / x.shape[1]), 0.3)
    low, high = np.quantile(y, [0.1, 0.9])
    keep = np.abs(y - (low + high) / 2) <= high - low
    for _ in range(5):
        kept = np.flatnonzero(keep) if keep.any() else np.arange(len(y))
        trend = fit(x[kept], y[kept], noisy=True, shortest=shortest)
        residuals, sd = _residuals(trend, x, y, kept)
        z = np.abs(residuals / sd)
        stretch = float(np.clip(np.quantile(z, 0.6) / 0.84, 0.05, 1.2))
        keep = z <= 3 * stretch
        if np.array_equal(np.flatnonzero(keep), kept) or keep.mean() < 0.6:
            break
    return trend, kept, stretch
