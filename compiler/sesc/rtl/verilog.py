"""A module as Verilog-2005: its state, each stage of its pipeline, and its clocked blocks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sesc.rendering import render
from sesc.rtl.expressions import Expressions, folded, literal, size
from sesc.rtl.names import comment
from sesc.rtl.netlist import (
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
    Wire,
)

Section = list[str]
_NEXT_LINE = "\n  "


def verilog(module: Module) -> str:
    return _Writer(module).text()


class VerilogFiles(Mapping[str, str]):
    """Each module's file by name. A text is written when it is first read: estimates read none."""

    def __init__(self, modules: Iterable[Module]) -> None:
        self._modules = {f"{module.name}.v": module for module in modules}
        self._texts: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        if name not in self._texts:
            self._texts[name] = verilog(self._modules[name])
        return self._texts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


def _stages(module: Module) -> list[list[Net]]:
    """The logic of each stage, with the delays that end it. Other state is read by the first."""
    if not any(isinstance(net, Delay) for net in module.nets):
        return [[net for net in module.nets if net.args]]
    stage_of: dict[Net, int] = {}
    stages: defaultdict[int, list[Net]] = defaultdict(list)
    for net in module.nets:
        delay = isinstance(net, Delay)
        if reads := net.drivers() if delay else net.args:
            stage = max([stage_of.get(read, 0) for read in reads])
            stages[stage].append(net)
            stage_of[net] = stage + delay
    return [stages[stage] for stage in range(len(stages))]


class _Writer:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.spelt = Expressions(module)
        self.readers = Counter([arg for net in module.nets for arg in net.args if arg.args])
        self.readers.update([source for net in module.nets for source in net.drivers()])
        self.readers.update([port.net for port in module.ports_out() if port.net.args])

    def text(self) -> str:
        module, spelt, memories = self.module, self.spelt, self.module.memories()
        state = [n for n in module.nets if type(n) in (Register, Wire)]
        instance_names = [spelt.namespace.claim(instance.name) for instance in module.instances]
        declarations = [*map(self._declare_memory, memories), *map(self._declare, state)]
        *stages, last = _stages(module) or [[]]
        pipeline = [s for n, nets in enumerate(stages, 1) for s in self._stage(f"stage {n}", nets)]
        pipeline += self._stage(f"stage {len(stages) + 1}" if stages else "", last)
        # What follows may still declare nets, so those lines go before it.
        late = spelt.new_section()
        clocked = self._clocked([net for net in state if isinstance(net, Register)], memories)
        assigns = self._assigns(state)
        instances = list(map(self._instance, module.instances, instance_names))
        constants = [line for _, line in sorted(spelt.constants.items())]
        sections = [constants, declarations, *pipeline, late, *clocked, assigns, *instances]
        sections += map(self._contents, memories)
        if unused := spelt.unused():
            sections.append([comment("Bits that the design has no use for."), unused])
        return render(
            "verilog/module.v.j2",
            name=module.name,
            about=[comment(line) for line in module.about.splitlines()],
            parameters=[f"parameter [{n.width - 1}:0] {n.name} = 0" for n in module.parameters],
            ports=[self._port("input ", name, net.width) for name, net in module.inputs.items()]
            + [self._port("output", name, port.width) for name, port in module.outputs.items()],
            sections=(_indented(section) for section in sections if section),
        )

    def _port(self, direction: str, name: str, width: int) -> str:
        attributes = [f"(* {each} *)" for each in self.module.port_attributes.get(name, ())]
        return "\n  ".join([*attributes, f"{direction} wire {size(width)}{name}"])

    def _declare(self, net: Net) -> str:
        kind = "reg " if net.op is Op.REGISTER else "wire"
        line = f"{kind} {size(net.width)}{self.spelt.claim(net)};"
        return f"{line}  {comment(net.note)}" if net.note else line

    def _declare_memory(self, memory: Memory) -> str:
        name = self.spelt.memories[memory] = self.spelt.namespace.claim(memory.name)
        attribute = "" if memory.read_first else "(* no_rw_check *) "
        return f"{attribute}reg  [{memory.width - 1}:0] {name} [0:{memory.depth - 1}];"

    def _stage(self, title: str, nets: Sequence[Net]) -> list[Section]:
        logic = self.spelt.new_section()
        delays = [net for net in nets if isinstance(net, Delay)]
        for net in nets:
            if net.args:
                self.spelt.define(net, self.readers[net])
        declarations = list(map(self._declare, delays))
        block, copies = (
            self._block(line for net in delays if type(net) is kind for line in self._update(net))
            for kind in (Delay, Copy)
        )
        if copies:
            copies[:0] = (
                comment("Copies, each to lie near its own readers."),
                "(* keep *)",
            )
        heading = [comment(f"==== {title} ====")] if title else []
        return [heading, logic, declarations, block, copies]

    def _clocked(self, registers: Sequence[Register], memories: Sequence[Memory]) -> list[Section]:
        """A block for each memory, with the registers that it is read into, and for each part."""
        blocks: dict[Memory | str, list[str]] = {each: self._writes(each) for each in memories}
        power_on = []
        for register in registers:
            value = register.update.value
            owner = value.memory if isinstance(value, Read) else register.part
            blocks.setdefault(owner, []).extend(self._update(register))
            if register.power_on is not None:
                name = self.spelt.names[register]
                power_on.append(f"initial {name} = {literal(register.power_on, register.width)};")
        titled = len(blocks) > 1
        return [power_on] + [
            [comment(owner)] * titled + block if owner and isinstance(owner, str) else block
            for owner, statements in blocks.items()
            if (block := self._block(statements))
        ]

    def _block(self, statements: Iterable[str]) -> Section:
        lines = [folded(f"  {statement}") for statement in statements]
        if not lines:
            return []
        self.spelt.unread.pop(self.module.inputs["clk"], None)
        return ["always @(posedge clk) begin", *lines, "end"]

    def _update(self, register: Register) -> Iterator[str]:
        whole, name, guard = self.spelt.whole, self.spelt.names[register], ""
        value, enable, reset, initial = register.update
        if reset and initial:
            yield f"if ({whole(reset, 1)}) {name} <= {whole(initial, register.width)};"
            guard = "else "
        if enable:
            guard += f"if ({whole(enable, 1)}) "
        yield f"{guard}{name} <= {whole(value, register.width)};"

    def _writes(self, memory: Memory) -> list[str]:
        whole, name = self.spelt.whole, self.spelt.memories[memory]
        return [
            f"if ({whole(enable, 1)}) {name}[{whole(address, memory.address_bits)}] "
            f"<= {whole(data, memory.width)};"
            for address, data, enable in memory.writes
        ]

    def _contents(self, memory: Memory) -> Section:
        name, width = self.spelt.memories[memory], memory.width
        lines = [f"initial {name}[{at}] = {width}'h{x:x};" for at, x in enumerate(memory.contents)]
        for at, note in enumerate(memory.notes):
            lines[at] += f"  {comment(note)}"
        return lines

    def _assigns(self, state: Sequence[Net]) -> Section:
        wires = {
            self.spelt.names[net]: Port(net.driver, net.width)
            for net in state
            if isinstance(net, Wire) and net.driver
        }
        ports = (wires | dict(self.module.outputs)).items()
        return [folded(f"assign {name} = {self.spelt.whole(*port)};") for name, port in ports]

    def _instance(self, instance: Instance, name: str) -> Section:
        whole, names = self.spelt.whole, self.spelt.names
        lines = [comment(instance.note)] if instance.note else []
        if instance.parameters:
            values = [f"  .{p}({whole(*value)})," for p, value in instance.parameters.items()]
            lines += f"{instance.module} #(", _connections(values)
        lines.append(f"{')' if instance.parameters else instance.module} {name} (")
        ports = [f"  .{port}({whole(*value)})," for port, value in instance.inputs.items()]
        ports += [f"  .{port}({names[net]})," for port, net in instance.outputs.items()]
        # As one string, since a network may have a million such lines.
        return [_NEXT_LINE.join([*lines, _connections(ports), ");"])]


def _connections(lines: list[str]) -> str:
    return _NEXT_LINE.join(map(folded, lines)).removesuffix(",")


def _indented(section: Section) -> str:
    return _NEXT_LINE.join(section).replace(f"{_NEXT_LINE}\n", "\n\n")
