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
