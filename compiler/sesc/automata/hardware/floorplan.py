"""What a matcher's size does to its clock, once it is spread over much of a chip.

Its lanes form a ring, since the first follows the last. Most wires join neighbours in that ring,
but a few nets are read all round it.
"""

from cmath import phase, rect
from collections.abc import Collection, Mapping, Sequence
from math import sqrt, tau
from typing import NamedTuple

from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Net, Op, Register, cone

# The delay model has the wires of a design of up to this many nets. Beyond that, the placer leaves
# some that span the design: they grow with its side, until they cross the chip. Fitted to nextpnr
# on an ECP5-85.
_SMALL_DESIGN = 4_000
_NS_A_SIDE = 0.014
_SHORTEST_WIRE_NS = 1.95
_LONGEST_WIRE_NS = 3.0
# A register drives this many readers, and this many copies of itself, in good time.
_MOST_READERS = 32
_MOST_COPIES = 8


class Branch(NamedTuple):
    """Which of a net's copies serves a reader, and `among` how many."""

    root: Net
    number: int
    among: int

    def parent(self) -> "Branch | None":
        """The copy that feeds this one. With None, the net itself can."""
        if self.among <= _MOST_COPIES:
            return None
        count = -(-self.among // _MOST_COPIES)
        return Branch(self.root, self.number * count // self.among, count)


def wire_delay(outputs: Sequence[Net]) -> float:
    """The ns that each stage loses to wires, beyond those in the delay model."""
    size = len(cone(outputs, through_registers=True))
    if size <= _SMALL_DESIGN:
        return 0.0
    return min(max(sqrt(size) * _NS_A_SIDE, _SHORTEST_WIRE_NS), _LONGEST_WIRE_NS)


def reset_by_logic(c: Circuit, outputs: Sequence[Net], spared: Collection[Net]) -> None:
    """Flip-flops share a tile only if they share a reset, which drags them from their logic."""
    for net in cone(outputs, through_registers=True):
        if isinstance(net, Register) and net.width == 1 and net not in spared:
            value, enable, reset, initial = net.update
            if reset and initial:
                c.update(net, c.mux(reset, initial, value), enable and c.any([enable, reset]))


def branches(nets: Sequence[Net], lanes: Sequence[Net]) -> Mapping[tuple[Net, Net], Branch]:
    """For each bit with many readers and each of those, the copy that its neighbours share.

    `nets` come after their args, and `lanes` are the bytes of a beat.
    """
    readers: dict[Net, list[Net]] = {}
    for net in nets:
        for source in dict.fromkeys(sources(net)):
            readers.setdefault(source, []).append(net)
    busy = {
        net: each
        for net, each in readers.items()
        if len(each) > _MOST_READERS and net.width == 1 and net.op is not Op.CONSTANT
    }
    place = {byte: rect(1, tau * lane / len(lanes)) for lane, byte in enumerate(lanes)}
    for net in nets:
        near = [place[each] for each in sources(net) if each in place and each not in busy]
        if near and net not in place:
            place[net] = sum(near) / len(near)
    chosen = {}
    for net, each in busy.items():
        count = -(-len(each) // _MOST_READERS)
        # Rounded, so that the order is the same on every machine.
        each.sort(key=lambda reader: round(phase(place.get(reader, 1)) + 1e-3, 6) % tau)
        for rank, reader in enumerate(each):
            chosen[net, reader] = Branch(net, rank * count // len(each), count)
    return chosen


def sources(net: Net) -> list[Net]:
    return [*net.args, *net.drivers()] if isinstance(net, Register) else [*net.args]
