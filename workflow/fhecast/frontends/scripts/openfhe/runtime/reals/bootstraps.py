"""A bootstrap's error, and the range of values that it keeps."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fhecast.compiler.ckks.encoding import coefficients, complex_slots
from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.reals.noise import Noise
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import (
    Cause,
    Likeness,
    Shadow,
    Slots,
    State,
    largest,
    resized,
    share,
    typical,
)

BOOTSTRAPS = ("EvalBootstrap", "EvalBootstrapStCFirst")
_ONLY_TO_ASK = {"levelBudget": [1, 1], "dim1": [0, 0], "precompute": False}
_PROBED_SIZE = 0.01
# The power of the slots by which its error grows besides, by whether the scaling is FIXED.
_SLOT_GROWTH = {False: 0.3, True: 0.6}
# Its sine follows this many multiples of the first prime, for a dense secret.
_MULTIPLES = 512


class Bootstraps:
    def __init__(self, noise: Noise) -> None:
        self._noise, self._twin = noise, noise.twin
        self._errors: dict[tuple[int, int], float] = {}

    def set_up(self, call: Call) -> None:
        """The library chooses its correction factor by the ring, so the twin gets the true one."""
        twin, given = self._twin, call.given
        bits = given.get("correctionFactor")
        if not bits and hasattr(twin.true, "GetCKKSBootCorrectionFactor"):
            twin.true.EvalBootstrapSetup(**given | _ONLY_TO_ASK)
            bits = twin.true.GetCKKSBootCorrectionFactor()
        slots = given.get("slots") or twin.all_slots
        if not bits:  # older releases do not tell
            size = 2 * twin.parameters.log_n + math.log2(slots)
            bits = 9 if self._noise.is_fixed else min(max(round(19.1 - 0.265 * size), 7), 13)
        call.passed["correctionFactor"] = twin.carried["correction_bits"] = bits
        twin.carried["bootstraps_slots"] = bool(given.get("BTSlotsEncoding"))

    def refreshed(self, call: Call, x: Shadow, state: State) -> Shadow:
        if call.result.GetLevel() == state.level and call.result.GetNoiseScaleDeg() == state.degree:
            return x  # it had more levels than a bootstrap leaves, and is handed back
        carried, noise, slots = self._twin.carried, self._noise, x.slots
        bits = carried.get("correction_bits") or self._twin.parameters.correction_bits
        period, error = 2.0**bits / (2 * math.pi), self._error(call, slots, bits, state)

        def sine(values: Slots) -> Slots:
            """It stands in for the reduction by the first prime, and is straight only near 0."""
            return np.asarray(period * np.sin(values / period))

        def bent(values: Slots) -> Slots:
            if carried.get("bootstraps_slots") or call.name.endswith("StCFirst"):
                return np.asarray(sine(values.real) + 1j * sine(values.imag))
            return complex_slots(sine(coefficients(values)))

        before = resized(x.found, slots)
        after = bent(before)
        size, distortion = largest(before), largest(after - before)
        after = after + noise.draw(error, slots)
        if call.given.get("numIterations", 1) > 1:
            gain = 2.0 ** call.given.get("precision", 0)
            after = after - (bent((after - before) * gain) + noise.draw(error, slots)) / gain
            after = after + noise.in_slots(noise.rescaling, slots)
        text = f"a bootstrap adds an error of about {error:.1g} to values of up to {size:.3g}"
        if distortion > 4 * error:
            text = f"values of up to {size:.3g} are too large for a bootstrap, which bends them"
        strength = share(largest(after - before), size)
        if (chance := self._failure_chance(slots)) > 0.01:
            strength, after = 1, after + noise.draw(period, slots)
            text = f"in this ring, a bootstrap of a dense secret fails {chance:.0%} of the time"
        likeness = x.likeness if x.likeness == Likeness.WHOLE else Likeness.ASTRAY
        result = x._replace(found=resized(after, len(x.exact)), likeness=likeness)
        return result.blaming(Cause(strength, str(call.place), text))

    def _error(self, call: Call, slots: int, bits: int, state: State) -> float:
        """As the twin's grows with the ring and the slots."""
        noise, twin = self._noise, self._twin
        if (slots, bits) not in self._errors:

            def routine(fresh: Any) -> Any:
                return getattr(call.this, call.name)(fresh)

            small = twin.small_slots(slots)
            values = np.random.default_rng(0).uniform(-_PROBED_SIZE, _PROBED_SIZE, small)
            probed = noise.probe(routine, call.args[0], state._replace(degree=1), values, values)
            if probed:
                seen = probed.random if probed.systematic is None else typical(probed.systematic)
                # What comes of taking primes for the scale is the same in every ring.
                error = seen * (1 if noise.is_fixed else noise.growth(slots))
                error *= (slots / small) ** _SLOT_GROWTH[noise.is_fixed]
            else:
                error = replace(twin.parameters, slots=slots).bootstrap_error
            self._errors[slots, bits] = error
        return self._errors[slots, bits]

    def _failure_chance(self, slots: int) -> float:
        if self._noise.is_sparse:
            return 0
        each = math.erfc(_MULTIPLES / self._noise.rescaling / math.sqrt(2))
        return -math.expm1(-2 * slots * each)
