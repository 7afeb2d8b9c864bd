"""Leaves with Java, against their restatements in sentences and results worked out on paper."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sesc
from sesc_sim.errors import SimulationError

PROJECT = Path(__file__).resolve().parents[3] / "examples" / "ms4me"
CLINIC = PROJECT / "src" / "Models" / "ses" / "Clinic.ses"
LINE = """From the l perspective, Line is made of Maker and Packer!
From the l perspective, Line sends Pause to Maker!
From the l perspective, Maker sends Part to Packer!
From the l perspective, Packer sends Weight to Line!
"""
PART = """A Part has serial and mass!
the range of Part's serial is int!
the range of Part's mass is double!
"""
MAKER = (
    PART
    + """use made with type int!
generates output on Part with type Part!
to start hold in Making for time 0.1!
passivate in Paused!
when in Making and receive Pause go to Paused!
when in Paused and receive Pause go to Making!
"""
)
PACKER = (
    PART
    + """use total with type double!
accepts input on Part with type Part!
generates output on Weight with type double!
to start passivate in Empty!
hold in Filling for time 0.3!
"""
)
MAKERS = {
    "sentences": MAKER
    + """after Making output Part with Part(made, 0.5)!
from Making go to Making and set made to made + 1!""",
    "java": MAKER
    + """after Making output Part! from Making go to Making!
output event for Making <% output.add(outPart, new Part(made, 0.5)); %>!
internal event for Making <% setMade(getMade() + 1); return; %>!""",
}
PACKERS = {
    "sentences": PACKER
    + """for each Part, set total to total + Part.mass + Part.serial!
when in Empty and receive Part go to Filling!
after Filling output Weight with total!
from Filling go to Empty and set total to 0!""",
    "java": PACKER
    + """when in Empty and receive Part go to Filling!
external event with Part <%
    Part part = messageList.get(0).getData();
    total += part.getMass() + part.serial;
%>!
after Filling output Weight! from Filling go to Empty!
output event for Filling <% output.add(outWeight, total); %>!
internal event for Filling <% total = 0; %>!""",
}


def write(**files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text)


def test_java_and_sentences_give_the_same_trace_in_any_mix(cli):
    write(Line_ses=LINE, in_csv="time,port,value\n0.45,inPause,\n0.9,inPause,\n")
    traces = set()
    for maker in MAKERS.values():
        for packer in PACKERS.values():
            write(Maker_dnl=maker, Packer_dnl=packer)
            done = cli("run", "Line.ses", "--input", "in.csv", "--until", 2, "--trace", "t.csv")
            assert done.out.splitlines()[1] == "0.4,outWeight,4.5", done.err
            traces.add(Path("t.csv").read_text())
    assert len(traces) == 1


def test_a_project_runs_and_repeats_under_its_seed(cli):
    def trace(seed):
        done = cli("run", CLINIC, "--seed", seed, "--trace", "t.csv")
        assert done.out == "time,port,value\n20,outBusy,7.5\n"
        assert done.err.count("seen patient") == 3
        return Path("t.csv").read_text()

    assert trace(1) == trace(1) != trace(2)


def test_check_and_compile_run_no_java_and_the_module_stands_alone(cli):
    shutil.copytree(PROJECT, "project")
    code = """import sys, sesc
model = sesc.load("project/src/Models/ses/Clinic.ses")
print(model.summary(), model.compile("devs", "out").keys(), "jpype" in sys.modules)"""
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert said == "Clinic, a network of 3 leaves and 3 routes dict_keys(['Clinic.py']) False\n"
    shutil.rmtree("project")
    assert "20,outBusy,7.5" in subprocess.check_output([sys.executable, "out/Clinic.py"], text=True)


def test_objects_bags_names_statics_and_exit(cli):
    write(
        Pair_ses="""From the p perspective, Pair is made of Teller and Hearer!
Teller can be Loud or Soft in voice!
From the p perspective, Teller sends Word to Hearer!
From the p perspective, Hearer sends Heard to Pair!""",
        Tally_java="public class Tally { static int n; long[] all = {7}; }",
        Teller_dnl="""add library <% import com.ms4systems.devs.markov.*; %>!
generates output on Word! to start hold in A for time "Math.max(1, 2)"!
output event for A <%
    output.add(outWord, new StringBuilder(getName() + " in " + getParent().getName()));
    output.add(outWord, "Math.random() stays text " + ++Tally.n);
%>!""",
        Hearer_dnl="""generates output on Heard with type ArrayList<Object>!
use heard with type java.util.LinkedList<Object> and default "new LinkedList<>()"!
to start passivate in A! when in A and receive Word go to B! hold in B for time 1!
external event for A with Word <%
    heard.add(((StringBuilder) messageList.get(0).getData()).append('!'));
    heard.add(messageList.get(1).getData());
    heard.add(new double[] {timeElapsed, currentTime, sigma});
    heard.add(new Tally());
%>!
after B output Heard! output event for B <% output.add(outHeard, heard); %>!
from B go to B! internal event for B <% System.exit(0); %>!""",
    )
    model = sesc.load("Pair.ses", select={"Teller.voice": "Loud"}).devs()
    heard = ["Loud_Teller in Pair!", "Math.random() stays text 1", [2, 2, 1], {"all": [7]}]
    for _ in range(2):
        assert [(m.time, m.value) for m in model.start().run()] == [(3, heard)]


ECHO = """A Reading has values and unit!
the range of Reading's values is double[]!
the range of Reading's unit is String!
takes parameter gain with default 2!
use count with type int! use note with type String and default "none"!
accepts input on R with type Reading! accepts input on N with type int!
generates output on Out!
use last with type Object!
to start passivate in Idle!
when in Idle and receive R go to Busy! when in Idle and receive N go to Busy!
external event for Idle with R <% last = gain * messageList.get(0).getData().getValues()[1]; %>!
external event for Idle with N <%
    count += gain;
    last = 60 / messageList.get(0).getData();
    if (count > 6) holdIn("Busy", -1);
%>!
hold in Busy for time 0! from Busy go to Idle!
output event for Busy <% output.add(outOut, last); %>!
"""


def test_inputs_parameters_and_watched_variables(cli):
    write(Echo_dnl=ECHO)
    sim = sesc.load("Echo.dnl", set={"gain": 3}).devs().start(watch=["Echo.count", "Echo.phase"])
    sim.inject("inR", {"values": [1, 2.5], "unit": "m"}, at=1)
    sim.inject("inN", 5, at=2)
    assert [message.value for message in sim.run()] == [7.5, 12]
    assert [(m.time, m.value) for m in sim.changes() if m.port == "count"] == [(0, 0), (2, 3)]
    assert sim.state("Echo") == {"phase": "Idle", "count": 3, "note": "none"}
    with pytest.raises(SimulationError, match="cannot be restored"):
        sim.restore(sim.snapshot())


@pytest.mark.parametrize(
    ("rows", "start", "says"),
    [
        ("1,inN,0", "Echo.dnl:14:", "at time 1, Java threw java.lang.ArithmeticException"),
        ("1,inN,1.5", "Echo.dnl:", "1.5 is no Integer"),
        ("1,inR,7", "Echo.dnl:", "7 is no Reading"),
        ("1,inN,1\n2,inN,1\n3,inN,1\n4,inN,1", "Echo.dnl:", "a hold time must be 0 or more"),
    ],
)
def test_a_fault_in_a_run_is_placed(rows, start, says, cli):
    write(Echo_dnl=ECHO, in_csv=f"time,port,value\n{rows}\n")
    done = cli("run", "Echo.dnl", "--input", "in.csv")
    assert (done.status, done.err[: len(start)], says in done.err) == (1, start, True), done.err


def test_a_fault_in_the_projects_own_class_is_placed(cli):
    shutil.copytree(PROJECT, "p")
    triage = Path("p/src/Models/utils/Triage.java")
    triage.write_text(triage.read_text().replace("waiting.remove", "waiting.drop"))
    said = cli("run", "p/src/Models/ses/Clinic.ses").err
    assert "Triage.java:12:1: error: this Java does not compile: cannot find symbol" in said


def test_a_study_sets_a_java_leafs_parameter(cli):
    write(
        Bell_dnl="""takes parameter k with type int! generates output on Ring with type Integer!
to start hold in A for time k! output event for A <% output.add(outRing, k * k); %>!""",
        Top_ses="""From the a perspective, Top is made of Bell!
From the a perspective, Bell sends Ring to Top!
Top has k! The range of Top's k is int with values [1, 3]!""",
        s_toml='model = "Top.ses"\noutcome = "sum of outRing"\nmethod = "design"\nbudget = 3\n',
    )
    done = cli("explore", "s.toml", "-o", "out", "--workers", 1)
    assert done.status == 0, done.err
    assert ",9" in Path("out/runs.csv").read_text()


IDLE = """add library <% import java.util.*; %>!
to start hold in A for time 1! after A output Unsent! from A go to B!
output event for A <% /* not output.add(outUnsent, null); */ %>!
hold in B for time 1! after B output Unsent! from B go to C! passivate in C!
output event for B <%//Add your own code
    output.add(outRing, null);
%>!
internal event for B <% // nothing! %>!
when in C and receive Go go to B!
external event for C with Go <% Serializable variable = messageList.get(0).getData(); %>!
"""


def test_idle_blocks_need_no_jvm_and_become_hardware(cli):
    write(Idle_dnl=IDLE, Busy_dnl=IDLE + 'initialize variables <% msg("//"); %>!')
    assert "JavaLeaf" not in sesc.load("Idle.dnl").compile("devs")["Idle.py"]
    assert cli("run", "Idle.dnl").out == "time,port,value\n2,outRing,\n"
    assert cli("compile", "Idle.dnl", "--target", "verilog").status == 0
    assert "holds Java" in cli("compile", "Busy.dnl", "--target", "verilog").err


def ticking(variable, time):
    write(
        Tick_dnl=f"""use s with type {variable}! to start hold in A for time "{time}"!
after A output Tick! from A go to B! passivate in B!"""
    )


@pytest.mark.parametrize(
    ("variable", "time", "in_java", "expected"),
    [
        ('int and default "5"', "s / 2", True, "2"),
        ('double and default "1/2"', "s + 2", True, "2"),
        ('int and default "010"', "s", True, "8"),
        ('double and default "2.5"', "Math.max(s, 7 % 4)", True, "3"),
        ('double and default "5"', "s / 2", False, "2.5"),
        ('int and default "5"', "s / 2.0 + 0.01", False, "2.51"),
    ],
)
def test_a_quoted_value_means_what_it_does_in_java(cli, variable, time, in_java, expected):
    ticking(variable, time)
    assert cli("run", "Tick.dnl").out == f"time,port,value\n{expected},outTick,\n"
    assert ("Tick holds Java" in cli("compile", "Tick.dnl", "--target", "verilog").err) == in_java


def test_quoted_java_does_not_mix_with_sentences(cli):
    ticking("int! to start set s to 5", "Math.abs(s)")
    assert "java-and-sentences" in cli("check", "Tick.dnl").err
    ticking("int! to start set s to 5", "s / 2")
    assert "2.5,outTick" in cli("run", "Tick.dnl").out
