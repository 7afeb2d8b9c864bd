"""Folds the steps in front of a pipeline's model into the columns that the model reads."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from sklearn import config_context, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline

from sesc.diagnostics import SescError
from sesc.forest.importers.columns import (
    GIVEN_AS_FLOAT32,
    TO_FLOAT32,
    Column,
    Indices,
    Lookup,
    Monotone,
    Replace,
    Test,
    behind,
    plain_columns,
    pulled_back,
)
from sesc.forest.importers.ensemble import Company, Ensemble, plain_labels, unsupported
from sesc.forest.importers.scikit import private
from sesc.forest.importers.scikit.encoders import encoded, unnamed_copy
from sesc.forest.importers.scikit.known import require_known_settings
from sesc.forest.importers.scikit.trees import feature_names
from sesc.forest.ir import RowKind
from sesc.forest.ranges import above, points
from sesc.forest.types import FLOAT32, Floats

_ENCODERS = preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder
_MONOTONE = (
    *(preprocessing.StandardScaler, preprocessing.MinMaxScaler, preprocessing.MaxAbsScaler),
    *(preprocessing.RobustScaler, preprocessing.QuantileTransformer, preprocessing.Binarizer),
    preprocessing.PowerTransformer,
)
# These divide a dense array by their scale, but multiply a sparse one by its inverse.
_SCALE_SPARSE_ROWS = (
    preprocessing.StandardScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
_SKIP_ABSENT_CELLS = preprocessing.RobustScaler, preprocessing.QuantileTransformer
_CENTRING = "with_mean", "with_centering"
_CLEAR_MAJORITY = 4
_RISING: tuple[Callable[..., Any], ...] = (
    *(np.log, np.log1p, np.log2, np.log10, np.sqrt, np.cbrt, np.exp, np.exp2, np.expm1),
    *(np.tanh, np.arctan, np.arcsinh, np.floor, np.ceil, np.rint, np.trunc, np.sign, np.clip),
)


class _Flow(NamedTuple):
    """What one step hands to the next. `sparse` is None while that depends on the user's rows."""

    columns: Sequence[Column]
    sparse: bool | None = None
    float32: bool = False

    def with_columns(self, columns: Sequence[Column]) -> "_Flow":
        return self._replace(columns=columns)


def fold_steps(
    steps: Sequence[Any], read: Callable[[RowKind | None], Ensemble], rows: RowKind | None
) -> Ensemble:
    """The model that `read` gives, behind `steps`. By default, `rows` are as in training."""
    steps, ensemble = [step for step in steps if not _passes(step)], read(rows)
    if not steps:
        return ensemble
    fitted = next((step for step in steps if hasattr(step, "n_features_in_")), None)
    if fitted is None and not all(isinstance(s, preprocessing.FunctionTransformer) for s in steps):
        raise _unsupported(steps[0])
    names = ensemble.features if fitted is None else feature_names(fitted)

    def folded(rows: RowKind | None) -> Ensemble:
        folder = _Folder(rows)
        flow = folder.chain(steps, _Flow(plain_columns(len(names)), float32="32" in (rows or "")))
        # Further steps within the model are given what these steps give.
        later = ensemble.companies and (rows or flow.float32 or flow.sparse)
        inner = read(folder.kind_of(flow)) if later else ensemble
        return replace(folder.in_front(flow, inner), features=names)

    wide = folded(rows)
    if rows or not any(column.absent_is_missing for column in ensemble.columns):
        return wide
    # Not every step shows that it was fitted on float32, but XGBoost's thresholds do: each is a
    # value of the training data, as the steps gave it.
    narrow = folded("float32")
    return narrow if _unreachable(wide) >= _CLEAR_MAJORITY * (_unreachable(narrow) + 1) else wide


def _unreachable(ensemble: Ensemble) -> int:
    """How many of XGBoost's thresholds no float32 input is turned into."""
    tests = defaultdict(set)
    for tree in ensemble.trees:
        for node in set(np.flatnonzero(tree.yes >= 0).tolist()) - tree.ranges.keys():
            if not ensemble.columns[tree.column[node]].lookup:
                tests[int(tree.column[node])].add(Test(points([above(tree.limit[node])]), False))
    pulled = pulled_back(ensemble.columns, {c: list(each) for c, each in tests.items()})
    return sum(
        not any(FLOAT32.floor(high) >= low for low, high in test.ranges)
        for each in pulled.values()
        for test in each
    )


def _meeting(flow: _Flow, column: Column) -> Column:
    """A step's sparse output leaves out its zeros, which XGBoost then reads as missing."""
    if flow.sparse is None or not column.absent_is_missing:
        return column
    return Column(column.feature, (*[Replace(0.0, math.nan)] * flow.sparse, *column.steps))


def _passes(step: Any) -> bool:
    """A sampler of imbalanced-learn works only in training."""
    sampler = hasattr(step, "fit_resample") and not hasattr(step, "transform")
    return step is None or sampler or (isinstance(step, str) and step == "passthrough")


def _unsupported(step: Any, detail: str = "") -> SescError:
    return unsupported(
        f"the pipeline step {type(step).__name__}{detail}",
        "sesc folds steps that work on each column alone: scalers, encoders, bins, rising "
        "functions such as np.log1p, SimpleImputer and feature selection",
    )


def _fitted_in_float32(step: Any) -> bool:
    parts = (getattr(step, part, None) for part in ("center_", "scale_", "lambdas_"))
    kinds = [private.imputer_dtype(step), *(getattr(part, "dtype", None) for part in parts)]
    return any(kind is not None and kind == np.float32 for kind in kinds)


def _moves_zero(step: Any) -> bool:
    return bool(unnamed_copy(step).transform(np.zeros((1, step.n_features_in_))).any())


class _Folder:
    def __init__(self, rows: RowKind | None) -> None:
        self._rows = rows
        self.idle: list[Column] = []
        """Columns that a step reads and then drops, which still say what their features hold."""
        self._companies: set[Company] = set()

    def in_front(self, flow: _Flow, ensemble: Ensemble) -> Ensemble:
        columns = behind(flow.columns, (_meeting(flow, column) for column in ensemble.columns))
        absent = any(column.absent_is_missing for column in columns)
        idle = [c.then(TO_FLOAT32)._replace(absent_is_missing=absent) for c in self.idle]
        for company in ensemble.companies:
            self._meet([flow.columns[at] for at in company.features], *company[1:])
        return replace(ensemble, columns=columns + idle, companies=frozenset(self._companies))

    def kind_of(self, flow: _Flow) -> RowKind:
        if self._is_sparse(flow):
            return "sparse float32" if flow.float32 else "sparse float64"
        return "float32" if flow.float32 else "float64"

    def _is_sparse(self, flow: _Flow) -> bool:
        return "sparse" in (self._rows or "") if flow.sparse is None else flow.sparse

    def _meet(self, columns: Sequence[Column], *how: bool) -> None:
        if features := frozenset(column.feature for column in columns if not column.lookup):
            self._companies.add(Company(features, *how))

    def chain(self, steps: Sequence[Any], flow: _Flow) -> _Flow:
        if flow.float32 or (not self._rows and any(map(_fitted_in_float32, steps))):
            words = any(isinstance(step, _ENCODERS) for step in steps)
            nested = any(isinstance(s, ColumnTransformer | FeatureUnion | Pipeline) for s in steps)
            given = [c if c.steps or words or nested else c.then(GIVEN_AS_FLOAT32) for c in flow[0]]
            flow = _Flow(given, flow.sparse, float32=True)
        for step in steps:
            flow = flow if _passes(step) else self._step(step, flow)
        return flow

    def _step(self, step: Any, flow: _Flow) -> _Flow:
        kind = type(step)
        if kind is FrozenEstimator:
            return self.chain([step.estimator], flow)
        if isinstance(step, Pipeline):
            return self.chain([part for _, part in step.steps], flow)
        if kind in (ColumnTransformer, FeatureUnion):
            return self._side_by_side(step, flow)
        if kind in _ENCODERS:
            sparse = getattr(step, "sparse_output", False)
            single = getattr(step, "dtype", None) == np.float32
            return _Flow(encoded(step, flow.columns), sparse, single)
        dense_only = kind in _SKIP_ABSENT_CELLS and flow.sparse is None and _moves_zero(step)
        if any(vars(step).get(setting) for setting in _CENTRING):
            flow = flow._replace(sparse=False)
        by_sparsity = kind in _SCALE_SPARSE_ROWS
        if kind is not preprocessing.FunctionTransformer:
            rounds = not isinstance(step, SelectorMixin | MissingIndicator)
            self._meet(flow.columns, rounds, False, by_sparsity and flow.sparse is None, dense_only)
        elif step.func:
            for columns in [flow.columns] if step.validate else ([c] for c in flow.columns):
                self._meet(columns, True, True)
        if kind in _MONOTONE:
            as_sparse = by_sparsity and self._is_sparse(flow)
            return flow.with_columns(_transformed(unnamed_copy(step), flow, as_sparse))
        if kind is preprocessing.KBinsDiscretizer:
            return _binned(step, flow)
        if kind is preprocessing.FunctionTransformer:
            return flow.with_columns(_applied(step, flow))
        if kind is SimpleImputer:
            return flow.with_columns(self._imputed(step, flow))
        if kind is MissingIndicator:
            self.idle += flow.columns
            return flow.with_columns(_indicators(step, flow.columns))
        if isinstance(step, SelectorMixin):
            return flow.with_columns(self._kept(flow.columns, step.get_support()))
        raise _unsupported(step)

    def _kept(self, columns: Sequence[Column], keep: Sequence[bool]) -> list[Column]:
        self.idle += [column for column, kept in zip(columns, keep, strict=True) if not kept]
        return [column for column, kept in zip(columns, keep, strict=True) if kept]

    def _imputed(self, imputer: Any, flow: _Flow) -> list[Column]:
        require_known_settings(imputer)
        fills = imputer.statistics_
        fills = plain_labels(
            fills.astype(np.float32) if flow.float32 and fills.dtype != object else fills
        )
        marker = _marker(imputer)
        filled = [c.then(Replace(marker, x)) for c, x in zip(flow.columns, fills, strict=True)]
        flags = _indicators(imputer.indicator_, flow.columns) if imputer.add_indicator else []
        return self._kept(filled, [fill == fill for fill in fills]) + flags

    def _side_by_side(self, step: Any, flow: _Flow) -> _Flow:
        require_known_settings(step)
        if step.transformer_weights:
            raise _unsupported(step, " with transformer_weights")
        if isinstance(step, FeatureUnion):
            parts = [(part, flow.columns) for _, part in step.transformer_list]
        else:
            parts = [
                (part, [flow.columns[at] for at in private.input_columns(step, name)])
                for name, part, _ in step.transformers_
            ]
        flows = [
            self.chain([part], flow.with_columns(columns))
            for part, columns in parts
            if columns and not (isinstance(part, str) and part == "drop")
        ]
        kinds = {each.sparse for each in flows}
        sparse = getattr(step, "sparse_output_", True if True in kinds else flow.sparse)
        columns = [column for each in flows for column in each.columns]
        return _Flow(columns, sparse, all(each.float32 for each in flows))


def _marker(step: Any) -> Any:
    (marker,) = plain_labels([step.missing_values])
    if step.missing_values is None:
        raise _unsupported(step, " with missing_values=None")
    return math.nan if type(step.missing_values).__name__ == "NAType" else marker


def _indicators(indicator: Any, columns: Sequence[Column]) -> list[Column]:
    marker = _marker(indicator)
    flag = Lookup({}, 1.0, 0.0) if marker != marker else Lookup({marker: 1.0}, 0.0, 0.0)
    return [columns[at].then(flag) for at in indicator.features_]


def _transformed(step: Any, flow: _Flow, as_sparse: bool = False) -> list[Column]:
    """Calls the transformer itself, so that the arithmetic is the library's to the bit."""
    width, positive = len(flow.columns), getattr(step, "method", None) == "box-cox"

    def view(values: Floats, columns: Indices) -> Floats:
        order = np.argsort(columns, kind="stable")
        rows = np.empty_like(order)
        rows[order] = np.arange(len(order)) - np.searchsorted(columns[order], columns[order])
        table = np.ones((rows.max(initial=0) + 1, width), np.float32 if flow.float32 else float)
        with config_context(assume_finite=True), np.errstate(all="ignore"):
            table[rows, columns] = values
            if positive:
                table[table <= 0] = np.nan
            given = (
                step.transform(csr_matrix(table)).toarray() if as_sparse else step.transform(table)
            )
            seen = np.asarray(given, np.float64)[rows, columns]
        return np.where(np.isnan(values), np.nan, seen)

    return [column.then(Monotone(view, at)) for at, column in enumerate(flow.columns)]


def _binned(step: Any, flow: _Flow) -> _Flow:
    single = flow.float32 if step.dtype is None else step.dtype == np.float32
    bins = _transformed(unnamed_copy(step).set_params(encode="ordinal"), flow)
    if step.encode != "ordinal":
        counts = zip(bins, step.n_bins_, strict=True)
        bins = [c.then(Lookup({at: 1.0}, math.nan, 0.0)) for c, n in counts for at in range(n)]
    return _Flow(bins, step.encode == "onehot", single)


def _applied(step: Any, flow: _Flow) -> Sequence[Column]:
    require_known_settings(step)
    if step.func is None:
        return flow.columns
    settings = step.kw_args or {}
    if not any(step.func is f for f in _RISING) or not all(map(np.isscalar, settings.values())):
        raise _unsupported(step, f" of {getattr(step.func, '__name__', 'this function')}")
    function = partial(step.func, **settings)

    def view(values: Floats, _: Indices) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(function(values.astype(np.float32 if flow.float32 else float)), float)

    return [column.then(Monotone(view)) for column in flow.columns]
