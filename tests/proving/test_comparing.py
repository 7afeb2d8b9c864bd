"""Two forests are told apart by a row, or proved equal, as trying every row would have it."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import sesc
from sesc.forest.ir import Feature, Forest, Leaf, Question, Scaling, Split, Tree
from sesc.forest.model import ForestModel
from sesc.forest.proving.hunting import leads
from sesc.forest.types import InputType
from tests.forest.hardware.forests import random_forest

EVERY_ROW = np.array([*itertools.product(range(8), range(-4, 4), range(2))], float)


def compared(first, second, **options):
    return sesc.compare(ForestModel(first), ForestModel(second), **options)


def with_leaves(tree, change):
    nodes = {n: Leaf(change(x.scores)) if isinstance(x, Leaf) else x for n, x in tree.nodes.items()}
    return tree._replace(nodes=nodes)


@pytest.mark.parametrize("seed", range(24))
def test_the_verdict_is_that_of_trying_every_row(seed):
    rng = random.Random(seed)
    first = random_forest(seed, ["uint3", "int3", "uint1"], [3, 2, 0][seed % 3], 5, most=9)
    *rest, last = rng.sample(first.trees, 5)
    nudged = with_leaves(last, lambda s: (s[0] + (rng.random() < 0.3), *s[1:]))
    second = replace(first, trees=(*rest, nudged), ties=rng.choice(["first", "last"]))
    answers = [ForestModel(forest).predict(EVERY_ROW) for forest in (first, second)]
    result = compared(first, second)
    assert (result.decided, result.agreed) == (True, np.array_equal(*answers)), result.report


def test_large_forests_are_equal_when_rescaled_reordered_and_split():
    first = random_forest(1, ["float32", "int53", "float64"], 4, 60)
    doubled = [with_leaves(tree, lambda s: tuple(2 * x for x in s)) for tree in first.trees[1:]]
    trees = (*reversed(doubled), first.trees[0], first.trees[0]._replace(number=60))
    second = replace(first, trees=trees, scale=2, intercepts=tuple(2 * x for x in first.intercepts))
    assert "the totals agree on every box" in compared(first, second).report


def needle(kind, point, scaling=None):
    """Says yes only where each of six inputs is `point`."""
    nodes = {n: Split(Question(n, ((point, point),)), n + 1, 7) for n in range(6)}
    nodes |= {6: Leaf((0, 1)), 7: Leaf((1, 0))}
    features = tuple(Feature(f"x{n}", InputType.named(kind), scaling) for n in range(6))
    return Forest("Needle", features, ("no", "yes"), (Tree(0, nodes),), (0, 0))


def test_one_row_in_2_to_the_192_is_found():
    first = needle("float32", 2.5)
    result = compared(first, replace(first, intercepts=(2, 0)))
    assert ", ".join(f"x{n} = 2.5" for n in range(6)) in result.report


def test_inputs_of_other_types():
    assert compared(needle("uint8", 3), needle("float32", 3)).agreed
    assert "differ\n" in compared(needle("uint8", 3), needle("float32", 4)).report
    scaled = needle("uint8", 3, Scaling(0.0, 1.0))
    assert "differ\n" in compared(scaled, needle("float32", 3)).report


def test_what_cannot_be_decided_exits_with_3(cli):
    always = {"intercepts": (2, 0)}
    ForestModel(replace(needle("float32", 3), **always)).save("single.ses")
    ForestModel(replace(needle("float64", 3), **always)).save("double.ses")
    status, out, _ = cli("compare", "single.ses", "double.ses")
    assert (status, "they read x0 in different ways" in out) == (3, True)


def test_forests_with_other_inputs_need_a_table():
    with pytest.raises(sesc.SescError, match="only on --input"):
        compared(needle("uint8", 3), random_forest(0, ["uint8"], 2, 1))


LOCK = """use n with type 0 to 2000 wrapping!
generates output on Done!
to start passivate in Idle!
when in Idle and receive Tick, if n is {count}, go to Telling!
when in Idle and receive Tick, set n to n + {step}!
hold in Telling for time 1!
after Telling output Done!
from Telling go to Idle!
"""


@pytest.mark.parametrize(("step", "status"), [(1, 1), (0, 3)])
def test_networks_are_steered_and_silence_is_no_agreement(cli, tmp_path, step, status):
    for name, count in (("A", 700), ("B", 1499)):
        (tmp_path / f"{name}.dnl").write_text(LOCK.format(count=count, step=step))
    assert cli("compare", "A.dnl", "B.dnl").status == status


def test_a_forest_just_imported_is_compared_with_one_that_was_loaded():
    imported = sesc.from_sklearn(DecisionTreeClassifier().fit([[0], [1]], ["a", "b"]))
    assert sesc.compare(imported, sesc.loads(imported.text)).agreed


def test_the_search_aims_at_the_class_whose_score_has_changed():
    totals = np.array([[9, 8, 2], [9, 3, 7], [4, 1, 9]])
    forest = Forest("F", (), (0, 1, 2), (), (0, 0, 0))
    assert leads(forest, totals).tolist() == [1, 2, 5]
    assert leads(forest, totals, np.array([[False, False, True]] * 3)).tolist() == [7, 2, 5]
