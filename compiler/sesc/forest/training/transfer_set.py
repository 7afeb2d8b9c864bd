"""Many labelled rows, kept as packed answers, and the working sets that are drawn from them.

Most rows are far from any border between classes, and no one move could change their label. A
working set holds the others, and a fair draw of those with their weights raised to match.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sesc.forest.training.moves import Array, Rows, pack

BLOCK_ROWS = 4096
# A working set has a byte for each answer.
_MOST_ANSWERS = 200_000_000
_SAMPLE_ROWS = 100_000
_FITTING_STEPS = 20

Importance = Callable[[Array, Array], Array]
"""From some rows' packed answers and labels, how much each may matter to the next moves."""


class Block(NamedTuple):
    packed: Array
    labels: Array
    weights: Array

    @classmethod
    def of(cls, answers: Array, labels: Array, weights: Array) -> "Block":
        kind = np.float32 if labels.dtype.kind == "f" else np.int16
        return cls(pack(answers), labels.astype(kind), weights.astype(np.float32))

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        return cls(*(np.concatenate(part, -1) for part in zip(*blocks, strict=True)))


class TransferSet:
    """Each block is a fair sample of the whole."""

    def __init__(self, blocks: Sequence[Block], questions: int) -> None:
        self._blocks, self.questions = blocks, questions
        self.count = sum(len(block.labels) for block in blocks)
        self.most_working = min(self.count, _MOST_ANSWERS // questions)

    def sample(self) -> Rows:
        """The first rows, to judge by."""
        return self._rows(self._blocks[: min(_SAMPLE_ROWS, self.most_working) // BLOCK_ROWS + 1])

    @cached_property
    def whole(self) -> Rows:
        return self._rows(self._blocks)

    def working_set(
        self, importance: Importance, wanted: int, among: int, random: np.random.Generator
    ) -> Rows:
        """About `wanted` rows that stand for `among` of them."""
        count = min(-(-among // BLOCK_ROWS), len(self._blocks))
        drawn, factor = [], 0.0
        for number in random.choice(len(self._blocks), count, replace=False):
            packed, labels, weights = self._blocks[number]
            sizes = weights * importance(packed, labels)
            factor = factor or _factor(sizes, wanted / count)
            chances = np.minimum(np.float32(factor) * sizes, 1)
            kept = np.flatnonzero(random.random(len(labels), np.float32) < chances)
            drawn.append(Block(packed.take(kept, 1), labels[kept], weights[kept] / chances[kept]))
        return self._rows(drawn)

    def _rows(self, blocks: Sequence[Block]) -> Rows:
        packed, labels, weights = Block.joined(blocks)
        by_row = np.ascontiguousarray(packed.T)
        by_row = np.unpackbits(by_row, axis=1, count=self.questions, bitorder="little")
        return Rows(packed, by_row, labels, weights)


def _factor(sizes: Array, wanted: float) -> float:
    """What turns sizes into chances, held to 1, that add up to about `wanted`."""
    if not sizes.any():
        return 0.0
    factor = wanted / float(sizes.sum())
    for _ in range(_FITTING_STEPS):
        factor = min(factor * wanted / float(np.minimum(factor * sizes, 1).sum()), 1e30)
    return factor
