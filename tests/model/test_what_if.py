"""Work in a forecast, its unit costs, and --speedup."""

import json
import math

import pytest

import fhecast as fc
from fhecast.errors import InputError
from fhecast.ir.usage import Context, Operation, Row
from fhecast.ir.work import OPERAND, LimbWork
from fhecast.ir.work_kinds import KINDS
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.model import unit_costs
from fhecast.model.fitting import Point
from fhecast.model.work import total_work
from fhecast.store.calibrations import reference_calibration
from support.programs import OPENFHE, fhecast, write_script

POINT = {"log_n": 14, "depth": 5, "slots": 8, "machine": "reference"}
LIMB = 8 << 14


def rotation(**options):
    return fc.predict("primitives/rotate", **POINT | options)


def test_a_rotation_has_the_textbooks_transforms_and_reads_one_key():
    """Six limbs in two digits over three special primes."""
    forecast = rotation()
    assert LimbWork._fields == KINDS == tuple(forecast.work)
    assert forecast.work["ntt"] == (2 + 2) * (6 + 3)
    assert forecast.bytes_read == {"keys": 36 * LIMB, "ciphertexts": 12 * LIMB, "plaintexts": 0}
    assert max(forecast.work_seconds, key=forecast.work_seconds.get) == "ntt"
    assert (forecast.what_if, forecast.work_unavailable) == (None, None)


@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("primitives/bootstrap", {"log_n": 12}),
        ("table3/matmul", {"log_n": 14, "threads": 4, "machine": "ryzen-9-7950x"}),
        ("table3/matmul", {"log_n": 16, "model": "additive", "machine": "ryzen-9-7950x"}),
        ("primitives/mult", {"backend": "openfhe-bfv"}),
        ("primitives/mult", {"backend": "openfhe-bgv", "threads": 2}),
    ],
)
def test_the_kinds_add_up_to_the_time_and_a_speed_up_divides_its_own(program, options):
    options = {"machine": "reference"} | options
    usual = fc.predict(program, **options)
    changed = fc.predict(program, speedup={"ntt": 10, "multiply": 0.5}, **options)
    kinds = usual.work_seconds
    assert all(kinds[kind] > 0 for kind in ("ntt", "multiply", "add", "conversion", "other"))
    assert sum(kinds.values()) == pytest.approx(usual.seconds)
    due = kinds | {"ntt": kinds["ntt"] / 10, "multiply": kinds["multiply"] * 2}
    assert changed.work_seconds == pytest.approx(due)
    assert changed.seconds == pytest.approx(sum(due.values()))
    assert sum(row["seconds"] for row in changed.breakdown) == pytest.approx(changed.seconds)
    assert changed.what_if["limited_by"] == max(due, key=due.get)
    assert changed.what_if["gain"] == pytest.approx(usual.seconds / changed.seconds)
    assert changed.seconds_high / changed.seconds > usual.seconds_high / usual.seconds
    assert (changed.work, changed.setup_seconds) == (usual.work, usual.setup_seconds)
    assert (changed.joules, changed.energy_source) == (None, "unavailable")


def test_a_factor_of_one_changes_neither_the_time_nor_its_interval():
    usual, same = rotation(), rotation(speedup={"ntt": 1})
    for name in ("seconds", "seconds_low", "seconds_high"):
        assert getattr(same, name) == pytest.approx(getattr(usual, name))


def test_borrowed_shares_are_named():
    def is_borrowed(machine):
        notes = rotation(speedup={"ntt": 2}, machine=machine).notes
        return any("no unit costs of its own" in note for note in notes)

    assert is_borrowed("i9-13900k")
    assert not is_borrowed("reference")


@pytest.mark.slow
def test_the_command_line_repeats_the_option_and_writes_infinity_as_json_can(tmp_path):
    words = "predict", "primitives/rotate", "--dir", tmp_path, "--speedup", "ntt=inf"
    found = fhecast(*words, "--speedup", "add=2", "--json").stdout
    found = json.loads(found, parse_constant=pytest.fail)
    assert found["what_if"]["speedup"] == {"ntt": "inf", "add": 2}
    assert found["work_seconds"]["ntt"] == 0


def test_the_text_is_labelled():
    text = str(rotation(speedup={"ntt": math.inf, "add": 2}))
    assert text.startswith("WHAT-IF")
    assert "ntt in no time, add 2× as fast" in text
    assert "Limited by" in text


@pytest.mark.slow
def test_a_scripts_lines_follow_the_what_if(tmp_path):
    script = write_script(tmp_path, "y = cc.EvalMult(x, x)\ncc.EvalAddInPlace(y, y)\nshow(y)")
    forecast = fc.predict(script=script, speedup={"ntt": 4}, machine="reference")
    lines = [line["seconds"] for line in forecast.lines if line["phase"] == "evaluation"]
    assert sum(lines) == pytest.approx(forecast.seconds)
    assert sum(forecast.work_seconds.values()) == pytest.approx(forecast.seconds)
    assert min(forecast.work_seconds.values()) >= 0


@pytest.mark.parametrize(
    ("speedup", "message"),
    [
        ({"nnt": 2}, "no kind of work 'nnt'. Did you mean 'ntt'"),
        *(({"ntt": bad}, "Give a number from") for bad in (0, -1, math.nan, "2", True, None)),
        (["ntt=fast"], "Give a number from"),
        (["ntt"], "Give KIND=FACTOR"),
        (["ntt=2", "ntt=3"], "given twice"),
        (10, "Give a dictionary"),
        (dict.fromkeys([*KINDS, "other"], math.inf), "leaves no time"),
    ],
)
def test_a_bad_speed_up_is_refused(speedup, message):
    with pytest.raises(InputError, match=message):
        rotation(speedup=speedup)


def test_another_library_has_no_work_and_says_why():
    forecast = fc.predict("primitives/mult", backend="tenseal-ckks")
    assert (forecast.work, forecast.work_seconds, forecast.bytes_read) == (None, None, None)
    assert "not on tenseal-ckks" in forecast.work_unavailable
    with pytest.raises(InputError, match="needs counts of work"):
        fc.predict("primitives/mult", backend="tenseal-ckks", speedup={"ntt": 2})


def test_observed_work_stands_in_place_of_the_formula():
    context = Context(OPENFHE.name, OpenFheCkks(12, 5, 8))
    plain = Row(context, Operation("add", 5), 2)
    assert total_work([plain, plain._replace(work=LimbWork(ntt=7))]) == LimbWork(ntt=14, add=24)


def test_a_routines_steps_read_only_earlier_ones():
    parameters = OpenFheCkks(12, 3, 16, level_budget=(2, 2))
    steps = OPENFHE.costs.routine_steps(Operation("bootstrap", 1), parameters)
    assert all(OPERAND <= arg < n for n, step in enumerate(steps) for arg in step.args)
    assert {arg for step in steps for arg in step.args} == set(range(OPERAND, len(steps) - 1))


def invented_design(ops):
    sets = [OpenFheCkks(n, depth, 64, digits=d) for n in (12, 14) for depth, d in ((5, 2), (14, 3))]
    points = (
        Point(Operation(op, level), each, 1, 1, None)
        for op in ops
        for each in sets
        for level in (1, each.depth)
    )
    design, units = unit_costs.design_of(points, OPENFHE.name), reference_calibration().unit_seconds
    return design.assign(seconds=sum(design[name] * cost for name, cost in units.items())), units


def test_the_fit_recovers_unit_costs_and_gives_none_from_too_little_or_from_other_work():
    ops = "add drop mult mult_plain mult_scalar rescale rotate encode encrypt decrypt keygen"
    design, units = invented_design(ops.split())
    assert unit_costs.fit_units(design) == pytest.approx(units, rel=1e-3)
    assert unit_costs.fit_units(design[design.op.isin(["add", "mult"])]) == {}
    assert (
        unit_costs.fit_units(design.assign(seconds=design.seconds * 4 ** (design.index % 2))) == {}
    )
