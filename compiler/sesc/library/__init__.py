"""The paper's patterns (.ses) and leaf classes (.dnl), written in the language itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from sesc.diagnostics import Source
from sesc.ir.family import Family, Statement
from sesc.ir.network import Argument, Network, Stage
from sesc.ir.pruning import Pruning

FOLDER = Path(__file__).parent


def instantiate(
    pattern: str | tuple[str, ...],
    name: str,
    relations: Mapping[str, Sequence[tuple[Argument, ...]]] | None = None,
    constants: Mapping[str, Argument] | None = None,
    stage: Stage = "pruned",
) -> Network:
    """Elaborate `<pattern>.ses` with these rows and constants, as a network called `name`.

    Several patterns are read as one text, in which only the last one lists the root's classes:
    that is the first sentence of each.
    """
    from sesc.passes.structure.elaborate import elaborate
    from sesc.passes.structure.prune import prune
    from sesc.passes.structure.query import starting_context

    family = _family(*[pattern] if isinstance(pattern, str) else pattern)
    pruned = prune(family, Pruning(), {}).pruned
    assert pruned, "a pattern leaves no choice open"
    context = starting_context(family, constants or {}, relations or {})
    return replace(elaborate(family, pruned, context, stage, None), name=name)


@cache
def _family(*patterns: str) -> Family:
    from sesc.passes.structure.declare import build_family, root_of
    from sesc.syntax.caching import read_once
    from sesc.syntax.sentences import split_sentences
    from sesc.syntax.ses import read_statements

    statements: list[Statement] = []
    for pattern in patterns:
        source = Source.read(FOLDER / f"{pattern}.ses")
        first, *rest = read_once(source, lambda source: read_statements(split_sentences(source)))
        statements = [first, *statements[1:], *rest]
    root = root_of(statements)
    assert root, "a pattern has classes"
    return build_family(statements, root)
