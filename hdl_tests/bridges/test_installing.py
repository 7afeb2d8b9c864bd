"""Tools are installed for real, from a conda channel that the test makes in a folder."""

import hashlib
import io
import json
import tarfile

import pytest

from sesc_sim.errors import SimulationError
from sesc_sim.hdl import nextpnr, tools

PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
SPECS = "lib/gcc/any/1/specs"


def packed(record, files):
    paths = [
        {"_path": name, "path_type": "hardlink", "size_in_bytes": len(text)}
        | ({"prefix_placeholder": PLACEHOLDER, "file_mode": "text"} if PLACEHOLDER in text else {})
        for name, text in files.items()
    ]
    about = {"index": record, "paths": {"paths": paths, "paths_version": 1}}
    files = files | {f"info/{name}.json": json.dumps(facts) for name, facts in about.items()}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:bz2") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    folder, records = tmp_path / "channel" / "noarch", {}
    folder.mkdir(parents=True)
    monkeypatch.setenv("SESC_CHANNEL", folder.parent.as_uri())
    monkeypatch.setenv("SESC_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))

    def add(name, version, files, depends=()):
        record = {"name": name, "version": version, "build": "0", "build_number": 0}
        record |= {"subdir": "noarch", "depends": depends}
        file, data = f"{name}-{version}-0.tar.bz2", packed(record, files)
        (folder / file).write_bytes(data)
        records[file] = record | {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}
        (folder / "repodata.json").write_text(json.dumps({"packages": records}))

    return add


def program(says):
    return f"#!/bin/sh\necho '{says}'\n"


def test_the_newest_is_installed_with_what_it_needs(publish, capsys):
    publish("compiler", "1", {SPECS: f"-rpath {PLACEHOLDER}/lib"})
    for version in ("12.0", "13.0"):
        publish("iverilog", version, {"bin/iverilog": program(f"Icarus {version}")}, ["compiler"])
    installed = tools.install("icarus")
    prefix = installed.path.parent.parent
    assert (installed.version, tools.usable("icarus")) == ("13.0", installed)
    assert (prefix / SPECS).read_text() == f"-rpath {prefix}/lib".replace("my cache", r"my\ cache")
    assert not (prefix / ".downloads").exists()
    assert "installing Icarus from file://" in capsys.readouterr().err


def test_a_channel_with_only_an_old_version(publish):
    publish("iverilog", "11.0", {"bin/iverilog": program("Icarus 11.0")})
    with pytest.raises(SimulationError, match=r"(?s)could not install Icarus.*iverilog >=12"):
        tools.install("icarus")
    assert tools.usable("icarus") is None


def test_a_package_whose_program_does_not_run(publish):
    publish("iverilog", "13.0", {"bin/iverilog": "#!/bin/sh\nexit 1\n"})
    with pytest.raises(SimulationError, match="does not run; remove"):
        tools.install("icarus")


def test_nextpnr_on_the_path_stands_in_for_the_package(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert nextpnr.nextpnr_version("unheard") is None
    with pytest.raises(SimulationError, match="pip install yowasp-nextpnr-unheard"):
        nextpnr.run_family_tool("unheard", "nextpnr-unheard", [], tmp_path)
    (tmp_path / "nextpnr-unheard").write_text('#!/bin/sh\necho "nextpnr $1"\n')
    (tmp_path / "nextpnr-unheard").chmod(0o755)
    assert nextpnr.nextpnr_version("unheard") == "nextpnr --version"
    assert nextpnr.run_family_tool("unheard", "nextpnr-unheard", ["-q"], tmp_path) == "nextpnr -q\n"
