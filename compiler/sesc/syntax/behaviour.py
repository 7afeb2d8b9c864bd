"""Reads a behaviour file into a script."""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from lark import Token

from sesc.diagnostics import Errors, SescError, Source, Span, did_you_mean
from sesc.ir.formula import Definition, Field, Formula, Literal, Name, StatedType
from sesc.ir.inspection import compiler_pass
from sesc.ir.script import Declaration, Java, Rule, Script, Setting, State
from sesc.syntax.duplicates import said_twice
from sesc.syntax.formulas import FormulaReader, across
from sesc.syntax.java import ONLY_JAVA, without_idle_java
from sesc.syntax.sentences import Sentence, split_sentences
from sesc.syntax.writing import spelt

_MARKOV = re.compile(r"<DNLType>\s*CTM")
# The keywords that could also be read as a value where they stand: `x is In[0]`.
_LIKE_VALUES = frozenset(["if", "not", "in", "missing", "true", "false"])
_COMMON_MISTAKES = {
    r"\bperspective\b|\bmade\s+of\b|^\w+\s+sends\b": "this sentence belongs in the .ses file",
    r"\bset\s+[\w.\[\]]+\s*=": "write 'set x to 1'",
    r"\b(append|push|insert|enqueue)\s": "write 'add VALUE to q'",
    r"\b(remove\s+\w+\s*[(\[]|pop\s|dequeue\s)": (
        "write 'remove the first of q' or 'remove item 2 of q'"
    ),
    r"\bstop$": "write 'stop the run'",
    r"\bqueue\s+of\s+\w+\s+of\b": "write 'queue of at most 8 of ...'",
    r'\bone\s+of\s+("[^"]*"\s*(,|or)\s*)*(?!or\b|and\b)\w': (
        'each choice goes in double quotation marks: one of "red", "green"'
    ),
    r"&&|\|\|": "write 'and' for && and 'or' for ||",
    r"^(?!.*<%).*%": "write 'mod' for %",
    r"^hold\s+in\s+\w+\s+for\s+(?!time\b)": "write 'hold in S for time 1'",
}

_Said: TypeAlias = tuple[str, Sequence[Any]]
"""A part of the script, by its name, and what one sentence adds there."""


class _Goal(NamedTuple):
    target: Name | None
    eventually: bool
    settings: tuple[Setting, ...]
    stop: Span | None


@compiler_pass
def read_script(source: Source) -> Script:
    if markov := _MARKOV.search(source.text):
        raise SescError(
            "MS4 Me's Markov models cannot be read",
            Span(source, *markov.span()),
            "write the times as draws, such as 'hold in Busy for time exponential(2)!'",
            code="unsupported-sentence",
        )
    sentences = split_sentences(source)
    said = _read(sentences, frozenset())
    declared = [d.name for part in ("parameters", "variables", "inputs") for d in said[part]]
    declared += [record for record, _ in said["fields"]]
    every = [*declared, *(each.name for each in said["formulas"])]
    if names := frozenset(name.text for name in every if name.text.lower() in _LIKE_VALUES):
        said = _read(sentences, names)
    with Errors() as errors:
        roundings, firsts = said.pop("rounding", []), said.pop("first_state", [])
        orders, formulas = said.pop("confluence", []), said.pop("formulas", [])
        _only_one("the time step", [step.span for step in roundings], errors)
        _only_one("the first state", [state.name.span for state in firsts], errors)
        _only_one("the confluent rule", [span for _, span in orders], errors)
        _check_defined_once(declared, formulas, errors)
        records = _records(said.pop("fields", []), said.pop("ranges", []), errors)
    lists: dict[str, Any] = {part: tuple(items) for part, items in said.items()}
    script = Script(
        source,
        records=records,
        formulas={each.name.text: each for each in formulas},
        inputs_first=next((span for order, span in orders if order == "before"), None),
        rounding=next(iter(roundings), None),
        first_state=next(iter(firsts), None),
        **lists,
    )
    return without_idle_java(script)


def read_quoted(text: str, span: Span) -> Formula:
    """The value that a quoted text states. All of its parts stand at `span`."""
    value: Formula = _read_quoted("value", text, span)
    return value


def read_quoted_type(text: str, span: Span) -> StatedType:
    type_: StatedType = _read_quoted("type", text, span)
    return type_


def _read_quoted(what: str, text: str, span: Span) -> Any:
    lead = "use x with type " if what == "type" else "to start set x to "
    sentence = Sentence(lead + text, Source("", lead + text), 0)
    try:
        _, said = _QuotedReader(sentence, span).read("behaviour", {})
    except SescError:
        said = ()
    match said:
        case [Setting(_, found, "set")] | [Declaration(_, found, None, None)]:
            return found
    raise SescError(f"{text[:60]!r} is not a {what} that sesc can read", span, code="bad-quotation")


def _read(sentences: Sequence[Sentence], names: frozenset[str]) -> dict[str, list[Any]]:
    said: dict[str, list[Any]] = defaultdict(list)
    with Errors() as errors:
        for sentence in sentences:
            with errors.caught():
                part, items = _BehaviourReader(sentence).read("behaviour", _COMMON_MISTAKES, names)
                said[part] += items
    return said


def _only_one(what: str, spans: Sequence[Span], errors: Errors) -> None:
    for again in spans[1:]:
        errors.extend(said_twice(f"{what} is given twice", again, spans[0]).diagnostics)


def _check_defined_once(
    declared: Sequence[Name], formulas: Sequence[Definition], errors: Errors
) -> None:
    taken = {name.text: name for name in declared}
    for name, _, _ in formulas:
        if (first := taken.setdefault(name.text, name)) is not name:
            _only_one(
                f"the name {name.text}", sorted([first.span, name.span], key=itemgetter(1)), errors
            )


def _records(
    fields: Sequence[tuple[Name, Declaration]],
    ranges: Sequence[tuple[Name, Name, StatedType]],
    errors: Errors,
) -> dict[str, dict[str, Declaration]]:
    records: dict[str, dict[str, Declaration]] = {}
    for record, (field, *_) in fields:
        records.setdefault(record.text, {}).setdefault(field.text, Declaration(field))
    typed = [(record, field.name, field.type) for record, field in fields if field.type]
    for record, field, type_ in (*typed, *ranges):
        known = records.get(record.text)
        if known is None:
            hint = did_you_mean(record.text, records)
            problem = f"no sentence says what a {record.text} has"
            errors.add(problem, record.span, hint, code="unknown-type")
        elif field.text not in known:
            hint = did_you_mean(field.text, known)
            problem = f"a {record.text} has no {field.text}"
            errors.add(problem, field.span, hint, code="unknown-field")
        elif (before := known[field.text].type) and spelt(before) != spelt(type_):
            _only_one(f"the range of {field.text}", [before.span, type_.span], errors)
        else:
            known[field.text] = Declaration(field, type_)
    return records


def _is_endless(time: Formula) -> bool:
    match time:
        case Name(word):
            return word.lower() == "infinity"
        case Field(Name("Double"), Name(word)):
            return word.lower() in ("positive_infinity", "max_value")
    return False


def _not_stopping(goal: _Goal) -> _Goal:
    if goal.stop:
        problem = "only a 'from' or a 'when' can stop the run"
        raise SescError(problem, goal.stop, code="unexpected-word")
    return goal


class _BehaviourReader(FormulaReader):
    def on_parameter(self, name: Name, type_: StatedType | None, default: Formula | None) -> _Said:
        return "parameters", [Declaration(name, type_, default)]

    def on_variable(
        self, name: Name, type_: StatedType, overflow: str | None, default: Formula | None
    ) -> _Said:
        return "variables", [Declaration(name, type_, default, overflow)]

    def on_overflow(self, word: Name) -> str:
        return word.text.lower()

    def on_input(self, name: Name, type_: StatedType | None) -> _Said:
        return "inputs", [Declaration(name, type_)]

    def on_output(self, name: Name, type_: StatedType | None) -> _Said:
        return "outputs", [Declaration(name, type_)]

    def on_record(self, record: Name, fields: Sequence[Name]) -> _Said:
        # A field's token may begin with an article.
        names = (field._replace(text=field.text.split()[-1]) for field in fields)
        return "fields", [(record, Declaration(name)) for name in names]

    def on_field(self, record: Name, field: Name, type_: StatedType) -> _Said:
        return "ranges", [(record, field, type_)]

    def on_typed_record(self, record: Name, fields: Sequence[Declaration]) -> _Said:
        return "fields", [(record, field) for field in fields]

    def on_definition(self, *parts: Any) -> Any:
        return "formulas", [super().on_definition(*parts)]

    def on_confluence(self, order: str) -> _Said:
        return "confluence", [(order, self.sentence.span)]

    on_order = on_overflow

    def on_time_step(self, step: Formula) -> _Said:
        return "rounding", [step]

    def on_first_state(self, state: State) -> _Said:
        return "first_state", [state]

    def on_later_state(self, state: State) -> _Said:
        return "states", [state]

    def on_state(self, name: Name, time: Formula | None = None) -> State:
        if isinstance(time, Literal) and isinstance(time.value, str):
            may_be_java = "<%" in self.sentence.source.text or ONLY_JAVA.search(time.value)
            try:
                time = read_quoted(time.value, time.span)
            except SescError:
                # In a file with Java, any of Java's expressions may stand in the quotes.
                if not may_be_java:
                    raise
        return State(name, None if time is None or _is_endless(time) else time)

    def on_first_actions(self, actions: _Goal) -> _Said:
        return "first_settings", _not_stopping(actions).settings

    def on_send(
        self, state: Name, guard: Formula | None, message: Name, value: Formula | None
    ) -> _Said:
        return "sends", [Rule(self.sentence.span, (state,), (message,), guard, value)]

    def on_exit(self, state: Name, guard: Formula | None, goal: _Goal) -> _Said:
        return "exits", [Rule(self.sentence.span, (state,), (), guard, None, *goal)]

    def on_reaction(
        self,
        states: tuple[Name, ...] | None,
        messages: tuple[Name, ...],
        guard: Formula | None,
        goal: _Goal,
    ) -> _Said:
        return "reactions", [Rule(self.sentence.span, states or (), messages, guard, None, *goal)]

    def on_fold(
        self, message: Name, states: tuple[Name, ...] | None, guard: Formula | None, goal: _Goal
    ) -> _Said:
        return "folds", [
            Rule(self.sentence.span, states or (), (message,), guard, None, *_not_stopping(goal))
        ]

    def on_java(self, tag: Sequence[Name], code: Name) -> _Said:
        first, second, *rest = tag
        if first.text.lower() == "external":
            return "java", [
                Java("external", code.span, rest[1] if len(rest) > 2 else None, rest[-1])
            ]
        word = second if first.text.lower() == "add" else first
        return "java", [Java(word.text.lower(), code.span, rest[1] if len(rest) > 1 else None)]

    def on_guard(self, test: Formula | None = None) -> Formula | None:
        return test

    def on_goal(self, target: Name, eventually: bool | None, *actions: Setting | Span) -> _Goal:
        return self.on_actions(*actions)._replace(target=target, eventually=bool(eventually))

    def on_eventually(self) -> bool:
        return True

    def on_actions(self, *actions: Setting | Span) -> _Goal:
        settings = tuple(action for action in actions if isinstance(action, Setting))
        stop = next((action for action in actions if isinstance(action, Span)), None)
        return _Goal(None, False, settings, stop)

    def on_assignment(self, place: Formula, value: Formula) -> Setting:
        return Setting(place, value)

    def on_addition(self, item: Formula, queue: Name) -> Setting:
        return Setting(queue, item, "add")

    def on_removal(self, index: Formula, queue: Name) -> Setting:
        return Setting(queue, index, "remove")

    def on_end_removal(self, *words: Name) -> Setting:
        *_, end, _, queue = words
        return Setting(
            queue, None, "remove first" if end.text.lower() == "first" else "remove last"
        )

    def on_stop(self, *words: Name) -> Span:
        return across(words[0], words[-1])

    on_fields = on_names = on_java_tag = FormulaReader.on_values


class _QuotedReader(_BehaviourReader):
    def __init__(self, sentence: Sentence, place: Span) -> None:
        super().__init__(sentence)
        self.place = place

    def word(self, token: Token) -> Name:
        return Name(super().word(token).text, self.place)
