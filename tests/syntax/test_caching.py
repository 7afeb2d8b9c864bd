"""What is read from the cache is what would be read afresh."""

import pytest

from sesc.diagnostics import Source
from sesc.ir.inspection import show
from sesc.library import FOLDER
from sesc.syntax import caching
from sesc.syntax.behaviour import read_script
from sesc.syntax.caching import read_once


@pytest.fixture
def readings(tmp_path, monkeypatch):
    monkeypatch.setenv("SESC_CACHE", str(tmp_path))
    return []


def shouted(text, readings):
    return read_once(Source("A.dnl", text), lambda s: readings.append(s.text) or s.text.upper())


def test_a_text_is_read_again_only_when_it_or_its_reader_changes(readings, monkeypatch):
    assert [shouted(text, readings) for text in "aab"] == ["A", "A", "B"]
    monkeypatch.setattr(caching, "_readers", lambda: ["another version"])
    assert shouted("b", readings) == "B"
    assert readings == ["a", "b", "b"]


def test_a_damaged_cache_is_made_again(readings, tmp_path):
    shouted("a", readings)
    (kept,) = (tmp_path / "read").iterdir()
    kept.write_bytes(kept.read_bytes()[:-3])
    assert shouted("a", readings) == shouted("a", readings) == "A"
    assert readings == ["a", "a"]


def test_a_cache_that_cannot_be_written_is_done_without(readings, tmp_path):
    (tmp_path / "read").write_text("a file in the folder's place")
    assert shouted("a", readings) == "A"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.dnl")), ids=lambda path: path.stem)
def test_a_library_class_comes_back_whole(path, tmp_path, monkeypatch):
    source = Source.read(path)
    fresh = read_script(source)
    monkeypatch.setenv("SESC_CACHE", str(tmp_path))
    read_once(source, lambda _: fresh)
    assert show(read_once(source, pytest.fail)) == show(fresh)
