"""The regression's features: the work in each operation on ring elements in RNS form."""

import math
from dataclasses import dataclass

from fhecast.ir.parameter_sets import BFV, BGV, SEAL_BFV, SEAL_CKKS
from fhecast.ir.parameters import Parameters

# About this many ciphertexts pass through the cache between two uses of one.
_VALUES_IN_FLIGHT = 24
_USUAL_CACHE_BYTES = 2**25


@dataclass(frozen=True)
class Work:
    """In limbs of N words, along the slowest thread."""

    ntt: float = 0
    conversion: float = 0  # products of one limb by one constant, in basis conversions
    limb_passes: float = 0  # element-wise passes
    shared_passes: float = 0  # those of an element-wise operation that the threads share

    def __add__(self, other: "Work") -> "Work":
        return Work(
            self.ntt + other.ntt,
            self.conversion + other.conversion,
            self.limb_passes + other.limb_passes,
            self.shared_passes + other.shared_passes,
        )


def features(
    op: str, level: int, parameters: Parameters, threads: int, cache_bytes: int | None
) -> dict[str, float]:
    """In order of importance: a fit with few points takes only the first."""
    counts = _COUNTS.get(getattr(parameters, "scheme", ""), _Counts)
    work = counts(level + 1, parameters, threads).of(op)
    ring = 1 << parameters.log_n
    # Only OpenFHE's CKKS encodes fewer slots with less work.
    slots = parameters.slots if counts is _Counts else ring
    in_flight = _VALUES_IN_FLIGHT * 2 * (level + 1) * ring * 8
    spilled = in_flight / (in_flight + (cache_bytes or _USUAL_CACHE_BYTES))
    return {
        "ntt": work.ntt * ring * parameters.log_n,
        "limb_passes": work.limb_passes * ring,
        "conversion": work.conversion * ring,
        "call": 1,
        "slot_fft": slots * math.log2(slots) * (op in ("encode", "decrypt")),
        "spilled_passes": work.limb_passes * ring * spilled,
        "shared_passes": work.shared_passes * ring,
        "ring": ring,
    }


class _Counts:
    """Of OpenFHE's CKKS, with hybrid key switching."""

    def __init__(self, limbs: int, parameters: Parameters, threads: int) -> None:
        self.limbs, self.parameters, self.threads = limbs, parameters, threads
        self.special = parameters.special_primes
        whole, rest = divmod(limbs, parameters.digit_limbs)
        self.digits = [parameters.digit_limbs] * whole + [rest] * bool(rest)

    def of(self, op: str) -> Work:
        limbs, all_limbs = self.limbs, self.parameters.limbs + self.special
        if op in ("mult", "square", "rotate", "relinearize", "key_switch"):
            return (
                self._raise_modulus()
                + self._apply_key()
                + Work(limb_passes=4 * self._shared(limbs))
            )
        if op == "fast_rotate":
            return self._apply_key()
        if op == "fast_rotate_precompute":
            return self._raise_modulus()
        if op == "rescale":
            # One thread takes the last limb out of the NTT domain.
            return Work(ntt=2 * (1 + self._shared(limbs - 1)), limb_passes=limbs)
        if op in ("encode", "encrypt"):
            return Work(ntt=self._shared(limbs), limb_passes=limbs)
        if op == "decrypt":
            # Above one limb, each coefficient is put together as a big integer.
            return Work(self._shared(limbs), limbs**2 * (limbs > 1), (limbs + 2) * (limbs > 1))
        if op == "context":
            return Work(ntt=all_limbs, limb_passes=all_limbs)
        if op == "keygen":
            return Work(ntt=self._shared(self.parameters.limbs), limb_passes=self.parameters.limbs)
        if op in ("switch_keygen", "evaluation_key"):
            # Threads share the digits, not the limbs.
            passes = self._shared(self.parameters.digits) * all_limbs
            return Work(ntt=passes, limb_passes=passes)
        # The operand is copied by one thread, and the arithmetic is shared.
        return Work(limb_passes=limbs, shared_passes=self._shared(limbs) * (self.threads > 1))

    def _shared(self, limbs: int) -> int:
        return math.ceil(limbs / self.threads)

    def _convert(self, source: int, target: int) -> Work:
        ntt = self._shared(source) + self._shared(target)
        return Work(ntt, source * target / self.threads)

    def _raise_modulus(self) -> Work:
        """Extends each digit to all the other limbs and the special primes."""
        extended = self.limbs + self.special
        copies = Work(limb_passes=len(self.digits) * self._shared(extended))
        return sum((self._convert(digit, extended - digit) for digit in self.digits), copies)

    def _apply_key(self) -> Work:
        """The inner product with the key, and the division of both parts by the special primes."""
        product = 2 * len(self.digits) * self._shared(self.limbs + self.special)
        down = self._convert(self.special, self.limbs)
        return Work(limb_passes=2 * product + 4 * self._shared(self.limbs)) + down + down


class _BgvCounts(_Counts):
    def of(self, op: str) -> Work:
        return super().of("encode" if op == "encode_scalar" else op)


class _BfvCounts(_BgvCounts):
    """Of OpenFHE's BFV. BV keys make each limb a digit, and have no special prime."""

    def of(self, op: str) -> Work:
        if op in ("mult", "square"):
            return self._tensor() + self.of("relinearize")
        if op == "mult_no_relin":
            return self._tensor()
        # A plaintext is scaled and transformed as it is added.
        return super().of("encode" if op == "add_plain" else op)

    def _tensor(self) -> Work:
        """Four parts go to a basis twice as wide, and three come back."""
        limbs = self._shared(self.limbs) + self.special / 2
        return Work(14 * limbs, 10 * self.limbs * limbs, 20 * limbs)


class _SealBfvCounts(_BfvCounts):
    """SEAL keeps BFV's ciphertexts as coefficients, so only products and keys need transforms."""

    def of(self, op: str) -> Work:
        if op in ("encode_scalar", "encode"):
            return Work(ntt=op == "encode")
        return super().of("add" if op in ("add_plain", "rescale") else op)


_COUNTS = {BGV: _BgvCounts, BFV: _BfvCounts, SEAL_BFV: _SealBfvCounts, SEAL_CKKS: _BgvCounts}
