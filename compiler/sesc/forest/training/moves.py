"""The inner loops of the search, compiled by Numba.

A table asks six questions and adds its points to one total, or nothing. Bit j of a row's cell is
the answer to question j, and that bit of `truth` is the table's output.

One move refits one table. A small sample of rows proposes two new questions, and a larger one
judges each way to keep six of the eight.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
import numpy.typing as npt

ASKED = 6
CELLS = 1 << ASKED

Array = npt.NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_FORBIDDEN = 1e9
# A cell that few rows reach follows the cells that differ from it in one answer, by this much.
_SMOOTHING = 0.01
# Synthesis merges a table with comparators that read the same bits, at about this many LUTs a pair.
_MERGING_LUTS = 0.4
# About how many rows propose a move. Their votes are summed in 16 bits, so it must stay small.
_PROPOSING_ROWS = 600
_ALREADY_ASKED = -30_000  # below any sum of those votes
_FRACTION_BITS = 16  # of the running count that picks the proposing rows
# Where a move finds each of its uniform draws, in a run of at least SPARE_DRAWS.
_PHASE_DRAW, _SLOT_DRAW, _PAIR_DRAWS, _CELL_DRAWS = 0, 1, 2, 80
SPARE_DRAWS = 512
# Draws are kept this far from 0 and 1, where their logarithms are infinite.
_MARGIN = 0.001


class Rows(NamedTuple):
    """What is learnt from: weighted labels, and each question's answers, laid out both ways.

    `by_question` is packed. `by_row` has a byte for each answer.
    """

    by_question: Array
    by_row: Array
    labels: Array
    weights: Array


class Tables(NamedTuple):
    """Each table's questions, outputs and class; and how many tables ask each question."""

    asks: Array
    truth: Array
    owner: Array
    uses: Array


class Sweep(NamedTuple):
    """The settings of one pass over the tables. Temperature and price are in units of merit."""

    temperature: float
    price: float  # of one LUT
    room: int  # the LUTs that comparators may still take
    judges: int  # about how many rows judge a move


class Workspace(NamedTuple):
    """A value for each row, kept from move to move."""

    cells: Array
    new_cells: Array
    gains: Array  # the row's merit if the table gives 1, less that if it gives 0
    judges: Array

    @classmethod
    def of(cls, rows: int) -> "Workspace":
        return cls(*(np.empty(rows, kind) for kind in ("u1", "u1", "f4", "u4")))


def compiled(function: _Function) -> _Function:
    # Numba sees a change only in a function's own file, and other files' functions call this one's.
    # Its cache goes by name, so the name carries this file's checksum.
    function.__qualname__ += f"_{zlib.crc32(Path(__file__).read_bytes()):x}"
    compiler = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
    return cast(_Function, compiler(function))


def pack(answers: Array) -> Array:
    """Eight questions' answers to a byte, with a column for each row."""
    packed = np.zeros((-(-len(answers) // 8), answers.shape[1]), np.uint8)
    for bit in range(8):
        packed[: len(answers[bit::8])] |= answers[bit::8] * np.uint8(1 << bit)
    return packed


@compiled
def answers_to(packed: Array, question: int) -> tuple[Array, np.uint8]:
    """The bytes that hold a question's answers, and its bit in them."""
    return packed[question >> 3], np.uint8(1 << (question & 7))


@compiled
def find_cells(packed: Array, asks: Array, cells: Array) -> None:
    cells[:] = 0
    for j in range(ASKED):
        (answers, bit), place = answers_to(packed, asks[j]), np.uint8(1 << j)
        for i in range(len(cells)):
            cells[i] |= place if answers[i] & bit else np.uint8(0)


@compiled
def add_points(packed: Array, tables: Tables, points: Array, totals: Array) -> None:
    """Add each table's points to its total. Choosing among bytes is what vectorises best."""
    for t, asks in enumerate(tables.asks):
        a, in_a = answers_to(packed, asks[0])
        b, in_b = answers_to(packed, asks[1])
        c, in_c = answers_to(packed, asks[2])
        d, in_d = answers_to(packed, asks[3])
        e, in_e = answers_to(packed, asks[4])
        f, in_f = answers_to(packed, asks[5])
        t0, t1, t2, t3, t4, t5, t6, t7 = tables.truth[t : t + 1].view(np.uint8)
        total, added = totals[tables.owner[t]], np.int16(points[t])
        for i in range(len(total)):
            one, two = d[i] & in_d, e[i] & in_e
            low = (t3 if one else t2) if two else (t1 if one else t0)
            high = (t7 if one else t6) if two else (t5 if one else t4)
            left = high if f[i] & in_f else low
            left = np.uint8(left >> 4) if c[i] & in_c else left
            left = np.uint8(left >> 2) if b[i] & in_b else left
            left = np.uint8(left >> 1) if a[i] & in_a else left
            total[i] += added * (left & 1)


@compiled
def refit(
    by_question: Array,
    by_row: Array,
    tables: Tables,
    t: int,
    questions: tuple[Array, Array],
    total: float,
    draws: Array,
    sweep: Sweep,
    room: int,
    space: Workspace,
) -> int:
    """Let a table change up to two questions, and its outputs. Gives the room then left.

    The workspace holds its cells and gains, and `total` is the sum of the gains' sizes.
    """
    (costs, features), asks, uses = questions, tables.asks[t], tables.uses
    cells, gains, count = space.cells, space.gains, len(space.cells)
    draws = draws[int(draws[t % count] * count) :]
    least = np.float32(total / sweep.judges)
    judges = space.judges[: _sample(gains, least, draws, space.judges, space.new_cells)]
    for q in asks:
        uses[q] -= 1
        room += costs[q] * (uses[q] == 0)
    prices = _prices(costs, uses, sweep.price)
    offers = _propose(by_row, judges, cells, gains, total / _PROPOSING_ROWS, asks, prices, draws)
    sums = np.zeros(4 * CELLS)
    first, in_first = answers_to(by_question, offers[ASKED])
    second, in_second = answers_to(by_question, offers[ASKED + 1])
    for i in judges:
        more = (first[i] & in_first != 0) * CELLS + (second[i] & in_second != 0) * 2 * CELLS
        sums[np.uint8(cells[i] + more)] += gains[i]
    needs = np.zeros(ASKED + 2, np.int64)
    for j in range(ASKED + 2):
        needs[j] = costs[offers[j]] * (uses[offers[j]] == 0)
    charges = _charges(offers, prices, costs, features, sweep.price)
    tables.truth[t] = _choose(sums, offers, charges, needs, room, sweep.temperature, draws, asks)
    for q in asks:
        room -= costs[q] * (uses[q] == 0)
        uses[q] += 1
    find_cells(by_question, asks, space.new_cells)
    return room


@compiled
def _sample(gains: Array, least: np.float32, draws: Array, judges: Array, kept: Array) -> int:
    """List every row that gains `least` or more, and a fair draw of the rest, raised to that."""
    for i in range(len(gains)):
        size = abs(gains[i])
        kept[i] = size > least * draws[i]
        gains[i] = max(size, least) if gains[i] > 0 else -max(size, least)
    count = np.uint64(0)
    for i in range(len(gains)):
        judges[count] = i
        count += np.uint64(kept[i])
    return int(count)


@compiled
def _prices(costs: Array, uses: Array, price: float) -> Array:
    """What one more use of each question costs: n uses cost the square root of n."""
    prices = np.empty(len(costs))
    for q in range(len(costs)):
        n = uses[q]
        share = np.sqrt(n + 1.0) - np.sqrt(n) if n and costs[q] else 1.0
        prices[q] = price * costs[q] * share
    return prices


@compiled
def _propose(
    by_row: Array,
    judges: Array,
    cells: Array,
    gains: Array,
    unit: float,
    asks: Array,
    prices: Array,
    draws: Array,
) -> Array:
    """The table's questions and two more, found by trying every question on a few rows."""
    width = by_row.shape[1]
    yes, every = np.zeros((CELLS, width), np.int16), np.zeros(CELLS, np.int16)
    picked, votes = np.empty(len(judges) + 1, np.uint32), np.empty(len(judges) + 1, np.int16)
    whole = 1 << _FRACTION_BITS
    count, reached, scale = 0, int(draws[_PHASE_DRAW] * whole), np.float32(whole / unit)
    for i in judges:
        before = reached >> _FRACTION_BITS
        reached += int(abs(gains[i]) * scale)
        picked[count], votes[count] = i, (reached >> _FRACTION_BITS) - before
        count += reached >> _FRACTION_BITS > before
    for n in range(count):
        i = picked[n]
        vote = np.int16(votes[n] if gains[i] > 0 else -votes[n])
        every[cells[i]] += vote
        into, answers = yes[cells[i]], by_row[i]
        for q in range(width):
            into[q] += vote * answers[q]
    offers = np.zeros(ASKED + 2, np.int64)
    favourites, values = np.zeros(ASKED, np.int64), np.zeros(ASKED)
    for slot in range(ASKED):
        offers[slot] = asks[slot]
        parted = np.zeros(width, np.int16)
        for cell in range(CELLS):
            if not cell >> slot & 1:
                a, b = yes[cell], yes[cell | 1 << slot]
                both = np.int16(every[cell] + every[cell | 1 << slot])
                for q in range(width):
                    said = np.int16(a[q] + b[q])
                    parted[q] += abs(said) + abs(np.int16(both - said))
        for q in asks:
            parted[q] = _ALREADY_ASKED
        values[slot] = -_FORBIDDEN
        for q in range(len(prices)):
            value = parted[q] * unit / 2 - prices[q] + prices[asks[slot]]
            if value > values[slot]:
                favourites[slot], values[slot] = q, value
    best = 0
    for slot in range(ASKED):
        if values[slot] > values[best]:
            best = slot
    offers[ASKED] = offers[ASKED + 1] = favourites[best]
    for turn in range(ASKED):
        other = favourites[(turn + int(draws[_SLOT_DRAW] * ASKED)) % ASKED]
        if other != favourites[best]:
            offers[ASKED + 1] = other
    return offers


@compiled
def _charges(offers: Array, prices: Array, costs: Array, features: Array, price: float) -> Array:
    """What each offer costs, on the diagonal, and what each pair costs besides."""
    charges = np.zeros((len(offers), len(offers)))
    for a, first in enumerate(offers):
        for b, second in enumerate(offers):
            merged = features[first] == features[second] and costs[first] + costs[second] > 0
            charges[a, b] = prices[first] if a == b else merged * _MERGING_LUTS * price
    return charges


@compiled
def _without(sums: Array, bit: int, into: Array) -> None:
    """Merge the cells that differ only in one answer."""
    for cell in range(len(into)):
        low = cell & (1 << bit) - 1
        at = (cell - low) << 1 | low
        into[cell] = sums[at] + sums[at | 1 << bit]


@compiled
def _inside(draw: float) -> float:
    return _MARGIN + draw * (1 - 2 * _MARGIN)


@compiled
def _choose(
    sums: Array,
    offers: Array,
    charges: Array,
    needs: Array,
    room: int,
    temperature: float,
    draws: Array,
    asks: Array,
) -> int:
    """Put six of the eight offers in `asks`, the better the likelier, and give their truth."""
    seven, six = np.empty(2 * CELLS), np.empty(CELLS)
    best, left_out, needed, held = -np.inf, (ASKED + 1, ASKED), 0, 0
    for j in range(ASKED + 2):
        needed += needs[j]
        held += needs[j] * (j < ASKED)
    for high in range(1, ASKED + 2):
        _without(sums, high, seven)
        for low in range(high):
            repeats = high < ASKED and offers[ASKED] == offers[ASKED + 1]
            if repeats or needed - needs[high] - needs[low] > max(room, held):
                continue
            _without(seven, low, six)
            value = -charges[high, low]
            for j in range(ASKED + 2):
                value += charges[high, j] + charges[low, j]
            # With Gumbel noise added, the best is a draw from the Boltzmann distribution.
            chance = _inside(draws[_PAIR_DRAWS + (ASKED + 2) * high + low])
            value -= temperature * np.log(-np.log(chance))
            for gain in six:
                value += max(gain, 0.0)
            if value > best:
                best, left_out = value, (high, low)
    high, low = left_out
    _without(sums, high, seven)
    _without(seven, low, six)
    for j in range(ASKED):
        asks[j] = offers[j + (j >= low) + (j + 1 >= high)]
    truth = np.int64(0)
    for cell in range(CELLS):
        lean = six[cell]
        for j in range(ASKED):
            lean += _SMOOTHING * six[cell ^ 1 << j]
        chance = _inside(draws[_CELL_DRAWS + cell])
        truth |= np.int64(lean > temperature * np.log(chance / (1 - chance))) << cell
    return int(truth)
