"""Matchers' area and clock, and the time to compile many patterns.

python -m benchmarks.automata; with --clock it also places and routes the widest matcher, and
streams of matches.
"""

import random
import string
import sys
import tempfile
from pathlib import Path

import sesc
from benchmarks.common import SHARED, heading, row, sesc_command
from sesc.hardware.cost.clock import clock_rate
from sesc.hardware.cost.devices import DEVICES
from sesc.hardware.cost.synthesis import count_luts

# vhdre's LUTs and flip-flops, from ../shared/baselines/README.md.
VHDRE = {
    ("words", 1): (1489, 1674),
    ("words", 4): (6728, 2348),
    ("user-agents", 1): (1516, 1774),
    ("user-agents", 4): (7068, 2861),
}


def random_patterns(count, seed=0):
    choose = random.Random(seed)
    glue = ["", "", r"\d+", r"/\d{1,3}\.", "[ _-]?", ".*", "(?:s|es)", r"\w{2,5}"]

    def word():
        return "".join(choose.choices(string.ascii_lowercase, k=choose.randint(3, 8)))

    return "".join(f"{word()}{choose.choice(glue)}{word()}\n" for _ in range(count))


def network_rules():
    lines = (SHARED / "data" / "regex" / "l7.txt").read_text().splitlines()
    heading("L7-filter's patterns", "Bytes a cycle", "LUTs", "LUTs a byte", "FFs", "Cycles")
    for count, lanes, clock in ((len(lines), 1, None), (20, 1, None), (20, 8, None), (20, 64, 200)):
        model = sesc.regex(lines[:count], search=True, syntax="delimited")
        design = model.verilog(interface="bare", bytes=lanes, clock=clock)
        luts, ffs, _ = count_luts(design)
        row(count, lanes, luts, round(luts / lanes), ffs, design.manifest.latency)
    if "--clock" in sys.argv:
        megahertz = clock_rate(model.verilog(bytes=lanes, clock=clock), DEVICES["ecp5-85"])
        print(f"\nWith AXI4-Stream: {megahertz:.0f} MHz, {megahertz * lanes * 8 / 1000:.0f} Gbit/s")


def match_streams():
    lines = (SHARED / "data" / "regex" / "l7.txt").read_text().splitlines()
    heading("With --match-stream", "Bytes a cycle", "LUTs", "FFs", "MHz")
    for count, lanes in ((20, 1), (len(lines), 1), (20, 8), (20, 32)):
        model = sesc.regex(lines[:count], search=True, syntax="delimited")
        design = model.verilog(bytes=lanes, clock=200, match_stream=True)
        luts, ffs, _ = count_luts(design)
        row(count, lanes, luts, ffs, round(clock_rate(design, DEVICES["ecp5-85"])))


def main(folder):
    heading("Patterns", "Bytes a cycle", "vhdre's LUTs", "LUTs", "vhdre's FFs", "FFs")
    for (name, lanes), (their_luts, their_ffs) in VHDRE.items():
        model = folder / f"{name}.ses"
        sesc_command("regex", "-f", SHARED / "data" / "regex" / f"{name}.txt", "-o", model)
        luts, ffs, _ = count_luts(sesc.load(model).verilog(interface="bare", bytes=lanes))
        row(name, lanes, their_luts, luts, their_ffs, ffs)
    network_rules()
    if "--clock" in sys.argv:
        match_streams()
    heading("Patterns", "Seconds to .ses", "Seconds to Verilog")
    for count in (1000, 20_000):
        (folder / "many.txt").write_text(random_patterns(count))
        reading = sesc_command("regex", "-f", "many.txt", "-o", "many.ses", folder=folder)
        writing = sesc_command("compile", "many.ses", "--target", "verilog", folder=folder)
        row(count, f"{reading.seconds:.1f}", f"{writing.seconds:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
