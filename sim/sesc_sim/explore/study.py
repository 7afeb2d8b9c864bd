"""A study: it asks for trials, is told their outcomes, and keeps both."""

import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sesc_sim.explore import methods
from sesc_sim.explore.errors import ChangedObjectiveError, StudyError
from sesc_sim.explore.findings import Appraisal, Findings
from sesc_sim.explore.history import History
from sesc_sim.explore.log import Log
from sesc_sim.explore.methods.round import Round
from sesc_sim.explore.models.gp import one_thread
from sesc_sim.explore.plan import Plan
from sesc_sim.explore.runners import Runner, open_runner
from sesc_sim.explore.runs import Objective, Outcome, Run, Trial, run_seed
from sesc_sim.explore.space import Space
from sesc_sim.progress import progress


class Study:
    """A search of `space`, with the settings of `Plan`. Given a `log` that exists, it goes on.

    `fingerprint` names the objective. A log that was made for another one is refused.
    """

    def __init__(
        self,
        space: Mapping[str, Any],
        *,
        log: str | PathLike[str] | None = None,
        fingerprint: str | None = None,
        **settings: Any,
    ) -> None:
        plan = Plan(Space(space), **settings)
        self._path = None if log is None else Path(log)
        self._log: Log | None = None
        self._findings: Findings | None = None
        self.history = History()
        self._size = 0
        try:
            if self._path:
                self._log = Log(self._path)
                if self._path.exists():
                    self.history, self._size = History.read(self._path), self._path.stat().st_size
            self._identify(fingerprint)
            self._adopt(plan)
        finally:
            self.close()
        self._waiting = deque(self._unfinished())

    @property
    def plan(self) -> Plan:
        return self.history.plans[-1]

    @property
    def runs(self) -> list[Run]:
        """Every finished run, in the order in which they were asked for."""
        return self.history.runs()

    @property
    def best(self) -> Run | None:
        """The most extreme single run. Under noise it is a lucky one; see `findings.peaks`."""
        sign = -1 if self.plan.minimise else 1
        good = (run for run in self.runs if run.status == "ok")
        return max(good, key=lambda run: sign * run.value, default=None)

    @property
    def findings(self) -> Findings:
        if self._findings is None:
            with one_thread():
                self._findings = Appraisal(self.history).findings()
        return self._findings

    def revise(self, space: Mapping[str, Any] | None = None, **settings: Any) -> "Study":
        """Go on from the same runs with other settings, or with other ranges for some inputs."""
        ranges = Space({**self.plan.space.inputs, **(space or {})})
        self._adopt(replace(self.plan, space=ranges, **settings))
        return self

    def ask(self) -> Trial | None:
        """The next trial, or None when the budget or the space is used up."""
        if not self._waiting:
            self._choose_round()
        if not self._waiting:
            return None
        trial = self._waiting.popleft()
        return trial._replace(params=dict(trial.params))

    def tell(self, trial: Trial, value: float | BaseException | Outcome) -> None:
        """Record what the trial gave. An exception or NaN marks it as failed."""
        trials = self.history.trials
        if not 0 <= trial.number < len(trials) or trials[trial.number].seed != trial.seed:
            raise StudyError(f"this study did not ask for that trial {trial.number}")
        if trial.number in self.history.outcomes:
            raise StudyError(f"the outcome of trial {trial.number} has already been told")
        outcome = Outcome.of(value)
        detail = (
            {"value": outcome.value} if outcome.status == "ok" else {"message": outcome.message}
        )
        self._record({"run": trial.number, "status": outcome.status, **detail})
        if len(self.history.outcomes) == self.plan.budget:
            self.close()

    def run(
        self,
        objective: Objective,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        timeout: float | None = None,
    ) -> "Study":
        """Spend the rest of the budget: here, on `workers` local processes, or on a Dask cluster.

        A run that takes more than `timeout` seconds is stopped, so it too needs a process.
        """
        if not callable(objective):
            raise StudyError("the objective must be a function of (params, seed)")
        with closing(self), closing(open_runner(objective, workers, scheduler, timeout)) as runner:
            left = self.plan.budget - len(self.history.outcomes)
            for trial, outcome in progress(self._outcomes(runner), self.plan.method, left):
                self.tell(trial, outcome)
        if self.history.outcomes and self.best is None:
            warnings.warn(f"every run failed; the first: {self.runs[0].message}", stacklevel=2)
        return self

    def close(self) -> None:
        """Let go of the log. The study takes it again when it has something to record."""
        if self._log:
            self._log.close()
            self._log = None

    def __repr__(self) -> str:
        return (
            f"<Study: {self.plan.method}, {len(self.history.outcomes)} of {self.plan.budget} runs>"
        )

    def _outcomes(self, runner: Runner) -> Iterator[tuple[Trial, Outcome]]:
        """A round is chosen only once the last has ended, so the order of finishing is no matter."""
        self._waiting = deque(self._unfinished())
        while self._waiting or self._choose_round():
            trials, self._waiting = list(self._waiting), deque()
            yield from runner.run(trials)

    def _unfinished(self) -> list[Trial]:
        allowed = self.history.trials[: self.plan.budget]
        return [trial for trial in allowed if trial.number not in self.history.outcomes]

    def _choose_round(self) -> bool:
        history, plan, asked = self.history, self.plan, len(self.history.trials)
        budget = (plan.budget - history.stage_start) // plan.replications
        spent = (asked - history.stage_start) // plan.replications
        if spent >= budget:
            return False
        evidence, points, _ = history.evidence(plan.space, range(len(history.points)))
        rng = np.random.default_rng([plan.seed, asked])
        round_ = Round(evidence, budget, spent, plan.round_size(budget), rng)
        with one_thread():
            methods.fill(round_, plan.method)
        # A repeat takes the very inputs of the first run, which decoding might round otherwise.
        known = {at.tobytes(): point.params for at, point in zip(evidence.x, points, strict=True)}
        numbers = iter(range(asked, plan.budget))
        chosen = [
            {
                "step": step,
                "params": known.get(at.tobytes()) or plan.space.decode(at),
                "seeds": [run_seed(plan.seed, next(numbers)) for _ in range(plan.replications)],
            }
            for step, at in zip(round_.steps, round_.points, strict=True)
        ]
        if chosen:
            self._record({"round": chosen})
            self._waiting.extend(history.trials[asked:])
        return bool(chosen)

    def _identify(self, fingerprint: str | None) -> None:
        if fingerprint is not None and fingerprint != self.history.objective:
            if self.history.objective is not None and self.history.trials:
                raise ChangedObjectiveError(
                    f"{self._path}: this log was made for another objective"
                )
            self._record({"objective": fingerprint})

    def _adopt(self, plan: Plan) -> None:
        """Begin a new stage, unless the plan is the one already under way."""
        if self.history.plans:
            if plan.describe() == self.plan.describe():
                return
            for earlier in self.history.plans:
                earlier.space.joined(plan.space)
            if plan.minimise != self.plan.minimise:
                raise StudyError("a study cannot change between maximising and minimising")
            if plan.budget < len(self.history.trials) + plan.replications:
                raise StudyError(
                    f"the settings have changed, but the budget of {plan.budget} counts the "
                    f"{len(self.history.trials)} runs so far; raise it to go on from them"
                )
        self._record({"plan": plan.describe()})

    def _record(self, record: dict[str, Any]) -> None:
        if self._path:
            self._log = self._log or Log(self._path)
            if self._size != (self._path.stat().st_size if self._path.exists() else 0):
                self.close()
                raise StudyError(f"{self._path}: another search has written to this log meanwhile")
            self._log.append(record, durable="run" not in record)
            self._size = self._path.stat().st_size
        self.history.apply(record)
        self._findings = None
