"""What OpenFHE is told, to build a set: each setter's value, and the same as code."""

from __future__ import annotations

from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.parameters import BV, HYBRID, Parameters
from fhecast.ir.schemes import BFV, CKKS
from fhecast.libraries.openfhe.parameters import OpenFheBfv
from fhecast.libraries.openfhe.script_parameters import ExactScriptParameters, ScriptParameters

Settings = dict[str, int | str]  # text names one of the library's constants


def exact_settings(parameters: ExactParameters) -> Settings:
    """Of a plan on BFV or BGV."""
    settings: Settings = {
        **_ring(parameters),
        "PlaintextModulus": parameters.plain_modulus,
        "ScalingModSize": parameters.scale_bits,
        "KeySwitchTechnique": parameters.key_switching,
    }
    if not parameters.is_bv:
        settings["NumLargeDigits"] = parameters.digits
    if isinstance(parameters, OpenFheBfv):
        # The default technique sheds primes by its own estimate, and the plan has done that.
        depth = parameters.depth_for(parameters.primes)
        return {**settings, "MultiplicativeDepth": depth, "MultiplicationTechnique": "HPSPOVERQ"}
    return {
        **settings,
        "MultiplicativeDepth": parameters.top_level,
        "FirstModSize": parameters.scale_bits,
        "ScalingTechnique": "FIXEDMANUAL",
    }


def as_code(parameters: Parameters, threads: int) -> str:
    if isinstance(parameters, ExactParameters):
        settings, budget = exact_settings(parameters), None
    else:
        assert isinstance(parameters, ScriptParameters)
        settings, budget = _script_settings(parameters), parameters.level_budget
    features = '"PKE", "KEYSWITCH", "LEVELEDSHE", "ADVANCEDSHE"'
    features += ', "FHE"' if parameters.scheme == CKKS else ""
    lines = [
        f"# Run with OMP_NUM_THREADS={threads}.",
        "import openfhe",
        "",
        f"parameters = openfhe.CCParams{parameters.scheme.upper()}RNS()",
        *(
            f"parameters.Set{name}({f'openfhe.{value}' if isinstance(value, str) else value})"
            for name, value in settings.items()
        ),
        "cc = openfhe.GenCryptoContext(parameters)",
        f"for feature in ({features}):",
        "    cc.Enable(getattr(openfhe, feature))",
    ]
    if budget:
        lines.append(f"cc.EvalBootstrapSetup({list(budget)}, [0, 0], {parameters.slots})")
    return "\n".join(lines) + "\n"


def _ring(parameters: Parameters) -> Settings:
    is_enforced = parameters.security and not parameters.unrated
    standard = f"{parameters.security}_classic" if is_enforced else "NotSet"
    return {"SecurityLevel": f"HEStd_{standard}", "RingDim": 1 << parameters.log_n}


def _script_settings(parameters: ScriptParameters) -> Settings:
    settings = _ring(parameters) | {
        "BatchSize": parameters.slots,
        "MultiplicativeDepth": parameters.total_depth,
    }
    # BFV has one size of prime, and BGV derives its own unless its scaling is manual.
    if parameters.scheme in (CKKS, BFV) or parameters.is_manual:
        settings["ScalingModSize"] = parameters.scale_bits
    if parameters.scheme == CKKS or (parameters.scheme != BFV and parameters.is_manual):
        settings["FirstModSize"] = parameters.first_bits
    settings["KeySwitchTechnique"] = HYBRID if parameters.bv_bits is None else BV
    if parameters.bv_bits is None:
        settings["NumLargeDigits"] = parameters.digits
    elif parameters.bv_bits:
        settings["DigitSize"] = parameters.bv_bits
    if parameters.scheme != BFV:
        settings["ScalingTechnique"] = parameters.scaling
    if isinstance(parameters, ExactScriptParameters):
        settings["PlaintextModulus"] = parameters.plain_modulus
    if parameters.secret != "UNIFORM_TERNARY":
        settings["SecretKeyDist"] = parameters.secret
    if parameters.is_complex:
        settings["CKKSDataType"] = "COMPLEX"
    return settings
