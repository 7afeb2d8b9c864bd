"""What can be told of a module that came from a template, and so has no netlist."""

import re
from typing import NamedTuple

_WORDS = r"(?:signed\s+)?(?:\[(\d+):0\])?\s*"
_MEMORY = re.compile(rf"\breg\s+{_WORDS}\w+\s*\[0:(\d+)\]")
_REGISTERS = re.compile(rf"\breg\s+{_WORDS}(\w+(?:, \w+)*)\s*(?:[,;=]|$)", re.MULTILINE)
_INSTANCE = re.compile(r"^ +(\w+) \w+ \($", re.MULTILINE)


class Memory(NamedTuple):
    width: int
    depth: int

    @property
    def bits(self) -> int:
        return self.width * self.depth


class Outline(NamedTuple):
    """The bits of its registers, its memories, and the module of each of its instances."""

    register_bits: int
    memories: list[Memory]
    instances: list[str]


def outline(verilog: str) -> Outline:
    """Read the declarations in Verilog that is laid out as sesc's templates are."""
    registers = _REGISTERS.findall(verilog)
    return Outline(
        sum((int(high or 0) + 1) * (names.count(",") + 1) for high, names in registers),
        [Memory(int(high or 0) + 1, int(last) + 1) for high, last in _MEMORY.findall(verilog)],
        _INSTANCE.findall(verilog),
    )
