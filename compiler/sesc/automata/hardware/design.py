"""An acceptor as a streaming matcher: strings in, and their results or their matches out."""

from collections.abc import Iterator
from dataclasses import replace
from math import floor, inf

from sesc.automata.hardware import ends, floorplan, flows
from sesc.automata.hardware.answers import Answers
from sesc.automata.hardware.framing import Beat, ended_by_silence, feed_of
from sesc.automata.hardware.handover import acceptor_handover
from sesc.automata.hardware.manifest import AcceptorFacts
from sesc.automata.hardware.match_stream import MatchStream
from sesc.automata.hardware.plan import NARROW
from sesc.automata.hardware.signals import History
from sesc.automata.hardware.staging import Staged, Stager
from sesc.automata.ir import Automaton
from sesc.diagnostics import UsageError, warn
from sesc.hardware.design import Design, HardwareOptions
from sesc.hardware.stream import STREAM_OPTIONS, Stream
from sesc.rtl.netlist import LUT_INPUTS, Net, Port
from sesc.rtl.pipeline import DEFAULT_CLOCK_MHZ
from sesc.rtl.timing import LUT_NS, REGISTER_NS, clock_rate, levels

MOST_FLOWS = 1 << 20
_LANES = (1, 2, 4, 8, 16, 32, 64)
# One stage decodes the bytes, and one matches. A pipeline adds to these.
_BASE_STAGES = 2
_MOST_STAGES = 1000


def acceptor_design(automaton: Automaton, options: HardwareOptions) -> Design:
    _check(options)
    lanes, marks = options.bytes or 1, options.match_ends or options.match_stream
    about = _about(automaton, options)
    options = replace(options, tlast=options.tlast or marks)
    stream = Stream(automaton.name, about, options, 8 * lanes, framed=True)
    c, lead = stream.circuit, int(options.stages != 1)
    beat = Beat(stream.valid, stream.data, stream.keep, stream.last)
    if options.silence:
        beat = ended_by_silence(stream, options.silence)
    forget, flow = stream.reset, None
    if options.flows:
        given = stream.pass_id(max(options.flows - 1, 1).bit_length())
        forget, flow = flows.swept(c, given, stream.reset)
        stream.hold_off(forget)
    # A pipeline stops at these, since they act on the ports at once.
    sources = [*beat, forget]
    history = History(c, feed_of(c, beat, forget, lead, ragged=flow is not None))

    c.part = "matcher"
    answers = Answers(history, automaton, _pipelined(options), marks)
    matches = None
    if options.match_stream:
        matches = MatchStream(c, stream.reset, automaton.numbers, lanes)
        fields, widths = matches.record(history, answers), matches.widths
    else:
        bits = _results_and_ends(answers, options) if marks else answers.results()
        fields, widths = [c.net(1), c.word(bits)], [len(bits)]
    history.finish()
    staged = _staged(history, fields, sources, options)
    if flow:
        flows.store(c, staged.held, c.delay(flow, lead))

    c.part = "interface"
    cycles = lead + 1 + staged.cycles
    telling, *fields = staged.outputs
    answered = beat.valid if marks else c.all([beat.valid, beat.last])
    sideband = beat.last if options.silence and marks else stream.sideband
    design = stream.finish(
        c.all([c.delay(answered, cycles, stream.reset), telling]),
        Port(c.concat(zip(fields, widths, strict=True)), sum(widths)),
        cycles,
        _facts(automaton, options),
        kind="acceptor",
        clock=options.clock,
        notes=tuple(_notes(options)),
        handover=acceptor_handover,
        sideband=c.delay(sideband, cycles),
        drain=matches.drain if matches else None,
    )
    if _pipelined(options) and options.stages is None:
        design = _with_clock(design, options, staged)
    return replace(design, remedies=lambda: ["fewer --bytes"] * (lanes > 1) + ["fewer patterns"])


def _check(options: HardwareOptions) -> None:
    subject = "an acceptor"
    allowed = {*STREAM_OPTIONS, "stages", "clock", "bytes", "match_ends", "match_stream"}
    allowed |= {"silence", "flows"}
    if options.silence:
        subject, allowed = "an acceptor with --silence", allowed - {"tlast", "tuser", "flows"}
    if options.match_stream:
        subject, allowed = "an acceptor with --match-stream", allowed - {"tuser", "match_ends"}
    options.allow_only(subject, *allowed)
    if (options.bytes or 1) not in _LANES:
        raise UsageError(
            "an acceptor takes --bytes 1, 2, 4, 8, 16, 32 or 64", code="bad-option-value"
        )
    least = _BASE_STAGES if options.flows else 1
    if options.stages is not None and not least <= options.stages <= _MOST_STAGES:
        cause = f"this acceptor has state, so it takes --stages from {least} to {_MOST_STAGES:,}"
        raise UsageError(cause, code="bad-option-value")
    if (options.flows or 1) > MOST_FLOWS:
        raise UsageError(f"--flows can be at most {MOST_FLOWS:,}", code="bad-option-value")
    if not options.axis and (options.flows or options.match_stream):
        cause = "--flows and --match-stream must be able to hold the input up, so they need tready"
        raise UsageError(cause, hint="leave out --interface bare", code="options-conflict")


def _pipelined(options: HardwareOptions) -> bool:
    if options.stages is not None:
        return options.stages > _BASE_STAGES
    return options.clock is not None or (options.bytes or 1) > NARROW


def _staged(
    history: History, outputs: list[Net], sources: list[Net], options: HardwareOptions
) -> Staged:
    if not (_pipelined(options) or options.flows):
        return Staged(outputs, 0, [], inf)
    c, held = history.circuit, set(history.registers if options.flows else ())
    if options.stages is not None or not _pipelined(options):
        cycles = (options.stages or _BASE_STAGES) - _BASE_STAGES
        return Stager(c, outputs, sources, held, history.shifters).in_cycles(cycles)
    period = max(1000 / (options.clock or DEFAULT_CLOCK_MHZ) - REGISTER_NS, LUT_NS)
    wires = floorplan.wire_delay(outputs) if history.lanes > NARROW else 0.0
    if wires:
        floorplan.reset_by_logic(c, outputs, held)
    stager = Stager(
        c, outputs, sources, held, history.shifters, history.feed.bytes if wires else ()
    )
    # However long the wires are, cutting a LUT in two would gain little and double the area.
    one_lut = min(period, levels(LUT_INPUTS))
    staged = stager.for_period(max(period - wires, one_lut))
    if wires and staged.slowest > period:
        # A loop sets the clock, and more registers elsewhere would not help.
        staged = stager.for_period(max(staged.slowest - wires, one_lut))
    return staged._replace(slowest=max(staged.slowest, one_lut + wires))


def _with_clock(design: Design, options: HardwareOptions, staged: Staged) -> Design:
    """States the rate that the pipeline was cut for, or warns if that is out of reach."""
    fastest = 1000 / (REGISTER_NS + staged.slowest)
    if options.match_stream:
        # Choosing the next match is a loop of its own, after the pipeline.
        fastest = min(fastest, clock_rate(design.modules[0]))
    if options.clock and round(fastest) < options.clock:
        cause = f"on a fast ECP5, this matcher's slowest step allows about {fastest:.0f} MHz"
        warn(cause, code="clock-out-of-reach")
    clock = options.clock or min(DEFAULT_CLOCK_MHZ, max(floor(fastest), 1))
    return replace(design, manifest=replace(design.manifest, clock_mhz=clock))


def _results_and_ends(answers: Answers, options: HardwareOptions) -> list[Net]:
    """Groups of a bit a pattern: results, ends with the string, and ends before each lane."""
    if options.silence:
        answers.refuse_late_ends()
    bits = answers.if_ended([*answers.results(), *answers.results(ends.AT_END, "at_end")])
    for lane in range(options.bytes or 1):
        bits += answers.ends_before(lane, last_counts=True)
    return bits


def _about(automaton: Automaton, options: HardwareOptions) -> str:
    when = "for each beat" if options.match_ends else "once for each string"
    answer = f"{when}. Bit i of m_axis_tdata is the pattern in place i"
    return (
        f"{automaton.name} answers {'once for each match' if options.match_stream else answer}.\n"
        "is_X tells that a byte is in the set X, and a state's name that the state is active.\n"
        "_laneN is at byte N of this beat, and _agoN is N bytes before the beat's first."
    )


def _facts(automaton: Automaton, options: HardwareOptions) -> AcceptorFacts:
    return AcceptorFacts(
        options.bytes or 1,
        tuple(pattern.label for pattern in automaton.patterns),
        automaton.alphabet.codes or None,
        options.match_ends,
        options.silence,
        automaton.ids,
        options.flows,
        options.match_stream,
    )


def _notes(options: HardwareOptions) -> Iterator[str]:
    if options.flows:
        yield (
            "`s_axis_tid` says which flow a beat belongs to, and `m_axis_tid` an answer's. "
            "Beats of different flows may interleave, and any may be partly filled, from the low "
            "lane up. `s_axis_tlast` ends the flow's string, so a packet that its string outlives "
            "has none. After reset, `s_axis_tready` stays low while each flow is cleared in turn."
        )
    else:
        yield (
            "Only the last beat of a string may be partly filled, and an empty string is one beat "
            "with `tkeep` 0."
        )
    if options.silence:
        yield (
            f"There is no `s_axis_tlast`. A string ends once `s_axis_tvalid` has been low for "
            f"{options.silence} cycles in a row, and the latency counts from the last of them."
        )
    if options.match_ends:
        yield (
            "Each beat has an answer, and `m_axis_tlast` marks a string's last. `m_axis_tdata` "
            "holds groups of a bit a pattern. Group 0 is the results, and group 1 the matches "
            "that end with the string; both are 0 until the last answer. Group 2 + n is the "
            "matches that end just before the byte in lane n."
        )
    if options.match_stream:
        yield (
            "Each answer is a match: bits 63:0 are the number of the string's bytes before its "
            "end, and bits 95:64 its pattern's number. Offsets never fall within a string. A "
            "string's last answer has `m_axis_tlast`, its length, and the number 0xFFFFFFFF."
        )
