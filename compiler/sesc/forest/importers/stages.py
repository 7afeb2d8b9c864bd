"""What a wrapper does to a member's totals, in real numbers, and each stage as a group's steps.

`bounds` carries rows of least and greatest values through a stage, with the library's own
`roundoff`. `gain` is how much the stage can magnify an error in values within such bounds.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from sesc.forest import steps
from sesc.forest.importers.curves import fitted_curve
from sesc.forest.steps import Span, Spans, Step
from sesc.forest.types import Floats

Bounds = tuple[Floats, Floats]

# Shares of a smaller sum than this are less precise in proportion.
LEAST_SUM = 2.0**-12
_ROUNDINGS_IN_A_FUNCTION = 8
_SLOPES_SAMPLED = 4097
_BISECTIONS = 80


class Units(NamedTuple):
    """How many steps make 1 before and after a stage, and the error that it may add."""

    before: float
    after: int
    tolerance: float


class Function(NamedTuple):
    """One that never turns round, and is smooth but at its `corners`.

    If it `undoes` another, the two together are worked out by a third, which loses no precision.
    """

    of: Callable[[Floats], Floats]
    corners: Sequence[float] = ()
    undoes: "tuple[Function, Function] | None" = None


Chain = tuple[Function, ...]


@dataclass(frozen=True)
class Mapped:
    """Each total goes through its own chain of functions. One with none is of no further use."""

    chains: tuple[Chain, ...]

    def bounds(self, low: Floats, high: Floats, roundoff: float) -> Bounds:
        low, high = low.copy(), high.copy()
        for at, chain in enumerate(self.chains):
            for function in chain:
                ends = np.sort([function.of(low[:, at]), function.of(high[:, at])], axis=0)
                slack = np.abs(ends) * roundoff * _ROUNDINGS_IN_A_FUNCTION
                low[:, at], high[:, at] = ends[0] - slack[0], ends[1] + slack[1]
        return low, high

    def gain(self, low: Floats, high: Floats) -> float:
        slopes = [0.0]
        for chain, first, last in zip(map(_precise, self.chains), low[0], high[0], strict=True):
            xs = np.union1d(np.linspace(first, last, _SLOPES_SAMPLED), _corners(chain, first, last))
            rises = np.abs(np.diff(_through(chain, xs))) * bool(chain)
            slopes.append((rises / np.diff(xs)).max(initial=0))
        return max(slopes)

    def as_steps(self, spans: Spans, units: Units) -> list[Step]:
        def curve(place: int | None, chain: Chain, span: Span) -> Step:
            chain, ends = _precise(chain), (end / units.before for end in span)
            return fitted_curve(
                place,
                lambda x: _through(chain, x / units.before) * units.after,
                span,
                (math.ceil(x * units.before) for x in _corners(chain, *ends)),
                max(units.tolerance * units.after, steps.MOST_TERMS),
            )

        if all(chain == self.chains[0] for chain in self.chains):
            widest = Span(min(low for low, _ in spans), max(high for _, high in spans))
            return [curve(None, self.chains[0], widest)]
        return [curve(at, chain, spans[at]) for at, chain in enumerate(self.chains) if chain]


@dataclass(frozen=True)
class Winner:
    ties: Literal["first", "last"]

    def bounds(self, low: Floats, high: Floats, roundoff: float) -> Bounds:
        possible = high >= low.max(axis=1, keepdims=True)
        exact = (low == high).all(axis=1)
        possible[exact] = steps.Vote(1, self.ties).apply(low[exact])
        return 1.0 * possible * (possible.sum(axis=1, keepdims=True) == 1), 1.0 * possible

    def gain(self, low: Floats, high: Floats) -> float:
        return 0.0

    def as_steps(self, spans: Spans, units: Units) -> list[Step]:
        return [steps.Vote(units.after, self.ties)]


@dataclass(frozen=True)
class Shared:
    """Each total over the sum of all, which is known to be `least` or more."""

    least: float = 0.0

    def bounds(self, low: Floats, high: Floats, roundoff: float) -> Bounds:
        low, high = low.clip(0), high.clip(0)
        nothing = ~high.any(axis=1)
        low[nothing] = high[nothing] = 1
        rest_low, rest_high = (each.sum(axis=1, keepdims=True) - each for each in (low, high))
        with np.errstate(invalid="ignore"):
            least = np.nan_to_num(low / (low + rest_high), nan=0)
            most = np.nan_to_num(high / (high + rest_low), nan=1)
        slack = roundoff * (low.shape[1] + 1)
        return least * (1 - slack), most * (1 + slack)

    def gain(self, low: Floats, high: Floats) -> float:
        return float(low.shape[1] / max(low.clip(0).sum(), self.least, LEAST_SUM))

    def as_steps(self, spans: Spans, units: Units) -> list[Step]:
        return [steps.Shares(units.after)]


@dataclass(frozen=True)
class Behind:
    """Each total less the greatest. It keeps the units that it is given."""

    def bounds(self, low: Floats, high: Floats, roundoff: float) -> Bounds:
        most = (high - low.max(axis=1, keepdims=True)).clip(max=0)
        return low - high.max(axis=1, keepdims=True), most

    def gain(self, low: Floats, high: Floats) -> float:
        return 2.0

    def as_steps(self, spans: Spans, units: Units) -> list[Step]:
        return [steps.LessGreatest()]


@dataclass(frozen=True)
class Complement:
    """The first of two probabilities, from the second. It keeps the units that it is given."""

    def bounds(self, low: Floats, high: Floats, roundoff: float) -> Bounds:
        first, second = np.array([1 - high[:, 1] - roundoff, 1 - low[:, 1] + roundoff])
        return np.column_stack([first, low[:, 1]]), np.column_stack([second, high[:, 1]])

    def gain(self, low: Floats, high: Floats) -> float:
        return 1.0

    def as_steps(self, spans: Spans, units: Units) -> list[Step]:
        return [steps.Rest(units.after)]


Stage = Mapped | Winner | Shared | Behind | Complement


def then_mapped(stages: Sequence[Stage], chains: Sequence[Chain]) -> tuple[Stage, ...]:
    """The stages and then these chains. Functions that follow each other make one curve."""
    earlier = list(stages)
    if not chains[0] and earlier[-1:] == [Complement()]:
        earlier.pop()
    if earlier and isinstance(last := earlier[-1], Mapped):
        earlier.pop()
        chains = [
            chain and before + chain for before, chain in zip(last.chains, chains, strict=True)
        ]
    return *earlier, Mapped(tuple(chains))


def _precise(chain: Chain) -> Chain:
    found: list[Function] = []
    for function in chain:
        if function.undoes and found and found[-1] is function.undoes[0]:
            found[-1] = function.undoes[1]
        else:
            found.append(function)
    return tuple(found)


def _through(chain: Chain, values: Floats) -> Floats:
    return reduce(lambda each, function: function.of(each), chain, values)


def _corners(chain: Chain, first: float, last: float) -> list[float]:
    """Where, from `first` to `last`, some function of the chain is at a corner."""
    found: list[float] = []
    for at, (_, corners, _) in enumerate(chain):
        start, end = _through(chain[:at], np.array([first, last]))
        low, high = np.full((2, len(corners)), [[first], [last]])
        for _ in range(_BISECTIONS * bool(len(corners))):
            middle = (low + high) / 2
            short = (_through(chain[:at], middle) - corners) * np.sign(end - start) < 0
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        found += high.tolist()
    return found
