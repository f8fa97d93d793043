"""`tune` on scripts, judged by what they print when they really run."""

import math
import os
import subprocess

import pytest

import fhecast as fc
from support.programs import write_script

INTEGERS = """\
from openfhe import *
parameters = CCParams{scheme}RNS()
parameters.SetMultiplicativeDepth(5)
{modulus}
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE): cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
cc.EvalRotateKeyGen(keys.secretKey, [1])
x = cc.Encrypt(keys.publicKey, cc.MakePackedPlaintext({values}))
y = cc.EvalRotate(cc.EvalMult(x, x), 1)
print("got", cc.Decrypt(y, keys.secretKey).GetPackedValue()[:2])
"""
# The series' terms cancel, so its error is far above that of one product.
STEEP_SERIES = """\
import math, numpy as np
values = np.array([-5.0, 0.5, 3.0, 6.5])
x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(list(values)))
y = cc.Decrypt(cc.EvalChebyshevFunction(math.cosh, x, -9, 9, 21), keys.secretKey)
y.SetLength(4)
clear = np.polynomial.Chebyshev.interpolate(np.cosh, 21, [-9, 9])(values)
print("error", abs(clear - y.GetRealPackedValue()).max())"""


def on_integers(folder, scheme, modulus, values="[1, 20, 300]"):
    setter = f"parameters.SetPlaintextModulus({modulus})" if modulus else ""
    path = folder / "integers.py"
    path.write_text(INTEGERS.format(scheme=scheme, modulus=setter, values=values))
    return path


def printed(capfd, word):
    lines = capfd.readouterr().err.splitlines()
    return [line.removeprefix(f"{word} ") for line in lines if line.startswith(f"{word} ")]


@pytest.mark.slow
def test_a_steep_series_really_keeps_the_bits_that_were_asked_for(tmp_path, capfd):
    wide = "parameters.SetScalingModSize(59); parameters.SetMultiplicativeDepth(10)"
    script = write_script(tmp_path, STEEP_SERIES, wide)
    on = {"script": script, "threads": 1}
    tuned = fc.tune(log_n=11, security="none", verify=True, output=tmp_path / "p.json", **on)
    _, real = printed(capfd, "error")  # the sets that were tried show nothing
    assert -math.log2(float(real)) >= 20
    assert tuned.verified
    assert tuned.params["depth"] < 10
    assert fc.predict(params=tuned.params_file, **on).seconds == pytest.approx(tuned.seconds)


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "modulus", "chosen"), [("BFV", 7340033, 0), ("BGV", 0, 786433)])
def test_integers_stay_right_and_get_faster(tmp_path, capfd, openfhe, scheme, modulus, chosen):
    tuned = fc.tune(script=on_integers(tmp_path, scheme, modulus), threads=1, verify=True)
    assert printed(capfd, "got")[-1] == "[400, 90000]"
    assert tuned.params.get("plain_modulus", 0) == chosen
    assert tuned.parameters["plain_modulus"] == modulus + chosen
    assert (tuned.verified, tuned.insecure, tuned.params["depth"]) == (True, False, 1)
    assert tuned.gain > 2
    built = subprocess.check_output(
        [openfhe.python, "-c", tuned.code + "print(cc.GetModulus())"],
        env=os.environ | openfhe.variables(),
    )
    special = 60 * tuned.parameters["special_primes"]
    assert math.log2(float(built)) + special == pytest.approx(tuned.parameters["log_qp"], abs=1)


@pytest.mark.slow
def test_a_script_that_rotates_a_full_row_keeps_its_ring(tmp_path):
    tuned = fc.tune(script=on_integers(tmp_path, "BFV", 65537, "[1, 2] * 2100"), threads=1)
    assert tuned.parameters["log_n"] == tuned.own["parameters"]["log_n"] == 14
    assert tuned.gain > 1.5


def test_another_librarys_script_is_refused_before_it_runs(tmp_path):
    (tmp_path / "other.py").write_text("import tenseal\nraise SystemExit(3)")
    with pytest.raises(fc.InputError, match="uses TenSEAL, whose scripts tune does not cover"):
        fc.tune(script=tmp_path / "other.py")
