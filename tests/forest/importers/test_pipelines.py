"""Encoders, imputers and rising functions, folded into the trees' questions."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import make_pipeline, make_union

import sesc
from sesc.diagnostics import SescError, UsageError
from tests.forest.importers.libraries import (
    CLASSIFIERS,
    assert_same_answers,
    assert_same_on,
    classes_of,
    imported,
    mixed_table,
    real_data,
    xgboost,
)

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

ENCODERS = {
    "one hot": lambda: pre.OneHotEncoder(handle_unknown="ignore"),
    "one hot, grouped": lambda: pre.OneHotEncoder(
        drop="first", max_categories=4, handle_unknown="infrequent_if_exist", sparse_output=False
    ),
    "imputed": lambda: make_pipeline(
        SimpleImputer(strategy="most_frequent", add_indicator=False),
        pre.OneHotEncoder(handle_unknown="ignore"),
    ),
    "ordinal": lambda: pre.OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
    ),
    "target, scaled": lambda: make_pipeline(pre.TargetEncoder(), pre.StandardScaler()),
}


def with_strangers(frame):
    odd = frame.assign(
        proto=np.resize(["quic", "udp", "tcp"], len(frame)), port=frame.port // 2 * 2
    )
    return pd.concat([frame, odd], ignore_index=True)


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("kind", ["shallow forest", "xgboost"])
def test_encoders(encoder, kind):
    frame, score = mixed_table()
    frame = frame.assign(note="free text")
    front = make_column_transformer(
        (ENCODERS[encoder](), ["port", "proto"]),
        (SimpleImputer(add_indicator=True), ["age"]),
        ("passthrough", ["net amount"]),
        sparse_threshold=1,
    )
    pipeline = make_pipeline(front, CLASSIFIERS[kind]()).fit(frame, classes_of(score, 3))
    model = imported(pipeline)
    assert "reads note as anything" in model.text
    assert_same_on(pipeline, model, with_strangers(frame))


def test_an_encoder_that_refuses_unseen_values():
    frame, score = mixed_table()
    rows = frame[["proto", "port"]].fillna("?").to_numpy()
    steps = SimpleImputer(missing_values="?", strategy="most_frequent"), pre.OneHotEncoder()
    pipeline = make_pipeline(*steps, CLASSIFIERS["gradient boosting"]()).fit(rows, score > 3)
    model = imported(pipeline)
    assert_same_on(pipeline, model, rows)
    with pytest.raises(SescError, match="'tpc' is not a category"):
        model.predict([["tpc", 22]])


def test_gaps_that_were_none_in_training():
    rows = np.array([["a"], [None], ["b"]] * 20, object)
    pipeline = make_pipeline(pre.OneHotEncoder(), CLASSIFIERS["tree"]()).fit(rows, [0, 1, 0] * 20)
    assert_same_on(pipeline, imported(pipeline), rows)
    rows[0] = np.nan
    with pytest.raises(SescError, match="tells None from NaN"):
        sesc.from_sklearn(pipeline.fit(rows, [0, 1, 0] * 20))


TRANSFORMS = {
    "log1p": lambda: pre.FunctionTransformer(np.log1p),
    "clip": lambda: pre.FunctionTransformer(np.clip, kw_args={"a_min": 1, "a_max": 20}),
    "quantiles": lambda: pre.QuantileTransformer(n_quantiles=30),
    "normal": lambda: pre.QuantileTransformer(n_quantiles=30, output_distribution="normal"),
    "yeo-johnson": pre.PowerTransformer,
    "box-cox": lambda: pre.PowerTransformer("box-cox"),
    "bins": lambda: pre.KBinsDiscretizer(7, encode="ordinal"),
    "one-hot bins": lambda: pre.KBinsDiscretizer(4),
    "yes or no": lambda: pre.Binarizer(threshold=3),
    "marker": lambda: SimpleImputer(missing_values=2.0, add_indicator=True),
    "union": lambda: make_union(pre.FunctionTransformer(np.sqrt), SelectKBest(k=1)),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("kind", ["extra trees", "xgboost"])
def test_rising_functions_fold_exactly(transform, kind):
    rows, labels = real_data("wine")
    rows = rows[:, [0, 1, 6, 9]].round(1)
    pipeline = make_pipeline(TRANSFORMS[transform](), CLASSIFIERS[kind]()).fit(rows, labels)
    model = imported(pipeline)
    assert_same_on(pipeline, model, rows)
    if transform not in ("log1p", "box-cox", "union"):
        assert_same_answers(pipeline, model, rows)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("data", ["breast_cancer", "wine", "digits"])
def test_the_precision_of_the_training_rows_is_found(dtype, data):
    """XGBoost's thresholds lie on training values, so one rounding moves those rows."""
    rows, labels = real_data(data)
    rows = rows.astype(dtype)
    pipeline = make_pipeline(pre.StandardScaler(), xgboost(n_estimators=8)).fit(rows, labels % 2)
    model = sesc.from_sklearn(pipeline)
    assert_same_on(pipeline, model, rows)
    assert str(model.forest.features[0].type) == dtype
    assert dtype == "float64" or "--scale-in-float32" not in model.notes[-1]


def test_recursive_elimination_as_the_model():
    model = RFE(CLASSIFIERS["tree"](), n_features_to_select=2).fit(*real_data("iris"))
    assert_same_on(model, imported(model), real_data("iris")[0])


def test_the_logarithm_of_a_negative_number_is_missing():
    rows = np.random.default_rng(0).normal(size=(200, 1))
    pipeline = make_pipeline(pre.FunctionTransformer(np.log), CLASSIFIERS["histogram boosting"]())
    with np.errstate(invalid="ignore"):
        pipeline.fit(rows, (rows[:, 0] < 0) | (rows[:, 0] > 1))
        assert_same_on(pipeline, imported(pipeline), rows)


def test_only_whether_a_value_is_missing():
    frame, _ = mixed_table()
    rows = frame[["age", "port"]]
    pipeline = make_pipeline(MissingIndicator(), CLASSIFIERS["tree"]()).fit(rows, rows.age.isna())
    assert_same_on(pipeline, imported(pipeline), rows)


@pytest.mark.parametrize("kind", ["forest", "lightgbm", "xgboost"])
@pytest.mark.parametrize("steps", [[], [pre.MaxAbsScaler(), SelectKBest(k=2)]])
def test_sparse_rows_mean_what_they_do_to_the_library(kind, steps):
    random = np.random.default_rng(0)
    dense = random.choice([-2.0, 0, 0, 1, 5], (200, 3))
    rows = sparse.csr_matrix(dense)
    pipeline = make_pipeline(*steps, CLASSIFIERS[kind]()).fit(rows, (dense[:, 0] == 0) * 1)
    rows.data[::5] = 0
    for given in rows, rows.tocsc(), dense:
        assert_same_on(pipeline, imported(pipeline), given)


def test_a_booster_takes_a_dmatrix():
    library, (rows, labels) = pytest.importorskip("xgboost"), real_data("iris")
    matrix = library.DMatrix(np.where(rows < 1.5, np.nan, rows), labels)
    booster = library.train({"nthread": 1}, matrix, 3)
    assert_same_on(booster, imported(booster), matrix)


@pytest.mark.parametrize(
    "step",
    [SimpleImputer(), pre.RobustScaler(), pre.QuantileTransformer(output_distribution="normal")],
)
def test_sparse_rows_are_refused_where_a_gap_has_two_meanings(step):
    rows, labels = real_data("iris")
    model = imported(make_pipeline(step, xgboost(n_estimators=2)).fit(rows, labels))
    with pytest.raises(SescError, match="takes no sparse rows"):
        model.predict(sparse.csr_matrix(rows))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (pre.FunctionTransformer(np.abs), "FunctionTransformer of absolute"),
        (pre.FunctionTransformer(lambda x: x), "FunctionTransformer of <lambda>"),
        (pre.Normalizer(), "step Normalizer"),
        (make_union(pre.Binarizer()).set_params(transformer_weights={"binarizer": -1}), "weights"),
    ],
)
def test_other_steps_are_refused_by_name(step, message):
    with pytest.raises(SescError, match=message):
        sesc.from_sklearn(make_pipeline(step, CLASSIFIERS["tree"]()).fit(*real_data("iris")))


@pytest.mark.parametrize(
    "option", [{"scale_in_float32": True}, {"missing": -1}, {"threshold": 0.4}]
)
def test_an_option_that_would_do_nothing_is_refused(option):
    with pytest.raises(UsageError, match="applies only to"):
        sesc.from_sklearn(CLASSIFIERS["tree"]().fit(*real_data("iris")), **option)
