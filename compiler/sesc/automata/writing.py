"""An automaton as sentences."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from sesc.automata.alphabet import Alphabet, lowest, members, ranges
from sesc.automata.ir import DEFAULT_HOLD, Automaton
from sesc.diagnostics import listed
from sesc.syntax.parser import quote

_KEYWORDS = {"and", "anything", "but", "byte", "bytes", "nothing", "or", "to", "accepts", "stops"}


def write_automaton(automaton: Automaton, spell: bool = False) -> str:
    """With `spell`, a run of literal bytes is one sentence, and the states are numbered afresh."""
    name, alphabet = automaton.name, automaton.alphabet
    kind = "an acceptor" if automaton.role == "acceptor" else "a generator"
    verb = "accepts" if automaton.role == "acceptor" else "stops"
    over = listed(map(_symbol, alphabet.names)) or "bytes"
    paths = list(_paths(automaton, spell))
    names = _names(automaton, paths) if spell else dict(enumerate(automaton.states))

    def states(numbers: Iterable[int]) -> str:
        return listed(names[state] for state in sorted(numbers)) or "no state"

    lines = [f"{name} is {kind} over {over}!", f"{name} starts in {states(automaton.starts)}!"]
    if automaton.hold != DEFAULT_HOLD:
        hold = Decimal(automaton.hold.numerator) / automaton.hold.denominator
        lines.append(f"{name} holds for {hold:f}!")
    lines.append("")
    for number, (accepting, label) in enumerate(automaton.patterns):
        which = f" pattern {number}" if label is not None or len(automaton.patterns) > 1 else ""
        called = "" if label is None else f", called {quote(label)},"
        lines.append(f"{name} {verb}{which}{called} in {states(accepting)}!")
    if automaton.past is not None:
        lines.append(f"{name} is past a match in {states(automaton.past)}!")
    lines.append("")
    lines += [f"In {name}, {names[s]} goes to {names[t]} on {words}!" for s, t, words in paths]
    return "\n".join(lines).rstrip() + "\n"


def describe(symbols: int, alphabet: Alphabet) -> str:
    """A set of symbols as a transition states it."""
    rest = alphabet.symbols & ~symbols
    if not rest and symbols.bit_count() > 3:
        return "anything"
    chosen, excluded = _choices(symbols, alphabet), _choices(rest, alphabet)
    if rest.bit_count() < symbols.bit_count() > 3 and len(excluded) <= len(chosen):
        return f"anything but {listed(excluded)}"
    return listed(chosen, "or")


def _choices(symbols: int, alphabet: Alphabet) -> list[str]:
    if alphabet.names:
        return [_symbol(alphabet.name_of[code]) for code in members(symbols)]
    choices = []
    for low, high in ranges(symbols):
        if high - low > 1:
            choices.append(f"{_byte(low)} to {_byte(high)}")
        else:
            choices += map(_byte, range(low, high + 1))
    return choices


def _byte(code: int) -> str:
    return quote(chr(code)) if 32 <= code < 127 or code in b"\t\n\r" else f"byte {code}"


def _symbol(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) and name not in _KEYWORDS else quote(name)


def _paths(automaton: Automaton, spell: bool) -> Iterator[tuple[int, int, str]]:
    """Each sentence's two states and what it reads."""
    successors, alphabet = automaton.successors, automaton.alphabet
    inner = _inner_states(automaton) if spell and not alphabet.names else set()
    for source, target, symbols in automaton.transitions:
        if source in inner:
            continue
        steps = [(source, target, symbols)]
        while (state := steps[-1][1]) in inner:
            steps += [(state, *step) for step in successors[state].items()]
        text = bytes(lowest(step[2]) for step in steps).decode(errors="surrogateescape")
        if len(steps) > 1 and text.isprintable():
            yield source, steps[-1][1], quote(text)
        else:
            yield from ((s, t, describe(symbols, alphabet)) for s, t, symbols in steps)


def _inner_states(automaton: Automaton) -> set[int]:
    """The states that only lie between two literal bytes."""
    special = automaton.starts | automaton.accepted.keys() | (automaton.past or frozenset())
    return {
        state
        for state, sides in enumerate(
            zip(automaton.predecessors, automaton.successors, strict=True)
        )
        if state not in special
        and all([symbols.bit_count() for symbols in side.values()] == [1] for side in sides)
    }


def _names(automaton: Automaton, paths: list[tuple[int, int, str]]) -> dict[int, str]:
    shown = sorted({*automaton.starts, *(state for path in paths for state in path[:2])})
    return {state: f"s{number}" for number, state in enumerate(shown)}
