"""Rehearsals of BFV and BGV, against the same scripts at full size."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import fhecast as fc
from fhecast.frontends.scripts.openfhe.runtime.integers.residues import Residues

HERE = Path(__file__).parent
CAUSES = {
    "wraps_a_sum": "passes half of the plaintext modulus, 65537",
    "garbage_from_plain_products": "the noise outgrows the modulus",
    "garbage_from_an_unrelinearized_operand": "EvalMult is given a product that is not relin",
    "garbage_where_no_key_can_tell": "EvalMult is given a product that is not relin",
    "garbage_after_compression": "EvalAdd raises no error, but its result is wrong",
    "garbage_for_the_wrong_key": "this key does not fit",
    "garbage_without_a_party": "a share is missing",
}


def rows_of(openfhe, program, *arguments):
    variables = {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(Path(fc.__file__).parents[1])}
    printed = subprocess.check_output(
        [openfhe.python, HERE / program, *map(str, arguments)],
        env=os.environ | openfhe.variables() | variables,
        text=True,
    )
    return [json.loads(line) for line in printed.splitlines()]


@pytest.mark.slow
def test_a_script_is_told_what_it_would_get_or_where_that_is_lost(openfhe):
    rows = rows_of(openfhe, "integer_cases.py")
    lines = (HERE / "integer_cases.py").read_text().splitlines()
    assert {row["name"] for row in rows} > set(CAUSES)
    for row in rows:
        name, case = row["name"], (row["name"], row["scheme"])
        assert (row["real"] == "error") == name.startswith("error"), case
        assert (row["real"] is False) == name.startswith("garbage"), case
        assert row["told"] == row["real"], case
        assert len(row["hazards"]) == (name in CAUSES), case
        for hazard in row["hazards"]:
            assert CAUSES[name] in hazard, case
            assert lines[int(hazard.split(":")[1].partition(",")[0]) - 1].endswith("# lost"), case


@pytest.mark.slow
def test_the_simulated_noise_is_the_librarys(openfhe):
    rows = rows_of(openfhe, "noise_trials.py", 200, 216, 2048)
    assert not [row for row in rows if not row["agrees"] and not row["hazards"]]
    assert not [row for row in rows if row["hazards"] and row["margin"] > 6]
    assert sum(not row["agrees"] for row in rows) > 5
    errors = [row["simulated"] - row["margin"] for row in rows if not row["hazards"]]
    assert len(errors) > 80
    assert np.mean(np.abs(errors)) < 1
    assert max(errors) < 5


@pytest.mark.slow
def test_a_modulus_without_slots_in_the_true_ring_is_refused_by_line(tmp_path):
    """12289 has slots in the twin's ring."""
    (tmp_path / "s.py").write_text(
        "from openfhe import *\n"
        "settings = CCParamsBFVRNS(); settings.SetPlaintextModulus(12289)\n"
        "cc = GenCryptoContext(settings); cc.Enable(PKE)\n"
        "try: cc.MakePackedPlaintext([1])\n"
        "except Exception: pass\n"
    )
    with pytest.raises(fc.InputError, match=r"s\.py:4: .*12289 has no slots .* such as 65537"):
        fc.predict(script=tmp_path / "s.py", log_n=13)


@pytest.mark.parametrize("p", [2, 65537, 2**32 - 5, 2**60 - 93])
def test_clear_products_are_exact(p):
    steps = Residues(8, p)
    x, y = np.random.default_rng(1).integers(p, size=(2, 8)).tolist()
    slots, coefficients = (
        steps.of(steps.multiply(*(steps.encode(np.array(each), is_packed) for each in (x, y))))
        for is_packed in (True, False)
    )
    assert slots.tolist() == [a * b % p for a, b in zip(x, y, strict=True)]
    signed = [[x[i] * y[k - i] * (1 if i <= k else -1) for i in range(8)] for k in range(8)]
    assert coefficients.tolist() == [sum(terms) % p for terms in signed]
