"""Matchers in Verilog against Python's `re` and the DEVS model."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

import sesc
from hdl_tests.linting import lint
from sesc.automata.checking import run_strings
from sesc.automata.hardware import floorplan
from sesc.hardware.cost.synthesis import count_luts
from sesc_sim.hdl import batch
from tests.automata.samples import expected, fowler_cases, random_acceptor, random_strings

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "automata"


def results(model, strings, **options):
    return [each.patterns for each in run_strings(model.verilog(**options), strings)]


@pytest.mark.parametrize(("lanes", "search"), [(1, False), (2, True), (4, False), (8, True)])
def test_random_patterns(lanes, search):
    rng = random.Random(lanes)
    patterns, model = random_acceptor(rng, 40, search)
    strings = random_strings(rng, 1500) + random_strings(rng, 100, 11)
    assert results(model, strings, bytes=lanes) == expected(patterns, strings, search)


@pytest.mark.parametrize(
    "options",
    [{"match_stream": True, "flows": 4}, {"match_ends": True, "bytes": 2}, {"silence": 3}],
    ids=str,
)
def test_the_number_of_cores_changes_no_answer(monkeypatch, options):
    rng = random.Random(0)
    _, model = random_acceptor(rng, 20, search=True)
    design, strings = model.verilog(**options), [x for x in random_strings(rng, 3000) if x]
    assert sum(map(len, strings)) > 6000
    readings = []
    for cores in (lambda: 1), (lambda: 3):
        monkeypatch.setattr(batch, "cores", cores)
        readings.append(run_strings(design, strings))
    assert readings[0] == readings[1]
    assert len(set(map(repr, readings[0]))) > 3


def test_fowler(shared):
    patterns, strings, matches = zip(*fowler_cases(shared), strict=True)
    found = results(sesc.regex(patterns, search=True), strings)
    assert tuple(number in each for number, each in enumerate(found)) == matches


@pytest.mark.parametrize(
    "options",
    [
        "--bytes 4 --tuser 2",
        "--bytes 2 --match-ends",
        "--silence 3 --interface bare",
        "--stages 1 --simulator icarus",
    ],
)
def test_options_verify(cli, options):
    cli("regex", ".*a.{40}", r"\bcafé\d{2,9}", "(ab|abc)+x?", "--search", "-o", "m.ses")
    verdict = cli("verify", "m.ses", *options.split())
    assert verdict.status == 0, verdict
    hardware = options.removesuffix(" --simulator icarus").split()
    cli("compile", "m.ses", "--target", "verilog", "-o", "rtl", *hardware)
    lint(Path("rtl"))


def test_a_spread_matcher_has_no_unknown_bit_and_keeps_its_copies(cli, monkeypatch):
    for name, value in {"_SMALL_DESIGN": 0, "_NS_A_SIDE": 9, "_MOST_READERS": 3}.items():
        monkeypatch.setattr(floorplan, name, value)
    cli("regex", "^x.*yz|abcdefgh", "--search", "-o", "m.ses")
    verdict = cli("verify", "m.ses", "--bytes", 16, "--match-ends", "--simulator", "icarus")
    assert verdict.status == 0, verdict
    cli("compile", "m.ses", "--target", "verilog", "-o", "rtl", "--bytes", 16)
    lint(Path("rtl"))
    design = sesc.regex("abcd", search=True).verilog(bytes=16, interface="bare")
    merged = {name: text.replace("(* keep *)", "") for name, text in design.files.items()}
    kept, lost = (count_luts(d, ["generic"]) for d in (design, replace(design, files=merged)))
    assert kept.ffs > lost.ffs


@pytest.mark.parametrize("name", ["AOrAa", "Session"])
def test_the_modular_style(cli, name):
    verdict = cli("verify", EXAMPLES / f"{name}.ses", "--style", "modular", "--seed", 5)
    assert (verdict.status, "agrees" in verdict.out) == (0, True), verdict
