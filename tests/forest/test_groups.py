"""Groups of trees: their sentences, and the same totals from every part that works them out."""

from dataclasses import replace

import numpy as np
import pytest

import sesc
from sesc.diagnostics import SescError
from sesc.forest.inputs import packed
from sesc.forest.model import ForestModel
from sesc.forest.observing.rows import coverage, observing_rows
from sesc.rtl.interpreter import Interpreter
from tests.forest.grouped import grouped_forest, totals_by_hand
from tests.forest.hardware.forests import outputs_of, random_rows

HEAD = """F is a forest! F reads x as uint4! F chooses among "a", "b" and "c"!
In tree 0, node 0 scores 5 for "a", -2 for "b" and 5 for "c"! In tree 1, node 0 scores 1 for "b"!
"""
CASES = [
    (seed, (3, 2, 0, 4)[seed % 4], (1, 40, 5000, 1 << 54)[seed // 4 % 4]) for seed in range(32)
]


@pytest.mark.parametrize(
    ("steps", "totals"),
    [
        ("", [5, -1, 5]),
        (', starting from 1 for "c", then gives 7 to the first greatest', [0, 1, 7]),
        (", then gives 7 to the first greatest", [7, 1, 0]),
        (" then gives 7 to the last greatest", [0, 1, 7]),
        (", then subtracts the greatest", [0, -6, 0]),
        (", then shares out 9", [4, 1, 4]),
        (", then subtracts the greatest, then shares out 9", [3, 4, 3]),
        (", then leaves the first the rest of 10", [7, -1, 5]),
        (", then maps each total from [0 3] to [20 30]", [30, 21, 30]),
        # The piece from 2 to 6 has a unit of 8, so u is 3/8: 100 + (-10 + (16 * 3 // 8)) * 3 // 8.
        (
            ', then maps the total for "c" from [2 7] to [100 0] plus [-10 0] plus [16 0]',
            [5, -1, 98],
        ),
    ],
)
def test_each_step_on_paper(steps, totals):
    assert sesc.loads(f"{HEAD} Group 0 adds up tree 0{steps}!").scores([[0]]).tolist() == [totals]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Group 0 adds up trees 1 to 0!", "runs backwards"),
        ("Group 0 adds up trees 0 to 99999999999999!", "no tree 2"),
        ("Group 0 adds up group 0!", "no earlier group 0"),
        ("Group 0 adds up tree 0! Group 1 adds up trees 0 to 1!", "tree 0 is already in group 0"),
        ("Group 0 adds up tree 0! Group 0 adds up tree 1!", "already a group 0"),
        ("Group 0 adds up tree 0, then shares out -1!", "from 0 to 2"),
        ("Group 0 adds up tree 0, then maps each total from [1 1] to [0 0]!", "must ascend"),
        ("Group 0 adds up tree 0, then maps each total from [] to []!", "must ascend"),
        ("Group 0 adds up tree 0, then maps each total from [1 2] to [0]!", "1 numbers here"),
        ("Group 0 adds up tree 0, then maps each total from [1] to [0.5]!", "a whole number"),
        ('Group 0 adds up tree 0, then maps the total for "d" from [1] to [0]!', "no class"),
        (
            f"Group 0 adds up tree 0, then maps each total from [1] to [0]{' plus [0]' * 12}!",
            "most",
        ),
        (f"Group 0 adds up tree 0, then maps each total from [{1 << 61}] to [0]!", "2\\^61"),
    ],
)
def test_faulty_groups(text, cause):
    with pytest.raises(SescError, match=cause):
        sesc.loads(HEAD + text)


@pytest.mark.parametrize(("seed", "classes", "most"), CASES)
def test_text_prediction_and_netlist_agree_with_the_definition(seed, classes, most):
    forest = grouped_forest(seed, classes, most, threshold=1 if seed % 8 == 1 else None)
    model, rows = sesc.loads(ForestModel(forest).text), random_rows(forest.features, 25, seed)
    assert model.forest.groups == forest.groups
    expected = [totals_by_hand(forest, row) for row in rows.tolist()]
    assert model.scores(rows).tolist() == expected
    low, high = forest.total_range()
    assert low <= np.min(expected) <= np.max(expected) <= high
    design = model.verilog(interface="bare", stages=0, scores=bool(classes))
    machine = Interpreter(design.modules)
    sent = ({"s_axis_tdata": sample} for sample in packed(forest.features, rows))
    got = [machine.settle(each)["m_axis_tdata"] for each in sent]
    assert got == outputs_of(forest, rows, design.manifest)


@pytest.mark.parametrize(("seed", "classes", "most"), CASES[::3])
def test_the_devs_model(seed, classes, most):
    forest = grouped_forest(seed, classes, most)
    rows = random_rows(forest.features, 12, seed)
    found = ForestModel(forest).run(rows, scores=True)
    assert [list(row[1:]) for row in found[1]] == [
        totals_by_hand(forest, row) for row in rows.tolist()
    ]


@pytest.mark.parametrize("seed", range(4))
def test_observed_sides_are_counted_through_the_steps(seed):
    forest = grouped_forest(seed, 3, 40)
    rows, found = observing_rows(forest)
    assert found == coverage(forest, rows)
    assert found.leaves_reached == found.leaves
    mute = sesc.loads(f"{HEAD} Group 0 adds up tree 0, then shares out 0!").forest.groups[0].steps
    everything = forest.groups[0]._replace(trees=tuple(range(7)), steps=mute)
    assert coverage(replace(forest, groups=(everything,)), rows).sides_observed == 0
    assert coverage(replace(forest, groups=(everything._replace(steps=()),)), rows).sides_observed


def test_what_needs_plain_sums_refuses_groups():
    model = sesc.loads(f"{HEAD} Group 0 adds up tree 0!")
    with pytest.raises(SescError, match="groups of trees, which shrink does not"):
        sesc.shrink(model, [[0]])
    with pytest.raises(SescError, match="does not say how its scores become probabilities"):
        model.predict_proba([[0]])


def test_comparing_forests_with_groups():
    vote = "Group 0 adds up tree 0, then gives {} to the first greatest!"
    one, same, heavier, lighter = (sesc.loads(HEAD + vote.format(w)) for w in (2, 2, 3, 0))
    found = [sesc.compare(one, other) for other in (same, heavier, lighter)]
    assert [(x.agreed, x.decided) for x in found] == [(True, True), (False, False), (False, True)]
