"""Whether two forests give the same answer on every row that both accept."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import SescError
from sesc.forest.inputs import raw_rows, typed_rows
from sesc.forest.ir import Feature, Forest, Tree
from sesc.forest.links import estimates
from sesc.forest.predict import Integers, Predictor, answers_from
from sesc.forest.proving.boxes import BoxSum, partition_of
from sesc.forest.proving.hunting import BATCH, Found, Trial, hunt, leads
from sesc.forest.proving.reference import Total, beats, totals_of
from sesc.forest.proving.space import Box, Raws, Space
from sesc.forest.proving.totals import sample_in
from sesc.forest.proving.wording import spell_answer, spell_row
from sesc.forest.types import Floats
from sesc.verify.proving import words
from sesc.verify.proving.logic import Logic
from sesc.verify.proving.outcome import Deadline, Proof, Undecided
from sesc.verify.proving.sat import Solver


def compare_forests(pair: Sequence[Forest], names: Sequence[str], deadline: Deadline) -> Proof:
    """The forests' inputs have the same names, in one order, and the same categories."""
    both = " and ".join(names)
    shared = [_narrower(*each) for each in zip(pair[0].features, pair[1].features, strict=True)]
    features = [feature for feature in shared if feature]
    try:
        if len(features) == len(shared):
            how = _Comparison(pair, features).prove(deadline)
            return Proof("proved", f"{both} give the same answer on every row", (f"proved: {how}",))
        reason = f"they read {pair[0].features[shared.index(None)].name} in different ways"
        rows = np.vstack([*map(_rows_at_leaves, pair)])
    except Undecided as undecided:
        reason, rows = str(undecided), np.empty((0, len(features)))
    except Found as found:
        reason = "they differ on a code that no raw value was found to give"
        rows = raw_rows(features, Space(features, ()).values(found.sample[None]))
    predictors = [*map(Predictor, pair)]
    for row in rows:
        if _answers_if_different(predictors, row):
            for at in range(len(row)):
                plainer = np.where(np.arange(len(row)) == at, 0.0, row)
                row = plainer if _answers_if_different(predictors, plainer) else row
            answers = zip(names, _answers_if_different(predictors, row), strict=True)
            said = (f"{name} gives {answer}" for name, answer in answers)
            return Proof(
                "refuted", f"{both} differ", (f"on {spell_row(pair[0].features, row)}", *said)
            )
    lines = ("no row was found on which they differ", f"left open: {reason}")
    return Proof("undecided", f"whether {both} differ is undecided", lines)


def _narrower(first: Feature, second: Feature) -> Feature | None:
    """The one whose every raw value enters both alike, if there is one."""
    if first == second:
        return first
    for narrow, wide in ((first, second), (second, first)):
        kind = narrow.type
        if not (kind.floating or narrow.rounded or narrow.scaling or wide.scaling):
            ends = [kind.lowest, kind.step, kind.highest]
            inside = wide.type.lowest <= kind.lowest and kind.highest <= wide.type.highest
            if inside and wide.type.nearest(ends).tolist() == ends:
                return narrow
    return None


def _rows_at_leaves(forest: Forest) -> Floats:
    space = Space(forest.features, forest.questions())
    trees = (partition_of(tree, space) for tree in forest.trees)
    boxes = [parts[leaf].box for parts, leaves in trees for leaf in leaves]
    return raw_rows(
        forest.features, space.values(space.draw(boxes, BATCH, np.random.default_rng(0)))
    )


def _answers_if_different(predictors: Sequence[Predictor], raw: Floats) -> list[str]:
    try:
        totals = [
            (p.forest, p.totals(typed_rows(p.forest.features, raw[None]))) for p in predictors
        ]
    except SescError:
        return []
    if np.equal(*(_meanings(*each) for each in totals)).all():
        return []
    return [spell_answer(forest, int(answers_from(forest, each)[0])) for forest, each in totals]


class _Comparison:
    def __init__(self, pair: Sequence[Forest], features: Sequence[Feature]) -> None:
        self._pair = [forest.with_threshold_in_intercepts() for forest in pair]
        self._predictors = [*map(Predictor, self._pair)]
        self._space = Space(features, [q for forest in pair for q in forest.questions()])
        self._random = np.random.default_rng(0)
        first, second = self._pair
        ratio = Fraction(first.scale) / Fraction(second.scale)
        self._factors = ratio.denominator, ratio.numerator
        self._alike = (first.classes, first.ties) == (second.classes, second.ties)
        self._one_link = bool(first.classes) or first.link == second.link

    def prove(self, deadline: Deadline) -> str:
        """How they were shown to be equal. Raises Found or Undecided otherwise."""
        self._attempt(self._space.draw([], BATCH, self._random))
        if any(forest.groups for forest in self._pair):
            if replace(self._pair[0], name="") == replace(self._pair[1], name=""):
                return "they have the same trees and groups"
            hunt(self._space, self._space.draw([], BATCH, self._random), self._attempt, deadline)
            raise Undecided("forests with groups of trees are compared only by a search")
        places: list[list[Box]] = [[]]
        if self._alike and self._one_link:
            try:
                places = self._where_totals_differ(deadline.share(0.3))
            except Undecided:
                places = [[]]
            if not places:
                return "the totals agree on every box of inputs"
        seeds = np.vstack([self._space.draw(boxes, BATCH, self._random) for boxes in places])
        hunt(self._space, seeds, self._attempt, deadline.share(0.5))
        if not self._one_link or bool(self._pair[0].classes) != bool(self._pair[1].classes):
            raise Undecided("their answers are on different scales")
        logic = Logic()
        fields = [logic.variables(axis.kind.width) for axis in self._space.axes]
        solver = Solver(logic, deadline)
        for way in self._ways_to_differ(logic, fields):
            if solver.possible(*way):
                self._attempt(sample_in(solver, fields))
                raise Undecided("their totals differ by less than an answer can show")
        return "the totals differ, but never enough to change an answer"

    def _where_totals_differ(self, deadline: Deadline) -> list[list[Box]]:
        """For a classifier, only each class's lead over the first matters."""
        classes = len(self._pair[0].classes)
        base = int(classes > 0)
        sums = {place: BoxSum(self._space) for place in range(base, classes or 1)}
        starts = dict.fromkeys(sums, 0)
        for forest, factor in zip(self._pair, (self._factors[0], -self._factors[1]), strict=True):
            for place in sums:
                starts[place] += factor * (forest.intercepts[place] - base * forest.intercepts[0])
            for tree in forest.trees:
                deadline.check()
                parts, scores = partition_of(tree, self._space)
                for place, total in sums.items():
                    lead = {at: factor * (s[place] - base * s[0]) for at, s in scores.items()}
                    total.add(parts, lead)
        for place, total in sums.items():
            step = total.step(deadline)
            if step is not None or total.at_first_pieces() + starts[place]:
                return [[step or {}], [box for each in sums.values() for box in each.boxes()]]
        return []

    def _ways_to_differ(self, logic: Logic, fields: list[list[int]]) -> Iterator[tuple[int, ...]]:
        first, second = self._pair
        shared = Counter(map(_shape, first.trees)) & Counter(map(_shape, second.trees))
        totals: list[list[Total]] = []
        for forest in self._pair:
            # With the trees that both have first, both sums start with the same gates.
            trees = sorted(forest.trees, key=lambda tree: _shape(tree) not in shared)
            totals.append(totals_of(logic, trees, forest.intercepts, self._space, fields))
        if not first.classes:
            pairs = zip(totals, self._factors, strict=True)
            scaled = [Total(each[0].word, by, by * each[0].offset) for each, by in pairs]
            width = max((t.factor << len(t.word)) + abs(t.offset) for t in scaled).bit_length() + 1
            yield (words.equal(logic, *(total.bits(logic, width) for total in scaled)) ^ 1,)
            return
        for winner, label in enumerate(first.classes):
            wins = self._wins(logic, first, totals[0], winner)
            if label not in second.classes:
                yield (wins,)
            else:
                yield wins, self._wins(logic, second, totals[1], second.classes.index(label)) ^ 1

    @staticmethod
    def _wins(logic: Logic, forest: Forest, totals: Sequence[Total], winner: int) -> int:
        others = (other for other in range(len(totals)) if other != winner)
        return logic.all(beats(logic, forest, totals, winner, other) for other in others)

    def _attempt(self, raws: Raws) -> Trial:
        rows = self._space.values(raws)
        totals = [predictor.totals(rows) for predictor in self._predictors]
        differs = np.not_equal(*map(_meanings, self._pair, totals))
        if differs.any():
            raise Found(raws[differs.argmax()])
        if not (self._alike and self._factors == (1, 1)):
            return Trial(np.ones(len(raws), bool), np.minimum(*map(leads, self._pair, totals)))
        # A change that all classes share changes no answer.
        changes = totals[0] - totals[1]
        astray = changes != np.sort(changes)[:, [changes.shape[1] // 2]]
        return Trial(astray.any(axis=1), leads(self._pair[0], totals[0], astray))


def _meanings(forest: Forest, totals: Integers) -> npt.NDArray[Any]:
    answers = answers_from(forest, totals)
    return (
        np.array(forest.classes, object)[answers] if forest.classes else estimates(forest, answers)
    )


def _shape(tree: Tree) -> tuple[object, ...]:
    return tuple(tree.nodes.items())
