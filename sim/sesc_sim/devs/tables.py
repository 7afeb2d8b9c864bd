"""The cells of the tables that a run reads and writes."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from sesc_sim.devs.model import Event, Model
from sesc_sim.devs.types import MOST_TICKS, Number
from sesc_sim.devs.values import Misfit, decimal, exact, speller

MESSAGE_COLUMNS = ("time", "port", "value")
TRACE_COLUMNS = ("time", "component", "port", "value")


def read_time(cell: str) -> Fraction:
    if (time := exact(cell)).numerator < 0:
        raise Misfit(time, "a time, which starts at 0")
    return time


def read_port(cell: str, ports: Collection[str]) -> str:
    """An input's name, with or without its prefix, and in any case that leaves no doubt."""
    for name in (cell, f"in{cell}"):
        if name in ports:
            return name
    alike = [port for port in ports if port.lower() in (cell.lower(), f"in{cell.lower()}")]
    if len(alike) != 1:
        raise Misfit(cell, f"an input port; the model has {', '.join([*ports][:12]) or 'none'}")
    return alike[0]


def trace_rows(model: Model, events: Iterable[Event]) -> Iterator[tuple[str, str, str, str]]:
    spell_tick = speller(Number(0, MOST_TICKS, model.resolution))
    spell_type = cache(speller)

    @cache
    def end(leaf: int, port: str) -> tuple[str, Callable[[Any], str]]:
        return model.path(leaf), spell_type(model.type_of(leaf, port))

    last, time = -1, ""
    for tick, leaf, port, value in events:
        if tick != last:
            last, time = tick, spell_tick(tick) if type(tick) is int else decimal(model.time(tick))
        path, spell_value = end(leaf, port)
        yield time, path, port, "" if value is None else spell_value(value)


def message_rows(model: Model, events: Iterable[Event]) -> Iterator[tuple[str, str, str]]:
    return ((time, port, value) for time, _, port, value in trace_rows(model, events))


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
