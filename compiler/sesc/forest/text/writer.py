"""A forest as sentences."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby

import numpy as np

from sesc.diagnostics import listed
from sesc.forest.ir import (
    Calibration,
    Feature,
    Forest,
    Leaf,
    NodeTable,
    Question,
    Split,
    Timing,
    Tree,
)
from sesc.forest.links import threshold_probability
from sesc.forest.text.features import category_words, spell_declaration
from sesc.forest.text.groups import spell_group
from sesc.forest.text.phrases import MOST_ASKED_BITS
from sesc.forest.text.precision import spell_precision
from sesc.forest.text.tree_reader import MOST_TABLE_QUESTIONS
from sesc.forest.text.words import (
    long_list,
    spell_each,
    spell_label,
    spell_name,
    spell_number,
    spell_numbers,
)
from sesc.forest.types import FLOAT32


def forest_text(forest: Forest) -> str:
    writer = _Writer(forest)
    paragraphs = [writer.heading(), *writer.groups(), *map(writer.tree, forest.trees)]
    if forest.blocks:
        paragraphs.append(spell_precision(forest))
    return "\n".join("".join([f"{line}!\n" for line in lines]) for lines in paragraphs)


def spell_question(question: Question, features: Sequence[Feature]) -> str:
    feature = features[question.feature]
    if (limit := question.limit) is not None and not feature.categories:
        said = f"{spell_name(feature.name)} is at most {spell_number(limit, feature.type)}"
        return f"{said} or missing" if question.missing else said
    bit = question.tested_bit(feature.type)
    if bit is not None and bit >= feature.type.width - MOST_ASKED_BITS:
        return f"bit {bit} of {spell_name(feature.name)} is set"
    if feature.categories:
        spelt = category_words(feature.categories)
        chosen = [spelt[code] for code in question.codes(feature.categories)]
        return f"{spell_name(feature.name)} is {listed(chosen, 'or')}"
    cases = []
    for low, high in question.ranges:
        if low == -math.inf:
            cases.append(f"at most {spell_number(high, feature.type)}")
        elif high == math.inf:
            cases.append(f"at least {spell_number(low, feature.type)}")
        else:
            ends = dict.fromkeys(spell_number(end, feature.type) for end in (low, high))
            cases.append(" to ".join(ends))
    if question.missing:
        cases.append("missing")
    return f"{spell_name(feature.name)} is {listed(cases, 'or')}"


class _Writer:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self.labels = [spell_label(label) for label in forest.classes]
        self.suffixes = [f" for {label}" for label in self.labels] or [""]
        self.names = [spell_name(feature.name) for feature in forest.features]
        self.narrow = np.array([feature.type == FLOAT32 for feature in forest.features])
        self.coded = np.array([bool(feature.categories) for feature in forest.features])
        self.questions: dict[Question, str] = {}
        self.outcomes: dict[Leaf, str] = {}

    def heading(self) -> Iterator[str]:
        forest, name = self.forest, self.forest.name
        yield f"{name} is a forest"
        for declaration, group in groupby(forest.features, spell_declaration):
            yield f"{name} reads {long_list([spell_name(f.name) for f in group])} as {declaration}"
        if forest.absent != Forest.absent:
            yield f"{name} takes absent cells as {forest.absent}"
        yield from self._choice() if forest.classes else self._estimate()
        if forest.scale != 1:
            yield f"{name} counts scores in steps of {_step(forest.scale)}"
        if any(forest.intercepts):
            yield f"{name} starts from {self._scores(forest.intercepts)}"
        if forest.timing != Timing():
            decide, report, collect = (Decimal(t.numerator) / t.denominator for t in forest.timing)
            yield f"{name} takes {decide} to decide, {report} to report and {collect} to collect"
        if forest.room != Forest.room:
            yield f"{name} has room for {forest.room} samples"
        yield f"{name} has {len(forest.trees)} tree{'s' * (len(forest.trees) != 1)}"

    def _choice(self) -> Iterator[str]:
        forest, name = self.forest, self.forest.name
        yield f"{name} chooses among {long_list(self.labels)}"
        yield f"{name} gives ties to the {forest.ties} class"
        if forest.link:
            yield f"{name} gives probabilities by {forest.link}"
        if forest.calibration:
            yield f"{name} calibrates its {_calibration(forest.calibration)}"
        if forest.threshold is not None:
            remark = ""
            if forest.link:
                chance = threshold_probability(forest)
                remark = f"// The threshold is the lead in score at a probability of {chance:.4g}\n"
            yield f"{remark}{name} has a threshold of {forest.threshold}"

    def _estimate(self) -> Iterator[str]:
        name, link, tolerance = self.forest.name, self.forest.link, self.forest.tolerance
        bound = "" if tolerance is None else f", to within {spell_number(tolerance)}"
        yield f"{name} estimates {f'the {link} of ' if link else ''}a number{bound}"

    def groups(self) -> Iterator[list[str]]:
        for group in self.forest.groups:
            start = self._scores(group.intercepts) if any(group.intercepts) else None
            yield [spell_group(group, self.labels, start)]

    def tree(self, tree: Tree) -> Iterator[str]:
        if table := self._table(tree):
            yield table
            return
        if isinstance(tree.nodes, NodeTable) and (lines := self._plain(tree.number, tree.nodes)):
            yield from lines
            return
        # The text always starts a tree at node 0.
        swapped = {tree.root: 0, 0: tree.root}
        for number, node in tree.nodes.items():
            if isinstance(node, Split):
                question, yes, no = node
                if self._never(question):
                    question, yes, no = Question.at_most(question.feature, math.inf, True), no, yes
                said = (
                    f"asks whether {self._question(question)}, "
                    f"then goes to {swapped.get(yes, yes)}, else to {swapped.get(no, no)}"
                )
            else:
                said = self.outcomes.get(node) or self.outcomes.setdefault(node, self._leaf(node))
            yield f"In tree {tree.number}, node {swapped.get(number, number)} {said}"

    def _plain(self, tree: int, table: NodeTable) -> list[str] | None:
        """The same lines straight from the arrays, if the only questions are thresholds."""
        splits, parts = table.part < 0, table.used_parts()
        features = table.feature[splits]
        if table.numbers[0] or self.coded[features].any():
            return None
        leaves = [part for part in parts if isinstance(part, Leaf)]
        if len(leaves) < len(parts):
            return None
        for leaf in set(leaves).difference(self.outcomes):
            self.outcomes[leaf] = self._leaf(leaf)
        said = dict(
            zip(
                dict.fromkeys(table.part[~splits].tolist()),
                map(self.outcomes.get, leaves),
                strict=True,
            )
        )
        arrays = (
            features,
            table.missing[splits],
            *(table.numbers[x[splits]] for x in (table.yes, table.no)),
        )
        asks = (
            f"asks whether {self.names[feature]} is at most {limit}{' or missing' * missing}, "
            f"then goes to {yes}, else to {no}"
            for limit, feature, missing, yes, no in zip(
                spell_each(table.limit[splits], self.narrow[features]),
                *(array.tolist() for array in arrays),
                strict=True,
            )
        )
        return [
            f"In tree {tree}, node {number} {next(asks) if part < 0 else said[part]}"
            for number, part in zip(table.numbers.tolist(), table.part.tolist(), strict=True)
        ]

    def _table(self, tree: Tree) -> str | None:
        """One sentence for a tree that asks the same questions on every path."""
        level = [tree.nodes[tree.root]]
        questions = []
        while splits := [node for node in level if isinstance(node, Split)]:
            questions.append(splits[0].question)
            same = len(splits) == len(level) and all(s.question == questions[-1] for s in splits)
            if not same or self._never(questions[-1]) or len(questions) > MOST_TABLE_QUESTIONS:
                return None
            level = [tree.nodes[child] for split in splits for child in (split.yes, split.no)]
        if len(questions) < 2:
            return None
        rows = [leaf.scores for leaf in level if isinstance(leaf, Leaf)]
        columns = list(zip(zip(*rows, strict=True), self.suffixes, strict=True))
        scored = [
            spell_numbers(map(str, column)) + suffix
            for column, suffix in [pair for pair in columns if any(pair[0])] or columns[:1]
        ]
        asked = [f"whether {self._question(question)}" for question in questions]
        return f"Tree {tree.number} asks {long_list(asked)},\n  then scores " + ",\n    ".join(
            scored
        )

    def _never(self, question: Question) -> bool:
        """No sentence asks a question that has no case."""
        categories = self.forest.features[question.feature].categories
        return not (
            question.codes(categories) if categories else question.ranges or question.missing
        )

    def _question(self, question: Question) -> str:
        said = self.questions.get(question)
        if said is None:
            said = self.questions[question] = spell_question(question, self.forest.features)
        return said

    def _leaf(self, leaf: Leaf) -> str:
        if self.labels and [score for score in leaf.scores if score] == [self.forest.scale]:
            return f"votes {self.labels[leaf.scores.index(int(self.forest.scale))]}"
        return f"scores {self._scores(leaf.scores)}"

    def _scores(self, scores: Sequence[int]) -> str:
        pairs = zip(scores, self.suffixes, strict=True)
        return listed([f"{score}{suffix}" for score, suffix in pairs if score]) or "nothing"


def _calibration(calibration: Calibration) -> str:
    of, slope, offset, points, clip = calibration
    if points:
        xs, ys = (spell_numbers(map(spell_number, each)) for each in zip(*points, strict=True))
        how = f"from {xs}\n  to {ys}"
    elif of == "probabilities":
        how = f"by a power of {spell_number(slope)}"
    else:
        how = f"by a sigmoid of slope {spell_number(slope)} and offset {spell_number(offset)}"
    return f"{of} {how},\n  clipped at {spell_number(clip)}" if clip else f"{of} {how}"


def _step(scale: float) -> str:
    if scale == int(scale):
        return f"1/{int(scale)}"
    step, inverse = spell_number(1 / scale), f"1/{spell_number(scale)}"
    return step if 1 / float(step) == scale and len(step) < len(inverse) else inverse
