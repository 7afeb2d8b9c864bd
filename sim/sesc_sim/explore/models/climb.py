"""One hill close up: a local process in a trust region, its summit, and the next steps up."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from sesc_sim.explore.inputs import Array
from sesc_sim.explore.models.gp import Gp, expected_improvement, fit
from sesc_sim.explore.models.landscape import Hill, Landscape

_CANDIDATES = 240


class Climb:
    """The trust region follows the samples: it shrinks as they gather round the top.

    The local process works in a frame with the hill's best sample at 0 and its window about 1 wide.
    """

    def __init__(self, land: Landscape, hill: Hill, rng: np.random.Generator) -> None:
        self.land, self.hill, self._rng = land, hill, rng
        self._noisy, self._space = land.evidence.noisy, land.evidence.space
        self._centre = land.x[hill.row]
        dimensions = self._space.dimensions
        distances = np.linalg.norm((land.x - self._centre) * land.metric, axis=1)
        nearest = np.argsort(distances, kind="stable")
        size = min(3 + 6 * dimensions + dimensions**2 // 2, 120)
        if self._noisy:
            crowd = int((distances < 1.5 * land.spacing).sum())
            size = min(size + 4 + crowd, 160)
        self._window = nearest[:size]
        self._frame = land.metric / max(2 * distances[self._window[-1]], 1e-12)
        radius = distances[nearest[min(2 * dimensions + 1, len(nearest) - 1)]]
        if self._noisy:
            radius = max(radius, 1.5 * land.spacing)
        if hill.rival is not None:
            radius = min(radius, 0.5 * distances[hill.rival])
        self._radius = max(float(radius), 1e-12)
        self._gp, self._warped = self._fit()
        self.summit = self._ascend()
        self._level = float(self._gp.mean(self._local(self.summit))[0])
        self.height = float(self._as_height(self._level))
        self._base = self._level if self._noisy else float(self._gp.y[0])
        self._candidates = self._scatter()
        self.gain = self._gain()
        """How much higher the next step is expected to get."""

    @property
    def merges(self) -> bool:
        """Whether the way to the higher rival is uphill after all."""
        if self.hill.rival is None or self.hill.rival not in self._window:
            return False
        path = self.land.between(self._centre[None], self.land.x[self.hill.rival][None])
        mean, sd = self._gp.predict(self._local(np.vstack([self._centre, path])))
        return bool((mean - 0.5 * sd)[1:].min() >= mean[0])

    @property
    def visits(self) -> int:
        """How many runs have been made where the hill is within its noise of the top."""
        near = np.linalg.norm(self._gp.x * self.land.metric / self._frame, axis=1) <= self._radius
        return int((near & (self._gp.mean(self._gp.x) > self._level - self._gp.noise_sd)).sum())

    def step(self) -> Array | None:
        """The next point to try. Further calls assume that the earlier ones are being run."""
        if not len(self._candidates):
            return None
        local = self._local(self._candidates)
        mean, sd = self._gp.predict(local)
        if self._noisy:
            best = int((mean + 1.5 * np.hypot(sd, self._hidden())).argmax())
        else:
            best = int(expected_improvement(mean - self._base, sd).argmax())
        point = self._candidates[best]
        self._gp = self._gp.expecting(local[best][None])
        self._base = max(self._base, float(mean[best]))
        self._candidates = self._candidates[(self._candidates != point).any(axis=1)]
        return np.asarray(point)

    def _hidden(self) -> Array:
        """How high a peak could hide at each candidate, too narrow for the samples to show it."""
        land = self.land
        gaps = cdist(self._candidates, self._gp.x / self._frame + self._centre).min(axis=1)
        room = np.minimum(gaps / land.spacing, 1.0) ** 2
        return np.asarray(room * 0.2 * land.scale / self._space.dimensions**2)

    def _local(self, points: Array) -> Array:
        return np.atleast_2d((points - self._centre) * self._frame)

    def _as_height(self, level: float) -> Array:
        return np.array(level) if self._warped else self.land.warp(np.array(level))

    def _fit(self) -> tuple[Gp, bool]:
        """The process on the raw or on the warped values, whichever explains them better."""
        land, x = self.land, self._local(self.land.x[self._window])
        raw = land.raw[self._window]
        plain = fit(x, raw, noisy=self._noisy, kinks=not self._noisy)
        if land.warp.side and np.ptp(land.y[self._window]) > 0.1:
            warped = fit(x, land.y[self._window], noisy=False, kinks=True)
            stretch = -np.log(np.abs(raw - land.warp.pole)).sum()
            if warped.log_likelihood + stretch > plain.log_likelihood:
                return warped, True
        return plain, False

    def _ascend(self) -> Array:
        """The top of the local mean, within the trust region."""
        gp, frame, centre = self._gp, self._frame, self._centre
        reach = self._radius / self.land.metric / np.sqrt(min(self._space.dimensions, 4))
        low = (np.maximum(centre - reach, 0) - centre) * frame
        high = (np.minimum(centre + reach, 1) - centre) * frame
        origin = np.zeros((1, len(centre)))
        start = float(gp.mean(origin)[0])
        unit = max(float(np.abs(gp.slope(origin)[0]) @ (high - low)), 1e-100)
        found = minimize(
            lambda at: ((start - gp.mean(at[None])[0]) / unit, -gp.slope(at[None])[0] / unit),
            origin[0],
            jac=True,
            method="L-BFGS-B",
            bounds=np.column_stack([low, high]),
            options={"maxfun": 15 + 3 * len(centre), "maxls": 8},
        )
        summit = centre + found.x / frame
        # Rounding must not leave a summit on the boundary a hair inside it.
        summit = np.where(summit < 1e-13, 0.0, np.where(summit > 1 - 1e-13, 1.0, summit))
        return np.asarray(self._space.snap(summit[None])[0])

    def _scatter(self) -> Array:
        """Candidates at every scale round the summit and the best sample."""
        rng, width = self._rng, len(self._centre)
        moves = rng.standard_normal((_CANDIDATES, width))
        moves *= (rng.random(moves.shape) < rng.uniform(0.2, 1.5, (_CANDIDATES, 1))) | (width < 3)
        moves /= np.maximum(np.linalg.norm(moves, axis=1, keepdims=True), 1e-12)
        moves *= (
            self._radius
            * rng.random((_CANDIDATES, 1)) ** (1 if self._noisy else 2.5)
            / self.land.metric
        )
        around = np.where(rng.random((_CANDIDATES, 1)) < 0.7, self.summit, self._centre)
        points = np.vstack([self.summit, self._space.hop(around + moves, rng)])
        offset = ((points - self._centre) * self.land.metric)[:, self._space.continuous]
        inside = np.linalg.norm(offset, axis=1) <= self._radius
        inside[0] = True
        return np.asarray(points[inside & self.land.evidence.promising(points)])

    def _gain(self) -> float:
        if not len(self._candidates):
            return 0.0
        mean, sd = self._gp.predict(self._local(self._candidates))
        gain = float(expected_improvement(mean - self._base, sd).max())
        return float(self._as_height(self._base + gain) - self._as_height(self._base))
