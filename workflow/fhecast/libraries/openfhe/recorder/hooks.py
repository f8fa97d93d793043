"""Which of a build's functions are hooked, and what their arguments are.

The words in capitals are the enumerations of source/recorder.h.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from fhecast.ir.schemes import BFV, BGV, CKKS
from fhecast.ir.work_kinds import ADD, AUTOMORPHISM, CONVERSION, MULTIPLY, NTT, SAMPLING

GATE = "gate"  # its first argument says which
_MOST_INTEGERS = 18
_SHORT_NAMES = (
    (r"\b(lbcrypto|intnat|std(::__1|::__cxx11)?)::|\[abi:\w+\]", ""),
    (r" (?=>)", ""),
    (r"DCRTPolyImpl<\w+::\w+<\w+::\w+<[^<>]*>>>", "Polynomial"),
    (r"NativeVectorT<NativeIntegerT<unsigned long>>", "Vector"),
    (r"PolyImpl<Vector>", "Limb"),
    (r"shared_ptr<CiphertextImpl<Polynomial>( const)?>", "Ciphertext"),
    (r"shared_ptr<PlaintextImpl( const)?>", "Plaintext"),
    (r"<Polynomial>(?=::)", ""),
)


class Argument(NamedTuple):
    type: str = "NOTHING"
    position: int = 0


class Hook(NamedTuple):
    role: str
    name: str  # of the kind of work or the operation; or the scheme whose tables it makes
    operand: Argument = Argument()
    result: Argument = Argument()
    rule: str = "OPERAND"
    detail: Argument = Argument()
    pair: Argument = Argument()


class Method(NamedTuple):
    """A demangled symbol, with short names for OpenFHE's types."""

    owner: str
    name: str
    parameters: tuple[str, ...]
    is_const: bool

    @classmethod
    def parse(cls, demangled: str) -> Method | None:
        for pattern, short in _SHORT_NAMES:
            demangled = re.sub(pattern, short, demangled)
        found = re.fullmatch(
            r"(\w+(?:<[^()]*>)?)::(\w+|operator[-+*=]+)\((.*)\)( const)?", demangled
        )
        if not found:
            return None
        return cls(found[1], found[2], tuple(_split(found[3])), bool(found[4]))

    @property
    def integers(self) -> list[str]:
        """The parameters that are not passed in the registers for reals."""
        return [each for each in self.parameters if each not in ("double", "complex<double>")]

    @property
    def is_arithmetic(self) -> bool:
        """Whether it may hold work, which an executable's own copy of it would hide."""
        return bool(
            re.match(r"(Polynomial|Limb|Vector)$|\w+(Nat|GeneratorImpl)<Vector>", self.owner)
        )


def _split(parameters: str) -> Iterator[str]:
    depth = start = 0
    for at, letter in enumerate(parameters):
        depth += (letter in "<(") - (letter in ">)")
        if letter == "," and not depth:
            yield parameters[start:at].strip()
            start = at + 1
    if parameters:
        yield parameters[start:].strip()


def hook_for(method: Method) -> Hook | None:
    if len(method.integers) + 2 > _MOST_INTEGERS:
        return None
    return _work(method) or _conversion(method) or _observer(method) or _operation(method)


_HOLDERS = {"Polynomial": "POLYNOMIAL", "Limb": "LIMB", "Vector": "VECTOR"}
_ON_EACH_LIMB = {
    r"Times(NoCheck)?(Eq)?|TimesQovert|ExpandCRTBasisQlHat|operator\*=|ModMul(NoCheck)?(Eq)?"
    r"|MultAccEqNoCheck": MULTIPLY,
    r"(Plus|Minus|ModAdd|ModSub)(NoCheck)?(Eq)?|Negate|operator(\+=|-=|-)": ADD,
    r"(Lazy)?SwitchModulus": CONVERSION,
    r"AutomorphismTransform": AUTOMORPHISM,
    r"SwitchFormat": NTT,
}


def _work(method: Method) -> Hook | None:
    """Every layer is hooked, since any of them may be inlined. The outermost one counts."""
    owner, name, integers = method.owner, method.name, method.integers
    # A const method returns a new object, whose address comes before `this`.
    this = int(method.is_const)
    if owner.startswith("ChineseRemainderTransformFTTNat<") and "BitReverse" in name:
        order = 1 + integers.index("unsigned int")
        return Hook("WORK", NTT, Argument("CYCLOTOMIC_ORDER", order))
    if owner == "NumberTheoreticTransformNat<Vector>" and "BitReverse" in name:
        return Hook("WORK", NTT, Argument("VECTOR", len(integers) if "InPlace" in name else 1))
    if re.fullmatch(r"\w+GeneratorImpl<Vector>", owner):
        is_sampler = name in ("GenerateVector", "GenerateIntVector")
        return Hook("WORK", SAMPLING, Argument("LENGTH", 2)) if is_sampler else None
    if owner == "Vector" and re.fullmatch(r"Barrett(ModMul|MultAcc)Loop", name):
        return Hook("WORK", MULTIPLY, Argument("LENGTH", integers.index("unsigned long")))
    if (owner, name) == ("Polynomial", "DCRTPolyImpl") and integers and "Generator" in integers[0]:
        # Small noise is drawn once, and reduced by each prime.
        rule = "RESULT" if integers[0].startswith("DiscreteUniform") else "ONE"
        return Hook("WORK", SAMPLING, result=Argument("POLYNOMIAL", 0), rule=rule)
    if (owner, name, len(integers)) == ("Vector", "NativeVectorT", 2) and "Vector" in integers[0]:
        # A copy that is switched to another modulus.
        return Hook("WORK", CONVERSION, Argument("VECTOR", 1))
    for pattern, kind in _ON_EACH_LIMB.items():
        if owner in _HOLDERS and re.fullmatch(pattern, name):
            return Hook("WORK", kind, Argument(_HOLDERS[owner], this))
    return None


_CONVERSIONS = {
    "ApproxSwitchCRTBasis": "PRODUCT",
    "SwitchCRTBasis": "PRODUCT",
    "ScaleAndRound": "SHRINKS",
    "ApproxScaleAndRound": "SHRINKS",
    "ScaleAndRoundPOverQ": "SHRINKS",
    "FastBaseConvSK": "SHRINKS",
    "FastBaseConvqToBskMontgomery": "GROWS",
    "FastRNSFloorq": "HALVES",
    "FastExpandCRTBasisPloverQ": "THERE_AND_BACK",
}


def _conversion(method: Method) -> Hook | None:
    if method.owner != "Polynomial" or method.name not in _CONVERSIONS:
        return None
    operand = Argument("POLYNOMIAL", int(method.is_const))
    if method.name == "ScaleAndRound" and not method.parameters[0].startswith("shared_ptr"):
        return Hook("WORK", CONVERSION, operand)  # to the plaintext's one modulus
    return Hook("WORK", CONVERSION, operand, Argument("POLYNOMIAL", 0), _CONVERSIONS[method.name])


_TABLES = {f"CryptoParameters{scheme.upper()}RNS": scheme for scheme in (CKKS, BFV, BGV)}


def _observer(method: Method) -> Hook | None:
    owner, name, parameters = method.owner, method.name, method.parameters
    if name == "PrecomputeCRTTables" and owner in _TABLES:
        is_known = parameters[1] == "ScalingTechnique" and parameters[4] == "unsigned int"
        return Hook("MAKES_TABLES", _TABLES[owner]) if is_known else None
    if (owner, name) == ("ChineseRemainderTransformFTTNat<Vector>", "PreCompute"):
        return Hook("SHOWS_PRIMES", "") if parameters[2].startswith("vector<") else None
    if owner.startswith("PKE") and name == "DecryptCore":
        return Hook("SHOWS_SHAPE", "", Argument("POLYNOMIALS", 2))
    if re.fullmatch(r"RingGSWAccumulator\w+", owner) and re.fullmatch("EvalAcc(32)?", name):
        return Hook("ACCUMULATES", "")
    return None


# By the start of the class's name, and the method's name without InPlace, Mutable or Internal.
_OPERATIONS = {
    "LeveledSHE": {
        "EvalNegate": "negate",
        "EvalAtIndex|EvalAutomorphism": "rotate",
        "EvalFastRotation|EvalAutomorphismCore": "fast_rotate",
        "EvalFastRotationPrecompute": "fast_rotate_precompute",
        "EvalFastRotationExt": "fast_rotate_extended",
        "ModReduce": "rescale",
        "LevelReduce|Compress": "drop",
        "Relinearize": "relinearize",
        "EvalMultAndRelinearize": "mult",
        "MultByInteger": "mult_scalar",
        "MultByMonomial": "mult_monomial",
        "Eval(Mult|AtIndex|Automorphism)Keys?Gen": "evaluation_key",
    },
    "KeySwitch": {
        "KeySwitch": "key_switch",
        "KeySwitchExt": "extend",
        "KeySwitchDown(FirstElement)?": "mod_down",
        "KeySwitchGen": "switch_keygen",
    },
    "AdvancedSHE": {"EvalSum(Rows|Cols)?KeyGen": "evaluation_key"},
    "FHECKKSRNS": {
        "EvalBootstrapSetup": "bootstrap_setup",
        "EvalBootstrapPrecompute": "bootstrap_precompute",
        "EvalBootstrapKeyGen": "bootstrap_keys",
        "Conjugate": "rotate",
        "EvalMultExt": "mult_plain_extended",
        "EvalAddExt": "add_extended",
        "EvalHornerGiantRotate": "rotate_extended",
        "ModRaise": "mod_raise",
    },
    "PKE": {"KeyGen": "keygen", "Encrypt": "encrypt", "Decrypt": "decrypt"},
    # These two decode as well, and are compiled into the library.
    "CryptoContextImpl": {"Decrypt": "decrypt", "MultipartyDecryptFusion": "multiparty_decrypt"},
    "ParameterGeneration": {r"ParamsGen\w+RNS": "context"},
    "(CKKS|Coef)?PackedEncoding": {"Encode": "encode"},
    "PRE": {"ReKeyGen": "re_keygen", "ReEncrypt": "re_encrypt"},
    "Multiparty": {
        r"MultipartyKeyGen|Multi(Add|Mult|Eval|Key)\w+": "multiparty_keygen",
        "MultipartyDecrypt(Lead|Main)": "partial_decrypt",
    },
    "BinFHEContext$": {
        "EvalBinGate": GATE,
        "EvalNOT": "not",
        "Bootstrap": "gate_bootstrap",
        "Eval(Func|Floor|Sign|Decomp)": "lookup",
        "Encrypt": "encrypt",
        "Decrypt": "decrypt",
        "KeyGenN?|KeyGenPair|PubKeyGen": "keygen",
        "BTKeyGen": "bootstrap_keys",
        "GenerateBinFHEContext": "context",
    },
}
_ROUTINES = {
    "LeveledSHE": {"ComposedEvalMult": "mult_rescale"},
    "AdvancedSHE": {
        "EvalChebyshevSeries(Linear|PS|WithPrecomp)?": "chebyshev_series",
        "EvalPoly(Linear|PS|WithPrecomp)?": "power_series",
        "EvalChebyPolys|EvalPowers": "powers",
        "EvalLinearWSum": "linear_sum",
        "EvalAddMany": "add_many",
        "EvalMultMany": "mult_many",
        "EvalSum(Rows|Cols)?": "sum",
        "EvalInnerProduct": "inner_product",
        "EvalMerge": "merge",
    },
    "FHECKKSRNS": {
        "EvalBootstrap(StCFirst)?": "bootstrap",
        "Eval(FBT|MVB)(NoDecoding)?|EvalFEFuncBootstrap(WithPrecomp)?": "functional_bootstrap",
    },
}
SERIES = ("chebyshev_series", "power_series")
_WITHOUT_A_CIPHERTEXT_RESULT = ("fast_rotate_precompute", "powers", "mod_down")


def _named(table: dict[str, dict[str, str]], owner: str, name: str) -> str | None:
    names = next((names for start, names in table.items() if re.match(start, owner)), {})
    return next((op for pattern, op in names.items() if re.fullmatch(pattern, name)), None)


def _arithmetic(name: str, parameters: tuple[str, ...]) -> str | None:
    """The overloads of these are different operations."""
    has_key = any("EvalKeyImpl" in each for each in parameters)
    if name == "EvalSquare":
        return "square" if has_key else "mult_no_relin"
    op = {"EvalAdd": "add", "EvalSub": "sub", "EvalMult": "mult"}.get(name)
    if not op:
        return None
    if parameters[1].startswith("Ciphertext"):
        return "mult_no_relin" if op == "mult" and not has_key else op
    if parameters[1].startswith("Plaintext"):
        return "mult_plain" if op == "mult" else "add_plain"
    return f"{op}_scalar"


def _operation(method: Method) -> Hook | None:
    owner, integers = method.owner, method.integers
    name = re.sub("InPlace|Mutable|Internal", "", method.name)
    routine = _named(_ROUTINES, owner, name)
    op = routine or _named(_OPERATIONS, owner, name)
    if not op and owner.startswith("LeveledSHE"):
        op = _arithmetic(name, method.parameters)
    if not op:
        return None
    hook = Hook("ROUTINE" if routine else "MAKES_KEY" if op == "switch_keygen" else "OPERATION", op)
    if op == GATE:
        return hook._replace(detail=Argument("INTEGER", 2))
    if owner == "BinFHEContext":
        return hook._replace(name=f"{GATE} {op}")
    if op == "bootstrap_setup":
        return hook._replace(pair=Argument("PAIR", 2), detail=Argument("INTEGER", 4))
    if op in ("bootstrap_precompute", "bootstrap_keys"):
        return hook._replace(detail=Argument("INTEGER", 2 + (op == "bootstrap_keys")))
    if op == "encrypt":
        return hook._replace(operand=Argument("POLYNOMIAL", 2), result=Argument("CIPHERTEXT", 0))

    is_in_place = "InPlace" in method.name and op != "add_many"
    # The others that take a ciphertext are const, or else static and without `this`.
    first = int(not is_in_place) + int(method.is_const or op == "functional_bootstrap")
    if op in SERIES:
        element = "COMPLEXES" if "complex" in integers[1] else "REALS"
        hook = hook._replace(detail=Argument(element, first + 1))
    if name in ("EvalAtIndex", "EvalFastRotation", "EvalFastRotationExt"):
        hook = hook._replace(detail=Argument("INTEGER", first + 1))
    # Whether a decryption's result is returned in registers depends on the release.
    if op != "decrypt" and integers and integers[0].startswith("Ciphertext"):
        hook = hook._replace(operand=Argument("CIPHERTEXT", first))
        if op not in _WITHOUT_A_CIPHERTEXT_RESULT:
            hook = hook._replace(result=Argument("CIPHERTEXT", first if is_in_place else 0))
    return hook
