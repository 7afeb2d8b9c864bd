"""The delay model: nanoseconds through each net on a fast ECP5, routing included."""

from functools import cache
from math import log

from sesc.rtl.netlist import Below, Module, Net, Op

# A register, and the part of a LUT that a stage loses to rounding.
REGISTER_NS = 1.7
LUT_NS = 0.95
_CARRY_NS = 0.05
_LUT_INPUTS = 4
_WIRING = frozenset([Op.BITS, Op.CONCAT, Op.NOT])
_GATES = frozenset([Op.AND, Op.OR, Op.XOR])


def delay_of(net: Net) -> float:
    """Small gates share a LUT, so a function of n bits costs log4(n) of a LUT's delay."""
    op = net.op
    if not net.args or op in _WIRING:
        return 0.0
    if op is Op.MUX:
        return levels(2 + (net.args[1].op is not Op.CONSTANT or net.args[2].op is not Op.CONSTANT))
    if op in _GATES:
        return levels(len(net.args))
    if op is Op.READ:
        return levels(max(net.args[0].width, 2))
    if op is Op.SELECT:
        return levels(2 * net.args[0].width // net.width)
    widths = [arg.width for arg in net.args if arg.op is not Op.CONSTANT]
    if isinstance(net, Below):
        unread = net.args[1].low and (net.limit ^ net.limit + 1).bit_length() - 1
        return levels(sum(widths) - unread)
    if op is Op.TABLE or op is Op.EQUAL:
        return levels(sum(widths))
    chain = 1.5 * LUT_NS + _CARRY_NS * max(widths)
    if op is Op.MULTIPLY:
        return chain * (1 + log(min(widths), 2))
    if op is Op.DIVIDE or op is Op.REMAINDER:
        return chain * max(widths)
    return levels(sum(widths)) if sum(widths) <= 6 else chain


def clock_rate(module: Module) -> float:
    """The MHz that the module's own longest path allows, with registers round it."""
    arrival: dict[Net, float] = {}
    for net in module.nets:
        arrival[net] = delay_of(net) + max([arrival[a] for a in net.args]) if net.args else 0.0
    return 1000 / (REGISTER_NS + max([LUT_NS, *arrival.values()]))


@cache
def levels(inputs: int) -> float:
    """The delay of any function of so many bits."""
    return LUT_NS * log(inputs, _LUT_INPUTS)
