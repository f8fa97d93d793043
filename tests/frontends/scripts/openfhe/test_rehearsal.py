"""A rehearsal against a real run: the same values, sizes, errors and calls."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import fhecast as fc
from fhecast.store.environments.conda import Environment
from fhecast.store.environments.releases import using_release
from support.programs import write_script

SCRIPTS = sorted(Path(__file__).with_name("examples").glob("*.py"))
TOUR = Path(__file__).with_name("tour.py")


def numbers(text):
    return [float(word) for word in re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", text)]


def run_plainly(script, openfhe):
    variables = os.environ | openfhe.variables() | {"OMP_NUM_THREADS": "1"}
    return subprocess.check_output([openfhe.python, script], env=variables, text=True)


def stops(output):
    lines = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    return {name: printed for line in lines for name, printed in line.items()}


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_script_makes_the_same_calls_and_prints_the_same(script, capsys):
    forecast = fc.predict(script=script, log_n=10)
    simulated = capsys.readouterr().err
    measured = fc.measure(script=script, log_n=10, repeats=1, events=[])
    real = capsys.readouterr().err.partition("Run 1 of 1")[2].partition("Stored as")[0]
    assert numbers(simulated) == pytest.approx(numbers(real), abs=1e-3)

    def calls(rows):
        return [{k: v for k, v in row.items() if k != "seconds"} for row in rows]

    assert calls(forecast.breakdown) == calls(measured.breakdown)
    assert calls(forecast.lines) == calls(measured.lines)
    assert (forecast.contexts, forecast.unpriced, measured.correct) == (measured.contexts, [], None)
    assert all(row["seconds"] > 0 for row in measured.breakdown)
    assert sum(row["seconds"] for row in forecast.breakdown) == pytest.approx(
        forecast.seconds, 0.02
    )


@pytest.mark.slow
def test_every_protocol_prints_what_it_does_in_the_true_ring(openfhe, capsys):
    forecast = fc.predict(script=TOUR)
    real = stops(run_plainly(TOUR, openfhe))
    assert len(real) == TOUR.read_text().count("@stop")
    assert stops(capsys.readouterr().err) == real
    assert forecast.hazards == []
    assert {context["log_n"] for context in forecast.contexts if "name" not in context} == {11, 12}


@pytest.mark.slow
def test_no_key_of_full_size_is_made(tmp_path, capsys):
    body = """
import re
cc.EvalRotateKeyGen(keys.secretKey, range(1, 200))
gates = BinFHEContext()
gates.GenerateBinFHEContext(STD256)
secret = gates.KeyGen()
gates.BTKeyGen(secret)
gates.EvalBinGate(AND, gates.Encrypt(secret, 1), gates.Encrypt(secret, 1))
print(cc.GetRingDimension(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""
    settings = "parameters.SetRingDim(1 << 18); parameters.SetMultiplicativeDepth(2)"
    forecast = fc.predict(script=write_script(tmp_path, body, settings))
    ring, peak_kib = numbers(capsys.readouterr().err)[-2:]
    assert ring == 1 << forecast.contexts[0]["log_n"] == 1 << 18
    assert 1024 * peak_kib < 500e6 < 5e9 < forecast.peak_bytes


@pytest.mark.slow
def test_a_dropped_name_is_rehearsed_on_the_release_that_the_error_names(tmp_path, capsys):
    body = "print(FHECKKSRNS.GetBootstrapDepth([3, 3], UNIFORM_TERNARY))\ncc.EvalMult(x, x)"
    script = write_script(tmp_path, body)
    with pytest.raises(fc.InputError, match=r":16: .*dropped FHECKKSRNS .*library.version"):
        fc.predict(script=script)
    forecast = fc.predict(script=script, library_version="1.2.3")
    assert "20" in capsys.readouterr().err.splitlines()
    assert forecast.operations == {"mult": 1}
    assert any("OpenFHE 1.2.3" in note for note in forecast.notes)

    with using_release("1.2.3"):
        oldest = Environment("openfhe").python
    assert fc.predict(script=script, python=oldest).seconds == forecast.seconds
    with pytest.raises(fc.InputError, match=r"GetBatchSize.* This is OpenFHE 1\.2\.3"):
        fc.predict(script=write_script(tmp_path, "cc.GetBatchSize()"), python=oldest)
    with pytest.raises(fc.InputError, match="each name a build"):
        fc.predict(script=script, python=oldest, library_version="1.2.3")


@pytest.mark.slow
def test_a_script_without_an_evaluation_gets_the_cost_of_the_rest(tmp_path):
    script = write_script(tmp_path, "cc.EvalRotateKeyGen(keys.secretKey, [1, 2])")
    forecast = fc.predict(script=script, log_n=13)
    measured = fc.measure(script=script, log_n=13, repeats=1, events=[])
    for outcome in (forecast, measured):
        assert outcome.seconds == pytest.approx(sum(outcome.setup_seconds.values()), rel=0.02)
        assert outcome.operations["rotate_key_gen"] == outcome.operations["encrypt"] == 1
        assert "Not included" not in str(outcome)
    assert forecast.memory["evaluation_keys"] == 3
    assert forecast.peak_bytes == pytest.approx(measured.peak_bytes, rel=0.3)


def test_a_library_that_cannot_be_installed_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("FHECAST_ENVS", str(tmp_path / "envs"))
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    with pytest.raises(fc.RunError, match=r"even for a forecast.*x86-64.*python="):
        fc.predict(script=write_script(tmp_path, "x + x"))


@pytest.mark.slow
def test_an_abort_that_only_the_twin_may_have_says_so(tmp_path):
    (tmp_path / "extended.py").write_text("""from openfhe import *
settings = CCParamsBFVRNS()
settings.SetPlaintextModulus(65537); settings.SetMultiplicativeDepth(2)
settings.SetEncryptionTechnique(EXTENDED); settings.SetKeySwitchTechnique(HYBRID)
cc = GenCryptoContext(settings); cc.Enable(PKE)
cc.Encrypt(cc.KeyGen().publicKey, cc.MakePackedPlaintext([1]))
""")
    with pytest.raises(fc.InputError, match=r"extended\.py:6: .*may be the rehearsal's fault"):
        fc.predict(script=tmp_path / "extended.py", library_version="1.2.3")
