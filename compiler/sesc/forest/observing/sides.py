"""The sides of a forest's questions, and which of them some rows observe."""

import numpy as np

from sesc.forest.observing.boxes import Ancestry
from sesc.forest.observing.ranks import MISSING, RankedForest, Ranks, Truths
from sesc.forest.predict import Integers

AT_MOST, ABOVE, GAP = range(3)
_NO_RANK = -2
_CELLS_AT_ONCE = 1 << 16


class Sides:
    """Side `3 * node + kind` is taken by the rank `ranks[side]`, if any row can take it."""

    def __init__(self, forest: RankedForest) -> None:
        self.forest, self.ancestry = forest, Ancestry(forest)
        self.ranks, self.depths = self._survey()
        self.possible = self.ranks != _NO_RANK
        self.observed = np.zeros(len(self.ranks), bool)
        self.reached = np.zeros(len(forest.splits), bool)

    def unobserved(self) -> Integers:
        return np.flatnonzero(self.possible & ~self.observed)

    def branches(self, sides: Integers) -> tuple[Integers, Integers]:
        """The child that each side leads to, and the other child."""
        nodes, kinds = np.divmod(sides, 3)
        yes = np.where(kinds == GAP, self.forest.missing[nodes], kinds == AT_MOST).astype(np.int64)
        return self.forest.links[nodes, yes], self.forest.links[nodes, 1 - yes]

    def observe(self, rows: Ranks, exact: Truths | None = None) -> Truths:
        """Note what the rows reach and observe, and say which were the first to observe something.

        Only a cell that is `exact` counts as lying next to a threshold.
        """
        useful = np.zeros(len(rows), bool)
        count = max(1, _CELLS_AT_ONCE // max(len(self.forest.roots), 1))
        for first in range(0, len(rows), count):
            part = slice(first, first + count)
            useful[first + self._observe(rows[part], None if exact is None else exact[part])] = True
        return useful

    def _observe(self, rows: Ranks, exact: Truths | None) -> Integers:
        forest = self.forest
        leaves, walks, sides = self._follow(rows)
        self.reached[leaves] = True
        which = walks // max(len(forest.roots), 1)
        others = forest.walk(rows, which, self.branches(sides)[1])
        decides = forest.decides(leaves.reshape(len(rows), -1), which, leaves[walks], others)
        if exact is not None:
            decides &= exact[which, forest.features[sides // 3]]
        found, firsts = np.unique(sides[decides], return_index=True)
        self.observed[found] = True
        return np.asarray(which[decides][firsts])

    def _follow(self, rows: Ranks) -> tuple[Integers, Integers, Integers]:
        """Each walk's leaf; and each unobserved side that a walk takes, with that walk."""
        forest, cells = self.forest, rows.ravel()
        which, at = forest.starts(len(rows))
        leaves, walks, offsets = at.copy(), np.arange(len(at)), which * rows.shape[1]
        takers, taken = [walks[:0]], [walks[:0]]
        while len(at):
            ranks = cells.take(offsets + forest.features.take(at))
            yes = ranks <= forest.limits.take(at)
            sides = 3 * at + ~yes
            gaps = np.flatnonzero(ranks == MISSING)
            sides[gaps], yes[gaps] = 3 * at[gaps] + GAP, forest.missing[at[gaps]]
            near = np.flatnonzero(self.ranks.take(sides) == ranks)
            near = near[~self.observed[sides[near]]]
            takers.append(walks[near])
            taken.append(sides[near])
            leaves[walks] = at = forest.links.ravel().take(at + at + yes)
            going = np.flatnonzero(forest.splits.take(at))
            at, offsets, walks = at.take(going), offsets.take(going), walks.take(going)
        return leaves, np.concatenate(takers), np.concatenate(taken)

    def _survey(self) -> tuple[Ranks, Integers]:
        """Each side's rank, as near its threshold as the path allows; and each node's depth."""
        forest = self.forest
        features, limits = forest.features, forest.limits
        nodes = np.arange(len(features))
        low, high, gap = np.zeros_like(limits), forest.tops[features], forest.floating[features]
        depths, shared = np.zeros_like(nodes), self.ancestry.counts > 1
        for which, parents, yes in self.ancestry.climb(nodes, np.random.default_rng(0)):
            depths[which] += 1
            # What lies above a shared node is not on every path.
            binds = (features[parents] == features[which]) & ~shared[which]
            shared[which] |= self.ancestry.counts[parents] > 1
            which, parents, yes = which[binds], parents[binds], yes[binds]
            high[which[yes]] = np.minimum(high[which], limits[parents])[yes]
            low[which[~yes]] = np.maximum(low[which], limits[parents] + 1)[~yes]
            gap[which] &= forest.missing[parents] == yes
        below, above = np.minimum(high, limits), np.maximum(low, limits + 1)
        ranks = np.column_stack([below, above, np.full_like(below, MISSING)])
        possible = np.column_stack([low <= below, above <= high, gap]) & forest.splits[:, None]
        # Nothing below a branch that no row takes is possible either.
        to_yes = possible[:, AT_MOST] | possible[:, GAP] & forest.missing
        to_no = possible[:, ABOVE] | possible[:, GAP] & ~forest.missing
        for which, parents, yes in self.ancestry.climb(nodes, np.random.default_rng(0)):
            possible[which[~(np.where(yes, to_yes[parents], to_no[parents]) | shared[which])]] = (
                False
            )
        return np.where(possible, ranks, np.int32(_NO_RANK)).ravel(), depths
