"""A table in memory, and how its columns are found by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy.typing as npt

from sesc.diagnostics import Errors, Place, did_you_mean, listed

# A column of text is one string, with this between its cells: a tenth of the memory of a list,
# and one regular expression can search all of it.
JOINT = "\0"
Column = str | npt.NDArray[Any]

_NAMES_SHOWN = 8


@dataclass(frozen=True)
class Table:
    """Named columns of equal length. `lines` holds the line on which each row starts."""

    file: str
    names: tuple[str, ...]
    columns: tuple[Column, ...]
    lines: Sequence[int]
    header_line: int = 1
    separator: str = ","
    named: bool = True

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int, column: int) -> Place:
        """Where a cell is. Both arguments count from 0; the place counts cells, not letters."""
        return Place(self.file, self.lines[row], column + 1)

    def header_place(self, column: int = 0) -> Place:
        return Place(self.file, self.header_line, column + 1)

    def cells(self, column: int) -> list[str]:
        """A column as text, without the space round each cell."""
        held = self.columns[column]
        if not isinstance(held, str):
            return [str(value) for value in held.tolist()]
        return [cell.strip() for cell in held.split(JOINT)] if self.lines else []

    def find(self, wanted: Sequence[str]) -> list[int]:
        """The column of each name. Case and spacing are forgiven where that leaves no doubt."""
        exact, loose = defaultdict(list), defaultdict(list)
        claimed = {name.strip() for name in wanted}
        for column, name in enumerate(self.names):
            exact[name].append(column)
            if name not in claimed:
                loose[loosely(name)].append(column)
        found: dict[int, str] = {}
        with Errors() as errors:
            for name in wanted:
                columns = exact[name.strip()] or loose[loosely(name)]
                if not columns:
                    spare = (other for other in self.names if other not in claimed)
                    hint = did_you_mean(name, spare) or f"the columns are {self.listing()}"
                    errors.add(f"there is no column {name!r}", self.header_place(), hint)
                elif len(columns) > 1:
                    errors.add(
                        f"columns {columns[0] + 1} and {columns[1] + 1} are both called {name!r}",
                        self.header_place(columns[1]),
                    )
                elif columns[0] in found:
                    errors.add(
                        f"this column could be {found[columns[0]]!r} or {name!r}",
                        self.header_place(columns[0]),
                    )
                else:
                    found[columns[0]] = name
        return list(found)

    def listing(self) -> str:
        """The first few names, for a message."""
        shown = [repr(name[:40]) for name in self.names[:_NAMES_SHOWN]]
        rest = len(self.names) - len(shown)
        return listed([*shown, f"{rest} more"] if rest else shown)


def loosely(name: str) -> str:
    """A name without what people vary when they retype it: case, spacing and Unicode form."""
    folded = unicodedata.normalize("NFKC", name).casefold().strip()
    return re.sub(r"(?<=\D)[\s_]+|[\s_]+(?=\D)|(?<=\w)-(?=[^\W\d])", "", folded)
