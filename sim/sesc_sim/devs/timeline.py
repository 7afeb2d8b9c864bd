"""A trace as a picture: a row for each port that sends, and a mark for each message."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sesc_sim.devs.model import Event, Model
from sesc_sim.devs.tables import trace_rows

MOST_ROWS = 48
_MOST_LABELS = 40
_MOST_VECTOR_MARKS = 2000
_LONGEST_LABEL = 10
_LETTERS_ACROSS = 150
_STYLE: Any = {
    "text.parse_math": False,
    "svg.hashsalt": "sesc",
    "svg.fonttype": "none",
    "font.size": 9,
}


def timeline_file(model: Model, events: Sequence[Event], format_: str) -> bytes:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format_)
    picture = io.BytesIO()
    with rc_context(_STYLE):
        timeline(model, events).savefig(picture, format=format_, dpi=130, metadata=undated)
    return picture.getvalue()


def timeline(model: Model, events: Sequence[Event]) -> Figure:
    """Where there are too many rows, components that differ only in their numbers share one."""
    rows = _rows(model, events)
    figure = Figure(figsize=(10, 1.3 + 0.36 * max(2, len(rows))), layout="constrained")
    axes = figure.subplots()
    end = float(model.time(events[-1].tick)) if events else 0
    ports = [*dict.fromkeys(port for _, port in rows)]
    for height, ((_, port), sent) in enumerate(rows.items()):
        times = [float(model.time(tick)) for tick in {event.tick for event in sent}]
        axes.plot(
            sorted(times),
            [height] * len(times),
            linestyle="",
            marker="|",
            markersize=8,
            markeredgewidth=2 if len(times) < 200 else 0.5,
            color=colormaps["tab10"](ports.index(port) % 10),
            rasterized=len(times) > _MOST_VECTOR_MARKS,
        )
        _label(axes, model, sent, height, end / _LETTERS_ACROSS)
    axes.set_yticks(range(len(rows)), [f"{who}  {port}" for who, port in rows])
    axes.set_ylim(max(1, len(rows)) - 0.5, -0.8)
    axes.set_xlim(-0.02 * (end or 1), 1.02 * (end or 1))
    axes.set_xlabel("time")
    axes.set_title(f"{model.name}: {len(events):,} messages", loc="left")
    axes.grid(axis="y", color="0.9")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    return figure


def _rows(model: Model, events: Sequence[Event]) -> dict[tuple[str, str], list[Event]]:
    ends = sorted({(event.leaf, event.port) for event in events})
    names = {(leaf, port): (model.path(leaf), port) for leaf, port in ends}
    if len(ends) > MOST_ROWS:
        names = {end: (re.sub(r"\d+", "*", path), port) for end, (path, port) in names.items()}
    folded = [*dict.fromkeys(names.values())]
    if len(folded) > MOST_ROWS:
        kept, rest = set(folded[: MOST_ROWS - 1]), (f"{len(folded) - MOST_ROWS + 1} more", "ports")
        names = {end: name if name in kept else rest for end, name in names.items()}
    rows: dict[tuple[str, str], list[Event]] = {name: [] for name in names.values()}
    for event in events:
        rows[names[event.leaf, event.port]].append(event)
    return rows


def _label(axes: Axes, model: Model, sent: Sequence[Event], height: int, letter: float) -> None:
    """Write over each mark its value, or how many messages it stands for, where there is room."""
    counts = Counter(event.tick for event in sent)
    if len(counts) > _MOST_LABELS:
        return
    free = float("-inf")
    last = [*{event.tick: event for event in sent}.values()]
    for (tick, *_), (*_, value) in zip(last, trace_rows(model, last), strict=True):
        text = f"\N{MULTIPLICATION SIGN}{counts[tick]}" if counts[tick] > 1 else value
        text = text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"
        time, half = float(model.time(tick)), (len(text) + 0.5) * letter / 2
        if text and time - half >= free:
            axes.text(time, height - 0.2, text, ha="center", va="bottom", size=7, color="0.3")
            free = time + half
