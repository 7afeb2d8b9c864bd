"""CatBoost's statistics of several features together, as decisions on one feature at a time."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sesc.forest.importers.ensemble import SourceTree, unsupported
from sesc.forest.ranges import Ranges, union
from sesc.forest.types import Floats

MULTIPLIER = 0x4906BA494954CB65
MOST_TRIED = 1 << 24
_INVERSE = pow(MULTIPLIER, -1, 1 << 64)


class Border(NamedTuple):
    """A split goes right if its column is above the limit."""

    column: int
    limit: float
    missing_goes_left: bool = True


class Decision(NamedTuple):
    """It goes left if the border does or, where there are `ranges`, if its column is in them.

    The way on is another decision, or else whether the whole split goes right.
    """

    border: Border
    ranges: Ranges | None
    left: "Decision | bool"
    right: "Decision | bool"


class Element(NamedTuple):
    """Part of a combination: which side of a border, or which of some categories' `hashes`."""

    border: Border
    hashes: Sequence[int] | None = None


def matched(choices: Sequence[Sequence[int]], keys: Collection[int]) -> dict[int, tuple[int, ...]]:
    """For each key that is the hash of one signed choice from each list, their positions.

    Hashes are worked forwards from the start and backwards from the keys, to meet where that
    takes least work.
    """
    sizes = list(map(len, choices))
    if not all(sizes):
        return {}
    work, cut = min(
        (math.prod(sizes[:cut]) + len(keys) * math.prod(sizes[cut:]), cut)
        for cut in range(len(sizes) + 1)
    )
    if work > MOST_TRIED:
        raise unsupported(
            f"a CatBoost statistic of {math.prod(sizes):,} combinations of categories",
            "fit it with a lower max_ctr_complexity",
        )
    terms = [np.array(each, np.int64).view(np.uint64) * np.uint64(MULTIPLIER) for each in choices]
    wanted = np.array(list(keys), np.uint64)
    forward, backward = np.zeros(1, np.uint64), wanted
    for term in terms[:cut]:
        forward = ((forward[:, None] + term) * np.uint64(MULTIPLIER)).ravel()
    for term in reversed(terms[cut:]):
        backward = (backward[:, None] * np.uint64(_INVERSE) - term).ravel()
    order = forward.argsort()
    nearest = order.take(forward.searchsorted(backward, sorter=order), mode="clip")
    behind = np.flatnonzero(forward[nearest] == backward)
    ahead = nearest[behind]
    key, *later = np.unravel_index(behind, [len(wanted), *sizes[cut:][::-1]])
    places = np.array([*np.unravel_index(ahead, [1, *sizes[:cut]])[1:], *later[::-1]])
    return dict(zip(wanted[key].tolist(), map(tuple, places.T.tolist()), strict=True))


def decisions(
    elements: Sequence[Element], unusual: Collection[tuple[int, ...]], usual: bool
) -> Decision | bool:
    """The answer is `usual`, but for the `unusual` combinations of the elements' positions."""
    # The element with most values comes last, where one question does for all of them.
    order = sorted(range(len(elements)), key=lambda at: len(elements[at].hashes or ()))

    @cache
    def decide(depth: int, rests: frozenset[tuple[int, ...]]) -> Decision | bool:
        if not rests or depth == len(order):
            return usual != bool(rests)
        border, hashes = elements[order[depth]]
        by_value, by_rest = defaultdict(set), defaultdict(list)
        for value, *rest in rests:
            by_value[value].add(tuple(rest))
        if hashes is None:
            left, right = (decide(depth + 1, frozenset(by_value[side])) for side in (0, 1))
            return left if left is right else Decision(border, None, left, right)
        for value in sorted(by_value):
            by_rest[frozenset(by_value[value])].append(value)
        ways = [(values, decide(depth + 1, rest)) for rest, values in by_rest.items()]
        return _halved(border, [*ways, ([], usual)])

    return decide(0, frozenset(tuple(each[at] for at in order) for each in unusual))


def _halved(border: Border, ways: list[tuple[list[int], Decision | bool]]) -> Decision | bool:
    """The last way takes every value that no other lists."""
    if len(ways) == 1:
        return ways[0][1]
    first, second = ways[: len(ways) // 2], ways[len(ways) // 2 :]
    codes = union(((float(x), float(x)) for values, _ in first for x in values), lambda x: x + 1)
    return Decision(border, codes, _halved(border, first), _halved(border, second))


def indexed_tree(levels: Sequence[Decision | bool], leaves: Floats) -> SourceTree:
    """An oblivious tree whose first level gives the highest bit of its leaf's number."""
    splits: list[Decision] = []
    seen: set[int] = set()

    def visit(way: Decision | bool) -> None:
        if isinstance(way, Decision) and id(way) not in seen:
            seen.add(id(way))
            visit(way.right)
            visit(way.left)
            splits.append(way)

    for level in levels:
        visit(level)
    splits.reverse()
    numbers = {id(way): number for number, way in enumerate([*splits, False, True])}
    ends = len(leaves) + 2
    yes, no = ([numbers[id(split[side])] for split in splits] + [-1] * ends for side in (2, 3))
    borders = [split.border for split in splits] + [Border(0, 0.0)] * ends
    column, limit, missing = map(np.array, zip(*borders, strict=True))
    return SourceTree(
        np.array(yes),
        np.array(no),
        column,
        limit,
        missing,
        np.concatenate([np.repeat(leaves[:1], len(splits) + 2, axis=0), leaves]),
        ranges={at: split.ranges for at, split in enumerate(splits) if split.ranges},
        levels=tuple(numbers[id(level)] for level in levels),
    )
