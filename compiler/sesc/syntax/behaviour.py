"""Reads a behaviour file into a script."""

import re
from typing import Any

from lark import Token, Tree

from sesc.diagnostics import Errors, SescError, Source, Span, did_you_mean
from sesc.ir.script import Declaration, Rule, Script, Setting, State, Term
from sesc.syntax.parser import parse_sentence, span_of, unquote
from sesc.syntax.sentences import Sentence, split_sentences

MOST_DEPTH = 64
_MARKOV = re.compile(r"<DNLType>\s*CTM")
_IDLE_JAVA = re.compile(r"<%(\s++|//[^\n%]*+|/\*[\s\S]*?\*/)*+%>")


def read_script(source: Source) -> Script:
    if markov := _MARKOV.search(source.text):
        raise SescError(
            "MS4 Me's Markov models cannot be read",
            Span(source, *markov.span()),
            "write the times as draws, such as 'hold in Busy for time exponential(2)!'",
        )
    script = Script(source)
    ranges: list[tuple[Term, Term, Term]] = []
    with Errors() as errors:
        for sentence in split_sentences(source):
            with errors.caught():
                _Reader(sentence).add_to(script, ranges)
        errors.raise_any()
        for record, field, type_ in ranges:
            with errors.caught():
                _set_range(script, record, field, type_)
    return script


def read_quoted(text: str, span: Span, as_type: bool = False) -> Term:
    """The value or type that a quoted text states. All of its parts stand at `span`."""
    lead = "use x with type " if as_type else "to start set x to "
    sentence = Sentence(lead + text, Source("", lead + text), 0)
    try:
        tree: Any = parse_sentence("behaviour", sentence)
    except SescError:
        raise SescError(
            f"{text[:60]!r} is not a {'type' if as_type else 'value'} that sesc can read", span
        ) from None
    stated = tree.children[1] if as_type else tree.children[0].children[0].children[1]
    return _Reader(sentence, span).term(stated)


def _set_range(script: Script, record: Term, field: Term, type_: Term) -> None:
    fields = script.records.get(record.word)
    if fields is None:
        hint = did_you_mean(record.word, script.records)
        raise SescError(f"no sentence says what a {record.word} has", record.span, hint)
    if field.word not in fields:
        hint = did_you_mean(field.word, fields)
        raise SescError(f"a {record.word} has no {field.word}", field.span, hint)
    if (before := fields[field.word].type) and before.span.text != type_.span.text:
        raise SescError(f"{field.word} already has the range at {before.span}", type_.span)
    fields[field.word] = Declaration(field, type_)


class _Reader:
    def __init__(self, sentence: Sentence, place: Span | None = None) -> None:
        self.sentence, self.place = sentence, place

    def add_to(self, script: Script, ranges: list[tuple[Term, Term, Term]]) -> None:
        tree: Any = parse_sentence("behaviour", self.sentence)
        span = self.sentence.span
        match tree.data, tree.children:
            case "parameter", [name, type_, default]:
                script.parameters.append(self.declaration(name, type_, default))
            case "variable", [name, type_, overflow, default]:
                script.variables.append(self.declaration(name, type_, default, overflow))
            case "input", [name, type_]:
                script.inputs.append(self.declaration(name, type_))
            case "output", [name, type_]:
                script.outputs.append(self.declaration(name, type_))
            case "record", [name, fields]:
                record = script.records.setdefault(str(name), {})
                for field in map(self.name, fields.children):
                    record.setdefault(field.word, Declaration(field))
            case "field", [name, field, type_]:
                ranges.append((self.name(name), self.name(field), self.term(type_)))
            case "rounding", [step]:
                if script.rounding:
                    raise SescError(f"the time step is already set at {script.rounding.span}", span)
                script.rounding = self.term(step)
            case "first_state", [state]:
                if script.first_state:
                    first = script.first_state.name.span
                    raise SescError(f"the first state is already named at {first}", span)
                script.first_state = self.state(state)
            case "first_actions", [actions]:
                script.first_settings += self.settings(actions.children)
            case "state", _:
                script.states.append(self.state(tree))
            case "send", [state, guard, message, value]:
                rule = self.rule([state], [message], guard)
                script.sends.append(rule._replace(value=value and self.term(value)))
            case "exit", [state, guard, goal]:
                script.exits.append(self.rule([state], [], guard, goal))
            case "reaction", [states, messages, guard, goal]:
                states = states.children if states else []
                script.reactions.append(self.rule(states, messages.children, guard, goal))
            case "fold", [message, states, guard, actions]:
                states = states.children if states else []
                script.folds.append(self.rule(states, [message], guard, actions))
            case "java", [tag, code]:
                words = [word.lower() for word in tag.children]
                # An output block replaces the state's messages even when it is empty.
                idle = words[0] != "output" and _IDLE_JAVA.fullmatch(code)
                if not idle and words != ["add", "library"]:
                    script.java.append((words[0], span_of(code, self.sentence)))

    def declaration(
        self, name: Token, type_: Any, default: Any = None, overflow: Any = None
    ) -> Declaration:
        return Declaration(
            self.name(name),
            type_ and self.term(type_),
            default and self.term(default.children[0]),
            overflow and overflow.children[0].lower(),
        )

    def state(self, tree: Any) -> State:
        name, *time = tree.children
        if not time:
            return State(self.name(name), None)
        term = self.term(time[0])
        if term.form == "text":
            term = read_quoted(term.word, term.span)
        java = term.form == "field_of" and term.parts[0].word == "Double"
        never = ("positive_infinity", "max_value") if java else ("infinity",)
        endless = term.form in ("name", "field_of") and term.word.lower() in never
        return State(self.name(name), None if endless else term)

    def rule(self, states: list[Token], messages: list[Token], guard: Any, end: Any = None) -> Rule:
        rule = Rule(
            self.sentence.span,
            tuple(map(self.name, states)),
            tuple(map(self.name, messages)),
            self.term(guard.children[0]) if guard.children else None,
        )
        if end is None:
            return rule
        if end.data == "actions":
            return rule._replace(settings=self.settings(end.children))
        target, eventually, *settings = end.children
        return rule._replace(
            target=self.name(target), eventually=bool(eventually), settings=self.settings(settings)
        )

    def settings(self, trees: list[Any]) -> tuple[Setting, ...]:
        return tuple(Setting(*map(self.term, tree.children)) for tree in trees)

    def name(self, token: Token) -> Term:
        return Term("name", token.split()[-1], (), span_of(token, self.sentence))

    def term(self, tree: Tree[Token], depth: int = 0) -> Term:
        if depth > MOST_DEPTH:
            raise SescError(
                f"this sentence nests more than {MOST_DEPTH} operations",
                self.place or self.sentence.span,
                "keep a part of the value in a variable",
            )
        tokens = [child for child in tree.children if isinstance(child, Token)]
        parts = [self.term(child, depth + 1) for child in tree.children if isinstance(child, Tree)]
        spans = [*(span_of(token, self.sentence) for token in tokens), *(p.span for p in parts)]
        start, end = min(span.start for span in spans), max(span.end for span in spans)
        span = self.place or self.bracketed(start, end)
        word = unquote(tokens[0], self.sentence) if tree.data == "text" else "".join(tokens)
        return Term(str(tree.data), word, tuple(parts), span)

    def bracketed(self, start: int, end: int) -> Span:
        """A span, with the closing brackets that its last operand leaves out."""
        span = Span(self.sentence.source, start, end)
        text = span.text
        unclosed = text.count("(") + text.count("[") - text.count(")") - text.count("]")
        while unclosed > 0 and span.source.text[span.end : span.end + 1] in (")", "]"):
            span, unclosed = span._replace(end=span.end + 1), unclosed - 1
        return span
