"""The stand-in against the real library: the same levels, values, rings and calls."""

import os
import random
import re
import subprocess
from pathlib import Path

import pytest

import fhecast as fc
from support.programs import write_script

SCRIPTS = sorted((Path(__file__).parents[2] / "benchmarks/scripts").glob("*.py"))
COMPOSITE = "COMPOSITESCALINGAUTO); parameters.SetRegisterWordSize(32"
TECHNIQUES = ["FIXEDMANUAL", "FIXEDAUTO", "FLEXIBLEAUTO", "FLEXIBLEAUTOEXT", COMPOSITE]
# Each leaves values within [-1, 1]. `done` is the rescale that FIXEDMANUAL needs.
MOVES = [
    "done(cc.EvalMult(cc.EvalAdd({a}, {b}), 0.5))",
    "done(cc.EvalMult(0.5, cc.EvalSub({a}, {b})))",
    "done(cc.EvalMult({a}, {b}))",
    "done(cc.EvalMultMutable({a}.Clone(), {b}.Clone()))",
    "done(cc.Relinearize(cc.EvalMultNoRelin({a}, {b})))",
    "cc.ComposedEvalMult({a}, {b})",
    "done(cc.EvalMult(mask, {a}))",
    "done(cc.EvalSub(mask, cc.EvalSquare({a})))",
    "cc.EvalSub(0.1, done(cc.EvalMult({a}, 0.5)))",
    "cc.EvalRotate(cc.EvalNegate({a}), 1)",
    "cc.EvalLinearWSum([{a}, {a} if manual else {b}], [0.25, 0.5])",
    "cc.EvalMultMany([{a}, {b}, x])",
    "cc.EvalPoly({a}, [0.1, 0.2, 0, 0.3])",
    "cc.EvalChebyshevSeries({a}, [0.2, 0.3, 0.1], -2, 2)",
    "changed(cc.EvalSquareInPlace, {a})",
    "changed(cc.EvalMultMutableInPlace, {a}, {b}.Clone())",
    "changed(cc.RescaleInPlace, changed(cc.EvalMultInPlace, {a}, 0.5))",
    "done(cc.EvalMult(changed(cc.EvalAddInPlace, {a}, {b}), 0.5))",
    "done(cc.EvalMult(changed(cc.EvalSubMutableInPlace, {a}, {b}.Clone()), 0.5))",
    "cc.EvalSin({a}, -1, 1, 7)",
]


def numbers(text):
    return [float(word) for word in re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", text)]


def agree(script, openfhe, capsys, tolerance=1e-5):
    real = subprocess.run(
        [openfhe.python, script],
        env=os.environ | openfhe.variables(),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    forecast = fc.predict(script=script)
    assert numbers(real.stdout)
    assert numbers(capsys.readouterr().err) == pytest.approx(numbers(real.stdout), abs=tolerance)
    return forecast


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_script_makes_the_same_calls_and_prints_the_same(script, capsys):
    forecast = fc.predict(script=script, log_n=10)
    simulated = capsys.readouterr().err
    measured = fc.measure(script=script, log_n=10, repeats=1, events=[])
    real = capsys.readouterr().err.partition("Run 1 of 1")[2].partition("Stored as")[0]
    assert numbers(simulated) == pytest.approx(numbers(real), abs=1e-3)

    def calls(rows):
        return [{k: v for k, v in row.items() if k != "seconds"} for row in rows]

    assert calls(forecast.breakdown) == calls(measured.breakdown)
    assert calls(forecast.lines) == calls(measured.lines)
    assert (forecast.contexts, forecast.unpriced, measured.correct) == (measured.contexts, [], None)
    assert all(row["seconds"] > 0 for row in measured.breakdown)
    assert sum(row["seconds"] for row in forecast.breakdown) == pytest.approx(
        forecast.seconds, 0.02
    )


@pytest.mark.slow
@pytest.mark.parametrize("technique", TECHNIQUES, ids=lambda text: text.partition(")")[0])
def test_random_calls_reach_the_librarys_levels(tmp_path, openfhe, capsys, technique):
    draw = random.Random(technique)
    lines = [
        "cc.EvalRotateKeyGen(keys.secretKey, [1])",
        "mask, done = cc.MakeCKKSPackedPlaintext([0.5] * 8), cc.Rescale",
        "manual = cc.GetScalingTechnique() == FIXEDMANUAL",
        "def changed(call, c, *others): c = c.Clone(); call(c, *others); return c",
    ]
    for _ in range(40):
        lines.append("v = [x, cc.EvalRotate(x, 1)]")
        for count in range(2, 6):
            operands = {name: f"v[{draw.randrange(count)}]" for name in "ab"}
            lines.append(f"v.append({draw.choice(MOVES).format(**operands)}); show(v[-1])")
    settings = f"parameters.SetMultiplicativeDepth(20); parameters.SetScalingTechnique({technique})"
    agree(write_script(tmp_path, "\n".join(lines), settings), openfhe, capsys)


@pytest.mark.parametrize(
    ("technique", "secret", "iterations"),
    [
        ("FLEXIBLEAUTOEXT", "UNIFORM_TERNARY", 1),
        ("FLEXIBLEAUTO", "SPARSE_TERNARY", 1),
        ("FIXEDMANUAL", "UNIFORM_TERNARY", 1),
        ("FIXEDAUTO", "UNIFORM_TERNARY", 2),
    ],
)
def test_a_bootstrap_leaves_the_librarys_level(
    tmp_path, openfhe, capsys, technique, secret, iterations
):
    settings = (
        f"parameters.SetScalingTechnique({technique}); parameters.SetSecretKeyDist({secret}); "
        f"depth = 5 + CryptoContext.GetBootstrapDepth([2, 2], {secret}); "
        "parameters.SetMultiplicativeDepth(depth); parameters.SetScalingModSize(59)"
    )
    body = f"""
cc.EvalBootstrapSetup([2, 2], [0, 0], 8)
cc.EvalBootstrapKeyGen(keys.secretKey, 8)
low = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([0.25, 0.5], 1, depth - 1))
print(depth)
show(cc.EvalBootstrap(low, {iterations}, {15 * (iterations - 1)}))
show(cc.EvalBootstrap(x))"""
    forecast = agree(write_script(tmp_path, body, settings), openfhe, capsys, 1e-3)
    assert forecast.operations == {"bootstrap": 2}
    assert forecast.memory["evaluation_keys"] > 5


@pytest.mark.slow
def test_the_ring_is_the_one_that_the_library_chooses(tmp_path, openfhe, capsys):
    body = """
import itertools
standards = (HEStd_128_classic, HEStd_256_classic, HEStd_192_quantum)
techniques = (FLEXIBLEAUTOEXT, FIXEDAUTO)
points = itertools.product(standards, techniques, range(1, 8), (30, 50))
for standard, technique, depth, scale in points:
    settings = CCParamsCKKSRNS()
    settings.SetSecurityLevel(standard)
    settings.SetScalingTechnique(technique)
    settings.SetMultiplicativeDepth(depth)
    settings.SetScalingModSize(scale)
    print(GenCryptoContext(settings).GetRingDimension())
show(x + x)"""
    agree(write_script(tmp_path, body), openfhe, capsys)


def test_complex_values_and_bv_keys(tmp_path, openfhe, capsys):
    settings = (
        "parameters.SetCKKSDataType(COMPLEX); parameters.SetKeySwitchTechnique(BV); "
        "parameters.SetDigitSize(10)"
    )
    body = """
z = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([0.5 + 0.25j, 1j]))
for value in cc.Decrypt(cc.EvalMult(cc.EvalSquare(z), 2j), keys.secretKey).GetCKKSPackedValue():
    print(value.real, value.imag)"""
    forecast = agree(write_script(tmp_path, body, settings), openfhe, capsys)
    assert any("BV key switching" in note for note in forecast.notes)


def test_what_a_script_may_ask_has_the_librarys_answer(tmp_path, openfhe, capsys):
    body = """
import math
for secret in (UNIFORM_TERNARY, SPARSE_TERNARY):
    print(cc.GetBootstrapDepth([4, 3], secret), cc.GetBootstrapDepth(8, [4, 3], secret))
print(cc.FindAutomorphismIndex(3), cc.GetKeyGenLevel(), len(x.GetElements()))
print(round(math.log2(x.GetScalingFactor())), round(math.log2(cc.EvalSquare(x).GetScalingFactor())))
cc.EvalRotateKeyGen(keys.secretKey, [1])
show(cc.EvalAtIndex(x, 0))
print([int(getattr(parameters, name)()) for name in NAMES if "Compress" not in name])"""
    listing = "import openfhe as o; print([n for n in dir(o.CCParamsCKKSRNS) if n[:3] == 'Get'])"
    names = subprocess.check_output(
        [openfhe.python, "-c", listing], env=os.environ | openfhe.variables(), text=True
    )
    agree(write_script(tmp_path, body.replace("NAMES", names.strip())), openfhe, capsys)
