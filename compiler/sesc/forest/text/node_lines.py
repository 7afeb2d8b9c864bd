"""Finds the lines that each state one node as sesc writes them, with NumPy, all at once.

The grammar takes hundreds of times as long over a sentence, so it sees only other spellings.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import Source
from sesc.syntax.sentences import Sentence

Offsets = npt.NDArray[np.intp]
Mask = npt.NDArray[np.bool_]

THRESHOLD, CLAUSE, OUTCOME = range(3)
NODE_LINE = np.dtype(
    [
        ("start", np.int64),
        *((field, np.int32) for field in ("length", "tree", "node", "yes", "no", "phrase")),
        ("limit", np.float64),
        ("missing", bool),
        ("form", np.int8),
    ]
)
# NumPy copies records field by field, unless it takes them for plain bytes.
_OPAQUE = np.dtype((np.void, NODE_LINE.itemsize))

_QUOTED = r'"(?:[^"\\\n\0]|\\.)*"'
_WORD = rf"(?:{_QUOTED}|[A-Za-z_]\w*)"
_LABEL = rf"(?:{_WORD}|-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)"
_SCORE = rf"-?[0-9]+(?: for {_LABEL})?"
SCORES = re.compile(rf"(-?[0-9]+)(?: for ({_LABEL}))?")
_PHRASES = (
    re.compile(_WORD),
    re.compile(rf"(?:[\w .,+-]|{_QUOTED})+"),
    re.compile(rf"votes {_LABEL}|scores (?:nothing|{_SCORE}(?:(?:, | and ){_SCORE})*)"),
)
_BLOCK = 1 << 20
_MOST_DIGITS = 9
_NUMBER_WIDTH = 32
_SHORT_PHRASE = 64
_MARGIN = b"\0" * 128
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_BEFORE_NUMBER = np.arange(_NUMBER_WIDTH, 0, -1) > np.arange(_NUMBER_WIDTH)[:, None]
_IN_NUMBER = np.isin(np.arange(256), list(b"0123456789.e+-"))


class NodeLines(NamedTuple):
    """Records of NODE_LINE. Each one's `phrase` is its place in `phrases`.

    That is the input's name in a THRESHOLD, what follows 'whether' in any other CLAUSE, and what
    follows the node's number in an OUTCOME.
    """

    source: Source
    records: npt.NDArray[np.void]
    phrases: list[str]

    def sentence(self, record: np.void) -> Sentence:
        start = int(record["start"])
        return Sentence(self.source.text[start : start + record["length"]], self.source, start)


def find_node_lines(source: Source) -> NodeLines:
    """Whether a line lies within a comment or a longer sentence is for the caller to settle."""
    phrases: dict[bytes, int] = {}
    blocks = [_Block(text, start).records(phrases) for text, start in _blocks(source.text)]
    records = np.concatenate([block.view(_OPAQUE) for block in blocks]).view(NODE_LINE)
    del blocks
    texts = [phrase.decode(errors="surrogatepass") for phrase in phrases]
    fitting = np.zeros((len(texts), len(_PHRASES)), bool)
    fitting[records["phrase"], records["form"]] = True
    for phrase, form in np.argwhere(fitting).tolist():
        fitting[phrase, form] = bool(_PHRASES[form].fullmatch(texts[phrase]))
    kept = fitting[records["phrase"], records["form"]]
    return NodeLines(source, records if kept.all() else records[kept], texts)


def _blocks(text: str) -> Iterator[tuple[str, int]]:
    start = 0
    while end := text.find("\n", start + _BLOCK) + 1:
        yield text[start:end], start
        start = end
    yield text[start:] + "\n", start


class _Block:
    """Whole lines. Each method moves a cursor on every line, and says where that worked."""

    def __init__(self, text: str, start: int) -> None:
        self._data = _MARGIN + text.encode(errors="surrogatepass") + _MARGIN
        self._bytes = np.frombuffer(self._data, np.uint8)
        self._ascii, self._start = text.isascii(), start

    def records(self, phrases: dict[bytes, int]) -> npt.NDArray[np.void]:
        breaks = np.flatnonzero(self._bytes == ord("\n"))
        starts = np.concatenate([[len(_MARGIN)], breaks[:-1] + 1])
        marks = breaks - 1 - (self._bytes[breaks - 1] == ord("\r"))
        at, good = self._past(starts, b"In tree ", self._bytes[marks] == ord("!"))
        trees, at, good = self._whole(at, 1, good)
        at, good = self._past(at, b", node ", good)
        nodes, at, good = self._whole(at, 1, good)
        at, good = self._past(at, b" ", good)
        clauses, asks = self._past(at, b"asks whether ", good)
        lines, splits, ends = np.zeros(len(starts), NODE_LINE), np.flatnonzero(asks), marks.copy()
        lines["tree"], lines["node"], lines["form"] = trees, nodes, OUTCOME
        lines["start"] = self._characters(starts)
        lines["length"] = self._characters(marks) - lines["start"]
        fields, ends[splits], good[splits] = self._read_splits(marks[splits])
        for name, values in fields.items():
            lines[name][splits] = values
        at = np.where(asks, clauses, at)
        lines["phrase"] = self._numbered(at, np.where(good, ends, at), phrases)
        return lines.compress(good)

    def _numbered(self, starts: Offsets, ends: Offsets, phrases: dict[bytes, int]) -> Offsets:
        """Each phrase's number. Of the short ones that are alike, Python sees only one."""
        sizes, each = (ends - starts).clip(0), np.arange(len(starts))
        octets = np.ndarray(len(self._data) - 8, "<u8", self._data, strides=(1,))
        hashes, parts = sizes.astype(np.uint64), [sizes.astype(np.uint64)]
        for skip in range(0, min(sizes.max(), _SHORT_PHRASE), 8):
            parts.append(octets[starts + skip] & _LOW_BYTES.take(sizes - skip, mode="clip"))
            hashes = hashes * _HASH_FACTOR + parts[-1]
        ordered = np.sort(hashes)
        distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
        samples, kinds = np.empty(len(distinct), np.intp), distinct.searchsorted(hashes)
        samples[kinds] = each
        alike = np.all([part == part[samples[kinds]] for part in parts], axis=0)
        models = np.where(alike & (sizes <= _SHORT_PHRASE), samples[kinds], each)
        shown, numbers = np.flatnonzero(models == each), np.empty_like(each)
        spans = zip(starts[shown].tolist(), ends[shown].tolist(), strict=True)
        numbers[shown] = [phrases.setdefault(self._data[a:b], len(phrases)) for a, b in spans]
        return numbers[models]

    def _read_splits(self, marks: Offsets) -> tuple[dict[str, npt.ArrayLike], Offsets, Mask]:
        """Reads from the end, since a name can hold anything. Also gives where each phrase ends."""
        no, at, good = self._whole(marks, -1, np.ones(len(marks), bool))
        at, good = self._before(at, b", else to ", good)
        yes, at, good = self._whole(at, -1, good)
        ends, good = self._before(at, b", then goes to ", good)
        at, missing = self._before(ends, b" or missing", good)
        at = np.where(missing, at, ends)
        window = np.lib.stride_tricks.sliding_window_view(self._bytes, _NUMBER_WIDTH)
        letters = window[at - _NUMBER_WIDTH]
        widths = _IN_NUMBER.take(letters[:, ::-1]).argmin(axis=1)
        at, plain = self._before(at - widths, b" is at most ", good & (widths > 0))
        limits = np.zeros(len(marks))
        numbers = np.where(_BEFORE_NUMBER[widths[plain]], np.uint8(ord(" ")), letters[plain])
        try:
            limits[plain] = numbers.view(f"S{_NUMBER_WIDTH}")[:, 0].astype(float)
        except ValueError:
            plain[:] = False
        forms = np.where(plain, THRESHOLD, CLAUSE)
        fields = {"yes": yes, "no": no, "missing": missing, "limit": limits, "form": forms}
        return dict(fields), np.where(plain, at, ends), good

    def _characters(self, offsets: Offsets) -> Offsets:
        """Offsets in the source's text."""
        if not self._ascii:
            offsets = offsets - np.flatnonzero(self._bytes >> 6 == 2).searchsorted(offsets)
        return offsets + (self._start - len(_MARGIN))

    def _past(self, at: Offsets, words: bytes, good: Mask) -> tuple[Offsets, Mask]:
        size = len(words)
        every = np.ndarray(len(self._data) - size, f"S{size}", self._data, strides=(1,))
        return at + size, good & (every[at] == words)

    def _before(self, at: Offsets, words: bytes, good: Mask) -> tuple[Offsets, Mask]:
        return at - len(words), self._past(at - len(words), words, good)[1]

    def _whole(self, at: Offsets, step: int, good: Mask) -> tuple[Offsets, Offsets, Mask]:
        """The digits after the cursor, or before it for a step of -1."""
        values, cursor, going = np.zeros_like(at), at.copy(), good
        for place in range(_MOST_DIGITS):
            digits = self._bytes.take(cursor - (step < 0)) - np.uint8(ord("0"))
            going = going & (digits < 10)
            if not going.any():
                break
            more = 10 * values + digits if step > 0 else values + digits * np.intp(10**place)
            values = np.where(going, more, values)
            cursor += step * going
        return values, cursor, good & (cursor != at)
