"""CKKS on openfhe-python."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
import openfhe

from fhecast.compiler.ckks import chebyshev
from fhecast.compiler.ckks.encoding import vanishes
from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.libraries.openfhe.runtime import older
from fhecast.libraries.openfhe.runtime.serializing import Serializing
from fhecast.worker.library import State

_FEATURES = ("PKE", "KEYSWITCH", "LEVELEDSHE", "ADVANCEDSHE", "FHE")
DIRECT_CALLS = {
    "add": "EvalAdd",
    "add_plain": "EvalAdd",
    "sub": "EvalSub",
    "negate": "EvalNegate",
    "mult": "EvalMult",
    "mult_plain": "EvalMult",
    "mult_no_relin": "EvalMultNoRelin",
    "square": "EvalSquare",
    "relinearize": "Relinearize",
    "fast_rotate_precompute": "EvalFastRotationPrecompute",
    "keygen": "KeyGen",
    # Without a public key, re-encryption is a key switch and no more.
    "key_switch": "KeySwitch" if older.HAS_KEY_SWITCH else "ReEncrypt",
}
_SCALAR_CALLS = {"add_scalar": "EvalAdd", "sub_scalar": "EvalSub", "mult_scalar": "EvalMult"}


def security_level(parameters: RingParameters) -> Any:
    standard = f"HEStd_{parameters.security}_classic" if parameters.security else "HEStd_NotSet"
    return getattr(openfhe, standard)


def openmp_threads() -> int:
    return int(ctypes.CDLL("libgomp.so.1").omp_get_max_threads())


def make_context(parameters: OpenFheCkks) -> Any:
    settings = openfhe.CCParamsCKKSRNS()
    settings.SetSecurityLevel(security_level(parameters))
    settings.SetRingDim(1 << parameters.log_n)
    settings.SetBatchSize(parameters.slots)
    settings.SetMultiplicativeDepth(parameters.total_depth)
    settings.SetScalingModSize(parameters.scale_bits)
    settings.SetFirstModSize(parameters.first_bits)
    settings.SetScalingTechnique(getattr(openfhe, parameters.scaling))
    settings.SetKeySwitchTechnique(openfhe.HYBRID)
    settings.SetNumLargeDigits(parameters.digits)
    settings.SetSecretKeyDist(openfhe.UNIFORM_TERNARY)
    if not older.HAS_KEY_SWITCH:
        settings.SetPREMode(openfhe.INDCPA)
    context = openfhe.GenCryptoContext(settings)
    for feature in _FEATURES if older.HAS_KEY_SWITCH else (*_FEATURES, "PRE"):
        context.Enable(getattr(openfhe, feature))
    return context


class Backend(Serializing):
    def __init__(self, parameters: OpenFheCkks) -> None:
        self.parameters = parameters
        self.context = make_context(parameters)
        self.keys = self.context.KeyGen()
        self._compress = older.compressor(self.context, parameters.total_depth)
        self._rotations: set[int] = set()
        self._relinearizes = self._bootstraps = False

    def describe(self) -> dict[str, Any]:
        context = self.context
        asked = {"slots": "GetBatchSize", "total_depth": "GetMultiplicativeDepth"}
        return {
            "name": "openfhe",
            "version": older.version(),
            "ring_dimension": context.GetRingDimension(),
            **{k: getattr(context, get)() for k, get in asked.items() if hasattr(context, get)},
            "scaling": context.GetScalingTechnique().name,
            "first_modulus": context.GetModulusCKKS(),
            "top_scale": context.GetScalingFactorReal(0),
        }

    def threads(self) -> int:
        return openmp_threads()

    def make_keys(self, plan: Plan) -> int:
        context, secret, slots = self.context, self.keys.secretKey, self.parameters.slots
        held = len(self._rotations) + self._relinearizes
        if plan.relinearizes and not self._relinearizes:
            context.EvalMultKeyGen(secret)
            self._relinearizes = True
        if self.parameters.level_budget and not self._bootstraps:
            context.EvalBootstrapSetup(list(self.parameters.level_budget), [0, 0], slots)
            context.EvalBootstrapKeyGen(secret, slots)
            self._bootstraps = True
        if missing := sorted(set(plan.rotations) - self._rotations):
            context.EvalRotateKeyGen(secret, missing)
            self._rotations.update(missing)
        return len(self._rotations) + self._relinearizes - held

    def bind(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        if step.op in DIRECT_CALLS:
            call: Callable[..., Any] = getattr(self.context, DIRECT_CALLS[step.op])
            return call
        if step.op in _SCALAR_CALLS:
            method = getattr(self.context, _SCALAR_CALLS[step.op])
            number = float(step.scalar) * self._scale_correction(step)
            return lambda x: method(x, number)
        binder: Callable[..., Callable[..., Any]] = getattr(self, f"_bind_{step.op}")
        return binder(step, plan)

    def copy(self, value: Any) -> Any:
        return value.Clone() if isinstance(value, openfhe.Ciphertext) else value

    def state(self, value: Any) -> State | None:
        if not hasattr(value, "NumberCiphertextElements"):  # no ciphertext, or an older release
            return None
        level = self.parameters.total_depth - value.GetLevel()
        return level, value.GetNoiseScaleDeg() == 2, value.NumberCiphertextElements()

    def _scale(self, level: int) -> float:
        return float(self.context.GetScalingFactorReal(self.parameters.total_depth - level))

    def _scale_correction(self, step: RingStep) -> float:
        """Under FLEXIBLEAUTO each level has its own scale, and dropping limbs keeps the old one."""
        if step.dropped_from is None:
            return 1.0
        return self._scale(step.level) / self._scale(step.dropped_from)

    def _bind_encode(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        encode, slots = self.context.MakeCKKSPackedPlaintext, self.parameters.slots
        period, correction = plan.constants[step.constant], self._scale_correction(step)
        repeats = slots // len(period)
        consumed = self.parameters.total_depth - step.level
        degree = 1 + step.raised
        # OpenFHE refuses what would round to nothing, and takes zeros.
        correction *= not vanishes(period, self._scale(step.level) * correction)
        return lambda: encode(np.tile(period * correction, repeats), degree, consumed, None, slots)

    def _bind_encrypt(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return lambda plain, pair=self.keys: self.context.Encrypt(pair.publicKey, plain)

    def _bind_decrypt(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        secret = self.keys.secretKey
        if not hasattr(openfhe.Plaintext, "GetRealPackedValueArray"):
            return lambda x: np.array(self.context.Decrypt(x, secret).GetRealPackedValue())
        return lambda x: self.context.Decrypt(x, secret).GetRealPackedValueArray()

    def _bind_switch_keygen(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return lambda pair: self.context.KeySwitchGen(pair.secretKey, self.keys.secretKey)

    def _bind_rotate(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        rotate, offset = self.context.EvalRotate, step.offset
        return lambda x: rotate(x, offset)

    def _bind_fast_rotate(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        rotate, offset = self.context.EvalFastRotation, step.offset
        order = self.context.GetCyclotomicOrder()
        return lambda x, digits: rotate(x, offset, order, digits)

    def _bind_rescale(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        # Rescale does nothing under the automatic techniques; Compress rescales under all.
        compress, limbs = self._compress, step.result_level + 1
        return lambda x: compress(x, limbs)

    def _bind_drop(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return lambda x: self._dropped(x, step.result_level)

    def _bind_bootstrap(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return lambda x: self._settled(self.context.EvalBootstrap(x), step.result_level)

    def _bind_chebyshev_series(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        assert step.interval
        low, high = step.interval
        coefficients = plan.constants[step.constant].tolist()
        coefficients[0] *= 2  # OpenFHE halves the first one
        evaluate = self.context.EvalChebyshevSeries
        return lambda x: self._settled(evaluate(x, coefficients, low, high), step.result_level)

    def _bind_chebyshev_function(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        assert step.interval
        low, high = step.interval
        samples = plan.constants[step.constant]
        degree = len(samples) - 1
        points = chebyshev.sample_points(degree, low, high)

        # A plan holds no code, and the library asks only for the values at these points.
        def function(point: float) -> float:
            return float(samples[np.abs(points - point).argmin()])

        evaluate = self.context.EvalChebyshevFunction
        return lambda x: self._settled(evaluate(function, x, low, high, degree), step.result_level)

    def _dropped(self, x: Any, level: int) -> Any:
        result = self._compress(x, level + 1)
        older.set_scale(result, self._scale(level))
        return result

    def _settled(self, x: Any, level: int) -> Any:
        """A routine's result, rescaled. A vanishing top coefficient can leave it a level high."""
        reached = self.parameters.total_depth - x.GetLevel() - (x.GetNoiseScaleDeg() - 1)
        if reached > level:
            correction = self._scale(level + 1) / self._scale(reached)
            x = self.context.EvalMult(self._dropped(x, level + 1), correction)
        return self._compress(x, level + 1)
