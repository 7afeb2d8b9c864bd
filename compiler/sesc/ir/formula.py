"""The formulas and queries that index a MetaSES's classes and restrict its couplings."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from sesc.diagnostics import Span
from sesc.ir.network import Argument

ANYTHING = "_"
"""The cell of a pattern that matches every value."""


class Name(NamedTuple):
    text: str
    span: Span


class Literal(NamedTuple):
    value: Argument
    span: Span


class Operation(NamedTuple):
    """`operator` is a symbol such as '+' or '<=', or: and, or, not, in, div, mod, row, list."""

    operator: str
    operands: "tuple[Formula, ...]"
    span: Span


Formula: TypeAlias = Name | Literal | Operation
Pattern: TypeAlias = tuple[Name | Literal, ...]


class Counting(NamedTuple):
    """`i in 1 to 3`"""

    name: Name
    low: Formula
    high: Formula


class Among(NamedTuple):
    """`(i, j) in Links`, over a relation or a list."""

    pattern: Pattern
    source: Formula


class Instances(NamedTuple):
    """`Synapse (i, j)`"""

    pattern: Pattern
    entity: Name


class Where(NamedTuple):
    condition: Formula


Step: TypeAlias = Counting | Among | Instances | Where
Query: TypeAlias = tuple[Step, ...]


def names_in(formulas: Iterable[Formula]) -> Iterator[Name]:
    for formula in formulas:
        if isinstance(formula, Name):
            yield formula
        elif isinstance(formula, Operation):
            yield from names_in(formula.operands)


def formulas_of(query: Query) -> Iterator[Formula]:
    for step in query:
        match step:
            case Counting() | Where():
                yield from step
            case Among(pattern, source):
                yield from (*pattern, source)
            case Instances(pattern, _):
                yield from pattern
