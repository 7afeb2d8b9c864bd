"""Joins an SES with the files beside it, as a PES's `mergeAll` and `add ses` ask."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sesc.diagnostics import SescError, Source, did_you_mean, listed
from sesc.ir.family import Behaves, Decomposition, Specialization, Statement
from sesc.ir.formula import Name
from sesc.ir.pruning import Pruning
from sesc.passes.structure.declare import root_of
from sesc.passes.structure.elaborate import Embedded
from sesc.syntax.finding import files_ending
from sesc.syntax.sentences import split_sentences
from sesc.syntax.ses import read_statement, read_statements

_OPENING_SENTENCES = 50


def merged(
    statements: Sequence[Statement], path: Path, pruning: Pruning, embedded: Embedded
) -> list[Statement]:
    """`statements`, and those of each file whose root is one of their leaves."""
    whole = list(statements)
    files = files_ending(path.parent, ".ses")
    unread = [file for file in files if file.name != path.name]
    for name in pruning.added_files:
        file = path.parent / f"{name.text.removesuffix('.ses')}.ses"
        if file not in files:
            hint = did_you_mean(file.name, (other.name for other in files))
            raise SescError(
                f"there is no {file.name} beside {path.name}", name.span, hint, code="merge-failed"
            )
        if file in unread:
            unread.remove(file)
            whole += _read(file)
    if not pruning.merge_all:
        return whole
    by_root = defaultdict(list)
    for file in unread:
        if "Merged" not in file.name:
            by_root[_root_in(file) or file.stem].append(file)
    while leaf := next((name for name in _leaves(whole) if name.text in by_root), None):
        candidates = by_root.pop(leaf.text)
        candidates = [file for file in candidates if file.stem == leaf.text] or candidates
        if len(candidates) > 1:
            raise SescError(
                f"{listed(file.name for file in candidates)} each describe {leaf.text}",
                leaf.span,
                f"name the one to use {leaf.text}.ses",
                code="merge-failed",
            )
        if not embedded(leaf.text):
            whole += _read(candidates[0])
    return whole


def _read(file: Path) -> list[Statement]:
    return read_statements(split_sentences(Source.read(file)))


def _root_in(file: Path) -> str | None:
    """A file that is not needed may hold anything, so its faults are not reported here."""
    with suppress(SescError, OSError):
        for sentence in split_sentences(Source.read(file))[:_OPENING_SENTENCES]:
            with suppress(SescError):
                if root := root_of([read_statement(sentence)]):
                    return root.text
    return None


def _leaves(statements: Sequence[Statement]) -> list[Name]:
    names: list[Name] = []
    divided = set()
    for statement in statements:
        if isinstance(statement, Decomposition):
            divided.add(statement.entity.text)
            names += statement.parts
        elif isinstance(statement, Specialization):
            names += statement.options
        elif isinstance(statement, Behaves):
            names.append(statement.kind)
    return [name for name in names if name.text not in divided]
