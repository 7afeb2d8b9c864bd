"""From a problem to the best forest within each budget."""

import itertools
import os
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from sesc.diagnostics import SescError, counted
from sesc.forest.inputs import typed_rows
from sesc.forest.ir import Bins, Forest
from sesc.forest.model import ForestModel
from sesc.forest.training.annealing import Annealer
from sesc.forest.training.calibration import calibrated, fitted_slope
from sesc.forest.training.classifying import ClassAnnealer
from sesc.forest.training.distillation import transfer_sets
from sesc.forest.training.given_teacher import given_teacher
from sesc.forest.training.metrics import leads, share, threshold_for
from sesc.forest.training.moves import Array, pack
from sesc.forest.training.problem import Problem, require_variety
from sesc.forest.training.regressing import SumAnnealer
from sesc.forest.training.scaling import scaled_features
from sesc.forest.training.shapes import Shape, expected_luts, most_tables, resized, shapes_for
from sesc.forest.training.transfer_set import TransferSet
from sesc.forest.training.validation import Scores, report_lines, validate
from sesc.forest.training.working_point import at_rate, measured_rate
from sesc_sim.progress import progress

AreaCounter = Callable[[Forest, int], int]
"""A forest's LUTs by synthesis, given the budget that it should fit."""

# Work is rows times tables times sweeps. It is not time, so a seed gives the same forest anywhere.
_TRIAL_WORK, _FINAL_WORK = 1.8e8, 9e8
_ROWS_A_QUESTION = 24  # Proposing one question takes as long as scoring this many rows.
_TRIAL_SWEEPS, _FINAL_SWEEPS = (8, 100), (28, 500)
# The rows of the first working set, and the share of those that a trial has.
_HOT_ROWS, _HOT_ROWS_TO_REGRESS, _TRIAL_SHARE = 20_000, 80_000, 0.4
_MOST_THREADS = 5
# With so many tables, one fewer is a small step, and a surer way to fit than fewer comparators.
_MANY_TABLES = 20
_ROWS_A_SWEEP = 40  # More sweeps than rows allow would only fit their noise.
# Where in the schedule the last fit starts, and a shorter fit that mends a resized forest, unless
# that has grown by more than the last share.
_REHEATED, _MENDED, _MENDABLE = 0.15, 0.6, 0.1
# About how many tables may be synthesised in all, once one forest fits. Starting a synthesis
# takes as long as some more tables do.
_TRIES, _START_UP, _FEWEST_TRIES, _CAUTION = 1200, 160, 3, 0.02
# A search ends once this share of the budget is used, or this share of the rows is right.
_FILLED, _FLAWLESS = 0.95, 0.9999
_CHANCE = 0.002
# Comparators that take less than this share of their room have no use for more.
_SATURATED = 0.8
# Steering aims at this share of the rate, since a sweep that lands above it is of no use.
_STEERING_SWEEPS, _AIM = 20, 0.98


class Trained(NamedTuple):
    """`validation` is from a shorter fit of the same shape, without the rows held back."""

    forest: Forest
    luts: int
    synthesised: bool
    validation: Scores | None

    @property
    def model(self) -> ForestModel:
        return ForestModel(self.forest)

    def summary(self) -> str:
        area = f"{self.luts:,} LUTs by Yosys" if self.synthesised else f"about {self.luts:,} LUTs"
        scalings = [feature.scaling for feature in self.forest.features if feature.scaling]
        binned = sum(isinstance(scaling, Bins) for scaling in scalings)
        head = f"{counted(len(self.forest.trees), 'tree')} in {area}"
        head += f"; the file scales {counted(len(scalings), 'input')}" * bool(scalings)
        head += f", {binned:,} by bins" * bool(binned)
        return "\n  ".join([head, *report_lines(self.validation)])


class _Fit(NamedTuple):
    merit: float
    forest: Forest
    luts: int

    def rank(self, budget: int) -> float:
        """One that leaves its budget unfilled must be better by more than chance would make it."""
        return self.merit - _CHANCE * (self.luts < _FILLED * budget)


def train_within(
    problem: Problem,
    budgets: Sequence[int],
    effort: float,
    teacher: Any,
    counter: AreaCounter | None,
) -> list[Trained]:
    require_variety(problem)
    plans = [shapes_for(luts, len(problem.classes), *problem.raw.shape) for luts in budgets]
    cores = min(os.cpu_count() or 1, _MOST_THREADS)
    # One thread for each library call keeps sums in one order, whatever the machine.
    with threadpool_limits(1), ThreadPoolExecutor(cores) as threads, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn.neural_network")
        search = _Search(problem, effort, teacher, counter, threads)
        results = []
        for luts, shapes in zip(budgets, plans, strict=True):
            trials = threads.map(search.trial, shapes)
            ranked = list(progress(trials, f"trying shapes for {luts:,} LUTs", len(shapes)))
            results.append(search.finished(max(ranked, key=lambda trial: trial[0])[1], luts))
        return results


class _Search:
    def __init__(
        self,
        problem: Problem,
        effort: float,
        teacher: Any,
        counter: AreaCounter | None,
        threads: ThreadPoolExecutor,
    ) -> None:
        self._problem, self._effort, self._counter = problem, effort, counter
        self._rate = measured_rate(problem) if problem.point else 0.0
        features = scaled_features(problem)
        self._outline = Forest(problem.name, tuple(features), problem.classes, (), ())
        self._rows = _compact(typed_rows(features, problem.raw, problem.samples.place))
        teacher = None if teacher is None else given_teacher(teacher, problem, features)
        self._sets = transfer_sets(problem, features, self._rows, teacher, effort, threads)
        hot_rows = _HOT_ROWS if problem.classes else _HOT_ROWS_TO_REGRESS
        self._hot_rows = int(hot_rows * effort ** (1 / 3))

    def trial(self, shape: Shape) -> tuple[float, Annealer]:
        """A short fit without the held-back rows, and how well it does on them."""
        sets, classes, seed = self._sets, len(self._problem.classes), self._problem.seed
        annealer = (
            ClassAnnealer(sets.pool, classes, shape, seed)
            if classes
            else SumAnnealer(sets.pool, sets.mean, sets.spread, shape, seed)
        )
        sweeps = self._sweeps(annealer, sets.trial, _TRIAL_WORK, _TRIAL_SWEEPS, _TRIAL_SHARE)
        annealer.cool(sets.trial, np.linspace(0, 1, sweeps), int(_TRIAL_SHARE * self._hot_rows))
        return annealer.merit(sets.ranking), annealer

    def finished(self, annealer: Annealer, budget: int) -> Trained:
        """Fit to all the rows, and resize by what synthesis finds. It is erratic: keep the best."""
        problem, final, classes = self._problem, self._sets.final, len(self._problem.classes)
        trial = self._steered(annealer, self._sets.trial).forest(self._outline)
        slope = fitted_slope(trial, problem, self._rows) if classes else None

        def completed(forest: Forest) -> Forest:
            forest = calibrated(forest, slope, problem, self._rows) if slope else forest
            return at_rate(forest, problem, self._rows, self._rate) if problem.point else forest

        validation = validate(completed(trial), problem, self._rows)
        most = most_tables(classes, len(problem.raw))
        if annealer.comparators < _SATURATED * annealer.room:
            annealer.reshape(resized(classes, annealer.shape, budget, most))
        sweeps = self._sweeps(annealer, final, _FINAL_WORK, _FINAL_SWEEPS, 1)
        schedule, tries = np.linspace(_REHEATED, 1, sweeps), _TRIES // (annealer.size + _START_UP)
        fitting: list[_Fit] = []
        for tried in itertools.count(1):
            annealer.cool(final, schedule, self._hot_rows, "training")
            annealer = self._steered(annealer, final)
            forest, shape = completed(annealer.forest(self._outline)), annealer.shape
            expected = expected_luts(classes, shape)
            luts = self._counter(forest, budget) if self._counter else expected
            # Each miss past the tries that can be afforded aims lower.
            caution = _CAUTION * (max(tried + 2 - tries, 0) if luts > budget else 1)
            aim = int(expected * (budget / max(luts, 1) - caution))
            if luts > budget and shape.tables >= _MANY_TABLES:
                most = shape.tables - 1
            following = resized(classes, shape, min(aim, 2 * budget), most)
            if luts > budget:
                most = max(following.tables, shape.tables - 1)
            if luts <= budget:
                fitting.append(_Fit(annealer.merit(final.sample()), forest, luts))
                slack = shape.comparators < _SATURATED * annealer.room
                if fitting[-1].merit >= _FLAWLESS or (slack and following.tables == shape.tables):
                    break
            elif shape == (1, 0):
                message = f"the smallest forest for these rows takes {luts} LUTs, not {budget}"
                raise SescError(message, code="budget-too-small")
            best = max(fitting, key=lambda fit: fit.rank(budget), default=None)
            if best and (best.luts >= _FILLED * budget or tried >= max(tries, _FEWEST_TRIES)):
                break
            annealer.reshape(following)
            if following.tables > (1 + _MENDABLE) * shape.tables:
                schedule = np.linspace(_REHEATED, 1, sweeps)
            else:
                schedule = np.linspace(_MENDED, 1, max(sweeps // 4, 4))
        _, forest, luts = max(fitting, key=lambda fit: fit.rank(budget))
        return Trained(forest, luts, bool(self._counter), validation)

    def _steered(self, annealer: Annealer, examples: TransferSet) -> Annealer:
        """Tables for which some threshold comes close to the working point's rate.

        A point of score can be worth a third of the rate, so the threshold alone is too coarse.
        Cold sweeps with the positive class weighed more or less move the rows that lie by it.
        """
        problem = self._problem
        if not problem.point:
            return annealer
        assert isinstance(annealer, ClassAnnealer)
        rows = examples.sample()
        positive, weights = problem.point.positive, problem.row_weights[problem.calibrating]
        negatives = pack(self._sets.pool.answers(self._rows[problem.calibrating]))
        wanted, weight, best = rows.labels == positive, 1.0, (-1.0, annealer)
        for sweep in range(_STEERING_SWEEPS):
            scores = leads(annealer.scores(negatives).T, positive)
            threshold = threshold_for(scores, weights, self._rate)
            found = leads(annealer.scores(rows.by_question).T, positive) > threshold
            recall = share(found[wanted], rows.weights[wanted])
            if recall > best[0]:
                best = recall, deepcopy(annealer, {id(annealer.pool): annealer.pool})
            reached = share(scores >= positive, weights)
            least = 1 / len(weights)
            step = np.clip((_AIM * self._rate + least) / (reached + least), 0.5, 2)
            weight *= step ** (2 if sweep < _STEERING_SWEEPS // 4 else 1)
            weighted = np.where(wanted, np.float32(weight), np.float32(1)) * rows.weights
            annealer.anneal(rows._replace(weights=weighted), [1.0])
        return best[1]

    def _sweeps(
        self,
        annealer: Annealer,
        examples: TransferSet,
        work: float,
        span: tuple[int, int],
        share: float,
    ) -> int:
        """Effort buys larger working sets, and with the rest more sweeps."""
        usual = min(2 * share * self._hot_rows / self._effort ** (1 / 3), examples.count)
        affordable = work / (annealer.size * (usual + _ROWS_A_QUESTION * examples.questions))
        sweeps = np.clip(min(affordable, examples.count / _ROWS_A_SWEEP), *span)
        return max(round(self._effort * sweeps), 4)


def _compact(rows: Array) -> Array:
    """In bytes if they fit, as images do: the rows are copied several times."""
    octets = rows.astype(np.uint8) if 0 <= rows.min() <= rows.max() <= 255 else rows
    return octets if np.array_equal(octets, rows) else rows
