"""The SES cases in ../shared, whose expected networks come from MS4 Me's own library."""

import json
from pathlib import Path

import pytest

CASES = sorted(
    (Path(__file__).resolve().parents[3] / "shared" / "data" / "ses").glob("*/case.json")
)


def essence(network):
    return (
        network["name"],
        sorted(map(essence, network.get("components", []))),
        sorted(map(tuple, network.get("couplings", []))),
    )


@pytest.mark.parametrize("file", CASES, ids=lambda file: file.parent.name)
def test_case(cli, file):
    case = json.loads(file.read_text())
    words = [
        file.parent / case["ses"],
        *(["--pes", file.parent / case["pes"]] if case["pes"] else []),
    ]
    status, out, err = cli("compile", *words, "--target", "json")
    if "error" in case:
        assert status == 1
        assert f":{case['error']['line']}:" in err.splitlines()[0]
        assert case["error"]["mentions"] in err
        return
    assert essence(json.loads(out)) == essence(case["expected"])
    Path("again.ses").write_text(cli("compile", *words, "--target", "ses").out)
    again = cli("compile", "again.ses", "--target", "json").out
    assert essence(json.loads(again)) == essence(case["expected"])
