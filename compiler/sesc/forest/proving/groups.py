"""Proves a forest with groups: the sum of each group's trees, and then the steps that follow."""

from dataclasses import replace
from functools import cache, reduce

import numpy as np

from sesc.diagnostics import counted
from sesc.forest.groups import Levels, greatest_number
from sesc.forest.hardware.manifest import ForestFacts
from sesc.forest.ir import Forest, Leaf, Tree
from sesc.forest.predict import Integers, Predictor
from sesc.forest.proving.answers import AnswerProof
from sesc.forest.proving.datapath import Datapath, Simulation
from sesc.forest.proving.reference import Total
from sesc.forest.proving.space import Raws
from sesc.forest.proving.tables import Table, adds_up
from sesc.forest.proving.totals import Range, find_total
from sesc.forest.steps import Curve, LessGreatest, Rest, Shares, Span, Spans, Step, Vote
from sesc.forest.types import Floats
from sesc.verify.proving import words
from sesc.verify.proving.logic import FALSE, Logic, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.sat import Solver
from sesc.verify.proving.sums import Adders

_MOST_SUMS = 256
_MOST_LISTED = 1 << 12


class GroupsProof(AnswerProof):
    """The totals to be found in the design are the sums of trees that bear on the answer."""

    def __init__(self, predictor: Predictor, facts: ForestFacts, path: Datapath) -> None:
        forest = predictor.forest
        self._levels = Levels(forest)
        self._places = _sums_in_use(forest, self._levels)
        if len(self._places) > _MOST_SUMS:
            raise Undecided(f"the answers: proofs cover up to {_MOST_SUMS} sums of trees in groups")
        self._apart = Predictor(_side_by_side(forest, self._levels, self._places))
        super().__init__(predictor, facts, path, self._apart.forest)

    def _sums(self, rows: Floats) -> Integers:
        return self._apart.totals(rows)

    def _after_sums(
        self, sums: list[Total], raws: Raws, simulation: Simulation, deadline: Deadline
    ) -> list[str]:
        logic, (wires, blocks) = self._path.logic, self._hints
        earlier = set(logic.cone(bit for each in sums for bit in each.word))
        later = (block for block in blocks if earlier.isdisjoint(x >> 1 for x in block.outputs))
        adders = Adders(logic, later, simulation.together, Solver(logic, deadline).possible)
        tables, totals, ranges = self._tables(sums), [], []
        wanted = self._predictor.totals(self._space.values(raws))
        for place, start in enumerate(self._forest.intercepts if tables else ()):
            own = [table._replace(entries=table.entries[:, place]) for table in tables]
            ends = (start + sum(int(end(table.entries)) for table in own) for end in (min, max))
            ranges.append(Range(*ends))
            total = find_total(wires, simulation, wanted[:, place], ranges[-1])
            if total and adds_up(logic, adders, total, own, start):
                totals.append(total)
        if len(totals) < len(self._forest.intercepts):
            return super()._after_sums(sums, raws, simulation, deadline)
        done = f"groups: {counted(len(tables), 'table')}, on every value of their sums"
        return [done, *self._answer_from(totals, ranges, totals, deadline)]

    def _tables(self, sums: list[Total]) -> list[Table]:
        """Each group's results, if the forest adds up only groups that each have one short sum."""
        groups, tables = self._forest.groups, list[Table]()
        if self._forest.top_level.trees or set(self._levels.parents) != {len(groups)}:
            return []
        for (level, place), total, (low, high) in zip(
            self._places, sums, self._ranges, strict=True
        ):
            if level == len(groups):
                break
            first, last = (
                -((total.offset - low) // total.factor),
                (high - total.offset) // total.factor,
            )
            if level != len(tables) or last - first >= _MOST_LISTED:
                return []
            values = np.arange(first, last + 1)
            rows = np.zeros((len(values), len(self._forest.intercepts)), np.int64)
            rows[:, place] = values * total.factor + total.offset
            tables.append(Table(total.word, values, self._levels.result(level, rows)))
        return tables

    def _class_totals(self, sums: list[Total]) -> list[Total]:
        """Every number is a word in two's complement, all of one width."""
        forest, logic = self._forest, self._path.logic
        width = greatest_number(forest).bit_length() + 1
        levels = [[words.constant(0, width) for _ in row] for row in self._levels.intercepts]
        for (level, place), each in zip(self._places, sums, strict=True):
            levels[level][place] = each.bits(logic, width)
        for level, parent in enumerate(self._levels.parents):
            totals = levels[level]
            for step, spans in zip(
                forest.groups[level].steps, forest.group_spans[level], strict=False
            ):
                totals = _after(logic, step, totals, spans)
            levels[parent] = [
                words.add(logic, *pair) for pair in zip(levels[parent], totals, strict=True)
            ]
        return [Total([*word[:-1], word[-1] ^ 1], 1, -1 << width - 1) for word in levels[-1]]


def _sums_in_use(forest: Forest, levels: Levels) -> list[tuple[int, int]]:
    """Each level and place, but for a first total that its group replaces without reading it."""
    found = []
    for level, group in enumerate([*forest.groups, forest.top_level]):
        mixing = next((step for step in group.steps if not isinstance(step, Curve)), None)
        found += [(level, at) for at in range(isinstance(mixing, Rest), len(group.intercepts))]
    return found


def _side_by_side(forest: Forest, levels: Levels, places: list[tuple[int, int]]) -> Forest:
    """A forest with no groups, that has a total for each of some levels and places."""

    @cache
    def spread(own: int, leaf: Leaf) -> Leaf:
        return Leaf(tuple(leaf.scores[at] * (level == own) for level, at in places))

    trees = (
        Tree(number, {at: spread(own, n) if isinstance(n, Leaf) else n for at, n in nodes.items()})
        for own, (number, nodes) in zip(levels.of_trees.tolist(), forest.trees, strict=True)
    )
    intercepts = tuple(int(levels.intercepts[place]) for place in places)
    plain = Forest(forest.name, forest.features, tuple(range(len(places))), (), intercepts)
    return replace(plain, trees=tuple(trees))


def _after(logic: Logic, step: Step, totals: list[Word], spans: Spans) -> list[Word]:
    width = len(totals[0])

    def greater(a: Word, b: Word) -> Word:
        return words.choose(logic, words.below(logic, a, b, signed=True), b, a)

    match step:
        case Vote(weight, ties):
            greatest, taken, won = reduce(greater, totals), FALSE, {}
            for at in range(len(totals))[:: 1 if ties == "first" else -1]:
                won[at] = logic.and_(taken ^ 1, words.equal(logic, totals[at], greatest))
                taken = logic.or_(taken, won[at])
            return [
                [logic.and_(won[at], bit) for bit in words.constant(weight, width)]
                for at in sorted(won)
            ]
        case LessGreatest():
            return [words.subtract(logic, each, reduce(greater, totals)) for each in totals]
        case Rest(whole):
            first = words.constant(whole, width)
            return [
                reduce(lambda a, b: words.subtract(logic, a, b), totals[1:], first),
                *totals[1:],
            ]
        case Shares():
            raise _beyond("the division of shares")
    places = step.places(len(totals))
    return [
        _looked_up(logic, step, x, spans[at]) if at in places else x for at, x in enumerate(totals)
    ]


def _looked_up(logic: Logic, curve: Curve, value: Word, span: Span) -> Word:
    if span.high - span.low >= _MOST_LISTED:
        raise _beyond("the arithmetic of curves")
    index = words.subtract(logic, value, words.constant(span.low, len(value)))
    index, table = index[: (span.high - span.low).bit_length()], curve.table(span)
    return [words.select(logic, index, [x >> bit & 1 for x in table]) for bit in range(len(value))]


def _beyond(what: str) -> Undecided:
    return Undecided(f"the groups' steps: proofs do not cover {what}; sesc verify tests it")
