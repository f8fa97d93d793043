"""Private machine learning, beside its targets."""

import json
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.shared import (
    fhecast,
    load_run,
)
from fhecast.data import fetch
from fhecast.papers.ml.datasets import load_dataset
from fhecast.papers.ml.learning.experiments import EXPERIMENTS
from fhecast.papers.ml.roles.task import Task
from fhecast.papers.ml.tables import experiment_row, latest_experiments
from support.learning import AWKWARD, write_awkward

COSTS = ["work", "peak_bytes", "ciphertext_bytes", "client_message_bytes"]
ON_BFV = ("means-bfv-encrypted", "logistic-bfv-encrypted")


def rows_of(found):
    rows = pd.DataFrame(found).set_index("experiment")
    rows = rows[~rows.study_settings]
    return rows.assign(
        work=rows.preparation_seconds + rows.training_seconds + rows.inference_seconds,
        peak_bytes=[max(phase["peak_bytes"] for phase in phases) for phases in rows.phases],
    )


def targets(run_folder):
    rows = rows_of(map(experiment_row, latest_experiments(load_run(run_folder))))
    shown = ["accuracy", "clear_accuracy", "expansion", "speedup", "refresh_rounds"]
    print(rows[shown].round(3).to_string())
    print("Targets: accuracy within 1 point, expansion 50 at most, speed-up 20 at least")


def gained(name, data):
    """BFV is exact, so its rounding can be studied in the clear."""
    task = Task(EXPERIMENTS[name], data, 8)
    rounded, clear = (
        ((scores > 0) == data.held_out_labels).sum()
        for scores in (task.in_integers[-1], task.clear_scores)
    )
    return int(rounded - clear)


def other_splits():
    for name in ON_BFV:
        changes = Counter(gained(name, load_dataset(None, None, seed)) for seed in range(100))
        print(f"{name}, splits by the records that rounding gains: {dict(changes)}")


def awkward(scratch):
    """Made-up tables, with outliers, a rare class and the like. BFV is computed in integers."""
    for shape, seeds in (
        ((506, 13), 10),
        ((600, 200), 2),
        ((1200, 3), 4),
        ((5000, 3), 4),
        ((8000, 20), 1),
    ):
        gaps = []
        for kind, seed in product(AWKWARD, range(seeds)):
            data = load_dataset(write_awkward(scratch / "t.csv", kind, *shape, seed), None, 0)
            gaps += [100 * gained(name, data) / len(data.held_out) for name in ON_BFV]
        print(f"{len(gaps)} trainings on {shape}: {min(gaps):+.2f} to {max(gaps):+.2f} points")


def tenfold(scratch):
    boston = np.loadtxt(fetch("boston", "boston_housing.csv"), delimiter=",")
    tables = {
        "Boston": boston,
        "rows": np.tile(boston, (10, 1)),
        "columns": np.column_stack([np.tile(boston[:, :-1], 10), boston[:, -1]]),
    }
    costs, whole = {}, {}
    for name, table in tables.items():
        np.savetxt(scratch / f"{name}.csv", table, delimiter=",")
        options = ["--no-baseline", "--data", scratch / f"{name}.csv", "--dir", scratch / name]
        whole[name], _, output = fhecast("ml", "--json", *options)
        rows = rows_of(json.loads(output))
        costs[name] = rows[COSTS]
        if name != "Boston":
            worst = (costs[name] / costs["Boston"]).max().round(1).to_dict()
            gap = (rows.accuracy - rows.clear_accuracy).abs().max()
            print(
                f"Ten times the {name} (target: 10 at most): the command takes "
                f"{whole[name] / whole['Boston']:.1f} times as long; at worst {worst}; accuracy "
                f"within {100 * gap:.1f} points"
            )


PARTS = [targets, other_splits, awkward, tenfold]
