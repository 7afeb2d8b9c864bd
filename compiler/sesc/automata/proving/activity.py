"""Whether any of a set of states is active after some lanes of a beat, as logic.

The question is put back, a byte at a time, to the states that lead into the set. Asking of whole
sets keeps the logic small: the 200 states of `.{0,200}` make one chain, and not 200.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce
from operator import and_, or_

from sesc.automata.alphabet import ANY, classes
from sesc.automata.ir import Automaton
from sesc.automata.proving.sets import Cover, places
from sesc.verify.proving.logic import FALSE, TRUE, Logic, Word

Terms = list[tuple[int, int]]
"""Sets of symbols, each with some states that go on by all of them."""


class Activity:
    """A set of states has a bit for each of `states`. `before` tells which are active at first.

    The `usual` sets are preferred as parts of others. Any choice of them gives the same function.
    """

    def __init__(
        self,
        logic: Logic,
        automaton: Automaton,
        states: Sequence[int],
        before: Word,
        data: Word,
        usual: Sequence[int],
    ) -> None:
        self._logic, self._before, self._data = logic, before, data
        self._ways = [automaton.predecessors[state] for state in states]
        self._bits = {state: 1 << at for at, state in enumerate(states)}
        self._always = sum(1 << at for at, bit in enumerate(before) if bit == TRUE)
        # Once a search has matched, any suffix is accepted. The states for that are in every set,
        # and many others lead to them, so they are asked about apart.
        lasting = self.set_of(s for s in states if automaton.successors[s].get(s) == ANY)
        self._common = reduce(and_, [members for members in usual if members & lasting] or [0])
        self._usual = Cover()
        for members in sorted(usual, key=int.bit_count):
            self._usual.add(members & ~self._common)
        self.among = cache(self._among)
        self._into, self._parts = cache(self._terms_into), cache(self._parts_of)
        self._is_in = cache(self._byte_is_in)

    def set_of(self, states: Iterable[int]) -> int:
        return sum(self._bits[state] for state in states)

    def leaving(self, ways: Mapping[int, int], lane: int) -> int:
        """Whether some state is active before a lane whose byte is among that state's symbols."""
        return self._taken(self._terms(ways), lane)

    def _among(self, members: int, lanes: int) -> int:
        if members & self._always:
            return TRUE
        if 0 != (common := members & self._common) != members:
            return self._logic.or_(self.among(common, lanes), self.among(members ^ common, lanes))
        if not lanes:
            return self._logic.any(self._before[at] for at in places(members))
        return self._taken(self._into(members), lanes - 1)

    def _taken(self, terms: Terms, lane: int) -> int:
        found = FALSE
        for symbols, members in terms:
            way = self._logic.and_(self.among(members, lane), self._is_in(symbols, 8 * lane, 8))
            found = self._logic.or_(found, way)
        return found

    def _terms_into(self, members: int) -> Terms:
        ways: dict[int, int] = {}
        for at in places(members):
            for source, symbols in self._ways[at].items():
                ways[source] = ways.get(source, 0) | symbols
        return self._terms(ways)

    def _terms(self, ways: Mapping[int, int]) -> Terms:
        alike: dict[int, int] = {}
        for state, symbols in ways.items():
            alike[symbols] = alike.get(symbols, 0) | self._bits[state]
        going = [
            (kind, sum(members for symbols, members in alike.items() if symbols & kind))
            for kind in classes(alike)
        ]
        parts = dict.fromkeys(part for _, members in going for part in self._parts(members))
        return [
            (reduce(or_, (kind for kind, members in going if not part & ~members)), part)
            for part in parts
        ]

    def _parts_of(self, members: int) -> list[int]:
        """Sets that are active, between them, exactly when this one is."""
        if members & self._always:
            return [members & self._always]
        common, rest = members & self._common, members & ~self._common
        parts, left = self._usual.parts_of(rest)
        return [*filter(None, [common]), *parts, *(1 << at for at in places(left))]

    def _byte_is_in(self, symbols: int, first: int, bits: int) -> int:
        """Whether so many bits of the data, from the `first`, are the number of a symbol."""
        if symbols in (0, ANY >> 256 - (1 << bits)):
            return TRUE if symbols else FALSE
        halves = divmod(symbols, 1 << (1 << bits - 1))
        upper, lower = (self._is_in(half, first, bits - 1) for half in halves)
        return self._logic.mux(self._data[first + bits - 1], upper, lower)
