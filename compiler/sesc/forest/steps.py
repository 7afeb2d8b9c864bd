"""The steps that a group of trees puts its totals through, each exact on whole numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import numpy.typing as npt

Integers = npt.NDArray[np.int64]

# A share is first estimated in a float64, which must come within one of it.
MOST_WHOLE = 1 << 50
MOST_TERMS = 12
_HALF_WORD = 31


class Span(NamedTuple):
    low: int
    high: int


Spans = tuple[Span, ...]


@dataclass(frozen=True)
class Vote:
    """The greatest total becomes `weight`, and the others 0."""

    weight: int
    ties: Literal["first", "last"] = "first"

    def apply(self, totals: Integers) -> Integers:
        order = np.arange(totals.shape[1])[:: 1 if self.ties == "first" else -1]
        winners = order[totals[:, order].argmax(axis=1)]
        return np.asarray((winners[:, None] == np.arange(totals.shape[1])) * self.weight)

    def spans(self, before: Spans) -> Spans:
        return (Span(0, self.weight),) * len(before)


@dataclass(frozen=True)
class LessGreatest:
    """The greatest total is subtracted from each."""

    def apply(self, totals: Integers) -> Integers:
        return np.asarray(totals - totals.max(axis=1, keepdims=True))

    def spans(self, before: Spans) -> Spans:
        greatest = max(span.high for span in before)
        return tuple(Span(span.low - greatest, 0) for span in before)


@dataclass(frozen=True)
class Shares:
    """Each total becomes its share of `whole`, rounded down.

    A total below 0 counts as 0. If all are 0, they share alike.
    """

    whole: int

    def apply(self, totals: Integers) -> Integers:
        parts = totals.clip(0)
        parts[~parts.any(axis=1)] = 1
        sums = parts.sum(axis=1, keepdims=True)
        guess = (parts / sums * self.whole).astype(np.int64)
        # Both products wrap round, but their difference is small and so comes out right.
        return np.asarray(guess + (parts * self.whole - guess * sums) // sums)

    def spans(self, before: Spans) -> Spans:
        return (Span(0, self.whole),) * len(before)


@dataclass(frozen=True)
class Rest:
    """The first total becomes what the others leave of `whole`."""

    whole: int

    def apply(self, totals: Integers) -> Integers:
        return np.column_stack([self.whole - totals[:, 1:].sum(axis=1), totals[:, 1:]])

    def spans(self, before: Spans) -> Spans:
        low, high = (sum(span[end] for span in before[1:]) for end in (0, 1))
        return Span(self.whole - high, self.whole - low), *before[1:]


@dataclass(frozen=True)
class Curve:
    """A polynomial for each piece of the range of one total, or of each if `place` is None.

    The total x is first held between the first and the last of `starts`. In piece i, the fraction
    u is (x - starts[i]) / 2 ** shifts[i], and x becomes a + u * (b + u * (c + ...)), where a, b, c
    are item i of each row of `terms`. Every product is rounded down.
    """

    place: int | None
    starts: tuple[int, ...]
    terms: tuple[tuple[int, ...], ...]

    @cached_property
    def reaches(self) -> tuple[int, ...]:
        """How far past its start each piece goes."""
        ends = zip(self.starts, self.starts[1:], strict=False)
        return *(after - start - 1 for start, after in ends), 0

    @cached_property
    def shifts(self) -> tuple[int, ...]:
        return tuple(reach.bit_length() for reach in self.reaches)

    def places(self, count: int) -> range:
        return range(count) if self.place is None else range(self.place, self.place + 1)

    def at(self, values: Integers) -> Integers:
        starts, shifts, terms = self._arrays
        held = values.clip(starts[0], starts[-1])
        pieces = starts.searchsorted(held, "right") - 1
        found = terms[-1][pieces]
        if len(terms) > 1:
            fractions = held - starts[pieces] << 2 * _HALF_WORD - shifts[pieces]
            for row in terms[-2::-1]:
                found = row[pieces] + _part_of(found, fractions)
        return np.asarray(found)

    def table(self, span: Span) -> list[int]:
        return list(self.at(np.arange(span.low, span.high + 1)).tolist())

    def apply(self, totals: Integers) -> Integers:
        if self.place is None:
            return self.at(totals)
        mapped = totals.copy()
        mapped[:, self.place] = self.at(totals[:, self.place])
        return mapped

    @cached_property
    def partial_spans(self) -> Spans:
        """Bounds on the polynomial from each of its terms onwards. The first is the curve's own."""
        found, pieces = [], [Span(0, 0)] * len(self.starts)
        for row in reversed(self.terms):
            pieces = [
                Span(term + min(low * reach >> shift, 0), term + max(high * reach >> shift, 0))
                for term, (low, high), reach, shift in zip(
                    row, pieces, self.reaches, self.shifts, strict=True
                )
            ]
            found.append(Span(min(p.low for p in pieces), max(p.high for p in pieces)))
        return tuple(reversed(found))

    def spans(self, before: Spans) -> Spans:
        places = self.places(len(before))
        return tuple(self.partial_spans[0] if at in places else s for at, s in enumerate(before))

    @cached_property
    def _arrays(self) -> tuple[Integers, Integers, Integers]:
        return np.array(self.starts), np.array(self.shifts), np.array(self.terms)


Step = Vote | LessGreatest | Shares | Rest | Curve


def _part_of(values: Integers, fractions: Integers) -> Integers:
    """floor(values * fractions / 2 ** 62), by halves, so that nothing overflows."""
    (high, low), (upper, lower) = (
        (each >> _HALF_WORD, each & (1 << _HALF_WORD) - 1) for each in (values, fractions)
    )
    middle = (low * lower >> _HALF_WORD) + high * lower + low * upper
    return np.asarray(high * upper + (middle >> _HALF_WORD))
