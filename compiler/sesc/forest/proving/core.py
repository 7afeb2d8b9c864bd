"""What a forest says of its stream, and the proof of its fused hardware."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sesc.forest.hardware.manifest import Field, ForestFacts, inputs_of
from sesc.forest.inputs import offsets
from sesc.forest.ir import Forest
from sesc.forest.predict import Predictor, answers_from
from sesc.forest.proving.answers import AnswerProof
from sesc.forest.proving.datapath import THRESHOLD, Datapath
from sesc.forest.proving.gathering import SHORT_PACKET, Gathering
from sesc.forest.proving.groups import GroupsProof
from sesc.forest.proving.hunting import Found
from sesc.forest.proving.space import Raws, Space
from sesc.forest.proving.wording import spell_answer, spell_sample
from sesc.verify.proving.logic import Word
from sesc.verify.proving.outcome import Deadline, Proof
from sesc.verify.proving.ports import SIDEBAND, Core, Owed, Scorer, StreamPorts, Suspect
from sesc.verify.proving.reading import mismatch
from sesc.verify.proving.replay import Inputs
from sesc.verify.proving.streams import prove_stream
from sesc.verify.proving.verdicts import undecided
from sesc_sim.hdl.manifest import Manifest
from sesc_sim.hdl.stream import Hardware

_SAMPLES_AT_ONCE = 64


def prove_forest(forest: Forest, design: Hardware, deadline: Deadline) -> Proof:
    core = _ForestCore(forest, design.manifest)
    if design.manifest.style == "memory":
        return undecided(
            forest.name, ["proofs do not cover the memory style; sesc verify tests it"]
        )
    return prove_stream(design, core, deadline)


def _checked(forest: Forest, manifest: Manifest) -> ForestFacts:
    """The manifest tells users how to pack and unpack, so it is part of what must be right."""
    facts = manifest.facts(ForestFacts)
    if (facts.inputs, facts.classes) != (inputs_of(forest.features), forest.classes):
        raise mismatch(manifest, f"its inputs or classes are not those of {forest.name}")
    if (facts.scores or not forest.classes) and facts.scale != forest.scale:
        raise mismatch(manifest, f"its scale is not that of {forest.name}")
    if not forest.classes and facts.link != forest.link:
        raise mismatch(manifest, f"its link function is not that of {forest.name}")
    width = manifest.widths("input").get(THRESHOLD, 0)
    if facts.threshold_port != (Field(0, width, True) if width else None) or (
        width and (len(forest.classes) != 2 or width > 64)
    ):
        raise mismatch(manifest, f"its threshold port does not suit {forest.name}")
    fields = (facts.answer, *facts.scores)
    ends = [end for field in fields for end in (field.offset, field.offset + field.width)]
    if (
        not manifest.in_width
        or facts.beats != -(-offsets(forest.features)[-1] // manifest.in_width)
        or len(facts.scores) not in (0, len(forest.classes))
        or facts.answer.offset
        or min(field.width for field in fields) < 1
        or any(a > b for a, b in pairwise([*ends, manifest.out_width]))
    ):
        raise mismatch(manifest, "its beats, answer and scores do not fit its ports")
    classes = (0, len(forest.classes) - 1) if forest.classes else forest.total_range()
    for field, values in zip(
        fields, [classes, *[forest.total_range()] * len(fields)], strict=False
    ):
        if any(field.read(value << field.offset) != value for value in values):
            raise mismatch(manifest, f"its answer or scores cannot hold those of {forest.name}")
    return facts


class _ForestCore(Core):
    inputs_in_words = "every input"

    def __init__(self, forest: Forest, manifest: Manifest) -> None:
        self.name = forest.name
        self._forest = forest
        self._manifest = manifest
        self._facts = _checked(forest, manifest)
        self._predictor = Predictor(forest)
        self._space = Space(forest.features, forest.questions())
        self._random = np.random.default_rng(0)
        self._starts = offsets(forest.features)
        self._widths = [feature.type.width for feature in forest.features]

    def due(self, ports: StreamPorts, deadline: Deadline) -> int:
        self._gathering = Gathering(ports, self._facts.beats)
        return self._gathering.due

    def alarms(self, ports: StreamPorts) -> dict[str, int]:
        drops = SHORT_PACKET in ports.netlist.outputs
        return {SHORT_PACKET: self._gathering.dropped} if drops else {}

    def prove(self, ports: StreamPorts, answer: Word, deadline: Deadline) -> list[str]:
        sample = [[bit] for bit in ports.netlist.inputs["s_axis_tdata"]]
        if self._facts.beats > 1:
            registers = Datapath(ports, answer, [], []).registers_read()
            sample = self._gathering.holders(registers, deadline)
        path = Datapath(ports, answer, sample, self._widths)
        try:
            proof = GroupsProof if self._forest.groups else AnswerProof
            return proof(self._predictor, self._facts, path).prove(deadline)
        except Found as wrong:
            beats = self._beats_of(wrong.sample, wrong.threshold)
            beats += ({"s_axis_tdata": data} for data in wrong.later)
            raise Suspect("the answers", beats=beats) from None

    def scorer(self) -> Scorer:
        gathered: list[int] = []
        drops = SHORT_PACKET in self._manifest.widths()

        def score(inputs: Inputs, taken: bool) -> Owed | None:
            gathered.extend([inputs.get("s_axis_tdata", 0)] * taken)
            if len(gathered) < self._facts.beats:
                if not (drops and taken and inputs.get("s_axis_tlast")):
                    return None
                gathered.clear()
                return Owed({}, "a short packet", SHORT_PACKET)
            bits = sum(beat << at * self._manifest.in_width for at, beat in enumerate(gathered))
            gathered.clear()
            fields = zip(self._starts, self._widths, strict=False)
            raws = np.array([(bits >> start) % (1 << width) for start, width in fields], np.uint64)
            side = {f"m_axis_t{name}": inputs.get(f"s_axis_t{name}", 0) for name in SIDEBAND}
            said = spell_sample(self._forest.features, raws)
            forest = self._forest
            if port := self._facts.threshold_port:
                forest = replace(forest, threshold=port.read(inputs.get(THRESHOLD, 0)))
                said += f", with a threshold of {forest.threshold}"
            return Owed({"m_axis_tdata": self._data(forest, raws), **side}, said)

        return score

    def beats(self) -> Iterator[Inputs]:
        user_bits = self._manifest.widths().get("s_axis_tuser", 0)
        while True:
            for raws in self._space.draw([], _SAMPLES_AT_ONCE, self._random):
                *earlier, final = self._beats_of(raws, self._forest.threshold or 0)
                yield from earlier
                side = int.from_bytes(self._random.bytes(user_bits // 8 + 2)) % (2 << user_bits)
                yield final | {"s_axis_tlast": side & 1, "s_axis_tuser": side >> 1}

    def spell(self, data: int) -> str:
        said = spell_answer(self._forest, self._facts.answer.read(data))
        totals = " ".join(str(field.read(data)) for field in self._facts.scores)
        return f"{said}, with totals {totals}" if totals else said

    def _beats_of(self, raws: Raws, threshold: int) -> list[Inputs]:
        bits = sum(raw << start for raw, start in zip(raws.tolist(), self._starts, strict=False))
        size = self._manifest.in_width
        steady = {THRESHOLD: threshold % (1 << self._manifest.widths().get(THRESHOLD, 0))}
        beats = ((bits >> at * size) % (1 << size) for at in range(self._facts.beats))
        return [{"s_axis_tdata": beat, **steady} for beat in beats]

    def _data(self, forest: Forest, raws: Raws) -> int:
        totals = self._predictor.totals(self._space.values(raws[None]))
        data = int(answers_from(forest, totals)[0]) % (1 << self._manifest.out_width)
        fields = zip(self._facts.scores, totals[0].tolist(), strict=False)
        return data + sum(
            int(total) % (1 << field.width) << field.offset for field, total in fields
        )
