"""One suite for every backend: random programs against the cleartext interpreter."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fhecast as fc
from fhecast.compiler.program import Target, largest_error
from fhecast.errors import UnsupportedError
from fhecast.frontends.finding import built_in
from fhecast.frontends.options import with_options
from fhecast.frontends.python import finding as python
from fhecast.frontends.python.sources import source_of
from fhecast.libraries.registry import BACKENDS, backends_for
from fhecast.store.environments.conda import Environment
from support.t2 import (
    ARITHMETIC,
    BITWISE,
    COMPARISONS,
    Library,
    prepared,
    printed,
    programs,
    run_in_clear,
)

WHOLE, REAL = backends_for("integer")[:-1], backends_for("real")[:-1]
EXACT = ["openfhe-bfv", "openfhe-bgv", "tenseal-bfv"]
EVERY_OPERATOR = ARITHMETIC + COMPARISONS + BITWISE


@pytest.fixture(scope="module")
def library():
    started = {}

    def start(backend, threads=1):
        if (backend, threads) not in started:
            if BACKENDS[backend].environment:
                Environment(BACKENDS[backend].environment).build(print)
            started[backend, threads] = Library(backend, threads)
        return started[backend, threads]

    yield start
    for each in started.values():
        each.worker.__exit__(None, None, None)


def is_within_tolerance(outputs, program):
    each = zip(outputs, program.check.expected, program.check.tolerances, strict=True)
    return all(largest_error([got], [want]) <= tolerance for got, want, tolerance in each)


def prepared_if_able(*arguments, **options):
    try:
        return prepared(*arguments, **options)
    except UnsupportedError:
        assume(False)


@pytest.mark.parametrize("backend", ["openfhe-bfv", "openfhe-bgv", "openfhe-gates", "concrete"])
@settings(max_examples=60)
@given(programs(EVERY_OPERATOR, most=300, statements=6), st.integers(1, 9), st.integers(1, 3))
def test_plans_on_words_are_right_in_the_clear(backend, body, bits, threads):
    program = prepared_if_able(body, backend, threads, word_bits=bits, security="none")
    assert run_in_clear(program) == printed(body, word_bits=bits)


@pytest.mark.parametrize("backend", ["openfhe-bfv", "openfhe-gates", "concrete"])
@settings(max_examples=60)
@given(programs(ARITHMETIC + COMPARISONS, most=6), st.sampled_from([None, None, 17]))
def test_plans_on_integers_are_right_in_the_clear(backend, body, modulus):
    program = prepared_if_able(body, backend, plain_modulus=modulus, security="none")
    assert run_in_clear(program) == printed(body, plain_modulus=modulus)


@pytest.mark.slow
@pytest.mark.parametrize("backend", [*WHOLE, "clear"])
@settings(max_examples=8)
@given(body=programs(EVERY_OPERATOR, statements=3, lengths=(1, 1, 1, 2)), bits=st.integers(2, 4))
def test_words_under_encryption(library, backend, body, bits):
    program = prepared_if_able(body, backend, word_bits=bits, security="none")
    assert library(backend).run(program) == printed(body, word_bits=bits)


@pytest.mark.slow
@pytest.mark.parametrize("backend", [*WHOLE, "clear"])
@settings(max_examples=8)
@given(body=programs(ARITHMETIC * 2 + COMPARISONS, most=3, statements=3, lengths=(1, 1, 2)))
def test_integers_under_encryption(library, backend, body):
    assert library(backend).run(prepared_if_able(body, backend, security="none")) == printed(body)


@pytest.mark.slow
@pytest.mark.parametrize("backend", [*REAL, "clear"])
@settings(max_examples=15)
@given(body=programs(ARITHMETIC, most=2, lengths=(1, 2, 3, 5), kind="EncDouble"))
def test_reals_under_encryption(library, backend, body):
    found = library(backend).run(prepared(body, backend, log_n=10))
    for line, right in zip(found, printed(body), strict=True):
        assert np.allclose(np.array(line.split(), float), np.array(right.split(), float), atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("backend", REAL)
def test_small_reals_keep_their_digits_and_noise_is_not_printed(library, backend):
    body = "EncDouble x, y; x = 6.54321e-7; y = 250; print(x); print(y * y); print(y * 3 - 750);"
    program = prepared(body, backend)
    assert library(backend).run(program) == ["6.54321e-07", "62500", "0"]
    alone = prepared("EncDouble x; x = 7.5e-9; print(x);", backend)
    assert library(backend).run(alone) == ["7.5e-09"]
    assert program.check.tolerances[0] < 1e-9 < program.check.tolerances[1]


@pytest.mark.slow
@pytest.mark.parametrize("backend", WHOLE)
def test_integers_beyond_the_usual_prime_under_encryption(library, backend):
    body = "EncInt x; x = 41000; print(x + x); print(5 - x);"
    assert library(backend).run(prepared(body, backend, security="none")) == ["82000", "-40995"]


@pytest.mark.slow
@pytest.mark.parametrize(("backend", "threads"), [("openfhe-gates", 2), ("concrete", 2)])
def test_every_unit_on_a_sample_under_encryption_on_two_cores(library, backend, threads):
    prints = "".join(f"print(x {symbol} y);" for symbol in EVERY_OPERATOR)
    body = (
        f"EncInt x, y; x = 13; y = 3; tstart(); {prints} print((y) ? x : y); tstop(); print(x * x);"
    )
    program = prepared(body, backend, threads, word_bits=4, security="none")
    assert library(backend, threads).run(program) == printed(body, word_bits=4)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["chi-squared", "euclidean"])
def test_long_sums_on_concrete_fit_its_one_set_of_keys(library, name):
    program, size = built_in()[f"t2/{name}"], {"euclidean": 3}.get(name)
    found = library("concrete").run(prepared(program, "concrete", size=size))
    assert found == printed(program, size=size)


@pytest.mark.slow
@pytest.mark.parametrize("backend", EXACT)
@settings(max_examples=12)
@given(
    body=programs(["*", "*", "*", "+", "-"], most=60000, statements=12, lengths=(1, 3, 4)),
    modulus=st.sampled_from([2, 257, 65537, 786433, 2**31 - 1]),
)
def test_the_noise_stays_within_the_chosen_modulus(library, backend, body, modulus):
    program = prepared_if_able(body, backend, plain_modulus=modulus, log_n=11)
    assert library(backend).run(program) == printed(body, plain_modulus=modulus)
    parameters, bits = program.parameters, library(backend).described["modulus_bits"]
    primes = parameters.primes + (backend == "tenseal-bfv")
    assert primes * (parameters.scale_bits - 1) < bits <= primes * parameters.scale_bits


@pytest.mark.slow
@pytest.mark.parametrize("backend", EXACT)
@pytest.mark.parametrize(
    "name", ["t2/chi-squared", "t2/batched-pir", "t2/manhattan", "t2/binary-pir", "t2/crc8"]
)
def test_the_library_accepts_the_chosen_parameters_as_secure(library, backend, name):
    program = prepared(built_in()[name], backend)
    assert program.parameters.security == 128
    assert library(backend).run(program) == printed(built_in()[name])


@pytest.mark.slow
@pytest.mark.parametrize("backend", [*EXACT, *REAL])
def test_a_value_less_itself_is_still_encrypted(library, backend):
    kind = "EncDouble" if backend in REAL else "EncInt"
    body = f"{kind} x, y; x = 3; y = x + 5; print(y - x); print(x - x); print(x * 0 + 1);"
    body += "print((x * x + 1000) - 1008);"
    assert library(backend).run(prepared(body, backend)) == ["5", "0", "1", "1"]


@pytest.mark.slow
@pytest.mark.parametrize("backend", [*EXACT, "tenseal-ckks"])
def test_each_primitive_times_its_own_step_and_is_right(library, backend):
    worker = library(backend)
    for name, kernel in python.built_in().items():
        source = source_of(name, kernel)
        if kernel.primitive and backend in source.backends:
            source = with_options(source, {"log_n": 10, "depth": 6, "slots": 8})
            program = source.prepare(Target(BACKENDS[backend]))
            assert [operation.op for operation in program.tally] == [kernel.primitive]
            assert is_within_tolerance(worker.outputs(program), program)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["micro/logistic", "micro/sign", "micro/matmul", "validation/deep"]
)
def test_python_kernels_run_on_seal(library, name):
    source = with_options(source_of(name, python.built_in()[name]), {"log_n": 12})
    program = source.prepare(Target(BACKENDS["tenseal-ckks"]))
    outputs = library("tenseal-ckks").outputs(program)
    assert is_within_tolerance(outputs, program)


@pytest.mark.slow
def test_seal_reads_a_budget_that_a_product_uses_up(library):
    seal, budgets = library("tenseal-bfv"), []
    for operator in "+*":
        body = f"EncInt x, y; x = 3; y = 4; print(x {operator} y);"
        seal.run(prepared(body, "tenseal-bfv", depth=2, keep_levels=True))
        readings = seal.reply["readings"]
        budgets.append(readings["fresh_noise_budget"] - readings["noise_budget"])
    assert budgets[0] <= 2 < 20 < budgets[1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["matmul", "euclidean-real", "euclidean-packed"])
def test_tenseals_own_tensors_give_the_same_answer(library, name):
    library("tenseal-bfv")
    assert fc.measure(f"tensors/{name}", size=4, repeats=1).correct
