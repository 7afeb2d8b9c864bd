"""Tests whether a byte is in a set."""

import unicodedata

from sesc.automata.alphabet import ANY, Alphabet, lowest, ranges
from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Net

# A LUT takes five bits of the byte, and one test of the other three that many sets share.
_LOW_BITS = 5
_ROW = 1 << _LOW_BITS


def decode(c: Circuit, byte: Net, symbols: int) -> Net:
    if symbols.bit_count() > 128:
        return c.not_(decode(c, byte, ANY & ~symbols))
    low, high = c.bits(byte, 0, _LOW_BITS), c.bits(byte, _LOW_BITS, 8 - _LOW_BITS)
    rows: dict[int, int] = {}
    for row in range(256 // _ROW):
        if columns := symbols >> row * _ROW & (1 << _ROW) - 1:
            rows[columns] = rows.get(columns, 0) | 1 << row
    return c.any(c.all([_among(c, high, rows[each]), _among(c, low, each)]) for each in rows)


def _among(c: Circuit, field: Net, values: int) -> Net:
    if values.bit_count() == 1:
        return c.equal(field, lowest(values))
    return c.table(field, [values >> value & 1 for value in range(field.high + 1)])


def set_name(symbols: int, alphabet: Alphabet) -> str:
    """A short name for a set, for the names of its signals."""
    if symbols.bit_count() > 128:
        return "any" if symbols == ANY else f"not_{set_name(ANY & ~symbols, alphabet)}"
    runs = ["_to_".join(dict.fromkeys(_name(end, alphabet) for end in r)) for r in ranges(symbols)]
    return "_".join(runs if len(runs) < 3 else [*runs[:2], "etc"])


def _name(code: int, alphabet: Alphabet) -> str:
    name = alphabet.name_of.get(code, chr(code) if code < 128 else "")
    if name.isascii() and name.isalnum():
        return f"upper_{name}" if len(name) == 1 and name.isupper() else name
    return unicodedata.name(name, "").lower() if len(name) == 1 and name >= " " else f"x{code:02x}"
