"""Calls that a script makes in other processes."""

import pytest

import fhecast as fc
from support.programs import write_script

WORK = """\
import concurrent.futures, multiprocessing, os, signal, sys
def work(_):
    for _ in range(5): y = cc.EvalMult(x, x)
    return Serialize(y, BINARY)
work(0)
"""  # what follows begins on line 21
IN_WORKERS = """\
if not os.fork(): work(0); sys.exit()
os.wait()
with multiprocessing.Pool(2) as pool: answers = pool.map(work, range(4))
with concurrent.futures.ProcessPoolExecutor(2) as pool: list(pool.map(work, range(4)))
left_open = multiprocessing.Pool(1); left_open.map(work, [0])
square = cc.Decrypt(DeserializeCiphertextString(answers[0], BINARY), keys.secretKey)
assert abs(square.GetRealPackedValue()[2] - 0.25) < 1e-6
"""


def products(outcome):
    return sum(row["seconds"] for row in outcome.lines if row["line"] == 18)


@pytest.mark.slow
def test_workers_cost_what_a_loop_does(tmp_path):
    loop = fc.predict(script=write_script(tmp_path, WORK + "for _ in range(10): work(0)"))
    script = write_script(tmp_path, WORK + IN_WORKERS)
    forecast, measured = fc.predict(script=script), fc.measure(script=script, repeats=1, events="")
    assert forecast.operations["mult"] == measured.operations["mult"] == 55
    assert products(forecast) == pytest.approx(products(loop), rel=0.1)
    assert (forecast.unpriced, forecast.hazards) == ([], [])


def test_a_workers_own_context_and_hazard_are_reported(tmp_path):
    body = """\
def alone():
    global cc, keys
    parameters.SetMultiplicativeDepth(5)
    cc = GenCryptoContext(parameters)
    for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE): cc.Enable(feature)
    keys = cc.KeyGen(); cc.EvalMultKeyGen(keys.secretKey)
    show(cc.EvalSin(cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([1.0])), 8, 9, 3))
for _ in range(2): multiprocessing.Process(target=alone).start()"""
    forecast = fc.predict(script=write_script(tmp_path, WORK + body))
    assert (len(forecast.contexts), forecast.operations["chebyshev_function"]) == (2, 2)
    assert [each.partition(": ")[0] for each in forecast.hazards] == ["my script.py:27"]


def test_processes_that_are_not_seen_are_unpriced(tmp_path):
    body = """\
import subprocess; subprocess.run([sys.executable, "-c", ""])
if not os.fork(): work(0); os.kill(os.getpid(), signal.SIGKILL)
os.wait()"""
    started, killed = fc.predict(script=write_script(tmp_path, WORK + body)).unpriced
    assert "another Python (my script.py:21)" in started
    assert "killed" in killed


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("multiprocessing.Process(target=cc.EvalRotate, args=(x, 3)).start()", "worker .* failed"),
        (
            "def endless(): cc.EvalPolyPS(x, [1.0, 2.0])\nmultiprocessing.Pool(1).apply(endless)",
            "never returns",
        ),
    ],
)
def test_a_workers_failure_ends_the_forecast(tmp_path, body, message):
    with pytest.raises(fc.InputError, match=message):
        fc.predict(script=write_script(tmp_path, WORK + body), timeout=30)
