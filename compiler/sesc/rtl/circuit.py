"""Builds a module. Equal expressions become one net, and ranges fold what they decide."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import attrgetter
from typing import TypeVar

from sesc.ir.inspection import compiler_pass
from sesc.rtl.netlist import (
    BITWISE,
    Below,
    Bits,
    Cell,
    Concat,
    Copy,
    Delay,
    Instance,
    Memory,
    Module,
    Net,
    Op,
    Port,
    Read,
    Register,
    Setting,
    Table,
    Update,
    Wire,
    Write,
    cone,
)

Value = Net | int
Source = TypeVar("Source", bound=Net)
_JUST_AFTER = 2.0**-20


class Circuit:
    """A module under construction. It has one clock, `clk`. New nets are tagged with `part`."""

    def __init__(self, name: str, about: str = "") -> None:
        self.name = name
        self.about = about
        self.part = ""
        self._known: dict[tuple[object, ...], Net] = {}
        self._constants: dict[int, Net] = {}
        self._bits: dict[Net, list[Net]] = {}
        self._parameters: list[Net] = []
        self._inputs: dict[str, Net] = {}
        self._outputs: dict[str, Port] = {}
        self._instances: list[Instance] = []
        self.clk = self.input("clk")

    @compiler_pass
    def finish(self) -> Module:
        module = Module(
            self.name,
            self.about,
            tuple(self._parameters),
            self._inputs,
            self._outputs,
            tuple(self._instances),
            (),
        )
        driven = [net for instance in self._instances for net in instance.outputs.values()]
        nets = cone([*(port.net for port in module.ports_out()), *driven], through_registers=True)
        return replace(module, nets=tuple(sorted(nets, key=attrgetter("serial"))))

    # Ports, state and hierarchy. Names of ports and parameters must be legal already.

    def input(self, name: str, width: int = 1) -> Net:
        self._inputs[name] = self._source(Net, Op.INPUT, name, 0, (1 << width) - 1)
        return self._inputs[name]

    def output(self, name: str, value: Value, width: int | None = None) -> None:
        net = self.net(value)
        self._outputs[name] = Port(net, width or net.width)

    def parameter(self, name: str, width: int = 1) -> Net:
        self._parameters.append(self._source(Net, Op.PARAMETER, name, 0, (1 << width) - 1))
        return self._parameters[-1]

    def constants(self, names: Sequence[str]) -> list[Net]:
        """The numbers from 0, each under its name and all of one width: a machine's states."""
        constants = [self._source(Net, Op.CONSTANT, name, i, i) for i, name in enumerate(names)]
        for constant in constants:
            constant.width = constants[-1].width
        return constants

    def register(
        self, name: str | None, low: int = 0, high: int = 1, power_on: int | None = None
    ) -> Register:
        """A register, to be given its `update` later. The caller keeps it within its range."""
        register = self._source(Register, Op.REGISTER, name, low, high)
        register.power_on = power_on
        return register

    def update(
        self,
        register: Net,
        value: Value,
        enable: Net | None = None,
        reset: Net | None = None,
        initial: Value = 0,
    ) -> Net:
        assert isinstance(register, Register)
        register.update = Update(self.net(value), enable, reset, reset and self.net(initial))
        return register

    def registered(
        self, name: str, value: Net, enable: Net | None = None, reset: Net | None = None
    ) -> Net:
        """A new register that takes `value`, and 0 on reset."""
        return self.update(self.register(name, *_held_range(value, reset)), value, enable, reset)

    def delay(self, net: Net, cycles: int = 1, reset: Net | None = None) -> Net:
        """`net` some cycles later. With `reset`, it is 0 until then."""
        for _ in range(cycles):
            if net.op is Op.CONSTANT and not (reset and net.low):
                break
            key = (Op.REGISTER, net, reset)
            if key not in self._known:
                self._known[key] = self._later(Delay, net, reset)
            net = self._known[key]
        return net

    def copy(self, net: Net) -> Net:
        """`net` a cycle later, in a new register that stays apart from any others like it."""
        return self._later(Copy, net, None)

    def read(self, memory: Memory, address: Value) -> Net:
        """A memory's word, at once. The caller keeps the address within the memory."""
        return self._cell(Read, Op.READ, (self.net(address),), 0, (1 << memory.width) - 1, memory)

    def write(self, memory: Memory, address: Value, data: Value, enable: Value) -> None:
        """Add a write port. Where two write the same word, the later one wins."""
        memory.writes.append(Write(self.net(address), self.net(data), self.net(enable)))

    def wire(self, name: str, low: int = 0, high: int = 1) -> Wire:
        """A net that is read before it is driven, by `drive` or as an instance's output."""
        wire = self._source(Wire, Op.WIRE, name, low, high)
        wire.driver = None
        return wire

    def drive(self, wire: Net, value: Value) -> None:
        assert isinstance(wire, Wire)
        wire.driver = self.net(value)

    def instance(self, instance: Instance) -> None:
        self._instances.append(instance)

    def named(self, net: Net, name: str, note: str | None = None) -> Net:
        """Name a net in the Verilog, unless it has a name or needs none."""
        if net.name is None and net.op is not Op.CONSTANT:
            net.name, net.note = name, note
        return net

    # Logic, bit by bit on values that are not negative.

    def not_(self, value: Value) -> Net:
        """The opposite of one bit."""
        bit = self.net(value)
        if bit.op is Op.NOT:
            return bit.args[0]
        return self.make(Op.NOT, (bit,), 1 - bit.high, 1 - bit.low)

    def all(self, values: Iterable[Value]) -> Net:
        """Whether every bit is 1."""
        return self._gate(Op.AND, values, decisive=0)

    def any(self, values: Iterable[Value]) -> Net:
        """Whether some bit is 1."""
        return self._gate(Op.OR, values, decisive=1)

    def bitwise(self, op: Op, *values: Value) -> Net:
        """AND, OR or XOR of whole words."""
        nets = [self.net(value) for value in values]
        if op is not Op.AND:
            nets = [net for net in nets if net.high] or [self.net(0)]
        if len(nets) == 1:
            return nets[0]
        if all(net.op is Op.CONSTANT for net in nets):
            return self.net(reduce(BITWISE[op], (net.low for net in nets)))
        least = max(net.low for net in nets) if op is Op.OR else 0
        bits = (min if op is Op.AND else max)(net.high for net in nets).bit_length()
        return self.make(op, tuple(nets), least, (1 << bits) - 1)

    def mux(self, condition: Net, yes: Value, no: Value) -> Net:
        a, b = self.net(yes), self.net(no)
        if a is b or condition.low:
            return a
        if not condition.high:
            return b
        if condition.op is Op.NOT:
            condition, a, b = condition.args[0], b, a
        low, high = min(a.low, b.low), max(a.high, b.high)
        if a.op is b.op is Op.CONSTANT and (a.name or b.name) and low < high:
            # As wide as the named constants, so that they need not be cut to fit.
            high = max(high, 1 << max(a.width, b.width) - 1)
        if low == 0 and high == 1:
            if a.low == a.high:
                return self.any([condition, b]) if a.low else self.all([self.not_(condition), b])
            if b.low == b.high:
                return self.any([self.not_(condition), a]) if b.low else self.all([condition, a])
        return self.make(Op.MUX, (condition, a, b), low, high)

    def choose(self, index: Sequence[Net], options: Sequence[Net | None]) -> Net:
        """The option that the index's bits name, the lowest first. None is any value at all."""
        level = list(options)
        for bit in index:
            pairs = zip(level[::2], [*level[1::2], None], strict=False)
            level = [self.mux(bit, b, a) if a and b else a or b for a, b in pairs]
        return level[0] or self.net(0)

    def table(self, index: Net, values: Sequence[int]) -> Net:
        """`values[index]`, for an index that is not negative."""
        reached = values[index.low : index.high + 1]
        padded = (*values[: 1 << index.width], *[reached[-1]] * ((1 << index.width) - len(values)))
        return self._cell(Table, Op.TABLE, (index,), min(reached), max(reached), padded)

    # Arithmetic.

    def add(self, left: Value, right: Value, width: int | None = None) -> Net:
        """The sum; with `width`, only that many of its bits."""
        a, b = self.net(left), self.net(right)
        if width:
            return self._wrapping(Op.ADD, a, b, a.low + b.low, width)
        if a.low == a.high == 0:
            return b
        if b.low == b.high == 0:
            return a
        return self.make(Op.ADD, (a, b), a.low + b.low, a.high + b.high)

    def add_with_carry(self, base: Net, addend: Net, carry: Net) -> Net:
        """A sum of values that are not negative, which synthesis keeps as one carry chain."""
        if not carry.high and not (base.high and addend.high):
            return base if base.high else addend
        args = (base, addend, carry)
        return self.make(Op.CARRY_ADD, args, sum(n.low for n in args), sum(n.high for n in args))

    def subtract(self, left: Value, right: Value, width: int | None = None) -> Net:
        """The difference; with `width`, only that many of its bits."""
        a, b = self.net(left), self.net(right)
        if width:
            return self._wrapping(Op.SUBTRACT, a, b, a.low - b.low, width)
        if b.low == b.high == 0:
            return a
        return self.make(Op.SUBTRACT, (a, b), a.low - b.high, a.high - b.low)

    def multiply(self, left: Value, right: Value) -> Net:
        a, b = self.net(left), self.net(right)
        if b.low == b.high == 1:
            return a
        ends = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        return self.make(Op.MULTIPLY, (a, b), min(ends), max(ends))

    def divide(self, dividend: Value, divisor: Value) -> tuple[Net, Net]:
        """Quotient and remainder, of a dividend from 0 up by a divisor from 1 up."""
        a, b = self.net(dividend), self.net(divisor)
        if a.op is b.op is Op.CONSTANT:
            return self.net(a.low // b.low), self.net(a.low % b.low)
        full = max(a.high, b.high)
        return (
            self.narrow(self.make(Op.DIVIDE, (a, b), 0, full), 0, a.high // b.low),
            self.narrow(self.make(Op.REMAINDER, (a, b), 0, full), 0, min(a.high, b.high - 1)),
        )

    def at_most(self, left: Value, right: Value) -> Net:
        a, b = self.net(left), self.net(right)
        return self.make(Op.AT_MOST, (a, b), int(a.high <= b.low or a is b), int(a.low <= b.high))

    def below(self, value: Net, limit: int, if_equal: Value = 1) -> Net:
        """A comparison written as gates, for a value that is not negative."""
        tie = self.net(if_equal)
        if not tie.high:
            limit, tie = limit - 1, self.net(1)
        if not value.low <= limit < value.high + 1 - tie.low:
            return self.net(limit >= value.low)
        if tie.low and limit == (1 << value.width - 1) - 1:
            return self.not_(self.bits(value, value.width - 1))
        return self._cell(Below, Op.BELOW, (value, tie), 0, 1, limit)

    def equal(self, left: Value, right: Value) -> Net:
        a, b = self.net(left), self.net(right)
        if (a.low, a.high) == (0, 1) and b.op is Op.CONSTANT and b.low in (0, 1):
            return a if b.low else self.not_(a)
        same = a is b or a.low == a.high == b.low == b.high
        return self.make(Op.EQUAL, (a, b), int(same), int(a.low <= b.high and b.low <= a.high))

    # Wiring.

    def bits(self, value: Value, offset: int, width: int = 1, signed: bool = False) -> Net:
        """A field of a value's two's complement form, read as unsigned or as `signed`."""
        net = self.net(value)
        bottom = -(1 << width - 1) if signed else 0
        top = bottom + (1 << width) - 1
        low, high = net.low >> offset, net.high >> offset
        wraps = (low - bottom) >> width
        if wraps == (high - bottom) >> width:
            if offset == wraps == 0:
                return net
            bottom, top = low - (wraps << width), high - (wraps << width)
        if isinstance(net, Bits) and net.name is None and offset + width <= net.width:
            return self.bits(net.args[0], net.offset + offset, width, signed)
        if isinstance(net, Concat):
            start = 0
            for field, size in zip(net.args, net.widths, strict=True):
                if start <= offset and offset + width <= start + size:
                    return self.bits(field, offset - start, width, signed)
                start += size
        return self._cell(Bits, Op.BITS, (net,), bottom, top, offset)

    def select(self, word: Value, offset: Net, width: int = 1) -> Net:
        """An unsigned field at a computed offset. The caller keeps it within the word."""
        net = self.net(word)
        if offset.op is Op.CONSTANT or width >= net.width:
            return self.bits(net, offset.low, width)
        return self.make(Op.SELECT, (net, offset), 0, (1 << width) - 1)

    def each_bit(self, net: Net) -> Sequence[Net]:
        """A value's bits, the lowest first."""
        if net not in self._bits:
            self._bits[net] = [self.bits(net, i) for i in range(net.width)]
        return self._bits[net]

    def narrow(self, value: Value, low: int, high: int) -> Net:
        """The same value, which the caller knows to lie in a range wherever it matters."""
        net = self.net(value)
        if low <= net.low and net.high <= high:
            return net
        return self._cell(
            Bits, Op.BITS, (net,), max(low, min(net.low, high)), min(high, max(net.high, low)), 0
        )

    def concat(self, fields: Iterable[tuple[Value, int]]) -> Net:
        """(value, width) fields side by side, the first lowest."""
        parts = [(self.bits(value, 0, width), width) for value, width in fields if width]
        while parts and not parts[-1][0].high:
            parts.pop()
        if len(parts) < 2:
            return parts[0][0] if parts else self.net(0)
        parts[-1] = (parts[-1][0], parts[-1][0].width)
        low = high = 0
        for net, width in reversed(parts):
            low, high = (low << width) + net.low, (high << width) + net.high
        nets, widths = zip(*parts, strict=True)
        return self._cell(Concat, Op.CONCAT, nets, low, high, widths)

    def word(self, bits: Iterable[Value]) -> Net:
        """Single bits side by side, the first lowest."""
        return self.concat((bit, 1) for bit in bits)

    def net(self, value: Value) -> Net:
        if isinstance(value, Net):
            return value
        if value not in self._constants:
            self._constants[value] = Net(Op.CONSTANT, (), int(value), int(value), "")
        return self._constants[value]

    def make(self, op: Op, args: tuple[Net, ...], low: int, high: int) -> Net:
        """The one net with this operation, these args and this range."""
        if low == high:
            return self.net(low)
        key = (op, args, low, high)
        net = self._known.get(key)
        if net is None:
            net = self._known[key] = Net(op, args, low, high, self.part)
        return net

    def _cell(
        self,
        kind: type[Cell[Setting]],
        op: Op,
        args: tuple[Net, ...],
        low: int,
        high: int,
        setting: Setting,
    ) -> Net:
        if low == high:
            return self.net(low)
        key = (op, args, low, high, setting)
        net = self._known.get(key)
        if net is None:
            net = self._known[key] = cell = kind(op, args, low, high, self.part)
            cell.setting = setting
        return net

    def _later(self, kind: type[Delay], net: Net, reset: Net | None) -> Net:
        name = net.name and _delayed_name(net.name)
        later = self._source(kind, Op.REGISTER, name, *_held_range(net, reset))
        later.part, later.power_on = net.part, None
        later.serial = max(net.serial, (reset or net).serial) + _JUST_AFTER
        return self.update(later, net, reset=reset)

    def _wrapping(self, op: Op, a: Net, b: Net, if_constant: int, width: int) -> Net:
        if a.op is b.op is Op.CONSTANT:
            return self.bits(if_constant, 0, width)
        return self.make(op, (a, b), 0, (1 << width) - 1)

    def _gate(self, op: Op, values: Iterable[Value], decisive: int) -> Net:
        bits: dict[Net, None] = {}
        for value in values:
            bit = self.net(value)
            if bit.op is not Op.CONSTANT:
                bits[bit] = None
            elif bit.low == decisive:
                return bit
        if len(bits) < 2:
            return next(iter(bits), self.net(1 - decisive))
        return self.make(op, tuple(bits), 0, 1)

    def _source(self, kind: type[Source], op: Op, name: str | None, low: int, high: int) -> Source:
        net = kind(op, (), low, high, self.part)
        net.name = name
        return net


def ports(values: Mapping[str, Net]) -> dict[str, Port]:
    """Connections to ports that are exactly as wide as their nets."""
    return {name: Port(net, net.width) for name, net in values.items()}


def _held_range(net: Net, reset: Net | None) -> tuple[int, int]:
    return (min(net.low, 0), max(net.high, 0)) if reset else (net.low, net.high)


def _delayed_name(name: str) -> str:
    stem, mark, count = name.rpartition("_q")
    return f"{stem}_q{int(count) + 1}" if mark and count.isdecimal() else f"{name}_q1"
