"""Runs the examples in the README and the docs, each page in a folder of its own.

A fence marked `file=NAME` is saved under that name. In a `console` fence each `$` line runs, and
must print just the lines under it, where `...` stands for anything; it must succeed unless they
show an error. A `python` fence runs, as a doctest if it has prompts. Other fences are only shown.
"""

import doctest
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def run_console(session):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for step in re.split(r"^\$ ", session.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        done = subprocess.run(
            command, shell=True, capture_output=True, text=True, env={**os.environ, "PATH": path}
        )
        # What is being installed or built depends on the cache.
        printed = re.sub(r"(?m)^.* \.\.\.\n", "", done.stderr) + done.stdout
        assert bool(done.returncode) == ("error:" in shown), f"{command}\n{printed}"
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), (
            f"{command}\n{printed}"
        )


def run_python(code, names):
    if ">>>" not in code:
        exec(code, names)
        return
    example = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
    assert not doctest.DocTestRunner(optionflags=LOOSELY).run(example, clear_globs=False).failed
    names.update(example.globs)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, file, body in FENCE.findall(page.read_text()):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(body)
        elif language == "console":
            run_console(body)
        elif language == "python":
            run_python(body, names)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_reference_pages_are_those_that_the_code_gives():
    folder = ROOT / "docs" / "reference"
    written = runpy.run_path(str(folder / "generate.py"))["pages"]()
    stale = [name for name, text in written.items() if (folder / name).read_text("utf-8") != text]
    assert stale == [], "run python docs/reference/generate.py"
