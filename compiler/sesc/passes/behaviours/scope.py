"""Turns terms into typed expressions, given what their names mean."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from sesc.diagnostics import SescError, Span, did_you_mean
from sesc.ir.behaviour import Constant, Expression, Op, Read, Space, operands_of
from sesc.ir.script import Term
from sesc.passes.behaviours import arithmetic, compounds
from sesc.passes.behaviours.arithmetic import TRUTH, Misuse, compare, literal, logic
from sesc.passes.behaviours.compounds import Place, each
from sesc.passes.behaviours.functions import FUNCTIONS, SPECIAL, quantify, round_to
from sesc_sim.devs.types import Float, Record, Text, Type
from sesc_sim.devs.values import Misfit, describe, exact

MOST_PARTS = 100_000
# Python itself reads no more than 200 nested brackets.
MOST_LEVELS = 150
CONSTANTS = {
    "true": Constant(True, TRUTH),
    "false": Constant(False, TRUTH),
    "infinity": Constant(math.inf, Float()),
}
_OPERATORS: dict[str, Callable[..., Expression]] = {
    "add": partial(arithmetic.combine, Op.ADD),
    "subtract": partial(arithmetic.combine, Op.SUBTRACT),
    "multiply": arithmetic.multiply,
    "divide": arithmetic.divide,
    "negate": arithmetic.negate,
    "both": partial(logic, Op.AND),
    "either": partial(logic, Op.OR),
    "deny": partial(logic, Op.NOT),
    "equal": partial(compare, Op.EQUAL),
    "unequal": lambda a, b: logic(Op.NOT, compare(Op.EQUAL, a, b)),
    "below": partial(compare, Op.BELOW),
    "at_most": partial(compare, Op.AT_MOST),
    "above": lambda a, b: compare(Op.BELOW, b, a),
    "at_least": lambda a, b: compare(Op.AT_MOST, b, a),
    "missing": arithmetic.missing,
    "present": lambda a: logic(Op.NOT, arithmetic.missing(a)),
}


@contextmanager
def blamed(span: Span) -> Iterator[None]:
    """Report a misuse within the block at `span`."""
    try:
        yield
    except Misuse as misuse:
        raise SescError(str(misuse), span, misuse.hint) from None


def refusal(reason: str, hint: str | None = None) -> Callable[..., Expression]:
    def refuse(*_: object) -> Expression:
        raise Misuse(reason, hint)

    return refuse


@dataclass(frozen=True)
class Scope:
    """What a name, a record's name, `count` of a message and a draw give in one kind of clause."""

    name: Callable[[Term], Expression]
    record: Callable[[str], Record | None]
    count: Callable[[Term], Expression] = refusal("only 'when' and 'for each' can count messages")
    draw: Callable[[], Expression] = refusal("this value is fixed, so it cannot be a random draw")

    def value(self, term: Term) -> Expression:
        with blamed(term.span):
            value = self._build(term)
            if term.parts:
                _check_size(value)
            return value

    def test(self, term: Term | None) -> Expression | None:
        if term is None:
            return None
        with blamed(term.span):
            return arithmetic.truth(self.value(term))

    def stored(self, term: Term, type_: Type, place: Place) -> Expression:
        with blamed(term.span):
            return compounds.store(self.value(term), type_, place)

    def index(self, values: Expression, term: Term) -> Expression:
        """The position that `x[i]` or `x.field` names, given x."""
        with blamed(term.span):
            if term.form == "field_of":
                return compounds.index_of_field(values, term.word)
            return compounds.index_into(values, self.value(term.parts[1]), term.parts[1].span)

    def _build(self, term: Term) -> Expression:
        match term.form:
            case "number":
                return _number(term.word)
            case "text":
                return Constant(term.word, Text((term.word,)))
            case "name":
                return CONSTANTS.get(term.word) or self.name(term)
            case "call":
                return self._call(term)
            case "item" | "field_of":
                values = self.value(term.parts[0])
                return compounds.item(values, self.index(values, term))
        operands = [self.value(part) for part in term.parts]
        match term.form:
            case "row":
                return compounds.row(operands, term.span)
            case "choose":
                return compounds.choose(operands[0], operands[1], operands[2], term.span)
            case "remainder":
                return each(partial(arithmetic.remainder, span=term.span), *operands)
            case "member":
                compounds.row_type(operands[1])
                return quantify(Op.ANY, term.span, each(_OPERATORS["equal"], *operands))
            case "equal" | "unequal":
                _check_word(*operands)
        return each(_OPERATORS[term.form], *operands)

    def _call(self, term: Term) -> Expression:
        name, given = term.word, term.parts
        if name == "count":
            if [part.form for part in given] != ["name"]:
                raise Misuse("count takes the name of a message, as in count(Spike)")
            return self.count(given[0])
        if name in SPECIAL:
            if not 1 <= len(given) <= 2:
                raise Misuse(f"this is written {name}(x) or {name}(x, step)")
            ratio = given[0].parts if given[0].form == "divide" else given[:1]
            top, bottom, *_ = *map(self.value, ratio), literal(1)
            step = self.value(given[1]) if given[1:] else literal(1)
            return round_to(name, term.span, top, bottom, step)
        if record := self.record(name):
            if len(given) != len(record.fields):
                raise Misuse(f"this is written {name}({', '.join(dict(record.fields))})")
            fields = [
                self.stored(part, kind, Place(f"a {name}'s {field}", part.span))
                for part, (field, kind) in zip(given, record.fields, strict=True)
            ]
            return compounds.pack(fields, record)
        if name not in FUNCTIONS:
            raise Misuse(f"there is no function {name}", did_you_mean(name, [*FUNCTIONS, *SPECIAL]))
        function = FUNCTIONS[name]
        if not function.least <= len(given) <= function.most:
            raise Misuse(f"this is written {function.usage}")
        arguments = [self.value(part) for part in given]
        return function.build(term.span, *([self.draw()] if function.draws else []), *arguments)


def _check_size(value: Expression) -> None:
    level, total = [value], 0
    for _ in range(MOST_LEVELS):
        total += len(level)
        if total > MOST_PARTS:
            break
        if not (level := [inner for part in level for inner in operands_of(part)]):
            return
    raise Misuse(
        f"this value takes more than {MOST_PARTS:,} operations, or {MOST_LEVELS} in a chain",
        "keep a part of it in a variable",
    )


def _number(digits: str) -> Expression:
    try:
        value = exact(digits.rstrip("dDfFL"))
        if max(value.numerator, value.denominator).bit_length() <= arithmetic.MOST_BITS:
            return literal(value)
    except Misfit:
        pass
    raise Misuse(f"this number would need more than {arithmetic.MOST_BITS} bits")


def _check_word(*operands: Expression) -> None:
    """A comparison with a word that a variable or message cannot be is a slip of the pen."""
    match operands:
        case Read(space, name, Text(words) as type_), Constant(str(word)):
            if space is not Space.PARAMETER and words and word not in words:
                message = f'{name} is {describe(type_)}, so it is never "{word}"'
                raise Misuse(message, did_you_mean(word, words))
