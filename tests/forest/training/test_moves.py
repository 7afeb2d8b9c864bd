"""The compiled loops, against plain NumPy; and run as Python, which checks every index."""

import numpy as np
import pytest

from sesc.forest.ir import Bins, Feature, Forest
from sesc.forest.predict import Predictor
from sesc.forest.training import class_moves, classifying, invention, moves, regressing, sum_moves
from sesc.forest.training.classifying import ClassAnnealer
from sesc.forest.training.invention import Inventor
from sesc.forest.training.questions import question_pool
from sesc.forest.training.regressing import SumAnnealer
from sesc.forest.training.shapes import Shape
from sesc.forest.training.transfer_set import Block, TransferSet
from sesc.forest.types import InputType

FEATURES = tuple(Feature(name, InputType(5, signed=False)) for name in "abc")


@pytest.fixture(params=["compiled", "as Python"])
def either_way(request, monkeypatch):
    monkeypatch.setattr("sesc.forest.training.questions._QUESTIONS", (21, 21))
    if request.param == "as Python":
        for module in moves, class_moves, sum_moves, classifying, regressing, invention:
            for name, value in list(vars(module).items()):
                if hasattr(value, "py_func"):
                    monkeypatch.setattr(module, name, value.py_func)


def examples(label):
    rows = np.random.default_rng(0).integers(32, size=(150, 3)).astype(np.float64)
    labels, weights = label(*rows.T), np.ones(len(rows))
    pool = question_pool(FEATURES, rows, labels, weights)
    block = Block.of(pool.answers(rows), labels, weights)
    return rows, labels, pool, TransferSet([block], len(pool.questions))


@pytest.mark.usefixtures("either_way")
def test_tables_learn_classes_and_score_as_their_forest_does():
    rows, labels, pool, learnt = examples(lambda a, b, c: (a > 15) * (1 + (b > 7)))
    annealer = ClassAnnealer(pool, 3, Shape(2, 3), seed=0)
    annealer.cool(learnt, np.linspace(0, 1, 9), 1000)
    totals = Predictor(annealer.forest(Forest("F", FEATURES, (0, 1, 2), (), ()))).totals(rows)
    assert (totals == annealer.scores(learnt.whole.by_question).T).all()
    assert (totals.argmax(axis=1) == labels).mean() > 0.95
    assert annealer.comparators <= 3
    asked = np.bincount(annealer.tables.asks.ravel(), minlength=len(pool.questions))
    assert (annealer.tables.uses == asked).all()


@pytest.mark.usefixtures("either_way")
def test_tables_learn_a_sum():
    rows, labels, pool, learnt = examples(lambda a, b, c: (a - b) / 13)
    annealer = SumAnnealer(pool, 0, 1, Shape(5, 2), seed=0)
    annealer.cool(learnt, np.linspace(0, 1, 6), 1000)
    forest = annealer.forest(Forest("F", FEATURES, (), (), ()))
    errors = Predictor(forest).totals(rows)[:, 0] / forest.scale - labels
    assert errors.std() == pytest.approx(-annealer.merit(learnt.whole), rel=0.01)
    assert errors.std() < 0.3 * labels.std()


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(("needed", "moves_it"), [(0.0, True), (1e6, False)])
def test_a_shared_threshold_moves_if_that_gains_enough(needed, moves_it):
    values = np.arange(20)
    answers = np.array([values > 9, values > 12, *[values < 0] * 5], np.uint8)
    block = Block.of(answers, (values > 12) * 1, np.ones(20))
    odd_cells = np.array([0xAAAA_AAAA_AAAA_AAAA], np.uint64).view(np.int64)
    uses = np.array([1, 0, 1, 1, 1, 1, 1])
    tables = moves.Tables(np.array([[0, 2, 3, 4, 5, 6]]), odd_cells, np.array([1]), uses)
    scores = np.array([values * 0, values > 9], np.int16)
    class_moves.try_replacing(TransferSet([block], 7).whole, tables, scores, 0, 1, needed, 2.0)
    assert (tables.asks[0, 0], *uses[:2]) == ((1, 0, 1) if moves_it else (0, 1, 0))
    assert (scores[1] == answers[int(moves_it)]).all()


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("kind", [np.uint8, np.float64])
def test_invented_rows_stay_by_their_class_and_in_range(kind, monkeypatch):
    """The classes lie side by side, and only in the first does c vary."""
    monkeypatch.setattr(invention, "MANY_FEATURES", 2)
    random = np.random.default_rng(0)
    strata = np.arange(200) % 2
    rows = np.column_stack([*random.integers(3, 29, (2, 200)), random.integers(32, size=200)])
    rows[strata == 1, 2] = 16
    made = Inventor(FEATURES, rows.astype(kind), strata).offspring(np.arange(200), random)
    assert (made[strata == 1, 2] == 16).all()
    assert (made == np.rint(made)).all()
    assert (made.min(axis=0) >= rows.min(axis=0)).all()
    assert (made.max(axis=0) <= rows.max(axis=0)).all()
    assert (made != rows).any(axis=1).mean() > 0.8
    assert np.abs(made - rows).mean() < 3


def test_invented_rows_keep_to_a_columns_levels_and_its_gaps():
    """a is a grade with gaps, coded 31. b has few values too, but too rare to be all there are."""
    random = np.random.default_rng(0)
    grades = random.choice([0, 10, 25, 31], 200)
    rare = np.r_[np.zeros(194), 5, 10, 15, 20, 25, 30]
    rows = np.column_stack([grades, rare, random.integers(32, size=200)])
    with_gaps = FEATURES[0]._replace(scaling=Bins(tuple(range(25)), missing=31))
    inventor = Inventor((with_gaps, *FEATURES[1:]), rows, np.zeros(200, int))
    made = inventor.offspring(np.tile(np.arange(200), 10), random)
    assert set(made[:, 0]) == {0, 10, 25, 31}
    assert (made[:, 0] == 31).mean() == pytest.approx((grades == 31).mean(), abs=0.04)
    assert set(made[:, 1]) - set(rare)


def test_a_working_set_stands_for_all_the_rows():
    random = np.random.default_rng(0)
    answers = (random.random((11, 40_000)) < np.linspace(0.02, 0.9, 11)[:, None]).astype(np.uint8)
    weights = random.random(40_000)
    blocks = [Block.of(answers[:, n::10], answers[0, n::10], weights[n::10]) for n in range(10)]

    def importance(packed, labels):
        return np.where(labels, 1, 0.01)

    rows = TransferSet(blocks, 11).working_set(importance, 5000, 40_000, random)
    assert len(rows.labels) == pytest.approx(5000, rel=0.1)
    assert rows.labels.sum() > 0.95 * answers[0].sum()
    assert rows.weights @ rows.by_row == pytest.approx(answers @ weights, rel=0.1)
    assert (moves.pack(rows.by_row.T) == rows.by_question).all()
