"""A lane's words come back as they were written, whichever part of a deep memory holds them."""

import random

import pytest

from sesc.forest.hardware.memory.lane import trees_module
from sesc.forest.hardware.memory.layout import Layout
from sesc.forest.hardware.memory.placement import Lane
from sesc.forest.hardware.memory.program import EMPTY_WALK
from sesc.rtl.interpreter import Interpreter


@pytest.mark.parametrize(("words", "memories"), [(4096, 2), (4097, 3), (4352, 3), (8192, 3)])
def test_each_word_is_written_to_its_own_place(words, memories):
    layout, rng = Layout(1, words, 2, 4, 2, 8, 13, 4, 8), random.Random(words)
    module = trees_module("trees", layout, Lane([EMPTY_WALK]), reloadable=True)
    assert len(module.memories()) == memories
    machine = Interpreter([module], lambda: rng.getrandbits(64))
    places = {0, 1, 4095, words - 1, (words - 1) % 4096, *rng.sample(range(words), 50)}
    written = {at: rng.getrandbits(layout.word_bits) for at in places}
    for at, word in written.items():
        machine.cycle({"write_word_i": 1, "write_root_i": 0, "index_i": at, "entry_i": word})
    read = [machine.cycle({"write_word_i": 0, "address_i": at})["word_o"] for at in [*places, 0, 0]]
    assert read[2:] == list(written.values())
