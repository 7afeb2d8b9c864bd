"""The files that belong to one model: in one folder, or in MS4 Me's ses, pes and dnl folders."""

from pathlib import Path

from sesc.syntax.finding import files_ending

SUFFIXES = (".ses", ".pes", ".dnl")


def kind_of(path: Path) -> str:
    return path.suffix.lower()


def neighbours(path: Path, suffix: str) -> list[Path]:
    """The other files with a suffix that a model in `path` might use, or be used by."""
    folders = dict.fromkeys([path.parent, path.parent.parent / suffix[1:]])
    return [file for folder in folders for file in files_ending(folder, suffix) if file != path]
