"""Parses one sentence with one of the LALR grammars, and explains what does not parse."""

import json
import re
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from sesc.diagnostics import SescError, Span, did_you_mean, listed
from sesc.syntax.sentences import Sentence
from sesc_sim.files import cache_folder

_WORD = re.compile(r"\w+|\S")
_KEYWORD = re.compile(r"(?:\\b)?([A-Za-z' ]+)(?:\\b)?")
_MOST_EXPECTED = 8


def parse_sentence(grammar: str, sentence: Sentence) -> Tree[Token]:
    """Parse with `grammar/<grammar>.lark`."""
    parser = _parser(grammar)
    try:
        return parser.parse(sentence.text)
    except UnexpectedInput as error:
        raise _explain(error, parser, sentence) from None


def span_of(token: Token, sentence: Sentence) -> Span:
    return sentence.part(token.start_pos or 0, token.end_pos or 0)


def unquote(token: Token, sentence: Sentence) -> str:
    """The text of a quoted string, whose escapes are JSON's."""
    try:
        return str(json.loads(token, strict=False))
    except json.JSONDecodeError:
        raise SescError(
            "this text has an unknown escape", span_of(token, sentence), r"write a backslash as \\"
        ) from None


def quote(text: str) -> str:
    """A string as sentences write it: on one line, with nothing invisible in it."""
    return json.dumps(text, ensure_ascii=not text.isprintable())


@cache
def _parser(grammar: str) -> Lark:
    # Building the tables takes longer than compiling a small model, so Lark caches them.
    folder = cache_folder("grammars")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    path = files("sesc.grammar") / f"{grammar}.lark"
    return Lark.open(str(path), parser="lalr", cache=str(folder / grammar))


def _explain(error: Any, parser: Lark, sentence: Sentence) -> SescError:
    at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
    found = None if at_end else _WORD.search(sentence.text, error.pos_in_stream)
    names = getattr(error, "accepts", None) or getattr(error, "allowed", None) or error.expected
    expected = sorted({_describe(name, parser) for name in names})
    shown = expected if len(expected) <= _MOST_EXPECTED else [*expected[:_MOST_EXPECTED], "more"]
    hint = f"expected {listed(shown, 'or')}"
    if not found:
        end = len(sentence.text)
        return SescError("the sentence ends too soon", sentence.part(end, end + 1), hint)
    keywords = [word.strip("'") for word in expected if word.startswith("'")]
    return SescError(
        f"unexpected {found[0][:40]!r} in this sentence",
        sentence.part(*found.span()),
        did_you_mean(found[0], keywords) or hint,
    )


def _describe(terminal: str, parser: Lark) -> str:
    if terminal in ("$END", "<END-OF-FILE>"):
        return "'!'"
    pattern = parser.get_terminal(terminal).pattern
    if pattern.type == "str":
        return f"'{pattern.value}'"
    if keyword := _KEYWORD.fullmatch(pattern.value):
        return f"'{keyword[1]}'"
    noun = terminal.strip("_").lower().replace("_", " ")
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
