"""Boolean logic as an and-inverter graph, with registers.

Node 0 is false. A literal is twice a node's number, plus 1 if it is inverted. A gate's number is
higher than its inputs', so ascending order is an order of evaluation.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import reduce

FALSE, TRUE = 0, 1
VARIABLE = -1

Word = list[int]
"""Literals, the lowest bit first."""


class Logic:
    """A variable is an input, free in every cycle, unless `following` makes it a register.

    A register starts with any value, unless it is in `initial`.
    """

    def __init__(self) -> None:
        self.left = [VARIABLE]
        self.right = [VARIABLE]
        self.following: dict[int, int] = {}
        self.initial: dict[int, int] = {}
        self._gates: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self.left)

    def variable(self) -> int:
        self.left.append(VARIABLE)
        self.right.append(VARIABLE)
        return 2 * len(self.left) - 2

    def variables(self, count: int) -> Word:
        return [self.variable() for _ in range(count)]

    def register(self, initial: int | None = FALSE) -> int:
        """A register that keeps its value until `update` says otherwise."""
        literal = self.variable()
        self.following[literal >> 1] = literal
        if initial is not None:
            self.initial[literal >> 1] = initial
        return literal

    def registers(self, count: int) -> Word:
        return [self.register() for _ in range(count)]

    def update(self, registers: Word, values: Word, enable: int = TRUE, reset: int = FALSE) -> None:
        """At each clock edge: the initial values on `reset`, or else `values` on `enable`."""
        for register, value in zip(registers, values, strict=True):
            kept = self.mux(enable, value, register)
            start = self.initial.get(register >> 1, FALSE)
            self.following[register >> 1] = self.mux(reset, start, kept)

    def delayed(self, literal: int, cycles: int = 1, reset: int = FALSE) -> int:
        """The value of so many cycles ago, or false if that was before the start or a reset."""
        for _ in range(cycles if literal else 0):
            later = self.register()
            self.update([later], [literal], reset=reset)
            literal = later
        return literal

    def start_after(self, reset: int) -> None:
        """Let time start after one cycle of `reset`, with the constants that it is seen to set."""
        self.initial |= self.constants_next(self.constants({reset >> 1: TRUE ^ reset & 1}))

    def constants(self, given: Mapping[int, int]) -> dict[int, int]:
        """The nodes that are seen to be constant when some variables are, with their values."""
        known = {0: FALSE, **given}
        for node, (a, b) in enumerate(zip(self.left, self.right, strict=True)):
            if a >> 1 in known or b >> 1 in known:
                x, y = known.get(a >> 1, -2) ^ a & 1, known.get(b >> 1, -2) ^ b & 1
                if FALSE in (x, y) or x == y == TRUE:
                    known[node] = int(x == y == TRUE)
        return known

    def constants_next(self, known: Mapping[int, int]) -> dict[int, int]:
        """The registers that these constants settle for the next cycle."""
        pairs = self.following.items()
        return {node: known[later >> 1] ^ later & 1 for node, later in pairs if later >> 1 in known}

    def and_(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a <= TRUE:
            return b if a else FALSE
        if a ^ b <= 1:
            return a if a == b else FALSE
        key = a << 32 | b
        gate = self._gates.get(key)
        if gate is None:
            gate = self._gates[key] = 2 * len(self.left)
            self.left.append(a)
            self.right.append(b)
        return gate

    def or_(self, a: int, b: int) -> int:
        return self.and_(a ^ 1, b ^ 1) ^ 1

    def xor(self, a: int, b: int) -> int:
        inverted = (a ^ b) & 1
        a, b = a & ~1, b & ~1
        return self.or_(self.and_(a, b ^ 1), self.and_(a ^ 1, b)) ^ inverted

    def mux(self, choice: int, yes: int, no: int) -> int:
        if yes == no:
            return yes
        if yes == TRUE:
            return self.or_(choice, no)
        if no == TRUE:
            return self.or_(choice ^ 1, yes)
        return self.or_(self.and_(choice, yes), self.and_(choice ^ 1, no))

    def all(self, literals: Iterable[int]) -> int:
        return reduce(self.and_, literals, TRUE)

    def any(self, literals: Iterable[int]) -> int:
        return reduce(self.or_, literals, FALSE)

    def cone(
        self, literals: Iterable[int], stops: Container[int] = (), in_time: bool = False
    ) -> list[int]:
        """The nodes behind `literals`, ascending, as far back as `stops`, which are included.

        With `in_time`, the cone goes on through registers.
        """
        left, right = self.left, self.right
        following = self.following if in_time else {}
        seen = {0}
        pending = [literal >> 1 for literal in literals]
        while pending:
            node = pending.pop()
            if node not in seen:
                seen.add(node)
                if node in stops:
                    continue
                if left[node] != VARIABLE:
                    pending += left[node] >> 1, right[node] >> 1
                elif node in following:
                    pending.append(following[node] >> 1)
        return sorted(seen)[1:]

    def substitution(self, values: Mapping[int, int]) -> "Unrolling":
        """Copies of literals in this same logic, with other literals for some variables' nodes."""

        def replace(node: int, _: int) -> int | None:
            return values.get(node, 2 * node) if self.left[node] == VARIABLE else None

        return Unrolling(self, self, replace)

    def simulate(
        self, nodes: Iterable[int], given: Mapping[int, int], cases: int
    ) -> dict[int, int]:
        """Each node's value in many cases at once, a bit a case. Other variables are 0."""
        left, right, ones = self.left, self.right, (1 << cases) - 1
        values = {0: 0, **given}
        for node in nodes:
            if node in values:
                continue
            a, b = left[node], right[node]
            if a == VARIABLE:
                values[node] = 0
            else:
                x, y = values[a >> 1], values[b >> 1]
                values[node] = (x ^ ones if a & 1 else x) & (y ^ ones if b & 1 else y)
        return values


def value_of(literal: int, values: Mapping[int, int], cases: int) -> int:
    """A literal's bit in each case, from what `simulate` gave."""
    return values[literal >> 1] ^ (-(literal & 1) & (1 << cases) - 1)


class Unrolling:
    """Copies sequential logic, as it is asked for, into logic over each cycle's variables.

    `replace` may give a literal of the target for a node in a cycle. Otherwise an input is a fresh
    variable in each cycle, and so is a register in cycle 0.
    """

    def __init__(
        self,
        source: Logic,
        target: Logic,
        replace: Callable[[int, int], int | None] = lambda node, cycle: None,
    ) -> None:
        self.source = source
        self.target = target
        self.copies: list[dict[int, int]] = []
        self._replace = replace

    def at(self, literal: int, cycle: int = 0) -> int:
        copies, source = self.copies, self.source
        left, right, following = source.left, source.right, source.following
        while len(copies) <= cycle:
            copies.append({0: FALSE})
        pending = [(literal >> 1, cycle, True)]
        while pending:
            node, now, fresh = pending.pop()
            known = copies[now]
            if node in known:
                continue
            if fresh and (replacement := self._replace(node, now)) is not None:
                known[node] = replacement
            elif (a := left[node]) != VARIABLE:
                b = right[node]
                x, y = known.get(a >> 1), known.get(b >> 1)
                if x is None:
                    pending += (node, now, False), (a >> 1, now, True)
                elif x ^ a & 1 == FALSE:
                    known[node] = FALSE
                elif y is None:
                    pending += (node, now, False), (b >> 1, now, True)
                else:
                    known[node] = self.target.and_(x ^ a & 1, y ^ b & 1)
            elif now == 0 or node not in following:
                known[node] = self.target.variable()
            elif (before := copies[now - 1].get(following[node] >> 1)) is None:
                pending += (node, now, False), (following[node] >> 1, now - 1, True)
            else:
                known[node] = before ^ following[node] & 1
        return copies[cycle][literal >> 1] ^ literal & 1

    def word(self, literals: Sequence[int], cycle: int = 0) -> Word:
        return [self.at(literal, cycle) for literal in literals]


class Run:
    """Sequential logic, cycle by cycle, in many cases at once.

    A register with no initial value starts with what the first inputs give it, or else with 0.
    """

    def __init__(self, logic: Logic, watched: Iterable[int], cases: int = 1) -> None:
        self._logic = logic
        self._cases = cases
        self._nodes = logic.cone(watched, in_time=True)
        self._registers = [node for node in self._nodes if node in logic.following]
        known = logic.initial.keys() & self._registers
        self._state = {node: logic.initial[node] * ((1 << cases) - 1) for node in known}
        self._values: dict[int, int] = {}

    def step(self, inputs: Mapping[int, int]) -> None:
        """One cycle, with a value for each input node. `value` then tells of that cycle."""
        self._values = self._logic.simulate(self._nodes, {**inputs, **self._state}, self._cases)
        self._state = {node: self.value(self._logic.following[node]) for node in self._registers}

    def value(self, literal: int) -> int:
        return value_of(literal, self._values, self._cases)

    def upcoming(self, registers: Word) -> int:
        """The number that some registers hold in the first case, in the cycle that comes next."""
        return sum((self._state[bit >> 1] & 1) << place for place, bit in enumerate(registers))

    def number(self, word: Word) -> int:
        """A word's value in the first case."""
        return sum((self.value(bit) & 1) << place for place, bit in enumerate(word))
