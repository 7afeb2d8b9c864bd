"""Packs a netlist into LUTs, roughly and in linear time, to say what each part of it costs.

Words are split into bits, each bit into small gates, and each gate swallows the gates before it
for as long as one LUT has inputs enough. Carry chains and registers stop the swallowing.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from sesc.rtl.netlist import BITWISE, Below, Bits, Concat, Module, Net, Op, Read, Register, Table
from sesc_sim.collecting import collector_paused

_CONSTANT = 0  # The node of every bit that never changes.
_SUMS = (Op.ADD, Op.CARRY_ADD, Op.SUBTRACT)
# The gates that compare some bits, by the gate before them and the limit's bits there.
_Shared = dict[int, int]


class Packing(NamedTuple):
    """LUTs and flip-flops by the `part` of the nets that need them."""

    luts: Counter[str]
    ffs: Counter[str]


def pack(module: Module, lut_inputs: int) -> Packing:
    """The module's own logic, without that of its instances."""
    graph = _Graph(lut_inputs)
    with collector_paused():
        for net in module.nets:
            graph.add(net)
        for net in module.nets:
            if sources := net.drivers():
                graph.connect(net, sources)
        return graph.cover([bit for port in module.ports_out() for bit in graph.bits[port.net]])


@lru_cache(4096)
def _table_luts(values: tuple[int, ...], width: int, lut_inputs: int) -> int:
    """Each bit is a tree of multiplexers over LUTs, in which equal parts are built once."""
    parts = {tuple(value >> bit & 1 for value in values) for bit in range(width)}
    luts = 0.0
    while parts:
        halves = [(part[: len(part) // 2], part[len(part) // 2 :]) for part in parts]
        if len(next(iter(parts))) <= 1 << lut_inputs:
            # A part with few runs of equal bits is a gate or two, which its reader takes in.
            return round(luts + sum(min(_changes(part) / lut_inputs, 1) for part in parts))
        luts += sum(low != high for low, high in halves) / (lut_inputs - 3)
        parts = {half for pair in halves for half in pair if _changes(half)}
    return round(luts)


def _changes(bits: tuple[int, ...]) -> int:
    return sum(a != b for a, b in pairwise(bits))


class _Graph:
    """Nodes by number. A gate may merge into its readers; any other node has a fixed cost."""

    def __init__(self, lut_inputs: int) -> None:
        self.size = lut_inputs
        self.bits: dict[Net, list[int]] = {}
        self.reads: list[Sequence[int]] = [()]
        self.fixed_cost: list[int | None] = [0]
        self.parts = [""]
        self.groups: dict[tuple[Net, int], list[tuple[int, tuple[int, ...], _Shared]]] = {}
        self.compared: dict[tuple[int, ...], _Shared] = {}
        self.registers: set[int] = set()
        self.part = ""

    def add(self, net: Net) -> None:
        self.part = net.part
        self.bits[net] = self._split(net)

    def connect(self, net: Net, sources: Sequence[Net]) -> None:
        """Close the loops through a register, a wire or a memory."""
        if isinstance(net, Read):
            written = [bit for source in sources for bit in self.bits[source]]
            self.reads[self.bits[net][0]] = [*self.bits[net.args[0]], *written]
            return
        control = [bit for source in sources[1:] if source.width == 1 for bit in self.bits[source]]
        for node, value in zip(self.bits[net], self._field(sources[0], 0, net.width), strict=True):
            self.reads[node] = [value, *control]
            # The register that a memory is read into counts as part of that memory.
            if isinstance(net, Register) and (value or control) and sources[0].op is not Op.READ:
                self.registers.add(node)

    def cover(self, outputs: list[int]) -> Packing:
        self._swallow(Counter(chain(outputs, chain.from_iterable(self.reads))))
        used, pending = set(outputs), list(outputs)
        for node in pending:
            for read in self.reads[node]:
                if read not in used:
                    used.add(read)
                    pending.append(read)
        luts = Counter[str]()
        kinds = Counter([(self.parts[node], self.fixed_cost[node]) for node in used])
        for (part, cost), count in kinds.items():
            luts[part] += count * (1 if cost is None else cost)
        return Packing(luts, Counter([self.parts[node] for node in used & self.registers]))

    def _swallow(self, readers: Counter[int]) -> None:
        """Let each gate take in what fits of the gates that it reads, the least shared first."""
        reads, costs, size = self.reads, self.fixed_cost, self.size
        for node, cost in enumerate(costs):
            if cost is None and (gates := [read for read in reads[node] if costs[read] is None]):
                if len(gates) > 1:
                    gates.sort(key=readers.__getitem__)
                leaves = set(reads[node])
                for gate in gates:
                    wider = leaves.union(reads[gate])
                    wider.remove(gate)
                    fits = len(wider) <= size
                    if fits and (readers[gate] == 1 or len(wider) <= len(leaves) + (size > 4)):
                        leaves = wider
                reads[node] = tuple(leaves)

    def _split(self, net: Net) -> list[int]:
        op, args, width = net.op, net.args, net.width
        if op in BITWISE:
            if width == 1:
                return [self._pairwise([self.bits[arg][0] for arg in args])]
            return [self._pairwise(column) for column in self._columns(args, width)]
        if isinstance(net, Below):
            return [self._below(args[0], net.limit, self.bits[args[1]][0])]
        if op is Op.CONSTANT or op is Op.PARAMETER:
            return [_CONSTANT] * width
        if not args or op is Op.READ:
            address = self.bits[args[0]] if args else ()
            return [self._node(address, 0) for _ in range(width)]
        if op is Op.NOT:
            return self.bits[args[0]]
        if isinstance(net, Bits):
            return self._field(args[0], net.offset, width)
        if isinstance(net, Concat):
            fields = zip(args, net.widths, strict=True)
            joined = [bit for arg, size in fields for bit in self._field(arg, 0, size)]
            return joined[:width]
        if op is Op.MUX:
            choice = self.bits[args[0]][0]
            return [self._gate([choice, *column]) for column in self._columns(args[1:], width)]
        if op is Op.EQUAL or op is Op.AT_MOST:
            if args[1].op is Op.CONSTANT and (node := self._against_constant(args[0])):
                return [node]
            return [self._chain(self._columns(args, max(arg.width for arg in args)))]
        inputs = [*{bit for arg in args for bit in self.bits[arg] if bit}]
        if len(inputs) <= self.size:
            return [self._gate(inputs) for _ in range(width)]
        if op in _SUMS:
            return self._carry_chain(net)
        block = self._node(inputs, self._block_cost(net, len(inputs)))
        return [self._node([block], 0) for _ in range(width)]

    def _below(self, value: Net, limit: int, if_equal: int) -> int:
        """A gate for each few bits, which limits that agree in those bits share."""
        unread = 0 if if_equal else (limit ^ limit + 1).bit_length() - 1
        step, node = self.size - 1, if_equal
        if (value, unread) not in self.groups:
            groups = self.groups[value, unread] = []
            for start in range(0, value.width, step):
                group = tuple(self.bits[value][max(start, unread) : start + step])
                groups.append((start, group, self.compared.setdefault(group, {})))
        for start, group, shared in self.groups[value, unread]:
            key = node << step | limit >> start & (1 << step) - 1
            if key not in shared:
                shared[key] = self._gate((node, *group))
            node = shared[key]
        return node

    def _against_constant(self, value: Net) -> int | None:
        """A wide comparison in one go, if there is no gate before it to take in."""
        bits = self.bits[value]
        if len(bits) <= self.size or not all(bits) or None in [self.fixed_cost[x] for x in bits]:
            return None
        full_luts = (len(bits) - 2) // (self.size - 1)
        taken = full_luts * (self.size - 1) + 1
        return self._gate([self._node(bits[:taken], full_luts), *bits[taken:]])

    def _carry_chain(self, net: Net) -> list[int]:
        """Beside six-input LUTs the chain is free, and its LUT can take in earlier gates."""
        sums = [self.bits[net.args[2]][0] if len(net.args) > 2 else _CONSTANT]
        for column in self._columns(net.args[:2], net.width):
            if self.size > 4:
                sums.append(self._node([sums[-1], self._gate(column)], 0))
            else:
                sums.append(self._node([sums[-1], *column], int(any(column))))
        return sums[1:]

    def _block_cost(self, net: Net, inputs: int) -> int:
        widths = [arg.width for arg in net.args]
        ways = self.size - 3  # How many more ways one LUT adds to a multiplexer.
        if isinstance(net, Table):
            return _table_luts(net.values, net.width, self.size)
        if net.op is Op.MULTIPLY:
            rows = [a.low.bit_count() - 1 if a.op is Op.CONSTANT else a.width for a in net.args]
            return min(rows) * max(widths)
        if net.op is Op.DIVIDE or net.op is Op.REMAINDER:
            return 2 * widths[0] * widths[1]
        return max(net.width, inputs // ways)

    def _columns(self, nets: Sequence[Net], width: int) -> Iterable[Sequence[int]]:
        return zip(*[self._field(net, 0, width) for net in nets], strict=True)

    def _field(self, net: Net, offset: int, width: int) -> list[int]:
        bits = self.bits[net]
        if not offset and width == len(bits):
            return bits
        held = bits[offset : offset + width]
        return held + [bits[-1] if net.low < 0 else _CONSTANT] * (width - len(held))

    def _chain(self, groups: Iterable[Sequence[int]]) -> int:
        node = _CONSTANT
        for group in groups:
            node = self._gate([node, *group])
        return node

    def _pairwise(self, bits: Sequence[int]) -> int:
        node = _CONSTANT
        for bit in bits:
            node = self._node((node, bit), None) if node and bit and node != bit else node or bit
        return node

    def _gate(self, reads: Iterable[int]) -> int:
        varying = set(reads)
        varying.discard(_CONSTANT)
        if len(varying) < 2:
            return varying.pop() if varying else _CONSTANT
        return self._node(tuple(varying), None)

    def _node(self, reads: Sequence[int], cost: int | None) -> int:
        self.reads.append(reads)
        self.fixed_cost.append(cost)
        self.parts.append(self.part)
        return len(self.reads) - 1
