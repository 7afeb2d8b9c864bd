"""The errors that end a run, worded alike whichever engine meets them."""

from collections.abc import Sequence

from sesc_sim.devs.model import ROOT, Model
from sesc_sim.devs.values import decimal
from sesc_sim.errors import SimulationError

ENDLESS = "a zero-time loop"


class RunFault(SimulationError):
    """A run cannot go on. `place` is the FILE:LINE:COLUMN of the sentence at fault, if one is."""

    def __init__(
        self,
        cause: str,
        place: str | None = None,
        tick: int = 0,
        leaf: int = ROOT,
        complaint: str = "",
    ) -> None:
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause, self.place = cause, place
        self.tick, self.leaf, self.complaint = tick, leaf, complaint


class Unending(RunFault):
    """A run with no end time has been given up."""

    def __init__(self, reason: str, place: str | None = None, tick: int = 0) -> None:
        super().__init__(f"{reason}; say when to with --until", place, tick)


def unending_fault(model: Model, tick: int) -> Unending:
    time = decimal(model.time(tick))
    return Unending(f"{model.name} is still running at time {time}, and may never stop", None, tick)


def restless_fault(model: Model, leaf: int) -> Unending:
    place = next(iter(model.class_of(leaf).places.values()))
    return Unending(f"{model.path(leaf)} is never passive, so {model.name} will never stop", place)


def repeating_fault(model: Model) -> Unending:
    return Unending(f"{model.name} repeats itself, so it will never stop")


def leaf_fault(
    model: Model, tick: int, leaf: int, complaint: str, place: str | None, value: str = ""
) -> RunFault:
    found = value and f", but it is {value}"
    cause = f"in {model.path(leaf)} at time {decimal(model.time(tick))}, {complaint}{found}"
    return RunFault(cause, place, tick, leaf, complaint)


def endless_fault(model: Model, tick: int, busy: Sequence[tuple[int, str]] = ()) -> RunFault:
    """`busy` has some of the leaves that are in the loop, with their phases."""
    names = ", ".join(f"{model.path(leaf)} (in {phase})" for leaf, phase in busy)
    cause = (
        f"{ENDLESS}{names and f' through {names}'} keeps time at {decimal(model.time(tick))}; "
        "give one of its states a hold time above 0"
    )
    places = (model.class_of(leaf).places.get(phase) for leaf, phase in busy)
    return RunFault(cause, next(filter(None, places), None), tick, complaint=ENDLESS)
