"""How names, labels and numbers are spelt in a forest's sentences, read and written."""

import math
import re
import struct
import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import numpy.typing as npt
from lark import Token

from sesc.diagnostics import SescError, listed
from sesc.forest.ir import Label
from sesc.forest.types import Floats, InputType
from sesc.syntax.parser import quote, span_of, unquote
from sesc.syntax.sentences import Sentence

_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_WHOLE = re.compile(r"[-+]?\d{1,400}")
_NUMBER = re.compile(r"[-+.\d]|infinity$", re.IGNORECASE)
_JOINING_WORDS = ("and", "or", "as", "is", "then", "whether")
_COLUMNS = 100
_FLOAT32 = struct.Struct("f")


class Words:
    """Reads the words of one sentence, and blames them."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence

    def error(self, message: str, word: str, hint: str | None = None, *, code: str) -> SescError:
        return SescError(message, span_of(self._token(word), self.sentence), hint, code=code)

    def name(self, word: str) -> str:
        return unquote(self._token(word), self.sentence) if word[0] == '"' else str(word)

    def label(self, word: str) -> Label:
        if word.lower() in ("true", "false"):
            return word.lower() == "true"
        if _WHOLE.fullmatch(word):
            return int(word)
        return float(word) if _NUMBER.match(word) else self.name(word)

    def category(self, word: str) -> object:
        """A value, or a key for 'missing' or 'other' that no value equals."""
        return (word.lower(),) if word.lower() in ("missing", "other") else self.label(word)

    def whole(self, word: str, hint: str | None = None) -> int:
        if not _WHOLE.fullmatch(word):
            message = f"expected a whole number, not {word[:40]}"
            raise self.error(message, word, hint, code="forest-number-not-whole")
        return int(word)

    def bound(self, word: str, kind: InputType, upper: bool) -> float:
        """An end of a range. A float reads as the type's nearest, as an input spelt so would."""
        exact = float(word)
        if not kind.floating:
            return float(kind.floor(exact) if upper else -kind.floor(-exact)) + 0.0
        value = float(kind.nearest(exact))
        if math.isinf(value) and "inf" not in word.lower():
            message = f"{word[:40]} is beyond the range of {kind}"
            raise self.error(message, word, code="forest-number-out-of-range")
        return value + 0.0

    def _token(self, word: str) -> Token:
        if isinstance(word, Token):
            return word
        found = list(re.finditer(rf"(?<![\w.]){re.escape(word)}(?!\w)", self.sentence.text))
        start = found[-1].start() if found else 0
        return Token("WORD", word, start_pos=start, end_pos=start + len(word))


@lru_cache(4096)
def spell_name(name: str) -> str:
    plain = _PLAIN_NAME.fullmatch(name) and name.lower() not in _JOINING_WORDS
    return name if plain else quote(name)


def spell_label(label: Label) -> str:
    if isinstance(label, str):
        return quote(label)
    return str(label).lower().replace("inf", "infinity")


def spell_number(value: float, kind: InputType | None = None) -> str:
    """The shortest text that reads back as `value`."""
    if math.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    if kind and kind.floating and kind.width == 32:
        short = kind.shortest(value)
        value = short if _FLOAT32.unpack(_FLOAT32.pack(short))[0] == value else value
    return repr(float(value) + 0.0).removesuffix(".0")


def spell_each(values: Floats, narrow: npt.NDArray[np.bool_]) -> list[str]:
    """`spell_number` of many values, of which the `narrow` are float32."""
    exact, values = values[narrow].astype(np.float32), values + 0.0
    short = np.array([*map(float, exact.astype(str).tolist())])
    with np.errstate(over="ignore"):
        values[narrow] = np.where(short.astype(np.float32) == exact, short + 0.0, values[narrow])
    spelt = (repr(value).removesuffix(".0") for value in values.tolist())
    return [f"{text}inity" if text[-1] == "f" else text for text in spelt]


def spell_numbers(numbers: Iterable[str]) -> str:
    lines = textwrap.wrap(" ".join(numbers), _COLUMNS - 20, break_on_hyphens=False)
    return "[" + "\n     ".join(lines) + "]"


def long_list(words: Sequence[str], conjunction: str = "and") -> str:
    """An English list, with line breaks between its words."""
    spaced: list[str] = []
    used = 20
    for word in words:
        used += len(word) + 2
        if used > _COLUMNS and spaced:
            word, used = f"\n  {word}", len(word) + 2
        spaced.append(word)
    return listed(spaced, conjunction).replace(" \n", "\n")
