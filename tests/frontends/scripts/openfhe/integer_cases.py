"""Short scripts on BFV and BGV, run at full size and then rehearsed. Prints both outcomes as JSON.

Those that get garbage return whether they got the right answer.
"""

import json

import numpy as np
import openfhe as o

from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

RING = 4096
FULL = [i * 7 % 101 - 50 for i in range(RING)]


class Party:
    def __init__(self, scheme, p=65537, depth=2, rotations=(), **more):
        settings = getattr(o, f"CCParams{scheme}RNS")()
        given = {"PlaintextModulus": p, "SecurityLevel": o.HEStd_NotSet, "RingDim": RING} | more
        for name, value in (given | {"MultiplicativeDepth": depth} if depth else given).items():
            getattr(settings, f"Set{name}")(value)
        self.cc = cc = o.GenCryptoContext(settings)
        for feature in (o.PKE, o.KEYSWITCH, o.LEVELEDSHE, o.ADVANCEDSHE, o.MULTIPARTY, o.PRE):
            cc.Enable(feature)
        self.keys = cc.KeyGen()
        cc.EvalMultKeyGen(self.keys.secretKey)
        if rotations:
            cc.EvalRotateKeyGen(self.keys.secretKey, rotations)

    def encrypt(self, values, encoding="Packed", key=None):
        plain = getattr(self.cc, f"Make{encoding}Plaintext")(values)
        return self.cc.Encrypt(key or self.keys.publicKey, plain)

    def decrypt(self, x, encoding="Packed", length=None, key=None):
        plain = self.cc.Decrypt(x, key or self.keys.secretKey)
        if length:
            plain.SetLength(length)
        return getattr(plain, f"Get{encoding}Value")(), ascii(plain) if length else None

    def fuse(self, x, lead, *others):
        shares = self.cc.MultipartyDecryptLead([x], lead.secretKey)
        shares += [self.cc.MultipartyDecryptMain([x], each.secretKey)[0] for each in others]
        return self.cc.MultipartyDecryptFusion(shares).GetPackedValue()

    def joined(self, count):
        parties = [self.keys]
        while len(parties) < count:
            parties.append(self.cc.MultipartyKeyGen(parties[-1].publicKey))
        return parties


def right_arithmetic(scheme, **more):
    me = Party(scheme, depth=3, rotations=[-1, -2], BatchSize=4, **more)
    cc, x, y = me.cc, me.encrypt([1, -2, 3, 4]), me.encrypt(np.array([30, 5, 0, 7]))
    cc.EvalSumKeyGen(me.keys.secretKey)
    mask, square = cc.MakePackedPlaintext([2, 0, 1]), cc.ModReduce(cc.EvalSquare(y))
    results = [
        *(x + y, cc.EvalSub(mask, x), cc.EvalMult(mask, x), cc.EvalAdd(square, x)),
        *(cc.EvalMultNoRelin(x, y), cc.ComposedEvalMult(x, y), cc.Compress(square, 2)),
        *(cc.EvalAddMany([x, y, x]), cc.EvalMultMany([x, y, x]), cc.EvalMerge([x, y, x])),
        *(cc.EvalSum(x, 4), cc.EvalInnerProduct(x, mask, 4), cc.EvalAtIndex(square, -2)),
        cc.EvalFastRotation(x, -1, cc.GetCyclotomicOrder(), cc.EvalFastRotationPrecompute(x)),
        x.Clone(),
    ]
    cc.EvalAddInPlace(x, y)
    cc.EvalNegateInPlace(x)
    cc.EvalAddManyInPlace([y, x, x])
    return [(me.decrypt(z, length=5), z.GetLevel()) for z in (*results, x, y)]


def right_manual_arithmetic(scheme):
    more = {"ScalingTechnique": o.FIXEDMANUAL} if scheme == "BGV" else {"DigitSize": 20}
    return right_arithmetic(scheme, **more)


def right_in_a_full_ring(scheme):
    steps = [1, -3, 256, RING // 2 - 1, RING // 2, -RING - 5]
    me = Party(scheme, rotations=steps)
    cc, x = me.cc, me.encrypt(FULL)
    cc.EvalSumKeyGen(me.keys.secretKey)
    results = [cc.EvalRotate(x, step) for step in steps]
    results += [cc.EvalSum(x, batch) for batch in (3, 9, 300, 700, RING // 2, RING)]
    results += [cc.EvalAutomorphism(x, 3, cc.EvalAutomorphismKeyGen(me.keys.secretKey, [3]))]
    plain = cc.MakePackedPlaintext(FULL)
    return [me.decrypt(z) for z in (*results, cc.EvalMult(x, plain))], plain.GetPackedValue()


def right_coefficients(scheme):
    me = Party(scheme, rotations=[1])
    x, y = me.encrypt(FULL, "CoefPacked"), me.encrypt([0, 1, *[0] * 2000, -2], "CoefPacked")
    return [me.decrypt(z, "CoefPacked") for z in (me.cc.EvalMult(x, y), me.cc.EvalRotate(x, 1))]


def right_strings(scheme):
    me = Party(scheme, p=256)
    return [me.decrypt(me.encrypt(text, "String"), "String") for text in ("hi", "né" * 600)]


def right_with_a_wide_modulus(scheme):
    me = Party(scheme, p=35184372744193 if scheme == "BFV" else 786433, depth=1)
    x = me.encrypt([-(me.cc.GetPlaintextModulus() ** 0.45) // 1])
    return me.decrypt(me.cc.EvalSquare(x), length=1)


def right_modulo_p_on_purpose(scheme):
    me = Party(scheme, p=257, depth=8, NumLargeDigits=4 * (scheme == "BGV"))
    x = me.encrypt([5], "CoefPacked")
    for _ in range(8):
        x = me.cc.EvalSquare(x)
    return me.decrypt(x, "CoefPacked", 1)


def right_under_a_mask(scheme):
    me = Party(scheme)
    mask = me.cc.MakePackedPlaintext([i * 40503 % 65537 for i in range(64)])
    return me.decrypt(me.cc.EvalMult(me.encrypt(FULL), mask), length=64)


def right_where_it_looks(scheme):
    me = Party(scheme)
    return me.decrypt(me.cc.EvalSquare(me.encrypt([3, 300])), length=1)


def right_among_parties(scheme):
    me = Party(scheme, MultipartyMode=o.NOISE_FLOODING_MULTIPARTY)
    parties = me.joined(3)
    x = me.encrypt(FULL, key=parties[-1].publicKey)
    return me.fuse(x + x, *parties)


def right_under_another_key(scheme):
    me = Party(scheme, PREMode=o.INDCPA)
    other = me.cc.KeyGen()
    x = me.cc.ReEncrypt(me.encrypt(FULL), me.cc.ReKeyGen(me.keys.secretKey, other.publicKey))
    return me.decrypt(x, key=other.secretKey)


def wraps_a_sum(scheme):
    me = Party(scheme)
    x = me.encrypt([0] * (RING - 1) + [20000])
    x = me.cc.EvalAdd(x, x)  # lost
    return me.decrypt(me.cc.EvalNegate(x))


def garbage_from_plain_products(scheme):
    """The twin's own noise is small enough for these."""
    more = {"ScalingTechnique": o.FIXEDMANUAL, "ScalingModSize": 47} if scheme == "BGV" else {}
    me = Party(scheme, depth=1, RingDim=16384, **more)
    x, plain = me.encrypt([1]), me.cc.MakePackedPlaintext([1])
    for _ in range(2 if scheme == "BGV" else 3):
        x = me.cc.EvalMult(x, plain)
    assert me.decrypt(x, length=2)[0] == [1, 0]
    x = me.cc.EvalMult(x, plain)  # lost
    return me.decrypt(x + x, length=2)[0] == [2, 0]


def garbage_from_an_unrelinearized_operand(scheme):
    me = Party(scheme)
    x = me.encrypt([2])
    y = me.cc.EvalMultNoRelin(x, x)
    y = me.cc.EvalMult(y, x)  # lost
    return me.decrypt(y + y, length=2)[0] == [16, 0]


def garbage_where_no_key_can_tell(scheme):
    me = Party(scheme)
    parties = me.joined(2)
    x = me.encrypt([2], key=parties[-1].publicKey)
    key = me.cc.KeySwitchGen(parties[1].secretKey, parties[1].secretKey)
    me.cc.InsertEvalMultKey([key])
    x = me.cc.EvalMult(me.cc.EvalMultNoRelin(x, x), x)  # lost
    return me.fuse(x, *parties)[:2] == [8, 0]


def garbage_after_compression(scheme):
    me = Party(scheme, depth=5)
    x = me.cc.Compress(me.encrypt([2, 3]), 2)
    x = me.cc.EvalAdd(x, me.cc.MakePackedPlaintext([1, 1]))  # lost
    return me.decrypt(x, length=2)[0] == [3, 4]


def garbage_for_the_wrong_key(scheme):
    me = Party(scheme)
    plain = me.cc.Decrypt(me.encrypt([2]), me.cc.KeyGen().secretKey)  # lost
    return plain.GetPackedValue()[:2] == [2, 0]


def garbage_without_a_party(scheme):
    me = Party(scheme)
    lead, last = me.joined(2)
    shares = me.cc.MultipartyDecryptLead([me.encrypt([2], key=last.publicKey)], lead.secretKey)
    return me.cc.MultipartyDecryptFusion(shares).GetPackedValue()[:2] == [2, 0]  # lost


def error_beyond_the_twins_slots(scheme):
    return Party(scheme).encrypt([*FULL[1:], 70000])


def error_of_a_key_that_does_not_swap_rows(scheme):
    me = Party(scheme, rotations=[1])
    return me.cc.EvalRotate(me.encrypt([1]), RING // 2 + 1).GetLevel()


def outcome(case, scheme):
    try:
        return case(scheme)
    except (RuntimeError, IndexError):
        return "error"


def main():
    kinds = ("right", "wraps", "garbage", "error")
    cases = {name: case for name, case in globals().items() if name.startswith(kinds)}
    runs = [(name, scheme) for name in cases for scheme in ("BFV", "BGV")]
    real = [outcome(cases[name], scheme) for name, scheme in runs]
    rehearser = Rehearser({"overrides": {}, "script": __file__})
    rehearser.begin()
    for (name, scheme), really in zip(runs, real, strict=True):
        rehearser.hazards.clear()
        told = outcome(cases[name], scheme)
        row = {"name": name, "scheme": scheme, "hazards": list(rehearser.hazards)}
        print(json.dumps(row | {"real": really, "told": told}))


if __name__ == "__main__":
    main()
