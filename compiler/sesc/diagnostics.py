"""Places in users' files, and the errors that point at them."""

import difflib
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

MOST_ERRORS = 20
_EXCERPT_WIDTH = 120
_MOST_CANDIDATES = 5000


@dataclass(frozen=True, eq=False)
class Source:
    """A named text."""

    name: str
    text: str = field(repr=False)

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            return cls(str(path), path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise SescError(
                "this is not UTF-8 text", Place(str(path), line), "save the file as UTF-8"
            ) from None

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]


class Place(NamedTuple):
    """A position in a file that has no text to quote, such as a cell of a table."""

    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Span(NamedTuple):
    """The characters from `start` up to `end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def place(self) -> Place:
        line = bisect_right(self.source.line_starts, self.start)
        return Place(self.source.name, line, self.start - self.source.line_starts[line - 1] + 1)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def excerpt(self) -> str:
        """The span's first line, with carets under the span."""
        starts, line = self.source.line_starts, self.place.line
        left = max(starts[line - 1], self.start - _EXCERPT_WIDTH * 2 // 3)
        right = min(starts[line] - 1, left + _EXCERPT_WIDTH)
        shown = "".join(c if c.isprintable() else " " for c in self.source.text[left:right])
        carets = "^" * max(1, min(self.end, right) - self.start)
        return f"  {shown}\n  {' ' * (self.start - left)}{carets}"

    def __str__(self) -> str:
        return str(self.place)


class Diagnostic(NamedTuple):
    """One complaint: its cause, its place, and what to do about it."""

    message: str
    where: Span | Place | None = None
    hint: str | None = None

    def render(self, severity: str = "error") -> str:
        lines = [f"{self.where or 'sesc'}: {severity}: {self.message}"]
        if isinstance(self.where, Span):
            lines.append(self.where.excerpt())
        if self.hint:
            lines.append(f"  {self.hint}")
        return "\n".join(lines)


class SescError(ValueError):
    """A bad model or a bad input file. It holds one diagnostic or several."""

    def __init__(
        self, message: str, where: Span | Place | None = None, hint: str | None = None
    ) -> None:
        super().__init__(message, where, hint)
        self.diagnostics = [Diagnostic(message, where, hint)]

    def __str__(self) -> str:
        return "\n".join(diagnostic.render() for diagnostic in self.diagnostics)


class UsageError(SescError):
    """A bad call: options that contradict each other or do not apply to the model."""


class SescWarning(UserWarning):
    """Something that the user should know, although the result is right."""


def warn(message: str, where: Span | Place | None = None, hint: str | None = None) -> None:
    warnings.warn(Diagnostic(message, where, hint).render("warning"), SescWarning, stacklevel=2)


class Errors:
    """Gathers errors so that one run reports several. As a context, it raises them on leaving."""

    def __init__(self) -> None:
        self.found: list[Diagnostic] = []

    def add(self, message: str, where: Span | Place | None = None, hint: str | None = None) -> None:
        self.extend([Diagnostic(message, where, hint)])

    def extend(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.found.extend(new for new in diagnostics if new not in self.found)
        if len(self.found) >= MOST_ERRORS:
            self.raise_any()

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Record an error that the block raises, and go on after the block."""
        try:
            yield
        except SescError as error:
            self.extend(error.diagnostics)

    def raise_any(self) -> None:
        if self.found:
            error = SescError(*self.found[0])
            error.diagnostics = self.found[:MOST_ERRORS]
            raise error from None

    def __enter__(self) -> "Errors":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, SescError) and self.found:
            self.extend(error.diagnostics)
        if error is None or isinstance(error, SescError):
            self.raise_any()


def did_you_mean(word: str, candidates: Iterable[str]) -> str | None:
    """A hint that names the candidate nearest to `word`, if one is near."""
    by_lower_case = {name.lower(): name for name in islice(candidates, _MOST_CANDIDATES)}
    near = difflib.get_close_matches(word.lower()[:100], by_lower_case, n=1)
    return f"did you mean '{by_lower_case[near[0]]}'?" if near else None


def counted(count: int, one: str, many: str | None = None) -> str:
    """A number with its noun: '1 tree', '2,000 trees'."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """Words as English lists them: 'a, b and c'."""
    *leading, last = [*words] or [""]
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last
