"""Batches, the order of visits, resuming and bursts, with jobs whose visits take no time."""

import random
from itertools import pairwise
from types import SimpleNamespace

import pytest

from fhecast.papers.ml.scheduled import Study
from fhecast.pipeline import measuring
from fhecast.pipeline.planning.batches import deal, order_of_visits
from fhecast.pipeline.planning.planner import plan_run
from fhecast.pipeline.planning.schedule import Group, Schedule, Slot
from fhecast.pipeline.running.spares import drop_spares
from fhecast.pipeline.snakefile.handlers import conclude
from fhecast.profiler.runner import Measuring
from fhecast.profiler.sampler import new_case
from fhecast.store.disk.paths import Workspace
from fhecast.store.readings import Sample, Visit
from fhecast.store.runs import Run

PRESET = """
repeats: 3
settle_seconds: {}
sweeps:
  - {{programs: [primitives/add], log_n: 10, depth: [2, 3, 4, 5]}}
"""


@pytest.fixture(autouse=True)
def default_time_for_bursts(monkeypatch):
    monkeypatch.delenv("FHECAST_SETTLE_SECONDS")


def dealt(seconds, **settings):
    """Every other job has primitives."""
    schedule = Schedule(preset="", overrides={}, primitives_only=False, **settings)
    groups = []
    for n, each in enumerate(seconds):
        schedule.jobs[str(n)] = Slot(environment=None, has_primitives=n % 2 == 0)
        groups.append(Group(jobs=[str(n)], visits=3, forecast_seconds=each, forecast_bytes=n))
    deal(schedule, groups, None)
    assert sorted(job for group in schedule.groups for job in group.jobs) == sorted(schedule.jobs)
    return schedule


def test_a_long_run_is_dealt_into_even_batches_that_mix_primitives_and_programs():
    assert len(dealt([6] * 80).batches) == 1
    schedule = dealt([*range(10, 110), 30_000])
    *usual, longest = schedule.batches.values()
    assert [group.jobs for group in longest] == [["100"]]
    for groups in usual:
        assert 600 < sum(group.seconds_left for group in groups) < 1260
        assert sum(schedule.jobs[g.jobs[0]].has_primitives for g in groups) in range(8, 13)
    assert sum(map(schedule.allowance, schedule.batches)) == pytest.approx(3595)


def test_a_batch_fits_a_partitions_time():
    steps = dealt([60] * 40, most_minutes=30).steps
    assert [slot.forecast_seconds for slot in steps.values()] == pytest.approx([660] * 4)


def test_a_jobs_visits_lie_far_apart_among_the_others():
    order = order_of_visits([3] * 80 + [1] * 30, random.Random(0))
    moments = [[order.index((job, visit)) for visit in range(3)] for job in range(80)]
    assert min(b - a for each in moments for a, b in pairwise(each)) > 30
    first, second = ([job for job, visit in order if visit == n and job < 80] for n in (0, 1))
    assert sorted(first) == sorted(second) not in (first, second)
    assert first != second
    assert {order.index((job, 0)) // 90 for job in range(80, 110)} == {0, 1, 2}


@pytest.fixture
def machine(monkeypatch, tmp_path, workspace):
    """A visit takes a second, and gives one sample at the `pace` for its job's depth and number."""
    state = SimpleNamespace(visits=[], now=0, pace=lambda depth, number: 1)

    def take_visit(self, patience):
        result, depth = self.result, self.job.parameters.depth
        number = len(result.visits)
        pace = state.pace(depth, number)
        state.visits.append((depth, number))
        state.now += 1
        result.library = {"build": "one"}
        result.cases = result.cases or list(map(new_case, self.job.programs))
        result.visits.append(Visit(at=0, preparation_seconds=0.9))
        times = {"seconds": pace / 100, "cpu_seconds": 1, "probe_seconds": pace}
        sample = Sample(purpose="time", round=number, visit=number, at=0, calls=1, **times)
        result.cases[0].samples.append(sample)

    def plan(settle_seconds=0):
        (tmp_path / "mine.yaml").write_text(PRESET.format(settle_seconds))
        wanted = Schedule(preset=str(tmp_path / "mine.yaml"), overrides={}, primitives_only=False)
        return plan_run(Workspace.find(), "mine", wanted, Study.of)

    def run(settle_seconds=0):
        planned = plan(settle_seconds)
        planned.store()
        drop_spares(planned.folder)
        measuring.measure_batch(planned.schedule, planned.folder, "batch-1")
        conclude(planned)
        return {job.parameter_set.depth: job for job in Run.load(planned.folder).jobs}

    workspace.mkdir(exist_ok=True)
    monkeypatch.chdir(workspace)
    monkeypatch.setattr(Measuring, "take_visit", take_visit)
    monkeypatch.setattr(measuring, "time", SimpleNamespace(monotonic=lambda: state.now))
    monkeypatch.setattr(measuring, "_require_environment", lambda slot: None)
    state.plan, state.run = plan, run
    return state


def stop_after(machine, visits):
    def pace(depth, number):
        if len(machine.visits) == visits:
            raise KeyboardInterrupt
        return 1

    machine.pace = pace
    with pytest.raises(KeyboardInterrupt):
        machine.run()
    machine.pace = lambda depth, number: 1


@pytest.mark.parametrize("most_bytes", [0, 10**12])
def test_a_stopped_run_goes_on_from_its_visits(machine, workspace, capfd, monkeypatch, most_bytes):
    monkeypatch.setattr(measuring, "_MOST_BYTES_WITH_PLANS", most_bytes)
    stop_after(machine, 5)
    assert not Run.load(workspace / "data/runs/mine").jobs
    machine.plan().announce()
    assert "with 4 left to measure in 7 visits" in capfd.readouterr().err
    jobs = machine.run()
    assert sorted(machine.visits) == [(depth, n) for depth in (2, 3, 4, 5) for n in range(3)]
    assert all([s.visit for s in job.cases[0].samples] == [0, 1, 2] for job in jobs.values())
    assert "[7/7]" in capfd.readouterr().err.splitlines()[-1]
    assert not list(workspace.glob(".fhecast-private/visits/mine/*"))
    log = workspace / f".fhecast-private/logs/mine/{jobs[2].name}.log"
    assert log.read_text().count("depth 2") >= 3


def test_a_job_that_ends_its_step_comes_last_in_a_clusters_second_try(machine):
    def pace(depth, number):
        if depth == 3:
            raise KeyboardInterrupt
        return 1

    machine.pace, planned = pace, machine.plan()
    planned.store()
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            measuring.measure_batch(planned.schedule, planned.folder, "batch-1")
    assert [job.parameter_set.depth for job in Run.load(planned.folder).jobs] == [2, 4, 5]
    assert len(machine.visits) == 9


def test_damaged_visits_and_those_of_a_deleted_run_are_taken_anew(machine, workspace):
    stop_after(machine, 5)
    for file in workspace.glob(".fhecast-private/visits/mine/*"):
        file.write_text("{")
    assert [group.taken for group in machine.plan().schedule.groups] == [0] * 4
    stop_after(machine, 10)
    (workspace / "data/runs/mine").rename(workspace / "gone")
    machine.run()
    assert len(machine.visits) == 10 + 12


def test_a_job_that_lay_wholly_in_a_burst_is_known_by_the_others(machine, capfd):
    machine.pace = lambda depth, number: 1.5 if depth == 3 else 1
    jobs = machine.run(settle_seconds=1.5)
    assert machine.visits[12:] == [(3, 3)]
    assert {depth for depth, job in jobs.items() if not job.settled} == {3}
    assert "The machine never settled for 1 job" in capfd.readouterr().err


def test_finished_jobs_show_a_later_step_the_quiet_machine(machine, workspace, monkeypatch):
    monkeypatch.setitem(globals(), "PRESET", PRESET.replace("repeats: 3", "repeats: 1"))
    name = machine.run()[3].name
    (workspace / f"data/runs/mine/results/{name}.json").unlink()
    machine.pace = lambda depth, number: 1.5
    assert machine.run()[3].settled is False


def test_an_extra_visit_outvotes_a_burst_and_drops_no_sample(machine, capfd):
    machine.pace = lambda depth, number: 1.5 if depth == 3 and number < 3 else 1
    jobs = machine.run(settle_seconds=60)
    assert machine.visits[12:] == [(3, 3)]
    assert (len(jobs[3].cases[0].samples), jobs[3].settled) == (4, True)
    assert "never settled" not in capfd.readouterr().err


def test_a_job_that_cannot_be_planned_again_fails_alone(machine, monkeypatch):
    planned = Schedule.job

    def job(self, name, *site):
        self.jobs[name].point += 10 * ("_d3_" in name)
        return planned(self, name, *site)

    monkeypatch.setattr(Schedule, "job", job)
    assert [job.status for job in machine.run().values()] == ["ok", "failed", "ok", "ok"]
