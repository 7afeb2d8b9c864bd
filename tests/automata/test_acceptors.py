"""The paper's acceptors, their timing, and JFLAP files."""

from pathlib import Path

import pytest

import sesc

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "automata"
STRINGS = ["", "a", "aa", "aaa", "ab", "aba", "abab", "abaaba", "abba"]


@pytest.mark.parametrize(
    ("name", "language"),
    [("Aba", {"aba"}), ("AbaStar", {"", "aba", "abaaba"}), ("AOrAa", {"a", "aa"})],
)
def test_the_papers_languages(cli, name, language):
    Path("in.txt").write_text("".join(f"{string}\n" for string in STRINGS))
    printed = cli("run", EXAMPLES / f"{name}.ses", "--input", "in.txt").out.splitlines()
    assert printed == ["0" if string in language else "" for string in STRINGS]


def test_named_symbols_and_nondeterminism():
    model = sesc.loads(
        "Door is an acceptor over open, close and lock! Door starts in s and accepts in t! "
        "In Door, s goes to s on open or close! In Door, s goes to m on close! "
        "In Door, m goes to t on lock!"
    )
    assert model.accepts(["open", "close", "lock"])
    assert not model.accepts(["close", "open", "lock"])


def test_jflap_with_empty_and_long_moves(cli):
    moves = [(0, 1, "<read/>"), (1, 2, "<read>ab</read>"), (2, 0, "<read>c</read>")]
    Path("m.jff").write_text(
        '<structure><type>fa</type><automaton><state id="0" name="q0"><initial/></state>'
        '<state id="1" name="q1"/><state id="2" name="q2"><final/></state>'
        + "".join(f"<transition><from>{a}</from><to>{b}</to>{r}</transition>" for a, b, r in moves)
        + "</automaton></structure>"
    )
    assert cli("import", "m.jff", "-o", "m.ses").status == 0
    assert sesc.load("m.ses").counterexample(sesc.regex("ab(cab)*")) is None


@pytest.mark.parametrize(
    ("name", "symbols", "times"),
    [
        ("Aba", {1: "a", 2: "b", 3: "a"}, [5]),
        ("AbaStar", {}, [2]),
        ("AbaStar", dict(enumerate("abaaba", 1)), [8]),
        ("AOrAa", {1: "a"}, [11]),
        ("AOrAa", {1: "a", 10.5: "a"}, [20.5]),
        ("AOrAa", {1: "a", 11.5: "a"}, [11]),
    ],
)
def test_an_answer_comes_one_hold_after_the_last_symbol_in_time(name, symbols, times):
    model = sesc.load(EXAMPLES / f"{name}.ses")
    sim = model.devs().start()
    sim.inject("inActivate", at=0)
    for time, symbol in symbols.items():
        sim.inject("inSymbol", model.automaton.alphabet.codes[symbol], at=time)
    assert [message.time for message in sim.run()] == times
