"""Seeded programs on BFV and BGV, run at full size and then rehearsed. Arguments: FIRST LAST RING.

Prints a JSON line for each step: what each run decrypts, and the bits that each leaves for noise.
"""

import json
import random
import sys
from bisect import bisect

import numpy as np
import openfhe

from fhecast.frontends.scripts.openfhe.runtime.integers.observer import Integers
from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

MOST_BITS = 200
CHOICES = {
    "BFV": {
        "MultiplicationTechnique": ["BEHZ", "HPS", "HPSPOVERQ", "HPSPOVERQLEVELED"],
        "EncryptionTechnique": ["STANDARD", "STANDARD", "EXTENDED"],
        "ScalingModSize": [60, 60, 45],
    },
    "BGV": {
        "ScalingTechnique": ["FIXEDMANUAL", "FIXEDAUTO", "FLEXIBLEAUTO", "FLEXIBLEAUTOEXT"],
        "EvalAddCount": [5, 5, 0, 200],
    },
}
SWITCHING = [
    {},
    {},
    {"KeySwitchTechnique": "HYBRID"},
    {"KeySwitchTechnique": "BV", "DigitSize": 10},
]
STEPS = {
    "product": lambda cc, x, y, plain: cc.EvalMult(x, y),
    "square": lambda cc, x, y, plain: cc.EvalSquare(x),
    "late product": lambda cc, x, y, plain: cc.Relinearize(cc.EvalMultNoRelin(x, y)),
    "tree": lambda cc, x, y, plain: cc.EvalMultMany([x, y]),
    "plain product": lambda cc, x, y, plain: cc.EvalMult(x, plain),
    "sum": lambda cc, x, y, plain: cc.EvalAdd(x, y),
    "plain difference": lambda cc, x, y, plain: cc.EvalSub(x, plain),
    "many": lambda cc, x, y, plain: cc.EvalAddMany([x] * 20),
    "rotation": lambda cc, x, y, plain: cc.EvalRotate(x, -1),
    "total": lambda cc, x, y, plain: cc.EvalSum(x, 64),
    "reduction": lambda cc, x, y, plain: cc.ModReduce(x),
}


def context_of(draw, ring):
    scheme = draw.choice(list(CHOICES))
    given = {name: draw.choice(each) for name, each in CHOICES[scheme].items()}
    given |= draw.choice(SWITCHING) | {
        "PlaintextModulus": draw.choice([65537, 65537, 786433, 536903681][: 3 + (scheme == "BFV")]),
        "MultiplicativeDepth": draw.randint(1, 5),
        "SecretKeyDist": draw.choice(["UNIFORM_TERNARY"] * 4 + ["GAUSSIAN", "SPARSE_TERNARY"]),
    }
    settings = getattr(openfhe, f"CCParams{scheme}RNS")()
    fixed = {"SecurityLevel": "HEStd_NotSet", "RingDim": ring, "BatchSize": 64}
    for name, value in (given | fixed).items():
        getattr(settings, f"Set{name}")(getattr(openfhe, str(value), value))
    cc = openfhe.GenCryptoContext(settings)
    for feature in ("PKE", "KEYSWITCH", "LEVELEDSHE", "ADVANCEDSHE"):
        cc.Enable(getattr(openfhe, feature))
    return cc, f"{scheme} {' '.join(map(str, given.values()))}"


def plaintext_of(cc, draw, is_packed):
    ring = cc.GetRingDimension()
    values = [draw.choice([-3, -1, 1, 2, 9]) for _ in range(draw.choice([1, 4, 4, ring]))]
    if not is_packed:
        return cc.MakeCoefPackedPlaintext(values)
    return cc.MakePackedPlaintext(values * draw.choice([1, ring // len(values)]))


def trial(seed, ring, margin_of):
    draw = random.Random(seed)
    openfhe.ClearEvalMultKeys()
    openfhe.CryptoContext.ClearEvalAutomorphismKeys()
    try:
        cc, label = context_of(draw, ring)
    except RuntimeError:
        return
    keys, is_packed = cc.KeyGen(), draw.random() < 0.8
    cc.EvalMultKeyGen(keys.secretKey)
    cc.EvalRotateKeyGen(keys.secretKey, [-1])
    cc.EvalSumKeyGen(keys.secretKey)

    def decrypt(x):
        plain = cc.Decrypt(x, keys.secretKey)
        return np.array(plain.GetPackedValue() if is_packed else plain.GetCoefPackedValue())

    made = [cc.Encrypt(keys.publicKey, plaintext_of(cc, draw, is_packed)) for _ in range(2)]
    plain, names = plaintext_of(cc, draw, is_packed), ["fresh"]
    while len(names) < 10:
        row = {"case": f"{seed} {label} {is_packed}: {', '.join(names)}"}
        digest = hash(tuple(decrypt(made[-1]).tolist()))
        yield row | {"values": digest, "margin": margin_of(cc, made[-1], decrypt)}
        names.append(draw.choice(list(STEPS)))
        try:
            made.append(STEPS[names[-1]](cc, made[-1], draw.choice(made), plain))
        except RuntimeError:  # out of limbs
            return


def real_margin(cc, x, decrypt):
    """How often it can be doubled and still decrypt, to half a bit."""
    doubles, values, p = [x], decrypt(x), cc.GetPlaintextModulus()
    for _ in range(MOST_BITS):
        doubles.append(doubles[-1] + doubles[-1])

    def is_lost(bits):
        return ((decrypt(doubles[bits]) - values * pow(2, bits, p)) % p).any()

    return bisect(range(MOST_BITS), False, key=is_lost) - 0.5


def main(first, last, ring):
    real = [list(trial(seed, ring, real_margin)) for seed in range(first, last)]
    rehearser = Rehearser({"overrides": {}, "script": __file__})
    (integers,) = (each for each in rehearser.observers if isinstance(each, Integers))
    rehearser.begin()

    def simulated_margin(cc, x, decrypt):
        noise = integers.of_twin(rehearser.twins.of(cc)).noise
        return min(noise.margin(integers.shadows[x].noisy), MOST_BITS)

    for seed, rows in enumerate(real, first):
        rehearser.hazards.clear()
        for row, told in zip(rows, trial(seed, ring, simulated_margin), strict=True):
            hazards = [each for each in rehearser.hazards if "garbage" in each]
            agrees = row.pop("values") == told["values"]
            print(
                json.dumps(
                    row | {"simulated": told["margin"], "agrees": agrees, "hazards": hazards}
                )
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
