"""Prints how far off each case decrypts, so that a rehearsal can be held against a real run.

A comment names what a hazard on its line must say.
"""

import json
import math

import numpy as np
import openfhe as o

RING = 4096
CASES = []
case = CASES.append
random = np.random.default_rng(0)


class Ckks:
    def __init__(self, depth=3, scale=40, slots=RING // 2, scaling=o.FLEXIBLEAUTO, **more):
        settings, self.slots = o.CCParamsCKKSRNS(), slots
        given = {"MultiplicativeDepth": depth, "ScalingModSize": scale, "BatchSize": slots}
        given |= {"SecurityLevel": o.HEStd_NotSet, "RingDim": RING, "ScalingTechnique": scaling}
        for name, value in (given | more).items():
            getattr(settings, f"Set{name}")(value)
        self.cc = cc = o.GenCryptoContext(settings)
        for feature in (o.PKE, o.KEYSWITCH, o.LEVELEDSHE, o.ADVANCEDSHE, o.FHE, o.MULTIPARTY):
            cc.Enable(feature)
        self.keys = cc.KeyGen()
        self.secret = self.keys.secretKey
        cc.EvalMultKeyGen(self.secret)

    def encrypt(self, values, level=0, key=None):
        plain = self.cc.MakeCKKSPackedPlaintext(list(values), 1, level)
        return self.cc.Encrypt(key or self.keys.publicKey, plain)

    def draw(self, low=-1.0, high=1.0):
        values = random.uniform(low, high, self.slots)
        return self.encrypt(values), values

    def read(self, ciphertext):
        return self.cc.Decrypt(self.secret, ciphertext)


@case
def sound_sums_and_rotations_of_a_full_ring():
    c = Ckks()
    (x, v), w = c.draw(), random.uniform(-1, 1, c.slots)
    c.cc.EvalSumKeyGen(c.secret)
    c.cc.EvalRotateKeyGen(c.secret, [700])
    y = c.cc.EvalInnerProduct(c.cc.EvalRotate(x, 700), c.cc.MakeCKKSPackedPlaintext(list(w)), 1024)
    sums = np.convolve(np.tile(np.roll(v, -700) * w, 2), np.ones(1024), "valid")[: c.slots]
    return c.read(c.cc.EvalSub(2.0, c.cc.EvalSquare(y))), 2 - sums**2


@case
def sound_inverse_of_a_sum_that_the_twin_has_only_part_of():
    c = Ckks(depth=7, scale=50)
    x, v = c.draw(0.5, 1.5)
    c.cc.EvalSumKeyGen(c.secret)
    y = c.cc.EvalDivide(c.cc.EvalSum(x, c.slots), 1900, 2200, 27)
    return c.read(c.cc.EvalMult(y, 1000.0)), np.full(c.slots, 1000 / v.sum())


@case
def sound_series_that_amplifies_errors():
    c = Ckks(depth=7, scale=59)
    x, v = c.draw(-9, 9)
    series = np.polynomial.Chebyshev.interpolate(np.exp, 27, [-10, 10])
    return c.read(c.cc.EvalChebyshevFunction(math.exp, x, -10, 10, 27)), series(v)


@case
def sound_padding_outside_the_interval():
    c, v = Ckks(depth=8, scale=50, slots=8), np.array([2.0, 5, 9])
    return c.read(c.cc.EvalDivide(c.encrypt(v), 1, 10, 20)), 1 / v


@case
def throws_for_padding_beyond_the_twins_slots():
    c, v = Ckks(depth=8, scale=50), np.linspace(2, 9, 1000)
    return c.read(c.cc.EvalDivide(c.encrypt(v), 1, 10, 59)), 1 / v


@case
def sound_primes_taken_for_the_scale():
    c = Ckks(scale=30, slots=8, scaling=o.FIXEDMANUAL)
    x, v = c.draw(1, 2)
    y = c.cc.Rescale(c.cc.EvalSquare(x))
    return c.read(c.cc.Rescale(c.cc.EvalMult(y, x))), v**3


@case
def sound_result_that_cancels():
    c = Ckks(slots=8)
    x, v = c.draw()
    return c.read(c.cc.EvalSub(x, c.encrypt(v))), 0 * v


def bootstrapped(values):
    c = Ckks(depth=19, scale=59, slots=8)
    c.cc.EvalBootstrapSetup([2, 2], [0, 0], 8)
    c.cc.EvalBootstrapKeyGen(c.secret, 8)
    x = c.encrypt(values, 18)
    return c.read(c.cc.EvalBootstrap(x)), values  # too large for a bootstrap


@case
def sound_bootstrap():
    return bootstrapped(np.linspace(-1, 1, 8))


@case
def wrong_bootstrap_of_large_values():
    return bootstrapped(np.linspace(900, 1500, 8))


@case
def wrong_for_the_last_modulus():
    c = Ckks(depth=1, scale=50)
    x, v = c.draw(30, 40)
    y = c.cc.EvalSquare(x)
    return c.cc.Decrypt(c.secret, y), v**2  # too large for the modulus


@case
def sound_but_for_what_it_saves():
    c = Ckks(depth=1, scale=50)
    x, v = c.draw(30, 40)
    o.Serialize(c.cc.EvalSquare(x), o.BINARY)  # too large for the modulus
    return c.read(x), v


@case
def sound_large_values_whose_coefficients_are_small():
    c = Ckks(depth=1, scale=50)
    x, v = c.draw()
    return c.read(c.cc.EvalMult(x, 8000.0)), 8000 * v


@case
def wrong_beyond_the_twins_slots():
    c, v = Ckks(depth=6, scale=50), np.append(np.full(2000, 0.5), 1.5)
    y = c.cc.EvalSin(c.cc.EvalMult(c.encrypt(v), 4.0), -4, 4, 5)  # reach 6, outside the interval
    return c.read(y), np.sin(4 * v)


@case
def wrong_coarse_series():
    c = Ckks(depth=5, slots=8)
    x, v = c.draw(-20, 20)
    return c.read(c.cc.EvalCos(x, -20, 20, 9)), np.cos(v)  # degree 9 is too coarse


@case
def wrong_unlike_scales():
    c = Ckks(scaling=o.FIXEDMANUAL)
    x, v = c.draw()
    return c.read(c.cc.EvalAdd(c.cc.EvalSquare(x), x)), v * v + v  # different scales


@case
def wrong_square_that_is_dropped():
    c = Ckks()
    x, v = c.draw()
    c.cc.EvalSquareInPlace(x)  # leaves its operand as it is
    return c.read(x), v * v


@case
def sound_precomputed_powers():
    c, coefficients = Ckks(depth=4), [1.0, -2.0, 0.5, 3.0]
    x, v = c.draw()
    y = c.cc.EvalPolyWithPrecomp(c.cc.EvalPowers(x, coefficients), coefficients)
    return c.read(y), np.polynomial.polynomial.polyval(v, coefficients)


@case
def wrong_for_a_small_factor():
    c = Ckks(scale=30)
    x, v = c.draw()
    y = c.cc.EvalMult(c.cc.EvalMult(x, 1e-3), 1e-3)
    return c.cc.Decrypt(c.secret, y), 1e-6 * v  # noise drowns


@case
def wrong_noise_of_the_true_ring():
    c = Ckks(scale=24, FirstModSize=40)
    x, v = c.draw(0, 0.03)
    return c.cc.Decrypt(c.secret, x), v  # noise drowns


@case
def throws_for_growing_errors():
    c = Ckks(scale=30, slots=8)
    x, v = c.draw()
    return c.read(c.cc.EvalMult(x, 2e6)), 2e6 * v


@case
def throws_for_a_product_that_is_not_relinearized():
    c = Ckks()
    x, v = c.draw()
    y = c.cc.EvalMult(c.cc.EvalMultNoRelin(x, x), x)  # not relinearized
    return c.read(y), v**3


@case
def throws_for_whole_limbs_as_digits():
    c = Ckks(KeySwitchTechnique=o.BV)
    x, v = c.draw()
    c.cc.EvalRotateKeyGen(c.secret, [1])
    return c.read(c.cc.EvalRotate(x, 1)), np.roll(v, -1)


@case
def throws_for_a_vector_too_small_to_encode():
    c = Ckks(scale=30)
    return c.read(c.encrypt([1e-8])), np.array([1e-8])


@case
def throws_for_a_product_too_many():
    c = Ckks(depth=1, scale=25)
    x, v = c.draw()
    return c.read(c.cc.EvalSquare(c.cc.EvalSquare(x))), v**4


@case
def sound_products_that_are_rescaled_late():
    c = Ckks(depth=4, scaling=o.FIXEDMANUAL)
    x, v = c.draw()
    y = c.cc.Rescale(c.cc.EvalSquare(c.cc.EvalSquare(x)))
    y = c.cc.Rescale(c.cc.EvalMult(y, c.cc.MakeCKKSPackedPlaintext(list(v))))
    return c.read(y), v**5


@case
def throws_for_another_key():
    c = Ckks()
    x, v = c.draw()
    return c.cc.Decrypt(c.cc.KeyGen().secretKey, x), v


def shared(givers, **more):
    c = Ckks(scale=50, **more)
    pairs = [c.keys]
    for _ in range(2):
        pairs.append(c.cc.MultipartyKeyGen(pairs[-1].publicKey))
    v = random.uniform(-1, 1, c.slots)
    x = [c.encrypt(v, key=pairs[-1].publicKey)]
    shares = c.cc.MultipartyDecryptLead(x, pairs[0].secretKey)
    shares += [c.cc.MultipartyDecryptMain(x, pair.secretKey)[0] for pair in pairs[1:givers]]
    return c.cc.MultipartyDecryptFusion(shares), v


@case
def sound_shares_of_all_parties():
    return shared(3)


@case
def sound_shares_whose_flooding_is_the_same_in_the_twin():
    return shared(3, slots=32, RingDim=4 * RING)


@case
def throws_without_a_party():
    return shared(2)


def gate_errors():
    cc = o.BinFHEContext()
    cc.GenerateBinFHEContext(o.TOY)
    key = cc.KeyGen()
    cc.BTKeyGen(key)

    def bits(*values, p=4):
        return [cc.Encrypt(key, value, p=p) for value in values]

    right = cc.EvalBinGate(o.AND3, bits(1, 1, 0, p=6))
    yield "sound_and3", cc.Decrypt(key, right, 6)
    majority = cc.EvalBinGate(o.MAJORITY, bits(1, 1, 0))
    yield "sound_majority", cc.Decrypt(key, cc.EvalNOT(majority))
    wrong = cc.EvalBinGate(o.AND3, bits(1, 1, 0))  # AND3 is wrong on bits with p = 4
    yield "wrong_and3", cc.Decrypt(key, wrong, 6)
    yield "wrong_not", cc.Decrypt(key, cc.EvalNOT(*bits(1, p=8)), 8)  # EvalNOT is wrong
    yield "wrong_or", 1 - cc.Decrypt(key, cc.EvalBinGate(o.OR, *bits(2, 1)))  # neither 0 nor 1
    yield "wrong_modulus", cc.Decrypt(key, *bits(1), 8) - 1  # is decrypted with p = 8


for each in CASES:
    try:
        plain, wanted = each()
        plain.SetLength(len(wanted))
        error = np.abs(np.array(plain.GetRealPackedValue()) - wanted).max()
        row = {"error": error, "size": np.abs(wanted).max(), "estimate": plain.GetLogPrecision()}
    except RuntimeError as thrown:
        row = {"thrown": str(thrown)}
    print(json.dumps({each.__name__: row}))
for name, error in gate_errors():
    print(json.dumps({name: {"error": abs(error), "size": 1}}))
