"""What a script really does at full size, in a plain run without fhecast."""

import hashlib
import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fhecast.store.environments.conda import Environment

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fhecast" / "truths"
# On CKKS, as shares of a result's largest value. The first is a kernel's default tolerance.
RIGHT_WITHIN, WRONG_BEYOND = 1e-4, 1e-2
_LEAST_MAGNITUDE = 1e-3


class Truth(NamedTuple):
    outcome: str  # right, imprecise, wrong, throws or aborts
    bits: float | None = None  # on CKKS, of the largest error that encryption adds
    reason: str = ""
    line: int | None = None  # that throws

    @property
    def fails(self):
        return self.outcome in ("wrong", "throws", "aborts")


def judge(case, output):
    """Of a run that ended well, by what it printed."""
    printed = re.findall(r"^result \[(.*)\]$", output, re.MULTILINE)
    results = [np.array(line.split(","), float) for line in printed]
    pairs = [(got, *rows.astype(float)) for got, rows in zip(results, case.answers, strict=True)]
    if case.scheme != "CKKS":
        return Truth("right" if all((got == meant).all() for got, meant, _ in pairs) else "wrong")
    share = np.max(
        [abs(got - meant).max() / max(*abs(meant), _LEAST_MAGNITUDE) for got, meant, _ in pairs]
    )
    outcome = (
        "right" if share <= RIGHT_WITHIN else "imprecise" if share <= WRONG_BEYOND else "wrong"
    )
    error = max(abs(got - clear).max() for got, _, clear in pairs)
    return Truth(outcome, -float(np.log2(error)), f"off by {share:.1e} of its largest value")


def truth_of(case, cache=CACHE):
    environment = Environment("openfhe")
    kept = cache / environment.identity / f"{hashlib.sha256(case.text.encode()).hexdigest()}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
            whole = Path(scratch) / kept.name
            whole.write_text(json.dumps(_run(case.write(Path(scratch)), environment)))
            whole.replace(kept)
    status, output, errors = json.loads(kept.read_text())
    if status == 0:
        return judge(case, output)
    reason = errors.strip().rpartition("\n")[2]
    if status < 0:
        return Truth("aborts", reason=reason or f"signal {-status}")
    return Truth("throws", None, reason, int(re.findall(r'\.py", line (\d+)', errors)[-1]))


def _run(script, environment):
    variables = os.environ | environment.variables() | {"OMP_NUM_THREADS": "1"}
    command = [environment.python, script]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    if done.returncode in (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT):
        raise RuntimeError(f"{script.name} was stopped from outside, so its outcome is unknown.")
    return done.returncode, done.stdout, done.stderr
