"""Pipelines logic that has state.

Each net is given a stage, and does there what it did before, that many cycles later. A register
is in the stage of what it takes, and all the nets of a loop share one stage.
"""

import heapq
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from math import inf
from operator import attrgetter
from typing import NamedTuple

from sesc.automata.hardware.floorplan import Branch, branches, sources
from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import LUT_INPUTS, Net, Op, Register, Update
from sesc.rtl.timing import LUT_NS, delay_of, levels

_WIRING = (Op.CONCAT, Op.NOT)
_SEARCH_STEPS = 7


class Held(NamedTuple):
    """State that the caller stores. `wire` is to give what was last taken."""

    wire: Net
    update: Update
    stage: int


class Staged(NamedTuple):
    """`outputs` come `cycles` later than they did. `slowest` is the longest stage, in ns."""

    outputs: list[Net]
    cycles: int
    held: list[Held]
    slowest: float


class _Placed(NamedTuple):
    """`support` has the registers that its logic starts from, if one LUT could read them all.

    With a `branch` it is read through that copy, which is ready `wait` stages later.
    """

    stage: int
    arrival: float
    net: Net
    support: frozenset[Net] | None = None
    branch: Branch | None = None
    wait: int = 0

    @property
    def ready(self) -> int:
        return self.stage + self.wait


class Stager:
    """Pipelines the logic from `inputs` to `outputs`. The caller stores the `held` registers.

    A design that is spread over a chip gives the bytes of its `lanes`. They get a register before
    their decoders, and bits with many readers get a tree of registers. Each group of registers
    that are `together` shares a stage, as if it were a loop.
    """

    def __init__(
        self,
        c: Circuit,
        outputs: Sequence[Net],
        inputs: Collection[Net],
        held: Collection[Net] = (),
        together: Iterable[Sequence[Net]] = (),
        lanes: Sequence[Net] = (),
    ) -> None:
        import networkx

        self._c, self._outputs, self._held = c, outputs, set(held)
        self._inputs = set(inputs)
        graph: networkx.DiGraph[Net] = networkx.DiGraph()
        graph.add_nodes_from(pending := list(outputs))
        for net in pending:
            for source in () if net in self._inputs else sources(net):
                pending += [] if source in graph else [source]
                graph.add_edge(net, source)
        for group in together:
            networkx.add_cycle(graph, [net for net in group if net in graph])
        # A part is found only after all that it reads. Within it, logic comes after its args.
        parts = networkx.strongly_connected_components(graph)
        self._parts = [sorted(part, key=attrgetter("serial")) for part in parts]
        nets = [net for part in self._parts for net in part]
        self._branches = branches(nets, lanes) if lanes else {}
        self._decoders = set(lanes)
        for net in nets if lanes else ():
            reads = [arg for arg in net.args if arg.op is not Op.CONSTANT]
            if reads and self._decoders.issuperset(reads):
                self._decoders.add(net)

    def in_cycles(self, cycles: int) -> Staged:
        """The fastest pipeline that adds exactly these cycles."""
        best = self.for_period(inf, cycles)
        low, high = LUT_NS, best.slowest
        for _ in range(_SEARCH_STEPS if cycles else 0):
            middle = (low * high) ** 0.5
            trial = self.for_period(middle, cycles)
            if trial.cycles == cycles:
                best, high = trial, middle
            else:
                low = middle
        return best

    def for_period(self, period: float, least: int = 0) -> Staged:
        """Each net as early as can be, with at most `period` ns of logic between registers."""
        self._period, self._slowest = period, 0.0
        self._placed: dict[Net, _Placed] = {}
        self._stored: list[Held] = []
        self._copies: dict[tuple[Net, int, Branch], Net] = {}
        for part in self._parts:
            if part[0] in self._inputs:
                self._placed[part[0]] = _Placed(0, 0.0, part[0])
            elif len(part) > 1 or isinstance(part[0], Register):
                self._place_state(part)
            else:
                self._placed[part[0]] = self._place_logic(part[0])
        cycles = max(least, *(self._placed[net].stage for net in self._outputs))
        outputs = [self._seen(self._placed[net], cycles) for net in self._outputs]
        return Staged(outputs, cycles, self._stored, self._slowest)

    def _given(self, source: Net, reader: Net) -> _Placed:
        placed, branch = self._placed[source], self._branches.get((source, reader))
        if branch is None or source in self._decoders:
            return placed
        # Logic ends in a register of its own, which then has a whole cycle to reach the copies.
        return _Placed(placed.stage, 0.0, placed.net, None, branch, 1 + (placed.arrival > 0))

    def _place_logic(self, net: Net) -> _Placed:
        args = [self._given(arg, net) for arg in net.args]
        if not args:
            return _Placed(0, 0.0, net)
        if net in self._decoders:
            # Cutting a decoder would double its LUTs, and its wires are short.
            copy = _reading(net, [self._seen(arg, 1) for arg in args])
            return _Placed(1, self._period, copy)
        if net.op in (Op.AND, Op.OR) and len(args) > LUT_INPUTS:
            args = self._gathered(net, args)
        return self._copy(net, args)

    def _gathered(self, gate: Net, args: list[_Placed]) -> list[_Placed]:
        """A wide gate as a tree of LUTs, in which the earliest args meet first.

        Fewer args are joined at a time if that spares them a register each.
        """
        ties = count()
        node = Net(gate.op, gate.args, 0, 1, gate.part)
        waiting = sorted((arg.ready, arg.arrival, next(ties), arg) for arg in args)
        while len(waiting) > LUT_INPUTS:
            first = [heapq.heappop(waiting) for _ in range(LUT_INPUTS)]
            group = [each[-1] for each in first]
            fitting = (n for n in range(LUT_INPUTS, 1, -1) if self._fits(node, group[:n]))
            size = next(fitting, LUT_INPUTS)
            joined = self._copy(node, group[:size])
            for each in (*first[size:], (joined.stage, joined.arrival, next(ties), joined)):
                heapq.heappush(waiting, each)
        return [each[-1] for each in sorted(waiting)]

    def _fits(self, net: Net, args: list[_Placed]) -> bool:
        return self._timed(net, args, max(arg.ready for arg in args))[0] <= self._period

    def _timed(
        self, net: Net, args: list[_Placed], stage: int
    ) -> tuple[float, frozenset[Net] | None]:
        """The arrival and the support of a net in a stage."""
        delay = delay_of(net.reading(tuple(arg.net for arg in args)))
        start = max([arg.arrival for arg in args if arg.stage == stage], default=0.0)
        support: set[Net] = set()
        for arg in args:
            logic = arg.stage == stage and arg.arrival
            if arg.net.width > 1 or (logic and not arg.support):
                return start + delay, None
            support |= arg.support if logic and arg.support else {arg.net}
        if len(support) > LUT_INPUTS:
            return start + delay, None
        return min(start + delay, max(start, levels(len(support)))), frozenset(support)

    def _copy(self, net: Net, args: list[_Placed], stage: int | None = None) -> _Placed:
        """With no `stage`, it is that of the latest arg, or the next if time runs out."""
        now = max(arg.ready for arg in args) if stage is None else stage
        arrival, support = self._timed(net, args, now)
        if stage is None and arrival > self._period and net.op not in (*_WIRING, Op.BITS):
            afresh = self._timed(net, args, now + 1)
            if afresh[0] < arrival:
                now, (arrival, support) = now + 1, afresh
        self._slowest = max(self._slowest, arrival)
        return _Placed(now, arrival, _reading(net, [self._seen(a, now) for a in args]), support)

    def _place_state(self, part: list[Net]) -> None:
        inside = set(part)
        outside = {
            (source, net): self._given(source, net)
            for net in part
            for source in sources(net)
            if source not in inside
        }
        stage = max([each.ready for each in outside.values()], default=0)
        arrival = dict.fromkeys(part, 0.0)
        for net in part:
            given = (outside[arg, net] for arg in net.args if arg not in inside)
            times = [arrival.get(arg, 0.0) for arg in net.args]
            times += [each.arrival for each in given if each.stage == stage]
            arrival[net] = max(times, default=0.0) + delay_of(net)
        stage += max(arrival.values()) > self._period

        def read(source: Net, reader: Net) -> _Placed:
            return self._placed[source] if source in inside else outside[source, reader]

        for net in part:
            if isinstance(net, Register):
                make = self._c.wire if net in self._held else self._c.register
                copy = make(net.name or "state", net.low, net.high)
                copy.note, copy.part = net.note, net.part
                self._placed[net] = _Placed(stage, LUT_NS * (net in self._held), copy)
        for net in part:
            if net.args:
                self._placed[net] = self._copy(net, [read(arg, net) for arg in net.args], stage)
        for net in part:
            if isinstance(net, Register):
                value, enable, reset, initial = net.update
                enable, reset = (n and self._seen(read(n, net), stage) for n in (enable, reset))
                update = Update(self._seen(read(value, net), stage), enable, reset, initial)
                if net in self._held:
                    self._stored.append(Held(self._placed[net].net, update, stage))
                else:
                    self._c.update(self._placed[net].net, *update[:3], initial or 0)

    def _seen(self, placed: _Placed, stage: int) -> Net:
        """A net as a later stage reads it. Plain wiring is repeated there, not registered."""
        net, branch = placed.net, placed.branch
        if placed.stage < stage and net.op in _WIRING:
            return _reading(net, [self._seen(placed._replace(net=a), stage) for a in net.args])
        if branch is None:
            return self._c.delay(net, stage - placed.stage)
        if (net, stage, branch) not in self._copies:
            parent = branch.parent() if stage > placed.ready else None
            before = self._seen(placed._replace(branch=parent), stage - 1)
            self._copies[net, stage, branch] = self._c.copy(before)
        return self._copies[net, stage, branch]


def _reading(net: Net, args: Sequence[Net]) -> Net:
    copy = net.reading(tuple(args))
    copy.serial = max(each.serial for each in (net, *args)) + 2.0**-20
    return copy
