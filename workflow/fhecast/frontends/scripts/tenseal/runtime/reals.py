"""The slots of CKKS ciphertexts in the clear, beside what the true ring would make of them."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tenseal import sealapi

from fhecast.frontends.scripts.tenseal.runtime.ring import Form, Ring
from fhecast.libraries.seal.noise import Noise

Array = NDArray[Any]

# An answer with a larger error than this share of its largest value is a hazard.
IMPRECISE = 0.01
_DRAWS = 2  # since the noise in a single value may happen to be next to nothing
_NOUGHT = 1e-12  # what rounding leaves of a difference of equals
_ENCODING_HEADROOM = 8  # any nearer to the modulus, and the encoder is asked


class Slots(NamedTuple):
    rows: Array  # exact, then with two draws of noise. One column stands for every slot
    drift: float = 0  # the relative error of taking primes for the scale

    @property
    def exact(self) -> Array:
        return np.asarray(self.rows[0])


class Reals:
    dtype = float

    def __init__(self, ring: Ring) -> None:
        self._ring, self._noise = ring, Noise(ring.size, ring.primes)
        self._to_slot = math.sqrt(ring.size / 2)
        self._roots = np.array([pow(3, slot, 2 * ring.size) for slot in range(ring.slots)])
        self._normal, self._offsets = np.random.default_rng(0).normal, random.Random(0)
        # Most noise is a product with the secret, which is no normal distribution.
        first, *secret = self._normal(size=(3, 8 * ring.slots))
        self._draws: Array = first * np.hypot(*secret) / math.sqrt(2)

    def hold(self, values: Array) -> Slots:
        return Slots(np.tile(values, (1 + _DRAWS, 1)))

    def encode(self, values: Array, scale: float) -> Slots:
        room = math.prod(self._ring.primes[:-1]) / _ENCODING_HEADROOM
        if not (0 < scale < room and np.abs(values).max() * scale < room):
            given = values.tolist() if len(values) > 1 else float(values[0])
            self._ring.encoder(False).encode(given, scale, sealapi.Plaintext())
        if (values == values[0]).all():
            return Slots(np.array([values, *[np.round(values * scale) / scale] * _DRAWS]))
        return self._noisy(self.hold(values), 1 / math.sqrt(12) / scale)

    def is_zero(self, plain: Slots, scale: float) -> bool:
        return bool(np.abs(plain.exact).max() * scale < 0.5)

    def encrypt(self, plain: Slots, form: Form, is_symmetric: bool) -> Slots:
        return self._noisy(plain, self._noise.fresh(is_symmetric) / form.scale)

    def add(self, x: Slots, y: Slots, sign: int, are_alike: bool) -> Slots:
        return Slots(x.rows + y.rows if sign > 0 else x.rows - y.rows, max(x.drift, y.drift))

    def negate(self, x: Slots) -> Slots:
        return Slots(-x.rows, x.drift)

    def multiply(self, x: Slots, y: Slots, are_alike: bool) -> Slots:
        return Slots(x.rows * y.rows, x.drift + y.drift)

    def multiply_plain(self, x: Slots, plain: Slots) -> Slots:
        return self.multiply(x, plain, are_alike=False)

    def rotate(self, x: Slots, steps: int) -> Slots:
        cut = steps % x.rows.shape[1]
        return Slots(np.concatenate((x.rows[:, cut:], x.rows[:, :cut]), axis=1), x.drift)

    def switch_key(self, x: Slots, form: Form, key: int) -> Slots:
        digits = self._noise.digits(form.level)
        spread = math.hypot(digits * math.sqrt(self._ring.size / 12), self._noise.rounding)
        noisy = self._noisy(x, spread / form.scale)
        noisy.rows[1:] += self._bias(key)[:, : x.rows.shape[1]] * (digits / form.scale)
        return noisy

    def rescale(self, x: Slots, form: Form, called: float) -> Slots:
        """TenSEAL calls the new scale what the vector began with, whatever the prime was."""
        noisy, ratio = (
            self._noisy(x, self._noise.rounding_of(form.parts) / form.scale),
            form.scale / called,
        )
        noisy.rows[1:] *= ratio
        return Slots(noisy.rows, x.drift + abs(ratio - 1))

    def decrypt(self, x: Slots, form: Form) -> Array:
        return self._wrapped(x.rows[1], form)

    def garbage(self, x: Slots, form: Form) -> Array:
        size = math.prod(self._ring.primes[: form.level + 1]) / form.scale
        return self._draws[: x.rows.shape[1]] * (size * self._to_slot / math.sqrt(12))

    def error(self, x: Slots, used: int) -> float | None:
        """The largest, in a typical run."""
        largest = np.abs(x.rows[1:, :used] - x.exact[:used]).max(axis=1)
        return math.hypot(*largest) / math.sqrt(_DRAWS)

    def hazards(
        self, cells: list[tuple[Slots, Form, int]], is_known: bool
    ) -> Iterator[tuple[str, str]]:
        """Of a result: each of its ciphertexts, with the slots that it uses."""
        drift = max(x.drift for x, _, _ in cells)
        off = f"the primes are so unlike the scale that rescaling distorts it by {drift:.1%}"
        remedy = "Give the inner primes as many bits as the scale. If they have, widen both."
        if not is_known:
            if drift > IMPRECISE:
                yield "scale", f"The result would be imprecise: {off}. {remedy}"
            return
        size = max(np.abs(x.exact[:used]).max() for x, _, used in cells)
        size = size if size > _NOUGHT else 1
        error = max(self.error(x, used) or 0 for x, _, used in cells)
        for x, form, used in cells:
            if not np.abs(self.decrypt(x, form) - x.rows[1])[:used].max() <= IMPRECISE * size:
                room = math.prod(self._ring.primes[: form.level + 1]) / form.scale / 2
                yield (
                    "overflow",
                    (
                        "The result would be garbage: its slots reach "
                        f"{np.abs(x.rows[1]).max():.3g}, and beside the scale its primes hold "
                        f"{room:.3g}. Widen the first prime, or add one."
                    ),
                )
                return
        if error > IMPRECISE * size:
            off_by = f"The result would be off by about {error:.2g}, on values up to {size:.2g}"
            if drift > error / size / 4:
                yield "scale", f"{off_by}: {off}. {remedy}"
            else:
                yield (
                    "noise",
                    (
                        f"{off_by}, from noise. It falls with a larger scale, and with a last "
                        "prime as wide as any other."
                    ),
                )

    def _noisy(self, x: Slots, deviation: float) -> Slots:
        rows, width = x.rows.copy(), x.rows.shape[1]
        start = self._offsets.randrange(len(self._draws) - _DRAWS * width)
        draws = self._draws[start : start + _DRAWS * width].reshape(_DRAWS, width)
        rows[1:] += draws * (deviation * self._to_slot)
        return Slots(rows, x.drift)

    @cache  # noqa: B019
    def _bias(self, key: int) -> Array:
        """Digits are not centred. Their mean meets a key's error most in the first slot."""
        mean = 1 / np.abs(1 - np.exp(1j * np.pi * self._roots / self._ring.size))
        return np.asarray(mean * self._to_slot * self._normal(size=(_DRAWS, len(mean))))

    def _wrapped(self, slots: Array, form: Form) -> Array:
        """It is the polynomial's coefficients that wrap around the modulus."""
        cycle, size = math.prod(self._ring.primes[: form.level + 1]) / form.scale, self._ring.size
        if np.abs(slots).max() < cycle / 2:
            return slots
        at_roots = np.zeros(2 * size)
        at_roots[self._roots] = at_roots[-self._roots] = slots
        coefficients = np.fft.fft(at_roots)[:size].real / size
        coefficients -= cycle * np.round(coefficients / cycle)
        return np.asarray(2 * size * np.fft.ifft(coefficients, 2 * size)[self._roots].real)[
            : len(slots)
        ]
