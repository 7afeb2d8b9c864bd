"""What an acceptor says of its stream, and the proof of its hardware."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random

from sesc.automata.hardware.manifest import AcceptorFacts
from sesc.automata.ir import Automaton
from sesc.automata.match_ends import match_ends
from sesc.automata.proving.flows import Sweep, checked_sweep
from sesc.automata.proving.induction import PatternProof
from sesc.automata.proving.machine import Machine
from sesc.automata.proving.reference import Rules
from sesc.automata.proving.silence import ended_by_silence
from sesc.automata.proving.strings import Progress, Strings
from sesc.automata.stimuli import sample_strings
from sesc.diagnostics import counted, listed
from sesc.verify.proving.flattening import Pipeline
from sesc.verify.proving.logic import FALSE, Word
from sesc.verify.proving.outcome import Deadline, OutOfTime, Undecided
from sesc.verify.proving.ports import SIDEBAND, Core, Owed, Scorer, StreamPorts, Suspect
from sesc.verify.proving.reading import mismatch
from sesc.verify.proving.replay import Inputs
from sesc.verify.proving.wrapper import never
from sesc_sim.hdl.manifest import Manifest
from sesc_sim.hdl.stream import Beat, string_beats

_SAMPLE_STRINGS = 64
_PATTERNS_NAMED = 10
_FIRST_SHARE = 0.1
_CHANCE_OF_EMPTY_END = 0.3


def _rules(automaton: Automaton, manifest: Manifest) -> Rules:
    facts = manifest.facts(AcceptorFacts)
    if (
        len(facts.patterns) != len(automaton.patterns)
        or tuple(facts.ids) != tuple(automaton.ids)
        or (facts.symbols or {}) != automaton.alphabet.codes
    ):
        raise mismatch(manifest, f"its patterns or symbols are not those of {automaton.name}")
    rules = Rules(
        facts.bytes, facts.match_ends, facts.match_stream, facts.silence or 0, bool(facts.flows)
    )
    widths = manifest.widths("input")
    if (
        (manifest.in_width, widths.get("s_axis_tkeep")) != (8 * rules.lanes, rules.lanes)
        or widths.get("s_axis_tlast") != (None if rules.silence else 1)
        or rules.silence < 0
        or (rules.flows and rules.silence)
        or widths.get("s_axis_tid") != (facts.flows and max(facts.flows - 1, 1).bit_length())
        or widths.get("s_axis_tid") != manifest.widths("output").get("m_axis_tid")
        or (rules.match_ends and rules.match_stream)
        or (manifest.out_width < len(facts.patterns) * _groups(rules) and not rules.match_stream)
    ):
        raise mismatch(manifest, "its bytes, patterns and framing do not fit its ports")
    return rules


def _groups(rules: Rules) -> int:
    return 2 + rules.lanes if rules.match_ends else 1


class AcceptorCore(Core):
    inputs_in_words = "every string"

    def __init__(self, automaton: Automaton, manifest: Manifest) -> None:
        self.name = automaton.name
        self.automaton = automaton
        self.rules = _rules(automaton, manifest)
        self._count = len(automaton.patterns)
        self._flows = manifest.facts(AcceptorFacts).flows or 1
        self._random = Random(0)

    @property
    def pause(self) -> int:
        return self.rules.silence

    def due(self, ports: StreamPorts, deadline: Deadline) -> int:
        logic = ports.logic
        if self.rules.silence:
            self._ends = ended_by_silence(ports, self.rules.silence, deadline)
        else:
            self._ends = logic.and_(ports.taken, ports.netlist.inputs["s_axis_tlast"][0])
        return logic.or_(self._ends, ports.taken if self.rules.marks else FALSE)

    def sideband(self, ports: StreamPorts) -> dict[str, Word]:
        passed = super().sideband(ports)
        return passed | {port: [self._ends] for port in passed if port == "m_axis_tlast"}

    def prove(self, ports: StreamPorts, answer: Word, deadline: Deadline) -> list[str]:
        count, rules = self._count, self.rules
        sweep = checked_sweep(ports, deadline) if rules.flows else None
        pipeline = Pipeline(ports.logic, ports.offered, ports.reset)
        bits = self.bits_by_pattern(ports, pipeline, sweep, answer, deadline)
        doubtful: dict[int, PatternProof] = {}
        checked, left = 0, list(range(count))
        # The first round keeps a hard pattern from starving the others.
        for part in (_FIRST_SHARE, 1.0):
            for number in [*left]:
                if not deadline.seconds:
                    break
                proof = doubtful.pop(number, None) or PatternProof(
                    Machine(ports, pipeline, bits[number], rules, sweep), self.automaton, number
                )
                try:
                    beats = proof.fault(
                        deadline.share(part if part < 1 else 1 / (len(doubtful) + 1))
                    )
                except OutOfTime:
                    doubtful[number] = proof
                    continue
                if beats is not None:
                    raise Suspect(self._named([number]), beats=[*self._sent(beats)])
                left.remove(number)
                checked += not proof.inductive
        if left:
            raise Undecided(f"{self._named(left)}; {OutOfTime()}")
        how = f", {checked:,} of them by model checking" if checked else ""
        beat = counted(rules.lanes, "byte")
        lines = [f"results: {counted(count, 'pattern')}, by induction over beats of {beat}{how}"]
        if rules.flows:
            lines.append("flows: each is cleared after a reset, and no other's beat disturbs it")
        return lines

    def bits_by_pattern(
        self,
        ports: StreamPorts,
        pipeline: Pipeline,
        sweep: Sweep | None,
        answer: Word,
        deadline: Deadline,
    ) -> list[Word]:
        """Each pattern's bits of the answer, as its `Reference` has them. The rest are proved."""
        used = self._count * _groups(self.rules)
        spare = ports.logic.any(answer[used:])
        never(ports, "that the spare bits of the answer are 0", spare, deadline)
        return [answer[number : used : self._count] for number in range(self._count)]

    def _named(self, places: Iterable[int]) -> str:
        numbers = [str(self.automaton.numbers[place]) for place in sorted(places)]
        if len(numbers) > _PATTERNS_NAMED:
            numbers[_PATTERNS_NAMED:] = [f"{len(numbers) - _PATTERNS_NAMED:,} more"]
        return f"the results of pattern{'s' * (len(numbers) > 1)} {listed(numbers)}"

    def _sent(self, beats: Sequence[Beat]) -> Iterator[Inputs]:
        for beat in beats:
            yield {f"s_axis_t{name}": value for name, value in beat._asdict().items()}
            yield from [{"s_axis_tvalid": 0}] * (self.rules.silence * beat.last)

    def _cut(self, string: bytes) -> list[Beat]:
        """A string's beats. Now and then one that fills them ends with an empty one."""
        rules, beats = self.rules, string_beats(string, self.rules.lanes)
        may_go_on = string and not (len(string) % rules.lanes or rules.match_ends or rules.silence)
        if may_go_on and self._random.random() < _CHANCE_OF_EMPTY_END:
            beats[-1:] = [beats[-1]._replace(last=0), Beat(0, last=1)]
        return beats

    def beats(self) -> Iterator[Inputs]:
        strings = sample_strings(self.automaton, _SAMPLE_STRINGS)
        random, flows = self._random, range(self._flows)
        if self.rules.marks:
            # Samples end to end have matches in every lane, and several in one beat.
            joined = self.rules.lanes + 2
            strings = [*strings, *(b"".join(random.choices(strings, k=joined)) for _ in strings)]
        if not self.rules.flows:
            while True:
                yield from self._sent(self._cut(random.choice(strings)))
        # Empty strings show what a reset has left, and then a few flows take turns.
        yield from self._sent([Beat(0, last=1, id=flow) for flow in (flows[-1], 0)])
        unsent: dict[int, list[Beat]] = {flow: [] for flow in (*flows[:3], *flows[-3:])}
        while True:
            beats = unsent[flow := random.choice(list(unsent))]
            beats += [] if beats else self._cut(random.choice(strings))
            yield from self._sent([beats.pop(0)._replace(id=flow)])

    def scorer(self) -> Scorer:
        strings = Strings(self.rules)

        def score(inputs: Inputs, taken: bool) -> Owed | None:
            sent = strings.follow(inputs, taken)
            if not (sent and (sent.ends or self.rules.match_ends)):
                return None
            ports = {f"m_axis_t{name}": inputs.get(f"s_axis_t{name}", 0) for name in SIDEBAND}
            ports["m_axis_tlast"] = int(sent.ends)
            if sent.fair:
                ports = {"m_axis_tdata": self._data(sent.string, sent.start, sent.ends), **ports}
            return Owed(ports, self.told(sent))

        return score

    def told(self, sent: Progress) -> str:
        flow = f" on flow {sent.flow}" if self.rules.flows else ""
        return self._quoted(sent.string) + flow + ("" if sent.ends else ", so far")

    def _data(self, string: bytes, start: int, ends: bool) -> int:
        """The answer to the beat that holds the bytes from `start` on."""
        bits = {(0, number) for number in self.automaton.results(string)} if ends else set()
        if self.rules.match_ends:
            # Only whether there is another byte can bear on a match that has ended before one.
            for at, number in match_ends(self.automaton, string if ends else string + b"\0"):
                if start <= at < len(string) or (ends and at == len(string)):
                    bits.add((2 + at - start if at < len(string) else 1, number))
        return sum(1 << group * self._count + number for group, number in bits)

    def _quoted(self, string: bytes) -> str:
        alphabet = self.automaton.alphabet
        if alphabet.is_text or not alphabet.name_of.keys() >= set(string):
            return repr(string)[1:]
        return repr(alphabet.decode(string))

    def spell(self, data: int) -> str:
        places = [place for place in range(self._count) if data >> place & 1]
        numbers = listed(str(self.automaton.numbers[place]) for place in places)
        return f"accepted by {numbers}" if places else "not accepted"
