"""BFV and BGV get parameters that work, or a remedy that does."""

import re

import pytest

import fhecast as fc
from fhecast.errors import InputError
from fhecast.frontends.finding import find_source
from support.t2 import prepared

BATCH = "EncInt x; x = {1, 2}; print_batched(x * x, 2);"
MULT = find_source("primitives/mult")
TYPED = find_source(fc.kernel(x=fc.Words(fc.Int(32), 4, 0, 1000, batched=True))(lambda x: x * x))


@pytest.mark.parametrize("log_n", [16, 17])
@pytest.mark.parametrize(
    ("program", "options"), [(MULT, {}), (BATCH, {}), (BATCH, {"word_bits": 2}), (TYPED, {})]
)
def test_a_prime_of_our_choice_has_slots_in_the_ring_asked_for(program, options, log_n):
    parameters = prepared(program, "openfhe-bfv", log_n=log_n, **options).parameters
    assert (parameters.log_n, parameters.plain_modulus % 2 ** (log_n + 1)) == (log_n, 1)


@pytest.mark.parametrize("program", [MULT, BATCH])
def test_a_depth_beyond_the_usual_primes_rings_gets_another(program):
    assert prepared(program, "openfhe-bfv", depth=30).parameters.log_n == 16


def test_a_comparison_is_not_held_to_the_small_rings_in_which_its_prime_has_slots():
    body = "EncInt x; x = {12281, 12282}; print_batched(x == 12281, 2);"
    assert prepared(body, "openfhe-bfv").check.exact_answer == {"output": ["1 0"]}


@pytest.mark.parametrize(
    ("program", "options"),
    [
        (MULT, {"log_n": 16, "plain_modulus": 65537}),
        (MULT, {"plain_modulus": 17}),
        (MULT, {"depth": 6, "level": 0}),
        (MULT, {"log_n": 11, "security": 128}),
        (BATCH, {"log_n": 17, "plain_modulus": 65537}),
        ("EncInt x; int[] v; v = new int[2048]; x = v; print(x + x);", {"log_n": 10}),
    ],
)
def test_the_option_that_a_refusal_names_mends_it(program, options):
    with pytest.raises(InputError) as refusal:
        prepared(program, "openfhe-bfv", **options)
    option, value = re.search(r"Use --([\w-]+) (\d+)", str(refusal.value)).groups()
    prepared(program, "openfhe-bfv", **options | {option.replace("-", "_"): int(value)})


def test_too_much_depth_asked_for_is_blamed_on_the_option():
    with pytest.raises(InputError, match=r"too noisy.*Lower --depth"):
        prepared(MULT, "openfhe-bgv", depth=90)
