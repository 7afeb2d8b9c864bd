"""Drops the splits whose answer the input types or earlier splits have already decided."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sesc.forest.ir import Feature, Forest, Node, Question, Split, Tree


class Known(NamedTuple):
    """What a path has shown of a feature: it is above `above` and at most `most`, or missing."""

    above: float | None
    most: float
    may_be_missing: bool

    @classmethod
    def at_first(cls, feature: Feature) -> "Known":
        kind = feature.type
        return cls(None if kind.floating else kind.lowest - kind.step, kind.highest, kind.floating)

    @property
    def has_values(self) -> bool:
        return self.above is None or self.above < self.most

    def given(self, question: Question, answer: bool) -> "Known | None":
        """What is known once a threshold has this answer, or None if it cannot have it."""
        above, most, limit = self.above, self.most, question.ranges[0][1]
        if answer:
            most = min(most, limit)
        else:
            above = max(-math.inf if above is None else above, limit)
        known = Known(above, most, self.may_be_missing and question.missing == answer)
        return known if known.may_be_missing or known.has_values else None


def without_decided_splits(forest: Forest) -> Forest:
    return replace(forest, trees=tuple(_pruned(tree, forest.features) for tree in forest.trees))


def _pruned(tree: Tree, features: Sequence[Feature]) -> Tree:
    parents = Counter(c for n in tree.nodes.values() if isinstance(n, Split) for c in n[1:])
    shown: dict[int, dict[int, Known]] = {tree.root: {}}
    kept: dict[int, Node] = {}
    skips_to: dict[int, int] = {}
    for number, node in tree.nodes.items():
        path = shown.pop(number, None)
        if path is None:
            continue
        kept[number] = node
        if not isinstance(node, Split):
            continue
        question = node.question
        ways = [(node.yes, path), (node.no, path)]
        if question.limit is not None:
            known = path.get(question.feature) or Known.at_first(features[question.feature])
            ways = [
                (child, {**path, question.feature: then})
                for child, answer in ((node.yes, True), (node.no, False))
                if (then := known.given(question, answer))
            ]
        if len(ways) == 1:
            skips_to[number] = ways[0][0]
        for child, then_path in ways:
            # A shared node is reached along several paths, so none of them holds for it.
            shown[child] = then_path if parents[child] == 1 else {}
    return Tree(tree.number, _relinked(kept, skips_to)) if skips_to else tree


def _relinked(nodes: dict[int, Node], skips_to: dict[int, int]) -> dict[int, Node]:
    for number, child in reversed(skips_to.items()):
        skips_to[number] = skips_to.get(child, child)
        del nodes[number]
    return {
        number: Split(
            node.question, skips_to.get(node.yes, node.yes), skips_to.get(node.no, node.no)
        )
        if isinstance(node, Split)
        else node
        for number, node in nodes.items()
    }
