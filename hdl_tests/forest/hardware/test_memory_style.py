"""The memory style against the forest's own meaning, under stalls and a reset."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier

import sesc
from sesc.forest.hardware.manifest import ForestFacts
from sesc.forest.hardware.memory import lane
from sesc.forest.hardware.memory.design import memory_design
from sesc.forest.model import ForestModel
from sesc.hardware.design import HardwareOptions
from sesc_sim.hdl import batch, verilator, yosys
from sesc_sim.hdl.stream_check import check_stream
from tests.forest.hardware.forests import random_forest, random_rows, transactions

MIXED = ["float32", "uint3", "int1", "fixed11.4", "float64", "uint1", "int53"]
SHAPES = {
    "votes that tie": ((["uint8"] * 5, 3, 6), {"most": 1}, {}),
    "ties to the last": ((["int4"] * 3, 4, 5), {"most": 1, "ties": "last"}, {"lanes": 1}),
    "mixed types": ((MIXED, 5, 11), {}, {"lanes": 3, "scores": True, "tlast": True, "tuser": 3}),
    "a byte a beat": ((MIXED, 2, 4), {}, {"bytes": 1, "reset_low": True}),
    "uneven beats": ((["uint5"] * 13, 2, 4), {}, {"bytes": 2, "tlast": True, "tuser": 3}),
    "regressor": ((["float32"], 0, 9), {"most": 1 << 56}, {"lanes": 2, "bytes": 8}),
    "one class, no trees": ((["uint1"], 1, 0), {}, {"scores": True}),
    "more lanes than trees": ((["float32"] * 3, 40, 2), {}, {"lanes": 5, "reloadable": True}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_awkward_forests(shape, tmp_path):
    arguments, facts, options = SHAPES[shape]
    forest = random_forest(1, *arguments, **facts)
    design = memory_design(forest, HardwareOptions(style="memory", **options))
    verilator.lint(design.files, design.manifest.top)
    yosys.check_yosys(design.files, design.manifest.top)
    sent = transactions(
        forest, random_rows(forest.features, 60), design.manifest, "tuser" in options
    )
    outcome = check_stream(design, sent, simulator="icarus", waveform=tmp_path / "waves.vcd")
    assert outcome.mismatch is None


@pytest.mark.parametrize("seed", range(3))
def test_deep_memories_are_cut_in_two(seed, monkeypatch):
    forest = random_forest(seed, ["uint8"] * 5, 3, 3 + seed, most=1)
    monkeypatch.setattr(lane, "_DEEPEST_WHOLE", 2)
    design = memory_design(forest, HardwareOptions("memory", lanes=2))
    assert any("more_words" in text for text in design.files.values())
    verilator.lint(design.files, design.manifest.top)
    sent = transactions(forest, random_rows(forest.features, 60), design.manifest, False)
    assert check_stream(design, sent, simulator="icarus").mismatch is None


@pytest.mark.parametrize("lanes", [1, 6])
def test_scikit_learns_labels_within_the_stated_cycles(lanes):
    rows, labels = load_digits(return_X_y=True)
    fitted = RandomForestClassifier(12, random_state=0).fit(rows[:300], labels[:300])
    design = sesc.from_sklearn(fitted, "uint8").design(HardwareOptions("memory", lanes=lanes))
    answers = batch.run_batch(design, rows.astype(np.uint8), len(rows))
    assert (answers.data[:, 0] == fitted.predict(rows)).all()
    assert (
        np.diff(answers.cycles).mean()
        <= design.manifest.facts(ForestFacts).memory.most_cycles_a_sample
    )


@pytest.mark.parametrize(("classes", "lanes"), [(0, 1), (40, 9)])
def test_the_stated_time_to_answer_holds_where_every_walk_is_the_longest(classes, lanes):
    forest = random_forest(2, ["uint8"] * 3, classes, 9, splits=0)
    design = memory_design(forest, HardwareOptions("memory", lanes=lanes))
    (cycles,) = batch.run_batch(design, [0], 1).cycles
    assert cycles <= design.manifest.facts(ForestFacts).memory.most_cycles_to_answer <= 2 * cycles


@pytest.mark.parametrize(
    ("family", "cell"), [("ecp5", "*16KD"), ("ice40", "SB_RAM40*"), ("xilinx", "RAMB*")]
)
def test_yosys_infers_block_ram(family, cell):
    options = HardwareOptions("memory", lanes=1, reserve="words=2000")
    design = memory_design(random_forest(1, ["uint8"] * 4, 3, 4), options)
    flow = f"synth_{family} -top Odd -run :map_ffram"
    yosys.run_yosys(design.files, f"{flow}; select -assert-min 2 t:{cell}")


def test_verify_checks_it_against_devs(cli):
    ForestModel(random_forest(1, MIXED[:4], 3, 5)).save("odd.ses")
    assert cli("verify", "odd.ses", "--style", "memory", "--bytes", 2).status == 0
