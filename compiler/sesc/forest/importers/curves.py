"""Fits a function of a whole number with polynomial pieces."""

from collections.abc import Callable, Iterable

import numpy as np

from sesc.diagnostics import SescError
from sesc.forest.steps import Curve, Integers, Span
from sesc.forest.types import Floats

# A function of this many values is listed value by value.
_MOST_LISTED = 1 << 10
# Each degree costs the hardware a multiplier, and each piece a row of its tables.
_MOST_PIECES = {3: 160, 5: 160, 7: 10_000}
_PIECES_A_CORNER = 2
_SAMPLES = np.linspace(0, 1, 49)

Function = Callable[[Floats], Floats]


def fitted_curve(
    place: int | None, function: Function, span: Span, corners: Iterable[int], tolerance: float
) -> Curve:
    """A curve within `tolerance` of a function that is smooth between its `corners`."""
    if span.high - span.low < _MOST_LISTED:
        values = np.rint(function(np.arange(span.low, span.high + 1.0)))
        return _curve(place, np.arange(span.low, span.high + 1), values[:, None])
    cuts = np.array(
        sorted({span.low, span.high, *(x for x in corners if span.low < x < span.high)})
    )
    for degree, pieces in _MOST_PIECES.items():
        most = pieces + _PIECES_A_CORNER * len(cuts)
        if found := _pieces(function, cuts, degree, tolerance, most):
            return _curve(place, *found)
    message = f"a curve of this model cannot be followed closely enough in {most:,} pieces"
    raise SescError(message, code="unsupported-model")


def _pieces(
    function: Function, cuts: Integers, degree: int, tolerance: float, most: int
) -> tuple[Integers, Floats] | None:
    """Halves each piece until it fits. None if that makes more than `most`."""
    starts, ends = cuts, np.append(cuts[1:], cuts[-1] + 1)
    found: list[tuple[Integers, Floats]] = []
    while len(starts):
        if len(starts) + sum(len(each) for each, _ in found) > most:
            return None
        for tried in 0, 1, degree:
            terms, errors = _polynomials(function, starts, ends - starts - 1, tried)
            # Each product is rounded down, by up to 1.
            fits = (errors <= tolerance - tried) | (ends - starts == 1)
            found.append((starts[fits], np.pad(terms[fits], ((0, 0), (0, degree - tried)))))
            starts, ends = starts[~fits], ends[~fits]
        middles = np.array([*map(_round_middle, starts.tolist(), ends.tolist())], np.int64)
        starts, ends = np.append(starts, middles), np.append(middles, ends)
    starts, terms = (np.concatenate(each) for each in zip(*found, strict=True))
    return np.sort(starts), terms[np.argsort(starts)]


def _polynomials(
    function: Function, starts: Integers, reaches: Integers, degree: int
) -> tuple[Floats, Floats]:
    """For each piece, the terms that match at Chebyshev's points, and their greatest error."""
    powers = np.arange(degree + 1)
    nodes = (1 - np.cos(np.pi * powers / max(degree, 1))) / 2
    values = function(starts[:, None] + reaches[:, None] * nodes)
    terms = np.linalg.solve(nodes[:, None] ** powers, (values - values[:, :1]).T).T
    terms[:, 0] = values[:, 0]
    filled = np.array([max(reach, 1) / (1 << reach.bit_length()) for reach in reaches.tolist()])
    terms = np.rint(terms / filled[:, None] ** powers)
    ours = (terms * filled[:, None] ** powers) @ _SAMPLES ** powers[:, None]
    theirs = function(starts[:, None] + reaches[:, None] * _SAMPLES)
    return terms, np.abs(ours - theirs).max(axis=1, initial=0)


def _round_middle(start: int, end: int) -> int:
    """A cut near the middle with many low bits of 0, which takes few gates to compare with."""
    unit = 1 << max((end - start).bit_length() - 3, 0)
    return (start + end + unit) // (2 * unit) * unit


def _curve(place: int | None, starts: Integers, terms: Floats) -> Curve:
    """Without the terms that are 0 throughout, or the level pieces that go on from another."""
    level = np.count_nonzero(terms[:, 1:], axis=1) == 0
    kept = np.append(True, ~(level[1:] & level[:-1] & (terms[1:, 0] == terms[:-1, 0])))
    degree = max(np.flatnonzero(terms.any(axis=0)), default=0)
    rows = terms[kept, : degree + 1].astype(np.int64).T.tolist()
    return Curve(place, tuple(starts[kept].tolist()), tuple(map(tuple, rows)))
