"""Fixtures for both test folders."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest

import sesc
from sesc.cli.main import main
from sesc.ir.inspection import check_pass, watching

# Tests run side by side, so libraries that start a thread for each core only slow them down.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Tests also call ONNX Runtime themselves.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def _passes_are_checked():
    """Each pass's result is held to the contract that its IR's `invariants` module states."""
    package = Path(sesc.__file__).parent
    for file in package.rglob("invariants.py"):
        import_module(".".join(["sesc", *file.relative_to(package).with_suffix("").parts]))
    with watching(check_pass):
        yield


@pytest.fixture(autouse=True)
def _own_import_path(monkeypatch):
    """Loading a user's Python file puts its folder on the path, where later tests would find it."""
    monkeypatch.setattr(sys, "path", [*sys.path])


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data and baselines beside the checkout."""
    folder = Path(__file__).resolve().parent.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs a sesc command in this process, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capfd.readouterr()
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Finished(status, *capfd.readouterr())

    return run
