"""Random forests with groups, and their totals worked out in Python's own whole numbers."""

import random
from dataclasses import replace

from sesc.forest.ir import Group, Split
from sesc.forest.steps import Curve, LessGreatest, Rest, Shares, Vote
from tests.forest.hardware.forests import random_forest

TYPES = ["uint3", "float32", "int4"]


def grouped_forest(seed, classes, most=1000, kinds="vlsrcc", trees=7, **facts):
    """Three groups, of which the last holds the first, and a tree that is in none."""
    rng, outputs = random.Random(seed), max(classes, 1)
    forest = random_forest(seed, TYPES, classes, trees, splits=4, most=most, **facts)

    def curve():
        starts = sorted({rng.randint(-2 * most, 2 * most) for _ in range(rng.randint(1, 7))})
        starts = sorted({*starts, starts[0] + 1})
        rows = [
            tuple(rng.randint(-most, most) * (rng.random() < 0.8) for _ in starts)
            for _ in range(rng.randint(1, 4))
        ]
        place = rng.choice([None, *range(classes)])
        return Curve(place, tuple(starts), tuple(rows))

    makers = {
        "v": lambda: Vote(rng.randint(1, min(most, 1 << 50)), rng.choice(["first", "last"])),
        "l": LessGreatest,
        "s": lambda: Shares(rng.randint(1, min(9 * most, 1 << 50))),
        "r": lambda: Rest(rng.randint(0, min(most, 1 << 50))),
        "c": curve,
    }

    def group(number, trees, groups):
        steps = tuple(makers[kind]() for kind in rng.choices(kinds, k=rng.randint(0, 3)))
        starts = tuple(rng.randint(-most, most) for _ in range(outputs))
        return Group(number, trees, groups, starts, steps)

    held = group(1, (0, 3), ()), group(2, (1, 2, 4), ()), group(5, tuple(range(6, trees)), (1,))
    return replace(forest, groups=held)


def after(step, totals):
    if isinstance(step, Vote):
        best = [at for at, total in enumerate(totals) if total == max(totals)]
        return [step.weight * (at == best[-(step.ties == "last")]) for at in range(len(totals))]
    if isinstance(step, LessGreatest):
        return [total - max(totals) for total in totals]
    if isinstance(step, Shares):
        parts = [max(total, 0) if max(totals) > 0 else 1 for total in totals]
        return [part * step.whole // sum(parts) for part in parts]
    if isinstance(step, Rest):
        return [step.whole - sum(totals[1:]), *totals[1:]]
    return [on_curve(step, x) if step.place in (None, at) else x for at, x in enumerate(totals)]


def on_curve(curve, x):
    starts = [*curve.starts, curve.starts[-1] + 1]
    x = min(max(x, starts[0]), starts[-2])
    piece = max(at for at, start in enumerate(starts) if start <= x)
    unit = 1
    while unit < starts[piece + 1] - starts[piece]:
        unit *= 2
    value = 0
    for row in reversed(curve.terms):
        value = row[piece] + value * (x - starts[piece]) // unit
    return value


def totals_by_hand(forest, row):
    scores = {}
    for tree in forest.trees:
        node = tree.nodes[tree.root]
        while isinstance(node, Split):
            feature, ranges, missing = node.question
            x = row[feature]
            yes = missing if x != x else any(low <= x <= high for low, high in ranges)
            node = tree.nodes[node.yes if yes else node.no]
        scores["tree", tree.number] = node.scores
    for group in forest.groups:
        held = [scores.pop(("tree", n)) for n in group.trees]
        held += [scores.pop(("group", n)) for n in group.groups]
        totals = [*map(sum, zip(group.intercepts, *held, strict=True))]
        for step in group.steps:
            totals = after(step, totals)
        scores["group", group.number] = totals
    return [*map(sum, zip(forest.intercepts, *scores.values(), strict=True))]
