"""Answers as a stream of matches: a pattern's id and an end offset in each beat."""

from collections.abc import Sequence
from functools import partial

from sesc.automata.hardware import ends
from sesc.automata.hardware.answers import Answers
from sesc.automata.hardware.serialiser import Offer, serialised
from sesc.automata.hardware.signals import History
from sesc.automata.ir import LAST_ID
from sesc.hardware.stream import Outlet
from sesc.rtl.circuit import Circuit
from sesc.rtl.netlist import Net, Port

OFFSET_BITS, ID_BITS = 64, 32
END_OF_STRING = LAST_ID + 1


class MatchStream:
    """A beat's matches wait in the queue as one record, and leave it one a cycle.

    A record has a slot for each offset at which matches can end: before each lane, before the
    string's last byte, and after it. One more slot marks the end of the string.
    """

    def __init__(self, c: Circuit, reset: Net, ids: Sequence[int], lanes: int) -> None:
        self._c, self._reset, self._ids, self._lanes = c, reset, ids, lanes
        self._slots = lanes + 3
        self._count_bits = lanes.bit_length()
        self.widths = [self._slots, self._count_bits, OFFSET_BITS, (lanes + 2) * len(ids)]

    def record(self, history: History, answers: Answers) -> list[Net]:
        """Whether the beat has anything to tell, and then the fields of its record."""
        c, feed = self._c, history.feed
        groups = [answers.ends_before(lane, last_counts=False) for lane in range(self._lanes)]
        groups.append(answers.if_ended(answers.ends_before_last_byte()))
        groups.append(answers.if_ended(answers.results(ends.AT_END, "at_end")))
        used = [*map(c.any, groups), c.delay(feed.ends)]
        filled = c.add(feed.last_lane, 1)
        offset = history.register(
            "offset", lambda: c.add(offset, filled, OFFSET_BITS), high=(1 << OFFSET_BITS) - 1
        )
        count = c.delay(c.mux(feed.step, filled, 0))
        marks = c.word(bit for group in groups for bit in group)
        return [c.any(used), c.word(used), count, c.delay(offset), marks]

    def drain(self, waiting: Net, record: Net, sideband: Net, ready: Net) -> Outlet:
        """Parts the record at the head of the queue into slots, and each slot into matches."""
        c, patterns, lanes, reset = self._c, len(self._ids), self._lanes, self._reset
        starts = [sum(self.widths[:n]) for n in range(len(self.widths))]
        used, filled, offset, marks = map(partial(c.bits, record), starts, self.widths)
        # The end passes for a match of the first pattern, until it is given its id.
        marks = c.concat([(marks, self.widths[-1]), (1, 1)])
        tags = {"offset": offset, "flow": c.bits(sideband, 1, sideband.width)}
        taken = c.wire("record_taken")
        slots = Offer(waiting, taken, used, marks, tags | {"filled": filled}, c.net(0))
        slot = serialised(c, reset, "slots", slots, self._slots, patterns)

        tags = dict(slot.tags)
        # This is -1 where an empty beat shows a match that ended before the last byte.
        at_end = c.subtract(tags.pop("filled"), c.equal(slot.place, lanes))
        lane = c.narrow(slot.place, 0, lanes - 1)
        tags["within"] = c.mux(c.at_most(slot.place, lanes - 1), lane, at_end)
        tags["last"] = c.equal(slot.place, self._slots - 1)
        in_slot = Offer(slot.valid, slot.wanted, slot.marks, c.net(0), tags, c.net(0))
        match = serialised(c, reset, "patterns", in_slot, patterns, buffered=True)

        offering, last = c.register("match_waiting"), match.tags["last"]
        room = c.named(c.any([ready, c.not_(offering)]), "match_has_room")
        c.drive(match.wanted, room)
        c.update(offering, match.valid, room, reset)
        number = c.mux(last, END_OF_STRING, self._id_at(match.place))
        end = c.add(match.tags["offset"], match.tags["within"], OFFSET_BITS)
        data = c.registered("match", c.concat([(end, OFFSET_BITS), (number, ID_BITS)]), room)
        marked = c.concat([(last, 1), (match.tags["flow"], sideband.width)])
        return Outlet(
            taken,
            offering,
            Port(data, OFFSET_BITS + ID_BITS),
            c.registered("match_sideband", marked, room),
        )

    def _id_at(self, place: Net) -> Net:
        if list(self._ids) == list(range(len(self._ids))):
            return place
        return self._c.named(self._c.table(place, self._ids), "pattern_id")
