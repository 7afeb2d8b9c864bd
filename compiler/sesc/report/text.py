"""A report as a person reads it."""

from collections.abc import Iterator, Sequence

from sesc.report.measure import Report, Usage

_MOST_PARTS = 12


def report_text(report: Report) -> str:
    return "\n".join(_lines(report))


def _lines(report: Report) -> Iterator[str]:
    cycles = f"{report.latency} cycle{'s' * (report.latency != 1)}"
    yield f"{report.top}: {report.style} style" + f", latency {cycles}" * (
        report.latency is not None
    )
    yield ""
    yield from _usages(report.usages)
    if report.alternatives:
        yield ""
        yield f"With --style {report.alternatives[0].style}:"
        yield from _usages(report.alternatives)
    yield ""
    yield from filter(None, (_verdict(usage, report.alternatives) for usage in report.usages))
    if any(usage.estimated for usage in (*report.usages, *report.alternatives)):
        yield "Figures marked ~ are estimates, made without tools."
    if all_luts := sum(part.luts for part in report.parts):
        rows = [
            [part.name, f"{part.luts / all_luts:.0%}", f"~{part.luts:,}", f"~{part.ffs:,}"]
            for part in report.parts[:_MOST_PARTS]
        ]
        yield ""
        yield from _table([["Where the area goes", "Share", "6-input LUTs", "Flip-flops"], *rows])
        if len(report.parts) > _MOST_PARTS:
            yield f"and {len(report.parts) - _MOST_PARTS} smaller parts, which --json lists"


def _usages(usages: Sequence[Usage]) -> Iterator[str]:
    header = ["Device", "LUTs", "Flip-flops", "Block RAMs", "DSPs", "Fits", "Clock", "Answer in"]
    columns = zip(header, *map(_row, usages), strict=True)
    yield from _table(list(zip(*(column for column in columns if any(column[1:])), strict=True)))
    yield from (f"{usage.device}: {note}" for usage in usages for note in usage.notes)


def _row(usage: Usage) -> list[str]:
    about = "~" * usage.estimated
    amounts = [f"{about}{amount:,}" for amount in usage.used]
    if usage.available is None:
        return [usage.device, *amounts[:2], "", "", "", "", ""]
    shares = [
        f"{text} ({used / has:.0%})" if used and has else text
        for text, used, has in zip(amounts, usage.used, usage.available, strict=True)
    ]
    return [
        usage.device,
        *shares[:3],
        shares[3] if usage.used.dsps else "",
        "yes" if usage.fits else "no",
        f"{about}{usage.clock_mhz:.0f} MHz" if usage.clock_mhz else "",
        f"{about}{usage.answer_ns:.1f} ns" if usage.answer_ns else "",
    ]


def _verdict(usage: Usage, alternatives: Sequence[Usage]) -> str | None:
    if usage.fits is None:
        return None
    if usage.fits:
        return f"The {usage.style} style fits {usage.device}."
    others = [other for other in alternatives if other.device == usage.device]
    endings = [
        f"; the {other.style} style does" if other.fits else f", nor does the {other.style} style"
        for other in others
    ]
    return f"The {usage.style} style does not fit {usage.device}{''.join(endings)}."


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
