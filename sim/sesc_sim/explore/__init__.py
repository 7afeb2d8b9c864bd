"""Searches a simulation for its rare, extreme behaviour with few runs."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from sesc_sim.explore.command import Command
from sesc_sim.explore.errors import StudyError
from sesc_sim.explore.findings import Findings, Peak, Region
from sesc_sim.explore.methods import METHODS
from sesc_sim.explore.runs import Objective, Run, Trial
from sesc_sim.explore.space import Choice, Integer, Real
from sesc_sim.explore.study import Study

__all__ = [
    "METHODS",
    "Choice",
    "Command",
    "Findings",
    "Integer",
    "Peak",
    "Real",
    "Region",
    "Run",
    "Study",
    "StudyError",
    "Trial",
    "explore",
]


def explore(
    objective: Objective,
    space: Mapping[str, Any],
    method: str = "lantern",
    budget: int = 130,
    seed: int = 0,
    *,
    replications: int = 1,
    minimise: bool = False,
    batch: int | None = None,
    log: str | PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
) -> Study:
    """Search `space` for the peaks of `objective(params, seed)`, calling it at most `budget` times.

    It runs in this process unless `workers`, a Dask `scheduler` or a `timeout` is given. With a
    `log`, the same call resumes a study that was stopped.
    """
    study = Study(
        space,
        method=method,
        budget=budget,
        seed=seed,
        replications=replications,
        minimise=minimise,
        batch=batch,
        log=log,
    )
    return study.run(objective, workers=workers, scheduler=scheduler, timeout=timeout)
