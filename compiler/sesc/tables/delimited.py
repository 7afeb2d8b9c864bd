"""Reads delimited text: finds the separator and the header, then gathers the columns."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from sesc.diagnostics import Errors, Place, SescError
from sesc.tables.table import JOINT, Table, loosely

_SEPARATORS = ",;\t|"
_ROWS_SEARCHED = 50
_CELLS_A_BATCH = 200_000


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_delimited(file: str, data: bytes, expected: Sequence[str]) -> Table:
    """The table under the row that holds most of the `expected` names."""
    _check_text(file, data)
    separator, header = _find_header(file, data, {loosely(name) for name in expected})
    names = [name.strip() for name in header.cells]
    # numpy.savetxt writes its header as a comment.
    if names[0].startswith("# ") and names[0] not in expected:
        names[0] = names[0][2:]
    while not names[-1]:
        names.pop()
    lines, columns = _gather(file, _rows(file, data, separator, header.line), len(names))
    return Table(file, tuple(names), columns, lines, header.line, separator)


def _check_text(file: str, data: bytes) -> None:
    try:
        data.decode()
        fault = data.find(JOINT.encode())
    except UnicodeDecodeError as error:
        fault = error.start
    if fault >= 0:
        raise SescError(
            "this is not UTF-8 text",
            Place(file, data.count(b"\n", 0, fault) + 1),
            "save the table as CSV in UTF-8",
        )


def _rows(
    file: str, data: bytes, separator: str, after: int = 0, strict: bool = True
) -> Iterator[Row]:
    """The rows that hold anything and start below line `after`."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    skipped = max(after - 1, 0)
    reader = csv.reader(
        islice(text, skipped, None), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = skipped + 1
    try:
        for cells in reader:
            if line > after and any(map(str.strip, cells)):
                yield Row(line, cells)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise SescError(
            f"this row cannot be read: {error}",
            Place(file, line),
            'close each quotation, and write a quotation mark inside one as ""',
        ) from None


def _find_header(file: str, data: bytes, expected: set[str]) -> tuple[str, Row]:
    """The first of the rows that look most like a header, under any separator."""
    candidates = []
    for separator in _SEPARATORS:
        rows: list[Row] = []
        with suppress(SescError):
            rows.extend(islice(_rows(file, data, separator, strict=False), _ROWS_SEARCHED))
        widths = Counter(len(row.cells) for row in rows)
        usual = max(widths, key=lambda width: (widths[width], width), default=0)
        for row in rows:
            words = [cell for cell in row.cells if re.search(r"[^-+.,\d\s]", cell)]
            known = len(expected.intersection(map(loosely, words or row.cells)))
            if not words and known < len(expected):
                known = 0
            full = 2 * len(words) >= usual
            likeness = known, full and len(words) > 1, full, len(row.cells) == usual
            candidates.append((likeness, -row.line, separator, row))
    if not candidates:
        raise SescError("this file holds no table", Place(file))
    return max(candidates, key=lambda candidate: candidate[:2])[2:]


def _gather(file: str, rows: Iterator[Row], width: int) -> tuple[Sequence[int], tuple[str, ...]]:
    lines = array("q")
    pieces: list[list[str]] = [[] for _ in range(width)]
    with Errors() as errors:
        while batch := list(islice(rows, _CELLS_A_BATCH // width + 1)):
            flat: list[str] = []
            for line, cells in batch:
                if len(cells) != width:
                    if cells[0].startswith("#") and len(cells) < width:
                        continue
                    if len(cells) < width or any(map(str.strip, cells[width:])):
                        errors.add(
                            f"the header names {width} columns, but this row has {len(cells)}",
                            Place(file, line, min(width, len(cells)) + 1),
                        )
                        continue
                    del cells[width:]
                lines.append(line)
                flat += cells
            for column, piece in enumerate(pieces if flat else ()):
                piece.append(JOINT.join(flat[column::width]))
    return lines, tuple(JOINT.join(piece) for piece in pieces)
