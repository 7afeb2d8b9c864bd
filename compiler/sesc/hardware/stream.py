"""The stream ports round a core that takes beats and gives answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import floor
from typing import NamedTuple

from sesc.diagnostics import UsageError
from sesc.hardware.design import Design, Handover, HardwareOptions, Pace, no_handover
from sesc.hardware.queue import answer_queue
from sesc.hardware.vivado import interface_attributes
from sesc.rtl.circuit import Circuit, ports
from sesc.rtl.names import Namespace
from sesc.rtl.netlist import Instance, Module, Net, Port
from sesc.rtl.timing import clock_rate
from sesc.rtl.verilog import VerilogFiles
from sesc_sim.hdl.manifest import Manifest, PortFacts, Style

STREAM_OPTIONS = ("interface", "tlast", "tuser", "reset_low")
_SHORT_PACKET = "short_packet"
_LITE_SIGNALS = "awaddr awvalid awready wdata wstrb wvalid wready bresp bvalid bready"
_LITE_SIGNALS += " araddr arvalid arready rdata rresp rvalid rready"
_PORT_NAMES = [
    *("clk", "rst", "rst_n", "threshold", _SHORT_PACKET),
    *(f"s_axil_{signal}" for signal in _LITE_SIGNALS.split()),
    *(
        f"{side}_axis_t{x}"
        for side in "sm"
        for x in ("data", "valid", "ready", "keep", "last", "user", "id")
    ),
]


def top_name(model_name: str, options: HardwareOptions) -> str:
    name = Namespace(_PORT_NAMES).claim(options.top or model_name)
    if options.top not in (None, name):
        raise UsageError(
            f"--top {options.top!r} cannot name a module",
            hint=f"try --top {name}",
            code="bad-option-value",
        )
    return name


def port_facts(module: Module) -> tuple[PortFacts, ...]:
    """A top module's ports, as manifests list them."""
    return (
        *(PortFacts(name, "input", net.width) for name, net in module.inputs.items()),
        *(PortFacts(name, "output", port.width) for name, port in module.outputs.items()),
    )


class Outlet(NamedTuple):
    """What goes to the output ports, and when the answer at the head of the queue is `used` up."""

    used: Net
    valid: Net
    data: Port
    sideband: Net


Drain = Callable[[Net, Net, Net, Net], Outlet]
"""Makes beats of a queued answer, from its valid, data and sideband and the receiver's ready."""


class Stream:
    """A top module's input side. Build the core in `circuit`, then call `finish`.

    The core never stalls. It sees `data` (and `keep` and `last`, if `framed`) in each cycle when
    `valid` is 1. `offered` is the sender's tvalid, which is also 1 while the sender is held up.
    """

    def __init__(
        self, name: str, about: str, options: HardwareOptions, width: int, framed: bool = False
    ) -> None:
        self.options = options
        self._axis = options.axis
        self._beats: int | None = None
        self._described: dict[str, PortFacts] = {}
        self._short: Net | None = None
        self._id_bits = 0
        self._pauses: list[Net] = []
        self.sideband_bits = options.tlast + options.tuser
        self.circuit = c = Circuit(top_name(name, options), about)
        c.part = "interface"
        self.reset = c.not_(c.input("rst_n")) if options.reset_low else c.input("rst")
        self.data = c.input("s_axis_tdata", self._padded(width))
        self.keep = c.input("s_axis_tkeep", width // 8) if framed else c.net(0)
        marked = (framed or options.tlast) and options.silence is None
        self.last = c.input("s_axis_tlast") if marked else c.net(0)
        user = c.input("s_axis_tuser", options.tuser) if options.tuser else 0
        self.sideband = c.concat([(self.last, options.tlast), (user, options.tuser)])
        self.offered = c.input("s_axis_tvalid")
        self._ready = c.wire("ready") if self._axis else c.net(1)
        self.valid = c.named(c.all([self.offered, self._ready]), "taken")

    def extra_input(self, name: str, width: int, meaning: str, default: int) -> Net:
        """An input beside the stream. A bench holds it at `default`."""
        self._described[name] = PortFacts(name, "input", width, meaning, default)
        return self.circuit.input(name, width)

    def pass_id(self, bits: int) -> Net:
        """Add s_axis_tid, which the sideband carries to m_axis_tid."""
        given = self.circuit.input("s_axis_tid", bits)
        self.sideband = self.circuit.concat([(self.sideband, self.sideband_bits), (given, bits)])
        self.sideband_bits += bits
        self._id_bits = bits
        return given

    def hold_off(self, busy: Net) -> None:
        """Keep s_axis_tready low while the core is `busy`."""
        self._pauses.append(self.circuit.not_(busy))

    def restart(self, final: Net) -> Net:
        """When a core that gathers beats must begin again: in reset, and after a short packet.

        `final` says that the beat on offer completes a word. With tlast, any other beat that ends
        a packet is reported on a port, and its part of a word is dropped.
        """
        c = self.circuit
        if not self.options.tlast:
            return self.reset
        self._short = c.named(c.all([self.valid, self.last, c.not_(final)]), "cut_short")
        return c.named(c.any([self.reset, self._short]), "restart")

    def gather(self, width: int) -> tuple[Net, Net]:
        """Valid and data of `width`-bit words that arrive over several beats, low bits first."""
        c, beat = self.circuit, self.data.width
        beats = self._beats = -(-width // beat)
        if beats == 1:
            return self.valid, self.data
        count = c.register("beat", 0, beats - 1)
        final = c.named(c.equal(count, beats - 1), "final_beat")
        c.update(
            count, c.mux(final, 0, c.add(count, 1, count.width)), self.valid, self.restart(final)
        )
        held = [self.data]
        for number in reversed(range(beats - 1)):
            earlier = c.register(f"beat{number}", 0, self.data.high)
            held.append(c.update(earlier, held[-1], self.valid))
        word = c.concat((part, beat) for part in reversed(held))
        return c.named(c.all([self.valid, final]), "gathered"), c.named(word, "sample")

    def finish(
        self,
        valid: Net,
        answer: Port,
        cycles: int,
        facts: object,
        *,
        kind: str = "",
        style: Style = "fused",
        clock: float | None = None,
        notes: Sequence[str] = (),
        handover: Callable[[Manifest], Handover] = no_handover,
        pace: Pace | None = None,
        register: bool = False,
        ready: Net | None = None,
        sideband: Net | None = None,
        modules: Sequence[Module] = (),
        drain: Drain | None = None,
    ) -> Design:
        """Add the output side to a core that answers `cycles` after a beat.

        With `register` the answer passes through one more register; the queue of an AXI4-Stream
        design is that register. A core whose latency varies says when it is `ready`, carries its
        own `sideband`, states its `pace`, and gives as `cycles` the most answers that it can hold.
        `facts` are the family's part of the manifest, and `modules` those inside the core.
        With no `clock` in MHz, the design is for the rate that the delay model gives it.
        """
        c = self.circuit
        c.part = "interface"
        modules = list(modules)
        latency = cycles
        words = [answer.net, sideband or c.delay(self.sideband, cycles)]
        if self._axis and valid is self.valid and not register:
            valid = self.offered
            c.drive(self._ready, c.input("m_axis_tready"))
        elif self._axis:
            sizes = [answer.width, self.sideband_bits]
            payload = Port(c.concat(zip(words, sizes, strict=True)), sum(sizes))
            receiver = c.input("m_axis_tready")
            leaving = c.wire("answer_used") if drain else receiver
            room, valid, queued = self._queue(valid, payload, cycles, modules, leaving)
            c.drive(self._ready, c.all([room, ready or 1, *self._pauses]))
            words = [
                c.bits(queued, 0, answer.width, signed=answer.net.low < 0),
                c.bits(queued, answer.width, sizes[1] or 1),
            ]
            latency += 1
            if drain:
                used, valid, answer, last = drain(valid, words[0], words[1], receiver)
                c.drive(leaving, used)
                words = [answer.net, last]
        elif register:
            valid, words = c.delay(valid, 1, self.reset), [c.delay(word) for word in words]
            latency += 1
        self._outputs(valid, Port(words[0], self._padded(answer.width)), words[1])
        top = c.finish()
        if self._axis:
            top = replace(top, port_attributes=interface_attributes([*top.inputs, *top.outputs]))
        modules.insert(0, top)
        files = VerilogFiles(modules)
        manifest = Manifest(
            top=c.name,
            files=tuple(files),
            kind=kind,
            style=style,
            latency=None if ready or drain else latency,
            clock_mhz=clock or max(floor(clock_rate(top)), 1),
            ports=tuple(self._described.get(port.name, port) for port in port_facts(top)),
            notes=tuple(notes),
            family=facts,
        )
        # Combinational logic takes the one cycle between the registers round it.
        pace = pace or Pace(max(latency, 1) + (self._beats or 1) - 1, self._beats)
        return Design(files, manifest, tuple(modules), handover, pace)

    def _queue(
        self, valid: Net, payload: Port, cycles: int, modules: list[Module], leaving: Net
    ) -> tuple[Net, Net, Net]:
        c = self.circuit
        name = f"{c.name}_queue"
        # Beyond those in the core: two beats get in before room falls, and a string that ends
        # on silence answers with no beat.
        modules.append(answer_queue(name, payload.width, in_flight=cycles + 3))
        room, waiting = c.wire("room"), c.wire("answer_waiting")
        data = c.wire("queued_answer", 0, (1 << payload.width) - 1)
        inputs = {"clk": c.clk, "rst": self.reset, "valid_i": valid}
        c.instance(
            Instance(
                name,
                "queue",
                ports(inputs) | {"data_i": payload, "ready_i": Port(leaving, 1)},
                {"room_o": room, "valid_o": waiting, "data_o": data},
                {},
            )
        )
        return room, waiting, data

    def _outputs(self, valid: Net, data: Port, sideband: Net) -> None:
        c, options = self.circuit, self.options
        if self._axis:
            c.output("s_axis_tready", self._ready)
        c.output("m_axis_tdata", *data)
        if options.tlast:
            c.output("m_axis_tlast", c.bits(sideband, 0))
        if options.tuser:
            c.output(
                "m_axis_tuser", c.bits(sideband, int(options.tlast), options.tuser), options.tuser
            )
        if bits := self._id_bits:
            c.output("m_axis_tid", c.bits(sideband, self.sideband_bits - bits, bits), bits)
        c.output("m_axis_tvalid", c.all([valid, c.not_(self.reset)]))
        if self._short:
            c.output(_SHORT_PACKET, c.delay(self._short, 1, self.reset))

    def _padded(self, width: int) -> int:
        return -(-width // 8) * 8 if self._axis else width
