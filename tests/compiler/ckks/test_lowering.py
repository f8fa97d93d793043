import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fhecast as fc
from fhecast.compiler.program import largest_error
from fhecast.frontends.python.reals import prepare
from fhecast.ir.parameters import Request
from fhecast.ir.plan import Plan
from support.programs import counts, kernel_of, lengths, recipes, run_in_clear

BINARY = ("add", "sub", "mult", "mult_no_relin", "add_plain", "mult_plain")


def lowered(function, length=8, **request):
    return prepare(fc.kernel(x=fc.Reals(length))(function), Request(**request))


@pytest.mark.slow
@settings(max_examples=300)
@given(recipes, lengths, st.booleans(), st.sampled_from([None, 2, 3]))
def test_a_plan_computes_what_numpy_does_and_leaves_no_silent_work(recipe, length, keep, depth):
    request = Request(
        slots=32, security="none", keep_levels=keep, depth=depth, bootstrap=bool(depth)
    )
    program = prepare(kernel_of(recipe, length), request)
    assert program.check.approximation_error < 1e-12
    assert largest_error(run_in_clear(program), program.check.expected) < 1e-12
    steps = program.plan.steps
    for step in steps:
        assert step.raised <= step.result_level <= program.parameters.depth
        operands = [steps[arg] for arg in step.args]
        if step.op in BINARY:
            assert len({(o.result_level, o.raised) for o in operands}) == 1
        if not step.op.startswith(("add", "sub", "negate", "relinearize", "rescale")):
            assert not any(o.raised or o.parts == 3 for o in operands)


def test_rotations_of_one_value_are_hoisted():
    ops = counts(lowered(lambda x: (x.rotate(1) + x.rotate(2) + x.rotate(-1)).rotate(3)))
    assert ops == {"fast_rotate_precompute": 1, "fast_rotate": 3, "add": 2, "rotate": 1}


def test_a_sum_of_products_is_relinearized_and_rescaled_once():
    ops = counts(lowered(lambda x: sum(x * x.rotate(k) for k in range(4))))
    assert (ops["mult_no_relin"], ops["relinearize"], ops["rescale"]) == (4, 1, 1)


def test_repeated_and_unused_work_is_left_out():
    assert counts(lowered(lambda x: [x * x, x.rotate(3) + x.rotate(11)][1])) == {
        "rotate": 1,
        "add": 1,
    }


def test_the_masks_of_an_odd_length_are_priced():
    ops = counts(lowered(lambda x: x.rotate(1), length=5))
    assert (ops["fast_rotate"], ops["encode"], ops["mult_plain"]) == (2, 2, 2)


@pytest.mark.parametrize(("keep", "level"), [(False, 1), (True, 10)])
def test_unneeded_levels_are_dropped_unless_kept(keep, level):
    plan = lowered(lambda x: x * x, depth=10, keep_levels=keep).plan
    assert plan.steps[plan.start].level == level


def test_a_circuit_that_is_too_deep_names_both_remedies():
    message = "needs 3 levels and has 2. Raise --depth or pass --bootstrap"
    with pytest.raises(fc.InputError, match=message):
        lowered(lambda x: x**8, depth=2)


def test_bootstraps_are_inserted_only_where_levels_run_out():
    assert counts(lowered(lambda x: x**8, depth=2, bootstrap=True))["bootstrap"] == 1
    assert lowered(lambda x: x**8, depth=3, bootstrap=True).parameters.level_budget is None


def test_large_results_keep_a_level_to_hold_them():
    assert lowered(lambda x: x * 0.5 + 1000).parameters.depth == 2
    with pytest.raises(fc.InputError, match="to hold its large results"):
        lowered(lambda x: x * 0.5 + 1000, depth=1)


def test_every_value_but_the_inputs_and_outputs_is_freed_once():
    plan = lowered(lambda x: fc.polynomial(x, abs, degree=20)).plan
    assert sorted(value for freed in plan.freed_after for value in freed) == list(plan.region)


def test_a_plan_survives_its_trip_to_a_worker(tmp_path):
    plan = lowered(lambda x: fc.polynomial(x.rotate(1), abs, degree=5, native=True)).plan
    plan.save(tmp_path / "plan")
    loaded = Plan.load(tmp_path / "plan")
    assert loaded.steps == [step._replace(source="") for step in plan.steps]
    assert loaded.digest == plan.digest
