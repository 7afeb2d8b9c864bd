"""The C++ batch harness, and the pyverilator handle."""

import json
import random

import numpy as np
import pytest

from hdl_tests.bridges import pipes
from sesc_sim.errors import SimulationError
from sesc_sim.hdl import batch
from sesc_sim.hdl.batch import run_batch, run_beats, run_transactions, to_numbers
from sesc_sim.hdl.handle import Handle
from sesc_sim.hdl.stream import Beat, Transaction, string_beats


def test_wide_words_come_back_with_their_latency():
    rows = np.random.default_rng(0).integers(0, 255, (20_000, 9), np.uint8)
    given = run_batch(pipes.incrementer(), rows, len(rows))
    assert to_numbers(given.data) == [int.from_bytes(row, "little") + 1 for row in rows]
    assert given.cycles.tolist() == list(range(2, len(rows) + 2))


def test_no_beats_give_no_answers():
    assert run_beats(pipes.incrementer(), [], 0) == []


def test_a_combinational_design_passes_its_sideband():
    beats = [Beat(n, last=n % 2, user=n % 8) for n in range(32)]
    assert run_beats(pipes.inverter(), beats, 32) == [b._replace(data=31 - b.data) for b in beats]


def test_strings_of_every_length():
    strings = [b"", b"a", b"ab", b"", b"abc", bytes(range(200))]
    beats = [beat for string in strings for beat in string_beats(string, 2)]
    assert run_beats(pipes.summer(), beats, 6) == [Beat(sum(string)) for string in strings]


def test_idle_cycles_end_a_burst():
    given = run_batch(pipes.burst_counter(), [0] * 5, 2, idle=[0, 2, 3, 0, 3])
    assert to_numbers(given.data) == [3, 2]


def test_parts_run_apart_with_their_own_idle_cycles():
    idle, cuts = [0, 2, 3, 0, 3, 3], [(3, 1), (5, 2)]
    given = run_batch(pipes.burst_counter(), [0] * 6, 3, idle=idle, cuts=cuts)
    assert to_numbers(given.data) == [3, 2, 1]
    assert given.cycles.tolist() == [8, 5, 4]


def test_a_part_that_goes_wrong_is_an_error():
    with pytest.raises(SimulationError, match="2 of 3 answers"):
        run_batch(pipes.incrementer(), [1, 2, 3], 4, cuts=[(1, 1)])


@pytest.mark.parametrize(
    ("lengths", "parts"),
    [([2] * 1999, 1), ([0, 3, 10, 1] * 2000, 5), ([20_000, 1], 2), ([1, 20_000], 1)],
)
def test_independent_transactions_are_shared_among_the_cores(monkeypatch, lengths, parts):
    shared, percents_done = [], batch._percents_done
    monkeypatch.setattr(batch, "cores", lambda: 5)
    monkeypatch.setattr(
        batch, "_percents_done", lambda *given: shared.extend(given[1]) or percents_done(*given)
    )
    strings = list(map(random.Random(0).randbytes, lengths))
    strings = [bytes(byte % 4 for byte in string) for string in strings]
    sent = [Transaction(string_beats(string, 2), [Beat(0)]) for string in strings]
    given = run_transactions(pipes.summer(), sent, independent=True)
    assert given == [[Beat(sum(string))] for string in strings]
    assert len(shared) == parts


def test_a_latency_that_varies():
    assert to_numbers(run_batch(pipes.countdown(), [200, 0, 7], 3).data) == [200, 0, 7]


@pytest.mark.parametrize(("count", "words"), [(2, "more than the 2"), (4, "3 of 4 answers")])
def test_the_number_of_answers_is_checked(count, words):
    with pytest.raises(SimulationError, match=words):
        run_batch(pipes.incrementer(), [1, 2, 3], count)


@pytest.mark.parametrize("value", [32, 256, -1, 1.5])
def test_a_value_that_does_not_fit_is_refused(value):
    with pytest.raises(SimulationError, match="s_axis_tdata"):
        run_batch(pipes.inverter(), [value], 1)


def test_logic_that_never_settles_is_an_error_and_no_crash():
    loop = "wire ring; assign ring = ring ^ s_axis_tvalid; assign m_axis_tdata = ring;"
    design = pipes.design(f"{loop} assign m_axis_tvalid = 0;", {"data": 1}, {"data": 1}, 0, False)
    with pytest.raises(SimulationError, match=r"Verilator stopped.*converge"):
        run_batch(design, [1], 1)


def test_handles_poke_tick_and_peek_apart(tmp_path):
    design = pipes.incrementer()
    (tmp_path / "dut.v").write_text(design.files["dut.v"])
    (tmp_path / "manifest.json").write_text(json.dumps(design.manifest.as_json()))
    other = Handle(design)
    with Handle(tmp_path, waveform=tmp_path / "vågor 1.vcd") as handle:
        handle.poke("s_axis_tdata", 2**70)
        handle.poke("s_axis_tvalid", 1)
        handle.tick()
        assert handle.peek("m_axis_tvalid") == 0
        handle.tick()
        assert (handle.peek("m_axis_tvalid"), handle.peek("m_axis_tdata")) == (1, 2**70 + 1)
        assert other.peek("m_axis_tvalid") == 0
        del other
        handle.reset()
        assert handle.peek("m_axis_tvalid") == 0
        for port, value in (("s_axis_tdata", 2**72), ("rst", -1), ("m_axis_tdata", 0)):
            with pytest.raises(SimulationError, match=port):
                handle.poke(port, value)
        with pytest.raises(SimulationError, match="not one of the ports"):
            handle.peek("a_valid")
    assert "a_valid" in (tmp_path / "vågor 1.vcd").read_text()
