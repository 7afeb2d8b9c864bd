"""The library that checks a model file cannot bring the caller down, and reports to nobody."""

import os
import signal
import sys
import time

import pytest
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import sesc
from sesc.diagnostics import SescError
from sesc.forest.importers import isolation, libraries
from tests.forest.importers.libraries import Onnx, real_data

joblib = pytest.importorskip("joblib")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux isolates the check")


class Crashing(DecisionTreeClassifier):
    def predict(self, X):
        os.kill(os.getpid(), signal.SIGSEGV)


class Hanging(DecisionTreeClassifier):
    def predict(self, X):
        time.sleep(600)


def test_a_crash(cli):
    joblib.dump(Crashing().fit(*real_data("iris")), "m.joblib")
    result = cli("import", "m.joblib", "--trust", "-o", "m.ses")
    assert result.status == 1
    assert "m.joblib" in result.err
    assert "its own library crashed on it" in result.err


def test_an_endless_loop(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "LEAST_SECONDS", 0.2)
    joblib.dump(Hanging().fit(*real_data("iris")), path := tmp_path / "m.joblib")
    with pytest.raises(SescError, match="had not finished"):
        sesc.import_model(path, trust=True)


@pytest.mark.parametrize(
    "estimator", [HistGradientBoostingClassifier(max_iter=2), BaggingClassifier(n_jobs=2)]
)
def test_a_caller_that_has_used_threads_and_workers(estimator, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with threadpool_limits(2), joblib.parallel_config(backend="threading"):
        joblib.dump(estimator.fit(*real_data("iris")), path := tmp_path / "m.joblib")
        assert sesc.import_model(path, trust=True).notes[0].startswith("checked against")


def test_onnx_runtime_starts_with_its_telemetry_off(tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    proto = Onnx(DecisionTreeClassifier()).fit(*real_data("iris")).proto
    (path := tmp_path / "m.onnx").write_bytes(proto.SerializeToString())
    real = libraries.imported

    def imported(package):
        assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"
        return real(package)

    monkeypatch.setattr(libraries, "imported", imported)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    assert sesc.import_model(path).notes[0].startswith("checked against ONNX Runtime")
