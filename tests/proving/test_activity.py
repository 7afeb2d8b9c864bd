"""The acceptor's reference in a proof agrees with a plain walk, however its sets are chosen."""

from random import Random

import pytest

import sesc
from sesc.automata.proving.activity import Activity
from sesc.automata.proving.reference import States
from sesc.automata.proving.sets import companions
from sesc.automata.proving.suffixes import telling_suffixes
from sesc.verify.proving.logic import TRUE, Logic, value_of

LANES = 5
PATTERNS = ["a.{0,4}b(c|ab)*", r"^(a.?a|b.?b)\b", "(?s)a.*b[^c]$", "(a|b)*a(a|b){2}"]


def stepped(automaton, active, byte):
    ways = (way for state in active for way in automaton.successors[state].items())
    return {target for target, symbols in ways if symbols >> byte & 1}


@pytest.mark.parametrize("search", [True, False])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_sets_of_states_after_each_lane(pattern, search):
    automaton, random, logic = sesc.regex(pattern, search=search).automaton, Random(0), Logic()
    states, always = States.of(automaton, 0)
    suffixes = telling_suffixes(automaton, states, always, automaton.patterns[0].accepting, 99)
    usual = [suffix.states for suffix in suffixes]
    usual += [random.getrandbits(len(states)) for _ in range(5 * search)]
    before = [TRUE if state in always else logic.variable() for state in states]
    data = logic.variables(8 * LANES)
    activity = Activity(logic, automaton, states, before, data, usual)
    asked = usual + [random.getrandbits(len(states)) for _ in range(5)]
    said = {(x, lanes): activity.among(x, lanes) for x in asked for lanes in range(LANES + 1)}
    for _ in range(25):
        active = {state for state in states if state in always or random.random() < 0.2}
        text = bytes(random.choices(b"aabbc \n\xff", k=LANES))
        given = {bit >> 1: int.from_bytes(text, "little") >> at & 1 for at, bit in enumerate(data)}
        given |= {b >> 1: int(s in active) for s, b in zip(states, before, strict=True) if b > TRUE}
        values = logic.simulate(range(len(logic)), given, 1)
        for lanes, byte in enumerate(text + b"\0"):
            members = activity.set_of(active & {*states})
            assert all(value_of(said[x, lanes], values, 1) == bool(x & members) for x in asked)
            active = stepped(automaton, active, byte)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_companions_are_the_states_that_some_string_makes_active_together(pattern):
    automaton = sesc.regex(pattern, search=True).automaton
    states = States.of(automaton, 0).every
    subsets = [set(automaton.starts)]
    for active in subsets:
        for byte in b"abc \n":
            if (later := stepped(automaton, active, byte)) not in subsets:
                subsets.append(later)
    assert companions(automaton, states) == [
        sum(1 << at for at, b in enumerate(states) if any({a, b} <= each for each in subsets))
        for a in states
    ]
