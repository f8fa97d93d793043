"""How quickly scripts are forecast, as whole commands."""

import os
from statistics import median

from benchmarks.shared import HERE, fhecast, timed
from fhecast.store.environments.conda import Environment

LONG = HERE / "long_script.py"
KINDS = ("few-slots", "full-ring", "deep", "bootstraps", "bfv", "gates")
MINUTE = 60


def small():
    command = ("predict", "--script", LONG, "--", "few-slots", 1)
    fhecast(*command)  # builds whatever is missing
    seconds = median(fhecast(*command).seconds for _ in range(5))
    print(f"A small script is forecast in {seconds:.2f} s (target: under 3 s)")


def long():
    """The real run is a few rounds, from which the rounds that take a minute are worked out."""
    openfhe = Environment("openfhe")
    variables = os.environ | openfhe.variables() | {"OMP_NUM_THREADS": "1"}
    for kind in KINDS:
        few = 1 if kind == "bootstraps" else 8
        trial = timed(openfhe.python, LONG, kind, few, env=variables)
        each = float(trial.output)
        setup = trial.seconds - few * each
        rounds = max(round((MINUTE - setup) / each), 1)
        real = setup + rounds * each
        quick = fhecast("predict", "--script", LONG, "--", kind, rounds).seconds
        print(
            f"{kind}: {rounds} rounds take {real:.0f} s, and their forecast {quick:.1f} s, "
            f"{real / quick:.0f} times less (target: 20)"
        )


PARTS = [small, long]
