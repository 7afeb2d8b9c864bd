"""What a study is asked to do."""

import math
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from sesc_sim.explore.errors import StudyError
from sesc_sim.explore.methods import METHODS
from sesc_sim.explore.space import Space

MOST_RUNS = 1_000_000
MOST_ADAPTIVE_POINTS = 10_000
MOST_BATCH = 1000


@dataclass(frozen=True, eq=False)
class Plan:
    """One stage of a study. `budget` counts runs, those of earlier stages included."""

    space: Space
    method: str = "lantern"
    budget: int = 130
    seed: int = 0
    replications: int = 1
    batch: int | None = None
    minimise: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.method, str) or self.method.lower() not in METHODS:
            raise StudyError(
                f"method must be one of {', '.join(METHODS)}; not {self.method!r}", "method"
            )
        if not isinstance(self.minimise, bool):
            raise StudyError(f"minimise must be true or false, not {self.minimise!r}", "minimise")
        object.__setattr__(self, "method", self.method.lower())
        self._check_whole("budget", 1, MOST_RUNS)
        self._check_whole("seed", 0, 2**64 - 1)
        self._check_whole("replications", 1, self.budget)
        if self.batch is not None:
            self._check_whole("batch", 1, MOST_BATCH)
        if self.method != "montecarlo" and self.budget > MOST_ADAPTIVE_POINTS * self.replications:
            raise StudyError(
                f"budget allows more than {MOST_ADAPTIVE_POINTS} points, the limit of "
                f"{self.method}; lower it, add replications or use montecarlo",
                "budget",
            )

    def _check_whole(self, name: str, least: int, most: int) -> None:
        object.__setattr__(self, name, whole_number(name, getattr(self, name), least, most))

    def round_size(self, points: int) -> int:
        """How many points are chosen together. The number of workers has no say in it."""
        return self.batch or max(1, round(math.sqrt(points) / 3))

    def describe(self) -> dict[str, Any]:
        settings = {field.name: getattr(self, field.name) for field in fields(self)}
        return settings | {"space": self.space.describe()}


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise StudyError(
            f"{name} must be a whole number from {least} to {most}, not {value!r}", name
        )
    return int(value)
