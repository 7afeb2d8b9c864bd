"""Cuts a text into sentences, so that each is parsed alone and one mistake hides no other."""

import re
from typing import NamedTuple

from sesc.diagnostics import SescError, Source, Span

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_CODE = r"<%[\s\S]*?%>"
_COMMENT = r"//[^\n]*+|/\*[\s\S]*?\*/"
_GAP = rf"(?:\s++|{_COMMENT})*+"
_BODY = rf'(?:[^!"</]++|{_STRING}|{_CODE}|{_COMMENT}|!=|<(?!%)|/(?!\*))*+'
_SENTENCE = re.compile(rf"{_GAP}({_BODY})(!?)")
_QUOTED_OR_COMMENT = re.compile(rf"{_STRING}|{_CODE}|({_COMMENT})")
_UNCLOSED = {
    '"': "this quotation is not closed on its line",
    "<": "this block of code is not closed by %>",
    "/": "this comment is not closed by */",
}


class Sentence(NamedTuple):
    """One sentence without its '!'. Comments in it are blanked, so offsets match the source."""

    text: str
    source: Source
    start: int

    @property
    def span(self) -> Span:
        return self.part(0, len(self.text))

    def part(self, start: int, end: int) -> Span:
        """The span of `text[start:end]`."""
        return Span(self.source, self.start + start, self.start + end)


def split_sentences(source: Source) -> list[Sentence]:
    sentences = []
    for match in _SENTENCE.finditer(source.text):
        text, mark = match.groups()
        if "/" in text:
            text = _QUOTED_OR_COMMENT.sub(_blank_comment, text)
        sentence = Sentence(text.rstrip(), source, match.start(1))
        if not mark:
            _check_end(sentence, match.end())
            break
        if text:
            sentences.append(sentence)
    return sentences


def _blank_comment(match: re.Match[str]) -> str:
    return " " * len(match[0]) if match[1] else match[0]


def _check_end(rest: Sentence, stop: int) -> None:
    source = rest.source
    if stop < len(source.text):
        raise SescError(_UNCLOSED[source.text[stop]], Span(source, stop, stop + 1))
    if rest.text:
        raise SescError("this sentence does not end with '!'", rest.span)
