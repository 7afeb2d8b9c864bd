"""A forest as C that turns a sample's bits into the bits of the hardware's answer."""

from typing import NamedTuple

from sesc.forest.groups import Levels
from sesc.forest.hardware.manifest import Field, ForestFacts
from sesc.forest.ir import Forest, Question, Split
from sesc.forest.scores import Scores
from sesc.forest.steps import Curve, LessGreatest, Rest, Shares, Vote
from sesc.rendering import render
from sesc_sim.hdl.manifest import Manifest


def c_number(value: float) -> str:
    return repr(float(value)).replace("inf", "INFINITY")


def c_model(forest: Forest, manifest: Manifest) -> str:
    facts = manifest.facts(ForestFacts)
    questions: dict[Question, int] = {}
    leaves: dict[Scores, int] = {forest.intercepts: 0}
    splits: list[str] = []
    roots = []
    for tree in forest.trees:
        # A link is a split's index, or the complement of a leaf's. Children come first.
        links: dict[int, int] = {}
        for at, node in reversed(list(tree.nodes.items())):
            if isinstance(node, Split):
                question = questions.setdefault(node.question, len(questions))
                links[at] = len(splits)
                splits.append(f"{{{question}, {links[node.yes]}, {links[node.no]}}},")
            else:
                links[at] = ~leaves.setdefault(node.scores, len(leaves))
        roots.append(links[tree.root])
    asked: list[str] = []
    ranges: list[str] = []
    for feature, spans, missing in questions:
        asked.append(f"{{{feature}, {len(ranges)}, {len(spans)}, {int(missing)}}},")
        ranges += [f"{{{c_number(low)}, {c_number(high)}}}," for low, high in spans]
    groups = _groups(forest, leaves) if forest.groups else None
    # A regressor's answer is extended to the whole of tdata.
    fields = facts.scores if facts.classes else [Field(0, manifest.out_width, True)]
    return render(
        "handover/forest_model.h.j2",
        top=manifest.top,
        questions=asked,
        ranges=ranges,
        splits=splits,
        leaves=[f"{{{', '.join(map(str, scores))}}}," for scores in leaves],
        roots=[f"{root}," for root in roots],
        totals=len(forest.intercepts),
        facts=facts,
        fields=fields,
        groups=groups,
    )


class _Groups(NamedTuple):
    """The rows of the C tables that only a forest with groups has."""

    of_trees: list[str]
    groups: list[str]
    steps: list[str]
    numbers: list[str]


def _groups(forest: Forest, leaves: dict[Scores, int]) -> _Groups:
    """Each group's intercepts join the `leaves`."""
    levels = Levels(forest)
    tables = _Groups([f"{level}," for level in levels.of_trees.tolist()], [], [], [])
    used = 0
    for group, parent in zip(forest.groups, levels.parents, strict=True):
        first = len(tables.steps)
        for step in group.steps:
            match step:
                case Vote(weight, ties):
                    said = [f"'{ties[0]}', {weight}, 0, 0, 0, 0"]
                case LessGreatest():
                    said = ["'g', 0, 0, 0, 0, 0"]
                case Shares(whole) | Rest(whole):
                    said = [f"'{'s' if isinstance(step, Shares) else 'r'}', {whole}, 0, 0, 0, 0"]
                case Curve(_, starts, terms):
                    places = step.places(len(group.intercepts))
                    said = [f"'c', 0, {at}, {used}, {len(starts)}, {len(terms)}" for at in places]
                    pieces = zip(starts, step.shifts, *terms, strict=True)
                    tables.numbers.extend(f"{', '.join(map(str, piece))}," for piece in pieces)
                    used += len(starts) * (len(terms) + 2)
            tables.steps.extend(f"{{{each}}}," for each in said)
        start = leaves.setdefault(group.intercepts, len(leaves))
        tables.groups.append(f"{{{start}, {first}, {len(tables.steps)}, {parent}}},")
    return tables
