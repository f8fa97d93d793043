"""The search on CKKS, for a script. Its scaling technique and level budget stay as written."""

import math
from contextlib import suppress
from dataclasses import replace

from fhecast.compiler.ckks import noise
from fhecast.compiler.ckks.choosing import WIDEST_PRIME
from fhecast.errors import InputError
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.scripts.trials import Trial
from fhecast.ir.backend.searched import SearchedParameters
from fhecast.ir.parameters import BV, HYBRID
from fhecast.model.pricing import price
from fhecast.store.calibrations import reference_calibration
from fhecast.tuning import search
from fhecast.tuning.scripts import ScriptSearch
from fhecast.tuning.tunable import Candidate, Settings

# A rehearsal that fails tells no precision, so the next set aims this much higher.
_STEP_BITS = 3


class RealScript(ScriptSearch):
    fills_slots, keeps_scaling = False, True

    def __init__(self, script: Script, written: Trial) -> None:
        super().__init__(script, written)
        if not 0 < written.error < 1:
            raise InputError(
                f"{self.name} decrypts no sound result, so its precision is unknown. Decrypt one."
            )
        own = self._set = self._context
        self.kind: type[SearchedParameters] = type(own)
        self.own: Candidate | None = Candidate(own, {}, -math.log2(written.error), True)
        self._bootstraps = any(row.operation.op == "bootstrap" for row in written.usage().rows)
        self._shortfall = 0.0  # of the rehearsals against the estimate, in bits
        if 2 * own.slots == 1 << own.log_n:
            self.notes.append(
                f"The script keeps its {own.slots} slots. If it needs fewer, give --slots."
            )
        self._switching: Settings = {}
        if written.has_bv_keys:
            if self.request.key_switching == BV:
                raise InputError(f"On CKKS, tune covers only {HYBRID} key switching. Give that.")
            self._switching = {"key_switching": HYBRID}
            self._rebase(self._with_depth(own.depth))
        if not self.request.depth and (depth := written.lower_depth()):
            with suppress(InputError):
                self._try_depth(depth)

    def candidates(self, bits: float) -> list[Candidate]:
        found = search.feasible_sets(self, bits)
        return [replace(each, settings=each.settings | self._switching) for each in found]

    def defaults(self) -> Candidate | None:
        return search.library_defaults(self)

    def with_scale(self, scale_bits: int, first_bits: int | None) -> SearchedParameters | None:
        base, own = self._base, self._set
        headroom = 2 + math.ceil(math.log2(max(base.magnitude, 1)))
        headroom = max(1, headroom - scale_bits * (base.levels_unused or 0))
        if self._bootstraps:
            headroom = own.first_bits - own.scale_bits
        first_bits = first_bits or scale_bits + headroom
        if not scale_bits + headroom <= first_bits <= WIDEST_PRIME:
            return None
        log_n = max(own.slots.bit_length(), (base.longest - 1).bit_length() + 1)
        moduli = {"scale_bits": scale_bits, "first_bits": first_bits, "modulus_bits": None}
        return replace(own, log_n=log_n, **moduli)  # type: ignore[arg-type]

    def precision_bits(self, parameters: SearchedParameters) -> float:
        def error(of: SearchedParameters) -> float:
            return of.bootstrap_error if self._bootstraps else noise.unit_error(of)

        scaled = self._base.error * error(parameters) / error(self._set)
        return -math.log2(max(scaled, self._base.magnitude * noise.DOUBLE_ERROR)) - self._shortfall

    def rehearsed(self, candidate: Candidate, bits: float) -> Candidate:
        try:
            tried = self._tried(candidate.settings)
        except InputError:
            self._shortfall += _STEP_BITS
            raise
        reached, estimate = -math.log2(tried.error), candidate.precision_bits or 0
        if reached < bits + search.MARGIN_BITS:
            self._shortfall += estimate - reached
            raise InputError(f"its rehearsal gives {reached:.1f} bits.")
        true = tried.context(self.name)
        return Candidate(true, candidate.settings, min(reached, estimate), is_rehearsed=True)

    def _try_depth(self, depth: int) -> None:
        """It is kept if it is faster."""
        tried, calibration = self._with_depth(depth), reference_calibration(self.backend.name)
        then, now = (price([calibration], self._in_primitives(r), 1) for r in (self._base, tried))
        if now.seconds < then.seconds:
            self._rebase(tried)

    def _with_depth(self, depth: int) -> Trial:
        own = self._context
        same = {"log_n": own.log_n, "slots": own.slots, "scaling": self.request.scaling}
        return self._tried(same | self._switching | {"depth": depth})

    def _rebase(self, tried: Trial) -> None:
        self._base, self._set = tried, tried.context(self.name)
