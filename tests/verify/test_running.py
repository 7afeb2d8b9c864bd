"""`run` gives every family's answers as values, and the command prints them."""

import csv
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor

import sesc
from sesc.forest.network import forest_network
from sesc.passes.behaviours.bind import bind
from sesc.verify.requests import RunRequest
from sesc_sim.devs import ROOT, Event, Message

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
IRIS, QUEUE = EXAMPLES / "forest" / "iris.ses", EXAMPLES / "queue" / "Queue.ses"
GATE = """Gate is a forest!
Gate reads size as float32!
Gate reads proto as one of "tcp", "udp", "icmp", missing or other!
Gate chooses among "pass" and "drop"!
In tree 0, node 0 asks whether proto is "tcp" or "icmp" or other, then goes to 1, else to 2!
In tree 0, node 1 asks whether size is at most 3 or missing, then goes to 2, else to 3!
In tree 0, node 2 votes "pass"!
In tree 0, node 3 votes "drop"!
"""
ECHO = """accepts input on Number with type 0 to 9!
generates output on Twice with type 0 to 15!
use kept with type 0 to 15!
to start passivate in Idle!
when in Idle and receive Number, go to Busy and set kept to 2 * Number!
hold in Busy for time 1!
after Busy output Twice with kept!
from Busy go to Idle!
"""


def saved(name, text):
    Path(name).write_text(text)
    return name


def table(text):
    return list(csv.reader(text.splitlines()))


@pytest.fixture(scope="module")
def boosted():
    X, y = load_breast_cancer(return_X_y=True)
    estimator = GradientBoostingClassifier(n_estimators=8, random_state=0).fit(X, y)
    return estimator, sesc.from_sklearn(estimator), X[::12]


def test_labels_scores_and_probabilities_are_the_librarys(boosted):
    estimator, model, X = boosted
    assert model.run(X).answers == estimator.predict(X).tolist()
    run = model.run(X, probabilities=True)
    assert run.columns == ("label", "probability_0", "probability_1")
    assert np.allclose([row[1:] for row in run.answers], estimator.predict_proba(X), atol=1e-6)
    leads = [second - first for _, first, second in model.run(X, scores=True).answers]
    assert np.allclose(np.array(leads) / model.forest.scale, estimator.decision_function(X))


@pytest.mark.parametrize("threshold", [0.35, 0.8])
def test_a_threshold_moves_the_working_point(boosted, threshold):
    estimator, model, X = boosted
    wanted = (estimator.predict_proba(X)[:, 1] >= threshold).astype(int).tolist()
    assert model.run(X, threshold=threshold).answers == wanted != estimator.predict(X).tolist()


def test_a_regressor_gives_its_number_and_its_total(cli):
    X, y = load_diabetes(return_X_y=True)
    estimator = RandomForestRegressor(3, max_depth=3, random_state=0).fit(X, y)
    model = sesc.from_sklearn(estimator)
    run = model.run(X[:5], scores=True)
    assert run.columns == ("value", "score")
    for (value, total), wanted in zip(run.answers, estimator.predict(X[:5]), strict=True):
        assert value == pytest.approx(wanted) == total / model.forest.scale
    with pytest.raises(sesc.SescError, match="no probabilities"):
        model.run(X[:5], probabilities=True)


def test_scores_are_printed_as_a_table(cli):
    rows = saved("rows.csv", "size,proto\n9,tcp\n9,udp\n")
    assert table(cli("run", saved("g.ses", GATE), "--input", rows, "--scores").out) == [
        ["label", "score_pass", "score_drop"],
        ["drop", "0", "1"],
        ["pass", "1", "0"],
    ]
    assert cli("run", "g.ses", "--input", saved("none.csv", "size,proto\n")).out == ""


def test_categories_are_given_by_value(cli):
    rows = saved("rows.csv", "size,proto\n9,tcp\n9,udp\n9,icmp\n9,sctp\n9,\n1,tcp\n")
    said = cli("run", saved("g.ses", GATE), "--input", rows).out
    assert said.split() == ["drop", "pass", "drop", "drop", "pass", "pass"]


def test_a_row_of_empty_cells_is_never_guessed(cli):
    words = "run", saved("g.ses", GATE), "--input", saved("r.csv", "size,proto\n9,tcp\n,\n9,tcp\n")
    status, _, err = cli(*words)
    assert (status, err.startswith("r.csv:3:")) == (1, True)
    assert cli(*words, "--empty-rows", "skip").out.split() == ["drop", "drop"]
    assert cli(*words, "--empty-rows", "missing").out.split() == ["drop", "pass", "drop"]


def test_a_table_with_no_header_loses_no_row(cli):
    said = cli("run", IRIS, "--input", saved("rows.csv", "1.4,0.2\n6.0,2.5\n")).out
    assert said.split() == ["setosa", "virginica"]


def test_only_the_nodes_that_rows_come_to_are_built_and_the_trace_is_the_same(boosted):
    _, model, X = boosted
    rows = model.rows(X[:2])
    whole = model.devs().start(trace=True)
    for time, row in enumerate(rows.tolist()):
        whole.schedule(Event(time, ROOT, "inSample", tuple(row)))
    whole.run()
    assert model.run(X[:2], trace=True).sent == whole.sent()

    built = bind(forest_network(model.forest, rows=rows))
    assert len(built.leaves) < len(model.system().leaves) / 2


def test_an_acceptor_answers_with_its_patterns_own_ids(cli):
    sesc.regex({7: "a+", 300: "a|\0"}).save("m.ses")
    assert cli("run", "m.ses", "--input", saved("s.txt", "a\naa\nb\n")).out == "7 300\n7\n\n"
    assert cli("run", "m.ses", "--input", saved("h.txt", "00\n"), "--strings", "hex").out == "300\n"
    assert sesc.load("m.ses").run(["a", b"\0"]).answers == [[7, 300], [300]]


def test_a_pattern_that_can_never_match_runs(cli):
    cli("regex", r"[^\s\S]", "-o", "m.ses")
    assert cli("run", "m.ses", "--input", saved("s.txt", "a\n\n"))[:2] == (0, "\n\n")


def test_a_generator_says_what_its_pattern_accepts():
    said = sesc.regex("a[bc]+\n").as_generator().run(seed=3).answers
    assert len(said) == 10
    assert all(re.fullmatch("a[bc]+\n", string) for string in said)


def test_a_network_takes_and_gives_messages(cli):
    model = sesc.load(saved("Echo.dnl", ECHO))
    run = model.run([(0.5, "Number", 2), (1, "Number", 3), (4, "inNumber", 1)], ignored=True)
    assert run.answers == [Message(Fraction(3, 2), "outTwice", 4), Message(5, "outTwice", 2)]
    assert [(message.value, phase) for message, phase in run.ignored] == [(3, "Busy")]
    assert model.run([(0, "Number", 2), (9, "Number", 2)], until=5).answers[0].time == 1
    changes = model.run([(1, "Number", 2)], trace=True, watch=["Echo.kept"]).sent
    assert [(m.port, m.value) for m in changes] == [("kept", 0), ("kept", 4), ("outTwice", 4)]


def test_many_inputs_at_one_time_stay_in_one_bag(cli):
    counter = """use n with type int! to start passivate in Idle!
    for each Tick, set n to n + 1! when in Idle and receive Tick, go to Telling!
    hold in Telling for time 0! after Telling output Count with n! from Telling go to Idle!"""
    answers = sesc.load(saved("Counter.dnl", counter)).run([(1, "Tick")] * 700).answers
    assert [message.value for message in answers] == [700]


def test_what_led_to_a_fault_is_printed_and_traced(cli):
    rows = saved("in.csv", "time,port,value\n0,Number,1\n0.5,Number,1\n3,Number,9\n")
    status, out, err = cli(
        "run", saved("Echo.dnl", ECHO), "--input", rows, "--trace", "t.csv", "--show-ignored"
    )
    assert (status, out) == (1, "time,port,value\n1,outTwice,2\n")
    assert "at time 0.5, Echo ignored inNumber with 1 in Busy" in err
    assert "but it is 18" in err
    assert Path("t.csv").read_text().splitlines()[1:] == ["1,Echo,outTwice,2"]


def test_the_compiled_engine_gives_the_same_text(cli):
    plain, compiled = (cli("run", QUEUE, "--until", 200, "--on", on) for on in ("devs", "compiled"))
    assert plain == compiled
    assert plain.out.count("\n") > 20


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("run g.ses --input r.csv --until 3", "--until"),
        ("run g.ses --input r.csv --seed 3", "--seed"),
        ("run g.ses --input r.csv --strings hex", "--strings"),
        ("run g.ses --input r.csv --stages 2", "hardware options"),
        ("run g.ses --input r.csv --scores --probabilities", "not both"),
        ("run g.ses --input r.csv --threshold 2", "from 0 to 1"),
        ("run g.ses --input r.csv --on verilator --style fused --trace t.csv", "--trace"),
        ("run g.ses --empty-rows skip", "--empty-rows"),
        ("run g.ses", "needs rows"),
        ("run a.ses --input r.csv --scores", "--scores"),
        ("run a.ses --input r.csv --no-header", "--header"),
        ("run Echo.dnl --threshold 0.5", "--threshold"),
        ("run Echo.dnl --watch", "--trace"),
        ("run Echo.dnl --on compiled --show-ignored", "--show-ignored"),
        ("run Echo.dnl --on verilator --trace t.csv --watch", "--watch"),
        ("run Echo.dnl --on verilator --style fused", "modular"),
        (f"run {EXAMPLES}/automata/Session.ses --input r.csv", "--input"),
        (f"run {EXAMPLES}/automata/Session.ses --on verilator --style fused", "modular"),
        ("verify g.ses --until 3", "--until"),
        ("verify g.ses --folder rtl --stages 2", "--folder"),
        ("verify g.ses --trust", "--trust"),
        ("verify a.ses --against r.csv", "--against"),
        ("verify Echo.dnl --against r.csv", "--against"),
        (f"verify {EXAMPLES}/automata/Session.ses --against r.csv", "--against"),
        ("tools verilatr", "verilator"),
    ],
)
def test_an_option_that_cannot_be_obeyed_is_refused(cli, words, named):
    saved("g.ses", GATE), saved("r.csv", "size,proto\n9,tcp\n"), saved("Echo.dnl", ECHO)
    sesc.regex("a").save("a.ses")
    status, out, err = cli(*words.split())
    assert (status, out, named in err) == (2, "", True), err


@pytest.mark.parametrize(
    "options", [{"on": "fpga"}, {"seed": -1}, {"until": -1}, {"until": "soon"}], ids=str
)
def test_python_calls_are_checked_too(options):
    with pytest.raises(sesc.SescError, match="bad-option-value"):
        sesc.load(QUEUE).run(**{"until": 1, **options})


def test_only_verify_needs_cocotb(tmp_path):
    script = f"""
import sys
sys.modules["cocotb"] = sys.modules["cocotb_tools"] = sys.modules["cocotbext"] = None
import sesc_sim.hdl.batch, sesc_sim.hdl.handle, sesc.network.checking.modular
from sesc.cli.main import main
assert main(["compile", r"{IRIS}", "--target", "verilog", "-o", "rtl"]) == 0
sys.exit(main(["verify", r"{IRIS}"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=tmp_path)
    assert (done.returncode, b"verify needs the packages cocotb" in done.stderr) == (1, True)


def test_a_run_in_parts_gives_messages_that_can_be_sliced(cli):
    request = RunRequest(input=[(0, "Number", 1), (5, "Number", 2)])
    parts = sesc.load(saved("Echo.dnl", ECHO)).run_in_parts(request)
    (messages,) = (part.answers for part in parts if len(part.answers))
    assert (messages[-1].value, [each.time for each in messages[:1]]) == (4, [1])


@pytest.mark.parametrize("words", ["--until soon", "--until -1", "--seed 4294967296"])
def test_a_bad_time_or_seed_is_a_bad_call(cli, words):
    assert cli("run", QUEUE, *words.split()).status == 2
