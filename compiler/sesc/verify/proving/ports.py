"""A stream design's ports, and what a family must say for them to be proved."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sesc.diagnostics import counted
from sesc.verify.proving.logic import TRUE, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.reading import Netlist, mismatch
from sesc.verify.proving.replay import Inputs
from sesc_sim.hdl.manifest import Manifest

SIDEBAND = ("last", "user", "id")


class StreamPorts:
    """`taken` is true when a beat goes in. Without tready, both sides are always ready.

    A design with flows may refuse beats for `waking` cycles after a reset.

    A core may set some registers `free`, once it has proved that `fair` holds of their true values.
    The stream's proof may give `loose` nets any values too. An answer comes only if it is `kept`.
    """

    def __init__(self, netlist: Netlist, manifest: Manifest) -> None:
        self.netlist = netlist
        self.logic = logic = netlist.logic
        inputs, outputs = netlist.inputs, netlist.outputs
        self.has_ready = "s_axis_tready" in outputs or "m_axis_tready" in inputs
        for side, giver, taker in (("s", inputs, outputs), ("m", outputs, inputs)):
            single = [giver.get(f"{side}_axis_tvalid", [])]
            single += [taker.get(f"{side}_axis_tready", [])] * self.has_ready
            if f"{side}_axis_tdata" not in giver or any(len(port) != 1 for port in single):
                raise mismatch(manifest, f"{manifest.top} lacks part of the stream {side}_axis")
        if manifest.latency is None:
            raise Undecided("proofs cover only designs with a fixed latency")
        self.latency = manifest.latency
        self.reset = netlist.reset
        [self.offered] = inputs["s_axis_tvalid"]
        [self.room] = outputs.get("s_axis_tready", [TRUE])
        [self.wanted] = inputs.get("m_axis_tready", [TRUE])
        [self.valid] = outputs["m_axis_tvalid"]
        self.taken = logic.all([self.offered, self.room, self.reset ^ 1])
        self.waking = 1 << len(netlist.flow) if netlist.flow else 0
        self.free: Word = []
        self.loose: Word = []
        self.fair = self.kept = TRUE

    @property
    def queued(self) -> bool:
        return self.has_ready and self.latency > 0

    @property
    def core_cycles(self) -> int:
        """The cycles until an answer is worked out. A queue takes one more."""
        return self.latency - self.queued


class Owed(NamedTuple):
    """The output ports of an answer, and the input that it is for, in words.

    `m_axis_tdata` is left out if the sender has broken the stream's rules. With `alarm` there is no
    answer, and that output is 1 in the next cycle.
    """

    ports: Mapping[str, int]
    cause: str
    alarm: str = ""


Scorer = Callable[[Inputs, bool], Owed | None]
"""Follows the inputs from a reset on, told whether each beat is taken, and says what is owed."""


class Suspect(Exception):
    """Inputs that should show a fault: whole cycles, or else beats to send at full rate."""

    def __init__(
        self, claim: str, cycles: Sequence[Inputs] = (), beats: Sequence[Inputs] = ()
    ) -> None:
        super().__init__(claim)
        self.cycles = cycles
        self.beats = beats


class Core(ABC):
    """What a model says of its stream: as logic for the proof, and by running it for the replay."""

    name: str
    inputs_in_words: str

    def ports(self, netlist: Netlist, manifest: Manifest) -> StreamPorts:
        return StreamPorts(netlist, manifest)

    def timing(self, ports: StreamPorts) -> str:
        """What the stream's proof shows, in words."""
        pressure = "under any back-pressure" if ports.has_ready else "with any gaps"
        latency = counted(ports.latency, "cycle")
        return f"each answer comes once and in order, {pressure}, with a latency of {latency}"

    @abstractmethod
    def due(self, ports: StreamPorts, deadline: Deadline) -> int:
        """True in each cycle that calls for an answer."""

    def sideband(self, ports: StreamPorts) -> dict[str, Word]:
        """What the other ports of that answer must hold."""
        inputs, outputs = ports.netlist.inputs, ports.netlist.outputs
        return {
            f"m_axis_t{name}": inputs.get(f"s_axis_t{name}", [])
            for name in SIDEBAND
            if f"m_axis_t{name}" in outputs
        }

    def alarms(self, ports: StreamPorts) -> dict[str, int]:
        """For each output outside the stream, what it must show one cycle later."""
        return {}

    @abstractmethod
    def prove(self, ports: StreamPorts, answer: Word, deadline: Deadline) -> list[str]:
        """Show that `answer` is right `core_cycles` after it falls due, and say how.

        Raises Suspect or Undecided otherwise.
        """

    @abstractmethod
    def scorer(self) -> Scorer: ...

    @abstractmethod
    def beats(self) -> Iterator[Inputs]:
        """Endless traffic that draws varied answers."""

    @abstractmethod
    def spell(self, data: int) -> str:
        """An m_axis_tdata in the model's words."""

    @property
    def pause(self) -> int:
        """The idle cycles after a beat before its answer can fall due."""
        return 0
