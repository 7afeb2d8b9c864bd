"""What a memory becomes in each family: block RAM, LUT RAM, or plain logic."""

from functools import reduce
from math import ceil
from operator import and_, or_
from typing import NamedTuple

from sesc.hardware.cost.devices import ICE40, Family, Resources
from sesc.rtl.netlist import Module, Read, Register

# The most bits that Yosys keeps out of block RAM.
_MOST_LOOSE = 2048
_MOST_LOOSE_ON_ICE40 = {"rom": 1024, "ram": 64}
_LEAST_RETIMED = 64
# The width, the depth and the LUTs of one piece of LUT RAM.
_LUT_RAMS = {"xilinx": (6, 32, 4), "ecp5": (4, 16, 6)}


class Storage(NamedTuple):
    """`width` leaves out the bits of a ROM that are the same in every word.

    A `clocked` memory is only read straight into registers or from them, as block RAM must be.
    """

    width: int
    depth: int
    written: bool
    clocked: bool

    @property
    def bits(self) -> int:
        return self.width * self.depth


def storage_of(module: Module) -> list[Storage]:
    """The module's own memories."""
    if not (memories := module.memories()):
        return []
    readers = [arg for net in module.nets for arg in net.args]
    readers += [d for net in module.nets if not isinstance(net, Register) for d in net.drivers()]
    readers += [port.net for port in module.ports_out()]
    unclocked = {net.memory for net in readers if isinstance(net, Read) and not _retimed(net)}
    found = []
    for memory in memories:
        varying = reduce(or_, memory.contents, 0) & ~reduce(and_, memory.contents, -1)
        width = memory.width if memory.writes else varying.bit_count()
        found.append(Storage(width, memory.depth, bool(memory.writes), memory not in unclocked))
    return found


def _retimed(read: Read) -> bool:
    """Whether synthesis moves the register that holds the address into a block RAM."""
    memory = read.memory
    large = memory.depth >= _LEAST_RETIMED and memory.depth * memory.width > _MOST_LOOSE
    return large and isinstance(read.args[0], Register)


def is_large(memory: Storage, family: Family | None = None) -> bool:
    """Whether it goes into block RAM."""
    most = _MOST_LOOSE
    if family is ICE40:
        most = _MOST_LOOSE_ON_ICE40["ram" if memory.written else "rom"]
    return memory.clocked and memory.bits > most


def memory_cost(memory: Storage, family: Family | None) -> Resources:
    """With no family there is no RAM of either kind, and a large memory is left out."""
    width, depth, written, clocked = memory
    inputs = family.lut_inputs if family else 6
    if is_large(memory, family):
        return _in_blocks(memory, family) if family else Resources(0, 0)
    if not written:
        tables = ceil(depth / 2**inputs)
        return Resources(width * (tables + _choosing(tables, inputs)), width * clocked)
    if family and family.name in _LUT_RAMS:
        across, down, luts = _LUT_RAMS[family.name]
        banks = ceil(depth / down)
        stored = banks * ceil(width / across) * luts
        return Resources(stored + width * _choosing(banks, inputs), width * clocked)
    return Resources(depth + width * _choosing(depth, inputs), memory.bits + width * clocked)


def _in_blocks(memory: Storage, family: Family) -> Resources:
    """The fewest block RAMs over the shapes that one can take, and the LUTs that join them."""
    has_parity = family.ram_bits % 9 == 0
    shapes = []
    for width in (1, 2, 4, 9, 18, 36) if has_parity else (2, 4, 8, 16):
        banks = ceil(memory.depth / (1 << (family.ram_bits // width).bit_length() - 1))
        shapes.append((ceil(banks * memory.width / width), banks))
    blocks, banks = min(shapes, key=lambda shape: shape[0] + shape[1] / 4)
    return Resources(memory.width * _choosing(banks, family.lut_inputs), 0, blocks)


def _choosing(ways: int, lut_inputs: int) -> int:
    """The LUTs of a one-bit multiplexer."""
    return ceil((ways - 1) / (3 if lut_inputs > 4 else 1.5))
