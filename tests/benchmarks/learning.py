"""Prints the manual's figures for private machine learning, beside their targets.

.envs/workflow/bin/python tests/benchmarks/learning.py [RUN_FOLDER]
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from fhecast.assets import outside
from fhecast.assets.datasets import load_dataset
from fhecast.assets.paths import Workspace
from fhecast.circuit.learning.experiments import EXPERIMENTS
from fhecast.results.learning_tables import experiment_row, latest_experiments
from fhecast.results.runs import Run
from fhecast.studies.ml.task import Task

COSTS = ["work", "peak_bytes", "ciphertext_bytes", "client_message_bytes"]


def rows_of(run):
    rows = pd.DataFrame(map(experiment_row, latest_experiments(run))).set_index("experiment")
    rows = rows[~rows.study_settings]
    return rows.assign(
        work=rows.preparation_seconds + rows.training_seconds + rows.inference_seconds,
        peak_bytes=[max(phase["peak_bytes"] for phase in phases) for phases in rows.phases],
    )


def targets(rows):
    shown = ["accuracy", "clear_accuracy", "expansion", "speedup", "refresh_rounds"]
    print(rows[shown].round(3).to_string())
    print("Targets: accuracy within 1 point, expansion 50 at most, speed-up 20 at least")


def other_splits():
    """BFV is exact, so its rounding can be studied in the clear."""
    for name in ("means-bfv-encrypted", "logistic-bfv-encrypted"):
        changes = Counter()
        for seed in range(100):
            task = Task(EXPERIMENTS[name], load_dataset(None, None, seed), 8)
            right = [
                ((scores > 0) == task.dataset.held_out_labels).sum()
                for scores in (task.in_integers[-1], task.clear_scores)
            ]
            changes[int(right[0] - right[1])] += 1
        print(f"{name}, splits by the records that rounding gains: {dict(changes)}")


def tenfold(folder):
    boston = np.loadtxt(
        outside.fetch("boston", "boston_housing.csv", Workspace.find().cache), delimiter=","
    )
    tables = {
        "Boston": boston,
        "rows": np.tile(boston, (10, 1)),
        "columns": np.column_stack([np.tile(boston[:, :-1], 10), boston[:, -1]]),
    }
    costs, whole = {}, {}
    for name, table in tables.items():
        np.savetxt(folder / f"{name}.csv", table, delimiter=",")
        options = ["--no-baseline", "--data", folder / f"{name}.csv", "--dir", folder / name]
        started = time.monotonic()
        command = [sys.executable, "-m", "fhecast.cli", "ml", *options]
        subprocess.run(command, check=True, capture_output=True)
        whole[name] = time.monotonic() - started
        rows = rows_of(Run.load(folder / name / "data/runs/ml"))
        costs[name] = rows[COSTS]
        if name != "Boston":
            worst = (costs[name] / costs["Boston"]).max().round(1).to_dict()
            gap = (rows.accuracy - rows.clear_accuracy).abs().max()
            print(
                f"Ten times the {name} (target: 10 at most): the command takes "
                f"{whole[name] / whole['Boston']:.1f} times as long; at worst {worst}; accuracy "
                f"within {100 * gap:.1f} points"
            )


if __name__ == "__main__":
    targets(rows_of(Run.load(*sys.argv[1:2])))
    other_splits()
    with tempfile.TemporaryDirectory() as scratch:
        tenfold(Path(scratch))
