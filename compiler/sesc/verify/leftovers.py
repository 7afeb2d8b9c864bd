"""Lets the prover look for a fault that none of `verify`'s own inputs shows.

A folder can be stale or edited in ways that few inputs reveal: one more byte in a set, or a score
that has moved by less than any vote that was found.
"""

from collections.abc import Callable

from sesc.diagnostics import SescError
from sesc.verify.proving.outcome import Deadline, Proof
from sesc.verify.requests import VerifyRequest
from sesc.verify.results import Verdict
from sesc_sim.errors import SimulationError
from sesc_sim.hdl.stream import Folder, Hardware
from sesc_sim.hdl.tools import usable

Prover = Callable[[Hardware, Deadline], Proof]

LEAST_SECONDS = 20


def beyond_the_inputs(prove: Prover, request: VerifyRequest, seconds: float) -> Verdict | None:
    """Search a folder for about so many seconds, unless the request says what to try."""
    limits = request.input, request.until, request.threshold
    if not request.folder or any(limit is not None for limit in limits):
        return None
    if not (usable("yosys") and usable("icarus")):
        return Verdict(True, "other inputs: not searched, since that takes Yosys and Icarus")
    from sesc.verify.proving.replay import replay

    design = Folder.read(request.folder)
    try:
        proof = prove(design, Deadline(max(seconds, LEAST_SECONDS)))
    except (SescError, SimulationError):
        # Verilog that simulates may yet be more than Yosys or the prover can read.
        return Verdict(True, "other inputs: not searched; sesc prove says why")
    if proof.status != "refuted":
        found = "proved to agree" if proof else "no fault was found, but sesc prove looks further"
        return Verdict(True, f"other inputs: {found}")
    if not request.waveform:
        return Verdict(False, proof.report)
    replay(design, proof.cycles, request.waveform)
    return Verdict(False, f"{proof.report}\n  waveform: {request.waveform}")
