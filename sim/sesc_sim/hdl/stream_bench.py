"""The cocotb bench behind `check_stream`. It runs inside the simulator.

cocotbext-axi drives both sides on rising edges. The bench looks at the settled ports on falling
edges, where it checks the coming transfer and chooses the next stalls.
"""

import ctypes
import random
import warnings
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat, takewhile
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, RisingEdge, Timer
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from sesc_sim.hdl.cocotb_runner import load_job, save_result
from sesc_sim.hdl.stream import (
    PATIENCE,
    Beat,
    Folder,
    Transaction,
    beat_ports,
    due_answer,
    idle_inputs,
    waking_cycles,
)
from sesc_sim.hdl.stream_check import Job, Mismatch, Transcript

_FULL_RATE_TRANSACTIONS = 32
_RESETS = 3
_SPARE_CYCLES = 16
_SPELL_CYCLES = 24
# Where a batch can take the rest, about this many cycles are run under random stalls.
_STALLED_CYCLES = 600
_MOST_FLOODED = 1 << 13
_KINDS_FLOODED, _FILLS = 64, 4
# The chances that the source and the sink stall in a cycle; each pair holds for a spell.
_STALL_CHANCES = ((0, 0), (0, 0), (0.5, 0), (0, 0.5), (0.3, 0.3), (0.1, 0.8), (0.8, 0.1))
# The source would work out tkeep and tlast from its frames. As tid and tdest they go as given.
_CARRIERS = {"data": "tdata", "keep": "tid", "last": "tdest", "user": "tuser"}
_WRONG = "the answer is wrong"


class _MismatchError(Exception):
    """Carries a Mismatch out of the run."""


@dataclass
class _Owed:
    """An answer that the design owes, and the cycle in which its cause went in, if known."""

    transaction: int
    answer: Beat
    caused: int | None = None
    rank: int | None = None


class _Bench:
    def __init__(self, dut: Any, job: Job) -> None:
        self.job, self.random = job, random.Random(job.seed)
        self.latency: int | None = job.manifest.latency
        self.ports = {name: getattr(dut, name) for name in job.manifest.widths()}
        self.outputs = beat_ports(job.manifest, "m")
        self.has_ready = "m_axis_tready" in self.ports
        for name, value in idle_inputs(job.manifest).items():
            self.ports[name].value = value
        # The source has no carrier left for these, so the bench drives them itself.
        self.direct = {f: p for f, p in beat_ports(job.manifest, "s").items() if f not in _CARRIERS}
        self.source = AxiStreamSource(self._bus(dut, "s"), dut.clk, byte_lanes=1)
        self.sink = AxiStreamSink(self._bus(dut, "m"), dut.clk, byte_lanes=1)
        self.rising, self.falling = RisingEdge(dut.clk), FallingEdge(dut.clk)
        self.owed: deque[_Owed] = deque()
        self.held: Beat | None = None
        self.fills = 0
        self.stalled: set[int] = set()
        self.cycle = self.current = self.quiet = self.longest_quiet = 0

    def _bus(self, dut: Any, side: str) -> Any:
        fields = beat_ports(self.job.manifest, side) if side == "s" else ["data"]
        signals = {_CARRIERS[f]: f"t{f}" for f in fields if f in _CARRIERS} | {"tvalid": "tvalid"}
        if self.has_ready:
            signals["tready"] = "tready"
        bus = type("Bus", (AxiStreamBus,), {"_signals": signals, "_optional_signals": []})
        return bus(dut, f"{side}_axis", case_insensitive=False)

    async def run(self) -> None:
        every = range(len(self.job.transactions))
        first = every[:_FULL_RATE_TRANSACTIONS]
        bulk = self.job.bulk and len(every) > len(first)
        # Verilator makes a second copy only at time 0. A broken handshake is better told below.
        in_bulk = self.run_batch() if bulk else None
        await self.reset()
        await self.stream(first)
        affordable = _STALLED_CYCLES * len(first) // (self.cycle - waking_cycles(self.job.manifest))
        for _ in range(_RESETS):
            beats = sum(len(self.job.transactions[number].beats) for number in first)
            await self.stream(first, self.random_stalls(), self.random.randint(1, beats))
            await self.reset()
            await self.stream(first[:2])
        stalled = every[: max(affordable, len(first))] if bulk else every
        await self.stream(stalled, self.random_stalls())
        if self.has_ready:
            await self.flood()
        if in_bulk:
            raise _MismatchError(in_bulk)

    async def flood(self) -> None:
        """Send the shortest transactions against long stalls, until the design has been full."""
        by_answer: dict[Beat | None, int] = {}
        for number, (_, answers, *_) in sorted(
            enumerate(self.job.transactions), key=lambda each: len(each[1].beats)
        ):
            by_answer.setdefault(answers[-1] if answers else None, number)
        kinds = list(by_answer.values())[:_KINDS_FLOODED]
        # The shortest come most often, and others between them show an answer that is overwritten.
        weights = [len(self.job.transactions[number].beats) ** -2.0 for number in kinds]
        count = 2 * (self.latency or 0) + 2 * _SPARE_CYCLES
        for mixed, fills in ((False, 1), (True, _FILLS)):
            self.fills = 0
            while self.fills < fills and count <= _MOST_FLOODED:
                before, chosen = self.fills, self.random.choices(kinds, weights, k=count)
                await self.stream(chosen if mixed else kinds[:1] * count, self.long_stalls())
                count *= 1 if self.fills > before else 4

    def run_batch(self) -> Mismatch | None:
        """Send every transaction at full rate, through a second copy of the design."""
        from sesc_sim.hdl.batch import BatchError, run_transactions

        transactions = self.job.transactions
        try:
            given = run_transactions(Folder({}, self.job.manifest), transactions, ctypes.CDLL(None))
        except BatchError as error:
            counts = (each.awaited for each in transactions)
            number = bisect_right(list(accumulate(counts)), error.received)
            return Mismatch(str(error), min(number, len(transactions) - 1), None)
        for number, (each, beats) in enumerate(zip(transactions, given, strict=True)):
            owed = list(zip(each.answers, each.ranks or repeat(0), strict=False))
            # Frames of different lengths differ in tlast before the shorter ends.
            for got in beats[: len(owed)]:
                answer, _ = owed.pop(due_answer(owed, got) if each.ranks else 0)
                if got != answer and got != (expected := self.on_ports(answer)):
                    return Mismatch(_WRONG, number, None, expected, got)
        return None

    async def reset(self) -> None:
        """One cycle of reset, which drops whatever is in flight."""
        low = "rst_n" in self.ports
        line = self.ports["rst_n" if low else "rst"]
        self.source.clear()
        for active in (True, False):
            line.value = int(active != low)
            self.source.assert_reset(active)
            self.sink.assert_reset(active)
            if active:
                for moment in (Timer(1, "ns"), self.rising, self.falling):
                    await moment
                    if self.read("m_axis_tvalid"):
                        raise self.fault("m_axis_tvalid is high in reset")
        self.cycle += 1
        self.owed.clear()
        self.held = None
        for _ in range(waking_cycles(self.job.manifest)):
            await self.watch(timed=False)

    async def stream(
        self,
        numbers: Sequence[int],
        stalls: Iterator[bool] | None = None,
        stop_after: int | None = None,
    ) -> None:
        """Send some transactions and see every answer, or stop dead once some beats are in.

        For each cycle, `stalls` stalls the sink or not, and says whether the source should stall.
        """
        transactions = [self.job.transactions[number] for number in numbers]
        stalling, stalls = stalls is not None, stalls or repeat(False)
        beats = [beat for transaction in transactions for beat in transaction.beats]
        data, keep, last, user, *_ = map(list, zip(*beats, strict=True))
        self.source.pause, self.sink.pause = True, False
        for _ in range(2):  # The sink takes this long to become ready.
            await self.watch(timed=False)
        self.source.send_nowait(AxiStreamFrame(data, tid=keep, tdest=last, tuser=user))
        sent = 0
        for self.current, transaction in zip(numbers, transactions, strict=True):
            for position, beat in enumerate(transaction.beats):
                longest_gap = transaction.silence - 1 if position and transaction.silence else 64
                await self.send_beat(beat, stalls, longest_gap, stalling)
                if not transaction.silence or len(transaction.answers) > 1:
                    self.owe(transaction, position)
                self.look_at_output(timed=not stalling)
                if (sent := sent + 1) == stop_after:
                    self.source.pause = True
                    await self.watch(timed=False)
                    return
            await self.fall_silent(transaction, stalls, stalling)
        await self.drain(stalling)

    def random_stalls(self) -> Iterator[bool]:
        while True:
            source, sink = self.random.choice(_STALL_CHANCES)
            for _ in range(_SPELL_CYCLES):
                self.sink.pause = self.has_ready and self.random.random() < sink
                yield self.random.random() < source

    def long_stalls(self) -> Iterator[bool]:
        """The sink stalls until all that is in flight has come to rest, and then takes a few."""
        while True:
            self.sink.pause, refusals = True, 0
            while refusals < self.longest_wait + _SPARE_CYCLES:
                yield False
                refusals += not self.is_ready()
            self.sink.pause, self.fills = False, self.fills + 1
            yield from repeat(False, 1 << self.random.randrange(4))

    @property
    def longest_wait(self) -> int:
        """The most cycles that an answer takes."""
        return self.longest_quiet if self.latency is None else self.latency

    async def send_beat(
        self, beat: Beat, stalls: Iterator[bool], longest_gap: int, stalling: bool
    ) -> None:
        """Wait for the cycle in which the next beat goes in."""
        gap = 0
        while True:
            self.source.pause = next(stalls) and gap < longest_gap
            if self.direct:
                await self.rising
                for field, port in self.direct.items():
                    self.ports[port].value = getattr(beat, field)
            await self.tick()
            offered = self.read("s_axis_tvalid")
            if offered and self.is_ready():
                self.quiet = 0
                return
            if offered and not stalling and self.latency is not None:
                raise self.fault("s_axis_tready fell although the output was never stalled")
            gap += not offered
            self.stalled.add(self.cycle)
            # With no latency, the answer is on show while its beat waits for the sink.
            if not (offered and self.latency == 0 and not self.read("m_axis_tready")):
                self.look_at_output(timed=not stalling)
                self.expect_progress(waiting=bool(offered))

    async def fall_silent(
        self, transaction: Transaction, stalls: Iterator[bool], stalling: bool
    ) -> None:
        self.source.pause = True
        left = transaction.silence
        if left and len(transaction.answers) == 1:
            # A stalled design may count idle cycles that the bench does not, and answer early.
            self.owed.append(_Owed(self.current, transaction.answers[0]))
        while left:
            next(stalls)
            await self.tick()
            if self.is_ready():
                left, self.quiet = left - 1, 0
            if not left and len(transaction.answers) == 1 and self.owed:
                self.owed[-1].caused = self.cycle
            self.look_at_output(timed=not stalling)
            self.expect_progress(waiting=True)

    async def drain(self, stalling: bool) -> None:
        """See the last answers, which must not wait for tready, and then no more."""
        self.source.pause = True
        while self.owed:
            self.sink.pause = stalling and self.has_ready and self.held is None
            await self.watch(timed=not stalling)
            self.expect_progress(waiting=True)
        self.sink.pause = False
        for _ in range(self.longest_wait + _SPARE_CYCLES):
            await self.watch(timed=False)
        self.sink.clear()

    def owe(self, transaction: Transaction, position: int) -> None:
        """Note the answers that the beat now going in causes."""
        beats, answers = transaction.beats, transaction.answers
        if transaction.ranks:
            if not position:
                ranked = zip(answers, transaction.ranks, strict=True)
                self.owed.extend(_Owed(self.current, x, None, rank) for x, rank in ranked)
        elif len(answers) == len(beats):
            self.owed.append(_Owed(self.current, answers[position], self.cycle))
        elif len(answers) == 1:
            if position == len(beats) - 1:
                self.owed.append(_Owed(self.current, answers[0], self.cycle))
        elif position == 0:
            self.owed.extend(_Owed(self.current, answer) for answer in answers)

    async def tick(self) -> None:
        await self.falling
        self.cycle += 1

    async def watch(self, timed: bool) -> None:
        await self.tick()
        self.look_at_output(timed)

    def look_at_output(self, timed: bool) -> None:
        if not self.read("m_axis_tvalid"):
            if self.held is not None:
                raise self.fault("m_axis_tvalid fell before the answer was taken")
            return
        got = Beat(**{field: self.read(port) for field, port in self.outputs.items()})
        if self.held is None:
            self.judge(got, timed)
        elif got != self.held:
            raise self.fault("the answer changed while it waited to be taken", got=got)
        if self.has_ready and not self.read("m_axis_tready"):
            self.held = got
            self.stalled.add(self.cycle)
        else:
            self.held, self.quiet = None, 0
            self.owed.popleft()

    def judge(self, got: Beat, timed: bool) -> None:
        if not self.owed:
            raise self.fault("an answer came that no input called for", got=got)
        if self.owed[0].rank is not None:
            self.bring_forward(got)
        owed = self.owed[0]
        if got != (expected := self.on_ports(owed.answer)):
            raise self.fault(_WRONG, expected, got)
        if timed and self.latency is not None and owed.caused is not None:
            took = self.cycle - owed.caused
            if took != self.latency:
                raise self.fault(f"the latency is {took}, but the manifest says {self.latency}")

    def bring_forward(self, got: Beat) -> None:
        """Among answers that may come in any order, make this one the first that is owed."""
        first = self.owed[0].transaction
        peers = takewhile(lambda each: each.transaction == first, self.owed)
        position = due_answer(((each.answer, each.rank or 0) for each in peers), got)
        self.owed.appendleft(self.owed[position])
        del self.owed[position + 1]

    def on_ports(self, answer: Beat) -> Beat:
        """An answer without the fields that the design lacks."""
        return Beat(**{field: getattr(answer, field) for field in self.outputs})

    def expect_progress(self, waiting: bool) -> None:
        """Count a cycle that the design could have used, and give up after too many."""
        if not waiting or self.held is not None:
            return
        self.quiet += 1
        self.longest_quiet = max(self.longest_quiet, self.quiet)
        if self.quiet > (PATIENCE if self.latency is None else 4 * (self.latency + _SPARE_CYCLES)):
            if self.owed:
                raise self.fault("the answer never came", self.owed[0].answer)
            raise self.fault("s_axis_tready never rose")

    def is_ready(self) -> bool:
        return not self.has_ready or bool(self.read("s_axis_tready"))

    def read(self, port: str) -> int:
        try:
            return int(str(self.ports[port].value), 2)
        except ValueError:
            raise self.fault(f"{port} has bits that are X or Z") from None

    def fault(
        self, problem: str, expected: Beat | None = None, got: Beat | None = None
    ) -> _MismatchError:
        transaction = self.owed[0].transaction if self.owed else self.current
        return _MismatchError(Mismatch(problem, transaction, self.cycle, expected, got))


@cocotb.test()
async def stream_agrees(dut: Any) -> None:
    warnings.simplefilter("ignore", DeprecationWarning)  # cocotbext-axi's use of cocotb 1 names
    bench = _Bench(dut, load_job())
    Clock(dut.clk, 10, "ns", impl="gpi").start(start_high=False)
    mismatch = None
    try:
        await bench.run()
    except _MismatchError as error:
        mismatch = error.args[0]
    save_result(Transcript(mismatch, bench.cycle, len(bench.stalled)))
