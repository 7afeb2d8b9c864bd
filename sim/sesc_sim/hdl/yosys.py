"""Runs Yosys scripts."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from sesc_sim.hdl.cache import cached, scratch, verilog_names
from sesc_sim.hdl.tools import tool


def run_yosys(files: Mapping[str, str], script: str, *outputs: str) -> Path:
    """Read `files` and run `script`; give a cached folder with the `outputs` that it writes."""
    yosys = tool("yosys")

    def make(product: Path) -> None:
        with scratch(files) as folder:
            arguments = ["-q", "-f", "verilog -sv", "-p", script, *verilog_names(files)]
            # ABC's scripts cannot name a temporary folder whose path has spaces.
            yosys.run(arguments, folder, variables={"TMPDIR": "."})
            for name in outputs:
                shutil.move(folder / name, product / name)

    return cached("synthesis", [yosys, dict(files), script, outputs], make)


def check_yosys(files: Mapping[str, str], top: str) -> None:
    """Raise unless Yosys reads the design and finds no loop, latch or badly driven wire."""
    no_latch = "select -assert-none t:$dlatch"
    run_yosys(files, f"hierarchy -check -top {top}; proc; flatten; check -assert; {no_latch}")
