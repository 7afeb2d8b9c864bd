"""Damaged files give a result or a clear error, never a traceback."""

import random
import re
import shutil
from pathlib import Path

import pytest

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
}


def damaged(text, choose):
    words = re.findall(r"\s+|\w+|.", re.sub("//.*", "", text))
    for _ in range(choose.choice([1, 1, 2, 3])):
        at = choose.choice([n for n, word in enumerate(words) if not word.isspace()])
        alike = [w for w in words if w[:1].isdigit() == words[at][:1].isdigit() and w.strip()]
        words[at] = choose.choice(["", choose.choice(ODD), *choose.choices(alike, k=3)])
    text = "".join(words)
    return text[: choose.randrange(len(text))] if choose.random() < 0.1 else text


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_text(cli, name, rounds=40):
    shutil.copytree((EXAMPLES / name).parent, ".", dirs_exist_ok=True)
    choose, statuses = random.Random(name), set()
    for _ in range(rounds):
        Path(Path(name).name).write_text(damaged((EXAMPLES / name).read_text(), choose))
        target = choose.choice(["verilog", "devs", "svg"])
        status, _, err = cli("compile", TARGETS[name], "--target", target)
        assert status == 0 or "error: " in err
        statuses.add(status)
    assert 1 in statuses


@pytest.mark.parametrize("content", [b"", b"\n\n", bytes(range(256)), b"(" * 100_000 + b"!"])
@pytest.mark.parametrize("name", ["x.ses", "x.dnl"])
def test_files_that_hold_no_model(cli, name, content):
    Path(name).write_bytes(content)
    status, _, err = cli("check", name)
    assert status == 1
    assert err.startswith(name)
