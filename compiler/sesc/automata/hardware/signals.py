"""Bits that have a value at each byte of a string.

A position counts bytes from the first of the present beat, so those of earlier beats are negative.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from sesc.automata.hardware.framing import Feed
from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Net

EVERY_LANE = -1


class History:
    """The registers in which a string's earlier beats are remembered."""

    def __init__(self, circuit: Circuit, feed: Feed) -> None:
        self.circuit, self.feed = circuit, feed
        self.lanes = len(feed.bytes)
        self.registers: list[Net] = []
        # Where beats may be short, those of one signal shift into each other by any distance.
        self.shifters: list[list[Net]] = []
        self._unfed: list[tuple[Net, Callable[[], Net], int | None]] = []

    def register(
        self, name: str, value: Callable[[], Net], initial: int | None = 0, high: int = 1
    ) -> Net:
        """It takes `value` with each beat, and `initial`, unless that is None, between strings."""
        register = self.circuit.register(name, 0, high)
        self.registers.append(register)
        self._unfed.append((register, value, initial))
        return register

    def finish(self) -> None:
        """Feed the registers, which may call for more. A loop here saves recursion as deep."""
        while self._unfed:
            register, value, initial = self._unfed.pop()
            # A flow's state is one word of RAM, and is cleared whole.
            clear = None if initial is None and not self.feed.ragged else self.feed.clear
            self.circuit.update(register, value(), self.feed.step, clear, initial or 0)

    def at_last_byte(self, value: Callable[[int], Net], urgent: int = 0) -> Net:
        """The value at the last lane that this beat fills.

        The first `urgent` lanes pass through as few multiplexers as they can.
        """
        c, feed = self.circuit, self.feed
        choices = [value(lane) for lane in range(self.lanes)]
        if 2 * sum(choice.high for choice in choices) <= self.lanes:
            return c.any(map(c.all, zip(choices, feed.is_last, strict=True)))
        few = 1 << (urgent - 1).bit_length()
        if not urgent or 2 * few >= self.lanes:
            return self._chosen(choices)
        others = self._chosen(choices[few : 2 * few] + choices[few:])
        return c.mux(c.below(feed.last_lane, few - 1), self._chosen(choices[:few]), others)

    def _chosen(self, choices: list[Net]) -> Net:
        c, feed = self.circuit, self.feed
        for bit in range(len(choices).bit_length() - 1):
            pairs = zip(choices[::2], choices[1::2], strict=True)
            choices = [c.mux(c.bits(feed.last_lane, bit), odd, even) for even, odd in pairs]
        return choices[0]


@dataclass
class Signal:
    """`logic` gives the bit from `lag` bytes before the beat onwards, and registers before that.

    It is 0 outside the lanes in `possible`, and before the string begins: except that it is
    `initial` at the position just before. None leaves those values undefined. `after_beat` may
    give the value at the beat's last byte more cheaply than `logic` does.
    """

    history: History
    name: str
    logic: Callable[[int], Net]
    possible: int = EVERY_LANE
    lag: int = 0
    initial: bool | None = False
    after_beat: Callable[[], Net] | None = None
    note: str | None = None
    _nets: dict[int, Net] = field(default_factory=dict)
    _shifter: list[Net] = field(default_factory=list)

    def at(self, position: int) -> Net:
        if position not in self._nets:
            self._nets[position] = self._make(position)
        return self._nets[position]

    def at_last_byte(self) -> Net:
        return self.after_beat() if self.after_beat else self.history.at_last_byte(self.at)

    def _make(self, position: int) -> Net:
        history = self.history
        if not self.possible >> position % history.lanes & 1:
            return history.circuit.net(0)
        if position < 0:
            name = f"{self.name}_ago{-position}"
        else:
            name = f"{self.name}_lane{position}" if history.lanes > 1 else self.name
        if position >= -self.lag:
            return history.circuit.named(self.logic(position), name, self.note)
        initial = self.initial and position == -1
        register = history.register(name, lambda: self._next(position), initial)
        if history.feed.ragged and not (position == -1 and self.after_beat):
            self._shifter.append(register)
            if len(self._shifter) == 2:
                history.shifters.append(self._shifter)
        return register

    def _next(self, position: int) -> Net:
        """What will be at a position of the past once this beat has gone by."""
        history = self.history
        if position == -1 and self.after_beat:
            return self.after_beat()
        if history.feed.ragged:
            return history.at_last_byte(lambda lane: self.at(position + lane + 1), -position - 1)
        return self.at(position + history.lanes)


def shifted(possible: int, by: int, lanes: int) -> int:
    """The lanes that lie `by` bytes after some in `possible`."""
    every, by = (1 << lanes) - 1, by % lanes
    return ((possible & every) << by | (possible & every) >> lanes - by) & every
