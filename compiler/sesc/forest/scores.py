"""Rewrites a forest's scores into the fewest bits that give the same answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import gcd
from operator import sub

from sesc.forest.ir import Forest, Leaf, Tree

Scores = tuple[int, ...]


def as_margin(forest: Forest) -> Forest:
    """Two classes with one score: the second's lead over the first."""
    trees = tuple(_rescored(tree, lambda s: (s[1] - s[0],)) for tree in forest.trees)
    return replace(forest, trees=trees, intercepts=(forest.intercepts[1] - forest.intercepts[0],))


def from_zero(forest: Forest) -> Forest:
    """The same totals, with each tree's least score for a class moved into the intercept."""
    trees, intercepts = [], forest.intercepts
    for tree in forest.trees:
        least = tuple(map(min, zip(*tree.outcomes(), strict=True)))
        if any(least):
            tree = _rescored(tree, _less(least))
            intercepts = tuple(map(sum, zip(intercepts, least, strict=True)))
        trees.append(tree)
    return replace(forest, trees=tuple(trees), intercepts=intercepts)


def without_common_factor(forest: Forest) -> tuple[Forest, int]:
    """The leaves divided by their greatest common factor, and that factor."""
    factor = gcd(*(gcd(*scores) for tree in forest.trees for scores in tree.outcomes())) or 1
    if factor == 1:
        return forest, 1
    trees = (_rescored(tree, lambda s: tuple(x // factor for x in s)) for tree in forest.trees)
    return replace(forest, trees=tuple(trees)), factor


def _less(amounts: Scores) -> Callable[[Scores], Scores]:
    return lambda scores: tuple(map(sub, scores, amounts))


def _rescored(tree: Tree, change: Callable[[Scores], Scores]) -> Tree:
    leaf = cache(lambda scores: Leaf(change(scores)))
    nodes = {at: leaf(n.scores) if isinstance(n, Leaf) else n for at, n in tree.nodes.items()}
    return Tree(tree.number, nodes)
