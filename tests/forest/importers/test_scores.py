"""Probabilities, links, thresholds and wrappers, against each library's own."""

import numpy as np
import pytest
import sklearn
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sesc
from sesc.diagnostics import SescError, UsageError
from tests.forest.importers.libraries import (
    CLASSIFIERS,
    FEW,
    REGRESSORS,
    SHALLOW,
    assert_same_answers,
    assert_same_on,
    catboost,
    classes_of,
    imported,
    lightgbm,
    real_data,
    to_onnx,
    xgboost,
)

VERSION = tuple(map(int, sklearn.__version__.split(".")[:2]))
ROWS = np.random.default_rng(0).normal(size=(500, 3)).round(3)
SCORE = ROWS[:, 0] + ROWS[:, 1] * ROWS[:, 2] + np.random.default_rng(1).normal(0, 0.7, 500)


def fitted(estimator, classes=2):
    return estimator.fit(ROWS[:300], classes_of(SCORE, classes)[:300])


PROBABLE = {
    **{kind: make for kind, make in CLASSIFIERS.items() if "onnx" not in kind},
    "catboost": catboost,
    "lightgbm, steep": lambda: lightgbm(sigmoid=2.5, **FEW),
    "lightgbm forest": lambda: lightgbm(boosting_type="rf", subsample=0.5, subsample_freq=1, **FEW),
}
ONLY = {
    2: {
        "exponential": lambda: ensemble.GradientBoostingClassifier(loss="exponential", **FEW),
        "cross entropy": lambda: lightgbm(objective="cross_entropy", **FEW),
    },
    3: {
        "lightgbm, one against all": lambda: lightgbm(
            objective="multiclassova", sigmoid=0.5, **FEW
        ),
        "catboost, one against all": lambda: catboost(loss_function="MultiClassOneVsAll"),
    },
}


@pytest.mark.parametrize(("kind", "classes"), [(k, n) for n in ONLY for k in PROBABLE | ONLY[n]])
def test_probabilities(kind, classes):
    estimator = fitted((PROBABLE | ONLY[classes])[kind](), classes)
    assert_same_on(estimator, imported(estimator), ROWS)


@pytest.mark.parametrize("kind", ["forest", "shallow forest", "gradient boosting"])
@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_through_onnx(kind, classes):
    estimator = fitted(CLASSIFIERS[kind](), classes)
    graph = to_onnx(estimator, np.float32(ROWS[:1]))
    chances = imported(graph).predict_proba(ROWS)
    np.testing.assert_allclose(chances, estimator.predict_proba(ROWS), atol=1e-6)


LINKED = {
    "histogram poisson": lambda: ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=6),
    "histogram gamma": lambda: ensemble.HistGradientBoostingRegressor(loss="gamma", max_iter=6),
    **{
        f"xgboost {name}": lambda name=name: xgboost("Regressor", objective=name, **SHALLOW)
        for name in ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "reg:logistic")
    },
    "xgboost binary": lambda: xgboost("Regressor", objective="binary:logistic", **SHALLOW),
    "xgboost raw": lambda: xgboost("Regressor", objective="binary:logitraw", **SHALLOW),
    **{
        f"lightgbm {name}": lambda name=name: lightgbm("Regressor", objective=name, **SHALLOW)
        for name in ("poisson", "gamma", "tweedie", "cross_entropy", "cross_entropy_lambda")
    },
    "lightgbm sqrt": lambda: lightgbm("Regressor", reg_sqrt=True, **SHALLOW),
    "catboost": lambda: catboost("Regressor", grow_policy="Lossguide"),
    "catboost poisson": lambda: catboost("Regressor", loss_function="Poisson"),
    "log target": lambda: TransformedTargetRegressor(
        REGRESSORS["xgboost"](), func=np.log, inverse_func=np.exp
    ),
    "log1p target": lambda: TransformedTargetRegressor(
        REGRESSORS["forest"](), func=np.log1p, inverse_func=np.expm1
    ),
    "voting": lambda: ensemble.VotingRegressor(
        [(kind, REGRESSORS[kind]()) for kind in ("forest", "xgboost", "histogram boosting")],
        weights=[1, 2, 0.5],
    ),
}


@pytest.mark.parametrize("kind", LINKED)
def test_regressors_with_links_and_wrappers(kind):
    estimator = LINKED[kind]().fit(ROWS[:300], 1 / (1 + np.exp(-SCORE[:300])))
    assert_same_on(estimator, imported(estimator), ROWS)


@pytest.mark.parametrize("kind", ["forest", "shallow forest", "xgboost", "lightgbm", "adaboost"])
@pytest.mark.parametrize("level", [0, 1 / 6, 0.3, 0.5, 1])
def test_a_threshold_on_import(kind, level):
    estimator = fitted(CLASSIFIERS[kind]())
    model = imported(estimator, threshold=level)
    assert (model.predict(ROWS) == (estimator.predict_proba(ROWS)[:, 1] >= level)).all()
    np.testing.assert_allclose(model.predict_proba(ROWS), estimator.predict_proba(ROWS), atol=1e-6)


def test_the_threshold_reaches_the_devs_model(cli):
    estimator = fitted(CLASSIFIERS["xgboost"]())
    estimator.save_model("m.json")
    np.savetxt("rows.csv", ROWS[:60], delimiter=",", header="x0,x1,x2", comments="")
    assert cli("import", "m.json", "-o", "m.ses", "--threshold", 0.3).status == 0
    assert "at a probability of 0.3\n" in sesc.load("m.ses").text
    expected = estimator.predict_proba(ROWS[:60])[:, 1] >= 0.3
    assert (expected != estimator.predict(ROWS[:60])).any()
    assert cli("run", "m.ses", "--input", "rows.csv").out.split() == [f"{e:d}" for e in expected]
    with pytest.raises(UsageError, match="from 0 to 1"):
        sesc.import_model("m.json", threshold=30)


def calibrated(kind, method):
    return CalibratedClassifierCV(CLASSIFIERS[kind](), method=method, cv=2, ensemble=False)


def fixed(kind, **settings):
    return FixedThresholdClassifier(CLASSIFIERS[kind](), **settings)


def voting(*kinds, **settings):
    members = [
        (str(n), CLASSIFIERS[kind]() if kind != "drop" else kind) for n, kind in enumerate(kinds)
    ]
    return ensemble.VotingClassifier(members, **settings)


METHODS = ["sigmoid", "isotonic", "temperature"]
WRAPPERS = {
    2: {
        "fixed": lambda: fixed("forest", threshold=1 / 3),
        "fixed, first class": lambda: fixed("forest", threshold=1 / 3, pos_label=0),
        "fixed, auto": lambda: fixed("forest"),
        "fixed decision": lambda: fixed(
            "adaboost", threshold=0.2, pos_label=0, response_method="decision_function"
        ),
        "tuned": lambda: TunedThresholdClassifierCV(CLASSIFIERS["xgboost"](), scoring="f1", cv=2),
        "fixed and calibrated": lambda: FixedThresholdClassifier(
            make_pipeline(StandardScaler(), calibrated("lightgbm", "sigmoid")), threshold=0.7
        ),
        "frozen": lambda: CalibratedClassifierCV(FrozenEstimator(fitted(CLASSIFIERS["xgboost"]()))),
        **{
            f"{method} {kind}": lambda kind=kind, method=method: calibrated(kind, method)
            for method in METHODS
            for kind in ("forest", "gradient boosting", "xgboost")
        },
        "one against the other": lambda: OneVsRestClassifier(CLASSIFIERS["forest"]()),
    },
    3: {
        "sigmoid boosting": lambda: calibrated("histogram boosting", "sigmoid"),
        "sigmoid adaboost": lambda: calibrated("adaboost", "sigmoid"),
        "sigmoid forest": lambda: calibrated("shallow forest", "sigmoid"),
        "temperature forest": lambda: calibrated("forest", "temperature"),
        "temperature adaboost": lambda: calibrated("adaboost", "temperature"),
        "soft voting": lambda: voting(
            "shallow forest", "drop", "tree", "bagging", voting="soft", weights=[3.1, 9, 1, 2]
        ),
        "one voter": lambda: voting("lightgbm", voting="soft"),
        **{
            f"{kind} against the rest": lambda kind=kind: OneVsRestClassifier(CLASSIFIERS[kind]())
            for kind in ("shallow forest", "gradient boosting", "xgboost")
        },
    },
}


@pytest.mark.parametrize(("kind", "classes"), [(k, n) for n in WRAPPERS for k in WRAPPERS[n]])
def test_wrappers(kind, classes):
    if "temperature" in kind and VERSION < (1, 8):
        pytest.skip("temperature scaling came in scikit-learn 1.8")
    estimator = fitted(WRAPPERS[classes][kind](), classes)
    assert_same_on(estimator, imported(estimator), ROWS, 1e-5)


@pytest.mark.parametrize("weights", [None, [1, 2, 1]])
def test_ties_among_whole_votes_fall_as_in_the_wrapper(weights):
    trees = [(str(n), CLASSIFIERS["tree"]().set_params(max_depth=n)) for n in (1, 4, 9)]
    for wrapper in (
        ensemble.VotingClassifier(trees, weights=weights),
        OneVsRestClassifier(CLASSIFIERS["forest"]()),
    ):
        assert_same_answers(fitted(wrapper, 3), imported(wrapper), ROWS)


REFUSED = {
    "weight below 0": lambda: voting("tree", "forest", weights=[-1, 2]),
    "soft voting by this CatBoostClassifier": lambda: ensemble.VotingClassifier(
        [("a", catboost(loss_function="MultiClassOneVsAll")), ("b", CLASSIFIERS["tree"]())],
        voting="soft",
    ),
    "against the rest with this CalibratedClassifierCV": lambda: OneVsRestClassifier(
        CalibratedClassifierCV(CLASSIFIERS["tree"](), cv=2)
    ),
    "transform of the target": lambda: TransformedTargetRegressor(
        REGRESSORS["tree"](), transformer=StandardScaler()
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_other_wrappers_are_refused_by_name(cause):
    with pytest.raises(SescError, match="has not been fitted"):
        sesc.from_sklearn(REFUSED[cause]())
    with pytest.raises(SescError, match=cause):
        sesc.from_sklearn(REFUSED[cause]().fit(*real_data("iris")))


@pytest.mark.parametrize("labels", [["no", "yes"], [True, False], [7, -3], [0.0, 1.0]])
@pytest.mark.parametrize("form", ["cbm", "json"])
def test_catboosts_files_labels_gaps_and_threshold(tmp_path, labels, form):
    rows = np.where(np.random.default_rng(2).random(ROWS.shape) < 0.1, np.nan, ROWS)
    estimator = catboost(nan_mode="Max" if form == "cbm" else "Min")
    estimator.fit(rows, np.array(labels)[classes_of(SCORE, 2)]).set_probability_threshold(0.4)
    estimator.save_model(path := str(tmp_path / "model"), format=form)
    model = sesc.import_model(path)
    assert model.notes[0].startswith("checked against CatBoost")
    assert_same_on(estimator, model, rows)
