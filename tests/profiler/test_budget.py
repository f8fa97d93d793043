import pytest

import fhecast as fc
from fhecast.errors import InputError
from fhecast.model.measuring_time import forecast_costs
from fhecast.profiler import executables
from fhecast.profiler.budget import Costs, by_default, within_budget
from fhecast.profiler.commands import Command
from fhecast.profiler.job import PASSES, Job, Sampling
from fhecast.profiler.runner import run_job
from fhecast.store.disk.paths import Workspace
from support.programs import OPENFHE, built_in, small_job


def costs(keys, run):
    return Costs(keys, run, {"counters": 3 * run, "energy": run})


@pytest.mark.parametrize(
    ("keys", "run", "repeats", "rounds", "visits", "left_out"),
    [
        (1, 0.1, None, 5, 3, set()),
        (2, 25, None, 3, 3, {"counters"}),
        (20, 240, None, 1, 1, {"counters", "energy"}),
        (200, 0.8, None, 5, 1, set()),
        (20, 240, 2, 2, 2, {"counters", "energy"}),
    ],
)
def test_a_long_program_or_costly_keys_get_less(keys, run, repeats, rounds, visits, left_out):
    taken = within_budget(by_default(repeats, None), costs(keys, run))
    assert (taken.repeats, taken.planned_visits) == (rounds, visits)
    assert set(PASSES) - set(taken.passes) == left_out


def test_without_a_budget_nothing_is_cut():
    assert within_budget(Sampling(), costs(20, 240)) == Sampling()


def test_a_workload_of_minutes_is_forecast_to_run_once(tmp_path):
    job = Job(OPENFHE, [built_in("workloads/logreg", log_n=15)], 1, by_default(None, None))
    forecast = forecast_costs(job, Workspace(tmp_path), "")
    taken = within_budget(job.sampling, forecast)
    assert (taken.repeats, "counters" in taken.passes) == (1, False)
    assert 60 < forecast.round < forecast.total(taken) < 1.5 * forecast.round


def test_the_first_run_corrects_the_plan():
    job = small_job(repeats=5, visits=3, min_seconds=0.2, budget=0.001, stacks=("primitives/mult",))
    result = run_job(job)
    (case,), (note,) = result.cases, result.notes
    assert (len(case.samples), len(result.visits), case.stacks, case.correct) == (1, 1, {}, True)
    assert "4 of 5 rounds, 2 of 3 visits, call stacks" in note
    assert "give `--budget " in note


def test_a_very_long_command_runs_once(tmp_path, monkeypatch):
    monkeypatch.setattr(executables, "VERY_LONG_SECONDS", 0)
    command = Command(["/bin/sh", "-c", f"echo run >> {tmp_path}/runs"])
    sampling = by_default(None, 1e-6, stacks=("sh",))
    result, _ = executables.run_executable(command, None, 1, sampling, None, None, print)
    assert (tmp_path / "runs").read_text() == "run\n"
    assert len(result.cases[0].samples) == 1
    assert "4 of 5 rounds" in result.notes[0]


def test_a_bad_budget_or_time_to_settle_is_refused(monkeypatch):
    with pytest.raises(InputError, match="budget= is 0"):
        fc.measure("primitives/add", budget=0)
    monkeypatch.setenv("FHECAST_SETTLE_SECONDS", "soon")
    with pytest.raises(InputError, match="FHECAST_SETTLE_SECONDS is 'soon'"):
        by_default(None, None)
    monkeypatch.delenv("FHECAST_SETTLE_SECONDS")
    assert by_default(None, 300).settle_seconds == 30


def test_lines_have_no_times_where_the_budget_leaves_out_the_breakdown(openfhe, workspace):
    @fc.kernel(x=fc.Reals(8))
    def square(x):
        return x * x

    measured = fc.measure(square, log_n=10, budget=1e-6)
    assert any("the breakdown by operation" in note for note in measured.notes)
    assert measured.lines == []
