"""Reads the table of messages for a network's root."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from sesc.diagnostics import Errors
from sesc.passes.behaviours.bind import Stimulus
from sesc.tables.files import TableSource, read_table
from sesc.tables.numbers import decimal_mark, proved_mark, respelt_numbers
from sesc.tables.table import Table
from sesc_sim.devs import ROOT, Event, Model
from sesc_sim.devs.tables import MESSAGE_COLUMNS, read_port, read_time
from sesc_sim.devs.types import MOST_TICKS, Float, Number
from sesc_sim.devs.values import Misfit, read_cell

Parsed = TypeVar("Parsed")


class InputTable:
    """Times and ports are read at once. Values wait for their types, which depend on those."""

    def __init__(self, source: TableSource, ports: Sequence[str]) -> None:
        self.table = table = read_table(source, MESSAGE_COLUMNS)
        wanted = MESSAGE_COLUMNS[: max(2, len(table.names))]
        in_order = not table.named and len(table.names) == len(wanted)
        self.columns = list(range(len(wanted))) if in_order else table.find(wanted)
        time, port = self.columns[:2]
        with Errors() as errors:
            times = respelt_numbers(table, time, self._mark(table, time), "give a time from 0 up")
            times = [
                given if x == "nan" else x
                for x, given in zip(times, table.cells(time), strict=True)
            ]
            self.times = [*self._read(time, times, lambda _, cell: read_time(cell), errors)]
            names = table.cells(port)
            self.ports = [*self._read(port, names, lambda _, cell: read_port(cell, ports), errors)]

    def stimulus(self) -> Stimulus:
        at_once = Counter(zip(self.times, self.ports, strict=True))
        bags = {port: most for (_, port), most in reversed(at_once.most_common())}
        return Stimulus(self.times, bags)

    def events(self, model: Model) -> list[Event]:
        """In order of time, and otherwise in the order of the file."""

        def event(row: int, cell: str) -> Event:
            time, port = self.times[row], self.ports[row]
            if (tick := model.ticks(time)) > MOST_TICKS:
                raise Misfit(time, "a time that this model can count to")
            return Event(tick, ROOT, port, read_cell(cell, model.inputs[port]))

        # A table of messages with no values needs no column for them.
        column = self.columns[2] if len(self.columns) > 2 else 2
        cells = self._values(model, column) if len(self.columns) > 2 else [""] * len(self.table)
        with Errors() as errors:
            return sorted(self._read(column, cells, event, errors), key=lambda each: each.tick)

    def _values(self, model: Model, column: int) -> list[str]:
        """The cells, with those for ports that take numbers respelt as a sample's would be."""
        cells = self.table.cells(column)
        numeric = [
            isinstance(model.inputs[port], Number | Float) and bool(cell)
            for port, cell in zip(self.ports, cells, strict=True)
        ]
        numbers = self.table.where(numeric)
        mark = self._mark(numbers, column)
        respelt = iter(respelt_numbers(numbers, column, mark, "this port takes a number"))
        return [next(respelt) if is_so else c for c, is_so in zip(cells, numeric, strict=True)]

    def _mark(self, numbers: Table, column: int) -> str:
        """The decimal mark. Times and values follow one, so either column may prove it."""
        proved = proved_mark(self.table, [self.columns[0], *self.columns[2:]])
        return proved or decimal_mark(numbers, [column])

    def _read(
        self, column: int, cells: list[str], read: Callable[[int, str], Parsed], errors: Errors
    ) -> Iterator[Parsed]:
        for row, cell in enumerate(cells):
            try:
                yield read(row, cell)
            except Misfit as misfit:
                errors.add(str(misfit), self.table.place(row, column), code="bad-message-cell")
