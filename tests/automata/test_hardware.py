"""Matchers' netlists, run cycle by cycle with no tools, against Python's `re`."""

import random
import re
from collections import Counter

import pytest

import sesc
from sesc.automata.hardware import floorplan
from sesc.hardware.cost.memories import is_large, storage_of
from sesc.rtl.interpreter import Interpreter
from sesc.rtl.netlist import Copy, Register
from tests.automata.samples import expected, random_acceptor, random_strings

# Each kind of logic: gaps, shared timers, long runs, counters, loops, and a loop too large to scan.
SHAPES = [
    rb"a.{0,5}b",
    rb"(?s)b.{2,13}a\Z",
    rb"a[^b]{0,30}b",
    rb"^(a.{0,4}a|b.{0,4}b|1.{0,4}1)",
    rb"^.(a.{0,26}b|b.{0,26}1|1.{0,26}a)",
    rb"ba{14}b",
    rb"ba{50}",
    rb"(?s)1.{49}b",
    rb"(?s)^.{50}",
    rb"a{48}1",
    rb"(?s)...b",
    rb"1(ab|b)*1",
    rb"b(a.{0,4}b)+1",
    rb"1(a{35})+b",
    rb"^ab1ab1ab1a",
    rb"^b1|1b|(^|\n)aab",
]


def shaped_strings(rng, count):
    def piece():
        return rng.choice(
            [
                b"a" * rng.choice([14, 35, 48, 50, rng.randint(1, 60)]),
                b"b",
                b"b",
                b"1",
                b"a",
                b"ab1ab1ab1a",
                b"\n",
            ]
        )

    return [b"".join(piece() for _ in range(rng.randint(0, 5))) for _ in range(count)]


def beats_of(rng, strings, lanes, flows):
    """(flow, bytes, last) in the order sent, and the strings in the order that they end."""
    waiting, under_way, beats, ended = list(strings), {}, [], []
    while waiting or under_way:
        flow = rng.randrange(flows or 1)
        if flow not in under_way and waiting:
            under_way[flow] = waiting.pop(), 0
        if flow in under_way:
            string, at = under_way[flow]
            size = rng.choice([lanes, rng.randint(0, lanes)]) if flows else lanes
            part = string[at : at + size]
            # A string that fills its beats may end with an empty one.
            may_go_on = bool(part) and (flows or len(part) == lanes) and rng.random() < 0.3
            last = at + len(part) == len(string) and not may_go_on
            beats.append((flow, part, last))
            under_way[flow] = string, at + len(part)
            if last:
                ended.append((flow, under_way.pop(flow)[0]))
    return beats, ended


def answers(design, rng, beats, count, ready=0.8):
    """Every output beat up to the last of `count` strings, with junk in all that is undefined."""
    machine = Interpreter(design.modules, junk=lambda: rng.getrandbits(4096))
    ports, lanes = design.modules[0].inputs, design.manifest.in_width // 8
    machine.cycle({"rst": 1})
    pending, got, offering = beats[::-1], [], False
    for _ in range(200_000):
        offering = bool(pending) and (offering or rng.random() < 0.85)
        flow, part, last = pending[-1] if offering else (rng.randrange(2), b"a" * lanes, True)
        data = int.from_bytes((part + b"ab1" * lanes)[:lanes], "little")
        given = {"tvalid": offering, "tdata": data, "tkeep": (1 << len(part)) - 1}
        given = {f"s_axis_{k}": v for k, v in (given | {"tlast": last, "tid": flow}).items()}
        given |= {"rst": 0, "m_axis_tready": rng.random() < ready}
        out = machine.cycle({name: int(value) for name, value in given.items() if name in ports})
        if offering and out["s_axis_tready"]:
            offering = not pending.pop()
        if out["m_axis_tvalid"] and given["m_axis_tready"]:
            got.append(out)
            count -= out.get("m_axis_tlast", 1)
            if not count:
                return got
    raise AssertionError("answers are missing")


def check_results(patterns, model, strings, search, rng, **options):
    beats, ended = beats_of(rng, strings, options["bytes"], options.get("flows"))
    got = answers(model.verilog(**options), rng, beats, len(strings))
    bits = [[n for n in range(len(patterns)) if out["m_axis_tdata"] >> n & 1] for out in got]
    assert bits == expected(patterns, [string for _, string in ended], search)
    assert [out.get("m_axis_tid", 0) for out in got] == [flow for flow, _ in ended]


OPTIONS = [
    {"bytes": 1},
    {"bytes": 4},
    {"bytes": 1, "clock": 300},
    {"bytes": 4, "stages": 5},
    {"bytes": 16},
    {"bytes": 64, "clock": 200},
    {"bytes": 1, "flows": 3},
    {"bytes": 4, "flows": 4},
    {"bytes": 1, "flows": 2, "clock": 200},
    {"bytes": 16, "flows": 2},
]
each_option = pytest.mark.parametrize(
    "options", OPTIONS, ids=lambda o: "-".join(f"{k}{v}" for k, v in o.items())
)


@pytest.mark.filterwarnings("ignore:.*slowest step")
@each_option
def test_random_patterns(options):
    rng = random.Random(str(options))
    search = rng.random() < 0.6
    patterns, model = random_acceptor(rng, 4 if options["bytes"] > 8 else 10, search)
    strings = random_strings(rng, 40) + random_strings(rng, 15, 2 * options["bytes"] + 3)
    check_results(patterns, model, strings, search, rng, **options)


@pytest.mark.filterwarnings("ignore:.*slowest step")
@each_option
def test_each_kind_of_logic(options):
    rng = random.Random(str(options))
    strings = [*shaped_strings(rng, 40), b"1" + b"a" * 70 + b"b", b"1" + b"a" * 49 + b"b"]
    check_results(SHAPES, sesc.regex(SHAPES, search=True), strings, True, rng, **options)


@pytest.fixture
def crowded(monkeypatch):
    """A chip so small that any wide matcher is spread over it."""
    for name, value in {"SMALL_DESIGN": 0, "NS_A_SIDE": 9, "MOST_READERS": 3}.items():
        monkeypatch.setattr(floorplan, f"_{name}", value)
    monkeypatch.setattr(floorplan, "_MOST_COPIES", 2)


@pytest.mark.parametrize("seed", range(6))
def test_a_matcher_that_is_spread_over_a_chip(seed, crowded):
    rng, search = random.Random(seed), seed != 1
    patterns, model = random_acceptor(rng, 3, search)
    strings = random_strings(rng, 25) + random_strings(rng, 10, 35)
    check_results(patterns, model, strings, search, rng, bytes=16, flows=2 if seed > 3 else None)


def test_busy_registers_are_copied_and_state_has_no_reset_of_its_own(crowded):
    design = sesc.regex(["^ab.*cdefghi", "x{20}y"], search=True).verilog(bytes=16)
    nets = design.modules[0].nets
    registers = [net for net in nets if isinstance(net, Register)]
    enables = Counter(net.update.enable for net in registers if net.update.enable)
    assert sum(enables.values()) > 30
    assert max(enables.values()) <= 3
    assert {net.update.reset for net in registers} == {None, design.modules[0].inputs["rst"]}
    assert any(isinstance(net, Copy) for net in enables)
    assert "(* keep *)\n  always" in design.files[f"{design.manifest.top}.v"]


def test_long_wires_are_in_the_warning_about_the_clock(crowded):
    with pytest.warns(sesc.SescWarning, match="allows about 169 MHz"):
        sesc.regex("ab", search=True).verilog(bytes=16, clock=200)


@pytest.mark.parametrize(
    "options", [{"bytes": 2}, {"bytes": 8, "clock": 100}, {"bytes": 4, "flows": 2}], ids=str
)
def test_a_loop_that_ends_a_pattern(options):
    patterns, rng = [b"a*", b".*ba+", b"(b|11|a1b)[a1]*", b"1a+ba+"], random.Random(0)
    strings = [bytes(rng.choices(b"aaab1", k=rng.randint(0, 11))) for _ in range(300)]
    check_results(patterns, sesc.regex(patterns), strings, False, rng, **options)


def test_a_string_does_not_go_on_from_the_one_before():
    patterns = [b"ab", b"a" * 20 + b"b", b"a..b"]
    strings = [b"a" * 32, b"b", b"a" * 16, b"a" * 19 + b"b", b"a" * 32, b"11b", b"a" * 20 + b"b"]
    model = sesc.regex(patterns, search=True)
    check_results(patterns, model, strings * 3, True, random.Random(0), bytes=16)


def test_an_anchored_choice_costs_the_others_no_loop():
    def registers(*patterns):
        module = sesc.regex(patterns, search=True).verilog(bytes=16, stages=2).modules[0]
        return {net.name for net in module.nets if isinstance(net, Register)}

    assert len(registers("^ab|cd")) <= len(registers("^ab", "cd"))


@pytest.mark.parametrize("options", [{"bytes": 1}, {"bytes": 4, "flows": 3}, {"bytes": 16}])
def test_the_match_stream_loses_nothing_under_back_pressure(options, crowded):
    rng = random.Random(options["bytes"])
    patterns = {3: rb"a+", 4: rb"a\b", 70000: rb"b$", 9: rb"1.{0,4}b", 11: rb"a$|a(?=\n)", 12: b"^"}
    strings = [bytes(rng.choices(b"aab1\n", k=rng.randint(0, 20))) for _ in range(30)]
    design = sesc.regex(patterns, search=True).verilog(match_stream=True, **options)
    beats, ended = beats_of(rng, strings, options["bytes"], options.get("flows"))
    under_way = {}
    for out in answers(design, rng, beats, len(strings), ready=0.3):
        number, offset = divmod(out["m_axis_tdata"], 1 << 64)
        found = under_way.setdefault(out.get("m_axis_tid", 0), [])
        if not out["m_axis_tlast"]:
            found.append((offset, number))
            continue
        flow, string = ended.pop(0)
        assert (number, offset) == (2**32 - 1, len(string))
        assert found == sorted(under_way.pop(flow), key=lambda end: end[0])
        assert sorted(found) == [
            (end, number)
            for end in range(len(string) + 1)
            for number, pattern in sorted(patterns.items())
            if re.search(b"(?:%s)(?=(?s:.{%d})\\Z)" % (pattern, len(string) - end), string)
        ]


@pytest.mark.parametrize(("count", "lanes"), [(1, 1), (9, 4), (10, 8), (73, 2), (3, 64)])
def test_matches_that_crowd_a_beat_leave_one_a_cycle(count, lanes):
    ids = [5 * n + 1 for n in range(count)]
    design = sesc.regex(dict.fromkeys(ids, "a"), search=True).verilog(
        match_stream=True, bytes=lanes
    )
    machine, given = Interpreter(design.modules), []
    machine.cycle({"rst": 1})
    beat = {"tdata": int.from_bytes(b"a" * lanes), "tkeep": (1 << lanes) - 1, "tlast": 1}
    beat = {f"s_axis_{name}": value for name, value in beat.items()} | {"m_axis_tready": 1}
    due = [(number, end) for end in range(1, lanes + 1) for number in ids] + [(2**32 - 1, lanes)]
    for cycle in range(2 * len(due) + 40):
        out = machine.cycle(beat | {"rst": 0, "s_axis_tvalid": int(cycle in (2, 3))})
        given += [(cycle, divmod(out["m_axis_tdata"], 1 << 64))] * out["m_axis_tvalid"]
    assert given == list(enumerate(2 * due, given[0][0]))


@pytest.mark.parametrize("lanes", [1, 2])
def test_a_match_may_end_before_the_empty_beat_that_shows_it(lanes):
    design = sesc.regex("b$", search=True).verilog(match_stream=True, bytes=lanes)
    parts = [b"a" * lanes, *([b"b", b"\n"] if lanes == 1 else [b"b\n"]), b""]
    beats = [(0, part, not part) for part in parts]
    given = [out["m_axis_tdata"] for out in answers(design, random.Random(0), beats, 1)]
    assert given == [lanes + 1, (2**32 - 1 << 64) + lanes + 2]


def test_the_manifest_has_the_clock_that_a_wide_matcher_was_cut_for():
    plain, slow = (sesc.regex(p).verilog(bytes=16) for p in ("a.*b", "(a{1,35}b?)+c"))
    assert slow.manifest.clock_mhz < plain.manifest.clock_mhz == 150


def test_the_choice_of_the_next_match_is_in_the_warning_about_the_clock():
    model = sesc.regex([f"a{n}" for n in range(20)], search=True)
    with pytest.warns(sesc.SescWarning, match=r"about 1[0-4]\d MHz"):
        model.verilog(bytes=16, clock=150, match_stream=True)


def test_the_latency_of_flows_does_not_grow_with_the_history_that_they_keep():
    short, long = (sesc.regex("b" + "a" * n, search=True) for n in (40, 200))
    latencies = [model.verilog(bytes=16, flows=2).manifest.latency for model in (short, long)]
    assert latencies[1] <= latencies[0] + 2 < 15


def test_flows_of_a_byte_a_beat_count_their_gaps():
    design = sesc.regex("a.{0,1000}b", search=True).verilog(flows=2)
    assert sum(memory.width for memory in design.modules[0].memories()) < 20


def test_the_state_of_many_flows_is_estimated_as_block_ram():
    model = sesc.regex("abcdefghijklmnopqrstuvwxyz" * 4, search=True)
    few, many = (storage_of(model.verilog(flows=n).modules[0]) for n in (16, 1024))
    assert [*map(is_large, few), *map(is_large, many)] == [False, True]


def test_stages_are_the_latency():
    model = sesc.regex("a.*b")
    latencies = [
        model.verilog(bytes=32, stages=n, interface="bare").manifest.latency for n in (1, 2, 3, 40)
    ]
    assert latencies == [1, 2, 3, 40]


@pytest.mark.parametrize(
    "options",
    [
        {"bytes": 3},
        {"bytes": 128},
        {"stages": 0},
        {"flows": 2, "stages": 1},
        {"flows": 1 << 21},
        {"flows": 2, "interface": "bare"},
        {"flows": 2, "silence": 2},
        {"match_stream": True, "match_ends": True},
        {"match_stream": True, "interface": "bare"},
        {"match_ends": True, "silence": 2},
        {"style": "memory"},
    ],
    ids=str,
)
def test_what_cannot_be_obeyed_is_refused(options):
    with pytest.raises(sesc.SescError):
        sesc.regex("a$", search=True).verilog(**options)
