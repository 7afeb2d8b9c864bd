"""What a study has found: distinct peaks, regions of high variance, and their input ranges."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from sesc_sim.explore.history import History
from sesc_sim.explore.inputs import Array, Choice, Input
from sesc_sim.explore.methods.confirm import notable
from sesc_sim.explore.models.bands import Band, Variability
from sesc_sim.explore.models.landscape import Landscape
from sesc_sim.explore.runs import Params, Run
from sesc_sim.explore.space import Space

_MOST_POINTS = 10_000
_MOST_LEADS = 10
_SURE = 3.0
"""A peak must stand this many standard errors above its surroundings."""
_SCATTERED = 2.5


class Peak(NamedTuple):
    """A local extreme of the mean outcome. `value` and its standard `error` come from `runs`.

    Within each of the `ranges`, the other inputs held, the estimated mean keeps half its rise.
    """

    params: Params
    value: float
    error: float
    runs: tuple[Run, ...]
    ranges: dict[str, Input]


class Region(NamedTuple):
    """Ranges in which outcomes scatter far more, `sd`, than they do elsewhere, `usual_sd`."""

    ranges: dict[str, Input]
    runs: int
    sd: float
    usual_sd: float
    extreme: Run


@dataclass(frozen=True)
class Findings:
    """`peaks` have held up on fresh seeds. `leads` looked like peaks, but are not confirmed."""

    space: Space
    peaks: tuple[Peak, ...] = ()
    leads: tuple[Peak, ...] = ()
    regions: tuple[Region, ...] = ()


class _Summit(NamedTuple):
    """`base` is the pass that leads to higher ground. It and `level` are warped heights."""

    rows: Array
    at: Array
    level: float
    base: float
    confirmed: bool


class Appraisal:
    """The models of all of a study's runs, over the widest ranges that any stage has had."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.space = reduce(Space.joined, (plan.space for plan in history.plans))
        self.evidence, self._points, self.unit = history.evidence(self.space, _telling(history))
        self.land: Landscape | None = None
        if len(self._points) >= 3:
            self._variability = Variability(self.evidence, np.random.default_rng(0))
            noisy = self.evidence.noisy
            self.land = Landscape(self._variability.calmed() if noisy else self.evidence)

    @cached_property
    def findings(self) -> Findings:
        if self.land is None:
            return Findings(self.space)
        bands = self._variability.bands if self.evidence.noisy else []
        regions = [self._region(band) for band in bands if self._is_scattered(band)]
        regions.sort(key=lambda region: -region.extreme.value / self.unit)
        peaks: list[Peak] = []
        leads: list[Peak] = []
        summits = self._summits(self.land)
        for summit in summits:
            others = [other.at for other in summits if other is not summit and other.confirmed]
            passes = (_pass(self.land, summit.at, other) for other in others)
            base = max([summit.base, *(low for low in passes if low < summit.level)])
            cut = float(self.land.warp.undo(np.array([summit.level, base])).mean())
            peak = self._peak(summit.rows, self._ranges_above(self.land, summit.at, cut))
            (peaks if summit.confirmed else leads).append(peak)
        peaks.sort(key=lambda peak: -peak.value / self.unit)
        return Findings(self.space, tuple(peaks), tuple(leads[:_MOST_LEADS]), tuple(regions))

    def estimate(self, points: Array) -> tuple[Array, Array, Array] | None:
        """The mean outcome at the points, and two standard deviations to either side of it."""
        if (land := self.land) is None:
            return None
        mean, sd = land.predict(points), land.trend.predict(points)[1]
        if self.evidence.noisy:
            sd = np.hypot(sd, land.trend.noise_sd)
        else:
            sd = sd * np.minimum(self.evidence.clearance(points) / land.spacing, 1.0)
        middle, low, high = (land.warp.undo(mean + k * sd) * self.unit for k in (0, -2, 2))
        return middle, low, high

    def by_influence(self) -> list[str]:
        """The inputs that vary, those along which the trend changes fastest first."""
        columns = self.space.columns
        lengths = self.land.trend.kernel.lengths if self.land else np.ones(self.space.width)
        varied = [name for name, kind in self.space.inputs.items() if kind.width]
        return sorted(varied, key=lambda n: lengths[columns[n]].min()) if varied[2:] else varied

    def _summits(self, land: Landscape) -> list[_Summit]:
        """The candidates that a valley parts from all higher ground."""
        summits: list[_Summit] = []
        for rows, fresh in self._candidates(land):
            at, values = self.evidence.x[rows[0]], land.evidence.y[rows]
            level = float(land.warp(values).mean() if fresh else land.predict(at[None])[0])
            noise = land.trend.noise_sd * self.evidence.noisy
            error = max(noise, float(values.std(ddof=len(rows) > 1))) / math.sqrt(len(rows))
            rivals = [summit.at for summit in summits]
            rivals += _nearest_above(land, at, level + max(0.02 * land.scale, 2 * error + noise))
            if rivals:
                base = max(_pass(land, at, rival) for rival in rivals)
                error = math.hypot(error, 0.4 * noise)
            else:
                base = land.typical if noise else float(np.quantile(land.y, 0.1, method="lower"))
            if level - base > max(0.02 * land.scale, 2 * error):
                # Under noise, one run says too little of how far the next might fall.
                sure = len(rows) > 1 or np.ptp(land.evidence.y[self._at_site_of(rows[0])]) == 0
                confirmed = bool(fresh and sure and level - base > _SURE * error)
                summits.append(_Summit(rows, at, level, base, confirmed))
        return summits

    def _at_site_of(self, row: int) -> Array:
        return np.flatnonzero(self.evidence.sites == self.evidence.sites[row])

    def _candidates(self, land: Landscape) -> Iterator[tuple[Array, bool]]:
        """The rows that confirm each point, best first; then the hills that nothing confirms."""
        sites, confirming = self.evidence.sites, self.evidence.steps == "confirm"
        groups = [np.flatnonzero(confirming & (sites == s)) for s in np.unique(sites[confirming])]
        for rows in sorted(groups, key=lambda rows: -land.evidence.y[rows].mean()):
            yield rows, True
        for hill in sorted(notable(land)[:_MOST_LEADS], key=lambda hill: -land.heights[hill.row]):
            yield land.rows[[hill.row]], False

    def _runs(self, rows: Array) -> list[Run]:
        trials, outcomes = self._history.trials, self._history.outcomes
        numbers = (number for row in rows for number in self._points[row].trials)
        return [Run._make(trials[n] + outcomes[n]) for n in numbers if outcomes[n].status == "ok"]

    def _peak(self, rows: Array, ranges: dict[str, Input]) -> Peak:
        runs = self._runs(rows)
        values = np.array([run.value / self.unit for run in runs])
        error = math.nan if self.evidence.noisy else 0.0
        if len(values) > 1:
            error = float(values.std(ddof=1)) / math.sqrt(len(values)) * abs(self.unit)
        return Peak(runs[0].params, float(values.mean()) * self.unit, error, tuple(runs), ranges)

    def _ranges_above(self, land: Landscape, at: Array, cut: float) -> dict[str, Input]:
        ranges: dict[str, Input] = {}
        for name, kind in self.space.inputs.items():
            line = self.space.line(name, at)
            kept = land.predict(line) >= land.warp(np.array(cut))
            here = int(np.linalg.norm(line - at, axis=1).argmin())
            kept[here] = True
            if not isinstance(kind, Choice):
                stretch = np.cumsum(~kept)
                kept &= stretch == stretch[here]
            ranges[name] = self.space.spanning(name, line[kept])
        return ranges

    def _is_scattered(self, band: Band) -> bool:
        """Whether repeats of the same points differ widely. A narrow peak's would not."""
        sites, z = self.evidence.sites[band.rows], self._variability.z[band.rows]
        repeats = [
            z[sites == site] for site in np.unique(sites[self.evidence.repeats[band.rows] > 1])
        ]
        squares = sum(float(((same - same.mean()) ** 2).sum()) for same in repeats)
        return band.established and squares > _SCATTERED**2 * sum(len(same) - 1 for same in repeats)

    def _region(self, band: Band) -> Region:
        corners = np.vstack([np.median(band.low, axis=0), np.median(band.high, axis=0)])
        strays = self.evidence.x[band.strays]
        hull = np.vstack([self.space.snap(corners), strays])
        ranges = {
            name: self.space.spanning(name, strays if isinstance(kind, Choice) else hull)
            for name, kind in self.space.inputs.items()
        }
        runs, size = self._runs(band.rows), abs(self.unit)
        return Region(
            ranges,
            len(runs),
            float(self._variability.residuals[band.rows].std()) * size,
            float(np.median(self._variability.usual_sd[band.rows])) * size,
            max(runs, key=lambda run: run.value / self.unit),
        )


def _pass(land: Landscape, start: Array, end: Array) -> float:
    """The lowest height on the straight way between two points."""
    return float(land.predict(start + np.linspace(0.02, 0.98, 49)[:, None] * (end - start)).min())


def _nearest_above(land: Landscape, at: Array, height: float) -> list[Array]:
    """The nearest sample above a height, if any. Under noise, the point's own crowd is left out."""
    distances = np.linalg.norm((land.x - at) * land.metric, axis=1)
    higher = (land.heights > height) & (distances > land.spacing * land.evidence.noisy)
    return list(land.x[higher][np.argsort(distances[higher])[:1]])


def _telling(history: History) -> list[int]:
    """Every point or, of a vast Monte Carlo sample, the first, the latest and the most extreme."""
    numbers = range(len(history.points))
    if len(numbers) <= _MOST_POINTS:
        return list(numbers)
    sign, part = -1 if history.plans[-1].minimise else 1, _MOST_POINTS // 4
    highest = [
        max((sign * v for v in history.values(p)), default=-math.inf) for p in history.points
    ]
    return sorted({*numbers[:part], *numbers[-part:], *np.argsort(highest)[-part:].tolist()})
