"""Turns the tree from Python's own parser into a graph of steps, in Thompson's manner."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from sesc.automata.alphabet import ANY, set_of
from sesc.automata.ir import MOST_STATES

# These modules have no type stubs.
sre_parser: Any = import_module("re._parser")
_sre_compiler: Any = import_module("re._compiler")

_ONE_BYTE = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_MOST_WORK = 3 * MOST_STATES
_LONG_REPEAT = 8
NEWLINE = set_of(b"\n")
WORD = set_of(b"".join(re.findall(rb"\w", bytes(range(256)))))


class Read(NamedTuple):
    symbols: int
    then: int


class Fork(NamedTuple):
    """Options in the order that Python tries them, which matters only in an atomic group."""

    options: list[int]


class Anchor(NamedTuple):
    """A test of the bytes on either side: one of A, Z, ^, $, b and B. ^ and $ are multi-line."""

    kind: str
    then: int


class Look(NamedTuple):
    """A test of whether the steps from `body` match here, or, looking behind, up to here."""

    body: int
    positive: bool
    behind: bool
    then: int


class Stop(NamedTuple):
    """The end of the pattern or of a lookaround."""


Step = Read | Fork | Anchor | Look | Stop
STOP = 0


class Program(NamedTuple):
    """`tested` holds each set of bytes that an anchor or a lookaround tells from the others."""

    steps: Sequence[Step]
    entry: int
    past: int | None
    tested: frozenset[int]


class Refusal(Exception):
    """A pattern that cannot be compiled. `construct` finds the text that is to blame."""

    def __init__(self, cause: str, construct: bytes | None = None) -> None:
        super().__init__(cause)
        self.construct = construct


def program_of(tree: Any, search: bool) -> Program:
    builder = _Builder()
    if not search:
        entry, past = builder.sequence(tree, tree.state.flags, STOP), None
    else:
        past = builder.anything_then(STOP)
        end = builder.add(Fork([STOP, builder.add(Read(ANY, past))]))
        entry = builder.anything_then(builder.sequence(tree, tree.state.flags, end))
    return Program(builder.steps, entry, past, frozenset(builder.tested))


class _Builder:
    """Builds back to front: each method takes the step that follows, and gives its own first."""

    def __init__(self) -> None:
        self.steps: list[Step] = [Stop()]
        self.tested: set[int] = set()
        self._work = 0
        self._looking = False
        self._atomic_forks: list[Fork] | None = None

    def add(self, step: Step) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def anything_then(self, then: int) -> int:
        loop = self.add(fork := Fork([then]))
        fork.options.append(self.add(Read(ANY, loop)))
        return loop

    def sequence(self, items: Any, flags: int, then: int) -> int:
        self._work += 1
        if len(self.steps) > MOST_STATES or self._work > _MOST_WORK:
            raise Refusal(f"written out, this pattern has more than {MOST_STATES:,} steps")
        for operation, argument in reversed(list(items)):
            then = self._item(operation, argument, flags, then)
        return then

    def _item(self, operation: Any, argument: Any, flags: int, then: int) -> int:
        if flags & re.LOCALE:
            raise Refusal("the locale flag has no fixed meaning", rb"\(\?[a-z]*L")
        match operation.name:
            case name if name in _ONE_BYTE:
                key = tuple(argument) if name == "IN" else argument
                return self._read(_symbols(operation, key, flags), then)
            case "SUBPATTERN":
                _, added, removed, body = argument
                return self.sequence(body, (flags | added) & ~removed, then)
            case "BRANCH":
                return self._fork([self.sequence(body, flags, then) for body in argument[1]])
            case "MAX_REPEAT" | "MIN_REPEAT":
                return self._repeat(argument, operation.name == "MAX_REPEAT", flags, then)
            case "POSSESSIVE_REPEAT":
                least, most, body = argument
                once = sre_parser.SubPattern(body.state, [(sre_parser.ATOMIC_GROUP, body)])
                return self._atomic([(sre_parser.MAX_REPEAT, (least, most, once))], flags, then)
            case "ATOMIC_GROUP":
                return self._atomic(argument, flags, then)
            case "AT":
                return self._anchor(argument.name, bool(flags & re.MULTILINE), then)
            case "ASSERT" | "ASSERT_NOT":
                direction, body = argument
                if direction < 0 and len(set(body.getwidth())) > 1:
                    raise Refusal("Python's lookbehind must have a fixed width", rb"\(\?<[=!]")
                entry, _ = self._apart(body, flags, STOP, looking=True, atomic=False)
                return self.add(Look(entry, operation.name == "ASSERT", direction < 0, then))
            case "FAILURE":
                return self.add(Fork([]))
            case "GROUPREF":
                cause = "no finite automaton can match a backreference"
                raise Refusal(cause, rb"\\(?![0-7]{3})[1-9][0-9]?|\(\?P=\w+\)")
            case "GROUPREF_EXISTS":
                cause = "a conditional group is not supported, since groups capture nothing"
                raise Refusal(cause, rb"\(\?\(\w*\)?")
        raise Refusal(f"{operation.name} is not supported")

    def _read(self, symbols: int, then: int) -> int:
        if self._looking:
            self.tested.add(symbols)
        return self.add(Read(symbols, then))

    def _fork(self, options: list[int]) -> int:
        fork = Fork(options)
        if self._atomic_forks is not None:
            self._atomic_forks.append(fork)
        return self.add(fork)

    def _repeat(self, argument: Any, greedy: bool, flags: int, then: int) -> int:
        least, most, body = argument
        if self._atomic_forks is not None and most > max(least, 1) and not body.getwidth()[0]:
            cause = "an atomic group or possessive repeat cannot repeat what may match nothing"
            raise Refusal(cause, rb"\(\?>|(?<=\))(?:[*+?]|\{[0-9,]+\})\+")
        order = 1 if greedy else -1
        entry = then
        if most == sre_parser.MAXREPEAT:
            options: list[int] = []
            loop = self._fork(options)
            again = self.sequence(body, flags, loop)
            options += [again, then][::order]
            entry, least = (again, least - 1) if least else (loop, 0)
        elif most - least >= _LONG_REPEAT and self._atomic_forks is None:
            # One copy comes last whatever the count, so what follows is entered from one state.
            entry = final = self.sequence(body, flags, then)
            for _ in range(most - max(least, 1)):
                entry = self._fork([self.sequence(body, flags, entry), final])
            entry, least = (entry, least - 1) if least else (self._fork([entry, then]), 0)
        else:
            for _ in range(most - least):
                entry = self._fork([self.sequence(body, flags, entry), then][::order])
        for _ in range(least):
            entry = self.sequence(body, flags, entry)
        return entry

    def _anchor(self, name: str, multiline: bool, then: int) -> int:
        if "BOUNDARY" in name:
            self.tested.add(WORD)
            return self.add(Anchor("b" if name == "AT_BOUNDARY" else "B", then))
        if name.endswith("_STRING") or (name == "AT_BEGINNING" and not multiline):
            return self.add(Anchor("A" if "BEGINNING" in name else "Z", then))
        self.tested.add(NEWLINE)
        if multiline:
            return self.add(Anchor("^" if name == "AT_BEGINNING" else "$", then))
        end = self.add(Anchor("Z", STOP))
        last_line = self.add(Fork([end, self.add(Read(NEWLINE, end))]))
        return self.add(Look(last_line, True, False, then))

    def _atomic(self, body: Any, flags: int, then: int) -> int:
        """Only the first way through counts, so an option is open only if those before it fail.

        A second copy of the body, which stops where the group does, tells whether they fail.
        """
        _, trials = self._apart(body, flags, STOP, looking=True, atomic=True)
        entry, forks = self._apart(body, flags, then, self._looking, atomic=True)
        for fork, trial in zip(forks, trials, strict=True):
            for at in range(1, len(fork.options)):
                earlier = self.add(Fork(trial.options[:at]))
                fork.options[at] = self.add(Look(earlier, False, False, fork.options[at]))
        return entry

    def _apart(
        self, body: Any, flags: int, then: int, looking: bool, atomic: bool
    ) -> tuple[int, list[Fork]]:
        """Build a body whose forks no enclosing atomic group governs."""
        outer = self._looking, self._atomic_forks
        forks: list[Fork] = []
        self._looking, self._atomic_forks = looking, forks if atomic else None
        entry = self.sequence(body, flags, then)
        self._looking, self._atomic_forks = outer
        return entry, forks


@cache
def _symbols(operation: Any, argument: Any, flags: int) -> int:
    """The bytes that a literal, a class or a dot matches. Python's own matcher is asked."""
    item = sre_parser.SubPattern(sre_parser.State(), [(operation, argument)])
    matcher = _sre_compiler.compile(item, flags & (re.IGNORECASE | re.DOTALL))
    return set_of(b"".join(matcher.findall(bytes(range(256)))))
