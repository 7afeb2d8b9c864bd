"""The sentences that state groups of trees, read and written."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from sesc.diagnostics import Errors, listed
from sesc.forest.ir import Group, Tree
from sesc.forest.steps import MOST_TERMS, MOST_WHOLE, Curve, LessGreatest, Rest, Shares, Step, Vote
from sesc.forest.text.phrases import PhraseReader
from sesc.forest.text.words import Words, spell_numbers
from sesc.syntax.parser import parse_sentence
from sesc.syntax.sentences import Sentence


def read_groups(
    sentences: Sequence[Sentence], phrases: PhraseReader, trees: Sequence[Tree]
) -> tuple[Group, ...]:
    said: dict[int, tuple[Words, list[Any]]] = {}
    with Errors() as errors:
        for sentence in sentences:
            with errors.caught():
                words, (word, *parts) = Words(sentence), parse_sentence("forest", sentence).children
                number = words.whole(str(word))
                if number in said:
                    message = f"there is already a group {number}"
                    raise words.error(message, str(word), code="forest-says-twice")
                said[number] = words, parts
    reader, groups = _GroupReader(phrases, trees), []
    with Errors() as errors:
        for number in sorted(said):
            with errors.caught():
                groups.append(reader.read(number, *said[number]))
    return tuple(groups)


class _GroupReader:
    """Takes the groups in the order of their numbers."""

    def __init__(self, phrases: PhraseReader, trees: Sequence[Tree]) -> None:
        self._phrases = phrases
        # For each tree and each group so far, the group that holds it.
        self._holders: dict[str, dict[int, int | None]] = {
            "trees": dict.fromkeys(tree.number for tree in trees),
            "groups": {},
        }

    def read(self, number: int, words: Words, parts: list[Any]) -> Group:
        held: dict[str, list[int]] = {"trees": [], "groups": []}
        scores, steps = [], []
        try:
            for part in filter(None, parts):
                if part.data in held:
                    held[part.data] += self._members(number, words, part.data, *part.children)
                elif part.data == "scores":
                    scores = [score.children for score in part.children]
                else:
                    steps.append(self._step(words, part.data, part.children))
        finally:
            self._holders["groups"][number] = None
        trees, groups = (tuple(sorted(each)) for each in held.values())
        return Group(number, trees, groups, self._phrases.scores(words, scores), tuple(steps))

    def _members(self, group: int, words: Words, kind: str, first: str, last: str | None) -> range:
        numbers, holders = range(words.whole(first), words.whole(last or first) + 1), self._holders
        if not numbers:
            raise words.error(f"{first} to {last} runs backwards", first, code="bad-group")
        for number in numbers:
            if number not in holders[kind]:
                lacking = "tree" if kind == "trees" else "earlier group"
                raise words.error(f"there is no {lacking} {number}", first, code="bad-group")
            if (holder := holders[kind][number]) is not None:
                message = f"{kind[:-1]} {number} is already in group {holder}"
                raise words.error(message, first, code="bad-group")
            holders[kind][number] = group
        return numbers

    def _step(self, words: Words, verb: str, parts: list[Any]) -> Step:
        if verb == "subtracts":
            return LessGreatest()
        if verb == "maps":
            return self._curve(words, parts)
        word = parts[-1 if verb == "leaves" else 0]
        whole = words.whole(word)
        if not 0 <= whole <= MOST_WHOLE:
            raise words.error("this must be from 0 to 2^50", word, code="bad-group")
        if verb == "gives":
            return Vote(whole, parts[1].lower())
        return Shares(whole) if verb == "shares" else Rest(whole)

    def _curve(self, words: Words, parts: list[Any]) -> Curve:
        label = parts[0] if parts[0].type != "ROW" else None
        rows = parts[bool(label) :]
        starts, *terms = (tuple(map(words.whole, row[1:-1].split())) for row in rows)
        if not starts or any(a >= b for a, b in pairwise(starts)):
            raise words.error("the starts of the pieces must ascend", rows[0], code="bad-group")
        if len(terms) > MOST_TERMS:
            raise words.error(f"a curve has at most {MOST_TERMS} terms", rows[-1], code="bad-group")
        for row, numbers in zip(rows[1:], terms, strict=True):
            if len(numbers) != len(starts):
                message = f"there are {len(numbers)} numbers here, for {len(starts)} pieces"
                raise words.error(message, row, code="bad-group")
        place = label and self._phrases.class_index(words, label, label)
        return Curve(place, starts, tuple(terms))


def spell_group(group: Group, labels: Sequence[str], start: str | None) -> str:
    """`start` spells the group's intercepts, if it has any."""
    members = listed([*_runs("tree", group.trees), *_runs("group", group.groups)])
    phrases = [f"Group {group.number} adds up {members}" + f", starting from {start}" * bool(start)]
    return ",\n  then ".join(phrases + [_spell_step(step, labels) for step in group.steps])


def _runs(kind: str, numbers: Sequence[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        yield f"{kind}s {first} to {rest[-1]}" if rest else f"{kind} {first}"


def _spell_step(step: Step, labels: Sequence[str]) -> str:
    match step:
        case Vote(weight, ties):
            return f"gives {weight} to the {ties} greatest"
        case LessGreatest():
            return "subtracts the greatest"
        case Shares(whole):
            return f"shares out {whole}"
        case Rest(whole):
            return f"leaves the first the rest of {whole}"
    starts, *terms = (spell_numbers(map(str, row)) for row in (step.starts, *step.terms))
    each = step.place is None or not labels
    which = "each total" if each else f"the total for {labels[step.place or 0]}"
    return f"maps {which} from {starts}\n    to " + "\n    plus ".join(terms)
