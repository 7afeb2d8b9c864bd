"""Leaves that are written in Python, for simulation only."""

import json
import math
import random
import sys
import traceback
from collections.abc import Mapping, Sequence
from copy import deepcopy
from fractions import Fraction
from functools import cache
from types import ModuleType
from typing import Any, ClassVar

from sesc_sim.devs.leaf import PASSIVE, UNCONNECTED, Context, Fault, Leaf
from sesc_sim.devs.values import Misfit, exact, held, in_units, natural, spell
from sesc_sim.errors import SimulationError
from sesc_sim.user_modules import allow_imports_beside

# Up to this many ticks, the error in a float is far less than a tick.
_EXACT_FLOATS = 2.0**48


class Atomic:
    """The base of a leaf in Python. Its parameters are the arguments of `__init__`.

    `random` is the instance's own seeded generator.
    """

    __slots__ = ("_sim", "random")

    outputs: ClassVar[Sequence[str]] = ()
    random: random.Random
    _sim: Context

    @property
    def now(self) -> Fraction | int:
        return in_units(self._sim.now, self._sim.resolution)

    def time_advance(self) -> Any:
        """The time until the next internal transition; asked after every transition."""
        return math.inf

    def output(self) -> Mapping[str, Any]:
        """The messages to send before an internal transition, as {"Job": value}."""
        return {}

    def internal(self) -> None:
        """The internal transition."""

    def external(self, elapsed: Fraction | int, bags: Mapping[str, list[Any]]) -> None:
        """The external transition. `bags` has the messages that arrived, as {"Job": [values]}."""


def pack_argument(value: Any) -> str:
    """An argument as text that a table can hold."""
    return json.dumps(value, default=lambda fraction: {"fraction": str(fraction)})


def unpack_argument(text: str) -> Any:
    return json.loads(text, object_hook=lambda entry: Fraction(entry["fraction"]))


@cache
def _module(file: str, code: str) -> ModuleType:
    module = ModuleType(f"sesc leaf {file}")
    module.__file__ = file
    # Dataclasses look for their module by its name.
    sys.modules[module.__name__] = module
    exec(compile(code, file, "exec"), vars(module))
    return module


class Adapter(Leaf):
    """Runs an `Atomic` on the kernel. A generated subclass gives its file and its ports."""

    kind: ClassVar[str]
    file: ClassVar[str]
    code: ClassVar[str]
    parameters: ClassVar[Sequence[str]]
    draws = True

    def __init__(self, *arguments: str | None) -> None:
        given = zip(self.parameters, arguments, strict=True)
        self.arguments = {name: unpack_argument(text) for name, text in given if text is not None}
        self.phase = self.kind
        self.folded = {self.kind: [*self.receives]}  # type: ignore[misc]
        self.last = 0
        self.ports = {
            name: port for port in self.sends for name in (port, port.removeprefix("out"))
        }
        vars(self).update({port: [] for port in self.receives})
        vars(self).update(dict.fromkeys(self.sends, UNCONNECTED))

    def start(self, sim: Context) -> int:
        allow_imports_beside(self.file)
        try:
            class_ = getattr(_module(self.file, self.code), self.kind)
            if not issubclass(class_, Atomic):
                raise TypeError(f"{self.kind} must be a subclass of sesc_sim.devs.Atomic")
            self.atomic: Atomic = class_.__new__(class_)
            self.atomic._sim, self.atomic.random = sim, random.Random(self.stream)
            class_.__init__(self.atomic, **self.arguments)
            return self._hold(sim)
        except Exception as error:
            raise self._fault(error) from error

    def expire(self, sim: Context) -> int:
        try:
            if (messages := self.atomic.output()) is not None:
                self._send(messages)
            self.atomic.internal()
            return self._hold(sim)
        except Exception as error:
            raise self._fault(error) from error

    def receive(self, sim: Context) -> int:
        bags = {
            port.removeprefix("in"): [natural(value, type_) for value in bag]
            for port, type_ in self.receives.items()
            if (bag := getattr(self, port))
        }
        try:
            self.atomic.external(in_units(sim.now - self.last, sim.resolution), bags)
            return self._hold(sim)
        except Exception as error:
            raise self._fault(error) from error

    def saved(self) -> tuple[Any, ...]:
        return self._copied(self.atomic), self.last

    def restore(self, saved: tuple[Any, ...]) -> None:
        self.atomic, self.last = self._copied(saved[0]), saved[1]

    def state(self) -> dict[str, Any]:
        return dict(getattr(self.atomic, "__dict__", {}))

    def _copied(self, atomic: Atomic) -> Atomic:
        """A deep copy of all but the run, in whose place it has this leaf's."""
        try:
            return deepcopy(atomic, {id(atomic._sim): self.atomic._sim})
        except TypeError as error:
            raise SimulationError(
                f"the state of {self.kind} cannot be copied: {error}", code="bad-snapshot"
            ) from error

    def _send(self, messages: Mapping[str, Any]) -> None:
        if not hasattr(messages, "keys"):
            raise Fault('output() must return a dict, such as {"Job": 1}')
        for name in messages.keys() - self.ports.keys():
            raise Fault(f"{name!r} is sent, but is not in {self.kind}'s list of outputs")
        by_port = {self.ports[name]: value for name, value in messages.items()}
        for port, type_ in self.sends.items():
            if port in by_port:
                getattr(self, port).send(held(by_port[port], type_))

    def _hold(self, sim: Context) -> int:
        self.last = sim.now
        hold = self.atomic.time_advance()
        if hold is None or hold == math.inf:
            return PASSIVE
        if (ticks := nearest_tick(hold, sim.resolution.denominator)) < 0:
            raise Fault("a hold time cannot be negative", value=spell(hold))
        return ticks

    def _fault(self, error: Exception) -> Fault:
        """An error as a fault at its line of the user's code, or else at the class."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.file]
        place = f"{self.file}:{lines[-1]}:1" if lines else self.phases[self.kind]
        if isinstance(error, Fault):
            return Fault(str(error), place, error.value)
        name = "" if isinstance(error, Misfit) else f"{type(error).__name__}: "
        return Fault(f"{name}{error}", place)


def nearest_tick(hold: Any, parts: int) -> int:
    if type(hold) is float and abs(hold) < _EXACT_FLOATS / parts:
        return round(hold * parts)
    return hold * parts if type(hold) is int else round(exact(hold) * parts)
