"""The search on BFV and BGV, for a script."""

from fhecast.errors import InputError
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.scripts.trials import Trial
from fhecast.tuning.scripts import ScriptSearch
from fhecast.tuning.tunable import Candidate, standard_of

_KEPT = ("slots", "scaling", "plain_modulus", "first_bits")


class ExactScript(ScriptSearch):
    def __init__(self, script: Script, written: Trial) -> None:
        super().__init__(script, written)
        if written.noise_margin is None:
            raise InputError(
                f"{self.name} decrypts no result, so its noise is unknown. Decrypt one."
            )
        self.own: Candidate | None = Candidate(self._context, {}, is_rehearsed=True)
        kept = {name: value for name, value in script.overrides.items() if name in _KEPT}
        kept["security"] = self.request.standard or "none"
        # Sets that differ only in the width of their primes cost the same.
        self._found: dict[tuple[int, ...], Candidate] = {}
        for each, settings in written.exact_variants(self.request):
            cost = each.log_n, each.limbs, each.digits, each.special_primes
            given = {name: value for name, value in settings.items() if value}
            self._found.setdefault(cost, Candidate(each, given | kept))

    def candidates(self, bits: float) -> list[Candidate]:
        if self._found:
            return list(self._found.values())
        where = (
            f"N = 2^{self.request.log_n}" if self.request.log_n else "a ring that suits its data"
        )
        raise InputError(
            f"The security cannot be met: {self.name} has no {self.request.standard}-bit set in "
            f"{where}. Name a larger ring with --log-n, or lower --security."
        )

    def defaults(self) -> Candidate | None:
        return None

    def rehearsed(self, candidate: Candidate, bits: float) -> Candidate:
        true = self._tried(candidate.settings).context(self.name)
        if not (self.request.log_n or self._written.keeps_meaning(true.log_n)):
            raise InputError(f"its rotations would wrap elsewhere, at N = 2^{true.log_n}.")
        settings = {"log_n": true.log_n} | candidate.settings | standard_of(true)
        return Candidate(true, settings, is_rehearsed=True)
