"""What the SES and PES readers share: walking a parse tree, and reading words and numbers."""

import re
from fractions import Fraction
from typing import Any

from lark import Token, Tree

from sesc.diagnostics import SescError, Span
from sesc.ir.formula import Name
from sesc.syntax.parser import parse_sentence, span_of
from sesc.syntax.sentences import Sentence

DEEPEST_FORMULA = 100
NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?(?P<exponent>[0-9]+))?")
_MOST_DIGITS = 1000


def exact_number(text: str, where: Span | None) -> int | Fraction:
    """A whole number as an int, and a decimal as the Fraction that it states."""
    match = NUMBER.fullmatch(text)
    if not match or len(text) > _MOST_DIGITS or int(match["exponent"] or 0) > _MOST_DIGITS:
        raise SescError(f"a number has at most {_MOST_DIGITS} digits", where)
    return int(text) if text.lstrip("+-").isdigit() else Fraction(text)


class Reader:
    """Builds IR from one sentence, bottom up, with a method for each rule of its grammar."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence

    def read(self, grammar: str) -> Any:
        return self._build(parse_sentence(grammar, self.sentence), 0)

    def _build(self, tree: Tree[Token], depth: int) -> Any:
        if depth > DEEPEST_FORMULA:
            raise SescError(
                f"this formula nests more than {DEEPEST_FORMULA} operations", self.sentence.span
            )
        children = [
            self._build(child, depth + 1) if isinstance(child, Tree) else child
            for child in tree.children
        ]
        return getattr(self, f"on_{tree.data}")(*children)

    def span(self, *tokens: Token) -> Span:
        return self.sentence.part(tokens[0].start_pos or 0, tokens[-1].end_pos or 0)

    def on_name(self, token: Token) -> Name:
        return Name(str(token), span_of(token, self.sentence))

    on_word = on_name

    def on_label(self, *tokens: Token) -> Name:
        return Name("-".join(tokens), self.span(*tokens))
