"""Parses one sentence with one of the LALR grammars."""

import io
import json
import re
from collections import deque
from collections.abc import Container, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import lark
from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from sesc.diagnostics import SescError, Source, Span
from sesc.syntax.caching import read_once
from sesc.syntax.sentences import Sentence
from sesc.syntax.syntax_errors import Stop, syntax_error

_LETTER = re.compile(r"[^\W\d]")
_KEYWORD = re.compile(r"(?:\\b)?([A-Za-z' ]+)(?:\\b)?")
# In `x and add > 1`, the word that looked like the verb of a further action is a name.
_OTHERWISE = {"_FURTHER_ACTION": "AND"}
_MOST_READINGS = 200
_MOST_REREAD = 500_000


class _Failure(NamedTuple):
    """Where one reading of a sentence stopped, and the keywords before it that could be names."""

    position: int
    state: Any
    doubtful: list[int]


def parse_sentence(
    grammar: str,
    sentence: Sentence,
    common_mistakes: Mapping[str, str] | None = None,
    names: Container[str] = (),
) -> Tree[Token]:
    """Parse with `grammar/<grammar>.lark`. `common_mistakes` has hints, by their patterns.

    Keywords take any letter case. `names` are words that the file declares, such as `In`: where a
    name may stand they are names, unless they are spelt in lower case as the keyword is.
    """
    parser = _parser(grammar)
    result = _best_reading(parser, sentence.text, names)
    if isinstance(result, Tree):
        return result

    def parses(text: str) -> bool:
        return isinstance(_best_reading(parser, text, names), Tree)

    stop = Stop(result.position, _expected(result.state, parser), _keywords(parser), parses)
    raise syntax_error(sentence, stop, common_mistakes or {})


def continuations(grammar: str, text: str) -> list[str]:
    """What may follow the start of a sentence, as errors word it. Nothing, if it is no start."""
    parser = _parser(grammar)
    # No grammar has this character, so every reading stops at it.
    result = _best_reading(parser, f"{text}§", ())
    if isinstance(result, Tree) or result.position < len(text):
        return []
    return _expected(result.state, parser)


def span_of(token: Token, sentence: Sentence) -> Span:
    return sentence.part(token.start_pos or 0, token.end_pos or 0)


def unquote(token: Token, sentence: Sentence) -> str:
    """The text of a quoted string, whose escapes are JSON's."""
    try:
        return str(json.loads(token, strict=False))
    except json.JSONDecodeError:
        raise SescError(
            "this text has an unknown escape",
            span_of(token, sentence),
            r"write a backslash as \\",
            code="bad-quotation",
        ) from None


def quote(text: str) -> str:
    """A string as sentences write it: on one line, with nothing invisible in it."""
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _best_reading(parser: Lark, text: str, names: Container[str]) -> Tree[Token] | _Failure:
    """A keyword is read as a NAME where only that parses."""
    furthest: _Failure | None = None
    readings: deque[tuple[int, ...]] = deque([()])
    for _ in range(min(_MOST_READINGS, 4 + _MOST_REREAD // (len(text) + 1))):
        as_names = readings.pop()
        result = _read(parser, text, as_names, names)
        if isinstance(result, Tree):
            return result
        more = [(*as_names, at) for at in result.doubtful if at > max(as_names, default=-1)]
        if not furthest or result.position > furthest.position:
            furthest = result
            readings += more
        else:
            # What builds on a reading that got no further is tried last.
            readings.extendleft(reversed(more))
        if not readings:
            break
    assert furthest
    return furthest


def _read(
    parser: Lark, text: str, as_names: tuple[int, ...], names: Container[str]
) -> Tree[Token] | _Failure:
    reader: Any = parser.parse_interactive(text)
    state = reader.parser_state
    doubtful: list[int] = []
    try:
        for token in reader.lexer_thread.lex(state):
            if token.type in _OTHERWISE:
                if token.start_pos in as_names:
                    token.type = _OTHERWISE[token.type]
                else:
                    doubtful.append(token.start_pos)
            elif token.type != "NAME" and token.isalpha():
                if _LETTER.match(text, token.end_pos):
                    return _Failure(token.start_pos, reader, doubtful)
                if token.start_pos in as_names:
                    token.type = "NAME"
                elif "NAME" in reader.choices():
                    if token.value in names and not token.islower():
                        token.type = "NAME"
                    else:
                        doubtful.append(token.start_pos)
            state.feed_token(token)
        tree: Tree[Token] = reader.feed_eof()
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        return _Failure(len(text) if at_end else error.pos_in_stream or 0, reader, doubtful)
    return tree


@cache
def _parser(grammar: str) -> Lark:
    file = Source(str(files("sesc.grammar") / f"{grammar}.lark"), f"for Lark {lark.__version__}")
    return Lark.load(io.BytesIO(read_once(file, _tables)))


def _tables(grammar: Source) -> bytes:
    tables = io.BytesIO()
    Lark.open(grammar.name, parser="lalr").save(tables)
    return tables.getvalue()


def _keywords(parser: Lark) -> list[str]:
    described = (_describe(terminal.name, parser) for terminal in parser.terminals)
    return sorted({text.strip("'").lower() for text in described if text.startswith("'")})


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
    noun = terminal.rpartition("__")[2].strip("_").lower().replace("_", " ")
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
