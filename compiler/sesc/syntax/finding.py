"""Finds a model's other files. Windows may have saved `Till.dnl` as `Till.DNL`."""

from glob import escape
from pathlib import Path


def files_ending(folder: Path, suffix: str, stem: str | None = None) -> list[Path]:
    """The files with a suffix in any letter case, by name. Of two with one stem, lower is first."""
    any_case = "".join(f"[{letter}{letter.upper()}]" for letter in suffix[1:])
    found = folder.glob(f"{'*' if stem is None else escape(stem)}.{any_case}")
    return sorted(filter(Path.is_file, found), key=lambda x: x.stem + x.suffix.swapcase())
