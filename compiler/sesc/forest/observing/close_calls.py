"""Finds points of boxes at which the vote is so close that one given change would turn it.

Within a box, one tree's scores would change by a fixed amount if a node branched the other way.
The class that would lose most is the holder, and the one that would gain most is the rival. One
point climbs towards the holder and one towards the rival, until they lie on either side of a
boundary between answers. Bisection then closes in on that boundary. Where the totals jump across
it by more than the change, annealing moves along it, a feature at a time.
"""

from dataclasses import dataclass

import numpy as np

from sesc.forest.observing.boxes import Boxes
from sesc.forest.observing.ranks import MISSING, RankedForest, Ranks, Truths
from sesc.forest.observing.tuning import leads_of
from sesc.forest.predict import Integers
from sesc.forest.types import Floats

_EXAMPLES_A_CLASS = 256
_MOST_EXAMPLE_CELLS = 1 << 23
_EXAMPLES_COMPARED = 6
_CHANCE_OF_NOVELTY, _CHANCE_OF_GAP = 0.05, 0.15
# A move may worsen a point's shortfall by about this share.
_TEMPERATURE = 1


@dataclass
class _Points:
    """A point in each box, with its leaves and totals."""

    rows: Ranks
    leaves: Integers
    totals: Integers

    def take(self, which: Integers, other: "_Points", chosen: Truths) -> None:
        which = which[chosen]
        self.rows[which], self.leaves[which] = other.rows[chosen], other.leaves[chosen]
        self.totals[which] = other.totals[chosen]


class Examples:
    """Points at which each class does well. Those that a search meets take their places."""

    def __init__(self, forest: RankedForest, random: np.random.Generator) -> None:
        classes, self._random = len(forest.forest.intercepts), random
        room = _MOST_EXAMPLE_CELLS // (classes * len(forest.tops))
        self._count = min(max(room, _EXAMPLES_COMPARED), _EXAMPLES_A_CLASS)
        self._rows = Boxes.whole(forest, classes * self._count).anywhere(random)
        self._leads = np.full(len(self._rows), -np.inf)

    def near(self, boxes: Boxes, classes: Integers) -> Ranks:
        """For each box, the point nearest to an example that lies close by."""
        drawn = self._rows[[self._draw(classes) for _ in range(_EXAMPLES_COMPARED)]]
        moved = boxes.nearest(drawn)
        distances = np.einsum("ebf,f->eb", np.abs(moved - drawn), 1 / (boxes.forest.tops + 1))
        return np.asarray(moved[distances.argmin(axis=0), np.arange(len(classes))])

    def offer(self, rows: Ranks, classes: Integers, leads: Floats) -> None:
        places = self._draw(classes)
        better = (leads > 0) | (leads > self._leads[places])
        self._rows[places[better]], self._leads[places[better]] = rows[better], leads[better]

    def _draw(self, classes: Integers) -> Integers:
        return classes * self._count + self._random.integers(self._count, size=len(classes))


class CloseCalls:
    """After `search`, `rows[i]` is a close call wherever `found[i]`."""

    def __init__(
        self, boxes: Boxes, changes: Integers, examples: Examples, random: np.random.Generator
    ) -> None:
        self._forest, self._boxes, self._changes = boxes.forest, boxes, changes
        self._examples, self._random = examples, random
        # Among equals, any class will do.
        jittered = changes + random.random(changes.shape) / 2
        self._holders, self._rivals = jittered.argmin(axis=1), jittered.argmax(axis=1)
        self.rows = np.zeros_like(boxes.low)
        self.found = np.zeros(len(changes), bool)

    def search(self, climbs: int, moves: int) -> None:
        every = np.arange(len(self.found))
        ours, theirs = (
            self._visit(every, self._examples.near(self._boxes, classes))
            for classes in (self._holders, self._rivals)
        )
        for climb in range(climbs + 1):
            holds, turns = self._holds(every, ours), self._turns(every, theirs)
            by_holder = holds & ~self._holds(every, theirs)
            straddles = by_holder | (turns & ~self._turns(every, ours))
            left = ~(self.found | straddles)
            if climb == climbs or not left.any():
                break
            self._climb(np.flatnonzero(left & ~holds), ours, self._holders, 0 * self._changes)
            self._climb(np.flatnonzero(left & ~turns), theirs, self._rivals, self._changes)
        for points, classes in ((ours, self._holders), (theirs, self._rivals)):
            self._examples.offer(points.rows, classes, self._leads(points.totals, classes))
        self._bisect(np.flatnonzero(straddles), ours, theirs, by_holder)
        for _ in range(moves):
            if len(which := np.flatnonzero(~self.found)):
                self._anneal(which, ours)

    def _anneal(self, which: Integers, points: _Points) -> None:
        boxes, random, rows = self._boxes[which], self._random, points.rows[which]
        at = np.arange(len(which)), random.integers(rows.shape[1], size=len(which))
        rows[at] = boxes.anywhere(random)[at]
        gaps = (random.random(len(which)) < _CHANCE_OF_GAP) & boxes.missing[at]
        rows[at[0][gaps], at[1][gaps]] = MISSING
        tried = self._visit(which, rows)
        before, after = (self._shortfall(which, t) for t in (points.totals[which], tried.totals))
        allowed = before * (1 + random.exponential(_TEMPERATURE, len(which)))
        points.take(which, tried, after <= allowed)

    def _shortfall(self, which: Integers, totals: Integers) -> Floats:
        """How far the holder is from winning, and the rival from winning after the change."""
        holder = self._leads(totals, self._holders[which])
        rival = self._leads(totals + self._changes[which], self._rivals[which])
        return -np.minimum(holder, 0) - np.minimum(rival, 0)

    def _climb(self, which: Integers, points: _Points, classes: Integers, extra: Integers) -> None:
        """Cross each point with an example of its class, and keep the child if it is no worse."""
        boxes, random = self._boxes[which], self._random
        classes, extra = classes[which], extra[which]
        draws = random.random(boxes.low.shape)
        rows = np.where(draws < 0.5, self._examples.near(boxes, classes), points.rows[which])
        novelty = max(_CHANCE_OF_NOVELTY, 1 / rows.shape[1])
        rows = np.where(draws > 1 - novelty, boxes.anywhere(random), rows)
        rows[(draws > 1 - novelty * _CHANCE_OF_GAP) & boxes.missing] = MISSING
        tried = self._visit(which, rows)
        before, after = (
            self._leads(t + extra, classes) for t in (points.totals[which], tried.totals)
        )
        points.take(which, tried, after >= before)

    def _bisect(self, which: Integers, ours: _Points, theirs: _Points, by_holder: Truths) -> None:
        while True:
            one, other = ours.rows[which], theirs.rows[which]
            # Nothing lies between a missing value and a number.
            gaps = (one == MISSING) != (other == MISSING)
            going = (np.where(gaps, 1, np.abs(one - other)).sum(axis=1) > 1) & ~self.found[which]
            if not len(which := which[going]):
                return
            coins = self._random.integers(2, size=one[going].shape, dtype=np.int32)
            one, other = one[going], other[going]
            rows = np.where(gaps[going], np.where(coins, one, other), (one + other + coins) >> 1)
            # A leaf's box is convex, so a tree that agrees at both ends agrees in between.
            leaves = ours.leaves[which]
            walkers, trees = np.nonzero(leaves != theirs.leaves[which])
            leaves[walkers, trees] = self._forest.walk(rows, walkers, self._forest.roots[trees])
            middle = self._visit(which, rows, leaves)
            is_ours = np.where(
                by_holder[which], self._holds(which, middle), ~self._turns(which, middle)
            )
            ours.take(which, middle, is_ours)
            theirs.take(which, middle, ~is_ours)

    def _visit(self, which: Integers, rows: Ranks, leaves: Integers | None = None) -> _Points:
        forest = self._forest
        leaves = forest.leaves(rows) if leaves is None else leaves
        totals = forest.totals(leaves)
        close = forest.answers(totals) != forest.answers(totals + self._changes[which])
        self.rows[which[close]], self.found[which[close]] = rows[close], True
        return _Points(rows, leaves, totals)

    def _leads(self, totals: Integers, classes: Integers) -> Floats:
        return leads_of(self._forest.with_threshold(totals), classes)[0]

    def _holds(self, which: Integers, points: _Points) -> Truths:
        return np.asarray(self._forest.answers(points.totals) == self._holders[which])

    def _turns(self, which: Integers, points: _Points) -> Truths:
        answers = self._forest.answers(points.totals + self._changes[which])
        return np.asarray(answers == self._rivals[which])
