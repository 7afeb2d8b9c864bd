"""Runs a counterexample in Icarus, which reads the Verilog for itself and shows unknown bits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sesc.rendering import render
from sesc.verify.proving.logic import Word
from sesc.verify.proving.reading import Netlist
from sesc.verify.proving.safety import Trace
from sesc_sim.hdl.icarus import WAVES, run_icarus
from sesc_sim.hdl.stream import Hardware

RESET = "reset"

Inputs = dict[str, int]
"""The input ports in one cycle; those left out are 0. RESET stands for either polarity."""

Outputs = Mapping[str, int | None]
"""The output ports in one cycle. One with an unknown bit is None."""


class Fault(NamedTuple):
    """What went wrong in a replay, and the cycles from a reset up to it."""

    lines: Sequence[str]
    cycles: Sequence[Inputs]


def inputs_of(netlist: Netlist, trace: Trace) -> list[Inputs]:
    """The cycle of reset that a trace starts after, and then the trace."""
    cycles = [{RESET: 1}]
    for values in trace:
        ports, inactive = numbers_of(netlist.inputs, values), netlist.reset & 1
        cycles.append(ports | {RESET: values.get(netlist.reset >> 1, inactive) ^ inactive})
    return cycles


def numbers_of(ports: Mapping[str, Word], values: Mapping[int, int]) -> Inputs:
    """What some input ports hold in one cycle of a trace."""
    return {
        name: sum(values.get(bit >> 1, 0) << at for at, bit in enumerate(word))
        for name, word in ports.items()
    }


def shown(value: int | None) -> str:
    """What a port holds."""
    return "unknown (x)" if value is None else str(value) if value < 1 << 16 else hex(value)


def replay(
    design: Hardware, cycles: Sequence[Inputs], waveform: Path | None = None
) -> list[Outputs]:
    manifest = design.manifest
    name, outputs = f"{manifest.top}_replay", manifest.widths("output")
    offsets, slices, width = {}, {}, 0
    for port, size in manifest.widths("input").items():
        if port != "clk":
            offsets[port], slices[port] = width, f"{width + size - 1}:{width}"
            width += size
    lines = []
    for inputs in cycles:
        ports = inputs | {manifest.reset: inputs.get(RESET, 0) ^ (manifest.reset == "rst_n")}
        lines.append(f"{sum(ports.get(port, 0) << at for port, at in offsets.items()):x}\n")
    bench = render(
        "proving/replay.v.j2",
        name=name,
        top=manifest.top,
        width=width,
        count=len(cycles),
        inputs=slices,
        outputs=outputs,
        waves=waveform and WAVES,
    )
    files = {**design.files, f"{name}.v": bench, f"{name}.hex": "".join(lines)}
    printed = [line.split() for line in run_icarus(files, name, waveform=waveform).splitlines()]
    return [
        {
            port: int(bits, 2) if bits.isdigit() else None
            for port, bits in zip(outputs, row[1:], strict=True)
        }
        for row in printed
        if row[:1] == [name]
    ]
