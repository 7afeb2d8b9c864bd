"""What is particular to each library: scalers, category codes, settings, ONNX's operators."""

import json

import numpy as np
import pytest
from sklearn import ensemble, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

import sesc
from sesc.diagnostics import SescError, UsageError
from tests.forest.importers.libraries import (
    CLASSIFIERS,
    FEW,
    Onnx,
    assert_same_answers,
    imported,
    lightgbm,
    real_data,
    run_onnx,
    xgboost,
)

FRONTS = {
    "standard": lambda: [preprocessing.StandardScaler()],
    "min-max, clipped": lambda: [preprocessing.MinMaxScaler((-1, 3), clip=True)],
    "two in a row": lambda: [preprocessing.RobustScaler(), preprocessing.MaxAbsScaler()],
    "selected": lambda: [preprocessing.StandardScaler(with_std=False), SelectKBest(k=5)],
    "by column": lambda: [
        ColumnTransformer(
            [
                ("a", make_pipeline(preprocessing.StandardScaler(), "passthrough"), [12, 9]),
                ("b", "drop", [1]),
                ("c", preprocessing.MinMaxScaler(), [6, 9]),
            ],
            remainder="passthrough",
        )
    ],
}


@pytest.mark.parametrize("front", FRONTS)
@pytest.mark.parametrize("kind", ["extra trees", "histogram boosting", "xgboost"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scalers_fold_exactly(front, kind, dtype):
    rows, labels = real_data("wine")
    pipeline = make_pipeline(*FRONTS[front](), CLASSIFIERS[kind]()).fit(rows.astype(dtype), labels)
    model = imported(pipeline, scale_in_float32=dtype == np.float32)
    assert_same_answers(pipeline, model, rows, dtype)


@pytest.mark.parametrize("input_type", ["uint5", "float64"])
def test_a_threshold_that_falls_on_a_whole_number_when_unscaled(input_type):
    rows, labels = real_data("digits")
    pipeline = make_pipeline(preprocessing.StandardScaler(), CLASSIFIERS["forest"]())
    pipeline.fit(rows[:200], labels[:200])
    assert_same_answers(pipeline, imported(pipeline, input_type), rows)


def test_an_imputer_decides_where_missing_values_go():
    rows, labels = real_data("wine")
    rows = np.where(np.random.default_rng(0).random(rows.shape) < 0.3, np.nan, rows)
    steps = SimpleImputer(strategy="median"), preprocessing.StandardScaler()
    pipeline = make_pipeline(*steps, CLASSIFIERS["gradient boosting"]()).fit(rows, labels)
    assert_same_answers(pipeline, imported(pipeline), rows)


def test_a_search_gives_its_best_model_with_the_frames_names():
    frame = pytest.importorskip("pandas").DataFrame(real_data("iris")[0], columns=[*"wxyz"])
    scaled = ColumnTransformer([("s", preprocessing.StandardScaler(), ["z", "w"])])
    pipeline = make_pipeline(scaled, CLASSIFIERS["tree"]()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"decisiontreeclassifier__max_depth": [1, 3]}, cv=2)
    model = imported(search.fit(frame, real_data("iris")[1]), "float64")
    assert model.feature_names == [*"wxyz"]
    assert (model.predict(frame) == search.predict(frame)).all()


@pytest.mark.parametrize("settings", [{}, {"contamination": 0.1, "max_features": 0.5}])
def test_isolation_forest(settings):
    # With 171 rows, the offset is exactly the score of one of them.
    rows = real_data("wine")[0][:171]
    forest = ensemble.IsolationForest(**FEW, **settings).fit(rows)
    assert_same_answers(forest, imported(forest), rows)


def categorical_data():
    random = np.random.default_rng(0)
    rows = np.column_stack([random.normal(size=400), random.choice([0, 2, 3, 4, 9, 40], (400, 2))])
    labels = np.isin(rows[:, 1], [0, 3, 40]) * 1 + (np.isin(rows[:, 2], [2, 9]) & (rows[:, 0] > 0))
    rows[random.random(rows.shape) < 0.05] = np.nan
    strange = rows.copy()
    strange[:, 1:] = random.choice([-1, -0.5, -0.0, 0.5, 1, 2.9, 3, 41, 1e6, np.nan], (400, 2))
    return rows, labels, np.concatenate([rows, strange])


@pytest.mark.parametrize("kind", ["histogram boosting", "xgboost", "lightgbm"])
def test_categories_known_and_strange(kind):
    rows, labels, probes = categorical_data()
    estimator = CLASSIFIERS[kind]()
    if kind == "xgboost":
        estimator.set_params(enable_categorical=True, feature_types=[*"qcc"]).fit(rows, labels)
    elif kind == "lightgbm":
        estimator.set_params(min_data_per_group=5).fit(rows, labels, categorical_feature=[1, 2])
    else:
        estimator.set_params(categorical_features=[1, 2]).fit(rows, labels)
    model = imported(estimator)
    assert any(len(question.ranges) > 1 for question in model.forest.questions())
    assert_same_answers(estimator, model, probes)
    whole = np.nan_to_num(rows).round()
    assert_same_answers(estimator, imported(estimator, {"x1": "int8", "x2": "uint6"}), whole)


VARIANTS = {
    "zero as missing": lambda: lightgbm(zero_as_missing=True, **FEW),
    "no missing values": lambda: lightgbm(use_missing=False, **FEW),
    "one against all": lambda: lightgbm(objective="multiclassova", **FEW),
    "lightgbm dart": lambda: lightgbm(boosting_type="dart", **FEW),
    "a marker for missing": lambda: xgboost(missing=0.0, **FEW),
    "softmax": lambda: xgboost(objective="multi:softmax", **FEW),
    "vector leaves": lambda: xgboost(multi_strategy="multi_output_tree", **FEW),
    "parallel trees": lambda: xgboost(num_parallel_tree=3, subsample=0.5, **FEW),
    "pruned": lambda: xgboost(tree_method="exact", gamma=2, **FEW),
    "no start": lambda: ensemble.GradientBoostingClassifier(init="zero", **FEW),
    "onnx scaler": lambda: Onnx(
        make_pipeline(preprocessing.StandardScaler(), CLASSIFIERS["tree"]())
    ),
    "onnx arithmetic": lambda: Onnx(
        make_pipeline(preprocessing.MinMaxScaler(), CLASSIFIERS["extra trees"]())
    ),
    "onnx soft votes": lambda: Onnx(CLASSIFIERS["shallow forest"]()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_settings_that_change_the_meaning(variant):
    rows, labels = real_data("wine")
    random = np.random.default_rng(0)
    rows = np.where(random.random(rows.shape) < 0.2, 0, rows - rows.mean(axis=0))
    estimator = VARIANTS[variant]().fit(rows, labels)
    odd = [1e-36, -1e-36, 1e-34] + [np.nan] * (variant != "no start")
    probes = np.concatenate([rows, np.where(rows == 0, random.choice(odd, rows.shape), rows)])
    assert_same_answers(estimator, imported(estimator), probes)


@pytest.mark.parametrize("objective", ["binary:logistic", "binary:hinge"])
@pytest.mark.parametrize("written", [None, "2E-1", "[2E-1]"])
def test_base_score_as_each_version_writes_it(tmp_path, objective, written):
    rows, labels = real_data("breast_cancer")
    start = 0.2 if written else 0.5
    estimator = xgboost(objective=objective, base_score=start, **FEW).fit(rows, labels)
    document = json.loads(estimator.get_booster().save_raw("json"))
    shape = document["learner"]["learner_model_param"]
    shape.pop("base_score")
    shape.update({"base_score": written} if written else {})
    (tmp_path / "m.json").write_text(json.dumps(document))
    assert_same_answers(estimator, sesc.import_model(tmp_path / "m.json"), rows)


def onnx_graph(operator, opset, **attributes):
    helper = pytest.importorskip("onnx").helper
    node = helper.make_node(operator, ["X"], ["Y"], domain="ai.onnx.ml", **attributes)
    ends = ([helper.make_tensor_value_info(name, 1, [None, 1])] for name in "XY")
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", opset)]
    graph = helper.make_graph([node], "g", *ends)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


@pytest.mark.parametrize("mode", range(7))
@pytest.mark.parametrize("missing", [0, 1])
def test_each_onnx_comparison(mode, missing):
    tensor = pytest.importorskip("onnx").numpy_helper.from_array
    indexed = onnx_graph(
        "TreeEnsemble",
        5,
        n_targets=1,
        tree_roots=[0],
        nodes_modes=tensor(np.uint8([mode])),
        nodes_splits=tensor(np.float32([0.1])),
        nodes_missing_value_tracks_true=[missing],
        leaf_targetids=[0, 0],
        leaf_weights=tensor(np.float32([3, 5])),
        **{f"nodes_{part}": [0] for part in ("featureids", "truenodeids")},
        **{f"nodes_{part}": [1] for part in ("falsenodeids", "trueleafs", "falseleafs")},
        **({"membership_values": tensor(np.float32([0.1, 7, np.nan]))} if mode == 6 else {}),
    )
    near = np.nextafter(np.float32(0.1), np.float32([0, 0.1, 1]))
    rows = np.float32([*near, -np.inf, np.inf, np.nan, 7])[:, None]
    assert imported(indexed).predict(rows).tolist() == run_onnx(indexed, rows).tolist()


def regression(estimator):
    return estimator.fit(*real_data("iris"))


REFUSED = {
    "LogisticRegression is not": LogisticRegression,
    "dict is not": dict,
    "has not been fitted": ensemble.RandomForestClassifier,
    "XGBClassifier has not been fitted": xgboost,
    "LGBMClassifier has not been fitted": lightgbm,
    "weighted median": lambda: regression(ensemble.AdaBoostRegressor(**FEW)),
    "ensemble of LinearRegression": lambda: regression(
        ensemble.BaggingRegressor(LinearRegression(), **FEW)
    ),
    "starts from a LinearRegression": lambda: regression(
        ensemble.GradientBoostingRegressor(init=LinearRegression(), **FEW)
    ),
    "step PCA": lambda: regression(make_pipeline(PCA(), CLASSIFIERS["tree"]())),
    "several outputs": lambda: ensemble.RandomForestRegressor(**FEW).fit(np.eye(3), np.eye(3)),
    "gblinear": lambda: regression(xgboost(booster="gblinear", **FEW)),
    "linear trees": lambda: regression(lightgbm(linear_tree=True, **FEW)),
    "pred_early_stop": lambda: regression(lightgbm(pred_early_stop=True, **FEW)),
    "operator MatMul before": lambda: (
        regression(Onnx(make_pipeline(PCA(), CLASSIFIERS["tree"]()))).proto
    ),
    "6 tree ensembles": lambda: (
        regression(Onnx(CLASSIFIERS["bagging"]().set_params(max_features=1.0))).proto
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_unsupported_is_refused_by_name(cause):
    with pytest.raises(SescError, match=cause):
        sesc.from_sklearn(REFUSED[cause]())


def test_input_types_for_each_feature_and_rounding():
    rows, labels = real_data("iris")
    forest = CLASSIFIERS["forest"]().fit(rows, labels)
    model = imported(forest, {"x0": "float32", "*": "ufixed6.2"}, round_inputs=True)
    rounded = np.column_stack([rows[:, 0], np.rint(rows[:, 1:] * 4) / 4])
    assert (model.predict(rows) == forest.predict(rounded)).all()
    with pytest.raises(UsageError, match="no feature 'x9'"):
        sesc.from_sklearn(forest, {"x9": "uint8"})
    with pytest.raises(UsageError, match="2 input types were given for 4"):
        sesc.from_sklearn(forest, ["uint8", "uint8"])


def test_halves_and_thirds_get_an_exact_scale():
    tree = CLASSIFIERS["tree"]().fit([[0], [0], [1], [1], [1]], [0, 1, 0, 1, 1])
    model = imported(tree)
    assert (model.forest.scale, model.scores([[0], [1]]).tolist()) == (6, [[3, 3], [2, 4]])


@pytest.mark.parametrize("kind", ["histogram boosting", "lightgbm"])
def test_float64_data_on_a_float64_threshold(kind):
    rows, labels = np.repeat([[0.1], [0.2]], 20, axis=0), np.repeat([0, 1], 20)
    estimator = CLASSIFIERS[kind]().fit(rows, labels)
    narrow = sesc.from_sklearn(estimator, "float32")
    assert narrow.predict([[0.15]]) == estimator.predict(np.float32([[0.15]])) == [1]
    assert imported(estimator).predict([[0.15]]) == estimator.predict([[0.15]]) == [0]


def listed_graph(**changes):
    """One question, with leaves of 3 and 5."""
    attributes = {
        "n_targets": 1,
        "nodes_treeids": [0, 0, 0],
        "nodes_nodeids": [0, 1, 2],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_featureids": [0, 0, 0],
        "nodes_values": [0.5, 0.0, 0.0],
        "nodes_truenodeids": [1, 0, 0],
        "nodes_falsenodeids": [2, 0, 0],
        "target_treeids": [0, 0],
        "target_nodeids": [1, 2],
        "target_ids": [0, 0],
        "target_weights": [3.0, 5.0],
    }
    return onnx_graph("TreeEnsembleRegressor", 3, **attributes | changes)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"n_targets": 2}, "several targets"),
        ({"post_transform": "PROBIT"}, "post_transform PROBIT"),
        ({"aggregate_function": "MAX"}, "aggregate_function MAX"),
        ({"nodes_modes": ["BRANCH_ODD", "LEAF", "LEAF"]}, "node mode BRANCH_ODD"),
        ({"nodes_falsenodeids": [0, 0, 0]}, "leads to itself"),
        ({"base_values": [1.0, 2.0]}, "one intercept for each output"),
    ],
)
def test_onnx_attributes_that_are_refused(change, cause):
    averaged = listed_graph(aggregate_function="AVERAGE", base_values=[1.0])
    assert imported(averaged).predict([[0], [1]]).tolist() == [4, 6]
    with pytest.raises(SescError, match=cause):
        sesc.from_sklearn(listed_graph(**change))


def test_a_subclass_of_pipeline_is_checked_by_its_own_predict():
    class Contrary(Pipeline):
        def predict(self, X):
            return 2 - super().predict(X)

    steps = make_pipeline(preprocessing.MinMaxScaler(), CLASSIFIERS["tree"]()).steps
    with pytest.raises(SescError, match="would not give this model's answers"):
        sesc.from_sklearn(regression(Contrary(steps)))
