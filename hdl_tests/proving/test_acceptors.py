"""Acceptors are proved at every width, and a changed pattern or gate is refuted by a string."""

import re
from ast import literal_eval
from pathlib import Path

import pytest

import sesc
from hdl_tests.proving.editing import edited
from sesc.automata.proving.proof import prove_acceptor
from sesc.verify.proving.outcome import Deadline

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "automata"
PATTERNS = ["ab+c", r"\bid\d{2,14}x\b", "a.{0,12}b(c|de)*", "", "(a|b)*a(a|b){3}", "^.{5}z", "q$"]


def proof_of(model, design):
    return prove_acceptor(model.automaton, design, Deadline(300))


@pytest.mark.parametrize(
    ("search", "options"),
    [
        (True, {}),
        (False, {"bytes": 2, "stages": 1, "interface": "bare", "reset_low": True}),
        (True, {"bytes": 4, "stages": 5, "tlast": True, "tuser": 2}),
        (False, {"bytes": 16}),
        (True, {"bytes": 2, "match_ends": True}),
        (False, {"match_ends": True, "silence": 3}),
        (True, {"bytes": 2, "silence": 1000}),
        (True, {"bytes": 4, "flows": 5, "stages": 4}),
        (False, {"bytes": 2, "flows": 4096, "match_ends": True, "tuser": 1}),
        (True, {"bytes": 4, "match_stream": True, "flows": 3, "stages": 4}),
        (True, {"match_stream": True, "silence": 9, "reset_low": True}),
    ],
)
def test_patterns_are_proved(search, options):
    proof = sesc.prove(sesc.regex(PATTERNS, search=search), **options)
    assert proof, proof.report


def test_a_long_gap_is_proved_in_wide_beats():
    assert sesc.prove(sesc.regex("a.{0,70}b(c|de)*", search=True), bytes=32)


def test_gaps_that_share_a_timer_are_proved_by_induction():
    model = sesc.regex("^(" + "|".join(f"{x}.{{0,8}}{x}" for x in "abcdef") + ")", search=True)
    proof = sesc.prove(model)
    assert (proof.status, "model checking" in proof.report) == ("proved", False), proof.report


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"flow_q1 <= flow;", "flow_q1 <= clearing_flows ? flow : flow & 2'd2;"),
        (r"flow_to_clear == 2'd3", "flow_to_clear == 2'd2"),
        (r"if \(clearing_flows\) clear <= 1'b1;\s*else ", ""),
        (r"room & ~clearing_flows", "room"),
        (r"<= s_axis_tid;", "<= s_axis_tid | 2'd1;"),
        (r"if \(step \| clear\) flows", "if (1'b1) flows"),
    ],
)
def test_flows_that_meet_or_are_not_cleared_are_refuted(pattern, replacement):
    model = sesc.regex("ab+c", search=True)
    proof = proof_of(model, edited(model.verilog(flows=4), pattern, replacement))
    assert proof.status == "refuted", proof.report


def test_a_ram_may_not_be_read_as_it_is_written_if_it_says_so():
    model = sesc.regex("ab", search=True)
    design = edited(model.verilog(flows=2), r"reg .* flows_in_stage0 ", r"(* no_rw_check *) \g<0>")
    assert "no replay showed" in proof_of(model, design).report


def test_named_symbols_are_proved():
    assert sesc.prove(sesc.load(EXAMPLES / "Session.ses"))


@pytest.mark.parametrize(
    ("built", "meant", "options"),
    [
        ("x.{0,30}y", "x.{0,31}y", {}),
        ("[a-m]+needle", "[a-n]+needle", {"bytes": 4}),
        ("a*", "a+", {"silence": 4}),
        ("ne[e7]dle", "needle", {"bytes": 2, "flows": 64}),
    ],
)
def test_a_stale_design_is_refuted_by_a_string_that_re_agrees_with(built, meant, options):
    design = sesc.regex(f"^{built}\\Z", search=True).verilog(**options)
    proof = proof_of(sesc.regex(f"^{meant}\\Z", search=True), design)
    assert proof.status == "refuted", proof.report
    string = literal_eval("b" + re.search(r"input: +(.*['\"])", proof.report)[1])
    assert bool(re.fullmatch(built.encode(), string)) != bool(re.fullmatch(meant.encode(), string))


def test_the_end_of_a_match_counts_even_where_results_agree():
    design = sesc.regex("ab+", search=True).verilog(match_ends=True)
    assert proof_of(sesc.regex("ab", search=True), design).status == "refuted"


def test_a_fault_on_one_beat_is_found():
    model = sesc.regex("hello", search=True)
    fault = "(s_axis_tdata[31:24] ^ {7'd0, s_axis_tdata == 32'h68123456})"
    proof = proof_of(model, edited(model.verilog(bytes=4), r"s_axis_tdata\[31:24\]", fault))
    assert (proof.status, r"V4\x12hello" in proof.report) == ("refuted", True), proof.report


@pytest.mark.parametrize(
    ("pattern", "replacement", "said"),
    [
        (r"offset <= offset \+ 64'd1", "offset <= offset + 64'd2", "Verilog: "),
        (r"if \(clear\) offset <=", "if (rst) offset <=", "Verilog: "),
        (r"if \(match_has_room\) match <=", "match <=", "changes before it is taken"),
        (r"if \(slots0_takes\) slots0_offset", "if (slots0_wanted) slots0_offset", "(x)"),
        (r"if \(patterns1_takes\) patterns1_last", "patterns1_last", "Verilog: "),
        (r"\{62\{patterns1_within\[1\]\}\}", "62'd0", "Verilog: "),
        (r"= patterns1_wanted & ~patterns1_more", "= patterns1_wanted", "model: "),
        (r"TABLE_BIT1 = 4'h1", "TABLE_BIT1 = 4'h5", "pattern 11"),
        (r"if \(rst\) slots0_pending <= 4'd0;\s*else ", "", "unknown (x)"),
        (r"= m_axis_tready \| ~match_waiting", "= 1'b1", "changes before it is taken"),
        (r"else if \(match_has_room\) match_waiting <= .*;", "", "do not all come"),
        (r"assign m_axis_tlast = .*;", "assign m_axis_tlast = 1'b0;", "with m_axis_tlast"),
        (r"if \(rst\) match_waiting <= 1'b0;\s*else ", "", "unknown (x)"),
    ],
)
def test_a_wrong_stream_of_matches_is_refuted(pattern, replacement, said):
    model = sesc.regex({3: "ab+", 8: "b$", 9: "b"}, search=True)
    proof = proof_of(model, edited(model.verilog(match_stream=True), pattern, replacement))
    assert (proof.status, said in proof.report) == ("refuted", True), proof.report


@pytest.mark.parametrize(("patterns", "lanes"), [(1, 2), (10, 8), (73, 1), (2, 64)])
def test_a_stream_of_matches_is_proved_through_any_number_of_stages(patterns, lanes):
    model = sesc.regex({7 * n + 2: f"{n}$" for n in range(patterns)}, search=True)
    proof = sesc.prove(model, match_stream=True, bytes=lanes)
    assert proof, proof.report


def test_a_match_that_is_lost_in_a_late_lane_is_shown():
    model = sesc.regex(["ab", "b"], search=True)
    design = model.verilog(match_stream=True, bytes=8)
    proof = proof_of(model, edited(design, r"= slots1_pending\[7\] &", "= 1'b0 &", count=0))
    assert proof.status == "refuted", proof.report


def test_a_long_pipeline_that_stalls_in_another_way_is_not_refuted():
    model = sesc.regex([f"{n}$" for n in range(10)], search=True)
    design = model.verilog(match_stream=True, bytes=8)
    eager = edited(design, r"(assign patterns0_wanted = \w+);", r"\1 | ~patterns0_pending;")
    proof = proof_of(model, eager)
    assert proof.status == "undecided", proof.report


def test_a_match_before_a_final_newline_is_part_of_the_stream():
    design = sesc.regex(r"ab\Z", search=True).verilog(match_stream=True, bytes=2)
    proof = proof_of(sesc.regex("ab$", search=True), design)
    assert (proof.status, r"ab\n'" in proof.report) == ("refuted", True), proof.report


def test_another_acceptors_folder_is_refused(tmp_path):
    sesc.regex(["a", "b"]).compile("verilog", tmp_path)
    with pytest.raises(sesc.SescError, match="its patterns or symbols"):
        sesc.prove(sesc.regex("a"), tmp_path)
