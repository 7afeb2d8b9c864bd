"""Generated strings make each transition decide an answer, and miss each narrowly."""

import re
from dataclasses import replace

import pytest

import sesc
from sesc.automata.equivalence import shortest_difference
from sesc.automata.observing import Observer
from sesc.automata.stimuli import observing_strings

SETS = {
    "whole": ([rb"[a-f_]\d{0,3}", rb"(a|b)*abb"], False),
    "ambiguous": ([rb"(ab|abc|a.c)+x?", rb"a[bc]*c"], False),
    "search": ([rb"GET /[a-z]+\.", rb"b.{2,3}a$"], True),
}


def mutants(automaton):
    for at, each in enumerate(automaton.transitions):
        lowest = each.symbols & -each.symbols
        above = (1 << each.symbols.bit_length()) % (1 << 256)
        for symbols in {0, each.symbols ^ lowest, each.symbols | lowest >> 1, each.symbols | above}:
            kept = [*automaton.transitions]
            kept[at : at + 1] = [each._replace(symbols=symbols)] * bool(symbols)
            yield replace(automaton, transitions=tuple(kept))
    first, *rest = automaton.patterns
    for state in range(len(automaton.states)):
        yield replace(
            automaton, patterns=(first._replace(accepting=first.accepting ^ {state}), *rest)
        )


@pytest.mark.parametrize("name", SETS)
def test_every_small_change_that_any_string_shows_is_shown(name):
    patterns, search = SETS[name]
    automaton = sesc.regex(patterns, search=search).automaton
    observer = Observer(automaton)
    strings = observing_strings(observer, seed=0)
    match = re.search if search else re.fullmatch
    wanted = [[n for n, x in enumerate(patterns) if match(x, string)] for string in strings]
    assert list(map(observer.results, strings)) == wanted
    for mutant in mutants(automaton):
        other = Observer(mutant)
        shown = any(other.results(x) != right for x, right in zip(strings, wanted, strict=True))
        assert shown or shortest_difference(automaton, mutant) is None


def test_taking_a_transition_is_not_observing_it():
    automaton = sesc.regex("abc").automaton
    assert Observer(automaton).coverage([b"ab", b"abcd"]) == (3, 0, 3)
    assert Observer(automaton).coverage([b"abc"]) == (3, 3, 3)


def test_matches_end_in_each_two_lanes_of_one_beat():
    strings = observing_strings(Observer(sesc.regex("x", search=True).automaton), 0, lanes=8)
    beats = (string[at : at + 8] for string in strings for at in range(0, len(string), 8))
    lanes = {tuple(found.start() for found in re.finditer(b"x", beat)) for beat in beats}
    assert lanes >= {(low, high) for high in range(8) for low in range(high)}


def test_an_accepting_state_that_no_string_reaches_is_not_aimed_at():
    automaton = sesc.regex("x", search=True).automaton
    island = automaton.patterns[0]._replace(accepting=frozenset({len(automaton.states)}))
    automaton = replace(automaton, states=(*automaton.states, "island"), patterns=(island,))
    wide, narrow = (observing_strings(Observer(automaton), 0, lanes) for lanes in (2, 1))
    assert set(wide) - set(narrow) == {b"\0axaa"}  # Only the shift to the second lane.


def test_a_search_is_tried_in_every_lane():
    strings = observing_strings(Observer(sesc.regex("needle", search=True).automaton), 0, lanes=16)
    assert {string.find(b"needle") % 16 for string in strings if b"needle" in string} == {
        *range(16)
    }
