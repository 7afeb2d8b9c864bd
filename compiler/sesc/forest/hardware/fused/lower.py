"""The whole circuit, from a sample's bits to the answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from sesc.forest.hardware.fused.comparators import comparators
from sesc.forest.hardware.fused.trees import Ask, tree_scores
from sesc.forest.hardware.steps import product, signed_total, step_logic, winner
from sesc.forest.hardware.threshold import second_wins
from sesc.forest.ir import Forest, Group
from sesc.forest.scores import as_margin, from_zero, without_common_factor
from sesc.forest.simplify import without_decided_splits
from sesc.rtl.argmax import argmax
from sesc.rtl.circuit import Circuit
from sesc.rtl.compare import at_most_constant
from sesc.rtl.netlist import Net, Op
from sesc.rtl.sums import total


class Outputs(NamedTuple):
    """The class index or a regressor's total, and each class's total if that was asked for."""

    answer: Net
    totals: Sequence[Net] = ()


def lower_forest(
    circuit: Circuit,
    forest: Forest,
    sample: Net,
    keep_totals: bool,
    stages: int | None,
    threshold: Net | None = None,
) -> Outputs:
    """`stages` is what the pipeline will have, if that is known.

    `threshold` stands in the place of the forest's own.
    """
    quick, pipelined = stages != 0, stages not in (0, 1)
    forest = without_decided_splits(forest)
    if forest.groups:
        totals = _grouped_totals(circuit, forest, sample, quick, pipelined)
        return Outputs(_answer(circuit, forest, totals, threshold), totals if keep_totals else ())
    by_margin = len(forest.classes) == 2 and not keep_totals
    forest, factor = without_common_factor(from_zero(as_margin(forest) if by_margin else forest))
    names = [f"class{i}" for i in range(len(forest.classes))]
    names = ["margin"] if by_margin else names or ["score"]
    terms = _terms(circuit, forest, _asking(circuit, forest, sample), names, pipelined)
    circuit.part = "sums"
    if by_margin:
        lead = total(circuit, terms[0], "margin", quick)
        circuit.part = "argmax"
        (intercept,) = forest.intercepts
        if threshold:
            wins = second_wins(
                circuit, forest, _restored(circuit, lead, factor, intercept), threshold
            )
        else:
            most = ((forest.threshold or 0) - intercept - (forest.ties == "last")) // factor
            wins = circuit.not_(at_most_constant(circuit, lead, most))
        return Outputs(circuit.named(wins, "answer"))
    if not forest.classes:
        reduced = total(circuit, terms[0], "sum", quick)
        return Outputs(_restored(circuit, reduced, factor, *forest.intercepts))
    # What the factor leaves over of an intercept can only decide a tie.
    least = min(forest.intercepts)
    heads, remainders = zip(*(divmod(x - least, factor) for x in forest.intercepts), strict=True)
    sums = [
        total(circuit, [*scores, circuit.net(head)], name, quick)
        for scores, head, name in zip(terms, heads, names, strict=True)
    ]
    totals = [
        _restored(circuit, net, factor, least + remainder)
        for net, remainder in zip(sums, remainders, strict=True)
        if keep_totals
    ]
    circuit.part = "argmax"
    if threshold or forest.threshold:
        return Outputs(_answer(circuit, forest, totals, threshold), totals)
    order = range(len(sums)) if forest.ties == "first" else reversed(range(len(sums)))
    ranked = sorted(order, key=lambda i: -remainders[i])
    return Outputs(circuit.named(argmax(circuit, {i: sums[i] for i in ranked}), "answer"), totals)


def _grouped_totals(
    circuit: Circuit, forest: Forest, sample: Net, quick: bool, pipelined: bool
) -> list[Net]:
    ask, trees = _asking(circuit, forest, sample), {tree.number: tree for tree in forest.trees}
    classes = [f"class{i}" for i in range(len(forest.classes))] or ["score"]
    results: dict[int, list[Net]] = {}

    def result(group: Group, names: list[str]) -> list[Net]:
        own = tuple(map(trees.__getitem__, group.trees))
        own_forest = replace(forest, trees=own, intercepts=group.intercepts, groups=())
        reduced, factor = without_common_factor(from_zero(own_forest))
        stems = classes if len(own) > 1 else [f"{name}_total" for name in classes]
        terms = _terms(circuit, reduced, ask, stems, pipelined)
        circuit.part = "sums"
        totals = []
        for at, name in enumerate(names):
            if _share_no_bit(reduced, at):
                summed = circuit.named(circuit.bitwise(Op.OR, 0, *terms[at]), f"{name}_total")
            else:
                summed = total(circuit, terms[at], name, quick)
            summed = product(circuit, summed, circuit.net(factor))
            summed = circuit.add(summed, reduced.intercepts[at])
            inner = [results[number][at] for number in group.groups]
            totals.append(signed_total(circuit, [summed, *inner], f"{name}_groups"))
        for number, step in enumerate(group.steps):
            stems = [f"{name}_step{number}" for name in names]
            totals = list(map(circuit.named, step_logic(circuit, step, totals, stems), stems))
        return totals

    for group in forest.groups:
        results[group.number] = result(group, [f"group{group.number}_{name}" for name in classes])
    return result(forest.top_level, classes)


def _share_no_bit(forest: Forest, place: int) -> bool:
    """Whether the trees' scores add up with no carry, as the bits of a table's index do."""
    masks = [reduce(or_, (scores[place] for scores in tree.outcomes())) for tree in forest.trees]
    return sum(masks) == reduce(or_, masks, 0)


def _answer(circuit: Circuit, forest: Forest, totals: list[Net], threshold: Net | None) -> Net:
    circuit.part = "argmax"
    if not forest.classes:
        return totals[0]
    if threshold or forest.threshold:
        lead = circuit.subtract(totals[1], totals[0])
        answer = second_wins(circuit, forest, lead, threshold or forest.threshold or 0)
    else:
        answer = winner(circuit, totals, forest.ties)
    return circuit.named(answer, "answer")


def _asking(circuit: Circuit, forest: Forest, sample: Net) -> Ask:
    circuit.part = "comparators"
    return comparators(circuit, sample, forest).__getitem__


def _terms(
    circuit: Circuit, forest: Forest, ask: Ask, names: list[str], pipelined: bool
) -> list[list[Net]]:
    """For each total, a score from each tree."""
    circuit.part = "trees"
    by_tree = [tree_scores(circuit, tree, ask, names, pipelined) for tree in forest.trees]
    return [[scores[i] for scores in by_tree] for i in range(len(names))]


def _restored(circuit: Circuit, reduced: Net, factor: int, intercept: int) -> Net:
    return circuit.add(circuit.multiply(reduced, factor), intercept)
