"""Many patterns to one automaton, with each error placed in its pattern."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sesc.automata.ir import (
    MOST_PATTERNS,
    MOST_STATES,
    MOST_TRANSITIONS,
    Automaton,
    Pattern,
    joined,
)
from sesc.automata.lines import read_lines
from sesc.automata.reduction import reduce
from sesc.automata.regex.expansion import Expansion, expand
from sesc.automata.regex.program import Refusal, program_of, sre_parser
from sesc.diagnostics import Errors, Place, SescError, Source, Span, warn


class Regex(NamedTuple):
    """A pattern's bytes, and where its text stands."""

    pattern: bytes
    span: Span

    @classmethod
    def given(cls, pattern: str | bytes, number: int) -> "Regex":
        """A pattern that stands in no file. Text means its UTF-8."""
        data = pattern.encode(errors="surrogateescape") if isinstance(pattern, str) else pattern
        text = _shown(data)
        return cls(data, Span(Source(f"<pattern {number}>", text), 0, len(text)))

    def part(self, start: int, end: int) -> Span:
        left, right = (self.span.start + len(_shown(self.pattern[:at])) for at in (start, end))
        return Span(self.span.source, left, right)


def read_patterns(path: Path) -> list[Regex]:
    """One pattern a line. Empty lines are skipped, and blanks belong to the pattern."""
    lines = read_lines(path)
    source = Source(str(path), "\n".join(map(_shown, lines)))
    starts = source.line_starts
    found = [
        Regex(line, Span(source, starts[at], starts[at + 1] - 1))
        for at, line in enumerate(lines)
        if line
    ]
    if not found:
        raise SescError("this file holds no pattern", Place(str(path)))
    if not all(lines[: len(found)]):
        where = Place(str(path), lines.index(b"") + 1)
        hint = "write (?:) for the pattern that matches the empty string"
        warn("an empty line is no pattern, and gets no number", where, hint)
    return found


def automaton_of(name: str, regexes: Sequence[Regex], search: bool, flags: int = 0) -> Automaton:
    """Pattern i accepts what `re.fullmatch` would, or with `search` what `re.search` would."""
    if len(regexes) > MOST_PATTERNS:
        where = regexes[MOST_PATTERNS].span
        raise SescError(f"an acceptor has at most {MOST_PATTERNS:,} patterns", where)
    transitions: list[tuple[int, int, int]] = []
    starts, patterns = [], []
    past: list[int] = []
    size = 0
    with Errors() as errors:
        for regex in regexes:
            with errors.caught():
                one = _expand(regex, search, flags)
                transitions += [(size + s, size + t, symbols) for s, t, symbols in one.transitions]
                starts.append(size)
                accepting = frozenset(size + state for state in one.accepting)
                patterns.append(Pattern(accepting, regex.pattern.decode(errors="backslashreplace")))
                past += [size + state for state in one.past]
                size += one.size
            if size > MOST_STATES or len(transitions) > MOST_TRANSITIONS:
                limit = f"{MOST_STATES:,} states or {MOST_TRANSITIONS:,} transitions"
                raise SescError(f"the patterns up to here need more than {limit}", regex.span)
    names = tuple(f"s{state}" for state in range(size))
    marked = frozenset(past) if search else None
    return reduce(
        Automaton(name, names, joined(transitions), frozenset(starts), tuple(patterns), marked)
    )


def _expand(regex: Regex, search: bool, flags: int) -> Expansion:
    try:
        with warnings.catch_warnings(record=True, action="always") as remarks:
            tree = sre_parser.parse(regex.pattern, flags)
        for remark in remarks:
            warn(f"Python's re says: {remark.message}", regex.span)
        return expand(program_of(tree, search))
    except re.error as error:
        where = regex.span if error.pos is None else regex.part(error.pos, error.pos + 1)
        raise SescError(error.msg, where) from None
    except (OverflowError, ValueError) as error:
        raise SescError(str(error), regex.span) from None
    except RecursionError:
        raise SescError("this pattern is nested too deeply", regex.span) from None
    except Refusal as refusal:
        raise SescError(str(refusal), _locate(regex, refusal.construct, flags)) from None


def _locate(regex: Regex, construct: bytes | None, flags: int) -> Span:
    """The first text like `construct` that is not escaped, in a class or in a comment.

    Python's tree has no positions. Its parser does place errors, so one is put at each candidate:
    it is found only where the candidate is syntax.
    """
    for candidate in re.finditer(construct or rb"(?!)", regex.pattern):
        try:
            with warnings.catch_warnings(action="ignore"):
                sre_parser.parse(regex.pattern[: candidate.start()] + b"(?~", flags)
        except re.error as error:
            if "unknown extension" in error.msg:
                return regex.part(*candidate.span())
    return regex.span


def _shown(data: bytes) -> str:
    return data.decode(errors="replace")
