"""Proves that a word adds up tables, each of one sum of trees. As SAT that is far too hard."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sesc.forest.predict import Integers
from sesc.forest.proving.datapath import Simulation
from sesc.forest.proving.reference import Total
from sesc.verify.proving.logic import VARIABLE, Logic, Word
from sesc.verify.proving.sums import Adders


class Table(NamedTuple):
    """The entry for each value that the word `address` can have."""

    address: Word
    values: Integers
    entries: Integers


def adds_up(
    logic: Logic, adders: Adders, total: Total, tables: Sequence[Table], start: int
) -> bool:
    """Whether `total` is `start` plus each table's entry, for every value of the indices."""
    most = start + sum(int(table.entries.max()) for table in tables)
    found = adders.sum_behind(total.word, (most - total.offset) // total.factor)
    weights, excess = dict(found.weights), total.factor * found.constant + total.offset - start
    for address, values, entries in tables:
        given = {
            bit >> 1: _as_bits((values >> place ^ bit) & 1)
            for place, bit in enumerate(address)
            if bit >> 1
        }
        left_over = -entries.astype(object)
        for node in list(weights):
            cone = logic.cone([2 * node], given)
            if all(each in given or logic.left[each] != VARIABLE for each in cone):
                cases = Simulation(logic.simulate(cone, given, len(values)), len(values))
                left_over += (
                    cases.numbers([2 * node]).astype(object) * total.factor * weights.pop(node)
                )
        if len(set(left_over.tolist())) > 1:
            return False
        excess += left_over[0]
    return not weights and not excess


def _as_bits(flags: Integers) -> int:
    return int.from_bytes(np.packbits(flags == 1, bitorder="little").tobytes(), "little")
