import json
import re
import sys

import pytest

import fhecast as fc
from fhecast.store.calibration import CALIBRATION
from fhecast.store.calibrations import reference_calibration
from fhecast.store.runs import Run
from support.programs import fhecast, write_script

SQUARE = "show(cc.EvalMult(x, x))"


@pytest.mark.slow
def test_json_stays_clean_and_arguments_arrive(tmp_path, workspace):
    script = write_script(tmp_path, f"import sys\nprint(sys.argv[1:])\n{SQUARE}")
    for command in (["predict"], ["measure", "--repeats", 2]):
        done = fhecast(*command, "--script", script, "--json", "--", "--size", "a b")
        assert done.stderr.count("['--size', 'a b']") == 1
        answer = json.loads(done.stdout)
        assert (answer["operations"], answer["insecure"]) == ({"mult": 1}, True)
        (line,) = (line for line in answer["lines"] if line["phase"] == "evaluation")
        assert (line["file"], line["line"], line["code"]) == ("my script.py", 18, SQUARE)
        assert min(answer["setup_seconds"].values()) > 0
    assert (answer["correct"], len(answer["samples"])) == (None, 2)
    (job,) = Run.load(workspace / "data/runs/measurements").jobs
    assert (job.cases[0].kind, job.threads_observed) == ("script", 1)
    assert job.probe_times()


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"log_n": 15, "depth": 9}, {"log_n": 15, "depth": 9, "insecure": False}),
        ({"security": 256, "depth": 3}, {"log_n": 15, "security": 256}),
        ({"security": "none"}, {"log_n": 8, "insecure": True}),
    ],
)
def test_options_replace_the_scripts_settings(tmp_path, options, wanted):
    assert (
        fc.predict(script=write_script(tmp_path, SQUARE), **options).parameters.items()
        >= wanted.items()
    )


def test_silent_rescales_are_priced_and_in_place_calls_spare_a_copy(tmp_path):
    body = "y = cc.EvalMult(x, 0.5)\ncc.EvalMult(y, 0.5)\ncc.EvalAdd(x, x)\ncc.EvalAddInPlace(x, x)"
    script = write_script(tmp_path, body, "parameters.SetScalingTechnique(FLEXIBLEAUTO)")
    lines = fc.predict(script=script, log_n=15).to_frame("line").query("phase == 'evaluation'")
    fresh, rescaling, copying, in_place = lines.seconds
    assert rescaling > 2 * fresh
    assert copying > in_place > 0


def test_memory_follows_what_the_script_keeps(tmp_path):
    def peak(body):
        return fc.predict(script=write_script(tmp_path, body), log_n=16).peak_bytes

    more, fewer = (peak(f"v = [x + x for _ in range({count})]") for count in (200, 100))
    assert more - fewer == pytest.approx(100 * 2 * 8 * 8 * 2**16, rel=0.02)
    assert peak("for _ in range(200): x + x") < fewer / 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("for _ in range(8): x = cc.EvalSquare(x)", ":16: OpenFHE refuses EvalSquare: .* no level"),
        ("cc.EvalRotate(x, 3)", ":16: OpenFHE refuses EvalRotate: "),
        ("cc.EvalRotate(x, 'left')", r":16: OpenFHE's EvalRotate does not take \(Ciphertext, str"),
        (
            "parameters.SetScalingModSize(10)\nGenCryptoContext(parameters)",
            ":17: OpenFHE refuses GenCryptoContext: scalingModSize should be",
        ),
        (
            "p = CCParamsBFVRNS(); p.SetPlaintextModulus(65537); cc = GenCryptoContext(p)\n"
            "cc.Enable(PKE); cc.Enable(LEVELEDSHE); t = cc.MakePackedPlaintext([1])\n"
            "x = cc.Encrypt(cc.KeyGen().publicKey, t); cc.EvalMult(cc.EvalMultNoRelin(x, x), t)",
            r":18: openfhe-python ends the process here \(SIGABRT\): operator\* for PolyImpl",
        ),
        ("import not_installed", ":16: ModuleNotFoundError.* python="),
        ("1 +", "SyntaxError"),
        ("type Vector = list[float]", "SyntaxError.* newer than 3.10 with python="),
        ("raise SystemExit(3)", "exited with status 3"),
        ("import os; os._exit(0)", "ended the interpreter early"),
    ],
)
def test_what_stops_a_forecast_is_named_with_its_line(tmp_path, body, message):
    with pytest.raises(fc.InputError, match=message):
        fc.predict(script=write_script(tmp_path, body))


def test_a_hazard_in_a_helper_names_each_line_that_calls_it(tmp_path):
    (tmp_path / "helper.py").write_text("def wave(cc, x):\n    return cc.EvalSin(x, 8, 9, 3)\n")
    body = """import helper
def waves(x): return [cc.EvalCos(x, 8, 9, 3) for _ in range(1)]
def main():
    show(helper.wave(cc, x))
    show(*waves(x))
    show(*waves(x))
    show(cc.EvalSin(x, 8, 9, 3))
main()"""
    hazards = fc.predict(script=write_script(tmp_path, body)).hazards
    assert [each.partition(": ")[0] for each in hazards] == [
        "helper.py:2, called from my script.py:19",
        "my script.py:17, called from my script.py:20",
        "my script.py:17, called from my script.py:21",
        "my script.py:22",
    ]


def test_a_failure_in_a_module_of_the_users_names_the_scripts_line_too(tmp_path):
    (tmp_path / "helper.py").write_text("def turn(cc, x):\n    return cc.EvalRotate(x, 3)\n")
    (tmp_path / "trials").mkdir()
    body = f"import sys; sys.path.append({str(tmp_path)!r})\nimport helper; helper.turn(cc, x)"
    with pytest.raises(fc.InputError, match=r"^helper.py:2, called from my script.py:17: OpenFHE"):
        fc.predict(script=write_script(tmp_path / "trials", body))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 8}, "size= is for .* is a script"),
        ({"python": "no-such-python"}, "python= names no-such-python"),
        ({"program": "micro/sign"}, "Name one program"),
        ({"backend": "clear"}, "Leave out backend="),
        ({"log_n": 12, "security": 128}, "ring dimension .* does not comply"),
    ],
)
def test_options_that_do_not_fit_are_refused(tmp_path, options, message):
    with pytest.raises(fc.InputError, match=message):
        fc.predict(script=write_script(tmp_path, SQUARE), **options)


def test_a_script_that_makes_no_call_is_refused(tmp_path):
    (tmp_path / "idle.py").write_text("import openfhe")
    with pytest.raises(fc.InputError, match="made no homomorphic call"):
        fc.predict(script=tmp_path / "idle.py")


@pytest.mark.slow
def test_the_usual_packages_of_data_analysis_are_lent(tmp_path, capsys):
    body = (
        "import pandas, scipy.special\nprint(pandas.Series([2, 3]).sum(), scipy.special.expit(0))"
    )
    fc.predict(script=write_script(tmp_path, body))
    assert "5 0.5" in capsys.readouterr().err


def test_a_script_given_as_a_kernel_is_pointed_to_its_option(tmp_path):
    with pytest.raises(fc.InputError, match="Name it with script="):
        fc.predict(write_script(tmp_path, SQUARE))


def test_a_failing_script_is_a_failed_and_stored_run(tmp_path, workspace):
    done = fhecast("measure", "--script", write_script(tmp_path, "cc.EvalRotate(x, 3)"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "my script.py:16: OpenFHE refuses EvalRotate" in done.stderr
    assert len(Run.load(workspace / "data/runs/measurements").problems) == 1


@pytest.mark.slow
def test_the_users_python_and_neighbours_are_used(tmp_path, openfhe, monkeypatch):
    (tmp_path / "helper.py").write_text("def twice(cc, x):\n    return cc.EvalAdd(x, x)\n")
    script = write_script(tmp_path, "import helper\nhelper.twice(cc, x)")
    monkeypatch.setenv("LD_LIBRARY_PATH", openfhe.variables()["LD_LIBRARY_PATH"])
    for function in (fc.predict, fc.measure):
        files = (
            function(script=script, python=openfhe.python)
            .to_frame("line")
            .query("phase == 'evaluation'")
            .file
        )
        assert list(files) == ["helper.py"]
    with pytest.raises(fc.RunError, match="cannot import openfhe"):
        fc.measure(script=script, python=sys.executable)


@pytest.mark.slow
def test_what_the_library_gets_wrong_in_silence_is_named_and_not_tuned(tmp_path, capsys):
    settings = "parameters.SetScalingTechnique(FIXEDMANUAL)"
    script = write_script(tmp_path, "show(cc.EvalMult(x, x) + x)", settings)
    fc.measure(script=script, repeats=1, events=[])
    printed = capsys.readouterr().err.partition("Stored as")[0]
    assert abs(float(printed.split()[-1]) - (0.7**2 + 0.7)) > 0.1
    forecast = fc.predict(script=script)
    assert forecast.precision_bits is None
    assert any(re.match(r"my script.py:1.*different scales", each) for each in forecast.hazards)
    with pytest.raises(fc.InputError, match="different scales"):
        fc.tune(script=script)


def test_a_result_that_just_fits_is_no_flaw(tmp_path):
    script = write_script(
        tmp_path, "show(cc.EvalMult(x, 1000.0))", "parameters.SetMultiplicativeDepth(1)"
    )
    assert fc.predict(script=script).precision_bits > 20


@pytest.mark.slow
@pytest.mark.parametrize("command", ["predict", "measure", "tune"])
def test_a_script_that_outlasts_its_timeout_is_stopped(tmp_path, command):
    script = write_script(tmp_path, "import time\ntime.sleep(600)")
    done = fhecast(command, "--script", script, "--timeout", 1)
    assert done.returncode
    assert "timed out after 1 s, and was stopped. Raise --timeout." in done.stderr


@pytest.mark.parametrize("function", [fc.predict, fc.tune])
def test_a_timeout_needs_a_script(function):
    with pytest.raises(fc.InputError, match="timeout= is for a script"):
        function("primitives/mult", timeout=5)


def test_a_calibration_without_the_setup_still_forecasts_the_evaluation(tmp_path, workspace):
    shipped = reference_calibration("openfhe-ckks")
    fits = [fit for fit in shipped.fits if fit.op != "context"]
    partial = type(shipped)(**shipped.model_dump() | {"run": "partial", "fits": fits})
    partial.save(workspace / "data/runs/partial" / CALIBRATION)
    script = write_script(tmp_path, SQUARE)

    whole, forecast = (fc.predict(script=script, machine=m) for m in ("reference", "partial"))
    assert forecast.seconds == whole.seconds > 0
    assert whole.setup_seconds["keygen"] > 0
    assert not any(forecast.setup_seconds.values())
    assert any("decryption are not forecast" in note for note in forecast.notes)
