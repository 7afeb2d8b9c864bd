"""Picks the reader for a model that is a Python object."""

from dataclasses import replace
from functools import partial
from typing import Any

from sesc.forest.importers.catboost_models import read_live_catboost
from sesc.forest.importers.ensemble import Ensemble, Given, unsupported
from sesc.forest.importers.lightgbm_models import read_live_lightgbm
from sesc.forest.importers.xgboost_models import read_live_xgboost
from sesc.forest.ir import RowKind

_READERS = {
    "xgboost": read_live_xgboost,
    "lightgbm": read_live_lightgbm,
    "catboost": read_live_catboost,
}


def read_object(model: Any, given: Given) -> Ensemble:
    """A fitted model of scikit-learn, XGBoost, LightGBM or CatBoost, or an ONNX ModelProto."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    for library in libraries & _READERS.keys():
        return _READERS[library](model, given)
    if hasattr(model, "graph") and hasattr(model, "SerializeToString"):
        from sesc.forest.importers.onnx_models import read_onnx

        return read_onnx(model.SerializeToString())
    if "sklearn" not in libraries:
        hint = "sesc reads tree ensembles of scikit-learn, XGBoost, LightGBM, CatBoost and ONNX"
        raise unsupported(type(model).__name__, hint)
    from sesc.forest.importers.scikit.estimators import read_estimator

    def read(inner: Any, rows: RowKind | None) -> Ensemble:
        return read_object(inner, given._replace(rows=rows))

    return replace(read_estimator(model, read, given.rows), for_rows=partial(read, model))
