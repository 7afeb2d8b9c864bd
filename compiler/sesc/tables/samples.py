"""Reads a table as a model's samples: to train on, or to run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sesc.diagnostics import Errors, Place, SescError, warn
from sesc.tables.files import positional_names, read_table
from sesc.tables.labels import Labels, read_labels
from sesc.tables.numbers import Floats, read_numbers
from sesc.tables.table import JOINT, Table, loosely

_USUAL_LABEL_NAMES = ("label", "class", "target")


@dataclass(frozen=True)
class Samples:
    """`values` has a row for each sample and a column for each name; NaN is a missing value."""

    names: tuple[str, ...]
    values: Floats
    table: Table
    columns: tuple[int, ...]

    def place(self, row: int, feature: int) -> Place:
        """Where `values[row, feature]` stands in the file."""
        return self.table.place(row, self.columns[feature])


class TrainingSet(NamedTuple):
    samples: Samples
    labels: Labels


def read_samples(path: Path, names: Sequence[str]) -> Samples:
    """The columns called `names`, in that order. Other columns are not read."""
    table = read_table(path, names)
    columns = _by_position(table, names) or table.find(names)
    return _samples(table, names, columns)


def read_training_set(path: Path, label: str, ignore: Sequence[str] = ()) -> TrainingSet:
    """The labels in column `label`, and every column that is not ignored as a feature."""
    table = read_table(path, [label, *ignore])
    label_column, *ignored = table.find([label, *ignore])
    columns = [c for c in _named_columns(table) if c != label_column and c not in ignored]
    if not columns or not len(table):
        lacking = "rows under its header" if columns else "column to use as a feature"
        raise SescError(f"this table has no {lacking}", table.header_place())
    for column, name in enumerate(table.names):
        if not name and any(table.cells(column)):
            warn("this column has no name, so it is not a feature", table.header_place(column))
    names = [table.names[column] for column in columns]
    with Errors() as errors:
        with errors.caught():
            table.find(names)
        with errors.caught():
            hint = "leave the cell empty if the value is missing, or drop the column with --ignore"
            samples = _samples(table, names, columns, hint)
        labels = read_labels(table, label_column)
    return TrainingSet(samples, labels)


def _samples(
    table: Table, names: Sequence[str], columns: Sequence[int], hint: str | None = None
) -> Samples:
    values = read_numbers(table, columns, hint)
    _refuse_totals(table, values)
    return Samples(tuple(names), values, table, tuple(columns))


def _named_columns(table: Table) -> list[int]:
    return [column for column, name in enumerate(table.names) if name]


def _by_position(table: Table, names: Sequence[str]) -> list[int] | None:
    """The columns in the file's order, where the file or the model has no names to match by."""
    if not table.named:
        if len(table.names) != len(names):
            raise SescError(
                f"this array has {len(table.names)} columns, but the model reads {len(names)}",
                table.header_place(),
            )
        return list(range(len(names)))
    present = {loosely(name): column for column, name in enumerate(table.names)}
    if any(loosely(name) in present for name in names):
        return None
    if all(re.fullmatch(r"[-+.,\d]*(e[-+]?\d+)?|nan", name, re.I) for name in table.names):
        raise SescError(
            "this table has no header",
            table.header_place(),
            f"add a first row that names the columns, such as {names[0]!r}",
        )
    if tuple(names) != positional_names(len(names)):
        return None
    # XGBoost and LightGBM have their own names for unnamed features.
    for stem in ("f", "column", "feature"):
        if all(f"{stem}{number}" in present for number in range(len(names))):
            return table.find([f"{stem}{number}" for number in range(len(names))])
    columns = [
        c for c in _named_columns(table) if loosely(table.names[c]) not in _USUAL_LABEL_NAMES
    ]
    if len(columns) != len(names):
        raise SescError(
            f"the model reads {len(names)} unnamed features, and it is not clear "
            f"which of {table.listing()} they are",
            table.header_place(),
            f"call the columns x0 to {names[-1]}, or keep only those, in the order of training",
        )
    warn(
        "the model's features have no names, so these columns are taken in their order",
        table.header_place(),
        f"call them x0 to {names[-1]} to match them by name",
    )
    return columns


def _refuse_totals(table: Table, values: Floats) -> None:
    """A spreadsheet's last row of sums would otherwise pass for a sample."""
    last = (text[text.rfind(JOINT) + 1 :] for text in table.columns if isinstance(text, str))
    if len(values) > 2 and any(re.match(r"\s*(grand )?(totals?|sum)\b", c, re.I) for c in last):
        with np.errstate(all="ignore"):
            sums = np.isclose(np.nansum(values[:-1], axis=0), values[-1], rtol=1e-3)
        if (sums | np.isnan(values[-1])).all():
            raise SescError(
                "this row holds totals, not a sample", table.place(len(table) - 1, 0), "remove it"
            )
