from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fhecast as fc
from fhecast.compiler.ckks.cuts import smallest_cut
from fhecast.compiler.program import largest_error
from fhecast.frontends.python.reals import prepare
from fhecast.ir.parameters import Request
from support.programs import MOVES, counts, kernel_of, run_in_clear

deep_recipes = st.lists(
    st.tuples(st.sampled_from(sorted(MOVES)), st.integers(0, 2), *[st.integers(0, 40)] * 2),
    min_size=8,
    max_size=30,
)
# Each value's operands among the earlier values, or None where it cannot be recomputed.
graphs = st.integers(1, 8).flatmap(
    lambda count: st.tuples(
        st.none(), *[st.none() | st.sets(st.integers(0, i), min_size=1) for i in range(count)]
    )
)


def placed(function, depth, **options):
    kernel = fc.kernel(x=fc.Reals(8, 0.9, 1), **options)(function)
    return prepare(kernel, Request(log_n=8, depth=depth, bootstrap=not options))


@pytest.mark.slow
@settings(max_examples=150)
@given(deep_recipes, st.integers(2, 6))
def test_a_deep_circuit_keeps_its_answer_within_its_levels(recipe, depth):
    program = prepare(kernel_of(recipe, 8), Request(log_n=8, depth=depth, bootstrap=True))
    assert largest_error(run_in_clear(program), program.check.expected) < 1e-12
    assert all(0 <= step.result_level <= depth for step in program.plan.steps)
    assert all(step.level >= 1 for step in program.plan.steps if step.op == "bootstrap")


@pytest.mark.parametrize(
    ("products", "depth", "fewest"), [(4, 4, 0), (5, 4, 1), (10, 4, 2), (11, 4, 3)]
)
def test_a_chain_gets_the_fewest_bootstraps(products, depth, fewest):
    assert counts(placed(lambda x: x ** (2**products), depth)).get("bootstrap", 0) == fewest


def test_a_wide_layer_is_bootstrapped_where_it_is_narrow():
    def layers(x):
        for _ in range(3):
            branches = [(x * np.cos(np.arange(8) + k)) ** 2 * 0.1 for k in range(6)]
            x = sum(branches)
        return x

    # As late as possible would take one for each branch.
    assert counts(placed(layers, 5))["bootstrap"] == 2


def test_a_kernel_may_ask_for_bootstraps_itself():
    assert counts(placed(lambda x: x**32, 4, bootstrap=True))["bootstrap"] == 1


def test_a_bootstrap_by_hand_is_kept_and_counted_on():
    assert counts(placed(lambda x: (x**8).bootstrap() ** 16, 4))["bootstrap"] == 1


def test_a_step_longer_than_the_depth_is_refused_with_its_line():
    with pytest.raises(fc.InputError, match=r"test_bootstrapping.py:\d+: .* Raise --depth"):
        placed(lambda x: fc.polynomial(x, np.sin, degree=59, native=True), 4)


@given(graphs, st.data())
def test_the_cut_is_as_small_as_any_that_a_search_finds(graph, data):
    wanted = data.draw(st.sets(st.integers(0, len(graph) - 1), min_size=1))

    def follows(value, cut):
        return value in cut or bool(graph[value] and all(follows(v, cut) for v in graph[value]))

    def serves(cut):
        return all(follows(value, cut) for value in wanted)

    cut = smallest_cut(sorted(wanted), lambda value: graph[value] and sorted(graph[value]))
    assert serves(cut)
    assert not any(map(serves, combinations(range(len(graph)), len(cut) - 1)))
