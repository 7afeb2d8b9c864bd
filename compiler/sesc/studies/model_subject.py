"""Sets up the search of an SES model, and finds a study's mistakes before its first run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from sesc.diagnostics import SescError, listed
from sesc.hardware.design import HardwareOptions
from sesc.passes.structure.pipeline import Structure
from sesc.studies.file import StudyFile
from sesc.studies.functions import Function, names_function, read_function
from sesc.studies.measuring import Meter
from sesc.studies.model_runs import ModelFamily, ModelRuns
from sesc.studies.model_space import in_decimals, open_inputs
from sesc.studies.outcomes import Outcome
from sesc.studies.subject import Subject
from sesc.syntax.finding import files_ending
from sesc.verify.requests import ENGINES, RunRequest
from sesc_sim.devs.values import exact
from sesc_sim.explore.distributions import Distribution
from sesc_sim.explore.inputs import Choice, Input
from sesc_sim.explore.space import Space, read_inputs

_TRIES = 12
_LATEST = 1e30

_TABLE = re.compile(r'\brows\s+of\s+["“]([^"”\n]*)', re.IGNORECASE)


def model_subject(study: StudyFile) -> Subject:
    settings = study.settings
    if "outcome" not in settings:
        hint = 'such as outcome = "max of outDelay"'
        raise study.error("a model needs an outcome", "model", hint, code="bad-outcome")
    family = ModelFamily(study.file("model"), study.file("pes") if "pes" in settings else None)
    keys = dict.fromkeys([settings["outcome"], *settings.get("record", ())], "record")
    keys[settings["outcome"]] = "outcome"
    outcomes = {phrase: _outcome(study, key, phrase) for phrase, key in keys.items()}
    generated = names_function(settings.get("input", ""))
    traffic = (
        read_function(study, "input", settings["input"], "params", "seed") if generated else None
    )
    table = study.file("input").absolute() if "input" in settings and not generated else None
    stated = read_inputs(study.space)
    apart = frozenset(key for key in stated if traffic and not family.takes(key))
    runs = ModelRuns(family, _request(study, table), outcomes, _warm_up(study), traffic, apart)
    inputs = _all_inputs(study, family, {k: v for k, v in stated.items() if k not in apart})
    inputs |= {key: kind for key, kind in stated.items() if key in apart}
    _rehearse(study, runs, Space(inputs), keys)
    named = [
        each.path for each in (outcomes[settings["outcome"]], traffic) if isinstance(each, Function)
    ]
    files = [*_sources(family.path), *filter(None, (family.pes, table)), *named]
    functions = [each for each in (*outcomes.values(), traffic) if isinstance(each, Function)]
    code = [file for function in functions for file in function.files]
    code += [used for file in files for used in _used_by(file)]
    return Subject(runs, runs.replay, inputs, files, code, settings["outcome"])


def _outcome(study: StudyFile, key: str, phrase: str) -> Outcome | Function:
    if names_function(phrase):
        return read_function(study, key, phrase, "messages", "params")
    with _blamed(study, key):
        return Outcome.parse(phrase)


def _request(study: StudyFile, table: Path | None) -> RunRequest:
    on, until = study.settings.get("on", "devs").lower(), study.settings.get("until")
    if on not in ENGINES:
        raise study.error(f"on must be {listed(ENGINES, 'or')}", "on", code="bad-study-setting")
    if until is not None and not 0 < until < _LATEST:
        raise study.error("until must be a time above 0", "until", code="bad-study-setting")
    return RunRequest(input=table, on=on, until=None if until is None else exact(until))


def _warm_up(study: StudyFile) -> Fraction:
    warm_up = study.settings.get("warm_up", 0)
    if not 0 <= warm_up < study.settings.get("until", _LATEST):
        message = "warm_up must be a time from 0 up, and before until"
        raise study.error(message, "warm_up", code="bad-study-setting")
    return Fraction(exact(warm_up))


def _all_inputs(
    study: StudyFile, family: ModelFamily, stated: dict[str, Input]
) -> dict[str, Input]:
    """The stated inputs, and then whatever the model still leaves open."""
    stated = {key: in_decimals(kind) for key, kind in stated.items()}
    ends = [{key: _end(kind, at) for key, kind in stated.items()} for at in (0, 1)]
    found: dict[str, Any] = {}
    for key in stated:
        with _blamed(study, key):
            for params in ends:
                structure = family.structure({key: params[key]})
                if key in dict(structure.variables):
                    structure.choose({key: params[key]})
            _check_options(structure, key, stated[key])
    for params in ends:
        with _blamed(study, "space"):
            found |= open_inputs(family.structure(params))
    left = read_inputs({key: kind for key, kind in found.items() if key not in stated})
    return stated | {key: in_decimals(kind) for key, kind in left.items()}


def _end(kind: Input, at: int) -> Any:
    """A distribution's far tails may break the model's rules, and are then a few failed runs."""
    if isinstance(kind, Distribution):
        return kind.quantile((0.25, 0.75)[at])
    return kind.decode(np.full(kind.width, at))


def _check_options(structure: Structure, key: str, kind: Input) -> None:
    for choice in structure.choices:
        if choice.key == key and choice.options:
            for option in kind.options if isinstance(kind, Choice) else (kind.low, kind.high):
                if option not in choice.options:
                    hint = f"it can be {listed(map(str, choice.options), 'or')}"
                    raise SescError(f"{key} cannot be {option}", None, hint, code="bad-study-input")


def _rehearse(study: StudyFile, runs: ModelRuns, space: Space, keys: dict[str, str]) -> None:
    """Compile until some point is sound. Others may break a rule, and will be failed runs."""
    errors = []
    for point in space.sample(_TRIES, np.random.default_rng(0)):
        try:
            with _blamed(study, "model"):
                model = runs.model(space.decode(point))
                model.system()
                if runs.request.on == "verilator":
                    model.design(HardwareOptions())
            for phrase, outcome in runs.outcomes.items():
                if isinstance(outcome, Outcome):
                    with _blamed(study, keys[phrase]):
                        Meter(model, [outcome]).check(runs.request)
            return
        except SescError as error:
            errors.append(error)
    raise errors[0]


@contextmanager
def _blamed(study: StudyFile, key: str) -> Iterator[None]:
    """An error that has no place in the model's files is the fault of a key in the study."""
    try:
        yield
    except SescError as error:
        message, where, hint, code, *_ = error.diagnostics[0]
        if where:
            raise
        raise study.error(message, key, hint, code=code) from None


def _used_by(file: Path) -> list[Path]:
    """The tables of a structure's relations, or the classes that a behaviour's Java may use."""
    suffix = file.suffix.lower()
    if suffix == ".ses":
        tables = (file.parent / name for name in _TABLE.findall(file.read_text("utf-8", "replace")))
        return [*filter(Path.is_file, tables)]
    if suffix == ".dnl" and b"<%" in file.read_bytes():
        from sesc.network.java.project import java_files

        return java_files(file.parent.resolve())
    return []


def _sources(model: Path) -> list[Path]:
    """The model's file, and the files beside it that are named after a word in it."""
    folders = model.parent, model.parent / ".." / "dnl"
    near = sorted(
        p for f in folders for end in (".ses", ".dnl", ".py") for p in files_ending(f, end)
    )
    found = [model]
    for path in found:
        if path.suffix.lower() == ".ses":
            words = set(re.findall(r"\w+", path.read_text("utf-8", "replace")))
            found += [other for other in near if other.stem in words and other not in found]
    return found
