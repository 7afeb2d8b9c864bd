"""Sets of bytes as 256-bit numbers, and the byte that stands for each named symbol."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

ANY = (1 << 256) - 1
# One byte is kept for every word that is not in the alphabet.
MOST_SYMBOLS = 255
FOREIGN = 255


def set_of(codes: Iterable[int]) -> int:
    return sum({1 << code for code in codes})


def span(low: int, high: int) -> int:
    return (2 << high) - (1 << low)


def lowest(symbols: int) -> int:
    return (symbols & -symbols).bit_length() - 1


def ranges(symbols: int) -> list[tuple[int, int]]:
    """The lowest and highest byte of each unbroken run."""
    found = []
    while symbols:
        low = lowest(symbols)
        high = lowest(symbols + (1 << low)) - 1
        found.append((low, high))
        symbols ^= span(low, high)
    return found


def members(symbols: int) -> list[int]:
    return [code for low, high in ranges(symbols) for code in range(low, high + 1)]


def typical(symbols: int) -> int:
    """A member to show in an example: one that is easy to read and type, if there is one."""
    choices = (span(*b"az"), span(*b"09"), span(*b"!~"), ANY & ~set_of(b"\r\n"), ANY)
    return next(lowest(symbols & choice) for choice in choices if symbols & choice)


def classes(sets: Iterable[int]) -> list[int]:
    """Cut all bytes into the fewest classes such that each set is a union of classes."""
    parts = [ANY]
    for symbols in set(sets):
        parts = [half for part in parts for half in (part & symbols, part & ~symbols) if half]
    return sorted(parts, key=lowest)


@dataclass(frozen=True)
class Alphabet:
    """Named symbols, or all bytes if there are no names.

    If each name is one ASCII character, a symbol's byte is that character. Otherwise it is the
    symbol's place among the names.
    """

    names: tuple[str, ...] = ()

    @cached_property
    def is_text(self) -> bool:
        return all(len(name) == 1 and name.isascii() for name in self.names)

    @cached_property
    def codes(self) -> dict[str, int]:
        return {name: ord(name) if self.is_text else at for at, name in enumerate(self.names)}

    @cached_property
    def name_of(self) -> dict[int, str]:
        return {code: name for name, code in self.codes.items()}

    @cached_property
    def symbols(self) -> int:
        return set_of(self.codes.values()) if self.names else ANY

    def words(self, line: str) -> list[str]:
        """The symbols in a line, which blanks or commas divide unless each is one character."""
        if all(len(name) == 1 for name in self.names):
            return list(line)
        pieces = line.split()
        return [w for p in pieces for w in ([p] if p in self.codes else p.split(",")) if w]

    def encode(self, string: str | bytes | Iterable[str]) -> bytes:
        """The bytes that stand for a line of text, or for a sequence of names."""
        if isinstance(string, bytes):
            if self.is_text:
                return string
            string = string.decode(errors="surrogateescape")
        if isinstance(string, str):
            if self.is_text:
                return string.encode(errors="surrogateescape")
            string = self.words(string)
        if not self.names:
            raise TypeError("an acceptor over bytes takes str or bytes")
        return bytes(self.codes.get(name, FOREIGN) for name in string)

    def decode(self, string: bytes) -> str:
        """The line of text that `encode` turns into these bytes."""
        if self.is_text:
            return string.decode(errors="surrogateescape")
        gap = "" if all(len(name) == 1 for name in self.names) else " "
        return gap.join(self.name_of.get(code, "?") for code in string)


BYTES = Alphabet()
