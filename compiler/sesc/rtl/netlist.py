"""The netlist: nets that hold whole numbers within known ranges, grouped into modules."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from itertools import count
from typing import Any, NamedTuple

LUT_INPUTS = 6
_SERIALS = count()


class Op(Enum):
    """What a net computes from its `args`. Arithmetic is exact: a net is as wide as its range."""

    CONSTANT = "constant"
    PARAMETER = "parameter"
    INPUT = "input"
    REGISTER = "register"  # `detail` is its Update
    WIRE = "wire"  # declared before its driver, which is `detail` or an instance
    NOT = "~"
    AND = "&"
    OR = "|"
    XOR = "^"
    ADD = "+"
    CARRY_ADD = "carry add"  # a + b + one bit, on a carry chain of its own with a as its base
    SUBTRACT = "-"
    MULTIPLY = "*"
    DIVIDE = "/"
    REMAINDER = "%"
    AT_MOST = "<="
    BELOW = "below"  # as gates: a value is below the limit `detail`, or equal and a bit is set
    EQUAL = "=="
    MUX = "?"  # condition, value if 1, value if 0
    BITS = "bits"  # `detail` is the offset; the result's range says whether it is signed
    SELECT = "select"  # a field of a word, at an offset that is a net
    CONCAT = "concat"  # low field first; `detail` holds the fields' widths
    TABLE = "table"  # `detail` holds a value for each index

    __hash__ = object.__hash__  # Enum's own hash is slow enough to show on large forests


def width_of(low: int, high: int) -> int:
    """The bits that hold a range: two's complement if it reaches below zero."""
    if low < 0:
        return max(~low, high, 0).bit_length() + 1
    return high.bit_length() or 1


class Net:
    """A value from `low` to `high`. `name`, `note` and `part` are for people and for reports."""

    __slots__ = ("args", "detail", "high", "low", "name", "note", "op", "part", "serial", "width")

    def __init__(
        self, op: Op, args: tuple["Net", ...], low: int, high: int, detail: Any, part: str
    ) -> None:
        self.op = op
        self.args = args
        self.low = low
        self.high = high
        self.width = width_of(low, high)
        self.detail = detail
        self.part = part
        self.name: str | None = None
        self.note: str | None = None
        self.serial = next(_SERIALS)

    def reading(self, args: tuple["Net", ...]) -> "Net":
        """The same operation, name and place in the text, on other args."""
        copy = Net(self.op, args, self.low, self.high, self.detail, self.part)
        copy.name, copy.note, copy.serial = self.name, self.note, self.serial
        return copy

    def __repr__(self) -> str:
        return f"<{self.name or self.op.name} {self.low}..{self.high}>"


class Update(NamedTuple):
    """What a register takes at a clock edge: `initial` on reset, else `value` when enabled."""

    value: Net
    enable: Net | None = None
    reset: Net | None = None
    initial: Net | None = None


class Port(NamedTuple):
    net: Net
    width: int


class Instance(NamedTuple):
    """Another module inside this one. Each parameter is a whole number or one of ours."""

    module: str
    name: str
    inputs: Mapping[str, Port]
    outputs: Mapping[str, Net]
    parameters: Mapping[str, Port]
    note: str | None = None


@dataclass(frozen=True)
class Module:
    """`nets` holds every net that reaches an output or an instance, each after its args."""

    name: str
    about: str
    parameters: tuple[Net, ...]
    inputs: Mapping[str, Net]
    outputs: Mapping[str, Port]
    instances: tuple[Instance, ...]
    nets: tuple[Net, ...]


def drivers(net: Net) -> list[Net]:
    """What a register or a wire reads. These are the only edges that can close a loop."""
    if net.op is Op.REGISTER:
        return [source for source in net.detail if source]
    return [net.detail] if net.op is Op.WIRE and net.detail else []


def cone(roots: Iterable[Net], through_registers: bool = False) -> list[Net]:
    """The nets that `roots` depend on, each after its args."""
    order: list[Net] = []
    seen: set[Net] = set()
    pending = list(roots)
    for root in pending:
        if root in seen:
            continue
        seen.add(root)
        path = [(root, iter(root.args))]
        while path:
            for arg in path[-1][1]:
                if arg not in seen:
                    seen.add(arg)
                    path.append((arg, iter(arg.args)))
                    break
            else:
                net = path.pop()[0]
                order.append(net)
                if through_registers and not net.args:
                    pending.extend(drivers(net))
    return order
