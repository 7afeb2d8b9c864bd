"""An acceptor's meaning as logic: a register for each of its states."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from sesc.automata.alphabet import ANY
from sesc.automata.ir import Automaton, reachable
from sesc.automata.proving.activity import Activity
from sesc.verify.proving.logic import FALSE, TRUE, Logic, Word
from sesc.verify.proving.outcome import Undecided


class Rules(NamedTuple):
    """How strings travel. With `silence`, an idle cycle ends them. With `flows`, any beat may
    be short.
    """

    lanes: int
    match_ends: bool
    match_stream: bool
    silence: int
    flows: bool

    @property
    def marks(self) -> bool:
        """Whether each beat tells where matches end."""
        return self.match_ends or self.match_stream


class Step(NamedTuple):
    """One cycle. `ends` is a string's end, with or without a beat, and `forgets` drops a string."""

    taken: int
    ends: int
    data: Word
    keep: Word
    forgets: int = FALSE


class States(NamedTuple):
    """Those that bear on one pattern, and those of them that are `always` active."""

    every: list[int]
    always: set[int]

    @classmethod
    def of(cls, automaton: Automaton, number: int) -> "States":
        every = sorted(reachable(automaton.patterns[number].accepting, automaton.predecessors))
        return cls(every, {s for s in automaton.starts if automaton.successors[s].get(s) == ANY})


class Marks(NamedTuple):
    """By state, the bytes that show a match to have ended just before: any time, or if last."""

    always: dict[int, int]
    if_last: dict[int, int]


def marks_of(automaton: Automaton, number: int) -> Marks:
    accepting, past = automaton.patterns[number].accepting, automaton.past
    if past is None:
        return Marks(dict.fromkeys(accepting, ANY), {})
    useful = reachable(accepting, automaton.predecessors)
    certain = set(accepting & past)
    while doubted := {state for state in certain if _leaves(automaton, state, certain)}:
        certain -= doubted
    marks = Marks({}, {})
    for source, target, symbols in automaton.transitions:
        if source not in past and target in past and target in useful:
            if target not in certain and not useful.isdisjoint(automaton.successors[target]):
                raise Undecided("the ends of matches that show only some bytes later")
            kind = marks.always if target in certain else marks.if_last
            kind[source] = kind.get(source, 0) | symbols
    return marks


def _leaves(automaton: Automaton, state: int, states: Collection[int]) -> bool:
    staying = 0
    for target, symbols in automaton.successors[state].items():
        staying |= symbols if target in states else 0
    return staying != ANY


class Reference:
    """One pattern. `answer` has a bit for each group of m_axis_tdata.

    In a stream of matches, the first bit is not the result but a match that only the string's end
    shows, before its last byte. The register `late` keeps that, in case no byte comes with the end.

    `broken` is a register that tells that the sender has broken the rules, and `closed` one that
    tells that a short beat must be followed by silence. Sets of states are as in `Activity`.
    """

    def __init__(
        self,
        logic: Logic,
        automaton: Automaton,
        number: int,
        states: States,
        rules: Rules,
        step: Step,
        usual: Sequence[int],
    ) -> None:
        self._logic, self._rules, self._step = logic, rules, step
        starts, accepting = automaton.starts, automaton.patterns[number].accepting
        self._registers = [
            TRUE if s in states.always else logic.register(int(s in starts)) for s in states.every
        ]
        activity = Activity(logic, automaton, states.every, self._registers, step.data, usual)
        self._among, self._starts = activity.among, activity.set_of(starts & {*states.every})
        self._kept = kept = [logic.and_(step.taken, bit) for bit in step.keep]
        self.answer = [self._at_the_end(activity.set_of(accepting))]
        self.late = FALSE
        if rules.marks:
            present = activity.set_of(accepting - (automaton.past or frozenset()))
            marks = marks_of(automaton, number)
            lanes = [[activity.leaving(kind, n) for kind in marks] for n in range(rules.lanes)]
            first = self._late_match(lanes) if rules.match_stream else self.answer[0]
            self.answer = [logic.and_(step.ends, bit) for bit in (first, self._at_the_end(present))]
            for (found, if_last), here, onward in zip(lanes, kept, [*kept[1:], FALSE], strict=True):
                if rules.match_ends:
                    found = logic.or_(found, logic.all([if_last, step.ends, onward ^ 1]))
                self.answer.append(logic.and_(here, found))
        self.closed, self.broken = FALSE, logic.register()
        self.unlawful = logic.or_(self.broken, self._breach(rules, step))
        logic.update([self.broken], [self.unlawful])

    def now(self, members: int) -> int:
        """Whether any of these states is active."""
        return self._among(members, 0)

    def next(self, members: int) -> int:
        """The same, after this cycle."""
        logic, rules, step = self._logic, self._rules, self._step
        if rules.silence or rules.flows:
            moved = self._at_the_end(members)
        else:
            moved = logic.mux(step.taken, self._among(members, rules.lanes), self.now(members))
        return logic.mux(logic.or_(step.ends, step.forgets), int(members & self._starts > 0), moved)

    def feed_registers(self) -> None:
        """Give each state its next value. Induction has no need of those, and they are large."""
        for at, register in enumerate(self._registers):
            if register != TRUE:
                self._logic.update([register], [self.next(1 << at)])

    def _late_match(self, lanes: Sequence[Word]) -> int:
        logic, step = self._logic, self._step
        self.late = late = logic.register()
        for (always, if_last), is_kept in zip(lanes, self._kept, strict=True):
            late = logic.mux(is_kept, logic.and_(if_last, always ^ 1), late)
        logic.update([self.late], [late], reset=logic.or_(step.ends, step.forgets))
        return late

    def _at_the_end(self, members: int) -> int:
        found = self.now(members)
        for lanes, is_kept in enumerate(self._kept, 1):
            found = self._logic.mux(is_kept, self._among(members, lanes), found)
        return found

    def _breach(self, rules: Rules, step: Step) -> int:
        logic, keep = self._logic, step.keep
        faults = [logic.and_(low ^ 1, high) for low, high in pairwise(keep)]
        if rules.silence:
            self.closed = logic.register()
            logic.update([self.closed], [keep[-1] ^ 1], step.taken, step.ends)
            faults.append(self.closed)
        elif not rules.flows:
            faults.append(logic.and_(keep[-1] ^ 1, step.ends ^ 1))
        if rules.match_ends and not rules.silence:
            begun = logic.register()
            logic.update([begun], [TRUE], self._kept[0], logic.or_(step.ends, step.forgets))
            faults.append(logic.all([begun, step.ends, keep[0] ^ 1]))
        return logic.and_(step.taken, logic.any(faults))
