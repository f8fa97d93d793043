"""`fhecast ml` on real TenSEAL, at 128 bits."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from itertools import product
from pathlib import Path

import psutil
import pytest
import yaml

from fhecast.errors import InputError
from fhecast.papers.ml.datasets import load_dataset
from fhecast.papers.ml.exchange.envelopes import read_message
from fhecast.papers.ml.learning.experiments import OURS
from fhecast.papers.ml.learning.models import class_means
from fhecast.papers.ml.scheduled import Study
from fhecast.pipeline.planning.presets import load_preset
from fhecast.profiler.lock import measuring
from fhecast.store.disk.paths import PACKAGE, SOURCES
from fhecast.store.disk.privacy import LOG
from fhecast.store.environments.conda import Environment
from fhecast.store.runs import Run
from support.hardware import fake_environment
from support.learning import ml, start_role, wait_for, write_table
from support.programs import command, fhecast

TWO = ("--experiments", "means-ckks-clear,logistic-ckks-encrypted", "--no-baseline", "--steps", 500)


@pytest.fixture(scope="module", autouse=True)
def tenseal():
    environment = Environment("tenseal")
    environment.build(print)
    return environment


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """All twelve, on Boston Housing where there is a copy."""
    folder = tmp_path_factory.mktemp("café $(x) dir")
    options = ("--shared", folder / "shared", "--keep-messages", "--dir", folder)
    return folder, ml("--experiments", "*", "--no-baseline", *options)


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "flats.csv")


@pytest.fixture
def roles(tmp_path, table):
    """In the middle of their second experiment."""
    options = {"server": (), "driver": TWO, "client": ("--data", table)}
    shared = tmp_path / "shared"
    started = {
        role: start_role(role, shared, "--timeout", 8, *more) for role, more in options.items()
    }
    wait_for(lambda: list(shared.glob("*-client-to-server-001*")))
    yield started
    for process in started.values():
        process.kill()
        process.communicate()


@pytest.mark.slow
@pytest.mark.parametrize("name", [experiment.name for experiment in OURS])
def test_encrypted_learning_matches_the_clear(study, name):
    row = study[1][name]
    assert row["correct"]
    assert row["clear_accuracy"] > 0.75
    assert abs(row["accuracy"] - row["clear_accuracy"]) <= 0.01
    assert row["mse"] == pytest.approx(1 - row["accuracy"])
    assert 1 < row["expansion"] <= 50
    assert row["parameters"]["secure_bits"] >= 128
    assert row["client_message_bytes"] > row["key_bytes"] + row["ciphertext_bytes"]
    assert len(row["phases"]) == 6
    assert all(each["peak_bytes"] and each["cpu_seconds"] for each in row["phases"])
    if row["scheme"] == "bfv":
        assert 0 < row["noise_budget"] < row["fresh_noise_budget"]


@pytest.mark.slow
def test_the_rounds_are_counted(study):
    rounds = {name: row["refresh_rounds"] for name, row in study[1].items() if "encrypted" in name}
    assert list(rounds.values()) == [0, 1, 8, 8]


@pytest.mark.slow
def test_the_studys_settings_fail_and_the_run_does_not(study):
    folder, rows = study
    for model in ("means", "logistic"):
        overflowed, coarse = rows[f"{model}-bfv-study"], rows[f"{model}-ckks-study"]
        assert overflowed["parameters"]["plain_modulus"] == 1032193
        assert (overflowed["correct"], overflowed["inference_seconds"]) == (False, None)
        assert overflowed["noise_budget"] > 0
        assert coarse["parameters"]["scale_bits"] == 21
        assert coarse["score_error"] > 100 * rows[f"{model}-ckks-encrypted"]["score_error"]
    run = Run.load(folder / "data/runs/ml")
    assert (len(run.jobs), run.problems, run.encrypted_jobs) == (12, [], [])


@pytest.mark.slow
def test_nothing_in_the_shared_folder_can_decrypt(study, tenseal, tmp_path):
    """Every byte is a short header, a ciphertext or an evaluation key. A planted key is found."""
    folder, rows = study
    for path in (folder / "shared").iterdir():
        (tmp_path / path.name).mkdir()
        is_message = path.suffix == ".message"
        files = read_message(path, tmp_path / path.name).files if is_message else []
        rest = path.stat().st_size - sum(file.stat().st_size for file in files)
        # A secret key has over a bit for each of its 8,192 coefficients, and a report is prose.
        assert rest < (20_000 if "to-driver" in path.name else 1024), path.name
    sets = json.dumps([row["parameters"] for row in rows.values()])
    done = subprocess.run(
        [
            tenseal.python,
            "-P",
            Path(__file__).parents[2] / "support/find_secrets.py",
            tmp_path,
            sets,
        ],
        env=os.environ | tenseal.variables() | {"PYTHONPATH": str(PACKAGE.parent)},
        capture_output=True,
        check=True,
    )
    found = json.loads(done.stdout)
    assert found.pop("planted") == ["SecretKey"]
    assert len(found) > 100
    assert all(found.values())
    kinds = {kind for each in found.values() for kind in each}
    assert kinds == {"Ciphertext", "GaloisKeys", "RelinKeys"}


@pytest.mark.slow
def test_a_wide_table_with_the_baseline(tmp_path):
    options = ("--data", write_table(tmp_path / "wide.csv", 40, 20), "--target", "price")
    rows = ml(*options, "--experiments", "means-*-encrypted,logistic-ckks-encrypted", "--steps", 2)
    for row in rows.values():
        assert (row["correct"], row["features"], row["baseline_records"]) == (True, 20, 8)
        assert row["baseline_expansion"] > row["expansion"]
        assert row["speedup"] == pytest.approx(row["baseline_seconds"] / row["inference_seconds"])


@pytest.mark.slow
def test_the_names_of_a_table_are_shown_and_never_stored(tmp_path, table, workspace):
    header, *lines = table.read_text().split()
    numbered = [f"{i},{line}" for i, line in enumerate(lines)]
    table.write_text("\n".join([f"tenant_id,{header}", *numbered]))
    options = ("--data", table, "--no-baseline", "--experiments", "means-bfv-clear")
    done = fhecast("ml", *options, "--shared", tmp_path / "shared", "--keep-messages")
    for said in ("60 records", "3 features: rooms, x1, x2", "'tenant_id': an identifier"):
        assert said in done.stdout
    assert "guessing the commoner class has an accuracy of 50.0%" in done.stdout
    (row,) = ml(*options).values()
    assert (row["records"], row["target"], row["majority_accuracy"]) == (60, "price", 0.5)
    assert row["columns"] == ["rooms", "x1", "x2"]
    assert row["left_out_columns"] == {"tenant_id": "an identifier"}
    files = [*workspace.rglob("*.json"), *(tmp_path / "shared").iterdir()]
    assert len(files) > 10
    assert not [file for file in files if re.search(b"rooms|price|tenant", file.read_bytes())]


def test_a_bad_table_is_refused_while_another_measures(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,\n2,1\n")
    with measuring(print):
        arguments = command("ml", "--data", tmp_path / "t.csv")
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "the value is missing" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_model_of_zeros_in_two_rounds(tmp_path, workspace):
    """The classes have the same mean, and SEAL objects to a product with zero."""
    write = (tmp_path / "t.csv").write_text
    for rows in product("01", repeat=6):
        write("a,y\n" + "".join(f"{a},{i % 2}\n" for i, a in enumerate(rows)))
        with suppress(InputError):
            data = load_dataset(tmp_path / "t.csv", None, 0)
            if not class_means(data.training, data.labels).any():
                break
    options = ("--experiments", "means-*-clear", "--no-baseline", "--repeats", 2)
    assert ml("--data", tmp_path / "t.csv", *options)["means-bfv-clear"]["score_error"] == 0
    for job in Run.load(workspace / "data/runs/ml").jobs:
        assert [sample.round for sample in job.cases[0].valid_samples("time")] == [0, 1]


@pytest.mark.slow
def test_each_role_starts_alone(tmp_path, table):
    shared = tmp_path / "shared"
    driver = start_role("driver", shared, "--experiments", "means-bfv-encrypted", "--json")
    others = [start_role("client", shared, "--data", table), start_role("server", shared)]
    (row,) = json.loads(driver.communicate(timeout=120)[0])
    assert (row["correct"], row["data"], row["accuracy"]) == (True, "own table", None)
    assert row["training_seconds"] > 0
    client, server = (each.communicate(timeout=60)[0] for each in others)
    assert re.search(r"means-bfv-encrypted +(\d+\.\d%) +\1 +correct", client)
    assert (server, [each.returncode for each in others]) == ("", [0, 0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("victim", "fate"), [("client", signal.SIGKILL), ("server", signal.SIGSTOP)]
)
def test_a_dead_peer_ends_the_others_and_loses_nothing(roles, workspace, victim, fate):
    roles[victim].send_signal(fate)
    for role in roles.keys() - {victim}:
        assert (
            f"Error: The {victim} has shown no sign of life"
            in roles[role].communicate(timeout=60)[1]
        )
        assert roles[role].returncode == 1
    assert [job.status for job in Run.load(workspace / "data/runs/ml").jobs] == ["ok"]


@pytest.mark.slow
def test_a_damaged_message_ends_all_three(roles, tmp_path):
    server = psutil.Process(roles["server"].pid)

    def damage():
        server.suspend()
        wait_for(lambda: server.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE))
        for path in (tmp_path / "shared").glob("*-client-to-server-*.message"):
            path.write_bytes(path.read_bytes()[:-1])
        server.resume()
        return roles["server"].poll() is not None

    wait_for(damage)
    for process in roles.values():
        assert re.search(r"Error: .*is damaged", process.communicate(timeout=60)[1])
        assert process.returncode == 1


@pytest.mark.slow
def test_a_crashed_worker_fails_one_job_of_a_preset(
    tmp_path, table, tenseal, workspace, monkeypatch
):
    is_server = '[ "$3" = papers.ml.runtime.server ]'
    crash_once = f'{is_server} && mkdir "{tmp_path}/crashed" 2>/dev/null && kill -SEGV $$'
    fake_environment(tmp_path / "envs", tenseal, crash_once, monkeypatch)
    (tmp_path / "p.yaml").write_text(
        "ml: {data: flats.csv, experiments: [means-*-clear], baselines: []}"
    )
    study, folder = Study.of(load_preset(tmp_path / "p.yaml")), tmp_path / "run"
    jobs = {"a": "means-ckks-clear", "b": "means-bfv-clear"}

    def finish():
        study.finish(jobs, folder, print)
        return [json.loads((folder / f"results/{name}.json").read_text()) for name in jobs]

    failed, sound = finish()
    assert failed["status"] == "failed"
    assert "The server stopped. The worker crashed (SIGSEGV)" in (workspace / LOG).read_text()
    retried, kept = finish()
    assert (retried["status"], kept) == ("ok", sound)
    assert retried["findings"]["accuracy"] is None
    assert json.loads((workspace / LOG).read_text().splitlines()[-1])["findings"]["accuracy"] > 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--role", "client"), "--role needs --shared"),
        (("--role", "sever", "--shared", "x"), "Did you mean 'server'?"),
        (("--role", "server", "--shared", "x", "--data", "t.csv"), "--data is for the client"),
        (("--role", "driver", "--shared", "x", "--reveal-model"), "-model is for the client"),
        (("--shared", "x", "--data", "x/y/t.csv"), "is within --shared"),
        (("--group", "staff"), "--group needs --shared"),
        (("--shared", "x", "--group", "no such"), "There is no group 'no such'"),
        (("--experiments", "means-ckks"), "Did you mean 'means-ckks-"),
        (("--data", "absent.csv"), "Cannot read absent.csv"),
    ],
)
def test_refusals(arguments, message):
    done = fhecast("ml", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_the_compose_file_has_the_three_roles():
    path = SOURCES / "envs/ml/compose.yaml"
    services = yaml.safe_load(path.read_text())["services"]
    assert {name: each["command"][1] for name, each in services.items()} == {
        role: role for role in ("client", "server", "driver")
    }
    assert (path.parent / "../.." / services["client"]["build"]["dockerfile"]).is_file()


def test_docker_compose_accepts_the_file():
    if not (compose := shutil.which("docker-compose")):
        pytest.skip("docker-compose is not on PATH")
    subprocess.run([compose, "-f", SOURCES / "envs/ml/compose.yaml", "config", "-q"], check=True)
