"""A tour of openfhe-python. Each stop prints what a rehearsal must print too."""

import json
import sys

import numpy as np
import openfhe as fhe

RING = 2048
STOPS = {}


def stop(function):
    STOPS[function.__name__] = function
    return function


def context(kind="CKKS", **settings):
    parameters = getattr(fhe, f"CCParams{kind}RNS")()
    usual = {"SecurityLevel": fhe.HEStd_NotSet, "RingDim": RING, "MultiplicativeDepth": 2}
    for name, value in (usual | settings).items():
        getattr(parameters, f"Set{name}")(value)
    cc = fhe.GenCryptoContext(parameters)
    for feature in fhe.PKESchemeFeature.__members__.values():
        if kind == "CKKS" or feature.name not in ("FHE", "SCHEMESWITCH"):
            cc.Enable(feature)
    return cc, cc.KeyGen()


def encrypted(cc, keys, values, **options):
    return cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext(list(values), **options))


def rounded(plaintext, count=4):
    return [round(value, 2) + 0.0 for value in plaintext.GetRealPackedValue()[:count]]


def opened(cc, keys, ciphertext, count=4):
    return rounded(cc.Decrypt(keys.secretKey, ciphertext), count)


def throws(call, *arguments):
    try:
        call(*arguments)
    except RuntimeError:
        return True
    return False


@stop
def sizes():
    cc, keys = context()
    x, few = encrypted(cc, keys, [1, 2]), encrypted(cc, keys, [1, 2], slots=512)
    yield cc.GetRingDimension(), cc.GetCyclotomicOrder(), cc.GetBatchSize(), cc.GetModulus()
    yield cc.GetElementParams().GetRingDimension(), cc.GetEncodingParams().GetBatchSize()
    yield cc.GetScalingFactorReal(1), cc.FindAutomorphismIndices([1, 700])
    yield x.GetSlots(), few.GetSlots(), cc.EvalAdd(few, few).GetSlots()
    yield x.GetCryptoContext() is cc, cc in fhe.GetAllContexts()
    yield throws(cc.MakeCKKSPackedPlaintext, [1.0] * (RING // 2 + 1))
    yield throws(cc.MakeCKKSPackedPlaintext, [1.0], 1, 0, None, 300)


@stop
def two_batches_that_shrink_alike():
    (one, _), (other, _) = context(BatchSize=256), context(BatchSize=512)
    yield one is other, one.GetBatchSize(), other.GetBatchSize(), context(BatchSize=256)[0] is one


@stop
def rotations():
    cc, keys = context()
    x = encrypted(cc, keys, np.arange(RING // 2) / 100)
    cc.EvalRotateKeyGen(keys.secretKey, [1, 512, -3, 1023])
    yield [opened(cc, keys, cc.EvalRotate(x, by)) for by in (1, 512, -3, 1023, -1)]
    yield [throws(cc.EvalRotate, x, by) for by in (2, 257, 256, 513, 1025)]
    digits = cc.EvalFastRotationPrecompute(x)
    yield opened(cc, keys, cc.EvalFastRotation(x, 512, cc.GetCyclotomicOrder(), digits))
    yield cc.GetExistingEvalAutomorphismKeyIndices(keys.secretKey.GetKeyTag())
    cc.EvalSumKeyGen(keys.secretKey)
    yield opened(cc, keys, cc.EvalSum(x, RING // 2)), opened(cc, keys, cc.EvalRotate(x, 256))


@stop
def automorphisms():
    cc, keys = context(BatchSize=8, CKKSDataType=fhe.COMPLEX)
    x = encrypted(cc, keys, [1 + 2j, 3 - 1j, 2j])
    indices = [cc.FindAutomorphismIndex(9), cc.GetCyclotomicOrder() - 1]
    held = cc.EvalAutomorphismKeyGen(keys.secretKey, indices)
    for index in indices:
        values = cc.Decrypt(keys.secretKey, cc.EvalAutomorphism(x, index, held))
        yield [
            [round(v.real, 2) + 0.0, round(v.imag, 2) + 0.0] for v in values.GetCKKSPackedValue()
        ]


@stop
def rows_and_columns():
    for batch in (16, RING // 2):
        cc, keys = context(BatchSize=batch)
        x = encrypted(cc, keys, np.arange(16) / 10)
        rows = cc.EvalSumRowsKeyGen(keys.secretKey, 4, 4 * batch)
        columns = cc.EvalSumColsKeyGen(keys.secretKey)
        yield opened(cc, keys, cc.EvalSumRows(x, 4, rows, 4 * batch))
        cc.EvalSumKeyGen(keys.secretKey)
        yield opened(cc, keys, cc.EvalSumCols(x, 4, columns), 8)


@stop
def sparse_bootstrap():
    budget, secret = [2, 2], fhe.SPARSE_TERNARY
    depth = fhe.CryptoContext.GetBootstrapDepth(budget, secret) + 2
    cc, keys = context(MultiplicativeDepth=depth, SecretKeyDist=secret, ScalingModSize=59)
    cc.EvalBootstrapSetup(budget, [0, 0], 256)
    cc.EvalMultKeyGen(keys.secretKey)
    cc.EvalBootstrapKeyGen(keys.secretKey, 256)
    x = cc.EvalBootstrap(encrypted(cc, keys, [0.25, -0.5], level=depth - 1, slots=256))
    yield opened(cc, keys, x), x.GetLevel(), x.GetSlots()
    yield throws(cc.EvalBootstrap, encrypted(cc, keys, [0.25], level=depth - 1, slots=512))


@stop
def composite_scaling():
    scaling = {"ScalingTechnique": fhe.COMPOSITESCALINGAUTO, "RegisterWordSize": 32}
    cc, keys = context(BatchSize=8, ScalingModSize=73, FirstModSize=90, **scaling)
    cc.EvalMultKeyGen(keys.secretKey)
    x = cc.EvalSquare(cc.EvalSquare(encrypted(cc, keys, [0.5, 2])))
    yield opened(cc, keys, x), x.GetLevel(), cc.GetCompositeDegree()


def _jointly(cc, first, second, x):
    lead = cc.MultipartyDecryptLead([x], first.secretKey)
    return cc.MultipartyDecryptFusion([*lead, *cc.MultipartyDecryptMain([x], second.secretKey)])


@stop
def threshold():
    cc, first = context(BatchSize=8)
    second = cc.MultipartyKeyGen(first.publicKey)
    tag, secrets = second.publicKey.GetKeyTag(), (first.secretKey, second.secretKey)
    begun = cc.KeySwitchGen(secrets[0], secrets[0])
    joint = cc.MultiAddEvalKeys(begun, cc.MultiKeySwitchGen(secrets[1], secrets[1], begun), tag)
    shares = [cc.MultiMultEvalKey(secret, joint, tag) for secret in secrets]
    cc.InsertEvalMultKey([cc.MultiAddEvalMultKeys(*shares, tag)])
    cc.EvalAtIndexKeyGen(secrets[0], [1])
    own = cc.GetEvalAutomorphismKeyMap(secrets[0].GetKeyTag())
    other = cc.MultiEvalAtIndexKeyGen(secrets[1], own, [1], tag)
    cc.InsertEvalAutomorphismKey(cc.MultiAddEvalAutomorphismKeys(own, other, tag))
    x = encrypted(cc, second, [1, 2, 3])
    yield rounded(_jointly(cc, first, second, cc.EvalRotate(cc.EvalMult(x, x), 1)))


@stop
def interactive_bootstrap():
    cc, first = context(BatchSize=8, MultiplicativeDepth=7, ScalingTechnique=fhe.FLEXIBLEAUTO)
    second = cc.MultipartyKeyGen(first.publicKey)
    x = cc.IntMPBootAdjustScale(encrypted(cc, second, [0.5, -0.25]))
    common, mask = cc.IntMPBootRandomElementGen(second.publicKey), x.Clone()
    mask.RemoveElement(0)
    shares = [cc.IntMPBootDecrypt(each.secretKey, mask, common) for each in (first, second)]
    fresh = cc.IntMPBootEncrypt(second.publicKey, cc.IntMPBootAdd(shares), common, x)
    yield rounded(_jointly(cc, first, second, fresh)), fresh.GetLevel()


@stop
def re_encryption():
    cc, alice = context("BFV", PlaintextModulus=65537, PREMode=fhe.INDCPA)
    bob, values = cc.KeyGen(), list(range(RING))
    x = cc.Encrypt(alice.publicKey, cc.MakePackedPlaintext(values))
    moved = cc.ReEncrypt(x, cc.ReKeyGen(alice.secretKey, bob.publicKey))
    yield cc.Decrypt(bob.secretKey, moved).GetPackedValue() == values, cc.GetRingDimension()


@stop
def rows_of_integers():
    cc, keys = context("BFV", PlaintextModulus=65537)
    turns = [3, 256, -RING + 2, RING // 2, RING - 1]
    cc.EvalRotateKeyGen(keys.secretKey, [*turns, *range(-1, -70, -1)])
    x = cc.Encrypt(keys.publicKey, cc.MakePackedPlaintext(list(range(RING))))
    for each in [*(cc.EvalRotate(x, by) for by in turns), cc.EvalMerge([cc.EvalRotate(x, 3)] * 70)]:
        yield cc.Decrypt(keys.secretKey, each).GetPackedValue()[68:71]


@stop
def scheme_switching():
    cc, keys = context(BatchSize=4, MultiplicativeDepth=17, ScalingTechnique=fhe.FLEXIBLEAUTO)
    switching = fhe.SchSwchParams()
    switching.SetSecurityLevelCKKS(fhe.HEStd_NotSet)
    switching.SetSecurityLevelFHEW(fhe.TOY)
    switching.SetCtxtModSizeFHEWLargePrec(17)
    switching.SetNumSlotsCKKS(4)
    switching.SetNumValues(4)
    secret = cc.EvalSchemeSwitchingSetup(switching)
    gates = cc.GetBinCCForSchemeSwitch()
    gates.BTKeyGen(secret)
    cc.EvalSchemeSwitchingKeyGen(keys, secret)
    modulus = (1 << 17) // (2 * gates.GetBeta())
    cc.EvalCompareSwitchPrecompute(modulus, 1.0)
    x, y = encrypted(cc, keys, [1, 50, 3, 90]), encrypted(cc, keys, [20] * 4)
    yield opened(cc, keys, cc.EvalCompareSchemeSwitching(x, y, 4, 4)), gates.Getn()
    yield [gates.Decrypt(secret, bit, modulus) for bit in cc.EvalCKKStoFHEW(x, 2)]


@stop
def from_secure_gates():
    gates = fhe.BinFHEContext()
    gates.GenerateBinFHEContext(fhe.STD128, False, 28)
    yield throws(context(BatchSize=2)[0].EvalFHEWtoCKKSSetup, gates, 2, 28)
    sizes = {"RingDim": 2 * RING, "BatchSize": 2, "MultiplicativeDepth": 14}
    (cc, keys), secret = context(ScalingTechnique=fhe.FIXEDAUTO, **sizes), gates.KeyGen()
    cc.EvalFHEWtoCKKSSetup(gates, 2, 28)
    cc.EvalFHEWtoCKKSKeyGen(keys, secret)
    digits = [gates.Encrypt(secret, 1, fhe.FRESH, 8) for _ in range(2)]
    yield cc.EvalFHEWtoCKKS(digits, 2, 2, 8, 0, 8).GetLevel()


@stop
def lookups_on_ckks():
    table, budget, secret, slots, modulus = [1, -1], [1, 1], fhe.SPARSE_TERNARY, 8, 1 << 33
    depth = fhe.CryptoContext.GetFBTDepth(budget, table, 2, 1, secret)
    sizes = {"ScalingModSize": 33, "FirstModSize": 33, "ScalingTechnique": fhe.FIXEDMANUAL}
    cc, keys = context(BatchSize=slots, MultiplicativeDepth=depth, SecretKeyDist=secret, **sizes)
    cc.EvalFBTSetup(table, slots, 2, 2, modulus, keys.publicKey, [0, 0], budget)
    cc.EvalBootstrapKeyGen(keys.secretKey, slots)
    cc.EvalMultKeyGen(keys.secretKey)
    rlwe = fhe.SchemeletRLWEMP
    ring = rlwe.GetElementParams(keys.secretKey, depth)
    x = rlwe.EncryptCoeff([0, 1, 1, 0, 0, 0, 1, 1], 1 << 60, 2, keys.secretKey, ring)
    rlwe.ModSwitch(x, modulus, 1 << 60)
    x = rlwe.ConvertRLWEToCKKS(cc, x, keys.publicKey, modulus, slots, depth)
    x = rlwe.ConvertCKKSToRLWE(cc.EvalFBT(x, table, 1, ring.GetModulus(), 1, 0, 1), modulus)
    yield rlwe.DecryptCoeff(x, modulus, 2, keys.secretKey, ring, slots, slots)


@stop
def gates():
    cc = fhe.BinFHEContext()
    cc.GenerateBinFHEContext(fhe.MEDIUM)
    secret = cc.KeyGen()
    cc.BTKeyGen(secret)
    bits = [cc.Encrypt(secret, bit) for bit in (0, 1, 1, 0)]
    yield cc.Getn(), cc.Getq(), cc.GetMaxPlaintextSpace(), bits[0].GetLength(), secret.GetLength()
    pairs = [(0, 1), (1, 2), (3, 2), (2, 1), (0, 3)]
    yield [cc.Decrypt(secret, cc.EvalBinGate(fhe.AND, bits[i], bits[j])) for i, j in pairs]
    yield throws(cc.EvalBinGate, fhe.AND, bits[1], bits[1])
    p = cc.GetMaxPlaintextSpace()
    table = cc.GenerateLUTviaFunction(lambda m, p: (m + 1) % p if m < p // 2 else p - m + 1, p)
    yield len(table)


@stop
def lookups_on_gates():
    cc = fhe.BinFHEContext()
    cc.GenerateBinFHEContext(fhe.TOY, True, 12)
    secret, p = cc.KeyGen(), cc.GetMaxPlaintextSpace()
    cc.BTKeyGen(secret)
    table = cc.GenerateLUTviaFunction(lambda m, p: m**3 % p, p)
    x = cc.Encrypt(secret, 3, fhe.FRESH, p)
    yield cc.Decrypt(secret, cc.EvalFunc(x, table), p)


if __name__ == "__main__":
    for name in sys.argv[1:] or STOPS:
        print(json.dumps({name: list(STOPS[name]())}), flush=True)
