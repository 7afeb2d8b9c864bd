"""Models made of others, and CatBoost's combinations, against each library's own answers."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sesc
from sesc.diagnostics import SescError, UsageError
from sesc.forest.importers.catboost_combinations import MULTIPLIER, matched
from sesc.forest.importers.curves import fitted_curve
from sesc.forest.importers.ensemble import Given
from sesc.forest.importers.objects import read_object
from sesc.forest.importers.self_check import self_check
from sesc.forest.ir import Leaf
from sesc.forest.steps import Span
from tests.forest.importers.libraries import (
    CLASSIFIERS,
    assert_same_on,
    catboost,
    classes_of,
    imported,
    lightgbm,
    mixed_table,
)
from tests.forest.importers.test_scores import ROWS, SCORE, VERSION, fitted, voting

pd = pytest.importorskip("pandas")


def mean_of(model, method="sigmoid", **settings):
    model = CLASSIFIERS[model]() if isinstance(model, str) else model
    return CalibratedClassifierCV(model, method=method, cv=2, **settings)


def among(*models, **settings):
    return VotingClassifier([(str(n), model) for n, model in enumerate(models)], **settings)


SOFT = {
    **{
        f"{method} {kind}": lambda kind=kind, method=method: mean_of(kind, method)
        for method in ("sigmoid", "isotonic", "temperature")
        for kind in ("forest", "gradient boosting", "xgboost")
    },
    "shared votes": lambda: mean_of("shallow forest"),
    "one isotonic": lambda: mean_of("adaboost", "isotonic", ensemble=False),
    "decisions against the rest": lambda: mean_of(OneVsRestClassifier(CLASSIFIERS["adaboost"]())),
    "temperature against the rest": lambda: mean_of(
        OneVsRestClassifier(CLASSIFIERS["gradient boosting"]()), "temperature", ensemble=False
    ),
    "boosted voters": lambda: voting(
        "forest", "lightgbm", "drop", "adaboost", voting="soft", weights=[2, 0.7, 5, 1]
    ),
    "voters against the rest": lambda: among(
        OneVsRestClassifier(CLASSIFIERS["shallow forest"]()),
        OneVsRestClassifier(lightgbm(n_estimators=3)),
        voting="soft",
    ),
    "nested": lambda: make_pipeline(
        StandardScaler(),
        mean_of(among(mean_of("tree"), mean_of("adaboost", ensemble=False), voting="soft")),
    ),
}


@pytest.mark.parametrize("kind", SOFT)
@pytest.mark.parametrize("classes", [2, 3])
def test_means_of_probabilities(kind, classes):
    if "temperature" in kind and VERSION < (1, 8):
        pytest.skip("temperature scaling came in scikit-learn 1.8")
    estimator = fitted(SOFT[kind](), classes)
    model, chances = imported(estimator), estimator.predict_proba(ROWS)
    within = 1e-4 if "xgboost" in kind else 2.0**-24
    np.testing.assert_allclose(model.predict_proba(ROWS), chances, atol=within, rtol=0)
    clear = np.diff(np.sort(chances))[:, -1] > within
    assert (model.predict(ROWS) == estimator.predict(ROWS))[clear].all()


def test_a_calibration_that_turns_the_classes_round():
    base = FrozenEstimator(fitted(CLASSIFIERS["gradient boosting"]()))
    estimator = CalibratedClassifierCV(base).fit(ROWS, 1 - classes_of(SCORE, 2))
    assert_same_on(estimator, imported(estimator), ROWS)


def test_voters_that_take_categories_in_their_own_ways():
    frame, score = mixed_table()
    frame = frame.astype({"proto": "category"})
    boosters = CLASSIFIERS["histogram boosting"](), lightgbm(n_estimators=3)
    estimator = among(*boosters, voting="soft").fit(frame, score > 3)
    assert_same_on(estimator, imported(estimator), frame)


def test_a_threshold_on_a_mean():
    estimator = fitted(mean_of("forest"))
    expected = estimator.predict_proba(ROWS)[:, 1] >= 0.3
    assert (imported(estimator, threshold=0.3).predict(ROWS) == expected).all()
    wrapped = FixedThresholdClassifier(FrozenEstimator(estimator), threshold=0.3)
    assert_same_on(fitted(wrapped), imported(wrapped), ROWS)


@pytest.mark.parametrize("weights", [None, [0.1, 0.2, 0.3, 0.6], [0.5, 0.5, 1, 0]])
@pytest.mark.parametrize("classes", [2, 3])
def test_hard_voting_ties_included(weights, classes):
    last = FixedThresholdClassifier(CLASSIFIERS["forest"](), threshold=1 / 3)
    kinds = [CLASSIFIERS[kind]() for kind in ("forest", "extra trees", "xgboost")]
    estimator = among(*kinds, last if classes == 2 else mean_of("adaboost"), weights=weights)
    assert (imported(fitted(estimator, classes)).predict(ROWS) == estimator.predict(ROWS)).all()


@pytest.mark.parametrize("fault", ["leaf", "curve", "vote"])
def test_the_self_check_sees_a_fault_in_a_group(fault):
    estimator = fitted(voting("forest", "adaboost") if fault == "vote" else mean_of("adaboost"))
    forest = sesc.from_sklearn(estimator).forest
    (group, *groups), (*trees, tree) = forest.groups, forest.trees
    step = group.steps[0]
    if fault == "leaf":
        at, leaf = list(tree.nodes.items())[-1]
        moved = Leaf((leaf.scores[0], leaf.scores[1] + 10_000))
        tree = tree._replace(nodes={**tree.nodes, at: moved})
    elif fault == "curve":
        step = replace(step, terms=(tuple(x + 2000 for x in step.terms[0]), *step.terms[1:]))
    else:
        step = replace(step, ties="last")
    group = group._replace(steps=(step, *group.steps[1:]))
    wrong = replace(forest, trees=(*trees, tree), groups=(group, *groups))
    with pytest.raises(SescError, match="would not give this model's answers"):
        self_check(read_object(estimator, Given()), wrong)


@pytest.mark.parametrize(
    ("function", "corners"),
    [
        (lambda x: 1e9 / (1 + np.exp(-x / 3e4)), []),
        (lambda x: 1e9 * np.interp(x, [-5, 7, 1e5], [0, 0.5, 1]), [-5, 7, 100_000]),
        (lambda x: 1e9 * (x.clip(0) / 3e5) ** 0.3, [0]),
        (lambda x: 1e14 * np.exp(x / 2e4 - 15), []),
    ],
)
def test_a_fitted_curve_is_within_its_tolerance_everywhere(function, corners):
    every = np.arange(-300_000, 300_001)
    curve = fitted_curve(None, function, Span(-300_000, 300_000), corners, 16)
    assert np.abs(curve.at(every) - function(every)).max() <= 17
    assert len(curve.starts) < 300


def test_a_function_that_no_curve_follows_is_refused():
    with pytest.raises(SescError, match="cannot be followed"):
        fitted_curve(None, lambda x: x // 100 * 1000, Span(0, 1 << 40), [], 16)


def test_leads_so_great_that_a_probability_rounds_to_one():
    steep = lightgbm(n_estimators=40, learning_rate=1, num_leaves=4, min_child_weight=1e-30)
    estimator = mean_of(among(steep, voting="soft")).fit(ROWS, 9 * ROWS[:, 0] < SCORE)
    assert_same_on(estimator, imported(estimator), ROWS, 1e-4)


def crossed_table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": random.choice([*"abcde"], 600),
            "x": np.where(random.random(600) < 0.1, np.nan, random.normal(size=600)),
            "b": random.integers(0, 7, 600),
            "sex": random.choice(["m", "f"], 600),
        }
    )
    score = (frame.a.map(ord) + frame.b) % 3 + (frame.x > 0) * (frame.a > "b")
    score += 3 * ((frame.sex == "m") ^ (frame.b % 2 == 0)) + random.normal(0, 0.2, 600)
    return frame, score.to_numpy(), {name: sorted(set(frame[name])) for name in ("a", "b", "sex")}


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_catboosts_combinations(classes, tmp_path):
    frame, score, categories = crossed_table()
    settings = {"iterations": 25, "depth": 5, "max_ctr_complexity": 4}
    estimator = catboost("Classifier" if classes else "Regressor", **settings)
    estimator.fit(frame, classes_of(score, classes) if classes else score, [*categories])
    rows = pd.concat([frame, frame.assign(a=np.resize([*"aze"], 600), b=frame.b[::-1].values + 1)])
    model = imported(estimator, categories=categories)
    assert model.forest.groups
    assert_same_on(estimator, model, rows)
    pool = pytest.importorskip("catboost").Pool(frame, cat_features=[*categories])
    estimator.save_model(path := str(tmp_path / "m.json"), format="json", pool=pool)
    assert_same_on(estimator, sesc.import_model(path), rows)
    ctrs = json.loads((tmp_path / "m.json").read_text())["features_info"]["ctrs"]
    assert any("value" in each for ctr in ctrs for each in ctr["elements"])
    with pytest.raises(UsageError, match="knows a category of"):
        sesc.from_sklearn(estimator, categories={**categories, "b": [0, 1, 2]})


def test_combinations_are_matched_to_their_hashes():
    choices = [[-5, 77, 1 << 30], [0, 1], [3, -9, 4, 8], [0, 1]]
    keys = {}
    for places in list(product(*(range(len(each)) for each in choices)))[3:9]:
        key = 0
        for each, place in zip(choices, places, strict=True):
            key = MULTIPLIER * (key + MULTIPLIER * each[place]) % (1 << 64)
        keys[key] = places
    assert matched(choices, [*keys, 12345]) == keys
    with pytest.raises(SescError, match="lower max_ctr_complexity"):
        matched([range(5000)] * 4, keys)
