"""One pattern's hardware with its pipeline taken out, and what it would say to given beats."""

from collections.abc import Sequence
from functools import cache

from sesc.automata.proving.flows import Sweep
from sesc.automata.proving.reference import Rules, Step
from sesc.verify.proving import words
from sesc.verify.proving.flattening import Flattening, Pipeline
from sesc.verify.proving.logic import FALSE, TRUE, VARIABLE, Run, Unrolling, Word
from sesc.verify.proving.ports import StreamPorts
from sesc.verify.proving.safety import Trace
from sesc_sim.hdl.stream import Beat

SILENCE = Beat(0, last=-1)
"""The idle cycle that ends a string."""


class Machine:
    """`step` is what happens to one flow, any one. Nothing is claimed while that is `unready`.

    With silence, `ports.free` counts the idle cycles left, and may hold anything here.
    """

    def __init__(
        self,
        ports: StreamPorts,
        pipeline: Pipeline,
        answer: Word,
        rules: Rules,
        sweep: Sweep | None,
    ) -> None:
        sweeping = [sweep.going, *sweep.turn] if sweep else []
        flat = Flattening(pipeline, [ports.room, *ports.free, *sweeping])
        self.rules, self.logic = rules, flat.logic
        logic, inputs = flat.logic, ports.netlist.inputs
        self.answer = flat.word(answer, ports.core_cycles)
        data, keep, self._last, self._id = (
            flat.word(inputs.get(f"s_axis_t{name}", [])) for name in ("data", "keep", "last", "id")
        )
        self._taken, *self._handshake = flat.word([ports.taken, ports.offered, ports.room])
        self._patience, self._flow = flat.word(ports.free), flat.word(ports.netlist.flow)
        taken = logic.and_(self._taken, words.equal(logic, self._id, self._flow))
        if rules.silence:
            ends = logic.and_(self._handshake[0] ^ 1, words.is_value(logic, self._patience, 1))
        else:
            ends = logic.and_(taken, self._last[0])
        self.step, self.unready, self.impossible = Step(taken, ends, data, keep), FALSE, FALSE
        if sweep:
            self._allow_for(*flat.word(sweeping))
        self._meeting, self._after = cache(self._meet), cache(self._pass)

    def _allow_for(self, going: int, *turn: int) -> None:
        """`impossible` is true from when the sweep does what it was proved not to."""
        logic = self.logic
        forgets = logic.and_(going, words.equal(logic, turn, self._flow))
        cleared, astray = logic.registers(2)
        logic.update([cleared], [TRUE], forgets)
        self.impossible = logic.or_(astray, logic.and_(self._taken, logic.or_(going, cleared ^ 1)))
        logic.update([astray], [self.impossible])
        self.step, self.unready = (
            self.step._replace(forgets=forgets),
            logic.or_(astray, cleared ^ 1),
        )

    def says(self, beats: Sequence[Beat], bit: int) -> int:
        """A bit of the answer to the last of these beats, as logic on the present state."""
        return self.after(beats[:-1], self._meeting(beats[-1]).at(self.answer[bit]))

    def after(self, beats: Sequence[Beat], literal: int) -> int:
        """What some logic on the state would be after these beats."""
        # From the last beat back, since suffixes share their ends, and read little of the state.
        for beat in reversed(beats):
            literal = self._after(beat).at(literal)
        return literal

    def replayed(self, trace: Trace, watched: Word) -> tuple[list[Beat], Run, int]:
        """The beats of a trace but its last cycle's, a run that is at that cycle, and the flow."""
        step, beats = self.step, list[Beat]()
        ports = [self._taken, step.ends, step.forgets, *step.data, *step.keep, *self._last]
        run = Run(self.logic, [*watched, *ports, *self._id, *self._flow])
        run.step(trace[0])
        for inputs in trace[1:]:
            beats = [] if run.value(step.forgets) else self.with_this_cycle(beats, run)
            run.step(inputs)
        return beats, run, run.number(self._flow)

    def with_this_cycle(self, beats: list[Beat], run: Run) -> list[Beat]:
        if run.value(self._taken):
            data, keep, last = map(run.number, (self.step.data, self.step.keep, self._last))
            return [*beats, Beat(data, keep, last, id=run.number(self._id))]
        if run.value(self.step.ends) and beats:
            return [*beats[:-1], beats[-1]._replace(last=1)]
        return beats

    def _meet(self, beat: Beat) -> Unrolling:
        """Logic as it is when a beat of the flow comes. Any other input is 0."""
        logic, silent = self.logic, beat == SILENCE
        values = {a >> 1: b ^ a & 1 for a, b in zip(self._id, self._flow, strict=True)}
        for word, number in (
            (self.step.data, beat.data),
            (self.step.keep, beat.keep),
            (self._last, beat.last),
            (self._handshake, 0 if silent else 3),
            (self._patience, int(silent)),
        ):
            values |= {b >> 1: (number >> at ^ b) & 1 for at, b in enumerate(word) if b > TRUE}

        def given(node: int, _: int) -> int | None:
            if logic.left[node] != VARIABLE:
                return None
            return 2 * node if node in logic.following else values.get(node, FALSE)

        return Unrolling(logic, logic, given)

    def _pass(self, beat: Beat) -> Unrolling:
        following, meeting = self.logic.following, self._meeting(beat)

        def following_value(node: int, _: int) -> int | None:
            return meeting.at(following[node]) if node in following else None

        return Unrolling(self.logic, self.logic, following_value)
