"""Reads a column of class labels, keeping whole numbers, booleans and text as what they are."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import SescError, warn
from sesc.tables.table import Table, loosely

Label = str | int | float | bool

_FEW_CLASSES = 100
# A leading zero makes a code, such as 007, rather than a number.
_WHOLE = r"[-+]?(?:0|[1-9][0-9]{0,17})"
_REAL = rf"{_WHOLE}(?:\.[0-9]+(?:e[-+][0-9]{{2}})?)?"


class Labels(NamedTuple):
    """The classes in scikit-learn's order, and the index of each row's class."""

    classes: tuple[Label, ...]
    indices: npt.NDArray[np.intp]


def read_labels(table: Table, column: int) -> Labels:
    cells = table.cells(column)
    spellings = list(dict.fromkeys(cells))
    for spelling in spellings:
        if spelling.lower() in ("", "nan"):
            raise SescError(
                f"this row has no label in column {table.names[column]!r}",
                table.place(cells.index(spelling), column),
                "give it one, or remove the row",
            )
    labels = typed_labels(spellings)
    classes = sorted(set(labels))
    _check_classes(table, column, cells, classes)
    position = {label: index for index, label in enumerate(classes)}
    index_of = {text: position[label] for text, label in zip(spellings, labels, strict=True)}
    return Labels(tuple(classes), np.array([index_of[cell] for cell in cells], np.intp))


def typed_labels(spellings: list[str]) -> Sequence[Label]:
    if all(text.lower() in ("true", "false") for text in spellings):
        return [text.lower() == "true" for text in spellings]
    if all(re.fullmatch(_WHOLE, text) for text in spellings):
        return [int(text) for text in spellings]
    if all(re.fullmatch(_REAL, text) for text in spellings):
        reals = [float(text) for text in spellings]
        # 1 and 1.0 are one class, but sections 1.1 and 1.10 are two.
        if len(set(reals)) == len(reals) or all(r.is_integer() and abs(r) < 2**53 for r in reals):
            return reals
    first: dict[str, str] = {}
    return [first.setdefault(unicodedata.normalize("NFC", text), text) for text in spellings]


def _check_classes(table: Table, column: int, cells: list[str], classes: list[Label]) -> None:
    fractional = any(isinstance(label, float) and not label.is_integer() for label in classes)
    if len(classes) > _FEW_CLASSES and (fractional or len(classes) > len(cells) / 2):
        raise SescError(
            f"column {table.names[column]!r} has {len(classes):,} different values in "
            f"{len(cells):,} rows, so it does not look like classes",
            table.header_place(column),
            "to estimate a number, fit a regressor in Python and give it to sesc.from_sklearn",
        )
    alike: dict[str, Label] = {}
    for label in classes:
        word = loosely(label).rstrip(".") if isinstance(label, str) else ""
        if len(word) > 1 and alike.setdefault(word, label) != label:
            warn(
                f"{alike[word]!r} and {label!r} are taken as two classes",
                table.place(cells.index(str(label)), column),
                "if they are one, spell them alike",
            )
            break
