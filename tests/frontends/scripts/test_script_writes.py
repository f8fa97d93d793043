"""A script's writes are real once under `measure`, and never in a forecast."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import fhecast as fc
from fhecast.store.disk.paths import PACKAGE
from support import writing
from support.programs import command, write_script
from support.writing import tree

EXPERIMENT = """import os, sys
import numpy as np
print(open("input").read()); os.remove("input")
os.mkdir("out"); open("out/once", "x").close()
assert SerializeToFile("secret.key", keys.secretKey, BINARY)
assert cc.SerializeEvalMultKey(filename="out/mult.key", sertype=BINARY)
assert not SerializeToFile("no/such", x, BINARY)
assert SerializeToFile("out/x", x, BINARY)
y, ok = DeserializeCiphertext("out/x", BINARY)
assert ok
np.save("result.npy", cc.Decrypt(cc.EvalMult(y, y), keys.secretKey).GetRealPackedValue()[:1])
print(repr(float(np.load("result.npy")[0])))
with open("log", "a") as log: log.write("run ")
assert open("log").read() == "old run "
import beside
"""


@pytest.fixture
def users(tmp_path, monkeypatch):
    folder = tmp_path / "own"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in ("input", "secret.key", "result.npy", "log"):
        (folder / name).write_text("old ")
    (folder / "beside.py").write_text("")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("is_oldest", [True, False])
def test_every_way_of_writing_behaves_as_for_real(tmp_path, openfhe, is_oldest):
    ways = writing.WAYS + [writing.random_way(seed) for seed in range(10)]
    ways += [] if is_oldest else writing.WAYS_OF_PACKAGES
    snippets, scratch, home = (tmp_path / name for name in ("snippets", "scratch", "home"))
    snippets.write_text(json.dumps(ways))
    for folder in (scratch, home):
        folder.mkdir()
    for number in range(len(ways)):
        for copy in ("plain", "own"):
            writing.plant(tmp_path / copy / str(number))

    def run(how, copy):
        python = openfhe.python if is_oldest else sys.executable
        done = subprocess.run(
            [python, "-B", writing.__file__, scratch, how, snippets],
            cwd=tmp_path / copy,
            env={"PYTHONPATH": str(PACKAGE.parent), "HOME": str(home), "OMP_NUM_THREADS": "1"},
            capture_output=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr.decode()
        return dict(zip(ways, json.loads(done.stdout), strict=True))

    def assert_as_for_real(how):
        for way, outcome in run(how, "own").items():
            assert outcome == real[way], way

    real = run("real", "plain")
    before = tree(tmp_path / "own", times=True)
    assert_as_for_real("diverted")
    assert tree(tmp_path / "own", times=True) == before
    assert_as_for_real("journaled")
    assert tree(tmp_path / "own") == tree(tmp_path / "plain")
    after = tree(tmp_path / "own", times=True)
    assert_as_for_real("diverted")
    assert tree(tmp_path / "own", times=True) == after != before


@pytest.mark.slow
@pytest.mark.parametrize("does", ["predict", "predict elsewhere", "tune"])
def test_a_forecast_changes_nothing(users, openfhe, capsys, does):
    script = write_script(users, EXPERIMENT)
    before = tree(users, times=True)
    if does == "tune":
        fc.tune(script=script, verify=True)
    else:
        fc.predict(script=script, python=openfhe.python if "elsewhere" in does else None)
    assert tree(users, times=True) == before
    assert "old" in capsys.readouterr().err


@pytest.mark.slow
def test_only_the_first_measured_run_writes(users, capsys):
    script = write_script(users, EXPERIMENT + "print(hash(tuple(open('secret.key', 'rb').read())))")
    fc.measure(script=script, repeats=3)
    shown = capsys.readouterr().err.split()
    assert (users / "log").read_text() == "old run "
    assert repr(float(np.load("result.npy")[0])) in shown
    assert str(hash(tuple((users / "secret.key").read_bytes()))) in shown
    assert sorted(tree(users)) == [
        *("beside.py", "log", "my script.py", "out", "out/mult.key", "out/once", "out/x"),
        *("result.npy", "secret.key"),
    ]


def test_what_cannot_be_diverted_is_said_with_its_line(users, capsys):
    (users / "h5py.py").write_text("")
    body = "import os, h5py, platform; platform.processor()\n"  # which runs uname
    body += "os.system('echo new > log')\ncc.EvalMult(x, x)"
    notes = " ".join(fc.predict(script=write_script(users, body)).notes)
    assert "starts another program. What that writes cannot be diverted" in notes
    assert "loads h5py" in notes
    assert "my script.py:17: The script starts another program" in capsys.readouterr().err
    assert (users / "log").read_text() == "new\n"


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_diverted_files_do_not_outlive_a_stopped_forecast(users, tmp_path, stop):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    body = "import time\nopen('log', 'a').write('new'); print('ready'); time.sleep(60)"
    with subprocess.Popen(
        command("predict", "--script", write_script(users, body)),
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
    ) as process:
        assert process.stderr.readline() == b"ready\n"
        assert b"old new".hex() in str(tree(temporary))
        assert all(path.stat().st_mode & 0o077 == 0 for path in temporary.iterdir())
        process.send_signal(stop)
    deadline = time.monotonic() + 10
    while any(temporary.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(temporary.iterdir())


def test_a_kernel_leaves_no_bytecode(users, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    (users / "square.py").write_text(
        "import beside, fhecast as fc\n@fc.kernel(x=fc.Reals(4))\ndef square(x): return x * x\n"
    )
    before = tree(users)
    fc.predict(users / "square.py")
    assert tree(users) == before
