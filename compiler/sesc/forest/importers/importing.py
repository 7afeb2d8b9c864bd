"""Other libraries' tree ensembles as forests."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import SescError, UsageError
from sesc.forest.importers.columns import GIVEN_AS_FLOAT32, Replace
from sesc.forest.importers.convert import to_forest, warn_of_narrow_types, with_hard_votes
from sesc.forest.importers.ensemble import Ensemble, Given, plain_labels
from sesc.forest.importers.features import InputTypes, imported_features, with_given_categories
from sesc.forest.importers.files import blaming, read_model_file
from sesc.forest.importers.isolation import isolated
from sesc.forest.importers.lightgbm_categories import UnplacedCategories
from sesc.forest.importers.moves import blocks_of, moves_of
from sesc.forest.importers.objects import read_object
from sesc.forest.importers.referee import Referee
from sesc.forest.importers.self_check import self_check
from sesc.forest.ir import Block, Feature, Forest, Label, RowKind
from sesc.forest.links import threshold_at
from sesc.forest.model import ForestModel
from sesc.forest.predict import Integers
from sesc.forest.types import FLOAT32, FLOAT64, Floats
from sesc.rtl.names import legal

Voting = Literal["soft", "hard"]
CategoryLists = Mapping[str, Iterable[Any]]

_SECONDS_A_WALK = 2e-5
_LACKS = {
    "classes": "no labels, so the classes are numbered from 0 (--classes names them)",
    "missing": "no marker for a missing value, so only NaN is one (--missing gives it)",
}


class ImportOptions(TypedDict, total=False):
    """The keywords of `from_sklearn`."""

    name: str
    feature_names: Iterable[str] | None
    classes: Iterable[Any] | None
    categories: CategoryLists | None
    missing: float | None
    threshold: float | None
    voting: Voting
    round_inputs: bool
    scale_in_float32: bool
    trust: bool


class ImportedModel(ForestModel):
    """`notes` say what was checked, and what the source did not record."""

    def __init__(self, forest: Forest, notes: Sequence[str]) -> None:
        super().__init__(forest)
        self.notes = tuple(notes)


def from_sklearn(
    estimator: Any,
    input_type: InputTypes | None = None,
    *,
    name: str = "Forest",
    feature_names: Iterable[str] | None = None,
    classes: Iterable[Any] | None = None,
    categories: CategoryLists | None = None,
    missing: float | None = None,
    threshold: float | None = None,
    voting: Voting = "soft",
    round_inputs: bool = False,
    scale_in_float32: bool = False,
    trust: bool = False,
) -> ImportedModel:
    """A fitted scikit-learn, XGBoost, LightGBM, CatBoost or ONNX model, or its path, as a forest.

    The forest is run beside the library, and refused if they differ.

    `input_type` is one type, a list of one for each feature, or a dict by name in which "*" is
    the rest. With `round_inputs`, a value between two of its type's is rounded, not refused.
    `feature_names` and `classes` replace the model's own. `categories` lists a feature's values,
    and `missing` is XGBoost's marker, where a file has lost them. With `threshold`, the second of
    two classes wins if it has at least that probability. A pickle loads only with `trust`.
    With `scale_in_float32`, a pipeline's inputs are float32, and every array is taken as such.
    """
    _check_voting(voting)
    path = Path(estimator) if isinstance(estimator, str | PathLike) else None
    names = None if feature_names is None else [str(each) for each in feature_names]
    labels = None if classes is None else plain_labels(classes)

    def imported(lists: CategoryLists) -> ImportedModel:
        given = Given(
            _category_lists(lists), missing, names or (), "float32" if scale_in_float32 else None
        )
        with blaming(path):
            ensemble = _renamed(_read(path or estimator, given, trust), names, labels)
            features = imported_features(ensemble, input_type, round_inputs)
            if input_type and not given.rows:
                ensemble, given = _for_types(ensemble, given, features)
            forest = _with_moves(to_forest(ensemble, legal(name), features), ensemble, given)
            check = partial(self_check, ensemble, forest)
            notes = [
                isolated(check, _seconds_for(forest)) if path else check(),
                *_precision_notes(forest, given),
            ]
            if voting == "hard":
                hard = to_forest(with_hard_votes(ensemble), forest.name, features)
                forest = replace(hard, blocks=forest.blocks, moves=forest.moves)
            if threshold is not None:
                forest = threshold_at(forest, threshold)
            warn_of_narrow_types(forest)
        supplied = {"classes": labels, "missing": missing}
        lacks = [_LACKS[part] for part in sorted(ensemble.lacks) if supplied.get(part) is None]
        return ImportedModel(forest, notes + [f"the model records {lack}" for lack in lacks])

    try:
        return imported(categories or {})
    except UnplacedCategories as doubt:
        return _ModelForFrames(doubt, lambda found: imported({**(categories or {}), **found}))


def forest_from(
    estimator: Any,
    features: Sequence[Feature],
    *,
    classes: Sequence[Label] | None = None,
    name: str = "Forest",
    voting: Voting = "soft",
) -> Forest:
    """The forest of an estimator that sesc has itself fitted on typed rows of `features`."""
    _check_voting(voting)
    ensemble = _renamed(read_object(estimator, Given()), None, classes)
    typed = [Feature(feature.name, feature.type) for feature in features]
    forest = to_forest(
        with_hard_votes(ensemble) if voting == "hard" else ensemble, legal(name), typed
    )
    return replace(forest, features=tuple(features))


class Compared(NamedTuple):
    """How many rows a library took, and the first on which it differed, with what it said."""

    library: str
    checked: int
    row: int | None = None
    said: str = ""


def differences(
    path: Path,
    forest: Forest,
    rows: Floats,
    totals: Integers,
    trust: bool = False,
    missing: float | None = None,
) -> Compared:
    """Holds the `totals` of some typed rows against the model that `forest` was imported from."""
    names = [feature.name for feature in forest.features]
    lists = {f.name: f.categories.values for f in forest.features if f.categories}
    with blaming(path):
        given = Given({name: values for name, values in lists.items() if values}, missing, names)
        ensemble = _renamed(_read(path, given, trust), names, forest.classes)
        ensemble, _ = _for_types(ensemble, given, forest.features)
        return isolated(
            partial(_compared, ensemble, forest, rows, totals), _seconds_for(forest, len(rows))
        )


def _compared(ensemble: Ensemble, forest: Forest, rows: Floats, totals: Integers) -> Compared:
    library = ensemble.library()
    if isinstance(library, str):
        raise SescError(f"this model cannot be run, since {library}", code="missing-package")
    referee = Referee(ensemble, library, forest.features)
    usable = [referee.usable(feature, column) for feature, column in enumerate(rows.T)]
    taken = np.flatnonzero(np.all(usable, axis=0))
    found = referee.difference(forest, rows[taken], totals[taken]) if len(taken) else None
    if found:
        return Compared(library.name, len(taken), int(taken[found.row]), found.said)
    return Compared(library.name, len(taken))


def _seconds_for(forest: Forest, rows: int = 0) -> float:
    """Far more than a library needs for some rows, and one for each node."""
    nodes = sum(len(tree.nodes) for tree in forest.trees)
    return (rows + nodes) * len(forest.trees) * _SECONDS_A_WALK


def _check_voting(voting: str) -> None:
    if voting not in ("soft", "hard"):
        message = f"voting must be 'soft' or 'hard', not {voting!r}"
        raise UsageError(message, code="bad-option-value")


def _category_lists(lists: CategoryLists) -> dict[str, tuple[Label, ...]]:
    plain = {str(name): plain_labels(values) for name, values in lists.items()}
    for name, values in plain.items():
        if not values or len({value for value in values if value == value}) < len(values):
            message = f"list each category of {name!r} once, and no missing value"
            raise UsageError(message, code="bad-option-value")
    return plain


def _read(source: Any, given: Given, trust: bool) -> Ensemble:
    """The model, once every option that was given is seen to apply to it."""
    path = isinstance(source, Path)
    ensemble = read_model_file(source, given, trust) if path else read_object(source, given)
    steps = {step for column in ensemble.columns for step in column.steps}
    markers = {s.old for s in steps if isinstance(s, Replace) and s.new != s.new}
    marker = math.nan if given.missing is None else float(FLOAT32.nearest(given.missing))
    if not math.isnan(marker) and marker not in markers:
        raise UsageError("--missing applies only to XGBoost", code="option-not-applicable")
    if given.rows and GIVEN_AS_FLOAT32 not in steps:
        message = "--scale-in-float32 applies only to a pipeline that transforms numbers"
        raise UsageError(message, code="option-not-applicable")
    plain = ensemble.for_rows
    for_rows = plain and cache(lambda rows: with_given_categories(plain(rows), given))
    return replace(with_given_categories(ensemble, given), for_rows=for_rows)


def _scaled(features: Sequence[Feature], blocks: Sequence[Block]) -> list[int]:
    return [at for block in blocks for at in block.features if not features[at].categories]


def _for_types(
    ensemble: Ensemble, given: Given, features: Sequence[Feature]
) -> tuple[Ensemble, Given]:
    """A pipeline whose inputs are all of one float type works in that type."""
    types = {features[at].type for at in _scaled(features, blocks_of(ensemble.companies, features))}
    if not ensemble.for_rows or types not in ({FLOAT32}, {FLOAT64}):
        return ensemble, given
    rows: RowKind = "float32" if FLOAT32 in types else "float64"
    found = ensemble.for_rows(rows)
    found = replace(ensemble, columns=found.columns, trees=found.trees)
    return found, given._replace(rows=rows if rows == "float32" else None)


def _with_moves(forest: Forest, ensemble: Ensemble, given: Given) -> Forest:
    """One who asks for float32 has every array taken as that. Other rows are taken as they are."""
    features = forest.features
    blocks = blocks_of(ensemble.companies, features)
    moved = {at for at in _scaled(features, blocks) if not features[at].rounded}
    narrow = {c.feature for c in ensemble.columns if GIVEN_AS_FLOAT32 in c.steps} & moved
    sparse = any(company.by_sparsity for company in ensemble.companies)
    kinds: list[RowKind] = []
    if not given.rows:
        kinds += ["float32"] if narrow != moved else []
        kinds += ["float64"] if narrow else []
        kinds += ["sparse float64"] if sparse else []
    kinds += ["sparse float32"] if sparse else []
    moves = tuple(moves_of(ensemble, features, moved, kinds if moved else []))
    return replace(forest, blocks=blocks if moves or not given.rows else (), moves=moves)


def _precision_notes(forest: Forest, given: Given) -> list[str]:
    if given.rows or not any(moves.rows == "float32" for moves in forest.moves):
        return []
    return ["the hardware scales as for float64 rows; --scale-in-float32 gives it float32 inputs"]


def _renamed(
    ensemble: Ensemble, names: Sequence[str] | None, classes: Sequence[Label] | None
) -> Ensemble:
    for part, old, new in (
        ("features", ensemble.features, names),
        ("classes", ensemble.classes, classes),
    ):
        if new is not None and len(new) != len(old):
            message = f"the model has {len(old)} {part}, not {len(new)}"
            raise UsageError(message, code="bad-option-value")
    if classes and len(set(classes)) < len(classes):
        raise UsageError("two classes have the same label", code="bad-option-value")
    return replace(
        ensemble, features=names or ensemble.features, classes=classes or ensemble.classes
    )


class _ModelForFrames(ImportedModel):
    """A LightGBM model that has lost which columns its categories belong to.

    Like LightGBM, it learns that from each frame that it predicts for. It can do nothing else.
    """

    def __init__(
        self, doubt: UnplacedCategories, imported: Callable[[CategoryLists], ImportedModel]
    ) -> None:
        self._doubt, self._imported, self._text = doubt, imported, None
        self._models: dict[tuple[str, ...], ImportedModel] = {}
        self.notes = (str(doubt),)

    def __getattr__(self, name: str) -> Any:
        raise self._doubt if name == "forest" else AttributeError(name)

    def __repr__(self) -> str:
        return "<a LightGBM model that has yet to be told which columns hold categories>"

    def predict(self, X: Any) -> npt.NDArray[Any]:
        return self._placed(X).predict(X)

    def predict_proba(self, X: Any) -> Floats:
        return self._placed(X).predict_proba(X)

    def scores(self, X: Any) -> Integers:
        return self._placed(X).scores(X)

    def _placed(self, frame: Any) -> ImportedModel:
        kinds = zip(getattr(frame, "columns", ()), getattr(frame, "dtypes", ()), strict=True)
        names = tuple(str(name) for name, kind in kinds if str(kind) == "category")
        if len(names) != len(self._doubt.lists):
            raise self._doubt
        if names not in self._models:
            self._models[names] = self._imported(dict(zip(names, self._doubt.lists, strict=True)))
        return self._models[names]
