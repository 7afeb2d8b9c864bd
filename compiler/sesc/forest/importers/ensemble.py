"""A library's model as that library computes it, before anything is rounded."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import SescError, listed
from sesc.forest.importers.columns import Column, Indices
from sesc.forest.importers.stages import Stage
from sesc.forest.ir import Calibration, Label, Link, RowKind
from sesc.forest.links import Rule
from sesc.forest.ranges import Ranges
from sesc.forest.types import Floats
from sesc.tables.table import loosely


@dataclass(frozen=True)
class SourceTree:
    """Arrays with an entry for each node. Node 0 is the root, and a leaf's `yes` is negative.

    A split goes to `yes` if its column is at most `limit` or, if the node is in `ranges`, lies in
    one of those. A leaf's row of `values` adds to the totals from number `output` onwards.

    A tree with `levels` has a root for each bit of its leaf's number, the highest first. They lead
    to its first two leaves, which stand for 0 and 1; the leaves that are so numbered follow.
    """

    yes: Indices
    no: Indices
    column: Indices
    limit: Floats
    missing: npt.NDArray[np.bool_]
    values: Floats
    output: int = 0
    ranges: Mapping[int, Ranges] = field(default_factory=dict)
    levels: tuple[int, ...] = ()

    def times(self, factor: float) -> "SourceTree":
        return replace(self, values=self.values * factor)

    def hardened(self) -> "SourceTree":
        """Each leaf gives one whole vote to its best class."""
        best = self.values.argmax(axis=1)[:, None]
        return replace(self, values=1.0 * (best == np.arange(self.values.shape[1])))


class Answers(NamedTuple):
    """What a library says of some rows: each one's class index, if it has classes, and scores.

    Those are a regressor's numbers, or a row of probabilities, or else the second class's lead.
    """

    classes: Indices | None
    scores: Floats | None


Runner = Callable[[Any], Answers]


class Library(NamedTuple):
    """The model in its own library. `run` takes an array, or a frame if there are `names`.

    `part` runs only some of the trees, where the library can.
    """

    name: str
    run: Runner
    names: Sequence[Any] | None = None
    part: Callable[[slice], Runner] | None = None


class Company(NamedTuple):
    """Features that go through a pipeline's step as one array, and so in one precision.

    The step `rounds` if the precision can change its values. It is `by_function` if NumPy and not
    scikit-learn chooses that precision, and `by_sparsity` if it rounds sparse rows differently.
    It is `dense_only` if it changes a 0 in a dense row, but not in a sparse one.
    """

    features: frozenset[int]
    rounds: bool
    by_function: bool = False
    by_sparsity: bool = False
    dense_only: bool = False


class Member(NamedTuple):
    """A model within another, whose totals go through some stages."""

    ensemble: "Ensemble"
    stages: tuple[Stage, ...]
    weight: float = 1.0


@dataclass(frozen=True)
class Ensemble:
    """Each total is an intercept plus a value from every tree. A regressor has no classes.

    `library` is called only once the trees are known to be sound, since damage can crash it. It
    gives a reason in the place of a library that is not at hand.

    If there are `members`, their results are added up instead. `trees` then holds all of theirs in
    order, and only here do those read the right `columns`.
    """

    features: Sequence[str]
    classes: Sequence[Label]
    trees: Sequence[SourceTree]
    intercepts: Sequence[float]
    columns: Sequence[Column]
    library: Callable[[], Library | str] = lambda: "it has none"
    link: Link | None = None
    calibration: Calibration | None = None
    rule: Rule | None = None
    ties: Literal["first", "last"] = "first"
    # Whether each tree casts one vote, perhaps shared among the classes.
    voting: bool = False
    # Whether the library adds whole votes without rounding, so that it settles ties by its rule.
    counts_exactly: bool = False
    # The library's `decision_function`, for each unit of a total or of the second class's lead.
    decision: float = 1.0
    # The relative error of one of the library's own additions.
    roundoff: float = 2.0**-53
    # What the model does not record, and an option supplies: "classes" or "missing".
    lacks: frozenset[str] = frozenset()
    members: tuple[Member, ...] = ()
    companies: frozenset[Company] = frozenset()
    # The same trees, with the columns that they read when the rows are of some kind.
    for_rows: Callable[[RowKind], "Ensemble"] | None = None


class Given(NamedTuple):
    """What the user says about a model, where the model itself does not."""

    categories: Mapping[str, Sequence[Label]] = MappingProxyType({})
    missing: float | None = None
    feature_names: Sequence[str] = ()
    rows: RowKind | None = None

    def categories_of(self, feature: int, name: str) -> Sequence[Label] | None:
        """By the feature's new name, or by its own, whose spaces the library may have changed."""
        names = [*self.feature_names[feature : feature + 1], name]
        alike = {loosely(key): values for key, values in self.categories.items()}
        found = [self.categories.get(each) for each in names] + [alike.get(loosely(name))]
        return next(filter(None, found), None)


def unsupported(what: str, hint: str | None = None) -> SescError:
    return SescError(f"{what} is not supported", hint=hint, code="unsupported-model")


def unfitted(model: object) -> SescError:
    return SescError(f"this {type(model).__name__} has not been fitted", code="unfitted-model")


def damaged(cause: str) -> SescError:
    return SescError(f"this model is damaged: {cause}", code="damaged-model")


def categories_lost(library: str, names: Sequence[str], order: str) -> SescError:
    return SescError(
        f"{library} has not kept the categories of {listed(map(repr, names))}",
        hint=f"list them{order}, as in --categories '{names[0]}=A,B,C'",
        code="categories-lost",
    )


def require_known(found: Iterable[str], known: Collection[str], what: str) -> None:
    """Refuse a key that the reader does not know, since it could change an answer."""
    if unknown := [key for key in found if key not in known]:
        raise SescError(
            f"sesc does not know {what} {listed(repr(key[:60]) for key in unknown[:5])}",
            hint="that could change the answers; a newer sesc may read it",
            code="unknown-model-part",
        )


def bits_set(words: npt.ArrayLike) -> list[int]:
    """The members of a set that is held as bits of 32-bit words."""
    octets = np.ascontiguousarray(words, "<u4").view(np.uint8)
    return np.flatnonzero(np.unpackbits(octets, bitorder="little")).tolist()


def plain_labels(labels: Iterable[Any]) -> tuple[Label, ...]:
    """Labels as Python's own types. One of another kind, such as a date, becomes its text."""
    plain = (x.item() if isinstance(x, np.number | np.bool_ | np.str_) else x for x in labels)
    return tuple(x if type(x) in (str, int, float, bool) else str(x) for x in plain)


def by_margin(ensemble: Ensemble) -> Ensemble:
    """An ensemble of one sum as two classes, of which the second has that sum and the first 0."""
    trees = [replace(tree, output=1) for tree in ensemble.trees]
    classes = ensemble.classes or (0, 1)
    return replace(ensemble, classes=classes, trees=trees, intercepts=[0.0, *ensemble.intercepts])
