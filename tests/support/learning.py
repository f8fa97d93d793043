import json
import subprocess
import time

import numpy as np

from support.programs import command, fhecast


def write_table(path, rows=60, features=3, seed=0):
    """Real and integer columns, and a price that depends on them."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features)).round(4)
    x[:, 0] = random.integers(1, 6, rows)
    price = (x @ random.uniform(0.5, 1, features) + random.normal(0, 0.3, rows)).round(4)
    header = ",".join(["rooms", *(f"x{i}" for i in range(1, features)), "price"])
    np.savetxt(path, np.column_stack([x, price]), "%g", ",", header=header, comments="")
    return path


def _standard(x):
    return (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-300)


# What each kind of table makes of normal values.
AWKWARD = {
    "normal": lambda x, random: x,
    "heavy tails": lambda x, random: np.exp(2 * x) * 10.0 ** random.integers(-6, 9, x.shape[1]),
    "outliers": lambda x, random: np.where(random.random(x.shape) < 0.004, 300 * x, x),
    "sparse": lambda x, random: (x > 1.7).astype(float),
    "collinear": lambda x, random: x[:, :1] + 0.05 * x,
    "rare class": lambda x, random: x,
    "separable": lambda x, random: x + 6 * np.sign(x[:, :1]),
}


def write_awkward(path, kind, rows, features, seed=0):
    random = np.random.default_rng(seed)
    x = AWKWARD[kind](random.normal(size=(rows, features)), random)
    score = _standard(np.arcsinh(_standard(x)) @ random.uniform(0.2, 1, features))
    score += random.normal(0, 0.02 if kind == "separable" else 0.4, rows)
    ones = max(3, rows // 40) if kind == "rare class" else rows // 2
    labels = score >= np.sort(score)[-ones]
    header = ",".join([*(f"x{i}" for i in range(features)), "label"])
    np.savetxt(path, np.column_stack([x, labels]), "%.8g", ",", header=header, comments="")
    return path


def ml(*arguments):
    done = fhecast("ml", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return {row["experiment"]: row for row in json.loads(done.stdout)}


def start_role(role, shared, *arguments):
    return subprocess.Popen(
        command("ml", "--role", role, "--shared", shared, *arguments),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found
