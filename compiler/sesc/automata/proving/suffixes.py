"""A few endings of strings that between them show all that an acceptor remembers."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from heapq import heappop, heappush
from operator import or_
from typing import NamedTuple

from sesc.automata.alphabet import classes, lowest
from sesc.automata.ir import Automaton
from sesc.automata.proving.sets import Cover, places


class Suffix(NamedTuple):
    """Some bytes, and as bits the states from which they lead to what is being watched."""

    text: bytes
    states: int


def lengthened(automaton: Automaton, states: Sequence[int], text: bytes, suffix: Suffix) -> Suffix:
    """`text`, and then a suffix."""
    members = {state for at, state in enumerate(states) if suffix.states >> at & 1}
    for code in reversed(text):
        ways = (way for state in members for way in automaton.predecessors[state].items())
        members = {source for source, symbols in ways if symbols >> code & 1}
    return Suffix(text + suffix.text, sum(1 << at for at, s in enumerate(states) if s in members))


def telling_suffixes(
    automaton: Automaton,
    states: Sequence[int],
    always: Collection[int],
    goal: Collection[int] | Mapping[int, int],
    most: int,
) -> Iterator[Suffix]:
    """The goal is to end in some states, or to end with one of some bytes from each of some states.

    One byte before any of these suffixes gives a union of their states, or a state that is always
    active. Small sets come first, so that unions are seen to be unions.
    """
    place = {state: 1 << at for at, state in enumerate(states)}
    ways = [automaton.predecessors[state] for state in states]
    sets = {symbols for each in ways for symbols in each.values()}
    sets |= set(goal.values()) if isinstance(goal, Mapping) else set()
    codes = [*map(lowest, classes(sets))]

    def before(entries: Mapping[int, int]) -> list[int]:
        return [sum(place[s] for s, on in entries.items() if on >> code & 1) for code in codes]

    sources = [*map(before, ways)]
    trivial = sum(place.get(state, 0) for state in always)
    pending: list[tuple[int, int, Suffix]] = []
    seen = {0}

    def offer(text: bytes, members: int) -> None:
        if members not in seen and not members & trivial:
            seen.add(members)
            heappush(pending, (members.bit_count(), len(text), Suffix(text, members)))

    def earlier(members: int) -> list[int]:
        rows = [sources[at] for at in places(members)]
        return [reduce(or_, column) for column in zip(*rows, strict=True)]

    def extend(suffix: Suffix) -> None:
        sets = earlier(suffix.states)
        least = min(sets, key=int.bit_count)
        for code, members, alone in zip(codes, sets, single_bytes, strict=True):
            # Most are plainly the union of two that have been offered.
            if members == least or members != least | alone:
                offer(bytes([code]) + suffix.text, members)

    if isinstance(goal, Mapping):
        single_bytes = before(goal)
    else:
        # Hardware keeps its answer to the empty suffix apart, so that one stands for no other.
        yield (empty := Suffix(b"", sum(place[state] for state in goal)))
        single_bytes = earlier(empty.states)
    for code, members in zip(codes, single_bytes, strict=False):
        offer(bytes([code]), members)
    found = Cover()
    while pending and len(found) < most:
        suffix = heappop(pending)[-1]
        if found.parts_of(suffix.states)[1]:
            found.add(suffix.states)
            yield suffix
            extend(suffix)
