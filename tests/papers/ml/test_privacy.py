"""What `fhecast ml` lets the server, the driver and the disk know of a user's table."""

import fnmatch
import json
import os
import re
import signal
import stat
import subprocess
from contextlib import suppress

import numpy as np
import psutil
import pytest

from fhecast.papers.ml.datasets import load_dataset
from fhecast.papers.ml.exchange.envelopes import read_message
from fhecast.papers.ml.learning.experiments import EXPERIMENTS
from fhecast.papers.ml.roles.task import Task
from fhecast.store.environments.conda import Environment
from fhecast.store.runs import Run
from support.learning import ml, start_role, wait_for, write_awkward, write_table
from support.programs import command

# These differ between two runs on one table. So do lengths, since SEAL compresses random bytes.
BY_CHANCE = {"at", "seconds", "cpu_seconds", "peak_bytes", "value", "running", "beat", "id"}
LENGTHS = {"files", "ciphertext_bytes", "key_bytes", "message_bytes", "baseline_bytes"}
SEAL_MAGIC = b"\x5e\xa1"


@pytest.fixture(scope="module", autouse=True)
def tenseal():
    Environment("tenseal").build(print)


def write_unlike(path):
    """Of 23 rows and 6 columns. It has a rare class, outliers, and three columns of no use."""
    lines = ["canary_id,canary_same,canary_debt,canary_note,canary_age,canary_ill"]
    for i in range(23):
        debt = 731000 + i if i % 5 else 1e12 * (i + 1)
        lines.append(f"{i},4,{debt},,{i * i % 17},{'canary' if i in (2, 9, 15) else 'well'}")
    path.write_text("\n".join(lines))
    return path


def readable(folder, scratch):
    """All that is no ciphertext or key, and apart from it the lengths of those."""
    lengths = []

    def split(fields):
        for name in LENGTHS & fields.keys():
            sizes = fields[name] if isinstance(fields[name], dict) else {"": fields[name]}
            lengths.extend(sizes.values())
            fields[name] = list(sizes)
        return {name: value for name, value in fields.items() if name not in BY_CHANCE}

    found, ids = {}, json.loads((folder / "driver.json").read_text())["members"]
    for path in sorted(folder.iterdir()):
        header, _, _ = path.read_bytes().partition(b"\n")
        if path.suffix == ".message":
            files = read_message(path, scratch).files
            assert all(file.read_bytes().startswith(SEAL_MAGIC) for file in files)
            carried = sum(file.stat().st_size for file in files)
            assert path.stat().st_size == len(header) + 1 + carried + 32
        else:
            assert path.read_bytes() == header
        for role, id_ in ids.items():
            header = header.replace(f'"{id_}"'.encode(), f'"{role}"'.encode())
        name = path.name.removeprefix(ids["driver"])
        found[name] = json.loads(header or "{}", object_hook=split)
    return found, lengths


@pytest.mark.slow
def test_two_tables_of_one_shape_look_the_same_to_the_server(tmp_path):
    tables = [write_table(tmp_path / "t.csv", 23, 5), write_unlike(tmp_path / "canary.csv")]
    views, rows = [], []
    for table in tables:
        shared, options = (
            tmp_path / f"shared{len(views)}",
            ("--experiments", "*-clear,*-encrypted,means-bfv-study", "--steps", 2),
        )
        rows.append(ml("--data", table, "--shared", shared, "--keep-messages", *options))
        views.append(readable(shared, tmp_path))
        assert stat.S_IMODE(shared.stat().st_mode) == 0o700
    (first, first_lengths), (second, second_lengths) = views
    assert len(first) > 100
    assert first == second
    assert first_lengths == pytest.approx(second_lengths, rel=0.05)
    # The user sees how unlike they are.
    plain, unlike = (each["logistic-bfv-encrypted"] for each in rows)
    assert (plain["features"], unlike["features"]) == (5, 2)
    assert plain["majority_accuracy"] != unlike["majority_accuracy"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["outliers", "rare class"])
def test_the_shapes_parameters_give_right_answers_on_awkward_tables(tmp_path, kind):
    options = ("--experiments", "means-*-encrypted,logistic-ckks-encrypted", "--no-baseline")
    table = write_awkward(tmp_path / "t.csv", kind, 600, 13)
    for row in ml("--data", table, "--steps", 3, *options).values():
        assert row["correct"]
        assert abs(row["accuracy"] - row["clear_accuracy"]) <= 0.01
        assert row["expansion"] <= 50


@pytest.mark.slow
@pytest.mark.parametrize(
    ("is_own", "options", "is_readable"),
    [(True, (), False), (True, ("--reveal-model",), True), (False, (), True)],
)
def test_the_client_decides_whether_its_model_is_readable(tmp_path, is_own, options, is_readable):
    data, shared = ("--data", write_table(tmp_path / "t.csv")) * is_own, tmp_path / "shared"
    kept = ("--shared", shared, "--keep-messages", "--no-baseline")
    (row,) = ml(*data, *options, *kept, "--experiments", "logistic-bfv-clear").values()
    messages = (read_message(path, tmp_path) for path in shared.glob("*.message"))
    (model,) = (message for message in messages if message.kind == "keep_model")
    assert ("clear" in model.fields["arguments"]) == is_readable
    assert bool(model.files) == row["encrypted_model"] != is_readable
    assert row["correct"]


@pytest.mark.slow
def test_a_stored_result_holds_the_costs_and_the_shape(tmp_path, workspace):
    table = write_unlike(tmp_path / "canary.csv")
    (row,) = ml("--data", table, "--no-baseline", "--experiments", "means-bfv-encrypted").values()
    assert (row["data"], row["features"], row["majority_accuracy"]) == ("canary.csv", 2, 0.8)
    assert row["quantization"]["integer_columns"] == ["canary_debt", "canary_age"]
    (file,) = (workspace / "data/runs/ml/results").iterdir()
    assert not re.search(b"canary", file.read_bytes())
    stored = json.loads(file.read_text())["findings"]
    assert not [name for name, value in stored.items() if isinstance(value, float)]
    assert (stored["features"], stored["plain_bytes"]) == (5, 23 * 5 * 8)
    (job,) = Run.load(workspace / "data/runs/ml").jobs
    assert all(case.seconds() for case in job.cases)


def test_a_refused_table_is_not_quoted_in_the_folder(tmp_path):
    table, shared = write_unlike(tmp_path / "canary.csv"), tmp_path / "shared"
    table.write_text(table.read_text().replace("731001", "canary"))
    client = start_role("client", shared, "--data", table)
    assert "'canary' is text" in client.communicate(timeout=60)[1]
    assert json.loads((shared / "client.json").read_text())["state"] == "failed"
    assert not [path for path in shared.iterdir() if b"canary" in path.read_bytes()]


def traces_of(table):
    """A name, a cell, and the first values of each array that the client makes of the table."""
    data = load_dataset(table, None, 0)
    tasks = [Task(EXPERIMENTS[f"means-{scheme}-encrypted"], data, 1) for scheme in ("ckks", "bfv")]
    arrays = [array for task in tasks for array in (task.rows, task.table, task.queries)]
    values = [re.escape(np.ravel(array)[:2].tobytes()) for array in arrays]
    return re.compile(b"|".join([b"canary_", b"731001", b"\x93NUMPY", *values]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("victim", "fate", "moment"),
    [
        ("client", signal.SIGKILL, "keys.rotation"),
        ("client", signal.SIGTERM, "*client-to-server-0001.message"),
        ("all", signal.SIGTERM, "*client-to-server-0002.message"),
        ("all", signal.SIGKILL, "*client-to-server-0006.message"),
    ],
)
def test_no_copy_of_the_table_outlives_a_killed_client(tmp_path, victim, fate, moment):
    table, left = write_unlike(tmp_path / "t.csv"), tmp_path / "left"
    left.mkdir()
    traces = traces_of(table)
    options = ("--experiments", "means-*-encrypted", "--repeats", 50, "--dir", left)
    options += ("--shared", left / "shared", "--keep-messages")
    driver = subprocess.Popen(
        command("ml", "--data", table, *options),
        env=os.environ | {"TMPDIR": str(left)},
        stderr=subprocess.DEVNULL,
    )
    try:
        wait_for(lambda: any(fnmatch.filter(names, moment) for *_, names in left.walk()))
        family = psutil.Process(driver.pid).children(recursive=True)
        (client,) = (each for each in family if "--role=client" in arguments_of(each))
        (server,) = (each for each in family if "--role=server" in arguments_of(each))
        assert table.name not in " ".join(server.cmdline())
        # Its worker has the secret key.
        holders = [
            client,
            *(e for e in client.children() if "papers.ml.runtime.client" in arguments_of(e)),
        ]
        assert client.rlimit(psutil.RLIMIT_CORE)[0] == 0
        assert not copies_in(left, traces)
        (client if victim == "client" else driver).send_signal(fate)
        wait_for(lambda: not any(map(arguments_of, holders)))
    finally:
        driver.kill()
        driver.wait()
    wait_for(lambda: not any(map(arguments_of, family)))
    assert (left / "shared/client.json").exists()
    assert not copies_in(left, traces)


def copies_in(folder, traces):
    found = []
    for parent, _, names in folder.walk():
        for name in names:
            with suppress(FileNotFoundError):
                found += [name] if traces.search((parent / name).read_bytes()) else []
    return found


def arguments_of(process):
    """Empty once it has ended."""
    with suppress(psutil.Error):
        return process.cmdline()
    return []
