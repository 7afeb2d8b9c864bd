"""Modular hardware is proved step for step, and a stale design is refuted by some messages."""

from pathlib import Path

import pytest

import sesc
from hdl_tests.network.random_networks import random_network
from hdl_tests.proving.editing import edited
from sesc.hardware.design import HardwareOptions
from sesc.network.checking.steering import Steered
from sesc.network.checking.stimuli import Stimuli
from sesc.network.hardware import design
from sesc.network.proving.miter import Miter, held_from
from sesc.network.proving.proof import prove_network
from sesc.network.proving.traces import simulated
from sesc.passes.behaviours.bind import bind
from sesc.verify.proving.outcome import Deadline
from sesc.verify.proving.reading import read_design

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
LOCK = """use n with type 0 to 2000 wrapping!
to start passivate in Idle!
when in Idle and receive Tick, if n is {count}, go to Telling and set n to 0!
when in Idle and receive Tick, set n to n + 1!
hold in Telling for time 1!
after Telling output Done!
from Telling go to Idle!
"""
COUNTER = """accepts input on Add with type -3 to 5!
generates output on Sum with type 0 to 9!
use n with type 0 to 9!
to start passivate in Idle!
when in Idle and receive Add go to Telling and set n to n + Add!
hold in Telling for time 2!
after Telling output Sum with n!
from Telling go to Idle!
"""
TABLE = """accepts input on At with type 0 to 31!
generates output on Seen with type uint8!
use seen with type list of 32 of uint8!
use at with type 0 to 31!
to start passivate in Idle!
when in Idle and receive At go to Telling and set at to At and set seen[At] to At + 1!
hold in Telling for time 1!
after Telling output Seen with seen[at]!
from Telling go to Idle!
"""


@pytest.fixture
def behaviour(tmp_path):
    def load(text, name="Leaf"):
        (tmp_path / f"{name}.dnl").write_text(text)
        return sesc.load(tmp_path / f"{name}.dnl")

    return load


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("queue/Queue.ses", {}),
        ("abp/ABP.ses", {"time": "tick", "reset_low": True}),
        ("abp/ABP.ses", {"time": "tick", "clock": 100}),
        ("dating_game/DatingGame.ses", {}),
        ("forest/iris.ses", {"style": "modular", "stages": 1}),
        ("automata/Aba.ses", {"style": "modular"}),
    ],
)
def test_examples_are_proved(path, options):
    proof = sesc.prove(sesc.load(EXAMPLES / path), timeout=100, **options)
    assert proof, proof.report


@pytest.mark.filterwarnings("ignore::sesc.diagnostics.SescWarning")
@pytest.mark.parametrize("seed", [0, 1])
def test_the_reference_runs_like_the_hardware_of_random_networks(tmp_path, seed):
    """Their dividers are beyond the engines, but they use nearly every operation."""
    system = bind(random_network(tmp_path, seed, 1, 1), [tmp_path])
    built, deadline = design(system, HardwareOptions(stages=1)), Deadline(600)
    miter = Miter(system, read_design(built, deadline), built.manifest, deadline)
    wrong = miter.differs()
    wrong = miter.logic.and_(wrong, held_from(miter.logic, miter.model.fault) ^ 1)
    events = Stimuli([system], seed).events(system.inputs, 12)
    run = Steered(events, events[-1].tick + 3)
    assert not simulated(miter, wrong, run, deadline)
    assert simulated(miter, miter.model.status["settled"][0] ^ 1, run, deadline)


def test_a_difference_after_five_hundred_messages_is_found(behaviour):
    stale = behaviour(LOCK.format(count=499)).verilog()
    proof = prove_network(behaviour(LOCK.format(count=1499)).system(), stale, Deadline(300))
    assert proof.status == "refuted", proof.report
    assert "messages, and then inTick" in proof.report


def test_faults_are_part_of_the_proof(behaviour):
    model = behaviour(COUNTER)
    assert sesc.prove(model)
    deaf = edited(model.verilog(), r"assign fault = .*;", "assign fault = 1'b0;")
    proof = prove_network(model.system(), deaf, Deadline(300))
    assert (proof.status, "model:   fault is 1" in proof.report) == ("refuted", True), proof.report
    forgetful = edited(model.verilog(), r"else faulted_q <= [^;]*;", "else faulted_q <= 1'b0;")
    assert prove_network(model.system(), forgetful, Deadline(300)).status == "refuted"


def test_another_models_folder_is_refused(behaviour, tmp_path):
    behaviour(COUNTER).compile("verilog", tmp_path / "rtl")
    with pytest.raises(sesc.SescError, match="its inAdd is not the model's"):
        sesc.prove(behaviour(COUNTER.replace("-3 to 5", "-3 to 6")), tmp_path / "rtl")
    sesc.regex("a").compile("verilog", tmp_path / "fused")
    with pytest.raises(sesc.SescError, match="is modular, and this is not"):
        sesc.prove(behaviour(COUNTER), tmp_path / "fused")


def test_streams_are_undecided(behaviour):
    proof = sesc.prove(behaviour(COUNTER), interface="axis")
    assert (proof.status, "--interface axis" in proof.report) == ("undecided", True)


def test_a_list_in_a_ram_is_proved(behaviour):
    model = behaviour(TABLE)
    design = model.verilog()
    proof = prove_network(model.system(), design, Deadline(300))
    assert (proof.status, "over steps of" in proof.report) == ("proved", True), proof.report
    stale = behaviour(TABLE.replace("+ 1", "+ 3")).system()
    assert prove_network(stale, design, Deadline(300)).status == "refuted"


@pytest.mark.parametrize(
    ("pattern", "replacement", "status", "said"),
    [
        (r"assign ready = .*;", r"\g<0> ", "proved", "over steps of"),
        (
            r"(assign outSum_valid = .*) & last_cycle",
            r"\1 & (last_cycle | cycle_2_q)",
            "refuted",
            "outSum_valid is 1",
        ),
        (r"if \(cycle_\d_q\) limit_q", "if (cycle_0_q) limit_q", "refuted", "now is"),
        (r"assign step = .*;", "assign step = 1'b0;", "undecided", "the first step comes"),
        (r"assign fault = .*;", "assign fault = 1'b1;", "undecided", "nothing happens before"),
        (r"between_steps_q \| last_cycle", "between_steps_q", "undecided", "without a pause"),
    ],
)
def test_steps_of_several_cycles(behaviour, pattern, replacement, status, said):
    model = behaviour(COUNTER)
    design = edited(model.verilog(clock=150), pattern, replacement)
    proof = prove_network(model.system(), design, Deadline(300))
    assert (proof.status, said in proof.report) == (status, True), proof.report
