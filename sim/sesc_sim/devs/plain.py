"""The engine in plain Python: Parallel DEVS over flattened routes, at the cost of what happens."""

from collections.abc import Iterable
from heapq import heappop, heappush
from operator import attrgetter
from typing import Any

from sesc_sim.devs.engine import BATCH, LeafState, Recording, Snapshot
from sesc_sim.devs.faults import RunFault, endless_fault, leaf_fault
from sesc_sim.devs.flat import End, Event, FlatModel
from sesc_sim.devs.ignoring import Notes, noting
from sesc_sim.devs.leaf import (
    PASSIVE,
    RUNS_ON,
    Context,
    Fault,
    Leaf,
    lines_of,
    listen,
    stop_listening,
)
from sesc_sim.devs.wiring import Inlet, Outlet, Post, join_ports, make_event, make_leaves

_NUMBER = attrgetter("number")


class Agenda:
    """The leaves that are due at each tick, with a heap of those ticks."""

    def __init__(self) -> None:
        self.due_at: dict[int, list[Leaf]] = {}
        self.ticks: list[int] = []
        self.crowded = 1024

    def add(self, leaf: Leaf, tick: int | None) -> None:
        if tick is None:
            leaf.due_with = None
            return
        if tick not in self.due_at:
            self.due_at[tick] = []
            heappush(self.ticks, tick)
        leaf.due_with = due = self.due_at[tick]
        due.append(leaf)

    def first(self) -> int | None:
        while self.ticks:
            due = self.due_at[self.ticks[0]]
            for leaf in due:
                if leaf.due_with is due:
                    return self.ticks[0]
            del self.due_at[heappop(self.ticks)]
        return None

    def prune(self) -> None:
        """Forget the ticks that only stale entries wait for, as a timer that is reset leaves."""
        for tick, due in [*self.due_at.items()]:
            if not any(leaf.due_with is due for leaf in due):
                del self.due_at[tick]
        self.ticks[:] = sorted(self.due_at)
        self.crowded = 2 * len(self.ticks) + 1024


class PlainEngine(Context):
    """Runs the generated classes as they are. It starts with each leaf in its first phase."""

    def __init__(self, model: FlatModel, seed: int, recording: Recording) -> None:
        super().__init__(model.resolution)
        self.model, self.recording = model, recording
        self.transitions = 0
        self.agenda = Agenda()
        self.post = Post()
        self._end = 0
        exits_late = any(class_.inputs_first for class_ in model.classes.values())
        self._has_extras = bool(recording.traces or recording.watched or exits_late)
        classes = model.classes
        if recording.notes_ignored:
            notes = Notes(recording.ignored)
            classes = {name: noting(class_, notes) for name, class_ in classes.items()}
            self.note_use = notes.note_use  # type: ignore[method-assign]
        self.leaves = leaves = make_leaves(model, classes, seed)
        outlet = Outlet(model.outputs, recording.outputs.plain)
        inlets = join_ports(model, leaves, outlet, self.post, recording.traces)
        self._inlets = {name: (n, inlets[name]) for n, name in enumerate(inlets, -len(inlets))}
        try:
            for leaf in leaves:
                leaf.due_with = None
                if (hold := leaf.start(self)) != PASSIVE:
                    self.agenda.add(leaf, hold)
        except Fault as fault:
            raise self._blame(leaf, fault) from fault.__cause__
        self._seen: dict[End, Any] = {}
        self._record_changes(recording.watched)

    def next_tick(self) -> int | None:
        return self.agenda.first()

    def schedule(self, event: Event) -> None:
        rank, port = self._inlets[event.port]
        self.agenda.add(Inlet(rank, event, port), event.tick)

    def state(self, leaf: int) -> dict[str, Any]:
        return self.leaves[leaf].state()

    def snapshot(self) -> Snapshot:
        due_at = self.agenda.due_at
        left = {id(due): tick - self.now for tick, due in due_at.items()}
        leaves = [
            LeafState(x.phase, x.saved(), left.get(id(x.due_with)), x.stream if x.draws else 0)
            for x in self.leaves
        ]
        waiting = (x for tick in sorted(due_at) for x in due_at[tick])
        inputs = [each.event for each in waiting if isinstance(each, Inlet)]
        return Snapshot(self.now, tuple(leaves), tuple(inputs), self.stopped)

    def restore(self, snapshot: Snapshot) -> None:
        # A fault may have left messages on their way.
        self.post.clear()
        self.exiting.clear()
        self.agenda, self.now, self.stopped = Agenda(), snapshot.now, snapshot.stopped
        for leaf, (phase, values, left, stream) in zip(self.leaves, snapshot.leaves, strict=True):
            leaf.phase, leaf.stream = phase, stream
            leaf.restore(values)
            self.agenda.add(leaf, None if left is None else self.now + left)
            for port, listening in leaf.tuned.items():
                (listen if phase in listening else stop_listening)(getattr(leaf, lines_of(port)))
        for event in snapshot.inputs:
            self.schedule(event)
        self._seen = {(n, name): self.leaves[n].watched(name) for n, name in self._seen}

    def stop(self) -> None:
        self.stopped, self._end = True, 0

    def advance(self, end: int, once: bool) -> None:
        """The cycle. Its loops repeat how a leaf is put on the agenda, since a call costs more."""
        due_at, ticks = self.agenda.due_at, self.agenda.ticks
        mail, circulars, woken = self.post.mail, self.post.circulars, self.post.woken
        extras = self._has_extras
        most = 0 if once else self.model.most_at_once
        batch = 1 if once or self.stopped else BATCH
        self._end, last, total, count = end, self.now, 0, 0
        # A fault on receiving lets the step finish, so that the logs are whole.
        faults: list[tuple[Leaf, Fault]] = []
        hold: int | None
        try:
            while ticks and ticks[0] < self._end and total < batch:
                self.now = now = heappop(ticks)
                due = due_at.pop(now)
                while True:
                    soon: list[Leaf] = []
                    if len(due) > 1:
                        due.sort(key=_NUMBER)
                    count += len(due)
                    for leaf in due:
                        if leaf.due_with is not due:
                            count -= 1
                        elif (hold := leaf.expire(self)) < 0:
                            leaf.due_with = None
                        elif not hold:
                            leaf.due_with = soon
                            soon.append(leaf)
                        else:
                            if (then := due_at.get(now + hold)) is None:
                                then = due_at[now + hold] = []
                                heappush(ticks, now + hold)
                            leaf.due_with = then
                            then.append(leaf)
                    if circulars:
                        count += self._circulate(soon, faults)
                    if mail:
                        count += len(mail)
                        for leaf, message in mail:
                            try:
                                hold = leaf.take(self, message)
                            except Fault as fault:
                                faults.append((leaf, fault))
                                continue
                            if hold is None:
                                continue
                            if not hold:
                                leaf.due_with = soon
                                soon.append(leaf)
                            elif hold > 0:
                                if (then := due_at.get(now + hold)) is None:
                                    then = due_at[now + hold] = []
                                    heappush(ticks, now + hold)
                                leaf.due_with = then
                                then.append(leaf)
                            elif hold == PASSIVE:
                                leaf.due_with = None
                        if not extras:
                            mail.clear()
                    if woken:
                        count += len(woken)
                        for leaf, bag in woken:
                            # A leaf with messages on two ports is here twice.
                            if not bag:
                                continue
                            try:
                                hold = leaf.receive(self)
                            except Fault as fault:
                                faults.append((leaf, fault))
                                hold = None
                            bag.clear()
                            if leaf.bags:
                                for bag in leaf.bags:
                                    bag.clear()
                            if hold is None:
                                continue
                            if not hold:
                                leaf.due_with = soon
                                soon.append(leaf)
                            elif hold > 0:
                                if (then := due_at.get(now + hold)) is None:
                                    then = due_at[now + hold] = []
                                    heappush(ticks, now + hold)
                                leaf.due_with = then
                                then.append(leaf)
                            elif hold == PASSIVE:
                                leaf.due_with = None
                        if not extras:
                            woken.clear()
                    if extras:
                        self._finish_step(due, soon, faults)
                    if faults:
                        leaf, first = min(faults, key=lambda each: each[0].number)
                        raise first
                    if not soon:
                        break
                    if count > most:
                        if not once:
                            busy = [(each.number, each.phase) for each in soon]
                            raise endless_fault(self.model, now, busy)
                        due_at[now] = soon
                        heappush(ticks, now)
                        break
                    due = soon
                if count:
                    total += count
                    last, count = now, 0
        except Fault as fault:
            raise self._blame(leaf, fault) from fault.__cause__
        finally:
            self.transitions += total + count
        self.now = last
        if len(ticks) > self.agenda.crowded:
            self.agenda.prune()

    def _circulate(self, soon: list[Leaf], faults: list[tuple[Leaf, Fault]]) -> int:
        """Hand wide broadcasts to their bagless receivers, and give the number of those."""
        circulars = self.post.circulars
        for takers, message in circulars:
            for leaf in takers:
                try:
                    hold = leaf.take(self, message)
                except Fault as fault:
                    faults.append((leaf, fault))
                    continue
                if hold is None:
                    continue
                if not hold:
                    leaf.due_with = soon
                    soon.append(leaf)
                elif hold != RUNS_ON:
                    self.agenda.add(leaf, None if hold == PASSIVE else self.now + hold)
        count = sum([len(takers) for takers, _ in circulars])
        if not self._has_extras:
            circulars.clear()
        return count

    def _finish_step(
        self, due: Iterable[Leaf], soon: list[Leaf], faults: list[tuple[Leaf, Fault]]
    ) -> None:
        """What only some runs need: the exits that came after inputs, and the trace."""
        for leaf in self.exiting:
            try:
                if hold := leaf.exit(self):
                    self.agenda.add(leaf, None if hold == PASSIVE else self.now + hold)
                else:
                    leaf.due_with = soon
                    soon.append(leaf)
            except Fault as fault:
                faults.append((leaf, fault))
        post, log, watched = self.post, self.recording.trace.plain, self.recording.watched
        for (number, port), message in post.sent:
            log.append(make_event((self.now, number, port, message)))
        if watched and not faults:
            active = {leaf.number for leaf in (*due, *post.receivers())}
            self._record_changes(sorted(number for number in active if number in watched))
        self.exiting.clear()
        post.clear()

    def _record_changes(self, leaves: Iterable[int]) -> None:
        for leaf in leaves:
            for name in self.recording.watched[leaf]:
                value = self.leaves[leaf].watched(name)
                # As text, NaN equals itself and the two zeros differ.
                if repr(self._seen.get((leaf, name))) != repr(value):
                    self._seen[leaf, name] = value
                    self.recording.trace.plain.append(Event(self.now, leaf, name, value))

    def _blame(self, leaf: Leaf, fault: Fault) -> RunFault:
        return leaf_fault(self.model, self.now, leaf.number, str(fault), fault.place, fault.value)
