"""A system as logic in which a cycle is one Parallel DEVS step, or else the passing of time."""

from collections.abc import Mapping, Sequence

from sesc.ir.system import ROOT, End, System
from sesc.network.proving.expressions import Evaluator
from sesc.network.proving.leaves import LeafModel, Message
from sesc.network.proving.values import Values
from sesc.verify.proving import words
from sesc.verify.proving.logic import FALSE, Word
from sesc.verify.proving.outcome import Deadline
from sesc_sim.devs.types import MOST_TICKS

_OWED_BITS = 16


class Reference:
    """`status` holds what each port that is not a message's must show, and `outputs` the bags.

    `registers` names its state. If time `skips`, `pace` is the input `limit`. Otherwise it is
    `tick` in each clock cycle of the step, and the one at `sampling` decides whether time moves.
    """

    def __init__(
        self,
        system: System,
        values: Values,
        inputs: Mapping[str, Sequence[Message]],
        pace: Word,
        skips: bool,
        sampling: int,
        deadline: Deadline,
    ) -> None:
        self._logic = logic = values.logic
        evaluator = Evaluator(values)
        self._now = now = logic.registers(MOST_TICKS.bit_length())
        self.leaves = [LeafModel(leaf, values, evaluator, now) for leaf in system.leaves]
        stopped = logic.register()
        self.registers = [("now", now), ("stopped", [stopped])]
        for leaf, stated in zip(self.leaves, system.leaves, strict=True):
            self.registers += ((f"{stated.path}.{n}", w) for n, w in leaf.named_registers())
        sent: dict[End, list[Message]] = {
            (ROOT, port): [Message(logic.and_(valid, stopped ^ 1), value) for valid, value in bag]
            for port, bag in inputs.items()
        }
        given = logic.any(message.valid for bag in sent.values() for message in bag)
        for number, leaf in enumerate(self.leaves):
            sent |= {(number, port): [message] for port, message in leaf.sends().items()}

        def bag(end: End) -> list[Message]:
            return [message for sender in system.senders.get(end, ()) for message in sent[sender]]

        for number, (leaf, stated) in enumerate(zip(self.leaves, system.leaves, strict=True)):
            deadline.check()
            leaf.step({port.name: bag((number, port.name)) for port in stated.behaviour.inputs})
        self.outputs = {port.name: bag((ROOT, port.name)) for port in system.outputs}
        self.fault = evaluator.fault
        due = logic.any(leaf.due for leaf in self.leaves)
        waiting = logic.and_(stopped ^ 1, logic.any(leaf.waiting for leaf in self.leaves))
        self.status = {
            "now": now,
            "settled": [due ^ 1],
            "passive": [logic.or_(due, waiting) ^ 1],
            "finished": [logic.and_(stopped, due ^ 1)],
        }
        self.overruns: Word = []
        idle = logic.any([due, given, self.fault]) ^ 1
        ticks = (
            self._skipped(idle, waiting, pace) if skips else self._followed(idle, pace, sampling)
        )
        logic.update(now, words.add(logic, now, words.resized(ticks, len(now))))
        logic.update([stopped], [logic.any([stopped, *(leaf.stops for leaf in self.leaves)])])
        for leaf in self.leaves:
            leaf.pass_time([logic.and_(bit, stopped ^ 1) for bit in ticks])

    def _skipped(self, idle: int, waiting: int, limit: Word) -> Word:
        """To the next end of a phase, or to the limit if that is sooner."""
        logic, now = self._logic, self._now
        width = max(len(leaf.left) for leaf in self.leaves)
        times = [(leaf.waiting, words.resized(leaf.left, width)) for leaf in self.leaves]
        while len(times) > 1:
            times = [*map(self._sooner, times[::2], times[1::2]), *times[len(times) // 2 * 2 :]]
        event = waiting, words.resized(times[0][1], len(now))
        _, ticks = self._sooner(event, (1, words.subtract(logic, limit, now)))
        moving = logic.and_(idle, words.below(logic, now, limit))
        return [logic.and_(moving, bit) for bit in ticks]

    def _sooner(self, first: tuple[int, Word], second: tuple[int, Word]) -> tuple[int, Word]:
        logic = self._logic
        no_later = logic.or_(second[0] ^ 1, words.below(logic, second[1], first[1]) ^ 1)
        ticks = words.choose(logic, logic.and_(first[0], no_later), first[1], second[1])
        return logic.or_(first[0], second[0]), ticks

    def _followed(self, idle: int, ticks: Word, sampling: int) -> Word:
        """A tick that comes during a step is owed, and one too many of those is lost."""
        logic = self._logic
        registers = [*logic.registers(_OWED_BITS), logic.register()]
        *owed, overrun = registers
        self.registers += ("owed", owed), ("overrun", [overrun])
        moving = FALSE
        for cycle, tick in enumerate(ticks):
            self.overruns.append(overrun)
            if cycle == sampling:
                moving = logic.and_(idle, logic.any([tick, *owed]))
            paid = moving if cycle == len(ticks) - 1 else FALSE
            lost = logic.all([tick, paid ^ 1, *owed])
            changed = words.add(logic, owed, [1, *[paid] * (_OWED_BITS - 1)])
            owed = words.choose(logic, logic.and_(logic.xor(tick, paid), lost ^ 1), changed, owed)
            overrun = logic.or_(overrun, lost)
        logic.update(registers, [*owed, overrun])
        return [moving, FALSE]
