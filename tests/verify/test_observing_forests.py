"""Generated rows make each question decide the answer, as a plain walk of the trees confirms."""

import itertools
import math
import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine, make_classification
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)

import sesc
from sesc.forest.ir import Feature, Forest, Leaf, Question, Split, Tree
from sesc.forest.observing.rows import coverage, observing_rows
from sesc.forest.predict import Predictor
from sesc.forest.types import InputType

SMALL = InputType.named("uint3")
# At 0, these small forests are searched as large ones are.
GRID_LIMIT = "sesc.forest.observing.search._MOST_GRID_CELLS"


def walked(forest, row, flipped=None):
    """The answer, and the (tree, node) pairs on the way. One node may branch the wrong way."""
    totals, passed = list(forest.intercepts), []
    for tree in forest.trees:
        at = tree.root
        while isinstance(node := tree.nodes[at], Split):
            feature, ranges, missing = node.question
            value = row[feature]
            yes = missing if math.isnan(value) else any(a <= value <= b for a, b in ranges)
            passed.append((tree.number, at))
            at = node.yes if yes != (passed[-1] == flipped) else node.no
        totals = [total + score for total, score in zip(totals, node.scores, strict=True)]
    if not forest.classes:
        return totals[0], passed
    totals[0] += forest.threshold or 0
    best = [n for n, total in enumerate(totals) if total == max(totals)]
    return best[-(forest.ties == "last")], passed


def random_forest(seed, kind=SMALL, shared=False):
    rng = random.Random(seed)
    classes = rng.choice([0, 2, 2, 3])
    trees = []
    for number in range(rng.randint(1, 5)):
        nodes = {}
        for at in range(7):
            question = Question.at_most(
                rng.randrange(3), rng.randrange(7), kind.floating and at % 2 == 1
            )
            no = rng.randint(2 * at + 1, 14) if shared else 2 * at + 2
            nodes[at] = Split(question, 2 * at + 1, no)
        for at in range(7, 15):
            nodes[at] = Leaf(tuple(rng.randint(0, 3) for _ in range(classes or 1)))
        reached = {0}
        for at in range(7):
            reached |= {*nodes[at][1:]} if at in reached else set()
        trees.append(Tree(number, {at: nodes[at] for at in sorted(reached)}))
    return Forest(
        "F",
        tuple(Feature(f"x{n}", kind) for n in range(3)),
        tuple(range(classes)),
        tuple(trees),
        (0,) * (classes or 1),
        ties=rng.choice(["first", "last"]),
        threshold=rng.choice([None, 1]) if classes == 2 else None,
    )


def changed(forest, number, at, node):
    trees = [
        t._replace(nodes={**t.nodes, at: node}) if t.number == number else t for t in forest.trees
    ]
    return replace(forest, trees=tuple(trees))


def mutants(forest):
    for tree in forest.trees:
        for at, node in tree.nodes.items():
            if isinstance(node, Split):
                feature, [(_, limit)], missing = node.question
                others = [Question.at_most(feature, limit + x, missing) for x in (-3, -1, 1, 2)]
                nodes = [node._replace(question=each) for each in others]
                nodes.append(node._replace(question=node.question._replace(missing=not missing)))
            else:
                nodes = [Leaf((node.scores[0] + x, *node.scores[1:])) for x in (-1, 1)]
            yield from (changed(forest, tree.number, at, each) for each in nodes)
    yield replace(forest, ties="last" if forest.ties == "first" else "first")


@pytest.mark.parametrize("seed", range(8))
def test_every_small_change_that_any_input_shows_is_shown(seed, monkeypatch):
    if seed != 3:
        monkeypatch.setattr(GRID_LIMIT, 0)
    kind = InputType.named("float32") if seed % 3 == 0 else SMALL
    forest = random_forest(seed, kind, shared=seed % 4 == 1)
    values = [*range(-3, 10), math.nan] if kind.floating else range(8)
    every = np.array(list(itertools.product(values, repeat=3)), float)
    rows = observing_rows(forest, seed).rows
    both = np.vstack([rows, every])
    right, shown = Predictor(forest).answers(both), 0
    for mutant in mutants(forest):
        differs = Predictor(mutant).answers(both) != right
        assert differs[: len(rows)].any() == differs.any()
        shown += differs.any()
    assert shown or len(set(right)) == 1


@pytest.mark.parametrize("seed", range(6))
def test_the_count_of_observed_sides_is_true(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(GRID_LIMIT, 0)
    forest = random_forest(seed)
    nodes = {(tree.number, at): node for tree in forest.trees for at, node in tree.nodes.items()}
    every = list(itertools.product(range(8), repeat=3))
    nearest = {}
    for row in every:
        for place in walked(forest, row)[1]:
            feature, [(_, limit)], _ = nodes[place].question
            side = place, row[feature] <= limit
            nearest[side] = min(nearest.get(side, 9), abs(row[feature] - limit))

    def observed(rows):
        found = set()
        for row in rows:
            answer, passed = walked(forest, row)
            for place in passed:
                feature, [(_, limit)], _ = nodes[place].question
                side = place, row[feature] <= limit
                near = abs(row[feature] - limit) == nearest[side]
                found |= {side} if near and walked(forest, row, place)[0] != answer else set()
        return len(found)

    some = random.Random(seed).sample(every, 20)
    assert coverage(forest, np.array(some, float))[2:] == (observed(some), len(nearest))
    made = observing_rows(forest, seed).coverage
    assert (made.sides_observed, made.leaves_reached) == (observed(every), made.leaves)


def test_every_moved_threshold_that_changes_a_real_label_is_shown():
    X, y = load_digits(return_X_y=True)
    forest = sesc.from_sklearn(
        RandomForestClassifier(10, max_depth=5, random_state=0).fit(X, y)
    ).forest
    rng, tried = random.Random(0), 0
    both = np.vstack([X, observing_rows(forest).rows])
    right = Predictor(forest).answers(both)
    while tried < 8:
        tree = rng.choice(forest.trees)
        at, node = rng.choice([(n, x) for n, x in tree.nodes.items() if isinstance(x, Split)])
        feature, [(_, limit)], missing = node.question
        moved = Question.at_most(feature, limit + rng.choice([-2.25, -1, 1, 2.25]), missing)
        mutant = changed(forest, tree.number, at, node._replace(question=moved))
        differs = Predictor(mutant).answers(both) != right
        tried += differs[: len(X)].any()
        assert differs[len(X) :].any() or not differs.any()


def test_sides_are_observed_where_a_few_boosted_trees_leave_wide_gaps_between_totals():
    fitted = HistGradientBoostingClassifier(max_iter=12, random_state=1)
    found = observing_rows(sesc.from_sklearn(fitted.fit(*load_wine(return_X_y=True))).forest)
    # An exact solver finds a row for 577 of the 659 sides, and none for the others.
    assert found.coverage.sides == 659
    assert 565 <= found.coverage.sides_observed <= 577


def test_a_score_moved_by_a_fiftieth_of_a_vote_is_shown():
    X, y = make_classification(400, 10, n_informative=6, n_classes=3, random_state=3)
    fitted = ExtraTreesClassifier(12, max_depth=4, random_state=3).fit(X, y)
    forest, rng = sesc.from_sklearn(fitted).forest, random.Random(0)
    rows = observing_rows(forest).rows
    right, shown = Predictor(forest).answers(rows), 0
    for _ in range(100):
        tree, by = rng.choice(forest.trees), rng.choice([-1, 1]) * int(forest.scale / 50)
        at, leaf = rng.choice([(n, x) for n, x in tree.nodes.items() if isinstance(x, Leaf)])
        scores = list(leaf.scores)
        scores[rng.randrange(3)] += by
        mutant = changed(forest, tree.number, at, Leaf(tuple(scores)))
        shown += (Predictor(mutant).answers(rows) != right).any()
    assert shown >= 97


@pytest.mark.parametrize("seed", range(12))
def test_a_path_that_no_whole_number_takes_gives_no_missing_value(seed, monkeypatch):
    monkeypatch.setattr(GRID_LIMIT, 0)
    assert not np.isnan(observing_rows(random_forest(seed, shared=seed % 2)).rows).any()


def test_rows_are_of_the_type_and_hold_its_oddities():
    forest = random_forest(3, InputType.named("float32"))
    rows = observing_rows(forest).rows
    assert np.array_equal(rows, rows.astype(np.float32), equal_nan=True)
    bits = set(rows.astype(np.float32).view(np.uint32).ravel().tolist())
    assert {0, 1 << 31, 0x7F800000, 0xFF800000, 0x7FC00000, 0xFFC00000} <= bits
    assert np.array_equal(rows, observing_rows(forest).rows, equal_nan=True)


@pytest.mark.parametrize("trees", [(), (Tree(0, {0: Leaf((1, 0))}),)])
def test_a_forest_that_asks_nothing_still_gets_rows(trees):
    rows, found = observing_rows(Forest("F", (Feature("x", SMALL),), (0, 1), trees, (0, 0)))
    assert len(rows)
    assert found == (len(trees), len(trees), 0, 0)
