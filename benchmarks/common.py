"""What the benchmarks share: outside data, timed commands, and tables in Markdown."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
TABULAR = SHARED / "data" / "tabular"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    printed: str
    cpu_seconds: float


def run(*command, folder=None):
    """Wall time and peak memory of a command that must succeed."""
    start = time.perf_counter()
    child = subprocess.Popen([*map(str, command)], cwd=folder, stdout=subprocess.PIPE, text=True)
    printed = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}\n{printed}")
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_maxrss / 1024, printed, usage.ru_utime + usage.ru_stime)


def sesc_command(*words, folder=None):
    return run(sys.executable, "-m", "sesc", *words, folder=folder)


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print(
        "|", " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells), "|", flush=True
    )


def run_parts(description, parts):
    """Call the part that the command line names, or else each, with a scratch folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    with tempfile.TemporaryDirectory() as scratch:
        for part in [chosen] if chosen else parts:
            parts[part](Path(scratch))
