"""Forest hardware against the peers in ../shared/baselines: python -m benchmarks.forests [PART]."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier

import sesc
from benchmarks.common import ROOT, SHARED, TABULAR, heading, row, run_parts, sesc_command
from sesc.hardware.cost.clock import clock_rate
from sesc.hardware.cost.devices import device_named
from sesc.hardware.cost.synthesis import count_luts

PLOT = ROOT / "docs" / "images" / "accuracy.svg"
SEEDS = 5
DWN_LUTS = 692, 1413


def simulated(model_file, data, *options):
    """The labels that the Verilog gives."""
    words = "run", model_file, "--input", data, "--on", "verilator", "--interface", "bare"
    return np.array(sesc_command(*words, *options).printed.split())


def as_trained(folder):
    test_file = TABULAR / "magic.test.csv.gz"
    train, test = pd.read_csv(TABULAR / "magic.train.csv.gz"), pd.read_csv(test_file)
    fitted = RandomForestClassifier(20, max_depth=5, random_state=0)
    expected = fitted.fit(train.drop(columns="label"), train.label).predict(test.iloc[:, :-1])
    sesc.from_sklearn(fitted, "uint8").save(folder / "exact.ses")
    sesc_command(
        "shrink", "exact.ses", "--keep-labels", test_file, "-o", "shrunk.ses", folder=folder
    )
    heading("Model", "Options", "Labels changed", "LUTs", "FFs", "Cycles", "MHz", "Answer, ns")
    for name, options in [
        ("exact", {}),
        ("shrunk", {}),
        ("shrunk", {"stages": 1}),
        ("shrunk", {"clock": 300}),
    ]:
        flags = [word for key, value in options.items() for word in (f"--{key}", str(value))]
        changed = (simulated(folder / f"{name}.ses", test_file, *flags) != expected).sum()
        design = sesc.load(folder / f"{name}.ses").verilog(interface="bare", **options)
        luts, ffs, _ = count_luts(design)
        said = f"`{' '.join(flags)}`" if flags else "default"
        row(name, said, int(changed), luts, ffs, *timed(design))


def trained(folder, data, budgets, *options):
    """The cost of one `sesc train`, and the file for each budget."""
    luts, stem = ",".join(map(str, budgets)), folder / data
    options = "--label", "label", "--input-type", "uint8", "--luts", luts, *options
    cost = sesc_command("train", TABULAR / f"{data}.train.csv.gz", *options, "-o", f"{stem}.ses")
    return cost, [f"{stem}-{budget}.ses" if budgets[1:] else f"{stem}.ses" for budget in budgets]


def area_and_accuracy(model_file, data):
    test_file = TABULAR / f"{data}.test.csv.gz"
    labels = pd.read_csv(test_file, usecols=["label"]).label.astype(str)
    accuracy = (simulated(model_file, test_file, "--stages", 0) == labels).mean()
    return count_luts(sesc.load(model_file).verilog(interface="bare", stages=0)).luts, accuracy


def for_hardware(folder):
    peers = pd.read_csv(SHARED / "baselines" / "trained-for-hardware.csv")
    heading("Data", "Peer", "Its LUTs", "Its accuracy", "LUTs", "Accuracy", "Seconds")
    ours = []
    for data, targets in peers[peers.target == "yes"].groupby("data", sort=False):
        runs, seconds = [], []
        for seed in range(SEEDS):
            cost, files = trained(folder, data, (targets.luts // 2).tolist(), "--seed", seed)
            runs.append([area_and_accuracy(file, data) for file in files])
            seconds.append(cost.seconds / len(files))
        for peer, (luts, right) in zip(targets.itertuples(), np.moveaxis(runs, 0, 2), strict=True):
            theirs = data, peer.peer, peer.luts, f"{peer.accuracy:.2%}"
            accuracy = f"{right.mean():.2%} ± {100 * right.std(ddof=1):.2f}"
            row(
                *theirs,
                f"{luts.min():.0f} to {luts.max():.0f}",
                accuracy,
                f"{np.mean(seconds):.0f}",
            )
            ours.append((data, luts.mean(), right.mean()))
    plot(peers, pd.DataFrame(ours, columns=["data", "luts", "accuracy"]))


def whole_mnist(folder):
    heading("Budget", "LUTs", "Accuracy", "Minutes", "MB", "Cycles", "MHz", "Answer, ns")
    for budget in DWN_LUTS:
        cost, (file,) = trained(folder, "mnist", [budget], "--effort", 8)
        luts, accuracy = area_and_accuracy(file, "mnist")
        training = f"{cost.seconds / 60:.1f}", round(cost.megabytes)
        timing = timed(sesc.load(file).verilog(interface="bare"))
        row(budget, luts, f"{accuracy:.2%}", *training, *timing)


def timed(design):
    rate, cycles = clock_rate(design, device_named("ecp5-85")), design.manifest.latency
    return cycles, f"{rate:.0f}", f"{cycles * 1e3 / rate:.0f}"


def plot(peers, ours):
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    for axes, (name, front) in zip(figure.subplots(1, 3), peers.groupby("data"), strict=True):
        own = ours[ours.data == name]
        axes.plot(front.luts, front.accuracy, "s-", color="grey", label="best of TreeLUT and qxgb")
        axes.plot(own.luts, own.accuracy, "o-", label="sesc")
        axes.set(title=name, xscale="log", xlabel="LUTs")
        axes.set_xticks([n for n in (50, 100, 200, 500, 1000, 2000) if n <= front.luts.max()])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.yaxis.set_major_formatter("{x:.1%}")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("test accuracy")
    figure.axes[0].legend(loc="lower right")
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, metadata={"Date": None})


if __name__ == "__main__":
    run_parts(
        __doc__, {"as-trained": as_trained, "for-hardware": for_hardware, "mnist": whole_mnist}
    )
