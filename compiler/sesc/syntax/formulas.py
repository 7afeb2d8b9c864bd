"""Reads the formulas and queries within MetaSES sentences."""

from lark import Token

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
from sesc.syntax.parser import unquote
from sesc.syntax.reader import Reader, exact_number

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
    def on_number(self, *tokens: Token) -> Literal:
        span = self.span(*tokens)
        return Literal(exact_number("".join(tokens), span), span)

    on_signed = on_number

    def on_float(self, token: Token) -> Literal:
        return Literal(float(token.split()[1]), self.span(token))

    def on_text(self, token: Token) -> Literal:
        return Literal(unquote(token, self.sentence), self.span(token))

    def on_truth(self, token: Token) -> Literal:
        return Literal(token.lower() == "true", self.span(token))

    def on_list(self, *items: Formula | Token) -> Operation:
        marks = [item for item in items if isinstance(item, Token)]
        operands = tuple(item for item in items if not isinstance(item, Token))
        return Operation("list", operands, self.span(*marks))

    def on_row(self, *cells: Formula) -> Operation:
        return _operation("row", *cells)

    def on_minus(self, operand: Formula) -> Operation:
        return _operation("negative", operand)

    def on_adder(self, *tokens: Token) -> list[str]:
        return [token.lower() for token in tokens]

    on_multiplier = on_comparator = on_adder

    def on_arithmetic(self, left: Formula, words: list[str], right: Formula) -> Operation:
        return _operation(words[0], left, right)

    def on_compare(self, left: Formula, words: list[str], right: Formula) -> Operation:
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
