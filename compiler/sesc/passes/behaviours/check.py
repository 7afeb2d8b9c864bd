"""Checks a script's states and rules, and gives its behaviour for one class of instances."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from sesc.diagnostics import Errors, Related, SescError, Span, did_you_mean, warn
from sesc.ir.behaviour import (
    Action,
    Behaviour,
    Expression,
    Fold,
    Phase,
    Port,
    Reaction,
    Send,
    Transition,
)
from sesc.ir.formula import Formula, Name
from sesc.ir.script import Declaration, Rule, Script, State
from sesc.passes.behaviours.actions import actions_of
from sesc.passes.behaviours.arguments import BoundParameters
from sesc.passes.behaviours.compounds import Destination, covering
from sesc.passes.behaviours.members import Members, by_name, port_name, same_words
from sesc.passes.behaviours.scope import Scope, located_at, no_stream
from sesc.syntax.duplicates import said_twice
from sesc_sim.devs.types import Type

# As in MS4 Me, a state that ends with nowhere to go leads to a passive state of this name.
NOWHERE = "null"
MOST_CHOICES = 1000
_NO_DRAW = no_stream(
    "a test on a message cannot draw",
    "draw first, as in 'for each M, set lost to chance(0.1)!', and test the variable",
)


_Hold: TypeAlias = tuple[list[Action], Expression | None]
"""The draws for a state's time, and the time, or None if the state is passive."""


class Typed(NamedTuple):
    """A behaviour, and the type that each port declares whether or not it uses values."""

    behaviour: Behaviour
    declared: Mapping[str, Type]


def input_ports(script: Script) -> list[str]:
    """Those that are declared, then those that are only received on."""
    received = [message for rule in (*script.folds, *script.reactions) for message in rule.messages]
    return _ports("in", script.inputs, received)


def output_ports(script: Script) -> list[str]:
    return _ports("out", script.outputs, [rule.messages[0] for rule in script.sends])


def _ports(prefix: str, declared: Iterable[Declaration], used: Iterable[Name]) -> list[str]:
    names = [*(each.name for each in declared), *used]
    return [*dict.fromkeys(port_name(prefix, name.text) for name in names)]


def check(
    script: Script,
    name: str,
    kind: str,
    given: BoundParameters,
    bags: Mapping[str, int],
    wanted: Mapping[str, Type],
) -> Typed:
    """`bags` has every input port, with the most messages that can reach it at once.

    `wanted` has types for outputs that declare none.
    """
    members = Members(script, given.types, given.parameters, bags)
    with Errors() as errors:
        checker = _Checker(script, members, wanted, errors)
        start, phases = checker.start_and_phases()
    inputs = tuple(Port(port, members.read_inputs.get(port), most) for port, most in bags.items())
    variables = tuple(members.variables.by_name.values())
    declared = {}
    for port, declaration in (*members.inputs.items(), *checker.outputs.items()):
        # A type whose values are never used may be any Java class.
        with suppress(SescError):
            if declaration.type:
                declared[port] = given.types.of(declaration.type)
    spoken = {port_name("out", rule.messages[0].text) for rule in script.sends}
    outputs = tuple(
        Port(port, (checker.sent if port in spoken else declared).get(port))
        for port in output_ports(script)
    )
    behaviour = Behaviour(
        name,
        kind,
        given.parameters,
        variables,
        inputs,
        outputs,
        phases,
        start,
        tuple(members.timers.on_input),
        script.inputs_first,
        declared_at={each.name.text: each.name.span for each in script.variables},
        hidden=tuple(members.variables.hidden_names),
        queues=members.variables.queues,
    )
    return Typed(behaviour, declared)


class _Checker:
    def __init__(
        self, script: Script, members: Members, wanted: Mapping[str, Type], errors: Errors
    ) -> None:
        self.script, self.members, self.wanted, self.errors = script, members, wanted, errors
        if script.first_state is None:
            hint = "add 'to start passivate in S!' or 'to start hold in S for time 1!'"
            raise SescError(
                "no sentence names the first state",
                Span(script.source, 0, 0),
                hint,
                code="no-first-state",
            )
        self.first = script.first_state
        self.outputs = by_name(script.outputs, "out")
        self.states = self._states()
        self.numbers = {name: number for number, name in enumerate(self.states)}
        self.sent: dict[str, Type] = {}
        # What entering each state does: the draws for its hold, its sends and its exits.
        self.entries: dict[str, list[Action]] = {name: [] for name in self.states}
        self.holds: dict[str, _Hold] = {}

    def start_and_phases(self) -> tuple[Transition, tuple[Phase, ...]]:
        script, members = self.script, self.members
        if script.rounding:
            with located_at(script.rounding.span):
                members.clock.need(members.types.step(script.rounding))
        members.declare_variables()
        for name, state in self.states.items():
            with self.errors.caught():
                self.holds[name] = self._hold(state)
        sends = self._sends()
        guards = [self._leaving(rule, rule.guard, test=True) for rule in script.exits]
        exits: dict[str, list[Transition]] = {name: [] for name in self.states}
        folds: dict[str, list[Fold]] = {name: [] for name in self.states}
        reactions: dict[str, list[Reaction]] = {name: [] for name in self.states}
        for rule, guard in zip(script.exits, guards, strict=True):
            with self.errors.caught():
                self._add_exit(exits[rule.states[0].text], rule, guard)
        for rule in script.folds:
            with self.errors.caught():
                fold = self._fold(rule)
                for name in self._states_of(rule):
                    folds[name].append(fold)
        for rule in script.reactions:
            with self.errors.caught():
                for name, reaction in self._reactions(rule):
                    reactions[name].append(reaction)
        actions = [*members.opening, *actions_of(script.first_settings, members)]
        start = self._entering(self.first.name, None, actions, self._hold(self.first))
        endings: list[list[Send] | list[Transition]] = [*sends.values(), *exits.values()]
        for choices in endings:
            if len(choices) > MOST_CHOICES:
                problem = f"more than {MOST_CHOICES:,} sentences like this end one state"
                self.errors.add(
                    problem,
                    choices[-1].span,
                    "look the case up in a list instead",
                    code="behaviour-too-large",
                )
        self.errors.raise_any()
        self._finish_exits(exits)
        _warn_of_shadowed(reactions)
        phases = [
            Phase(
                name,
                tuple(sends[name]) if exits[name] else (),
                tuple(exits[name]),
                tuple(folds[name]),
                tuple(reactions[name]),
                state.name.span,
            )
            for name, state in self.states.items()
        ]
        return start, tuple(phases)

    def _states(self) -> dict[str, State]:
        script = self.script
        declared: dict[str, State] = {}
        for state in script.states:
            first = declared.setdefault(state.name.text, state)
            if not same_words(first.time, state.time):
                problem = f"{state.name.text} already has another time"
                self.errors.extend(
                    said_twice(problem, state.name.span, first.name.span).diagnostics
                )
        states = {self.first.name.text: self.first} | declared
        for rule in (*script.sends, *script.exits, *script.folds, *script.reactions):
            for name in (*rule.states, rule.target):
                if name and name.text not in states:
                    add = f"add 'passivate in {name.text}!' or 'hold in {name.text} for time 1!'"
                    hint = did_you_mean(name.text, states) or add
                    self.errors.add(
                        f"there is no state {name.text}", name.span, hint, code="unknown-state"
                    )
        self.errors.raise_any()
        self.ending = self._ending(states)
        stranded = self.ending - {rule.states[0].text for rule in script.exits}
        if stranded and NOWHERE not in states:
            states[NOWHERE] = State(states[min(stranded)].name._replace(text=NOWHERE), None)
        return states

    def _ending(self, states: Mapping[str, State]) -> set[str]:
        """The states whose time can run out."""
        timed = {state.name.text for state in (self.first, *states.values()) if state.time}
        rules = self.script.reactions
        return timed | {rule.target.text for rule in rules if rule.target and rule.eventually}

    def _states_of(self, rule: Rule) -> Iterable[str]:
        return dict.fromkeys(state.text for state in rule.states) or self.states

    def _hold(self, state: State) -> _Hold:
        draws: list[Action] = []
        return draws, state.time and self.members.hold(state.time, draws)

    def _leaving(
        self, rule: Rule, formula: Formula | None, test: bool = False
    ) -> Expression | None:
        """A value that is needed as a state ends. Its draws are made as the state begins."""
        scope = self.members.scope(self.entries[rule.states[0].text], ahead=True)
        with self.errors.caught():
            return scope.test(formula) if test else formula and scope.value(formula)
        return None

    def _sends(self) -> dict[str, list[Send]]:
        by_port: dict[str, list[Rule]] = {port: [] for port in output_ports(self.script)}
        for rule in self.script.sends:
            by_port[port_name("out", rule.messages[0].text)].append(rule)
        sends: dict[str, list[Send]] = {name: [] for name in self.states}
        for port, rules in by_port.items():
            with self.errors.caught():
                for rule, value in zip(rules, self._values(port, rules), strict=False):
                    earlier = sends[rule.states[0].text]
                    if earlier and earlier[-1].port == port and not earlier[-1].guard:
                        raise SescError(
                            "a state sends one message on a port, and this would be a second",
                            rule.span,
                            "send a list, or use a second state with a hold time of 0",
                            code="two-messages",
                            related=[Related("the first is here", earlier[-1].span)],
                        )
                    guard = self._leaving(rule, rule.guard, test=True)
                    earlier.append(Send(port, guard, value, rule.span))
        return sends

    def _values(self, port: str, rules: Sequence[Rule]) -> Sequence[Expression | None]:
        """What the rules send on one port, whose type is declared or else covers them all."""
        formulas = [rule.value for rule in rules if rule.value]
        if not formulas:
            return [None] * len(rules)
        for bare in (rule for rule in rules if not rule.value):
            raise SescError(
                "this has no value, but the same message has one elsewhere",
                bare.messages[0].span,
                "add 'with' and a value",
                code="message-without-value",
                related=[Related("it has a value here", formulas[0].span)],
            )
        values = [value for rule in rules if (value := self._leaving(rule, rule.value))]
        if len(values) < len(formulas):
            return []
        declared = self.outputs[port].type if port in self.outputs else None
        with located_at(formulas[-1].span):
            type_ = self.members.types.of(declared) if declared else self.wanted.get(port)
            type_ = type_ or covering(values)
        self.sent[port] = type_
        name = rules[0].messages[0].text
        return [
            self.members.fitted(value, type_, formula, Destination(name, formula.span))
            for value, formula in zip(values, formulas, strict=True)
        ]

    def _add_exit(self, exits: list[Transition], rule: Rule, guard: Expression | None) -> None:
        if rule.eventually:
            raise SescError(
                "no time is left when a state ends, so drop 'eventually'",
                rule.span,
                code="no-time-left",
            )
        transition = self._transition(rule, rule.states[0].text, guard, None)
        if exits and exits[-1].guard is None and not self.errors.found:
            _warn_unreached(rule.span, exits[-1].span)
        else:
            exits.append(transition)

    def _finish_exits(self, exits: dict[str, list[Transition]]) -> None:
        for name, found in exits.items():
            if name not in self.ending:
                found.clear()
            elif not found:
                nowhere = self.states[NOWHERE].name
                found.append(self._entering(nowhere, None, [], self.holds[NOWHERE]))
            elif found[-1].guard:
                hint = f"add a last 'from {name} go to ...!' with no 'if'"
                self.errors.add(
                    f"{name} has nowhere to go if this fails",
                    found[-1].span,
                    hint,
                    code="no-last-exit",
                )

    def _on_message(self, message: Name) -> Scope:
        return replace(self.members.scope([], message), stream=_NO_DRAW)

    def _fold(self, rule: Rule) -> Fold:
        message = rule.messages[0]
        guard = self._on_message(message).test(rule.guard)
        actions = actions_of(rule.settings, self.members, message)
        return Fold(port_name("in", message.text), guard, tuple(actions), rule.span)

    def _reactions(self, rule: Rule) -> Iterator[tuple[str, Reaction]]:
        for message in rule.messages:
            guard = self._on_message(message).test(rule.guard)
            for name in self._states_of(rule):
                transition = self._transition(rule, name, guard, message)
                yield name, Reaction(port_name("in", message.text), transition)

    def _transition(
        self, rule: Rule, state: str, guard: Expression | None, message: Name | None
    ) -> Transition:
        actions = actions_of(rule.settings, self.members, message)
        if rule.target is None:
            transition = Transition(
                guard, tuple(actions), self.numbers[state], None, True, rule.span
            )
        else:
            hold = None if rule.eventually else self.holds.get(rule.target.text, ([], None))
            transition = self._entering(rule.target, guard, actions, hold)
        return transition._replace(span=rule.span, stops=bool(rule.stop))

    def _entering(
        self, state: Name, guard: Expression | None, actions: list[Action], hold: _Hold | None
    ) -> Transition:
        """With no `hold`, the time that was left runs on."""
        timers = self.members.timers
        draws, time = hold or ([], None)
        last, time = timers.holding(time) if hold else ([], None)
        every = (*actions, *timers.on_entry, *draws, *self.entries[state.text], *last)
        return Transition(guard, every, self.numbers[state.text], time, not hold, state.span)


def _warn_of_shadowed(reactions: Mapping[str, Sequence[Reaction]]) -> None:
    """Warn of each `when` that an earlier one with no test hides in all of its states."""
    reached, hidden = set(), {}
    for found in reactions.values():
        taken: dict[str, Span] = {}
        for port, transition in found:
            if port in taken:
                hidden[transition.span] = taken[port]
                continue
            reached.add(transition.span)
            if transition.guard is None:
                taken[port] = transition.span
    for span, first in hidden.items():
        if span not in reached:
            _warn_unreached(span, first)


def _warn_unreached(span: Span, first: Span) -> None:
    related = [Related("this comes first, and has no 'if'", first)]
    warn("this is never reached", span, code="never-reached", related=related)
