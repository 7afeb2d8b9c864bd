"""A pipeline gives the same values later, in stages of like delay, through few registers."""

import random

import pytest

from sesc.diagnostics import SescWarning
from sesc.rtl.circuit import Circuit
from sesc.rtl.interpreter import Interpreter
from sesc.rtl.netlist import Memory, Op
from sesc.rtl.pipeline import pipeline
from sesc.rtl.timing import LUT_NS, REGISTER_NS, clock_rate, delay_of
from tests.rtl.random_circuits import RandomCircuit, random_inputs


@pytest.mark.parametrize("seed", range(40))
def test_each_value_comes_out_as_many_cycles_later_as_there_are_ranks(seed):
    made, rng = RandomCircuit(seed, 90), random.Random(seed)
    asked = rng.choice([{"stages": n} for n in (0, 1, 2, 3, 5, 30)] + [{"clock": 100}, {}])
    nets, stages = pipeline(made.circuit, made.nets[-25:], **asked)
    assert stages == asked.get("stages", stages)
    machine, expected = Interpreter([made.finish(nets)], lambda: rng.getrandbits(40)), []
    for cycle in range(stages + 12):
        inputs = random_inputs(rng)
        expected.append(made.values(inputs)[-25:])
        machine.settle(inputs)
        if cycle >= stages - 1:
            assert [machine[net] for net in nets] == expected[-max(stages, 1)]
        machine.cycle({})


def chain(length):
    """A series of gates that each take one LUT's delay."""
    c = Circuit("dut")
    net, others = c.input("x"), [c.input(name) for name in "abc"]
    for step in range(length):
        net = (c.all if step % 2 else c.any)([net, *others])
    return c, net


def finished(c, nets):
    for number, net in enumerate(nets):
        c.output(f"y{number}", net)
    return c.finish()


@pytest.mark.parametrize(("stages", "luts"), [(1, 12), (2, 6), (3, 4), (5, 3), (12, 1), (20, 1)])
def test_stages_are_as_even_as_they_can_be(stages, luts):
    c, net = chain(12)
    module = finished(c, pipeline(c, [net], stages)[0])
    assert clock_rate(module) == pytest.approx(1000 / (REGISTER_NS + luts * LUT_NS))


@pytest.mark.parametrize(("luts", "stages"), [(1, 12), (2.9, 6), (3, 4), (11.9, 2), (12, 1)])
def test_a_clock_takes_the_fewest_stages_that_reach_it(luts, stages):
    c, net = chain(12)
    assert pipeline(c, [net], clock=1000 / (REGISTER_NS + luts * LUT_NS) - 1e-9)[1] == stages


def test_a_clock_out_of_reach_is_reported():
    c, net = chain(4)
    with pytest.warns(SescWarning, match="reaches about 377 MHz"):
        assert pipeline(c, [net], clock=2000)[1] == 4


def register_bits(module):
    return sum(net.width for net in module.nets if net.op is Op.REGISTER)


def test_logic_with_time_to_spare_is_cut_where_it_is_narrowest():
    c, slow = chain(12)
    narrowed = c.equal(c.input("wide", 16), 12345)
    widened = c.table(c.input("code", 2), [0, 1000, 3000, 60000])
    wiring = c.concat([(slow, 1), (slow, 1), (c.not_(slow), 1)])
    module = finished(c, pipeline(c, [wiring, narrowed, widened], 3)[0])
    assert register_bits(module) == 2 * (4 + 1 + 2)


def test_constants_need_no_registers():
    c = Circuit("dut")
    assert pipeline(c, [c.net(3)], 4) == ([c.net(3)], 4)
    assert pipeline(c, [c.net(3)]) == ([c.net(3)], 1)


def test_the_delay_model_counts_luts_and_carry_chains():
    c = Circuit("dut")
    bit, x, y = c.input("bit"), c.input("x", 16), c.input("y", 16)
    two, four = c.input("two", 2), c.input("four", 4)
    chain_of_16 = 1.5 + 16 * 0.05 / LUT_NS
    luts = {
        c.not_(bit): 0,
        c.concat([(c.bits(x, 1, 3), 3), (y, 16)]): 0,
        c.mux(bit, 2, 5): 0.5,
        c.mux(bit, x, 5): 0.7925,
        c.bitwise(Op.XOR, x, y): 0.5,
        c.table(four, range(16, 0, -1)): 1,
        c.equal(x, 77): 2,
        c.below(x, 0x1234): 2,
        c.below(x, 0x4FFF): 1,
        c.below(c.bits(x, 0, 15), 0xFFF, bit): 2,
        c.select(x, two, 8): 1,
        c.read(Memory("words", 8, 16), four): 1,
        c.add(two, four): 1.2925,
        c.add(four, c.bits(x, 0, 3)): 1.5 + 4 * 0.05 / LUT_NS,
        c.add(x, four): chain_of_16,
        c.at_most(x, y): chain_of_16,
        c.multiply(x, four): 3 * chain_of_16,
        c.make(Op.DIVIDE, (x, four), 0, 9): 16 * chain_of_16,
    }
    assert [delay_of(net) / LUT_NS for net in luts] == pytest.approx(list(luts.values()), 1e-3)


def test_tests_of_a_shared_input_wait_until_it_is_cheaper_to_carry_them():
    c = Circuit("dut")
    x, net = c.input("x", 8), c.input("y")
    for step in range(100):
        net = (c.all if step % 2 else c.any)([net, c.equal(x, step)])
    module = finished(c, pipeline(c, [net], 20)[0])
    carried = [net.width for net in module.nets if net.op is Op.REGISTER]
    # Each rank has the input, the chain, and two tests that the next stage has no time for.
    assert sum(carried) <= 19 * (8 + 1 + 2)
    # In the end, the few tests that are left are fewer bits than the input.
    assert carried.count(8) < 19
