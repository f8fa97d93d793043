"""The benchmarks' entry point and plumbing. Nothing here is timed."""

import subprocess
import sys

import pytest

from benchmarks.__main__ import BENCHMARKS, parts_of, run_part
from benchmarks.shared import HERE, paired_ratios, timed


def benchmark(*arguments):
    return subprocess.run([sys.executable, HERE, *arguments], capture_output=True, text=True)


def test_every_benchmark_is_listed_and_imports():
    with_parts = {path.stem for path in HERE.glob("*.py") if "\nPARTS = " in path.read_text()}
    assert {line.split()[0] for line in benchmark().stdout.splitlines()} == with_parts
    assert all(map(parts_of, BENCHMARKS))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "hint"), [("vipp", "accuracy"), ("vip:small", "small_sizes")])
def test_a_misspelt_name_is_refused_before_anything_runs(name, hint):
    done = benchmark("vip", name)
    assert (done.returncode, done.stdout, hint in done.stderr) == (2, "", True)


def test_pairs_alternate_so_that_a_steady_drift_cancels():
    clock = iter([1, 2, 3, 4])
    assert paired_ratios(lambda: 10 * next(clock), lambda: next(clock), 2) == [10 / 2, 40 / 3]


def test_a_failed_command_gives_its_error_and_no_time():
    with pytest.raises(SystemExit, match=r"(?s)ZeroDivisionError.*failed"):
        timed(sys.executable, "-c", "1 / 0")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["targets:executor", "targets:speed"])
def test_the_parts_that_reach_into_the_library_run(name, capsys):
    run_part(parts_of(name)[name], {"pairs_by_hand": 2})
    assert capsys.readouterr().out
