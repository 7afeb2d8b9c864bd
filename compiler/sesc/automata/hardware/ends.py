"""Adds to an automaton the states that mark where matches end.

Whether a match ends before a byte can hang on that byte, as with `\\b`. So a mark is active just
after the byte that follows the match, and a match at the end of the string is one more result.
"""

from dataclasses import replace

from sesc.automata.alphabet import ANY
from sesc.automata.hardware.pruning import sure_states, with_one_root
from sesc.automata.ir import Automaton, Pattern, joined, reachable
from sesc.automata.reduction import reduce
from sesc.diagnostics import UsageError
from sesc.ir.inspection import compiler_pass

RESULT, AT_END, BEFORE_BYTE, BEFORE_LAST_BYTE = range(4)
KINDS = 4


@compiler_pass
def with_marks(automaton: Automaton) -> Automaton:
    """Four patterns in the place of each, in the order of the names above.

    BEFORE_LAST_BYTE marks a match that counts only if the byte is the last, as with `$`.
    """
    names = list(automaton.states)
    transitions: list[tuple[int, int, int]] = [*automaton.transitions]
    patterns = []
    past = automaton.past or frozenset()
    for number, pattern in enumerate(automaton.patterns):
        mark, last_mark = len(names), len(names) + 1
        names += [f"end{number}", f"last_end{number}"]
        marks = (Pattern(frozenset([state])) for state in (mark, last_mark))
        patterns += [pattern, Pattern(pattern.accepting - past), *marks]
        if automaton.past is None:
            transitions += [(state, mark, ANY) for state in sorted(pattern.accepting)]
        else:
            transitions += _marking(automaton, past, number, mark, last_mark)
    marked = replace(
        automaton, states=tuple(names), transitions=joined(transitions), patterns=tuple(patterns)
    )
    return reduce(with_one_root(replace(marked, past=None, ids=())))


def _marking(
    automaton: Automaton, past: frozenset[int], number: int, mark: int, last_mark: int
) -> list[tuple[int, int, int]]:
    accepting, sure = automaton.patterns[number].accepting, sure_states(automaton, number)
    leading = reachable(accepting, automaton.predecessors)
    transitions = []
    for state in sorted(leading & past):
        entries = [(s, on) for s, on in automaton.predecessors[state].items() if s not in past]
        if entries and state not in sure and not leading.isdisjoint(automaton.successors[state]):
            raise UsageError(
                f"pattern {automaton.numbers[number]} looks more than one byte past its match, "
                "so hardware cannot tell in time where the match ends",
                code="match-end-unknown",
            )
        transitions += [(s, mark if state in sure else last_mark, on) for s, on in entries]
    return transitions
