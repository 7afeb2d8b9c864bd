"""Holds a forest's answers against those of the library that it came from."""

import copy
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import SescError, listed
from sesc.forest.importers.columns import GIVEN_AS_FLOAT32, Column
from sesc.forest.importers.ensemble import Answers, Ensemble, Library, Runner
from sesc.forest.importers.features import (
    columns_by_feature,
    known_values,
    value_of_each_code,
    vocabularies,
)
from sesc.forest.importers.libraries import first_line
from sesc.forest.importers.scores import Scores, round_scores
from sesc.forest.ir import Feature, Forest, Group, RowKind
from sesc.forest.links import calibrated, threshold_probability, unlinked
from sesc.forest.predict import Integers, Predictor, answers_from
from sesc.forest.text.words import spell_label, spell_name, spell_number
from sesc.forest.types import Floats

Mask = npt.NDArray[np.bool_]

_LARGEST = float(np.finfo(np.float32).max) / 2
# A library's roundings between its sums and a probability, and all of a calibration's.
_LINK_ROUNDINGS = 16
_CALIBRATION_ERROR = 1e-6
_VALUES_SHOWN = 12


class Difference(NamedTuple):
    row: int
    said: str


class Referee:
    """Rows hold values of the features' types."""

    def __init__(self, ensemble: Ensemble, library: Library, features: Sequence[Feature]) -> None:
        self._ensemble, self._library, self._features = ensemble, library, features
        self._columns = columns_by_feature(ensemble)
        self._values = [
            value_of_each_code(feature.categories, columns) if feature.categories else None
            for feature, columns in zip(features, self._columns, strict=True)
        ]
        self.scores = round_scores(ensemble)
        self.compared_scores = False
        self._kind: RowKind | None = None

    def of_member(self, ensemble: Ensemble, scores: Scores, library: Library) -> "Referee":
        """A referee of the same rows, for a model within this one."""
        member = copy.copy(self)
        member._ensemble, member.scores, member._library = ensemble, scores, library
        return member

    def of_rows(self, kind: RowKind) -> "Referee":
        """A referee that gives the library rows of one kind."""
        other = copy.copy(self)
        other._kind = kind
        return other

    def takes(self, rows: Floats) -> bool:
        try:
            self._answers(rows, self._library.run)
        except Exception:  # Each library refuses a value in its own way.
            return False
        return True

    @property
    def _least_error(self) -> float:
        return _LINK_ROUNDINGS * self._ensemble.roundoff

    def usable(self, feature: int, values: Floats) -> Mask:
        """Which of some values the library takes."""
        unusual, taken = self._unusual[feature]
        barred = np.isnan(values) if np.isnan(unusual).any() else np.isin(values, unusual)
        return np.asarray(self._in_domain(feature, values) & (taken | ~barred))

    def difference(
        self,
        forest: Forest,
        rows: Floats,
        totals: Integers,
        run: Runner | None = None,
        moved: Floats | None = None,
    ) -> Difference | None:
        """The first row whose scores or label differ by more than rounding can explain.

        The forest was given `moved` in the place of the rows, if that is set.
        """
        try:
            theirs = self._answers(rows, run or self._library.run)
        except Exception as failure:  # Another library can raise anything.
            raise SescError(
                f"{self._library.name} cannot run this model: {first_line(failure)}",
                hint="it may have been saved by another version",
                code="import-check-failed",
            ) from failure
        sums = totals / float(forest.scale)
        error = _errors(self._ensemble, self.scores, forest, rows if moved is None else moved)
        ours, allowed = self._scores(forest, sums, error, theirs.scores)
        if theirs.scores is not None and ours is not None:
            self.compared_scores = True
            wrong = ~((np.abs(ours - theirs.scores) <= allowed) | (ours == theirs.scores))
            for row in np.argwhere(wrong)[:1, 0].tolist():
                said = f"gives {_numbers(theirs.scores[row])}, and sesc {_numbers(ours[row])}"
                return self._difference(rows, row, said)
        if theirs.classes is None or (forest.threshold is not None and not self._ensemble.rule):
            return None
        chosen = answers_from(forest, totals)
        wrong = (chosen != theirs.classes) & ~self._tied(
            forest, sums, error, chosen, theirs.classes
        )
        for row in np.flatnonzero(wrong)[:1].tolist():
            labels = [*map(spell_label, forest.classes), "no class"]
            said = f"answers {labels[theirs.classes[row]]}, and sesc {labels[chosen[row]]}"
            return self._difference(rows, row, said)
        return None

    def _scores(
        self, forest: Forest, sums: Floats, error: Floats, theirs: Floats | None
    ) -> tuple[Floats | None, Floats | float]:
        """Scores of the same kind as the library's, and how far from those they may be."""
        if not forest.classes:
            moves = 0, -error[:, 0], error[:, 0]
            ours, low, high = (unlinked(forest.link, sums[:, 0] + move) for move in moves)
            flat = self._least_error if forest.link in ("logit", "inverse softplus") else 0
            return ours, np.maximum(ours - low, high - ours) + flat
        if theirs is not None and theirs.ndim == 1:
            return sums[:, 1] - sums[:, 0], 2 * error[:, 0] + 1 / forest.scale
        return self._chances(forest, sums, error) if forest.link else (None, 0.0)

    def _chances(self, forest: Forest, sums: Floats, error: Floats) -> tuple[Floats, Floats]:
        plain = unlinked(forest.link, sums)
        if forest.link == "shares":
            whole = np.maximum(sums.sum(axis=1, keepdims=True), error)
            slack = np.broadcast_to((sums.shape[1] + 1) * error / whole, sums.shape)
        else:
            slack = plain * np.expm1(2 * error)
        slack, calibration = slack + self._least_error, forest.calibration
        if not calibration:
            return plain, slack
        if calibration.of == "probabilities":
            low, high = (
                (plain + s).clip(calibration.clip) ** calibration.slope for s in (-slack, slack)
            )
            spread = high / low.sum(axis=1, keepdims=True) - low / high.sum(axis=1, keepdims=True)
        else:
            low, high = (
                calibrated(calibration, plain + slack * way, sums + error * way)
                for way in np.array([[1, -1], [-1, 1]])
            )
            spread = np.abs(high - low)
        return calibrated(calibration, plain, sums), spread + _CALIBRATION_ERROR

    def _tied(
        self, forest: Forest, sums: Floats, error: Floats, ours: Integers, theirs: Integers
    ) -> Mask:
        """Whether the two classes are so near that the library's rounding chooses between them."""
        every, margin = np.arange(len(sums)), 2 * error[:, 0]
        if forest.threshold is None:
            near = sums[every, ours] - sums[every, theirs] <= margin
        else:
            lead = sums[:, 1] - sums[:, 0] - forest.threshold / forest.scale
            near = (-margin - (forest.scale > 1) / forest.scale <= lead) & (lead <= margin)
        if forest.link:
            chances, slack = self._chances(forest, sums, error)
            if forest.threshold is None:
                near |= chances[every, ours] - chances[every, theirs] <= 2 * slack[every, ours]
            else:
                near |= np.abs(chances[:, 1] - threshold_probability(forest)) <= slack[:, 1]
        return np.asarray(near & (theirs >= 0) & (error[:, 0] > 0))

    def _difference(self, rows: Floats, row: int, said: str) -> Difference:
        shown = []
        for at, feature in enumerate(self._features[:_VALUES_SHOWN]):
            (value,) = self._raw(at, rows[row : row + 1, at]).tolist()
            spelt = spell_number(value, feature.type) if isinstance(value, float) else repr(value)
            shown.append(f"{spell_name(feature.name)}={spelt}")
        shown += ["more"] * (len(self._features) > _VALUES_SHOWN)
        return Difference(row, f"at {listed(shown)}, {self._library.name} {said}")

    def _raw(self, feature: int, values: Floats) -> npt.NDArray[Any]:
        of_codes = self._values[feature]
        return values if of_codes is None else of_codes.take(values.astype(np.intp), mode="clip")

    def _in_domain(self, feature: int, values: Floats) -> Mask:
        raw = self._raw(feature, values)
        fine = ~(np.abs(values) > _LARGEST)
        if self._values[feature] is None or len(self._columns[feature]) == 1:
            with np.errstate(all="ignore"):
                for column in self._columns[feature]:
                    fine &= ~(np.abs(column.forward(raw)) > _LARGEST)
        return np.asarray(fine)

    @cached_property
    def _unusual(self) -> list[tuple[Floats, bool]]:
        """By feature, its missing and unseen values, and whether the library takes them.

        Only a trial shows that: any step of a pipeline may refuse a NaN.
        """
        unusual, usual = [], np.zeros(len(self._features))
        for at, (feature, columns) in enumerate(zip(self._features, self._columns, strict=True)):
            if feature.categories:
                odd = np.array(feature.categories.codes[len(feature.categories.values) :], float)
            else:
                odd = np.full(int(feature.type.floating), np.nan)
                tries = np.array([*known_values(columns), 1, 0, feature.type.highest], float)
                usual[at] = tries[self._in_domain(at, tries).argmax()]
            unusual.append(odd)

        def takes(features: Sequence[int]) -> bool:
            rows = np.tile(usual, (2, 1))
            for at in features:
                rows[:, at] = np.resize(unusual[at], 2)
            return self.takes(rows)

        tried = [at for at, odd in enumerate(unusual) if len(odd)]
        taken = tried if takes(tried) else [at for at in tried if takes([at])]
        return [(odd, at in taken) for at, odd in enumerate(unusual)]

    def _answers(self, rows: Floats, run: Runner) -> Answers:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return run(self._table(rows))

    def _table(self, rows: Floats) -> Any:
        """The rows as the library takes them."""
        cells = [
            _cells(self._raw(at, rows[:, at]), columns, self._kind)
            for at, columns in enumerate(self._columns)
        ]
        if "sparse" in (self._kind or ""):
            from scipy.sparse import csr_matrix

            # Every cell is there, so that none is taken for a missing one.
            return csr_matrix((np.column_stack(cells).ravel(), np.nonzero(np.ones(rows.shape))))
        names, kinds = self._library.names, {str(column.dtype) for column in cells}
        if names is None and (kinds == {"float32"} or not kinds & {"float32", "category"}):
            return np.column_stack(cells)
        import pandas as pd

        if names is not None and kinds in ({"float32"}, {"float64"}):
            return pd.DataFrame(np.column_stack(cells), columns=list(names), copy=False)
        series = [pd.Series(column, dtype=column.dtype) for column in cells]
        return pd.concat(series, axis=1, keys=range(len(cells)) if names is None else list(names))


def _errors(ensemble: Ensemble, scores: Scores, forest: Forest, rows: Floats) -> Floats:
    """A column of bounds on how far each row's totals may be from the library's.

    A member's stages magnify its error more on some rows than on others.
    """
    sums = Predictor(forest).sums(rows) if ensemble.members else None
    levels = {group.number: level for level, group in enumerate(forest.groups)}

    def errors(ensemble: Ensemble, scores: Scores, holder: Group) -> Floats:
        exact = ensemble.counts_exactly and scores.scale == 1
        found = np.full((len(rows), 1), 0.0 if exact else scores.error)
        if sums is None or len(holder.groups) != len(ensemble.members):
            return found
        for member, rounded, number in zip(ensemble.members, scores.members, holder.groups):  # noqa: B905
            centre = sums[levels[number]] / rounded.scores.scale
            error = errors(member.ensemble, rounded.scores, forest.groups[levels[number]])
            low, high = centre - error, centre + error
            for stage, tolerance in zip(member.stages, rounded.tolerances, strict=True):
                low, high = stage.bounds(low, high, member.ensemble.roundoff)
                low, high = low - tolerance, high + tolerance
            found += (high - low).max(axis=1, keepdims=True) * member.weight
        return found

    return errors(ensemble, scores, forest.top_level)


def _cells(values: npt.NDArray[Any], columns: Sequence[Column], kind: RowKind | None) -> Any:
    for vocabulary in sorted(vocabularies(columns), key=lambda each: not each.framed)[:1]:
        return vocabulary.column_of(values.tolist())
    stated = (column.steps[:1] == (GIVEN_AS_FLOAT32,) for column in columns)
    narrow = kind.endswith("32") if kind else any(stated)
    return values.astype(np.float32 if narrow else np.float64)


def _numbers(scores: Floats) -> str:
    return " ".join(f"{score:.9g}" for score in np.ravel(scores)[:_VALUES_SHOWN])
