"""Reads what a forest's sentences say about it, other than its trees."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

from sesc.diagnostics import Related, SescError, listed
from sesc.forest.groups import greatest_number
from sesc.forest.ir import MOST_SCORE, Calibration, Feature, Forest, Label, Timing, Tree
from sesc.forest.text.features import read_declaration
from sesc.forest.text.groups import read_groups
from sesc.forest.text.node_lines import NodeLines
from sesc.forest.text.phrases import PhraseReader
from sesc.forest.text.precision import read_blocks, read_moves
from sesc.forest.text.tree_reader import TreeReader
from sesc.forest.text.words import Words
from sesc.syntax.parser import parse_sentence
from sesc.syntax.sentences import Sentence

_MOST_ROOM = 4096
# The sentences that suit only a classifier, and the most classes that it may have for each.
_FOR_CLASSIFIERS = {"link": math.inf, "threshold": 2, "calibration": math.inf}


class ForestReader:
    def __init__(self, name: str, declaration: Sentence) -> None:
        self.name = name
        self.declaration = declaration
        self.tree_sentences: list[Sentence] = []
        self.group_sentences: list[Sentence] = []
        self.runs: list[slice] = []  # of its node lines
        self.features: dict[str, Feature] = {}
        self.said: dict[str, tuple[Words, list[Any]]] = {}
        self.repeated: dict[str, list[tuple[Words, list[Any]]]] = {"block": [], "moves": []}

    def read(self, sentence: Sentence) -> None:
        parsed = parse_sentence("forest", sentence)
        words, parts, topic = Words(sentence), parsed.children[1:], str(parsed.data)
        if topic == "reads":
            self._read_features(words, *parts)
            return
        if topic in self.repeated:
            self.repeated[topic].append((words, parts))
            return
        for rival in ("classes", "estimates") if topic in ("classes", "estimates") else (topic,):
            if rival in self.said:
                before = self.said[rival][0].sentence.span
                raise SescError(
                    f"line {before.place.line} has already said this",
                    sentence.span,
                    code="forest-says-twice",
                    related=[Related("it is first said here", before)],
                )
        self.said[topic] = (words, parts)

    def finish(self, lines: NodeLines) -> Forest:
        if not self.features:
            raise self._lacks("inputs", "reads x and y as float32")
        if not self.said.keys() & {"classes", "estimates"}:
            raise self._lacks("answer", 'chooses among "yes" and "no"')
        features, classes, scale = tuple(self.features.values()), self._classes(), self._scale()
        phrases = PhraseReader(features, classes, scale)
        trees = TreeReader(phrases).read(self.tree_sentences, lines, self.runs)
        self._check_size(trees)
        intercepts = (0,) * (len(classes) or 1)
        if "intercepts" in self.said:
            words, (scores,) = self.said["intercepts"]
            intercepts = phrases.scores(words, [score.children for score in scores.children])
        blocks = read_blocks(self.repeated["block"], phrases)
        forest = Forest(
            self.name,
            features,
            classes,
            trees,
            intercepts,
            scale,
            self._word("ties") or Forest.ties,
            timing=self._timing(),
            room=self._room(),
            absent=self._word("absent") or Forest.absent,
            groups=read_groups(self.group_sentences, phrases, trees),
            blocks=blocks,
            moves=read_moves(self.repeated["moves"], phrases, blocks),
        )
        forest = self._with_meaning(forest)
        if greatest_number(forest) + abs(forest.threshold or 0) >= MOST_SCORE:
            raise SescError(
                "the scores can add up to 2^61 or more",
                self.declaration.span,
                code="scores-too-large",
            )
        return forest

    def _lacks(self, what: str, example: str | None) -> SescError:
        hint = example and f"add a sentence such as: {self.name} {example}!"
        message = f"{self.name} has no {what}"
        return SescError(message, self.declaration.span, hint, code="forest-incomplete")

    def _word(self, topic: str) -> Any:
        """The word that a sentence chooses, if it is there."""
        word = self.said[topic][1][0] if topic in self.said else None
        return word and " ".join(word.lower().split())

    def _read_features(self, words: Words, names: Any, declaration: Any) -> None:
        feature = read_declaration(words, declaration)
        for token in names.children:
            name = words.name(token)
            if name in self.features:
                message = f"{self.name} already reads {token}"
                raise words.error(message, token, code="forest-says-twice")
            self.features[name] = feature._replace(name=name)

    def _check_size(self, trees: tuple[Tree, ...]) -> None:
        if "size" in self.said:
            words, (count,) = self.said["size"]
            if words.whole(count) != len(trees):
                raise words.error(
                    f"{self.name} has {len(trees)} trees in this file, not {count}",
                    count,
                    "if the file is whole, correct the number",
                    code="wrong-tree-count",
                )
        elif not trees:
            raise self._lacks("trees", None)

    def _classes(self) -> tuple[Label, ...]:
        if "classes" not in self.said:
            return ()
        words, tokens = self.said["classes"]
        seen: dict[tuple[type, Label], Label] = {}
        for token in tokens:
            label = words.label(token)
            if (type(label), label) in seen:
                message = f"the class {token} is listed twice"
                raise words.error(message, token, code="forest-says-twice")
            seen[type(label), label] = label
        return tuple(seen.values())

    def _scale(self) -> float:
        if "scale" not in self.said:
            return 1
        words, (over, under) = self.said["scale"]
        for word in over, under or "1":
            if not 1e-100 <= float(word) <= 1e100:
                message = "a step is a number above 0, or one such over another"
                raise words.error(message, word, code="forest-number-out-of-range")
        exact = Fraction(under or 1) / Fraction(over)
        return int(exact) if exact.denominator == 1 else float(under or 1) / float(over)

    def _with_meaning(self, forest: Forest) -> Forest:
        """What the totals stand for, and where the answer changes."""
        for topic, most in _FOR_CLASSIFIERS.items():
            if topic in self.said and not 2 <= len(forest.classes) <= most:
                raise SescError(
                    f"this applies only to a forest of two classes{' or more' * (most > 2)}",
                    self.said[topic][0].sentence.span,
                    code="forest-sentence-misplaced",
                )
        if not forest.classes:
            bound = self.said["estimates"][1][1]
            return replace(forest, link=self._word("estimates"), tolerance=bound and float(bound))
        if "threshold" in self.said:
            words, (lead,) = self.said["threshold"]
            hint = "it is a lead in score; `sesc import --threshold` takes a probability"
            forest = replace(forest, threshold=words.whole(lead, hint))
        calibration = self._calibration(len(forest.classes))
        return replace(forest, link=self._word("link"), calibration=calibration)

    def _calibration(self, classes: int) -> Calibration | None:
        if "calibration" not in self.said:
            return None
        words, (*measure, how, word) = self.said["calibration"]
        of: Any = self._word("calibration") if measure else "probabilities"
        clip = float(word or 0)
        if measure and classes != 2:
            message = "more than two classes are calibrated only by a power"
        elif not 0 <= clip < 0.5 or (clip and of in ("probability", "lead")):
            message = "only a logit or a power is clipped, and at less than 0.5"
        elif how.data != "curve":
            slope, offset, *_ = *map(float, how.children), 0.0
            if 0 <= slope < math.inf and math.isfinite(offset):
                return Calibration(of, slope, offset, clip=clip)
            message = "a slope or a power is finite and at least 0, and an offset is finite"
        else:
            xs, ys = ([float(word) for word in part.children] for part in how.children)
            ascending = all(a < b for a, b in pairwise([-math.inf, *xs, math.inf]))
            if len(xs) == len(ys) and ascending and sorted([0, *ys, 1]) == [0, *ys, 1]:
                return Calibration(of, points=tuple(zip(xs, ys, strict=True)), clip=clip)
            message = "a curve leads from ascending numbers to as many probabilities, in order"
        raise SescError(message, words.sentence.span, code="bad-calibration")

    def _room(self) -> int:
        if "room" not in self.said:
            return Forest.room
        words, (count,) = self.said["room"]
        if not 1 <= words.whole(count) <= _MOST_ROOM:
            message = f"there can be room for 1 to {_MOST_ROOM} samples"
            raise words.error(message, count, code="forest-number-out-of-range")
        return words.whole(count)

    def _timing(self) -> Timing:
        verbs = ("decide", "report", "collect")
        times: dict[str, Fraction] = {}
        if "timing" in self.said:
            words, durations = self.said["timing"]
            for time, verb in (duration.children for duration in durations):
                if verb.lower() in times:
                    message = f"give one time each to {listed(verbs)}"
                    raise words.error(message, verb, code="forest-says-twice")
                if float(time) and not 1e-18 <= float(time) <= 1e18:
                    message = "a time is 0, or from 1e-18 to 1e18"
                    raise words.error(message, time, code="forest-number-out-of-range")
                times[verb.lower()] = Fraction(time) if float(time) else Fraction(0)
        return Timing(*(times.get(verb, Fraction(0)) for verb in verbs))
