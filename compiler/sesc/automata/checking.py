"""An acceptor's strings and answers as the beats of its fused hardware."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from sesc.automata.hardware.manifest import AcceptorFacts
from sesc.automata.ir import LAST_ID
from sesc.diagnostics import listed
from sesc_sim.hdl.manifest import Manifest
from sesc_sim.hdl.stream import Beat, Hardware, Transaction, string_beats

_OFFSET_BITS = 64
_END_OF_STRING = LAST_ID + 1
_MOST_FLOWS_AT_ONCE = 3


class Reading(NamedTuple):
    """The patterns that accept a string, and (offset, pattern) for each end of a match."""

    patterns: list[int]
    ends: Sequence[tuple[int, int]] = ()


class _Step(NamedTuple):
    """A beat, and the answers that are due once it is in."""

    beat: Beat
    answers: list[Beat]


def run_strings(design: Hardware, strings: Sequence[bytes]) -> list[Reading]:
    from sesc_sim.hdl.batch import run_transactions

    layout = Layout(design.manifest)
    given = run_transactions(design, layout.questions(strings), independent=True)
    return list(map(layout.read, given, map(len, strings)))


class Layout:
    """Where a design puts things in m_axis_tdata: groups of a bit a pattern, or a stream of ids.

    Group 0 is the results. With match ends, group 1 is the matches that end with the string, and
    group 2 + n those that end just before the byte in lane n.
    """

    def __init__(self, manifest: Manifest) -> None:
        self._facts = facts = manifest.facts(AcceptorFacts)
        self._lanes, self._count = facts.bytes, len(facts.patterns)
        self._ids = facts.ids or range(self._count)
        self._places = {number: place for place, number in enumerate(self._ids)}
        self._user_bits, self._random = manifest.widths().get("s_axis_tuser", 0), Random(0)
        self.with_ends = facts.match_ends or facts.match_stream

    def questions(self, strings: Sequence[bytes]) -> list[Transaction]:
        """Each string in whole beats, with blanks for its answers."""
        return [
            self._joined(self._steps(string_beats(string, self._lanes), len(string), Reading([])))
            for string in strings
        ]

    def trials(self, strings: Sequence[bytes], readings: Sequence[Reading]) -> list[Transaction]:
        """Each string with its answers: cut in any way allowed, among others if there are flows."""
        random, flows = self._random, range(self._facts.flows or 1)
        made = []
        for number in range(len(strings)):
            count = random.randint(1, min(len(flows), _MOST_FLOWS_AT_ONCE))
            chosen = [number, *random.choices(range(len(strings)), k=count - 1)]
            lanes = [
                self._on_flow(strings[each], readings[each], flow)
                for each, flow in zip(chosen, random.sample(flows, count), strict=True)
            ]
            steps, note = lanes[0], ""
            if count > 1:
                turns = [iter(each) for each in lanes]
                order = [turn for turn, each in zip(turns, lanes, strict=True) for _ in each]
                steps = [next(turn) for turn in random.sample(order, len(order))]
                others = " and ".join(repr(strings[each]) for each in chosen[1:])
                note = f"on flow {lanes[0][0].beat.id}, interleaved with {others}"
            made.append(self._joined(steps)._replace(note=note))
        return made

    def read(self, answers: Sequence[Beat], length: int) -> Reading:
        if self._facts.match_stream:
            found = (divmod(answer.data, 1 << _OFFSET_BITS) for answer in answers[:-1])
            return Reading([], sorted((offset, self._places[number]) for number, offset in found))
        patterns, ends = [], []
        for beat, answer in enumerate(answers):
            for bit in _set_bits(answer.data):
                group, number = divmod(bit, self._count)
                if group:
                    offset = length if group == 1 else beat * self._lanes + group - 2
                    ends.append((offset, number))
                else:
                    patterns.append(number)
        return Reading(patterns, sorted(ends))

    def spell(self, beat: Beat) -> str:
        """What one output beat says."""
        if self._facts.match_stream:
            number, offset = divmod(beat.data, 1 << _OFFSET_BITS)
            said = f"{'the end' if number == _END_OF_STRING else f'pattern {number}'} at {offset}"
        elif self.with_ends or beat.data >> self._count:
            said = numbered("bit", _set_bits(beat.data))
        else:
            said = numbered("pattern", [self._ids[place] for place in _set_bits(beat.data)])
        return f"{said} on flow {beat.id}" if self._facts.flows else said

    def _on_flow(self, string: bytes, reading: Reading, flow: int) -> list[_Step]:
        user = self._random.getrandbits(self._user_bits)
        steps = self._steps(self._cut(string), len(string), reading)
        if not (flow or user):
            return steps
        return [
            _Step(beat._replace(id=flow, user=user), [x._replace(id=flow, user=user) for x in owed])
            for beat, owed in steps
        ]

    def _cut(self, string: bytes) -> list[Beat]:
        """A string's beats, with junk in the lanes that are not kept."""
        facts, lanes, random = self._facts, self._lanes, self._random
        beats = string_beats(string, lanes)
        if facts.flows and not facts.match_ends:
            beats, at = [], 0
            while at < len(string) or not beats:
                part = string[at : at + random.choice([lanes, random.randint(0, lanes)])]
                at += len(part)
                beats.append(string_beats(part, lanes)[0]._replace(last=int(at == len(string))))
        may_go_on = facts.flows or beats[-1].keep.bit_length() == lanes
        if may_go_on and not (facts.match_ends or facts.silence) and random.random() < 0.2:
            beats[-1:] = [beats[-1]._replace(last=0), Beat(0, last=1)]
        for at in range(len(beats)) if facts.flows else [-1]:
            if spare := lanes - (kept := beats[at].keep.bit_length()):
                junk = random.getrandbits(8 * spare) << 8 * kept
                beats[at] = beats[at]._replace(data=beats[at].data | junk)
        return beats

    def _steps(self, beats: Sequence[Beat], length: int, reading: Reading) -> list[_Step]:
        steps = [_Step(beat, []) for beat in beats]
        results = sum(1 << place for place in reading.patterns)
        if self._facts.match_stream:
            steps[-1].answers.extend(
                Beat(self._ids[place] << _OFFSET_BITS | offset) for offset, place in reading.ends
            )
            steps[-1].answers.append(Beat(_END_OF_STRING << _OFFSET_BITS | length, last=1))
        elif self._facts.match_ends:
            words = [0] * (len(beats) + bool(self._facts.silence))
            words[-1] = results
            for offset, place in reading.ends:
                beat, lane = (-1, -1) if offset == length else divmod(offset, self._lanes)
                words[beat] |= 1 << (2 + lane) * self._count + place
            for at, word in enumerate(words):
                last = int(at == len(words) - 1)
                steps[min(at, len(steps) - 1)].answers.append(Beat(word, last=last))
        else:
            steps[-1].answers.append(Beat(results, last=1))
        return steps

    def _joined(self, steps: Sequence[_Step]) -> Transaction:
        answers = [answer for step in steps for answer in step.answers]
        made = Transaction([step.beat for step in steps], answers, self._facts.silence or 0)
        if not self._facts.match_stream:
            return made
        # Matches that end together come in no stated order, and the end comes after them all.
        ranks = [answer.data % (1 << _OFFSET_BITS) + answer.last for answer in answers]
        return made._replace(ranks=ranks)


def numbered(noun: str, numbers: Sequence[int]) -> str:
    plural = "s" * (len(numbers) > 1)
    return f"{noun}{plural} {listed(map(str, numbers))}" if numbers else f"no {noun}"


def _set_bits(word: int) -> list[int]:
    bits = []
    while word:
        bits.append((word & -word).bit_length() - 1)
        word &= word - 1
    return bits
