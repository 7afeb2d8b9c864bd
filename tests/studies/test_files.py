"""Study files, through the command line."""

import csv
import math
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sesc
from sesc.studies.model_subject import _used_by

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "explore"


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize("name", ["corner", "command"])
def test_the_corner_function(cli, name):
    assert cli("explore", EXAMPLES / "corner" / f"{name}.toml", "-o", "out").status == 0
    runs = rows("out/runs.csv")
    for run in runs:
        assert float(run["outcome"]) == pytest.approx(
            (1 + 5 * float(run["x1"]) + 5 * float(run["x2"])) ** -2
        )
    assert len(runs) == 40
    assert max(float(run["outcome"]) for run in runs) > 0.9
    page = Path("out/report.html").read_text()
    assert "<svg" in page or "data:image" in page
    assert 'src="http' not in page


def test_a_models_run_replays_with_its_trace(cli):
    study = "explore", EXAMPLES / "contest" / "contest.toml", "-o", "out", "--budget", 30
    assert cli(*study, "--workers", 1).status == 0
    top = max(rows("out/runs.csv"), key=lambda run: float(run["outcome"]))
    assert cli(*study[:4], "--replay", top["run"], "--trace", "t.csv").status == 0
    assert sum(row["port"] == "outShot" for row in rows("t.csv")) == float(top["outcome"]) > 0


def test_open_choices_are_inputs(cli):
    for name, time_taken in ("Quick", 1), ("Slow", 7):
        Path(f"{name}.dnl").write_text(
            f"to start hold in S for time {time_taken}! after S output Done! "
            "from S go to T! passivate in T!"
        )
    Path("Works.pes").write_text("inherit from all!")
    Path("Works.ses").write_text(
        "From the p perspective, Works is made of Pump! Pump can be Quick or Slow in pace! "
        "From the p perspective, Pump sends Done to Works!"
    )
    Path("s.toml").write_text(
        'model = "Works.ses"\npes = "Works.pes"\noutcome = "max time of outDone"\nbudget = 6'
    )
    assert cli("explore", "s.toml", "-o", "out", "--workers", 1).status == 0
    found = {(run["Pump.pace"], float(run["outcome"])) for run in rows("out/runs.csv")}
    assert found == {("Quick", 1), ("Slow", 7)}


def test_a_command_takes_text_as_text_and_may_time_out(cli):
    Path("sim.py").write_text(
        "import sys, time\nif sys.argv[1] == 'slow': time.sleep(60)\nprint(len(sys.argv[1]))"
    )
    hostile = "<b>; touch oops"
    Path("s.toml").write_text(
        f'command = ["{sys.executable}", "sim.py", "{{word}}"]\nbudget = 2\ntimeout = 3\n'
        f'method = "design"\n[space]\nword = ["slow", "{hostile}"]'
    )
    assert cli("explore", "s.toml", "-o", "out").status == 0
    found = {run["word"]: (run["status"], run["outcome"]) for run in rows("out/runs.csv")}
    assert (found["slow"][0], float(found[hostile][1])) == ("timeout", len(hostile))
    assert not Path("oops").exists()
    assert "<b>;" not in Path("out/report.html").read_text()


def test_a_changed_model_does_not_mix_with_old_runs(cli):
    shutil.copytree(EXAMPLES / "corner", "c")
    study = "explore", "c/corner.toml", "-o", "out", "--workers", 1
    cli(*study, "--budget", 8)
    Path("c/corner.py").write_text("def corner(params, seed): return 0")
    assert cli(*study).status != 0
    assert len(rows("out/runs.csv")) == 8


def test_a_dask_worker_is_killed_mid_study(tmp_path):
    distributed = pytest.importorskip("distributed")
    mark, main = tmp_path / "killed", os.getpid()

    def objective(params, seed):
        if params["x"] > 0.5 and os.getpid() != main and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.01)
        return -((params["x"] - 0.4) ** 2)

    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **local) as cluster:
        spread = sesc.explore(
            objective, {"x": (0.0, 1.0)}, budget=24, scheduler=cluster.scheduler_address
        )
    assert mark.exists()
    assert spread.runs == sesc.explore(objective, {"x": (0.0, 1.0)}, budget=24).runs


def test_a_model_with_nothing_to_search_is_replicated_as_run_does(cli):
    model, phrases = (
        EXAMPLES.parent / "queue" / "Queue.ses",
        ["count of outDone", "mean length of Buffer.jobs"],
    )
    Path("s.toml").write_text(
        f'model = "{model}"\noutcome = "{phrases[0]}"\nrecord = ["{phrases[1]}"]\n'
        "until = 100\nwarm_up = 10\nreplications = 20\nworkers = 1"
    )
    assert "20 runs by montecarlo\ncount of outDone: mean " in cli("explore", "s.toml").out
    options = "--until", 100, "--warm-up", 10, "--outcome", phrases[0], "--outcome", phrases[1]
    printed = cli("run", model, "--replications", 20, *options).out
    assert Path("s-results/means.csv").read_text() == printed
    assert "mean length of Buffer.jobs" in Path("s-results/report.html").read_text()


def test_functions_make_a_models_inputs_and_outcomes(cli):
    Path("mine.py").write_text(
        "def jobs(params, seed): return [(t, 'Job', 7) for t in range(params['burst'])]\n"
        "def sevens(messages, params):\n"
        "    return sum(m.value == 7 for m in messages if m.component == 'Server')\n"
    )
    Path("s.toml").write_text(
        f'model = "{EXAMPLES.parent}/queue/Queue.ses"\ninput = "mine.py:jobs"\nuntil = 40\n'
        'outcome = "mine.py:sevens"\nrecord = ["count of Buffer.inJob"]\nmethod = "design"\n'
        "budget = 3\nworkers = 1\n[space]\nburst = { integer = [1, 3] }\nSource.gap = 100000"
    )
    assert cli("explore", "s.toml", "-o", "out").status == 0
    runs = rows("out/runs.csv")
    found = {
        tuple(float(r[k]) for k in ("burst", "outcome", "count of Buffer.inJob")) for r in runs
    }
    assert found == {(n, n, n) for n in (1, 2, 3)}
    assert "as in the log" in cli("explore", "s.toml", "-o", "out", "--replay", 1).out


def test_a_models_variables_and_distributions_are_inputs(cli, tower):
    with Path(tower).open("a") as file:
        file.write(
            "Tower has a, b, c, d and e!\nThe range of Tower's a is int with values [1, 3]!\n"
            "The range of Tower's b is boolean!\n"
            "The range of Tower's c is 0 to 1 in steps of 0.25!\n"
            "The range of Tower's d is double with values (0, 1)!\n"
            "The range of Tower's e is double with values [0, 100]!\n"
        )
    Path("s.toml").write_text(
        'model = "Tower.ses"\noutcome = "count of Box.outDone"\nmethod = "montecarlo"\nbudget = 6\n'
        'workers = 1\n[space]\n"Tower.e" = { normal = [50, 1] }\n'
        "Bell.last = { binomial = [8, 0.9] }"
    )
    assert cli("explore", "s.toml", "-o", "out").status == 0
    for run in rows("out/runs.csv"):
        assert float(run["outcome"]) == int(run["Bell.last"])
        assert float(run["Tower.c"]) % 0.25 == 0 < float(run["Tower.d"]) < 1
        assert (len(run["Tower.e"]) <= 7, abs(float(run["Tower.e"]) - 50) < 5) == (True, True)


def test_a_probability_its_drivers_and_its_rule(cli):
    """By quadrature over the side and the strength, the chance is 0.000082."""
    done = cli("explore", EXAMPLES / "beam" / "beam.toml", "-o", "out", "--workers", 1)
    (found,) = rows("out/probability.csv")
    assert float(found["low"]) < 0.000082 < float(found["high"]) < 2 * float(found["low"])
    drivers = [(row["outcome"], row["input"]) for row in rows("out/indices.csv")]
    assert drivers == [
        ("use", "load"),
        ("use", "strength"),
        ("use", "side"),
        ("sag", "load"),
        ("sag", "side"),
    ]
    assert "rule 1: where load is at least" in done.out
    assert "peak" not in done.out
    page = Path("out/report.html").read_text()
    for heading in "Probability of use above 1<", "What drives it", "Where the extreme cases lie":
        assert heading in page


def test_peaks_and_regions_reach_every_output(cli):
    def response(p, seed):
        noise = random.Random(seed).gauss(0, 2 if p["x"] > 0.8 else 0.02)
        return 12 * math.exp(-(((p["x"] - 0.3) / 0.2) ** 2)) + noise

    study = sesc.explore(response, {"x": (0.0, 1.0), "run": (0.0, 1.0)}, "varbo", 160)
    sesc.save_results(study.revise(method="ei", budget=200).run(response), "out")
    found = {row["kind"]: row for row in rows("out/findings.csv")}
    assert float(found["peak"]["x"]) == pytest.approx(0.3, abs=0.03)
    assert float(found["high variance"]["x from"]) == pytest.approx(0.8, abs=0.05)
    assert found["peak"]["run from"] == found["high variance"]["run from"] == ""
    assert "Regions of high variance" in Path("out/report.html").read_text()


def function_study(text="return plant.K * params['x']", space="x = [0.0, 1.0]"):
    Path("lib").mkdir(exist_ok=True)
    Path("lib/plant.py").write_text("K = 1")
    Path("f.py").write_text(
        f"import sys\nsys.path.append('{Path.cwd()}/lib')\nimport plant\n"
        f"del sys.path[-1]\ndef f(params, seed):\n    {text}"
    )
    Path("s.toml").write_text(
        f'function = "f.py:f"\nmethod = "montecarlo"\nbudget = 4\nworkers = 1\n[space]\n{space}'
    )
    sys.modules.pop("plant", None)
    return "explore", "s.toml", "-o", "out"


def test_a_changed_module_stops_a_resumed_study(cli):
    study = function_study()
    cli(*study)
    Path("lib/plant.py").write_text("K = -1000")
    assert "lib/plant.py has changed" in cli(*study, "--budget", 8).err
    assert cli(*study, "--budget", 8, "--keep-runs").status == 0
    assert [float(run["outcome"]) < 0 for run in rows("out/runs.csv")] == [False] * 4 + [True] * 4
    assert sesc.run_study("s.toml", "out", restart=True).best.value < 0
    assert Path("out/log-1.jsonl").exists()


def test_a_study_that_only_fails_stops_and_begins_again_once_mended(cli):
    done = cli(*function_study("return 1 / 0"), "--budget", 500)
    assert (done.status, len(rows("out/runs.csv"))) == (1, 10)
    assert "ZeroDivisionError: division by zero (f.py, line 6)" in done.err
    assert cli(*function_study()).status == 0
    assert [run["status"] for run in rows("out/runs.csv")] == ["ok"] * 4


def test_formulas_stay_text_and_no_edit_or_input_is_lost(cli):
    study = function_study("return -1.5", 'x = ["=1+1", "@SUM(A1)"]\n"-y" = -2')
    cli(*study)
    cells = {(run["x"], run["'-y"], run["outcome"]) for run in rows("out/runs.csv")}
    assert cells == {("'=1+1", "-2", "-1.5"), ("'@SUM(A1)", "-2", "-1.5")}
    Path("out/runs.csv").write_text("my notes")
    assert "has been edited" in cli(*study, "--report").err
    assert Path("out/runs.csv").read_text() == "my notes"
    for path in map(Path, ["out/log.jsonl", "f.py", "lib/plant.py", "s.toml"]):
        before = path.read_bytes()
        done = cli(*study, "--replay", 0, "--trace", path)
        assert (done.status, "would replace an input" in done.err) == (1, True)
        assert path.read_bytes() == before
    assert cli(*study, "--report", "--force").status == 0


def test_a_dotted_name_is_no_distribution(cli):
    study = function_study(
        "return params['Pump.beta']", "Pump.beta = [2.0, 5.0]\nx = { beta = [2, 5] }"
    )
    assert cli(*study).status == 0
    assert all(float(r["x"]) < 1 < 2 <= float(r["outcome"]) for r in rows("out/runs.csv"))


MODEL = 'model = "Tower.ses"\noutcome = "count of outDone"\n'


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('model = "Tower.ses"', "1:1: error: a model needs an outcome"),
        (MODEL + "budget = 1.5", "3:1: error: budget must be a whole number"),
        (MODEL + "budget = 0", "3:1: error: budget must be a whole number from 1"),
        (MODEL + "Seed = 1\nseed = 2", "seed is given twice"),
        (MODEL + "record = [1]", "3:1: error: record must be a list of outcomes"),
        (MODEL + 'record = ["max of outGone"]', "3:1: error: Tower has no port or state"),
        (MODEL + "until = 5\nwarm_up = 5", "4:1: error: warm_up must be"),
        (MODEL + "until = 0", "3:1: error: until must be"),
        (MODEL + 'on = "fpga"', "3:1: error: on must be"),
        (MODEL + 'pattern = "x"', "pattern applies only to a command"),
        (MODEL + "timeout = 0", "3:1: error: timeout must be"),
        (MODEL + "[space]\nabove = 3", "4:1: error: the setting above stands among the inputs"),
        (MODEL + "[space]\nx = { low = 0, high = 1 }", "x is not written as a range"),
        (MODEL + "[space]\nx = { normal = [1] }", "4:1: error: input 'x': normal(1) is no"),
        (MODEL + "[space]\nBell.lats = [1.0, 2.0]", "has no parameter lats"),
        ('function = "Bell.dnl"', "FILE.py:NAME"),
        ('function = "bad.py:f"', "bad.py:2:1: error: NameError"),
        ('function = "good.py:g"', "has no function 'g'"),
        ('command = "echo {y}"', "there is no such input"),
    ],
)
def test_a_mistake_in_a_study_is_placed(cli, tower, text, says):
    Path("bad.py").write_text("\nundefined")
    Path("good.py").write_text("def f(params, seed): return 0")
    Path("s.toml").write_text(text)
    done = cli("explore", "s.toml")
    assert (done.status, says in done.err) == (1, True), done.err


@pytest.mark.parametrize(
    "words",
    [
        ["s.toml", "--trace", "t.csv"],
        ["s.toml", "--report", "--seed", 1],
        ["s.toml", "--workers", 1, "--scheduler", "x"],
        ["s.toml", "--budget", 0],
        ["Tower.ses"],
    ],
)
def test_bad_calls(cli, tower, words):
    Path("s.toml").write_text(MODEL)
    assert cli("explore", *words).status == 2


def test_a_changed_table_of_a_relation_stops_a_resumed_study(cli):
    Path("M.ses").write_text("""M has classes Bell! Bell sends Ring to M!
Bells is a relation of n! Bells holds the rows of "bells.csv"!
Bell is indexed by n for each (n) in Bells!""")
    Path("Bell.dnl").write_text("to start hold in A for time 1! after A output Ring!")
    Path("bells.csv").write_text("n\n1\n2\n")
    Path("s.toml").write_text('model = "M.ses"\noutcome = "count of outRing"\nworkers = 1')
    assert cli("explore", "s.toml", "--budget", 2).status == 0
    Path("bells.csv").write_text("n\n1\n")
    assert "bells.csv has changed" in cli("explore", "s.toml", "--budget", 4).err


def test_a_study_watches_the_java_classes_of_its_model():
    project = EXAMPLES.parent / "ms4me" / "src" / "Models"
    assert _used_by(project / "ses/../dnl/Nurse.dnl") == [project / "utils" / "Triage.java"]


def test_a_worker_starts_without_the_libraries_of_the_search():
    needs = "sesc_sim.explore.worker, sesc.studies.functions, sesc.studies.model_runs"
    code = f"import sys, {needs}; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def outcome_with_gain(folder, gain):
    folder.mkdir(exist_ok=True)
    (folder / "gear.py").write_text(f"K = {gain}")
    (folder / "motor.py").write_text("from gear import K")
    (folder / "f.py").write_text("import motor\ndef f(params, seed): return motor.K")
    (folder / "s.toml").write_text('function = "f.py:f"\nworkers = 1\n[space]\nx = [0.0, 1.0]')
    study = sesc.run_study(folder / "s.toml", folder / "out", restart=True, budget=2)
    return study.runs[0].value


def test_each_study_in_a_process_runs_the_modules_beside_it_as_they_now_are(tmp_path):
    for name, gain in ("a", 1), ("b", 2), ("a", 1), ("a", 30):
        assert outcome_with_gain(tmp_path / name, gain) == gain
