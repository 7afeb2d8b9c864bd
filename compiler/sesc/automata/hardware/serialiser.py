"""Hands on the set bits of a word one a cycle, lowest first, through a pipeline.

Each stage holds a word in a few groups, and hands the next stage each group that has a bit set.
So no cycle has to choose among more than a few.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Net

# A power of two, so that an item's number is its groups' numbers side by side.
_GROUPS = 8
# The first stage may take one more, which 64 lanes need.
_MOST_GROUPS = 9


class Offer(NamedTuple):
    """Items with a bit each in `used`, and maybe a field each in `marks`.

    They move on if `valid` and `wanted`, a wire that their taker drives. `place` is the high bits
    that their numbers share, and `tags` go with each of them.
    """

    valid: Net
    wanted: Net
    used: Net
    marks: Net
    tags: Mapping[str, Net]
    place: Net


def serialised(
    c: Circuit,
    reset: Net,
    name: str,
    offer: Offer,
    items: int,
    width: int = 0,
    buffered: bool = False,
) -> Offer:
    """An offer of one item at a time, with its number and its `width` bits of marks.

    A `buffered` offer is first held for a cycle as one group, since it comes late in its own.
    """
    sizes = [1]
    while items > _MOST_GROUPS * sizes[0]:
        sizes.insert(0, sizes[0] * _GROUPS)
    for number, size in enumerate([items] * buffered + sizes):
        offer, items = _stage(c, reset, f"{name}{number}", offer, items, size, width), size
    return offer


def _stage(
    c: Circuit, reset: Net, name: str, offer: Offer, items: int, size: int, width: int
) -> Offer:
    """Takes `items`, and offers them in groups of `size`."""
    groups = [(start, min(size, items - start)) for start in range(0, items, size)]
    pending = c.register(f"{name}_pending", 0, (1 << len(groups)) - 1)
    pending.note = "a bit for each group that is yet to be handed on"
    flags = c.each_bit(pending)
    earlier = [c.any(flags[:group]) for group in range(len(groups))]
    first = [c.all([flag, c.not_(some)]) for flag, some in zip(flags, earlier, strict=True)]
    rest = [c.all(pair) for pair in zip(flags, earlier, strict=True)]
    valid, wanted = c.named(c.any(flags), f"{name}_valid"), c.wire(f"{name}_wanted")
    more = c.named(c.any(rest), f"{name}_more")
    takes = c.named(c.all([wanted, c.not_(more)]), f"{name}_takes")
    c.drive(offer.wanted, takes)
    # Single items need no gates, and read better as one word.
    filled = (c.any(c.each_bit(c.bits(offer.used, *group))) for group in groups)
    given = c.word(filled) if size > 1 else offer.used
    is_buffer = len(groups) == 1 < size
    arriving = offer.valid if is_buffer else c.mux(offer.valid, given, 0)
    c.update(pending, c.mux(more, c.word(rest), arriving), wanted, reset)

    digit = c.named(_position(c, first), f"{name}_group")

    def held(field: str, value: Net) -> Net:
        return c.registered(f"{name}_{field}", value, takes) if value.high else value

    def chosen(field: str, value: Net, bits: int) -> Net:
        word = held(field, value)
        options = [c.bits(word, start * bits, count * bits) for start, count in groups]
        return c.choose(c.each_bit(digit), options)

    above = held("place", offer.place)
    return Offer(
        valid,
        wanted,
        chosen("used", offer.used, 1) if size > 1 else c.net(1),
        chosen("marks", offer.marks, width) if width else c.net(0),
        {field: held(field, value) for field, value in offer.tags.items()},
        c.concat([(digit, (len(groups) - 1).bit_length()), (above, above.width)]),
    )


def _position(c: Circuit, flags: Sequence[Net]) -> Net:
    """Of the one flag that is set."""
    bits = range((len(flags) - 1).bit_length())
    return c.word(c.any(flag for at, flag in enumerate(flags) if at >> bit & 1) for bit in bits)
