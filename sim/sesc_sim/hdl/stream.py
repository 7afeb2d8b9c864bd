"""What travels through a stream design, and what its manifest says of its ports."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from sesc_sim.errors import SimulationError

# How many cycles a design with no stated latency may go without taking or giving a beat.
PATIENCE = 1_000_000


class Hardware(Protocol):
    """Verilog by file name, and its manifest."""

    @property
    def files(self) -> Mapping[str, str]: ...

    @property
    def manifest(self) -> Mapping[str, Any]: ...


class Folder(NamedTuple):
    """Hardware as it stands in an output folder."""

    files: Mapping[str, str]
    manifest: Mapping[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Folder":
        path = folder / "manifest.json"
        try:
            manifest = json.loads(path.read_bytes())
            files = {name: (folder / name).read_text("utf-8-sig") for name in manifest["files"]}
            if not (str.isidentifier(manifest["top"]) and port_widths(manifest)):
                raise ValueError
        except (ValueError, KeyError, TypeError):
            raise SimulationError(f"{path}, or a file that it lists, is damaged") from None
        return cls(files, manifest)


class Beat(NamedTuple):
    """One transfer. A field whose port the design lacks is ignored."""

    data: int
    keep: int = 0
    last: int = 0
    user: int = 0


class Transaction(NamedTuple):
    """Beats that belong together, and the answers that they must cause.

    Latency is counted to a lone answer from the last beat, and from each beat if each has one.
    With `silence`, that many idle cycles end the transaction, shorter gaps do not, and latency is
    counted from the last of them.
    """

    beats: Sequence[Beat]
    answers: Sequence[Beat]
    silence: int = 0


def string_beats(text: bytes, lanes: int) -> list[Beat]:
    """Bytes, the first in the low lane. The empty string is one beat that keeps nothing."""
    starts = range(0, len(text) or 1, lanes)
    chunks = [(text[start : start + lanes], start == starts[-1]) for start in starts]
    return [
        Beat(int.from_bytes(part, "little"), (1 << len(part)) - 1, int(last))
        for part, last in chunks
    ]


def port_widths(manifest: Mapping[str, Any], direction: str | None = None) -> dict[str, int]:
    """The top's ports by name: all, or those of one direction, 'input' or 'output'."""
    return {
        port["name"]: int(port["width"])
        for port in manifest["ports"]
        if direction in (None, port["direction"])
    }


def beat_ports(manifest: Mapping[str, Any], side: str) -> dict[str, str]:
    """For side 's' or 'm', the port of each field of a beat that the design has."""
    widths = port_widths(manifest)
    named = {field: f"{side}_axis_t{field}" for field in Beat._fields}
    return {field: port for field, port in named.items() if port in widths}
