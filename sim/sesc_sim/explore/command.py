"""An external program as an objective: this is how another simulator attaches."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import IO, Any

from sesc_sim.errors import SimulationError
from sesc_sim.explore.errors import StudyError
from sesc_sim.explore.runs import Params

_SLOT = re.compile(r"\{(\{[\w.]+\}|[\w.]+)\}")
_TAIL_BYTES = 1 << 20


class Command:
    """Runs `words` in `folder`, without a shell, and reads a number from what it prints.

    `{name}` in a word stands for that input, `{seed}` for the seed and `{scratch}` for an empty
    folder of the run's own. The inputs and seed also arrive on stdin, as JSON. The outcome is the
    last line of stdout or, given a `pattern`, the group in its last match.
    """

    def __init__(
        self,
        words: str | Sequence[str],
        folder: str | PathLike[str] = ".",
        pattern: str | None = None,
    ) -> None:
        try:
            self.words = shlex.split(words) if isinstance(words, str) else [str(w) for w in words]
        except ValueError as error:
            raise StudyError(
                f"the command cannot be split into words: {error}", "command"
            ) from None
        if not self.words:
            raise StudyError("the command is empty", "command")
        self.folder = Path(folder).resolve()
        program = self.words[0]
        if not _SLOT.search(program) and not shutil.which(
            self.folder / program if os.sep in program else program
        ):
            raise StudyError(f"the command '{program}' is not there, or cannot be run", "command")
        try:
            self.pattern = None if pattern is None else re.compile(pattern, re.MULTILINE)
        except re.error as error:
            raise StudyError(
                f"the pattern is not a regular expression: {error}", "pattern"
            ) from None
        if self.pattern and self.pattern.groups != 1:
            raise StudyError("the pattern needs one group, round the number", "pattern")

    @property
    def slots(self) -> set[str]:
        """The names in braces that must be inputs."""
        names = {name for word in self.words for name in _SLOT.findall(word) if name[0] != "{"}
        return names - {"seed", "scratch"}

    def __call__(self, params: Params, seed: int) -> float:
        return self.replay(params, seed, None)

    def replay(self, params: Params, seed: int, trace: Path | None) -> float:
        """Run once, and keep all that the program prints in `trace`."""
        with ExitStack() as stack:
            out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="sesc-run-"))
            values = {"seed": seed, "scratch": scratch, **params}
            words = [
                _SLOT.sub(lambda m: _text(values.get(m[1], _unfilled(m))), w) for w in self.words
            ]
            given = json.dumps({"params": params, "seed": seed}).encode()
            done = subprocess.run(words, cwd=self.folder, input=given, stdout=out, stderr=err)
            if trace:
                with trace.open("wb") as file:
                    for stream in (err, out):
                        stream.seek(0)
                        shutil.copyfileobj(stream, file)
            if done.returncode:
                said = _last_line(_tail(err) or _tail(out))
                raise SimulationError(f"the command ended with status {done.returncode}: {said}")
            return self._outcome(_tail(out))

    def _outcome(self, printed: str) -> float:
        found = self.pattern.findall(printed) if self.pattern else [_last_line(printed)]
        if not found:
            raise SimulationError("nothing that the command printed matches the pattern")
        try:
            return float(found[-1])
        except ValueError:
            raise SimulationError(f"the command printed {found[-1]!r:.80}, not a number") from None


def _unfilled(slot: re.Match[str]) -> str:
    """Doubled braces stand for single ones."""
    return slot[1] if slot[1][0] == "{" else slot[0]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _tail(stream: IO[bytes]) -> str:
    stream.seek(max(stream.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    return stream.read().decode(errors="replace").strip()


def _last_line(text: str) -> str:
    return text.rpartition("\n")[2].strip()
