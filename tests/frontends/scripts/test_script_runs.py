"""What of a script's run is counted and metered."""

import pytest

from fhecast.errors import InputError
from fhecast.frontends.options import with_options
from fhecast.frontends.scripts.launching import UNREPEATABLE
from fhecast.frontends.scripts.running import run_script
from fhecast.frontends.scripts.source import Script
from fhecast.profiler import energy, perf
from fhecast.profiler.counters import EventCounter
from fhecast.profiler.job import Sampling
from fhecast.profiler.perf import Perf
from support.hardware import metered_host, stand_in_perf
from support.programs import write_script

PRODUCTS = """
import atexit, concurrent.futures, threading, time
def work():
    time.sleep(0.2)
    for _ in range(10): cc.EvalMult(x, x)
cc.EvalMult(x, x)
"""


def script(folder, body):
    return with_options(Script.read(write_script(folder, body)), {"timeout": 60})


def run(folder, body, passes=(), events=("instructions",), **instruments):
    sampling = Sampling(repeats=1, passes=passes, events=events)
    result = run_script(script(folder, body), 1, sampling, None, 60, print, **instruments)
    assert result.status == "ok", result.failure
    return result, result.cases[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "ending",
    [
        "threading.Thread(target=work).start()",
        "threading.Thread(target=work).start(); raise SystemExit",
        "concurrent.futures.ThreadPoolExecutor().submit(work)",
        "atexit.register(work)",
    ],
)
def test_calls_after_the_last_line_are_counted(tmp_path, ending):
    traced = script(tmp_path, PRODUCTS + ending).record()
    assert sum(site.calls for site in traced.usage.sites if site.op == "mult") == 11
    _, case = run(tmp_path, PRODUCTS + ending)
    assert sum(call.count for call in case.calls if call.op == "mult") == 11


@pytest.mark.parametrize(
    "ending",
    [
        "threading.Thread(target=lambda: 1 / 0).start()",
        "threading.Thread(target=lambda: 1 / 0).start(); time.sleep(600)",
        "threading.Thread(target=time.sleep, args=[600]).start(); 1 / 0",
    ],
)
def test_a_failure_in_any_thread_ends_the_script(tmp_path, ending):
    with pytest.raises(InputError, match=r"my script\.py:22: ZeroDivisionError"):
        script(tmp_path, PRODUCTS + ending).record()


@pytest.mark.slow
def test_more_switches_than_a_pipe_holds_lines_of_are_counted(tmp_path):
    body = "for _ in range(2500): x + x"
    result, case = run(tmp_path, body, ("counters",), perf=stand_in_perf(tmp_path))
    assert result.unavailable == {}
    assert case.counters()["instructions"] > 0


@pytest.mark.slow
def test_a_missed_acknowledgement_voids_the_counts(tmp_path):
    body = """
import fhecast.worker.protocol
fhecast.worker.protocol._ACK_TIMEOUT_SECONDS = 0.5
for _ in range(1000): x + x"""
    result, case = run(tmp_path, body, ("counters",), perf=stand_in_perf(tmp_path, missed_ack=9))
    assert (result.unavailable, case.counters()) == ({"counters": perf.SILENT}, {})


@pytest.mark.slow
def test_the_real_perf_counts_the_calls_and_nothing_between_them(tmp_path):
    if reason := EventCounter(Perf(), ["task-clock"]).unavailable:
        pytest.skip(reason["task-clock"])
    body = """
for _ in range(100):
    cc.EvalMult(x, x)
    sum(range(200_000))"""
    _, case = run(tmp_path, body, ("counters",), ("task-clock",))
    (sample,) = case.valid_samples("counters")
    assert sample.counters[0].value / 1000 == pytest.approx(sample.cpu_seconds, rel=0.5)


@pytest.mark.slow
def test_the_encoding_of_an_input_is_not_counted(tmp_path):
    encode = """
import time
class Slow:
    def __float__(self):
        time.sleep(0.5)
        return 0.5
plain = cc.MakeCKKSPackedPlaintext([Slow()])
"""

    def seconds_counted(use):
        _, case = run(tmp_path, encode + use, ("counters",), perf=stand_in_perf(tmp_path))
        return case.counters()["instructions"] / 6e9

    assert seconds_counted("x + cc.Encrypt(keys.publicKey, plain)") < 0.4
    assert seconds_counted("cc.EvalAdd(x, plain)") >= 0.5


def test_a_script_whose_inputs_vary_between_runs_gets_no_counts(tmp_path):
    body = f"""
import pathlib, subprocess
mark = pathlib.Path({str(tmp_path / "ran")!r})
if mark.exists(): cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([0.5]))
subprocess.run(["touch", mark])  # its own write would be hidden from the next run
x + x"""
    result, _ = run(tmp_path, body, ("counters",), perf=stand_in_perf(tmp_path))
    assert result.unavailable == {"counters": UNREPEATABLE}


@pytest.mark.slow
def test_powercap_meters_the_calls_and_not_what_lies_between(tmp_path):
    body = f"""
import pathlib, time
surge = pathlib.Path({str(tmp_path / "surge")!r})
def slow(value):
    time.sleep(0.05)
    return value
for _ in range(2):
    cc.EvalChebyshevFunction(slow, x, -1, 1, 3)
    surge.touch(); time.sleep(0.2); surge.unlink(); time.sleep(0.05)"""
    with metered_host(tmp_path, watts=80, surge=tmp_path / "surge") as host:
        _, case = run(tmp_path, body, ("energy",), host=host)
    assert case.watts() == pytest.approx(80, rel=0.3)


@pytest.mark.slow
def test_calls_too_brief_for_the_meter_get_no_joules(tmp_path):
    with metered_host(tmp_path) as host:
        result, case = run(tmp_path, "x + x", ("energy",), host=host)
    assert (case.joules(), result.unavailable) == (None, {"energy": energy.TOO_BRIEF})
