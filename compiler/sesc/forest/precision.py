"""Rows of a precision other than the one that a forest's thresholds are stated for.

A pipeline's steps work in the precision of the array that they are given, so the same value can
lie on one side of a threshold as a float32, and on the other as a float64.
"""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import SescError, listed
from sesc.forest.ir import Block, Forest, Moves, RowKind
from sesc.forest.text.words import spell_name, spell_number
from sesc.forest.types import Floats

Kind = np.dtype[np.generic]

_COLUMNS_SHOWN = 5


def as_stated(forest: Forest, raw: Floats, kinds: Sequence[Kind | None], sparse: bool) -> Floats:
    """The raw values, moved to where they take the branches that their own kinds would.

    A column of text has no kind, and so is of its input's own type.
    """
    rows: dict[int, str] = {}
    for block in forest.blocks:
        if given := [kind for at in block.features if (kind := kinds[at]) is not None]:
            rows.update(dict.fromkeys(block.features, _precision(forest, block, given)))
    # A step that rounds sparse rows as it does dense ones has no moves for them.
    prefix = "sparse " * (sparse and any("sparse" in each.rows for each in forest.moves))
    moves = [each for each in forest.moves if prefix + rows.get(each.feature, "") == each.rows]
    moved = raw.copy() if moves else raw
    for each in moves:
        column, stuck = after_moves(each, raw[:, each.feature])
        for row in np.flatnonzero(stuck)[:1].tolist():
            raise _stuck(forest, each.feature, each.rows, row, raw[row, each.feature])
        moved[:, each.feature] = column
    return moved


def after_moves(moves: Moves, values: Floats) -> tuple[Floats, npt.NDArray[np.bool_]]:
    """A column's new values, and which of them have nowhere to go."""
    lows, highs, targets = np.array([*moves.ranges, (None, None, None)], float).T
    at = highs.searchsorted(values).clip(max=len(moves.ranges))
    inside = lows[at] <= values
    moved = np.where(inside, targets[at], values)
    if moves.missing:
        inside |= np.isnan(values)
        moved[np.isnan(values)] = moves.missing[0]
    return moved, inside & np.isnan(moved)


def _precision(forest: Forest, block: Block, kinds: Sequence[Kind]) -> str:
    """As NumPy and scikit-learn choose it. A function of small integers works in small floats."""
    distinct = [np.dtype(float) if kind.kind == "O" else kind for kind in set(kinds)]
    if block.alike:
        found = {np.result_type(kind, np.float16).name for kind in distinct}
    else:
        common = np.result_type(*distinct)
        found = {common.name if common.kind == "f" else "float64"}
    if len(found) > 1 or "float16" in found:
        names = [spell_name(forest.features[at].name) for at in block.features]
        names[_COLUMNS_SHOWN:] = ["more"] * (len(names) > _COLUMNS_SHOWN)
        raise SescError(
            f"{forest.name} cannot follow its pipeline's rounding where {listed(names)} "
            f"{'are' if len(names) > 1 else 'is'} {listed(sorted(map(str, distinct)))}",
            hint="give float32 throughout, or float64, both here and to the pipeline",
            code="precision-not-followed",
        )
    return "float32" if "float32" in found else "float64"


def _stuck(forest: Forest, feature: int, rows: RowKind, row: int, value: float) -> SescError:
    name, kind, *_ = forest.features[feature]
    how = "with --scale-in-float32" if rows == "float32" else "with --input-type float64"
    return SescError(
        f"row {row}, column {spell_name(name)}: as {rows}, the pipeline takes "
        f"{spell_number(value)} down branches that no {kind} input takes",
        hint="give a dense array" if "sparse" in rows else f"import the model again {how}",
        code="precision-not-followed",
    )
