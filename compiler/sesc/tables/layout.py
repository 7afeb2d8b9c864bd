"""Tells a table's title, header and samples apart, from its first rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from sesc.diagnostics import Place, Related, SescError
from sesc.tables.table import MISSING_WORDS, counts_up, loosely

_ROWS_SEARCHED, _CELLS_SEARCHED, _FEWEST_ROWS_SEARCHED = 100, 20_000, 12
# The separators that are more seldom part of a value than each of these is.
_LIKELIER_THAN = {" ": ",;|", ",": ";|\t", ";": "|\t"}
_NUMBER = re.compile(
    r"[-+\N{MINUS SIGN}]?(?:(?:[.,]?\d(?:[\d.,'\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]*\d)?"
    r"\.?)(?:e[-+]?\d+)?|inf(?:inity)?)|true|false",
    re.IGNORECASE,
)


class Row(NamedTuple):
    line: int
    cells: list[str]


class Layout(NamedTuple):
    """A table starts at `line`, with its header if it has `names`.

    `likeness` ranks the ways to cut one file into cells. `doubt` is why this one cannot be trusted.
    """

    line: int
    width: int
    names: tuple[str, ...] | None
    likeness: tuple[float, ...]
    doubt: SescError | None = None


def find_layout(
    file: str, rows: Iterable[Row], expected: Sequence[str], header: bool | None, cut_at: str = ""
) -> Layout | None:
    """The header is the row that holds most of the `expected` names. None if no row holds text."""
    first: list[Row] = []
    cells = 0
    for line, texts in rows:
        if any(stripped := [text.strip() for text in texts]):
            first.append(Row(line, stripped))
            cells += len(texts)
        enough = cells > _CELLS_SEARCHED and len(first) >= _FEWEST_ROWS_SEARCHED
        if enough or len(first) == _ROWS_SEARCHED:
            break
    return _Opening(file, first, expected, cut_at).layout(header) if first else None


def is_comment(cells: Sequence[str]) -> bool:
    """`# text` and `#text`, but not `#2,5`, which may be a sample that has lost a cell."""
    return bool(re.match(r"#+(\s|$)" if len(cells) > 1 else r"#(?!\S*\d\S*$)", cells[0]))


@lru_cache(_CELLS_SEARCHED)
def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_WORDS and not _NUMBER.fullmatch(cell)


class _Opening:
    """The first rows of a table, and what its columns usually hold."""

    def __init__(self, file: str, rows: list[Row], expected: Sequence[str], cut_at: str) -> None:
        self.cut_at = cut_at
        self.file, self.rows, self.expected = file, rows, {loosely(name) for name in expected}
        widths = Counter(len(row.cells) for row in rows if not is_comment(row.cells))
        self.width = max(widths, key=lambda width: (widths[width], width), default=1)
        self.body = [row.cells for row in rows if len(row.cells) == self.width]
        late = self.body[max(len(self.body) // 2, len(rows) == 1) :]
        self.numeric = [False] * self.width
        for column, cells in enumerate(zip(*late, strict=True)):
            filled = [cell for cell in cells if cell.lower() not in MISSING_WORDS]
            self.numeric[column] = 2 * sum(map(_is_word, filled)) < len(filled)

    def layout(self, header: bool | None) -> Layout:
        start = next((row for row in self.rows if not self._is_title(row)), self.rows[0])
        sample = next((row for row in self.rows if self._is_sample(row)), None)
        top, doubt = None if header is False else self._header(sample), None
        if top is None and header is not False:
            if header or self._names_by_number(start):
                top = start
            elif self._may_name_by_number(start):
                doubt = SescError(
                    "this row could be a header of numbers, or the first sample",
                    Place(self.file, start.line),
                    "say which, with --header or --no-header",
                    code="doubtful-header",
                )
        elif top and sample and sample.line < top.line and not header:
            doubt = SescError(
                "this row looks like a sample, but stands above the header",
                Place(self.file, sample.line),
                "move the header to the top, or say with --header that this is a title",
                code="doubtful-header",
                related=[Related("the header is here", Place(self.file, top.line))],
            )
        names = self._names(top) if top else None
        likeness = (
            self._known(top) if top else 0,
            top is None or self.width in (len(top.cells), len(names or ())),
            self.width > 1,
            any(self.numeric) and self._is_plainly_cut(top),
            sum(self.numeric) / self.width,
            len(self.body) / len(self.rows),
        )
        return Layout((top or start).line, len(names or ()) or self.width, names, likeness, doubt)

    def _is_plainly_cut(self, top: Row | None) -> bool:
        """Every row is as wide as the header, or as the first line, and none hides a separator."""
        below = (row.cells for row in self.rows if top is None or row.line > top.line)
        rows = [cells for cells in below if not is_comment(cells)]
        likelier = _LIKELIER_THAN.get(self.cut_at, "")

        def hides_one(cells: list[str]) -> bool:
            return any(mark in cell and _is_word(cell) for cell in cells for mark in likelier)

        return all(len(cells) == self.width for cells in rows) and not all(map(hides_one, rows))

    def _header(self, sample: Row | None) -> Row | None:
        def merit(row: Row) -> tuple[int, bool, bool, bool]:
            words = sum(map(_is_word, row.cells))
            full = 2 * words >= self.width
            return self._known(row), full and words > 1, full, len(row.cells) == self.width

        def may_head(row: Row) -> bool:
            if not any(map(_is_word, row.cells)) or self._is_sample(row):
                return False
            if self._known(row):
                return True
            above = sample is None or row.line < sample.line
            worded = all(not cell or _is_word(cell) for cell in row.cells)
            return above and (worded or self._heads_years(row)) and not self._is_title(row)

        return max(filter(may_head, self.rows), key=merit, default=None)

    def _known(self, row: Row) -> int:
        cells = {row.cells[0].removeprefix("# "), *row.cells} if self.expected else ()
        return len(self.expected.intersection(map(loosely, cells)))

    def _is_title(self, row: Row) -> bool:
        if is_comment(row.cells):
            return True
        # A spreadsheet pads a title with empty cells, up to the width of the table.
        alone = _is_word(row.cells[0]) and not any(row.cells[1:]) and self.width > 1
        return alone and (len(row.cells) != self.width or not self._recurs(row, 0))

    def _is_sample(self, row: Row) -> bool:
        if len(row.cells) != self.width or self._is_title(row):
            return False
        words = [column for column, cell in enumerate(row.cells) if _is_word(cell)]
        if any(self.numeric[column] for column in words) or self._heads_years(row):
            return False
        named = [column for column in words if loosely(row.cells[column]) in self.expected]
        if len(named) == len(self.expected) > 1 or not all(self._recurs(row, c) for c in named):
            return False
        numbers = any(cell and not _is_word(cell) for cell in row.cells)
        return numbers or 2 * sum(self._recurs(row, column) for column in words) >= len(words)

    def _heads_years(self, row: Row) -> bool:
        """Whether a row is like `country,2019,2020,2021`, and the last row is not."""

        def counts(cells: list[str]) -> bool:
            numbers = [cell for cell in cells if not _is_word(cell)]
            first = numbers[0] if 2 < len(numbers) < len(cells) else ""
            return first.isdecimal() and len(first) == 4 and counts_up(numbers, [int(first)])

        return counts(row.cells) and not counts(self.rows[-1].cells)

    def _recurs(self, row: Row, column: int) -> bool:
        return any(
            cells[column] == row.cells[column] and cells is not row.cells for cells in self.body
        )

    def _names_by_number(self, row: Row) -> bool:
        """pandas heads unnamed columns 0, 1, 2, and leaves the cell above its index empty."""
        known = self._known(row) == len(self.expected) > 0
        if known and (len(self.expected) > 1 or (self.width > 2 and counts_up(row.cells, [0]))):
            return True
        index = [cells[0] for cells in self.body[1:]]
        return (
            self.width > 2
            and not row.cells[0]
            and counts_up(row.cells[1:], [0])
            and len(set(index)) == len(index) > 0
            and all(map(str.isdecimal, index))
        )

    def _may_name_by_number(self, row: Row) -> bool:
        if self._known(row) == len(self.expected) > 0 and not any(map(_is_word, row.cells)):
            return True
        return self.width > 1 and counts_up(row.cells, [0])

    def _names(self, header: Row) -> tuple[str, ...]:
        names = list(header.cells)
        # numpy.savetxt writes its header as a comment.
        if names[0].startswith("# ") and loosely(names[0]) not in self.expected:
            names[0] = names[0][2:]
        # R's write.table and pandas' to_string put nothing above the rows' numbers or names.
        firsts = [cells[0] for cells in self.body]
        named = self.cut_at == " " and len(set(filter(_is_word, firsts))) == len(firsts)
        if len(names) == self.width - 1 and len(firsts) > 2 and (named or counts_up(firsts)):
            names.insert(0, "")
        while not names[-1]:
            names.pop()
        return tuple(names)
