"""The noise that SEAL adds to a coefficient, as a standard deviation."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

DEVIATION = 3.2


@dataclass(frozen=True)
class Noise:
    ring: int
    primes: tuple[int, ...]  # the last is the special one

    @cached_property
    def rounding(self) -> float:
        """Of a division by a prime, which also ends an encryption with the public key."""
        return self.rounding_of(2)

    def rounding_of(self, parts: int) -> float:
        """Each part is multiplied by one more power of the secret."""
        norms = (math.factorial(power) * (2 * self.ring / 3) ** power for power in range(parts))
        return math.sqrt(sum(norms) / 12)

    def fresh(self, is_symmetric: bool) -> float:
        return DEVIATION if is_symmetric else self.rounding

    def digits(self, level: int) -> float:
        """The keys' errors in a key switch, for digits as large as their primes."""
        return DEVIATION * math.hypot(*self.primes[: level + 1]) / self.primes[-1]


@dataclass(frozen=True)
class BfvNoise(Noise):
    plain: int

    @cached_property
    def key_switch(self) -> float:
        digits = self.digits(len(self.primes) - 2) * math.sqrt(self.ring / 3)
        return math.hypot(digits, self.rounding)

    @cached_property
    def limit(self) -> float:
        """Here the largest of the coefficients reaches half a step of the plaintext."""
        largest = math.sqrt(2 * math.log(2 * self.ring))
        return math.prod(self.primes[:-1]) / (2 * self.plain * largest)

    @cached_property
    def by_vector(self) -> float:
        """The growth in a product with a plaintext whose slots differ."""
        return self.plain * math.sqrt(self.ring / 12)

    def product(self, operands: float, products: int) -> float:
        """Each product in a row brings another power of the secret, whose norms grow."""
        return operands * self.plain * self.rounding * math.sqrt(self.ring * (products + 1))

    def depth(self) -> int:
        """How often a fresh ciphertext can be squared."""
        noise, products = self.rounding, 0
        while (noise := self.product(2 * noise, products + 1) + self.key_switch) < self.limit:
            products += 1
        return products
