"""Compiles and runs Verilog with Icarus."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sesc_sim.files import write_atomically
from sesc_sim.hdl.cache import cached, scratch, verilog_names
from sesc_sim.hdl.tools import tool

WAVES = "waves.vcd"


def compile_icarus(files: Mapping[str, str], *tops: str) -> Path:
    """The cached simulation of Verilog-2005 `files`. Raises with Icarus's words if it objects."""
    icarus = tool("icarus")

    def make(product: Path) -> None:
        with scratch({**files, "timescale.f": "+timescale+1ns/1ps\n"}) as folder:
            options = ["-g2005", "-ftimescale.f", "-omodel.vvp", *(f"-s{top}" for top in tops)]
            # iverilog hands the path of its helpers to a shell unquoted, so it gets a plain one.
            helpers = icarus.path.parent.parent / "lib" / "ivl"
            if helpers.is_dir():
                (folder / "ivl").symlink_to(helpers)
                options.append("-Bivl")
            icarus.run([*options, *verilog_names(files)], folder, variables={"TMPDIR": "."})
            compiled = (folder / "model.vvp").read_bytes()
        found_anywhere = compiled.replace(b':vpi_module "ivl', b':vpi_module "' + bytes(helpers))
        (product / "model.vvp").write_bytes(found_anywhere)

    return cached("builds", [icarus, dict(files), tops], make) / "model.vvp"


def run_icarus(
    files: Mapping[str, str], top: str, arguments: Sequence[str] = (), waveform: Path | None = None
) -> str:
    """What a Verilog bench prints. Files that are not Verilog are there for it to read.

    What it dumps into WAVES is saved as `waveform`.
    """
    simulation = compile_icarus(files, top)
    with scratch(files) as folder:
        printed = tool("icarus").run(["-n", simulation, *arguments], folder, "vvp")
        if waveform:
            write_atomically(waveform, (folder / WAVES).read_bytes())
    return printed
