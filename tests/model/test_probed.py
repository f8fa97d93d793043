from dataclasses import replace

import pytest

import fhecast as fc
from fhecast.ir.usage import Context, Operation, Usage
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.model.features import ROUTINES, seconds_of
from fhecast.model.fitting import Point, fit
from fhecast.model.pricing import price
from fhecast.model.probed import probed
from fhecast.profiler.host import Host
from fhecast.store.calibration import CALIBRATION
from fhecast.store.calibrations import reference_calibration
from fhecast.store.runs import Run

KNOWN = reference_calibration()
SMALL, LARGE = OpenFheCkks(13, 10, 1024), OpenFheCkks(16, 20, 1024)


def slower(factors, **fields):
    """Probed on a machine whose operations take so many times as long."""
    own = KNOWN.with_fits([]).model_copy(update=fields)
    points = [
        Point(at, SMALL, 1, factor * seconds_of(KNOWN, at, SMALL, 1), None)
        for op, factor in factors.items()
        for at in (
            [Operation(op, 10, degree=13)]
            if op in ROUTINES
            else [Operation(op, 10), Operation(op, 2)]
        )
    ]
    return probed(KNOWN, own, points)


def priced(calibration, operation):
    return price([calibration], Usage.of(Context(KNOWN.backend, LARGE), {operation: 1}), 1)


def test_operations_that_were_not_probed_go_by_like_ones():
    calibration = slower({"rotate": 2, "mult": 2, "add": 0.5})
    for op, factor in {"rotate": 2, "square": 2, "add": 0.5, "negate": 0.5}.items():
        before, after = (priced(each, Operation(op, 15)) for each in (KNOWN, calibration))
        assert after.seconds == pytest.approx(factor * before.seconds)
        assert after.high / after.low > before.high / before.low
    assert calibration.thread_counts == [1]


def test_a_routine_is_scaled_once_and_is_less_sure_on_another_release():
    series, factors = Operation("chebyshev_series", 15, degree=27), {"mult": 3, "add": 3}
    same = priced(slower(factors), series)
    other = priced(slower(factors, library={"version": "1.2.3.0"}), series)
    assert same.seconds == pytest.approx(3 * priced(KNOWN, series).seconds)
    assert other.high > same.high


@pytest.mark.parametrize(("version", "factor"), [("1.2.3.0", 1.5), (None, (3 * 1.5) ** 0.5)])
def test_a_timed_routine_has_a_factor_of_its_own(version, factor):
    fields = {"library": {"version": version}} if version else {}
    calibration = slower({"mult": 3, "add": 3, "chebyshev_series": 1.5}, **fields)
    series = Operation("chebyshev_series", 15, degree=27)
    assert priced(calibration, series).seconds == pytest.approx(
        factor * priced(KNOWN, series).seconds
    )


def test_a_probe_is_suggested_then_labelled_then_beaten(workspace):
    def forecast(program="primitives/rotate", **options):
        made = fc.predict(program, **options)
        assert made.to_dict()["probed"] is (made.calibration == "probe")
        return made.calibration, " ".join(made.notes)

    here = {"machine": Host().describe()}
    assert "--preset probe" in forecast()[1]
    probe = slower({"rotate": 2}, run="probe", measured="2", **here)
    probe.save(workspace / "data/runs/probe" / CALIBRATION)
    assert forecast()[0] == "probe"
    assert "is probed" in forecast()[1]
    assert "is probed" in forecast(machine=probe)[1]
    assert "loaded the machine" not in forecast()[1]
    busy = probe.model_copy(update={"disturbed": True})
    assert "loaded the machine" in forecast(machine=busy)[1]
    name, notes = forecast("t2/matmul", backend="tenseal-bfv")
    assert name == "reference"
    assert "no calibration of tenseal-bfv" in notes
    assert "--preset probe" not in notes

    on_two = KNOWN.with_fits([fit for fit in KNOWN.fits if fit.threads == 2])
    full = on_two.model_copy(update={"run": "full", "measured": "1", **here})
    full.save(workspace / "data/runs/full" / CALIBRATION)
    assert forecast()[0] == "full"
    assert "is probed" not in forecast()[1]


def test_a_disturbed_calibration_gives_way_to_a_sound_older_one(workspace):
    def store(run, measured, **fields):
        fields |= {"run": run, "measured": measured, "machine": Host().describe()}
        KNOWN.model_copy(update=fields).save(workspace / "data/runs" / run / CALIBRATION)

    def forecast(**options):
        made = fc.predict("primitives/rotate", **options)
        return made.calibration, " ".join(made.notes)

    store("busy", "2", disturbed=True)
    assert forecast()[0] == "busy"
    assert "may be far too long" in forecast()[1]
    store("idle", "1")
    assert forecast()[0] == "idle"
    assert "'busy' was passed over" in forecast()[1]
    assert forecast(machine="busy")[0] == "busy"


@pytest.mark.slow
def test_a_probes_run_is_fitted_by_scaling():
    run = Run.load()
    jobs = [job for job in run.encrypted_jobs if job.parameters["log_n"] == 13]
    short = replace(run, jobs=jobs, manifest=run.manifest.model_copy(update={"is_probe": True}))
    calibration = fit(short).calibration
    assert calibration.probed_from == KNOWN.machine.name
    assert not calibration.disturbed
    busy = [jobs[0].model_copy(update={"others_cpu_share": 0.5}), *jobs[1:]]
    assert fit(replace(short, jobs=busy)).calibration.disturbed
    assert calibration.by_operation.keys() == KNOWN.by_operation.keys()
    assert not fit(replace(run, jobs=jobs)).calibration.disturbed
    unsettled = [job.model_copy(deep=True) for job in jobs]
    for sample in (each for job in unsettled for case in job.cases for each in case.samples):
        sample.in_burst = True
    assert fit(replace(run, jobs=unsettled)).calibration.disturbed
