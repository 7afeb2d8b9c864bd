"""A forest's rows and answers, as its network and its stream hardware take and give them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import ceil, floor
from typing import TYPE_CHECKING, Any

import numpy as np

from sesc.diagnostics import Place, SescError, UsageError, counted, listed
from sesc.forest.checking import Packing, Result, unpacked
from sesc.forest.coverage import edge_rows
from sesc.forest.hardware.manifest import ForestFacts, inputs_of
from sesc.forest.links import class_link, probabilities, threshold_at
from sesc.forest.model import ForestModel
from sesc.forest.predict import answers_from
from sesc.forest.text.words import spell_label, spell_name, spell_number
from sesc.forest.thresholds import with_thresholds_only
from sesc.forest.types import Floats
from sesc.hardware.design import Design, HardwareOptions
from sesc.verify.codec import Cases, ImportedCodec, Script
from sesc.verify.requests import Request, RunRequest, VerifyRequest
from sesc.verify.results import Run, Verdict
from sesc_sim.hdl.manifest import Manifest
from sesc_sim.hdl.stream import Beat, Hardware, Transaction

if TYPE_CHECKING:
    from sesc.forest.observing.rows import Coverage
    from sesc.verify.proving.outcome import Deadline, Proof
    from sesc_sim.devs import Event

_BENCH_ROWS = 48
# Of the rows that verify makes, the DEVS model runs as many as take this many walks of a tree.
_MOST_TREES_ON_DEVS = 6_000


class ForestCodec(ImportedCodec[Result]):
    """A case is a row of values of the features' types."""

    subject, unit = "a forest", "sample"
    refused = ("until", "seed", "show_ignored", "strings")

    def __init__(self, model: ForestModel) -> None:
        self._model, self._forest, self.name = model, model.forest, model.name
        # Hardware with a port for the threshold is built from this, whatever the threshold is.
        self._as_written = model
        self._generated: Coverage | None = None

    def under(self, request: Request) -> "ForestCodec":
        if request.threshold is None:
            return self
        moved = ForestCodec(ForestModel(threshold_at(self._forest, request.threshold)))
        moved._as_written = self._model
        return moved

    def read(self, request: Request) -> Cases:
        if request.input is None:
            hint = "give them with --input DATA.csv"
            raise UsageError("a forest needs rows to run on", hint=hint, code="input-needed")
        if isinstance(request, RunRequest) and request.probabilities:
            class_link(self._forest)  # A model with none is refused before it is run.
        return Cases(*self._model.samples(request.input, request.table))

    def generate(self, request: VerifyRequest, manifest: Manifest | None) -> Cases:
        from sesc.forest.observing.rows import observing_rows

        # Modular hardware has every message compared, so a wrong score shows on any row.
        rows, self._generated = observing_rows(self._forest, request.seed, scores=bool(manifest))
        return Cases(rows, "generated sample {}".format)

    def affordable_on_devs(self, values: Floats) -> int:
        return _MOST_TREES_ON_DEVS // max(len(self._forest.trees), 1) + 1

    def bench_inputs(self) -> Floats:
        return edge_rows(self._forest, _BENCH_ROWS)

    def coverage(self, inputs: Cases, request: VerifyRequest) -> list[str]:
        from sesc.forest.observing.rows import coverage

        found = self._generated or coverage(self._forest, inputs.values)
        return [
            f"reached: {found.leaves_reached:,} of {found.leaves:,} leaves",
            f"observed: {found.sides_observed:,} of {found.sides:,} sides of questions "
            "decide an answer",
        ]

    def against_source(self, inputs: Cases, request: VerifyRequest) -> Verdict:
        from sesc.forest.importers.importing import differences

        assert request.against
        rows, model = inputs.values, self._model
        library, checked, row, said = differences(
            request.against, model.forest, rows, model.predictor.totals(rows), request.trust
        )
        if row is not None:
            heading = f"{self.name}: the Verilog agrees with the .ses, but differs from {library}"
            return Verdict(False, f"{heading} on {inputs.name(row)}\n  {said}")
        if not checked:
            return Verdict(False, f"nothing is verified: {library} takes none of these samples")
        return Verdict(
            True, f"source: {library} agrees on the {counted(checked, 'sample')} it takes"
        )

    def meaning(self, values: Floats) -> list[Result]:
        totals = self._model.predictor.totals(values)
        answers = answers_from(self._forest, totals)
        return list(map(Result, answers.tolist(), map(tuple, totals.tolist())))

    def script(self, inputs: Cases, request: Request, hardware: bool) -> Script:
        """A Sample for each row, at whole times that leave the forest time to answer the last."""
        from sesc.forest.network import Carrier, forest_network
        from sesc.network.python import load
        from sesc.passes.behaviours.bind import bind
        from sesc_sim.devs import ROOT, Event

        forest, rows = self._forest, inputs.values
        system = self._model.system() if hardware else bind(forest_network(forest, rows=rows))
        decision, report, collection = forest.timing
        trees = with_thresholds_only(forest).trees if decision else ()
        slowest = decision * max((tree.depth() for tree in trees), default=0) + report + collection
        step = ceil((floor(slowest) + 1) / system.resolution)
        values = rows.astype("int64") if Carrier.of(forest.features).whole else rows
        events = [
            Event(number * step, ROOT, "inSample", tuple(row))
            for number, row in enumerate(values.tolist())
        ]
        return Script(system, load(system), events)

    def decode(self, inputs: Cases, script: Script, outputs: "Sequence[Event]") -> list[Result]:
        answers, totals = (
            [event.value for event in outputs if event.port == port]
            for port in ("outAnswer", "outTotals")
        )
        return list(map(Result._make, zip(answers, totals, strict=True)))

    def present(self, answers: Sequence[Result], request: RunRequest) -> Run:
        forest = self._forest
        labels = self._model.meanings(np.array([x.answer for x in answers], np.int64)).tolist()
        if not (request.scores or request.probabilities):
            return Run("labels", labels)
        totals = np.array([each.totals or (each.answer,) for each in answers], np.int64)
        figures: Any = totals.reshape(len(answers), len(forest.intercepts))
        if request.probabilities:
            figures = probabilities(forest, figures)
        kind = "probability" if request.probabilities else "score"
        columns = [f"{kind}_{label}" for label in forest.classes] or [kind]
        rows = [(label, *row) for label, row in zip(labels, figures.tolist(), strict=True)]
        return Run("rows", rows, ("label" if forest.classes else "value", *columns))

    def design(self, options: HardwareOptions, request: Request) -> Design:
        if isinstance(request, RunRequest) and (request.scores or request.probabilities):
            options = replace(options, scores=bool(self._forest.classes))
        return (self._as_written if options.threshold_port else self._model).design(options)

    def check_manifest(self, manifest: Manifest) -> None:
        forest = self._forest
        facts = manifest.facts(ForestFacts) if manifest.kind == "forest" else None
        if not facts or (facts.inputs, facts.classes) != (
            inputs_of(forest.features),
            forest.classes,
        ):
            raise SescError(
                f"this design's inputs or classes are not those of {forest.name}",
                Place(manifest.origin),
                code="other-models-hardware",
            )

    def prove(self, design: Hardware, deadline: "Deadline") -> "Proof":
        from sesc.forest.proving.core import prove_forest

        return prove_forest(self._forest, design, deadline)

    def transactions(
        self, manifest: Manifest, values: Floats, answers: Sequence[Result] | None
    ) -> list[Transaction]:
        packing = Packing(self._forest, manifest, self._as_written.forest.ties)
        return packing.questions(values) if answers is None else packing.trials(values, answers)

    def unpack(
        self, manifest: Manifest, values: Floats, beats: Iterable[Sequence[Beat]]
    ) -> list[Result]:
        facts = manifest.facts(ForestFacts)
        return [unpacked(beat.data, facts) for (beat,) in beats]

    def spell_input(self, value: Floats) -> str:
        return ", ".join(
            f"{spell_name(feature.name)}={spell_number(number, feature.type)}"
            for feature, number in zip(self._forest.features, value.tolist(), strict=True)
        )

    def spell_answer(self, answer: Result) -> str:
        classes = self._forest.classes
        if not classes:
            return repr(self._model.meanings(np.array([answer.answer])).item())
        label = spell_label(classes[answer.answer]) if answer.answer < len(classes) else "no class"
        return f"{label}, with totals {listed(map(str, answer.totals))}" if answer.totals else label

    def spell_beat(self, manifest: Manifest, beat: Beat) -> str:
        return self.spell_answer(unpacked(beat.data, manifest.facts(ForestFacts)))
