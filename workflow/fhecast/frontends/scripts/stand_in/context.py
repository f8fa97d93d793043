"""The whole CryptoContext: all that came before, and bootstrapping."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fhecast.frontends.scripts.stand_in import storage
from fhecast.frontends.scripts.stand_in.constants import CONSTANTS
from fhecast.frontends.scripts.stand_in.engine import State
from fhecast.frontends.scripts.stand_in.exact import ExactContext
from fhecast.frontends.scripts.stand_in.ledger import LEDGER
from fhecast.frontends.scripts.stand_in.objects import Ciphertext, PrivateKey
from fhecast.frontends.scripts.stand_in.polynomials import Polynomials
from fhecast.libraries.openfhe.exact_script_parameters import from_any_settings
from fhecast.libraries.openfhe.parameters import DENSE_REDUCTION, SPARSE_REDUCTION
from fhecast.libraries.openfhe.script_parameters import (
    ExactScriptParameters,
    ScriptParameters,
    flooding_bits,
)

CONTEXTS: dict[object, Any] = {}  # of every scheme, in the order of their making

# A second iteration leaves about this share of the first one's error.
_SECOND_ITERATION = 2.0**-12


def GenCryptoContext(params: Any) -> Any:
    """As in the library, equal settings give the same context."""
    parameters = from_any_settings(params)
    key = parameters, params.GetCKKSDataType(), flooding_bits(params)
    if key not in CONTEXTS:
        is_exact = isinstance(parameters, ExactScriptParameters)
        CONTEXTS[key] = (ExactContext if is_exact else CryptoContext)(parameters, params)  # type: ignore[arg-type]
    return CONTEXTS[key]


class CryptoContext(Polynomials, storage.KeyFiles):
    def __init__(self, parameters: ScriptParameters, settings: Any) -> None:
        super().__init__(parameters, settings)
        self._budgets: dict[int, tuple[int, int]] = {}
        self._decodes_first = False
        self._correction = 0

    @staticmethod
    def GetBootstrapDepth(*operands: Any, **named: Any) -> int:
        *own_depth, budget, secret = *operands, *named.values()
        is_dense = secret == CONSTANTS["UNIFORM_TERNARY"]
        reduction = DENSE_REDUCTION if is_dense else SPARSE_REDUCTION
        # The caller's own depth leaves out the doublings that only a dense secret needs.
        depth = (
            own_depth[0] + is_dense * (reduction.doublings - 1) if own_depth else reduction.depth
        )
        return int(depth + sum(budget))

    def GetCKKSBootCorrectionFactor(self) -> int:
        return self._correction

    def SetCKKSBootCorrectionFactor(self, cf: int) -> None:
        self._correction = cf

    def EvalBootstrapSetup(
        self,
        levelBudget: Sequence[int] = (5, 4),
        dim1: Sequence[int] = (0, 0),
        slots: int = 0,
        correctionFactor: int = 0,
        precompute: bool = True,
        BTSlotsEncoding: bool = False,
    ) -> None:
        slots = int(slots) or self.GetRingDimension() // 2
        first, last = (max(1, min(int(levels), slots.bit_length() - 1)) for levels in levelBudget)
        self._budgets[slots], self._decodes_first = (first, last), BTSlotsEncoding
        parameters = self._for_bootstrap(slots)
        self._correction = correctionFactor or parameters.correction_bits
        if parameters.depth < 0:
            raise RuntimeError(
                f"A bootstrap takes more levels than the depth of {self._parameters.depth}. Raise "
                "the depth."
            )
        if any(dim1) or BTSlotsEncoding:
            LEDGER.note(
                "Bootstraps are priced with the default order and baby steps, not the script's."
            )
        self._engine.charge("bootstrap_setup", 0, slots=slots, budget=(first, last))

    def EvalBootstrapPrecompute(self, slots: int = 0) -> None:
        """Its work is priced with the set-up."""

    def EvalBootstrapKeyGen(self, privateKey: PrivateKey, slots: int) -> None:
        slots = int(slots) or self.GetRingDimension() // 2
        self._keys.add("bootstrap")
        self._engine.charge(
            "bootstrap_keys", 0, slots=slots, budget=self._for_bootstrap(slots).level_budget
        )

    def EvalBootstrap(
        self, ciphertext: Ciphertext, numIterations: int = 1, precision: int = 0
    ) -> Ciphertext:
        if "bootstrap" not in self._keys:
            raise RuntimeError("There are no keys to bootstrap. Call EvalBootstrapKeyGen first.")
        engine, x = self._engine, ciphertext._state
        parameters = self._for_bootstrap(x.slots)
        budget = parameters.level_budget
        assert budget
        headroom = parameters.first_bits - parameters.scale_bits
        if headroom > self._correction and parameters.composite_degree == 1:
            raise RuntimeError(
                f"OpenFHE cannot bootstrap with a first prime {headroom} bits wider than the "
                f"scale: its correction factor allows {self._correction}. Widen the scale."
            )
        engine.charge("bootstrap", parameters.depth, numIterations, slots=x.slots, budget=budget)
        spent = parameters.total_depth - parameters.depth + numIterations - 1
        spent -= budget[1] * self._decodes_first
        result = State(x.values, (spent - 1) * engine.step + parameters.extra_limbs, 2, 2)
        error = parameters.bootstrap_error * _SECOND_ITERATION ** (numIterations - 1)
        result = engine.disturbed(result, error)
        # The library does the work even where it then prefers its input.
        return self._new(x if x.used <= result.used else result)

    EvalBootstrapStCFirst = EvalBootstrap

    def _for_bootstrap(self, slots: int) -> ScriptParameters:
        if slots not in self._budgets:
            raise RuntimeError(
                f"Bootstrapping is not set up for {slots} slots. Call EvalBootstrapSetup."
            )
        return self._parameters.for_bootstrap(slots, self._budgets[slots])
