"""Finds the values that a pipeline sends another way when its rows are of another kind."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import numpy.typing as npt

from sesc.forest.importers.columns import Test
from sesc.forest.importers.ensemble import Company, Ensemble
from sesc.forest.importers.questions import tests_of_features
from sesc.forest.ir import Block, Feature, Moves, RowKind
from sesc.forest.types import FLOAT32, FLOAT64, Floats, InputType

Keys = npt.NDArray[np.uint64]


def blocks_of(companies: Iterable[Company], features: Sequence[Feature]) -> tuple[Block, ...]:
    """The inputs whose types decide each other's precision, because they meet in some step."""
    merged: dict[int, tuple[frozenset[int], bool, bool]] = {}
    for own, rounds, by_function, *_ in sorted(companies, key=lambda each: len(each.features)):
        met = {id(merged[at]): merged[at] for at in own if at in merged}.values()
        every = own.union(*(others for others, _, _ in met))
        # Where they meet only later, the earlier steps may each have had another precision.
        alike = by_function or any(was or others != own for others, _, was in met)
        merged.update(dict.fromkeys(every, (every, rounds or any(m[1] for m in met), alike)))
    distinct = {id(each): each for each in merged.values()}.values()
    blocks = (Block(tuple(sorted(own)), alike) for own, rounds, alike in distinct if rounds)
    return tuple(sorted(b for b in blocks if not all(features[at].categories for at in b.features)))


def moves_of(
    ensemble: Ensemble,
    features: Sequence[Feature],
    moved: Collection[int],
    kinds: Sequence[RowKind],
) -> Iterator[Moves]:
    """For each kind of row, the moves of the `moved` features."""
    stated = tests_of_features(ensemble, moved) if kinds else []
    for kind in kinds:
        assert ensemble.for_rows
        pairs: defaultdict[int, dict[tuple[Test, Test], None]] = defaultdict(dict)
        wanted = tests_of_features(ensemble.for_rows(kind), moved)
        for (feature, ours), (_, theirs) in zip(stated, wanted, strict=True):
            pairs[feature][ours, theirs] = None
        found = (
            _moves(feature, features[feature].type, kind, *zip(*pairs[feature], strict=True))
            for feature in sorted(pairs)
        )
        # An empty list still says that sparse rows are a kind of their own.
        empty = [Moves(min(moved), kind, ())] * ("sparse" in kind)
        yield from [moves for moves in found if moves.ranges or moves.missing] or empty


class _Answers:
    """The answers to all of some tests, as one number: the XOR of a key for each that passes."""

    def __init__(self, tests: Sequence[Test], keys: Keys) -> None:
        ends = np.array([pair for test in tests for pair in test.ranges]).reshape(-1, 2)
        owners = np.repeat(keys, [len(test.ranges) for test in tests])
        closed = ends[:, 1] < np.inf
        changes = np.concatenate([[-np.inf], ends[:, 0], FLOAT64.after(ends[closed, 1])])
        order = changes.argsort(kind="stable")
        flips = np.concatenate([np.zeros(1, np.uint64), owners, owners[closed]])
        self.changes, self._answers = changes[order], np.bitwise_xor.accumulate(flips[order])
        self.missing = int(np.bitwise_xor.reduce(keys[[test.missing for test in tests]]))

    def at(self, values: Floats) -> Keys:
        return self._answers[self.changes.searchsorted(values, "right") - 1]


def _moves(
    feature: int, own: InputType, kind: RowKind, stated: Sequence[Test], wanted: Sequence[Test]
) -> Moves:
    keys = np.random.default_rng(0).integers(1 << 64, size=len(stated), dtype=np.uint64)
    ours, theirs = _Answers(stated, keys), _Answers(wanted, keys)
    firsts, lasts = _stretches(ours.changes, own)
    homes = dict(
        zip(
            ours.at(firsts).tolist(), zip(firsts.tolist(), lasts.tolist(), strict=True), strict=True
        )
    )

    def target(answers: int, value: float) -> float | None:
        return min(max(value, homes[answers][0]), homes[answers][1]) if answers in homes else None

    grids = [own] * (not own.floating) + [FLOAT32 if kind.endswith("32") else FLOAT64]
    lows, highs = _stretches(np.append(ours.changes, theirs.changes), *grids)
    differ = ours.at(lows) != theirs.at(lows)
    found = (each[differ].tolist() for each in (lows, highs, theirs.at(lows)))
    ranges = tuple((a, b, target(answers, a)) for a, b, answers in zip(*found, strict=True))
    gap = own.floating and ours.missing != theirs.missing
    return Moves(feature, kind, ranges, (target(theirs.missing, 0.0),) if gap else ())


def _stretches(changes: Floats, *grids: InputType) -> tuple[Floats, Floats]:
    """The first and the last finite value of the grids from each change up to the next."""
    lows = np.unique(changes)
    highs = np.append(FLOAT64.before(lows[1:]), np.inf)
    for grid in grids:
        least, most = (
            (grid.after(-np.inf), grid.before(np.inf))
            if grid.floating
            else (grid.lowest, grid.highest)
        )
        lows, highs = (
            0.0 - grid.floor(-np.maximum(lows, least)),
            grid.floor(np.minimum(highs, most)),
        )
    return lows[lows <= highs], highs[lows <= highs] + 0.0
