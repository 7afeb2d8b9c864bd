"""The clearing of each flow's state after a reset, which may take a million cycles."""

from typing import NamedTuple

from sesc.verify.proving import words
from sesc.verify.proving.logic import TRUE, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.ports import StreamPorts
from sesc.verify.proving.wrapper import never


class Sweep(NamedTuple):
    """While it is `going`, the flow whose `turn` it is seems to be cleared."""

    going: int
    turn: Word


def checked_sweep(ports: StreamPorts, deadline: Deadline) -> Sweep:
    """Proves that every flow has its turn, and that the sweep is over before any beat is taken.

    Later proofs may then give its registers any values that fit that.
    """
    logic, wires, flow = ports.logic, ports.netlist.wires, ports.netlist.flow
    flag, turn = wires.get("clearing_flows", []), wires.get("flow_to_clear", [])
    if (len(flag), len(turn)) != (1, len(flow)) or any(
        bit >> 1 not in logic.following for bit in (*flag, *turn)
    ):
        raise Undecided("which registers clear the flows")
    [going] = flag
    cleared, begun = logic.registers(2)
    logic.update([cleared], [TRUE], logic.and_(going, words.equal(logic, turn, flow)), ports.reset)
    logic.update([begun], [TRUE], ports.taken, ports.reset)
    passed = logic.or_(going ^ 1, words.below(logic, flow, turn))
    wrong = logic.or_(
        logic.and_(passed, cleared ^ 1), logic.and_(going, logic.or_(begun, ports.taken))
    )
    never(ports, "that each flow is cleared before any beat is taken", wrong, deadline)
    return Sweep(going, turn)
