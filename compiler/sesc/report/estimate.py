"""Area and clock rate from the netlist alone, with no tools."""

import math
from collections import Counter
from functools import cache
from typing import NamedTuple

from sesc.backends.design import Design
from sesc.report.devices import Family, Resources
from sesc.report.outline import Memory, Outline, outline
from sesc.report.packing import Packing, pack
from sesc.rtl.netlist import Module, Net, cone
from sesc.rtl.timing import REGISTER_NS, delay_of

# Yosys's LUTs for each one that packing finds: medians over benchmarks/estimate.py's fitting set.
LUT_FACTORS = {"lut6": 1.0, "xilinx": 1.0, "ecp5": 1.0, "ice40": 1.0}

_LARGEST_LOOSE_MEMORY = 2048
_LUTS_A_REGISTER = {4: 1.0, 6: 0.7}


class Part(NamedTuple):
    """The estimated six-input LUTs and flip-flops of one kind of logic."""

    name: str
    luts: int
    ffs: int


class Estimator:
    def __init__(self, design: Design) -> None:
        self._top: str = design.manifest["top"]
        self._netlists = {module.name: module for module in design.modules}
        self._outlines = {
            name: outline(text)
            for file, text in design.files.items()
            if (name := file.removesuffix(".v")) not in self._netlists
        }
        self._copies = self._count_copies()
        self._packed = cache(self._pack)
        # Those that only block RAM would hold.
        self.large_memories = [
            memory
            for name in self._copies.elements()
            if name in self._outlines
            for memory in self._outlines[name].memories
            if memory.bits > _LARGEST_LOOSE_MEMORY
        ]

    def resources(self, family: Family | None = None) -> Resources:
        """What the design would take in a family, or in plain six-input LUTs and flip-flops."""
        luts, ffs = self._packed(family.lut_inputs if family else 6)
        factor = LUT_FACTORS[family.name if family else "lut6"]
        rams = sum(_blocks(memory, family) for memory in self.large_memories) if family else 0
        return Resources(round(factor * luts.total()), ffs.total(), rams)

    def parts(self) -> list[Part]:
        luts, ffs = self._packed(6)
        factor = LUT_FACTORS["lut6"]
        parts = [Part(name, round(factor * luts[name]), ffs[name]) for name in luts + ffs]
        return sorted(parts, key=lambda part: (-part.luts, part.name))

    def clock_rate(self) -> float | None:
        """MHz on a fast ECP5, by the delay model, if one netlist holds all but the queue."""
        if list(self._netlists) != [self._top] or len(self._copies) > 2:
            return None
        return 1000 / (REGISTER_NS + _longest_path(self._netlists[self._top]))

    def _count_copies(self) -> Counter[str]:
        """How often each module is instantiated, at whatever depth."""
        copies: Counter[str] = Counter()
        level = Counter([self._top])
        while level:
            copies += level
            below: Counter[str] = Counter()
            for name, count in level.items():
                for module in self._instances(name):
                    below[module] += count
            level = below
        return copies

    def _instances(self, name: str) -> list[str]:
        if name in self._netlists:
            return [instance.module for instance in self._netlists[name].instances]
        return self._outlines[name].instances if name in self._outlines else []

    def _pack(self, lut_inputs: int) -> Packing:
        whole = Packing(Counter(), Counter())
        for name, copies in self._copies.items():
            if name in self._netlists:
                packed = pack(self._netlists[name], lut_inputs)
            else:
                packed = _guess(self._outlines.get(name) or outline(""), lut_inputs)
            own_part = name.removeprefix(f"{self._top}_").rstrip("0123456789") or name
            for total, counts in zip(whole, packed, strict=True):
                for part, count in counts.items():
                    total[part or own_part] += copies * count
        return whole


def _guess(module: Outline, lut_inputs: int) -> Packing:
    """A module with no netlist is judged by the state that it declares."""
    loose = sum(each.bits for each in module.memories if each.bits <= _LARGEST_LOOSE_MEMORY)
    luts = round(_LUTS_A_REGISTER[lut_inputs] * module.register_bits + loose / lut_inputs)
    return Packing(Counter({"": luts}), Counter({"": module.register_bits}))


def _blocks(memory: Memory, family: Family) -> int:
    """The fewest block RAMs, over the shapes that one can take."""
    has_parity = family.ram_bits % 9 == 0
    widths = (1, 2, 4, 9, 18, 36) if has_parity else (2, 4, 8, 16)
    shapes = [(width, 1 << (family.ram_bits // width).bit_length() - 1) for width in widths]
    return min(math.ceil(memory.width / w) * math.ceil(memory.depth / d) for w, d in shapes)


def _longest_path(module: Module) -> float:
    arrival: dict[Net, float] = {}
    for net in cone(module.nets):
        arrival[net] = delay_of(net) + max((arrival[arg] for arg in net.args), default=0.0)
    return max(arrival.values(), default=0.0)
