"""A newcomer's slips on the command line."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("minimize a.ses", "sesc: error: there is no command 'minimize'; did you mean 'minimise'?"),
        ("qqq", "sesc: error: there is no command 'qqq'"),
        ("compile a.ses", "sesc compile: error: the following arguments are required: --target"),
    ],
)
def test_a_bad_call_gives_its_cause_first(cli, words, says):
    status, _, err = cli(*words.split())
    assert (status, err) == (2, f"{says}\n  see {says.partition(':')[0]} --help\n")


@pytest.mark.parametrize(
    ("name", "content", "hint"),
    [
        ("m.JOBLIB", b"\x80\x04\x95", "sesc import"),
        ("m.json", b'{"learner": {}}', "sesc import"),
        ("m.pes", b"select Big from size for Pump!", "--pes"),
        ("m.v", b"module m; endmodule", "--folder"),
        ("m.ses", b"x,y", "does not end with '!'"),
        ("m.v", b"M is a forst!", "did you mean"),
    ],
)
def test_another_kind_of_file_is_named(cli, name, content, hint):
    Path(name).write_bytes(content)
    assert hint in cli("check", name).err


def test_a_fault_of_the_whole_model_names_its_file(cli):
    Path("G.ses").write_text("G is a generator over a! G starts in s and stops in t!")
    assert "\nG.ses:1:1: error: G has nothing to say" in cli("run", "G.ses").err
