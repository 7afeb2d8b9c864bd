"""Lays out the class that stands for each behaviour."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sesc.backends.python.expressions import Printer, python_value
from sesc.backends.python.methods import Method, MethodWriter, listening_phases, ports_used
from sesc.backends.python.names import legal_names, plain, python_type
from sesc.ir.behaviour import Behaviour, Port, PythonBehaviour
from sesc_sim.devs.leaf import Leaf
from sesc_sim.devs.types import Number, Type
from sesc_sim.devs.values import decimal

_WIDTH = 96


class ClassText(NamedTuple):
    """`tables` name methods, so they come after them."""

    name: str
    base: str
    summary: str
    attributes: list[str]
    methods: list[tuple[str, list[str]]]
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


def port_types(name: str, ports: Iterable[Port]) -> list[str]:
    return mapping(name, {port.name: python_type(port.type) for port in ports})


def leaf_class(
    behaviour: Behaviour,
    name: str,
    broadcast: Collection[str],
    checks: dict[tuple[str, str, str], str],
) -> ClassText:
    """`broadcast` has the inputs that a wide route reaches."""
    phases = behaviour.phases
    ports = [port.name for port in (*behaviour.inputs, *behaviour.outputs)]
    listening = {port: listening_phases(behaviour, port) for port in ports if port in broadcast}
    lines = {port: f"lines_{port}" for port, some in listening.items() if len(some) < len(phases)}
    dispatch = [f"{verb}_in{end}" for verb in ("expire", "receive") for end in _endings(behaviour)]
    members = legal_names(
        [each.name for each in behaviour.parameters] + [each.name for each in behaviour.variables],
        ("self", *dir(Leaf), *ports, *lines.values(), *dispatch),
    )
    printer = Printer(members, checks)
    writer = MethodWriter(behaviour, printer, {lines[port]: listening[port] for port in lines})
    folded = {phase.name: tuple(sorted(ports_used(phase)[0])) for phase in phases}
    places = {phase.name: python_value(str(phase.span)) for phase in phases if phase.exits}
    optional = {
        "folded": {phase: python_value(used) for phase, used in folded.items() if used},
        "tuned": {port: python_value(attribute) for port, attribute in lines.items()},
        "places": places,
    }
    slots = (*members.values(), *ports, *lines.values())
    attributes = [
        *assigned("__slots__", "()", map(python_value, slots)),
        *port_types("receives", behaviour.inputs),
        *port_types("sends", behaviour.outputs),
        *(line for key, table in optional.items() if table for line in mapping(key, table)),
        *(["draws = True"] if behaviour.draws else []),
    ]
    methods = [
        _initialiser(behaviour, printer, lines.values()),
        *(Method(f"{method}(self, sim)", body) for method, body in writer.methods),
    ]
    return ClassText(
        name,
        "Leaf",
        f"From {plain(behaviour.start.span.source.name)}.",
        attributes,
        [*methods],
        [line for key, table in writer.tables.items() for line in mapping(key, table)],
    )


def _endings(behaviour: Behaviour) -> list[str]:
    return ["", *(f"_{phase.name}" for phase in behaviour.phases)]


def _initialiser(behaviour: Behaviour, printer: Printer, lines: Iterable[str]) -> Method:
    members = printer.members
    given = [members[parameter.name] for parameter in behaviour.parameters]
    body = [
        *(f"self.{members[n]} = {members[n]}{_unit(kind)}" for n, kind in behaviour.parameters),
        *(
            f"self.{members[name]} = {printer.text(initial)}{_unit(kind)}"
            for name, kind, initial in behaviour.variables
        ),
        *(f"self.{name} = []" for name in (*(port.name for port in behaviour.inputs), *lines)),
        *(f"self.{port.name} = ()" for port in behaviour.outputs),
    ]
    return Method(f"__init__({', '.join(['self', *given])})", body or ["pass"])


def _unit(type_: Type) -> str:
    stepped = isinstance(type_, Number) and type_.step != 1 and decimal(type_.step)
    return f"  # in steps of {stepped}" if stepped else ""


def adapter_class(behaviour: PythonBehaviour, name: str) -> ClassText:
    """A Python leaf's file is copied in, so that the module needs nothing else."""
    source = behaviour.span.source
    code = "".join(f"\n    {python_value(line)}" for line in source.text.splitlines(keepends=True))
    attributes = [
        *port_types("receives", behaviour.inputs),
        *port_types("sends", behaviour.outputs),
        *assigned("parameters", "()", (python_value(each.name) for each in behaviour.parameters)),
        f"kind = {python_value(behaviour.kind)}",
        f"file = {python_value(source.name)}",
        *f"code = ({code}\n)".split("\n"),
    ]
    return ClassText(name, "Adapter", f"From {plain(source.name)}.", attributes, [], [])
