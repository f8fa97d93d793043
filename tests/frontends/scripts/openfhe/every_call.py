"""Calls every method of openfhe-python's contexts that does any work, once or more."""

import openfhe as fhe

FEATURES = ("PKE", "KEYSWITCH", "LEVELEDSHE", "ADVANCEDSHE", "MULTIPARTY", "PRE")
BUDGET, SPARSE, COEFFICIENTS = [1, 1], fhe.SPARSE_TERNARY, [0.1] * 7


def context(kind="CKKS", **settings):
    parameters = getattr(fhe, f"CCParams{kind}RNS")()
    usual = {"SecurityLevel": fhe.HEStd_NotSet, "RingDim": 1024, "BatchSize": 4}
    for name, value in (usual | settings).items():
        getattr(parameters, f"Set{name}")(value)
    cc = fhe.GenCryptoContext(parameters)
    for feature in (*FEATURES, "FHE", "SCHEMESWITCH") if kind == "CKKS" else FEATURES:
        cc.Enable(getattr(fhe, feature))
    keys = cc.KeyGen()
    cc.EvalMultKeysGen(keys.secretKey)
    return cc, keys


def encrypted(cc, keys, level=0):
    return cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([0.1, 0.2, 0.3, 0.4], 1, level))


def arithmetic():
    cc, keys = context(MultiplicativeDepth=6, ScalingTechnique=fhe.FIXEDMANUAL)
    x = encrypted(cc, keys)
    for op in ("Add", "Sub", "Mult"):
        for form in ("", "Mutable", "MutableInPlace"):
            getattr(cc, f"Eval{op}{form}")(x.Clone(), x.Clone())
        getattr(cc, f"Eval{op}InPlace")(x.Clone(), 0.5)
    for name in ("MultNoRelin", "MultNoRelinNoCheck", "MultAndRelinearize", "AddInPlaceNoCheck"):
        getattr(cc, f"Eval{name}")(x.Clone(), x)
    for name in ("Square", "SquareMutable", "SquareInPlace", "Negate", "NegateInPlace"):
        getattr(cc, f"Eval{name}")(x.Clone())
    for form in ("", "InPlace"):
        getattr(cc, f"Relinearize{form}")(cc.EvalMultNoRelin(x, x))
        getattr(cc, f"Rescale{form}")(cc.EvalSquare(x))
        getattr(cc, f"ModReduce{form}")(cc.EvalSquare(x))
        getattr(cc, f"LevelReduce{form}")(x.Clone(), None, 1)
        getattr(cc, f"EvalAddMany{form}")([x.Clone(), x.Clone(), x.Clone()])
    cc.EvalMultNoCheck(x, 3)
    cc.ComposedEvalMult(x + x, x)
    cc.EvalMultMany([x, x, x])
    cc.EvalLinearWSum([x, x], [0.5, 0.25])
    cc.EvalLinearWSumMutable([0.5, 0.25], [x.Clone(), x.Clone()])
    cc.Decrypt(cc.Compress(cc.EvalSquare(x), 2), keys.secretKey)


def polynomials():
    cc, keys = context(MultiplicativeDepth=7)
    x = encrypted(cc, keys)
    for form in ("", "Linear", "PS"):
        getattr(cc, f"EvalPoly{form}")(x, COEFFICIENTS)
        getattr(cc, f"EvalChebyshevSeries{form}")(x, COEFFICIENTS, -1, 1)
    for name in ("Logistic", "Sin", "Cos", "Divide"):
        getattr(cc, f"Eval{name}")(x, 0.05, 1, 5)
    cc.EvalChebyshevFunction(abs, x, -1, 1, 5)
    cc.EvalPolyWithPrecomp(cc.EvalPowers(x, COEFFICIENTS), COEFFICIENTS)
    cc.EvalChebyshevSeriesWithPrecomp(cc.EvalChebyPolys(x, COEFFICIENTS, -1, 1), COEFFICIENTS)


def rotations():
    cc, keys = context(MultiplicativeDepth=3, PREMode=fhe.INDCPA)
    x, secret, other = encrypted(cc, keys), keys.secretKey, cc.SparseKeyGen()
    cc.EvalMultKeyGen(other.secretKey)
    cc.EvalRotateKeyGen(secret, [1])
    cc.EvalAtIndexKeyGen(secret, [-1])
    cc.EvalSumKeyGen(secret)
    cc.EvalAutomorphism(x, 2047, cc.EvalAutomorphismKeyGen(secret, [2047]))
    cc.EvalAtIndex(cc.EvalRotate(x, 1), -1)
    digits = cc.EvalFastRotationPrecompute(x)
    cc.EvalFastRotation(x, 1, digits)
    cc.KeySwitchDown(cc.EvalFastRotationExt(x, 1, digits, True))
    cc.KeySwitchDownFirstElement(cc.KeySwitchExt(x, True))
    cc.EvalSum(cc.EvalInnerProduct(x, x, 4), 4)
    cc.EvalSumRows(x, 2, cc.EvalSumRowsKeyGen(secret, 2))
    cc.EvalSumCols(x, 2, cc.EvalSumColsKeyGen(secret))
    cc.EvalMerge([x, x])
    key = cc.KeySwitchGen(secret, other.secretKey)
    cc.KeySwitch(x, key)
    cc.KeySwitchInPlace(x.Clone(), key)
    cc.ReEncrypt(x, cc.ReKeyGen(secret, other.publicKey))


def parties():
    cc, first = context(MultiplicativeDepth=5, ScalingTechnique=fhe.FLEXIBLEAUTO)
    second = cc.MultipartyKeyGen(first.publicKey)
    a, b, tag = first.secretKey, second.secretKey, second.publicKey.GetKeyTag()
    cc.MultiAddPubKeys(first.publicKey, second.publicKey, tag)
    begun = cc.KeySwitchGen(a, a)
    joint = cc.MultiAddEvalKeys(begun, cc.MultiKeySwitchGen(b, b, begun), tag)
    cc.MultiAddEvalMultKeys(*(cc.MultiMultEvalKey(each, joint, tag) for each in (a, b)), tag)
    cc.EvalSumKeyGen(a)
    own = cc.GetEvalSumKeyMap(a.GetKeyTag())
    cc.MultiAddEvalSumKeys(own, cc.MultiEvalSumKeyGen(b, own, tag), tag)
    cc.MultiAddEvalAutomorphismKeys(own, cc.MultiEvalAtIndexKeyGen(b, own, [1], tag), tag)
    cc.MultiEvalAutomorphismKeyGen(b, own, [5], tag)
    x = encrypted(cc, second)
    cc.MultipartyDecryptFusion(cc.MultipartyDecryptLead([x], a) + cc.MultipartyDecryptMain([x], b))
    low, common = cc.IntMPBootAdjustScale(x), cc.IntMPBootRandomElementGen(second.publicKey)
    mask = low.Clone()
    mask.RemoveElement(0)
    shares = cc.IntMPBootAdd([cc.IntMPBootDecrypt(each, mask, common) for each in (a, b)])
    cc.IntMPBootEncrypt(second.publicKey, shares, common, low)
    low = cc.IntBootAdjustScale(x)
    mask = low.Clone()
    mask.RemoveElement(0)
    fresh = cc.IntBootEncrypt(second.publicKey, cc.IntBootDecrypt(b, mask))
    cc.IntBootAdd(fresh, cc.IntBootDecrypt(a, low))
    cc.RecoverSharedKey(a, cc.ShareKeys(a, 3, 2, 1, "shamir"), 3, 2, "shamir")


def integers():
    cc, _ = context("BFV", PlaintextModulus=65537)
    cc.MakePackedPlaintext([1, 2])
    cc.MakeCoefPackedPlaintext([1, 2])
    context("BFV", PlaintextModulus=256)[0].MakeStringPlaintext("text")


def bootstraps():
    sizes = {"SecretKeyDist": SPARSE, "ScalingModSize": 59, "MultiplicativeDepth": 15}
    cc, keys = context(**sizes)
    cc.EvalBootstrapSetup(BUDGET, [0, 0], 4, 0, False)
    cc.EvalBootstrapPrecompute(4)
    cc.EvalBootstrapKeyGen(keys.secretKey, 4)
    cc.EvalBootstrap(encrypted(cc, keys, 13))
    cc.EvalBootstrapSetup(BUDGET, [0, 0], 4, 0, True, True)
    cc.EvalBootstrapStCFirst(encrypted(cc, keys, 11))
    cc, keys = context(**sizes | {"MultiplicativeDepth": 20, "ScalingTechnique": fhe.FLEXIBLEAUTO})
    cc.EvalFEFuncBootstrapSetup(BUDGET, [0, 0], 4)
    cc.EvalBootstrapKeyGen(keys.secretKey, 4)
    x, series = encrypted(cc, keys, 17), [0.1 + 0j] * 7
    cc.EvalFEFuncBootstrap(x, series)
    cc.EvalFEFuncBootstrapWithPrecomp(cc.EvalFEFuncBootstrapPrecompute(x, series), series)


def tables():
    table, modulus, rlwe = [1, -1], 1 << 33, fhe.SchemeletRLWEMP
    depth = fhe.CryptoContext.GetFBTDepth(BUDGET, table, 2, 1, SPARSE)
    sizes = {"ScalingModSize": 33, "FirstModSize": 33, "ScalingTechnique": fhe.FIXEDMANUAL}
    cc, keys = context(MultiplicativeDepth=depth, SecretKeyDist=SPARSE, **sizes)
    cc.EvalFBTSetup(table, 4, 2, 2, modulus, keys.publicKey, [0, 0], BUDGET)
    cc.EvalBootstrapKeyGen(keys.secretKey, 4)
    ring = rlwe.GetElementParams(keys.secretKey, depth)
    bits = rlwe.EncryptCoeff([0, 1, 1, 0], 1 << 60, 2, keys.secretKey, ring)
    rlwe.ModSwitch(bits, modulus, 1 << 60)
    x, scale = (
        rlwe.ConvertRLWEToCKKS(cc, bits, keys.publicKey, modulus, 4, depth),
        ring.GetModulus(),
    )
    cc.EvalHomDecoding(cc.EvalFBTNoDecoding(x, table, 1, scale), 1)
    cc.EvalHermiteTrigSeries(encrypted(cc, keys), [0.1 + 0j] * 4, -1, 1, [0.5 + 0j] * 2)
    powers = cc.EvalMVBPrecompute(x, table, 1, scale)
    cc.EvalMVBNoDecoding(powers, table, 1)
    cc.EvalMVB(powers, table, 1, 1)
    bits = rlwe.ConvertCKKSToRLWE(cc.EvalFBT(x, table, 1, scale, 1), modulus)
    rlwe.DecryptCoeff(bits, modulus, 2, keys.secretKey, ring, 4, 4)


def switching():
    def settings(**more):
        given = fhe.SchSwchParams()
        usual = {"SecurityLevelCKKS": fhe.HEStd_NotSet, "SecurityLevelFHEW": fhe.TOY}
        sizes = {"CtxtModSizeFHEWLargePrec": 13, "NumSlotsCKKS": 2, "NumValues": 2}
        for name, value in (usual | sizes | more).items():
            getattr(given, f"Set{name}")(value)
        return given

    cc, keys = context(MultiplicativeDepth=17, ScalingTechnique=fhe.FLEXIBLEAUTO, BatchSize=2)
    x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([1.0, 2.0]))
    secret = cc.EvalCKKStoFHEWSetup(settings())
    cc.EvalCKKStoFHEWKeyGen(keys, secret)
    cc.EvalCKKStoFHEWPrecompute(1 / 16)
    bits = cc.EvalCKKStoFHEW(x, 2)
    cc.EvalFHEWtoCKKSSetup(cc.GetBinCCForSchemeSwitch(), 2, 13)
    cc.EvalFHEWtoCKKSKeyGen(keys, secret)
    cc.EvalFHEWtoCKKS(bits, 2, 2)
    secret = cc.EvalSchemeSwitchingSetup(settings(ComputeArgmin=True))
    cc.EvalSchemeSwitchingKeyGen(keys, secret)
    cc.EvalCompareSwitchPrecompute(32, 1.0)
    cc.EvalCompareSchemeSwitching(x, x + x, 2, 2)
    for name in ("MinSchemeSwitching", "MaxSchemeSwitching"):
        getattr(cc, f"Eval{name}")(x, keys.publicKey, 2, 2)
        getattr(cc, f"Eval{name}Alt")(x, keys.publicKey, 2, 2)
    gates = cc.GetBinCCForSchemeSwitch()
    wide = gates.Encrypt(secret, 3, fhe.FRESH, 32, 1 << 13)
    gates.EvalSign(wide)
    gates.EvalDecomp(wide)


def gates():
    cc = fhe.BinFHEContext()
    cc.GenerateBinFHEContext(fhe.TOY)
    secret, long = cc.KeyGen(), cc.KeyGenN()
    cc.BTKeyGen(secret)
    cc.KeyGenPair()
    cc.SwitchCTtoqn(cc.KeySwitchGen(secret, long), cc.Encrypt(cc.PubKeyGen(long), 1, fhe.LARGE_DIM))
    x = cc.EvalBinGate(fhe.AND, cc.EvalNOT(cc.Encrypt(secret, 0)), cc.EvalConstant(True))
    cc.Decrypt(secret, cc.Bootstrap(x))
    cc.EvalFunc(x, cc.GenerateLUTviaFunction(lambda m, p: m, 4))
    cc.EvalFloor(x)


for group in (arithmetic, polynomials, rotations, parties, integers, bootstraps, tables, switching):
    group()
gates()
