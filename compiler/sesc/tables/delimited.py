"""Reads delimited text, under whichever separator makes most sense of it."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from sesc.diagnostics import Place, SescError
from sesc.tables.layout import Row, find_layout
from sesc.tables.options import TableOptions
from sesc.tables.rows import gather
from sesc.tables.table import JOINT, Table

# A space stands for any run of spaces and tabs.
_SEPARATORS = ",;\t| "


def read_delimited(file: str, data: bytes, expected: Sequence[str], options: TableOptions) -> Table:
    _check_text(file, data)
    # Separators that the file lacks all cut it alike, so one of them is enough.
    lacking = [s for s in _SEPARATORS if s.encode() not in data and (s != " " or b"\t" not in data)]
    layouts = {
        each: layout
        for each in _SEPARATORS
        if each not in lacking[1:]
        if (layout := find_layout(file, _skimmed(data, each), expected, options.header, each))
    }
    if not layouts:
        raise SescError("this file holds no table", Place(file), code="empty-table")
    separator = max(layouts, key=lambda separator: layouts[separator].likeness)
    layout = layouts[separator]
    return gather(file, _rows(file, data, separator, layout.line), layout, options, separator)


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
            code="not-utf8",
        )


def _skimmed(data: bytes, separator: str) -> Iterator[Row]:
    """The rows up to the first that cannot be read: this may be the wrong separator."""
    with suppress(SescError):
        yield from _rows("", data, separator, strict=False)


def _rows(
    file: str, data: bytes, separator: str, start: int = 1, strict: bool = True
) -> Iterator[Row]:
    """The rows from line `start` on."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    lines: Iterator[str] = islice(text, start - 1, None)
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    else:
        lines = (line if line.strip(" \r\n") else "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = start
    try:
        for cells in reader:
            if separator == " " and cells[:1] == ["#"]:
                # Only a header that is written as a comment has cells.
                end = len(cells) if strict and line > start else 2
                cells[:end] = [" ".join(cells[:end])]
            yield Row(line, cells)
            line = start + reader.line_num
    except csv.Error as error:
        raise SescError(
            f"this row cannot be read: {error}",
            Place(file, line),
            'close each quotation, and write a quotation mark inside one as ""',
            code="unreadable-table",
        ) from None
