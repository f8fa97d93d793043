import pytest

import fhecast as fc
from fhecast.frontends.python.reals import prepare
from fhecast.ir.parameters import Request
from support.programs import built_in


def test_the_default_is_the_smallest_128_bit_set_that_fits():
    chosen = built_in("micro/matmul").parameters
    assert (chosen.log_n, chosen.depth, chosen.slots, chosen.secure_bits) == (14, 3, 1024, 128)
    assert (chosen.first_bits, chosen.scale_bits, chosen.digits) == (52, 48, 2)


@pytest.mark.parametrize(("log_n", "label"), [(13, "insecure"), (15, "128-bit secure")])
def test_a_ring_chosen_by_hand_is_labelled_by_what_it_achieves(log_n, label):
    chosen = built_in("primitives/mult", log_n=log_n, depth=10).parameters
    assert chosen.security is None
    assert chosen.describe().endswith(label)
    assert chosen.summary()["insecure"] == (label == "insecure")


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"log_n": 13, "depth": 10, "security": 128}, "smallest secure ring is N = 2\\^15"),
        ({"depth": 90, "security": 256}, "No ring up to N = 2\\^17"),
        ({"log_n": 16384}, "from 8 to 18. For N = 16384, use --log-n 14"),
        ({"log_n": 0}, "from 8 to 18"),
        ({"log_n": 13.5}, "whole number"),
        ({"slots": 1000}, "power of two"),
        ({"slots": 0}, "power of two"),
        ({"log_n": 12, "slots": 4096}, "2048 at N = 2\\^12"),
        ({"slots": 512}, "need 1024 slots"),
        ({"log_n": 10}, "Use --log-n 11"),
        ({"depth": 0}, "from 1 to 100"),
        ({"security": 80}, "none, 128, 192 or 256"),
        ({"scale_bits": 55, "first_bits": 52}, "must exceed scale_bits"),
        ({"scale_bits": 20, "log_n": 15}, "would swamp"),
        ({"digits": 3, "depth": 3}, "one of 1, 2, 4"),
        ({"scaling": "flexible"}, "Did you mean 'FLEXIBLEAUTO'"),
        ({"size": 24}, "one of 8, 16, 32, 64"),
        ({"level": 2}, "--level is for primitives"),
    ],
)
def test_each_refusal_names_the_remedy(request_, message):
    with pytest.raises(fc.InputError, match=message):
        built_in("micro/matmul", **request_)


def test_a_request_beats_the_kernels_own_moduli():
    own = fc.kernel(x=fc.Reals(4), parameters={"scale_bits": 59, "first_bits": 60})(lambda x: x * x)
    assert prepare(own, Request()).parameters.scale_bits == 59
    assert prepare(own, Request(scale_bits=40)).parameters.scale_bits == 40


@pytest.mark.parametrize(("level", "message"), [(0, "--level 1 or more"), (4, "above --depth 3")])
def test_a_primitive_is_refused_at_a_level_it_cannot_have(level, message):
    with pytest.raises(fc.InputError, match=message):
        built_in("primitives/mult", depth=3, level=level)
