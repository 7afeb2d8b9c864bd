"""Reads the formulas and queries within MetaSES sentences."""

from typing import Any

from sesc.diagnostics import SescError, Span
from sesc.ir.formula import (
    Among,
    Counting,
    Formula,
    Instances,
    Literal,
    Name,
    Operation,
    Pattern,
    Query,
    Where,
)
from sesc.syntax.reader import Reader, exact_number, joined, quoted_text

_COMPARISONS = {
    "is": "=",
    "is in": "in",
    "is less than": "<",
    "is more than": ">",
    "is greater than": ">",
    "is at most": "<=",
    "is at least": ">=",
}


def _operation(operator: str, *operands: Formula) -> Operation:
    first, last = operands[0].span, operands[-1].span
    return Operation(operator, operands, Span(first.source, first.start, last.end))


class FormulaReader(Reader):
    def on_number(self, *words: Name) -> Literal:
        text, span = joined(words)
        return Literal(exact_number(text, span), span)

    on_signed = on_number

    def on_float(self, word: Name) -> Literal:
        return Literal(float(word.text.split()[1]), word.span)

    def on_text(self, word: Name) -> Literal:
        return Literal(quoted_text(word), word.span)

    def on_truth(self, word: Name) -> Literal:
        return Literal(word.text.lower() == "true", word.span)

    def on_list(self, opening: Name, items: tuple[Formula, ...] | None, closing: Name) -> Operation:
        return Operation("list", items or (), joined([opening, closing]).span)

    def on_items(self, *items: Any) -> tuple[Any, ...]:
        return items

    def on_row(self, *cells: Formula) -> Operation:
        return _operation("row", *cells)

    def on_minus(self, operand: Formula) -> Operation:
        return _operation("negative", operand)

    def on_adder(self, *words: Name) -> list[str]:
        return [word.text.lower() for word in words]

    on_multiplier = on_comparator = on_adder

    def on_arithmetic(self, left: Formula, words: list[str], right: Formula) -> Operation:
        return _operation(words[0], left, right)

    def on_compare(self, left: Formula, words: list[str], right: Formula) -> Operation:
        words = ["is", "not"] if words == ["!="] else words
        phrase = " ".join(word for word in words if word != "not")
        comparison = _operation(_COMPARISONS.get(phrase, phrase), left, right)
        return _operation("not", comparison) if "not" in words else comparison

    def on_untrue(self, operand: Formula) -> Operation:
        return _operation("not", operand)

    def on_both(self, left: Formula, right: Formula) -> Operation:
        return _operation("and", left, right)

    def on_either(self, left: Formula, right: Formula) -> Operation:
        return _operation("or", left, right)

    def on_pattern_row(self, *cells: Name | Literal) -> Pattern:
        return cells

    def on_patterns(self, *patterns: Name | Pattern) -> list[Pattern]:
        return [(pattern,) if isinstance(pattern, Name) else pattern for pattern in patterns]

    def on_counting(self, patterns: list[Pattern], low: Formula, high: Formula) -> Query:
        return tuple(Counting(name, low, high) for name in self.plain_names(patterns))

    def on_among(self, patterns: list[Pattern], source: Formula) -> Query:
        return tuple(Among(pattern, source) for pattern in patterns)

    def on_instances(self, entity: Name, pattern: Pattern) -> Query:
        return (Instances(pattern, entity),)

    def on_where(self, condition: Formula) -> Query:
        return (Where(condition),)

    def on_query(self, *queries: Query) -> Query:
        return tuple(step for query in queries for step in query)

    def plain_names(self, patterns: list[Pattern]) -> tuple[Name, ...]:
        names = []
        for cell in (cell for pattern in patterns for cell in pattern):
            if not isinstance(cell, Name):
                raise SescError("an index needs a name here, not a value", cell.span)
            names.append(cell)
        return tuple(names)
