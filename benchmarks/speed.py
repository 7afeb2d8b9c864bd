"""Time and peak memory of every command, on an input and on one ten times its size.

python -m benchmarks.speed [WORD ...] runs the rows whose command has one of the words.
"""

import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.common import ROOT, heading, row, run, sesc_command

# This runs in a process of its own, or its libraries would count in each command's memory.
PREPARE = """
import sys, joblib, numpy as np, pandas as pd, sesc
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from benchmarks.automata import random_patterns
folder, n = sys.argv[1], int(sys.argv[2])
X, y = make_classification(12_000, 12, n_informative=8, n_classes=3, flip_y=0.1, random_state=1)
table = pd.DataFrame(X.astype("float32"), columns=[f"f{i}" for i in range(12)]).assign(label=y)
table[: 1000 * n].to_csv(f"{folder}/rows.csv", index=False)
for name, rows, trees, depth in ("big", 3600, 10 * n, None), ("small", 1000, 10 * n, 4):
    fitted = RandomForestClassifier(trees, max_depth=depth, random_state=0)
    fitted.fit(table.iloc[:rows, :-1], y[:rows])
    joblib.dump(fitted, f"{folder}/{name}.joblib")
    model = sesc.from_sklearn(fitted)
    model.save(f"{folder}/{name}.ses")
    print(model.summary(), file=sys.stderr)
open(f"{folder}/patterns.txt", "w").write(random_patterns(100 * n))
sesc.regex(random_patterns(100 * n).splitlines()).save(f"{folder}/rules.ses")
open(f"{folder}/strings.txt", "w").write(random_patterns(1000 * n, seed=1))
"""
PREDICT = "import sesc, pandas; sesc.load('big.ses').predict(pandas.read_csv('rows.csv'))"
# {n} is 1 and then 10. {net} gives a net of 8,930 and then 89,700 synapses.
COMMANDS = """\
--help
compile examples/forest/iris.ses --target verilog -o iris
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
run small.ses --input rows.csv
run small.ses --input rows.csv --on verilator
run small.ses --input rows.csv --on verilator
verify small.ses
verify small.ses
report big.ses --estimate
report examples/forest/iris.ses --device ecp5-85
regex -f patterns.txt -o regex.ses
compile rules.ses --target verilog --bytes 4 -o rules
run rules.ses --input strings.txt
run rules.ses --input strings.txt --on verilator
check examples/neural_net/Net.ses --set size={net}
compile examples/neural_net/Net.ses --set size={net} --target devs -o net
compile examples/neural_net/Net.ses --set size={net} --target verilog -o net-rtl
run examples/queue/Queue.ses --until {n}00000
run examples/queue/Queue.ses --until {n}00000 --on verilator
explore examples/explore/corner/corner.toml --budget {runs} -o study
""".splitlines()


def cells(cost):
    return f"{cost.seconds:.2f}" if cost.seconds < 1 else f"{cost.seconds:.1f}", round(
        cost.megabytes
    )


def main(scratch, words):
    folders = {n: scratch / str(n) for n in (1, 10)}
    for n, folder in folders.items():
        shutil.copytree(ROOT / "examples", folder / "examples")
        run(sys.executable, "-c", PREPARE, folder, n, folder=ROOT)
    heading("Command", "Seconds", "MB", "10 times: seconds", "MB")
    for before, command in zip(["", *COMMANDS], COMMANDS, strict=False):
        if not words or set(words) & set(command.split()):
            found = []
            for n, folder in folders.items():
                sizes = {"n": n, "net": 95 if n == 1 else 300, "luts": 40 * n, "runs": 130 * n}
                fixed = n > 1 and ("iris" in command or command == "--help")
                given = shlex.split(command.format(**sizes))
                found += ("", "") if fixed else cells(sesc_command(*given, folder=folder))
            shown = command.partition(" -o ")[0].replace("{n}00000", "T")
            shown = re.sub(r"\{\w+\}", "N", shown)
            shown = " ".join(Path(word).name for word in shown.split())
            row("the same again" if command == before else f"`{shown}`", *found)
    if not words or "predict" in words:
        costs = [run(sys.executable, "-c", PREDICT, folder=each) for each in folders.values()]
        row("Python: load `big.ses`, `predict`", *cells(costs[0]), *cells(costs[1]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), sys.argv[1:])
