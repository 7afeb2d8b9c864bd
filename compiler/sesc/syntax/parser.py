"""Parses one sentence with one of the LALR grammars, and explains what does not parse."""

import hashlib
import io
import json
import re
import sys
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import lark
from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from sesc.diagnostics import SescError, Span, did_you_mean, listed
from sesc.syntax.sentences import Sentence
from sesc_sim.files import cache_folder, write_atomically

_WORD = re.compile(r"\w+|\S")
_LETTER = re.compile(r"[^\W\d]")
_KEYWORD = re.compile(r"(?:\\b)?([A-Za-z' ]+)(?:\\b)?")
_IMPORT = re.compile(r"^%import \.(\w+)", re.MULTILINE)
_MOST_EXPECTED = 12
_MOST_READINGS = 200
_MOST_REREAD = 500_000


class _Failure(NamedTuple):
    """Where one reading of a sentence stopped, and the keywords before it that could be names."""

    position: int
    state: Any
    doubtful: list[int]


def parse_sentence(grammar: str, sentence: Sentence) -> Tree[Token]:
    """Parse with `grammar/<grammar>.lark`. A keyword is read as a NAME where only that parses."""
    parser = _parser(grammar)
    failures: list[_Failure] = []
    readings: list[tuple[int, ...]] = [()]
    most = min(_MOST_READINGS, 4 + _MOST_REREAD // (len(sentence.text) + 1))
    while readings and len(failures) < most:
        as_names = readings.pop()
        result = _read(parser, sentence.text, as_names)
        if isinstance(result, Tree):
            return result
        failures.append(result)
        readings += [(*as_names, at) for at in result.doubtful if at > max(as_names, default=-1)]
    raise _explain(max(failures, key=lambda failure: failure.position), parser, sentence)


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


def _read(parser: Lark, text: str, as_names: tuple[int, ...]) -> Tree[Token] | _Failure:
    reader: Any = parser.parse_interactive(text)
    state = reader.parser_state
    doubtful: list[int] = []
    try:
        for token in reader.lexer_thread.lex(state):
            if token.type != "NAME" and token.isalpha():
                if _LETTER.match(text, token.end_pos):
                    return _Failure(token.start_pos, reader, doubtful)
                if token.start_pos in as_names:
                    token.type = "NAME"
                elif "NAME" in reader.choices():
                    doubtful.append(token.start_pos)
            state.feed_token(token)
        tree: Tree[Token] = reader.feed_eof()
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        return _Failure(len(text) if at_end else error.pos_in_stream or 0, reader, doubtful)
    return tree


@cache
def _parser(grammar: str) -> Lark:
    """Building the tables takes longer than compiling a small model, so they are cached."""
    stamp = hashlib.sha256(f"{lark.__version__}{sys.version}{_text(grammar)}".encode()).digest()
    cached = cache_folder("grammars") / f"{grammar}.tables"
    # A missing or damaged cache is rebuilt, and unpickling can fail in any way.
    with suppress(Exception), cached.open("rb") as saved:
        if saved.read(len(stamp)) == stamp:
            return Lark.load(saved)
    parser = Lark.open(str(files("sesc.grammar") / f"{grammar}.lark"), parser="lalr")
    tables = io.BytesIO()
    parser.save(tables)
    with suppress(OSError):
        write_atomically(cached, stamp + tables.getvalue())
    return parser


def _text(grammar: str) -> str:
    """A grammar and those that it imports."""
    text = (files("sesc.grammar") / f"{grammar}.lark").read_text(encoding="utf-8")
    return text + "".join(map(_text, _IMPORT.findall(text)))


def _explain(failure: _Failure, parser: Lark, sentence: Sentence) -> SescError:
    expected = _expected(failure.state, parser)
    shown = expected if len(expected) <= _MOST_EXPECTED else [*expected[:_MOST_EXPECTED], "more"]
    hint = f"expected {listed(shown, 'or')}"
    found = _WORD.search(sentence.text, failure.position)
    if not found:
        end = len(sentence.text)
        return SescError("the sentence ends too soon", sentence.part(end, end + 1), hint)
    near = _near_keyword(found[0], expected)
    before = sentence.text[: found.start()]
    if not near and before.strip().isalpha():
        # A misspelt opening word passes for a name, so the fault shows one word later.
        first = _WORD.search(before)
        openings = _expected(parser.parse_interactive(""), parser)
        if first and (near := _near_keyword(first[0], openings)):
            found = first
    if "'!'" in expected and "\n" in before[len(before.rstrip()) :]:
        near = "is a '!' missing before it?"
    return SescError(
        f"unexpected {found[0][:40]!r} in this sentence", sentence.part(*found.span()), near or hint
    )


def _near_keyword(word: str, expected: list[str]) -> str | None:
    keywords = [text.strip("'") for text in expected if text.startswith("'")]
    if word.lower() in keywords:
        return None
    return did_you_mean(word, (keyword for keyword in keywords if len(keyword) > 1))


def _expected(reader: Any, parser: Lark) -> list[str]:
    return sorted({_describe(name, parser) for name in reader.accepts()})


def _describe(terminal: str, parser: Lark) -> str:
    if terminal == "$END":
        return "'!'"
    pattern = parser.get_terminal(terminal).pattern
    if pattern.type == "str":
        return f"'{pattern.value}'"
    if keyword := _KEYWORD.fullmatch(pattern.value):
        return f"'{keyword[1]}'"
    noun = terminal.strip("_").lower().replace("_", " ")
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
