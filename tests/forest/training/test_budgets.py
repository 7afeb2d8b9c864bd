"""Training to a budget, with the area estimated. hdl_tests has the runs that synthesise."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import sesc
from sesc.forest.ir import Bins, Scaling
from sesc.forest.training.estimator import LutForestClassifier, LutForestRegressor

pytestmark = pytest.mark.usefixtures("no_yosys")
# Rows are held back at random, so copies of a row are not the same as a weight on it.
NOT_AS_COPIES = {"check_sample_weight_equivalence_on_dense_data": "as for a random forest"}


def quick(luts, **options):
    return sesc.LutForestClassifier(luts, effort=0.2, synthesise=False, **options)


def trained(table, luts=30, **options):
    return sesc.train_to_budgets(table, "y", [luts], effort=0.2, **options)[0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [LutForestClassifier, LutForestRegressor])
def test_it_is_a_scikit_learn_estimator(kind, monkeypatch):
    monkeypatch.setattr("sesc.forest.training.distillation._MOST_INVENTED", 600)
    monkeypatch.setattr("sesc.forest.training.teachers._TREES", 4)
    monkeypatch.setattr("sesc.forest.training.teachers._MOST_EPOCHS", 8)
    estimator = kind(40, effort=0.2, synthesise=False)
    results = check_estimator(estimator, on_fail=None, expected_failed_checks=NOT_AS_COPIES)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_it_beats_a_whole_tree_and_repeats_itself():
    X, test_X, y, test_y = train_test_split(*load_digits(return_X_y=True), random_state=0)
    first, again = (quick(200).fit(X, y) for _ in range(2))
    assert first.model_.text == again.model_.text
    assert first.luts_ <= 200
    whole_tree = DecisionTreeClassifier(random_state=0).fit(X, y).score(test_X, test_y)
    assert first.score(test_X, test_y) > whole_tree + 0.05
    assert (sesc.loads(first.model_.text).predict(test_X) == first.predict(test_X)).all()
    confidence = first.predict_proba(test_X).max(axis=1).mean()
    assert confidence == pytest.approx(first.score(test_X, test_y), abs=0.05)


@pytest.fixture
def table(cli):
    """The label is whether `size` is large or missing."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"size": random.normal(5e-4, 1e-4, 600), "year": random.integers(1990, 2020, 600)}
    )
    rows.loc[::10, "size"] = np.nan
    rows["label"] = np.where(rows["size"] < 5.5e-4, "small", "large")
    rows.to_csv("t.csv", index=False)
    return rows


def test_raw_values_are_scaled_as_the_text_says(cli, table):
    options = "--luts", "10,30", "--effort", 0.3, "--plot", "p.svg"
    status, out, _ = cli("train", "t.csv", "--label", "label", *options, "-o", "f.ses")
    assert (status, out.count("held-back rows")) == (0, 2)
    assert "<svg" in Path("p.svg").read_text()
    assert "year as uint5, counted from 1989.5 in steps of 1" in Path("f-30.ses").read_text()
    assert (cli("run", "f-30.ses", "--input", "t.csv").out.split() == table.label).mean() > 0.97


def test_a_teacher_is_followed(cli, table):
    features = table[["year", "size"]]
    contrary = np.where(table.year < 2005, "small", "large")
    sesc.from_sklearn(RandomForestClassifier(5).fit(features, contrary)).save("teacher.ses")
    options = "--luts", 12, "--effort", 0.3, "--teacher", "teacher.ses"
    assert cli("train", "t.csv", "--label", "label", *options, "-o", "f.ses").status == 0
    assert (sesc.load("f.ses").predict(features) == contrary).mean() > 0.9


@pytest.mark.parametrize(
    ("options", "status", "mentions"),
    [
        (["--luts", 1], 2, "at least 2 LUTs"),
        (["--luts", 9, "--trees", 3], 2, "--trees"),
        (["--luts", 9, "--effort", 0], 2, "--effort must be above 0"),
        (["--luts", 9, "--plot", "p.gif"], 2, "must end in"),
        (["--luts", 9, "--input-type", "uint8"], 1, "does not fit uint8"),
    ],
)
def test_refusals(cli, table, options, status, mentions):
    done = cli("train", "t.csv", "--label", "label", *options, "-o", "f.ses")
    assert (done.status, mentions in done.err, Path("f.ses").exists()) == (status, True, False)


RULES = {
    "a skewed column": (lambda r, n: r.lognormal(6, 3, n), lambda x: x > 400),
    "a rare upper tail": (lambda r, n: r.lognormal(3, 1, n), lambda x: x > 300),
    "a rare lower tail": (lambda r, n: -r.lognormal(3, 1, n), lambda x: x < -300),
    "a narrow band": (lambda r, n: r.uniform(0, 1, n), lambda x: abs(x - 0.4) < 0.003),
    "a code for no reading": (
        lambda r, n: np.where(r.random(n) < 0.1, -9999, r.random(n)),
        lambda x: x > 0.6,
    ),
    "a gap": (lambda r, n: np.where(r.random(n) < 0.1, np.nan, r.random(n)), np.isnan),
    "a gap that is low": (
        lambda r, n: np.where(r.random(n) < 0.2, np.nan, r.random(n)),
        lambda x: x > 0.5,
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_scaling_keeps_the_signal(rule, monkeypatch):
    monkeypatch.setattr("sesc.forest.training.distillation._MOST_INVENTED", 10_000)
    (draw, holds), random = RULES[rule], np.random.default_rng(0)
    seen, unseen = (
        {"x": (x := draw(random, rows)), "hour": random.integers(24, size=rows), "y": holds(x)}
        for rows in (5000, 50_000)
    )
    model = sesc.loads(trained(seen).model.text)
    right = model.predict(unseen) == unseen["y"]
    assert min(right[unseen["y"]].mean(), right[~unseen["y"]].mean()) > 0.85
    assert right.mean() > 0.997


@pytest.mark.parametrize("kind", ["float32", "uint8", "int6"])
def test_bins_only_where_equal_steps_fail(kind):
    even, skewed = np.random.default_rng(0).normal(size=(2, 300))
    table = {"even": even, "skewed": np.exp(5 * skewed), "none": even * np.nan, "y": even > skewed}
    forest = sesc.loads(trained(table, input_type=kind).model.text).forest
    assert [type(feature.scaling) for feature in forest.features] == [Scaling, Bins, Bins]
    assert kind == "float32" or {str(feature.type) for feature in forest.features} == {kind}


def shop(rows, seed):
    random = np.random.default_rng(seed)
    town = random.choice([f"town {n}" for n in range(12)] + [None], rows)
    size = np.where(random.random(rows) < 0.1, np.nan, random.uniform(0, 10, rows))
    table = pd.DataFrame({"town": town, "member": random.choice(["yes", "no"], rows), "size": size})
    dear = table.town.isin(["town 1", "town 4", "town 5", "town 11"])
    return table, 20 * dear + 10 * (table.member == "yes") + table["size"].fillna(25) + 1000


def test_words_and_gaps():
    (seen, price), (unseen, unseen_price) = shop(400, 0), shop(500, 1)
    classifier = quick(40).fit(seen, price > 1020)
    assert classifier.score(unseen, unseen_price > 1020) > 0.97
    result = trained(seen.assign(y=price), 150)
    errors = sesc.loads(result.model.text).predict(unseen) - unseen_price
    assert np.sqrt((errors**2).mean()) < 0.1 * unseen_price.std()
    assert result.validation.error < 0.2 * result.validation.guessing


def test_a_regressor_rivals_boosting(cli):
    X, test_X, y, test_y = train_test_split(
        *make_friedman1(1000, 6, noise=1, random_state=0), random_state=0
    )
    np.save("t.npy", np.column_stack([X, y]))
    options = "--luts", 200, "--effort", 0.3, "--plot", "p.svg"
    assert "RMS error" in cli("train", "t.npy", "--label", "last", *options, "-o", "f.ses").out
    boosted = GradientBoostingRegressor(n_estimators=30, learning_rate=0.3).fit(X, y)
    ours, theirs = (np.std(m.predict(test_X) - test_y) for m in (sesc.load("f.ses"), boosted))
    assert ours < 1.05 * theirs


def test_teachers_of_other_kinds():
    table, price = shop(200, 0)
    contrary = table.member == "no"
    noise = table.assign(y=price > 1020)
    forest = sesc.train(table[["member"]].assign(y=contrary), "y", trees=1)
    coding = make_column_transformer((OrdinalEncoder(), ["member"]))
    pipeline = make_pipeline(coding, DecisionTreeClassifier()).fit(table, contrary)
    for teacher, weight in (forest, None), (forest, "balanced"), (pipeline, "balanced"):
        model = trained(noise, 6, teacher=teacher, class_weight=weight).model
        assert (model.predict(table) == contrary).mean() > 0.9
    halved = sesc.train(table.assign(y=price / 2), "y", trees=3)
    estimates = trained(table.assign(y=price / 2 + 3), teacher=halved).model.predict(table)
    assert np.mean(estimates - price / 2) == pytest.approx(0, abs=1)
    for teacher, rows, cause in (
        (halved, noise, "fitted classifier"),
        (forest, noise.drop(columns="member"), "no feature here"),
        (forest, noise.assign(member=1), "a category to only one"),
    ):
        with pytest.raises(sesc.SescError, match=cause):
            trained(rows, teacher=teacher)


@pytest.mark.parametrize(("task", "lost"), [("classify", 0.03), ("regress", 0.08)])
def test_many_sparse_columns(task, lost):
    """Counts of 300 words, in texts on two topics that each favour 40. A few texts are long."""
    random = np.random.default_rng(0)
    topic = random.integers(2, size=3000)
    favoured = np.arange(300) // 40 == topic[:, None]
    X = random.poisson(np.where(favoured, 0.2, 0.03))
    X[:9] += random.integers(60, size=(9, 300))
    (result,) = sesc.train_to_budgets(X[:1000], topic[:1000], [60], effort=0.2, task=task)
    best = (X[1000:, 40:80].sum(axis=1) > X[1000:, :40].sum(axis=1)) == topic[1000:]
    right = (result.model.predict(X[1000:]) > 0.5) == topic[1000:]
    assert right.mean() > best.mean() - lost
