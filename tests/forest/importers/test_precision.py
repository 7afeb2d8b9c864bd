"""A pipeline rounds in the precision of its rows, and `predict` must follow it or refuse."""

from dataclasses import replace
from itertools import cycle, product

import numpy as np
import pytest
from scipy import sparse
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import sesc
from sesc.diagnostics import SescError
from sesc.forest.importers.ensemble import Given
from sesc.forest.importers.importing import differences
from sesc.forest.importers.objects import read_object
from sesc.forest.importers.self_check import self_check
from sesc.forest.model import ForestModel
from tests.forest.importers.libraries import CLASSIFIERS, edge_rows, imported, real_data

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS, LABELS = real_data("wine")
ROWS = ROWS[:, [0, 1, 6, 9, 12]]
FRONTS = {
    "standard": lambda: [pre.StandardScaler()],
    "min-max": lambda: [pre.MinMaxScaler()],
    "quantiles": lambda: [pre.QuantileTransformer(n_quantiles=30)],
    "log": lambda: [pre.FunctionTransformer(np.log1p), pre.RobustScaler()],
    "imputed": lambda: [SimpleImputer(strategy="median"), pre.StandardScaler()],
    "by column": lambda: [
        make_column_transformer((pre.StandardScaler(), [0, 4]), remainder="passthrough")
    ],
    "beside an encoder": lambda: [
        make_column_transformer(
            (pre.StandardScaler(), [0, 1, 4]),
            (pre.KBinsDiscretizer(3, encode="ordinal", dtype=np.float64), [2]),
        )
    ],
}


def near_thresholds(model, dtype):
    """Rows at each split's edge and, in `dtype`, up to two values to either side of it."""
    rows = edge_rows(model, ROWS).astype(dtype)
    rows = rows[(rows > 0).all(axis=1)]
    up, down = (np.nextafter(rows, dtype(end)) for end in (np.inf, -np.inf))
    return np.concatenate([rows, up, down, np.nextafter(up, dtype(np.inf))])


def refused_and_wrong(pipeline, model, rows):
    """How many rows are refused, and how many of the others get other probabilities."""
    try:
        found = model.predict_proba(rows)
    except SescError as error:
        assert error.diagnostics[0].code == "precision-not-followed"
        if (count := rows.shape[0]) == 1:
            return np.array([1, 0])
        halves = rows[: count // 2], rows[count // 2 :]
        return sum(refused_and_wrong(pipeline, model, half) for half in halves)
    return np.array([0, (np.abs(found - pipeline.predict_proba(rows)).max(axis=1) > 1e-5).sum()])


CASES = product(FRONTS, ["forest", "histogram boosting", "xgboost"])


@pytest.mark.parametrize(
    ("case", "fitted_in"), [*zip(CASES, cycle([np.float32, np.float64]))], ids=str
)
def test_rows_of_either_precision_get_the_librarys_answer(case, fitted_in):
    front, kind = case
    last = make_pipeline(pre.MaxAbsScaler(), CLASSIFIERS[kind]()) if "enc" in front else None
    pipeline = make_pipeline(*FRONTS[front](), last or CLASSIFIERS[kind]())
    model = imported(pipeline.fit(ROWS.astype(fitted_in), LABELS))
    for dtype in np.float32, np.float64:
        rows = near_thresholds(model, dtype)
        if front == "imputed":
            rows[np.random.default_rng(0).random(rows.shape) < 0.1] = np.nan
        refused, wrong = refused_and_wrong(pipeline, model, rows)
        assert not wrong
        assert refused <= len(rows) // 50


def standard(kind="forest", rows=ROWS, scaler=pre.StandardScaler):
    return make_pipeline(scaler(), CLASSIFIERS[kind]()).fit(rows, LABELS)


def test_without_the_moves_some_float32_rows_would_be_wrong():
    pipeline = standard()
    model = sesc.from_sklearn(pipeline)
    assert "--scale-in-float32" in model.notes[-1]
    assert sesc.loads(model.text).forest.moves == model.forest.moves
    bare = ForestModel(replace(model.forest, moves=()))
    assert refused_and_wrong(pipeline, bare, near_thresholds(model, np.float32))[1]
    stay = [m._replace(ranges=tuple((a, b, a) for a, b, _ in m.ranges)) for m in model.forest.moves]
    with pytest.raises(SescError, match="would not give this model's answers"):
        self_check(read_object(pipeline, Given()), replace(model.forest, moves=tuple(stay)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_stated_type_decides_the_arithmetic(dtype, tmp_path):
    pipeline = standard(rows=ROWS.astype(np.float32), scaler=pre.MinMaxScaler)
    for each in pipeline, standard():
        model = imported(each, dtype.__name__)
        rows = near_thresholds(model, dtype)
        assert (model.answers(rows.astype(float)) == each.predict(rows)).all()
        totals = model.predictor.totals(rows.astype(float))
        np.testing.assert_allclose(totals / 6 / model.forest.scale, each.predict_proba(rows))
        pytest.importorskip("joblib").dump(each, path := tmp_path / "m.joblib")
        assert differences(path, model.forest, rows.astype(float), totals, True).row is None


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scaler", [pre.MaxAbsScaler, lambda: pre.StandardScaler(with_mean=False)])
def test_sparse_rows_are_scaled_by_other_arithmetic(dtype, scaler):
    pipeline = standard("xgboost", sparse.csr_matrix(ROWS.astype(dtype)), scaler)
    model = imported(pipeline)
    rows = near_thresholds(model, dtype)
    assert not refused_and_wrong(pipeline, model, sparse.csr_matrix(rows[: len(ROWS)])).any()
    for given in rows, sparse.csr_matrix(rows):
        assert not refused_and_wrong(pipeline, model, given)[1]


@pytest.mark.parametrize("together", [True, False])
def test_columns_that_meet_in_a_step_share_a_precision(together):
    frame = pd.DataFrame(ROWS, columns=[*"abcde"], dtype="float32").astype({"e": "int64"})
    front = make_column_transformer((pre.StandardScaler(), [*"abcd"]), remainder="passthrough")
    steps = pre.StandardScaler() if together else front, CLASSIFIERS["extra trees"]()
    voters = [("a", make_pipeline(*steps)), ("b", CLASSIFIERS["tree"]())]
    estimator = VotingClassifier(voters, voting="soft").fit(frame, LABELS)
    model = imported(estimator)
    rows = pd.DataFrame(near_thresholds(model, np.float32), columns=[*"abcde"])
    assert not refused_and_wrong(estimator, model, rows.astype({"e": "int64"})).any()


def test_a_shrunk_forest_still_follows_its_rows():
    model = sesc.from_sklearn(standard("gradient boosting"))
    assert sesc.shrink(model, ROWS).model.forest.moves == model.forest.moves != ()


def test_precisions_that_are_not_followed_are_refused():
    with pytest.raises(SescError, match="x0, x1, x2, x3 and x4 are float16"):
        imported(standard()).predict(ROWS.astype(np.float16))
    small = (ROWS % 200).astype(np.uint8)
    assert (imported(standard()).predict(small) == standard().predict(small)).all()
    logged = imported(make_pipeline(*FRONTS["log"](), CLASSIFIERS["tree"]()).fit(ROWS, LABELS))
    with pytest.raises(SescError, match="are uint8"):
        logged.predict(small)
    with pytest.raises(SescError, match="are float32 and float64"):
        logged.predict(pd.DataFrame(ROWS).astype({0: "float32"}))


HEAD = """F is a forest! F reads x and y as float64! F estimates a number!
Tree 0 asks whether x is at most 1 or missing, then scores [0 1]! F scales x together!
"""


def test_moves_on_paper():
    said = "F moves float32 values of x from [0.1 4 missing] through [0.5 4 missing] to [2 none 3]!"
    model, rows = sesc.loads(HEAD + said), [[0.1, 0], [0.6, 0], [np.nan, 0]]
    assert model.predict(np.float32(rows)).tolist() == [1, 0, 1]
    assert model.predict(rows).tolist() == [0, 0, 0]
    assert sesc.loads(ForestModel(model.forest).text).forest.moves == model.forest.moves
    with pytest.raises(SescError, match="row 1, column x: as float32, the pipeline takes 4 down"):
        model.predict(np.float32([[3, 0], [4, 0]]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("F scales y and x alike!", "x is already scaled"),
        ("F moves float32 values of y from [] through [] to []!", "named in a 'scales'"),
        ("F moves float32 values of x from [] through [] to []!" * 2, "already moved"),
        ("F moves float32 values of x from [2] through [1] to [0]!", "must ascend"),
        ("F moves float32 values of x from [1 2] through [2 3] to [0 0]!", "not overlap"),
        ("F moves float32 values of x from [1] through [1] to [missing]!", "numbers and 'none'"),
    ],
)
def test_faulty_moves(text, cause):
    with pytest.raises(SescError, match=cause):
        sesc.loads(HEAD + text)
