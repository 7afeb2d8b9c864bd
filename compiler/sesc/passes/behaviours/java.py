"""Checks a script that holds Java. Its sentences must be those that MS4 Me has."""

import re
from collections.abc import Iterator

from sesc.diagnostics import Errors, Span, did_you_mean, warn
from sesc.ir.formula import Literal, Name
from sesc.ir.script import Script
from sesc.passes.behaviours.check import input_ports, output_ports
from sesc.passes.behaviours.members import port_name
from sesc.passes.behaviours.python_class import PythonClass
from sesc.syntax.java import ONLY_JAVA

_FRACTIONAL_TYPES = ("float", "double", "Float", "Double")
_NUMBER_TYPES = (*_FRACTIONAL_TYPES, "byte", "short", "int", "long", "Integer", "Long")
_DIVISION = re.compile(r"(?<![\w.])([\w.]*+)\s*+/\s*(?=([\w.]*))")
_FRACTION = re.compile(r"\d*\.\d.*|\d+[.dDfFeE].*")


def first_java(script: Script) -> Span | None:
    """A block, or else a quoted value that Java works out in its own way.

    In a file with sentences that MS4 Me lacks, a value that sesc can read means what it says.
    """
    if script.java:
        return min(script.java, key=lambda block: block.tag == "library").span
    typed = [(each, each.type.span.text) for each in script.variables if each.type]
    values = [each.default for each, type_ in typed if type_ in _NUMBER_TYPES]
    times = [state.time for state in (script.first_state, *script.states) if state]
    fractional = {each.name.text for each, type_ in typed if type_ in _FRACTIONAL_TYPES}

    def divides_whole_numbers(code: str) -> bool:
        return any(
            not any(side in fractional or _FRACTION.fullmatch(side) for side in sides)
            for sides in _DIVISION.findall(code)
        )

    if any(_beyond_ms4_me(script)):
        values, times = (
            [],
            [x for x in times if isinstance(x, Literal) and isinstance(x.value, str)],
        )
    quoted = (x.span for x in (*values, *times) if x and re.fullmatch('"[^"]*"', x.span.text))
    own_way = (x for x in quoted if ONLY_JAVA.search(x.text) or divides_whole_numbers(x.text))
    return next(own_way, None)


def java_class(script: Script) -> PythonClass:
    start = Span(script.source, 0, 0)
    states = {state.name.text for state in (script.first_state, *script.states) if state}
    rules = (*script.sends, *script.exits, *script.reactions)
    named = [name for rule in rules for name in (*rule.states, rule.target)]
    with Errors() as errors:
        if not script.first_state:
            add = "add 'to start passivate in S!' or 'to start hold in S for time 1!'"
            errors.add("no sentence names the first state", start, add, code="no-first-state")
        for name in filter(None, [*named, *(block.state for block in script.java)]):
            if name.text not in states:
                hint = did_you_mean(name.text, states)
                errors.add(f"there is no state {name.text}", name.span, hint, code="unknown-state")
        for span in _beyond_ms4_me(script):
            hint = "do it in Java too, or restate the Java in sentences"
            errors.add(
                "a file with Java cannot also have this", span, hint, code="java-and-sentences"
            )
    inputs = input_ports(script)
    for block in script.java:
        if block.message and not _is_received(script, inputs, block.state, block.message):
            cause = f"this never runs: no sentence receives {block.message.text} here"
            warn(cause, block.message.span, code="unreached-java")
    parameters = {each.name.text: each.default is None for each in script.parameters}
    return PythonClass(start, parameters, output_ports(script), inputs, script)


def _is_received(script: Script, inputs: list[str], state: Name | None, message: Name) -> bool:
    if state is None:
        return port_name("in", message.text) in inputs
    return any(
        message.text in (each.text for each in rule.messages)
        and (not rule.states or state.text in (each.text for each in rule.states))
        for rule in script.reactions
    )


def _beyond_ms4_me(script: Script) -> Iterator[Span]:
    rules = (*script.sends, *script.exits, *script.reactions)
    yield from (
        rule.span for rule in rules if rule.guard or rule.value or rule.settings or rule.stop
    )
    yield from (rule.span for rule in script.folds)
    yield from (setting.place.span for setting in script.first_settings)
    yield from (formula.name.span for formula in script.formulas.values())
    yield from filter(None, [script.inputs_first, script.rounding and script.rounding.span])
    fields = [each for record in script.records.values() for each in record.values()]
    declared = (*script.parameters, *script.variables, *script.inputs, *script.outputs, *fields)
    yield from (each.name.span for each in declared if each.overflow)
    yield from (x.type.span for x in declared if x.type and not isinstance(x.type, Name))
    for each in script.parameters:
        if not each.type and not isinstance(each.default, Literal):
            yield each.name.span
