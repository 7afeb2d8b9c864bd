"""A coupled component as a module: an instance for each member, and wires for the couplings."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from sesc.network.hardware.arithmetic import any_of, tournament
from sesc.network.hardware.hierarchy import OUTSIDE, Node
from sesc.network.hardware.unit import Builder, Settings, Timing, Unit
from sesc.passes.behaviours.lattice import meet
from sesc.rtl.netlist import Instance, Net, Port
from sesc_sim.devs.draws import name_key
from sesc_sim.devs.types import Type


class Built(NamedTuple):
    """An instance's module, the bits of its arguments, and the instance names of its members."""

    unit: Unit
    arguments: Sequence[int]
    members: Sequence[str] = ()


class Message(NamedTuple):
    """The nets of one lane."""

    valid: Net
    bits: Net
    type: Type | None


class Status(NamedTuple):
    """What the members report, taken together. `left` is None if none has it to report."""

    due: Net
    waiting: Net
    left: Net | None
    fault: Net
    stops: Net


class Coupled(Builder):
    """The module for `nodes`, which are wired alike. Arguments that differ become parameters."""

    def __init__(
        self,
        name: str,
        about: str,
        nodes: Sequence[Node],
        built: Mapping[Node, Built],
        settings: Settings,
    ) -> None:
        super().__init__(name, about, settings)
        self.nodes, self.node, self.built = nodes, nodes[0], built
        self.units = [built[member].unit for member in self.node.members]
        self.members = [self.names.claim(f"u_{member.name}") for member in self.node.members]
        self.draws = any(unit.draws for unit in self.units)
        self.wires = [self._wires(*each) for each in zip(self.members, self.units, strict=True)]
        self.last_cycle = max((unit.timing.last for unit in self.units), default=0)
        self.received: dict[str, list[Message]] = {}
        self.lifted: dict[tuple[int, ...], Net] = {}

    def build(self) -> dict[Node, Built]:
        """Finish the module as one inside the design, and say how each node is an instance."""
        c = self.circuit
        common_nets = {"clk": c.clk, "rst": c.input("rst")}
        for name in ("advance", "now", "step", "cycle_0", "wiping", "wipe_address"):
            if width := self.widest(name):
                common_nets[name] = c.input(name, width)
        for port, kind in self._input_types().items():
            self.receive(port, self.node.lanes[port], kind)
        for member, port in self.node.routes:
            if member == OUTSIDE:
                self.send(port, self.bag(OUTSIDE, port))
        for name, net in zip(
            ("due", "waiting", "ticks_left", "fault", "stops"), self.status, strict=True
        ):
            if net and net.high:
                self.report(name, net)
        self.place_members(common_nets, self.own_seed() if self.draws else None)
        timing = Timing(0, self.cycles, self.last_cycle)
        unit = Unit(c.finish(), self.inputs, self.outputs, self.parameters, self.draws, (), timing)
        return {
            node: Built(unit, [column[row] for column in self.lifted], self.members)
            for row, node in enumerate(self.nodes)
        }

    def widest(self, port: str) -> int:
        """The most bits that a member takes on this input, or 0."""
        modules = (unit.module for unit in dict.fromkeys(self.units))
        return max((m.inputs[port].width for m in modules if port in m.inputs), default=0)

    def receive(self, port: str, count: int, kind: Type | None) -> None:
        self.received[port] = [Message(*nets, kind) for nets in self.input_lanes(port, count, kind)]

    def send(self, port: str, messages: Sequence[Message]) -> None:
        self.outputs[port] = self.lanes(port, [message.type for message in messages])
        for lane, message in zip(self.outputs[port], messages, strict=True):
            self.drive(lane, message.valid, message.bits)

    def bag(self, member: int, port: str) -> list[Message]:
        """The lanes that the couplings bring to a port."""
        messages = []
        for source, source_port, lane in self.node.routes.get((member, port), ()):
            if source == OUTSIDE:
                lanes = self.received[source_port]
                messages += lanes if lane is None else lanes[lane : lane + 1]
                continue
            wires, outputs = self.wires[source], self.units[source].outputs[source_port]
            for valid, value, kind, _ in outputs if lane is None else outputs[lane : lane + 1]:
                messages.append(Message(wires[valid], wires.get(value, wires[valid]), kind))
        return messages

    def bits_as(self, message: Message, kind: Type) -> Net:
        """A message's value in the bits of a type that it fits."""
        if message.type is kind or message.type == kind:
            return message.bits
        # Only a spare lane can join types that do not fit.
        if message.type is None or meet(message.type, kind) is None:
            return self.circuit.net(0)
        value = self.signals.unpack(message.bits, message.type)
        return self.signals.pack(self.signals.convert(value, kind))

    @cached_property
    def status(self) -> Status:
        c = self.circuit

        def sooner(a: tuple[Net, Net], b: tuple[Net, Net]) -> tuple[Net, Net]:
            first = c.all([a[0], c.any([c.not_(b[0]), c.at_most(a[1], b[1])])])
            return c.any([a[0], b[0]]), c.mux(first, a[1], b[1])

        def some(port: str) -> Net:
            return any_of(c, (wires[port] for wires in self.wires if port in wires))

        timers = [(w["waiting"], w["ticks_left"]) for w in self.wires if "ticks_left" in w]
        # A timer of one bit that is not due has one tick left.
        brief = [waiting for waiting, left in timers if left.width == 1]
        timers = sorted((x for x in timers if x[1].width > 1), key=lambda timer: timer[1].width)
        left = tournament(timers, sooner)[1] if timers else None
        if brief:
            left = c.mux(any_of(c, brief), 1, left) if left else c.net(1)
        waiting = some("waiting")
        return Status(some("due"), waiting, left, some("fault"), some("stops"))

    def place_members(self, common_nets: Mapping[str, Net], seed: Net | None) -> None:
        c, nothing = self.circuit, self.circuit.net(0)
        spare = Message(nothing, nothing, None)
        common = {
            unit: {
                name: Port(net, unit.module.inputs[name].width)
                for name, net in common_nets.items()
                if name in unit.module.inputs
            }
            for unit in dict.fromkeys(self.units)
        }
        for number, unit in enumerate(self.units):
            inputs = common[unit].copy()
            for port, lanes in unit.inputs.items():
                messages = iter(self.bag(number, port))
                for lane in lanes:
                    message = next(messages, spare)
                    inputs[lane.valid] = Port(message.valid, 1)
                    if lane.type:
                        width = unit.module.inputs[lane.value].width
                        inputs[lane.value] = Port(self.bits_as(message, lane.type), width)
            parameters = self._arguments(number)
            if seed and unit.draws:
                key = c.net(name_key(self.node.members[number].name))
                parameters |= {"PARENT_SEED": Port(seed, 64), "NAME_KEY": Port(key, 64)}
            name, outputs = self.members[number], self.wires[number]
            c.instance(Instance(unit.module.name, name, inputs, outputs, parameters))

    def _wires(self, instance: str, unit: Unit) -> dict[str, Net]:
        wires: dict[str, Net] = {
            name: self.circuit.wire(f"{instance[2:]}_{name}", 0, (1 << port.width) - 1)
            for name, port in unit.module.outputs.items()
        }
        for name, cycle in unit.timing.outputs.items():
            self.spread.given(wires[name], cycle)
        return wires

    def _arguments(self, number: int) -> dict[str, Port]:
        rows = [self.built[node.members[number]].arguments for node in self.nodes]
        arguments = {}
        for (name, width), *column in zip(
            self.units[number].parameters.items(), *rows, strict=True
        ):
            if len(set(column)) == 1:
                net = self.circuit.net(column[0])
            elif (*column, width) in self.lifted:
                net = self.lifted[(*column, width)]
            else:
                wish = f"{self.node.members[number].name}_{name}"
                net = self.lifted[(*column, width)] = self.parameter(wish, width)
            arguments[name] = Port(net, width)
        return arguments

    def _input_types(self) -> dict[str, Type | None]:
        """For each input that reaches a member, the values that all its receivers can take."""
        wanted: dict[str, dict[Type, None]] = {}
        for (member, port), feeds in self.node.routes.items():
            lanes = self.units[member].inputs.get(port) if member != OUTSIDE else None
            for feed in feeds:
                if feed.member == OUTSIDE:
                    kinds = wanted.setdefault(feed.port, {})
                    if lanes and lanes[0].type:
                        kinds[lanes[0].type] = None
        return {port: _common_to_all([*kinds]) for port, kinds in wanted.items()}


def _common_to_all(kinds: list[Type]) -> Type | None:
    found = kinds.pop() if kinds else None
    for kind in kinds:
        found = found and meet(found, kind)
    return found
