"""The CPU time of `sesc prove` from a cold start, with Yosys and ABC counted.

python benchmarks/proofs.py [WORD ...]     only the designs whose names hold one of the words
"""

import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import ROOT, SHARED, TABULAR, heading, row, sesc_command
from sklearn.ensemble import RandomForestClassifier

import sesc


def forest(data, *arguments, input_type=None, **options):
    table = pd.read_csv(TABULAR / f"{data}.train.csv.gz")
    estimator = RandomForestClassifier(*arguments, random_state=0, **options)
    estimator.fit(table.drop(columns="label"), table["label"])
    return sesc.from_sklearn(estimator, input_type=input_type)


def patterns(name):
    return sesc.regex((SHARED / "data" / "regex" / f"{name}.txt").read_text().splitlines())


def l7(count=None):
    lines = (SHARED / "data" / "regex" / "l7.txt").read_text().splitlines()
    return sesc.regex(lines[:count], search=True, syntax="delimited")


DESIGNS = [
    ("conifer's model, exact", lambda: forest("magic", 20, max_depth=5, input_type="uint8"), []),
    ("pen digits, 100 default trees", lambda: forest("pendigits"), []),
    ("100 words", lambda: patterns("words"), []),
    ("100 user agents, narrow", lambda: patterns("user-agents"), []),
    ("100 user agents, wide", lambda: patterns("user-agents"), ["--bytes", 8]),
    ("L7, all 143", l7, []),
    ("L7, the first 20", lambda: l7(20), ["--bytes", 64, "--clock", 200]),
    ("L7, the first 20", lambda: l7(20), ["--bytes", 8, "--flows", 256, "--match-stream"]),
    ("a gap of 200", lambda: sesc.regex("a.{0,200}b(c|de)*", search=True), ["--bytes", 64]),
    ("the queue example", lambda: ROOT / "examples" / "queue" / "Queue.ses", []),
    ("the alternating-bit protocol", lambda: ROOT / "examples" / "abp" / "ABP.ses", []),
    (
        "the alternating-bit protocol",
        lambda: ROOT / "examples" / "abp" / "ABP.ses",
        ["--clock", 100],
    ),
]


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    if not SHARED.is_dir():
        sys.exit("this benchmark needs ../shared")
    heading("Design", "Options", "CPU seconds")
    for name, make, options in DESIGNS:
        if any(word in name for word in sys.argv[1:] or [""]):
            with TemporaryDirectory() as scratch:
                path = model = make()
                if not isinstance(model, Path):
                    model.save(path := Path(scratch) / "model.ses")
                start = children_seconds()
                sesc_command("prove", path, "--timeout", 3600, *options)
                seconds = f"{children_seconds() - start:.1f}"
                row(name, " ".join(map(str, options)), seconds)


if __name__ == "__main__":
    main()
