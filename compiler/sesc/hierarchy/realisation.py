"""The smallest homomorphic image of a finite behaviour."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from sesc.hierarchy.machine import Machine, State, Step


def minimal(machine: Machine) -> Machine:
    """States merge if no run tells them apart by an output or by a time."""
    blocks = _blocks(machine)
    firsts: dict[int, State] = {}
    for block, state in zip(blocks, machine.states, strict=True):
        firsts.setdefault(block, state)
    number = {block: n for n, block in enumerate(firsts)}

    def moved(step: Step) -> Step:
        return step._replace(target=number[blocks[step.target]])

    states = [
        state._replace(
            ending=state.ending and moved(state.ending),
            reactions=tuple(map(moved, state.reactions)),
        )
        for state in firsts.values()
    ]
    return replace(machine, start=moved(machine.start), states=states)


def _blocks(machine: Machine) -> list[int]:
    """Hopcroft's refinement: a block that splits sends only its smaller part round again."""
    kinds: dict[Hashable, int] = {}
    blocks = []
    sources: list[list[tuple[int, int]]] = [[] for _ in machine.states]
    for source, state in enumerate(machine.states):
        steps = (state.ending, *state.reactions)
        blocks.append(kinds.setdefault(tuple(step and step[:2] for step in steps), len(kinds)))
        for event, step in enumerate(steps):
            if step:
                sources[step.target].append((event, source))
    members: list[set[int]] = [set() for _ in kinds]
    for source, block in enumerate(blocks):
        members[block].add(source)
    splitters = list(range(len(members)))
    while splitters:
        entering: defaultdict[int, set[int]] = defaultdict(set)
        for target in members[splitters.pop()]:
            for event, source in sources[target]:
                entering[event].add(source)
        for states in entering.values():
            touched: defaultdict[int, set[int]] = defaultdict(set)
            for source in states:
                touched[blocks[source]].add(source)
            for block, part in touched.items():
                if len(part) < len(members[block]):
                    part = part if 2 * len(part) <= len(members[block]) else members[block] - part
                    members[block] -= part
                    splitters.append(len(members))
                    members.append(part)
                    for source in part:
                        blocks[source] = splitters[-1]
    return blocks
