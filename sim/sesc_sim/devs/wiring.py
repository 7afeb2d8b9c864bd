"""Makes a model's leaves and joins their ports.

The root's ports, the trace and the watch for ignored messages are leaves too, so a run pays
nothing for those that it does not use.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from sesc_sim.devs.draws import first_state
from sesc_sim.devs.leaf import Channel, Inbox, Leaf, Taken, bags_of
from sesc_sim.devs.model import ROOT, Event, Model
from sesc_sim.devs.types import Value

if TYPE_CHECKING:
    from sesc_sim.devs.kernel import Simulation

# A message to this many ports or more goes only to the leaves that are listening.
WIDE = 32
# This takes a third of the time of calling Event.
_event: Callable[[tuple[int, int, str, Value]], Event] = partial(tuple.__new__, Event)


class Ignored(NamedTuple):
    """A message that no sentence took, and the phase that it found."""

    event: Event
    phase: str


class Inlet(Leaf):
    """One message for an input of the root. Its negative number puts it first in every bag."""

    __slots__ = ("inboxes", "value")

    def __init__(self, number: int, inboxes: Iterable[Inbox], value: Value) -> None:
        self.number, self.inboxes, self.value = number, inboxes, value

    def expire(self, sim: "Simulation") -> None:
        self.queue = None
        for leaf, bag in self.inboxes:
            if not bag:
                sim.woken.append(leaf)
            bag.append(self.value)


class Outlet(Leaf):
    """Writes the messages for the root's outputs to a log."""

    __slots__ = ("bags", "log")

    def __init__(self, ports: Iterable[str], log: list[Event]) -> None:
        self.number, self.log = ROOT, log
        self.bags: dict[str, list[Any]] = {port: [] for port in ports}

    def receive(self, sim: "Simulation") -> None:
        for port, bag in self.bags.items():
            for value in bag:
                self.log.append(_event((sim.now, ROOT, port, value)))
            bag.clear()


class Tap(Leaf):
    """Writes what leaf `number` sends on a port to a log."""

    __slots__ = ("log", "port")

    def __init__(self, number: int, port: str, log: list[Event]) -> None:
        self.number, self.port, self.log = number, port, log

    def take(self, sim: "Simulation", message: Any) -> None:
        self.log.append(_event((sim.now, self.number, self.port, message)))


class Watcher(Leaf):
    """Stands before a leaf, and logs the messages that it does not use."""

    __slots__ = ("leaf", "log")

    def __init__(self, leaf: Leaf, log: list[Ignored]) -> None:
        self.number, self.leaf, self.log = leaf.number, leaf, log

    def receive(self, sim: "Simulation") -> None:
        bags = {port: [*getattr(self.leaf, port)] for port in self.leaf.receives}
        self._watch(sim, bags, lambda: self.leaf.receive(sim))

    def take(self, sim: "Simulation", message: Any) -> None:
        bags = {port: [message] for port in self.leaf.receives}
        self._watch(sim, bags, lambda: self.leaf.take(sim, message))

    def _watch(
        self, sim: "Simulation", bags: dict[str, list[Any]], transition: Callable[[], Taken]
    ) -> None:
        leaf, phase = self.leaf, self.leaf.phase
        sim.used.clear()
        taken = transition()
        used = {*sim.used}
        if taken:
            port, value = taken
            used.add((port, bags[port].index(value) if leaf.receives[port] else 0))
        for port, bag in bags.items():
            for at, value in enumerate(() if port in leaf.folded.get(phase, ()) else bag):
                if (port, at) not in used:
                    shown = value if leaf.receives[port] else None
                    self.log.append(Ignored(Event(sim.now, self.number, port, shown), phase))


def make_leaves(model: Model, seed: int) -> list[Leaf]:
    classes: Any = model.classes
    leaves = []
    for number, (path, kind, arguments) in enumerate(model.leaves):
        leaf = classes[kind](*arguments)
        leaf.number = number
        if leaf.draws:
            leaf.stream = first_state(seed, path)
        leaves.append(leaf)
    return leaves


def join_ports(
    model: Model,
    leaves: Sequence[Leaf],
    outputs: list[Event],
    trace: list[Event] | None,
    ignored: list[Ignored] | None,
) -> dict[str, Iterable[Inbox]]:
    """Give each output its receivers, and return the inboxes of the root's inputs."""
    outlet = Outlet(model.outputs, outputs)
    fronts = leaves if ignored is None else [Watcher(leaf, ignored) for leaf in leaves]
    inlets: dict[str, Iterable[Inbox]] = dict.fromkeys(model.inputs, ())
    for (sender, port), ends in model.routes.items():
        takers, inboxes, ports = [], [], []
        for end, name in ends:
            if end != ROOT and leaves[end].bagless:
                takers.append(fronts[end])
            else:
                bag = outlet.bags[name] if end == ROOT else getattr(leaves[end], name)
                inboxes.append((outlet if end == ROOT else fronts[end], bag))
                ports.append(name)
        served = _channel(inboxes, ports).values() if len(ends) >= WIDE else tuple(inboxes)
        if sender == ROOT:
            inlets[port] = served
            continue
        setattr(leaves[sender], port, tuple(takers))
        if inboxes:
            setattr(leaves[sender], bags_of(port), served)
    if trace is not None:
        for leaf in leaves:
            for port in leaf.sends:
                setattr(leaf, port, (*getattr(leaf, port), Tap(leaf.number, port, trace)))
    return inlets


def _channel(inboxes: Sequence[Inbox], ports: Sequence[str]) -> Channel:
    channel = dict(enumerate(inboxes))
    for key, port in enumerate(ports):
        leaf = inboxes[key][0]
        if lines := leaf.tuned.get(port):
            getattr(leaf, lines).append((channel, key, inboxes[key]))
    return channel
