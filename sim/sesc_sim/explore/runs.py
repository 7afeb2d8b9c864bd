"""A trial is a run that has been asked for; its outcome is what came of it."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

from sesc_sim.errors import SimulationError

Params: TypeAlias = dict[str, Any]
Objective: TypeAlias = Callable[[Params, int], float]
Status: TypeAlias = Literal["ok", "failed", "timeout", "nan"]

_LONGEST_MESSAGE = 500


class Trial(NamedTuple):
    """`point` numbers the point, which the replications of one trial share."""

    number: int
    point: int
    step: str
    params: Params
    seed: int


class Outcome(NamedTuple):
    """`value` is NaN unless `status` is "ok"."""

    status: Status
    value: float = math.nan
    message: str = ""

    @classmethod
    def of(cls, returned: Any) -> "Outcome":
        """The outcome of a run that gave this value or raised this exception."""
        if isinstance(returned, Outcome):
            return returned
        if isinstance(returned, BaseException):
            kind = "" if isinstance(returned, SimulationError) else f"{type(returned).__name__}: "
            status: Status = "timeout" if isinstance(returned, TimeoutError) else "failed"
            return cls(status, message=f"{kind}{returned}"[:_LONGEST_MESSAGE])
        try:
            value = float(returned)
        except (TypeError, ValueError, OverflowError):
            return cls("failed", message=f"the objective gave {returned!r:.80}, not a number")
        if math.isfinite(value):
            return cls("ok", value)
        return cls("nan", message=f"the objective gave {value}")


class Run(NamedTuple):
    """A trial and its outcome."""

    number: int
    point: int
    step: str
    params: Params
    seed: int
    status: Status
    value: float
    message: str


def attempt(objective: Objective, params: Params, seed: int) -> Outcome:
    try:
        return Outcome.of(objective(dict(params), seed))
    except Exception as error:
        return Outcome.of(error)


def run_seed(study_seed: int, number: int) -> int:
    """A seed below 2^31, which any simulator takes. No two runs of a study share one."""
    mask = 2**31 - 1
    mixed = (number + (study_seed * 0x9E3779B97F4A7C15 >> 33) + 1) & mask
    for multiplier in (0x2C1B3C6D, 0x297A2D39):
        mixed = (mixed ^ mixed >> 15) * multiplier & mask
    return mixed ^ mixed >> 15
