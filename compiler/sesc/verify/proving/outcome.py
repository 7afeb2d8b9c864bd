"""How a proof can end, and the time that it has."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from sesc.diagnostics import UsageError

Status = Literal["proved", "refuted", "undecided"]

DEFAULT_SECONDS = 600.0
_MOST_SECONDS = 1_000_000
_EXIT_STATUS = {"proved": 0, "refuted": 1, "undecided": 3}


@dataclass(frozen=True)
class Proof:
    """What was proved, the counterexample, or what was left open. Only a proved one is true.

    If hardware is refuted, `cycles` has the value of each input port in each cycle up to the fault.
    """

    status: Status
    heading: str
    details: tuple[str, ...] = ()
    cycles: Sequence[dict[str, int]] = field(default=(), repr=False, compare=False)

    @property
    def report(self) -> str:
        return "\n  ".join([self.heading, *self.details])

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.status]

    def __bool__(self) -> bool:
        return self.status == "proved"

    def __str__(self) -> str:
        return self.report


class Undecided(Exception):
    """A step of a proof gave no answer. The message says what is left open."""


class OutOfTime(Undecided):
    def __init__(self) -> None:
        super().__init__("the time ran out; --timeout gives more")


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @classmethod
    def given(cls, timeout: float | None) -> "Deadline":
        """From a user's option."""
        if timeout is not None and not 0 < timeout <= _MOST_SECONDS:
            raise UsageError(
                f"--timeout must be above 0 and at most {_MOST_SECONDS:,} seconds",
                code="bad-option-value",
            )
        return cls(timeout or DEFAULT_SECONDS)

    @property
    def seconds(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    def share(self, part: float, most: float = float("inf")) -> "Deadline":
        """An earlier deadline, for a step that must leave time to others."""
        return Deadline(min(self.seconds * part, most))

    def check(self) -> None:
        if not self.seconds:
            raise OutOfTime
