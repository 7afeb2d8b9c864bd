"""SES and MetaSES, against networks worked out on paper."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import sesc

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
NET = EXAMPLES / "neural_net" / "Net.ses"
MADE = "From the p perspective, Works is made of "
SENDS = "From the p perspective, "
FAMILY = f"{MADE}Pump and Tank! Pump can be Big or Small in size! Tank can be A1, B1 or C1 in kind!"


def couplings(text):
    return sorted(coupling[:4] for coupling in sesc.loads(text).network().couplings)


@pytest.mark.parametrize("message", ["Training", "info", "output", "A"])
def test_a_port_is_its_prefix_and_its_message(message):
    text = f"{MADE}Pump and Tank! {SENDS}Pump sends {message} to Tank!"
    assert couplings(text) == [("Pump", f"out{message}", "Tank", f"in{message}")]


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        (f"{MADE}Pump and Tank!\n{SENDS}Pump sends Flow to Tnak!", "did you mean 'Tank'"),
        (f"{MADE}Pump and Tank!\n{SENDS}Pump sends Flow to Pump!", "Pump"),
        (f"{MADE}Pump and Tank!\n{SENDS}Works sends Flow to Works!", "Works"),
        (f"{MADE}Pump and Tank!\nFrom the q perspective, Pump sends Flow to Tank!", "q"),
        (f"{MADE}Pump and Tank!\n{SENDS}Pump sends Flow to Tank", "!"),
        (f"{MADE}Pump!\nFrom the q perspective, Pump is made of Works!", "Works"),
    ],
)
def test_a_slip_is_named_with_its_place(text, mentions):
    with pytest.raises(sesc.SescError) as caught:
        sesc.loads(text).network()
    assert re.match(r"<text>:2:\d+: error", str(caught.value))
    assert mentions in str(caught.value)
    assert "^" in str(caught.value)


def test_several_errors_come_in_one_run():
    text = f"{MADE}Pump and Tank!\n{SENDS}Pump sends A1 to Nobody!\n{SENDS}None1 sends B1 to Tank!"
    with pytest.raises(sesc.SescError) as caught:
        sesc.loads(text).network()
    assert len(caught.value.diagnostics) == 2


def test_open_choices_are_listed_counted_and_chosen(cli):
    Path("Works.ses").write_text(FAMILY)
    status, _, err = cli("compile", "Works.ses", "--target", "json")
    assert status == 1
    assert "Big" in err and "Small" in err
    assert cli("prunings", "Works.ses", "--count").out == "6\n"
    listed = cli("prunings", "Works.ses", "--list").out.splitlines()
    assert len(set(listed)) == 6
    for options in listed:
        made = json.loads(cli("compile", "Works.ses", "--target", "json", *options.split()).out)
        chosen = {each["name"].split("_")[0] for each in made["components"]}
        assert chosen == set(re.findall(r"=(\w+)", options))
    drawn = [cli("prunings", "Works.ses", "--sample", seed).out for seed in (*range(40), 0)]
    assert drawn[0] == drawn[-1]
    assert {each.strip() for each in drawn} == set(listed)


def test_the_three_stages():
    model = sesc.load(NET, set={"size": 4})
    sizes = {
        stage: (len(network.components), len(network.couplings))
        for stage in ("classes", "free", "pruned")
        for network in [model.network(stage)]
    }
    # 4 neurons and 12 synapses. Free: 4 * 12 each way, and the root to and from each neuron.
    assert sizes == {"classes": (2, 4), "free": (16, 2 * 48 + 8), "pruned": (16, 2 * 12 + 2)}


def test_a_coupling_outside_the_metases_is_pointed_at():
    text = NET.read_text() + "Neuron (1) sends Spike to Neuron (2)!\n"
    with pytest.raises(sesc.SescError, match=rf"<text>:{text.count(chr(10))}:"):
        sesc.loads(text).network()


@pytest.mark.parametrize("size", [10**9, 10**5])
def test_a_model_past_the_limit_is_refused_before_it_expands(size):
    with pytest.raises(sesc.SescError, match="limit"):
        sesc.load(NET, set={"size": size}).network()


@pytest.mark.parametrize(
    "name", ["neural_net/Net", "ensemble/Ensemble", "dating_game/DatingGame", "forest/iris"]
)
def test_the_elaborated_text_gives_the_same_network_and_a_picture(name):
    model = sesc.load(EXAMPLES / f"{name}.ses")
    (text,) = model.compile("ses").values()
    assert sesc.loads(text).compile("json") == model.compile("json")
    for stage in ("classes", "free", "pruned"):
        (picture,) = model.compile("svg", stage=stage).values()
        assert model.name in "".join(ElementTree.fromstring(picture).itertext())


def test_a_large_picture_folds_its_repeats():
    small, large = (sesc.load(NET, set={"size": n})._repr_svg_() for n in (20, 60))
    assert len(large) < 1.2 * len(small) < 20_000


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("For each", "for EACH").replace("!\n", " !\n\n").encode(),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "Net.ses").write_bytes(saved(NET.read_text()))
    assert sesc.load(tmp_path / "Net.ses").compile("json") == sesc.load(NET).compile("json")


def test_a_forest_as_a_component(cli):
    Path("Iris.ses").write_text((EXAMPLES / "forest" / "iris.ses").read_text())
    Path("Camera.dnl").write_text(
        "generates output on Sample with type list of 2 of float32!\n"
        "to start hold in Looking for time 2! after Looking output Sample with [6, 2.5]!\n"
        "from Looking go to Done! passivate in Done!"
    )
    Path("Works.ses").write_text(
        f"{MADE}Camera and Iris! {SENDS}Camera sends Sample to Iris! "
        f"{SENDS}Iris sends Answer to Works!"
    )
    assert cli("run", "Works.ses").out.splitlines() == ["time,port,value", "2,outAnswer,2"]
