"""The textbook's work and sizes for ring elements in RNS form, for a library to build on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TypeVar

from fhecast.ir.backend.costs import Costs, Sizes
from fhecast.ir.operations import TABLE, Cost, declared
from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.parameters import Parameters
from fhecast.ir.schemes import BGV
from fhecast.ir.usage import Operation, Work

# For each prime: the NTT's roots, their inverses, and the Shoup constants of both.
NTT_TABLES = 4
PRODUCTS = ("mult", "square", "mult_no_relin")
_WITHOUT_KEYS = {
    name
    for name, each in TABLE.items()
    if each.cost in (Cost.ELEMENTWISE, Cost.RESCALE, Cost.TRANSFORM, Cost.DECRYPT)
}

P = TypeVar("P", bound=RingParameters)


def limb_bytes(parameters: Parameters) -> int:
    return 8 << parameters.log_n


def total(*works: Work) -> Work:
    return Work(*map(sum, zip(*works, strict=True)))


@dataclass(frozen=True)
class Limbs:
    """A polynomial of so many limbs, which threads share."""

    count: int
    parameters: RingParameters
    threads: int = 1

    @property
    def extended(self) -> int:
        return self.count + self.parameters.special_primes

    @property
    def digits(self) -> list[int]:
        whole, rest = divmod(self.count, self.parameters.digit_limbs)
        return [self.parameters.digit_limbs] * whole + [rest] * bool(rest)

    def shared(self, limbs: int) -> int:
        return math.ceil(limbs / self.threads)

    def raise_modulus(self) -> Work:
        """Extends each digit to all the other limbs and the special primes."""
        copies = Work(limb_passes=len(self.digits) * self.shared(self.extended))
        return total(copies, *(self._convert(d, self.extended - d) for d in self.digits))

    def apply_key(self) -> Work:
        """The inner product with the key, and the division of both parts by the special primes."""
        product = 2 * len(self.digits) * self.shared(self.extended)
        down = self._convert(self.parameters.special_primes, self.count)
        if not self.parameters.special_primes and self.parameters.scheme == BGV:
            down = Work()  # BFV still changes the form of both parts
        return total(Work(limb_passes=2 * product + 4 * self.shared(self.count)), down, down)

    def _convert(self, source: int, target: int) -> Work:
        return Work(self.shared(source) + self.shared(target), source * target / self.threads)


class RingCosts(Costs[P]):
    """With hybrid key switching. BV keys make each limb a digit."""

    def sizes(self, parameters: P) -> Sizes:
        limb, extended = limb_bytes(parameters), parameters.limbs + parameters.special_primes
        return Sizes(
            context=(NTT_TABLES * extended + 3 * parameters.limbs) * limb,
            evaluation_key=2 * parameters.key_digits * extended * limb,
            public_key=2 * parameters.limbs * limb,
            ciphertext=parameters.ciphertext_bytes,
        )

    def scratch_bytes(self, operation: Operation, parameters: P) -> int:
        limbs = Limbs(operation.level + 1, parameters)
        if operation.op in _WITHOUT_KEYS:
            return 4 * limbs.count * limb_bytes(parameters)  # as the masks of an encryption
        return (len(limbs.digits) + 4) * limbs.extended * limb_bytes(parameters)

    def work(self, operation: Operation, parameters: P, threads: int) -> Work:
        limbs = Limbs(operation.level + 1, parameters, threads)
        count, shared = limbs.count, limbs.shared(limbs.count)
        all_limbs = parameters.limbs + parameters.special_primes
        match declared(operation.op).cost:
            case Cost.ELEMENTWISE:
                # The operand is copied by one thread, and the arithmetic is shared.
                return Work(limb_passes=count, shared_passes=shared * (threads > 1))
            case Cost.KEY_SWITCH:
                return total(limbs.raise_modulus(), limbs.apply_key(), Work(limb_passes=4 * shared))
            case Cost.RAISE_MODULUS:
                return limbs.raise_modulus()
            case Cost.APPLY_KEY:
                return limbs.apply_key()
            case Cost.RESCALE:
                # One thread takes the last limb out of the NTT domain.
                return Work(ntt=2 * (1 + limbs.shared(count - 1)), limb_passes=count)
            case Cost.TRANSFORM:
                return Work(ntt=shared, limb_passes=count)
            case Cost.DECRYPT:
                # Above one limb, each coefficient is put together as a big integer.
                return Work(shared, count**2 * (count > 1), (count + 2) * (count > 1))
            case Cost.CONTEXT:
                return Work(ntt=all_limbs, limb_passes=all_limbs)
            case Cost.KEY_PAIR:
                return Work(ntt=limbs.shared(parameters.limbs), limb_passes=parameters.limbs)
            case Cost.SWITCHING_KEY:
                # Threads share the digits, not the limbs.
                passes = limbs.shared(parameters.digits) * all_limbs
                return Work(ntt=passes, limb_passes=passes)
        return super().work(operation, parameters, threads)


class BfvRingCosts(RingCosts[RingParameters]):
    def work(self, operation: Operation, parameters: P, threads: int) -> Work:
        if operation.op not in PRODUCTS:
            return super().work(operation, parameters, threads)
        # Four parts go to a basis twice as wide, and three come back.
        count = operation.level + 1
        limbs = math.ceil(count / threads) + parameters.special_primes / 2
        tensor = Work(14 * limbs, 10 * count * limbs, 20 * limbs)
        if operation.op == "mult_no_relin":
            return tensor
        return total(tensor, super().work(operation, parameters, threads))
