"""A module as Verilog-2005. Every operand is given its exact width, so nothing is implicit."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from sesc.rendering import render
from sesc.rtl.names import Namespace, comment
from sesc.rtl.netlist import Instance, Module, Net, Op, Port, Update, drivers, width_of

_LONGEST_INLINE = 60
_COLUMNS = 98
_WORDWISE = (Op.AND, Op.OR, Op.XOR, Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.REMAINDER)
_NEEDS_NO_BRACKETS = (Op.NOT, Op.BITS, Op.SELECT, Op.CONCAT, Op.TABLE)
_LONGEST_LITERAL = 4096


def verilog(module: Module) -> str:
    return _Writer(module).text()


def literal(value: int, width: int) -> str:
    if width == 1:
        return f"1'b{value & 1}"
    if 0 <= value < 1 << min(width, 27):
        return f"{width}'d{value}"
    if width > _LONGEST_LITERAL:
        half = width // 2
        return (
            f"{{{literal(value >> half, width - half)},\n    {literal(value % (1 << half), half)}}}"
        )
    return f"{width}'h{value % (1 << width):x}"


def _size(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def _folded(line: str) -> str:
    if len(line) <= _COLUMNS or "\n" in line:
        return line
    return "\n".join(
        textwrap.wrap(
            line,
            _COLUMNS,
            subsequent_indent="      ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    )


class _Writer:
    def __init__(self, module: Module) -> None:
        self.module = module
        given = {net: str(net.name) for net in (*module.inputs.values(), *module.parameters)}
        self.namespace = Namespace([module.name, *given.values(), *module.outputs])
        self.names = given
        self.fixed = set(module.parameters)
        self.inline: dict[Net, str] = {}
        self.unread = {net: (1 << net.width) - 1 for net in given}
        self.tables: dict[tuple[int, ...], list[str]] = {}
        self.constants: list[str] = []
        self.logic: list[str] = []
        self.part = ""

    def text(self) -> str:
        module = self.module
        state = [net for net in module.nets if net.op in (Op.REGISTER, Op.WIRE)]
        instance_names = [self.namespace.claim(instance.name) for instance in module.instances]
        declarations = [self._declare_state(net) for net in state]
        self._write_logic(state)
        wires = [
            (self.names[n], Port(n.detail, n.width)) for n in state if isinstance(n.detail, Net)
        ]
        assigns = [
            _folded(f"assign {name} = {self._whole(*port)};")
            for name, port in (*wires, *module.outputs.items())
        ]
        updates = self._updates([net for net in state if net.op is Op.REGISTER])
        instances = list(map(self._instance, module.instances, instance_names))
        if updates:
            self.unread.pop(module.inputs["clk"], None)
        return render(
            "verilog/module.v.j2",
            name=module.name,
            about=[comment(line) for line in module.about.splitlines()],
            parameters=[f"parameter [{n.width - 1}:0] {n.name} = 0" for n in module.parameters],
            ports=[f"input  wire {_size(net.width)}{name}" for name, net in module.inputs.items()]
            + [f"output wire {_size(port.width)}{name}" for name, port in module.outputs.items()],
            sections=[s for s in (self.constants, declarations, self.logic, assigns) if s],
            updates=updates,
            instances=instances,
            unread=self._unread(),
        )

    def _declare_state(self, net: Net) -> str:
        kind = "reg " if net.op is Op.REGISTER else "wire"
        line = f"{kind} {_size(net.width)}{self._claim(net)};"
        return f"{line}  {comment(net.note)}" if net.note else line

    def _write_logic(self, state: list[Net]) -> None:
        module = self.module
        readers = Counter(arg for net in module.nets for arg in net.args)
        readers.update(source for net in state for source in drivers(net))
        readers.update(port.net for port in module.outputs.values())
        for each in module.instances:
            readers.update(port.net for port in (*each.inputs.values(), *each.parameters.values()))
        for net in module.nets:
            if not net.args:
                continue
            if self.fixed and all(arg in self.fixed or arg.op is Op.CONSTANT for arg in net.args):
                self.fixed.add(net)
            text = self._expression(net)
            cheap = readers[net] < 2 or net.op is Op.BITS or net.op is Op.NOT
            if cheap and net.name is None and len(text) <= _LONGEST_INLINE:
                self.inline[net] = text
            else:
                self._declare(net, text)

    def _claim(self, net: Net) -> str:
        name = self.names[net] = self.namespace.claim(net.name or f"n{len(self.names)}")
        self.unread[net] = (1 << net.width) - 1
        return name

    def _declare(self, net: Net, text: str) -> None:
        fixed = net in self.fixed or net.op is Op.CONSTANT
        kind = f"localparam [{net.width - 1}:0] " if fixed else f"wire {_size(net.width)}"
        line = _folded(f"{kind}{self._claim(net)} = {text};")
        if net.part != self.part and net.part:
            self.part = net.part
            self.logic += [""] * bool(self.logic) + [comment(f"---- {net.part} ----")]
        if net.note and len(line) + len(net.note) > _COLUMNS - 5:
            self.logic += [comment(net.note), line]
        else:
            self.logic.append(f"{line}  {comment(net.note)}" if net.note else line)

    def _expression(self, net: Net) -> str:
        op, args, width = net.op, net.args, net.width
        if op is Op.MUX:
            yes, no = self._operand(args[1], width), self._operand(args[2], width)
            return f"{self._operand(args[0], 1)} ? {yes} : {no}"
        if op is Op.NOT:
            return f"~{self._operand(args[0], 1)}"
        if op is Op.BITS:
            return self._field(args[0], net.detail, width)
        if op is Op.SELECT:
            at = self._whole(args[1], (args[0].width - 1).bit_length())
            word = self._field(args[0], 0, args[0].width)
            return f"{word}[{at}]" if width == 1 else f"{word}[{at} +: {width}]"
        if op is Op.CONCAT:
            fields = list(map(self._operand, args, net.detail))
            return f"{{{', '.join(reversed(fields))}}}"
        if op is Op.TABLE:
            return self._look_up(net)
        if op is Op.BELOW:
            return self._below(args[0], net.detail, args[1])
        if op is Op.CARRY_ADD:
            return self._carry_add(net)
        if op in _WORDWISE:
            return f" {op.value} ".join([self._operand(arg, width) for arg in args])
        low = min(args[0].low, args[1].low)
        if op is Op.AT_MOST and self.fixed and Op.CONSTANT not in (args[0].op, args[1].op):
            # A parameter may make an unsigned comparison constant, which linters object to.
            low = min(low, -1)
        common = width_of(low, max(args[0].high, args[1].high))
        left, right = (self._operand(arg, common) for arg in args)
        if low < 0 and op is Op.AT_MOST:
            left, right = f"$signed({left})", f"$signed({right})"
        return f"{left} {op.value} {right}"

    def _below(self, value: Net, limit: int, if_equal: Net) -> str:
        """A zero among the limit's ones says yes, a one among its zeros no; else lower bits do."""
        text = "" if if_equal.low else self._operand(if_equal, 1)
        offset, nested = 0, False
        for digit, run in groupby(f"{limit:0{value.width}b}"[::-1]):
            size = len(list(run))
            if text or digit == "0":
                reduction, gate = ("&", "|") if digit == "1" else ("|", "&")
                bits = self._field(value, offset, size)
                bits = f"(~{reduction}{bits})" if size > 1 else f"~{bits}"
                rest = f"({text})" if nested else text
                text, nested = (f"{bits} {gate} {rest}", True) if text else (bits, False)
            offset += size
        return text

    def _carry_add(self, net: Net) -> str:
        """Yosys merges chained additions into full adders and reorders their operands, which
        doubles their LUTs. It leaves this subtraction alone."""
        base, addend, carry = map(self._operand, net.args, (net.width, net.width, 1))
        chain = Net(net.op, (), 0, (2 << net.width) - 1, None, net.part)
        chain.name = f"{net.name or 'sum'}_chain"
        self._declare(chain, f"{{{base}, {carry}}} - {{~{addend}, 1'b1}}")
        return self._field(chain, 1, net.width)

    def _look_up(self, net: Net) -> str:
        """A constant for each bit of the result, which holds that bit for every index."""
        key = (net.width, *net.detail)
        if key not in self.tables:
            stem = self.namespace.claim(f"LUT{len(self.tables)}")
            self.tables[key] = []
            for bit in reversed(range(net.width)):
                column = sum((value >> bit & 1) << row for row, value in enumerate(net.detail))
                name = self.namespace.claim(f"{stem}_BIT{bit}") if net.width > 1 else stem
                size = len(net.detail)
                value = f"{size}'h{column:x}" if size <= 64 else literal(column, size)
                self.constants.append(f"localparam {_size(size)}{name} = {value};")
                self.tables[key].append(name)
        index = net.args[0]
        if net.width == 1:
            return f"{self.tables[key][0]}[{self._whole(index, index.width)}]"
        at = self._field(index, 0, index.width)
        return f"{{{', '.join(f'{column}[{at}]' for column in self.tables[key])}}}"

    def _whole(self, net: Net, width: int) -> str:
        """`net` at `width` bits, where it stands alone and needs no brackets."""
        if width == net.width and net in self.inline:
            return self.inline[net]
        return self._operand(net, width)

    def _operand(self, net: Net, width: int) -> str:
        if net.op is Op.CONSTANT:
            return literal(net.low, width)
        if width == net.width:
            text = self.inline.get(net)
            if text is None:
                self.unread.pop(net, None)
                return self.names[net]
            return text if net.op in _NEEDS_NO_BRACKETS else f"({text})"
        if width > net.width and net.low >= 0:
            return f"{{{literal(0, width - net.width)}, {self._operand(net, net.width)}}}"
        return self._field(net, 0, width)

    def _field(self, net: Net, offset: int, width: int) -> str:
        """Bits of a net, which must then have a name. Bits past its top repeat its sign."""
        if net in self.inline:
            self._declare(net, self.inline.pop(net))
        elif net.op is Op.CONSTANT and net not in self.names:
            self._declare(net, literal(net.low, net.width))
        held = min(width, net.width - offset)
        if held < width:
            sign = self._field(net, net.width - 1, 1) if net.low < 0 else "1'b0"
            fill = f"{{{width - max(held, 0)}{{{sign}}}}}"
            return f"{{{fill}, {self._field(net, offset, held)}}}" if held > 0 else fill
        if net in self.unread:
            self.unread[net] &= ~((1 << width) - 1 << offset)
        return self._select(net, offset, width)

    def _select(self, net: Net, offset: int, width: int) -> str:
        name = self.names[net]
        if width == net.width:
            return name
        return f"{name}[{offset}]" if width == 1 else f"{name}[{offset + width - 1}:{offset}]"

    def _updates(self, registers: list[Net]) -> list[str]:
        return [_folded(line) for net in registers for line in self._update(net, net.detail)]

    def _update(self, register: Net, update: Update) -> Iterator[str]:
        name, guard = self.names[register], ""
        if update.reset and update.initial:
            initial = self._whole(update.initial, register.width)
            yield f"if ({self._whole(update.reset, 1)}) {name} <= {initial};"
            guard = "else "
        if update.enable:
            guard += f"if ({self._whole(update.enable, 1)}) "
        yield f"{guard}{name} <= {self._whole(update.value, register.width)};"

    def _instance(self, instance: Instance, name: str) -> dict[str, object]:
        inputs = [f".{port}({self._whole(*value)})" for port, value in instance.inputs.items()]
        return {
            "note": instance.note and comment(instance.note),
            "module": instance.module,
            "name": name,
            "parameters": [f".{p}({self._whole(*v)})" for p, v in instance.parameters.items()],
            "ports": [*map(_folded, inputs)]
            + [f".{port}({self.names[net]})" for port, net in instance.outputs.items()],
        }

    def _unread(self) -> str | None:
        """Lint tools take a net called `unused` as the word that its inputs are left on purpose."""
        fields = []
        for net, mask in self.unread.items():
            while mask:
                offset = (mask & -mask).bit_length() - 1
                run = mask >> offset
                width = (run ^ (run + 1)).bit_length() - 1
                fields.append(self._select(net, offset, width))
                mask ^= (1 << width) - 1 << offset
        if not fields:
            return None
        return _folded(f"wire {self.namespace.claim('unused')} = &{{1'b0, {', '.join(fields)}}};")
