"""A lane: the memory that holds its trees, and the loop that walks them."""

from itertools import accumulate
from typing import NamedTuple

from sesc.forest.hardware.memory.layout import Fields, Layout, index_bits
from sesc.forest.hardware.memory.placement import Lane
from sesc.forest.hardware.memory.wiring import fields_of, word_register
from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Memory, Module, Net

# Up to this depth, the choice among block RAMs takes one LUT.
_DEEPEST_WHOLE = 4096


def trees_module(name: str, layout: Layout, lane: Lane, reloadable: bool) -> Module:
    c = Circuit(
        name,
        "The trees of one lane: their words, and the address of each root.\n"
        "A word comes two cycles after its address, and a root one.\n"
        "The comment on a word names its sentence, 'In tree T, node N ...'.",
    )
    origins = [
        "intercept" if walk.tree is None else f"tree {walk.tree}, node {word.node}"
        for walk in lane.walks
        for word in walk.words
    ]
    root_bits = sum(layout.root_fields.values())
    roots = Memory("roots", root_bits, layout.roots, lane.roots(layout), read_first=False)
    words, split = lane.words(layout), _split(layout.words)
    spans = {"words": (0, split or layout.words)}
    if split and (reloadable or len(words) > split):
        spans["more_words"] = split, max(layout.words, split + 2)
    banks = [
        Memory(bank, layout.word_bits, end - start, words[start:end], origins[start:end], False)
        for bank, (start, end) in spans.items()
    ]
    if reloadable:
        index, entry = c.input("index_i", layout.index_bits), c.input("entry_i", layout.word_bits)
        writes = c.input("write_word_i")
        later = c.not_(c.below(index, split - 1)) if split else c.net(0)
        for bank, chosen in zip(banks, (c.not_(later), later), strict=False):
            c.write(bank, index, entry, c.all([writes, chosen]))
        c.write(roots, index, entry, c.input("write_root_i"))
    c.output("root_o", c.registered("root_q", c.read(roots, c.input("tree_i", layout.root_bits))))
    address = c.input("address_i", layout.address_bits)
    held = []
    for bank in banks:
        found = c.registered(f"read_{bank.name}_q", c.read(bank, address))
        held.append(c.registered(f"hold_{bank.name}_q", found))
    beyond = c.named(c.bits(address, layout.address_bits - 1), "in_more_words")
    c.output("word_o", c.mux(c.delay(beyond, 2), held[-1], held[0]))
    return c.finish()


def _split(words: int) -> int | None:
    """Where a deep memory is cut in two, at its address's top bit.

    Block RAM is slow to read, so each part is held before one is chosen.
    """
    return 1 << index_bits(words) - 1 if words > _DEEPEST_WHOLE else None


class _Link(NamedTuple):
    """What follows a step: whether it adds to a total, and whether the walk ends or goes on."""

    adds: Net
    total: Net
    ends: Net
    address: Net


def lane_module(name: str, layout: Layout) -> Module:
    c = Circuit(name, _about(layout))
    reset, start = c.input("rst"), c.input("start_i")
    c.part = "lane: read a word and hold it"
    begins: Net = c.wire("walking")
    address: Net = c.wire("address", 0, (1 << layout.address_bits) - 1)
    steps, address_then = [begins], address
    for stage in ("read", "hold", "look", "follow"):
        steps.append(c.registered(f"{stage}_q", steps[-1], reset=reset))
    for stage in ("read", "hold", "look"):
        address_then = c.registered(f"{stage}_address_q", address_then)
    held = c.input("word_i", layout.word_bits)

    c.part = "lane: look up the feature"
    word = c.registered("look_word_q", held)
    key = _look_up(c, layout, fields_of(c, held, layout.ask_fields, "held")["feature"])

    c.part = "lane: follow a link"
    link, score = _follow(c, layout, word, key, address_then)

    c.part = "lane: start the next tree in the place of one that ends"
    root = fields_of(c, c.input("root_i", layout.address_bits + 1), layout.root_fields, "root")
    more, tree = c.register("more_q"), word_register(c, "tree_q", layout.root_bits)
    goes_on = c.named(c.all([steps[-1], c.not_(link.ends)]), "goes_on")
    starts = c.named(c.all([more, c.not_(goes_on)]), "starts_tree")
    after = c.mux(root["last"], 0, c.add(tree, 1, layout.root_bits))
    next_tree = c.named(c.mux(starts, after, tree), "next_tree")
    c.update(tree, next_tree, reset=reset)
    c.update(
        more, c.any([start, c.all([more, c.not_(c.all([starts, root["last"]]))])]), reset=reset
    )
    c.drive(begins, c.any([goes_on, starts]))
    c.drive(address, c.mux(goes_on, link.address, root["address"]))
    c.output("address_o", address)
    c.output("tree_o", next_tree, layout.root_bits)
    c.output("busy_o", c.registered("busy_q", c.any([start, more, *steps[1:]]), reset=reset))

    c.part = "lane: add up the scores"
    adds = c.registered("add_q", c.all([steps[-1], link.adds]), reset=reset)
    c.output("share_o", _share(c, layout, adds, link.total, score))
    return c.finish()


def _look_up(c: Circuit, layout: Layout, feature: Net) -> Net:
    """The sample memory has two banks, so that one can fill while the other is read."""
    bits = layout.feature_bits
    sample = Memory("sample", layout.key_bits, 2 << bits, read_first=False)
    address, key = c.input("address_i", bits + 1), c.input("key_i", layout.key_bits)
    c.write(sample, address, key, c.input("write_i"))
    wanted = c.concat([(feature, bits), (c.input("bank_i"), 1)])
    return c.registered("key_q", c.read(sample, wanted))


def _follow(c: Circuit, layout: Layout, word: Net, key: Net, address: Net) -> tuple[_Link, Net]:
    """A cycle later, the link that a word chooses and the score that it adds.

    A word that adds is treated as a yes whose link both adds and steps.
    """
    ask = fields_of(c, word, layout.ask_fields, "ask")
    add = fields_of(c, word, layout.add_fields, "add")
    is_add = ask["is_add"]
    missing = c.named(c.equal(key, key.high), "missing")
    within = c.mux(missing, ask["missing"], c.at_most(key, ask["key"]))
    answer = c.registered("answer_q", c.any([is_add, within]))

    def link(side: str, adding: Net) -> _Link:
        votes, value = ask[f"{side}_votes"], ask[f"{side}_value"]
        found = _Link(
            adds=c.any([adding, votes]),
            total=c.mux(adding, add["total"], c.bits(value, 0, layout.class_bits)),
            ends=c.mux(adding, add["last"], c.any([votes, c.equal(value, 0)])),
            address=c.add(address, c.mux(adding, 1, value), layout.address_bits),
        )
        return _Link(*(c.registered(f"{side}_{n}_q", net) for n, net in found._asdict().items()))

    both = zip(link("yes", is_add), link("no", c.net(0)), _Link._fields, strict=True)
    chosen = _Link(*(c.named(c.mux(answer, yes, no), f"link_{name}") for yes, no, name in both))
    score = c.mux(is_add, add["score"], c.input("vote_i", layout.score_bits))
    return chosen, c.registered("follow_score_q", score)


def _share(c: Circuit, layout: Layout, adds: Net, total: Net, score: Net) -> Net:
    """Draining hands a total over and clears it. One that wraps round still sums rightly."""
    totals = Memory("totals", layout.total_bits, max(layout.totals, 2))
    drain, drained = c.input("drain_i"), c.input("class_i", layout.class_bits)
    chosen = c.named(c.mux(drain, drained, c.registered("add_class_q", total)), "chosen")
    so_far = c.named(c.read(totals, chosen), "so_far")
    score = c.bits(c.registered("add_score_q", score), 0, layout.score_bits, signed=True)
    raised = c.add(so_far, c.named(score, "score"), layout.total_bits)
    c.write(totals, chosen, c.mux(drain, 0, raised), c.any([drain, adds]))
    return c.registered("share_q", so_far)


def _about(layout: Layout) -> str:
    ask, add = _spans(layout.ask_fields), _spans(layout.add_fields)
    return f"""\
Walks one lane's trees for a sample, and adds up their scores.
A step takes four cycles: read a word, hold it, look up its feature, follow a link. Four trees
are under way at once, so the lane takes a step in every cycle.

A word that asks: {ask["is_add"]} 0, {ask["key"]} the limit's order key, {ask["feature"]} the \
feature, {ask["missing"]} the answer
  if it is missing, and a link for each answer. A link votes for the class in its value, or
  steps forward by its value; a step of 0 ends the walk.
A word that adds: {add["is_add"]} 1, {add["score"]} a score, {add["total"]} its class, \
{add["last"]} whether the walk ends.
A missing value has the highest key."""


def _spans(fields: Fields) -> dict[str, str]:
    ends = accumulate(fields.values())
    return {
        name: f"[{end - 1}:{end - width}]" if width > 1 else f"[{end - 1}]"
        for (name, width), end in zip(fields.items(), ends, strict=True)
    }
