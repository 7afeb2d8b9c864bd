"""Follows the strings that a replay sends, flow by flow."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from sesc.automata.proving.reference import Rules
from sesc.verify.proving.replay import Inputs


class Progress(NamedTuple):
    """A flow's string so far, new from `start` on. It is `fair` if it was sent by the rules."""

    flow: int
    string: bytes
    start: int
    ends: bool
    fair: bool


@dataclass
class _Flow:
    text: bytearray = field(default_factory=bytearray)
    keeps: list[int] = field(default_factory=list)
    fair: bool = True


class Strings:
    def __init__(self, rules: Rules) -> None:
        self._rules, self._patience = rules, 0
        self._flows = defaultdict[int, _Flow](_Flow)

    def follow(self, inputs: Inputs, taken: bool) -> Progress | None:
        """One cycle. There is progress if a beat is taken or a string ends."""
        rules, number = self._rules, inputs.get("s_axis_tid", 0)
        flow, idle = self._flows[number], not inputs.get("s_axis_tvalid")
        ends, start = taken and bool(inputs.get("s_axis_tlast")), len(flow.text)
        if rules.silence:
            ends = idle and self._patience == 1
            self._patience = rules.silence if taken else max(self._patience - idle, 0)
        if taken:
            flow.keeps.append(inputs.get("s_axis_tkeep", 0))
            flow.fair = flow.fair and _lawful(rules, flow.keeps, ends)
            data = inputs.get("s_axis_tdata", 0).to_bytes(rules.lanes, "little")
            flow.text += data[: flow.keeps[-1].bit_count()]
        if ends:
            self._flows[number] = _Flow(fair=flow.fair)
        return Progress(number, bytes(flow.text), start, ends, flow.fair) if taken or ends else None


def _lawful(rules: Rules, keeps: list[int], ends: bool) -> bool:
    """The rules of `Reference`, for the beats so far of one string."""
    *earlier, final = keeps
    full = (1 << rules.lanes) - 1
    if final & final + 1 or (
        rules.match_ends and not rules.silence and ends and any(earlier) and not final
    ):
        return False
    if rules.flows:
        return True
    return earlier[-1:] in ([], [full]) and (final == full or ends or bool(rules.silence))
