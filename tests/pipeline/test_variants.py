import numpy as np
import pytest
import yaml

import fhecast as fc
from fhecast.errors import InputError
from fhecast.model.admission import Limits, peak_bytes
from fhecast.papers.ml.scheduled import Study
from fhecast.pipeline.measuring import measure_batch
from fhecast.pipeline.planning.planner import plan_run
from fhecast.pipeline.planning.presets import load_preset
from fhecast.pipeline.planning.schedule import Schedule, receipt
from fhecast.pipeline.planning.sweep import plan_point
from fhecast.pipeline.running.spares import drop_spares
from fhecast.profiler.alternation import visit_in_alternation
from fhecast.store.calibrations import reference_calibration
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import Workspace
from fhecast.store.runs import Run

KERNELS = """
import numpy as np
import fhecast as fc

X = fc.Reals(lambda size: size, low=-1, high=1)

@fc.kernel(x=X, size=8, exact=np.exp)
def chebyshev(x, size):
    return fc.polynomial(x, np.exp, low=-1, high=1, degree=7)

@fc.kernel(x=X, size=8, exact=np.exp)
def squaring(x, size, steps=2):
    return (1 + x / 2**steps) ** 2**steps

@fc.kernel(x=X, size=8, exact=np.exp, tolerance=1e-18)
def hopeless(x, size):
    return 1 + x + x * x / 2

@fc.kernel(x=fc.Reals(8, values=np.linspace(0.1, 0.9, 8)), exact=np.exp)
def on_data(x):
    return 1 + x + x * x / 2

@fc.kernel(x=fc.Reals())
def power(x, n=2):
    return x**n
"""
BASELINE = "exp.py:chebyshev"


def squaring(*steps, **more):
    return {"program": "exp.py:squaring", "arguments": {"steps": list(steps)}, **more}


@pytest.fixture
def write(tmp_path):
    (tmp_path / "exp.py").write_text(KERNELS)

    def preset(*programs, top=None, **sweep):
        sweep = {"programs": [BASELINE, *programs], "baseline": BASELINE} | sweep
        document = {"repeats": 2, "visits": 1, "passes": [], "min_seconds": 0} | (top or {})
        document["sweeps"] = [{key: value for key, value in sweep.items() if value is not None}]
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(document))
        return tmp_path / "mine.yaml"

    return preset


def point(path):
    preset = load_preset(path)
    return plan_point(preset, preset.sweeps[0], preset.sweeps[0].points[0], Limits(2, 10**10))


def plan(path):
    wanted = Schedule(preset=str(path), overrides={}, primitives_only=False)
    return plan_run(Workspace.find(), "mine", wanted, Study.of)


def measure(path):
    planned = plan(path)
    planned.store()
    for step in planned.schedule.steps:
        measure_batch(planned.schedule, planned.folder, step)
        write_atomically(receipt(planned.folder, planned.schedule.attempt, step), "1")
    drop_spares(planned.folder)
    return Run.load(planned.folder)


def sittings(run):
    return {job.sitting for job in run.jobs if job.status == "ok"}


@pytest.mark.parametrize(
    ("programs", "baseline", "message"),
    [
        ([squaring(2)], "exp.py:hopeless", "not among .* name exp.py:chebyshev or exp.py:squaring"),
        ([squaring(2)], "exp.py:chebishev", "not among .* name exp.py:chebyshev or"),
        ([squaring(2, 3)], "exp.py:squaring", r"is ambiguous.*\(steps=2\) and .*\(steps=3\)"),
        (
            [squaring(2, 3)],
            {"program": "exp.py:squaring", "arguments": {"steps": 4}},
            r"not swept at those arguments.*\(steps=2\) and",
        ),
        (
            [squaring(2)],
            {"program": "exp.py:squaring", "arguments": {"step": 2}},
            "no argument 'step'. It takes steps",
        ),
        ([squaring(2, sizes=[8, 16])], BASELINE, "has size 16, and the baseline .* runs at 8"),
        ([squaring(2), "exp.py:squaring"], BASELINE, r"\(steps=2\) is listed twice"),
    ],
)
def test_a_baseline_must_be_one_of_the_variants(write, programs, baseline, message):
    with pytest.raises(InputError, match=message):
        load_preset(write(*programs, baseline=baseline))


def test_variants_are_compared_at_the_same_size_and_thread_count(write):
    baseline = {"program": "./exp.py:squaring", "arguments": {"steps": 3}}
    programs = [squaring(2, 3, sizes=[8, 16])]
    planned = point(write(programs=programs, baseline=baseline, threads=[1, 2]))
    groups = {}
    for variant, job in planned.compared:
        assert job.comparison == variant.comparison
        member = variant.size, variant.threads, variant.arguments["steps"], variant.is_baseline
        groups.setdefault(variant.comparison, []).append(member)
    expected = [[(s, t, 2, False), (s, t, 3, True)] for s in (8, 16) for t in (1, 2)]
    assert sorted(groups.values()) == expected


def test_each_variant_gets_what_tune_chooses_for_it_alone(write, tmp_path):
    path = write(squaring(2, 5), precision_bits=22)
    jobs = point(path).jobs
    assert len(jobs) == 3
    assert len({job.parameters.log_n for job in jobs}) > 1
    for job in jobs:
        (program,) = job.programs
        tuned = fc.tune(
            tmp_path / program.name,
            arguments=program.label.arguments,
            precision_bits=22,
            threads=1,
            machine="reference",
        )
        assert job.parameters.summary().items() <= tuned.parameters.items()
        assert job.parameters.security == 128
    forecast = point(write(squaring(2, 5), precision_bits=22, measure=False)).unmeasured
    assert [job.parameters for job in forecast] == [job.parameters for job in jobs]


def test_variants_that_fill_their_slots_have_the_baselines(write):
    power = {"program": "exp.py:power", "arguments": {"n": [2, 256]}}
    baseline = {"program": "exp.py:power", "arguments": {"n": 2}}
    small, large = (
        job.parameters for job in point(write(programs=[power], baseline=baseline)).jobs
    )
    assert small.log_n < large.log_n
    assert small.slots == large.slots == 2**small.log_n // 2


def test_what_the_preset_fixes_stays(write):
    jobs = point(write(squaring(2), log_n=15, security=192, parameters={"scale_bits": 45})).jobs
    chosen = {(j.parameters.log_n, j.parameters.security, j.parameters.scale_bits) for j in jobs}
    assert (len(jobs), chosen) == (2, {(15, 192, 45)})


def test_a_sweep_without_a_baseline_is_tuned_only_if_it_asks_for_a_precision(write):
    usual = point(write(squaring(2), baseline=None)).jobs
    assert {(job.parameters.scale_bits, job.comparison) for job in usual} == {(48, None)}
    tuned = point(write(squaring(2), baseline=None, precision_bits=12)).jobs
    assert all(job.parameters.scale_bits < 40 and not job.comparison for job in tuned)


def test_a_variant_that_no_parameters_hold_is_on_record(write):
    manifest = plan(write("exp.py:hopeless")).manifest
    baseline, left_out = sorted(manifest.variants, key=lambda each: not each.is_baseline)
    assert [baseline.job] == manifest.jobs
    assert (left_out.program, left_out.job) == ("exp.py:hopeless", None)
    assert left_out.comparison == baseline.comparison
    assert "refused" in left_out.left_out


def test_a_calibration_changes_no_job(write, workspace):
    path = write(squaring(2, 5))
    before = plan(path)
    own = reference_calibration().model_copy(update={"machine": before.manifest.machine})
    own.fits = [fit for fit in own.fits if fit.threads == 2]
    own.save(workspace / "data/runs/other/calibration.json")
    assert plan(path).manifest.jobs == before.manifest.jobs


def test_a_comparison_is_one_step_that_asks_for_all_its_memory(write):
    sizes = list(map(peak_bytes, point(write(squaring(2, 3))).jobs))
    together = plan(write(squaring(2, 3)))
    (slot,) = together.schedule.steps.values()
    assert (slot.forecast_bytes, together.manifest.notes) == (sum(sizes), [])
    apart = plan(write(squaring(2, 3), top={"max_memory_gb": 1.1 * max(sizes) / 1e9}))
    (group,) = apart.schedule.groups
    assert (group.fits_together, group.forecast_bytes, group.visits) == (False, max(sizes), 2)
    assert "makes its keys anew for every round" in apart.manifest.notes[0]


def test_only_a_comparison_publishes_errors(write, workspace):
    def cases(**sweep):
        manifest = plan(write("exp.py:on_data", measure=False, **sweep)).manifest.publishable()
        return [case for job in manifest.unmeasured for case in job.cases]

    assert [case.approximation_error for case in cases(baseline=None)] == [None, None]
    generated, on_data = cases()
    assert 0 < generated.approximation_error < 1e-6
    assert on_data.approximation_error == round(np.exp(0.9) - 2.305, 2)
    assert not any(case.exact_answer or case.tolerance for case in (generated, on_data))


@pytest.mark.slow
def test_a_comparison_resumes_as_a_whole_and_loses_nothing(write, workspace, tmp_path):
    runs = workspace / "data/runs"
    first = measure(write(squaring(2), log_n=11))
    assert len(sittings(first) - {None}) == 1
    assert all(0 < j.cases[0].max_error < j.cases[0].approximation_error / 8 for j in first.jobs)
    assert not any(job.cases[0].answer for job in first.jobs)
    assert not plan(write(squaring(2), log_n=11)).schedule.steps

    path = write(squaring(2, 3), log_n=11)
    added = measure(path)
    assert (len(added.jobs), len(sittings(added) | sittings(first))) == (3, 2)
    assert Run.load(runs / "mine.1").jobs == first.jobs

    (tmp_path / "exp.py").write_text(KERNELS.replace("degree=7", "degree=5"))
    edited = measure(path)
    assert len(sittings(edited) | sittings(added)) == 2
    assert Run.load(runs / "mine.2").jobs == added.jobs
    assert not (runs / "mine.3").exists()

    # The baseline's earlier result is still in the folder, and is of another sitting.
    (tmp_path / "exp.py").write_text(KERNELS)
    assert plan(path).schedule.pending == added.manifest.jobs


@pytest.mark.slow
def test_a_stopped_comparison_goes_on_in_the_same_sitting(write, monkeypatch):
    path, visits = write(squaring(2), log_n=11, visits=2), []

    def visit(*arguments):
        visits.append(arguments)
        if len(visits) == 2:
            raise KeyboardInterrupt
        visit_in_alternation(*arguments)

    monkeypatch.setattr("fhecast.pipeline.measuring.visit_in_alternation", visit)
    with pytest.raises(KeyboardInterrupt):
        measure(path)
    run = measure(path)
    assert (len(visits), len(sittings(run) - {None})) == (3, 1)
    assert [[s.visit for s in job.cases[0].samples] for job in run.jobs] == [[0, 1]] * 2


@pytest.mark.slow
def test_a_lasting_fault_is_retried_alone(write, workspace):
    path = write(squaring(2), "exp.py:hopeless", log_n=11)
    first = measure(path)
    assert [job.status for job in first.jobs] == ["ok", "ok", "wrong"]
    again = measure(path)
    assert again.jobs[:2] == first.jobs[:2]
    assert again.jobs[2] != first.jobs[2]
    assert not (workspace / "data/runs/mine.1").exists()


@pytest.mark.slow
def test_progress_names_a_kernel_that_is_measured_alone(write, capfd):
    measure(write(programs=[squaring(3)], baseline=None, log_n=11))
    assert ": exp.py:squaring (steps=3): N = 2^11" in capfd.readouterr().err
