"""Turns a library's ensemble into a Forest."""

import graphlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import UsageError, listed, warn
from sesc.forest.importers.ensemble import Ensemble, Member, SourceTree, damaged
from sesc.forest.importers.features import absent_cells
from sesc.forest.importers.questions import Splits, restate
from sesc.forest.importers.scores import MemberScores, Scores, round_scores
from sesc.forest.importers.stages import Units, Winner
from sesc.forest.ir import Feature, Forest, Group, Leaf, Node, NodeTable, Question, Split, Tree
from sesc.forest.links import threshold_by
from sesc.forest.steps import Curve, Integers, Step
from sesc.ir.inspection import compiler_pass


@compiler_pass
def to_forest(ensemble: Ensemble, name: str, features: Sequence[Feature]) -> Forest:
    _check(ensemble)
    blank = Forest(name, tuple(features), (), (), (), absent=absent_cells(ensemble))
    return _Builder(blank, restate(ensemble, features)).forest(ensemble, round_scores(ensemble))


def with_meaning(forest: Forest, ensemble: Ensemble, scores: Scores) -> Forest:
    """The trees and groups of a forest, with all else that an ensemble says."""
    forest = replace(
        forest,
        classes=tuple(ensemble.classes),
        intercepts=scores.intercepts,
        scale=scores.scale,
        ties=ensemble.ties,
        tolerance=None if ensemble.classes else scores.error,
        threshold=None,
        link=ensemble.link if len(ensemble.classes) != 1 else None,
        calibration=ensemble.calibration,
    )
    return threshold_by(forest, ensemble.rule) if ensemble.rule else forest


class _Builder:
    """Numbers the trees and the groups as it meets them."""

    def __init__(self, blank: Forest, questions: Iterable[Splits]) -> None:
        self._blank, self._questions = blank, iter(questions)
        self._trees: list[Tree] = []
        self._groups: list[Group] = []

    def forest(self, ensemble: Ensemble, scores: Scores) -> Forest:
        first_tree, first_group = len(self._trees), len(self._groups)
        for member, rounded in zip(ensemble.members, scores.members, strict=True):
            self._add_member(member, rounded)
        for tree, leaves in zip(ensemble.trees, scores.leaves, strict=False):
            padded = np.zeros((len(leaves), len(scores.intercepts)), np.int64)
            padded[:, tree.output : tree.output + leaves.shape[1]] = leaves
            if tree.levels:
                self._add_table(tree, padded[2:])
            else:
                questions = next(self._questions)
                self._add_tree(_table(tree, questions, padded) or _nodes(tree, questions, padded))
        trees, groups = tuple(self._trees[first_tree:]), tuple(self._groups[first_group:])
        return with_meaning(replace(self._blank, trees=trees, groups=groups), ensemble, scores)

    def _add_tree(self, nodes: Mapping[int, Node]) -> int:
        self._trees.append(Tree(len(self._trees), nodes))
        return len(self._trees) - 1

    def _add_member(self, member: Member, rounded: MemberScores) -> None:
        inner = self.forest(member.ensemble, rounded.scores)
        if isinstance(member.stages[0], Winner):
            inner = inner.with_threshold_in_intercepts()
        steps: list[Step] = []
        spans, scale = inner.total_spans, rounded.scores.scale
        for stage, tolerance, after in zip(member.stages, *rounded[1:], strict=True):
            units = Units(scale, scale if after is None else after, tolerance)
            for step in stage.as_steps(spans, units):
                steps.append(step)
                spans = step.spans(spans)
            scale = units.after
        self._groups.append(inner.top_level._replace(number=len(self._groups), steps=tuple(steps)))

    def _add_table(self, tree: SourceTree, table: Integers) -> None:
        """A tree for each bit of a leaf's number, in a group that looks the scores up."""
        questions, used = next(self._questions), np.count_nonzero(table, axis=0) > 0
        numbers = []
        for bit, root in enumerate(reversed(tree.levels)):
            nodes = _nodes(tree, questions, np.outer([0, 1 << bit], used), root)
            numbers.append(self._add_tree(_from_zero(nodes)))
        curves = (
            Curve(at, tuple(range(len(table))), (tuple(table[:, at].tolist()),))
            for at in np.flatnonzero(used).tolist()
        )
        self._groups.append(Group(len(self._groups), (*numbers,), (), (0,) * len(used), (*curves,)))


def with_hard_votes(ensemble: Ensemble) -> Ensemble:
    """Give each tree's whole vote to its best class, as the paper's collector does."""
    if not ensemble.voting:
        message = "hard voting applies only to classifiers whose trees vote"
        raise UsageError(message, code="option-not-applicable")
    shared = sum(int((t.values[t.yes < 0].max(axis=1) != 1).sum()) for t in ensemble.trees)
    if shared and len(ensemble.trees) > 1:
        message = f"hard voting changed {shared:,} leaves, so labels may differ from the library's"
        warn(message, code="hard-voting")
    return replace(ensemble, trees=[tree.hardened() for tree in ensemble.trees])


def _check(ensemble: Ensemble) -> None:
    """A model file may have been cut or edited, so nothing in it is taken on trust."""
    if not ensemble.trees:
        raise damaged("it has no trees")
    if len(set(ensemble.classes)) != len(ensemble.classes):
        raise damaged("two of its classes have the same label")
    if len(ensemble.intercepts) != max(len(ensemble.classes), 1):
        raise damaged("it does not have one intercept for each output")
    for number, tree in enumerate(ensemble.trees):
        size, splits = len(tree.yes), tree.yes >= 0
        arrays = tree.no, tree.column, tree.limit, tree.missing, tree.values
        if splits.all() or any(len(array) != size for array in arrays):
            fault = "its nodes are incomplete"
        elif not _within(np.concatenate([tree.yes[splits], tree.no[splits]]), size):
            fault = "a split leads to a node that is not there"
        elif not _within(tree.column[splits], len(ensemble.columns)):
            fault = "a split reads a feature that is not there"
        elif any(n not in tree.ranges for n in np.flatnonzero(splits & np.isnan(tree.limit))):
            fault = "a threshold is not a number"
        elif not 0 <= tree.output <= len(ensemble.intercepts) - tree.values.shape[1]:
            fault = "it scores a class that is not there"
        else:
            continue
        raise damaged(f"in tree {number}, {fault}")


def _within(indices: npt.NDArray[np.intp], size: int) -> bool:
    return bool(((indices >= 0) & (indices < size)).all())


def _table(tree: SourceTree, questions: Splits, scores: Integers) -> NodeTable | None:
    """The nodes in arrays, if they ask only 'at most' and each follows its one parent."""
    size, splits = len(tree.yes), tree.yes >= 0
    yes, no = (np.where(splits, side, 0).astype(np.int32) for side in (tree.yes, tree.no))
    numbers = np.arange(size, dtype=np.int32)
    children = np.sort(np.append(yes[splits], no[splits]))
    in_order = (np.minimum(yes, no) > numbers)[splits].all()
    if questions.others or not in_order or not np.array_equal(children, numbers[1:]):
        return None
    leaves: dict[tuple[int, ...], int] = {}
    part = np.full(size, -1, np.int32)
    part[~splits] = [leaves.setdefault(row, len(leaves)) for row in map(tuple, scores.tolist())]
    feature, limit = questions.feature.astype(np.int32), np.where(splits, questions.limit, 0)
    return NodeTable(
        numbers, feature, limit, questions.missing, yes, no, part, [*map(Leaf, leaves)]
    )


def _nodes(tree: SourceTree, questions: Splits, scores: Integers, root: int = 0) -> dict[int, Node]:
    """The nodes that the root reaches, under the library's own numbers."""
    rows = dict(zip(np.flatnonzero(tree.yes < 0).tolist(), scores.tolist(), strict=False))
    yes, no = tree.yes.tolist(), tree.no.tolist()
    features, limits = questions.feature.tolist(), questions.limit.tolist()
    missing = questions.missing.tolist()
    nodes: dict[int, Node] = {}
    leaves: dict[tuple[int, ...], Leaf] = {}
    reached = {root}
    for node in _parents_first(tree):
        if node not in reached:
            continue
        if yes[node] < 0:
            row = tuple(rows[node])
            nodes[node] = leaves.get(row) or leaves.setdefault(row, Leaf(row))
        else:
            question, opposite = questions.others.get(node) or (
                Question.at_most(features[node], limits[node], missing[node]),
                False,
            )
            children = (no[node], yes[node]) if opposite else (yes[node], no[node])
            nodes[node] = Split(question, *children)
            reached.update(children)
    return nodes


def _from_zero(nodes: Mapping[int, Node]) -> dict[int, Node]:
    at = {number: place for place, number in enumerate(nodes)}
    return {
        at[number]: Split(n.question, at[n.yes], at[n.no]) if isinstance(n, Split) else n
        for number, n in nodes.items()
    }


def _parents_first(tree: SourceTree) -> Iterable[int]:
    splits = np.flatnonzero(tree.yes >= 0)
    if (np.minimum(tree.yes[splits], tree.no[splits]) > splits).all():
        return range(len(tree.yes))
    children = {int(node): (int(tree.no[node]), int(tree.yes[node])) for node in splits}
    try:
        return reversed(list(graphlib.TopologicalSorter({0: (), **children}).static_order()))
    except graphlib.CycleError as error:
        raise damaged(f"node {error.args[1][0]} leads to itself") from None


def warn_of_narrow_types(forest: Forest) -> None:
    """A threshold outside a type's range shows that the training data did not fit the type."""
    if all(feature.type.floating or feature.categories for feature in forest.features):
        return
    outside = {}
    for question in forest.questions():
        feature, limit = forest.features[question.feature], question.limit
        kind = feature.type
        finite = limit is not None and math.isfinite(limit)
        if finite and not kind.lowest - kind.step <= (limit or 0) <= kind.highest:
            outside[question.feature] = f"{feature.name!r} ({kind})"
    if outside:
        shown = [outside[feature] for feature in sorted(outside)]
        shown[5:] = [f"{len(shown) - 5} more"] if len(shown) > 5 else []
        warn(
            f"the model tests {listed(shown)} against values outside the type's range",
            hint="a sample that holds such a value will be refused; choose a wider type",
            code="input-type-too-narrow",
        )
