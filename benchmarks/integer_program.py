"""Whether a change to one node of a forest can change a label, by SciPy's integer programming.

This tells harmless mutants from missed ones where a proof is undecided. It shares nothing with
sesc's searches, but works in floating point, so it is evidence and no proof.
"""

import math
from itertools import permutations

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from sesc.forest.ir import Leaf

SECONDS_A_PAIR = 10
INFEASIBLE = 2


def is_harmless(right, wrong):
    """True only if no row gives one class in `right` and another in `wrong`, even by a tie."""
    changed = [(a, b) for a, b in zip(right.trees, wrong.trees, strict=True) if a is not b]
    if len(changed) != 1:
        return False
    [(old, new)] = changed
    program = _Program(right.features, [*right.trees, new])
    for number, node in old.nodes.items():
        if node != new.nodes[number]:
            program.require(program.below[id(old), number], 1, 1)
            if not isinstance(node, Leaf):
                # The two questions must part ways.
                program.require(sum(program.below[id(t), node.yes] for t in (old, new)), 1, 1)
    unit = np.abs(program.totals(right)).max()
    for winners in permutations(range(len(right.classes)), 2):
        leads = []
        for forest, winner in zip((right, wrong), winners, strict=True):
            totals, starts = program.totals(forest) / unit, np.array(forest.intercepts) / unit
            leads.append(LinearConstraint(totals[winner] - totals, starts - starts[winner]))
        if program.solve(leads).status != INFEASIBLE:
            return False
    return True


class _Program:
    """A variable for each value that matters of each feature, and one for each leaf."""

    def __init__(self, features, trees):
        values = [{each.type.highest, *[math.nan] * each.type.floating} for each in features]
        for question in (question for tree in trees for question in tree.questions()):
            values[question.feature].add(question.limit)
        self.values = [(feature, x) for feature, some in enumerate(values) for x in some]
        self.leaves = [
            (tree, node) for tree in trees for node in tree.nodes.values() if isinstance(node, Leaf)
        ]
        self.size, self.below, self.rows = len(self.values) + len(self.leaves), {}, []
        features, numbers = np.full((2, self.size), -1.0)
        features[: len(self.values)], numbers[: len(self.values)] = zip(*self.values, strict=True)
        for feature in range(len(values)):
            self.require(features == feature, 1, 1)
        place = len(self.values)
        for tree in trees:
            for number, node in tree.nodes.items():
                if isinstance(node, Leaf):
                    self.below[id(tree), number] = 1.0 * (np.arange(self.size) == place)
                    place += 1
            for number, node in reversed(list(tree.nodes.items())):
                if not isinstance(node, Leaf):
                    question, yes, no = node
                    said = np.where(np.isnan(numbers), question.missing, numbers <= question.limit)
                    children = self.below[id(tree), yes], self.below[id(tree), no]
                    for child, answer in zip(children, (said, ~said), strict=True):
                        self.require(child - (answer & (features == question.feature)), -1, 0)
                    self.below[id(tree), number] = sum(children)
            self.require(self.below[id(tree), tree.root], 1, 1)

    def require(self, row, low, high):
        self.rows.append((row, low, high))

    def totals(self, forest):
        """For each class, what each variable adds."""
        own, added = {*map(id, forest.trees)}, np.zeros((len(forest.classes), self.size))
        for place, (tree, leaf) in enumerate(self.leaves, len(self.values)):
            added[:, place] = leaf.scores if id(tree) in own else 0
        return added

    def solve(self, more):
        rows, lows, highs = zip(*self.rows, strict=True)
        return milp(
            np.zeros(self.size),
            integrality=np.arange(self.size) < len(self.values),
            bounds=Bounds(0, 1),
            constraints=[LinearConstraint(np.array(rows, float), lows, highs), *more],
            options={"time_limit": SECONDS_A_PAIR},
        )
