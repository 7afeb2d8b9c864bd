"""Finds what a system asks for that hardware cannot do, before anything is built."""

from collections.abc import Collection

from sesc.diagnostics import Errors, Span
from sesc.ir.behaviour import (
    Behaviour,
    Draw,
    Expression,
    Fold,
    JavaBehaviour,
    Op,
    Operation,
    PythonBehaviour,
    Transition,
    parts,
)
from sesc.ir.system import System
from sesc.network.hardware.layout import Layout
from sesc.passes.behaviours.java import first_java
from sesc_sim.devs.types import Float, Queue, Row, Type
from sesc_sim.devs.values import describe

# The longest vector that the Verilog standard requires tools to take.
MOST_BITS = 1 << 16

_ON_FLOATS = (Op.EQUAL, Op.BELOW, Op.AT_MOST, Op.MISSING, Op.CHOOSE, Op.PACK, Op.ITEM, Op.REPLACE)
_FLOAT_HINT = (
    "hardware can keep, send and compare floats; to compute, "
    "use a type such as '0 to 100 in steps of 0.01'"
)


def refuse_unbuildable(
    system: System, layout: Layout, stored: Collection[tuple[Behaviour, str]]
) -> None:
    """The lists that are `stored` in memories may be wider than a value."""
    with Errors() as errors:
        for behaviour in system.behaviours:
            if isinstance(behaviour, JavaBehaviour):
                errors.add(
                    f"{behaviour.kind} holds Java, so it cannot become hardware",
                    first_java(behaviour.script),
                    "restate the Java with 'set' and 'with'",
                    code="simulation-only",
                )
            elif isinstance(behaviour, PythonBehaviour):
                errors.add(
                    f"{behaviour.kind} is a Python class, so it cannot become hardware",
                    behaviour.span,
                    f"state its behaviour in {behaviour.kind}.dnl",
                    code="simulation-only",
                )
            else:
                memories = {x.type for x in behaviour.variables if (behaviour, x.name) in stored}
                _examine(behaviour, layout, memories, errors)


def _examine(
    behaviour: Behaviour, layout: Layout, memories: Collection[Type], errors: Errors
) -> None:
    for name, kind, _ in behaviour.variables:
        if isinstance(kind, Queue):
            errors.add(
                f"{name} can grow without limit, so it cannot become hardware",
                behaviour.declared_at[name],
                "state a bound: 'queue of at most 64 of ...'",
                code="simulation-only",
            )
    named = (behaviour.parameters, behaviour.variables, behaviour.inputs, behaviour.outputs)
    kinds = {each.type: behaviour.start.span for group in named for each in group if each.type}
    for expression, span in _sentences(behaviour):
        for part in parts(expression):
            if isinstance(part.type, Row):
                kinds.setdefault(part.type, span)
            if _computes_with_floats(part):
                errors.add(
                    "arithmetic on floats is for simulation only",
                    span,
                    _FLOAT_HINT,
                    code="simulation-only",
                )
    for kind, span in kinds.items():
        if isinstance(kind, Queue):
            continue
        whole = kind.element if isinstance(kind, Row) and kind in memories else kind
        if (width := layout.width(whole)) > MOST_BITS:
            errors.add(
                f"in {behaviour.kind}, a {describe(kind)[:80]} needs {width:,} bits, "
                f"and a value in hardware has at most {MOST_BITS:,}",
                span,
                code="value-too-wide",
            )


def _computes_with_floats(part: Expression) -> bool:
    if not isinstance(part, Operation) or part.op in _ON_FLOATS:
        return False
    source = part.operands[0].type
    if part.op is Op.TO_FLOAT:
        return source not in (Float(32), part.type)
    element = source.element if isinstance(source, Row) else source
    return isinstance(element, Float) or isinstance(part.type, Float)


def _sentences(behaviour: Behaviour) -> list[tuple[Expression, Span]]:
    """Each outermost expression, with its sentence."""
    found: list[tuple[Expression | None, Span]] = []
    folds = [fold for phase in behaviour.phases for fold in phase.folds]
    steps: list[Transition | Fold] = [*behaviour.transitions(), *folds]
    for step in steps:
        values = [action.value for action in step.actions if not isinstance(action, Draw)]
        found += [(each, step.span) for each in (step.guard, *values)]
        if isinstance(step, Transition):
            found.append((step.hold, behaviour.phases[step.target].span or step.span))
    for phase in behaviour.phases:
        found += [(each, send.span) for send in phase.sends for each in (send.guard, send.value)]
    found += [(variable.initial, behaviour.start.span) for variable in behaviour.variables]
    return [(each, span) for each, span in found if each is not None]
