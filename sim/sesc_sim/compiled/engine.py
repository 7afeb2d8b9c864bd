"""The compiled engine's side in Python: it moves inputs, logs and state in and out of memory."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any, NoReturn, TypeAlias, cast

from sesc_sim.compiled import layout as at
from sesc_sim.compiled.agenda import hold
from sesc_sim.compiled.image import Image, allot, place, write
from sesc_sim.compiled.logs import Forms, PackedEvents
from sesc_sim.compiled.machine_code import Kernel
from sesc_sim.compiled.operations import stop_listening, wide_at
from sesc_sim.compiled.packing import Packer
from sesc_sim.compiled.primitives import narrow, real, unsigned
from sesc_sim.devs import functions
from sesc_sim.devs.engine import BATCH, LeafState, Recording, Snapshot
from sesc_sim.devs.faults import endless_fault, leaf_fault
from sesc_sim.devs.flat import PHASE, ROOT, Event
from sesc_sim.devs.leaf import Fault, queued

_LOG_WORDS = 1 << 15
# Inputs are packed this many at a time, or more where they share a tick.
_INPUTS_AT_ONCE = 256

_Input: TypeAlias = tuple[int, int, int, Event]
"""An input after its tick, the rank of its port, and its turn."""


class CompiledEngine:
    def __init__(
        self, image: Image, kernel: Kernel, forms: Callable[[bool], Forms], recording: Recording
    ) -> None:
        self._image, self._kernel, self._forms, self._recording = image, kernel, forms, recording
        self._model = model = image.model
        self._ranks = {port: rank for rank, port in enumerate(model.inputs)}
        self._serials = count()
        self.transitions = 0
        self._m = image.memory

    @property
    def now(self) -> int:
        return self._m[at.NOW]

    @property
    def stopped(self) -> bool:
        return bool(self._m[at.STOPPED])

    def next_tick(self) -> int | None:
        m = self._m
        if m[at.SOON_END] > m[at.SOON]:
            if any(m[m[x] + at.IN_SOON] == at.LIVE for x in range(m[at.SOON], m[at.SOON_END])):
                return m[at.NOW]
            for leaf in self._soon():
                m[leaf + at.IN_SOON] = at.UNLISTED
            m[at.SOON_END] = m[at.SOON]
        first = self._inputs[0][0] if self._inputs else None
        if m[at.HEAP_END] == m[at.HEAP]:
            return first
        ending = m[m[at.HEAP]] + at.MOST_WORD
        return ending if first is None else min(ending, first)

    def schedule(self, event: Event) -> None:
        heappush(
            self._inputs, (int(event.tick), self._ranks[event.port], next(self._serials), event)
        )

    def advance(self, end: int, once: bool) -> None:
        m = self._m
        m[at.AT_ONCE] = m[at.IN_BATCH] = 0
        m[at.MOST_AT_ONCE], m[at.MOST_IN_BATCH] = (
            (0, 1) if once else (self._model.most_at_once, BATCH)
        )
        last = self.next_tick() or 0 if once else -int(-end // 1) - 1
        try:
            while True:
                packed = self._pack_inputs(last)
                m[at.LAST_TICK] = min(last, self._inputs[0][0] - 1) if self._inputs else last
                status = self._run()
                for first, entry in packed:
                    if first >= m[at.INPUTS]:
                        heappush(self._inputs, entry)
                more = m[at.IN_BATCH] < m[at.MOST_IN_BATCH] and not m[at.STOPPED]
                if status != at.PAUSED or m[at.LAST_TICK] == last or not more:
                    break
        finally:
            self.transitions += m[at.IN_BATCH] + m[at.AT_ONCE]
        if status == at.FAULTED:
            self._raise_fault()
        if status == at.STILL_BUSY and not once:
            busy = [(m[x + at.NUMBER], self._packer.texts[m[x + at.PHASE]]) for x in self._soon()]
            raise endless_fault(self._model, self.now, busy)

    def state(self, leaf: int) -> dict[str, Any]:
        return self._model.class_of(leaf).shown(*self._state(leaf)[:2])

    def snapshot(self) -> Snapshot:
        leaves = tuple(map(self._state, range(len(self._model.leaves))))
        inputs = tuple(event for *_, event in sorted(self._inputs, key=lambda x: (x[0], x[2])))
        return Snapshot(self.now, leaves, inputs, self.stopped)

    def restore(self, snapshot: Snapshot) -> None:
        image = self._image
        self._m = m = image.memory[:]
        self._packer = packer = Packer(image.packer.texts)
        self._inputs: list[_Input] = []
        self._input_room = self._input_buffer = 0
        self._most_inputs = 1
        m[at.NOW], m[at.STOPPED] = int(snapshot.now), snapshot.stopped
        for number, (phase, values, left, stream) in enumerate(snapshot.leaves):
            leaf, layout = image.leaves[number], image.layouts[number]
            m[leaf + at.PHASE] = packer.number(phase)
            for value, (offset, kind) in zip(values, layout.variables, strict=True):
                write(m, leaf + offset, packer.words(value, kind))
            if layout.stream:
                m[leaf + layout.stream] = narrow(stream)
            if left is not None:
                hold(m, leaf, int(left))
            for port, offset in layout.lines.items():
                if phase not in self._model.class_of(number).tuned[port]:
                    stop_listening(m, leaf + offset)
        for event in snapshot.inputs:
            self.schedule(event)
        self._queues: dict[tuple[int, str], str] = {}
        for number, names in self._recording.watched.items():
            class_ = self._model.class_of(number)
            for name in class_.queues.keys() & names:
                self._queues[number, name] = repr(class_.by_name(snapshot.leaves[number][1])[name])
        self._open_trace()
        self._open_outputs()

    def _state(self, number: int) -> LeafState:
        m, leaf, layout = self._m, self._image.leaves[number], self._image.layouts[number]
        values = [
            self._packer.value(iter(m[leaf + offset : leaf + offset + at.width(kind)]), kind)
            for offset, kind in layout.variables
        ]
        left = 0 if m[leaf + at.IN_SOON] == at.LIVE else None
        if m[leaf + at.SLOT] != at.NOT_WAITING:
            left = m[leaf + at.ENDS_AT] + at.MOST_WORD - self.now
        stream = unsigned(m[leaf + layout.stream]) if layout.stream else 0
        return LeafState(self._packer.texts[m[leaf + at.PHASE]], tuple(values), left, stream)

    def _soon(self) -> Iterator[int]:
        return iter(self._m[self._m[at.SOON] : self._m[at.SOON_END]])

    def _raise_fault(self) -> NoReturn:
        """The plain engine's own functions put the fault into words."""
        m = self._m
        check, value = m[at.FAILED_CHECK], wide_at(m, at.FAILED_VALUE)
        try:
            if check == at.UNROUNDABLE:
                functions.floor(real(value))
            functions.within(value, 1, 0, self._image.program.checks[check])
        except Fault as fault:
            where = self._model, self.now, m[m[at.FAULTY] + at.NUMBER]
            raise leaf_fault(*where, str(fault), fault.place, fault.value) from None
        raise AssertionError

    # Inputs.

    def _pack_inputs(self, last: int) -> list[tuple[int, _Input]]:
        """Move the next inputs into memory, and give each with its index there."""
        m, inputs, words = self._m, self._inputs, list[int]()
        packed: list[tuple[int, _Input]] = []
        tick, together = -1, 0
        while (
            inputs
            and inputs[0][0] <= last
            and (len(packed) < _INPUTS_AT_ONCE or inputs[0][0] == tick)
        ):
            packed.append((len(words), entry := heappop(inputs)))
            together, tick = together * (entry[0] == tick) + 1, entry[0]
            if together > self._most_inputs:
                self._widen_bags()
            event = entry[-1]
            value = self._packer.words(event.value, self._model.inputs[event.port])
            words += (tick, self._image.inlets[event.port], len(value), *value)
        if len(words) > self._input_room:
            self._input_room = 2 * len(words)
            self._input_buffer = allot(m, self._input_room)
        first = m[at.INPUTS] = self._input_buffer
        m[at.INPUTS_END] = first + len(words)
        if words:
            write(m, first, words)
        return [(first + offset, entry) for offset, entry in packed]

    def _widen_bags(self) -> None:
        self._most_inputs *= 2
        for bag, (from_root, in_all) in self._image.root_fed.items():
            room = in_all + from_root * (self._most_inputs - 1)
            self._m[bag + at.MESSAGES] = allot(self._m, room)
        self._open_outputs()

    # Logs. Each has room beyond its limit for the most that one step can add.

    def _open_outputs(self) -> None:
        most = sum(
            self._image.arrivals[ROOT, port] * (at.EVENT_VALUE + (at.width(kind) or 1))
            for port, kind in self._model.outputs.items()
        )
        self._open_log(at.OUTPUTS, at.OUTPUTS_LIMIT, most * self._most_inputs)

    def _open_trace(self) -> None:
        m, image, most = self._m, self._image, 0
        m[at.TRACING], m[at.WATCHING] = self._recording.traces, bool(self._recording.watched)
        for leaf, layout in zip(image.leaves, image.layouts, strict=True) if m[at.TRACING] else ():
            most += sum(
                at.EVENT_VALUE + m[leaf + port + at.WIDTH] for port in layout.outputs.values()
            )
        for number, names in self._recording.watched.items():
            leaf, kind = image.leaves[number], self._model.leaves[number][1]
            variables = zip(
                self._model.classes[kind].variables, image.layouts[number].variables, strict=True
            )
            offsets = {PHASE: at.PHASE} | {name: offset for name, (offset, _) in variables}
            watches: list[int] = []
            for name in names:
                key = image.key_of[kind, name]
                first, words = leaf + offsets[name], at.width(image.keys[key][1])
                watches += key, first, words, place(m, m[first : first + words])
                most += at.EVENT_VALUE + words
            m[leaf + at.WATCHED] = place(m, [len(m) + 1 + len(watches), *watches])
        self._open_log(at.TRACE, at.TRACE_LIMIT, most)

    def _open_log(self, start: int, limit: int, most_in_a_step: int) -> None:
        m, room = self._m, _LOG_WORDS if most_in_a_step else 0
        m[start] = m[start + 1] = allot(m, room + most_in_a_step)
        m[limit] = m[start] + room

    def _run(self) -> int:
        m, recording = self._m, self._recording
        while True:
            status = self._kernel.advance(m)
            for start, log in ((at.OUTPUTS, recording.outputs), (at.TRACE, recording.trace)):
                if m[start + 1] > m[start]:
                    words = m[m[start] : m[start + 1]]
                    packed = PackedEvents(words, self._image, self._packer, self._forms)
                    if self._queues and start == at.TRACE:
                        log.unpacked().extend(self._with_queues_in_order(packed.events()))
                    else:
                        log.packed.append(packed)
                    m[start + 1] = m[start]
            if status != at.LOG_FULL:
                return status

    def _with_queues_in_order(self, events: list[Event]) -> Iterator[Event]:
        """A queue is logged as it is held. Its ring may turn and leave the same items."""
        for event in events:
            if (end := (event.leaf, event.port)) not in self._queues:
                yield event
            elif repr(items := queued(*cast(Any, event.value))) != self._queues[end]:
                self._queues[end] = repr(items)
                yield event._replace(value=items)
