"""Each half of a client and server pair, forecast alone and held to the real library's files."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

import fhecast as fc
from fhecast.frontends.scripts import halves
from fhecast.frontends.scripts.openfhe.runtime.files.scanning import keys_in

PAIR = Path(__file__).with_name("pair.py")
CASES = "ckks,sparse,bootstrap,bgv,bfv,text,gates"
KEYS = ("context", "mult", "rotations", "keys")


def told_in(output):
    return json.loads(output.partition("TOLD ")[2].splitlines()[0])


def total(told, *names):
    return sum(case["sizes"].get(name, 0) for case in told.values() for name in names)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(autouse=True)
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state/fhecast/halves"


@pytest.fixture(scope="module")
def real(openfhe, tmp_path_factory):
    """The folder that real runs filled, and what the last of them told."""
    folder = tmp_path_factory.mktemp("real")
    variables = os.environ | openfhe.variables() | {"OMP_NUM_THREADS": "1"}
    for role in ("ask", "answer", "read"):
        command = [openfhe.python, PAIR, role, folder, CASES]
        done = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
    return folder, told_in(done.stdout)


@pytest.fixture
def forecast(capfd):
    def run(*arguments, script=PAIR, **options):
        capfd.readouterr()
        made = fc.predict(script=script, args=list(map(str, arguments)), **options)
        output = "".join(capfd.readouterr())
        return made, told_in(output) if "TOLD " in output else output

    return run


@pytest.mark.slow
def test_each_half_is_forecast_from_the_files_of_the_one_before(real, forecast, tmp_path, kept):
    folder, (_, truth) = tmp_path / "exchange", real
    (client, _), (server, _), (reader, told) = (
        forecast(role, folder, CASES) for role in ("ask", "answer", "read")
    )
    for case, true in truth.items():
        assert told[case]["sizes"] == pytest.approx(true["sizes"], rel=0.02), case
        assert told[case]["values"] == true["values"], case
    keys, query, answer = (
        total(truth, *KEYS),
        total(truth, "query", "query2"),
        total(truth, "answer"),
    )
    sent = {"keys": keys, "query": query, "answer": answer}
    assert client.transfer_bytes == pytest.approx(sent | {"answer": 0}, rel=0.02)
    assert server.transfer_bytes == pytest.approx(sent, rel=0.02)
    assert reader.transfer_bytes["answer"] == pytest.approx(answer, rel=0.02)
    for half in (client, reader):  # they evaluate nothing, so all that they do is their time
        assert half.seconds == pytest.approx(sum(half.setup_seconds.values()), rel=0.001)
    assert server.memory["evaluation_keys"] == client.memory["evaluation_keys"] == 74
    assert any("of pair.py stood in for real ones: context" in note for note in server.notes)
    assert reader.precision_bits
    assert not server.unpriced
    assert not folder.exists()
    assert kept.stat().st_mode & 0o077 == 0
    # The client makes its folders anew, so it must not see its own, nor the server's answer.
    _, again = forecast("ask", folder, CASES)
    assert "answer" not in again["ckks"]["sizes"]
    assert len(list(kept.glob("*.zip"))) == 1


@pytest.mark.slow
def test_a_server_is_forecast_from_real_files_and_leaves_them_alone(real, forecast):
    folder, truth = real
    before = snapshot(folder)
    server, _ = forecast("answer", folder, CASES)
    sent = [total(truth, *KEYS), total(truth, "query", "query2"), total(truth, "answer")]
    assert list(server.transfer_bytes.values()) == pytest.approx(sent, rel=0.002)
    assert [each["log_n"] for each in server.contexts] == [12, 13, 11, 11, 12, 11, 9]
    assert server.operations["bootstrap"] == server.operations["gate_bootstrap"] == 1
    assert (server.hazards, server.precision_bits) == ([], None)
    assert any("zeros stood in" in note for note in server.notes)
    assert snapshot(folder) == before


@pytest.mark.slow
@pytest.mark.parametrize("case", ["sparse", "bgv"])
def test_a_rotation_whose_key_is_not_in_the_real_file_is_refused(real, forecast, case):
    """In the twin's ring it is the rotation by 3, whose key is there."""
    with pytest.raises(fc.InputError, match=r"pair.py:\d+: .*no key for a rotation by 259"):
        forecast("answer", real[0], case, 3 + 256)


@pytest.mark.slow
def test_a_server_is_told_what_it_cannot_have(real, forecast, tmp_path):
    with pytest.raises(fc.InputError, match=r"could not read context\. Run or forecast the script"):
        forecast("answer", tmp_path, "ckks")
    with pytest.raises(fc.InputError, match="comes from a file, so depth cannot be changed"):
        forecast("answer", real[0], "ckks", depth=5)


@pytest.mark.slow
def test_a_measurement_times_serialization_and_gives_the_real_sizes(real, forecast):
    folder, truth = real
    truth = {case: truth[case] for case in ("sparse", "bgv", "gates")}
    arguments = ["answer", str(folder), ",".join(truth)]
    measured = fc.measure(script=PAIR, args=arguments, repeats=1)
    predicted, _ = forecast(*arguments)
    sent = [total(truth, *KEYS), total(truth, "query", "query2"), total(truth, "answer")]
    assert list(measured.transfer_bytes.values()) == pytest.approx(sent, rel=0.002)
    assert measured.operations == predicted.operations
    assert (measured.operations["deserialize"], measured.operations["serialize"]) == (4, 3)
    for outcome in (measured, predicted):
        spent = outcome.to_frame().groupby("operation").seconds.sum()
        assert spent.idxmax() == "deserialize"  # of JSON


@pytest.mark.slow
def test_the_keys_of_a_real_file_are_listed_without_the_library(real):
    for case, is_json, ring in (("sparse", False, 2**13), ("bgv", True, 2**11)):
        data = (real[0] / case / "rotations").read_bytes()
        (indices,) = keys_in(data, is_json).values()
        assert set(indices) == {pow(5, each, 2 * ring) for each in (3, -7, 515)}
        for damaged, form in ((data[:-99], is_json), (data, not is_json), (b"", is_json)):
            with pytest.raises(RuntimeError, match="not whole evaluation keys"):
                keys_in(damaged, form)


@pytest.mark.slow
def test_what_is_kept_is_bounded_and_a_damaged_half_is_passed_over(forecast, tmp_path, kept):
    kept.mkdir(parents=True)
    for number in range(40):
        (old := kept / f"{halves._VERSION}-{number}.zip").write_text("damaged")
        os.utime(old, (0, time.time() - 60 * number))
    forecast("ask", tmp_path / "exchange", "sparse")
    assert len(list(kept.glob("*.zip"))) == 32
