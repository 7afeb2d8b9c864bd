"""Watching, stepping, breaking and snapshots, on both engines, against runs worked out on paper."""

from fractions import Fraction
from pathlib import Path

import pytest

import sesc
from sesc.network import compiled
from sesc_sim.devs import RunFault
from sesc_sim.errors import SimulationError
from tests.sim.compiled.engines import interpret

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
TANK = """
accepts input on Pour with type 0 to 9!
use level with type 0 to 20!
use number with type list of 2 of 0 to 9!
to start passivate in Filling!
for each Pour, set level to level + Pour and set number[0] to Pour!
when in Filling and receive Pour, if level > 9, go to Full!
hold in Full for time 0!
from Full go to Draining!
hold in Draining for time 2!
after Draining output Empty with level!
from Draining go to Filling and set level to 0!
"""


@pytest.fixture(params=["devs", "compiled"])
def load(request, tmp_path, monkeypatch):
    def loaded(text=TANK):
        path = text if isinstance(text, Path) else tmp_path / "Tank.dnl"
        if path is not text:
            path.write_text(text)
        if request.param == "devs":
            return sesc.load(path).devs()
        interpret(monkeypatch)
        return compiled.load(sesc.load(path).system())

    return loaded


def poured(sim):
    for time, amount in [(1, 4), (2, 0), (3, 6)]:
        sim.inject("inPour", amount, at=time)
    return sim


def test_only_changes_are_recorded_and_only_those_asked_for(load):
    sim = poured(load().start(watch=["Tank.level", "Tank.phase"]))
    sim.run()
    assert [(m.time, m.port, m.value) for m in sim.changes()] == [
        *((0, "phase", "Filling"), (0, "level", 0), (1, "level", 4)),
        *((3, "phase", "Full"), (3, "level", 10), (3, "phase", "Draining")),
        *((5, "phase", "Filling"), (5, "level", 0)),
    ]
    with pytest.raises(SimulationError, match="trace=True"):
        sim.sent()


def test_a_list_is_recorded_as_it_was_and_under_its_own_name(load):
    model = load()
    sim = poured(model.start(watch="Tank.number", trace=True))
    sim.run()
    assert [m.value for m in sim.changes()] == [(0, 0), (4, 0), (0, 0), (6, 0)]
    assert [m.port for m in sim.sent()] == ["outEmpty"]
    assert [*model.watchable()] == ["Tank.phase", "Tank.level", "Tank.number"]


def test_a_component_stands_for_all_that_is_in_it(load):
    sim = load(EXAMPLES / "queue" / "Queue.ses").start(watch=["Server"])
    assert [(m.component, m.port) for m in sim.changes()] == [
        ("Server", "phase"),
        ("Server", "job"),
    ]
    with pytest.raises(SimulationError, match="no component or variable 'Serve' to watch"):
        sim.model.start(watch=["Serve"])
    with pytest.raises(SimulationError, match="no leaf 'Serve'"):
        sim.state("Serve")


def test_a_step_is_less_than_an_instant(load):
    sim, steps = poured(load().start()), []
    while sim.step():
        steps.append((sim.time, sim.state("Tank")["phase"]))
    assert steps == [(1, "Filling"), (2, "Filling"), (3, "Full"), (3, "Draining"), (5, "Filling")]


def test_a_run_breaks_at_the_step_and_goes_on_from_there(load):
    sim = poured(load().start())
    assert sim.run(until=9, stop_when=lambda sim: sim.state("Tank")["phase"] == "Full") == []
    assert (sim.time, sim.state("Tank")["level"]) == (3, 10)
    assert [(m.time, m.value) for m in sim.run(until=9, stop_when=lambda sim: False)] == [(5, 10)]
    assert sim.time == 9


def test_a_snapshot_holds_timers_streams_and_inputs(load):
    model = load(EXAMPLES / "queue" / "Queue.ses")
    sim = model.start(seed=3)
    sim.inject("inJob", 200, at=45)
    sim.run(until=Fraction(61, 2))
    saved, rest = sim.snapshot(), sim.run(until=90)
    assert 200 in [message.value for message in rest]
    others = model.start(seed=4), sesc.load(EXAMPLES / "queue" / "Queue.ses").devs().start()
    for run in (sim, *others):
        run.restore(saved)
        assert run.time == Fraction(61, 2)
        assert run.run(until=90) == rest


def test_a_snapshot_between_ticks_is_restored(load):
    sim = poured(load().start(watch="Tank.level"))
    sim.run(until=3.5)
    sim.restore(sim.snapshot())
    assert [(m.time, m.value) for m in sim.run()] == [(5, 10)]
    assert [(m.time, m.value) for m in sim.changes()] == [(3.5, 10), (5, 0)]


def test_restoring_clears_a_fault(load):
    sim = load().start()
    saved = sim.snapshot()
    for _ in range(3):
        sim.inject("inPour", 9)
    for attempt in (sim.run, sim.run, sim.step, sim.snapshot):
        with pytest.raises(RunFault, match="but it is 27"):
            attempt()
    sim.restore(saved)
    assert [m.value for m in poured(sim).run()] == [10]


def test_a_stop_lets_its_instant_finish(load):
    sim = poured(load(TANK.replace("go to Full!", "go to Full and stop the run!")).start())
    sim.inject("inPour", 1, at=4)
    assert sim.run(until=50) == []
    sim.inject("inPour", 1)
    assert (sim.time, sim.stopped, sim.step()) == (3, True, False)
    assert sim.state("Tank") == {"phase": "Draining", "level": 10, "number": (6, 0)}


def test_a_timer_that_is_always_reset_leaves_nothing_behind(load):
    text = "to start hold in S for time 100000! when receive Kick go to S! after S output Bark! "
    sim = load(f"{text} from S go to T! passivate in T!").start()
    for time in range(3000):
        sim.inject("inKick", at=time)
    assert [message.time for message in sim.run()] == [102_999]


def test_a_run_that_repeats_itself_is_given_up(tmp_path):
    (tmp_path / "Loop.dnl").write_text(
        "to start hold in A for time 1! from A go to B! hold in B for time 2! from B go to A! "
        "when receive Rest go to C! passivate in C!"
    )
    with pytest.raises(RunFault, match="Loop repeats itself"):
        sesc.load(tmp_path / "Loop.dnl").devs().start().run()


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("inPour", 10), "on inPour, 10 is not of type 0 to 9"),
        (("inPour", 1, "soon"), "the time 'soon' is not a number"),
        (("inPour", 1, 0.5), "counts time in steps of 1"),
    ],
)
def test_a_bad_input_is_refused(load, arguments, says):
    sim = load(TANK.replace("Empty with level", "Empty with now")).start()
    with pytest.raises(SimulationError, match=says):
        sim.inject(*arguments)


def test_a_queue_is_copied_into_snapshots_and_changes(tmp_path):
    (tmp_path / "Pile.dnl").write_text(
        "use queue with type queue of 0 to 9! to start hold in S for time 1! "
        "from S, if length(queue) < 2, go to S and add floor(now) mod 10 to queue! "
        "from S go to S and remove the first of queue!"
    )
    sim = sesc.load(tmp_path / "Pile.dnl").devs().start(watch="Pile.queue")
    sim.run(until=2)
    saved = sim.snapshot()
    for _ in range(2):
        sim.restore(saved)
        sim.run(until=5)
        assert [change.value for change in sim.changes()] == [(1,), (1, 2), (2,), (2, 4)]


@pytest.mark.parametrize("removal", ["the first", "item 0"])
def test_a_bounded_queue_shows_its_items_in_order(load, removal):
    sim = load(f"""accepts input on Put with type 0 to 9!
use jobs with type queue of at most 3 of 0 to 9! use jobs_length with type 0 to 1!
to start passivate in Open! to start set jobs_length to 1!
for each Put, add Put to jobs!
for each Take, remove {removal} of jobs!""").start(watch=True)
    moves = [4], [5], [None], [6], [7], [None, None], [7, None]
    for time, values in enumerate(moves, 1):
        for value in values:
            sim.inject("inTake" if value is None else "inPut", value, at=time)
    sim.run()
    changes = [(each.time, [*each.value]) for each in sim.changes() if each.port == "jobs"]
    assert changes == [*enumerate([[], [4], [4, 5], [5], [5, 6], [5, 6, 7], [7]])]
    assert {each.port for each in sim.changes()} == {*sim.state("Tank")}
    assert sim.state("Tank") == {"phase": "Open", "jobs": (7,), "jobs_length": 1}
    sim.restore(sim.snapshot())
    assert [each.value for each in sim.changes()] == ["Open", (7,), 1]
