import math
from dataclasses import replace

import pytest

import fhecast as fc
from fhecast.api.staleness import why_stale
from fhecast.ir.usage import Context, Operation, Row, Usage
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.libraries.registry import BACKENDS, backend_named
from fhecast.model.features import features_of, seconds_of
from fhecast.model.fitting import Point, fit, fit_points
from fhecast.model.pricing import price
from fhecast.profiler.host import Host
from fhecast.store.calibration import CALIBRATION
from fhecast.store.calibrations import reference_calibration
from fhecast.store.disk.paths import Workspace
from fhecast.store.runs import Run

CKKS = "openfhe-ckks"
SHIPPED = reference_calibration()


def rotation(level, parameters):
    return features_of(SHIPPED, Operation("rotate", level), parameters, 1, 1)


def invented_seconds(level, parameters):
    counted = rotation(level, parameters)
    return 2e-9 * counted["ntt"] + 1e-9 * counted["conversion"] + 3e-9 * counted["limb_passes"]


def invented(watts=None, **fields):
    sets = [OpenFheCkks(n, depth, 8, digits=d) for n in (12, 13) for depth, d in ((5, 2), (14, 3))]
    points = [
        Point(Operation("rotate", level), p, 1, invented_seconds(level, p), watts)
        for p in sets
        for level in range(p.depth + 1)
    ]
    empty = reference_calibration().model_copy(update={"machine": Host().describe(), **fields})
    return fit_points(empty, points).calibration


def test_a_key_switch_counts_the_textbooks_transforms():
    """Six limbs in two digits over three special primes: 2 x 9 to raise, and 2 x 9 to come down."""
    parameters = OpenFheCkks(10, 5, 8)
    assert parameters.special_primes == 3
    assert rotation(5, parameters)["ntt"] == 36 * 1024 * 10


def test_a_fit_recovers_a_law_at_parameters_it_never_saw():
    unseen = OpenFheCkks(16, 23, 8, digits=4)
    forecast = seconds_of(invented(), Operation("rotate", 17), unseen, 1)
    assert forecast == pytest.approx(invented_seconds(17, unseen), rel=1e-4)


def test_the_additive_model_prices_everything_at_the_top():
    parameters = OpenFheCkks(13, 5, 8)
    usage = Usage.of(Context(CKKS, parameters), {Operation("rotate", 1): 3})
    aware, additive = (price([invented()], usage, 1, m) for m in ("level-aware", "additive"))
    assert aware.seconds == pytest.approx(3 * invented_seconds(1, parameters), rel=1e-4)
    assert additive.seconds == pytest.approx(3 * invented_seconds(5, parameters), rel=1e-4)


def test_leaving_the_calibrated_range_is_noticed_and_widens_the_interval():
    def priced(log_n, level):
        context = Context(CKKS, OpenFheCkks(log_n, 20, 8))
        return price([invented()], Usage.of(context, {Operation("rotate", level): 1}), 1)

    inside, large, deep = priced(13, 5), priced(16, 5), priced(13, 20)
    assert (inside.notes, inside.extrapolated, large.extrapolated) == ([], False, True)
    assert "N = 2^16 lies outside the calibrated range (2^12 to 2^13)" in large.notes[0]
    assert "Levels above 14" in deep.notes[0]
    assert large.high / large.seconds > inside.high / inside.seconds


def test_a_notes_share_is_of_the_whole_program_whatever_its_contexts():
    def priced(*sets):
        rows = [
            Row(Context(CKKS, OpenFheCkks(n, 5, s)), Operation("rotate", 5), 1) for n, s in sets
        ]
        return price([invented()], replace(Usage.of(rows[0].context, {}), rows=tuple(rows)), 1)

    whole = priced((14, 8), (14, 16), (13, 8))
    share = 1 - priced((13, 8)).seconds / whole.seconds
    assert whole.notes == [
        "N = 2^14 lies outside the calibrated range (2^12 to 2^13) for rotate: "
        f"{share:.0%} of the time."
    ]
    assert whole.extrapolated


def test_programs_never_enter_the_fit():
    run = Run.load()
    jobs = [job.model_copy(deep=True) for job in run.jobs]
    for sample in (s for job in jobs for c in job.cases if c.kind == "program" for s in c.samples):
        sample.seconds *= 10
    fits = fit(run).calibration.fits
    assert fit(replace(run, jobs=jobs)).calibration.fits == fits
    for ours, shipped in zip(fits, reference_calibration().fits, strict=True):
        assert ours.coefficients == pytest.approx(shipped.coefficients, rel=1e-4)


def test_a_machine_with_a_meter_uses_its_own_power(workspace):
    invented(watts=33, run="mine").save(Workspace(workspace).run("mine") / CALIBRATION)
    forecast = fc.predict("primitives/rotate", log_n=13, depth=5)
    assert (forecast.calibration, forecast.energy_source) == ("mine", "measured")
    assert forecast.joules == pytest.approx(33 * forecast.seconds)
    with pytest.raises(fc.InputError, match="has not measured mult"):
        fc.predict("primitives/mult")


def test_another_machines_or_a_damaged_calibration_is_not_used(workspace):
    other = Host().describe().model_copy(update={"cpu": "Other"})
    invented(run="theirs", machine=other).save(workspace / "data/runs/theirs" / CALIBRATION)
    (workspace / "data/runs/cut").mkdir()
    (workspace / "data/runs/cut" / CALIBRATION).write_text("{")
    forecast = fc.predict("primitives/rotate")
    assert forecast.calibration == "reference"
    assert "is damaged" in forecast.notes[0]
    assert fc.predict("primitives/rotate", machine="theirs").machine == other.name


def test_a_calibration_of_the_build_in_use_beats_a_newer_one(workspace, openfhe):
    def forecast_after(run, build, measured):
        calibration = invented(run=run, library={"build": build}, measured=measured)
        calibration.save(workspace / "data/runs" / run / CALIBRATION)
        forecast = fc.predict("primitives/rotate")
        return forecast.calibration, any("another build" in note for note in forecast.notes)

    assert forecast_after("dev", "0123", "2") == ("dev", True)
    assert forecast_after("stock", openfhe.digest, "1") == ("stock", False)
    assert fit(Run.load()).calibration.library["build"]


def test_a_calibration_goes_stale_with_the_pace_or_the_library():
    calibration = invented(probe_seconds={1: 1.0}, drift=(0.9, 1.1))
    assert why_stale(calibration, calibration.library, 1, 1.2) is None
    assert "1.50 times as long" in why_stale(calibration, calibration.library, 1, 1.5)
    assert "the library is now 9" in why_stale(calibration, {"version": "9"}, 1, 1.0)


def test_measure_warns_of_a_stale_calibration(workspace):
    invented(probe_seconds={1: 1e-6}, run="old").save(workspace / "data/runs/old" / CALIBRATION)
    assert "'old' no longer fits" in fc.measure("primitives/add", log_n=10, repeats=1).notes[0]


def test_routines_cost_more_with_their_structure():
    def bootstrap(**options):
        return fc.predict("primitives/bootstrap", log_n=14, depth=4, **options).seconds

    assert bootstrap(slots=8) < bootstrap(slots=4096) < bootstrap(slots=8192)
    low, high = (
        fc.predict("primitives/chebyshev_series", log_n=14, depth=10, size=d) for d in (13, 247)
    )
    assert math.sqrt(247 / 13) < high.seconds / low.seconds < 247 / 13


@pytest.mark.parametrize(
    ("log_n", "slots", "budget", "keys"),
    # As OpenFHE 1.6.1 made them.
    [(10, 512, 3, 22), (10, 512, 2, 39), (12, 2048, 4, 34), (12, 2048, 3, 52), (13, 4096, 3, 46)],
)
def test_a_bootstraps_keys_are_counted(log_n, slots, budget, keys):
    parameters = OpenFheCkks(log_n, 3, slots, level_budget=(budget,) * 2)
    assert backend_named(CKKS).costs.bootstrap(parameters).keys == keys


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "options"),
    [("micro/matmul", {"depth": 10}), ("primitives/bootstrap", {"slots": 128})],
)
def test_peak_memory_is_forecast(program, options):
    measured = fc.measure(program, log_n=12, repeats=1, events="", **options)
    forecast = fc.predict(program, log_n=12, **options)
    assert forecast.peak_bytes == pytest.approx(measured.peak_bytes, rel=0.15)
    assert forecast.memory["key_bytes"] > measured.peak_bytes / 3


def test_an_unknown_operation_has_no_price_even_with_a_fit_of_its_name():
    parameters, unknown = OpenFheCkks(13, 5, 8), Operation("conjugate", 1)
    named = SHIPPED.by_operation["add", 1].model_copy(update={"op": unknown.op})
    with pytest.raises(fc.InputError, match="unknown operation 'conjugate'"):
        price([SHIPPED.with_fits([named])], Usage.of(Context(CKKS, parameters), {unknown: 1}), 1)
    with pytest.raises(fc.InputError, match="unknown operation 'conjugate'"):
        backend_named(CKKS).costs.work(unknown, parameters, 1)


def test_no_library_inherits_anothers_assumptions():
    parameters = OpenFheCkks(13, 5, 8, level_budget=(2, 2))
    with pytest.raises(fc.InputError, match="does not know the parts of bootstrap"):
        BACKENDS["tenseal-ckks"].costs.parts(Operation("bootstrap", 5), parameters)
    with pytest.raises(fc.InputError, match="No calibration of tenseal-ckks"):
        price([SHIPPED], Usage.of(Context("tenseal-ckks", parameters), {Operation("add"): 1}), 1)


def test_a_table_is_priced_by_phase_and_in_each_rows_context():
    small, large = (Context(CKKS, OpenFheCkks(log_n, 5, 8)) for log_n in (12, 13))
    step = Operation("rotate", 2)
    usage = Usage([Row(small, step, 2), Row(large, step, 1), Row(large, step, 7, "keygen")])
    each = [invented_seconds(2, context.parameters) for context in (small, large)]
    assert price([invented()], usage, 1).seconds == pytest.approx(2 * each[0] + each[1], rel=1e-4)
    keygen = price([invented()], usage, 1, phase="keygen")
    assert keygen.seconds == pytest.approx(7 * each[1], rel=1e-4)
