"""A network as JSON."""

import json
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any

from sesc.ir.network import Argument, Network
from sesc.passes.values import written


def json_text(network: Network) -> str:
    """The hierarchy, with components and couplings sorted by name, each on a line of its own."""
    lines = _coupled(
        network.name, _head(network.name, network.name, network.arguments), network, ""
    )
    return "\n".join(lines) + "\n"


def _head(name: str, kind: str, arguments: Any) -> str:
    head = f'{{"name": {json.dumps(name)}'
    if kind != name:
        head += f', "class": {json.dumps(kind)}'
    if arguments:
        pairs = (f"{json.dumps(key)}: {_value(value)}" for key, value in arguments.items())
        head += f', "arguments": {{{", ".join(pairs)}}}'
    return head


def _value(value: Argument) -> str:
    """A decimal keeps its digits. A number that JSON cannot write, such as 1/3, is a string."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, Fraction):
        return text if "/" not in (text := written(value)) else f'"{value}"'
    return (
        f'"{value}"' if isinstance(value, float) and not math.isfinite(value) else json.dumps(value)
    )


def _coupled(name: str, head: str, network: Network, indent: str) -> Iterator[str]:
    inner, quoted = f"{indent}  ", cache(json.dumps)
    components = []
    for own, kind, inside, arguments, _ in sorted(network.components, key=lambda c: c.name):
        opening = _head(own, kind, arguments)
        lines = _coupled(own, opening, inside, inner) if inside else [f"{inner}{opening}}}"]
        components.append("\n".join(lines))
    routes = sorted((c.source or name, c[1], c.target or name, c[3]) for c in network.couplings)
    couplings = [f"{inner}[{', '.join(map(quoted, route))}]" for route in routes]
    yield f'{indent}{head}, "components": ['
    yield from [",\n".join(components)] if components else ()
    yield f'{indent}], "couplings": ['
    yield from [",\n".join(couplings)] if couplings else ()
    yield f"{indent}]}}"
