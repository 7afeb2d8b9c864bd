"""Finds the chains of states that a repeat such as `.{0,200}` makes, so that they can be counted.

Every state of such a chain has the same ways out, and an earlier one can wait longer. So only the
earliest active state matters, and its place in the chain is one number.
"""

from dataclasses import replace

from sesc.automata.ir import Automaton, Transition

# A counter costs about as much as this many states. It is also more than the bytes in a beat.
_SHORTEST = 10


def with_counted_loops(automaton: Automaton) -> tuple[Automaton, dict[int, int]]:
    """Each long chain becomes a loop on its first state, with the most turns after an entry."""
    loops, turns = [], {}
    dropped: set[int] = set()
    for last, sources in enumerate(automaton.predecessors):
        if len(sources) == 1:
            [symbols] = sources.values()
            *rest, first = _chain(automaton, last, symbols)
            if len(rest) >= _SHORTEST:
                loops.append(Transition(first, first, symbols))
                turns[first] = len(rest)
                dropped.update(rest)
    if not turns:
        return automaton, turns
    kept = [each for each in automaton.transitions if dropped.isdisjoint(each[:2])]
    return replace(automaton, transitions=(*kept, *loops)), turns


def _chain(automaton: Automaton, last: int, symbols: int) -> list[int]:
    """The chain that ends in `last`, from back to front."""
    exits, accepted = automaton.successors[last], automaton.accepted.get(last)
    chain = [last]
    while last not in automaton.starts and len(automaton.predecessors[chain[-1]]) == 1:
        [earlier] = automaton.predecessors[chain[-1]]
        onward = automaton.successors[earlier]
        if (
            len(onward) != len(exits) + 1
            or onward != {**exits, chain[-1]: symbols}
            or automaton.accepted.get(earlier) != accepted
            or earlier in automaton.starts
            or earlier in exits
        ):
            break
        chain.append(earlier)
    return chain
