"""sesc shrink, with scikit-learn's labels as the reference."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.metrics import roc_auc_score, roc_curve

import sesc
from sesc.forest.ir import Feature, Forest, Question, table_tree
from sesc.forest.links import threshold_at
from sesc.forest.model import ForestModel
from sesc.forest.predict import Predictor
from sesc.forest.shrinking.coarse import score_bits
from sesc.forest.shrinking.sharing import with_shared_thresholds


def fitted_forest(classes):
    X, y = make_classification(
        9000, 8, n_informative=5, n_classes=classes, flip_y=0.05, random_state=classes
    )
    fitted = RandomForestClassifier(10, max_depth=4, random_state=0).fit(X[:1500], y[:1500])
    return fitted, X[1500:3000], X[3000:]


@pytest.mark.parametrize("classes", [2, 3])
def test_labels_are_kept_and_the_forecast_holds(classes):
    fitted, kept, unseen = fitted_forest(classes)
    model = sesc.from_sklearn(fitted)
    result = sesc.shrink(model, kept)
    small = sesc.loads(result.model.text)
    assert (small.predict(kept) == fitted.predict(kept)).all()
    assert score_bits(small.forest) <= 8 < score_bits(model.forest)
    assert (small.predict(unseen) != fitted.predict(unseen)).mean() <= result.held_back.interval()[
        1
    ]


def test_allowed_changes_are_bounded_and_listed():
    fitted, kept, _ = fitted_forest(3)
    model = sesc.from_sklearn(fitted)
    loose = sesc.shrink(model, kept, allow=0.03)
    changed = np.flatnonzero(loose.model.predict(kept) != fitted.predict(kept)).tolist()
    assert changed == loose.changed_rows
    assert 0 < len(changed) <= 0.03 * len(kept)
    assert score_bits(loose.model.forest) < score_bits(sesc.shrink(model, kept).model.forest)


def boosted(**how):
    return GradientBoostingClassifier(n_estimators=12, learning_rate=0.3, random_state=0, **how)


def averaged():
    return RandomForestClassifier(10, max_depth=5, random_state=0)


def problem(classes=2, shares=None):
    X, y = make_classification(
        12_000, 8, n_informative=5, n_classes=classes, weights=shares, flip_y=0, random_state=1
    )
    return [(X[part], y[part]) for part in np.split(np.arange(len(y)), 3)]


def test_an_allowance_counts_for_each_class():
    seen, (kept, _), _ = problem(shares=[0.98])
    model = sesc.from_sklearn(boosted().fit(*seen))
    result = sesc.shrink(model, kept, allow=0.05)
    before, after = model.predict(kept), result.model.predict(kept)
    assert 0 < before.mean() < 0.05
    assert all((after[before == k] != k).mean() <= 0.05 for k in (0, 1))
    assert "the class that lost the greatest share" in result.report


@pytest.mark.parametrize("estimator", [boosted, averaged])
@pytest.mark.parametrize(("classes", "threshold"), [(2, None), (2, 0.2), (3, None)])
def test_probabilities_and_the_threshold_survive(estimator, classes, threshold):
    seen, (kept, _), (unseen, _) = problem(classes)
    fitted, kept = estimator().fit(*seen), kept[:500]
    model, expected = sesc.from_sklearn(fitted), fitted.predict(kept)
    if threshold:
        model = ForestModel(threshold_at(model.forest, threshold))
        expected = fitted.predict_proba(kept)[:, 1] >= threshold
    small = sesc.loads(sesc.shrink(model, kept, bits=6).model.text)
    assert score_bits(small.forest) <= 8
    assert (small.predict(kept) == expected).all()
    assert np.abs(small.predict_proba(unseen) - fitted.predict_proba(unseen)).max() < 0.06


def test_totals_that_each_have_a_meaning_survive():
    seen, (kept, _), _ = problem()
    forest = sesc.from_sklearn(averaged().fit(*seen)).forest
    model = ForestModel(replace(forest, link="sigmoid shares", scale=forest.scale * 3))
    small = sesc.shrink(model, kept[:500], bits=6).model
    assert np.abs(small.predict_proba(kept) - model.predict_proba(kept)).max() < 0.02


@pytest.mark.parametrize(("classes", "shares"), [(2, [0.95]), (3, None)])
def test_auc_is_kept_on_other_rows_too(classes, shares):
    seen, kept, unseen = problem(classes, shares)
    fitted = boosted().fit(*seen)
    small = sesc.shrink(sesc.from_sklearn(fitted), kept[0], keep="auc", label=kept[1], allow=0.005)
    assert score_bits(small.model.forest) <= 7
    for (X, y), allowed in (kept, 0.005), (unseen, 0.015):
        before, after = fitted.predict_proba(X), small.model.predict_proba(X)
        for k in range(classes):
            least = (1 - allowed) * roc_auc_score(y == k, before[:, k])
            assert roc_auc_score(y == k, after[:, k]) >= least


@pytest.mark.parametrize("names", [("a", "rare"), ("z", "rare")])
def test_recall_at_a_rate_is_kept_and_becomes_the_threshold(cli, names):
    (X, y), (kept, truth), _ = problem(shares=[0.95])
    fitted = averaged().fit(X, np.array(names)[y])
    sesc.from_sklearn(fitted).save("f.ses")
    pd.DataFrame(kept).add_prefix("x").assign(y=np.array(names)[truth]).to_csv("t.csv")
    options = "--label", "y", "--fpr", "10%", "--allow", "2%", "-o", "g.ses"
    assert "'rare' is positive" in cli("shrink", "f.ses", "--keep-recall", "t.csv", *options).out
    chances = fitted.predict_proba(kept)[:, list(fitted.classes_).index("rare")]
    false, true, _ = roc_curve(truth, chances, drop_intermediate=False)
    small = sesc.load("g.ses")
    fired = small.predict(kept) == "rare"
    assert score_bits(small.forest) <= 10
    assert fired[truth == 0].mean() <= 0.1
    assert fired[truth == 1].mean() >= 0.98 * true[false <= 0.1].max()


def test_a_regressors_error_is_kept(cli):
    X, y = make_friedman1(3000, 6, noise=1, random_state=0)
    y = 1e6 + y
    fitted = GradientBoostingRegressor(n_estimators=30, learning_rate=0.3).fit(X[:1000], y[:1000])
    sesc.from_sklearn(fitted).save("f.ses")
    np.savetxt("t.txt", np.column_stack([y, X])[1000:2000])
    options = "--label", "first", "--allow", "2%", "-o", "g.ses"
    assert "RMS error: " in cli("shrink", "f.ses", "--keep-error", "t.txt", *options).out
    small = sesc.load("g.ses")
    assert score_bits(small.forest) <= 6 and small.forest.tolerance is None
    for rows, allowed in (slice(1000, 2000), 1.02), (slice(2000, None), 1.04):
        ours, theirs = (np.linalg.norm(m.predict(X[rows]) - y[rows]) for m in (small, fitted))
        assert ours <= allowed * theirs


STUMP = """M is a forest!
M reads a as float32!
M chooses among "p" and "q"!
In tree 0, node 0 asks whether a is at most 1, then goes to 1, else to 2!
In tree 0, node 1 votes "p"!
In tree 0, node 2 votes "q"!
"""


@pytest.mark.parametrize(
    ("options", "status", "said"),
    [
        ("--keep-labels t.csv", 0, "unchanged"),
        ("--keep-auc t.csv --label y", 0, "unchanged"),
        ("--keep-labels t.csv --allow 100%", 2, "--allow must be"),
        ("--keep-labels t.csv --fpr 1%", 2, "only with --keep-recall"),
        ("--keep-labels none.csv", 1, "no rows"),
        ("--keep-auc t.csv", 2, "needs --label"),
        ("--keep-auc t.csv --label same", 1, "the same true label"),
        ("--keep-auc t.csv --label odd", 1, "t.csv:4:4: error: the label 'r' is not one of"),
        ("--keep-recall t.csv --label y", 2, "needs --fpr"),
        ("--keep-error t.csv --label y", 1, "has no error to keep"),
    ],
)
def test_what_cannot_be_shrunk(cli, options, status, said):
    Path("m.ses").write_text(STUMP)
    Path("t.csv").write_text("a,y,same,odd\n1,p,p,p\n,,,\n2,q,p,r\n")
    Path("none.csv").write_text("a\n")
    done = cli("shrink", "m.ses", *options.split(), "-o", "g.ses")
    assert (done.status, said in done.out + done.err) == (status, True), done


@pytest.mark.parametrize(("passed", "decisive", "left"), [(2, 0, 1), (2, 1, 2), (30, 0, 2)])
def test_close_thresholds_share_a_comparator_if_no_label_changes(passed, decisive, left):
    """Two trees vote for one class below their thresholds and another above, so split between.

    A third class wins there, by one point or, if the thresholds are not `decisive`, by many.
    """
    low, high, other = (Question.at_most(*at, missing=True) for at in ((0, 10), (0, 11), (1, 0)))
    trees = [table_tree(n, [asked], [(2, 0, 0), (0, 2, 0)]) for n, asked in enumerate([low, high])]
    trees.append(table_tree(2, [other], [(0, 0, 3 if decisive else 9), (0, 0, 0)]))
    forest = Forest("F", (Feature("x"), Feature("y")), (0, 1, 2), tuple(trees), (0, 0, 0))
    x = np.r_[np.full(passed, 10.5), np.arange(1000) % 10, np.arange(1000) + 12, np.nan]
    rows = np.column_stack([x, x != 10.5])
    shared = with_shared_thresholds(forest, rows)
    assert sum(question.feature == 0 for question in shared.questions()) == left
    assert (Predictor(shared).answers(rows) == Predictor(forest).answers(rows)).all()
