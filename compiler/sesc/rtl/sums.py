"""Adds many numbers in few LUTs.

Each bit of a carry chain has a LUT in front, of which the running sum takes one input. Others can
look up a score, or count loose bits, at no further cost. So the numbers are broken into bits, and
added as rows of such look-ups. A sum of six bits or fewer is one look-up.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import LUT_INPUTS, Net, Op

# A look-up with this many inputs still fits in the chain's LUT.
SPARE_INPUTS = LUT_INPUTS - 1
_NARROWEST_ROW = 3
# A long series of additions takes the fewest LUTs; a short one answers sooner.
_SMALLEST_SERIES, _QUICK_SERIES = 32, 3
# Wider additions fill a pipeline stage each, so loose bits are better added side by side.
_WIDEST_IN_SERIES = 16
# The bits that one look-up counts, from columns side by side; the densest come first.
_COUNTERS = ((3, 0), (2, 0), (1,))


Shape = tuple[int, ...]
"""How many bits there are in columns side by side, the lowest first."""


class _Row(NamedTuple):
    value: Net
    column: int


def total(circuit: Circuit, terms: Sequence[Net], name: str, quick: bool = True) -> Net:
    """The sum of terms that are not negative. A `quick` one adds fewer rows in series."""
    heap = _Heap(circuit, name, sum(term.high for term in terms))
    constant = sum(term.low for term in terms if term.op is Op.CONSTANT)
    terms = sorted((term for term in terms if term.op is not Op.CONSTANT), key=lambda t: t.high)
    if sum(term.width for term in terms) <= LUT_INPUTS:
        for term in terms:
            heap.put(term)
        return circuit.named(heap.count(constant), f"{name}_total")
    rows = deque(_Row(term, 0) for term in terms if _fits_beside_a_sum(term))
    for term in terms:
        if not _fits_beside_a_sum(term):
            heap.put(term)
    heap.put(circuit.net(constant))
    return circuit.named(heap.reduce(rows, quick), f"{name}_total")


def _fits_beside_a_sum(term: Net) -> bool:
    small_index = term.op is Op.TABLE and term.args[0].width <= SPARE_INPUTS
    return small_index and term.width >= _NARROWEST_ROW


class _Heap:
    """Loose bits, by the column of their weight."""

    def __init__(self, circuit: Circuit, name: str, most: int) -> None:
        self.circuit = circuit
        self.name = name
        self.most = most
        self.width = most.bit_length()
        self.columns: defaultdict[int, deque[Net]] = defaultdict(deque)

    def put(self, number: Net) -> None:
        for column, bit in enumerate(self.circuit.each_bit(number)):
            if bit.high:
                self.columns[column].append(bit)

    def count(self, constant: int) -> Net:
        """The sum and a constant, by one look-up."""
        if self._height() < 2 and not constant:
            return self._bit_from_each_column()
        return self._counted(tuple(len(self.columns[i]) for i in range(self.width)), 0, constant)

    def reduce(self, rows: deque[_Row], quick: bool) -> Net:
        """The sum, with `rows` too, on carry chains."""
        while True:
            in_series = _QUICK_SERIES if quick else _SMALLEST_SERIES
            if quick and not rows and self.width > _WIDEST_IN_SERIES:
                in_series = 1
            sums = [self._series(rows, in_series)]
            while rows or self._height() > 1:
                sums.append(self._series(rows, in_series))
            if len(sums) == 1 and not self._height():
                return sums[0]
            for number in sums:
                self.put(number)

    def _height(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    def _bit_from_each_column(self) -> Net:
        columns = [self.columns[i] for i in range(self.width)]
        return self.circuit.word([column.popleft() if column else 0 for column in columns])

    def _series(self, rows: deque[_Row], length: int) -> Net:
        """A bit from each column, plus a few rows one after another."""
        c = self.circuit
        running = (
            rows.popleft().value if rows and not self._height() else self._bit_from_each_column()
        )
        for _ in range(length):
            row = rows.popleft() if rows else self._counted_row()
            if row is None:
                break
            spare = self.columns[row.column]
            carry = spare.popleft() if spare else c.net(0)
            upper = c.bits(running, row.column, max(running.width - row.column, 1))
            upper = c.narrow(c.add_with_carry(upper, row.value, carry), 0, self.most >> row.column)
            c.named(upper, f"{self.name}_sum")
            running = c.concat([(running, row.column), (upper, upper.width)])
        return running

    def _counted_row(self) -> _Row | None:
        start = min((column for column, bits in self.columns.items() if bits), default=None)
        if start is None:
            return None
        return _Row(self.circuit.concat(self._counts(start)), start)

    def _counts(self, column: int) -> Iterator[tuple[Net, int]]:
        while column < self.width:
            shape = next((s for s in _COUNTERS if self._holds(s, column)), (0,))
            yield self._counted(shape, column), len(shape)
            column += len(shape)

    def _counted(self, shape: Shape, column: int, constant: int = 0) -> Net:
        c = self.circuit
        bits = [self.columns[column + i].popleft() for i, n in enumerate(shape) for _ in range(n)]
        if len(bits) < 2 and not constant:
            return c.word(bits)
        most = self.most >> column
        sums = [min(value + constant, most) for value in _count_table(shape)]
        return c.named(c.table(c.word(bits), sums), f"{self.name}_count")

    def _holds(self, shape: Shape, column: int) -> bool:
        return all(len(self.columns[column + i]) >= count for i, count in enumerate(shape))


@cache
def _count_table(shape: Shape) -> tuple[int, ...]:
    weights = [1 << column for column, count in enumerate(shape) for _ in range(count)]
    return tuple(
        sum(weight for i, weight in enumerate(weights) if bits >> i & 1)
        for bits in range(1 << len(weights))
    )
