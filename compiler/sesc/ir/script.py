"""A script: what the sentences of one behaviour file say, before names and types are checked."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sesc.diagnostics import Source, Span


class Term(NamedTuple):
    """A value or a type. `form` is its rule in the grammar; `word` its name, digits or text."""

    form: str
    word: str
    parts: tuple["Term", ...]
    span: Span

    def names(self) -> Iterator[str]:
        if self.form == "name":
            yield self.word
        for part in self.parts:
            yield from part.names()


class Declaration(NamedTuple):
    """A parameter, a variable, a port's message or a record's field."""

    name: Term
    type: Term | None = None
    default: Term | None = None
    overflow: str | None = None


class Setting(NamedTuple):
    place: Term
    value: Term


class State(NamedTuple):
    """A state, which is passive if it has no `time`."""

    name: Term
    time: Term | None


class Rule(NamedTuple):
    """An `after`, `from`, `when` or `for each` sentence. With no `states` it applies in all."""

    span: Span
    states: tuple[Term, ...]
    messages: tuple[Term, ...] = ()
    guard: Term | None = None
    value: Term | None = None
    target: Term | None = None
    eventually: bool = False
    settings: tuple[Setting, ...] = ()


@dataclass(eq=False)
class Script:
    """Each list is in the order of the file."""

    source: Source
    parameters: list[Declaration] = field(default_factory=list)
    variables: list[Declaration] = field(default_factory=list)
    inputs: list[Declaration] = field(default_factory=list)
    outputs: list[Declaration] = field(default_factory=list)
    records: dict[str, dict[str, Declaration]] = field(default_factory=dict)
    rounding: Term | None = None
    first_state: State | None = None
    first_settings: list[Setting] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
    sends: list[Rule] = field(default_factory=list)
    exits: list[Rule] = field(default_factory=list)
    reactions: list[Rule] = field(default_factory=list)
    folds: list[Rule] = field(default_factory=list)
    # Each Java block that does something, after the first word of its sentence.
    java: list[tuple[str, Span]] = field(default_factory=list)

    def settings(self) -> Iterator[Setting]:
        yield from self.first_settings
        for rule in (*self.exits, *self.reactions, *self.folds):
            yield from rule.settings

    def names_in_values(self) -> set[str]:
        """Every name that running the behaviour might read or set."""
        rules = (*self.sends, *self.exits, *self.reactions, *self.folds)
        terms = [
            *(state.time for state in (self.first_state, *self.states) if state),
            *(term for rule in rules for term in (rule.guard, rule.value)),
            *(term for setting in self.settings() for term in setting),
            *(variable.default for variable in self.variables),
        ]
        return {name for term in terms if term for name in term.names()}

    def names_in_types(self) -> set[str]:
        """Every name that a type, the time step or a parameter's default depends on."""
        fields = [each for record in self.records.values() for each in record.values()]
        declared = (*self.parameters, *self.variables, *self.inputs, *self.outputs, *fields)
        terms = [self.rounding, *(d.type for d in declared), *(d.default for d in self.parameters)]
        return {name for term in terms if term for name in term.names()}
