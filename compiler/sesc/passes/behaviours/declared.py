"""Works out the types that a script declares, once the parameters that shape them are known."""

import re
from collections.abc import Mapping
from fractions import Fraction

from sesc.diagnostics import SescError, did_you_mean
from sesc.ir.behaviour import Constant, Expression
from sesc.ir.script import Script, Term
from sesc.passes.behaviours import arithmetic
from sesc.passes.behaviours.arithmetic import Misuse
from sesc.passes.behaviours.clock import Clock
from sesc.passes.behaviours.lattice import scalars
from sesc.passes.behaviours.scope import Scope
from sesc.syntax.behaviour import read_quoted
from sesc_sim.devs.types import Float, Number, Record, Row, Text, Truth, Type
from sesc_sim.devs.values import decimal

MOST_SCALARS = 1 << 20
MOST_TYPE_DEPTH = 16
_SIZED = re.compile(r"(u?)int([1-9]\d?|1[01]\d|12[0-8])")


def _signed(bits: int) -> Number:
    return Number(-(1 << bits - 1), (1 << bits - 1) - 1)


_NAMED: dict[str, Type] = {
    **dict.fromkeys(("int", "integer"), _signed(32)),
    **dict.fromkeys(("float", "float32"), Float(32)),
    **dict.fromkeys(("double", "float64"), Float(64)),
    "byte": _signed(8),
    "short": _signed(16),
    "long": _signed(64),
    "boolean": Truth(),
    "string": Text(),
}


class Types:
    """`fixed` holds the parameters that all of the class's instances share."""

    def __init__(self, script: Script, fixed: Mapping[str, Constant], clock: Clock) -> None:
        self.script, self.fixed, self.clock = script, fixed, clock
        self.scope = Scope(self._parameter, self.record)
        self._records: dict[str, Record] = {}
        self._depth = 0

    def of(self, term: Term) -> Type:
        if self._depth >= MOST_TYPE_DEPTH:
            problem = f"this type holds itself, or nests more than {MOST_TYPE_DEPTH} deep"
            raise SescError(problem, term.span)
        self._depth += 1
        try:
            type_ = self._build(term)
        finally:
            self._depth -= 1
        if scalars(type_) > MOST_SCALARS:
            raise SescError(f"this type holds more than {MOST_SCALARS:,} values", term.span)
        return type_

    def record(self, name: str) -> Record | None:
        if name in self.script.records and name not in self._records:
            fields = []
            for field, declared in self.script.records[name].items():
                if declared.type is None:
                    hint = f"add 'the range of {name}'s {field} is ...!'"
                    raise SescError(f"{field} has no type", declared.name.span, hint)
                fields.append((field, self.of(declared.type)))
            self._records[name] = Record(name, tuple(fields))
        return self._records.get(name)

    def number(self, term: Term) -> Fraction:
        value = arithmetic.known(self.scope.value(term))
        if value is None:
            raise SescError("this must be an exact number", term.span)
        return value

    def step(self, term: Term) -> Fraction:
        if (step := self.number(term)) <= 0:
            raise SescError("a step must be above 0", term.span)
        return step

    def _build(self, term: Term) -> Type:
        match term.form, term.parts:
            case "range", [low, high, *step]:
                return self._range(term, low, high, self.step(step[0]) if step else Fraction(1))
            case "list", [length, element]:
                size = self.number(length)
                if size < 1 or size.denominator != 1:
                    problem = f"a list's length must be a whole number above 0, not {decimal(size)}"
                    raise SescError(problem, length.span)
                return Row(int(size), self.of(element))
            case "one_of", words:
                return Text(tuple(dict.fromkeys(word.word for word in words)))
        return self._named(term)

    def _range(self, term: Term, low: Term, high: Term, step: Fraction) -> Number:
        first, last = self.number(low) / step, self.number(high) / step
        for end, steps in ((low, first), (high, last)):
            if steps.denominator != 1:
                hint = "give the step, as in '0 to 2.5 in steps of 0.1'"
                raise SescError(f"this is not a multiple of {decimal(step)}", end.span, hint)
        if first > last:
            problem = f"no value lies from {decimal(first * step)} to {decimal(last * step)}"
            raise SescError(problem, term.span)
        return Number(int(first), int(last), step)

    def _named(self, term: Term) -> Type:
        name = term.word.removeprefix("java.lang.")
        if name in self.fixed:
            text = self.fixed[name].value
            if not isinstance(text, str):
                raise SescError(f'to be a type, {name} must be a text such as "uint8"', term.span)
            return self.of(read_quoted(text, term.span, as_type=True))
        if record := self.record(name):
            return record
        if name.lower() == "time":
            return self.clock.type
        if sized := _SIZED.fullmatch(name.lower()):
            return Number(0, (1 << int(sized[2])) - 1) if sized[1] else _signed(int(sized[2]))
        if name.lower() in _NAMED:
            return _NAMED[name.lower()]
        hint = did_you_mean(name, [*_NAMED, *self.script.records, "time", "uint8", "int16"])
        general = "types are such as int, uint8, 0 to 9, boolean, double and list of 4 of int"
        raise SescError(f"there is no type {name}", term.span, hint or general)

    def _parameter(self, term: Term) -> Expression:
        if term.word not in self.fixed:
            hint = did_you_mean(term.word, (each.name.word for each in self.script.parameters))
            raise Misuse(f"{term.word} is not a parameter that is declared before this", hint)
        return self.fixed[term.word]
