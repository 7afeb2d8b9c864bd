"""A forest with scores of a given width, and without the splits that those make needless."""

from collections import Counter
from dataclasses import replace

import numpy as np

from sesc.forest.ir import Forest, Leaf, Node, Split, Tree
from sesc.forest.predict import Integers, Predictor
from sesc.forest.scores import as_margin, from_zero, without_common_factor
from sesc.forest.shrinking.rounding import Rounding
from sesc.forest.types import Floats

_PATIENCE, _PATIENCE_IN_A_MERGE = 300, 25
_MOST_EFFORT = 150_000_000


class Coarsener:
    """A classifier's nodes in one array, and where some rows end in it.

    The last node stands for the intercepts, a tree that every row ends in.
    """

    def __init__(self, forest: Forest, rows: Floats) -> None:
        self.bits = score_bits(forest)
        predictor = Predictor(forest)
        self.labels = predictor.answers(rows)
        self._forest = forest = _summed_form(forest)
        self._index: list[dict[int, int]] = []
        scores: list[tuple[int, ...]] = []
        nothing = (0,) * len(forest.intercepts)
        for tree in forest.trees:
            self._index.append({number: len(scores) + i for i, number in enumerate(tree.nodes)})
            scores += [n.scores if isinstance(n, Leaf) else nothing for n in tree.nodes.values()]
        self._largest = max(map(max, scores), default=0)
        self._exact = np.array([*scores, forest.intercepts], np.float64)
        if len(nothing) < len(forest.classes):
            self._exact = np.hstack([np.zeros_like(self._exact), self._exact])
        self._ends = np.full((len(rows), len(forest.trees) + 1), len(scores))
        for i, (index, numbers) in enumerate(
            zip(self._index, predictor.leaves(rows).T, strict=True)
        ):
            reached, which = np.unique(numbers, return_inverse=True)
            self._ends[:, i] = np.array([index[number] for number in reached.tolist()])[which]

    def coarsened(self, bits: int, allowed: int, rows: Integers) -> Forest | None:
        """Scores of `bits` that change at most `allowed` of those rows, if the search finds any."""
        top = (1 << bits) - 1
        exact = self._exact * top / self._largest
        exact[:-1] = np.minimum(exact[:-1], top)
        labels, classes = self.labels[rows, None], np.arange(exact.shape[1])
        wins_ties = classes < labels if self._forest.ties == "first" else classes > labels
        search = Rounding(
            exact, self._ends[rows], labels[:, 0], wins_ties.astype(np.int64), allowed
        )
        if not search.repair(_PATIENCE, _MOST_EFFORT):
            return None
        most_effort = search.effort + _MOST_EFFORT
        merged = [
            self._merged(tree, index, search, most_effort)
            for tree, index in zip(self._forest.trees, self._index, strict=True)
        ]
        scores = list(map(tuple, search.scores.tolist()))
        trees = [
            _rebuilt(tree, {number: Leaf(scores[index[number]]) for number in leaves})
            for tree, index, leaves in zip(self._forest.trees, self._index, merged, strict=True)
        ]
        return replace(self._forest, trees=tuple(trees), intercepts=scores[-1], scale=1)

    @staticmethod
    def _merged(tree: Tree, index: dict[int, int], search: Rounding, most_effort: int) -> set[int]:
        """The nodes that are leaves once every split that can go has gone, from the bottom up."""
        parents = Counter(c for n in tree.nodes.values() if isinstance(n, Split) for c in n[1:])
        leaves = set()
        for number, node in reversed(list(tree.nodes.items())):
            if isinstance(node, Leaf) or (
                all(child in leaves and parents[child] == 1 for child in node[1:])
                and search.merge(
                    index[number],
                    index[node.yes],
                    index[node.no],
                    _PATIENCE_IN_A_MERGE,
                    most_effort,
                )
            ):
                leaves.add(number)
        return leaves


def score_bits(forest: Forest) -> int:
    """The width of the widest score that the hardware has to add."""
    trees = without_common_factor(_summed_form(forest))[0].trees
    return max((max(s) for tree in trees for s in tree.outcomes()), default=0).bit_length()


def _summed_form(forest: Forest) -> Forest:
    return from_zero(as_margin(forest) if len(forest.classes) == 2 else forest)


def _rebuilt(tree: Tree, leaves: dict[int, Leaf]) -> Tree:
    nodes: dict[int, Node] = {}
    reached = {tree.root}
    for number, node in tree.nodes.items():
        if number in reached:
            nodes[number] = node = leaves.get(number, node)
            reached.update(node[1:] if isinstance(node, Split) else ())
    return Tree(tree.number, nodes)
