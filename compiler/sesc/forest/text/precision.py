"""The sentences about rows of another precision, read and written."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from sesc.diagnostics import Errors
from sesc.forest.ir import Block, Forest, Moves
from sesc.forest.text.phrases import PhraseReader
from sesc.forest.text.words import Words, long_list, spell_name, spell_number, spell_numbers
from sesc.forest.types import FLOAT32, FLOAT64, InputType

Said = Sequence[tuple[Words, list[Any]]]


def read_blocks(said: Said, phrases: PhraseReader) -> tuple[Block, ...]:
    blocks, seen = [], set()
    with Errors() as errors:
        for words, (names, how) in said:
            with errors.caught():
                features = [phrases.feature(words, name) for name in names.children]
                for feature, name in zip(features, names.children, strict=True):
                    if feature in seen:
                        raise words.error(
                            f"{name} is already scaled", name, code="forest-says-twice"
                        )
                    seen.add(feature)
                blocks.append(Block(tuple(features), how.lower() == "alike"))
    return tuple(blocks)


def read_moves(said: Said, phrases: PhraseReader, blocks: Sequence[Block]) -> tuple[Moves, ...]:
    found: dict[tuple[int, str], Moves] = {}
    scaled = {feature for block in blocks for feature in block.features}
    with Errors() as errors:
        for words, (kind, name, *rows) in said:
            with errors.caught():
                feature, kind = phrases.feature(words, name), " ".join(kind.lower().split())
                if feature not in scaled or phrases.features[feature].categories:
                    message = f"{name} must be a number, and be named in a 'scales' sentence"
                    raise words.error(message, name, code="bad-moves")
                if (feature, kind) in found:
                    message = f"the {kind} values of {name} are already moved"
                    raise words.error(message, name, code="forest-says-twice")
                found[feature, kind] = _moves(words, feature, kind, rows)
    return tuple(found.values())


def _moves(words: Words, feature: int, kind: Any, rows: Sequence[str]) -> Moves:
    lows, highs, targets = (
        _numbers(words, row, blank)
        for row, blank in zip(rows, ("missing", "missing", "none"), strict=True)
    )
    lows, highs = (_grid(kind).nearest(each).tolist() for each in (lows, highs))
    if not len(lows) == len(highs) == len(targets):
        raise words.error("the three lists must be equally long", rows[0], code="bad-moves")
    ranges = [(a, b, None if c != c else c) for a, b, c in zip(lows, highs, targets, strict=True)]
    gap = bool(ranges) and math.isnan(lows[-1]) and math.isnan(highs[-1])
    missing = (ranges.pop()[2],) if gap else ()
    if not all(a <= b for a, b, _ in ranges) or any(a[1] >= b[0] for a, b in pairwise(ranges)):
        message = "the ranges must ascend and not overlap, with 'missing' last"
        raise words.error(message, rows[0], code="bad-moves")
    return Moves(feature, kind, tuple(ranges), missing)


def _numbers(words: Words, row: str, blank: str) -> list[float]:
    try:
        return [*map(float, row[1:-1].lower().replace(blank, "nan").split())]
    except ValueError:
        raise words.error(f"list only numbers and '{blank}' here", row, code="bad-moves") from None


def spell_precision(forest: Forest) -> Iterator[str]:
    names = [spell_name(feature.name) for feature in forest.features]
    for features, alike in forest.blocks:
        listing = long_list([names[at] for at in features])
        yield f"{forest.name} scales {listing} {'alike' if alike else 'together'}"
    for feature, kind, ranges, missing in forest.moves:
        lows, highs = (
            [spell_number(end, _grid(kind)) for end in each] + ["missing"] * len(missing)
            for each in ([low for low, _, _ in ranges], [high for _, high, _ in ranges])
        )
        ends = [*(target for _, _, target in ranges), *missing]
        targets = ["none" if target is None else spell_number(target) for target in ends]
        yield (
            f"{forest.name} moves {kind} values of {names[feature]}\n  from {spell_numbers(lows)}\n"
            f"  through {spell_numbers(highs)}\n  to {spell_numbers(targets)}"
        )


def _grid(kind: str) -> InputType:
    return FLOAT32 if kind.endswith("32") else FLOAT64
