"""Lays out the class that stands for each behaviour."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sesc.diagnostics import Place, SescError
from sesc.ir.behaviour import Assign, Behaviour, Expression, Port, PythonBehaviour
from sesc.network.python.expressions import Checks, ObjectPrinter, python_value
from sesc.network.python.methods import Method, MethodWriter, method_suffixes
from sesc.network.python.names import Types, is_identifier, legal_names, plain
from sesc.network.python.traffic import Traffic, counted
from sesc.network.python.transitions import item_set
from sesc_sim.devs.flat import PHASE
from sesc_sim.devs.leaf import Leaf, lines_of
from sesc_sim.devs.types import Number, Queue, Type
from sesc_sim.devs.values import decimal

_WIDTH = 96


class ClassText(NamedTuple):
    """`tables` name methods, so they come after them."""

    name: str
    base: str
    summary: str
    attributes: list[str]
    methods: list[Method]
    tables: list[str]


def assigned(name: str, brackets: str, items: Iterable[str]) -> list[str]:
    """`name = (items)`, on one line if it fits."""
    listed = [*items]
    comma = "," * (brackets == "()" and len(listed) == 1)
    line = f"{name} = {brackets[0]}{', '.join(listed)}{comma}{brackets[1]}"
    if len(line) <= _WIDTH:
        return [line]
    return [f"{name} = {brackets[0]}", *(f"    {item}," for item in listed), brackets[1]]


def mapping(name: str, entries: Mapping[str, str]) -> list[str]:
    return assigned(name, "{}", (f"{python_value(key)}: {text}" for key, text in entries.items()))


def port_types(name: str, ports: Iterable[Port], types: Types) -> list[str]:
    return mapping(name, {port.name: types.text(port.type) for port in ports})


def leaf_class(
    behaviour: Behaviour, name: str, traffic: Traffic, checks: Checks, types: Types
) -> ClassText:
    phases = behaviour.phases
    wiring = _wiring(behaviour, traffic)
    endings = ["", *(f"_{suffix}" for suffix in method_suffixes(behaviour).values())]
    dispatch = [
        f"{verb}_in{end}" for verb in ("expire", "exit", "receive", "take") for end in endings
    ]
    members = legal_names(
        [each.name for each in behaviour.parameters] + [each.name for each in behaviour.variables],
        ("self", *dir(Leaf), *wiring, *dispatch),
    )
    in_place = {x.variable for x in behaviour.actions() if isinstance(x, Assign) and item_set(x)}
    in_place |= {each.name for each in behaviour.variables if isinstance(each.type, Queue)}
    printer = ObjectPrinter(members, in_place, checks, traffic.bagless)
    writer = MethodWriter(behaviour, printer, traffic)
    folded = {
        phase.name: tuple(sorted(counted(phase) | {f.port for f in phase.folds if not f.guard}))
        for phase in phases
    }
    # A variable's own name would be ambiguous in a trace if it were also a port's, or PHASE.
    shown = {n: members[n] if n in (PHASE, *wiring) else n for n, _, _ in behaviour.variables}
    tables = {
        "variables": {shown[each.name]: types.text(each.type) for each in behaviour.variables},
        "queues": {shown[name]: python_value(rest) for name, rest in behaviour.queues.items()},
        "renamed": {x: python_value(members[n]) for n, x in shown.items() if x != members[n]},
        "phases": {x.name: python_value(str(x.span) if x.exits else None) for x in phases},
        "folded": {phase: python_value(used) for phase, used in folded.items() if used},
        "tuned": {
            port: python_value(tuple(phases[number].name for number in sorted(listening)))
            for port, listening in traffic.tuned.items()
        },
    }
    hidden = [python_value(shown[name]) for name in behaviour.hidden]
    flags = {
        "bagless": traffic.bagless,
        "inputs_first": bool(behaviour.inputs_first),
        "stops": any(way.stops for way in behaviour.transitions()),
        "draws": behaviour.draws,
        "never_passive": all(way.hold or way.keeps_time for way in behaviour.transitions()),
    }
    attributes = [
        *assigned("__slots__", "()", map(python_value, (*members.values(), *wiring))),
        *port_types("receives", behaviour.inputs, types),
        *port_types("sends", behaviour.outputs, types),
        *(line for key, table in tables.items() if table for line in mapping(key, table)),
        *(assigned("hidden", "()", hidden) if hidden else ()),
        *(f"{flag} = True" for flag, holds in flags.items() if holds),
    ]
    return ClassText(
        name,
        "Leaf",
        f"From {plain(behaviour.start.span.source.name)}.",
        attributes,
        [_initialiser(behaviour, printer, wiring), *writer.methods],
        [line for key, table in writer.tables.items() for line in mapping(key, table)],
    )


def _wiring(behaviour: Behaviour, traffic: Traffic) -> dict[str, str]:
    """The attributes for the ports, and what each holds until the leaves are joined."""
    inputs = [] if traffic.bagless else [port.name for port in behaviour.inputs]
    outputs = [port.name for port in behaviour.outputs]
    lists = [*inputs, *map(lines_of, traffic.tuned)]
    for name, uses in Counter(lists + outputs).items():
        if uses > 1 or name.startswith("__") or not is_identifier(name):
            file = Place(behaviour.start.span.source.name)
            raise SescError(
                f"{name} cannot name a port in Python",
                file,
                "rename its message",
                code="bad-port-name",
            )
    return dict.fromkeys(lists, "[]") | dict.fromkeys(outputs, "UNCONNECTED")


def _initialiser(behaviour: Behaviour, printer: ObjectPrinter, wiring: Mapping[str, str]) -> Method:
    members = printer.members

    def first(name: str, initial: Expression) -> str:
        return (printer.as_list if name in printer.in_place else printer.text)(initial)

    given = [members[parameter.name] for parameter in behaviour.parameters]
    body = [
        *(f"self.{members[n]} = {members[n]}{_unit(kind)}" for n, kind in behaviour.parameters),
        *(
            f"self.{members[name]} = {first(name, initial)}{_unit(kind)}"
            for name, kind, initial in behaviour.variables
        ),
        *(f"self.{name} = {empty}" for name, empty in wiring.items()),
    ]
    return Method(f"__init__({', '.join(['self', *given])})", body or ["pass"])


def _unit(type_: Type) -> str:
    stepped = isinstance(type_, Number) and type_.step != 1 and decimal(type_.step)
    return f"  # in steps of {stepped}" if stepped else ""


def adapter_class(behaviour: PythonBehaviour, name: str, types: Types) -> ClassText:
    """A Python leaf's file is copied in, so that the module needs nothing else."""
    source = behaviour.span.source
    code = "".join(f"\n    {python_value(line)}" for line in source.text.splitlines(keepends=True))
    attributes = [
        *port_types("receives", behaviour.inputs, types),
        *port_types("sends", behaviour.outputs, types),
        *assigned("parameters", "()", (python_value(each.name) for each in behaviour.parameters)),
        *mapping("phases", {behaviour.kind: python_value(str(behaviour.span))}),
        f"kind = {python_value(behaviour.kind)}",
        f"file = {python_value(source.name)}",
        *f"code = ({code}\n)".split("\n"),
    ]
    return ClassText(name, "Adapter", f"From {plain(source.name)}.", attributes, [], [])
