"""Cuts feed-forward logic into stages of equal delay, at the places that take fewest registers."""

from collections.abc import Sequence
from functools import cache
from heapq import heappop, heappush
from math import inf

from sesc.diagnostics import warn
from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Net, Op, cone
from sesc.rtl.timing import LUT_NS, REGISTER_NS, delay_of

DEFAULT_CLOCK_MHZ = 150.0
_WIRING = (Op.BITS, Op.CONCAT, Op.NOT)
_SLACK = 1e-9
_SEARCH_STEPS = 6
# A net's readers are weighed again once this share of them is left. Doing so whenever one of
# thousands leaves would take quadratic time.
_WORTH_TELLING = 7 / 8


def pipeline(
    circuit: Circuit, outputs: Sequence[Net], stages: int | None = None, clock: float | None = None
) -> tuple[list[Net], int]:
    """Split the logic behind `outputs` into `stages`, or into enough for `clock` MHz.

    Gives the new outputs and the number of stages. Registers stand between the stages, one rank
    fewer than the stages; the caller adds the last. Inputs and registers are where logic starts.
    """
    if stages is not None and stages < 2:
        return list(outputs), stages
    graph = _Graph(outputs)
    if stages is None:
        period = max(1000 / (clock or DEFAULT_CLOCK_MHZ) - REGISTER_NS, 0)
        if period < LUT_NS:
            fastest = 1000 / (REGISTER_NS + LUT_NS)
            warn(
                f"a fast ECP5 reaches about {fastest:.0f} MHz at best; every LUT gets a register",
                code="clock-out-of-reach",
            )
        stages = 1 + max(graph.latest(period), default=0)
    stage = graph.assign(stages)
    placed: dict[Net, tuple[Net, int]] = {}

    @cache
    def seen_from(net: Net, now: int) -> Net:
        """`net` as a later stage reads it. Plain wiring is repeated there, not registered."""
        if net.op is Op.CONSTANT:
            return net
        moved, at = placed[net]
        if at < now and net.op in _WIRING and (net.name is None or net.op is Op.CONCAT):
            return net.reading(tuple(seen_from(arg, now) for arg in net.args))
        return circuit.delay(moved, now - at)

    for net, at in zip(graph.nets, stage, strict=True):
        placed[net] = net.reading(tuple([seen_from(a, at) for a in net.args])) if at else net, at
    return [seen_from(net, stages - 1) for net in outputs], stages


class _Graph:
    """The nets by number, each after its args."""

    def __init__(self, outputs: Sequence[Net]) -> None:
        self.nets = [net for net in cone(outputs) if net.op is not Op.CONSTANT]
        number = {net: i for i, net in enumerate(self.nets)}
        self.args = [[number[a] for a in net.args if a in number] for net in self.nets]
        self.delays = [delay_of(net) for net in self.nets]
        self.outputs = [number[net] for net in outputs if net in number]

    def latest(self, period: float) -> list[int]:
        """How many stages must follow each net's. A net slower than `period` has one to itself."""
        after, tail = [0] * len(self.nets), [0.0] * len(self.nets)
        period += _SLACK
        for i in reversed(range(len(self.nets))):
            stages, time, delay = after[i], tail[i] + self.delays[i], self.delays[i]
            if time > period and delay and time > delay:
                stages, time = stages + 1, delay
                after[i] = stages
            for arg in self.args[i]:
                if stages > after[arg] or (stages == after[arg] and time > tail[arg]):
                    after[arg], tail[arg] = stages, time
        return after

    def assign(self, stages: int) -> list[int]:
        """A stage for each net, from 0."""
        if stages == 1 or not self.nets:
            return [0] * len(self.nets)
        period, after = self._shortest_period(stages)
        due: list[list[int]] = [[] for _ in range(stages)]
        for i, args in enumerate(self.args):
            due[stages - 1 - after[i] if args else 0].append(i)
        cutter = _Cutter(self, period + _SLACK)
        for now, nets in enumerate(due[:-1]):
            cutter.cut(now, nets)
        return [stages - 1 if at is None else at for at in cutter.stage]

    def _shortest_period(self, stages: int) -> tuple[float, list[int]]:
        arrival: list[float] = []
        for args, delay in zip(self.args, self.delays, strict=True):
            arrival.append(delay + max([arrival[arg] for arg in args], default=0.0))
        # A stage wastes less than its slowest net, so the upper bound always suffices.
        low = max(arrival) / stages
        high = low + max(self.delays)
        best = None
        for _ in range(_SEARCH_STEPS):
            middle = (low + high) / 2
            after = self.latest(middle)
            if max(after) < stages:
                high, best = middle, after
            else:
                low = middle
        return high, best or self.latest(high)


class _Cutter:
    """Fills the stages in turn, with the nets that are due and those that fit and save registers.

    A net's flow is the bits that it costs to carry across the cut, either itself or as a share of
    its args. Where the net itself is cheaper, it is computed now. A net that is left waiting is
    weighed again only when something that it reads has changed.
    """

    def __init__(self, graph: _Graph, period: float) -> None:
        self._args, self._delays, self._period = graph.args, graph.delays, period
        self._nets = nets = graph.nets
        self.stage: list[int | None] = [None] * len(nets)
        self._arrival, self._flow = [inf] * len(nets), [0.0] * len(nets)
        self._late_args = list(map(len, graph.args))
        self._readers: list[list[int]] = [[] for _ in nets]
        for i, args in enumerate(graph.args):
            for arg in args:
                self._readers[arg].append(i)
        self._sharing = list(map(len, self._readers))
        for i in set(graph.outputs):
            self._sharing[i] += 1
        self._sharing_told = list(self._sharing)
        self._stale: set[int] = set()

    def cut(self, now: int, due: list[int]) -> None:
        due = [i for i in due if self.stage[i] is None]
        self._place(due, now)
        chosen = self._worth_computing(due)
        taken = set(chosen)
        for i in chosen:
            for arg in self._args[i]:
                if self.stage[arg] is None and arg not in taken:
                    taken.add(arg)
                    chosen.append(arg)
        self._place(chosen, now)
        for i in (*due, *chosen):
            self._arrival[i], self._flow[i] = 0.0, self._nets[i].width
            self._stale.update(self._readers[i])

    def _place(self, nets: list[int], now: int) -> None:
        """The readers that their args have left now pay a larger share."""
        stage, sharing, told = self.stage, self._sharing, self._sharing_told
        for i in nets:
            stage[i] = now
            for arg in self._args[i]:
                sharing[arg] -= 1
        for arg in {arg for i in nets for arg in self._args[i]}:
            if sharing[arg] <= told[arg] * _WORTH_TELLING:
                told[arg] = sharing[arg]
                self._readers[arg] = [i for i in self._readers[arg] if stage[i] is None]
                self._stale.update(self._readers[arg])

    def _worth_computing(self, due: list[int]) -> list[int]:
        """Weighs the stale nets, and those that they change, each after its args."""
        stage, arrival, flow, late_args = self.stage, self._arrival, self._flow, self._late_args
        sharing, chosen = self._sharing, []
        queued = {i for i in self._stale if stage[i] is None and not late_args[i]}.union(due)
        queue, self._stale = sorted(queued), set()
        while queue:
            i = heappop(queue)
            args, net, time = self._args[i], self._nets[i], 0.0
            for arg in args:
                if arrival[arg] > time:
                    time = arrival[arg]
            time += self._delays[i]
            bits: float = net.width
            if stage[i] is None:
                if time > self._period:
                    continue
                share = 0.0
                for arg in args:
                    share += flow[arg] / sharing[arg]
                if bits <= share or net.op is Op.BITS:
                    chosen.append(i)
                else:
                    bits = share
            if time != arrival[i] or bits != flow[i]:
                was_late = arrival[i] == inf
                arrival[i], flow[i] = time, bits
                for reader in self._readers[i]:
                    late_args[reader] -= was_late
                    if not late_args[reader] and reader not in queued and stage[reader] is None:
                        queued.add(reader)
                        heappush(queue, reader)
        return chosen
