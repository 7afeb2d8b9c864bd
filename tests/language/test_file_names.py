"""A suffix in capitals, as Windows may save one, makes no difference."""

from pathlib import Path

import pytest

from sesc.syntax.finding import files_ending

TICK = "to start hold in A for time 2! after A output Spike! from A go to B! passivate in B!"
TICKED = "time,port,value\n2,outSpike,\n"


@pytest.mark.parametrize("suffix", [".DNL", ".Dnl"])
def test_a_behaviour_is_found_before_the_librarys(cli, suffix):
    Path(f"Neuron{suffix}").write_text(TICK)
    Path("Net.SES").write_text("Net is made of Neuron! Neuron sends Spike to Net!")
    assert cli("run", f"Neuron{suffix}").out == cli("run", "Net.SES").out == TICKED


def test_an_embedded_model_is_found(cli):
    Path("M.SES").write_text("M is an acceptor over a! M starts in s and accepts in s!")
    Path("Net.ses").write_text("Net is made of M!")
    assert '"components"' in cli("compile", "Net.ses", "--target", "json").out.split("M", 1)[1]


def test_lower_case_comes_first_and_a_stem_is_no_pattern(tmp_path):
    for name in "A.DNL", "A.dnl", "B.dnl":
        (tmp_path / name).write_text("")
    assert [file.name for file in files_ending(tmp_path, ".dnl", "A")] == ["A.dnl", "A.DNL"]
    assert files_ending(tmp_path, ".dnl", "[AB]") == []
