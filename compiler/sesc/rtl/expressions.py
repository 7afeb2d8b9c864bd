"""Nets as Verilog expressions. Every operand is given its exact width, so nothing is implicit."""

from itertools import groupby

from sesc.rtl.names import Namespace, comment, wished_names
from sesc.rtl.netlist import Below, Bits, Concat, Memory, Module, Net, Op, Read, Table, width_of

_LONGEST_INLINE = 60
_COLUMNS = 98
_HANGING = "      "
_WORDWISE = {op: f" {op.value} " for op in map(Op, "&|^+-*/%")}
_NEEDS_NO_BRACKETS = {Op.NOT, Op.BITS, Op.SELECT, Op.CONCAT, Op.TABLE, Op.READ}
_LONGEST_LITERAL = 4096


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


def size(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def folded(line: str) -> str:
    if len(line) <= _COLUMNS or "\n" in line:
        return line
    lines, start, room = [], 0, _COLUMNS
    # textwrap would take an eighth of the time that a large forest takes to compile.
    while len(line) - start > room and (end := _space_near(line, start + room)) > start:
        lines.append(line[start:end])
        start, room = end + 1, _COLUMNS - len(_HANGING)
    return f"\n{_HANGING}".join([*lines, line[start:]])


def _space_near(line: str, column: int) -> int:
    """The last space up to a column, or else the first after it."""
    before = line.rfind(" ", column - _COLUMNS // 2, column + 1)
    return before if before > 0 else line.find(" ", column)


class Expressions:
    """Spells a module's nets. Those that need a name are declared as they arise."""

    def __init__(self, module: Module) -> None:
        given = {net: str(net.name) for net in (*module.inputs.values(), *module.parameters)}
        self.namespace = Namespace([module.name, *given.values(), *module.outputs])
        self.memories: dict[Memory, str] = {}
        self.names = given
        self.unread = {net: (1 << net.width) - 1 for net in given}
        self.constants: dict[float, str] = {}
        self._lines: list[str] = []
        self._wishes = wished_names(module)
        self._fixed = set(module.parameters)
        self._inline: dict[Net, str] = {}
        self._tables: dict[tuple[object, ...], list[str]] = {}
        self._part = ""

    def new_section(self) -> list[str]:
        """The list that takes declarations from now on."""
        self._lines = []
        return self._lines

    def define(self, net: Net, readers: int) -> None:
        """Make a net of logic ready to be read, in place if that is short and repeats nothing."""
        if self._fixed and net.op is not Op.READ:
            for arg in net.args:
                if arg not in self._fixed and arg.op is not Op.CONSTANT:
                    break
            else:
                self._fixed.add(net)
        text = self._expression(net)
        cheap = readers < 2 or net.op is Op.BITS or net.op is Op.NOT
        if cheap and net.name is None and len(text) <= _LONGEST_INLINE:
            self._inline[net] = text
        else:
            self._declare(net, text)

    def claim(self, net: Net) -> str:
        name = self.names[net] = self.namespace.claim(self._wish(net))
        self.unread[net] = (1 << net.width) - 1
        return name

    def _wish(self, net: Net) -> str:
        return net.name or self._wishes(net)

    def _declare(self, net: Net, text: str) -> None:
        fixed = net in self._fixed or net.op is Op.CONSTANT
        kind = f"localparam [{net.width - 1}:0] " if fixed else f"wire {size(net.width)}"
        line = folded(f"{kind}{self.claim(net)} = {text};")
        if net.op is Op.CONSTANT:
            self.constants[net.serial] = line
            return
        self._begin(net.part)
        if net.note and len(line) + len(net.note) > _COLUMNS - 5:
            self._lines += [comment(net.note), line]
        else:
            self._lines.append(f"{line}  {comment(net.note)}" if net.note else line)

    def _begin(self, part: str) -> None:
        if part and (part != self._part or not self._lines):
            self._part = part
            self._lines += [""] * bool(self._lines) + [comment(f"---- {part} ----")]

    def _expression(self, net: Net) -> str:
        op, args, width = net.op, net.args, net.width
        if op in _WORDWISE:
            return _WORDWISE[op].join([self._operand(arg, width) for arg in args])
        if op is Op.MUX:
            yes, no = self._operand(args[1], width), self._operand(args[2], width)
            return f"{self._operand(args[0], 1)} ? {yes} : {no}"
        if op is Op.NOT:
            return f"~{self._operand(args[0], 1)}"
        if isinstance(net, Bits):
            return self._field(args[0], net.offset, width)
        if op is Op.SELECT:
            at = self.whole(args[1], (args[0].width - 1).bit_length())
            word = self._field(args[0], 0, args[0].width)
            return f"{word}[{at}]" if width == 1 else f"{word}[{at} +: {width}]"
        if isinstance(net, Concat):
            fields = list(map(self._operand, args, net.widths))
            return f"{{{', '.join(reversed(fields))}}}"
        if isinstance(net, Read):
            return f"{self.memories[net.memory]}[{self.whole(args[0], net.memory.address_bits)}]"
        if isinstance(net, Table):
            return self._look_up(net)
        if isinstance(net, Below):
            return self._below(args[0], net.limit, args[1])
        if op is Op.CARRY_ADD:
            return self._carry_add(net)
        low = min(args[0].low, args[1].low)
        if op is Op.AT_MOST and self._fixed and Op.CONSTANT not in (args[0].op, args[1].op):
            # A parameter may make an unsigned comparison constant, which linters object to.
            low = min(low, -1)
        common = max(width_of(low, max(args[0].high, args[1].high)), args[0].width, args[1].width)
        left, right = (self._operand(arg, common) for arg in args)
        if low < 0 and op is Op.AT_MOST:
            left, right = f"$signed({left})", f"$signed({right})"
        return f"{left} {op.value} {right}"

    def _below(self, value: Net, limit: int, if_equal: Net) -> str:
        """A zero among the limit's ones says yes, a one among its zeros no; else lower bits do."""
        text = "" if if_equal.low else self._operand(if_equal, 1)
        offset, nested = 0, False
        for digit, run in groupby(f"{limit:0{value.width}b}"[::-1]):
            length = len(list(run))
            if text or digit == "0":
                reduction, gate = ("&", "|") if digit == "1" else ("|", "&")
                bits = self._field(value, offset, length)
                test = f"~{reduction}{bits}" if length > 1 else f"~{bits}"
                left = f"({test})" if length > 1 else test
                rest = f"({text})" if nested else text
                text, nested = (f"{left} {gate} {rest}", True) if text else (test, length > 1)
            offset += length
        return text

    def _carry_add(self, net: Net) -> str:
        """Yosys merges chained additions into full adders and reorders their operands, which
        doubles their LUTs. It leaves this subtraction alone."""
        base, addend, carry = map(self._operand, net.args, (net.width, net.width, 1))
        chain = Net(net.op, (), 0, (2 << net.width) - 1, net.part)
        chain.name = f"{self._wish(net)}_chain"
        self._declare(chain, f"{{{base}, {carry}}} - {{~{addend}, 1'b1}}")
        return self._field(chain, 1, net.width)

    def _look_up(self, net: Table) -> str:
        """A constant for each bit of the result, which holds that bit for every index."""
        stem, rows = self._wish(net).upper(), len(net.values)
        key = (stem, net.width, net.values)
        if key not in self._tables:
            self._begin(net.part)
            self._tables[key] = []
            stem = self.namespace.claim(f"{stem}_TABLE")
            for bit in reversed(range(net.width)):
                column = sum([(value >> bit & 1) << row for row, value in enumerate(net.values)])
                name = self.namespace.claim(f"{stem}_BIT{bit}") if net.width > 1 else stem
                value = f"{rows}'h{column:x}" if rows <= 64 else literal(column, rows)
                self._lines.append(f"localparam {size(rows)}{name} = {value};")
                self._tables[key].append(name)
        index = net.args[0]
        if net.width == 1:
            return f"{self._tables[key][0]}[{self.whole(index, index.width)}]"
        at = self._field(index, 0, index.width)
        return f"{{{', '.join(f'{column}[{at}]' for column in self._tables[key])}}}"

    def whole(self, net: Net, width: int) -> str:
        """`net` at `width` bits, where it stands alone and needs no brackets."""
        if width == net.width and net in self._inline:
            return self._inline[net]
        return self._operand(net, width)

    def _operand(self, net: Net, width: int) -> str:
        if net.op is Op.CONSTANT:
            return self._field(net, 0, width) if net.name else literal(net.low, width)
        if width == net.width:
            text = self._inline.get(net)
            if text is None:
                self.unread.pop(net, None)
                return self.names[net]
            return text if net.op in _NEEDS_NO_BRACKETS else f"({text})"
        if width > net.width and net.low >= 0:
            return f"{{{literal(0, width - net.width)}, {self._operand(net, net.width)}}}"
        return self._field(net, 0, width)

    def _field(self, net: Net, offset: int, width: int) -> str:
        """Bits of a net, which must then have a name. Bits past its top repeat its sign."""
        if net in self._inline:
            self._declare(net, self._inline.pop(net))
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

    def unused(self) -> str | None:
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
        return folded(f"wire {self.namespace.claim('unused')} = &{{1'b0, {', '.join(fields)}}};")
