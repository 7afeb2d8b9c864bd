"""Lints Verilog with Verilator, and builds it with a C++ harness.

The compiler is called directly: make cannot build under a path with spaces, and would compile
Verilator's runtime again for every design. Here the runtime and its headers are compiled once.
"""

import ctypes
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from sesc_sim.errors import SimulationError
from sesc_sim.hdl.cache import cached, scratch, verilog_names
from sesc_sim.hdl.programs import in_parallel, run_program
from sesc_sim.hdl.tools import cpp_compiler, tool, verilator_root
from sesc_sim.progress import announce

# In bytes of C++. Past the first, optimising costs more time than it saves.
_MOST_OPTIMISED = 300_000
_UNIT = 2_000_000
_LARGE_VERILOG = 1_000_000

_CPP_FLAGS = (
    "-std=gnu++17", "-fPIC", "-w", "-pipe", "-pthread", "-DVERILATOR=1", "-DVM_COVERAGE=0",
    "-DVM_SC=0", "-DVM_TIMING=0", "-DVM_TRACE_FST=0", "-DVM_TRACE_SAIF=0", "-DVL_USER_FATAL",
    "-DVL_VALUE_STRING_MAX_WORDS=8192",
)  # fmt: skip
_HEADERS = ("verilated.h", "verilated_vpi.h", "verilated_dpi.h", "verilated_syms.h", "stdexcept")
# Verilator's own handler would abort the Python process that loaded the design.
_FATAL = """
#include <stdexcept>
void vl_fatal(const char*, int, const char*, const char* why) { throw std::runtime_error(why); }
"""
_RUNTIME = '#include "verilated.cpp"\n#include "verilated_threads.cpp"\n' + _FATAL
_RUNTIME_FOR_OPTION = {
    "--vpi": '#include "verilated_vpi.cpp"\n#include "verilated_dpi.cpp"\n',
    "--trace": '#include "verilated_vcd_c.cpp"\n',
}
if sys.platform == "linux":
    # conda's linker cannot see the machine's libraries, and its own must not stand in for them.
    _LINK_FLAGS = ["-Wl,--allow-shlib-undefined,--enable-new-dtags", "-ldl"]
    # NumPy may already have loaded an older libstdc++, so each library carries its own.
    _LIBRARY_FLAGS = ["-static-libstdc++", "-static-libgcc", "-Wl,--version-script=exports"]
else:
    _LINK_FLAGS, _LIBRARY_FLAGS = ["-Wl,-undefined,dynamic_lookup"], []
# Every design's class is Vtop, so no C++ name may leave its library.
_EXPORTS = "{ local: _Z*; __cxa_*; __gxx_*; };"


def lint(files: Mapping[str, str], top: str) -> None:
    """Raise with Verilator's words unless the design is clean under `--lint-only -Wall`."""
    with scratch(files) as folder:
        verilate(["--lint-only", "-Wall", "--top-module", top, *verilog_names(files)], folder)


def build_library(
    files: Mapping[str, str], top: str, harness: str, options: Sequence[str] = ()
) -> ctypes.CDLL:
    """Load the design with `harness`, C++ that includes "Vtop.h" and has extern "C" functions."""
    return ctypes.CDLL(str(build_shared(files, top, harness, options)))


def build_shared(
    files: Mapping[str, str], top: str, harness: str, options: Sequence[str] = ()
) -> Path:
    """The file that `build_library` loads."""
    return build(files, top, harness, options, ["-shared", *_LIBRARY_FLAGS], optimise=True)


def build(
    files: Mapping[str, str],
    top: str,
    harness: str,
    options: Sequence[str] = (),
    link: Sequence[str] = (),
    optimise: bool = False,
) -> Path:
    """The cached program, or library, made of a design and a harness.

    `options` go to Verilator and `link` to the linker. A large design is never optimised.
    """

    def make(product: Path) -> None:
        if is_large(files):
            announce(f"building {top} with Verilator")
        with scratch({**files, "cpp/harness.cpp": harness, "cpp/exports": _EXPORTS}) as folder:
            _translate(files, top, options, folder)
            objects = _compile(folder / "cpp", options, optimise)
            _cpp(["-o", product / "model", *objects, *link, *_LINK_FLAGS], folder / "cpp")

    inputs = [_toolchain(), dict(files), top, harness, options, link, optimise]
    return cached("builds", inputs, make) / "model"


def is_large(files: Mapping[str, str]) -> bool:
    """Whether a build will take more than a few seconds."""
    return sum(map(len, files.values())) > _LARGE_VERILOG


def verilate(arguments: Sequence[str], folder: Path) -> str:
    """Run Verilator in `folder`."""
    verilator = tool("verilator")
    root = str(verilator_root(verilator))
    return verilator.run(arguments, folder, variables={"VERILATOR_ROOT": root})


def _translate(files: Mapping[str, str], top: str, options: Sequence[str], folder: Path) -> None:
    layout = ["--cc", "--Mdir", "cpp", "--prefix", "Vtop", "--top-module", top]
    # Compilers take more than linear time over one long function.
    splits = ["--output-split", "20000", "--output-split-cfuncs", "2000", "--output-groups", "0"]
    lenient = ["-Wno-fatal", "-Wno-lint", "-Wno-style", "--no-timing", "--timescale", "1ns/1ps"]
    quicker = ["-fno-dfg", "--no-decoration"] if is_large(files) else []
    verilate([*layout, *splits, *lenient, *quicker, *options, *verilog_names(files)], folder)


def _compile(folder: Path, options: Sequence[str], optimise: bool) -> list[Path]:
    """Object files for the generated C++ in `folder`, and for the runtime that it needs."""
    sizes = {path.name: path.stat().st_size for path in sorted(folder.glob("*.cpp"))}
    # Verilator marks as Slow the code that runs once, such as the filling of memories.
    once = {name: size for name, size in sizes.items() if name.endswith("__Slow.cpp")}
    often = {name: size for name, size in sizes.items() if name not in once}
    if not optimise or sum(often.values()) > _MOST_OPTIMISED:
        units = _units(sizes, "-O0")
    elif sum(sizes.values()) > _MOST_OPTIMISED:
        units = _units(often, "-O1") + _units(once, "-O0")
    else:
        units = _units(sizes, "-O1")
    traced = int("--trace" in options)

    def compile_unit(number: int, level: str, names: list[str]) -> Path:
        unit = folder / f"unit{number}.cc"
        switches = f"#define VM_TRACE {traced}\n#define VM_TRACE_VCD {traced}\n"
        unit.write_text(switches + _includes(names))
        _cpp([level, "-include", _precompiled(level), "-c", unit.name], folder)
        return unit.with_suffix(".o")

    runtime = [_RUNTIME, *(text for flag, text in _RUNTIME_FOR_OPTION.items() if flag in options)]
    jobs: list[Callable[[], Path]] = [partial(_runtime_object, text) for text in runtime]
    jobs += [partial(compile_unit, number, *unit) for number, unit in enumerate(units)]
    return in_parallel(jobs, "compiling")


def _units(sizes: Mapping[str, int], level: str) -> list[tuple[str, list[str]]]:
    """Files in groups, each large enough to be worth starting a compiler for."""
    units: list[list[str]] = []
    filled = _UNIT
    for name, size in sizes.items():
        if filled >= _UNIT:
            units.append([])
            filled = 0
        units[-1].append(name)
        filled += size
    return [(level, names) for names in units]


def _runtime_object(source: str) -> Path:
    def make(folder: Path) -> None:
        (folder / "runtime.cpp").write_text(source)
        # Nearly all of a run is spent in the design's code, or in Python.
        _cpp(["-O0", "-c", "runtime.cpp"], folder)

    return cached("runtime", [_toolchain(), source], make) / "runtime.o"


def _precompiled(level: str) -> Path:
    def make(folder: Path) -> None:
        (folder / "all.h").write_text(_includes(_HEADERS))
        _cpp([level, "-x", "c++-header", "all.h", "-o", "all.h.gch"], folder)

    return cached("runtime", [_toolchain(), _HEADERS, level], make) / "all.h"


def _includes(names: Iterable[str]) -> str:
    return "".join(f'#include "{name}"\n' for name in names)


def _cpp(arguments: Sequence[str | Path], folder: Path) -> None:
    verilator = tool("verilator")
    include = verilator_root(verilator) / "include"
    flags = [*_CPP_FLAGS, f"-I{include}", f"-I{include / 'vltstd'}"]
    verilator.run([*flags, *arguments], folder, _compiler())


@cache
def _compiler() -> str:
    compiler = cpp_compiler(tool("verilator"))
    if compiler is None:
        raise SimulationError("Verilator has no C++ compiler", code="tool-missing")
    return compiler


@cache
def _toolchain() -> list[object]:
    """Everything besides its own inputs that decides what a build gives."""
    return [tool("verilator"), run_program([_compiler(), "--version"]), _CPP_FLAGS, _RUNTIME]
