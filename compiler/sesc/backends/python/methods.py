"""Writes a behaviour's transitions as methods, each with only the work that it needs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from sesc.backends.python.expressions import Printer, python_value
from sesc.backends.python.names import quoted_sentence
from sesc.ir.behaviour import (
    Action,
    Assign,
    Behaviour,
    Constant,
    Expression,
    Fold,
    Phase,
    Reaction,
    Read,
    Send,
    Space,
    Transition,
    parts,
)
from sesc_sim.devs.types import Number

# With more cases than this, a phase finds its code in a table and not by trying each.
MOST_TRIED = 8

Lines = list[str]


class Method(NamedTuple):
    name: str
    lines: Lines


def indented(lines: Iterable[str]) -> Lines:
    return [f"    {line}" for line in lines]


def ports_used(phase: Phase) -> tuple[set[str], set[str]]:
    """The ports whose whole bag a phase uses, and those from which it may take one message."""
    transitions = [reaction.transition for reaction in phase.reactions]
    rules: list[Fold | Transition] = [*phase.folds, *transitions]
    values = [each.value for rule in rules for each in rule.actions if isinstance(each, Assign)]
    values += (rule.guard for rule in rules if rule.guard)
    counted = {read.name for value in values for read in _reads(value, Space.COUNT)}
    return counted | {f.port for f in phase.folds}, {each.port for each in phase.reactions}


def _reads(expression: Expression, space: Space) -> Iterator[Read]:
    return (part for part in parts(expression) if isinstance(part, Read) and part.space is space)


def listening_phases(behaviour: Behaviour, port: str) -> set[int]:
    """Those that may act on a port, now or after an exit in the same step."""
    phases = [*enumerate(behaviour.phases)]
    acting = {number for number, phase in phases if port in set.union(*ports_used(phase))}
    return acting | {n for n, phase in phases if any(each.target in acting for each in phase.exits)}


class MethodWriter:
    """`tuned` gives, for each attribute that holds lines, the phases that listen on them."""

    def __init__(
        self, behaviour: Behaviour, printer: Printer, tuned: Mapping[str, Collection[int]]
    ) -> None:
        self.behaviour, self.printer, self.tuned = behaviour, printer, tuned
        self.methods: list[Method] = []
        self.tables: dict[str, dict[str, str]] = {}
        self.methods.append(Method("start", self._transition(behaviour.start, None)))
        if lines := self._by_phase("expire", self._expiry, every=False):
            self.methods.append(Method("expire", lines))
        if behaviour.inputs:
            self.methods.append(Method("receive", self._receive()))

    def _receive(self) -> Lines:
        phases = self.behaviour.phases
        everywhere = all(phase.folds == phases[0].folds for phase in phases)

        def arrival(number: int) -> Lines:
            folds = [] if everywhere else self._folds(phases[number])
            return folds + self._reactions(number)

        lines = self._folds(phases[0]) if everywhere else []
        lines += self._by_phase("receive", arrival, every=True)
        emptied = [f"self.{port.name}.clear()" for port in self.behaviour.inputs]
        if not any(phase.reactions for phase in phases) and "receive_in" not in self.tables:
            return lines + emptied
        return ["try:", *indented(lines), "finally:", *indented(emptied)]

    def _by_phase(self, verb: str, write: Callable[[int], Lines], every: bool) -> Lines:
        """Choose the current phase's code. Unless `every`, that phase is sure to have some."""
        cases: dict[tuple[str, ...], list[str]] = {}
        for number, phase in enumerate(self.behaviour.phases):
            cases.setdefault(tuple(write(number)), []).append(phase.name)
        idle = cases.pop((), None) and every
        if len(cases) > MOST_TRIED:
            table = self.tables[f"{verb}_in"] = {}
            for body, names in cases.items():
                self.methods.append(Method(f"{verb}_in_{names[0]}", [*body]))
                table.update(dict.fromkeys(names, self.methods[-1].name))
            return [f"if method := self.{verb}_in.get(self.phase):", "    return method(self, sim)"]
        if len(cases) == 1 and not idle:
            return [*next(iter(cases))]
        lines: Lines = []
        for at, (body, names) in enumerate(cases.items(), 1):
            spelt = ", ".join(map(python_value, names))
            test = f"== {spelt}" if len(names) == 1 else f"in {{{spelt}}}"
            opening = f"{'elif' if lines else 'if'} self.phase {test}:"
            last = at == len(cases) and not idle
            lines += [f"else:  # {', '.join(names)}" if last else opening, *indented(body)]
        return lines

    def _expiry(self, number: int) -> Lines:
        phase, lines = self.behaviour.phases[number], []
        for _, sends in groupby(phase.sends, key=lambda send: send.port):
            lines += self._first_of((send, self._send(send)) for send in sends)
        return lines + self._first_of((way, self._transition(way, number)) for way in phase.exits)

    def _first_of(self, choices: Iterable[tuple[Send | Transition, Lines]]) -> Lines:
        lines: Lines = []
        for rule, body in choices:
            body = [quoted_sentence(rule.span), *body]
            if rule.guard:
                opening = f"{'elif' if lines else 'if'} {self.printer.text(rule.guard)}:"
                lines += [opening, *indented(body)]
            else:
                lines += ["else:", *indented(body)] if lines else body
        return lines

    def _send(self, send: Send) -> Lines:
        fixed = send.value is None or isinstance(send.value, Constant)
        value = self.printer.text(send.value) if send.value else "None"
        return [
            *([] if fixed else [f"message = {value}"]),
            f"for leaf, bag in self.{send.port}:",
            "    if not bag:",
            "        sim.woken.append(leaf)",
            f"    bag.append({value if fixed else 'message'})",
        ]

    def _folds(self, phase: Phase) -> Lines:
        lines = []
        for port, guard, actions, span in phase.folds:
            body = self._guarded(guard, self._actions(actions))
            lines += [quoted_sentence(span), f"for message in self.{port}:", *indented(body)]
        return lines

    def _reactions(self, number: int) -> Lines:
        return [
            line
            for reaction in self.behaviour.phases[number].reactions
            for line in self._reaction(reaction, number)
        ]

    def _reaction(self, reaction: Reaction, number: int) -> Lines:
        port, transition = reaction
        body = self._transition(transition, number)
        typed = any(each.type for each in self.behaviour.inputs if each.name == port)
        body.append(f"return {python_value(port)}{', message' if typed else ', None'}")
        body = self._guarded(transition.guard, body)
        if typed:
            body = [f"for message in self.{port}:", *indented(body)]
        elif len(self.behaviour.inputs) > 1:
            body = [f"if self.{port}:", *indented(body)]
        return [quoted_sentence(transition.span), *body]

    def _guarded(self, guard: Expression | None, body: Lines) -> Lines:
        return [f"if {self.printer.text(guard)}:", *indented(body)] if guard else body

    def _actions(self, actions: Iterable[Action]) -> Lines:
        return [
            f"self.{self.printer.members[action.variable]} = {self.printer.text(action.value)}"
            if isinstance(action, Assign)
            else f"{action.local} = self.draw()"
            for action in actions
        ]

    def _transition(self, transition: Transition, source: int | None) -> Lines:
        lines, target = self._actions(transition.actions), transition.target
        if target != source:
            lines.append(f"self.phase = {python_value(self.behaviour.phases[target].name)}")
        for attribute, listening in self.tuned.items():
            if (target in listening) != (source is None or source in listening):
                verb = "listen" if target in listening else "stop_listening"
                lines.append(f"{verb}(self.{attribute})")
        return lines if transition.keeps_time else lines + self._hold(transition.hold)

    def _hold(self, hold: Expression | None) -> Lines:
        if hold is None:
            return ["self.queue = None"]
        ticks, lines = self.printer.text(hold), []
        if not isinstance(hold, Constant | Read):
            ticks, lines = "hold", [f"hold = {ticks}"]
        queue = f"sim.agenda[sim.now + {ticks}]"
        if isinstance(hold.type, Number) and hold.type.low == 0:
            queue = f"{queue} if {ticks} else sim.soon" if hold.type.high else "sim.soon"
        return [*lines, f"self.queue = queue = {queue}", "queue.append(self)"]
