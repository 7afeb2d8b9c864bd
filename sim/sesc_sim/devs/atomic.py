"""Leaves that are written in Python, for simulation only."""

import json
import math
import random
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from sesc_sim.devs.leaf import Fault, Leaf
from sesc_sim.devs.values import Misfit, exact, held, natural

if TYPE_CHECKING:
    from sesc_sim.devs.kernel import Simulation


class Atomic:
    """The base of a leaf in Python. Its parameters are the arguments of `__init__`.

    `now` and `random`, the instance's own seeded generator, are set after `__init__`.
    """

    outputs: ClassVar[Sequence[str]] = ()
    now: Fraction | int
    random: random.Random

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
        vars(self).update({port: [] for port in self.receives}, **dict.fromkeys(self.sends, ()))

    def start(self, sim: "Simulation") -> None:
        with self._blamed():
            self.atomic: Atomic = getattr(_module(self.file, self.code), self.kind)(
                **self.arguments
            )
            self.atomic.random, self.atomic.now = random.Random(self.stream), 0
            self._schedule(sim)

    def expire(self, sim: "Simulation") -> None:
        with self._blamed():
            self.atomic.now = sim.time
            messages = dict(self.atomic.output() or {})
            for port, type_ in self.sends.items():
                for name in messages.keys() & {port, port.removeprefix("out")}:
                    value = held(messages.pop(name), type_)
                    for leaf, bag in getattr(self, port):
                        if not bag:
                            sim.woken.append(leaf)
                        bag.append(value)
            for name in messages:
                raise Fault(f"{name!r} is sent, but is not in {self.kind}'s list of outputs")
            self.atomic.internal()
            self._schedule(sim)

    def receive(self, sim: "Simulation") -> None:
        bags = {}
        for port, type_ in self.receives.items():
            if bag := getattr(self, port):
                bags[port.removeprefix("in")] = [natural(value, type_) for value in bag]
                bag.clear()
        if bags:
            with self._blamed():
                self.atomic.now = sim.time
                self.atomic.external(sim.model.time(sim.now - self.last), bags)
                self._schedule(sim)

    def _schedule(self, sim: "Simulation") -> None:
        self.last, self.queue = sim.now, None
        hold = self.atomic.time_advance()
        if hold is not None and hold != math.inf:
            if hold < 0:
                raise Fault("a hold time cannot be negative", f"{self.file}:1:1", str(hold))
            ticks = round(exact(hold) / sim.model.resolution)
            self.queue = sim.agenda[sim.now + ticks] if ticks else sim.soon
            self.queue.append(self)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        """Turn an error in the user's code into a fault at its line."""
        try:
            yield
        except Fault:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            line = next((f.lineno for f in reversed(frames) if f.filename == self.file), 1)
            name = "" if isinstance(error, Misfit) else f"{type(error).__name__}: "
            raise Fault(f"{name}{error}", f"{self.file}:{line}:1") from error
