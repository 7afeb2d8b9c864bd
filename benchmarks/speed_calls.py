"""The inputs of speed.py, and its rows in Python. Each runs in a process of its own."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import sesc
from benchmarks.common import ROOT
from sesc_sim.files import cache_folder


def prepare(n):
    make_inputs(n)
    make_cache()


def make_cache():
    """One that holds the tools, but no build of any model. Both sizes share their machine code."""
    Path("cache").mkdir()
    shared = {name: cache_folder(name) for name in ("tools", "runtime", "read")}
    for name, folder in (shared | {"compiled": Path("../compiled").resolve()}).items():
        folder.mkdir(parents=True, exist_ok=True)
        Path("cache", name).symlink_to(folder)


def make_inputs(n):
    import joblib
    import pandas as pd
    from sklearn.datasets import make_classification
    from sklearn.ensemble import RandomForestClassifier

    from benchmarks.automata import random_patterns

    shutil.copytree(ROOT / "examples", "examples")
    X, y = make_classification(12_000, 12, n_informative=8, n_classes=3, flip_y=0.1, random_state=1)
    table = pd.DataFrame(X.astype("float32"), columns=[f"f{i}" for i in range(12)]).assign(label=y)
    table[: 1000 * n].to_csv("rows.csv", index=False)
    for name, rows, depth in ("big", 3600, None), ("small", 1000, 4):
        fitted = RandomForestClassifier(10 * n, max_depth=depth, random_state=0)
        fitted.fit(table.iloc[:rows, :-1], y[:rows])
        joblib.dump(fitted, f"{name}.joblib")
        model = sesc.from_sklearn(fitted)
        model.save(f"{name}.ses")
        print(model.summary(), file=sys.stderr)
    fitted.estimators_.reverse()
    sesc.from_sklearn(fitted).save("reversed.ses")
    Path("patterns.txt").write_text(random_patterns(100 * n))
    Path("strings.txt").write_text(random_patterns(1000 * n, seed=1))
    for name, count in ("rules", 100 * n), ("few", 10 * n):
        sesc.regex(random_patterns(count).splitlines()).save(f"{name}.ses")
    sesc.minimise(sesc.load("rules.ses")).save("least.ses")


def predict(_):
    import pandas as pd

    sesc.load("big.ses").predict(pd.read_csv("rows.csv"))


def predict_proba(_):
    import pandas as pd

    sesc.load("big.ses").predict_proba(pd.read_csv("rows.csv"))


def prove(_):
    assert sesc.prove(sesc.load("few.ses"))


def matches(_):
    rules = sesc.regex(Path("patterns.txt").read_text().splitlines())
    for string in Path("strings.txt").read_text().splitlines():
        rules.matches(string)


def simulate(n):
    assert sesc.load("examples/queue/Queue.ses").run(until=100_000 * n).answers


def probability(n):
    space = {name: {"normal": [0, 1]} for name in "abcd"}
    sesc.probability(lambda params, seed: sum(params.values()), space, above=7, budget=130 * n)


def edit(_):
    from lsprotocol import types
    from pygls.lsp.client import LanguageClient

    async def session():
        client, checked = LanguageClient("speed", "1"), asyncio.Event()
        client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: checked.set())
        await client.start_io(sys.executable, "-m", "sesc", "lsp")
        await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
        uri, text = Path("big.ses").resolve().as_uri(), Path("big.ses").read_text()
        client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "sesc", 1, text))
        )
        await checked.wait()
        end = types.Position(text.count("\n"), 0)
        asked = types.CompletionParams(types.TextDocumentIdentifier(uri), end)
        assert await client.text_document_completion_async(asked)
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()

    asyncio.run(session())


if __name__ == "__main__":
    function, folder, size = sys.argv[1:]
    os.chdir(folder)
    globals()[function](int(size))
