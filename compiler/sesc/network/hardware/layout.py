"""How values lie in bits.

A number is its count of steps, in two's complement if it can be negative. A float is its IEEE 754
bits, and a text its index among the system's words. Lists and records put their first part lowest.
"""

import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from sesc.rtl.netlist import width_of
from sesc_sim.devs.types import Float, Number, Record, Row, Text, Truth, Type, Value

_FLOAT_FORMATS = {32: ">f", 64: ">d"}


def part_types(kind: Row | Record) -> Sequence[Type]:
    if isinstance(kind, Row):
        return [kind.element] * kind.length
    return [part for _, part in kind.fields]


class Layout:
    """The bits of each type, in a system that knows these `words`."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self._codes = {word: code for code, word in enumerate(words)}

    def span(self, kind: Type) -> tuple[int, int]:
        """The range of the net that holds a value."""
        match kind:
            case Number():
                return kind.low, kind.high
            case Truth():
                return 0, 1
            case Text(words):
                codes = [self._codes[word] for word in words] or [0, max(len(self.words) - 1, 0)]
                return min(codes), max(codes)
        return 0, (1 << self.width(kind)) - 1

    def width(self, kind: Type) -> int:
        match kind:
            case Number():
                return width_of(kind.low, kind.high)
            case Float(width):
                return width
            case Row(length, element):
                return length * self.width(element)
            case Record():
                return sum(map(self.width, part_types(kind)))
        return width_of(*self.span(kind))

    def fields(self, kind: Row | Record) -> list[tuple[Type, int, int]]:
        """The type, offset and width of each part."""
        parts = part_types(kind)
        if isinstance(kind, Row):
            widths = [self.width(kind.element)] * kind.length
        else:
            widths = [self.width(part) for part in parts]
        return list(zip(parts, accumulate(widths, initial=0), widths, strict=False))

    def encode(self, value: Any, kind: Type) -> int:
        """A held value's bits. A word that the system does not know is a KeyError."""
        match kind:
            case Float(width):
                return int.from_bytes(struct.pack(_FLOAT_FORMATS[width], value))
            case Text():
                return self._codes[value]
            case Row() | Record():
                pairs = zip(value, self.fields(kind), strict=True)
                return sum(self.encode(item, part) << offset for item, (part, offset, _) in pairs)
        return int(value) % (1 << self.width(kind))

    def decode(self, bits: int, kind: Type) -> Value:
        match kind:
            case Number():
                sign = 1 << width_of(kind.low, kind.high) - 1 if kind.low < 0 else 0
                return (bits ^ sign) - sign
            case Truth():
                return bool(bits)
            case Float(width):
                return float(struct.unpack(_FLOAT_FORMATS[width], bits.to_bytes(width // 8))[0])
            case Text():
                return self.words[bits] if bits < len(self.words) else f"<word {bits}>"
        assert isinstance(kind, Row | Record)
        return tuple(
            self.decode(bits >> offset & (1 << width) - 1, part)
            for part, offset, width in self.fields(kind)
        )
