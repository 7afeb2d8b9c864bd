"""What to do about a forest whose hardware fits no common part."""

from collections import Counter

from sesc.forest.hardware.memory.layout import index_bits
from sesc.forest.ir import Forest, Leaf
from sesc.hardware.cost.devices import DEVICES
from sesc.hardware.cost.fit import LARGEST_COMMON, megabits, ram_bits

_FLAG_BITS = 4
SMALLER_MODELS = ("sesc shrink", "sesc train --luts N")


def remedies(forest: Forest) -> list[str]:
    """For a design that is not in the memory style."""
    if forest.groups:
        return ["sesc train --luts N"]
    bits = memory_bits(forest)
    if bits <= ram_bits(LARGEST_COMMON):
        return ["--style memory", *SMALLER_MODELS]
    roomy = [device for device in DEVICES.values() if ram_bits(device) >= bits]
    part = f"an {min(roomy, key=ram_bits).name}" if roomy else "a part"
    return [*SMALLER_MODELS, f"--style memory on {part} with {megabits(bits)} of RAM"]


def memory_bits(forest: Forest) -> int:
    """Roughly: a word for each split, and for each score of a leaf that is not a plain vote."""
    nodes = Counter(
        n if isinstance(n, Leaf) else None for t in forest.trees for n in t.nodes.values()
    )
    words, score = nodes.pop(None, 0), 0
    for leaf, count in nodes.items():
        scores = [each for each in leaf.scores if each] if leaf else []
        if scores != [forest.scale]:
            words += count * len(scores)
            score = max([score, *map(abs, scores)])
    key = max(feature.type.width for feature in forest.features)
    link = index_bits(max((len(tree.nodes) for tree in forest.trees), default=0) // 4)
    asks = key + index_bits(len(forest.features)) + 2 * link
    return words * (max(asks, score.bit_length()) + _FLAG_BITS)
