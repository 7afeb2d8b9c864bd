"""Runs, resumes and replays the study in a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from sesc.diagnostics import Place, SescError, UsageError
from sesc.studies.file import PLAN_KEYS, RUNNER_KEYS, StudyFile
from sesc.studies.results import save_results
from sesc.studies.subject import Subject, command_subject, function_subject
from sesc_sim.explore.errors import ChangedObjectiveError, MismatchError, StudyError
from sesc_sim.explore.history import History
from sesc_sim.explore.log import Log
from sesc_sim.explore.runs import Outcome, Run, attempt
from sesc_sim.explore.study import Study
from sesc_sim.progress import announce

_RESTART = "--restart begins again, and keeps the old log under another name"


class Case:
    """A study file, and the folder of its log and results."""

    def __init__(self, path: Path, folder: Path | None = None) -> None:
        self.file = StudyFile(path)
        self.folder = folder or Path(f"{path.stem}-results")
        self.log = self.folder / "log.jsonl"
        with self._explained({}):
            self.subject = _subject(self.file)

    def run(self, *, restart: bool = False, keep_runs: bool = False, **overrides: Any) -> Study:
        """Spend what is left of the budget. `overrides` replace the file's settings."""
        for name in overrides.keys() - {*PLAN_KEYS, *RUNNER_KEYS}:
            raise UsageError(f"a study has no setting '{name}' to override")
        settings = self.file.chosen((*PLAN_KEYS, *RUNNER_KEYS))
        if "workers" in overrides:
            settings.pop("scheduler", None)
        if "scheduler" in overrides:
            settings.pop("workers", None)
        settings |= overrides
        where = {key: settings.pop(key) for key in RUNNER_KEYS if key in settings}
        if "scheduler" not in where:
            where.setdefault("workers", _cores())
        fingerprint = self.subject.fingerprint(self.file)
        with self._explained(overrides):
            # A mistake in the settings is found before the log is touched.
            Study(self.subject.space, **settings)
            if self.log.exists() and (restart or self._is_barren(fingerprint)):
                announce(f"keeping the old log as {Log(self.log).set_aside()}, and beginning again")
            study = Study(
                self.subject.space,
                log=self.log,
                fingerprint=fingerprint,
                keep_runs=keep_runs,
                **settings,
            )
            if 0 < len(study.history.outcomes) < study.plan.budget:
                announce(f"going on from the {len(study.history.outcomes)} runs in {self.log}")
            return study.run(self.subject.objective, **where)

    def logged(self) -> Study:
        """The study as far as it has got. It may still be running elsewhere."""
        if not self.log.exists():
            hint = "run the study first, or name its folder with -o"
            raise SescError("there is no log here", Place(str(self.log)), hint)
        with self._explained({}):
            return Study(log=self.log)

    def save(self, study: Study) -> list[Path]:
        replay = ["sesc", "explore", str(self.file.path), "-o", str(self.folder), "--replay"]
        return save_results(study, self.folder, self.file.path.stem, self.subject.outcome, replay)

    def replay(self, number: int, trace: Path | None) -> tuple[Run, Outcome]:
        """A run as it was logged, and what it gives now."""
        runs = self.logged().runs
        run = next((run for run in runs if run.number == number), None)
        if run is None:
            raise UsageError(f"there is no run {number} among the {len(runs)} in {self.log}")
        return run, attempt(
            lambda p, seed: self.subject.replay(p, seed, trace), run.params, run.seed
        )

    def _is_barren(self, fingerprint: str) -> bool:
        """Whether nothing has worked so far, and the log is finished or the subject repaired."""
        history = History.read(Log(self.log))
        if not history.outcomes or any(o.status == "ok" for o in history.outcomes.values()):
            return False
        return fingerprint != history.objective or len(history.outcomes) == len(history.trials)

    @contextmanager
    def _explained(self, overrides: dict[str, Any]) -> Iterator[None]:
        """Turn the engine's errors into ones that point at the study's file."""
        try:
            yield
        except ChangedObjectiveError as error:
            hint = f"{_RESTART}; --keep-runs goes on, if the change cannot alter any outcome"
            raise SescError(str(error), Place(str(self.log)), hint) from None
        except MismatchError as error:
            raise SescError(str(error), Place(str(self.log)), _RESTART) from None
        except StudyError as error:
            if error.key in overrides:
                raise UsageError(str(error)) from None
            raise self.file.error(str(error), error.key) from None


def run_study(
    path: str | PathLike[str], folder: str | PathLike[str] | None = None, **overrides: Any
) -> Study:
    """Run or resume the study in a TOML file, and write its results, as `sesc explore` does."""
    case = Case(Path(path), None if folder is None else Path(folder))
    study = case.run(**overrides)
    case.save(study)
    return study


def _subject(study: StudyFile) -> Subject:
    if study.subject == "model":
        from sesc.studies.model_subject import model_subject

        return model_subject(study)
    return function_subject(study) if study.subject == "function" else command_subject(study)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
