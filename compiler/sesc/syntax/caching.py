"""Keeps what takes longer to read than a small model takes to compile: grammars and the library."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

from sesc.diagnostics import Source
from sesc_sim.files import cache_folder, replace_file

Read = TypeVar("Read")
# The packages that decide what a text is read as.
_READERS = "sesc.grammar", "sesc.syntax", "sesc.ir", "sesc.diagnostics"


def read_once(source: Source, read: Callable[[Source], Read]) -> Read:
    """What `read` makes of a text that ships with sesc, from the user's cache if it is there."""
    # Several installations share the folder, and each keeps one file for a text.
    owner = hashlib.sha256(f"{sys.prefix}{__file__}".encode(errors="replace")).hexdigest()[:12]
    cached = cache_folder("read") / f"{Path(source.name).name}-{owner}"
    stamp = hashlib.sha256(ascii((_readers(), source.name, source.text)).encode()).digest()
    # A missing or damaged file is made again, and unpickling can fail in any way.
    with suppress(Exception), cached.open("rb") as saved:
        if saved.read(len(stamp)) == stamp:
            kept: Read = pickle.load(saved)
            return kept
    made = read(source)
    with suppress(OSError):
        replace_file(cached, stamp + pickle.dumps(made))
    return made


@cache
def _readers() -> list[object]:
    """Changes whenever the code that reads a text does."""
    paths = sorted(path for name in _READERS for path in Path(str(files(name))).glob("*.*"))
    return [sys.version, *((facts.st_mtime_ns, facts.st_size) for facts in map(Path.stat, paths))]
