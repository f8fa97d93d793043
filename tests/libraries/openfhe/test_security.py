"""The standard's tables, and the moduli that they are applied to, against the real libraries."""

import json
import os
import random
import subprocess

import pytest

import fhecast as fc
from fhecast.ir.parameters import Request
from fhecast.ir.security import STANDARDS, modulus_limit, standard_met
from fhecast.libraries.openfhe.reading import read
from fhecast.libraries.openfhe.script_gates import GateScriptParameters
from fhecast.store.disk.paths import PACKAGE

# The table is a std::vector of four numbers a row: secret, ring, level and the largest log QP.
TABLE = """
import ctypes, json, pathlib, openfhe
core = ctypes.CDLL(pathlib.Path(openfhe.__file__).parent / "lib/libOPENFHEcore.so.1")
name = "_ZN8lbcrypto14StdLatticeParm23StandardLatticeParmSetsE"
start, end = (ctypes.c_size_t * 2).in_dll(core, name)
rows = (ctypes.c_uint32 * 4 * ((end - start) // 16)).from_address(start)
print(json.dumps(list(map(list, rows))))
"""
# The sizes of serialized keys tell how many primes they have beside those of Q.
CONTEXTS = """
import json, sys, openfhe as o
from fhecast.libraries.openfhe.runtime.built import parameters_of
from fhecast.libraries.openfhe.runtime.contexts import facts_of
def built(scheme, given):
    settings = getattr(o, f"CCParams{scheme}RNS")()
    for name, value in given.items():
        getattr(settings, "Set" + name)(getattr(o, value) if isinstance(value, str) else value)
    try:
        cc = o.GenCryptoContext(settings)
    except RuntimeError:
        return None
    ours = parameters_of(cc, facts_of(o, cc), settings).summary()
    cc.Enable(o.PKE); cc.Enable(o.KEYSWITCH)
    ring, keys, text = cc.GetRingDimension(), cc.KeyGen(), o.Serialize(cc, o.JSON)
    limbs = lambda key: len(o.Serialize(key, o.BINARY)) // (16 * ring)
    own = text.count('"cm"') - 1
    bits = int(str(cc.GetElementParams().GetModulus())).bit_length()
    if settings.GetKeySwitchTechnique() == o.BV:
        return ours, ring, bits + (limbs(keys.publicKey) - own) * settings.GetScalingModSize()
    digits = int(text.partition('"dnum":')[2].partition(",")[0])
    key = cc.KeySwitchGen(keys.secretKey, keys.secretKey)
    return ours, ring, bits + 60 * (limbs(key) // digits - own)
print(json.dumps([built(*each) for each in json.load(sys.stdin)]))
"""
GATES = """
import json, openfhe as o
sizes = {}
for name, member in o.BINFHE_PARAMSET.__members__.items():
    cc = o.BinFHEContext()
    cc.GenerateBinFHEContext(member, o.LMKCDEY if "LMK" in name else o.AP)
    sizes[name] = cc.GetN().bit_length() - 1, int(str(cc.GetQ())).bit_length()
print(json.dumps(sizes))
"""
EXACT_CHOICES = {
    "MultipartyMode": ["NOISE_FLOODING_MULTIPARTY"],
    "ThresholdNumOfParties": [3, 20],
    "StandardDeviation": [1.0, 500.0],
}
CHOICES = {
    "CKKS": {"ScalingModSize": [28, 37, 59], "ScalingTechnique": ["FIXEDAUTO", "FLEXIBLEAUTO"]},
    "BFV": EXACT_CHOICES
    | {
        "KeySwitchTechnique": ["HYBRID"],
        "ScalingModSize": [40, 55],
        "EncryptionTechnique": ["EXTENDED"],
    },
    "BGV": EXACT_CHOICES
    | {"ScalingTechnique": ["FIXEDMANUAL", "FIXEDAUTO"], "EvalAddCount": [0, 100]},
}


def ask(openfhe, program, question=None):
    answer = subprocess.check_output(
        [openfhe.python, "-c", program],
        input=json.dumps(question),
        env=os.environ
        | openfhe.variables()
        | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(PACKAGE.parent)},
        text=True,
    )
    return json.loads(answer)


def test_the_tables_are_openfhes(openfhe):
    secrets = {1: "gaussian", 2: "ternary"}
    rows = [row for row in ask(openfhe, TABLE) if row[0] in secrets]
    assert len(rows) == 2 * 6 * 8
    for secret, ring, level, limit in rows:
        standard, log_n = STANDARDS[level % 3], ring.bit_length() - 1
        assert modulus_limit(standard, log_n, secrets[secret], quantum=level > 2) == limit


@pytest.mark.parametrize("scheme", CHOICES)
def test_a_scripts_ring_and_modulus_are_the_librarys(openfhe, scheme):
    draw, cases = random.Random(scheme), []
    choices = CHOICES[scheme] | {"SecretKeyDist": ["GAUSSIAN", "SPARSE_TERNARY"]}
    for _ in range(30):
        given = {name: draw.choice(each) for name, each in choices.items() if draw.random() < 0.3}
        given["MultiplicativeDepth"] = draw.randint(1, 3)
        if scheme != "CKKS":
            given["PlaintextModulus"] = draw.choice([257, 65537, 786433])
        given["SecurityLevel"] = draw.choice(["HEStd_NotSet", "HEStd_128_quantum"])
        cases.append((scheme, given | {"RingDim": 4096 * given["SecurityLevel"].endswith("Set")}))
    answers = zip(cases, ask(openfhe, CONTEXTS, cases), strict=True)
    accepted = [(case, built) for case, built in answers if built]
    assert len(accepted) > 20
    for case, (summary, ring, log_qp) in accepted:
        ours = read(summary)
        assert 1 << ours.log_n == ring, case
        assert 0 <= ours.log_qp - log_qp <= (scheme == "CKKS"), case
        assert ours.summary() == summary


def test_no_gate_set_is_rated_above_its_ring(openfhe):
    sizes = ask(openfhe, GATES)
    rated = {name: GateScriptParameters.named(name).secure_bits for name in sizes}
    assert {name for name in rated if not rated[name]} == {"TOY", "MEDIUM", "SIGNED_MOD_TEST"}
    for name, (log_n, log_q) in sizes.items():
        assert (rated[name] or 0) <= (standard_met(log_q, log_n) or 0), name


def test_a_seal_ring_beyond_seals_own_table_has_one_label():
    given = {"backend": "tenseal-ckks", "log_n": 16, "depth": 1}
    asked, unasked = (fc.predict("primitives/add", **given, security=s) for s in (128, None))
    assert asked.parameters["secure_bits"] == unasked.parameters["secure_bits"] == 256
    assert fc.measure("primitives/add", **given, security=128, repeats=1, events=[]).correct


def test_a_scaling_technique_may_be_in_any_case():
    assert Request(scaling="fixedAuto") == Request(scaling="FIXEDAUTO")
