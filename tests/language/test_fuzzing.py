"""Damaged files give a result or a clear error, never a traceback."""

import random
import re
import shutil
from pathlib import Path

import pytest

from sesc.diagnostics import Source
from sesc.syntax.parser import parse_sentence
from sesc.syntax.sentences import split_sentences
from tests.language.random_sentences import random_sentence, with_a_random_formula
from tests.test_docs import FENCE

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
ODD = [
    "0",
    "-1",
    "1e999",
    "9" * 30,
    "0.5",
    '"',
    '"x"',
    "(",
    ")",
    "[",
    "]",
    ",",
    "!",
    "é",
    "\0",
    "//",
]
TARGETS = {
    "forest/iris.ses": "iris.ses",
    "automata/Aba.ses": "Aba.ses",
    "automata/Session.ses": "Session.ses",
    "ensemble/Ensemble.ses": "Ensemble.ses",
    "neural_net/Net.ses": "Net.ses",
    "queue/Queue.ses": "Queue.ses",
    "queue/Buffer.dnl": "Queue.ses",
    "queue/Server.dnl": "Queue.ses",
    "dating_game/Boy.dnl": "DatingGame.ses",
    "abp/Sender.dnl": "ABP.ses",
    "mmc/MMc.ses": "MMc.ses",
    "mmc/Fifo.dnl": "MMc.ses",
}
# Between them, these files of the manual have most kinds of sentence: page, file, grammar, command.
TAUGHT = [
    ("forests", "loan.ses", "forest", "loan.ses"),
    ("forests", "packets.ses", "forest", "packets.ses"),
    ("forests", "panel.ses", "forest", "panel.ses"),
    ("automata", "door.ses", "automaton", "door.ses"),
    ("behaviours", "Desk.dnl", "behaviour", "Desk.dnl"),
    ("language", "Till.dnl", "behaviour", "Shop.ses"),
    ("language", "Shop.ses", "ses", "Shop.ses"),
    ("language", "Plant.ses", "ses", "Plant.ses"),
    ("language", "Works.pes", "pes", "Works.ses --pes Works.pes"),
]


def damaged(text, choose):
    words = re.findall(r"\s+|\w+|.", re.sub("//.*", "", text))
    for _ in range(choose.choice([1, 1, 2, 3])):
        at = choose.choice([n for n, word in enumerate(words) if not word.isspace()])
        alike = [w for w in words if w[:1].isdigit() == words[at][:1].isdigit() and w.strip()]
        words[at] = choose.choice(["", choose.choice(ODD), *choose.choices(alike, k=3)])
    text = "".join(words)
    return text[: choose.randrange(len(text))] if choose.random() < 0.1 else text


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_text(cli, name, rounds=30):
    shutil.copytree((EXAMPLES / name).parent, ".", dirs_exist_ok=True)
    choose, statuses = random.Random(name), set()
    for _ in range(rounds):
        Path(Path(name).name).write_text(damaged((EXAMPLES / name).read_text(), choose))
        target = choose.choice(["verilog", "devs", "svg"])
        status, _, err = cli("compile", TARGETS[name], "--target", target)
        assert status == 0 or "error: " in err
        statuses.add(status)
    assert 1 in statuses


@pytest.mark.parametrize(("page", "name", "grammar", "model"), TAUGHT)
def test_a_sentence_too_many(cli, page, name, grammar, model, rounds=50):
    for _, file, body in FENCE.findall((EXAMPLES.parent / "docs" / f"{page}.md").read_text()):
        if file:
            Path(file).write_text(body)
    text, choose, statuses = Path(name).read_text(), random.Random(name), set()
    for _ in range(rounds):
        Path(name).write_text(text + random_sentence(grammar, text, choose))
        target = choose.choice(["verilog", "devs", "ses"])
        status, _, err = cli("compile", *model.split(), "--target", target)
        assert status == 0 or re.match(r"\S+:\d+:\d+: (error|warning): ", err)
        statuses.add(status)
    assert 1 in statuses


@pytest.mark.parametrize("name", ["mmc/Fifo.dnl", "abp/Sender.dnl", "queue/Source.dnl"])
def test_an_odd_formula(cli, name, rounds=20):
    shutil.copytree((EXAMPLES / name).parent, ".", dirs_exist_ok=True)
    (model,), choose, statuses = Path().glob("*.ses"), random.Random(name), set()
    for _ in range(rounds):
        Path(Path(name).name).write_text(
            with_a_random_formula((EXAMPLES / name).read_text(), choose)
        )
        for words in ("compile", model, "--target", "verilog"), ("run", model, "--until", 20):
            status, _, err = cli(*words)
            assert status == 0 or re.search(r"\S+:\d+:\d+: error: ", err)
            statuses.add(status)
    assert statuses == {0, 1}


@pytest.mark.parametrize("grammar", ["ses", "pes", "behaviour", "automaton", "forest"])
def test_the_lexer_takes_whatever_a_grammar_allows(grammar, rounds=500):
    """A pattern for names can hide a keyword, as one did the 'and' of 'x, y, and z'."""
    choose, words = random.Random(grammar), 'Pump Tank jobs x 3 4 "a" uint8'
    for _ in range(rounds):
        text = random_sentence(grammar, words, choose, extremes=False)
        parse_sentence(grammar, *split_sentences(Source("", text)))


@pytest.mark.parametrize("content", [b"", b"\n\n", bytes(range(256)), b"(" * 100_000 + b"!"])
@pytest.mark.parametrize("name", ["x.ses", "x.dnl"])
def test_files_that_hold_no_model(cli, name, content):
    Path(name).write_bytes(content)
    status, _, err = cli("check", name)
    assert status == 1
    assert err.startswith(name)
