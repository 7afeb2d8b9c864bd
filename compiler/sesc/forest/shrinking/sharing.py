"""Lets thresholds that lie close together share one comparator, where no label changes by it."""

from collections import defaultdict
from dataclasses import replace
from typing import cast

import numpy as np

from sesc.forest.ir import Forest, Node, Question, Split, Tree
from sesc.forest.predict import Integers, Predictor, answers_from
from sesc.forest.simplify import without_decided_splits
from sesc.forest.types import Floats

# A threshold moves past at most this share of the rows, and only where there are rows enough
# for that share to say something of rows that are not given.
_MOST_PASSED, _FEWEST_ROWS = 0.005, 1000
_MOST_WALKS = 2_000_000


def with_shared_thresholds(forest: Forest, rows: Floats) -> Forest:
    """Each threshold moves to the next one on its feature, if every row keeps its label."""
    if len(rows) < _FEWEST_ROWS:
        return forest
    trees = _Trees(forest, rows)
    asked: defaultdict[tuple[int, bool], list[Question]] = defaultdict(list)
    for question in sorted(trees.askers):
        if question.limit is not None:
            asked[question.feature, question.missing].append(question)
    for (feature, _), questions in asked.items():
        order = np.argsort(rows[:, feature], kind="stable")
        limits = np.array([question.limit for question in questions])
        ends = np.searchsorted(rows[order, feature], limits, "right")
        place = dict(zip(questions, ends.tolist(), strict=True))
        # A threshold that has taken another in stays, so that none moves twice.
        last, pinned = questions[0], False
        for question in questions[1:]:
            passed = order[place[last] : place[question]]
            near = len(passed) <= _MOST_PASSED * len(rows)
            if near and trees.moved(question, last, passed):
                pinned = True
            else:
                last, pinned = question, near and not pinned and trees.moved(last, question, passed)
    return without_decided_splits(trees.forest())


class _Trees:
    """A forest's nodes as they change, and the totals of the rows."""

    def __init__(self, forest: Forest, rows: Floats) -> None:
        self._forest, self._rows, self._walks = forest, rows, 0
        self._nodes = [dict(tree.nodes.items()) for tree in forest.trees]
        self._totals = Predictor(forest).totals(rows)
        self._labels = answers_from(forest, self._totals)
        self.askers: defaultdict[Question, list[tuple[int, int]]] = defaultdict(list)
        for tree, nodes in enumerate(self._nodes):
            for number, node in nodes.items():
                if isinstance(node, Split):
                    self.askers[node.question].append((tree, number))

    def forest(self) -> Forest:
        pairs = zip(self._forest.trees, self._nodes, strict=True)
        return replace(self._forest, trees=tuple(Tree(tree.number, nodes) for tree, nodes in pairs))

    def moved(self, old: Question, new: Question, passed: Integers) -> bool:
        """Ask `new` in the place of `old`, unless one of the rows between them changes label."""
        trees = {tree for tree, _ in self.askers[old]}
        self._walks += 2 * len(trees) * len(passed)
        if self._walks > _MOST_WALKS:
            return False
        rows = self._rows[passed].tolist()
        totals = self._totals[passed] - self._scores(trees, rows)
        self._ask(new, self.askers[old])
        totals += self._scores(trees, rows)
        if (answers_from(self._forest, totals) != self._labels[passed]).any():
            self._ask(old, self.askers[old])
            return False
        self._totals[passed] = totals
        self.askers[new] += self.askers.pop(old)
        return True

    def _ask(self, question: Question, askers: list[tuple[int, int]]) -> None:
        for tree, number in askers:
            _, yes, no = cast(Split, self._nodes[tree][number])
            self._nodes[tree][number] = Split(question, yes, no)

    def _scores(self, trees: set[int], rows: list[list[float]]) -> Integers:
        scores = [_leaf(self._nodes[tree], row) for tree in trees for row in rows]
        shape = len(trees), len(rows), self._totals.shape[1]
        return np.asarray(np.array(scores, np.int64).reshape(shape).sum(axis=0))


def _leaf(nodes: dict[int, Node], row: list[float]) -> tuple[int, ...]:
    node = next(iter(nodes.values()))
    while isinstance(node, Split):
        feature, ranges, missing = node.question
        value = row[feature]
        yes = missing if value != value else any(low <= value <= high for low, high in ranges)
        node = nodes[node.yes if yes else node.no]
    return node.scores
