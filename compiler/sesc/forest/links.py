"""What a forest's totals stand for: probabilities, or a regressor's number."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sesc.diagnostics import SescError, UsageError
from sesc.forest.ir import Calibration, Forest, Link
from sesc.forest.predict import Integers, Predictor
from sesc.forest.types import Floats
from sesc.ir.inspection import compiler_pass

# Whether the second of two classes wins, given both probabilities and its lead. It never goes
# back to False as the lead grows.
Rule = Callable[[Sequence[float], float], bool]

_TINY = float(np.finfo(float).tiny)


def estimates(forest: Forest, totals: Integers) -> Floats:
    """A regressor's answer for each total."""
    return unlinked(forest.link, totals / float(forest.scale))


def unlinked(link: Link | None, sums: Floats) -> Floats:
    """The answers, or each row's probabilities, that sums in the model's own units stand for."""
    with np.errstate(over="ignore"):
        match link:
            case "log":
                return np.exp(sums)
            case "log1p":
                return np.expm1(sums)
            case "logit" | "sigmoid":
                return sigmoid(sums)
            case "sqrt":
                return sums * np.abs(sums)
            case "inverse softplus":
                return np.logaddexp(0, sums)
            case "shares":
                return _shares(sums.clip(0))
            case "softmax":
                return _shares(np.exp(sums - sums.max(axis=1, keepdims=True)))
            case "sigmoid shares":
                return unlinked("softmax", -np.logaddexp(0, -sums))
    return sums


def sigmoid(x: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-x)))


def probabilities(forest: Forest, totals: Integers | Floats) -> Floats:
    """Each row's probability for each class."""
    sums = totals / float(forest.scale)
    plain = unlinked(class_link(forest), sums)
    return calibrated(forest.calibration, plain, sums) if forest.calibration else plain


def calibrated(calibration: Calibration, plain: Floats, sums: Floats) -> Floats:
    of, slope, offset, points, clip = calibration
    held = plain.clip(max(clip, _TINY), 1 - clip)
    if of == "probabilities":
        return unlinked("softmax", slope * np.log(held))
    x = {
        "probability": plain[:, 1],
        "logit": np.log(held[:, 1]) - np.log(held[:, 0]),
        "lead": sums[:, 1] - sums[:, 0],
    }[of]
    xs, ys = np.array(points).reshape(-1, 2).T
    second = np.interp(x, xs, ys) if points else sigmoid(slope * x + offset)
    return np.column_stack([1 - second, second])


def class_link(forest: Forest) -> Link:
    """The stated link or, if each leaf shares out one vote, the shares of the votes."""
    if not forest.classes:
        raise UsageError(
            f"{forest.name} estimates a number, so it has no probabilities",
            code="no-probabilities",
        )
    if forest.link:
        return forest.link
    slack = len(forest.classes) // 2 if forest.scale > 1 else 0
    leaves = (scores for tree in forest.trees for scores in tree.outcomes())
    votes = all(min(s) >= 0 and abs(sum(s) - forest.scale) <= slack for s in leaves)
    if forest.groups or not votes or min(forest.intercepts) < 0:
        raise SescError(
            f"{forest.name} does not say how its scores become probabilities",
            hint=f"add a sentence such as: {forest.name} gives probabilities by softmax!",
            code="no-probabilities",
        )
    return "shares"


def threshold_at(forest: Forest, probability: float) -> Forest:
    """The forest that chooses its second class when that has at least this probability."""
    if len(forest.classes) != 2:
        raise UsageError("a threshold applies only to two classes", code="option-not-applicable")
    if not 0 <= probability <= 1:
        raise UsageError("a threshold is a probability, from 0 to 1", code="bad-option-value")
    forest = replace(forest, link=class_link(forest))
    return threshold_by(forest, lambda chances, _: chances[1] >= probability)


@compiler_pass
def threshold_by(forest: Forest, rule: Rule) -> Forest:
    """The forest whose threshold is the least lead at which the rule chooses the second class."""
    least, most, whole = _leads(forest)

    def chooses(lead: int) -> bool:
        return rule(_at(forest, lead, whole) if forest.link else [], lead / forest.scale)

    first = bisect_left(range(least, most + 1), True, key=chooses)
    return replace(forest, threshold=least + first, ties="last")


def threshold_probability(forest: Forest) -> float:
    """The second class's probability where it leads by the threshold."""
    return _at(forest, forest.threshold or 0, _leads(forest)[2])[1]


def _leads(forest: Forest) -> tuple[int, int, int]:
    """The least and the most that the second class can lead by, and the sum of both totals."""
    if forest.groups:
        low, high = forest.total_range()
        any_row = np.zeros((1, len(forest.features)))
        return low - high, high - low, int(Predictor(forest).totals(any_row).sum())
    first, second = forest.intercepts
    least = most = second - first
    whole = first + second
    for tree in forest.trees:
        outcomes = tree.outcomes()
        least += min(b - a for a, b in outcomes)
        most += max(b - a for a, b in outcomes)
        whole += sum(outcomes[0])
    return least, most, whole


def _at(forest: Forest, lead: int, whole: int) -> list[float]:
    shared = class_link(forest) == "shares"
    totals = [(whole - lead) / 2, (whole + lead) / 2] if shared else [0, lead]
    return list(probabilities(forest, np.array([totals], float))[0].tolist())


def _shares(weights: Floats) -> Floats:
    sums = weights.sum(axis=1, keepdims=True)
    return np.asarray(np.where(sums > 0, weights, 1) / np.where(sums > 0, sums, weights.shape[1]))
