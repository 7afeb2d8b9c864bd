"""`verify --against` holds a forest's Verilog against the library that it came from."""

from pathlib import Path

import joblib
import pytest
from sklearn.tree import DecisionTreeClassifier

VERIFY = ("verify", "m.ses", "--input", "rows.csv", "--simulator", "icarus", "--trust", "--against")


def save_stump(path, labels):
    joblib.dump(DecisionTreeClassifier().fit([[0], [2], [4]], labels), path)


@pytest.fixture(autouse=True)
def imported(cli):
    save_stump("m.joblib", [0, 1, 1])
    assert cli("import", "m.joblib", "--trust", "-o", "m.ses").status == 0
    Path("rows.csv").write_text("x0\n0\n4\n2\n")


def test_the_source_agrees(cli):
    status, out, _ = cli(*VERIFY, "m.joblib")
    assert (status, "agrees on the 3 samples it takes" in out) == (0, True), out


def test_another_model_differs_on_the_row_between_the_thresholds(cli):
    save_stump("other.joblib", [0, 0, 1])
    status, out, err = cli(*VERIFY, "other.joblib")
    assert status == 1
    assert "differs from scikit-learn" in out + err
    assert "rows.csv:4" in out + err


def test_rows_that_the_library_refuses_verify_nothing(cli):
    Path("rows.csv").write_text("x0\ninf\n")
    status, out, err = cli(*VERIFY, "m.joblib")
    assert (status, "takes none of these samples" in out + err) == (1, True), out + err
