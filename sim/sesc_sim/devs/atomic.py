"""Leaves that are written in Python, for simulation only."""

import json
import math
import random
import sys
import traceback
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from sesc_sim.devs.leaf import Fault, Leaf, bags_of
from sesc_sim.devs.values import Misfit, exact, held, natural, spell

if TYPE_CHECKING:
    from sesc_sim.devs.kernel import Simulation

# Up to this many ticks, the error in a float is far less than a tick.
_EXACT_FLOATS = 2.0**48


class Atomic:
    """The base of a leaf in Python. Its parameters are the arguments of `__init__`.

    `random` is the instance's own seeded generator.
    """

    __slots__ = ("_sim", "random")

    outputs: ClassVar[Sequence[str]] = ()
    random: random.Random
    _sim: "Simulation"

    @property
    def now(self) -> Fraction | int:
        return self._sim.time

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


def _unpack_argument(text: str) -> Any:
    return json.loads(text, object_hook=lambda entry: Fraction(entry["fraction"]))


@cache
def _module(file: str, code: str) -> ModuleType:
    module = ModuleType(f"sesc leaf {file}")
    module.__file__ = file
    # It may import the files beside it.
    sys.path.append(str(Path(file).resolve().parent))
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
        self.arguments = {name: _unpack_argument(text) for name, text in given if text is not None}
        self.phase = self.kind
        self.folded = {self.kind: [*self.receives]}  # type: ignore[misc]
        self.last = 0
        self.ports = {
            name: port for port in self.sends for name in (port, port.removeprefix("out"))
        }
        vars(self).update({port: [] for port in self.receives})
        vars(self).update(dict.fromkeys([*self.sends, *map(bags_of, self.sends)], ()))

    def start(self, sim: "Simulation") -> None:
        try:
            class_ = getattr(_module(self.file, self.code), self.kind)
            if not issubclass(class_, Atomic):
                raise TypeError(f"{self.kind} must be a subclass of sesc_sim.devs.Atomic")
            self.atomic: Atomic = class_.__new__(class_)
            self.atomic._sim, self.atomic.random = sim, random.Random(self.stream)
            class_.__init__(self.atomic, **self.arguments)
            self._schedule(sim)
        except Exception as error:
            raise self._fault(error) from error

    def expire(self, sim: "Simulation") -> None:
        try:
            if (messages := self.atomic.output()) is not None:
                self._send(sim, messages)
            self.atomic.internal()
            self._schedule(sim)
        except Exception as error:
            raise self._fault(error) from error

    def receive(self, sim: "Simulation") -> None:
        bags = {}
        for port, type_ in self.receives.items():
            if bag := getattr(self, port):
                bags[port.removeprefix("in")] = [natural(value, type_) for value in bag]
                bag.clear()
        if bags:
            try:
                self.atomic.external(sim.model.time(sim.now - self.last), bags)
                self._schedule(sim)
            except Exception as error:
                raise self._fault(error) from error

    def state(self) -> dict[str, Any]:
        return dict(getattr(self.atomic, "__dict__", {}))

    def _send(self, sim: "Simulation", messages: Mapping[str, Any]) -> None:
        if not hasattr(messages, "keys"):
            raise Fault('output() must return a dict, such as {"Job": 1}')
        for name in messages.keys() - self.ports.keys():
            raise Fault(f"{name!r} is sent, but is not in {self.kind}'s list of outputs")
        by_port = {self.ports[name]: value for name, value in messages.items()}
        for port, type_ in self.sends.items():
            if port in by_port:
                value = held(by_port[port], type_)
                if takers := getattr(self, port):
                    sim.mail.append((takers, value))
                for leaf, bag in getattr(self, bags_of(port)):
                    if not bag:
                        sim.woken.append(leaf)
                    bag.append(value)

    def _schedule(self, sim: "Simulation") -> None:
        self.last, self.queue = sim.now, None
        hold = self.atomic.time_advance()
        if hold is not None and hold != math.inf:
            ticks = _nearest_tick(hold, sim.model.resolution.denominator)
            if ticks < 0:
                raise Fault("a hold time cannot be negative", value=spell(hold))
            self.queue = sim.agenda[sim.now + ticks] if ticks else sim.soon
            self.queue.append(self)

    def _fault(self, error: Exception) -> Fault:
        """An error as a fault at its line of the user's code, or else at the class."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.file]
        place = f"{self.file}:{lines[-1]}:1" if lines else self.places[self.kind]
        if isinstance(error, Fault):
            return Fault(str(error), place, error.value)
        name = "" if isinstance(error, Misfit) else f"{type(error).__name__}: "
        return Fault(f"{name}{error}", place)


def _nearest_tick(hold: Any, parts: int) -> int:
    if type(hold) is float and abs(hold) < _EXACT_FLOATS / parts:
        return round(hold * parts)
    return hold * parts if type(hold) is int else round(exact(hold) * parts)
