"""Forests with groups in Verilog, in C and under proof."""

import ctypes
from dataclasses import replace

import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier

from hdl_tests.hardware.export.test_helpers import compiled
from hdl_tests.linting import lint
from hdl_tests.proving.editing import proof_of
from sesc.forest.inputs import packed
from sesc.forest.model import ForestModel
from sesc.forest.steps import Curve
from sesc.hardware.export.bench import bench
from sesc_sim.hdl.icarus import run_icarus
from tests.forest.grouped import grouped_forest
from tests.forest.hardware.forests import outputs_of, random_rows, transactions
from tests.forest.importers.libraries import CLASSIFIERS, imported, real_data


@pytest.mark.parametrize("seed", range(4))
def test_the_pipeline_and_the_c_model(seed, tmp_path):
    classes, most = (3, 2, 0)[seed % 3], (40, 5000, 1 << 54, 5000)[seed % 4]
    forest = grouped_forest(seed + 100, classes, most)
    model, rows = ForestModel(forest), random_rows(forest.features, 30)
    design = model.verilog(scores=bool(classes))
    manifest = design.manifest
    vectors = transactions(forest, rows, manifest)
    assert "PASS: 30" in run_icarus({**design.files, "tb.v": bench(manifest, vectors)}, "Odd_tb")
    model.compile("verilog", tmp_path, scores=bool(classes))
    lint(tmp_path)
    call = "void model(const uint8_t *in, uint8_t *out) { Odd_model(in, out); }"
    library, found = compiled(tmp_path, f'#include "Odd_model.h"\n{call}'), []
    for sample in packed(forest.features, rows):
        answer = ctypes.create_string_buffer(manifest.out_width // 8)
        library.model(sample.to_bytes(manifest.in_width // 8, "little"), answer)
        found.append(int.from_bytes(answer.raw, "little"))
    assert found == outputs_of(forest, rows, manifest)


@pytest.mark.parametrize("seed", [0, 3])
def test_votes_and_short_curves_are_proved(seed):
    forest = grouped_forest(seed, 2 + seed % 2, 9, kinds="vlrc")
    proof = proof_of(forest, ForestModel(forest).verilog(scores=seed > 1))
    assert proof, proof.report


def test_hard_voting_is_proved_and_another_weight_is_refuted():
    members = [(kind, CLASSIFIERS[kind]()) for kind in ("forest", "adaboost", "tree")]
    model = imported(VotingClassifier(members).fit(*real_data("iris")))
    design, (first, *rest) = model.verilog(), model.forest.groups
    assert "trees:" in proof_of(model.forest, design).report
    heavier = first._replace(steps=(replace(first.steps[0], weight=3),))
    design = ForestModel(replace(model.forest, groups=(heavier, *rest))).verilog()
    assert proof_of(model.forest, design).status == "refuted"


def test_a_mean_of_tables_is_proved_entry_by_entry():
    rows, labels = real_data("iris")
    forest = imported(CalibratedClassifierCV(CLASSIFIERS["forest"]()).fit(rows, labels % 2)).forest
    design = ForestModel(forest).verilog(stages=0)
    proof = proof_of(forest, design)
    assert proof, proof.report
    assert "groups: 5 tables" in proof.report
    first, *rest = forest.groups
    (*entries, last) = first.steps[0].terms[0]
    moved = replace(first.steps[0], terms=((*entries, last + 1),))
    other = replace(forest, groups=(first._replace(steps=(moved, *first.steps[1:])), *rest))
    assert "groups:" not in proof_of(other, design, 2).report


@pytest.mark.parametrize(("kind", "classes"), [("adaboost", 2), ("tree", 3)])
def test_arithmetic_is_left_open_unless_it_is_seen_to_be_wrong(kind, classes):
    rows, labels = real_data("iris")
    estimator = CalibratedClassifierCV(CLASSIFIERS[kind](), cv=2).fit(rows, labels % classes)
    forest = imported(estimator).forest
    design = ForestModel(forest).verilog(scores=True, stages=0)
    proof = proof_of(forest, design)
    assert proof.status == "undecided"
    assert "proofs do not cover" in proof.report
    first, *rest = forest.groups
    place, starts, (constants, *higher) = (getattr(first.steps[0], f) for f in Curve.__match_args__)
    moved = Curve(place, starts, (tuple(x + (1 << 20) for x in constants), *higher))
    other = replace(forest, groups=(first._replace(steps=(moved, *first.steps[1:])), *rest))
    assert proof_of(other, design).status == "refuted"
