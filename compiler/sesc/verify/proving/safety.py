"""Whether sequential logic can ever reach a bad state, by ABC's induction and model checking."""

import hashlib
import io
import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from sesc.verify.proving.engines import run_engine
from sesc.verify.proving.logic import FALSE, VARIABLE, Logic, Unrolling, Word
from sesc.verify.proving.outcome import Deadline, OutOfTime, Undecided
from sesc_sim.hdl.cache import scratch

# No step renumbers the inputs, so a trace of the reduced logic is one of the whole.
_PROVE = (
    "scleanup; scorr -C 100000; zeropo -N 1; removepo -N 1; scleanup; dc2; "
    "write_aiger reduced.aig; pdr"
)
# The bits of a bus pose one problem again and again.
_proved: set[bytes] = set()
_ONLY_FALSE = re.compile(rb"aig \d+ \d+ 0 1 0\n0\n")

Trace = list[dict[int, int]]
"""For each cycle, the value of each input node that matters. The last cycle is the bad one.

The first also has the registers with no initial value.
"""


class Problem(NamedTuple):
    """An AIGER file whose first output is the bad state, and the node behind each of its inputs."""

    aiger: bytes
    inputs: Sequence[int]


def reach(
    logic: Logic,
    bad: int,
    deadline: Deadline,
    free: Container[int] = (),
    hints: Sequence[int] = (),
) -> Trace | None:
    """A way to make `bad` true, or None if there is none. `free` nodes count as inputs.

    `hints` are literals that may never change. ABC leans on those that it can prove.
    """
    if bad == FALSE:
        return None
    problem = problem_of(logic, [bad, logic.all(hints)], free)
    digest = hashlib.sha256(problem.aiger).digest()
    if digest in _proved:
        return None
    result = _run(problem, _PROVE, deadline)
    if result.trace is None:
        if not result.is_false and "Property proved" not in result.printed:
            raise Undecided("ABC gave no verdict")
        _proved.add(digest)
    return result.trace


def search(logic: Logic, bad: int, deadline: Deadline) -> Trace | int:
    """A shortest way to make `bad` true, or else the cycles in which there is none."""
    # ABC watches its own clock here, so that it can say how far it came.
    script = f"scleanup; dc2; bmc3 -T {max(int(deadline.seconds), 1)}"
    try:
        result = _run(problem_of(logic, [bad]), script, Deadline(2 * deadline.seconds + 5))
    except OutOfTime:
        return 0
    depth = re.search(r"No output asserted in (\d+) frames", result.printed)
    return result.trace or (int(depth[1]) if depth else 0)


def swept(logic: Logic, outputs: Word, deadline: Deadline) -> tuple[Logic, Word]:
    """Combinational logic for the same outputs, in which ABC has merged equal nets."""
    flat = Logic()
    variables = [node for node in logic.cone(outputs) if logic.left[node] == VARIABLE]
    given = dict(zip(variables, flat.variables(len(variables) + 1), strict=False))
    copies = Unrolling(logic, flat, lambda node, _: given.get(node)).word(outputs)
    with scratch({}) as folder:
        (folder / "in.aig").write_bytes(_aiger(flat, len(variables) + 1, [], copies))
        commands = "&r in.aig; &fraig -x -C 10000; &w out.aig"
        run_engine("yosys-abc", ["-s", "-c", commands], folder, deadline)
        return _from_aiger((folder / "out.aig").read_bytes())


class _Result(NamedTuple):
    """`is_false` if the script left the output as the constant, which ABC does not call proved."""

    printed: str
    is_false: bool
    trace: Trace | None


def _run(problem: Problem, script: str, deadline: Deadline) -> _Result:
    with scratch({"reduced.aig": "", "trace.txt": ""}) as folder:
        (folder / "problem.aig").write_bytes(problem.aiger)
        commands = f"read_aiger problem.aig; {script}; write_cex -a trace.txt"
        printed = run_engine("yosys-abc", ["-s", "-c", commands], folder, deadline)
        reduced = (folder / "reduced.aig").read_bytes()
        cycles = (folder / "trace.txt").read_text().replace("# DONE", "").splitlines()[1:]
    trace = [dict(zip(problem.inputs, map(int, row), strict=False)) for row in cycles if row]
    return _Result(printed, bool(_ONLY_FALSE.match(reduced)), trace or None)


def problem_of(logic: Logic, outputs: Sequence[int], free: Container[int] = ()) -> Problem:
    """The cone of `outputs`."""
    nodes = logic.cone(outputs, free, in_time=True)
    variables = [n for n in nodes if logic.left[n] == VARIABLE or n in free]
    registers = [n for n in variables if n in logic.following and n not in free]
    inputs = sorted(set(variables) - set(registers))
    unknown = [n for n in registers if n not in logic.initial]
    # ABC starts every register at 0. One more tells the first cycle, in which an unknown register
    # shows an input of its own; a register that starts at 1 is stored inverted.
    flat = Logic()
    copies = {0: 0, **{node: flat.variable() for node in inputs}}
    first_values = flat.variables(len(unknown) or 1)
    started, *stored = flat.variables(len(registers) + 1)
    for node, literal in zip(registers, stored, strict=True):
        copies[node] = literal ^ logic.initial.get(node, 0)
    for node, value in zip(unknown, first_values, strict=False):
        copies[node] = flat.mux(started, copies[node], value)
    for node in nodes:
        if node not in copies:
            copies[node] = flat.and_(
                _copy(copies, logic.left[node]), _copy(copies, logic.right[node])
            )
    following = [_copy(copies, logic.following[n]) ^ logic.initial.get(n, 0) for n in registers]
    aiger = _aiger(
        flat,
        len(inputs) + len(first_values),
        [1, *following],
        [_copy(copies, each) for each in outputs],
    )
    return Problem(aiger, [*inputs, *unknown])


def _copy(copies: Mapping[int, int], literal: int) -> int:
    return copies[literal >> 1] ^ literal & 1


def _aiger(flat: Logic, inputs: int, following: Sequence[int], outputs: Sequence[int]) -> bytes:
    """The binary AIGER format, of logic whose nodes are its inputs, registers and gates in turn."""
    first_gate = 1 + inputs + len(following)
    header = (
        f"aig {len(flat) - 1} {inputs} {len(following)} {len(outputs)} {len(flat) - first_gate}"
    )
    data = bytearray("".join(f"{line}\n" for line in (header, *following, *outputs)).encode())
    for gate in range(first_gate, len(flat)):
        for step in (2 * gate - flat.right[gate], flat.right[gate] - flat.left[gate]):
            while step > 0x7F:
                data.append(step & 0x7F | 0x80)
                step >>= 7
            data.append(step)
    return bytes(data)


def _from_aiger(data: bytes) -> tuple[Logic, Word]:
    """The outputs of a file with no registers."""
    file, logic = io.BytesIO(data), Logic()
    _, inputs, _, count, gates = map(int, file.readline().split()[1:6])
    outputs = [int(file.readline()) for _ in range(count)]
    copies = dict(enumerate([FALSE, *logic.variables(inputs)]))
    octets = iter(file.read())

    def step() -> int:
        number = shift = 0
        while (octet := next(octets)) > 0x7F:
            number, shift = number | (octet & 0x7F) << shift, shift + 7
        return number | octet << shift

    for gate in range(inputs + 1, inputs + 1 + gates):
        right = 2 * gate - step()
        copies[gate] = logic.and_(_copy(copies, right), _copy(copies, right - step()))
    return logic, [_copy(copies, output) for output in outputs]
