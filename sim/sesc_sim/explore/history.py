"""All that a study has asked for and been told, built from the records of its log."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, cast, get_args

import numpy as np

from sesc_sim.explore.inputs import Array
from sesc_sim.explore.log import Log
from sesc_sim.explore.models.evidence import Evidence
from sesc_sim.explore.plan import Plan
from sesc_sim.explore.runs import Outcome, Params, Run, Status, Trial
from sesc_sim.explore.space import Space


class Point(NamedTuple):
    """Inputs that are tried once, or once for each replication."""

    step: str
    params: Params
    trials: range


class History:
    """A live study and a resumed one apply the same records, so they cannot differ."""

    def __init__(self) -> None:
        self.plans: list[Plan] = []
        self.stage_start = 0
        """How many trials came before the last plan."""
        self.objective: str | None = None
        self.points: list[Point] = []
        self.trials: list[Trial] = []
        self.outcomes: dict[int, Outcome] = {}
        self._encoded: tuple[Space | None, dict[int, Array | None]] = (None, {})

    @classmethod
    def read(cls, log: Log) -> "History":
        history = cls()
        for line, record in log.records():
            try:
                history.apply(record)
            except (ValueError, LookupError, TypeError):
                raise log.damaged(line) from None
        return history

    def apply(self, record: Any) -> None:
        match record:
            case {"run": int(number), "status": status} if status in get_args(Status):
                value = float(record["value"]) if status == "ok" else math.nan
                outcome = Outcome(status, value, str(record.get("message", "")))
                self.outcomes[self.trials[number].number] = outcome
            case {"round": [*points]}:
                for point in points:
                    self._add(str(point["step"]), point["params"], point["seeds"])
            case {"plan": {"space": space, **settings}}:
                self.plans.append(Plan(Space(space), **cast("dict[str, Any]", settings)))
                self.stage_start = len(self.trials)
            case {"objective": str(fingerprint)}:
                self.objective = fingerprint
            case _:
                raise ValueError(record)

    def _add(self, step: str, params: Params, seeds: list[int]) -> None:
        if params not in self.plans[-1].space:
            raise ValueError(params)
        numbers = range(len(self.trials), len(self.trials) + len(seeds))
        for number, seed in zip(numbers, seeds, strict=True):
            self.trials.append(Trial(number, len(self.points), step, params, int(seed)))
        self.points.append(Point(step, params, numbers))

    def runs(self) -> list[Run]:
        return [Run(*self.trials[n], *self.outcomes[n]) for n in sorted(self.outcomes)]

    def values(self, point: Point) -> list[float]:
        """What the point's successful runs gave."""
        outcomes = (self.outcomes.get(number) for number in point.trials)
        return [outcome.value for outcome in outcomes if outcome and outcome.status == "ok"]

    def evidence(self, space: Space, numbers: Iterable[int]) -> tuple[Evidence, list[Point], float]:
        """What those points in the space show; the point of each row; and the unit of its `y`."""
        done: list[tuple[Point, Array, list[float]]] = []
        failed, pending = [], []
        for number in numbers:
            point, at = self.points[number], self._encode(space, number)
            if at is None:
                continue
            if any(trial not in self.outcomes for trial in point.trials):
                pending.append(at)
            elif values := self.values(point):
                done.append((point, at, values))
            else:
                failed.append(at)
        largest = max((abs(value) for _, _, values in done for value in values), default=1.0)
        # A power of two, so that scaling loses nothing.
        unit = math.ldexp(-0.5 if self.plans[-1].minimise else 0.5, math.frexp(largest)[1])
        seen: dict[bytes, list[float]] = {}
        for _, at, values in done:
            seen.setdefault(at.tobytes(), []).extend(value / unit for value in values)
        y = np.array([math.fsum(v / unit for v in values) / len(values) for _, _, values in done])
        disagreement = max((max(same) - min(same) for same in seen.values()), default=0.0)
        evidence = Evidence(
            space,
            np.reshape([at for _, at, _ in done], (-1, space.width)),
            y,
            np.array([point.step for point, _, _ in done], dtype=str),
            np.reshape(failed, (-1, space.width)),
            np.reshape(pending, (-1, space.width)),
            noisy=bool(done) and disagreement > 1e-9 * float(np.ptp(y)),
        )
        return evidence, [point for point, _, _ in done], unit

    def _encode(self, space: Space, number: int) -> Array | None:
        if self._encoded[0] is not space:
            self._encoded = (space, {})
        known, params = self._encoded[1], self.points[number].params
        if number not in known:
            known[number] = space.encode(params) if params in space else None
        return known[number]
