"""The plan against the real library, at small insecure rings."""

import json
import os
import subprocess
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fhecast as fc
from fhecast.compiler.program import largest_error
from fhecast.errors import TooDeepError
from fhecast.frontends.python import finding as python
from fhecast.frontends.python.reals import prepare
from fhecast.ir.parameters import SCALING_TECHNIQUES, Request
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.profiler.worker import Worker
from fhecast.store.disk.paths import PACKAGE
from support.programs import OPENFHE, built_in, counts, kernel_of, lengths, recipes

PRIMITIVES = [name for name in python.built_in() if name.startswith("primitives/")]
PRIMITIVES.remove("primitives/encode_scalar")  # BFV and BGV have it, and CKKS does not
NO_CIPHERTEXT = ("encode", "decrypt", "keygen", "switch_keygen", "fast_rotate_precompute")


def errors_with_levels_checked(*programs):
    """Runs programs of one parameter set, and compares every value's state with the plan's."""
    errors = []
    with Worker(OPENFHE, threads=1) as worker:
        worker.open(programs[0].parameters)
        for program in programs:
            plan = program.plan
            case = worker.load(plan)["case"]
            states = worker.ask("itemize", case=case)["states"]
            for step, state in zip(plan.steps[plan.start : plan.stop], states, strict=True):
                if step.op not in NO_CIPHERTEXT:
                    assert state == [step.result_level, step.raised, step.parts], step
            outputs = [np.array(x) for x in worker.ask("finish", case=case)["outputs"]]
            errors.append(largest_error(outputs, program.check.expected))
    return errors


@pytest.mark.slow
@settings(max_examples=40)
@given(recipes, lengths, st.booleans(), st.sampled_from(SCALING_TECHNIQUES))
def test_every_value_has_the_level_that_openfhe_reports(recipe, length, keep, scaling):
    request = Request(log_n=8, slots=32, keep_levels=keep, scaling=scaling)
    (error,) = errors_with_levels_checked(prepare(kernel_of(recipe, length), request))
    assert error < 1e-7


@pytest.mark.parametrize("keep", [False, True])
def test_the_microbenchmarks_are_right_under_encryption(keep):
    point = {"log_n": 11, "depth": 10, "slots": 1024, "keep_levels": keep}
    programs = [built_in(f"micro/{name}", **point) for name in ("logistic", "sign", "matmul")]
    assert max(errors_with_levels_checked(*programs)) < 1e-7


@pytest.mark.slow
@pytest.mark.parametrize("name", PRIMITIVES)
def test_a_primitive_times_the_one_call_it_names_at_any_level(name):
    programs = []
    for level in range(7):
        try:
            programs.append(built_in(name, log_n=8, depth=6, slots=16, level=level))
        except TooDeepError:
            assert not programs
    assert programs[-1].level == 6 or "keygen" in name
    assert len(programs) > 1
    for program, error in zip(programs, errors_with_levels_checked(*programs), strict=True):
        assert counts(program) == {name.removeprefix("primitives/"): 1}
        assert error < (1e-3 if "bootstrap" in name else 1e-8)


def test_dropped_limbs_do_not_leave_their_scale_behind():
    """With 30-bit primes the levels' scales differ enough for a missed correction to show."""
    weights = np.linspace(0.5, 1, 8)
    kernel = fc.kernel(x=fc.Reals(8, 900, 1000), y=fc.Reals(8))(
        lambda x, y: (x * 0.001) ** 8 * y + x * 0.5 + x * weights
    )
    request = Request(log_n=12, depth=6, scale_bits=30, first_bits=60)
    assert errors_with_levels_checked(prepare(kernel, request))[0] < 5e-3


@pytest.mark.parametrize("interval", [(-1, 1), (-2, 3)])
def test_the_librarys_polynomials_take_the_levels_that_the_plan_says(interval):
    def native(function, degree):
        def body(x):
            low, high = interval
            return fc.polynomial(x, function, low=low, high=high, degree=degree, native=True) * x

        return prepare(fc.kernel(x=fc.Reals(8))(body), Request(log_n=8, depth=10, slots=8))

    degrees = (1, 2, 3, 5, 6, 13, 14, 27, 28, 59, 60, 119, 120)
    programs = [native(f, d) for d in degrees for f in (np.sin, [0.01] * (d + 1))]
    assert max(errors_with_levels_checked(*programs)) < 1e-7


def test_a_deep_kernel_is_right_through_inserted_bootstraps():
    deep = fc.kernel(x=fc.Reals(8, 0.95, 1))(lambda x: x**32)
    request = Request(log_n=8, depth=2, bootstrap=True, scale_bits=59, first_bits=60)
    program = prepare(deep, request)
    assert counts(program)["bootstrap"] == 3
    assert errors_with_levels_checked(program)[0] < 1e-4


def test_large_results_decrypt():
    large = fc.kernel(x=fc.Reals(64, 100, 200))(lambda x: (x * x).sum())
    assert errors_with_levels_checked(prepare(large, Request(log_n=8)))[0] < 1e-3


ACCEPTED = """
import json, sys
from dataclasses import replace
from fhecast.libraries.openfhe.runtime.ckks import make_context, openfhe
from fhecast.libraries.openfhe.parameters import OpenFheCkks

def accepts(parameters):
    try:
        make_context(parameters)
    except RuntimeError as error:
        assert "does not comply" in str(error), error
        return False
    openfhe.ReleaseAllContexts()
    return True

sets = map(OpenFheCkks.from_summary, json.load(sys.stdin))
print(json.dumps([[accepts(p), accepts(replace(p, log_n=p.log_n - 1))] for p in sets]))
"""


@pytest.mark.slow
def test_the_chosen_ring_is_the_smallest_that_openfhe_accepts(openfhe):
    moduli = [(48, 52, 2), (50, 60, 1), (59, 60, 2), (30, 40, 3)]
    sets = [
        built_in(
            "primitives/add",
            slots=8,
            depth=depth,
            security=security,
            scale_bits=scale,
            first_bits=first,
            digits=digits,
        ).parameters
        for depth, security, (scale, first, digits) in product(
            (2, 5, 7, 10, 11), (128, 192, 256), moduli
        )
    ]
    done = subprocess.run(
        [openfhe.python, "-c", ACCEPTED],
        input=json.dumps([parameters.summary() for parameters in sets]),
        env=os.environ | openfhe.variables() | {"PYTHONPATH": str(PACKAGE.parent)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    verdicts = dict(zip(map(OpenFheCkks.describe, sets), json.loads(done.stdout), strict=True))
    assert json.loads(done.stdout) == [[True, False]] * len(sets), verdicts
