"""Finds the file that gives a kind of leaf its behaviour."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from sesc.diagnostics import Errors, SescError, Source, Span, did_you_mean
from sesc.ir.network import Network
from sesc.ir.script import Script
from sesc.passes.behaviours.java import first_java, java_class
from sesc.passes.behaviours.python_class import PythonClass, read_python_class
from sesc.syntax.behaviour import read_script
from sesc.syntax.caching import read_once
from sesc.syntax.finding import files_ending

_LIBRARY = Path(str(files("sesc") / "library"))


def folders_for(span: Span | None, folders: Sequence[Path]) -> tuple[Path, ...]:
    """A leaf that a library pattern declares is the library's, whatever the user's files are."""
    return () if span and Path(span.source.name).parent == _LIBRARY else tuple(folders)


def find_behaviour(kind: str, folders: Sequence[Path], span: Span | None) -> Script | PythonClass:
    found = _read(kind, folders)
    if found is None:
        places = (*_places(folders), _LIBRARY)
        known = [path.stem for place in places for path in files_ending(place, ".dnl")]
        where = "beside the .ses file, or in a folder dnl beside that file's folder"
        raise SescError(
            f"{kind} has no behaviour: there is no {kind}.dnl",
            span,
            did_you_mean(kind, known) or f"put {kind}.dnl or {kind}.py {where}",
            code="no-behaviour",
        )
    return java_class(found) if isinstance(found, Script) and first_java(found) else found


def lacking_behaviours(network: Network, folders: Sequence[Path]) -> list[str]:
    """The kinds of leaf that have no behaviour. A file that does not parse is an error."""
    leaves = {
        component.kind: component.span
        for each in network.distinct_networks()
        for component in each.components
        if not component.inside
    }
    lacking = []
    with Errors() as errors:
        for kind, span in leaves.items():
            with errors.caught():
                if _read(kind, folders_for(span, folders)) is None:
                    lacking.append(kind)
    return lacking


def _read(kind: str, folders: Sequence[Path]) -> Script | PythonClass | None:
    for suffix in (".dnl", ".py"):
        for place in _places(folders):
            for path in files_ending(place, suffix, kind):
                source = Source.read(path)
                return read_script(source) if suffix == ".dnl" else read_python_class(source, kind)
    return _library_script(kind)


def _places(folders: Sequence[Path]) -> list[Path]:
    """Each folder, and then MS4 Me's `dnl` folder beside it."""
    above = [folder / ".." if folder.name in ("", "..") else folder.parent for folder in folders]
    return [*folders, *(parent / "dnl" for parent in above)]


@cache
def _library_script(kind: str) -> Script | None:
    path = _LIBRARY / f"{kind}.dnl"
    if not path.is_file():
        return None
    # The name is the same on every machine, since generated files quote it.
    return read_once(Source(f"library/{path.name}", path.read_text(encoding="utf-8")), read_script)


def in_library(script: Script) -> bool:
    return script is _library_script(Path(script.source.name).stem)
