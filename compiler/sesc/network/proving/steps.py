"""Unrolls a step of several cycles into one, so that it can be held against one step of the model.

The registers that count a step's cycles hold the same values whenever a step begins, whatever the
inputs. With those put in, the registers within a step's logic turn into plain wires.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sesc.verify.proving.logic import FALSE, TRUE, Logic, Unrolling, Word
from sesc.verify.proving.outcome import Deadline, Undecided
from sesc.verify.proving.reading import Netlist

Known = dict[int, int]
"""Nodes that are constant whatever the inputs, and their values."""

Ports = Mapping[str, Word]

# The cycles before the first step, beyond one for each word of the deepest RAM.
_MOST_LEAD_IN = 8


class Steps(NamedTuple):
    """A cycle of `netlist` is a step, and `inputs` and `outputs` are the ports in each of its own.

    The first step follows `lead_in` cycles after a reset. Inputs are taken in the cycle `sampling`.
    """

    netlist: Netlist
    inputs: Sequence[Ports]
    outputs: Sequence[Ports]
    lead_in: int = 0
    sampling: int = 0

    @classmethod
    def of_one_cycle(cls, netlist: Netlist) -> "Steps":
        return cls(netlist, [netlist.inputs], [netlist.outputs])


def unrolled(netlist: Netlist, length: int, quiet: Sequence[str], deadline: Deadline) -> Steps:
    """`quiet` are the outputs that must be 0 until the first step. No tick may come before it."""
    source, running = netlist.logic, {netlist.reset >> 1: netlist.reset & 1}
    lead_in, first = _first_step(netlist, length, quiet, running, deadline)
    cycles = _in_every_step(source, first, length, running, deadline)
    ready = [_value(netlist.outputs["ready"][0], known) for known in cycles]
    if TRUE not in ready:
        raise Undecided("that steps follow each other without a pause")
    logic, unfed = Logic(), list[tuple[int, int]]()

    def given(node: int, cycle: int) -> int | None:
        if node in cycles[cycle]:
            return cycles[cycle][node]
        if cycle or node not in source.following:
            return None
        unfed.append((logic.register(first.get(node)), node))
        return unfed[-1][0]

    copy = Unrolling(source, logic, given)

    def fed(ports: Ports, cycle: int) -> Ports:
        copies = {name: copy.word(word, cycle) for name, word in ports.items()}
        while unfed:
            deadline.check()
            register, node = unfed.pop()
            logic.update([register], [copy.at(source.following[node], length - 1)])
        return copies

    inputs, outputs = (
        [fed(ports, cycle) for cycle in range(length)]
        for ports in (netlist.inputs, netlist.outputs)
    )
    kept = copy.copies[0].keys() & source.following.keys()
    wires = {
        name: word for name, word in netlist.wires.items() if any(b >> 1 in kept for b in word)
    }
    sampling = ready.index(TRUE)
    # A later reset starts a run like the first, so this one does nothing.
    whole = replace(
        netlist,
        logic=logic,
        inputs=inputs[sampling],
        outputs=outputs[-1],
        reset=logic.variable(),
        wires=fed({n: word for n, word in wires.items() if _is_state(source, word)}, 0),
    )
    return Steps(whole, inputs, outputs, lead_in, sampling)


def _first_step(
    netlist: Netlist, length: int, quiet: Sequence[str], running: Known, deadline: Deadline
) -> tuple[int, Known]:
    """The cycles before it, and the registers that are known when it begins."""
    logic, outputs = netlist.logic, netlist.outputs
    given = running | {bit >> 1: FALSE for bit in netlist.inputs.get("tick", [])}
    silent = [bit for port in ("ready", *quiet) for bit in outputs.get(port, [])]
    states, quiet_cycles = [dict(logic.initial)], 0
    for cycle in range(2 * netlist.depth + _MOST_LEAD_IN + length):
        deadline.check()
        known = logic.constants(states[-1] | given)
        if (ends := _value(outputs["step"][0], known)) != FALSE:
            if ends and 0 <= (lead_in := cycle + 1 - length) <= quiet_cycles:
                return lead_in, states[0]
            break
        quiet_cycles += quiet_cycles == cycle and all(_value(b, known) == FALSE for b in silent)
        states = [*states, logic.constants_next(known)][-length:]
    raise Undecided("that the first step comes, and that nothing happens before it")


def _in_every_step(
    logic: Logic, first: Known, length: int, running: Known, deadline: Deadline
) -> list[Known]:
    """What is known in each cycle of a step, by induction over steps."""
    start = first
    while True:
        cycles, state = [], start
        for _ in range(length):
            deadline.check()
            cycles.append(logic.constants(state | running))
            state = logic.constants_next(cycles[-1])
        if (again := dict(start.items() & state.items())) == start:
            return cycles
        start = again


def _value(literal: int, known: Known) -> int | None:
    return known[literal >> 1] ^ literal & 1 if literal >> 1 in known else None


def _is_state(logic: Logic, word: Word) -> bool:
    return all(bit <= TRUE or bit >> 1 in logic.following for bit in word)
