"""The logic that tells which states are active after each byte of a beat."""

from collections.abc import Iterable
from functools import partial
from itertools import groupby

from sesc.automata.alphabet import ANY
from sesc.automata.hardware.gaps import GapLogic, without_gaps
from sesc.automata.hardware.loops import MOST_LOOP_STATES, PrefixNetwork, Step, loops_of
from sesc.automata.hardware.offsets import fixed_offsets, possible_lanes
from sesc.automata.hardware.plan import LONG_RUN, NARROW, Term, plan
from sesc.automata.hardware.signals import EVERY_LANE, History, Signal
from sesc.automata.hardware.words import Words
from sesc.automata.ir import Automaton
from sesc.rtl.netlist import Net


class Matcher:
    """Ask about accepting states, then finish the history.

    If `pipelined`, as little logic as possible is left inside loops.
    """

    def __init__(self, history: History, automaton: Automaton, pipelined: bool) -> None:
        self._history, self._c = history, history.circuit
        lanes, ragged = history.lanes, history.feed.ragged
        loops = loops_of(automaton) if pipelined and lanes > 1 else []
        looping = {state: loop for loop in loops if len(loop) <= MOST_LOOP_STATES for state in loop}
        self._possible = None if ragged else possible_lanes(automaton, lanes)
        # Counters and timers feed back, and take a whole beat at a time.
        counting = lanes == 1 or (lanes <= NARROW and not pipelined and not ragged)
        offsets = fixed_offsets(automaton) if counting else {}
        self._automaton, self._gaps = without_gaps(automaton, spared=looping)
        self._words = Words(history, automaton.alphabet, counting)
        self._gap_logic = GapLogic(history, self._words, self._gaps, offsets)
        punctual = {*automaton.accepted, *self._gaps, *looping}
        self._plan = plan(self._automaton, lanes, punctual, lagging=not ragged)
        self._loops, self._pipelined = looping, pipelined
        self._networks: dict[int, PrefixNetwork] = {}
        self._signals: dict[int, Signal] = {}
        self._delay_lines: dict[int, Signal] = {}

    def any_active(self, states: Iterable[int], position: int) -> Net:
        """Whether some of these states is active just after the byte at a position."""
        return self._c.any(self._active(state, position) for state in sorted(states))

    def any_at_last_byte(self, states: Iterable[int]) -> Net:
        """The same, after the last byte that this beat holds."""
        every = sorted(states)
        if not self._plan.always.isdisjoint(every):
            return self._c.net(1)
        quick = {state: logic for state in every if (logic := self._signal(state).after_beat)}
        rest = partial(self.any_active, [state for state in every if state not in quick])
        return self._c.any(
            [*(logic() for logic in quick.values()), self._history.at_last_byte(rest)]
        )

    def _active(self, state: int, position: int) -> Net:
        return self._c.net(1) if state in self._plan.always else self._signal(state).at(position)

    def _signal(self, state: int) -> Signal:
        if state not in self._signals:
            automaton = self._automaton
            signal = Signal(
                self._history,
                automaton.states[state],
                partial(self._entry if state not in self._loops else self._through_loop, state),
                self._possible[state] if self._possible else EVERY_LANE,
                self._plan.lag.get(state, 0),
                state in automaton.starts,
            )
            if state in self._gaps:
                signal = self._gap_logic.open(state, signal)
            elif automaton.successors[state] == {state: ANY}:
                signal.after_beat = partial(self._ever_entered, state)
            elif [*automaton.successors[state]] == [state] and 1 < self._history.lanes <= NARROW:
                signal.after_beat = partial(self._entered_and_stayed, state)
            elif state in self._loops and self._history.feed.ragged:
                signal.after_beat = partial(signal.at, self._history.lanes - 1)
            self._signals[state] = signal
        return self._signals[state]

    def _entry(self, state: int, position: int, but_from: Iterable[int] = ()) -> Net:
        terms = self._plan.terms.get(state, ())
        return self._c.any(
            self._way(term, position) for term in terms if term.source not in but_from
        )

    def _way(self, term: Term, position: int, also: Net | None = None) -> Net:
        """With `also`, that and the bytes are one test, which like ways can share."""
        source, run = term
        before, words = position - len(run), self._words
        pieces = [tuple(piece) for _, piece in groupby(run)]
        counted, always = words.is_counted(pieces[0]), source in self._plan.always
        earlier = (self._long_ago if counted and not always else self._active)(source, before)
        if not earlier.high:
            return earlier
        # A state that is always active does not know when the string began. A byte's test does.
        blind = always and not counted and (run[0] == ANY or words.stale)
        tests = [words.begun(before + 1)] if blind else []
        if self._history.lanes > NARROW:
            return self._c.all([earlier, *tests, *words.parts(run, position)])
        for piece in pieces:
            for part in [piece] if len(piece) >= LONG_RUN else [piece[:1]] * len(piece):
                before += len(part)
                tests.append(words.ends(part, before))
        return self._c.all([earlier, *([self._c.all([*tests, also])] if also else tests)])

    def _long_ago(self, state: int, position: int) -> Net:
        """A state from a shift register that is never cleared, so LUTs or RAM can hold it.

        The counter of the run that follows shows that its bit belongs to this string.
        """
        if state not in self._delay_lines:
            name = f"before_{self._automaton.states[state]}"
            self._delay_lines[state] = Signal(
                self._history, name, lambda at: self._active(state, at - 1), initial=None
            )
        return self._delay_lines[state].at(position + 1)

    def _ever_entered(self, state: int) -> Net:
        """A state that is never left needs no value between its lanes."""
        c, signal = self._c, self._signals[state]
        kept = enumerate(self._history.feed.kept)
        entries = [c.all([self._entry(state, n, [state]), k]) for n, k in kept]
        # As a gate of their own, the entries are outside the loop, and so can be pipelined.
        return c.any([signal.at(-1), *([c.any(entries)] if self._pipelined else entries)])

    def _entered_and_stayed(self, state: int) -> Net:
        """Nor does a loop that leads nowhere, as at the end of a number."""
        c, last = self._c, self._history.feed.last_lane
        kept = [c.not_(c.below(last, lane - 1)) for lane in range(self._history.lanes)]
        symbols = self._automaton.successors[state][state]
        terms = [term for term in self._plan.terms[state] if term.source != state]
        ways, stays = [], c.net(1)
        for lane in reversed(range(len(kept))):
            ways += [self._way(term, lane, c.all([kept[lane], stays])) for term in terms]
            stays = c.all([c.any([self._words.test(symbols, lane), c.not_(kept[lane])]), stays])
        return c.any([c.any(ways), c.all([self._signals[state].at(-1), stays])])

    def _through_loop(self, state: int, lane: int) -> Net:
        loop = self._loops[state]
        if loop[0] not in self._networks:
            before = partial(self._active, position=-1)
            self._networks[loop[0]] = PrefixNetwork(
                self._c, loop, partial(self._step, loop), before
            )
        return self._networks[loop[0]].active(state, lane)

    def _step(self, loop: list[int], lane: int) -> Step:
        """What one byte does to a loop. Where beats may be short, an empty lane does nothing."""
        c, feed = self._c, self._history.feed
        kept = feed.kept[lane] if feed.ragged else c.net(1)
        passes = {}
        for state in loop:
            ways = self._automaton.predecessors[state].items()
            inward = {s: c.all([self._words.test(on, lane), kept]) for s, on in ways if s in loop}
            if not kept.low:
                inward[state] = c.any([inward.get(state, 0), c.not_(kept)])
            passes[state] = inward
        return Step({s: c.all([self._entry(s, lane, loop), kept]) for s in loop}, passes)
