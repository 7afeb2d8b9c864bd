"""What the Verilog looks like."""

import re
from pathlib import Path

import pytest

import sesc
from sesc.rtl.circuit import Circuit, ports
from sesc.rtl.expressions import folded, literal
from sesc.rtl.names import Namespace, comment, legal
from sesc.rtl.netlist import Instance, Memory
from sesc.rtl.verilog import VerilogFiles, verilog

HERE = Path(__file__).parent


def test_a_module_with_one_of_everything():
    c = Circuit("dut", "One of everything.")
    reset, x, limit = c.input("rst"), c.input("x", 6), c.parameter("LIMIT", 4)
    idle, busy, done = c.constants(["IDLE", "BUSY", "DONE"])
    c.part = "control"
    phase, finished = c.register("phase_q", 0, 2), c.wire("finished")
    phase.note = "what the machine is doing"
    c.update(phase, c.mux(finished, idle, busy), c.not_(c.equal(phase, done)), reset, idle)
    c.part = "scores"
    score = c.named(c.table(c.bits(x, 0, 2), [0, 3, 1, 2]), "tree7_score", "from two answers")
    shared = c.add(c.delay(score), c.add(limit, 1))
    product = c.delay(c.named(c.multiply(shared, shared), "square"))
    words = Memory("words", 8, 4, [0xAB, 7], ["the first"], read_first=False)
    c.write(words, phase, product, finished)
    c.output("word", c.registered("word_q", c.read(words, c.bits(x, 4, 2))))
    c.output("flag", c.update(c.register("flag_q", power_on=1), c.below(c.bits(x, 4, 2), 2)))
    given = ports({"a": c.subtract(c.bits(x, 0, 2), 2)})
    c.instance(Instance("inner", "one", given, {"b": finished}, ports({"N": limit}), "a part"))
    assert verilog(c.finish()) == (HERE / "everything.v").read_text()


@pytest.mark.parametrize(("length", "beside"), [(76, True), (77, False)])
def test_a_note_goes_above_a_line_that_has_no_room_for_it(length, beside):
    c = Circuit("dut")
    c.output("y", c.named(c.not_(c.input("x")), "turned", "n" * length))
    assert ("wire turned = ~x;  // n" in verilog(c.finish())) == beside


def test_a_delayed_net_with_no_name_says_what_it_serves_and_how_late_it_is():
    c = Circuit("dut")
    c.output("y", c.delay(c.add(c.input("x", 2), 1), 2))
    assert re.findall(r"(\w+) <=", verilog(c.finish())) == ["y_sum_q1", "y_sum_q2"]


@pytest.mark.parametrize("options", [{"stages": 5}, {"style": "memory", "reloadable": True}])
def test_no_net_of_a_forest_is_only_a_number(options):
    design = sesc.load(HERE.parents[1] / "examples/forest/iris.ses").verilog(**options)
    assert not re.findall(r"\b(?:n|LUT|logic_)\d+\b", "".join(design.files.values()))


def test_each_stage_has_its_own_section_and_block():
    model = sesc.load(HERE.parents[1] / "examples/forest/iris.ses")
    text = model.verilog(stages=4, interface="bare").files["Iris.v"]
    stages = re.split(r"// ==== stage \d ====", text)[1:]
    assert [stage.count("always @") for stage in stages] == [1, 1, 1, 1, 0]
    assert "localparam [3:0] TREE2_CLASS1_TABLE = " in text


@pytest.mark.parametrize(
    ("name", "spelt"),
    [
        ("petal_width", "petal_width"),
        ("petal width (cm)", "petal_width_cm"),
        ("_größe__2_", "groe_2"),
        ("3d", "n3d"),
        ("", "n"),
        ("wire", "wire_0"),
        ("a" * 100, "a" * 100),
        ("a" * 101, "a" * 100),
    ],
)
def test_names_are_made_legal(name, spelt):
    assert legal(name) == spelt


def test_no_two_names_differ_only_in_case():
    names = Namespace(["Top", "x_3"])
    wishes = ["top", "x", "X", "x", "x_2"]
    assert list(map(names.claim, wishes)) == ["top_2", "x", "X_2", "x_4", "x_2_2"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("", "//"),
        ("é", r"// \xe9"),
        ("a\nb", r"// a\nb"),
        ("/* x */", "// / * x * /"),
        (" Verilator lint_off", "// ' Verilator lint_off'"),
        ("x translate_off", "// x translate off"),
        ("end\\", "// 'end\\'"),
    ],
)
def test_comments_stay_comments(text, line):
    assert comment(text) == line


def test_long_lines_fold_at_spaces():
    assert folded("a" * 96 + " b") == "a" * 96 + " b"
    assert folded("a " * 60 + "\nb") == "a " * 60 + "\nb"
    lines = ["a" * 96 + " b", "c" * 90 + " d", "e" * 91, "f" * 200, "g" * 200]
    assert folded(" ".join(lines)) == "\n      ".join(lines)


def test_literals():
    cases = {(3, 1): "1'b1", (9, 4): "4'd9", (-1, 8): "8'hff", (17, 4): "4'h1"}
    cases |= {(2**27 - 1, 32): "32'd134217727", (2**27, 32): "32'h8000000"}
    cases |= {
        (2**4095, 4096): "4096'h8" + "0" * 1023,
        (3 << 2500 | 1, 5001): "{2501'd3,\n    2500'd1}",
    }
    assert {case: literal(*case) for case in cases} == cases


def test_a_file_is_written_once_and_only_when_it_is_read(monkeypatch):
    written = []
    monkeypatch.setattr(
        "sesc.rtl.verilog.verilog", lambda module: written.append(module.name) or ""
    )
    files = VerilogFiles(Circuit(name).finish() for name in ("A", "B"))
    assert (list(files), len(files), written) == (["A.v", "B.v"], 2, [])
    assert files["B.v"] == files["B.v"]
    assert written == ["B"]
