"""The strings that an acceptor runs on: lines of text, hexadecimal, whole files or packets."""

import re
from pathlib import Path
from typing import Literal

from sesc.automata.lines import lines_of
from sesc.diagnostics import Place, SescError

Form = Literal["lines", "hex", "whole", "pcap"]

_GZIP = b"\x1f\x8b\x08"
# pcap in either byte order, with microseconds or nanoseconds; and pcapng.
_CAPTURE = re.compile(
    rb"\xa1\xb2(\xc3\xd4|\x3c\x4d)|(\xd4\xc3|\x4d\x3c)\xb2\xa1|\n\r\r\n....(\x1a\x2b|\x4d\x3c)",
    re.DOTALL,
)


def read_strings(path: Path, form: Form | None = None) -> list[bytes]:
    """With no `form`, a capture file gives its packets' payloads, and any other file its lines.

    A gzip file is unpacked first, unless `form` asks for its own lines or for all of it.
    """
    data = path.read_bytes()
    if form == "whole":
        return [data]
    if form != "lines" and data.startswith(_GZIP):
        from sesc.tables.files import read_bytes

        data = read_bytes(path)
    if form == "pcap" or (form is None and _CAPTURE.match(data)):
        from sesc.automata.packets import payloads

        return payloads(data, str(path))
    lines = lines_of(data, str(path))
    if form != "hex":
        return lines
    return [_from_hex(line, Place(str(path), number)) for number, line in enumerate(lines, 1)]


def _from_hex(line: bytes, where: Place) -> bytes:
    try:
        return bytes.fromhex(line.replace(b":", b" ").decode("ascii"))
    except ValueError:
        raise SescError(
            "this line is not pairs of hexadecimal digits", where, code="bad-strings"
        ) from None
