"""Proves one pattern's bits of the answer, by induction over beats.

The claim is that, from the present state on, the hardware and the model would answer alike to each
of a few suffixes. It must be true of any right design, however that encodes its state, and it is
nearly always inductive. A beat that shows otherwise makes one more suffix; if that goes on for
long, ABC's model checker takes over.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from sesc.automata.ir import Automaton
from sesc.automata.proving.machine import SILENCE, Machine
from sesc.automata.proving.reference import Reference, States, marks_of
from sesc.automata.proving.sets import companions, places
from sesc.automata.proving.suffixes import Suffix, lengthened, telling_suffixes
from sesc.verify.proving import words
from sesc.verify.proving.logic import FALSE
from sesc.verify.proving.outcome import Deadline
from sesc.verify.proving.safety import reach
from sesc.verify.proving.sat import Solver
from sesc_sim.hdl.stream import Beat, string_beats

_SUFFIXES_A_STATE = 4
_MOST_REPAIRS = 40
_CLAIMS_AT_ONCE = 64


class _Claim(NamedTuple):
    """A suffix for a group of the answer, and whether it is answered wrongly after this step."""

    group: int
    suffix: Suffix
    lapse: int


class PatternProof:
    """A proof that runs out of time can be asked again, and goes on from where it was."""

    def __init__(self, machine: Machine, automaton: Automaton, number: int) -> None:
        self._machine, self._automaton, self._number = machine, automaton, number
        logic, rules, step = machine.logic, machine.rules, machine.step
        self._logic, self._states = logic, States.of(automaton, number)
        self._unclaimed = deque(self._suffixes())
        usual = [suffix.states for _, suffix in self._unclaimed]
        self._model = model = Reference(logic, automaton, number, self._states, rules, step, usual)
        due = logic.or_(step.ends, step.taken if rules.marks else FALSE)
        wrong = words.equal(logic, machine.answer, model.answer) ^ 1
        self._wrong = logic.all([due, model.unlawful ^ 1, machine.impossible ^ 1, wrong])
        self._at_first, self._after_step = map(logic.substitution, (logic.initial, logic.following))
        self._start, self._solver = Solver(logic, Deadline(0)), Solver(logic, Deadline(0))
        self._unproved: list[_Claim] = []
        self._lapses: dict[int, bytes] = {}
        self._repairs = 0
        self.inductive = True

    def fault(self, deadline: Deadline) -> list[Beat] | None:
        """Beats that get a wrong answer, or None if it is proved that there are none."""
        self.inductive = self.inductive and self._by_induction(deadline)
        return None if self.inductive else self._by_model_checking(deadline)

    def _by_induction(self, deadline: Deadline) -> bool:
        solver, step = self._solver, self._machine.step
        solver.deadline = self._start.deadline = deadline
        most = _MOST_REPAIRS + len(self._states.every)
        while self._unclaimed or self._unproved:
            deadline.check()
            if self._unclaimed:
                if not self._claim(*self._unclaimed[0]):
                    return False
                self._unclaimed.popleft()
                continue
            batch = self._unproved[:_CLAIMS_AT_ONCE]
            if not solver.possible(self._logic.any(claim.lapse for claim in batch)):
                for claim in batch:
                    solver.require(claim.lapse ^ 1)
                del self._unproved[:_CLAIMS_AT_ONCE]
                continue
            group, suffix, _ = next(claim for claim in batch if solver.number([claim.lapse]))
            if self._rules_out_the_state():
                continue
            self._repairs += 1
            if self._machine.rules.match_stream and not group:
                return False
            if self._repairs > most or solver.number([step.taken, step.ends]) != 1:
                return False
            beat = solver.number(step.data).to_bytes(len(step.keep), "little")
            text = beat[: solver.number(step.keep).bit_count()]
            longer = lengthened(self._automaton, self._states.every, text, suffix)
            self._unclaimed.append((group, longer))
        return not solver.possible(self._wrong)

    def _rules_out_the_state(self) -> bool:
        """Tell the solver if its solution has states that are never active together.

        Hardware may count on that, as when gaps share a timer.
        """
        bits = [self._model.now(1 << at) for at in range(len(self._states.every))]
        active = self._solver.number(bits)
        for at in places(active):
            if active & ~self._companions[at]:
                for other in places(~self._companions[at] % (1 << len(bits))):
                    self._solver.require(bits[at] ^ 1, bits[other] ^ 1)
                return True
        return False

    @cached_property
    def _companions(self) -> list[int]:
        return companions(self._automaton, self._states.every)

    def _claim(self, group: int, suffix: Suffix) -> bool:
        """Assume that both sides answer a suffix alike. False if they do not even at the start."""
        logic, model, later = self._logic, self._model, self._after_step.at
        said = self._answer_to(suffix.text, group)
        closed = model.closed if suffix.text else FALSE
        matters = logic.any([model.broken, self._machine.unready, closed]) ^ 1
        if self._machine.rules.match_stream and not group:
            now, then = model.late, later(model.late)
        else:
            now, then = model.now(suffix.states), model.next(suffix.states)
        lapse = logic.and_(matters, logic.xor(said, now))
        self._lapses[lapse] = suffix.text
        if self._start.possible(self._at_first.at(lapse)):
            return False
        self._solver.require(lapse ^ 1)
        differs = logic.xor(later(said), then)
        self._unproved.append(_Claim(group, suffix, logic.and_(later(matters), differs)))
        return True

    def _by_model_checking(self, deadline: Deadline) -> list[Beat] | None:
        logic, machine = self._logic, self._machine
        self._model.feed_registers()
        watched = [self._wrong, *self._lapses]
        if (trace := reach(logic, logic.any(watched), deadline)) is None:
            return None
        beats, run, flow = machine.replayed(trace, watched)
        for lapse, text in self._lapses.items():
            if run.value(lapse):
                return beats + [
                    x._replace(id=flow) for x in string_beats(text, machine.rules.lanes)
                ]
        return machine.with_this_cycle(beats, run) or [Beat(0)]

    def _suffixes(self) -> Iterator[tuple[int, Suffix]]:
        """Each with the group of the answer that it is for; marks count as group 2."""
        automaton, (states, always_active) = self._automaton, self._states
        accepting = automaton.patterns[self._number].accepting
        goals: list[tuple[int, frozenset[int] | dict[int, int]]] = [(0, accepting)]
        if self._machine.rules.match_stream:
            goals.clear()
            yield 0, Suffix(b"", 0)
        if self._machine.rules.marks:
            always, if_last = marks_of(automaton, self._number)
            either = {s: always.get(s, 0) | if_last.get(s, 0) for s in (*always, *if_last)}
            goals += (1, accepting - (automaton.past or frozenset())), (2, either)
            goals += [(3, always)] * bool(if_last)
        most = _SUFFIXES_A_STATE * len(states)
        for group, goal in goals:
            for suffix in telling_suffixes(automaton, states, always_active, goal, most):
                yield group, suffix

    def _answer_to(self, text: bytes, group: int) -> int:
        """What the hardware would say to these bytes, as logic on its present state.

        Groups 0 and 1 are read when the string ends. Group 2 is the mark before the last byte, and
        group 3 is that mark if another byte follows.
        """
        rules, says = self._machine.rules, self._machine.says
        beats = string_beats(text + b"\0" * (group == 3), rules.lanes)
        whole = [*(beats if text else ()), SILENCE] if rules.silence else beats
        if group < 2:
            return says(whole, group)
        beat, lane = divmod(len(text) - 1, rules.lanes)
        mark = says(beats[: beat + 1], 2 + lane)
        return self._logic.or_(mark, says(whole, 0)) if rules.match_stream and group == 2 else mark
