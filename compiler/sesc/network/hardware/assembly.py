"""Builds each class's module, members first, and keeps the way from the top to every leaf."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

from sesc.diagnostics import UsageError, warn
from sesc.hardware.design import Design, HardwareOptions
from sesc.hardware.stream import top_name
from sesc.ir.behaviour import Behaviour
from sesc.ir.system import Group, Leaf, System
from sesc.network.hardware.coupled import Built, Coupled
from sesc.network.hardware.hierarchy import Node, classes
from sesc.network.hardware.layout import Layout
from sesc.network.hardware.leaf import leaf_unit, varying
from sesc.network.hardware.manifest import manifest
from sesc.network.hardware.memories import lists_in_memory
from sesc.network.hardware.ranges import Ranges, ranges_of
from sesc.network.hardware.refusals import refuse_unbuildable
from sesc.network.hardware.spreading import Pacing, longest_path
from sesc.network.hardware.top import Top
from sesc.network.hardware.unit import Settings, Unit
from sesc.rtl.names import Namespace
from sesc.rtl.timing import REGISTER_NS
from sesc.rtl.verilog import VerilogFiles
from sesc_sim.collecting import collector_paused

FASTEST_MHZ = 150
# A step's wires are longer than a pipeline's, for which the model of delays was made.
_MARGIN = 0.8


class Site(NamedTuple):
    """A leaf's hierarchical name below the top, and its module."""

    path: str
    unit: Unit


@dataclass(frozen=True)
class Assembly:
    """A design, with what a bench must know to watch it. `sites` goes by leaf number."""

    system: System
    design: Design
    settings: Settings
    top: Unit
    sites: Sequence[Site]


def assemble(system: System, options: HardwareOptions) -> Assembly:
    options.allow_only("modular hardware", "time", "reset_low", "interface", "clock", "stages")
    streams, one_cycle = options.interface == "axis", options.stages is not None
    if one_cycle and (options.stages != 1 or streams):
        raise UsageError(
            "modular hardware takes only --stages 1, which keeps a step to one cycle, "
            "and not with --interface axis",
            hint="--clock spreads a step over as many cycles as it needs",
            code="option-not-applicable",
        )
    layout = Layout(system.words)
    with collector_paused():
        levels = classes(system)
        stored = {
            (origin.behaviour, name)
            for origin, lanes in ((nodes[0].origin, nodes[0].lanes) for nodes in levels)
            if isinstance(origin, Leaf)
            and isinstance(origin.behaviour, Behaviour)
            and not one_cycle
            for name in lists_in_memory(origin.behaviour, _lanes(origin.behaviour, lanes), layout)
        }
        refuse_unbuildable(system, layout, stored)
        build = partial(_Modules, system, options, levels, ranges_of(system))
        settings = Settings(layout, options.skips_time, None, bool(stored))
        period = _period(options.clock)
        modules = None if stored or streams else build(settings)
        if modules is None or (options.clock and modules.longest_path() > period):
            # The first build finds when messages and `advance` are right, which the second needs.
            trial = build(settings._replace(pacing=Pacing(period)))
            modules = build(settings._replace(pacing=trial.pacing()))
        units, settings = modules.units, modules.settings
        files = VerilogFiles(unit.module for unit in units)
        designed = replace(options, clock=options.clock and min(options.clock, FASTEST_MHZ))
        facts = manifest(system, units, settings, [*files], designed, modules.schedule.cycles)
        design = Design(files, facts, tuple(unit.module for unit in units))
        return Assembly(system, design, settings, units[0], modules.sites())


def _period(clock: float | None) -> float:
    """The nanoseconds of logic that fit between two registers."""
    if clock is None:
        return math.inf
    if clock > FASTEST_MHZ:
        warn(
            f"modular hardware reaches about {FASTEST_MHZ} MHz at best on a fast ECP5, "
            "where one sum of times fills a cycle",
            code="clock-out-of-reach",
        )
    return _MARGIN * (1000 / min(clock, FASTEST_MHZ) - REGISTER_NS)


def _lanes(behaviour: Behaviour, lanes: Mapping[str, int]) -> dict[str, int]:
    return {port.name: lanes.get(port.name, 1) for port in behaviour.inputs}


class _Modules:
    """One build of every module. `units` starts with the top."""

    def __init__(
        self,
        system: System,
        options: HardwareOptions,
        levels: Sequence[Sequence[Node]],
        ranges: Mapping[Behaviour, Ranges],
        settings: Settings,
    ) -> None:
        self.top, self.ranges, self.settings = top_name(system.name, options), ranges, settings
        self.built: dict[Node, Built] = {}
        self._names = Namespace([self.top])
        (self.root,), *inner = levels
        for nodes in reversed(inner):
            self.add(nodes)
        about = f"{system.name}: a Parallel DEVS network."
        module = Coupled(self.top, about, [self.root], self.built, settings)
        top = Top(module, system, options.reset_low, options.interface == "axis")
        self.built[self.root], self.schedule = top.finish()
        self.units = [*dict.fromkeys(built.unit for built in reversed(self.built.values()))]

    def pacing(self) -> Pacing:
        assert self.settings.pacing
        messages = max(self.schedule.inputs, *(unit.timing.messages for unit in self.units))
        return self.settings.pacing._replace(messages=messages, advance=self.schedule.advance)

    def longest_path(self) -> float:
        """A bound: a path may leave a leaf, climb through every level, and enter another leaf."""
        levels: dict[int, dict[Unit, None]] = {}
        for node, built in self.built.items():
            levels.setdefault(node.height, {})[built.unit] = None
        paths = {height: longest_path(x.module for x in units) for height, units in levels.items()}
        return sum(paths.values()) + paths[0]

    def add(self, nodes: Sequence[Node]) -> None:
        if isinstance(origin := nodes[0].origin, Group):
            self._add_coupled(origin.network.name, nodes)
        else:
            self._add_leaves(cast(Behaviour, origin.behaviour), nodes)

    def sites(self) -> list[Site]:
        found, waiting = [], [("", self.root)]
        while waiting:
            path, node = waiting.pop()
            unit, _, names = self.built[node]
            if isinstance(node.origin, Leaf):
                found.append(Site(path[1:], unit))
            members = [(f"{path}.{x}", inner) for x, inner in zip(names, node.members, strict=True)]
            waiting += reversed(members)
        return found

    def _add_leaves(self, behaviour: Behaviour, nodes: Sequence[Node]) -> None:
        lanes, ranges = _lanes(behaviour, nodes[0].lanes), self.ranges[behaviour]
        unit = leaf_unit(self._name(behaviour.name), behaviour, lanes, ranges, self.settings)
        kinds = [(n, kind) for n, (_, kind) in enumerate(behaviour.parameters) if varying(kind)]
        # Instances often share one long tuple, which is worth encoding only once.
        known: dict[tuple[int, int], int] = {}
        for node in nodes:
            values = cast(Leaf, node.origin).arguments
            for n, kind in kinds:
                if (n, id(values[n])) not in known:
                    known[n, id(values[n])] = self.settings.layout.encode(values[n], kind)
            self.built[node] = Built(unit, [known[n, id(values[n])] for n, _ in kinds])

    def _add_coupled(self, kind: str, nodes: Sequence[Node]) -> None:
        """A class needs a second module only where its surroundings order a bag another way."""
        alike: dict[Hashable, list[Node]] = {}
        for node in nodes:
            units = tuple(self.built[member].unit for member in node.members)
            alike.setdefault((units, tuple(node.routes.items())), []).append(node)
        for group in alike.values():
            about = f"{kind}: a coupled DEVS model."
            self.built |= Coupled(self._name(kind), about, group, self.built, self.settings).build()

    def _name(self, kind: str) -> str:
        return self._names.claim(f"{self.top[:40]}_{kind[:50]}")
