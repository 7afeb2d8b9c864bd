"""A forest's groups: what each of them adds up, and the totals that come of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sesc.diagnostics import SescError
from sesc.forest.ir import Forest, Group
from sesc.forest.steps import Curve, Integers, Rest, Shares


def refuse_groups(forest: Forest, what: str, hint: str | None = None) -> None:
    """For whatever takes a forest's totals to be plain sums of its trees."""
    if forest.groups:
        raise SescError(
            f"{forest.name} has groups of trees, which {what} does not handle",
            hint=hint,
            code="groups-not-handled",
        )


def greatest_number(forest: Forest) -> int:
    """A bound on the size of every total at every step, and of whatever a step adds up."""
    most = max(map(abs, forest.total_range()))
    for group, stages in zip(forest.groups, forest.group_spans, strict=True):
        sizes = [[max(map(abs, span)) for span in spans] for spans in stages]
        most = max(most, *map(max, sizes))
        for step, before in zip(group.steps, sizes, strict=False):
            if isinstance(step, Curve):
                ends = [end for span in step.partial_spans for end in span]
                most = max(most, *map(abs, [*ends, step.starts[0], step.starts[-1]]))
            elif isinstance(step, Shares | Rest):
                most = max(most, sum(before))
    return most


def alone(forest: Forest, group: Group) -> Forest:
    """The forest whose totals are a group's before its steps."""
    groups, trees = set(group.groups), set(group.trees)
    for inner in reversed(forest.groups):
        if inner.number in groups:
            groups.update(inner.groups)
            trees.update(inner.trees)
    return replace(
        forest,
        trees=tuple(tree for tree in forest.trees if tree.number in trees),
        groups=tuple(inner for inner in forest.groups if inner.number in groups),
        intercepts=group.intercepts,
    )


class Levels:
    """Sums are held by level, row and class. Each group is a level, and the last is the forest."""

    def __init__(self, forest: Forest) -> None:
        self._groups: Sequence[Group] = forest.groups
        levels = [*forest.groups, forest.top_level]
        of_tree = {tree: at for at, level in enumerate(levels) for tree in level.trees}
        of_group = {group: at for at, level in enumerate(levels) for group in level.groups}
        self.of_trees = np.array([of_tree[tree.number] for tree in forest.trees], np.intp)
        self.parents = [of_group[group.number] for group in forest.groups]
        self.intercepts = np.array([level.intercepts for level in levels], np.int64)

    def start(self, rows: int) -> Integers:
        return np.repeat(self.intercepts[:, None], rows, axis=1)

    def finish(self, sums: Integers) -> Integers:
        """Adds each group's result to its parent's sums, and gives the forest's totals."""
        for level, parent in enumerate(self.parents):
            sums[parent] += self.result(level, sums[level])
        return np.asarray(sums[-1])

    def effects(
        self, sums: Integers, rows: Integers, levels: Integers, changes: Integers
    ) -> Integers:
        """What each change, to the finished sums of one row at one level, does to the totals."""
        levels, changes = levels.copy(), changes.copy()
        for level, parent in enumerate(self.parents):
            if len(here := np.flatnonzero(levels == level)):
                before = sums[level, rows[here]]
                after = self.result(level, before + changes[here])
                changes[here], levels[here] = after - self.result(level, before), parent
        return changes

    def result(self, level: int, sums: Integers) -> Integers:
        for step in self._groups[level].steps:
            sums = step.apply(sums)
        return sums
