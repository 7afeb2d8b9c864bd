"""Reports that need no tools."""

import json
from pathlib import Path

import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier

import sesc
from sesc.forest.hardware import remedies
from sesc.forest.hardware.manifest import ForestFacts
from sesc.hardware.cost import fit
from sesc.hardware.cost.devices import ECP5, ICE40, XC7, Resources, device_named
from sesc.hardware.cost.estimate import Estimator
from sesc.hardware.cost.memories import Storage, memory_cost, storage_of
from sesc.hardware.cost.packing import pack
from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Memory

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
IRIS = EXAMPLES / "forest" / "iris.ses"


@pytest.fixture(autouse=True)
def no_tools(monkeypatch):
    monkeypatch.setattr("sesc_sim.hdl.yosys.tool", None)


def estimated(cli, *words):
    status, out, err = cli("report", *words, "--estimate", "--json")
    assert (status, err) == (0, "")
    return json.loads(out)


@pytest.mark.parametrize(
    ("model", "style", "part", "timed"),
    [
        (IRIS, "fused", "comparators", True),
        (IRIS, "memory", "lane", True),
        (IRIS, "modular", "YesNoDecision", False),
        (EXAMPLES / "automata" / "Aba.ses", "fused", "matcher", True),
        (EXAMPLES / "queue" / "Queue.ses", "modular", "Server", False),
    ],
)
def test_every_kind_of_design(cli, model, style, part, timed):
    made = estimated(cli, model, "--style", style)
    assert [each["device"] for each in made["devices"]] == [
        *("lut6", "xc7a100t", "ecp5-85", "ice40-hx8k")
    ]
    plain, *on_devices = made["devices"]
    assert all(each["estimated"] and each["fits"] and each["ffs"] for each in on_devices)
    assert bool(plain["cycles_to_answer"]) == timed
    parts = {each["name"]: each["luts"] for each in made["parts"]}
    assert parts[part] > 0
    assert sum(parts.values()) == pytest.approx(plain["luts"], abs=len(parts))
    text = cli("report", model, "--style", style, "--estimate").out
    assert f"~{plain['luts']:,}" in text
    assert f"The {style} style should fit xc7a100t, ecp5-85 and ice40-hx8k." in text


def test_a_devices_ram_is_not_counted_among_the_parts_flip_flops(cli):
    plain, on_device = (
        estimated(cli, IRIS, "--style", "memory", "--device", name) for name in ("lut6", "xilinx")
    )
    for made in plain, on_device:
        assert sum(part["ffs"] for part in made["parts"]) == made["devices"][0]["ffs"]
    assert on_device["devices"][0]["ffs"] < plain["devices"][0]["ffs"]


def test_time_to_answer_counts_every_beat(cli):
    options = "--device", "ecp5", "--interface", "bare", "--stages", 3, "--bytes", 2
    (usage,) = estimated(cli, IRIS, *options)["devices"]
    assert (usage["cycles_a_sample"], usage["cycles_to_answer"]) == (4, 6)
    assert usage["answer_ns"] == pytest.approx(6000 / usage["clock_mhz"], abs=0.1)
    assert usage["samples_a_second"] == pytest.approx(usage["clock_mhz"] * 250_000)


def test_the_style_that_fits_is_named_for_each_device(cli):
    fitted = RandomForestClassifier(20, random_state=0).fit(*load_digits(return_X_y=True))
    sesc.from_sklearn(fitted, "uint5").save("digits.ses")
    devices = [f"--device={name}" for name in ("xc7a200t", "ecp5-12", "hx1k")]
    made = estimated(cli, "digits.ses", *devices, "--stages", 60)
    assert [each["fits"] for each in made["devices"]] == [True, False, False]
    assert [(each["options"], each["device"], each["fits"]) for each in made["alternatives"]] == [
        ("--style memory", "ecp5-12", True),
        ("--style memory", "ice40-hx1k", False),
        ("--style memory --lanes 1", "ice40-hx1k", False),
    ]
    text = cli("report", "digits.ses", "--device", "hx1k", "--estimate").out
    assert "should not fit ice40-hx1k, nor any other." in text


@pytest.mark.parametrize(
    ("rams", "advice"),
    [
        (730, "try --style memory, sesc shrink or sesc train --luts N"),
        (0, "try sesc shrink, sesc train --luts N or --style memory on an ice40-hx1k with"),
    ],
)
def test_compile_says_in_a_line_what_fits_no_common_part(cli, monkeypatch, rams, advice):
    assert cli("compile", IRIS, "--target", "verilog").err == ""
    small = fit.LARGEST_COMMON._replace(has=Resources(luts=20, ffs=40, rams=rams))
    monkeypatch.setattr(fit, "LARGEST_COMMON", small)
    monkeypatch.setattr(remedies, "LARGEST_COMMON", small)
    status, _, err = cli("compile", IRIS, "--target", "verilog")
    (line,) = err.splitlines()
    assert status == 0
    assert "Iris will fit no common part: it needs about" in line
    assert advice in line


@pytest.mark.parametrize("depth", [4, None])
def test_the_quick_sizes_are_near_the_careful_ones(depth):
    fitted = RandomForestClassifier(3, max_depth=depth, random_state=0)
    model = sesc.from_sklearn(fitted.fit(*load_digits(return_X_y=True)))
    design = model.verilog(interface="bare")
    assert 0.5 < fit.rough_luts(design.modules[0]) / Estimator(design).resources().luts < 2
    memory = model.verilog(style="memory", lanes=1).manifest.facts(ForestFacts).memory
    assert 0.7 < remedies.memory_bits(model.forest) / memory.bits < 1.4


def test_a_design_too_large_for_yosys_is_estimated_and_says_so(cli, monkeypatch):
    monkeypatch.setattr("sesc.hardware.cost.measure.MOST_SYNTHESISED", 10)
    assert "ecp5-85: not synthesised, since Yosys would take long" in cli("report", IRIS).out


@pytest.mark.parametrize(("inputs", "lut_inputs", "luts"), [(6, 6, 1), (16, 4, 5), (16, 6, 3)])
def test_a_wide_gate_packs_into_the_fewest_luts(inputs, lut_inputs, luts):
    c = Circuit("gate", "")
    c.output("y", c.delay(c.all([c.input(f"x{i}") for i in range(inputs)])))
    packed = pack(c.finish(), lut_inputs)
    assert (packed.luts.total(), packed.ffs.total()) == (luts, 1)


@pytest.mark.parametrize(("bits", "lut_inputs", "luts"), [(7, 6, 2), (31, 6, 6), (31, 4, 10)])
def test_a_comparison_with_a_constant_is_a_chain_of_full_luts(bits, lut_inputs, luts):
    c = Circuit("comparison", "")
    c.output("y", c.at_most(c.input("x", bits), 44))
    assert pack(c.finish(), lut_inputs).luts.total() == luts


def test_a_roms_constant_bits_take_no_room():
    c = Circuit("rom")
    clocked, plain = (Memory(name, 8, 2, [0xF1, 0xF6]) for name in ("clocked", "plain"))
    at = c.input("at")
    c.output("later", c.registered("word_q", c.read(clocked, at)))
    c.output("now", c.read(plain, at))
    assert storage_of(c.finish()) == [Storage(3, 2, False, True), Storage(3, 2, False, False)]


@pytest.mark.parametrize(("family", "blocks"), [(XC7, 2), (ECP5, 2), (ICE40, 8)])
def test_a_memory_fills_whole_blocks(family, blocks):
    assert memory_cost(Storage(32, 1024, written=True, clocked=True), family).rams == blocks


@pytest.mark.parametrize(
    ("spelt", "name"),
    [
        *((spelt, "ecp5-85") for spelt in ("ECP5", "ecp5-85k", "85F", "LFE5UM5G-85F-8BG381C")),
        *((spelt, "ice40-up5k") for spelt in ("up5k", "iCE40UP5K-SG48")),
        ("XC7A35T-1CPG236C", "xc7a35t"),
    ],
)
def test_devices_as_people_name_them(spelt, name):
    assert device_named(spelt).name == name


def test_a_part_number_gives_its_speed_grade():
    assert device_named("LFE5U-25F-6BG256C").placer[-2:] == ("--speed", "6")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--device", "ecp5-58"], "not a device"),
        (["--seed", "-1"], "--seed must"),
        (["--estimate", "--full"], "not allowed"),
    ],
)
def test_bad_calls(cli, words, cause):
    status, _, err = cli("report", IRIS, *words)
    assert status == 2
    assert cause in err
