"""A study: it asks for trials, is told their outcomes, and keeps both."""

import heapq
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sesc_sim.explore import methods
from sesc_sim.explore.errors import ChangedObjectiveError, MismatchError, StudyError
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

    With no `space`, it is the study in the log as it stands. `fingerprint` names the objective,
    and a log that was made for another one is refused, unless `keep_runs`.
    """

    def __init__(
        self,
        space: Mapping[str, Any] | None = None,
        *,
        log: str | PathLike[str] | None = None,
        fingerprint: str | None = None,
        keep_runs: bool = False,
        **settings: Any,
    ) -> None:
        self._log = None if log is None else Log(Path(log))
        self._appraisal: Appraisal | None = None
        self.history = History.read(self._log) if self._log else History()
        if space is None and not self.history.plans:
            raise StudyError(f"{log} holds no study" if log else "a study needs a space or a log")
        plan = replace(self.plan, **settings) if space is None else Plan(Space(space), **settings)
        with closing(self):
            changed = fingerprint not in (None, self.history.objective)
            if changed and self.history.objective and self.history.outcomes and not keep_runs:
                raise ChangedObjectiveError("what is simulated has changed since the log began")
            self._adopt(plan)
            if changed:
                self._record({"objective": fingerprint})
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
        return next(iter(self.extremes(1)), None)

    def extremes(self, count: int) -> list[Run]:
        """The most extreme runs, the most extreme first."""
        pick = heapq.nsmallest if self.plan.minimise else heapq.nlargest
        return pick(count, (run for run in self.runs if run.status == "ok"), lambda run: run.value)

    @property
    def appraisal(self) -> Appraisal:
        if self._appraisal is None:
            with one_thread():
                self._appraisal = Appraisal(self.history)
        return self._appraisal

    @property
    def findings(self) -> Findings:
        with one_thread():
            return self.appraisal.findings

    def revise(self, space: Mapping[str, Any] | None = None, **settings: Any) -> "Study":
        """Go on from the same runs with other settings, or with other ranges for some inputs."""
        ranges = Space({**self.plan.space.inputs, **(space or {})})
        with closing(self):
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
            if self._log:
                self._log.claim()
            left, flawless = self.plan.budget - len(self.history.outcomes), True
            for trial, outcome in progress(self._outcomes(runner), self.plan.method, left):
                self.tell(trial, outcome)
                if flawless and outcome.status != "ok":
                    flawless = False
                    notice = f"run {trial.number} failed, and the search goes on: {outcome.message}"
                    print(notice, file=sys.stderr)
        return self

    def close(self) -> None:
        """Let go of the log. The study takes it again when it has something to record."""
        if self._log:
            self._log.release()

    def __repr__(self) -> str:
        return (
            f"<Study: {self.plan.method}, {len(self.history.outcomes)} of {self.plan.budget} runs>"
        )

    def _outcomes(self, runner: Runner) -> Iterator[tuple[Trial, Outcome]]:
        """A round is chosen once the last has ended, so the order of finishing is no matter."""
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

    def _adopt(self, plan: Plan) -> None:
        """Begin a new stage, unless the plan is the one already under way."""
        if self.history.plans:
            if plan.describe() == self.plan.describe():
                return
            for earlier in self.history.plans:
                earlier.space.joined(plan.space)
            if plan.minimise != self.plan.minimise:
                raise MismatchError("a study cannot change between maximising and minimising")
            if plan.budget < len(self.history.trials) + plan.replications:
                raise MismatchError(
                    f"the settings have changed, but the budget of {plan.budget} counts the "
                    f"{len(self.history.trials)} runs so far; raise it to go on from them"
                )
        self._record({"plan": plan.describe()})

    def _record(self, record: dict[str, Any]) -> None:
        if self._log:
            self._log.append(record, durable="run" not in record)
        self.history.apply(record)
        self._appraisal = None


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
