"""What every command has in common, and the care of users' files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import sesc
from sesc.cli.main import COMMANDS

IRIS = Path(__file__).resolve().parents[2] / "examples" / "forest" / "iris.ses"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(cli, command):
    status, out, _ = cli(command, "--help")
    assert status == 0
    assert f"sesc {command}" in out.partition("example:")[2]


@pytest.mark.parametrize("name", sesc.__all__)
def test_public_names_exist(name):
    assert callable(getattr(sesc, name))


def test_compiling_imports_no_heavy_library(tmp_path):
    heavy = "sklearn", "scipy", "matplotlib", "numba", "cocotb", "pandas"
    words = ["compile", str(IRIS), "--target", "verilog", "-o", str(tmp_path)]
    code = f"import sys; from sesc.cli.main import main; main({words}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "sesc.rtl.verilog" in loaded.split()
    assert not set(heavy) & set(loaded.split())


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["check", "absent.ses"], 1),
        (["compile", IRIS], 2),
        (["compile", IRIS, "--target", "devs", "--stages", 2], 2),
        (["compile", IRIS, "--target", "verilog", "--lanes", 2], 2),
        (["run", IRIS], 2),
    ],
)
def test_exit_statuses(cli, words, status):
    done = cli(*words)
    assert (done.status, done.out, "error:" in done.err) == (status, "", True)


def test_the_manifest_keeps_the_contract(cli):
    cli("compile", IRIS, "--target", "verilog", "--stages", 3, "-o", "a folder")
    manifest = json.loads(Path("a folder/manifest.json").read_text())
    assert [manifest[key] for key in ("latency", "in_width", "out_width")] == [3, 64, 8]
    assert manifest["classes"] == ["setosa", "versicolor", "virginica"]
    assert manifest["inputs"][1] == {
        "name": "petal_width",
        "type": "float32",
        "offset": 32,
        "width": 32,
    }
    assert f"module {manifest['top']} " in Path("a folder", manifest["files"][0]).read_text()


def test_an_output_folder_keeps_the_users_files(cli):
    compiling = "compile", IRIS, "--target", "verilog", "-o", "rtl"
    cli(*compiling)
    Path("rtl/mine.v").write_text("mine")
    assert cli(*compiling, "--interface", "bare").status == 0
    assert Path("rtl/mine.v").read_text() == "mine"
    assert not Path("rtl/Iris_queue.v").exists()
    Path("rtl/Iris_queue.v").write_text("mine")
    assert cli(*compiling).status == 1
    assert Path("rtl/Iris_queue.v").read_text() == "mine"


def test_an_output_that_cannot_be_written(cli):
    Path("file").write_text("mine")
    status, _, err = cli("compile", IRIS, "--target", "verilog", "-o", "file/rtl")
    assert (status, err.startswith("file"), Path("file").read_text()) == (1, True, "mine")
