"""Drops the transitions that cannot change a result, as a search has many of them."""

from dataclasses import replace

from sesc.automata.alphabet import ANY
from sesc.automata.ir import Automaton, Pattern, Transition, joined
from sesc.automata.reduction import reduce, trim
from sesc.ir.inspection import compiler_pass

_SEVERAL = -1


@compiler_pass
def pruned(automaton: Automaton) -> Automaton:
    """An automaton with the same results. It no longer tells where matches end."""
    automaton = trim(replace(automaton, past=None))
    return reduce(_without_false_starts(with_one_root(_without_afterthoughts(automaton))))


def always_active(automaton: Automaton) -> set[int]:
    return {state for state in automaton.starts if automaton.successors[state].get(state) == ANY}


def with_one_root(automaton: Automaton) -> Automaton:
    """In a search for `^a|b`, `b` follows the start or any later byte, which is to say always."""
    successors = automaton.successors
    root = min(always_active(automaton), default=len(automaton.states))
    moved: dict[tuple[int, int], int] = {}
    for start in sorted(automaton.starts - {root}):
        for later, symbols in successors[start].items():
            if later != root and symbols == successors[later].get(later) == ANY:
                for target, on in successors[later].items():
                    if target != later and (both := on & successors[start].get(target, 0)):
                        moved[start, target] = moved.get((start, target), 0) | both
                        moved[later, target] = moved.get((later, target), 0) | both
    if not moved:
        return automaton
    kept = [(s, t, on & ~moved.get((s, t), 0)) for s, t, on in automaton.transitions]
    added = [(root, target, on) for (_, target), on in moved.items()]
    return replace(
        automaton,
        states=automaton.states + ("anywhere",) * (root == len(automaton.states)),
        transitions=joined([*kept, *added, (root, root, ANY)]),
        starts=automaton.starts | {root},
    )


def sure_states(automaton: Automaton, number: int) -> set[int]:
    """States from which a pattern is accepted whatever follows."""
    sure = set(automaton.patterns[number].accepting)
    doubted = set(sure)
    while doubted:
        state, covered = doubted.pop(), 0
        for target, symbols in automaton.successors[state].items():
            covered |= symbols if target in sure else 0
        if covered != ANY:
            sure.discard(state)
            doubted.update(source for source in automaton.predecessors[state] if source in sure)
    return sure


def _without_afterthoughts(automaton: Automaton) -> Automaton:
    r"""Once a pattern is sure to be accepted, one state remembers it: `a\d+` searches as `a\d`."""
    names, patterns = list(automaton.states), list(automaton.patterns)
    added = []
    settled, starts = set(), set(automaton.starts)
    for number, (accepting, label) in enumerate(automaton.patterns):
        if sure := sure_states(automaton, number):
            found = len(names)
            names.append(automaton.states[min(sure)])
            entries = (
                way for state in sorted(sure) for way in automaton.predecessors[state].items()
            )
            added += [Transition(source, found, on) for source, on in entries if source not in sure]
            added.append(Transition(found, found, ANY))
            if not sure.isdisjoint(automaton.starts):
                starts.add(found)
            patterns[number] = Pattern(accepting - sure | {found}, label)
            settled |= {(state, number) for state in sure}
    if not settled:
        return automaton
    serves = _served_patterns(automaton)
    kept = [t for t in automaton.transitions if (t.source, serves.get(t.target)) not in settled]
    return replace(
        automaton,
        states=tuple(names),
        transitions=joined([*kept, *added]),
        starts=frozenset(starts),
        patterns=tuple(patterns),
    )


def _served_patterns(automaton: Automaton) -> dict[int, int]:
    """The one pattern that each state can lead to, or _SEVERAL."""
    serves: dict[int, int] = {}
    pending = [(state, n) for state, numbers in automaton.accepted.items() for n in numbers]
    while pending:
        state, number = pending.pop()
        if serves.get(state) not in (number, _SEVERAL):
            serves[state] = number = _SEVERAL if state in serves else number
            pending += [(source, number) for source in automaton.predecessors[state]]
    return serves


def _without_false_starts(automaton: Automaton) -> Automaton:
    r"""Where a match may begin anyway, nothing else need lead: `\d+a` searches as `\da`."""
    always = always_active(automaton)
    if not always:
        return automaton
    root = min(always)
    anyway = automaton.successors[root]
    kept = (
        (source, target, symbols)
        for source, target, symbols in automaton.transitions
        if source == root or symbols & ~anyway.get(target, 0)
    )
    return replace(automaton, transitions=joined(kept))
