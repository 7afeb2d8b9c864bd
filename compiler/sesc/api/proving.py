"""Proves that a model's Verilog equals the model."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Unpack

from sesc.diagnostics import UsageError
from sesc.hardware.design import HardwareKeywords, HardwareOptions
from sesc.network.base_model import Model
from sesc.verify.proving.outcome import Deadline, Proof
from sesc.verify.proving.verdicts import undecided
from sesc_sim.hdl.stream import Folder


def prove(
    model: Model,
    folder: str | PathLike[str] | None = None,
    *,
    timeout: float | None = None,
    **options: Unpack[HardwareKeywords],
) -> Proof:
    """Prove the Verilog in `folder`, or else what `options` compile to, for every input.

    After about `timeout` seconds the proof is undecided.
    """
    path = None if folder is None else Path(folder)
    return prove_with(model, path, HardwareOptions(**options), timeout)


def prove_with(
    model: Model, folder: Path | None, options: HardwareOptions, timeout: float | None
) -> Proof:
    deadline = Deadline.given(timeout)
    if folder is None:
        return model.prove_design(model.design(options), deadline)
    if options != HardwareOptions():
        raise UsageError(
            "hardware options do not apply with --folder, whose manifest has them",
            code="option-not-applicable",
        )
    design = Folder.read(folder)
    proof = model.prove_design(design, deadline)
    rivals = [*_rivals(folder, design)]
    return undecided(model.name, rivals, proof.details) if proof and rivals else proof


def _rivals(folder: Path, design: Folder) -> Iterator[str]:
    """Files beside the manifest's that a user's tools could take in their place."""
    proved = {name for text in design.files.values() for name in _modules(text)}
    listed = {(folder / name).resolve() for name in design.files}
    for path in sorted([*folder.glob("*.v"), *folder.glob("*.sv")]):
        if path.resolve() not in listed:
            for name in sorted(proved & _modules(path.read_text(errors="replace"))):
                yield f"{path} also has a module {name}, but the manifest does not list that file"


def _modules(text: str) -> set[str]:
    return set(re.findall(r"^\s*module\s+(\w+)", text, re.MULTILINE))
