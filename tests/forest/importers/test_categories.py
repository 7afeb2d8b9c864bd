"""Columns of categories, in each library: known, unseen and missing values, and lost ones."""

import inspect
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn import ensemble, tree

import sesc
from sesc.diagnostics import SescError, UsageError
from tests.forest.importers.libraries import (
    CLASSIFIERS,
    FEW,
    assert_same_on,
    catboost,
    classes_of,
    imported,
    lightgbm,
    mixed_table,
    xgboost,
)

pd = pytest.importorskip("pandas")
KINDS = {"proto": "category", "port": "category"}
BOOSTERS = {
    "histogram": CLASSIFIERS["histogram boosting"],
    "lightgbm": lambda: lightgbm(min_data_per_group=5, cat_smooth=1, **FEW),
    "xgboost": lambda: xgboost(enable_categorical=True, **FEW),
}


def strange(frame):
    """Rows with values that no model has seen, and a gap where training had none."""
    odd = frame.assign(proto=frame.proto.astype(object), port=frame.port.astype(float))
    odd.loc[::3, "proto"], odd.loc[::4, "port"], odd.loc[1::7, "port"] = "quic", 25, np.nan
    return odd


def needs_recorded_categories(version="3.1"):
    pytest.importorskip("xgboost", version)


@pytest.mark.parametrize("kind", BOOSTERS)
def test_a_frames_categories_keep_their_values(cli, kind):
    if kind == "xgboost":
        needs_recorded_categories()
    frame, score = mixed_table()
    frame = frame.astype(KINDS)
    estimator = BOOSTERS[kind]().fit(frame, classes_of(score, 3))
    model = imported(estimator)
    assert model.forest.features[3].categories.values == (22, 53, 80, 443, 8080)
    assert_same_on(estimator, model, frame)
    model.save("m.ses")
    frame[:50].to_csv("rows.csv", index=False)
    printed = cli("run", "m.ses", "--input", "rows.csv").out.split()
    assert printed == [str(label) for label in estimator.predict(frame[:50])]
    odd = strange(frame).astype(KINDS)
    if kind == "xgboost":
        with pytest.raises(SescError, match="row 0, column proto: 'quic' is not a category"):
            model.predict(odd)
    else:
        assert_same_on(estimator, model, odd)


def test_numbers_as_categories_can_keep_a_number_type():
    frame, score = mixed_table()
    estimator = BOOSTERS["lightgbm"]().fit(frame.astype(KINDS), score > 3)
    model = imported(estimator, {"port": "uint16"})
    assert [bool(f.categories) for f in model.forest.features] == [False, True, False, False]
    assert_same_on(estimator, model, strange(frame).dropna(subset="port").astype(KINDS))
    with pytest.raises(UsageError, match="'proto' holds words"):
        sesc.from_sklearn(estimator, {"proto": "uint8"})


@pytest.mark.skipif(
    "categorical_features" not in inspect.signature(tree.DecisionTreeClassifier).parameters,
    reason="trees take categories from scikit-learn 1.10",
)
@pytest.mark.parametrize("kind", ["tree", "forest", "extra trees", "regressor"])
def test_scikit_learns_categorical_trees(kind):
    frame, score = mixed_table()
    estimator = CLASSIFIERS.get(kind, lambda: ensemble.ExtraTreesRegressor(**FEW))()
    estimator.set_params(categorical_features=[*KINDS])
    estimator.fit(frame, score if kind == "regressor" else score > 3)
    assert_same_on(estimator, imported(estimator), pd.concat([frame, strange(frame)]), 1e-5)
    bag = ensemble.BaggingClassifier(tree.DecisionTreeClassifier(categorical_features=[0]), **FEW)
    rows = frame[["port", "net amount"]]
    assert_same_on(bag, imported(bag.fit(rows, score > 3)), rows.assign(port=rows.port // 2 * 2))


@pytest.mark.parametrize("form", ["json", "ubj"])
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "uint32", "int64"])
def test_xgboosts_whole_number_categories(tmp_path, form, dtype):
    needs_recorded_categories("3.4" if dtype in ("uint16", "uint32") else "3.1")
    values = np.array([np.iinfo(dtype).min, 7, np.iinfo(dtype).max], dtype)
    frame = pd.DataFrame({"kind": pd.Categorical(np.tile(values, 30))})
    BOOSTERS["xgboost"]().fit(frame, [0, 0, 1] * 30).save_model(path := tmp_path / f"m.{form}")
    model = sesc.import_model(path)
    assert model.forest.features[0].categories.values == tuple(values.tolist())
    assert model.predict(frame[:3]).tolist() == [0, 0, 1]


def test_xgboost_loses_text_that_is_not_ascii():
    needs_recorded_categories()
    frame = pd.DataFrame({"town": pd.Categorical(["é1", "b", "Köln"] * 30)})
    estimator = BOOSTERS["xgboost"]().fit(frame, [0, 1, 0] * 30)
    with pytest.raises(SescError, match="has not kept the categories of 'town'"):
        sesc.from_sklearn(estimator)
    model = imported(estimator, categories={"town": frame.town.cat.categories})
    assert_same_on(estimator, model, frame)


def test_an_option_gives_words_to_a_column_of_codes(cli):
    estimator = xgboost(**FEW).fit(np.tile([[0], [1], [2]], (20, 1)), [1, 0, 1] * 20)
    estimator.save_model("m.json")
    options = "--feature-names", "size", "--categories", 'size=S,"M, or so",L'
    assert cli("import", "m.json", "-o", "m.ses", *options).status == 0
    assert sesc.load("m.ses").predict([["L"], ["M, or so"]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("categories", "message"),
    [
        ({"protocol": ["a"]}, "no feature 'protocol'"),
        ({"proto": ["a", "a"]}, "each category of 'proto' once"),
        ({"proto": ["a", "b"]}, "has its own categories for 'proto'"),
    ],
)
def test_categories_that_do_not_fit(categories, message):
    frame, score = mixed_table()
    estimator = BOOSTERS["histogram"]().fit(frame.astype(KINDS), score > 3)
    with pytest.raises(UsageError, match=message):
        sesc.from_sklearn(estimator, categories=categories)


def two_columns(first, second, **options):
    """Each column holds codes 0 to 5, or is a pandas category of these values."""
    codes = np.random.default_rng(0).integers(6, size=(2, 600))
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(column, values) if values else column
            for name, column, values in zip("ab", codes, (first, second), strict=True)
        }
    )
    target = np.isin(codes[0], [1, 4]) * 3 + np.isin(codes[1], [2, 5]) * 2
    return lightgbm("Regressor", min_data_per_group=5, **FEW).fit(frame, target, **options), frame


def test_lightgbm_models_that_differ_only_in_the_frames_that_they_take():
    values = [1, 2, 3, 5, 8, 13]
    beside, usual = two_columns(values, None, categorical_feature=["b"]), two_columns(None, values)
    assert beside[0].booster_.model_to_string() == usual[0].booster_.model_to_string()
    for (estimator, frame), name in (beside, "a"), (usual, "b"):
        undecided = sesc.from_sklearn(estimator)
        np.testing.assert_allclose(undecided.predict(frame), estimator.predict(frame), atol=1e-6)
        for use in undecided.summary, lambda m=undecided, f=frame: m.predict(f.to_numpy()):
            with pytest.raises(SescError, match="could be 'a' or 'b'"):
                use()
        assert_same_on(estimator, imported(estimator, categories={name: values}), frame)
    with pytest.raises(UsageError, match="not those that the model lists"):
        sesc.from_sklearn(usual[0], categories={"a": [4], "b": [4]})


@pytest.mark.parametrize("values", [[*"uvwxyz"], [*range(6)]])
def test_lightgbms_usual_column_is_taken_where_no_answer_can_be_wrong(values):
    estimator, frame = two_columns(None, values)
    assert_same_on(estimator, imported(estimator), frame)


def test_lightgbms_ordered_and_undeclared_categories():
    frame, score = mixed_table()
    grade = pd.Categorical.from_codes(classes_of(score, 3), ["low", "mid", "high"], ordered=True)
    frame = frame.astype(KINDS).assign(grade=grade, same=pd.Categorical(["x"] * len(frame)))
    for options in {}, {"categorical_feature": ["port", "same"]}:
        estimator = BOOSTERS["lightgbm"]().fit(frame, score > 3, **options)
        assert_same_on(estimator, imported(estimator), frame)


def catboost_table():
    frame, score = mixed_table()
    frame = frame.assign(proto=frame.proto.fillna("né"), late=np.where(frame.age > 50, "yes", "no"))
    return frame, score, {name: sorted(set(frame[name])) for name in ("proto", "port", "late")}


@pytest.mark.parametrize(
    "settings",
    [
        {"one_hot_max_size": 10},
        {"simple_ctr": ["Borders", "Counter"], "depth": 5},
        {"simple_ctr": ["Buckets", "BinarizedTargetMeanValue"], "grow_policy": "Depthwise"},
    ],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_catboosts_categories(settings, classes):
    frame, score, categories = catboost_table()
    estimator = catboost(**settings).fit(frame, classes_of(score, classes), [*categories])
    odd = frame.assign(proto=np.resize(["quic", "tcp"], len(frame)), port=frame.port // 2 * 2)
    assert_same_on(estimator, imported(estimator, categories=categories), pd.concat([frame, odd]))


def test_catboost_keeps_only_hashes_unless_it_is_saved_with_a_pool(cli):
    frame, score, categories = catboost_table()
    estimator = catboost().fit(frame, score > 3, [*categories])
    with pytest.raises(SescError, match="has not kept the categories of 'proto'"):
        sesc.from_sklearn(estimator)
    with pytest.raises(UsageError, match="knows a category of 'proto' that is not among"):
        sesc.from_sklearn(estimator, categories={**categories, "proto": ["tcp", "udp"]})
    pool = pytest.importorskip("catboost").Pool(frame, cat_features=[*categories])
    estimator.save_model("m.json", format="json", pool=pool)
    assert_same_on(estimator, sesc.import_model("m.json"), frame)
    document = json.loads(Path("m.json").read_text())
    document["features_info"]["ctrs"][0]["elements"][0]["combination_element"] = "text"
    Path("m.json").write_text(json.dumps(document))
    with pytest.raises(SescError, match="combination_element 'text'"):
        sesc.import_model("m.json")
