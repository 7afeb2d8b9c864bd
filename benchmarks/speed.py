"""Time and peak memory of every feature, on an input and on one ten times its size.

python -m benchmarks.speed [--cpu] [--small] [WORD ...]

A WORD is a part, or any word of a row, such as `prove`. With none, every row is run.
"""

import argparse
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

from benchmarks.common import ROOT, heading, row, run, sesc_command

# {n} is 1 and then 10, and a row with no second size starts with "=". A row that starts with ">>>"
# is a function of speed_calls.py. A row that is repeated finds its build in the cache.
PARTS = {
    "forests": """
= --help
= compile examples/forest/iris.ses --target verilog -o iris
train rows.csv --label label --trees 20 -o trained.ses
train rows.csv --label label --luts {luts} -o trained.ses
import big.joblib --trust -o imported.ses
check big.ses
compile big.ses --target verilog -o fused
compile big.ses --target verilog --style memory -o memory
compile big.ses --target devs -o devs
compile big.ses --target json -o json
compile big.ses --target ses -o ses
compile big.ses --target svg -o svg
compile small.ses --target verilog --style modular -o modular
shrink small.ses --keep-labels rows.csv -o shrunk.ses
shrink small.ses --keep-auc rows.csv --label label -o shrunk.ses
run small.ses --input rows.csv
run small.ses --input rows.csv --on verilator
run small.ses --input rows.csv --on verilator
verify small.ses
verify small.ses
prove small.ses
compare small.ses reversed.ses
report big.ses --estimate
= report examples/forest/iris.ses --device ecp5-85
>>> predict: load `big.ses`, `predict`
>>> predict_proba: load `big.ses`, `predict_proba`
""",
    "patterns": """
regex -f patterns.txt -o regex.ses
compile rules.ses --target verilog --bytes 4 -o rules
compile rules.ses --target verilog --bytes 64 -o wide
compile rules.ses --target verilog --bytes 4 --flows 1024 --match-stream -o flows
run rules.ses --input strings.txt
run rules.ses --input strings.txt --on verilator
prove few.ses
minimise rules.ses -o minimal.ses
compare rules.ses least.ses
>>> prove: load `few.ses`, `prove`
>>> matches: `regex`, and `matches` of each string
""",
    "networks": """
check examples/neural_net/Net.ses --set size={net}
compile examples/neural_net/Net.ses --set size={net} --target devs -o net
compile examples/neural_net/Net.ses --set size={net} --target verilog -o net-rtl
run examples/queue/Queue.ses --until {time}
= run examples/queue/Queue.ses --until {time} --on compiled
run examples/queue/Queue.ses --until {time} --on compiled
run examples/queue/Queue.ses --until {time} --on verilator
run examples/queue/Queue.ses --until 1000 --replications {replications}
= prove examples/dating_game/DatingGame.ses
>>> simulate: load `Queue.ses`, `run`
>>> edit: `sesc lsp`, from its start to the errors of `big.ses` and a completion
""",
    "studies": """
explore examples/explore/corner/corner.toml --budget {runs} -o study
= explore examples/explore/beam/beam.toml --budget {runs} -o beam
>>> probability: `probability`, with a budget of N
""",
}


def sizes(n):
    """`net` gives 8,930 and then 89,700 synapses."""
    scaled = {"luts": 40, "runs": 130, "time": 100_000, "replications": 20}
    return {"net": 95 if n == 1 else 300} | {name: n * size for name, size in scaled.items()}


def call(function, n, folder):
    """In a process of its own, or its libraries would count in the memory of every row."""
    return run(sys.executable, "-m", "benchmarks.speed_calls", function, folder, n, folder=ROOT)


def measure(command, n, folder):
    os.environ["SESC_CACHE"] = str(folder / "cache")
    if command.startswith(">>>"):
        return call(command.split()[1].rstrip(":"), n, folder)
    return sesc_command(*shlex.split(command.lstrip("=").format(**sizes(n))), folder=folder)


def title(command):
    if command.startswith(">>>"):
        return f"Python: {command.partition(': ')[2]}"
    shown = re.sub(r"\{\w+\}", "N", command.lstrip("=").partition(" -o ")[0].replace("{time}", "T"))
    return f"`{' '.join(Path(word).name for word in shown.split())}`"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help=f"such as {', '.join(PARTS)}")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--small", action="store_true", help="only the first size")
    arguments = parser.parse_args()
    commands = [
        command
        for part, rows in PARTS.items()
        for command in rows.strip().splitlines()
        if not arguments.words or {*arguments.words} & {part, *re.findall(r"\w[\w.-]*", command)}
    ]
    if not commands:
        parser.error("no row has any of these words")
    with tempfile.TemporaryDirectory() as scratch:
        folders = {n: Path(scratch, str(n)) for n in ([1] if arguments.small else [1, 10])}
        for n, folder in folders.items():
            folder.mkdir()
            call("prepare", n, folder)
        heading("Command", "Seconds", "MB", "10 times: seconds", "MB")
        for before, command in zip(["", *commands], commands, strict=False):
            cells = []
            for n, folder in [*folders.items()][: 1 if command[0] == "=" else 2]:
                cost = measure(command, n, folder)
                seconds = cost.cpu_seconds if arguments.cpu else cost.seconds
                cells += f"{seconds:.{2 if seconds < 1 else 1}f}", round(cost.megabytes)
            again = command == before.lstrip("= ")
            row("the same again" if again else title(command), *[*cells, "", ""][:4])


if __name__ == "__main__":
    main()
