"""Finds the HDL tools, installs those that are missing or too old, and runs them."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sesc_sim.errors import SimulationError
from sesc_sim.files import cache_folder
from sesc_sim.hdl.programs import run_program
from sesc_sim.progress import announce

INSTALLED_MARK = ".installed"


class Requirement(NamedTuple):
    """A tool, the oldest version that will do, and its conda-forge package."""

    title: str
    program: str
    version_flag: str
    oldest: str
    package: str


REQUIREMENTS = {
    # verilator_bin, because the Perl script in front of it cannot run from a path with spaces.
    "verilator": Requirement("Verilator", "verilator_bin", "--version", "5.036", "verilator"),
    "yosys": Requirement("Yosys", "yosys", "-V", "0.69", "yosys"),
    "icarus": Requirement("Icarus", "iverilog", "-V", "12.0", "iverilog"),
    "java": Requirement("Java", "javac", "-version", "17", "openjdk"),
}


class Tool(NamedTuple):
    """A copy of a tool. `fault` says why it will not do."""

    path: Path
    version: str
    fault: str | None = None

    @property
    def search_path(self) -> str:
        return f"{self.path.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"

    def run(
        self,
        arguments: Sequence[str | Path],
        folder: Path,
        program: str | Path | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> str:
        """Run the tool, or a `program` that comes with it, in `folder`; give what it printed."""
        command = [program or self.path, *arguments]
        return run_program(command, folder, {"PATH": self.search_path, **(variables or {})})


@cache
def tool(name: str) -> Tool:
    """A working copy of one of REQUIREMENTS, installed now if there is none."""
    return usable(name) or install(name)


def copies(name: str) -> Iterator[Tool]:
    """The copy on PATH, then sesc's own, as far as they exist."""
    program = REQUIREMENTS[name].program
    if on_path := shutil.which(program):
        yield _examine(name, Path(on_path).absolute())
    if (_prefix(name) / INSTALLED_MARK).exists():
        yield _examine(name, _prefix(name) / "bin" / program)


def channel() -> str:
    """Where packages come from. SESC_CHANNEL names a mirror of conda-forge."""
    return os.environ.get("SESC_CHANNEL") or "conda-forge"


def install(name: str) -> Tool:
    """Install a tool from conda-forge into the user's cache."""
    wanted, prefix = REQUIREMENTS[name], _prefix(name)
    found = next(copies(name), None)
    why = f"{found.path} {found.fault}" if found and found.fault else f"{wanted.title} is missing"
    announce(f"{why}; installing {wanted.title} from {channel().rpartition('@')[2]} into {prefix}")
    packages = [f"{wanted.package}>={wanted.oldest}"]
    if name == "verilator" and sys.platform != "linux":
        packages.append("cxx-compiler")  # On Linux the package depends on one.
    # A process of its own, so that Ctrl-C stops the downloads and no event loop is in the way.
    try:
        run_program([sys.executable, "-m", "sesc_sim.hdl.installer", prefix, *packages])
    except SimulationError as error:
        cause = str(error).partition("\n")[2]
        raise SimulationError(
            f"could not install {wanted.title}:\n{cause}\n"
            f"  try again with a network, or put {wanted.title} {wanted.oldest} or newer on PATH",
            code="tool-missing",
        ) from None
    installed = _examine(name, prefix / "bin" / wanted.program)
    if installed.fault:
        raise SimulationError(
            f"{installed.path} {installed.fault}; remove {prefix} and try again",
            code="tool-missing",
        )
    return installed


def verilator_root(verilator: Tool) -> Path:
    """The folder that holds Verilator's C++ runtime."""
    beside = verilator.path.resolve().parent.parent
    for root in (beside / "share" / "verilator", beside):
        if (root / "include" / "verilated.mk").exists():
            return root
    return Path(run_program([verilator.path, "--getenv", "VERILATOR_ROOT"]).strip(" \0\n"))


def cpp_compiler(verilator: Tool) -> str | None:
    """The compiler that Verilator was set up with, or else the machine's own."""
    settings = (verilator_root(verilator) / "include" / "verilated.mk").read_text()
    names = [*re.findall(r"^CXX *\??= *(\S+)", settings, re.MULTILINE), "c++", "g++", "clang++"]
    return next(filter(None, (shutil.which(n, path=verilator.search_path) for n in names)), None)


def usable(name: str) -> Tool | None:
    return next((copy for copy in copies(name) if not copy.fault), None)


def _prefix(name: str) -> Path:
    wanted = REQUIREMENTS[name]
    return cache_folder("tools").resolve() / f"{wanted.package}-from-{wanted.oldest}"


def _examine(name: str, path: Path) -> Tool:
    wanted = REQUIREMENTS[name]
    try:
        version = re.findall(r"\d+\.\d+|(?<=javac )\d+", run_program([path, wanted.version_flag]))[
            0
        ]
        found = Tool(path, version)
        if _numbers(version) < _numbers(wanted.oldest):
            return found._replace(fault=f"is version {version}, older than {wanted.oldest}")
        if name == "verilator" and not cpp_compiler(found):
            return found._replace(fault="has no C++ compiler")
    except (SimulationError, OSError, IndexError):
        return Tool(path, "unknown", "does not run")
    return found


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
