"""With --folder, the prover looks for what verify's own inputs miss."""

import re
from pathlib import Path

import pytest

import sesc

WORDS = "--folder", "rtl", "--simulator", "icarus"
TEXT = "not every byte is tried"


@pytest.fixture
def stale(cli, monkeypatch):
    monkeypatch.setattr("sesc.automata.stimuli._NEAR_BYTES", 0)
    monkeypatch.setattr("sesc.automata.stimuli._WALK_BYTES", 0)
    sesc.regex(TEXT.replace("tried", r"tr[i\x93]ed")).compile("verilog", "rtl")
    sesc.regex(TEXT).save("m.ses")


def test_one_more_byte_in_a_long_literal(cli, stale):
    status, out, _ = cli("verify", "m.ses", *WORDS)
    assert (status, r"tr\x93ed" in out, "replayed in Icarus" in out) == (1, True, True), out
    assert "s_axis_tdata" in Path("mismatch.vcd").read_text()


def test_the_users_own_inputs_are_all_that_is_tried(cli, stale):
    Path("s.txt").write_text(TEXT)
    status, out, _ = cli("verify", "m.ses", *WORDS, "--input", "s.txt")
    assert (status, "other inputs" in out) == (0, False)


def test_without_yosys_nothing_is_installed(cli, stale, monkeypatch):
    monkeypatch.setattr("sesc.verify.leftovers.usable", lambda name: name != "yosys")
    status, out, _ = cli("verify", "m.ses", *WORDS)
    assert (status, "not searched, since that takes Yosys" in out) == (0, True)


@pytest.mark.parametrize(
    ("added", "said"),
    [
        ("", "proved to agree"),
        ("`ifdef NEVER\n`endif\n", "no fault was found"),
        ("initial begin : idle while (rst === 1'bx) @(clk); end\n", "sesc prove says why"),
    ],
)
def test_a_right_folder_agrees_whatever_the_prover_makes_of_it(cli, added, said):
    model = sesc.regex("ab")
    model.compile("verilog", "rtl")
    top = Path("rtl", f"{model.name}.v")
    top.write_text(re.sub("(?=endmodule)", added, top.read_text()))
    verdict = model.verify(folder="rtl", simulator="icarus")
    assert (verdict.agreed, said in verdict.report) == (True, True), verdict.report
