"""sesc run --replications, against sums done on paper and against queueing theory."""

import csv
import math
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def table(done):
    assert done.status == 0, done.err
    return {row.pop("outcome"): row for row in csv.DictReader(done.out.splitlines())}


def means(cli, model, phrases, *options):
    asked = [word for phrase in phrases for word in ("--outcome", phrase)]
    found = table(cli("run", model, "--replications", 2, *asked, *options))
    return {phrase: float(row["mean"]) for phrase, row in found.items()}


def test_statistics_of_any_port(cli, tower):
    exact = {
        "count of Box.outDone": 4,
        "sum of outDone": 10,
        "Mean of Box.Bell.outRing": 2.5,
        "sd of outDone": math.sqrt(1.25),
        "min of outDone": 1,
        "median of outDone": 2,
        "p75.1 of outDone": 4,
        "p0 of outDone": 1,
        "first time of outDone": 1,
        "last time of Box.outDone": 10,
        "max pitch of Box.Bell.outNote": 2,
        "mean loud of Box.Bell.outNote": 0.25,
        "count of Box.Bell.outNote": 4,
    }
    assert means(cli, tower, exact) == pytest.approx(exact, 1e-5)


def test_state_variables_are_weighted_by_time_after_the_warm_up(cli, tower):
    """From 2 to 12, n is 1 for 1, 2 for 3, 3 for 4, and 4 for 2."""
    exact = {
        "mean of Box.Bell.n": 2.7,
        "sum of Box.Bell.n": 27,
        "min of Box.Bell.n": 1,
        "last of Box.Bell.n": 4,
        "count of Box.Bell.n": 3,
        "p40 of Box.Bell.n": 2,
        "median of Box.Bell.n": 3,
        "sd of Box.Bell.n": 0.9,
        "mean Busy of Box.Bell.phase": 0.8,
        "mean sum of Box.Bell.marks": 2,
        "mean length of Box.Bell.few": 2.5,
        "mean length of Box.Bell.many": 2.5,
        "max sum of Box.Bell.many": 6,
        "max sum of Box.Bell.few": 6,
        "mean of outDone": 3,
    }
    assert means(cli, tower, exact, "--warm-up", 2, "--until", 12) == pytest.approx(exact, 1e-5)


def test_by_default_each_output_is_summarised(cli, tower):
    found = table(cli("run", tower, "--replications", 2))
    assert [*found] == [f"{each} of outDone" for each in ("count", "mean", "median", "p95")]


def test_a_poisson_count_and_its_interval(cli):
    words = "run", EXAMPLES / "queue" / "Queue.ses", "--until", 260, "--warm-up", 10
    words += "--replications", 40, "--outcome", "count of Source.outJob"
    (found,) = table(cli(*words)).values()
    (narrow,) = table(cli(*words, "--confidence", 0.5)).values()
    assert float(found["low"]) < 100 < float(found["high"])
    assert float(found["sd"]) == pytest.approx(10, rel=0.3)
    assert float(found["low"]) < float(narrow["low"]) < float(narrow["mean"])
    assert table(cli(*words)) != table(cli(*words, "--seed", 1))


def test_a_failing_replication_names_its_seed(cli, tower):
    done = cli("run", tower, "--replications", 2, "--set", "Bell.last=20")
    assert (done.status, "replication 1 failed" in done.err, "--seed" in done.err) == (
        1,
        True,
        True,
    )


def test_an_outcome_that_no_run_has_is_left_empty(cli, tower):
    done = cli(
        "run", tower, "--replications", 2, "--warm-up", 50, "--outcome", "mean of Box.Bell.n"
    )
    assert table(done)["mean of Box.Bell.n"]["mean"] == ""
    assert "no time passed" in done.err


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["--warm-up", 0], "--warm-up applies only with --replications"),
        (["--replications", 1], "from 2 to"),
        (["--replications", 2, "--confidence", 95], "between 0 and 1"),
        (["--replications", 2, "--warm-up", 5, "--until", 5], "before --until"),
        (["--replications", 2, "--trace", "t.csv"], "does not apply to replications"),
        (["--replications", 2, "--outcome", "largest of outDone"], "an outcome is like"),
        (["--replications", 2, "--outcome", "max of Box.outDon"], "Box.outDone"),
        (["--replications", 2, "--outcome", "max of Box.Bell.outNote"], "max pitch of"),
        (["--replications", 2, "--outcome", "max size of outDone"], "has no size, only time"),
        (["--replications", 2, "--outcome", "max of Box.Bell.marks"], "max sum of"),
        (["--replications", 2, "--outcome", "max of Box.Bell.n", "--on", "verilator"], "not show"),
    ],
)
def test_bad_calls(cli, tower, words, says):
    done = cli("run", tower, *words)
    assert (done.status, says in done.err) == (2, True), done.err
