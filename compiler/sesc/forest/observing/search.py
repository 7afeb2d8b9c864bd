"""Looks for a row that observes each side of each question."""

import math

import numpy as np

from sesc.forest.observing.boxes import Boxes
from sesc.forest.observing.close_calls import CloseCalls, Examples
from sesc.forest.observing.margins import Margins
from sesc.forest.observing.ranks import Ranks
from sesc.forest.observing.sides import GAP, Sides
from sesc.forest.predict import Integers
from sesc_sim.progress import progress

# Attempts made side by side, at most and at least, and the cells that their arrays may take.
_MOST_AT_ONCE, _LEAST_AT_ONCE, _MOST_CELLS = 1024, 256, 1 << 20
_MOST_ATTEMPTS_AT_ONCE_A_SIDE = 32
# After the first round, the search may take this many times as many steps again, within limits.
_RETRIES, _LEAST_STEPS, _MOST_STEPS = 30, 60_000_000, 400_000_000
_MOST_ROUNDS, _MOST_IDLE_ROUNDS = 64, 4
_FIRST_CLIMBS, _MOST_CLIMBS = 2, 24
# Moves of annealing, for the sides that the first round leaves.
_MOVES = 128
# A forest with more has a close vote on so many rows that a search for closer ones adds little.
_MOST_WALKS_FOR_MARGINS = 2_000_000
_PATHS_TRIED = 3
_MOST_GRID_CELLS = 200_000


class Search:
    """Round after round, tries the sides that are left, each time harder."""

    def __init__(self, sides: Sides, random: np.random.Generator) -> None:
        self._sides, self._forest, self._random = sides, sides.forest, random
        self._examples = Examples(sides.forest, random)
        self._rows = [np.zeros((0, len(self._forest.tops)), np.int32)]
        # For a side that is not observed: the nearest row to it that does decide, and how far.
        self._second_best: dict[int, Ranks] = {}
        self._distances = np.full(len(sides.ranks), np.iinfo(np.int32).max)
        widest = max(len(self._forest.tops), len(self._forest.roots))
        self._at_once = min(max(_MOST_CELLS // widest, 1), _MOST_AT_ONCE)

    def rows(self, scores: bool) -> Ranks:
        """Rows that observe the sides that they can, take the others, and may try the `scores`."""
        forest, sides = self._forest, self._sides
        grid = self._grid()
        self._rows.append(grid[sides.observe(grid)])
        self._round(0)
        budget = forest.steps + min(max(_RETRIES * forest.steps, _LEAST_STEPS), _MOST_STEPS)
        idle = 0
        for number in range(1, _MOST_ROUNDS):
            left = len(sides.unobserved())
            if not left or idle == _MOST_IDLE_ROUNDS or forest.steps > budget:
                break
            self._round(number, budget)
            idle = idle + 1 if len(sides.unobserved()) == left else 0
        left_over = sides.unobserved()
        rows = [self._second_best[s][None] for s in left_over.tolist() if s in self._second_best]
        for first in range(0, len(left_over), self._at_once):
            wanted = left_over[first : first + self._at_once]
            boxes, _ = self._boxes(wanted, sides.ranks[wanted])
            rows.append(boxes[boxes.inhabited()].anywhere(self._random))
        walks = sum(map(len, self._rows)) * len(forest.roots)
        if (
            scores
            and len(forest.forest.classes) > 1
            and len(forest.roots)
            and walks < _MOST_WALKS_FOR_MARGINS
        ):
            margins = Margins(forest, sides.ancestry, np.concatenate([*self._rows, *rows]))
            margins.note(grid)
            if not len(grid):
                margins.search(self._examples, self._random)
            rows.append(margins.best_rows())
        extra = np.concatenate([self._rows[0], *rows])
        sides.observe(extra)
        return np.concatenate([*self._rows, extra])

    def _grid(self) -> Ranks:
        """Every row that there is, if those are few. Otherwise none."""
        forest = self._forest
        sizes = (forest.tops + 1 + forest.floating).tolist()
        if math.prod(sizes) * max(len(forest.roots), len(sizes)) > _MOST_GRID_CELLS:
            return self._rows[0]
        positions = np.indices(sizes, np.int32).reshape(len(sizes), -1).T
        return np.asarray(positions - forest.floating)

    def _round(self, number: int, budget: float = np.inf) -> None:
        """Deep nodes go first, since their rows also pass through shallow ones."""
        sides = self._sides
        queue = self._random.permutation(sides.unobserved())
        queue = queue[np.lexsort((-sides.depths[queue // 3], queue % 3))]
        parts = np.array_split(queue, len(queue) // self._at_once + 1)
        for part in parts if number else progress(parts, "making rows"):
            if len(wanted := part[~sides.observed[part]]) and self._forest.steps <= budget:
                copies = min(_LEAST_AT_ONCE // len(part), _MOST_ATTEMPTS_AT_ONCE_A_SIDE)
                self._attempt(np.repeat(wanted, max(copies, 1)), number)

    def _attempt(self, wanted: Integers, round_number: int) -> None:
        sides, forest = self._sides, self._forest
        distances = self._distances_to_try(wanted) * (round_number > 1)
        ranks = (sides.ranks[wanted] + np.where(wanted % 3, distances, -distances)).astype(np.int32)
        boxes, changes = self._boxes(wanted, ranks)
        kept = np.flatnonzero(boxes.inhabited() & changes.any(axis=1))
        calls = CloseCalls(boxes[kept], changes[kept], self._examples, self._random)
        climbs = min(_FIRST_CLIMBS + 4 * round_number, _MOST_CLIMBS)
        calls.search(climbs, _MOVES if round_number else 0)
        wanted, distances = wanted[kept][calls.found], distances[kept][calls.found]
        rows = calls.rows[calls.found]
        for at in np.flatnonzero(distances).tolist():
            if distances[at] < self._distances[wanted[at]]:
                self._distances[wanted[at]] = distances[at]
                self._second_best[int(wanted[at])] = rows[at]
        # One step across the threshold, the vote is usually just as close.
        opposite = wanted + 1 - 2 * (wanted % 3)
        twins = np.flatnonzero(wanted % 3 != GAP)
        twins = twins[sides.possible[opposite[twins]] & ~sides.observed[opposite[twins]]]
        across, asked = rows[twins], forest.features[wanted[twins] // 3]
        across[np.arange(len(twins)), asked] = sides.ranks[opposite[twins]]
        rows = np.concatenate([rows[distances == 0], across])
        self._rows.append(rows[sides.observe(rows)])

    def _distances_to_try(self, wanted: Integers) -> Integers:
        """Mostly 0. A threshold that moves far shows on a row further off, so some go there."""
        tops, ranks = (
            self._forest.tops[self._forest.features[wanted // 3]],
            self._sides.ranks[wanted],
        )
        furthest = np.minimum(
            self._distances[wanted] - 1, np.where(wanted % 3, tops - ranks, ranks)
        )
        distances = np.rint(furthest ** self._random.random(len(wanted))).astype(np.int64)
        astray = (self._random.random(len(wanted)) < 1 / 3) & (wanted % 3 != GAP)
        return np.where(astray, distances, 0)

    def _boxes(self, wanted: Integers, ranks: Ranks) -> tuple[Boxes, Integers]:
        """Boxes that take the sides and fix the leaf of both branches; what the other would add."""
        forest, random = self._forest, self._random
        boxes = Boxes.whole(forest, len(wanted))
        changes = np.zeros((len(wanted), len(forest.forest.intercepts)), np.int64)
        left = np.arange(len(wanted))
        for _ in range(_PATHS_TRIED):
            nodes, tried = wanted[left] // 3, Boxes.whole(forest, len(left))
            for step in self._sides.ancestry.climb(nodes, random):
                tried.narrow(*step)
            tried.pin(forest.features[nodes], ranks[left])
            own, other = (tried.descend(at, random) for at in self._sides.branches(wanted[left]))
            changes[left] = forest.scores(other) - forest.scores(own)
            boxes.low[left], boxes.high[left] = tried.low, tried.high
            boxes.missing[left] = tried.missing
            left = left[~(tried.inhabited() & changes[left].any(axis=1))]
        return boxes, changes
