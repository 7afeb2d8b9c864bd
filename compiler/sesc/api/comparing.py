"""Compares models, and finds a behaviour's minimal realisation."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sesc.automata.model import AutomatonModel
from sesc.diagnostics import SescError, UsageError, counted, listed
from sesc.forest.model import ForestModel
from sesc.network.base_model import Model
from sesc.network.equivalence.machine import machine_of
from sesc.network.equivalence.morphism import homomorphism
from sesc.network.equivalence.observing import Trial, difference, generated_trials, steered_trials
from sesc.network.equivalence.realisation import minimal
from sesc.network.equivalence.writing import dnl_text
from sesc.network.model import RunnableNetwork
from sesc.network.python import load
from sesc.passes.behaviours.bind import Stimulus, bind
from sesc.tables.options import AS_FOUND, TableOptions
from sesc.verify.proving.outcome import Deadline
from sesc.verify.results import Verdict
from sesc_sim import devs
from sesc_sim.devs.faults import RunFault
from sesc_sim.devs.values import exact
from sesc_sim.files import write_atomically

_MOST_IMAGES_SHOWN = 20


class Comparison(NamedTuple):
    """Whether two models agreed, and on what. One that is not `decided` has not agreed."""

    agreed: bool
    report: str
    decided: bool = True


class Realisation(NamedTuple):
    """A behaviour as DNL text, and its states before and after."""

    text: str
    states_before: int
    states: int

    def summary(self) -> str:
        return f"a behaviour of {counted(self.states, 'state')}, from {self.states_before:,}"

    def save(self, path: str | PathLike[str]) -> None:
        write_atomically(Path(path), self.text)


def minimise(model: Model) -> AutomatonModel | Realisation:
    """The deterministic automaton, or the finite behaviour, with the fewest states."""
    if isinstance(model, AutomatonModel):
        return model.minimised()
    machine = machine_of(_network(model).devs())
    smallest = minimal(machine)
    return Realisation(dnl_text(smallest), len(machine.states), len(smallest.states))


def check_homomorphism(
    big: Model, small: Model, phases: Mapping[str, str] | None = None
) -> Verdict:
    """Whether the states of one finite behaviour map onto another's, in keeping with `phases`."""
    models = [_network(model).devs() for model in (big, small)]
    types = {**models[1].inputs, **models[0].inputs}
    types |= {port: kind for port, kind in models[1].inputs.items() if not types[port]}
    found = homomorphism(machine_of(models[0], types), machine_of(models[1], types), phases or {})
    if found.counterexample:
        heading = f"{big.name} and {small.name} differ: no such homomorphism exists"
        return Verdict(False, "\n  ".join([heading, *found.counterexample]))
    lines = [f"{state} -> {image}" for state, image in found.images.items()]
    if len(lines) > _MOST_IMAGES_SHOWN:
        lines[_MOST_IMAGES_SHOWN:] = [f"and {len(lines) - _MOST_IMAGES_SHOWN:,} more"]
    return Verdict(
        True, "\n  ".join([f"{small.name} is a homomorphic image of {big.name}", *lines])
    )


def compare(
    first: Model,
    second: Model,
    input: str | PathLike[str] | None = None,
    *,
    until: Fraction | float | None = None,
    seed: int = 0,
    timeout: float | None = None,
    table: TableOptions = AS_FOUND,
) -> Comparison:
    """Whether two models give the same outputs.

    Automata are compared on every string. Forests are compared on every row, for about `timeout`
    seconds, or else on `input`. Networks are compared on `input`, or on generated inputs.
    """
    path = None if input is None else Path(input)
    names = (first.name, second.name) if first.name != second.name else ("the first", "the second")
    networks = isinstance(first, RunnableNetwork) and isinstance(second, RunnableNetwork)
    kinds = RunnableNetwork, ForestModel, AutomatonModel
    if not any(isinstance(first, kind) and isinstance(second, kind) for kind in kinds):
        raise _unlike(f"{first.name} and {second.name} are different kinds of model")
    if until is not None and not networks:
        raise _misplaced("--until applies only to networks")
    if table != AS_FOUND and not (path and isinstance(first, ForestModel)):
        raise _misplaced("table options apply only to a forest's --input")
    if timeout is not None and (path or not isinstance(first, ForestModel)):
        raise _misplaced("--timeout applies only to forests, compared without --input")
    if isinstance(first, RunnableNetwork) and isinstance(second, RunnableNetwork):
        end = None if until is None else exact(until)
        tried, lines, heard = _compare_networks((first, second), names, path, end, seed)
        if not (lines or heard):
            silent = f"neither gave any output on {tried}"
            return Comparison(
                False, f"whether {listed(names)} differ is undecided: {silent}", False
            )
    elif isinstance(first, ForestModel) and isinstance(second, ForestModel):
        if not path:
            return _on_every_row(first, second, names, Deadline.given(timeout))
        tried, lines = _on_a_table(first, second, names, path, table)
    elif path:
        raise _misplaced("automata are compared on every string, so --input does not apply")
    else:
        assert isinstance(first, AutomatonModel) and isinstance(second, AutomatonModel)
        return Comparison(*first.compare(second))
    outcome = "differ" if lines else f"give the same outputs on {tried}"
    return Comparison(not lines, "\n  ".join([f"{names[0]} and {names[1]} {outcome}", *lines]))


def _compare_networks(
    pair: tuple[RunnableNetwork, RunnableNetwork],
    names: tuple[str, str],
    path: Path | None,
    until: Fraction | None,
    seed: int,
) -> tuple[str, list[str], bool]:
    """What was tried, the first difference, and whether there was any output to compare."""
    if path:
        prepared = [each.prepared(path) for each in pair]
        models = [model for _, model, _ in prepared]
        read = zip(*(map(model.message, events) for _, model, events in prepared), strict=True)
        trials = [Trial([a if a.value is not None else b for a, b in read], until)]
    else:
        ticks = Stimulus([each.system().resolution for each in pair])
        systems = [bind(each.network(), [each.folder], stimulus=ticks) for each in pair]
        if not any(system.outputs for system in systems):
            raise _unlike(f"neither {names[0]} nor {names[1]} has an output to compare")
        models, trials = [*map(load, systems)], [*generated_trials(systems, until, seed)]
        trials += steered_trials(systems, until, seed)
    lines = next(filter(None, (difference(models, names, trial, seed) for trial in trials)), [])
    heard = bool(lines) or any(_gives_output(models[0], trial, seed) for trial in trials)
    inputs = sum(len(trial.inputs) for trial in trials)
    return f"{inputs:,} {'' if path else 'generated '}inputs", lines, heard


def _gives_output(model: devs.Model, trial: Trial, seed: int) -> bool:
    sim = model.start(seed)
    for time, port, value, _ in trial.inputs:
        if port in model.inputs:
            sim.inject(port, value if model.inputs[port] else None, time)
    with suppress(RunFault):
        any(sim.outputs for _ in sim.batches(trial.until))
    return bool(sim.outputs)


def _on_every_row(
    first: ForestModel, second: ForestModel, names: tuple[str, str], deadline: Deadline
) -> Comparison:
    from sesc.forest.proving.comparing import compare_forests

    pair = first.forest, second.forest
    one, other = ([(f.name, f.categories) for f in forest.features] for forest in pair)
    if one != other:
        raise UsageError(
            "forests whose inputs or categories differ can be compared only on --input",
            code="not-comparable",
        )
    proof = compare_forests(pair, names, deadline)
    return Comparison(bool(proof), proof.report, proof.status != "undecided")


def _on_a_table(
    first: ForestModel, second: ForestModel, names: tuple[str, str], path: Path, table: TableOptions
) -> tuple[str, list[str]]:
    answers = [model.answers(model.rows(path, table)) for model in (first, second)]
    differing = np.flatnonzero(answers[0] != answers[1])
    lines = []
    for row in differing[:1]:
        lines = [f"on {len(differing):,} of {len(answers[0]):,} rows, first on row {row + 1}"]
        lines += [f"{name} gives {each[row]}" for name, each in zip(names, answers, strict=True)]
    return counted(len(answers[0]), "row"), lines


def _network(model: Model) -> RunnableNetwork:
    if not isinstance(model, RunnableNetwork):
        raise _unlike(f"{model.name} is not a behaviour; give a .dnl file")
    return model


def _unlike(cause: str) -> SescError:
    return SescError(cause, code="not-comparable")


def _misplaced(cause: str) -> UsageError:
    return UsageError(cause, code="option-not-applicable")
