"""Comparisons as plain gates, which pack into LUTs better than a carry chain does."""

from itertools import groupby

from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Net


def at_most_constant(circuit: Circuit, value: Net, limit: int, split: int = 0) -> Net:
    """Whether `value` is at most `limit`. Limits that agree above bit `split` share that logic."""
    if not value.low <= limit < value.high:
        return circuit.net(limit >= value.high)
    if split:
        top = circuit.bits(value, split, value.width - split)
        rest = at_most_constant(circuit, circuit.bits(value, 0, split), limit % (1 << split))
        below, within = (at_most_constant(circuit, top, (limit >> split) - i) for i in (1, 0))
        return circuit.any([below, circuit.all([within, rest])])
    bits = circuit.each_bit(value)
    if value.low < 0:
        bits = [*bits[:-1], circuit.not_(bits[-1])]
        limit += 1 << value.width - 1
    above = circuit.net(0)
    for limit_has_one, run in groupby(range(len(bits)), lambda i: limit >> i & 1):
        gate = circuit.all if limit_has_one else circuit.any
        above = gate([*(bits[i] for i in run), above][::-1])
    return circuit.not_(above)


def at_least(circuit: Circuit, left: Net, right: Net) -> Net:
    """Whether `left` is at least `right`; neither is negative."""
    width = max(left.width, right.width)
    if width > 12 or left.low >= right.high or left.high < right.low:
        return circuit.at_most(right, left)
    holds = circuit.net(1)
    for i in range(width):
        a, not_b = circuit.bits(left, i), circuit.not_(circuit.bits(right, i))
        holds = circuit.any(
            [circuit.all([a, not_b]), circuit.all([circuit.any([a, not_b]), holds])]
        )
    return holds
