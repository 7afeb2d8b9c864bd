"""Modular hardware and its system side by side, on the same inputs, and where they may differ."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sesc.ir.behaviour import Port
from sesc.ir.system import System
from sesc.network.equivalence.machine import spell_messages
from sesc.network.hardware.layout import Layout
from sesc.network.hardware.manifest import LaneFacts, NetworkFacts
from sesc.network.proving.leaves import Message
from sesc.network.proving.reference import Reference
from sesc.network.proving.steps import Steps, unrolled
from sesc.network.proving.values import Values
from sesc.verify.proving import words
from sesc.verify.proving.logic import FALSE, TRUE, Logic, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.reading import Netlist, mismatch
from sesc_sim.devs.types import MOST_TICKS, Queue, Value
from sesc_sim.devs.values import decimal, describe, natural
from sesc_sim.hdl.manifest import Manifest

_LONGEST_STEP = 100_000


class Lane(NamedTuple):
    valid: int
    bits: Word


class Miter:
    """For each clock cycle of a step, `expected` gives the outputs' values, and when they matter.

    `unfair` is an input that is no value of its type. `guesses` pairs the two sides' registers.
    """

    def __init__(
        self, system: System, netlist: Netlist, manifest: Manifest, deadline: Deadline
    ) -> None:
        self.facts = facts = manifest.facts(NetworkFacts)
        self.steps = steps = _steps(netlist, manifest, deadline)
        self.netlist = netlist = steps.netlist
        self._own_registers = list(netlist.logic.following)
        self.logic = logic = netlist.logic
        self._manifest = manifest
        self.values = values = Values(logic, system.words)
        self._layout = Layout(system.words)
        self._types = {port.name: port.type for port in system.inputs}
        self.skips = "limit" in netlist.inputs
        pace = netlist.inputs.get("limit" if self.skips else "tick", [])
        if (
            (facts.words, facts.time.tick) != (system.words, decimal(system.resolution))
            or (facts.time.mode == "skip") != self.skips
            or len(pace) != (MOST_TICKS.bit_length() if self.skips else 1)
        ):
            raise mismatch(manifest, f"its time or texts are not those of {system.name}")
        self.unfair = FALSE
        inputs: dict[str, list[Message]] = {}
        for port, lanes in self._lanes(system.inputs, facts.inputs, netlist.inputs):
            inputs[port.name] = []
            for lane in lanes:
                valid, kind = netlist.inputs[lane.valid][0], port.type
                value = kind and values.unpacked(netlist.inputs[str(lane.value)], kind)
                inputs[port.name].append(Message(valid, value))
                lawful = values.lawful(value, kind) if kind else TRUE
                self.unfair = logic.or_(self.unfair, logic.and_(valid, lawful ^ 1))
        pace = pace if self.skips else [ports["tick"][0] for ports in steps.inputs]
        self.model = model = Reference(
            system, values, inputs, pace, self.skips, steps.sampling, deadline
        )
        stops = any(leaf.stops for leaf in model.leaves)
        self.finished = model.status["finished"][0] if stops else FALSE
        self.expected = [self._status(cycle) for cycle in range(len(steps.outputs))]
        if not stops and "finished" not in netlist.outputs:
            del self.expected[steps.sampling]["finished"]
        for port, lanes in self._lanes(system.outputs, facts.outputs, netlist.outputs):
            self._expect(port, lanes)
        self.guesses = self._guesses()
        known = {port for cycle in self.expected for port in cycle}
        if lacking := known - netlist.outputs.keys():
            raise mismatch(manifest, f"{system.name} needs the output {min(lacking)}")
        if unknown := netlist.outputs.keys() - known:
            raise Undecided(f"the model says nothing of the output {min(unknown)}")

    def differs(self) -> int:
        """Whether an output is wrong in this step."""
        logic = self.logic
        wrong = logic.any(
            logic.and_(matters, words.equal(logic, outputs[port], bits) ^ 1)
            for outputs, expected in zip(self.steps.outputs, self.expected, strict=True)
            for port, (matters, bits) in expected.items()
        )
        return logic.all([wrong, self.unfair ^ 1, self.netlist.reset ^ 1])

    def stays_high(self, end: str) -> range:
        """The cycles of a step in which `fault` or `finished` is 1, once it has been."""
        sampling = self.steps.sampling
        return range(len(self.expected)) if end == "fault" else range(sampling, sampling + 1)

    def _status(self, cycle: int) -> dict[str, Lane]:
        model, sound = self.model, self.model.fault ^ 1
        samples, ends = cycle == self.steps.sampling, cycle == len(self.steps.outputs) - 1
        shown = model.status if samples else {"now": model.status["now"]}
        shown = shown | ({"overrun": [model.overruns[cycle]]} if model.overruns else {})
        if "ready" in self.netlist.outputs:
            shown = shown | {"ready": [int(samples)], "step": [int(ends)]}
        lanes = {port: Lane(sound, word) for port, word in shown.items()}
        return {"fault": Lane(TRUE, [model.fault if ends else FALSE]), **lanes}

    def _guesses(self) -> dict[int, int]:
        """Registers of like names should be equal, and the rest should keep their first values."""
        logic, named = self.logic, self.model.registers
        own = set(self._own_registers)
        wires = defaultdict(list)
        for name, word in sorted(self.netlist.wires.items()):
            if stem := re.fullmatch(r"(.*)_q(_?\d+)?", name):
                wires[_plain(stem[1])].append(word)
        equal = {node: logic.initial[node] for node in own if node in logic.initial}
        for name, word in named:
            alike = wires[_plain(name)]
            theirs = min(alike, key=lambda each: abs(len(each) - len(word)), default=[])
            if len(alike) > 1:
                alike.remove(theirs)
            equal |= {a >> 1: b for a, b in zip(theirs, word, strict=False) if a >> 1 in own}
            equal |= {b >> 1: a for a, b in zip(theirs, word, strict=False) if a <= TRUE}
            equal |= {bit >> 1: logic.initial[bit >> 1] for bit in word[len(theirs) :]}
        twins = {other: node for node, other in equal.items()}
        for leaf in self.model.leaves:
            leaf.while_passive(
                [logic.following[twins[b]] if b in twins else FALSE for b in leaf.left]
            )
            if (by_phase := leaf.waiting_by_phase()) is not None:
                equal |= {node: by_phase for node, other in equal.items() if other == leaf.waiting}
                equal[leaf.waiting >> 1] = by_phase
        return equal

    def encoded(self, port: str, value: Value) -> int:
        """The bits of a message on one of the root's inputs."""
        kind = self._types[port]
        return self._layout.encode(value, kind) if kind else 0

    def said(self, ports: Mapping[str, int]) -> Iterator[str]:
        """The messages on the design's inputs in one cycle."""
        for lane in self.facts.inputs:
            if ports[lane.valid]:
                kind = self._types[lane.port]
                value = (
                    natural(self._layout.decode(ports[str(lane.value)], kind), kind)
                    if kind
                    else None
                )
                yield spell_messages(((lane.port, value),))

    def _lanes(
        self, ports: Sequence[Port], stated: Sequence[LaneFacts], wires: Mapping[str, Word]
    ) -> Iterator[tuple[Port, list[LaneFacts]]]:
        if {lane.port for lane in stated} != {port.name for port in ports}:
            raise mismatch(self._manifest, "its messages' ports are not the model's")
        names = [name for lane in stated for name in (lane.valid, lane.value) if name]
        for port in ports:
            if isinstance(port.type, Queue):
                raise Undecided(f"proofs do not cover a queue on the root's port {port.name}")
            lanes = [lane for lane in stated if lane.port == port.name]
            shape = (describe(port.type), self.values.width(port.type)) if port.type else (None, 0)
            for lane in lanes:
                widths = [len(wires.get(name or "", [])) for name in (lane.valid, lane.value)]
                shared = names.count(lane.valid) + names.count(lane.value or "") > 1 + bool(
                    lane.value
                )
                if (lane.type, lane.width) != shape or widths != [1, lane.width] or shared:
                    raise mismatch(self._manifest, f"its {port.name} is not the model's")
            yield port, lanes

    def _expect(self, port: Port, lanes: Sequence[LaneFacts]) -> None:
        logic, sound = self.logic, self.model.fault ^ 1
        nothing = Lane(FALSE, [FALSE] * lanes[0].width)
        bag = [
            Lane(valid, self.values.packed(value, port.type) if port.type else [])
            for valid, value in self.model.outputs[port.name]
        ] or [nothing]
        if len(bag) != len(lanes):
            raise mismatch(self._manifest, f"its {port.name} lacks a lane for each sender")
        *earlier, last = self.expected
        for lane, (valid, bits) in zip(lanes, bag, strict=True):
            for cycle in earlier:
                cycle[lane.valid] = Lane(TRUE, [FALSE])
            last[lane.valid] = Lane(sound, [valid])
            if lane.value:
                last[lane.value] = Lane(logic.and_(sound, valid), bits)


def _steps(netlist: Netlist, manifest: Manifest, deadline: Deadline) -> Steps:
    facts = manifest.facts(NetworkFacts)
    pulses = [len(netlist.outputs[port]) for port in ("ready", "step") if port in netlist.outputs]
    if not pulses and facts.cycles_a_step == 1:
        return Steps.of_one_cycle(netlist)
    if pulses != [1, 1] or not 0 < facts.cycles_a_step <= _LONGEST_STEP:
        raise mismatch(manifest, "its cycles_a_step does not fit its ports ready and step")
    quiet = ["now", "fault", "overrun", *(lane.valid for lane in facts.outputs)]
    return unrolled(netlist, facts.cycles_a_step, quiet, deadline)


def _plain(name: str) -> str:
    """What is left of a name after it has been made an instance's or a register's."""
    return re.sub(r"[^a-z0-9.]", "", re.sub(r"\bu_", "", name).lower())


def held_from(logic: Logic, halt: int) -> int:
    """Make every register keep its value once `halt` is true. Gives whether that was earlier."""
    halted = logic.register()
    halt = logic.or_(halt, halted)
    for node, following in logic.following.items():
        logic.following[node] = logic.mux(halt, 2 * node, following)
    logic.update([halted], [halt])
    return halted
