"""Proves that a flattened pipeline gives a forest's answer on every sample."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from sesc.forest.hardware.manifest import ForestFacts
from sesc.forest.ir import Forest, Leaf, Tree
from sesc.forest.predict import Integers, Predictor, answers_from
from sesc.forest.proving.boxes import partition_of
from sesc.forest.proving.datapath import Datapath, Simulation
from sesc.forest.proving.hunting import BATCH, Found, Trial, hunt, leads
from sesc.forest.proving.reference import Total, mistakes, totals_of
from sesc.forest.proving.space import Raws, Space
from sesc.forest.proving.totals import Gap, Range, certify, find_total, ranges_of, sample_in
from sesc.forest.types import Floats
from sesc.verify.proving import words
from sesc.verify.proving.cells import Block
from sesc.verify.proving.outcome import Deadline, OutOfTime, Undecided
from sesc.verify.proving.sat import Solver
from sesc.verify.proving.sums import Adders

# A wrong guess at the wires gives samples that make the next guess better.
_GUESSES = 3


class AnswerProof:
    """In parts if they can be found; else by a search for a fault, and last as one SAT problem."""

    def __init__(
        self, predictor: Predictor, facts: ForestFacts, path: Datapath, summed: Forest | None = None
    ) -> None:
        """The design holds the totals of `summed`, where those are not the forest's own."""
        self._predictor = predictor
        self._forest = forest = predictor.forest
        self._facts = facts
        self._path = path
        self._by_lead = len(forest.classes) == 2 and not facts.scores
        self._summed = summed or (_as_lead(forest) if self._by_lead else forest)
        self._space = Space(forest.features, forest.questions())
        self._trees = [partition_of(tree, self._space) for tree in self._summed.trees]
        self._ranges = ranges_of(self._summed, self._trees)
        self._totals: list[Total] = []

    def prove(self, deadline: Deadline) -> list[str]:
        leaves = [tree.parts[part].box for tree in self._trees for part in tree.values]
        raws = self._space.draw(leaves, BATCH, np.random.default_rng(0))
        step, guessed = "", list[Total]()
        for _ in range(_GUESSES):
            try:
                return self._in_parts(raws, guessed, deadline.share(0.8))
            except OutOfTime:
                step = step or "the answers"
                break
            except Gap as gap:
                step = step or str(gap)
                if gap.seeds is None:
                    break
                raws, guessed = np.vstack([raws, gap.seeds]), self._totals
        hunt(self._space, raws, self._attempt, deadline.share(0.5))
        try:
            return self._as_a_whole(deadline)
        except OutOfTime as reason:
            raise Undecided(
                f"{step}, and no input was found that changes an answer; {reason}"
            ) from None

    def _in_parts(self, raws: Raws, failed: list[Total], deadline: Deadline) -> list[str]:
        path, logic = self._path, self._path.logic
        wires, blocks = self._hints
        self._attempt(raws)
        simulation = path.simulate(raws)
        wanted = self._sums(self._space.values(raws))
        pairs = zip(wanted.T, self._ranges, strict=True)
        found = [find_total(wires, simulation, column, bounds) for column, bounds in pairs]
        totals = [total for total in found if total]
        if len(totals) < len(found) or totals == failed:
            raise Gap("which wires hold the totals")
        self._totals = totals
        adders = Adders(logic, blocks, simulation.together, Solver(logic, deadline).possible)
        lines = certify(self._summed, path, totals, self._ranges, adders, deadline)
        return lines + self._after_sums(totals, raws, simulation, deadline)

    def _after_sums(
        self, sums: list[Total], raws: Raws, simulation: Simulation, deadline: Deadline
    ) -> list[str]:
        return self._answer_from(sums, self._ranges, self._class_totals(sums), deadline)

    def _answer_from(
        self, proved: list[Total], ranges: list[Range], classes: list[Total], deadline: Deadline
    ) -> list[str]:
        """The words that are `proved` may have any values within their ranges."""
        logic = self._path.logic
        solver = Solver(logic, deadline, {bit >> 1 for total in proved for bit in total.word})
        for (word, factor, offset), (low, high) in zip(proved, ranges, strict=True):
            steps = -((offset - low) // factor), (high - offset) // factor
            solver.require(words.within(logic, word, *steps))
        if self._mistaken(solver, classes):
            step = "that the answer follows from the totals"
            raise Gap(step, sample_in(solver, self._path.fields))
        return ["answer: right for every value of the totals, ties included"]

    def _as_a_whole(self, deadline: Deadline) -> list[str]:
        forest, path = self._summed, self._path
        totals = totals_of(path.logic, forest.trees, forest.intercepts, self._space, path.fields)
        solver = Solver(path.logic, deadline)
        if self._mistaken(solver, self._class_totals(totals)):
            port = self._facts.threshold_port
            threshold = port.read(solver.number(path.threshold)) if port else 0
            raise Found(
                sample_in(solver, path.fields)[0], threshold, [*map(solver.number, path.later)]
            )
        return ["answer: right for every sample, as one SAT problem"]

    def _mistaken(self, solver: Solver, totals: list[Total]) -> bool:
        ways = mistakes(
            self._path.logic,
            self._forest,
            self._facts,
            totals,
            self._path.answer,
            self._path.threshold,
        )
        return any(solver.possible(*way) for way in ways)

    @cached_property
    def _hints(self) -> tuple[list[tuple[str, list[int]]], list[Block]]:
        return self._path.wires(), self._path.blocks()

    def _sums(self, rows: Floats) -> Integers:
        totals = self._predictor.totals(rows)
        return np.diff(totals) if self._by_lead else totals

    def _class_totals(self, sums: list[Total]) -> list[Total]:
        return [Total([], 1, 0)] * self._by_lead + sums

    def _attempt(self, raws: Raws) -> Trial:
        forest, facts, path = self._forest, self._facts, self._path
        watched = [*path.answer, *(bit for total in self._totals for bit in total.word)]
        totals = self._predictor.totals(self._space.values(raws))
        answers, thresholds = answers_from(forest, totals), np.zeros(len(raws), np.int64)
        if port := facts.threshold_port:
            lead, half = np.diff(totals)[:, 0], 1 << port.width - 1
            thresholds = (lead + np.arange(len(raws)) % 3 - 1).clip(-half, half - 1)
            answers = np.int64(1) * (lead + (forest.ties == "last") > thresholds)
        given = np.column_stack([raws, thresholds.view(np.uint64)])
        simulation = path.simulate(given, path.logic.cone(watched))
        differs = np.zeros(len(raws), bool)
        expected = answers, *totals.T
        for field, values in zip((facts.answer, *facts.scores), expected, strict=False):
            bits = words.resized(path.answer[field.offset :][: field.width], 64, field.signed)
            differs |= simulation.numbers(bits) != values
        if differs.any():
            raise Found(raws[differs.argmax()], int(thresholds[differs.argmax()]))
        sums = self._sums(self._space.values(raws)).T if self._totals else ()
        astray = np.zeros((len(raws), len(sums)), bool)
        for at, (word, factor, offset) in enumerate(self._totals):
            astray[:, at] = factor * simulation.numbers(word) + offset != sums[at]
        doubted = astray if astray.shape == totals.shape else None
        return Trial(np.asarray(astray.any(axis=1)), leads(forest, totals, doubted))


def _as_lead(forest: Forest) -> Forest:
    """Two classes as one total, by which the second leads."""

    def led(tree: Tree) -> Tree:
        leaves = {at: node for at, node in tree.nodes.items() if isinstance(node, Leaf)}
        changed = {at: Leaf((second - first,)) for at, ((first, second),) in leaves.items()}
        return Tree(tree.number, {**tree.nodes, **changed})

    first, second = forest.intercepts
    return replace(forest, trees=tuple(map(led, forest.trees)), intercepts=(second - first,))
