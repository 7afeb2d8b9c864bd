"""An automaton as the DEVS network of the paper: its tables go into the library's MetaSES."""

from collections import Counter
from dataclasses import replace
from functools import cache

from sesc.automata.alphabet import members
from sesc.automata.ir import Automaton, Pattern, joined
from sesc.automata.reduction import trim
from sesc.diagnostics import SescError
from sesc.ir.network import Network
from sesc.library import instantiate

# Rivals are coupled each to each.
_MOST_RIVALS = 500


def network_of(automaton: Automaton) -> Network:
    return _acceptor(automaton) if automaton.role == "acceptor" else _generator(automaton)


def _acceptor(automaton: Automaton) -> Network:
    names = automaton.states
    relations = {
        "States": [(name,) for name in names],
        "Starts": [(names[state],) for state in sorted(automaton.starts)],
        "Delta": [
            (unit, names[source], _membership(symbols), names[target])
            for unit, (source, target, symbols) in enumerate(automaton.transitions)
        ],
        "Patterns": [(number,) for number in range(len(automaton.patterns))],
        "Finals": [(names[state],) for state in automaton.accepted],
        "Accepts": [(names[s], n) for s, numbers in automaton.accepted.items() for n in numbers],
    }
    return instantiate(
        "acceptor", name=automaton.name, relations=relations, constants={"hold": automaton.hold}
    )


def _generator(automaton: Automaton) -> Network:
    # With no dead end and one start, there is one walk at a time, and it can always stop.
    automaton = trim(_with_one_start(automaton))
    if not automaton.accepted:
        raise SescError(f"{automaton.name} has nothing to say: no path leads to where it stops")
    names, transitions = automaton.states, automaton.transitions
    choices = [(source, tuple(members(symbols)), True) for source, _, symbols in transitions]
    choices += [(state, (0,), False) for state in automaton.accepted]
    rivals: Counter[int] = Counter()
    units = []
    for unit, (state, symbols, speaks) in enumerate(choices):
        units.append((unit, names[state], symbols, speaks, rivals[state]))
        rivals[state] += 1
        if rivals[state] > _MOST_RIVALS:
            raise SescError(f"more than {_MOST_RIVALS} transitions leave state {names[state]}")
    relations = {
        "States": [(name,) for name in names],
        "Starts": [(names[state],) for state in automaton.starts],
        "Units": units,
        "Targets": [(unit, names[each.target]) for unit, each in enumerate(transitions)],
    }
    return instantiate("generator", name=automaton.name, relations=relations)


def _with_one_start(automaton: Automaton) -> Automaton:
    starts, start = automaton.starts, len(automaton.states)
    if len(starts) == 1:
        return automaton
    name = "start"
    while name in automaton.states:
        name += "0"
    first = [(start, to, on) for source, to, on in automaton.transitions if source in starts]
    finals = frozenset(automaton.accepted)
    return replace(
        automaton,
        states=(*automaton.states, name),
        transitions=joined([*automaton.transitions, *first]),
        starts=frozenset([start]),
        patterns=(Pattern(finals | {start} if finals & starts else finals),),
    )


@cache
def _membership(symbols: int) -> tuple[bool, ...]:
    return tuple(bool(symbols >> byte & 1) for byte in range(256))
