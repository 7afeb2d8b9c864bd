"""Lays a model's leaves and routes out in memory, once for all of its runs."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from sesc_sim.compiled import layout as at
from sesc_sim.compiled.agenda import MARK_SHIFT
from sesc_sim.compiled.packing import Packer
from sesc_sim.compiled.program import ClassLayout, Program
from sesc_sim.devs.flat import PHASE, ROOT, End, FlatModel
from sesc_sim.devs.types import Record, Type
from sesc_sim.devs.wiring import WIDE


def allot(m: "array[int]", words: int, alignment: int = 1) -> int:
    """Add words of 0 to the memory, and give the index of the first."""
    gap = -len(m) % alignment
    m.frombytes(bytes(8 * (gap + words)))
    return len(m) - words


def place(m: "array[int]", words: Iterable[int]) -> int:
    first = len(m)
    m.extend(words)
    return first


def write(m: "array[int]", first: int, words: Sequence[int]) -> None:
    m[first : first + len(words)] = array("q", words)


class Image:
    """`memory` has every leaf passive, every input listening, and no logs.

    `leaves` has the index of each leaf, and last that of the outlet, which ROOT finds. `keys` has
    the name and type of each thing that can be logged. `root_fed` has each bag that an input of
    the root reaches, with how many routes it has from the root and how many in all.
    """

    def __init__(self, model: FlatModel, program: Program, addresses: Mapping[str, int]) -> None:
        self.model, self.program = model, program
        self.packer = Packer(program.texts)
        self.memory = m = array("q", [*[0] * at.HEADER, *program.pool])
        self.keys: list[tuple[str, Type | None]] = [*model.outputs.items()]
        self.key_of: dict[tuple[str, str], int] = {}
        bags = {port: at.BAGS + n * at.BAG_SIZE for n, port in enumerate(model.outputs)}
        outlet = ClassLayout(at.BAGS + at.BAG_SIZE * len(bags), bags, {}, {}, (), (), 0)
        self.layouts = [*(program.classes[kind] for _, kind, _ in model.leaves), outlet]
        self.leaves = self._add_leaves(addresses)
        m[at.RECENT] = m[at.OUTLET] = self.leaves[ROOT]
        m[at.EXITING] = any(class_.inputs_first for class_ in model.classes.values())
        m[self.leaves[ROOT] + at.WATCHED] = place(m, range(len(bags)))
        self.inlets = {port: allot(m, at.VALUE) for port in model.inputs}
        self.root_fed = self._add_bags()
        self._add_routes()
        self._add_lists()

    def _add_leaves(self, addresses: Mapping[str, int]) -> list[int]:
        m, model = self.memory, self.model
        blanks = {kind: self._blank(kind, addresses) for kind in self.program.classes}
        outlet = self.layouts[ROOT]
        outlet_class = place(m, [0, 0, 0, outlet.size - at.BAGS])
        leaves = []
        # Instances often share their arguments, which are then worth packing only once.
        filled: dict[tuple[str, int], array[int]] = {}
        allot(m, 0, at.ALIGNMENT)
        for number, (_, kind, arguments) in enumerate(model.leaves):
            layout = self.layouts[number]
            if (words := filled.get((kind, id(arguments)))) is None:
                words = filled[kind, id(arguments)] = blanks[kind][:]
                for value, (offset, type_) in zip(arguments, layout.parameters, strict=True):
                    write(words, offset, self.packer.words(value, type_))
            leaves.append(leaf := place(m, words))
            m[leaf + at.NUMBER] = number
            for offset in layout.outputs.values():
                m[leaf + offset + at.SENDER] = leaf
        leaves.append(leaf := allot(m, outlet.size))
        m[leaf + at.CLASS], m[leaf + at.SLOT] = outlet_class, at.NOT_WAITING
        return leaves

    def _blank(self, kind: str, addresses: Mapping[str, int]) -> "array[int]":
        """What is the same in all leaves of a class."""
        layout, class_ = self.program.classes[kind], self.model.classes[kind]
        first = next((n for n, leaf in enumerate(self.model.leaves) if leaf[1] == kind), ROOT)
        for name in (*class_.sends, PHASE, *class_.variables):
            self.key_of[kind, name] = len(self.keys)
            type_ = self.model.type_of(first, name)
            if rest := class_.queues.get(name):
                type_ = Record(name, tuple((x, class_.variables[x]) for x in (name, *rest)))
            self.keys.append((name, type_))
        words = array("q")
        allot(words, layout.size + -layout.size % at.ALIGNMENT)
        functions = [addresses[name] if name else 0 for name in layout.functions]
        words[at.CLASS] = place(self.memory, [*functions, at.BAG_SIZE * len(layout.bags)])
        words[at.SLOT] = at.NOT_WAITING
        for port, offset in layout.outputs.items():
            words[offset + at.KEY] = self.key_of[kind, port]
            words[offset + at.WIDTH] = at.width(class_.sends[port])
        return words

    def _bag(self, end: End) -> int:
        return self.leaves[end[0]] + self.layouts[end[0]].bags[end[1]]

    def _add_bags(self) -> dict[int, tuple[int, int]]:
        m, routes = self.memory, self.model.routes
        self.arrivals = Counter(chain.from_iterable(routes.values()))
        for end, count in self.arrivals.items():
            if self.layouts[end[0]].bags:
                bag = self._bag(end)
                m[bag + at.MESSAGES], m[bag + at.OWNER] = allot(m, count), self.leaves[end[0]]
        fed = Counter(end for port in self.inlets for end in routes.get((ROOT, port), ()))
        return {self._bag(end): (count, self.arrivals[end]) for end, count in fed.items()}

    def _add_routes(self) -> None:
        m, leaves, layouts = self.memory, self.leaves, self.layouts
        lines: dict[int, list[int]] = {}
        for (sender, name), ends in self.model.routes.items():
            port = (
                self.inlets[name]
                if sender == ROOT
                else leaves[sender] + layouts[sender].outputs[name]
            )
            if takers := [leaves[number] for number, _ in ends if not layouts[number].bags]:
                m[port + at.TAKERS], m[port + at.TAKERS_END] = place(m, takers), len(m)
            if bagged := [end for end in ends if layouts[end[0]].bags]:
                first = m[port + at.TARGETS] = place(m, map(self._bag, bagged))
                m[port + at.TARGETS_END] = len(m)
                if len(ends) >= WIDE:
                    allot(m, len(bagged))
                    for spot, (number, bag) in enumerate(bagged, first):
                        if offset := layouts[number].lines.get(bag):
                            line = port, m[spot], spot, len(bagged)
                            lines.setdefault(leaves[number] + offset, []).extend(line)
        for owner, words in lines.items():
            m[owner], m[owner + 1] = place(m, words), len(m)
            for line_at in range(m[owner], m[owner + 1], at.LINE_SIZE):
                m[m[line_at + at.LINE_PLACE] + m[line_at + at.LINE_BACK]] = line_at

    def _add_lists(self) -> None:
        m, leaves, bags = self.memory, len(self.leaves), len(self.arrivals)
        # The leaves that were due are followed by those that had messages, if any is watched.
        sizes = {at.HEAP: 2 * leaves + 2, at.DUE: leaves + bags, at.SOON: leaves + bags}
        sizes |= {at.MAIL: sum(len(each.outputs) for each in self.layouts), at.WOKEN: bags + 1}
        for field, size in sizes.items():
            m[field] = m[field + 1] = allot(m, size)
        words = (self.leaves[ROOT] // at.ALIGNMENT >> MARK_SHIFT) + 1
        m[at.MARKS] = allot(m, words)
        m[at.MARKED_WORDS] = allot(m, (words >> MARK_SHIFT) + 1)
