"""The three things that a proof of hardware can report."""

from collections.abc import Sequence

from sesc.verify.proving.outcome import Proof
from sesc.verify.proving.replay import Fault


def proved(name: str, inputs: str, parts: Sequence[str], doubts: Sequence[str]) -> Proof:
    """With `doubts`, what holds as Yosys reads the text is not called proved."""
    if doubts:
        return undecided(name, doubts, parts)
    return Proof("proved", f"{name}: proved: the Verilog equals the model on {inputs}", (*parts,))


def refuted(name: str, fault: Fault) -> Proof:
    heading = f"{name}: the Verilog differs from the model"
    return Proof("refuted", heading, (*fault.lines,), fault.cycles)


def undecided(name: str, left_open: Sequence[str], parts: Sequence[str] = ()) -> Proof:
    lines = [*(f"left open: {each}" for each in left_open), *(f"shown: {each}" for each in parts)]
    return Proof("undecided", f"{name}: undecided", (*lines,))
