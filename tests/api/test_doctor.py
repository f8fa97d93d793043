from types import SimpleNamespace

from fhecast.api import doctor
from fhecast.profiler.host import Host
from fhecast.profiler.lock import measuring
from fhecast.profiler.perf import Perf
from fhecast.store.disk.paths import Workspace


def test_doctor_reports_while_a_measurement_holds_the_machine(tmp_path, monkeypatch):
    calibration = SimpleNamespace(run="mine", backend="openfhe-ckks")
    monkeypatch.setattr(doctor, "newest_calibration", lambda *_, **__: calibration)
    monkeypatch.setenv("FHECAST_ENVS", str(tmp_path))
    with measuring(print):
        *others, last = doctor.examine(Workspace(tmp_path), Host(), Perf(None))
    assert {"Machine", "openfhe-ckks", "Counters", "Energy"} <= {each.topic for each in others}
    assert last.status == "limited"
    assert last.detail.startswith("'mine' was not checked, since other fhecast work runs")
