"""Files that hold one string a line."""

import codecs
from pathlib import Path

from sesc.diagnostics import Place, SescError


def read_lines(path: Path) -> list[bytes]:
    """Each line's bytes, without its LF or CRLF and without a byte order mark before the first."""
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    # Any bytes make a string, so nothing else would show that such a file was misread.
    if data.startswith(codecs.BOM_UTF16_LE) and data[3:4] == b"\0":
        raise SescError("this file is UTF-16", Place(str(path)), "save the file as UTF-8")
    lines = data.replace(b"\r\n", b"\n").split(b"\n")
    return lines if lines[-1] else lines[:-1]
