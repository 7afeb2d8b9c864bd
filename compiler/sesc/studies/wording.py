"""A study's findings in words and figures, for the terminal and for the report."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from sesc.diagnostics import counted
from sesc_sim.explore.findings import Peak
from sesc_sim.explore.inputs import Choice, Input
from sesc_sim.explore.runs import Params, Status
from sesc_sim.explore.space import Space
from sesc_sim.explore.study import Study

_FAILURES: dict[Status, str] = {
    "failed": "failed",
    "timeout": "timed out",
    "nan": "gave no finite number",
}
_MOST_LEADS = 3


def figure(value: Any, within: Input | None = None) -> str:
    """A value, with enough digits to tell places in its range apart."""
    if not isinstance(value, float):
        return str(value).lower() if isinstance(value, bool) else str(value)
    digits = 5
    if within and not isinstance(within, Choice) and within.width and value:
        digits += max(0, math.floor(math.log10(abs(value) / (within.high - within.low))))
    return f"{value:.{min(digits, 17)}g}"


def place(params: Params, space: Space) -> str:
    """The values of the inputs that vary."""
    varied = ((name, kind) for name, kind in space.inputs.items() if kind.width)
    return ", ".join(f"{name} = {figure(params[name], kind)}" for name, kind in varied)


def extent(ranges: Mapping[str, Input], space: Space) -> str:
    """The ranges that are narrower than the whole."""
    narrower = (name for name, kind in ranges.items() if kind != space.inputs[name])
    return ", ".join(_range(n, ranges[n], space.inputs[n]) for n in narrower) or "anywhere"


def whole(space: Space) -> str:
    return ", ".join(_range(name, kind, kind) for name, kind in space.inputs.items())


def _range(name: str, kind: Input, within: Input) -> str:
    if isinstance(kind, Choice):
        return f"{name} is {' or '.join(map(figure, kind.options))}"
    low, high = figure(kind.low, within), figure(kind.high, within)
    return f"{name} is {low}" if low == high else f"{name} is {low} to {high}"


def height(peak: Peak) -> str:
    return figure(peak.value) + (f" +/- {peak.error:.2g}" if peak.error > 0 else "")


def tally(study: Study) -> str:
    """How many runs there have been, by which methods, and how many went wrong."""
    statuses = Counter(outcome.status for outcome in study.history.outcomes.values())
    methods = " then ".join(method for method, _ in groupby(p.method for p in study.history.plans))
    text = f"{counted(statuses.total(), 'run')} by {methods}"
    if statuses.total() < study.plan.budget:
        text += f", of a budget of {study.plan.budget:,}"
    return "; ".join(
        [text, *(f"{statuses[s]:,} {said}" for s, said in _FAILURES.items() if statuses[s])]
    )


def peak_word(study: Study) -> str:
    return "trough" if study.plan.minimise else "peak"


def summary(study: Study) -> Iterator[str]:
    found, word = study.findings, peak_word(study)
    yield tally(study)
    for number, peak in enumerate(found.peaks, 1):
        runs = counted(len(peak.runs), "fresh run")
        yield f"{word} {number}: {height(peak)} in {runs} at {place(peak.params, found.space)}"
        yield f"  where {extent(peak.ranges, found.space)}"
    if not found.peaks:
        yield f"no {word} is confirmed"
    for lead in found.leads[:_MOST_LEADS]:
        yield f"unconfirmed: {figure(lead.value)} at {place(lead.params, found.space)}"
    for number, region in enumerate(found.regions, 1):
        yield (
            f"high variance {number}: deviation {region.sd:.2g} in {counted(region.runs, 'run')}, "
            f"against {region.usual_sd:.2g} elsewhere"
        )
        yield f"  where {extent(region.ranges, found.space)}"
    if best := study.best:
        where = place(best.params, found.space)
        yield f"most extreme: {figure(best.value)} in run {best.number} at {where}"
