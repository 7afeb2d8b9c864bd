"""Makes a model's leaves and joins their ports.

The root's ports, the trace and the watch for ignored messages are leaves too, so a run pays
nothing for those that it does not use.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sesc_sim.devs.draws import first_state
from sesc_sim.devs.leaf import Channel, Inbox, Leaf
from sesc_sim.devs.model import ROOT, End, Event, Model
from sesc_sim.devs.types import Value

if TYPE_CHECKING:
    from sesc_sim.devs.kernel import Simulation

# A message to this many ports or more goes only to the leaves that are listening.
WIDE = 32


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


class Recorder(Leaf):
    """Writes the messages in some bags to a log, as events of leaf `number`."""

    __slots__ = ("bags", "log")

    def __init__(self, number: int, ports: Iterable[str], log: list[Event]) -> None:
        self.number, self.log = number, log
        self.bags: dict[str, list[Any]] = {port: [] for port in ports}

    def receive(self, sim: "Simulation") -> None:
        for port, bag in self.bags.items():
            for value in bag:
                self.log.append(Event(sim.now, self.number, port, value))
            bag.clear()


class Watcher(Leaf):
    """Stands before a leaf, and logs the messages that it does not use."""

    __slots__ = ("leaf", "log")

    def __init__(self, leaf: Leaf, log: list[Ignored]) -> None:
        self.number, self.leaf, self.log = leaf.number, leaf, log

    def receive(self, sim: "Simulation") -> None:
        leaf, phase = self.leaf, self.leaf.phase
        folded = leaf.folded.get(phase, ())
        left = {
            port: [value if type_ else None for value in getattr(leaf, port)]
            for port, type_ in leaf.receives.items()
            if port not in folded
        }
        if taken := leaf.receive(sim):
            left.get(taken[0], [taken[1]]).remove(taken[1])
        for port, bag in left.items():
            self.log += (Ignored(Event(sim.now, self.number, port, each), phase) for each in bag)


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
    """Give each output its inboxes, and return those of the root's inputs."""
    outlet = Recorder(ROOT, model.outputs, outputs)
    fronts = leaves if ignored is None else [Watcher(leaf, ignored) for leaf in leaves]
    inlets: dict[str, Iterable[Inbox]] = dict.fromkeys(model.inputs, ())
    taps = [] if trace is None else [Recorder(x.number, x.sends, trace) for x in leaves]
    for tap in taps:
        for port, bag in tap.bags.items():
            setattr(leaves[tap.number], port, [(tap, bag)])

    for (sender, port), ends in model.routes.items():
        inboxes = [
            (outlet, outlet.bags[name])
            if end == ROOT
            else (fronts[end], getattr(leaves[end], name))
            for end, name in ends
        ]
        if taps and sender != ROOT:
            inboxes += getattr(leaves[sender], port)
        served = _channel(inboxes, ends).values() if len(ends) >= WIDE else inboxes
        if sender == ROOT:
            inlets[port] = served
        else:
            setattr(leaves[sender], port, served)
    return inlets


def _channel(inboxes: Sequence[Inbox], ends: Sequence[End]) -> Channel:
    channel = dict(enumerate(inboxes))
    for key, (_, port) in enumerate(ends):
        leaf = inboxes[key][0]
        if lines := leaf.tuned.get(port):
            getattr(leaf, lines).append((channel, key, inboxes[key]))
    return channel
