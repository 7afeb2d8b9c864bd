"""A function in a user's Python file, which every process that needs it loads for itself."""

import runpy
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from inspect import getmodule, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sesc.diagnostics import Place, SescError, did_you_mean
from sesc_sim.explore.sources import is_local
from sesc_sim.user_modules import allow_imports_beside, forget

if TYPE_CHECKING:
    from sesc.studies.file import StudyFile

_LOADED = "modules that it loaded"
_imported: dict[str, tuple[Path, bytes]] = {}
"""The user's modules that functions' files have imported, with the text that each had then."""


class Function:
    """The function `name` in the file at `path`."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path.absolute(), name
        self._call: Callable[..., Any] = _names(self.path)[name]

    @property
    def files(self) -> list[Path]:
        """Its own file, and the local modules that running that file loaded, by whatever means."""
        return [self.path, *_names(self.path)[_LOADED]]

    def __call__(self, *arguments: Any) -> Any:
        return self._call(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self.path, self.name)


def names_function(setting: str) -> bool:
    return ".py:" in setting or setting.endswith(".py")


def read_function(study: "StudyFile", key: str, setting: str, *parameters: str) -> Function:
    """The function that a setting names as FILE.py:NAME. It must take the `parameters`."""
    file, _, name = setting.rpartition(":")
    if not file.endswith(".py"):
        raise study.error(
            f'write a function as {key} = "FILE.py:NAME"', key, code="bad-study-function"
        )
    path = study.file(key, file)
    _names.cache_clear()
    # The log will record the files as they are now, so older code must not run.
    if any(not file.is_file() or file.read_bytes() != text for file, text in _imported.values()):
        forget(_imported)
        _imported.clear()
    names = _loaded(path)
    if not callable(names.get(name)):
        raise study.error(
            f"{file} has no function '{name}'",
            key,
            did_you_mean(name, names),
            code="bad-study-function",
        )
    try:
        signature(names[name]).bind(*parameters)
    except TypeError:
        raise study.error(
            f"{name} must take ({', '.join(parameters)})", key, code="bad-study-function"
        ) from None
    return Function(path, name)


def _loaded(path: Path) -> dict[str, Any]:
    try:
        with redirect_stdout(sys.stderr):
            return _names(path.absolute())
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path.absolute())]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        cause = f"{type(error).__name__}: {getattr(error, 'msg', error)}"
        raise SescError(cause, Place(str(path), line or 1), code="bad-study-function") from None


@cache
def _names(path: Path) -> dict[str, Any]:
    allow_imports_beside(str(path))
    before = set(sys.modules)
    try:
        names = runpy.run_path(str(path))
    finally:
        loaded = {name: _local_file(sys.modules[name]) for name in set(sys.modules) - before}
        _imported.update({name: (file, file.read_bytes()) for name, file in loaded.items() if file})
    named = (_local_file(getmodule(value)) for value in names.values())
    return names | {_LOADED: [file for file in (*loaded.values(), *named) if file]}


def _local_file(module: object) -> Path | None:
    file = Path(getattr(module, "__file__", None) or "").resolve()
    return file if file.is_file() and is_local(file) else None
