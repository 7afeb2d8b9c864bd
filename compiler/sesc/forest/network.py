"""A forest as the tables that the library's MetaSES, forest.ses, is elaborated with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sesc.forest.groups import greatest_number
from sesc.forest.ir import MOST_SCORE, Feature, Forest, Leaf, Node, Question, Split, Tree
from sesc.forest.steps import Curve, LessGreatest, Rest, Shares, Step, Vote
from sesc.forest.thresholds import with_thresholds_only
from sesc.forest.types import Floats
from sesc.ir.network import Argument, Network, Stage
from sesc.library import instantiate

Row = tuple[Argument, ...]

_FLOAT32_BITS = 24
_NO_CURVE = Curve(None, (0,), ((0,),))


class Carrier(NamedTuple):
    """The one type that holds every feature in a Sample message, and every threshold."""

    name: str
    whole: tuple[int, int] | None = None

    @classmethod
    def of(cls, features: Sequence[Feature]) -> "Carrier":
        kinds = {feature.type for feature in features}
        if not any(kind.floating or kind.fraction for kind in kinds):
            low, high = int(min(k.lowest for k in kinds)), int(max(k.highest for k in kinds))
            return cls(f"{low} to {high}", (low, high))
        narrow = all(k.width <= (32 if k.floating else _FLOAT32_BITS) > k.fraction for k in kinds)
        return cls("float32" if narrow else "float64")

    @property
    def limit_name(self) -> str:
        """A threshold may lie just below every value."""
        return f"{self.whole[0] - 1} to {self.whole[1]}" if self.whole else self.name


class _Action(NamedTuple):
    name: str
    whole: int = 0
    place: int = 0
    curve: Curve = _NO_CURVE


def forest_network(forest: Forest, stage: Stage = "pruned", rows: Floats | None = None) -> Network:
    """Given `rows`, the network lacks the nodes that none of them comes to, which stay passive."""
    carrier = Carrier.of(forest.features)
    outputs = len(forest.intercepts)
    if rows is None:
        trees = with_thresholds_only(forest).trees
    else:
        trees = _visited(forest, rows if len(rows) else np.zeros((1, len(forest.features))))
    trees = trees or (Tree(0, {0: Leaf((0,) * outputs)}),)
    decisions: list[Row] = []
    leaves: list[Row] = []
    for tree in trees:
        for number, node in tree.nodes.items():
            if isinstance(node, Split):
                (feature, ranges, missing), yes, no = node
                kind = forest.features[feature].type
                limit = min(max(ranges[0][1], kind.lowest - kind.step), kind.highest)
                threshold = int(limit) if carrier.whole else float(limit)
                decisions.append((tree.number, number, feature, threshold, missing, yes, no))
            else:
                leaves.append((tree.number, number, node.scores))
    kept = replace(forest, trees=trees)
    low, high = kept.total_range()
    if forest.groups:
        low, high = -(most := greatest_number(kept)), most
    top = kept.top_level
    scores = [score for tree in trees for leaf in tree.outcomes() for score in leaf]
    total = f"{min(low, *scores)} to {max(high, *scores)}"
    return instantiate(
        ("forest", "groups") if forest.groups else "forest",
        name=forest.name,
        relations={
            "Trees": [(tree.number, tree.root) for tree in trees],
            "Decisions": decisions,
            "Leaves": leaves,
            **(_group_relations(kept) if forest.groups else {}),
        },
        constants={
            "Sample": f"list of {len(forest.features)} of {carrier.name}",
            "Limit": carrier.limit_name,
            "Scores": f"list of {outputs} of {min(scores)} to {max(scores)}",
            "Totals": f"list of {outputs} of {total}",
            "Answer": f"0 to {outputs - 1}" if forest.classes else total,
            "lead": forest.threshold or 0,
            "rule": forest.ties if forest.classes else "total",
            "trees": len(top.trees) + len(top.groups),
            "intercepts": forest.intercepts,
            "room": forest.room,
            **forest.timing._asdict(),
            **(_curve_types(forest) if forest.groups else {}),
        },
        stage=stage,
    )


def _curve_shape(forest: Forest) -> tuple[int, int]:
    """The most pieces and terms. Steps of one shape are one behaviour, and are compiled once."""
    curves = [s for group in forest.groups for s in group.steps if isinstance(s, Curve)]
    return max(len(c.starts) for c in [_NO_CURVE, *curves]), max(
        len(c.terms) for c in [_NO_CURVE, *curves]
    )


def _curve_types(forest: Forest) -> dict[str, str]:
    (pieces, terms), number = _curve_shape(forest), f"{-2 * MOST_SCORE} to {2 * MOST_SCORE}"
    return {
        "Starts": f"list of {pieces + 1} of {number}",
        "Terms": f"list of {pieces} of list of {terms} of {number}",
    }


def _group_relations(forest: Forest) -> dict[str, list[Row]]:
    padded = cache(partial(_padded, *_curve_shape(forest)))
    levels = *forest.groups, forest.top_level
    parents = {inner: level.number for level in levels for inner in level.groups}
    groups: list[Row] = []
    steps: list[Row] = []
    chain: list[Row] = []
    ends: list[Row] = []
    for number, trees, inner, intercepts, own in forest.groups:
        first = len(steps)
        actions = [each for step in own for each in _actions(step, len(intercepts))]
        for name, whole, place, curve in actions or [_Action("none")]:
            steps.append((len(steps), name, whole, place, *padded(curve)))
        groups.append((number, len(trees) + len(inner), intercepts, first))
        chain += pairwise(range(first, len(steps)))
        ends.append((len(steps) - 1, parents[number]))
    return {
        "Groups": groups,
        "Steps": steps,
        "Chain": chain,
        "TreeGroups": [(tree, level.number) for level in levels for tree in level.trees],
        "StepGroups": ends,
    }


def _actions(step: Step, outputs: int) -> Iterator[_Action]:
    match step:
        case Vote(weight, ties):
            yield _Action(f"{ties} vote", weight)
        case LessGreatest():
            yield _Action("subtract")
        case Shares(whole):
            yield _Action("share", whole)
        case Rest(whole):
            yield _Action("rest", whole)
        case Curve():
            yield from (_Action("curve", 0, place, step) for place in step.places(outputs))


def _padded(pieces: int, terms: int, curve: Curve) -> Row:
    """A curve's starts, units and terms."""
    spare, more = pieces - len(curve.starts), (0,) * (terms - len(curve.terms))
    return (
        (*curve.starts, *[curve.starts[-1] + 1] * (spare + 1)),
        (*(1 << shift for shift in curve.shifts), *[1] * (spare + 1)),
        (*(piece + more for piece in zip(*curve.terms, strict=True)), *[(0,) * terms] * spare),
    )


def _visited(forest: Forest, rows: Floats) -> tuple[Tree, ...]:
    """Each tree with only the nodes that some row comes to, all asking 'at most'."""

    @cache
    def saying_yes(question: Question) -> int:
        """A set of rows, as the bits of a number."""
        column, limit = rows[:, question.feature], question.ranges[0][1]
        yes = ~(column > limit) if question.missing else column <= limit
        return int.from_bytes(np.packbits(yes, bitorder="little").tobytes(), "little")

    def visited(tree: Tree) -> Tree:
        nodes: dict[int, Node] = {}
        pending = [(tree.root, (1 << len(rows)) - 1)]
        for number, arrivals in pending:
            node = nodes[number] = tree.nodes[number]
            if isinstance(node, Split):
                if node.question.limit is None:
                    one = replace(forest, trees=(tree,), groups=())
                    return visited(*with_thresholds_only(one).trees)
                yes = arrivals & saying_yes(node.question)
                pending += [way for way in ((node.yes, yes), (node.no, arrivals ^ yes)) if way[1]]
        return Tree(tree.number, nodes)

    return tuple(map(visited, forest.trees))
