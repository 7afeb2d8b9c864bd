"""Shrinks a forest model, and says what that changed."""

from dataclasses import replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from sesc.diagnostics import SescError, UsageError, listed
from sesc.forest.groups import refuse_groups
from sesc.forest.ir import Forest, Label
from sesc.forest.links import estimates, probabilities
from sesc.forest.model import ForestModel
from sesc.forest.predict import Predictor, answers_from
from sesc.forest.shrinking import measures
from sesc.forest.shrinking.coarse import score_bits
from sesc.forest.shrinking.labels import Share, keeping_labels
from sesc.forest.training.metrics import Array, leads, rms, threshold_for
from sesc.forest.training.problem import check_rate, positive_class
from sesc.forest.training.working_point import with_lead_above
from sesc.forest.types import Floats
from sesc.network.base_model import Model
from sesc.tables.files import TableSource
from sesc.tables.labels import Labels
from sesc.tables.options import AS_FOUND, TableOptions
from sesc.tables.training_set import ColumnOrValues, read_truth

Keep = Literal["labels", "auc", "recall", "error"]

_MOST_ROWS_LISTED = 10


class ShrinkResult(NamedTuple):
    """The new model, the rows (from 0) whose label it changes, and the trials on rows held back.

    Only a search that keeps labels makes such trials.
    """

    model: ForestModel
    changed_rows: list[int]
    held_back: Share | None
    report: str


def shrink(
    model: Model,
    data: TableSource,
    *,
    keep: Keep = "labels",
    label: ColumnOrValues | None = None,
    fpr: float | None = None,
    positive: Label | None = None,
    allow: float = 0.0,
    bits: int = 1,
    seed: int = 0,
    table: TableOptions = AS_FOUND,
) -> ShrinkResult:
    """The cheapest scores, of `bits` or more, that keep something on a file, a frame or an array.

    Of the model's own labels, the share `allow` of each class's may change. The other measures
    need the true `label`, a column or a value for each row, and may worsen by the share `allow`.
    """
    if not isinstance(model, ForestModel):
        message = f"only a forest can be shrunk, and {model.name} is not one"
        raise SescError(message, code="nothing-to-shrink")
    refuse_groups(model.forest, "shrink")
    _check_options(model, keep, label is not None, fpr, positive, allow, bits)
    named = (label,) if isinstance(label, str) else ()
    rows, _ = model.samples(data, table._replace(ignore=(*table.ignore, *named)), answered=False)
    if not len(rows):
        raise SescError(f"there are no rows on which to keep the {keep}", code="nothing-to-shrink")
    forest, held_back = model.forest, None
    lines: list[str] = []
    if keep == "labels" or label is None:
        small, held_back = keeping_labels(forest, rows, allow, bits, seed) or (None, None)
    else:
        truth = read_truth(data, label, model.classes, model.feature_names, table)
        small, lines = _keeping_measure(forest, rows, truth, keep, fpr, positive, allow, bits)
    if small is None:
        report = f"unchanged: no narrower scores were found that keep the {keep}"
        return ShrinkResult(model, [], None, report)
    changed, changes = _changes(forest, small, rows)
    sizes = zip(_sizes(forest).items(), _sizes(small).values(), strict=True)
    head = ", ".join(f"{what} {before:,} to {after:,}" for (what, before), after in sizes)
    lines = [head, *lines, *changes[:1], *_forecast(held_back), *changes[1:]]
    return ShrinkResult(ForestModel(small), changed, held_back, "\n  ".join(lines))


def _check_options(
    model: ForestModel,
    keep: Keep,
    labelled: bool,
    fpr: float | None,
    positive: Label | None,
    allow: float,
    bits: int,
) -> None:
    for wrong, message in (
        (keep not in get_args(Keep), f"keep is one of {listed(map(repr, get_args(Keep)), 'or')}"),
        (not 0 <= allow < 1, "--allow must be a share from 0 up to 1, such as 0.001 or 0.1%"),
        (bits < 1, "--bits must be 1 or more"),
        (keep != "labels" and not labelled, f"--keep-{keep} needs --label, for the true labels"),
        (keep == "recall" and fpr is None, "--keep-recall needs --fpr, for the rate"),
    ):
        if wrong:
            raise UsageError(message, code="bad-option-value")
    if keep != "recall" and (fpr is not None or positive is not None):
        message = "--fpr and --positive apply only with --keep-recall"
        raise UsageError(message, code="option-not-applicable")
    if fpr is not None:
        check_rate(fpr)
    if bool(model.classes) == (keep == "error"):
        what = "chooses among classes" if model.classes else "estimates a number"
        hint = "use --keep-labels, --keep-auc or --keep-recall" if model.classes else None
        message = f"{model.name} {what}, so it has no {keep} to keep"
        raise SescError(message, hint=hint or "use --keep-error", code="nothing-to-shrink")


def _keeping_measure(
    forest: Forest,
    rows: Floats,
    truth: Array,
    keep: Keep,
    fpr: float | None,
    positive: Label | None,
    allow: float,
    bits: int,
) -> tuple[Forest | None, list[str]]:
    if len(truth) != len(rows):
        message = f"there are {len(truth):,} labels for {len(rows):,} rows"
        raise UsageError(message, code="bad-option-value")
    if forest.classes and len(np.unique(truth)) < 2:
        message = f"every row has the same true label, so there is no {keep} to keep"
        raise SescError(message, code="nothing-to-shrink")
    if fpr is None:
        measure = (measures.auc_measure if forest.classes else measures.error_measure)(truth)
    else:
        found = positive_class(Labels(forest.classes, truth), positive)
        measure = measures.recall_measure(truth, found, fpr)
    small = measures.keeping_measure(forest, rows, truth, measure, allow, bits)
    if small is None:
        return None, []
    totals = Predictor(small).totals(rows)
    linked = replace(forest, link=small.link)
    before, after = measure.of(linked, Predictor(forest).totals(rows)), measure.of(small, totals)
    mean = "mean " * (len(before) > 1)
    lines = [f"{mean}{measure.name}: {np.mean(before):.4g} to {np.mean(after):.4g} (in-sample)"]
    if fpr is not None:
        negatives = leads(totals[truth != found], found)
        small = with_lead_above(
            small, found, threshold_for(negatives, np.ones(len(negatives)), fpr)
        )
        lines.append(f"{forest.classes[found]!r} is positive; the threshold is now at that rate")
    return small, lines


def _changes(forest: Forest, small: Forest, rows: Floats) -> tuple[list[int], list[str]]:
    """The rows whose label changed, and what to say of the answers."""
    before, after = Predictor(forest).totals(rows), Predictor(small).totals(rows)
    if not forest.classes:
        moves = estimates(small, after[:, 0]) - estimates(forest, before[:, 0])
        typical, most = rms(moves, np.ones(len(rows))), np.abs(moves).max()
        return [], [f"estimates moved by {typical:.3g} (RMS), and by {most:.3g} at most"]
    labels = answers_from(forest, before)
    changed = np.flatnonzero(labels != answers_from(small, after))
    numbers = [str(row + 1) for row in changed[:_MOST_ROWS_LISTED]]
    numbers += ["others"] * (len(changed) > len(numbers))
    lines = [
        f"labels changed: {len(changed):,} of the {len(rows):,} rows given (in-sample)"
        + f": row {listed(numbers)}" * bool(numbers)
    ]
    if len(changed):
        sizes = np.bincount(labels)
        lost = np.bincount(labels[changed], minlength=len(sizes))
        worst = int((lost / sizes.clip(1)).argmax())
        said = f"{forest.classes[worst]!r}, with {lost[worst]:,} of {sizes[worst]:,}"
        lines.append(f"the class that lost the greatest share is {said}")
    if small.link:
        moves = np.abs(probabilities(small, after) - probabilities(forest, before)).max(axis=1)
        lines.append(f"probabilities moved by {moves.mean():.2g}, and by {moves.max():.2g} at most")
    return changed.tolist(), lines


def _forecast(held_back: Share | None) -> list[str]:
    if held_back is None:
        return []
    low, high = held_back.interval()
    return [
        f"on unseen rows, expect {held_back.changed / held_back.rows:.2%} to change "
        f"(95% interval {low:.2%} to {high:.2%}), as {held_back.changed:,} of {held_back.rows:,} "
        "rows did when held back"
    ]


def _sizes(forest: Forest) -> dict[str, int]:
    return {
        "score bits": score_bits(forest),
        "nodes": sum(len(tree.nodes) for tree in forest.trees),
        "comparators": len(forest.questions()),
    }
