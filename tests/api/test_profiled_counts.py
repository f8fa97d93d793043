"""`profile` on unchanged OpenFHE programs, and `predict` on the counts files that it writes."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import fhecast as fc
from fhecast.api.profiling import profile_command
from fhecast.errors import RunError
from fhecast.plots.observed import executables
from fhecast.profiler.job import Sampling
from fhecast.profiler.recorder import Recorder
from fhecast.store.disk.paths import Workspace
from fhecast.store.environments.conda import Environment
from fhecast.store.runs import Run
from support import cpp

pytestmark = pytest.mark.slow

LAYER = ("add", "mult", "mult_plain", "rotate")
ROUTINES = {"bootstrap": 1, "chebyshev_series": 1, "drop": 1, "sum": 1}
KEYS = {"bootstrap_keys": 1, "bootstrap_setup": 1, "context": 1, "evaluation_key": 3, "keygen": 1}


def profile(folder, *command, setup=None):
    words, sampling = list(map(str, command)), Sampling(repeats=1, events=(), passes=())
    before = setup and shlex.join(map(str, setup))
    return profile_command(words, before, "1", sampling, None, None, Workspace.find(folder), print)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("profiles")


@pytest.fixture(scope="module")
def in_cpp(folder):
    return profile(folder, cpp.compiled(), 9, setup=[cpp.compiled(), 9, "setup"])


@pytest.fixture(scope="module")
def in_python(folder):
    return profile(folder, *cpp.on_openfhe_python(), 8).to_dict()


def test_a_cpp_program_is_counted_exactly_less_its_set_up(in_cpp):
    answer = in_cpp.to_dict()
    assert answer["operations"] == dict.fromkeys(LAYER, 3) | ROUTINES
    assert {phase: each["operations"] for phase, each in answer["phases"].items()} == {
        "keygen": KEYS,
        "encrypt": {"encode": 1, "encrypt": 1},
        "decrypt": {"decrypt": 1},
    }
    calls = {each["function"]: each["count"] for each in answer["functions"]}
    assert calls == {"model::layer": 12, "model::activate": 1, "model::refresh": 2, "main": 1}
    total = sum(answer["work_seconds"].values())
    for table in ("breakdown", "functions"):
        assert sum(each["seconds"] for each in answer[table]) == pytest.approx(total)
    for shown in ("model::refresh", "22 + 8 limbs, 3 digits, insecure", answer["counts_file"]):
        assert shown in in_cpp.as_text()


def test_its_twin_on_openfhe_python_is_counted_exactly(in_python):
    assert in_python["operations"] == dict.fromkeys(LAYER, 4) | ROUTINES | {"encode": 1}
    assert (in_python["phases"]["keygen"]["operations"], in_python["functions"]) == (KEYS, [])


def test_a_forecast_has_the_programs_own_parameters_and_work(in_cpp):
    answer = in_cpp.to_dict()
    forecast = fc.predict(answer["counts_file"])
    assert (forecast.operations, forecast.work) == (answer["operations"], answer["work"])
    names = ("log_n", "depth", "slots", "digits", "special_primes", "insecure")
    assert [forecast.parameters[name] for name in names] == [9, 21, 8, 3, 8, True]
    assert (forecast.unpriced, forecast.setup_seconds["keygen"] > 0) == ([], True)
    assert "model::layer" in forecast.as_text()
    larger = {"log_n": 16, "machine": "ryzen-9-7950x"}
    one, eight = (fc.predict(answer["counts_file"], threads=n, **larger) for n in (1, 8))
    assert eight.seconds < one.seconds / 1.5 > 20 * forecast.seconds


def test_a_small_ring_gives_the_work_of_a_larger_one(folder, in_python):
    forecast = fc.predict(in_python["counts_file"], log_n=10)
    real = profile(folder, *cpp.on_openfhe_python(), 10).to_dict()
    assert real["work"]["ntt"] > in_python["work"]["ntt"]
    assert forecast.work == pytest.approx(real["work"], rel=0.005)


def test_a_forecast_agrees_with_that_of_the_same_script(in_python):
    counted = fc.predict(in_python["counts_file"], log_n=13)
    rehearsed = fc.predict(script=cpp.TWIN, args=["13"])
    assert counted.seconds == pytest.approx(rehearsed.seconds, rel=0.1)
    assert counted.memory["key_bytes"] == pytest.approx(rehearsed.memory["key_bytes"], rel=0.15)


def test_every_scheme_is_priced_and_gates_are_named(folder):
    script = cpp.TWIN.with_name("all_schemes.py")
    answer = profile(folder, *cpp.on_openfhe_python(script)).to_dict()
    assert (answer["operations"]["xor"], answer["operations"]["sum"]) == (1, 3)
    forecast, larger = (fc.predict(answer["counts_file"], log_n=n) for n in (9, 13))
    assert [each.get("scheme", "ckks") for each in forecast.contexts] == ["bfv", "bgv", "ckks"]
    assert forecast.operations | {"xor": 1} == answer["operations"]
    assert all(each["seconds"] > 0 for each in forecast.breakdown)
    assert "xor (1 ×)" in forecast.unpriced
    assert any("Not priced" in note and "xor" in note for note in forecast.notes)
    assert larger.contexts[2]["slots"] == 4096
    assert larger.work["automorphism"] > forecast.work["automorphism"]
    assert min(forecast.setup_seconds.values()) > 0


def test_a_stripped_binary_behind_a_shell_script_is_timed_without_the_recorder(tmp_path, workspace):
    program, runs = tmp_path / "my program", tmp_path / "runs"
    shutil.copy(cpp.compiled(), program)
    subprocess.run([Recorder.tool("strip"), program], check=True)
    line = 'echo "${LD_PRELOAD:+recorded}${LD_DEBUG:+watched}" >>"$1"; "$0" 8 setup; "$0" 8 setup'
    answer = profile(workspace, "sh", "-c", line, program, runs).to_dict()
    assert answer["operations"] == dict.fromkeys((*LAYER, "encode"), 2)
    assert [each["function"] for each in answer["functions"]] == ["(a file without symbols)"]
    assert runs.read_text().splitlines() == ["watched", "", "recorded"]


def test_the_files_are_publishable_and_the_chapter_shows_them(folder, in_cpp):
    for file in (folder / "data").rglob("*.json"):
        assert not any(str(private) in file.read_text() for private in (folder, Path.cwd()))
    tables = executables(Run.load(folder / "data/runs/measurements"))
    operations, work, functions = (t.rows for t in tables if "`cpp_program #" in t.caption)
    answer = in_cpp.to_dict()
    assert dict(zip(operations.Operation, operations.Count, strict=True)) == answer["operations"]
    assert work.set_index("Work").Limbs["ntt"] == answer["work"]["ntt"]
    assert "model::layer" in set(functions.Function)


def test_a_counts_file_never_replaces_another_file(workspace):
    command = (cpp.compiled(), 8, "setup")
    first = Path(profile(workspace, *command).to_dict()["counts_file"])
    mine = first.with_stem(f"{first.stem}_2")
    mine.write_text("mine")
    second = Path(profile(workspace, *command).to_dict()["counts_file"])
    assert mine.read_text() == "mine"
    assert json.loads(second.read_text()) == json.loads(first.read_text())


def uncounted(outcome):
    answer = outcome.to_dict()
    fields = ("operations", "work", "work_seconds", "counts_file")
    assert [answer[name] for name in fields] == [None] * 4
    assert answer["seconds"] > 0
    return answer["work_unavailable"], [note for note in answer["notes"] if "not counted" in note]


@pytest.fixture
def no_compiler(tmp_path, monkeypatch):
    def refuse(environment, tell):
        raise RunError(f"The {environment.name} environment cannot be built.")

    program = cpp.compiled()
    monkeypatch.setenv("FHECAST_ENVS", str(tmp_path / "envs"))
    monkeypatch.setattr(Environment, "build", refuse)
    return program


def test_another_program_needs_no_compiler_and_gets_no_note(workspace, no_compiler):
    assert uncounted(profile(workspace, "true")) == ("The command loads no OpenFHE.", [])


def test_without_a_compiler_it_is_still_timed(workspace, no_compiler):
    reason, (note,) = uncounted(profile(workspace, no_compiler, 8, "setup"))
    assert "needs a compiler" in reason
    assert reason in note


@pytest.mark.parametrize(
    ("library", "reason"),
    [("libown.so", "linked statically"), ("libOPENFHEpke.so", "supports OpenFHE 1.2.3")],
)
def test_a_static_or_unknown_build_is_still_timed(tmp_path, workspace, library, reason):
    source = tmp_path / "build.c"
    source.write_text('const char *type_name = "N8lbcrypto9PlaintextE";')
    subprocess.run([Recorder.tool("gcc"), "-shared", source, "-o", tmp_path / library], check=True)
    found, notes = uncounted(profile(workspace, "env", f"LD_PRELOAD={tmp_path / library}", "true"))
    assert reason in found
    assert len(notes) == 1


def test_a_command_that_fails_under_the_recorder_keeps_its_timing(workspace):
    line = 'test -z "$LD_PRELOAD" && "$0" 8 setup'
    reason, _ = uncounted(profile(workspace, "sh", "-c", line, cpp.compiled()))
    assert reason.startswith("Under the recorder")
