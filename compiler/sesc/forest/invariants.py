"""What every Forest keeps to, and its printed form. Only tests import this."""

import math
from itertools import pairwise
from typing import get_args

import numpy as np

from sesc.forest.groups import greatest_number
from sesc.forest.ir import (
    MOST_SCORE,
    Bins,
    ClassLink,
    Feature,
    Forest,
    Leaf,
    NumberLink,
    Question,
    Tree,
)
from sesc.forest.steps import MOST_TERMS, MOST_WHOLE, Curve, Shares, Vote
from sesc.forest.text.writer import forest_text
from sesc.ir.inspection import check, require, show


@show.register
def _show(forest: Forest) -> str:
    return forest_text(forest)


@check.register
def _check(forest: Forest) -> None:
    names, outputs = {feature.name for feature in forest.features}, len(forest.classes) or 1
    require(0 < len(names) == len(forest.features), "features, each with its own name")
    require(len(forest.intercepts) == outputs, "an intercept for each total")
    require(0 < forest.scale < math.inf, "a finite scale above 0")
    links = get_args(ClassLink if forest.classes else NumberLink)
    require(forest.link in (None, *links), "a link that suits the kind of answer")
    require(forest.threshold is None or outputs == 2, "a threshold only between two classes")
    require(not forest.calibration or outputs > 1, "a calibration only of probabilities")
    require(len({t.number for t in forest.trees}) == len(forest.trees), "distinct tree numbers")
    for feature in forest.features:
        _check_feature(feature)
    for tree in forest.trees:
        _check_tree(tree, outputs)
    _check_questions(forest.questions(), forest.features)
    _check_groups(forest, outputs)
    scaled = [feature for block in forest.blocks for feature in block.features]
    require(len({*scaled} & {*range(len(names))}) == len(scaled), "an input is in one block")
    for moved, _, ranges, _ in forest.moves:
        require(moved in scaled, "only an input of a block is moved")
        require(all(a[0] <= a[1] < b[0] for a, b in pairwise(ranges)), "moves that ascend")
    require(greatest_number(forest) < MOST_SCORE, "totals below 2^61")


def _check_groups(forest: Forest, outputs: int) -> None:
    free_trees, free_groups = {tree.number for tree in forest.trees}, set[int]()
    numbers = [group.number for group in forest.groups]
    require(all(a < b for a, b in pairwise([-1, *numbers])), "groups in the order of their numbers")
    for group in forest.groups:
        for free, held in (free_trees, group.trees), (free_groups, group.groups):
            require(len(free & {*held}) == len(held), "a tree or an earlier group is held once")
            free.difference_update(held)
        free_groups.add(group.number)
        require(group.trees or group.groups, "no empty group")
        require(len(group.intercepts) == outputs, "an intercept for each total of a group")
        for step in group.steps:
            if isinstance(step, Curve):
                require(step.place in (None, *range(outputs)), "a curve maps a total")
                require(all(a < b for a, b in pairwise(step.starts)), "pieces that ascend")
                require(0 < len(step.terms) <= MOST_TERMS, "a curve has a few terms")
                require({*map(len, step.terms)} == {len(step.starts)}, "terms for each piece")
            elif isinstance(step, Shares | Vote):
                whole = step.whole if isinstance(step, Shares) else step.weight
                require(0 <= whole <= MOST_WHOLE, "a whole or a vote from 0 to 2^50")


def _check_feature(feature: Feature) -> None:
    name, kind, scaling, rounded, categories = feature
    require(sum(map(bool, (scaling, rounded, categories))) <= 1, f"one way for {name} to enter")
    if categories:
        values, missing, other = categories
        require(feature == Feature.categorical(name, categories), "the narrowest type for codes")
        require(len(set(values)) == len(values), "distinct categories")
        free = [code for code in dict.fromkeys([missing, other]) if (code or -1) >= len(values)]
        require(not values or free == [*categories.codes[len(values) :]], "no gap among codes")
    if scaling:
        require(not kind.floating and not kind.fraction, "only whole numbers are scaled")
        require(kind.lowest <= (scaling.missing or 0) <= kind.highest, "a missing code that fits")
    if isinstance(scaling, Bins):
        require(0 < len(scaling.edges) <= kind.highest, "bins that fit the type")
        require(all(a < b for a, b in pairwise(scaling.edges)), "edges that ascend")


def _check_tree(tree: Tree, outputs: int) -> None:
    require(tree.nodes, "a tree has a root")
    waiting, met = {tree.root}, set()
    for number, node in tree.nodes.items():
        require(number in waiting, "each node comes after a parent")
        met.add(number)
        if isinstance(node, Leaf):
            require(len(node.scores) == outputs, "a score for each total")
        else:
            require(node.yes not in met and node.no not in met, "each node before its children")
            waiting.update(node[1:])
    require(waiting == met, "each child is a node")


def _check_questions(questions: list[Question], features: tuple[Feature, ...]) -> None:
    ends: dict[int, list[float]] = {}
    for feature, ranges, _ in questions:
        require(0 <= feature < len(features), "a question reads a feature")
        require(all(low <= high for low, high in ranges), "no empty range")
        require(all(a[1] < b[0] for a, b in pairwise(ranges)), "ranges ascend and do not overlap")
        ends.setdefault(feature, []).extend(end for pair in ranges for end in pair)
    for feature, values in ends.items():
        on_grid = np.array_equal(features[feature].type.nearest(values), values)
        require(on_grid, "the ends of ranges are values of the feature's type")
