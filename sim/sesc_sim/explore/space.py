"""The inputs of a study, and their coordinates in the unit cube."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from numbers import Integral
from numbers import Real as Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sesc_sim.explore.errors import StudyError

Array: TypeAlias = NDArray[Any]
Params: TypeAlias = dict[str, Any]

MOST_COORDINATES = 200
_LARGEST_WHOLE = 2**52


@dataclass(frozen=True)
class Real:
    """Any number from `low` to `high`. With `log`, each decade gets equal attention."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        _check_range(self.low, self.high, Number, "numbers")
        if not math.isfinite(float(self.high) - float(self.low)):
            raise StudyError("the ends of a range must be finite")
        if self.log and self.low <= 0:
            raise StudyError("a logarithmic range must start above 0")

    @property
    def width(self) -> int:
        return int(self.low < self.high)

    def __contains__(self, value: Any) -> bool:
        return _is_number(value) and bool(self.low <= value <= self.high)

    def encode(self, value: float) -> list[float]:
        if not self.width:
            return []
        low, high, at = (math.log(v) if self.log else v for v in (self.low, self.high, value))
        return [(at - low) / (high - low)]

    def decode(self, unit: Array) -> float:
        at = float(unit[0]) if self.width else 0.0
        low, high = float(self.low), float(self.high)
        if not 0 < at < 1:
            return low if at <= 0 else high
        value = low ** (1 - at) * high**at if self.log else low + at * (high - low)
        return float(min(max(value, low), high))

    def describe(self) -> dict[str, Any]:
        return {"real": [float(self.low), float(self.high)], "log": bool(self.log)}


@dataclass(frozen=True)
class Integer:
    """Any whole number from `low` to `high`, both included."""

    low: int
    high: int

    def __post_init__(self) -> None:
        _check_range(self.low, self.high, Integral, "whole numbers")
        if int(self.high) - int(self.low) > _LARGEST_WHOLE:
            raise StudyError("a range can hold at most 2^52 whole numbers")

    @property
    def width(self) -> int:
        return int(self.low < self.high)

    @property
    def steps(self) -> int:
        return int(self.high) - int(self.low)

    def __contains__(self, value: Any) -> bool:
        return _is_number(value) and self.low <= value <= self.high and value == int(value)

    def encode(self, value: int) -> list[float]:
        return [(value - int(self.low)) / self.steps] if self.width else []

    def decode(self, unit: Array) -> int:
        return int(self.low) + (round(float(unit[0]) * self.steps) if self.width else 0)

    def describe(self) -> dict[str, Any]:
        return {"integer": [int(self.low), int(self.high)]}


@dataclass(frozen=True)
class Choice:
    """One of several options, in no order. Each has a coordinate of its own."""

    options: Sequence[Any]

    def __post_init__(self) -> None:
        if isinstance(self.options, str) or not isinstance(self.options, Sequence):
            raise StudyError("the options of a choice must be a list")
        if not 0 < len(self.options) <= MOST_COORDINATES:
            raise StudyError(f"a choice needs from 1 to {MOST_COORDINATES} options")
        options = tuple(o.item() if isinstance(o, np.generic) else o for o in self.options)
        for option in options:
            if not isinstance(option, str | int | float | None) or option != option:
                raise StudyError(f"an option must be a text, a number or a truth value: {option!r}")
            if options.count(option) > 1:
                raise StudyError(f"the option {option!r} is given twice")
        object.__setattr__(self, "options", options)

    @property
    def width(self) -> int:
        return len(self.options) if len(self.options) > 1 else 0

    def __contains__(self, value: Any) -> bool:
        return value in self.options

    def encode(self, value: Any) -> list[float]:
        return [float(option == value) for option in self.options[: self.width]]

    def decode(self, unit: Array) -> Any:
        return self.options[int(unit.argmax()) if self.width else 0]

    def describe(self) -> dict[str, Any]:
        return {"choice": list(self.options)}


Input: TypeAlias = Real | Integer | Choice


def as_input(given: Any) -> Input:
    """An input from any of the forms in which Python callers, study files and logs give one."""
    match given:
        case Real() | Integer() | Choice():
            return given
        case range(step=1):
            return Integer(given.start, given.stop - 1)
        case np.ndarray():
            return as_input(given.tolist())
        case [low, high] if _is_number(low) and _is_number(high):
            if isinstance(given, list) and isinstance(low, int) and isinstance(high, int):
                raise StudyError(
                    f"{given} could be a range or two options; write [{low}.0, {high}.0] for real "
                    f"numbers, or name the kind: 'integer' or 'choice'"
                )
            return Real(low, high)
        case [*_]:
            return Choice(given)
        case {"real": [low, high], **rest} if rest in ({}, {"log": True}, {"log": False}):
            return Real(low, high, **rest)
        case {"integer": [low, high], **rest} if not rest:
            return Integer(low, high)
        case {"choice": options, **rest} if not rest:
            return Choice(options)
    raise StudyError(
        "expected a pair of real numbers, a list of options, or one of "
        "real = [low, high], integer = [low, high] and choice = [...]"
    )


class Space:
    """Named inputs. The methods see only points: rows of coordinates from 0 to 1."""

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        if not isinstance(inputs, Mapping) or not all(isinstance(name, str) for name in inputs):
            raise StudyError("the space must map names to ranges, such as {'x': (0.0, 1.0)}")
        self.inputs: dict[str, Input] = {}
        for name, given in inputs.items():
            try:
                self.inputs[name] = as_input(given)
            except StudyError as error:
                raise StudyError(f"input '{name}': {error}") from None
        edges = [0, *accumulate(kind.width for kind in self.inputs.values())]
        self.columns = {n: slice(*ends) for n, ends in zip(inputs, pairwise(edges), strict=True)}
        self._varied = [(k, self.columns[n]) for n, k in self.inputs.items() if k.width]
        self.width, self.dimensions = edges[-1], len(self._varied)
        if not self.width:
            raise StudyError("the space needs an input that can take more than one value")
        if self.width > MOST_COORDINATES:
            raise StudyError(
                f"the space has {self.width} numeric inputs and options; "
                f"the limit is {MOST_COORDINATES}"
            )
        self.continuous = np.array(
            [isinstance(kind, Real) for kind, _ in self._varied for _ in range(kind.width)]
        )

    def __contains__(self, params: Params) -> bool:
        return all(params[name] in kind for name, kind in self.inputs.items())

    def describe(self) -> dict[str, Any]:
        return {name: kind.describe() for name, kind in self.inputs.items()}

    def encode(self, params: Params) -> Array:
        return np.array([c for n, kind in self.inputs.items() for c in kind.encode(params[n])])

    def decode(self, point: Array) -> Params:
        return {name: kind.decode(point[self.columns[name]]) for name, kind in self.inputs.items()}

    def from_uniform(self, uniform: Array) -> Array:
        """Points from one number in [0, 1) for each varied input, all values equally likely."""
        blocks = []
        for (kind, _), column in zip(self._varied, uniform.T, strict=True):
            if isinstance(kind, Choice):
                blocks.append(np.eye(kind.width)[(column * kind.width).astype(int)])
            elif isinstance(kind, Integer):
                blocks.append(np.floor(column * (kind.steps + 1)) / kind.steps)
            else:
                blocks.append(column)
        return np.column_stack(blocks)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.from_uniform(rng.random((count, self.dimensions)))

    def snap(self, points: Array) -> Array:
        """The nearest points that stand for real values of the inputs."""
        snapped = np.clip(points, 0.0, 1.0)
        for kind, columns in self._varied:
            if isinstance(kind, Choice):
                snapped[:, columns] = np.eye(kind.width)[points[:, columns].argmax(axis=1)]
            elif isinstance(kind, Integer):
                snapped[:, columns] = np.round(snapped[:, columns] * kind.steps) / kind.steps
        return snapped

    def hop(self, points: Array, rng: np.random.Generator) -> Array:
        """Snap the points, and move some to a neighbouring whole number or to another option."""
        moved = points.copy()
        for kind, columns in self._varied:
            if not isinstance(kind, Real):
                rows = np.flatnonzero(rng.random(len(points)) < min(0.3, 1 / self.dimensions))
                if isinstance(kind, Choice):
                    moved[rows, columns] = rng.random((len(rows), kind.width))
                else:
                    moved[rows, columns] += rng.choice([-1, 1], (len(rows), 1)) / kind.steps
        return self.snap(moved)

    def line(self, name: str, through: Array) -> Array:
        """Points along one input's range, in order, with the others as they are at a point."""
        kind, columns = self.inputs[name], self.columns[name]
        along = np.eye(kind.width)
        if kind.width == 1:
            along = np.union1d(np.linspace(0, 1, 401), through[columns])[:, None]
        points = np.tile(through, (max(len(along), 1), 1))
        if kind.width:
            points[:, columns] = along
        return np.unique(self.snap(points), axis=0) if kind.width == 1 else points

    def spanning(self, name: str, points: Array) -> Input:
        """The narrowest range of one input that holds the points."""
        kind = self.inputs[name]
        values = {kind.decode(point[self.columns[name]]) for point in points}
        if isinstance(kind, Choice):
            return Choice([option for option in kind.options if option in values])
        return replace(kind, low=min(values), high=max(values))

    def joined(self, other: "Space") -> "Space":
        """The smallest space that holds both."""
        if self.inputs.keys() != other.inputs.keys():
            raise StudyError(
                f"the study has the inputs {', '.join(self.inputs)}; "
                f"it cannot go on with {', '.join(other.inputs)}"
            )
        return Space({n: _joined(n, kind, other.inputs[n]) for n, kind in self.inputs.items()})


def _joined(name: str, first: Input, second: Input) -> Input:
    match first, second:
        case Real() as a, Real() as b:
            return Real(min(a.low, b.low), max(a.high, b.high), a.log and b.low > 0)
        case Integer() as a, Integer() as b:
            return Integer(min(a.low, b.low), max(a.high, b.high))
        case Choice() as a, Choice() as b:
            return Choice(list(dict.fromkeys([*a.options, *b.options])))
    raise StudyError(f"input '{name}' was {type(first).__name__.lower()}; it cannot change kind")


def _is_number(value: Any) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool)


def _check_range(low: Any, high: Any, kind: type, kinds: str) -> None:
    if not all(_is_number(end) and isinstance(end, kind) for end in (low, high)):
        raise StudyError(f"the ends of the range must be {kinds}, not {low!r} and {high!r}")
    if low > high:
        raise StudyError(f"the range from {low} to {high} is empty; give the lower end first")
