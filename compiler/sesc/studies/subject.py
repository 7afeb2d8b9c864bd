"""What a study searches, and the two simple kinds: a Python function and a command."""

import hashlib
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from sesc.diagnostics import did_you_mean
from sesc.studies.file import OWN_KEYS, StudyFile
from sesc.studies.functions import read_function
from sesc_sim.explore.command import Command
from sesc_sim.explore.runs import Objective, Params
from sesc_sim.files import write_atomically

# Another file that a command names may be one that it writes.
_SCRIPTS = {".py", ".sh", ".r", ".m", ".jl", ".js", ".pl", ".rb", ".jar"}


class Subject(NamedTuple):
    """`replay` is the objective with a file for its trace. Its results depend on `files`."""

    objective: Objective
    replay: Callable[[Params, int, Path | None], Any]
    space: Mapping[str, Any]
    files: Sequence[Path]
    outcome: str = "outcome"

    def fingerprint(self, study: StudyFile) -> str:
        """It changes with anything that would make earlier runs wrong. The engine is not such."""
        keys = (study.subject, *(key for key in OWN_KEYS[study.subject] if key != "on"))
        digest = hashlib.sha256(json.dumps(study.chosen(keys), default=str).encode())
        for path in self.files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:32]


def function_subject(study: StudyFile) -> Subject:
    function = read_function(study, "function", "params", "seed")

    def replay(params: Params, seed: int, trace: Path | None) -> Any:
        printed = StringIO()
        try:
            with redirect_stdout(printed if trace else sys.stderr):
                return function(params, seed)
        finally:
            if trace:
                write_atomically(trace, printed.getvalue())

    return Subject(function, replay, study.space, [function.path], function.name)


def command_subject(study: StudyFile) -> Subject:
    command = Command(study.settings["command"], study.folder, study.settings.get("pattern"))
    for name in sorted(command.slots - study.space.keys()):
        hint = did_you_mean(name, study.space) or f"for the braces themselves, write {{{{{name}}}}}"
        raise study.error(
            f"the command has {{{name}}}, but there is no such input", "command", hint
        )
    named = [study.folder / word for word in command.words if len(word) < 200]
    code = [p for p in named if p.is_file() and (p is named[0] or p.suffix.lower() in _SCRIPTS)]
    return Subject(command, command.replay, study.space, code)
