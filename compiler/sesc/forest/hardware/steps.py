"""A group's steps as logic. Products and quotients are built of additions, so they pipeline."""

from collections.abc import Sequence

from sesc.forest.steps import Curve, LessGreatest, Rest, Shares, Span, Step, Vote
from sesc.rtl.argmax import argmax
from sesc.rtl.circuit import Circuit
from sesc.rtl.compare import at_least, at_most_constant
from sesc.rtl.netlist import Net
from sesc.rtl.sums import total

# A curve of a total with at most this many values is one table.
MOST_TABLED = 1 << 10


def step_logic(c: Circuit, step: Step, totals: Sequence[Net], names: Sequence[str]) -> list[Net]:
    """The totals after a step. `names` are for the nets on the way to each."""
    match step:
        case Vote(weight, ties):
            best = winner(c, totals, ties)
            wins = (c.named(c.equal(best, at), f"{name}_wins") for at, name in enumerate(names))
            return [c.table(each, (0, weight)) for each in wins]
        case LessGreatest():
            greatest = _greatest(c, totals)
            behind = (c.subtract(each, greatest) for each in totals)
            return [c.narrow(each, each.low, 0) for each in behind]
        case Shares(whole):
            return _shares(c, whole, totals, names)
        case Rest(whole):
            return [c.subtract(whole, signed_total(c, totals[1:], "others")), *totals[1:]]
    places = step.places(len(totals))
    return [_curve(c, step, x, names[at]) if at in places else x for at, x in enumerate(totals)]


def winner(c: Circuit, totals: Sequence[Net], ties: str) -> Net:
    least = min(each.low for each in totals)
    order = range(len(totals))[:: 1 if ties == "first" else -1]
    return argmax(c, {at: c.subtract(totals[at], least) for at in order})


def signed_total(c: Circuit, terms: Sequence[Net], name: str) -> Net:
    floors = [min(term.low, 0) for term in terms]
    raised = [c.subtract(term, floor) for term, floor in zip(terms, floors, strict=True)]
    return c.add(raised[0] if len(raised) == 1 else total(c, raised, name), sum(floors))


def _greatest(c: Circuit, values: Sequence[Net]) -> Net:
    if len(values) == 1:
        return values[0]
    a, b = _greatest(c, values[::2]), _greatest(c, values[1::2])
    return c.named(c.mux(at_least(c, a, b), a, b), "greatest")


def _shares(c: Circuit, whole: int, totals: Sequence[Net], names: Sequence[str]) -> list[Net]:
    parts = [_held(c, each, 0, max(each.high, 0)) for each in totals]
    none = c.all(c.equal(each, 0) for each in parts)
    parts = [c.mux(none, 1, each) for each in parts]
    divisor = c.named(signed_total(c, parts, "parts"), "parts_total")
    return [
        c.narrow(_quotient(c, product(c, part, c.net(whole)), divisor, whole, name), 0, whole)
        for part, name in zip(parts, names, strict=True)
    ]


def _quotient(c: Circuit, dividend: Net, divisor: Net, most: int, name: str) -> Net:
    """Long division, for a quotient that is known to be at most `most`."""
    width = most.bit_length()
    left, digits = _shifted_down(c, dividend, width), []
    for bit in reversed(range(width)):
        left = c.concat([(c.bits(dividend, bit), 1), (left, divisor.width)])
        trial = c.named(c.subtract(left, divisor), f"{name}_trial{bit}")
        short = at_most_constant(c, trial, -1)
        left = c.mux(short, *(c.bits(each, 0, divisor.width) for each in (left, trial)))
        digits.append(c.not_(short))
    return c.word(reversed(digits))


def _curve(c: Circuit, curve: Curve, value: Net, name: str) -> Net:
    starts = curve.starts
    held = _held(c, value, starts[0], starts[-1])
    if held.high - held.low < MOST_TABLED:
        index = c.named(c.subtract(held, held.low), f"{name}_index")
        return c.table(index, curve.table(Span(held.low, held.high)))
    piece = c.named(_piece(c, held, starts, 0, len(starts)), f"{name}_piece")
    *terms, found = (c.table(piece, row) for row in curve.terms)
    if not terms:
        return found
    # Every piece's fraction is brought to one width. That of a level piece does not matter.
    sloping = [any(column[1:]) for column in zip(*curve.terms, strict=True)]
    shifts = [shift * slopes for shift, slopes in zip(curve.shifts, sloping, strict=True)]
    width = max(*shifts, 1)
    origin = c.table(piece, [start % (1 << width) for start in starts])
    fraction = c.subtract(c.bits(held, 0, width), origin, width)
    distance = c.table(piece, [width - shift if shift else 0 for shift in shifts])
    for place, moves in enumerate(c.each_bit(distance)):
        fraction = c.mux(moves, c.bits(_shifted_up(c, fraction, 1 << place), 0, width), fraction)
    c.named(fraction, f"{name}_fraction")
    for power, term in reversed(list(enumerate(terms))):
        found = c.add(term, _shifted_down(c, product(c, found, fraction), width))
        found = c.named(c.narrow(found, *curve.partial_spans[power]), f"{name}_from_term{power}")
    return found


def _piece(c: Circuit, value: Net, starts: Sequence[int], first: int, end: int) -> Net:
    if end - first == 1:
        return c.net(first)
    middle = first + (1 << (end - first - 1).bit_length() - 1)
    halves = _piece(c, value, starts, first, middle), _piece(c, value, starts, middle, end)
    return c.mux(at_most_constant(c, value, starts[middle] - 1), *halves)


def _held(c: Circuit, value: Net, low: int, high: int) -> Net:
    capped = c.mux(at_most_constant(c, value, high), value, high)
    return c.narrow(c.mux(at_most_constant(c, value, low - 1), low, capped), low, high)


def product(c: Circuit, value: Net, factor: Net) -> Net:
    """By a tree of additions. The factor is not negative."""
    if value.low < 0:
        raised = product(c, c.add(value, 1 << value.width - 1), factor)
        return c.subtract(raised, _shifted_up(c, factor, value.width - 1))
    rows, apart = [c.mux(bit, value, 0) for bit in c.each_bit(factor)], 1
    while len(rows) > 1:
        joined = []
        for low, high in zip(rows[::2], [*rows[1::2], c.net(0)], strict=False):
            upper = c.add(_shifted_down(c, low, apart), high)
            joined.append(c.concat([(low, apart), (upper, upper.width)]))
        rows, apart = joined, 2 * apart
    return rows[0]


def _shifted_up(c: Circuit, value: Net, places: int) -> Net:
    return c.concat([(0, places), (value, value.width)])


def _shifted_down(c: Circuit, value: Net, places: int) -> Net:
    return c.bits(value, places, max(value.width - places, 1), value.low < 0)
