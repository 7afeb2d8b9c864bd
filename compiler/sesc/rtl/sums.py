"""Adds many numbers in few LUTs.

Each bit of a carry chain has a LUT in front, of which the running sum takes one input. The other
five can look up a score, or count five loose bits, at no further cost. So the numbers are broken
into bits, and added as rows of such look-ups.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Net, Op

_SPARE_INPUTS = 5
_ROWS_IN_SERIES = 4
_NARROWEST_ROW = 3
# The bits that one look-up counts, from three columns side by side; the densest come first.
_COUNTERS = ((5, 0, 0), (4, 1, 0), (3, 2, 0), (3, 0), (4, 0, 0), (2, 2, 0), (2, 0), (1,))


class _Row(NamedTuple):
    value: Net
    column: int


def total(circuit: Circuit, terms: Sequence[Net], name: str) -> Net:
    """The sum of terms that are not negative."""
    heap = _Heap(circuit, name, sum(term.high for term in terms))
    constant = sum(term.low for term in terms if term.op is Op.CONSTANT)
    terms = sorted((term for term in terms if term.op is not Op.CONSTANT), key=lambda t: t.high)
    rows = deque(_Row(term, 0) for term in terms if _fits_beside_a_sum(term))
    for term in terms:
        if not _fits_beside_a_sum(term):
            heap.put(term)
    heap.put(circuit.net(constant))
    return circuit.named(heap.reduce(rows), f"{name}_total")


def _fits_beside_a_sum(term: Net) -> bool:
    small_index = term.op is Op.TABLE and term.args[0].width <= _SPARE_INPUTS
    return small_index and term.width >= _NARROWEST_ROW


class _Heap:
    """Loose bits, by the column of their weight."""

    def __init__(self, circuit: Circuit, name: str, most: int) -> None:
        self.circuit = circuit
        self.name = name
        self.most = most
        self.columns: defaultdict[int, deque[Net]] = defaultdict(deque)

    def put(self, number: Net) -> None:
        for column, bit in enumerate(self.circuit.each_bit(number)):
            if bit.high:
                self.columns[column].append(bit)

    def reduce(self, rows: deque[_Row]) -> Net:
        while True:
            sums = [self._series(rows)]
            while rows or self._height() > 1:
                sums.append(self._series(rows))
            if len(sums) == 1 and not self._height():
                return sums[0]
            for number in sums:
                self.put(number)

    def _height(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    def _series(self, rows: deque[_Row]) -> Net:
        """A bit from each column, plus a few rows one after another."""
        c = self.circuit
        columns = [self.columns[i] for i in range(self.most.bit_length())]
        if rows and not self._height():
            running = rows.popleft().value
        else:
            running = c.word([column.popleft() if column else 0 for column in columns])
        for _ in range(_ROWS_IN_SERIES):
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
        c = self.circuit
        while column < self.most.bit_length():
            shape = next((s for s in _COUNTERS if self._holds(s, column)), (0,))
            bits = [
                self.columns[column + i].popleft() for i, n in enumerate(shape) for _ in range(n)
            ]
            count = c.word(bits)
            if len(bits) > 1:
                count = c.named(c.table(count, _count_table(shape)), f"{self.name}_count")
            yield count, len(shape)
            column += len(shape)

    def _holds(self, shape: tuple[int, ...], column: int) -> bool:
        return all(len(self.columns[column + i]) >= count for i, count in enumerate(shape))


@cache
def _count_table(shape: tuple[int, ...]) -> tuple[int, ...]:
    weights = [1 << column for column, count in enumerate(shape) for _ in range(count)]
    return tuple(
        sum(weight for i, weight in enumerate(weights) if bits >> i & 1)
        for bits in range(1 << len(weights))
    )
