"""Tests of the bytes that have just gone by. All patterns share them."""

from functools import partial

from sesc.automata.alphabet import ANY, Alphabet
from sesc.automata.hardware.decoding import decode, set_name
from sesc.automata.hardware.plan import NARROW
from sesc.automata.hardware.signals import History, Signal
from sesc.automata.text.writer import describe
from sesc.rtl.netlist import LUT_INPUTS, Net

Word = tuple[int, ...]
"""A set of symbols for each byte."""

# From this length on, one set repeated takes fewer flip-flops as a counter.
COUNTED_RUN = 48


class Words:
    """With `counting`, a long run of one set is counted and not remembered byte by byte.

    If `stale`, a test may see the bytes of an earlier string, unless `begun` is asked too.
    """

    def __init__(self, history: History, alphabet: Alphabet, counting: bool) -> None:
        self._history, self._alphabet, self.counting = history, alphabet, counting
        self._c = history.circuit
        # A wide beat has much history, and clearing it all would limit the clock.
        self.stale = history.lanes > NARROW and not history.feed.ragged
        self._signals: dict[Word, Signal] = {}

    def test(self, symbols: int, position: int) -> Net:
        """Whether the string has a byte at a position, and it is in a set."""
        return self._signal((symbols,)).at(position)

    def begun(self, position: int) -> Net:
        """Whether the string has a byte at a position."""
        return self.test(ANY, position - (position % self._history.lanes if self.stale else 0))

    def ends(self, word: Word, position: int) -> Net:
        """Whether the bytes up to a position spell a word. Those of ANY need not exist."""
        if word.count(ANY) == len(word) and not self.is_counted(word):
            return self._c.net(1)
        return self._signal(word).at(position)

    def parts(self, word: Word, position: int) -> list[Net]:
        """`ends`, as at most a LUT's worth of tests. Equal parts, as in a run, are one signal."""
        size = 1
        while size * LUT_INPUTS < len(word):
            size *= LUT_INPUTS
        ends = range(len(word), 0, -size)
        return [self.ends(word[max(e - size, 0) : e], position - len(word) + e) for e in ends]

    def is_counted(self, word: Word) -> bool:
        return self.counting and word.count(word[0]) == len(word) >= COUNTED_RUN

    def _signal(self, word: Word) -> Signal:
        if word not in self._signals:
            history, first = self._history, set_name(word[0], self._alphabet)
            if len(word) == 1:
                note = describe(word[0], self._alphabet)
                signal = Signal(history, f"is_{first}", partial(self._decoded, *word), note=note)
            elif self.is_counted(word):
                signal = self._counted(f"{first}_times{len(word)}", word[0], len(word))
            else:
                uniform = word.count(word[0]) == len(word)
                name = f"{first}_times{len(word)}" if uniform else self._spelling(word)
                signal = Signal(history, name, lambda at: self._c.all(self.parts(word, at)))
            if self.stale and word != (ANY,):
                signal.initial = None
            self._signals[word] = signal
        return self._signals[word]

    def _spelling(self, word: Word) -> str:
        return "_".join(["read", *(set_name(s, self._alphabet) for s in word[:LUT_INPUTS])])

    def _decoded(self, symbols: int, lane: int) -> Net:
        c, feed = self._c, self._history.feed
        net = decode(c, feed.bytes[lane], symbols)
        return c.update(c.register(None), net) if feed.lead and symbols != ANY else net

    def _counted(self, name: str, symbols: int, length: int) -> Signal:
        c, lanes = self._c, self._history.lanes

        def counted_on() -> Net:
            more = c.narrow(c.add(count, lanes), 0, length)
            run = c.mux(c.at_most(length - lanes, count), length, more)
            for lane in range(lanes):
                run = c.mux(self.test(symbols, lane), run, lanes - 1 - lane)
            return run

        def long_enough(lane: int) -> Net:
            unbroken = (self.test(symbols, at) for at in range(lane + 1))
            return c.all([c.at_most(length - lane - 1, count), *unbroken])

        count = self._history.register(f"{name}_so_far", counted_on, high=length)
        return Signal(self._history, name, long_enough)
