"""A backend in Go, added by its folder alone. Only these tests' subprocesses know of it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fhecast.ir.step_files import VERSION
from fhecast.profiler.process import LibraryError
from fhecast.profiler.worker import Worker
from fhecast.store.environments.conda import Environment
from libraries.added.toy.record import TOY
from support.programs import fhecast

pytestmark = pytest.mark.slow

ADDED = Path(__file__).parent / "added"
ON_TOY = ("--backend", "toy", "--security", "none", "--word-bits", 8)
DIFFERENCE_OR_SUM = """
    cmp r0, r1
    blo below
    sub r2, r0, r1
    b done
below:
    add r2, r0, r1
done:
"""


@pytest.fixture(scope="module")
def environment():
    environment = Environment(TOY.recipe)
    environment.build(print)
    return environment


@pytest.fixture
def toy(environment):
    """Runs fhecast with the toy added, and checks its status."""

    def run(*arguments, status=0, added=ADDED):
        done = fhecast(*arguments, env=os.environ | {"FHECAST_LIBRARIES": str(added)})
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def assembly(tmp_path):
    (path := tmp_path / "branch.s").write_text(DIFFERENCE_OR_SUM)
    return lambda r0, r1: (path, "--set", f"r0={r0}", "--set", f"r1={r1}", *ON_TOY, "--json")


@pytest.fixture
def faulty(environment, tmp_path, monkeypatch):
    """A copy of the toy whose `sample` begins with other code. It is built in a folder apart."""
    installed = environment.prefix
    monkeypatch.setenv("FHECAST_ENVS", str(tmp_path / "envs"))
    environment.prefix.mkdir(parents=True)
    for part in installed.iterdir():
        (environment.prefix / part.name).symlink_to(part)

    def copy(code):
        source = shutil.copytree(ADDED, tmp_path / "added") / "toy/worker/plans.go"
        opening = "sample(asked request) (reply, error) {\n"
        source.write_text(source.read_text().replace(opening, f"{opening}{code}\n"))
        return tmp_path / "added"

    return copy


def test_gofmt_and_go_vet_find_nothing(environment):
    variables = {"GOROOT": environment.prefix / "go", "GOCACHE": environment.prefix / "go-cache"}
    for program, *arguments in (("gofmt", "-d", "."), ("go", "vet", "-trimpath")):
        done = subprocess.run(
            [environment.prefix / "bin" / program, *arguments],
            cwd=TOY.recipe.native_build.sources,
            env=os.environ | variables | {"GOPROXY": "off", "GOTOOLCHAIN": "local"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert (done.returncode, done.stdout + done.stderr) == (0, "")


@pytest.mark.usefixtures("environment")
def test_it_passes_the_conformance_suite():
    suite = Path(__file__).with_name("test_conformance.py")
    # The toy leaves out the optional command `transfer`.
    chosen = "toy and not test_the_sizes_that_it_serializes_are_those_forecast"
    done = subprocess.run(
        [sys.executable, "-P", "-m", "pytest", "-n", "0", "-k", chosen, suite],
        env=os.environ | {"FHECAST_LIBRARIES": str(ADDED)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout


def test_it_is_unknown_until_it_is_added(toy):
    refusal = toy("exec", "t2/crc8", *ON_TOY, added="", status=2)
    assert "There is no backend 'toy'" in refusal.stderr


def test_it_runs_only_when_no_security_is_asked_for(toy):
    refusal = toy("exec", "t2/crc8", "--backend", "toy", status=2)
    assert "insecure parameters only. Pass --security none" in refusal.stderr


@pytest.mark.parametrize("reveals", [True, False])
@pytest.mark.parametrize(("r0", "r1", "r2"), [(9, 5, 4), (5, 9, 14)])
def test_assembly_takes_either_branch_revealed_or_hidden(toy, assembly, reveals, r0, r1, r2):
    flags = ["--reveal-branches"] if reveals else []
    ran = json.loads(toy("exec", *assembly(r0, r1), *flags).stdout)
    assert [ran["registers"][name] for name in ("r0", "r1", "r2")] == [r0, r1, r2]
    assert ran["operations"].get("round_trip", 0) == reveals
    assert (ran["backend"], ran["insecure"]) == ("toy", True)


def test_a_t2_program_computes_on_words(toy, tmp_path):
    body = "EncInt a, b; a = 13; b = 11; print(a * b); print(a - b); print(b < a); return 0;"
    (path := tmp_path / "words.t2").write_text(f"int main(void) {{ {body} }}")
    assert toy("exec", path, *ON_TOY).stdout.split() == ["143", "2", "1"]


@pytest.mark.usefixtures("environment")
def test_its_client_decrypts_a_branch_only_if_asked_to_reveal_them(tmp_path):
    path = str(tmp_path / "ciphertexts")
    with Worker(TOY, threads=1) as client:
        client.ask("open_keyholder", version=VERSION, parameters={"security": None})
        client.ask("encrypt", values=[1, 0], path=path, reveals_branches=False)
        assert client.ask("decrypt", path=path, is_branch=False)["values"] == [1, 0]
        with pytest.raises(LibraryError, match="not asked to reveal"):
            client.ask("decrypt", path=path, is_branch=True)


def test_it_is_forecast_from_its_own_calibration_and_from_no_other(toy, assembly):
    program = (*assembly(9, 5), "--reveal-branches")
    assert "No calibration of toy" in toy("predict", *program, status=2).stderr
    toy("calibrate", "--preset", ADDED / "toy/preset.yaml", "--name", "own")
    forecast = json.loads(toy("predict", *program).stdout)
    measured = json.loads(toy("measure", *program, "--repeats", 1).stdout)
    assert measured["correct"]
    assert (forecast["calibration"], forecast["machine"]) == ("own", measured["machine"])
    assert forecast["parameters"]["name"] == "insecure-64"
    assert forecast["insecure"]
    assert forecast["operations"] == measured["operations"]
    assert forecast["operations"] == {"gate_bootstrap": 50, "round_trip": 1}
    assert 0 < forecast["seconds_low"] < forecast["seconds"] < forecast["seconds_high"]


def test_a_failed_build_shows_the_compilers_words(toy, faulty):
    failure = toy("exec", "t2/crc8", *ON_TOY, added=faulty("misspelt()"), status=1).stderr
    assert "Building the toy worker failed" in failure
    assert "undefined: misspelt" in failure


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("asked.Case = 99", "panic: runtime error: index out of range [99]"),
        ("time.Sleep(time.Hour)", "took over 2 s"),
        ('return reply{"seconds": "soon"}, nil', "broke the protocol in its reply to `sample`"),
    ],
)
def test_a_panic_a_hang_and_nonsense_are_recorded_failures(toy, faulty, workspace, code, cause):
    arguments = ("measure", "t2/crc8", *ON_TOY, "--timeout", 2)
    assert cause in toy(*arguments, added=faulty(code), status=1).stderr
    (stored,) = workspace.glob("data/runs/*/results/*.json")
    assert json.loads(stored.read_bytes())["status"] == "failed"
