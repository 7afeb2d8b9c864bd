"""Seeded faults in models and in their Verilog, and how many `prove` and default `verify` find.

    python benchmarks/mutants.py [--many N] [--few N] [--seed N] [--simulator S] [--timeout S]
        [WORD ...]

Words choose the rows whose subject or fault holds one. Hardware with a fault is held against the
right model, as `verify --folder` does it: first on verify's own inputs, and then by the prover.

- Each fault in a forest's or an acceptor's model has `--many` mutants, which are judged in memory:
  the wrong model answers verify's inputs in the place of its Verilog. The prover gets the Verilog
  of those that no input shows, and of the first `--few` of the others.
- Each other fault has `--few` mutants, and both commands run whole on each.

A mutant counts as differing unless `prove`, `compare` or an integer program finds it harmless.
The run fails if one that is shown to differ is proved. A proof has the time that `verify` gives it,
unless a busy machine calls for a `--timeout`.
"""

import argparse
import random
import sys
import warnings
from collections import Counter
from operator import ne
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from common import heading, row
from mutations import SUBJECTS

from sesc.verify.leftovers import LEAST_SECONDS
from sesc.verify.proving.outcome import Deadline
from sesc_sim.hdl.stream import Folder

HARMLESS = "harmless"
COLUMNS = {
    "Mutants": "all",
    "Harmless": "harmless",
    "Shown by `verify`'s inputs": "shown",
    "Shown only by its prover": "led",
    "Missed": "missed",
    "Given to `prove`": "tried",
    "Refuted": "refuted",
    "Wrongly proved": "passed",
}


def proof_of(subject, design, arguments):
    return subject.model.prove_design(design, Deadline(arguments.timeout)).status


def in_memory(subject, mutant, right, arguments, prove):
    """Whether verify's inputs show a mutant, and how its proof ends if there is one."""
    shown = any(map(ne, right, subject.answers(mutant.model, arguments.seed)))
    if not shown and subject.is_harmless(mutant):
        return False, HARMLESS
    wanted = prove or not shown
    return shown, proof_of(subject, mutant.model.verilog(), arguments) if wanted else None


def whole(subject, mutant, arguments):
    folder = subject.scratch / f"rtl{subject.rng.getrandbits(32)}"
    (mutant.model or subject.model).compile("verilog", folder)
    for name, text in mutant.files.items():
        (folder / name).write_text(text)
    # The prover's part is run once, below, for both commands.
    with patch("sesc.verify.checking.beyond_the_inputs", return_value=None):
        verdict = subject.model.verify(
            folder=folder,
            simulator=arguments.simulator,
            seed=arguments.seed,
            waveform=folder / "mismatch.vcd",
        )
    return not verdict.agreed, proof_of(subject, Folder.read(folder), arguments)


def events(mutant, shown, status):
    if status == HARMLESS:
        return ["all", "harmless"]
    passed = status == "proved" and (shown or mutant.wrong)
    outcome = "shown" if shown else {"refuted": "led", "proved": "harmless"}.get(status, "missed")
    happened = {"tried": status, "refuted": status == "refuted", "passed": passed}
    happened |= {"labels": mutant.wrong, "labels shown": mutant.wrong and shown}
    return ["all", outcome, *(word for word, so in happened.items() if so)]


def trials(name, subject, arguments):
    """Each fault's name, how it is judged, and its counts."""
    faults = [(f"{fault}, in the model", make) for fault, make in subject.in_the_model.items()]
    faults += [(f"{fault}, in the Verilog", make) for fault, make in subject.in_the_verilog.items()]
    right = subject.answers and list(subject.answers(subject.model, arguments.seed))
    for fault, make in faults:
        if not any(word in f"{name}: {fault}" for word in arguments.words or [""]):
            continue
        subject.rng.seed(f"{arguments.seed} {name} {fault}")
        quick, counts = right and "model" in fault, Counter()
        size = arguments.many if quick else arguments.few
        for number in range(1 if "tie rule" in fault else size):
            mutant = make()
            if quick:
                found = in_memory(subject, mutant, right, arguments, number < arguments.few)
            else:
                found = whole(subject, mutant, arguments)
            counts.update(events(mutant, *found))
        yield fault, "in memory" if quick else "whole", counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--many", type=int, default=50)
    parser.add_argument("--few", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--simulator", choices=("verilator", "icarus"), default="verilator")
    parser.add_argument("--timeout", type=float, default=LEAST_SECONDS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    heading("Subject", "Fault", "Judged", *COLUMNS)
    every, thresholds, rest = Counter(), Counter(), Counter()
    for name, make in SUBJECTS.items():
        with TemporaryDirectory() as scratch:
            subject = make(random.Random(), Path(scratch))
            for fault, how, counts in trials(name, subject, arguments):
                row(name, fault, how, *(counts[key] for key in COLUMNS.values()))
                every += counts
                if "one input" not in fault:
                    rest += counts
                if "threshold" in fault:
                    thresholds += counts
    row("All", "", "", *(every[key] for key in COLUMNS.values()))
    print(
        f"\nverify's inputs show {thresholds['labels shown']} of the {thresholds['labels']} moved "
        "thresholds that change a label of the data set.\n"
        f"Faults on one input aside, {rest['all'] - rest['harmless']:,} mutants differ. Its inputs "
        f"show {rest['shown']:,} of them, and its prover {rest['led']:,} more."
    )
    sys.exit(every["passed"] > 0)


if __name__ == "__main__":
    main()
