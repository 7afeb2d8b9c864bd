"""The variables of one class: those that its sentences declare, and those that lowering adds."""

from collections.abc import Container

from sesc.ir.behaviour import Expression, Read, Space, Variable
from sesc.passes.behaviours.compounds import constant
from sesc.passes.behaviours.lattice import first_value
from sesc_sim.devs.types import Type


class Variables:
    def __init__(self, declared: Container[str]) -> None:
        self.by_name: dict[str, Variable] = {}
        self.hidden_names: list[str] = []
        self.queues: dict[str, tuple[str, ...]] = {}
        self._declared = declared

    def add(self, name: str, type_: Type, initial: Expression | None = None) -> Read:
        self.by_name[name] = Variable(name, type_, initial or constant(first_value(type_), type_))
        return Read(Space.VARIABLE, name, type_)

    def hidden(self, stem: str, type_: Type) -> Read:
        """A new variable that no sentence names."""
        while stem in self._declared or stem in self.by_name:
            stem += "_"
        self.hidden_names.append(stem)
        return self.add(stem, type_)
