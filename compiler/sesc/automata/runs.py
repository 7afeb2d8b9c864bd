"""Strings to and from an acceptor or a generator, as its network and its hardware carry them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from sesc.automata.checking import Layout, Reading, numbered
from sesc.automata.hardware.manifest import AcceptorFacts
from sesc.automata.match_ends import match_ends
from sesc.automata.observing import Observer
from sesc.automata.stimuli import observing_strings, sample_strings
from sesc.automata.strings import read_strings
from sesc.automata.timetable import Timetable, let_speak, strings_said
from sesc.diagnostics import Place, SescError, UsageError, did_you_mean, warn
from sesc.hardware.design import Design, HardwareOptions
from sesc.network.python import load
from sesc.verify.codec import Cases, Codec, Script, StreamCodec
from sesc.verify.requests import Request, RunRequest, VerifyRequest
from sesc.verify.results import MatchEnd, Run
from sesc_sim.devs import Event
from sesc_sim.hdl.manifest import Manifest
from sesc_sim.hdl.stream import Beat, Hardware, Transaction

if TYPE_CHECKING:
    from sesc.automata.model import AutomatonModel
    from sesc.verify.proving.outcome import Deadline, Proof

_BENCH_STRINGS = 32
# Of the strings that verify makes, the DEVS model runs this many bytes.
_MOST_BYTES_ON_DEVS = 20_000
_SLOWNESS, _CYCLES_A_STRING = {"verilator": 1, "icarus": 20}, 30
_STRINGS_SAID = 10
_STRINGS_CHECKED = 200


class AcceptorCodec(StreamCodec[Reading]):
    """A case is a string of bytes."""

    subject, unit = "an acceptor", "string"
    refused = ("until", "seed", "show_ignored", "scores", "probabilities", "threshold", "table")

    def __init__(self, model: "AutomatonModel") -> None:
        self._model, self._automaton, self.name = model, model.automaton, model.name
        self._observer = Observer(model.automaton)

    def read(self, request: Request) -> Cases:
        if request.input is None:
            hint = "give them with --input FILE, one a line"
            raise UsageError("an acceptor needs strings to run on", hint=hint, code="input-needed")
        alphabet, path = self._automaton.alphabet, request.path
        lines = read_strings(path, request.strings) if path else list(request.input)
        if path and alphabet.names:
            self._warn_of_foreign_words(lines, str(path))
        return Cases([alphabet.encode(line) for line in lines], _string_name)

    def generate(self, request: VerifyRequest, manifest: Manifest | None) -> Cases:
        if manifest is None:
            # Modular hardware has every message compared, so near misses would add little.
            return Cases(observing_strings(self._observer, request.seed, share=0), _string_name)
        facts = manifest.facts(AcceptorFacts)
        slowness = max(_SLOWNESS[request.simulator], (facts.silence or 0) / _CYCLES_A_STRING)
        strings = observing_strings(self._observer, request.seed, facts.bytes, 1 / slowness)
        return Cases(strings, _string_name)

    def affordable_on_devs(self, values: Sequence[bytes]) -> int:
        return _within(values, _MOST_BYTES_ON_DEVS)

    def bench_inputs(self) -> list[bytes]:
        return sample_strings(self._automaton, _BENCH_STRINGS)

    def coverage(self, inputs: Cases, request: VerifyRequest) -> list[str]:
        generated = request.input is None
        taken, observed, count = self._observer.coverage(() if generated else inputs.values)
        return [_covered(taken, count), f"observed: {observed:,} of them decide an answer"]

    def meaning(self, values: Sequence[bytes]) -> list[Reading]:
        return [Reading(self._observer.results(string)) for string in values]

    def script(self, inputs: Cases, request: Request, hardware: bool) -> Script:
        system = self._model.system()
        timetable = Timetable(inputs.values, self._automaton.hold, system.resolution)
        # An acceptor with no transition has no port for symbols.
        ports = {port.name for port in system.inputs}
        return Script(system, load(system), [x for x in timetable.events() if x.port in ports])

    def decode(self, inputs: Cases, script: Script, outputs: Sequence[Event]) -> list[Reading]:
        timetable = Timetable(inputs.values, self._automaton.hold, script.system.resolution)
        return list(map(Reading, timetable.results(outputs)))

    def present(self, answers: Sequence[Reading], request: RunRequest) -> Run:
        ids = self._automaton.numbers
        if request.hardware.match_ends or request.hardware.match_stream:
            return Run("matches", [[MatchEnd(ids[n], at) for at, n in x.ends] for x in answers])
        return Run("matches", [[ids[place] for place in each.patterns] for each in answers])

    def design(self, options: HardwareOptions, request: Request) -> Design:
        return self._model.design(options)

    def check_manifest(self, manifest: Manifest) -> None:
        place, ours = Place(manifest.origin), len(self._automaton.patterns)
        if manifest.kind != "acceptor":
            cause = "this is not an acceptor's hardware"
        elif (theirs := len(manifest.facts(AcceptorFacts).patterns)) != ours:
            cause = f"this hardware has {theirs} patterns, but the model has {ours}"
        elif manifest.facts(AcceptorFacts).ids != self._automaton.ids:
            cause = "this hardware's patterns have other ids than the model's"
        else:
            return
        raise SescError(cause, place, code="other-models-hardware")

    def prove(self, design: Hardware, deadline: "Deadline") -> "Proof":
        from sesc.automata.proving.proof import prove_acceptor

        return prove_acceptor(self._automaton, design, deadline)

    def transactions(
        self, manifest: Manifest, values: Sequence[bytes], answers: Sequence[Reading] | None
    ) -> list[Transaction]:
        layout = Layout(manifest)
        if answers is None:
            return layout.questions(values)
        if layout.with_ends:
            ends = (match_ends(self._automaton, string) for string in values)
            answers = list(map(Reading, (each.patterns for each in answers), ends))
        return layout.trials(values, answers)

    def unpack(
        self, manifest: Manifest, values: Sequence[bytes], beats: Iterable[Sequence[Beat]]
    ) -> list[Reading]:
        return list(map(Layout(manifest).read, beats, map(len, values)))

    def spell_input(self, value: bytes) -> str:
        return repr(self._automaton.alphabet.decode(value))

    def spell_answer(self, answer: Reading) -> str:
        return numbered("pattern", [self._automaton.numbers[place] for place in answer.patterns])

    def spell_beat(self, manifest: Manifest, beat: Beat) -> str:
        return Layout(manifest).spell(beat)

    def _warn_of_foreign_words(self, lines: Sequence[bytes], file: str) -> None:
        alphabet = self._automaton.alphabet
        for number, line in enumerate(lines, 1):
            for word in alphabet.words(line.decode(errors="replace")):
                if word not in alphabet.codes:
                    cause = f"{word!r} is not in the alphabet, so no string with it is accepted"
                    hint = did_you_mean(word, alphabet.codes)
                    warn(cause, Place(file, number), hint, code="word-outside-alphabet")
                    return


class GeneratorCodec(Codec[tuple[Script, Sequence[bytes]], bytes]):
    """A generator is activated again as each string ends, so a first run finds its inputs."""

    subject = "a generator"
    refused = ("input", "strings", "show_ignored", "scores", "probabilities", "threshold", "table")

    def __init__(self, model: "AutomatonModel") -> None:
        self._model = model

    def read(self, request: Request) -> tuple[Script, Sequence[bytes]]:
        return self._rehearsed(request, _STRINGS_SAID)

    def generate(
        self, request: VerifyRequest, manifest: Manifest | None
    ) -> tuple[Script, Sequence[bytes]]:
        return self._rehearsed(request, _STRINGS_CHECKED)

    def script(
        self, inputs: tuple[Script, Sequence[bytes]], request: Request, hardware: bool
    ) -> Script:
        return inputs[0]

    def decode(self, inputs: object, script: Script, outputs: Sequence[Event]) -> list[bytes]:
        return strings_said(outputs)

    def present(self, answers: Sequence[bytes], request: RunRequest) -> Run:
        return Run("strings", list(map(self._model.automaton.alphabet.decode, answers)))

    def coverage(self, inputs: tuple[Script, Sequence[bytes]], request: VerifyRequest) -> list[str]:
        taken, _, count = Observer(self._model.automaton).coverage(inputs[1])
        return [_covered(taken, count)]

    def _rehearsed(self, request: Request, count: int) -> tuple[Script, Sequence[bytes]]:
        if request.hardware.style not in (None, "modular"):
            raise UsageError("a generator has only --style modular", code="option-not-applicable")
        system = self._model.system()
        model = load(system)
        speech = let_speak(model.start(request.seed), count, request.until)
        return Script(system, model, speech.inputs), strings_said(speech.outputs)


def _string_name(number: int) -> str:
    return f"string {number + 1}"


def _covered(taken: int, count: int) -> str:
    return f"covered: {taken:,} of {count:,} transitions"


def _within(strings: Sequence[bytes], most_bytes: int) -> int:
    """How many strings it takes to pass this many bytes."""
    return bisect_left(list(accumulate(len(string) + 1 for string in strings)), most_bytes) + 1
