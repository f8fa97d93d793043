"""The stand-in for BFV, BGV and gates against the real library."""

import json

import pytest

import fhecast as fc
from support.programs import fhecast

PRELUDE = """\
from openfhe import *
def context(kind, p, depth, **more):
    settings = kind()
    for name, value in dict(PlaintextModulus=p, MultiplicativeDepth=depth, **more).items():
        getattr(settings, "Set" + name)(value)
    cc = GenCryptoContext(settings)
    for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE): cc.Enable(feature)
    return cc
def small(kind, p=65537, depth=4, **more):
    global cc, keys
    cc = context(kind, p, depth, SecurityLevel=HEStd_NotSet, RingDim=512, **more)
    keys = cc.KeyGen()
    cc.EvalMultKeyGen(keys.secretKey)
def encrypt(values): return cc.Encrypt(keys.publicKey, cc.MakePackedPlaintext(values))
def show(x):
    plain = cc.Decrypt(x, keys.secretKey)
    plain.SetLength(5)
    print("=", x.GetLevel(), x.NumberCiphertextElements(), plain.GetPackedValue(), plain)
"""
CALLS = """
cc.EvalRotateKeyGen(keys.secretKey, [1, -2]); cc.EvalSumKeyGen(keys.secretKey)
x, y, mask = encrypt([1, -2, 3, 4]), encrypt([300, 5, 0, 7]), cc.MakePackedPlaintext([2, 0, 1])
square = cc.ModReduce(cc.EvalSquare(y))
for z in (
    cc.EvalAdd(x, y), cc.EvalSub(x, mask), cc.EvalNegate(x), square, cc.EvalMult(x, mask),
    cc.EvalMult(square, x), cc.EvalAdd(square, x), cc.EvalMultNoRelin(x, y), x + y,
    cc.Relinearize(cc.EvalMultNoRelin(x, y)), cc.EvalRotate(x, 1), cc.EvalAtIndex(square, -2),
    cc.EvalAddMany([x, y, x]), cc.EvalMultMany([x, y, x]), cc.EvalSum(x, 4),
    cc.EvalInnerProduct(x, y, 4),
): show(z)
cc.EvalAddInPlace(x, y); cc.EvalNegateInPlace(x); show(x)
"""
SCRIPTS = {
    "bfv": "small(CCParamsBFVRNS, BatchSize=4)" + CALLS,
    "bgv": "small(CCParamsBGVRNS, BatchSize=4)" + CALLS,
    "manual": "small(CCParamsBGVRNS, BatchSize=4, ScalingTechnique=FIXEDMANUAL)" + CALLS,
    "coefficients": """
small(CCParamsBFVRNS, p=17)
x = cc.Encrypt(keys.publicKey, cc.MakeCoefPackedPlaintext([3, -1, 2]))
print("=", cc.Decrypt(cc.EvalMult(x, x), keys.secretKey).GetCoefPackedValue()[:6])
""",
    "rings": """
for kind in (CCParamsBFVRNS, CCParamsBGVRNS):
    for p, depth in ((65537, 1), (65537, 2), (65537, 5), (786433, 2), (257, 3), (65537, 8)):
        print("=", context(kind, p, depth).GetRingDimension())
small(CCParamsBFVRNS); cc.EvalNegate(encrypt([1]))
""",
    "gates": """
cc = BinFHEContext(); cc.GenerateBinFHEContext(TOY); key = cc.KeyGen(); cc.BTKeyGen(key)
for n in range(8):
    a, b, c = (cc.Encrypt(key, n >> i & 1) for i in range(3))
    bits = [cc.EvalBinGate(gate, a, cc.EvalNOT(b)) for gate in (AND, OR, NAND, NOR, XOR, XNOR)]
    bits += [cc.EvalBinGate(gate, [a, b, c]) for gate in (MAJORITY, CMUX)] + [cc.Bootstrap(a)]
    print("=", [cc.Decrypt(key, bit) for bit in bits])
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SCRIPTS)
def test_it_prints_and_counts_what_the_library_does(tmp_path, name):
    (tmp_path / "s.py").write_text(PRELUDE + SCRIPTS[name])
    runs = [
        fhecast(*command, "--script", tmp_path / "s.py", "--json")
        for command in (["predict"], ["measure", "--repeats", 1, "--events", ""])
    ]
    assert [done.returncode for done in runs] == [0, 0], runs
    forecast, real = ([line for line in r.stderr.splitlines() if line[:1] == "="] for r in runs)
    assert forecast == real != []
    forecast, real = (json.loads(done.stdout) for done in runs)
    for key in ("operations", "backend", "parameters"):
        assert forecast[key] == real[key]
    assert forecast["backend"] != "openfhe-ckks"
    assert forecast["seconds"] > 0 < forecast["setup_seconds"]["keygen"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("small(CCParamsBFVRNS, p=17); encrypt([1])", "17 has no slots"),
        ("small(CCParamsBFVRNS); cc.EvalRotate(encrypt([1]), 1)", "no key to rotate by 1"),
        ("small(CCParamsBGVRNS); cc.EvalMult(encrypt([1]), 2)", "no bare number"),
        ("small(CCParamsBGVRNS); cc.ReKeyGen()", "ReKeyGen cannot be priced"),
        ("c = BinFHEContext(); c.GenerateBinFHEContext(STD128, True, 12)", "arbitrary functions"),
    ],
)
def test_what_it_cannot_follow_is_refused_by_line(tmp_path, body, message):
    (tmp_path / "s.py").write_text(PRELUDE + body)
    with pytest.raises(fc.InputError, match=f"s.py:1.: .*{message}"):
        fc.predict(script=tmp_path / "s.py")


def test_a_script_deeper_than_its_depth_is_warned_of_and_cannot_be_tuned(tmp_path):
    body = "small(CCParamsBFVRNS, depth=1); show(cc.EvalSquare(cc.EvalSquare(encrypt([2]))))"
    (tmp_path / "s.py").write_text(PRELUDE + body)
    (hazard,) = fc.predict(script=tmp_path / "s.py").hazards
    assert hazard.startswith("s.py:")
    assert "may decrypt wrongly" in hazard
    with pytest.raises(fc.InputError, match="does not use CKKS"):
        fc.tune(script=tmp_path / "s.py")
