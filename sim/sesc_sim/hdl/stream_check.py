"""Checks a stream design against the answers that it should give, with cocotb."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sesc_sim.errors import SimulationError
from sesc_sim.hdl.batch import harness
from sesc_sim.hdl.cocotb_runner import Simulator, build_bench, run_cocotb
from sesc_sim.hdl.manifest import Manifest
from sesc_sim.hdl.stream import Beat, Hardware, Transaction

# A waveform starts this many transactions before the mismatch, if it shows there too.
_LEAD_IN = 8


class Job(NamedTuple):
    """With `bulk`, the simulation holds the batch harness, which can take most transactions."""

    manifest: Manifest
    transactions: Sequence[Transaction]
    seed: int
    bulk: bool


class Mismatch(NamedTuple):
    """The first thing that went wrong, and the number of the transaction that it concerns.

    `expected` and `got` are both given only if the fault is a wrong answer. `cycle` is not known
    for one that came in a batch.
    """

    problem: str
    transaction: int
    cycle: int | None
    expected: Beat | None = None
    got: Beat | None = None
    waveform: Path | None = None


class Transcript(NamedTuple):
    """How a check ended, after how many cycles with stalls, and in how many a side stalled."""

    mismatch: Mismatch | None
    cycles: int
    stalls: int


def build_ahead(design: Hardware, simulator: Simulator) -> None:
    """Put into the cache what `check_stream` will need."""
    manifest = design.manifest
    ports = list(manifest.widths())
    build_bench(design.files, manifest.top, simulator, ports, extra_cpp=harness(manifest))


def check_stream(
    design: Hardware,
    transactions: Sequence[Transaction],
    *,
    simulator: Simulator = "verilator",
    seed: int = 0,
    waveform: Path | None = None,
) -> Transcript:
    """Send the transactions at full rate, across resets, under random stalls and under long ones.

    On Verilator, stalls are tried on some thousands of beats, and then all go through at full rate.
    On a mismatch, the run is repeated with tracing into `waveform`, if that is given.
    """
    if not transactions or not all(transaction.beats for transaction in transactions):
        raise SimulationError(
            "there is no input to check the design with", code="nothing-to-verify-with"
        )

    def run(chosen: Sequence[Transaction], waves: Path | None = None) -> Transcript:
        transcript: Transcript = run_cocotb(
            design.files,
            design.manifest.top,
            "sesc_sim.hdl.stream_bench",
            Job(design.manifest, list(chosen), seed, simulator == "verilator" and not waves),
            simulator=simulator,
            ports=list(design.manifest.widths()),
            waveform=waves,
            seed=seed,
            extra_cpp=harness(design.manifest),
        )
        return transcript

    transcript = run(transactions)
    mismatch = transcript.mismatch
    if mismatch is None or waveform is None:
        return transcript
    start = max(0, mismatch.transaction - _LEAD_IN)
    again = run(transactions[start : mismatch.transaction + 1], waveform).mismatch
    if again and again[:2] == (mismatch.problem, mismatch.transaction - start):
        mismatch = again._replace(transaction=mismatch.transaction)
    else:
        run(transactions[: None if mismatch.cycle else mismatch.transaction + 1], waveform)
    return transcript._replace(mismatch=mismatch._replace(waveform=waveform))
