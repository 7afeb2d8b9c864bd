"""The ways to spend a budget of LUTs on tables, sums and comparators.

A regressor counts as having no classes.
"""

import math
from bisect import bisect_right
from typing import NamedTuple

from sesc.diagnostics import UsageError
from sesc.forest.training.questions import MANY_FEATURES
from sesc.rtl.netlist import LUT_INPUTS

MOST_TABLES = 2048
_ROWS_A_TABLE = 4
_COMPARATORS_KEPT = 0.75
# Many features give the tables free bits enough, so comparators may have no share at all.
_COMPARATOR_SHARES, _SHARES_IF_WIDE = (0.05, 0.2, 0.37, 0.53, 0.69), (0, 0.1, 0.25, 0.5)
# To cut delay, synthesis copies parts of comparators into the tables that they feed.
_COPYING = 1.25


class Shape(NamedTuple):
    """How many tables a class has, and the LUTs that comparators may take."""

    tables: int
    comparators: int


def expected_luts(classes: int, shape: Shape) -> int:
    return _fixed_luts(classes, shape.tables) + math.ceil(_COPYING * shape.comparators)


def resized(classes: int, shape: Shape, luts: int, most: int) -> Shape:
    """A shape for about `luts`, of at most `most` tables, which spends a gain on tables.

    It keeps most of its comparators, unless the tables are so few that each is worth more.
    """
    tables = min(shape.tables, most)
    kept = int(shape.comparators * min(_COMPARATORS_KEPT, 1 - 2 / max(tables, 2)))
    while tables > 1 and expected_luts(classes, Shape(tables, kept)) > luts:
        tables -= 1
    while tables < most and expected_luts(classes, Shape(tables + 1, shape.comparators)) <= luts:
        tables += 1
    return _filled(classes, tables, luts)


def most_tables(classes: int, rows: int) -> int:
    # A regressor has ten times as many invented rows for each real one.
    supported = rows // _ROWS_A_TABLE if classes else 10 * rows // _ROWS_A_TABLE
    return max(min(MOST_TABLES, supported) // (classes if classes > 2 else 1), 1)


def _filled(classes: int, tables: int, luts: int) -> Shape:
    return Shape(tables, max(int((luts - _fixed_luts(classes, tables)) / _COPYING), 0))


def _fixed_luts(classes: int, tables: int) -> int:
    """The LUTs of the tables, their sums and the argmax; fitted to Yosys on random tables."""
    bits, chained = tables.bit_length(), tables > LUT_INPUTS
    if not classes:
        return tables + math.ceil(0.57 * tables) + 2 * (bits - 1)
    if classes == 2:
        return tables + (math.ceil(0.57 * tables) if chained else 1)
    sums = 0.53 * tables if chained else bits * (tables > 1)
    argmax = (classes - 1.8) * bits * (1.95 if chained else 1.55)
    return math.ceil(classes * (tables + sums) + argmax)


def shapes_for(luts: int, classes: int, rows: int, features: int) -> list[Shape]:
    """A few shapes that fit, the one with most tables last."""
    if luts < (least := _fixed_luts(classes, 1)):
        who = f"{classes} classes need" if classes else "a regressor needs"
        message = f"{who} a budget of at least {least} LUTs, not {luts}"
        raise UsageError(message, code="budget-too-small")
    most = most_tables(classes, rows)
    sizes = [_fixed_luts(classes, tables) for tables in range(1, most + 1)]
    shares = _SHARES_IF_WIDE if features > MANY_FEATURES else _COMPARATOR_SHARES
    counts = {max(bisect_right(sizes, luts * (1 - share)), 1) for share in shares}
    return [_filled(classes, tables, luts) for tables in sorted(counts)]
