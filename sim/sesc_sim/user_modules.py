"""Lets a user's Python file import the modules beside it, as a script can."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

_folders: list[str] = []
"""Those that were put on the path, the latest first."""


def allow_imports_beside(file: str) -> None:
    """One process may load several projects that each have a `helper.py`. The latest one's wins.

    The folders go last on the path, so that a user's `queue.py` does not hide Python's.
    """
    folder = str(Path(file).absolute().parent)
    if _folders[:1] == [folder] and folder in sys.path:
        return
    if folder in sys.path and folder not in _folders:
        return
    earlier = [each for each in _folders if each != folder and each in sys.path]
    sys.path[:] = [*(each for each in sys.path if each not in _folders), folder, *earlier]
    _folders[:] = [folder, *earlier]
    forget(name for name in _imported_from(earlier) if PathFinder.find_spec(name, [folder]))


def forget(names: Iterable[str]) -> None:
    """The next import of these modules, or of any within them, reads their files again."""
    prefixes = tuple(f"{name}." for name in names)
    for name in [*sys.modules]:
        if f"{name}.".startswith(prefixes):
            del sys.modules[name]


def _imported_from(folders: list[str]) -> set[str]:
    found = set()
    for name, module in [*sys.modules.items()] if folders else ():
        top = name.partition(".")[0]
        with suppress(TypeError):
            file = vars(module).get("__file__") or ""
            if file.startswith(tuple(f"{each}{os.sep}{top}" for each in folders)):
                found.add(top)
    return found
