"""Lists that grow, as formulas see them and as their variables hold them.

One with no bound is a Queue for the simulator. One with a bound is a Row and a count, so that
every back end can build it: a ring if only its ends change, and otherwise packed from item 0 on.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from sesc.diagnostics import Span
from sesc.ir import formula
from sesc.ir.behaviour import Action, Assign, Constant, Expression, Op, Operation, Read, Space
from sesc.ir.script import Script
from sesc.passes.behaviours import arithmetic, compounds
from sesc.passes.behaviours.arithmetic import TRUTH, FormulaError, combine, compare, count
from sesc.passes.behaviours.lattice import first_value
from sesc.passes.behaviours.variables import Variables
from sesc_sim.devs.types import Float, Number, Queue, Row, Type

# No memory holds more, and a count below this is a machine's integer.
LONGEST_QUEUE = (1 << 31) - 1


@dataclass(frozen=True)
class Growing(Read):
    """A queue as a value in a formula. Whatever uses it takes it apart, so no back end meets one.

    `items` is what the variable holds, or what a formula makes of each item. In a ring, `start` is
    the position of the first.
    """

    type: Queue
    items: Expression
    length: Expression
    start: Read | None = None

    @property
    def most(self) -> int:
        return self.type.most or LONGEST_QUEUE

    def position(self, index: Expression, span: Span) -> Expression:
        """Where in `items` an item is, once it is checked that there is one."""
        bound = f"must be from 0 to {self.most - 1}" if self.type.most else "cannot be negative"
        complaint = f"an index {bound}"
        index = arithmetic.checked(
            compounds.whole(index, "an index"), 0, self.most - 1, complaint, span
        )
        if arithmetic.known(index) == 0:
            return self.start_checked(span)
        complaint = f"the length of {self.name} less the index must be at least 1"
        ahead = arithmetic.checked(
            combine(Op.SUBTRACT, self.length, index), 1, self.most, complaint, span
        )
        return compounds.once_checked(ahead, self._wrapped(index))

    def start_checked(self, span: Span) -> Expression:
        return compounds.once_checked(self.filled(span), self.start or count(0))

    def end_checked(self, span: Span) -> Expression:
        return self._wrapped(combine(Op.SUBTRACT, self.filled(span), count(1)))

    def filled(self, span: Span) -> Expression:
        """The length, which must not be 0."""
        complaint = f"the length of {self.name} must be at least 1"
        return arithmetic.checked(self.length, 1, self.most, complaint, span)

    def mapped(self, build: Callable[[Expression], Expression], *beside: Expression) -> "Growing":
        """The queue of `build` of each item. `build` may also use the values `beside`."""
        items = self._over_items(build, _first, beside)
        return replace(self, type=Queue(compounds.element_type(items), self.type.most), items=items)

    def reduced(self, op: Op, build: Callable[[Expression], Expression], span: Span) -> Expression:
        """`build` applies `op` to a list. The unused part of a Row is made to count for nothing."""
        items = self.items
        if self.type.most:
            items = self._over_items(lambda item: item, lambda type_: _neutral(op, type_))
        value = build(items)
        if op in (Op.SUM, Op.ANY, Op.ALL):
            return value
        if op is Op.LAST_GREATEST and self.type.most:
            return combine(Op.LESSER, value, self.end_checked(span))
        return compounds.once_checked(self.filled(span), value)

    def added(self, item: Expression, span: Span) -> list[Action]:
        if not self.type.most:
            return [Assign(self.name, Operation(Op.APPEND, (self.items, item), self.type))]
        longer = combine(Op.ADD, self.length, count(1))
        complaint = f"the length of {self.name} must be at most {self.most}"
        # When there is no room any position will do, since the check then ends the run.
        free = self.length if self.start else combine(Op.LESSER, self.length, count(self.most - 1))
        changed = Operation(Op.REPLACE, (self.items, self._wrapped(free), item), self.items.type)
        fitted = arithmetic.checked(longer, 0, self.most, complaint, span)
        return [Assign(self.name, changed), _set(self.length, fitted)]

    def without(self, position: Expression, variables: Variables) -> list[Action]:
        """Any item goes. The later ones close up."""
        if not self.type.most:
            return [Assign(self.name, Operation(Op.WITHOUT, (self.items, position), self.type))]
        gap = variables.hidden(f"{self.name}_gap", Number(0, self.most - 1))

        def moved(item: Expression, at: Expression) -> Expression:
            following = combine(Op.LESSER, combine(Op.ADD, at, count(1)), count(self.most - 1))
            sides = item, compounds.item(self.items, following)
            return Operation(Op.CHOOSE, (compare(Op.BELOW, at, gap), *sides), item.type)

        shorter = combine(Op.GREATER, combine(Op.SUBTRACT, self.length, count(1)), count(0))
        closed = compounds.over_items(moved, self.items, self._positions())
        return [_set(gap, position), Assign(self.name, closed), _set(self.length, shorter)]

    def without_end(self, first: bool, variables: Variables, span: Span) -> list[Action]:
        if not self.type.most or (first and not self.start):
            position = self.start_checked(span) if first else self.end_checked(span)
            return self.without(position, variables)
        actions: list[Action] = [
            _set(self.length, combine(Op.SUBTRACT, self.filled(span), count(1)))
        ]
        if first and self.start:
            actions.append(_set(self.start, self._wrapped(count(1))))
        return actions

    def emptied(self) -> list[Action]:
        if self.type.most:
            return [_set(self.length, count(0))]
        return [Assign(self.name, Constant((), self.type))]

    def _wrapped(self, index: Expression) -> Expression:
        if not self.start:
            return index
        onward = combine(Op.ADD, self.start, index)
        return arithmetic.on_counts(Op.REMAINDER, onward, count(self.most), Fraction(1))

    def _positions(self) -> Expression:
        return Constant(tuple(range(self.most)), Row(self.most, Number(0, self.most - 1)))

    def _over_items(
        self,
        build: Callable[[Expression], Expression],
        unused: Callable[[Type], Expression],
        beside: Sequence[Expression] = (),
    ) -> Expression:
        """`build` is not evaluated past the end, where it might fault."""
        assert not self.start, "a ring is only ever read by index"
        if not self.type.most:
            return compounds.over_items(build, self.items, beside=beside)

        def either(item: Expression, at: Expression) -> Expression:
            value = build(item)
            other = unused(value.type)
            kind = compounds.covering([value, other])
            return Operation(Op.CHOOSE, (compare(Op.BELOW, at, self.length), value, other), kind)

        return compounds.over_items(either, self.items, self._positions(), beside=beside)


def used_at_its_ends(name: str, script: Script) -> bool:
    """Whether no item leaves the middle of a queue, and no formula takes all its items at once."""

    def is_it(part: object) -> bool:
        return isinstance(part, formula.Name) and part.text == name

    settings = [setting for setting in script.settings() if is_it(setting.place)]
    wholes = -len(settings)
    for part in formula.reached(script.values(), script.formulas):
        match part:
            case formula.Call((called, _), [first]) if called not in script.formulas:
                wholes -= is_it(first) and called.lower() in ("first", "last", "length")
            case formula.Operation("item", [first, _]):
                wholes -= is_it(first)
        wholes += is_it(part)
    return not wholes and all(setting.verb != "remove" for setting in settings)


def declare_queue(name: str, type_: Queue, as_ring: bool, variables: Variables) -> Growing:
    if not type_.most:
        items = variables.add(name, type_)
        length = Operation(Op.LENGTH, (items,), Number(0, LONGEST_QUEUE))
        return Growing(Space.VARIABLE, name, type_, items, length)
    items = variables.add(name, Row(type_.most, type_.element))
    counted = variables.hidden(f"{name}_length", Number(0, type_.most))
    start = variables.hidden(f"{name}_start", Number(0, type_.most - 1)) if as_ring else None
    variables.queues[name] = (counted.name, start.name) if start else (counted.name,)
    return Growing(Space.VARIABLE, name, type_, items, counted, start)


def _set(variable: Expression, value: Expression) -> Action:
    assert isinstance(variable, Read)
    return Assign(variable.name, value)


def elementwise(build: Callable[..., Expression], *operands: Expression) -> Expression:
    """`build` of single values. On lists and on one queue it goes element by element."""
    queues = [operand for operand in operands if isinstance(operand, Growing)]
    if not queues:
        return compounds.each(build, *operands)
    queue, others = queues[0], [operand for operand in operands if operand is not queues[0]]
    if any(isinstance(other.type, Row | Queue) for other in others):
        problem = f"{queue.name} grows, so it pairs only with single values"
        raise FormulaError(problem, code="wrong-type")
    return queue.mapped(
        lambda item: compounds.each(build, *(item if x is queue else x for x in operands)), *others
    )


def _first(type_: Type) -> Expression:
    return compounds.constant(first_value(type_), type_)


def _neutral(op: Op, type_: Type) -> Expression:
    if op in (Op.ANY, Op.ALL):
        return Constant(op is Op.ALL, TRUTH)
    if isinstance(type_, Float):
        return Constant({Op.SUM: 0.0, Op.LEAST: math.inf}.get(op, -math.inf), type_)
    assert isinstance(type_, Number)
    return count({Op.SUM: 0, Op.LEAST: type_.high}.get(op, type_.low), type_.step)
