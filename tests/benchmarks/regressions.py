"""This checkout's speed against a git revision's, side by side and through the command line."""

import compileall
import json
import os
import shutil
import sys
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.shared import CHECKOUT, HERE, git, paired_ratios, timed, unpack
from fhecast.store.environments.conda import all_environments

MOST_RATIO = 1.1
FORECASTS = {
    "a small kernel": ["micro/matmul"],
    "a large kernel": ["workloads/resnet20"],
    "a T2 program on gates": ["t2/crc8", "--backend", "openfhe-gates"],
}


class Version:
    """A copy of the project, which runs in this environment and keeps its results to itself."""

    def __init__(self, root):
        self._root, self._folder = root, root.with_name(f"{root.name}-results")
        self._folder.mkdir()
        # As the launcher does.
        for code in ("workflow/fhecast", "kernels/_fhecast_workloads"):
            compileall.compile_dir(root / code, quiet=2)

    def command(self, arguments, variables):
        own = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self._root / "workflow"),
            "FHECAST_DIR": str(self._folder),
        }
        command = (sys.executable, "-P", "-m", "fhecast.cli", *arguments)
        return timed(*command, cwd=self._folder, env=os.environ | variables | own)


def versions(scratch, revision):
    """The checkout is copied too, with its edits, so that both lie on one file system."""
    unpack(revision, scratch / "old")
    listed = git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in os.fsdecode(listed).split("\0"):
        if (CHECKOUT / name).is_file():
            (scratch / "new" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, scratch / "new" / name)
    return Version(scratch / "new"), Version(scratch / "old")


def our_libraries():
    """Another revision would build its own. Both get these, since hashing them takes time."""
    environments = all_environments()
    for environment in environments:
        environment.build(print)
    return {environment.variable: str(environment.python) for environment in environments}


def compare(what, both, pairs, arguments, variables, seconds=lambda done: done.seconds):
    def sample(version):
        return seconds(version.command(arguments, variables))

    new, old = (partial(sample, version) for version in both)
    # The first fills the caches.
    new(), old()
    ratios = paired_ratios(new, old, pairs)
    verdict = "within" if median(ratios) <= MOST_RATIO else "OVER"
    print(
        f"{what}: {median(ratios):.2f} times the revision's time ({min(ratios):.2f} to "
        f"{max(ratios):.2f} in {pairs} pairs), {verdict} the target of {MOST_RATIO}"
    )


def predict(scratch, revision, pairs):
    both = versions(scratch, revision)
    for what, arguments in FORECASTS.items():
        compare(f"Forecasting {what}", both, pairs, ["predict", *arguments], {})
    script = [
        "predict",
        "--script",
        CHECKOUT / "tests/frontends/scripts/openfhe/examples/small_network.py",
    ]
    compare("Forecasting a script", both, pairs, script, our_libraries())


def executor(scratch, revision, pairs):
    """The time that `measure` reports, which leaves out starting up and making keys."""
    both, libraries = versions(scratch, revision), our_libraries()
    measure = ["measure", HERE / "many_steps.py", "--log-n", 10, "--events", "", "--json"]
    for backend in ("clear", "openfhe-ckks"):
        compare(
            f"Many cheap steps on {backend}",
            both,
            pairs,
            [*measure, "--backend", backend],
            libraries,
            lambda done: json.loads(done.output)["seconds"],
        )


def second_run(scratch, revision, pairs):
    both = versions(scratch, revision)
    compare("A second run", both, pairs, ["run", "--preset", "smoke"], our_libraries())


PARTS = [predict, executor, second_run]
