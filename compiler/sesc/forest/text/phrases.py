"""The questions and the scores within a tree's sentences."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from lark import Token

from sesc.diagnostics import SescError, did_you_mean
from sesc.forest.ir import Feature, Label, Leaf, Question
from sesc.forest.ranges import union
from sesc.forest.text.features import category_codes
from sesc.forest.text.words import Words, spell_label, spell_name

# A question about a bit stands for ranges, twice as many for each bit further from the top.
MOST_ASKED_BITS = 10


class PhraseReader:
    def __init__(self, features: Sequence[Feature], classes: Sequence[Label], scale: float) -> None:
        self.features = features
        self._feature_numbers = {feature.name: i for i, feature in enumerate(features)}
        self._classes = {spell_label(label): i for i, label in enumerate(classes)}
        self._scale = scale
        self._codes = [f.categories and category_codes(f.categories) for f in features]

    def scores(self, words: Words, pairs: Iterable[Sequence[Any]]) -> tuple[int, ...]:
        """A score for every class, from (score, label) pairs."""
        given: dict[int, int] = {}
        for score, label in pairs:
            index = self.class_index(words, label, score)
            if index in given:
                message = "this class already has a score here"
                raise words.error(message, label or score, code="forest-says-twice")
            given[index] = words.whole(score)
        return tuple([given.get(index, 0) for index in range(len(self._classes) or 1)])

    def vote(self, words: Words, label: str) -> Leaf:
        if self._scale != int(self._scale):
            message = "one vote is not a whole number of this forest's steps"
            raise words.error(message, label, "give a score", code="forest-number-not-whole")
        return Leaf(self.scores(words, [(str(int(self._scale)), label)]))

    def question(self, words: Words, clause: Any) -> Question:
        if clause.data == "bit":
            return self._bit_question(words, *clause.children)
        name, *cases = clause.children
        feature = self.feature(words, name)
        kind, categories = self.features[feature].type, self.features[feature].categories
        if categories:
            codes = [self._code(words, name, feature, case) for case in cases]
            return Question.among(feature, categories, codes)
        ranges = []
        for case in cases:
            if isinstance(case, Token):
                if case.type == "MISSING":
                    continue
                message = f"{name} is a number, and has no categories"
                raise words.error(message, case, code="question-misfits-input")
            first, last = case.children[0], case.children[-1] or case.children[0]
            if float(first) > float(last):
                message = f"this range runs backwards, from {first} to {last}"
                raise words.error(message, first, code="question-range-backwards")
            low = -math.inf if case.data == "at_most" else words.bound(first, kind, upper=False)
            high = math.inf if case.data == "at_least" else words.bound(last, kind, upper=True)
            ranges.append((low, high))
        missing = any(isinstance(case, Token) for case in cases)
        return Question(feature, union(ranges, after=float), missing)

    def _code(self, words: Words, name: str, feature: int, case: Any) -> int:
        if not isinstance(case, Token):
            if case.data != "range" or case.children[1]:
                raise _not_ordered(words, name, case.children[0])
            case = case.children[0]
        codes = self._codes[feature] or {}
        if words.category(case) not in codes:
            spelt = (spell_label(value) for value in codes if isinstance(value, Label))
            message, hint = f"{name} has no category {case}", did_you_mean(case, spelt)
            raise words.error(message, case, hint, code="question-misfits-input")
        return codes[words.category(case)]

    def _bit_question(self, words: Words, number: str, name: str) -> Question:
        feature, bit = self.feature(words, name), words.whole(number)
        kind = self.features[feature].type
        if kind.signed or kind.fraction:
            message = f"only a uintN input has bits to ask about, and this is {kind}"
            raise words.error(message, name, code="question-misfits-input")
        lowest = max(kind.width - MOST_ASKED_BITS, 0)
        if not lowest <= bit < kind.width:
            message = f"the bit must be from {lowest} to {kind.width - 1}"
            raise words.error(message, number, code="question-misfits-input")
        return Question.bit_is_set(feature, kind, bit)

    def feature(self, words: Words, word: str) -> int:
        name = words.name(word)
        if name not in self._feature_numbers:
            hint = did_you_mean(name, self._feature_numbers)
            message = f"the forest reads no input called {spell_name(name)}"
            raise words.error(message, word, hint, code="unknown-forest-input")
        return self._feature_numbers[name]

    def class_index(self, words: Words, label: str | None, score: str) -> int:
        if not label:
            if self._classes:
                example = f"write: {score} for {next(iter(self._classes))}"
                raise words.error(
                    "this score names no class", score, example, code="unknown-forest-class"
                )
            return 0
        index = self._classes.get(label)
        if index is None:
            index = self._classes.get(spell_label(words.label(label)))
        if index is None:
            hint = did_you_mean(label, self._classes)
            raise words.error(
                f"the forest has no class {label}", label, hint, code="unknown-forest-class"
            )
        return index


def _not_ordered(words: Words, name: str, number: str) -> SescError:
    message = f"{name} has categories, which have no order"
    return words.error(message, number, "list them, with 'or'", code="question-misfits-input")
