"""Finds Verilog that tools read in different ways, where a proof would hold only for Yosys."""

import re
from collections.abc import Iterator, Mapping

_HARMLESS_DIRECTIVES = ("default_nettype", "timescale", "resetall")
_HARMLESS_FUNCTIONS = ("signed", "unsigned", "clog2")
_HARMLESS_ATTRIBUTES = re.compile(
    r"\(\*(?:[\s,]*(?:keep|keep_hierarchy|dont_touch|mark_debug|max_fanout|shreg_extract|use_dsp"
    r"|no_rw_check|(?:syn_)?r[ao]m_?style)\s*(?:=\s*(?:\w+|\"[\w, ]*\"))?)*\s*\*\)"
    r'|\(\* X_INTERFACE_(?:INFO|PARAMETER) = "[\w .:,]*" \*\)',
    re.IGNORECASE,
)
_TOKENS = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)
    | "(?:[^"\\\n]|\\.)*" | \\\S+
    | (?P<directive>`\w+) | (?<![\w$])(?P<function>\$\w+)
    | (?P<event>@\s*(?:\*|\(\s*\*\s*\)|\(\s*posedge\s+\w+\s*\))?)
    | (?P<attribute>\(\*.*?\*\))
    | (?P<delay>(?<![\w$])(?:assign|wire|begin|end|else)\s*\#|[^\w\s]\s*\#|\#\s*[^\s(])
    | (?<![\w$])(?P<keyword>force|release|deassign|defparam|casex|specify|tri[01]|wand|wor)(?![\w$])
    """,
    re.VERBOSE | re.DOTALL,
)
_PRAGMA = re.compile(
    r"\b(?:synopsys|synthesis|pragma|cadence|altera|exemplar)\s+"
    r"(?:translate[_ ]off|synthesis_off|full_case|parallel_case|read_comments_as_hdl)",
    re.IGNORECASE,
)


def doubts(files: Mapping[str, str]) -> Iterator[str]:
    """The first such place in each file."""
    for name, text in files.items():
        for token in _TOKENS.finditer(text):
            if what := _doubtful(token.lastgroup, token[0]):
                line = text.count("\n", 0, token.start()) + 1
                yield f"{name}:{line}: other tools may not read {what} as Yosys does"
                break


def _doubtful(kind: str | None, text: str) -> str | None:
    match kind:
        case "comment":
            pragma = _PRAGMA.match(text.lstrip("/* \t\r\n"))
            return pragma and f"'{pragma[0]}'"
        case "directive" if text[1:] not in _HARMLESS_DIRECTIVES:
            return text
        case "function" if text[1:] not in _HARMLESS_FUNCTIONS:
            return text
        case "event" if text.strip() == "@":
            return "this sensitivity list"
        case "attribute" if not _HARMLESS_ATTRIBUTES.fullmatch(text):
            return "this attribute"
        case "delay":
            return "a delay"
        case "keyword":
            return f"'{text}'"
    return None
