"""Questions about combinational logic, put to the SAT solver CaDiCaL."""

from collections.abc import Container, Sequence

from pysat.solvers import Cadical195

from sesc.verify.proving.logic import FALSE, VARIABLE, Logic
from sesc.verify.proving.outcome import Deadline

_CONFLICTS_BETWEEN_LOOKS_AT_THE_CLOCK = 5000


class Solver:
    """Sees registers, and the nodes in `free`, as variables. What it learns, it keeps."""

    def __init__(self, logic: Logic, deadline: Deadline, free: Container[int] = ()) -> None:
        self._logic = logic
        self.deadline = deadline
        self._free = free
        self._solver = Cadical195(bootstrap_with=[[-1]])
        self._numbers = {0: 1}
        self._model: list[int] = []

    def require(self, *any_of: int) -> None:
        self._solver.add_clause(self._load(any_of))

    def possible(self, *all_of: int) -> bool:
        """Whether the literals can be true together. If so, `number` tells how."""
        if FALSE in all_of:
            return False
        assumptions = self._load(all_of)
        while True:
            self.deadline.check()
            self._solver.conf_budget(_CONFLICTS_BETWEEN_LOOKS_AT_THE_CLOCK)
            found = self._solver.solve_limited(assumptions)
            if found is not None:
                self._model = self._solver.get_model() if found else []
                return bool(found)

    def number(self, word: Sequence[int]) -> int:
        """A word's value in the last solution. A variable that played no part in it is 0."""
        value = 0
        for place, literal in enumerate(word):
            at = self._numbers.get(literal >> 1, 1)
            held = at <= len(self._model) and self._model[at - 1] > 0
            value |= (held ^ literal & 1) << place
        return value

    def _load(self, literals: Sequence[int]) -> list[int]:
        left, right, numbers = self._logic.left, self._logic.right, self._numbers
        add = self._solver.add_clause
        pending: list[int] = []

        def signed(literal: int) -> int:
            node = literal >> 1
            if node not in numbers:
                numbers[node] = len(numbers) + 1
                pending.append(node)
            return -numbers[node] if literal & 1 else numbers[node]

        loaded = [*map(signed, literals)]
        while pending:
            node = pending.pop()
            if left[node] != VARIABLE and node not in self._free:
                gate, a, b = numbers[node], signed(left[node]), signed(right[node])
                add((-gate, a))
                add((-gate, b))
                add((gate, -a, -b))
        return loaded
