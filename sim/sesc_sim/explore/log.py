"""The append-only log of a study: one JSON record a line, under a header with a version."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sesc_sim.explore.errors import StudyError

VERSION = 1
_HEADER = (json.dumps({"format": "sesc-explore", "version": VERSION}) + "\n").encode()


def read_records(path: Path) -> Iterator[tuple[int, Any]]:
    """Each record with its line number. A last line that a crash cut short is left out."""
    with path.open("rb") as file:
        header = file.readline(200)
        if not _HEADER.startswith(header):
            _refuse_header(path, header)
        for number, line in enumerate(file, start=2):
            if line.endswith(b"\n"):
                try:
                    yield number, json.loads(line)
                except (ValueError, RecursionError):
                    raise damaged(path, number) from None


def damaged(path: Path, line: int) -> StudyError:
    return StudyError(
        f"{path}:{line}: this line of the log is damaged; "
        "remove it and those after it to resume from there"
    )


def _refuse_header(path: Path, header: bytes) -> None:
    if header.rstrip() == _HEADER.rstrip():
        return
    if header.startswith(_HEADER.split(b",")[0]):
        raise StudyError(f"{path}: this sesc reads only version {VERSION} of the log's format")
    raise StudyError(f"{path}: this is not the log of a study, so it is left as it is")


class Log:
    """Appends records. It holds a lock until it is closed, so that two searches cannot mix."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(path.with_name(f".{path.name}.lock"), thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise StudyError(f"{path}: another search is writing this log") from None
        self.path, self._opened = path, False

    def append(self, record: dict[str, Any], *, durable: bool = False) -> None:
        """Once this returns the record outlives a kill and, if `durable`, a power cut."""
        with self.path.open("a+b") as file:
            if not self._opened:
                file.seek(0)
                whole = file.read().rfind(b"\n") + 1
                file.truncate(whole)
                file.write(b"" if whole else _HEADER)
                self._opened = True
            file.write(json.dumps(record, allow_nan=False).encode() + b"\n")
            if durable:
                file.flush()
                os.fsync(file.fileno())

    def close(self) -> None:
        self._lock.release()
