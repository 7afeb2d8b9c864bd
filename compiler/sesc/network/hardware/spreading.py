"""Spreads a step over several clock cycles.

Nothing that a step reads changes until its last cycle. So a register can go anywhere in its logic
with none to balance it, and a net is right from some cycle on. Cycles count from 0 in each step.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Module, Net, Op, cone
from sesc.rtl.timing import delay_of


class Pacing(NamedTuple):
    """The nanoseconds of logic that a cycle holds, and the cycles from which every message and
    `advance` are right."""

    period: float = math.inf
    messages: int = 0
    advance: int = 0

    @property
    def clocked(self) -> bool:
        return self.period < math.inf


class _Arrival(NamedTuple):
    cycle: int
    nanoseconds: float


_FIXED, _AT_ONCE = _Arrival(0, -math.inf), _Arrival(0, 0)


class Spread:
    """Puts registers into one circuit's logic. A register or an input is right from cycle 0,
    unless it is `given` a later one."""

    def __init__(self, circuit: Circuit, pacing: Pacing) -> None:
        self._circuit, self.pacing = circuit, pacing
        self._arrivals: dict[Net, _Arrival] = {}

    def given(self, net: Net, cycle: int) -> Net:
        if net.op is not Op.CONSTANT:
            self._arrivals[net] = _Arrival(cycle, 0)
        return net

    def cycle(self, *nets: Net) -> int:
        """The cycle from which all of these are right, once their logic has its registers."""
        arrivals = self._arrivals
        for net in cone(net for net in nets if net not in arrivals):
            if net not in arrivals:
                arrivals[net] = self._place(net)
        return max((arrivals[net].cycle for net in nets), default=0)

    def registered(self, net: Net) -> Net:
        """The net, straight from a register if there is a clock to meet."""
        self.cycle(net)
        return self._delayed(net) if self.pacing.clocked else net

    def _place(self, net: Net) -> _Arrival:
        if not net.args:
            return _FIXED if net.op in (Op.CONSTANT, Op.PARAMETER) else _AT_ONCE
        delay = delay_of(net)
        room = self.pacing.period - delay if delay else math.inf
        args = [self._delayed(x) if self._arrivals[x].nanoseconds > room else x for x in net.args]
        net.args = tuple(args)
        cycles, times = zip(*(self._arrivals[arg] for arg in args), strict=True)
        return _Arrival(max(cycles), max(times) + delay)

    def _delayed(self, net: Net) -> Net:
        cycle, nanoseconds = self._arrivals[net]
        return self.given(self._circuit.delay(net), cycle + 1) if nanoseconds > 0 else net


def longest_path(modules: Iterable[Module]) -> float:
    """The most nanoseconds through the logic of any one of the modules."""
    times: dict[Net, float] = {}
    for net in (net for module in modules for net in module.nets):
        start = -math.inf if net.op in (Op.CONSTANT, Op.PARAMETER) else 0
        times[net] = max(times[arg] for arg in net.args) + delay_of(net) if net.args else start
    return max([0, *times.values()])


class Turns:
    """A bit for each cycle of a step, from one that is 1 in its first."""

    def __init__(self, circuit: Circuit, first: Net, reset: Net) -> None:
        self._circuit, self._reset, self._bits = circuit, reset, [first]

    def __getitem__(self, cycle: int) -> Net:
        while len(self._bits) <= cycle:
            name = f"cycle_{len(self._bits)}_q"
            self._bits.append(self._circuit.registered(name, self._bits[-1], reset=self._reset))
        return self._bits[cycle]
