"""Gathers all the Java that a system's leaves need: theirs, their records' and their project's."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from sesc.diagnostics import SescError, Source
from sesc.ir.behaviour import JavaBehaviour
from sesc.ir.script import Script
from sesc.network.java.classes import leaf_source, origin, record_source
from sesc.syntax.behaviour import read_script
from sesc.syntax.finding import files_ending
from sesc.syntax.java import COMMENT_OR_TEXT, without_comments
from sesc_sim.files import note_input
from sesc_sim.java.project import STAND_IN, Project

_FOLDER = "Models/java"
_CLOCK = r"(?:System\s*\.\s*(?:currentTimeMillis|nanoTime)\s*\(\s*\)\s*)?"
# What would differ from run to run, or end the process, and what is called in its place.
_REPLACED = {
    rf"new\s+(?:java\.util\.)?Random\s*\(\s*{_CLOCK}\)(?!\s*\{{)": "sesc.Leaf.newRandom()",
    r"(?:java\.lang\.)?(?:Strict)?Math\s*\.\s*random\s*\(\s*\)": "sesc.Leaf.random().nextDouble()",
    r"(?:java\.util\.concurrent\.)?ThreadLocalRandom\.current\(\s*\)": "sesc.Leaf.random()",
    r"(?:java\.lang\.)?System\s*\.\s*exit(?=\s*\()": "sesc.Leaf.exit",
    r"(?:java\.util\.)?Collections\s*\.\s*shuffle(?=\s*\()": "sesc.Leaf.shuffle",
}
_IMPORT = r"import\s+(?:static\s+)?(com\.ms4systems[\w.]*?)(?:\.\*)?\s*;"
_EDITS = re.compile("|".join([COMMENT_OR_TEXT, _IMPORT, *(rf"(?<![\w.])({p})" for p in _REPLACED)]))


def project_of(behaviours: Sequence[JavaBehaviour]) -> Project:
    scripts = {each.kind: each.script for each in behaviours}
    folder = Path(behaviours[0].span.source.name).absolute().parent
    leaves = {f"{_FOLDER}/{kind}.java": leaf_source(kind, s) for kind, s in scripts.items()}
    on_disk = dict(_on_disk(folder))
    records = _records([*scripts.values()], folder, on_disk)
    known: dict[str, dict[str, str]] = {}
    for path, text in (on_disk | records | leaves).items():
        known.setdefault(Path(path).stem, {})[path] = text
    sources, pending = {}, [*scripts]
    while pending:
        for path, text in known.pop(pending.pop(), {}).items():
            sources[path] = _EDITS.sub(_edited, text)
            pending += sorted({*re.findall(r"\w+", without_comments(text))} & known.keys())
    return Project(dict(sorted(sources.items())), [*leaves], str(_models(folder)))


def _models(dnl_folder: Path) -> Path:
    return dnl_folder.parent if dnl_folder.name == "dnl" else dnl_folder


def java_files(dnl_folder: Path) -> list[Path]:
    """The project's own classes."""
    models = _models(dnl_folder)
    if models.name == "Models":
        return sorted((models.parent if models.parent.name == "src" else models).rglob("*.java"))
    return sorted(file for pattern in ("*.java", "java/*.java") for file in models.glob(pattern))


def _on_disk(dnl_folder: Path) -> Iterator[tuple[str, str]]:
    """The text of each class, at the path that its package gives."""
    for file in java_files(dnl_folder):
        note_input(file)
        text = file.read_text("utf-8-sig", errors="replace")
        package = re.search(r"\bpackage\s+([\w.]+)\s*;", without_comments(text))
        # A class with no package could not be imported, so it joins the leaves.
        head = "" if package else "package Models.java;\n"
        folder = package[1].replace(".", "/") if package else _FOLDER
        yield f"{folder}/{file.name}", f"{head}{origin(str(file), 1)}\n{text}"


def _records(scripts: list[Script], folder: Path, on_disk: dict[str, str]) -> dict[str, str]:
    """A record is known to the whole project, whichever file declares it.

    Where files disagree on it, the class that MS4 Me last wrote stands, or else the fullest.
    """
    for file in files_ending(folder, ".dnl"):
        # A file that this model does not use may be in any state.
        with suppress(SescError):
            scripts.append(read_script(Source.read(file)))
    declaring: dict[str, list[Script]] = {}
    for script in scripts:
        for name in script.records:
            declaring.setdefault(name, []).append(script)
    sources = {}
    for name, each in declaring.items():
        shapes = [
            [(f, x.type and x.type.span.text) for f, x in s.records[name].items()] for s in each
        ]
        path, fullest = f"{_FOLDER}/{name}.java", max(shapes, key=len)
        if path not in on_disk or shapes.count(fullest) == len(shapes):
            script = each[shapes.index(fullest)]
            sources[path] = record_source(name, script.records[name], script)
    return sources


def _edited(found: re.Match[str]) -> str:
    """Lines keep their numbers. An import that the stand-in lacks fails only where it is used."""
    imported, *calls = found.groups()
    breaks = "\n" * found[0].count("\n")
    if imported:
        return found[0] if imported in _stand_in_names() else breaks
    replacements = (
        new + breaks for new, call in zip(_REPLACED.values(), calls, strict=True) if call
    )
    return next(replacements, found[0])


@cache
def _stand_in_names() -> set[str]:
    paths = [file.relative_to(STAND_IN).with_suffix("") for file in STAND_IN.rglob("*.java")]
    return {".".join(each.parts) for path in paths for each in (path, path.parent)}
