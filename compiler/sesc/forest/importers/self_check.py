"""An import checks itself, by running the source library beside the new forest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sesc.diagnostics import SescError, counted
from sesc.forest.groups import alone
from sesc.forest.importers.convert import with_meaning
from sesc.forest.importers.ensemble import Ensemble, Library, Runner
from sesc.forest.importers.probes import Probes
from sesc.forest.importers.referee import Referee
from sesc.forest.ir import Forest, Moves, RowKind
from sesc.forest.precision import after_moves
from sesc.forest.predict import Integers, Predictor
from sesc.forest.types import FLOAT32, FLOAT64, Floats
from sesc_sim.progress import progress

_RANDOM_ROWS, _ROWS_FOR_THE_WHOLE = 256, 1024
_ROWS_AT_ONCE = 8192
# LightGBM takes a tiny number for 0 in a dense row, but not in a sparse one.
_NEARLY_ZERO = 1e-30
# Every row runs through every tree, so a forest is checked in parts beyond this nodes x trees.
_MOST_WORK = 200_000


def self_check(ensemble: Ensemble, forest: Forest) -> str:
    """Refuses the forest if it differs from the library. Otherwise says what was checked."""
    library = ensemble.library()
    if isinstance(library, str):
        return f"not checked against its library, since {library}"
    referee = Referee(ensemble, library, forest.features)
    probes = Probes(forest, referee.usable)
    check = _Check(probes)
    check.whole(ensemble, forest, referee, library)
    for kind in dict.fromkeys(moves.rows for moves in forest.moves):
        check.moves(forest, referee, kind)
    labels = "labels and scores" if check.compared_scores else "labels"
    compared = labels if forest.classes else "numbers"
    return (
        f"checked against {library.name}: the same {compared} on {counted(check.rows, 'row')}, "
        f"which reach {counted(check.leaves, 'leaf', 'leaves')} "
        f"and both sides of {counted(probes.questions, 'question')}"
    )


class _Check:
    def __init__(self, probes: Probes) -> None:
        self._probes = probes
        self.rows = self.leaves = 0
        self.compared_scores = False

    def whole(self, ensemble: Ensemble, forest: Forest, referee: Referee, library: Library) -> None:
        """What can be run in parts is covered in parts, and then run whole on random rows."""
        count = len(forest.trees)
        parts = -(-sum(len(tree.nodes) for tree in forest.trees) * count // _MOST_WORK)
        libraries = [member.ensemble.library() for member in ensemble.members]
        if libraries and not any(isinstance(each, str) for each in libraries):
            groups = {group.number: group for group in forest.groups}
            for member, (scores, *_), number, own in zip(
                ensemble.members,
                referee.scores.members,
                forest.top_level.groups,
                libraries,
                strict=True,
            ):
                assert isinstance(own, Library)
                inner = with_meaning(alone(forest, groups[number]), member.ensemble, scores)
                self.whole(
                    member.ensemble, inner, referee.of_member(member.ensemble, scores, own), own
                )
            rows = self._probes.random_rows(_ROWS_FOR_THE_WHOLE)
            self._compare(referee, forest, rows, Predictor(forest).totals(rows), library.run)
        elif library.part and parts > 1:
            rows, size = self._probes.random_rows(_ROWS_FOR_THE_WHOLE), -(-count // parts)
            totals = np.array(forest.intercepts)
            for first in progress(range(0, count, size), "checking the import"):
                some = slice(first, first + size)
                part = replace(forest, trees=forest.trees[some], threshold=None, calibration=None)
                predictor = Predictor(part)
                self._cover(referee, predictor, library.part(some), _ROWS_AT_ONCE)
                totals = totals + predictor.totals(rows) - part.intercepts
            self._compare(referee, forest, rows, totals, library.run)
        else:
            self._cover(referee, Predictor(forest), library.run)

    def moves(self, forest: Forest, referee: Referee, kind: RowKind) -> None:
        """Runs the library on rows of another kind, half of whose values are moved ones."""
        grid, random = FLOAT32 if kind.endswith("32") else FLOAT64, np.random.default_rng(0)
        rows = self._probes.random_rows(_ROWS_FOR_THE_WHOLE)
        moved, fine = rows.copy(), np.ones(len(rows), bool)
        own = {moves.feature: moves for moves in forest.moves if moves.rows == kind}
        for at, column in enumerate(rows.T):
            moves = own.get(at, Moves(at, kind, ()))
            if ends := [end for low, high, _ in moves.ranges for end in (low, high)]:
                column[::2] = random.choice(ends, len(column[::2]))
            column[:] = grid.nearest(random.permutation(column))
            values, stuck = after_moves(moves, column)
            unfit = stuck | ~referee.usable(at, column)
            unfit |= ("sparse" in kind) & (column != 0) & (np.abs(column) < _NEARLY_ZERO)
            fine &= ~unfit | ~unfit[first := unfit.argmin()]
            column[unfit], values[unfit] = column[first], values[first]
            moved[:, at] = forest.features[at].type.nearest(values)
        other, rows, moved = referee.of_rows(kind), rows[fine], moved[fine]
        if len(rows) and ("sparse" not in kind or other.takes(rows[:2])):
            self._compare(other, forest, rows, Predictor(forest).totals(moved), None, moved)

    def _cover(
        self, referee: Referee, predictor: Predictor, run: Runner, first: int = 4 * _RANDOM_ROWS
    ) -> None:
        """A row that is made for one tree reaches leaves of the others, which then need none.

        The `first` batch has at least so many rows, and later ones grow.
        """
        forest = predictor.forest
        reached: list[set[int]] = [set() for _ in forest.trees]
        for rows in self._batches(forest, reached, first):
            leaves, totals = predictor.leaves_and_totals(rows)
            self._compare(referee, forest, rows, totals, run)
            for known, column in zip(reached, leaves.T, strict=True):
                known.update(np.flatnonzero(np.bincount(column)).tolist())
        self.leaves += sum(map(len, reached))

    def _compare(
        self,
        referee: Referee,
        forest: Forest,
        rows: Floats,
        totals: Integers,
        run: Runner | None,
        moved: Floats | None = None,
    ) -> None:
        if found := referee.difference(forest, rows, totals, run, moved):
            raise SescError(
                f"sesc would not give this model's answers: {found.said}",
                hint="the model does something that sesc does not understand",
                code="import-check-failed",
            )
        self.rows += len(rows)
        self.compared_scores |= referee.compared_scores

    def _batches(self, forest: Forest, reached: list[set[int]], enough: int) -> Iterator[Floats]:
        waiting = [self._probes.random_rows(_RANDOM_ROWS)]
        for tree, leaves in zip(forest.trees, reached, strict=True):
            for rows in self._probes.rows(tree, leaves):
                waiting.append(rows)
                if sum(map(len, waiting)) >= enough:
                    yield np.concatenate(waiting)
                    waiting, enough = [], min(2 * enough, _ROWS_AT_ONCE)
        if waiting:
            yield np.concatenate(waiting)
