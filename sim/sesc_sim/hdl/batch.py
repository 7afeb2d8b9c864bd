"""Runs many beats through a stream design at the speed of C++, with no back-pressure.

A field of many beats is a uint8 array with a row for each beat, the lowest byte first.
"""

import ctypes
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from sesc_sim.errors import SimulationError
from sesc_sim.hdl.manifest import Manifest
from sesc_sim.hdl.programs import cores
from sesc_sim.hdl.stream import (
    PATIENCE,
    Beat,
    Hardware,
    Transaction,
    beat_ports,
    idle_inputs,
    port_of,
    waking_cycles,
)
from sesc_sim.hdl.verilator import build_library
from sesc_sim.progress import progress

Rows = npt.NDArray[np.uint8]

_RUNNING, _DONE, _STUCK, _EXTRA, _FAILED = range(5)
_SPARE_CYCLES = 16
_SLICE_SECONDS = 0.05
_BEATS_WORTH_A_CORE = 1_000


class Answers(NamedTuple):
    """The output beats, and the cycle of each; the first input is offered in cycle 0."""

    data: Rows
    keep: Rows
    last: Rows
    user: Rows
    threshold: Rows
    id: Rows
    cycles: npt.NDArray[np.int64]


class BatchError(SimulationError):
    """The design gave too few answers or too many. `received` came before it went wrong."""

    def __init__(self, message: str, received: int = 0, cycle: int = 0) -> None:
        super().__init__(message, code="design-out-of-step")
        self.received, self.cycle = received, cycle


class _Column(ctypes.Structure):
    _fields_ = (("rows", ctypes.c_void_p), ("bytes", ctypes.c_int64))


class _Batch(ctypes.Structure):
    _fields_ = (
        ("inputs", _Column * len(Beat._fields)),
        ("out_bytes", ctypes.c_int64 * len(Beat._fields)),
        ("idle", ctypes.c_void_p),
        ("framed", ctypes.c_int64),
        *((name, ctypes.c_int64) for name in ("beats", "answers", "patience", "linger")),
        *((name, ctypes.c_int64) for name in ("sent", "received", "cycle", "quiet", "waiting")),
    )


class _Simulation(NamedTuple):
    """One copy of the design, and its part of the beats."""

    handle: ctypes.c_void_p
    batch: _Batch


def run_batch(
    design: Hardware,
    data: npt.ArrayLike,
    answers: int,
    *,
    keep: npt.ArrayLike | None = None,
    last: npt.ArrayLike | None = None,
    user: npt.ArrayLike | None = None,
    threshold: npt.ArrayLike | None = None,
    id: npt.ArrayLike | None = None,
    idle: npt.ArrayLike | None = None,
    framed: bool = False,
    library: ctypes.CDLL | None = None,
    cuts: Sequence[tuple[int, int]] = (),
) -> Answers:
    """Reset the design, send the beats, and collect exactly `answers` output beats.

    If the answers are `framed`, only the beats with m_axis_tlast are counted.
    Each field is rows of bytes, or a flat array of numbers; one that is not given is 0, or
    the design's own threshold.
    `idle` is the number of idle cycles after each beat. `library` is the design with its
    `harness`, if that is already loaded.
    Each of `cuts` counts the beats and the answers before a place where the design may be reset.
    The parts between them run side by side, each from its own cycle 0.
    """
    manifest, count = design.manifest, len(np.asarray(data))
    widths, latency = manifest.widths(), manifest.latency
    if threshold is None and "threshold" in widths:
        threshold = np.full(count, idle_inputs(manifest)["threshold"], np.uint64)
    inputs = [
        _checked_rows(values, count, port_of(field, "s"), widths)
        for field, values in zip(Beat._fields, (data, keep, last, user, threshold, id), strict=True)
    ]
    gaps = None if idle is None else np.broadcast_to(idle, count).astype(np.int64, order="C")
    out_bytes = [-(-widths.get(port_of(field, "m"), 0) // 8) for field in Beat._fields]
    patience = PATIENCE if latency is None else latency + _SPARE_CYCLES + waking_cycles(manifest)
    batches = [
        _Batch(
            inputs=tuple((rows[start:end].ctypes.data, rows.shape[1]) for rows in inputs),
            out_bytes=tuple(out_bytes),
            idle=None if gaps is None else gaps[start:end].ctypes.data,
            framed=framed,
            beats=end - start,
            answers=due - given,
            patience=patience,
            linger=(latency or 0) + _SPARE_CYCLES,
        )
        for (start, given), (end, due) in pairwise([(0, 0), *cuts, (count, answers)])
    ]
    library = library or build_library(design.files, manifest.top, harness(manifest))
    for name in ("open", "cycles", "field"):
        getattr(library, f"batch_{name}").restype = ctypes.c_void_p
    library.batch_failure.restype, library.batch_count.restype = ctypes.c_char_p, ctypes.c_int64
    simulations = [_Simulation(ctypes.c_void_p(library.batch_open()), each) for each in batches]
    try:
        for _ in progress(_percents_done(library, simulations), "simulating", 100):
            pass
        parts = [_collected(library, *each) for each in simulations]
        return Answers._make(map(np.concatenate, zip(*parts, strict=True)))
    finally:
        # Closing one brings back the Verilator context of the one that was opened before it.
        for each in reversed(simulations):
            library.batch_close(each.handle)


def run_beats(
    design: Hardware,
    beats: Sequence[Beat],
    answers: int,
    idle: npt.ArrayLike | None = None,
    library: ctypes.CDLL | None = None,
    framed: bool = False,
    cuts: Sequence[tuple[int, int]] = (),
) -> list[Beat]:
    """`run_batch` for beats that are Python numbers."""
    widths = design.manifest.widths()
    fields = {
        field: to_rows((getattr(beat, field) for beat in beats), widths[port])
        for field, port in beat_ports(design.manifest, "s").items()
    }
    given = run_batch(
        design, answers=answers, idle=idle, framed=framed, library=library, cuts=cuts, **fields
    )
    return [Beat(*values) for values in zip(*map(to_numbers, given[:-1]), strict=True)]


def run_transactions(
    design: Hardware,
    transactions: Sequence[Transaction],
    library: ctypes.CDLL | None = None,
    independent: bool = False,
) -> list[list[Beat]]:
    """Each transaction's output beats. Of its `answers`, only their number matters.

    Transactions that are `independent` of those before them are shared among the cores.
    """
    beats = [beat for each in transactions for beat in each.beats]
    idle = [
        each.silence * (position == len(each.beats))
        for each in transactions
        for position in range(1, len(each.beats) + 1)
    ]
    framed = any(each.ranks for each in transactions)
    counts = [0, *accumulate(each.awaited for each in transactions)]
    cuts = _even_cuts(transactions, counts) if independent else []
    given = run_beats(design, beats, counts[-1], idle, library, framed, cuts) if beats else []
    ends = [0, *(at for at, beat in enumerate(given, 1) if beat.last or not framed)]
    return [given[ends[start] : ends[end]] for start, end in pairwise(counts)]


def _even_cuts(transactions: Sequence[Transaction], counts: Sequence[int]) -> list[tuple[int, int]]:
    """Places between transactions that give each core about as many beats."""
    starts = [0, *accumulate(len(each.beats) for each in transactions)]
    parts = min(cores(), starts[-1] // _BEATS_WORTH_A_CORE)
    places = {bisect_left(starts, starts[-1] * part // parts) for part in range(1, parts)}
    return [(starts[at], counts[at]) for at in sorted(places - {len(transactions)})]


def to_rows(numbers: Iterable[int], width: int) -> Rows:
    size = -(-width // 8)
    packed = b"".join(int(number).to_bytes(size, "little") for number in numbers)
    return np.frombuffer(packed, np.uint8).reshape(-1, size)


def to_numbers(rows: Rows) -> list[int]:
    count, size = rows.shape
    packed = rows.tobytes()
    return [int.from_bytes(packed[n * size : (n + 1) * size], "little") for n in range(count)]


def _zeros(count: int, width: int) -> Rows:
    return np.zeros((count, -(-width // 8)), np.uint8)


def _checked_rows(
    values: npt.ArrayLike | None, count: int, port: str, widths: Mapping[str, int]
) -> Rows:
    width = widths.get(port, 0)
    rows = _zeros(count, width)
    if values is None or not width or not count:
        return rows
    given = np.asarray(values)
    if given.ndim == 1 and given.dtype.kind in "biu" and given.min() >= 0:
        given = given.astype("<u8").view(np.uint8).reshape(-1, 8)
    if given.ndim != 2 or given.dtype != np.uint8 or len(given) != count:
        raise SimulationError(
            f"{port} needs {count} unsigned numbers, or rows of uint8", code="bad-port-value"
        )
    whole, spare_bits = divmod(width, 8)
    if (given[:, whole : whole + 1] >> spare_bits).any() or given[:, whole + 1 :].any():
        raise SimulationError(
            f"a value does not fit the {width} bits of {port}", code="bad-port-value"
        )
    rows[:, : given.shape[1]] = given[:, : rows.shape[1]]
    return rows


def harness(manifest: Manifest) -> str:
    """The C++ that streams a batch through this design."""
    widths = manifest.widths()

    def each_field(side: str) -> str:
        ports = beat_ports(manifest, side).items()
        return " ".join(f"DO({Beat._fields.index(field)}, {port})" for field, port in ports)

    held = (f"top.{port} = {value}u;" for port, value in idle_inputs(manifest).items() if value)
    macros = {
        "FIELDS": len(Beat._fields),
        "HOLD_INPUTS": " ".join(held),
        "INPUTS(DO)": each_field("s"),
        "OUTPUTS(DO)": each_field("m"),
        "RESET(on)": "top.rst_n = !on" if "rst_n" in widths else "top.rst = on",
        "IS_LAST": "top.m_axis_tlast" if "m_axis_tlast" in widths else "true",
        "IS_READY": "top.s_axis_tready" if "s_axis_tready" in widths else "true",
        "ALWAYS_READY": "top.m_axis_tready = 1" if "m_axis_tready" in widths else "",
    }
    defines = "".join(f"#define {name} {text}\n" for name, text in macros.items())
    return defines + files("sesc_sim.hdl").joinpath("batch.cpp").read_text()


def _collected(library: ctypes.CDLL, simulation: ctypes.c_void_p, batch: _Batch) -> Answers:
    count = library.batch_count(simulation)

    def copied(address: int, size: int) -> Rows:
        octets = bytearray(ctypes.string_at(address, count * size) if count * size else b"")
        return np.frombuffer(octets, np.uint8).reshape(count, size)

    fields = [copied(library.batch_field(simulation, n), x) for n, x in enumerate(batch.out_bytes)]
    cycles = copied(library.batch_cycles(simulation), 8).view(np.int64).ravel()
    return Answers._make([*fields, cycles])


def _percents_done(library: ctypes.CDLL, simulations: Sequence[_Simulation]) -> Iterator[int]:
    """Run the simulations to their ends, yielding once for each hundredth of their beats."""
    beats = max(sum(each.batch.beats for each in simulations), 1)
    running, cycles, shown = simulations, 16, 0
    with ThreadPoolExecutor(len(simulations)) as pool:
        while running:
            began, advance = time.monotonic(), partial(_advance, library, cycles)
            goes_on = pool.map(advance, running) if len(running) > 1 else map(advance, running)
            running = list(compress(running, goes_on))
            if time.monotonic() - began < _SLICE_SECONDS:
                cycles *= 2
            done = 100 * sum(each.batch.sent for each in simulations) // beats
            yield from range(shown, done)
            shown = done


def _advance(library: ctypes.CDLL, cycles: int, simulation: _Simulation) -> bool:
    """Whether there is more to do after so many cycles."""
    handle, batch = simulation
    status: int = library.batch_advance(handle, ctypes.byref(batch), ctypes.c_int64(cycles))
    if status == _FAILED:
        cause = f"Verilator stopped: {library.batch_failure(handle).decode()}"
        raise SimulationError(cause, code="tool-failed")
    if status == _EXTRA:
        cause = f"the design gave more than the {batch.answers} answers expected"
        raise BatchError(cause, batch.received, batch.cycle)
    if status == _STUCK:
        raise BatchError(
            f"the design stopped after taking {batch.sent} of {batch.beats} beats "
            f"and giving {batch.received} of {batch.answers} answers",
            batch.received,
            batch.cycle,
        )
    return status == _RUNNING
