"""Opens a model file, and runs no code from it unless the user trusts it."""

import io
import json
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sesc.diagnostics import Place, SescError, listed
from sesc.forest.importers import ubjson
from sesc.forest.importers.catboost_models import read_catboost, read_catboost_binary
from sesc.forest.importers.ensemble import Ensemble, Given, damaged, unsupported
from sesc.forest.importers.libraries import first_line
from sesc.forest.importers.lightgbm_models import read_lightgbm
from sesc.forest.importers.objects import read_object
from sesc.forest.importers.xgboost_models import read_xgboost
from sesc.optional import require
from sesc.tables.files import read_bytes

_PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".sav"}
# A pickle, bare or packed by joblib with zlib, bzip2, xz or lzma.
_PICKLE_START = re.compile(rb"\x80[\2-\5]|ccopy_reg|\x78[\x01\x5e\x9c\xda]|BZh|\xfd7zXZ|\x5d\0\0")
# After 136 bytes of numbers come the names of the objective and the booster, each with its length.
_OLD_XGBOOST = re.compile(rb"(?s)binf|.{137}\0{7}[\w:]+.\0{7}(?:gbtree|dart|gblinear)")
# Holders of data that tree ensembles contain and that skops does not trust by itself.
_HARMLESS = re.compile(
    r"numpy\.dtype|functools\.partial|sklearn\.tree\._tree\.Tree"
    r"|sklearn\._loss\.(loss|link|_loss)\.[A-Z]\w+"
    r"|sklearn\.ensemble\._hist_gradient_boosting\.(binning\._BinMapper|predictor\.TreePredictor)"
    r"|sklearn\.utils\.(validation\.check_array|_bunch\.Bunch)"
    r"|sklearn\.model_selection\._split\.(Stratified)?KFold"
    r"|sklearn\.compose\._column_transformer\.make_column_selector"
    r"|sklearn\.calibration\._(CalibratedClassifier|SigmoidCalibration|TemperatureScaling)"
    r"|sklearn\.feature_selection\._univariate_selection\.(f_classif|f_regression|chi2)"
)
_DAMAGE = (
    *(ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError),
    struct.error,
)


def read_model_file(path: Path, given: Given, trust: bool = False) -> Ensemble:
    data = read_bytes(path)
    text = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if re.match(rb"\{[LlIiU]", data):
        return read_xgboost(ubjson.decode(data), data, given)
    if text.startswith((b"{", b"[")):
        return _read_json(path, text, given)
    if re.match(rb"tree\r?\n", text):
        return read_lightgbm(text.decode(), given)
    if data.startswith(b"CBM1"):
        return read_catboost_binary(data, given)
    if data.startswith(b"PK\3\4"):
        return read_object(_load_skops(data, trust), given)
    if _OLD_XGBOOST.match(data):
        hint = "load it in an XGBoost before 3.1, and save it again under a name that ends in .json"
        raise unsupported("XGBoost's old binary form", hint)
    if data.startswith(b"\x08"):
        require("onnx", "reading this file", "onnx")
        from sesc.forest.importers.onnx_models import read_onnx

        return read_onnx(data)
    if _PICKLE_START.match(data) or (data and path.suffix.lower() in _PICKLE_SUFFIXES):
        return read_object(_load_pickle(data, trust), given)
    raise SescError(
        "this is not a model file that sesc reads",
        hint="it reads .skops, XGBoost's JSON and UBJSON, LightGBM's text, CatBoost's JSON and "
        ".cbm, ONNX, and with --trust pickle and joblib",
        code="not-a-model-file",
    )


@contextmanager
def blaming(path: Path | None) -> Iterator[None]:
    """Make whatever goes wrong with a model an error, at its file if it has one."""
    try:
        try:
            yield
        except _DAMAGE as error:
            if isinstance(error, SescError):
                raise
            cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
            raise damaged(cause) from error
    except SescError as error:
        place = Place(str(path)) if path else None
        error.diagnostics = [d._replace(where=d.where or place) for d in error.diagnostics]
        raise


def _read_json(path: Path, text: bytes, given: Given) -> Ensemble:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        place = Place(str(path), error.lineno, error.colno)
        raise SescError(f"this JSON is damaged: {error.msg}", place, code="damaged-model") from None
    if isinstance(document, dict) and "learner" in document:
        return read_xgboost(document, text, given)
    if isinstance(document, dict) and "features_info" in document:
        return read_catboost(document, given)
    raise SescError(
        "this JSON is not a saved XGBoost or CatBoost model",
        hint="use save_model, in XGBoost or LightGBM, rather than dump_model",
        code="not-a-model-file",
    )


def _load_skops(data: bytes, trust: bool) -> Any:
    require("skops", "reading this file", "skops")
    import skops.io

    with _loading(".skops"):
        unknown = skops.io.get_untrusted_types(data=data)
    doubtful = [name for name in unknown if not _HARMLESS.fullmatch(name)]
    if doubtful and not trust:
        raise SescError(
            f"this file holds {listed(doubtful[:5])}, and loading that could run code",
            hint="if you trust the file's maker, add --trust",
            code="untrusted-model",
        )
    with _loading(".skops"):
        return skops.io.loads(data, trusted=unknown)


def _load_pickle(data: bytes, trust: bool) -> Any:
    if not trust:
        raise SescError(
            "this is a pickle, and loading a pickle runs whatever code it holds",
            hint="if you trust the file's maker, add --trust; or save the model with skops",
            code="untrusted-model",
        )
    import joblib

    with _loading("pickle"):
        return joblib.load(io.BytesIO(data))


@contextmanager
def _loading(kind: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Rebuilding another library's objects can raise anything.
        message = f"this {kind} file cannot be loaded: {first_line(error)}"
        raise SescError(message, code="damaged-model") from error
