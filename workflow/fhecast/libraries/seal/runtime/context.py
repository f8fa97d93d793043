"""Microsoft SEAL's context for a parameter set. It holds no key."""

import math
from typing import Any

import tenseal
from tenseal import sealapi

from fhecast.ir.parameter_sets import ExactParameters, RingParameters


class SealContext:
    def __init__(self, parameters: RingParameters) -> None:
        self.parameters, self.ring = parameters, 1 << parameters.log_n
        if isinstance(parameters, ExactParameters):
            settings = sealapi.EncryptionParameters(sealapi.SCHEME_TYPE.BFV)
            settings.set_plain_modulus(sealapi.Modulus(parameters.plain_modulus))
            self.prime_bits = [parameters.scale_bits] * (parameters.primes + 1)
        else:
            settings = sealapi.EncryptionParameters(sealapi.SCHEME_TYPE.CKKS)
            first, middle = [parameters.first_bits], [parameters.scale_bits] * parameters.depth
            self.prime_bits = first + middle + first
        settings.set_poly_modulus_degree(self.ring)
        self.primes = sealapi.CoeffModulus.Create(self.ring, self.prime_bits)
        settings.set_coeff_modulus(self.primes)
        standard = unchecked = sealapi.SEC_LEVEL_TYPE.NONE
        if parameters.security:
            standard = getattr(sealapi.SEC_LEVEL_TYPE, f"TC{parameters.security}")
        # SEAL refuses every ring beyond its own table, which ends sooner than OpenFHE's.
        if not sealapi.CoeffModulus.MaxBitCount(self.ring, standard):
            standard = unchecked
        self.context = sealapi.SEALContext(settings, True, standard)
        if not self.context.parameters_set():
            raise ValueError(self.context.parameters_error_message())
        # SEAL's name for each level. BFV has none whose modulus is below the plaintext's.
        self.levels: dict[int, Any] = {}
        data = self.context.first_context_data()
        while data:
            self.levels[len(data.parms().coeff_modulus()) - 1] = data.parms_id()
            data = data.next_context_data()
        # On CKKS a level's squared scale, divided by its prime, is the scale of the level below.
        self.scales = [2.0**parameters.scale_bits]
        for prime in self.primes[1:-1]:
            self.scales.append(math.sqrt(self.scales[-1] * prime.value()))

    def describe(self) -> dict[str, Any]:
        return {
            "name": "tenseal",
            "version": tenseal.__version__,
            "ring_dimension": self.ring,
            "modulus_bits": self.context.key_context_data().total_coeff_modulus_bit_count(),
        }

    def galois(self, offset: int) -> int:
        return pow(3, offset, 2 * self.ring)
