"""Strings that put an acceptor through its paces."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, starmap

from sesc.automata.alphabet import ANY, members, ranges, typical
from sesc.automata.ir import Automaton
from sesc.automata.observing import Edge, Observer
from sesc.passes.refinement import Edges

# Strings beyond those that take every transition are limited in bytes, and a large design, which
# is slow to simulate, also in bytes times transitions.
_NEAR_BYTES, _MOST_WORK = 300_000, 4_000_000_000
_WALK_BYTES, _WALK_BYTES_EACH = 30_000, 150
_TRIES_A_TRANSITION, _TRIED_BYTES = 24, 500_000
_CROWDED_BYTES, _MOST_JOINED = 10_000, 4
_CHANCE_OF_DETOUR = 0.3

_Routes = dict[int, int | None]
"""For each state, its neighbour on a shortest way to a root. A root has none."""


def observing_strings(
    observer: Observer, seed: int, lanes: int = 1, share: float = 1
) -> list[bytes]:
    """Strings on which each transition decides an answer, then near misses and longer walks.

    `lanes` is the bytes in a beat. Each lane has logic of its own, so a search tries them all.
    A slow simulation can ask for only a `share` of the usual near misses.
    """
    automaton, rng = observer.automaton, random.Random(seed)
    originals = list(dict.fromkeys([b"", *_cover(automaton)]))
    for string in originals:
        observer.observe(string)
    ways = _Ways(automaton, rng)
    originals += _witnesses(observer, ways)
    witnesses = rng.sample(list(observer.witnesses.items()), len(observer.witnesses))
    places = [(automaton.successors[s][t], string, at) for (s, t), (string, at) in witnesses]
    kinds = {symbols: (symbols, string, at) for symbols, string, at in places}.values()
    others = (
        (automaton.successors[s][t], *ways.through((s, t), chance))
        for chance in (0, _CHANCE_OF_DETOUR, _CHANCE_OF_DETOUR)
        for s, t in ways.edges
    )
    transitions = len(automaton.transitions)
    room = int(share * min(_NEAR_BYTES, _MOST_WORK // (transitions + 1)))
    strings, filler = dict.fromkeys(originals), _filler(automaton)
    loops = (
        string[:at] + bytes(members(automaton.successors[s][t])) + string[at:]
        for (s, t), (string, at) in witnesses
        if s == t
    )
    for more, most in (
        (chain.from_iterable(starmap(_near_misses, chain(places, others))), room),
        (chain(loops, chain.from_iterable(starmap(_flipped, places))), room // 2),
        (_shifted(filler, originals, lanes), room),
        (chain.from_iterable(starmap(_substitutions, dict.fromkeys([*kinds, *places]))), room),
        (_walks(automaton, originals, rng), min(_WALK_BYTES, _WALK_BYTES_EACH * transitions)),
        (_crowded(filler, ways, lanes, rng), min(room, _CROWDED_BYTES)),
    ):
        for string in more:
            if (most := most - len(string) - 1) < 0:
                break
            strings[string] = None
    return rng.sample(list(strings), len(strings))


def sample_strings(automaton: Automaton, count: int) -> list[bytes]:
    """A few strings that are accepted, each followed by a near miss."""
    rng = random.Random(0)
    strings = [b""]
    for string in islice(_cover(automaton), count // 2):
        strings += [string, _damaged(string, string, rng)]
    return strings


def _cover(automaton: Automaton) -> Iterator[bytes]:
    """Each string goes on to be accepted, if it can be, so that a broken transition shows."""
    successors = automaton.successors
    back = _routes(automaton.starts, successors)
    onward = _routes(automaton.accepted, automaton.predecessors)
    untaken = {state: dict.fromkeys(successors[state]) for state in back}
    for source in back:
        while untaken[source]:
            path = _followed(source, back)[::-1]
            while untaken[path[-1]]:
                path.append(untaken[path[-1]].popitem()[0])
            path += _followed(path[-1], onward)[1:]
            for state, target in pairwise(path):
                untaken[state].pop(target, None)
            yield _typical_string(successors, path)


class _Ways:
    """Makes strings that take a given transition and go on to be accepted."""

    def __init__(self, automaton: Automaton, rng: random.Random) -> None:
        self._automaton, self._rng = automaton, rng
        self._back = _routes(automaton.starts, automaton.successors)
        self._onward = _routes(automaton.accepted, automaton.predecessors)
        edges = [
            (s, t) for s, t, _ in automaton.transitions if s in self._back and t in self._onward
        ]
        self.edges = rng.sample(edges, len(edges))
        self.ends = [state for state in automaton.accepted if state in self._back]

    def through(self, edge: Edge, chance: float) -> tuple[bytes, int]:
        """A string and the transition's position in it. With no `chance` of detours, a shortest."""
        automaton, rng = self._automaton, self._rng
        before = _wandered(edge[0], self._back, automaton.predecessors, chance, rng)
        after = _wandered(edge[1], self._onward, automaton.successors, chance, rng)
        steps = pairwise([*reversed(before), *after])
        return bytes(_member(automaton.successors[s][t], rng) for s, t in steps), len(before) - 1

    def shortest_to(self, state: int) -> bytes:
        return _typical_string(self._automaton.successors, _followed(state, self._back)[::-1])


def _witnesses(observer: Observer, ways: _Ways) -> Iterator[bytes]:
    """For transitions that decide nothing yet: the shortest way through each, then others."""
    left, wanted = _TRIED_BYTES, ways.edges
    for attempt in range(_TRIES_A_TRANSITION):
        wanted = [edge for edge in wanted if edge not in observer.witnesses]
        for edge in wanted:
            if edge not in observer.witnesses and left > 0:
                string, _ = ways.through(edge, _CHANCE_OF_DETOUR * bool(attempt))
                left -= len(string)
                if observer.observe(string):
                    yield string


def _wandered(
    state: int, routes: _Routes, edges: Edges, chance: float, rng: random.Random
) -> list[int]:
    """A way to a root that leaves the shortest with this chance, but ever less as it grows."""
    path = [state]
    while True:
        step = routes[path[-1]]
        if rng.random() < chance and (ways := [x for x in edges[path[-1]] if x in routes]):
            step, chance = rng.choice(ways), chance * 0.9
        if step is None:
            return path
        path.append(step)


def _near_misses(symbols: int, string: bytes, at: int) -> Iterator[bytes]:
    """The byte at either side of each end of the set; and the string cut, or a byte out, there."""
    head, byte, tail = string[:at], string[at : at + 1], string[at + 1 :]
    for low, high in ranges(symbols):
        for other in sorted({low - 1, low, high, high + 1} - {-1, 256}):
            yield head + bytes([other]) + tail
    yield from (head + byte, head, tail, head + tail, head + byte * 2 + tail)


def _flipped(symbols: int, string: bytes, at: int) -> Iterator[bytes]:
    return (string[:at] + bytes([string[at] ^ 1 << bit]) + string[at + 1 :] for bit in range(8))


def _substitutions(symbols: int, string: bytes, at: int) -> Iterator[bytes]:
    return (string[:at] + bytes([other]) + string[at + 1 :] for other in range(256))


def _filler(automaton: Automaton) -> bytes:
    """A byte that a start state passes over, if there is one."""
    skipped = (automaton.successors[start].get(start) for start in sorted(automaton.starts))
    return bytes(members(next(filter(None, skipped), 0))[:1])


def _shifted(filler: bytes, strings: Sequence[bytes], lanes: int) -> Iterator[bytes]:
    """Strings that begin in each lane."""
    return (filler * shift + string for shift in range(1, lanes) if filler for string in strings)


def _crowded(filler: bytes, ways: _Ways, lanes: int, rng: random.Random) -> Iterator[bytes]:
    """A few shortest matches in one string, so that they end in several lanes of a beat."""
    while filler and ways.ends and lanes > 1:
        ends = rng.choices(ways.ends, k=rng.randint(2, _MOST_JOINED))
        yield b"".join(filler * rng.randrange(lanes) + ways.shortest_to(end) for end in ends)


def _walks(automaton: Automaton, strings: Sequence[bytes], rng: random.Random) -> Iterator[bytes]:
    while True:
        string = _varied(automaton, rng.choice(strings), rng)
        yield _damaged(string, rng.choice(strings), rng) if rng.random() < 0.6 else string


def _routes(roots: Iterable[int], edges: Edges) -> _Routes:
    routes: _Routes = dict.fromkeys(sorted(roots))
    queue = list(routes)
    for state in queue:
        for neighbour in edges[state]:
            if neighbour not in routes:
                routes[neighbour] = state
                queue.append(neighbour)
    return routes


def _followed(state: int, routes: _Routes) -> list[int]:
    path = [state]
    while (neighbour := routes.get(path[-1])) is not None:
        path.append(neighbour)
    return path


def _typical_string(successors: Edges, path: Sequence[int]) -> bytes:
    return bytes(typical(successors[s][t]) for s, t in pairwise(path))


def _varied(automaton: Automaton, string: bytes, rng: random.Random) -> bytes:
    """A string with the same path, but for other symbols of each set and more turns of loops."""
    stages = list(automaton.walk(string))
    state = rng.choice(sorted(stages[-1] & automaton.accepted.keys() or stages[-1]))
    backwards = []
    for at in reversed(range(len(string) + 1)):
        sources = automaton.predecessors[state]
        while state in sources and rng.random() < 0.7:
            backwards.append(_member(sources[state], rng))
        if at:
            ways = [s for s in stages[at - 1] if sources.get(s, 0) >> string[at - 1] & 1]
            state = rng.choice(sorted(ways))
            backwards.append(_member(sources[state], rng))
    return bytes(reversed(backwards))


def _member(symbols: int, rng: random.Random) -> int:
    """Half the time, one at the edge of a range."""
    return rng.choice(rng.choice(ranges(symbols)) if rng.random() < 0.5 else members(symbols))


def _damaged(string: bytes, other: bytes, rng: random.Random) -> bytes:
    at = rng.randrange(len(string) or 1)
    head, byte, tail = string[:at], string[at : at + 1], string[at + 1 :]
    near = bytes(code ^ 1 << rng.randrange(8) for code in byte)
    stray = bytes([_member(ANY, rng)])
    return rng.choice(
        [
            head + near + tail,
            head + stray + tail,
            head + tail,
            head + byte * 2 + tail,
            head,
            tail,
            string + stray,
            string + b"\n",
            string + other,
            head + other[rng.randrange(len(other) or 1) :],
        ]
    )
