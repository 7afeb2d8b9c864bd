"""The netlist: nets that hold whole numbers within known ranges, grouped into modules."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from operator import and_, or_, xor
from typing import Generic, NamedTuple, Self, TypeVar

LUT_INPUTS = 6
_SERIALS = count()
Setting = TypeVar("Setting")


class Op(Enum):
    """What a net computes from its `args`. Those that need more to say have a class, below.

    Arithmetic is exact, and a net is as wide as its range. Only a sum or a difference that was
    given a width wraps round.
    """

    CONSTANT = "constant"
    PARAMETER = "parameter"
    INPUT = "input"
    REGISTER = "register"
    WIRE = "wire"
    READ = "read"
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
    BELOW = "below"
    EQUAL = "=="
    MUX = "?"  # condition, value if 1, value if 0
    BITS = "bits"
    SELECT = "select"  # a field of a word, at an offset that is a net
    CONCAT = "concat"
    TABLE = "table"

    __hash__ = object.__hash__  # Enum's own hash is slow enough to show on large forests


BITWISE: dict[Op, Callable[[int, int], int]] = {Op.AND: and_, Op.OR: or_, Op.XOR: xor}


def width_of(low: int, high: int) -> int:
    """The bits that hold a range: two's complement if it reaches below zero."""
    if low < 0:
        return max(~low, high, 0).bit_length() + 1
    return high.bit_length() or 1


class Net:
    """A value from `low` to `high`. `name`, `note` and `part` are for people and for reports.

    A report adds up the parts that are alike before any colon.
    """

    __slots__ = ("args", "high", "low", "name", "note", "op", "part", "serial", "width")

    def __init__(self, op: Op, args: tuple["Net", ...], low: int, high: int, part: str) -> None:
        self.op = op
        self.args = args
        self.low = low
        self.high = high
        self.width = width_of(low, high)
        self.part = part
        self.name: str | None = None
        self.note: str | None = None
        self.serial: float = next(_SERIALS)  # its place in the text

    def reading(self, args: tuple["Net", ...]) -> Self:
        """The same operation, name and place in the text, on other args."""
        copy = object.__new__(type(self))
        copy.op, copy.args, copy.part, copy.serial = self.op, args, self.part, self.serial
        copy.low, copy.high, copy.width = self.low, self.high, self.width
        copy.name, copy.note = self.name, self.note
        return copy

    def drivers(self) -> Sequence["Net"]:
        """What a register, a wire or a memory is set from. Only these edges can close a loop."""
        return ()

    def __repr__(self) -> str:
        return f"<{self.name or self.op.name} {self.low}..{self.high}>"


class Cell(Net, Generic[Setting]):
    """A net whose operation has a setting, which is fixed when the circuit is built."""

    __slots__ = ("setting",)
    setting: Setting

    def reading(self, args: tuple[Net, ...]) -> Self:
        copy = super().reading(args)
        copy.setting = self.setting
        return copy


class Bits(Cell[int]):
    """A field of its one arg. Its own range says how wide it is, and whether it is signed."""

    __slots__ = ()

    @property
    def offset(self) -> int:
        return self.setting


class Below(Cell[int]):
    """As gates: the first arg is below the limit, or it is equal and the second arg is 1."""

    __slots__ = ()

    @property
    def limit(self) -> int:
        return self.setting


class Concat(Cell[tuple[int, ...]]):
    """Its args side by side, the first lowest."""

    __slots__ = ()

    @property
    def widths(self) -> tuple[int, ...]:
        return self.setting


class Table(Cell[tuple[int, ...]]):
    """A value for each pattern of its one arg's bits."""

    __slots__ = ()

    @property
    def values(self) -> tuple[int, ...]:
        return self.setting


class Write(NamedTuple):
    """A memory's write port, which acts at the clock edge."""

    address: Net
    data: Net
    enable: Net


@dataclass(eq=False)
class Memory:
    """Words that no reset touches. The first hold `contents` at power-on, each with its note.

    A read that meets a write to the same word gives the old value. Without `read_first` the design
    makes no use of such a read, which spares logic round some block RAMs.
    """

    name: str
    width: int
    depth: int
    contents: Sequence[int] = ()
    notes: Sequence[str] = ()
    read_first: bool = True
    writes: list[Write] = field(default_factory=list)

    @property
    def address_bits(self) -> int:
        return width_of(0, self.depth - 1)


class Read(Cell[Memory]):
    """The word at the address in its one arg, at once. Into a register, it can be block RAM."""

    __slots__ = ()

    @property
    def memory(self) -> Memory:
        return self.setting

    def drivers(self) -> Sequence[Net]:
        return [net for write in self.setting.writes for net in write]


class Update(NamedTuple):
    """What a register takes at a clock edge: `initial` on reset, else `value` when enabled."""

    value: Net
    enable: Net | None = None
    reset: Net | None = None
    initial: Net | None = None


class Register(Net):
    """One with no `power_on` value is unknown until it is first set."""

    __slots__ = ("power_on", "update")
    power_on: int | None
    update: Update

    def drivers(self) -> Sequence[Net]:
        return [source for source in getattr(self, "update", ()) if source]


class Delay(Register):
    """A register between two stages of a pipeline. It comes after the net that it holds."""

    __slots__ = ()


class Copy(Delay):
    """One of several equal registers, each near its own readers. Synthesis must not merge them."""

    __slots__ = ()


class Wire(Net):
    """Declared before its `driver`. It has none if it is an instance's output."""

    __slots__ = ("driver",)
    driver: Net | None

    def drivers(self) -> Sequence[Net]:
        return [self.driver] if self.driver else []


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
    port_attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Module {self.name}: {len(self.nets):,} nets, {len(self.instances):,} instances>"

    def memories(self) -> list[Memory]:
        return list({net.memory: None for net in self.nets if isinstance(net, Read)})

    def ports_out(self) -> list[Port]:
        """What leaves the module's own logic: its outputs, and what it gives to its instances."""
        given = (p for each in self.instances for p in (each.inputs, each.parameters))
        return [port for ports in (self.outputs, *given) for port in ports.values()]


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
                if through_registers:
                    pending.extend(net.drivers())
    return order
