"""Rehearsals of CKKS and of gates, against the same script at full size."""

import json
import math
import os
import re
import subprocess
from pathlib import Path

import pytest

import fhecast as fc
from fhecast.errors import InputError

CASES = Path(__file__).with_name("verdict_cases.py")
REASONS = {
    "throws_for_growing_errors": "at a scale of 30 bits",
    "throws_for_a_product_that_is_not_relinearized": "EvalMult garbles",
    "throws_for_whole_limbs_as_digits": "BV key switching adds",
    "throws_for_padding_beyond_the_twins_slots": "pad a short vector",
    "throws_for_a_product_too_many": "no level left",
    "throws_for_another_key": "under another key",
    "throws_without_a_party": "has 3 parties",
}
PREAMBLE = """
import math
from openfhe import *
settings = CCParamsCKKSRNS()
settings.SetMultiplicativeDepth(6)
settings.SetBatchSize(8)
cc = GenCryptoContext(settings)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE):
    cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([n / 2 - 2 for n in range(8)]))
"""


def rows_in(output):
    lines = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    return {name: row for line in lines for name, row in line.items()}


def outcome(row):
    return (
        "throws"
        if "thrown" in row
        else "wrong"
        if row["error"] > row["size"] / 100 > 0
        else "sound"
    )


def run_plainly(script, openfhe):
    variables = os.environ | openfhe.variables() | {"OMP_NUM_THREADS": "1"}
    return subprocess.check_output([openfhe.python, script], env=variables, text=True)


@pytest.mark.slow
def test_a_rehearsal_fails_where_a_real_run_does_and_is_as_precise(openfhe, capsys):
    forecast = fc.predict(script=CASES)
    told, real = rows_in(capsys.readouterr().err), rows_in(run_plainly(CASES, openfhe))
    assert told.keys() == real.keys() > REASONS.keys()
    for name, row in real.items():
        assert outcome(told[name]) == outcome(row) == name.partition("_")[0], name
        assert REASONS.get(name, "") in told[name].get("thrown", ""), name
        if name.startswith("sound") and "estimate" in row:
            assert abs(math.log2(told[name]["error"] / row["error"])) < 3, name
            assert abs(told[name]["estimate"] - row["estimate"]) <= 3, name

    lines = enumerate(CASES.read_text().splitlines(), 1)
    marked = {number: text[1] for number, line in lines if (text := re.search("  # (.*)", line))}
    found = {int(re.split("[:,]", hazard)[1]): hazard for hazard in forecast.hazards}
    assert found.keys() == marked.keys()
    assert all(marked[number] in found[number] for number in marked)
    assert forecast.precision_bits is None


@pytest.mark.slow
def test_a_missing_value_spoils_the_other_slots_without_an_error(tmp_path, openfhe):
    script = tmp_path / "gap.py"
    script.write_text(f"""{PREAMBLE}
gap = cc.MakeCKKSPackedPlaintext([5.0, math.nan])
print(cc.Decrypt(keys.secretKey, cc.EvalAdd(x, gap)).GetRealPackedValue()[0])
""")
    (hazard,) = fc.predict(script=script).hazards
    assert hazard.startswith("gap.py:14: the data holds a NaN")
    assert float(run_plainly(script, openfhe)) != pytest.approx(3, abs=0.1)


@pytest.mark.slow
def test_precision_is_of_the_series_and_a_note_gives_the_rest(tmp_path, openfhe):
    script = tmp_path / "logistic.py"
    script.write_text(f"""{PREAMBLE}
found = cc.Decrypt(keys.secretKey, cc.EvalLogistic(x, -5, 5, 9)).GetRealPackedValue()
logistic, points = lambda x: 1 / (1 + math.exp(-x)), [n / 2 - 2 for n in range(8)]
for wanted in EvalChebyshevFunctionPtxt(logistic, points, -5, 5, 9), map(logistic, points):
    print(max(abs(a - b) for a, b in zip(found, wanted)))
""")
    forecast = fc.predict(script=script)
    from_series, from_function = map(float, run_plainly(script, openfhe).split())
    assert forecast.precision_bits == pytest.approx(-math.log2(from_series), abs=3)
    assert forecast.hazards == []
    assert any(
        f"logistic.py:14 leaves the result up to {from_function:.1g}" in n for n in forecast.notes
    )


def test_a_series_is_judged_against_its_functions_usual_size_too(tmp_path):
    script = tmp_path / "unlikely.py"
    script.write_text(f"""{PREAMBLE}
x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([-20.5]))
cc.Decrypt(keys.secretKey, cc.EvalLogistic(x, -25, 25, 27))
cc.Decrypt(keys.secretKey, cc.EvalLogistic(x, -25, 25, 3))
cc.Decrypt(keys.secretKey, cc.EvalDivide(x, -100, 100, 27))
cc.Decrypt(keys.secretKey, cc.EvalChebyshevFunction(math.exp, x, -25, 3, 9))
""")
    assert [each.split(":")[1] for each in fc.predict(script=script).hazards] == ["16", "17", "18"]


@pytest.mark.slow
def test_a_call_that_never_returns_is_refused(tmp_path):
    script = tmp_path / "endless.py"
    script.write_text(f"{PREAMBLE}cc.EvalPolyPS(x, [1.0, 2.0, 3.0])\n")
    with pytest.raises(InputError, match=r"endless.py:13: .*never returns at degree 2"):
        fc.predict(script=script, timeout=20)
