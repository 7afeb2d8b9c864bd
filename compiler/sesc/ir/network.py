"""A network: one pruned hierarchy of components and couplings, with no choice left open."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from sesc.diagnostics import Span

Argument: TypeAlias = "bool | int | float | Fraction | str | tuple[Argument, ...]"

PARENT = ""
"""Stands for the enclosing network at either end of a coupling."""


class Component(NamedTuple):
    """An instance. `kind` is its class, which names a leaf's behaviour."""

    name: str
    kind: str
    inside: "Network | None" = None
    arguments: Mapping[str, Argument] = MappingProxyType({})
    span: Span | None = None


class Coupling(NamedTuple):
    """A route between ports, which carry their prefixes: `outFlow` to `inFlow`."""

    source: str
    source_port: str
    target: str
    target_port: str
    span: Span | None = None


@dataclass(frozen=True, eq=False)
class Network:
    """The inside of a coupled component. Components that are alike share one such object."""

    name: str
    components: tuple[Component, ...]
    couplings: tuple[Coupling, ...]
