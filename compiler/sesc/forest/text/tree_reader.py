"""Sentences to trees."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import numpy.typing as npt

from sesc.diagnostics import Errors, Related, SescError, listed, warn
from sesc.forest.ir import Leaf, Node, NodeTable, Question, Split, Tree, table_tree
from sesc.forest.text.node_lines import CLAUSE, OUTCOME, SCORES, THRESHOLD, NodeLines
from sesc.forest.text.phrases import PhraseReader
from sesc.forest.text.words import Words
from sesc.syntax.parser import parse_sentence
from sesc.syntax.sentences import Sentence
from sesc_sim.progress import progress

MOST_TABLE_QUESTIONS = 12

Records = npt.NDArray[np.void]
_UNREAD, _FAULTY = -1, -2


class TreeReader:
    """A tree made of sound node lines stays in arrays. Any other is put together node by node."""

    def __init__(self, phrases: PhraseReader) -> None:
        self._phrases = phrases
        self._nodes: defaultdict[int, dict[int, Node]] = defaultdict(dict)
        self._sentences: defaultdict[int, dict[int, Sentence]] = defaultdict(dict)

    def read(
        self, sentences: Sequence[Sentence], lines: NodeLines, runs: Sequence[slice]
    ) -> tuple[Tree, ...]:
        quick = _LineReader(self._phrases, lines)
        by_tree = _by_tree(lines.records, runs)
        trees: dict[int, Tree] = {}
        with Errors() as errors:
            for sentence in progress(sentences, "reading trees"):
                with errors.caught():
                    self._read_sentence(sentence)
            for number, pieces in by_tree.items():
                records = np.concatenate(pieces) if len(pieces) > 1 else pieces[0]
                if number not in self._nodes and (table := quick.table(records)):
                    trees[number] = Tree(number, table)
                    continue
                for record, node in zip(records, quick.nodes(records), strict=True):
                    with errors.caught():
                        if node is None:
                            self._read_sentence(lines.sentence(record))
                        else:
                            self._add(lines.sentence(record), number, int(record["node"]), node)
        with Errors() as errors:
            for number in sorted(self._nodes):
                with errors.caught():
                    trees[number] = _linked(number, self._nodes[number], self._sentences[number])
        return tuple(trees[number] for number in sorted(trees))

    def _read_sentence(self, sentence: Sentence) -> None:
        parsed, words = parse_sentence("forest", sentence), Words(sentence)
        parts: list[Any] = parsed.children
        tree = words.whole(parts[0])
        node: Node
        if parsed.data == "table":
            for number, node in self._table(words, tree, parts[1:]).nodes.items():
                self._add(sentence, tree, number, node)
            return
        if parsed.data == "split":
            node = Split(self._phrases.question(words, parts[2]), *map(words.whole, parts[3:]))
        elif parsed.data == "vote":
            node = self._phrases.vote(words, parts[2])
        else:
            node = Leaf(self._phrases.scores(words, [s.children for s in parts[2].children]))
        self._add(sentence, tree, words.whole(parts[1]), node)

    def _add(self, sentence: Sentence, tree: int, number: int, node: Node) -> None:
        other = self._sentences[tree].setdefault(number, sentence)
        if other is not sentence:
            first, second = sorted([other.span, sentence.span], key=lambda span: span.start)
            raise SescError(
                f"line {first.place.line} already gives node {number} of tree {tree}",
                second,
                code="forest-says-twice",
                related=[Related("it is first given here", first)],
            )
        self._nodes[tree][number] = node

    def _table(self, words: Words, tree: int, parts: list[Any]) -> Tree:
        questions = [self._phrases.question(words, part) for part in parts if part.data != "column"]
        if len(questions) > MOST_TABLE_QUESTIONS:
            message = f"a table asks at most {MOST_TABLE_QUESTIONS} questions"
            raise SescError(message, words.sentence.span, code="bad-tree-table")
        columns = [part.children for part in parts if part.data == "column"]
        size = 1 << len(questions)
        for *scores, _ in columns:
            if len(scores) != size:
                message = f"{len(questions)} questions need {size} scores, not {len(scores)}"
                raise words.error(message, scores[0], code="bad-tree-table")
        rows = [
            self._phrases.scores(words, [(c[row], c[-1]) for c in columns]) for row in range(size)
        ]
        return table_tree(tree, questions, rows)


def _by_tree(records: Records, runs: Sequence[slice]) -> dict[int, list[Records]]:
    pieces = defaultdict(list)
    for run in runs:
        part = records[run]
        cuts = np.flatnonzero(np.diff(part["tree"])) + 1
        for start, stop in pairwise([0, *cuts.tolist(), len(part)]):
            pieces[int(part["tree"][start])].append(part[start:stop])
    return pieces


class _LineReader:
    """Reads each distinct phrase once. A line with a fault is left for the grammar to report."""

    def __init__(self, phrases: PhraseReader, lines: NodeLines) -> None:
        self._phrases, self._lines = phrases, lines
        self._parts: list[Question | Leaf] = []
        # By phrase and form: a threshold's feature, or else a place among the parts.
        self._meanings = np.full((len(lines.phrases), 3), _UNREAD, np.int32)
        self._types = list(dict.fromkeys(feature.type for feature in phrases.features))
        self._type_numbers = np.array([self._types.index(f.type) for f in phrases.features])

    def table(self, records: Records) -> NodeTable | None:
        """None unless the nodes ascend from 0, and each is reached from an earlier one."""
        meanings, limits = self._read(records)
        numbers, splits = records["node"].copy(), records["form"] != OUTCOME
        if meanings.min() < 0 or numbers[0] or (np.diff(numbers) <= 0).any():
            return None
        children = np.stack([records["yes"], records["no"]]) * splits
        links = numbers.searchsorted(children).clip(max=len(numbers) - 1).astype(np.int32)
        reached = np.bincount(links.ravel(), minlength=len(numbers))[1:].all()
        if (
            not reached
            or (numbers[links] != children).any()
            or (splits & (children <= numbers)).any()
        ):
            return None
        plain = records["form"] == THRESHOLD
        features, parts = np.where(plain, meanings, 0), np.where(plain, -1, meanings)
        missing = records["missing"].copy()
        return NodeTable(numbers, features, limits, missing, links[0], links[1], parts, self._parts)

    def nodes(self, records: Records) -> Iterator[Node | None]:
        columns: list[Any] = [
            *self._read(records),
            *(records[f] for f in ("form", "missing", "yes", "no")),
        ]
        for meaning, limit, form, missing, yes, no in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            if meaning < 0:
                yield None
                continue
            plain = form == THRESHOLD
            said = Question.at_most(meaning, limit, missing) if plain else self._parts[meaning]
            yield said if isinstance(said, Leaf) else Split(said, yes, no)

    def _read(self, records: Records) -> tuple[npt.NDArray[np.int32], npt.NDArray[np.float64]]:
        """Each line's meaning, and each threshold as a value of its feature's type."""
        keys, meanings = records["phrase"] * 3 + records["form"], self._meanings.ravel()
        unread = np.flatnonzero(meanings[keys] == _UNREAD)
        for key, at in dict(zip(keys[unread].tolist(), unread.tolist(), strict=True)).items():
            meanings[key] = _FAULTY
            with suppress(SescError):
                meanings[key] = self._meaning(key // 3, key % 3, records[at])
        found, limits = meanings[keys], np.zeros(len(records))
        plain = np.flatnonzero((records["form"] == THRESHOLD) & (found >= 0))
        types = self._type_numbers[found[plain]]
        for number in np.flatnonzero(np.bincount(types)).tolist():
            kind, chosen = self._types[number], plain[types == number]
            limits[chosen] = (kind.nearest if kind.floating else kind.floor)(
                records["limit"][chosen]
            )
        return np.where(np.isinf(limits), _FAULTY, found), limits + 0.0

    def _meaning(self, phrase: int, form: int, record: np.void) -> int:
        text, words = self._lines.phrases[phrase], Words(self._lines.sentence(record))
        if form == THRESHOLD:
            feature = self._phrases.feature(words, text)
            return _FAULTY if self._phrases.features[feature].categories else feature
        if form == CLAUSE:
            clause = parse_sentence("forest", words.sentence).children[2]
            self._parts.append(self._phrases.question(words, clause))
        elif text.startswith("votes "):
            self._parts.append(self._phrases.vote(words, text.removeprefix("votes ")))
        else:
            self._parts.append(Leaf(self._phrases.scores(words, SCORES.findall(text))))
        return len(self._parts) - 1


def _linked(number: int, nodes: dict[int, Node], sentences: dict[int, Sentence]) -> Tree:
    """The nodes that node 0 leads to, each before its children."""
    if 0 not in nodes:
        first = next(iter(sentences.values()))
        message = f"tree {number} has no node 0, where it would start"
        raise SescError(message, first.span, code="unknown-tree-node")
    parents = {0: 0}
    pending = [0]
    ascending = True
    for at in pending:
        node = nodes[at]
        for child in (node.yes, node.no) if isinstance(node, Split) else ():
            if child not in nodes:
                message = f"tree {number} has no node {child}"
                raise Words(sentences[at]).error(message, str(child), code="unknown-tree-node")
            ascending &= child > at
            if child not in parents:
                parents[child] = at
                pending.append(child)
    if len(parents) < len(nodes):
        stray = min(nodes.keys() - parents.keys())
        message = f"no path in tree {number} leads to node {stray}"
        warn(message, sentences[stray].span, code="tree-node-unreached")
    order = sorted(parents) if ascending else _sorted_by_links(number, nodes, pending, sentences)
    return Tree(number, {at: nodes[at] for at in order})


def _sorted_by_links(
    number: int, nodes: dict[int, Node], reached: list[int], sentences: dict[int, Sentence]
) -> list[int]:
    import networkx as nx

    graph: nx.DiGraph[int] = nx.DiGraph(
        (at, child)
        for at in reached
        if isinstance(node := nodes[at], Split)
        for child in (node.yes, node.no)
    )
    try:
        return list(nx.topological_sort(graph))
    except nx.NetworkXUnfeasible:
        loop = [edge[0] for edge in nx.find_cycle(graph, 0)]
    shown = listed(map(str, loop)) if len(loop) <= 8 else f"{loop[0]} to {loop[-1]}"
    message = f"tree {number} goes round in a cycle, through node{'s' * (len(loop) > 1)} {shown}"
    raise Words(sentences[loop[-1]]).error(message, str(loop[0]), code="tree-has-cycle")
