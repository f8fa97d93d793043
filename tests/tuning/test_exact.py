"""`tune` on BFV and BGV, for T2 programs and word kernels."""

import json
import os
import subprocess
from dataclasses import replace

import pytest

import fhecast as fc
from fhecast.compiler.modular import noise
from fhecast.compiler.program import Target
from fhecast.frontends.finding import find_source
from fhecast.frontends.options import with_options
from fhecast.libraries.registry import BACKENDS
from fhecast.store.environments.conda import Environment
from fhecast.tuning.exact_plans import ExactPlans
from fhecast.tuning.plans import rehearse
from fhecast.tuning.twins import exact_twin

BFV, BGV = BACKENDS["openfhe-bfv"], BACKENDS["openfhe-bgv"]
SMALL_SUM = (
    "int main(void) {{ EncInt x, y; x = {x}; y = 3; x = x * y * y + y; print(x); return 0; }}"
)


@fc.kernel(x=fc.Words(fc.UInt(16), 4, 0, 3))
def product(x):
    return x[0] * x[1] * x[2] * x[3]


def prepared(program, backend, **options):
    return with_options(find_source(program), options).prepare(Target(backend))


def t2(folder, x, directive=""):
    (folder / "sum.t2").write_text(f"{directive}\n{SMALL_SUM.format(x=x)}")
    return folder / "sum.t2"


@pytest.mark.slow
def test_the_winner_is_faster_and_its_file_and_code_give_the_same_set(tmp_path, openfhe):
    on = {"backend": BGV.name, "threads": 1}
    tuned = fc.tune("t2/euclidean", verify=True, output=tmp_path / "p.json", **on)
    assert (tuned.verified, tuned.rehearsed, tuned.precision_bits) == (True, True, None)
    assert (tuned.params["key_switching"], tuned.parameters["secure_bits"]) == ("BV", 128)
    assert tuned.gain == fc.predict("t2/euclidean", **on).seconds / tuned.seconds > 1.5
    again = fc.predict("t2/euclidean", params=tuned.params_file, **on)
    assert (again.seconds, again.parameters) == (tuned.seconds, tuned.parameters)
    shown = "print(cc.GetRingDimension(), cc.GetKeySwitchTechnique().name)"
    built = subprocess.check_output(
        [openfhe.python, "-c", tuned.code + shown], env=os.environ | openfhe.variables(), text=True
    )
    assert built.split() == [str(1 << tuned.parameters["log_n"]), "BV"]


@pytest.mark.parametrize(
    ("x", "directive", "moduli"),
    [
        (5, "", {65537, 67}),  # the least prime above 2^6
        (-5, "", {65537}),  # under a named prime, -42 would print as its residue
        (5, "// @plain-modulus 257", {257}),
    ],
)
def test_the_modulus_is_searched_only_where_the_answer_stays(tmp_path, x, directive, moduli):
    search = ExactPlans(find_source(t2(tmp_path, x, directive)), BFV, print)
    assert {each.parameters.plain_modulus for each in search.candidates(20)} == moduli


def test_a_kernel_gets_a_modulus_that_holds_its_declared_range(tmp_path):
    tuned = fc.tune(product, output=tmp_path / "p.json")
    assert (tuned.backend, tuned.params["plain_modulus"]) == (BFV.name, 131)
    assert fc.predict(product, params=tuned.params_file).parameters == tuned.parameters
    with pytest.raises(fc.InputError, match="82 values, which p = 79 cannot tell apart"):
        fc.predict(product, plain_modulus=79)


@pytest.mark.parametrize("backend", [BFV, BGV])
def test_a_rehearsal_tells_primes_that_hold_the_noise_from_too_few(backend, monkeypatch):
    def error():
        program = prepared("t2/hamming", backend, plain_modulus=257, key_switching="HYBRID")
        twin = exact_twin(program)
        assert twin.parameters.log_n <= program.parameters.log_n - 5
        return rehearse(backend, program.parameters, twin, print)

    assert error() == 0
    # At full size, the plan of this faulty model gives a wrong answer.
    monkeypatch.setattr(noise, "_MARGIN", -14)
    assert error() > 0


def test_a_rehearsal_leaves_the_standard_to_the_library():
    program = prepared("t2/chi-squared", BGV)
    too_small = replace(program.parameters, log_n=program.parameters.log_n - 1)
    with pytest.raises(fc.InputError, match=r"in its rehearsal, .*ring dimension"):
        rehearse(BGV, too_small, exact_twin(program), print)


@pytest.mark.parametrize(
    ("program", "backend", "settings", "message"),
    [
        ("t2/hamming", "tenseal-bfv", {"digits": 2}, "no HYBRID key switching"),
        ("t2/hamming", BGV.name, {"digits": 2, "key_switching": "BV"}, "digits is for HYBRID"),
        ("t2/hamming", BFV.name, {"log_n": 18}, "is for scripts"),
        ("t2/hamming", "openfhe-gates", {"key_switching": "BV"}, "does not apply"),
        ("micro/sign", None, {"key_switching": "BV"}, "is for BFV, BGV and scripts"),
        ("micro/sign", None, {"scale_bits": 60}, "too wide for CKKS"),
    ],
)
def test_settings_that_do_not_apply_are_refused(tmp_path, program, backend, settings, message):
    (tmp_path / "p.json").write_text(json.dumps(settings))
    with pytest.raises(fc.InputError, match=message):
        fc.predict(program, backend=backend, params=tmp_path / "p.json")


@pytest.mark.parametrize("program", ["t2/hamming", "t2/euclidean-real"])
def test_a_machine_without_the_library_says_that_nothing_was_rehearsed(program, monkeypatch):
    monkeypatch.setattr(Environment, "is_built", False)
    monkeypatch.setattr(Environment, "obstacle", "It has no build for this processor.")
    tuned = fc.tune(program, machine="reference")
    assert not tuned.rehearsed
    assert "NOT REHEARSED, so its noise is only simulated. It has no build" in str(tuned)
