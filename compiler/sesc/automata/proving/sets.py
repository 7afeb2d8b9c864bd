"""Sets of states as the bits of a number."""

from collections import defaultdict
from collections.abc import Sequence

from sesc.automata.ir import Automaton

_MOST_PAIRS = 300_000


def places(members: int) -> list[int]:
    found = []
    while members:
        found.append(members.bit_length() - 1)
        members ^= 1 << found[-1]
    return found[::-1]


def companions(automaton: Automaton, states: Sequence[int]) -> list[int]:
    """For each state, all that may be active with it. `states` includes its own predecessors."""
    place = {state: at for at, state in enumerate(states)}
    ways = [
        [(place[target], on) for target, on in automaton.successors[s].items() if target in place]
        for s in states
    ]
    starts = [place[state] for state in automaton.starts if state in place]
    found = [0] * len(states)
    pairs = [(a, b) for a in starts for b in starts]
    for a, b in pairs:
        found[a] |= 1 << b
    for first, second in pairs:
        if len(pairs) > _MOST_PAIRS:
            return [-1] * len(states)
        for a, symbols in ways[first]:
            for b, others in ways[second]:
                if symbols & others and not found[a] >> b & 1:
                    found[a] |= 1 << b
                    pairs.append((a, b))
    return found


class Cover:
    """Some sets, and the ways to make others of them."""

    def __init__(self) -> None:
        self._sets: set[int] = set()
        self._holding = defaultdict[int, list[int]](list)

    def __len__(self) -> int:
        return len(self._sets)

    def add(self, members: int) -> None:
        self._sets.add(members)
        for at in places(members):
            self._holding[at].append(members)

    def parts_of(self, members: int) -> tuple[list[int], int]:
        """Sets within this one, the latest added for choice; and the members that none holds."""
        if members in self._sets:
            return [members], 0
        parts, left, alone = [], members, 0
        # A state that few sets hold is quickly looked up, and its set covers the others.
        for at in sorted(places(members), key=lambda at: len(self._holding[at])):
            if left >> at & 1:
                part = next((x for x in reversed(self._holding[at]) if x & members == x), 0)
                parts += [part] * bool(part)
                left, alone = left & ~part, alone | (not part) << at
        return parts, alone
