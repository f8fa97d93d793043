"""What fhecast chooses works, and what the user fixes is judged, against the real libraries."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fhecast as fc
from fhecast.compiler.ckks import encoding
from fhecast.frontends.counts.replay import prepare_counts
from fhecast.frontends.finding import built_in, find_source
from fhecast.frontends.python.reals import prepare, prepare_without_fhe
from fhecast.ir.parameters import SCALING_TECHNIQUES, Request
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job, Sampling
from fhecast.profiler.process import LibraryError
from fhecast.profiler.worker import Worker
from support.programs import OPENFHE, follow, lengths, recipes

SMALL = np.array([0.1, 0.2, 0.3, 0.4])


def kernel(function, low=-1, high=1, length=8, **options):
    return fc.kernel(x=fc.Reals(length, low, high), **options)(function)


def params(tmp_path, **values):
    path = tmp_path / "params.yaml"
    path.write_text("".join(f"{key}: {value}\n" for key, value in values.items()))
    return path


def works(program, backend=OPENFHE):
    with Worker(backend, threads=1) as worker:
        worker.open(program.parameters)
        case = worker.load(program.plan)["case"]
        worker.ask("itemize", case=case)
        try:
            outputs = worker.ask("finish", case=case)["outputs"]
        except LibraryError:
            return False
    pairs = zip(outputs, program.check.expected, program.check.tolerances, strict=True)
    return all(np.abs(got[: len(want)] - want).max() <= limit for got, want, limit in pairs)


def test_a_lost_output_is_wrong_beside_a_large_one():
    both = fc.kernel(x=fc.Reals(values=SMALL))(lambda x: (x * 1e6, x * 1e-13 * 1e13))
    measured = fc.measure(both, log_n=10, repeats=1)
    assert measured.correct is False
    assert measured.seconds is None
    assert measured.max_error > measured.tolerance == pytest.approx(0.4e-4)


def test_each_output_of_the_native_form_has_its_own_tolerance(tmp_path):
    file = tmp_path / "two.py"
    file.write_text(
        "import fhecast as fc\n"
        "def both(x): return x * 1e6, x * 0.5\n"
        "k = fc.kernel(x=fc.Reals(8), exact=both)(both)\n"
    )
    assert fc.measure(file, backend="native", repeats=1).correct
    native = prepare_without_fhe(find_source(file).kernel, Request(), "k", BACKENDS["native"])
    assert native.check.tolerances[1] < 1e-4 < 1 < native.check.tolerances[0]


def test_a_result_that_is_small_by_its_units_keeps_its_digits():
    program = prepare(kernel(lambda x: x * 1e-9), Request(log_n=10))
    assert program.check.tolerances[0] < 1e-13
    assert program.parameters.scale_bits > 48
    assert works(program)


def test_a_result_that_cancels_or_dies_away_is_no_hazard():
    for function in (lambda x: x * 3 - x - x * 2, lambda x: x**1024):
        program = prepare(kernel(function, -0.5, 0.5), Request(log_n=10))
        assert (program.parameters.scale_bits, program.hazards) == (48, ())
        assert works(program)


def test_a_product_of_given_values_that_drowns_is_refused():
    likelihood = fc.kernel(p=fc.Reals(values=SMALL / 2))(lambda p: p**24)
    with pytest.raises(fc.InputError, match="noise drowns it"):
        fc.predict(likelihood)
    assert fc.measure(likelihood, log_n=10, repeats=1).correct is False
    residual = fc.kernel(p=fc.Reals(values=SMALL))(lambda p: (p * p * 3 - p * (p * 3)) ** 2)
    assert fc.predict(residual).hazards == []


def test_the_scale_that_a_refusal_names_is_accepted(tmp_path):
    square = kernel(lambda x: x * x)
    with pytest.raises(fc.InputError, match="would swamp") as refusal:
        fc.predict(square, params=params(tmp_path, scale_bits=20, first_bits=30))
    least = int(str(refusal.value).split()[-3])
    assert fc.predict(square, params=params(tmp_path, scale_bits=least, first_bits=30)).seconds


def test_a_replay_checks_each_kind_against_its_own_tolerance():
    program = prepare_counts(built_in()["table3/logreg"].counts, Request(log_n=10), to_run=False)
    assert (program.parameters.scale_bits, program.parameters.first_bits) == (48, 52)
    assert sorted(program.check.tolerances)[-2] < 1e-3 < max(program.check.tolerances)


@pytest.mark.slow
def test_a_bootstrap_keeps_three_digits_by_default():
    program = prepare(built_in()["primitives/bootstrap"].kernel, Request(log_n=10, slots=256))
    assert program.check.tolerances[0] <= 1e-3
    assert works(program)
    assert fc.predict("primitives/bootstrap").hazards == []


def test_narrow_moduli_to_bootstrap_are_a_hazard_unless_a_tolerance_allows(tmp_path):
    narrow = {"scale_bits": 48, "first_bits": 52, "log_n": 14}
    (hazard,) = fc.predict("primitives/bootstrap", params=params(tmp_path, **narrow)).hazards
    assert "Raise scale_bits from 48" in hazard
    allowed = params(tmp_path, **narrow, tolerance=0.2)
    assert fc.predict("primitives/bootstrap", params=allowed).hazards == []


@pytest.mark.parametrize("placed", [False, True])
def test_large_values_are_scaled_for_a_bootstrap(placed):
    def shrink(x):
        for _ in range(6):
            x = x * 0.9
        return x

    function = shrink if placed else lambda x: x.bootstrap() * 0.5
    request = Request(log_n=9, bootstrap=placed, depth=5 if placed else None)
    program = prepare(kernel(function, 1000, 2000), request)
    assert program.parameters.level_budget
    assert not program.hazards
    assert works(program)


def test_large_values_with_no_level_to_scale_them_are_a_hazard():
    program = prepare(kernel(lambda x: x.bootstrap(), 1000, 2000), Request(log_n=9, depth=1))
    (hazard,) = program.hazards
    assert hazard.startswith("test_hazards.py:")
    assert "too large for a bootstrap" in hazard
    assert not works(program)


def test_tune_does_not_recommend_what_cannot_work():
    with pytest.raises(fc.InputError, match="Lower precision_bits="):
        fc.tune(kernel(lambda x: x.bootstrap() * 0.5, 1000, 2000), precision_bits=13)


def test_a_set_tuned_for_few_bits_is_held_to_those(tmp_path):
    chain = kernel(lambda x: (x * x) ** 4)
    tuned = fc.tune(chain, precision_bits=5, log_n=13, output=tmp_path / "tuned.json")
    assert tuned.hazards == fc.predict(chain, params=tuned.params_file).hazards == []


def test_large_results_get_moduli_that_decrypt_or_a_refusal():
    assert works(prepare(kernel(lambda x: x * 1e12), Request(log_n=10)))
    with pytest.raises(fc.InputError, match=r"test_hazards.py:\d+: .* does not decrypt"):
        fc.predict(kernel(lambda x: x * 1e16))


def test_a_hazard_comes_first_in_text_and_in_jupyter(tmp_path):
    fixed = params(tmp_path, scale_bits=48, first_bits=52)
    forecast = fc.predict(kernel(lambda x: x * 1e12), params=fixed)
    assert len(forecast.to_dict()["hazards"]) == 1
    assert str(forecast).startswith("HAZARD: test_hazards.py:")
    assert forecast._repr_html_().startswith('<p role="alert"')
    assert str(fc.predict(kernel(lambda x: x * 1e12), params=fixed, backend="all")).startswith(
        "HAZ"
    )


@pytest.mark.parametrize(("size", "scale_bits"), [(1e7, None), (1e-10, None), (1, 59)])
def test_seal_gets_room_for_what_it_encodes(size, scale_bits):
    near = {name: fc.Reals(8, size, size * (1 + 1e-7)) for name in "xy"}
    difference = fc.kernel(**near, tolerance=min(size, 1) * 1e-3)(lambda x, y: x - y)
    seal = BACKENDS["tenseal-ckks"]
    assert works(prepare(difference, Request(log_n=10, scale_bits=scale_bits), backend=seal), seal)


def test_a_plain_vector_too_small_to_encode_counts_as_zero():
    assert works(prepare(kernel(lambda x: x + x * np.full(8, 1e-17)), Request(log_n=8)))


@pytest.mark.slow
@settings(max_examples=40)
@given(
    recipes,
    lengths,
    st.tuples(*[st.integers(-10, 10)] * 3),
    st.sampled_from([None, None, 24, 30, 40]),
    st.sampled_from(SCALING_TECHNIQUES),
    st.sampled_from(["openfhe-ckks", "tenseal-ckks"]),
)
def test_what_has_no_hazard_decrypts_within_its_tolerance(
    recipe, length, exponents, scale_bits, scaling, backend
):
    unit, before, after = (10.0**exponent for exponent in exponents)

    def circuit(x, y):
        return tuple(each * after for each in follow(recipe, x * before, y))

    inputs = {"x": fc.Reals(length, -unit, unit), "y": fc.Reals(length)}
    request = Request(log_n=10, scale_bits=scale_bits, scaling=scaling)
    program = prepare(fc.kernel(**inputs)(circuit), request, backend=BACKENDS[backend])
    assert program.hazards or works(program, BACKENDS[backend])


def test_a_first_prime_too_wide_to_bootstrap_is_refused(tmp_path):
    with pytest.raises(fc.InputError, match="may differ by 12 at most"):
        fc.predict(
            "primitives/bootstrap", log_n=10, params=params(tmp_path, scale_bits=40, first_bits=60)
        )


_ASK_FOR_CORRECTIONS = """
import sys, openfhe as o
for line in sys.stdin:
    log_n, slots, scaling = line.split()
    p = o.CCParamsCKKSRNS()
    p.SetSecurityLevel(o.HEStd_NotSet); p.SetRingDim(1 << int(log_n)); p.SetBatchSize(int(slots))
    p.SetMultiplicativeDepth(1); p.SetScalingTechnique(getattr(o, scaling))
    cc = o.GenCryptoContext(p); cc.Enable(o.FHE)
    cc.EvalBootstrapSetup([1, 1], [0, 0], int(slots), 0, False)
    print(cc.GetCKKSBootCorrectionFactor())
"""


@pytest.mark.slow
def test_the_correction_factor_is_the_librarys(openfhe):
    sets = [
        OpenFheCkks(log_n, 1, 1 << log_slots, scaling=scaling)
        for log_n in range(8, 18)
        for log_slots in range(1, log_n, 3)
        for scaling in SCALING_TECHNIQUES
    ]
    asked = "".join(f"{p.log_n} {p.slots} {p.scaling}\n" for p in sets)
    command = [openfhe.python, "-c", _ASK_FOR_CORRECTIONS]
    told = subprocess.run(command, input=asked, capture_output=True, text=True, check=True)
    assert list(map(int, told.stdout.split())) == [each.correction_bits for each in sets]


@pytest.mark.parametrize("slots", [1, 2, 64])
def test_a_vector_and_its_coefficients_convert_both_ways(slots):
    values = np.random.default_rng(slots).uniform(-1, 1, slots)
    assert encoding.slot_values(encoding.coefficients(values)) == pytest.approx(values)
    assert encoding.largest_coefficient(np.full(slots, 3.0)) == pytest.approx(3)


def test_a_forecast_beyond_this_machines_memory_says_both_sizes(monkeypatch):
    monkeypatch.setattr(Host, "usable_memory", lambda _: 2 * 10**9)
    assert "this machine has 2 GB" in fc.predict("primitives/bootstrap").notes[0]
    assert not any("memory" in note for note in fc.predict("primitives/add").notes)


def test_the_masks_of_odd_rotations_share_their_memory():
    many = kernel(lambda x: sum(x.rotate(i + 1) for i in range(50)), length=1001)
    constants = prepare(many, Request()).plan.constants
    assert (
        len({id(each if each.base is None else each.base) for each in constants})
        < 5
        < len(constants)
    )


@pytest.mark.parametrize(
    "functions",
    [
        (lambda x: x * 1e-7, lambda x: x * 4e-7),
        (lambda x: x * np.full(8, 1e-7), lambda x: x * np.full(8, 4e-7)),
        (lambda x: x + (1e12 + 1), lambda x: x + 1e12),
        (lambda x: x * np.r_[1e-13, np.ones(7)], lambda x: x * np.r_[2e-13, np.ones(7)]),
    ],
)
def test_any_change_of_a_constant_renames_the_job(functions):
    programs = [prepare(kernel(function), Request(log_n=10)) for function in functions]
    machine = Host().describe()
    assert len({Job(OPENFHE, [p], 1, Sampling()).name(machine) for p in programs}) == 2


@pytest.mark.parametrize("where", ["kernel", "load", "exact", "answer"])
def test_a_kernel_that_exits_is_refused(where):
    def leave(*_, **__):
        sys.exit(0)

    function = (lambda x: leave()) if where == "kernel" else (lambda x: x + 1)
    with pytest.raises(fc.InputError, match=r"test_hazards.py:\d+: it calls exit\(0\)"):
        fc.predict(kernel(function, **{where: leave} if where != "kernel" else {}))


@pytest.mark.parametrize("bounds", [(-1e308, 1e308), (0, float("nan")), ("0", 1), (0, 10**400)])
def test_bounds_that_cannot_be_drawn_from_are_refused(bounds):
    with pytest.raises(fc.InputError, match="Give numbers"):
        fc.Reals(8, *bounds)
