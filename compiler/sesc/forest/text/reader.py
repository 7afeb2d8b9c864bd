"""Text to forests: finds each forest's sentences among a file's."""

import re
from collections.abc import Iterator

import numpy as np

from sesc.diagnostics import Errors, Source
from sesc.forest.ir import Forest
from sesc.forest.text.heading import ForestReader
from sesc.forest.text.node_lines import NodeLines, find_node_lines
from sesc.ir.inspection import compiler_pass
from sesc.syntax.sentences import Sentence, each_sentence

_DECLARATION = re.compile(r"(\w+)\s+is\s+a\s+(?:random\s+)?forest", re.IGNORECASE)
_ABOUT_TREE = re.compile(r"(?:in\s+)?tree\s+\d", re.IGNORECASE)
_ABOUT_GROUP = re.compile(r"group\s+\d", re.IGNORECASE)
_SUBJECT = re.compile(r"(\w+)\s+(?!sends\b|can\b|is\b)", re.IGNORECASE)


def forests_in(source: Source) -> tuple[list[Forest], list[Sentence]]:
    """The forests that a text declares, and its sentences about other things.

    A tree or a group belongs to the forest declared last before it.
    """
    lines = find_node_lines(source)
    said = list(_sentences_and_runs(lines))
    sentences = [each for each in said if isinstance(each, Sentence)]
    declared = {m[1]: s for s in sentences if (m := _DECLARATION.fullmatch(s.text))}
    if not declared:
        return [], list(each_sentence(source))
    readers = {name: ForestReader(name, sentence) for name, sentence in declared.items()}
    rest = []
    current = next(iter(readers.values()))
    with Errors() as errors:
        for each in said:
            if isinstance(each, slice):
                current.runs.append(each)
            elif _ABOUT_TREE.match(each.text):
                current.tree_sentences.append(each)
            elif _ABOUT_GROUP.match(each.text):
                current.group_sentences.append(each)
            elif match := _DECLARATION.fullmatch(each.text):
                current = readers[match[1]]
                with errors.caught():
                    current.read(each)
            elif (match := _SUBJECT.match(each.text)) and match[1] in readers:
                with errors.caught():
                    readers[match[1]].read(each)
            else:
                rest.append(each)
    return [_finished(reader, lines) for reader in readers.values()], rest


@compiler_pass
def _finished(reader: ForestReader, lines: NodeLines) -> Forest:
    return reader.finish(lines)


def _sentences_and_runs(lines: NodeLines) -> Iterator[Sentence | slice]:
    """The text in order, with a slice of the records in the place of adjacent node lines."""
    starts = lines.records["start"].copy()
    ends = starts + lines.records["length"] + 1
    # Two characters between node lines can only be line breaks.
    lasts = np.append(np.flatnonzero(starts[1:] - ends[:-1] > 2), len(starts) - 1)
    position = 0
    while True:
        for sentence in each_sentence(lines.source, position):
            first = int(starts.searchsorted(sentence.start))
            if first < len(starts) and starts[first] == sentence.start:
                last = int(lasts[lasts.searchsorted(first)])
                yield slice(first, last + 1)
                position = int(ends[last])
                break
            yield sentence
        else:
            return
