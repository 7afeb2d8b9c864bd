"""Where in a string each pattern's matches end."""

from sesc.automata.ir import Automaton


def match_ends(automaton: Automaton, string: bytes) -> list[tuple[int, int]]:
    """(offset, pattern) in order, where the offset is the number of bytes before the end.

    For an acceptor that does not search, a match is a beginning of the string that it accepts.
    """
    stages = list(automaton.walk(string))
    past = automaton.past
    if past is None:
        return [
            (at, n)
            for at, active in enumerate(stages)
            for n in sorted(automaton.accepted_in(active))
        ]
    ends = {(len(string), number) for number in automaton.accepted_in(stages[-1] - past)}
    # Going backwards: the patterns that will accept, from each state that is past a match.
    will_accept = {state: automaton.accepted_in([state]) for state in stages[-1] & past}
    for at in reversed(range(len(string))):
        earlier = {}
        for state in stages[at]:
            numbers = frozenset(
                number
                for target, symbols in automaton.successors[state].items()
                if symbols >> string[at] & 1
                for number in will_accept.get(target, ())
            )
            if state in past:
                earlier[state] = numbers
            else:
                ends.update((at, number) for number in numbers)
        will_accept = earlier
    return sorted(ends)
