"""Leaves that are Python classes."""

from fractions import Fraction
from pathlib import Path

import pytest

import sesc
from sesc_sim.errors import SimulationError

LEAF = """from sesc_sim.devs import Atomic
class Bank(Atomic):
    outputs = ["Total"]
    def __init__(self, delay=0.5):
        self.delay, self.log, self.busy = delay, [], False
    def time_advance(self):
        return self.delay if self.busy else None
    def external(self, elapsed, bags):
        self.log += [(self.now, elapsed, bags["Coin"])]
        self.busy = True
    def output(self):
        return {"Total": [len(self.log), self.random.randrange(10**9)]}
    def internal(self):
        self.busy = False
"""
TOWN = """From the p perspective, Town is made of Bank!
From the p perspective, Town sends Coin to Bank!
From the p perspective, Bank sends Total to Town!
"""


@pytest.fixture
def bank(cli):
    def started(old="", new="", **options):
        Path("Bank.py").write_text(LEAF.replace(old, new) if old else LEAF)
        Path("Town.ses").write_text(TOWN)
        sim = sesc.load("Town.ses", **options).devs().start()
        for time, coin in [(1, 5), (1, 2), (3, 1)]:
            sim.inject("inCoin", coin, at=time)
        return sim

    return started


def test_it_gets_bags_the_time_and_its_arguments(bank):
    sim = bank(set={"Bank.delay": 0.25})
    assert [(m.time, m.value[0]) for m in sim.run()] == [(1.25, 1), (3.25, 2)]
    assert sim.state("Bank")["log"] == [(1, 1, [5, 2]), (3, Fraction(7, 4), [1])]


def test_a_snapshot_copies_its_state_and_its_generator(bank):
    sim = bank()
    sim.run(until=2)
    saved, rest = sim.snapshot(), sim.run()
    for run in (sim, sim, sim.model.start(seed=9)):
        run.restore(saved)
        assert run.run() == rest
        assert run.state("Bank")["log"][1:] == [(3, 1.5, [1])]


def test_state_that_cannot_be_copied_is_named(bank):
    with pytest.raises(SimulationError, match="the state of Bank cannot be copied"):
        bank("delay, [], False", "delay, (x for x in []), False").snapshot()


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("self.busy = True", "1 / 0", r"Bank.py:10:1: in Bank at time 1, ZeroDivisionError"),
        ('{"Total":', '{"Sum":', "'Sum' is sent, but is not in Bank's list"),
        ('return {"Total":', 'return [] and {"Total":', "must return a dict"),
        ("self.delay if", "-1 if", "cannot be negative, but it is -1"),
        ("delay, [], False", "delay, [], unknown", "at time 0, NameError"),
    ],
)
def test_its_errors_are_faults_at_its_lines(bank, old, new, says):
    with pytest.raises(SimulationError, match=says):
        bank(old, new).run()


def test_each_project_in_a_process_imports_the_modules_beside_it(tmp_path):
    leaf = LEAF.replace("return {", "from rates.today import K\n        return {")
    leaf = "import fees\n" + leaf.replace(
        "len(self.log), self.random.randrange(10**9)", "fees.K, K"
    )
    for k in 1, 2:
        (tmp_path / f"{k}/rates").mkdir(parents=True)
        (tmp_path / f"{k}/rates/today.py").write_text(f"K = {10 * k}")
        (tmp_path / f"{k}/fees.py").write_text(f"K = {k}")
        (tmp_path / f"{k}/Bank.py").write_text(leaf)
        (tmp_path / f"{k}/Town.ses").write_text(TOWN)
    for k in 1, 2, 1:
        sim = sesc.load(tmp_path / f"{k}/Town.ses").devs().start()
        sim.inject("inCoin", 5, at=1)
        assert [list(message.value) for message in sim.run()] == [[k, 10 * k]]
