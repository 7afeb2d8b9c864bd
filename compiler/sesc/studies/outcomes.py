"""The outcome of a model's run, stated in a few words: 'max of outDelay', 'count of outDone'."""

import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from operator import itemgetter
from typing import Any, NamedTuple

from sesc.diagnostics import SescError, did_you_mean, listed
from sesc.ir.system import System
from sesc.studies.file import StudyFile
from sesc_sim.devs.model import Message
from sesc_sim.devs.types import Float, Number, Record, Truth
from sesc_sim.errors import SimulationError

_STATISTICS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "count": len,
    "sum": sum,
    "mean": lambda values: sum(values) / Fraction(len(values)),
    "min": min,
    "max": max,
    "first": itemgetter(0),
    "last": itemgetter(-1),
}
_PHRASE = re.compile(r"\s*(\w+)\s+(?:(\w+)\s+)?of\s+(\S+)\s*", re.IGNORECASE)


class Measure(NamedTuple):
    """A statistic of the messages on one port: of their values, their times, or one field.

    The port is the root's unless `component` is a leaf's path.
    """

    statistic: str
    part: str | None
    component: str
    port: str

    @classmethod
    def read(cls, study: StudyFile) -> "Measure":
        found = _PHRASE.fullmatch(study.settings["outcome"])
        if not found or found[1].lower() not in _STATISTICS:
            raise study.error(
                'an outcome is like "max of outDelay", "last time of outDone" or "FILE.py:NAME"',
                "outcome",
                f"it can begin with {listed(_STATISTICS, 'or')}",
            )
        component, _, port = found[3].rpartition(".")
        return cls(found[1].lower(), found[2], component, port)

    @property
    def source(self) -> str:
        return f"{self.component}.{self.port}".lstrip(".")

    def check(self, system: System) -> None:
        """Refuse a port that the system lacks, or one whose messages have no such number."""
        types = {port.name: port.type for port in system.outputs}
        for leaf in system.leaves if self.component else ():
            types |= {f"{leaf.path}.{port.name}": port.type for port in leaf.behaviour.outputs}
        if self.source not in types:
            ports = listed([port.name for port in system.outputs][:12]) or "none"
            hint = did_you_mean(self.source, types) or f"{system.name}'s own outputs are: {ports}"
            raise SescError(f"nothing in {system.name} sends on {self.source}", None, hint)
        type_ = types[self.source]
        fields = dict(type_.fields) if isinstance(type_, Record) else {}
        if self.part not in (None, "time", *fields) and type_ is not None:
            parts = listed(["time", *fields], "or")
            raise SescError(f"a message on {self.source} has no {self.part}, only {parts}")
        measured = fields.get(self.part or "", None if self.part else type_)
        if self.statistic != "count" and not isinstance(measured, Number | Float | Truth | None):
            example = f"{self.statistic} {min(fields, default='')} of {self.source}"
            hint = f"name a field: {example}" if fields else ""
            raise SescError(f"the values on {self.source} are not numbers", None, hint or None)

    def of(self, messages: Iterable[Message]) -> float:
        """The statistic of messages that are all from the port."""
        values = [self._value(message) for message in messages]
        if not values and self.statistic not in ("count", "sum"):
            raise SimulationError(f"nothing was sent on {self.source}")
        if any(value != value for value in values):
            return float("nan")
        return float(_STATISTICS[self.statistic](values))

    def _value(self, message: Message) -> Any:
        if self.statistic == "count":
            return 1
        value = message.value
        if isinstance(value, dict) and self.part in value:
            value = value[self.part]
        elif self.part:
            value = message.time if self.part == "time" else None
        if value in ("nan", "inf", "-inf"):
            return float(value)
        if not isinstance(value, int | float | Fraction):
            raise SimulationError(f"a message on {self.source} has no {self.part or 'number'}")
        return value
