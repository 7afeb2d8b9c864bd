"""The rows to learn from: the real ones, and many invented near them that a teacher labels.

Tables learn the real rows by heart. The invented ones show them what lies between.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from sesc.forest.ir import Feature
from sesc.forest.training.holdout import thinning
from sesc.forest.training.invention import Inventor, neighbourhoods
from sesc.forest.training.metrics import share, threshold_for
from sesc.forest.training.moves import Rows
from sesc.forest.training.problem import Array, Problem
from sesc.forest.training.questions import QuestionPool, question_pool
from sesc.forest.training.teachers import Teacher, TeacherEnsemble, reweighted, weighted_draw
from sesc.forest.training.transfer_set import BLOCK_ROWS, Block, TransferSet
from sesc.forest.types import Floats
from sesc_sim.progress import progress

MOST_ROWS = 100_000
# Rows to invent for each real one, and at most, for each unit of effort. A regressor must match its
# teacher everywhere, so it needs more to begin with, but has no use for rows that are hard to tell.
_INVENTED, _INVENTED_TO_REGRESS = (60, 240_000), (200, 60_000)
_TRUST = 2
_LEAST_EFFORT = 0.25
_MOST_INVENTED, _MOST_ANSWERS = 4_000_000, 2_400_000_000
_MOST_RANKING = 40_000
_MOST_SOURCES = 20_000
_CELLS_AT_ONCE = 2_000_000


class Examples(NamedTuple):
    """Typed rows, their labels and their weights."""

    rows: Array
    labels: Array
    weights: Floats


class TransferSets(NamedTuple):
    """Trials learn from `trial` and are ranked on `ranking`. The last fit learns from `final`.

    A regressor's labels here are in standard deviations from the mean: `mean + spread * label`.
    """

    pool: QuestionPool
    trial: TransferSet
    ranking: Rows
    final: TransferSet
    mean: float
    spread: float


def transfer_sets(
    problem: Problem,
    features: Sequence[Feature],
    rows: Floats,
    teacher: Teacher | None,
    effort: float,
    threads: ThreadPoolExecutor,
) -> TransferSets:
    """`rows` are the problem's, typed. With no `teacher`, an ensemble is fitted to be it."""
    labels, seed, mean, spread = problem.labels, problem.seed, 0.0, 1.0
    if not problem.classes:
        mean, spread = float(labels.mean()), float(labels.std())
        labels = (labels - mean) / spread
    order, weights = _shuffled(problem)

    def examples(among: Array) -> Examples:
        """Whichever rows are left out, each class keeps its share of the weight."""
        chosen = order[among[order]]
        own = weights[chosen]
        if problem.classes:
            everyone = np.bincount(labels[order], weights[order])
            own = own * everyone[labels[chosen]] / np.bincount(labels[chosen], own)[labels[chosen]]
        return Examples(rows[chosen], labels[chosen], own / own.mean())

    kept, whole = examples(~problem.held), examples(~problem.calibrating)
    held = examples(problem.held) if problem.held[order].any() else kept
    pool = question_pool(features, rows[order], labels[order], (weights * ~problem.held)[order])
    if teacher is None:

        def fitted(part: Examples) -> TeacherEnsemble:
            return TeacherEnsemble(features, *part, len(problem.classes), effort, seed)

        first, last = threads.map(fitted, (kept, whole))
        mix = first.best_mix(*held)
        early, late = first.teacher(mix), last.teacher(mix)
    else:
        given = teacher
        early = late = given if problem.classes else lambda rows: (given(rows) - mean) / spread
    if problem.point:
        early, late = (_at_point(each, problem, rows) for each in (early, late))
    trust = _trust(early(held.rows), held)
    each, most = _INVENTED if problem.classes else _INVENTED_TO_REGRESS
    invented = round(min(each * len(order), most) * max(effort, _LEAST_EFFORT))
    invented = min(invented, _MOST_INVENTED, _MOST_ANSWERS // len(pool.questions))
    trial, ranking, final = (
        distilled(pool, real, labeller, count, trust, seed, threads)
        for real, labeller, count in (
            (kept, early, invented // 4),
            (held, early, min(invented // 6, _MOST_RANKING)),
            (whole, late, invented),
        )
    )
    return TransferSets(pool, trial, ranking.sample(), final, mean, spread)


def distilled(
    pool: QuestionPool,
    real: Examples,
    teacher: Teacher,
    invented: int,
    trust: float,
    seed: int,
    threads: ThreadPoolExecutor,
) -> TransferSet:
    """The real rows, which weigh `trust`, and invented ones, which weigh their label's lead."""
    regressing = real.labels.dtype.kind == "f"
    strata = np.zeros(len(real.labels), np.intp) if regressing else real.labels
    # A rare class needs more than its share, or the tables learn only its few real rows.
    fertility = real.weights / np.sqrt(np.bincount(strata, real.weights))[strata]
    sources = np.arange(len(fertility))
    # Finding neighbours takes the square of each neighbourhood's rows.
    sizes = np.bincount(neighbourhoods(pool.features, strata))
    most = int(_MOST_SOURCES * sizes.sum() / np.linalg.norm(sizes))
    if len(sources) > most:
        sources, copies = np.unique(weighted_draw(fertility, most), return_counts=True)
        fertility = copies.astype(np.float64)
    inventor = Inventor(pool.features, real.rows[sources], strata[sources])
    parents = np.random.default_rng(seed).permutation(weighted_draw(fertility, invented))
    blocks = -(-(len(strata) + invented) // BLOCK_ROWS)
    at_once = max(_CELLS_AT_ONCE // real.rows.shape[1], 1)

    def block(number: int) -> Block:
        random, own = np.random.default_rng([seed, number]), parents[number::blocks]
        rows, labels, weights = (part[number::blocks] for part in real)
        parts = [Block.of(pool.answers(rows), labels, trust * weights)]
        for start in range(0, len(own), at_once):
            made = inventor.offspring(own[start : start + at_once], random)
            opinion = teacher(made)
            if regressing:
                labels, weights = opinion[:, 0], np.ones(len(made))
            else:
                second, best = np.partition(opinion, -2, axis=1)[:, -2:].T
                labels, weights = opinion.argmax(axis=1), best - second
            parts.append(Block.of(pool.answers(made), labels, weights))
        return Block.joined(parts)

    made = progress(threads.map(block, range(blocks)), "inventing rows", blocks)
    return TransferSet(list(made), len(pool.questions))


def _shuffled(problem: Problem) -> tuple[Array, Floats]:
    """The rows to use, in a random order, and a weight for every row that allows for the rest."""
    random = np.random.default_rng(problem.seed)
    order, weights = random.permutation(np.flatnonzero(problem.weights)), problem.weights.copy()
    chances = thinning(problem.labels[order], MOST_ROWS)
    weights[order] /= chances
    return order[random.random(len(order)) < chances], weights


def _at_point(teacher: Teacher, problem: Problem, rows: Floats) -> Teacher:
    """The teacher whose odds are even at the working point's threshold."""
    assert problem.point
    positive, rate = problem.point
    negatives = np.flatnonzero(problem.calibrating)[:MOST_ROWS]
    chances = teacher(rows[negatives])[:, positive]
    even = np.clip(threshold_for(chances, problem.row_weights[negatives], rate), 1e-6, 1 - 1e-6)
    class_weights = np.array([even, 1 - even] if positive else [1 - even, even])
    return lambda others: reweighted(teacher(others), class_weights)


def _trust(opinions: Floats, held: Examples) -> float:
    """The labels that a teacher gets wrong are mostly noise, which is better not learnt."""
    if held.labels.dtype.kind == "f":
        return 2 * math.exp(-5 * share((opinions[:, 0] - held.labels) ** 2, held.weights)) + 0.05
    return (
        _TRUST * math.exp(-20 * share(opinions.argmax(axis=1) != held.labels, held.weights)) + 0.05
    )
