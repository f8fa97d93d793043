"""The search on BFV and BGV, for a kernel on words or a T2 program."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice, product

from fhecast.compiler.program import Program, Target
from fhecast.errors import InputError
from fhecast.frontends.source import Source
from fhecast.ir.backend.record import Backend
from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.parameters import BV, HYBRID, Parameters
from fhecast.ir.primes import is_prime, next_prime
from fhecast.ir.sharing import sharing
from fhecast.ir.usage import Usage
from fhecast.tuning.plans import rehearse, usage_of, why_unrehearsed
from fhecast.tuning.tunable import Candidate, Settings, Tell, Tunable, standard_of
from fhecast.tuning.twins import exact_twin

_DIGITS = (2, 3, 1, 4, 6)
# Beside the size that takes the fewest primes. Wider ones let steps run at lower levels.
_PRIME_BITS = (60, 54, 48, 42, 36, 30)
# Each set has a plan of its own, so a long program tries only the likeliest.
_STEPS_TO_COMPILE, _FEWEST_TRIED = 150_000, 6
# A prime without slots gives each of them a ciphertext.
_MOST_SLOTS_APART = 64


class ExactPlans(Tunable):
    own: Candidate | None = None

    def __init__(self, source: Source, backend: Backend, tell: Tell) -> None:
        self.name, self.backend, self._source, self._tell = source.name, backend, source, tell
        self.notes: list[str] = []
        self._programs: dict[Parameters, Program] = {}
        with sharing():
            self._usual = self.with_settings({})
            self._found = [self._kept(self._usual, {})]
            self._compile_variants()

    def _compile_variants(self) -> None:
        most = max(_FEWEST_TRIED, _STEPS_TO_COMPILE // len(self._usual.plan.steps))
        for settings in islice(self._variants(), most):
            with suppress(InputError):
                program = self.with_settings(settings)
                # Under a prime that is named, a negative result would print as its residue.
                is_alike = program.check.exact_answer == self._usual.check.exact_answer
                if is_alike and program.parameters not in self._programs:
                    self._found.append(self._kept(program, settings))

    def candidates(self, bits: float) -> list[Candidate]:
        return self._found

    def defaults(self) -> Candidate | None:
        return self._found[0]

    def usage(self, candidate: Candidate, *, with_values: bool) -> Usage:
        parameters = candidate.parameters
        return usage_of(self.backend, parameters, self._programs[parameters], with_values)

    def rehearsed(self, candidate: Candidate, bits: float) -> Candidate:
        if why_not := why_unrehearsed(self.backend, self._tell):
            self.notes += why_not
            return candidate
        program = self.with_settings(candidate.settings)
        if rehearse(self.backend, program.parameters, exact_twin(program), self._tell):
            raise InputError("its rehearsal's noise outgrows the modulus.")
        return replace(self._kept(program, candidate.settings), is_rehearsed=True)

    def with_settings(self, settings: Settings, bits: float | None = None) -> Program:
        request = replace(self._source.request, **settings)
        return replace(self._source, request=request).prepare(Target(self.backend))

    def _kept(self, program: Program, asked: Settings) -> Candidate:
        """Its settings name a prime only where the program would otherwise get another."""
        chosen, request = program.parameters, replace(self._source.request, **asked)
        assert isinstance(chosen, ExactParameters)
        self._programs[chosen] = program
        settings = {
            "log_n": chosen.log_n,
            "depth": request.depth,
            "slots": request.slots,
            "plain_modulus": request.plain_modulus,
            "scale_bits": chosen.scale_bits,
            "key_switching": chosen.key_switching,
            "digits": None if chosen.is_bv else chosen.digits,
        }
        return Candidate(chosen, {k: v for k, v in settings.items() if v} | standard_of(chosen))

    def _variants(self) -> Iterator[Settings]:
        """The likeliest first. What the user fixed stays."""
        request = self._source.request
        switchings: list[Settings] = [{"key_switching": BV}]
        switchings += [{"key_switching": HYBRID, "digits": digits} for digits in _DIGITS]
        if request.digits or request.key_switching == BV:
            switchings = [{}]
        elif request.key_switching:
            del switchings[0]
        sizes = [request.scale_bits, *(() if request.scale_bits else _PRIME_BITS)]
        for bits, switching, modulus in product(sizes, switchings, self._moduli()):
            yield switching | {"scale_bits": bits, "plain_modulus": modulus}

    def _moduli(self) -> list[int | None]:
        """The usual one, and any smaller one that holds the program's values."""
        usual, least = self._usual.parameters, self._source.least_modulus
        assert isinstance(usual, ExactParameters)
        if not least:
            return [self._source.request.plain_modulus]
        # A file that may be published tells no more of the values than their bits.
        least = 1 << (least - 1).bit_length()
        primes = {next_prime(least)} if usual.slots <= _MOST_SLOTS_APART else set()
        if usual.slots > 1:
            primes |= {_with_slots(least, log_n) for log_n in (usual.log_n - 1, usual.log_n)}
        return [None, *sorted(prime for prime in primes if prime < usual.plain_modulus)]


def _with_slots(least: int, log_n: int) -> int:
    step = 2 << log_n
    return next(filter(is_prime, count(-(-least // step) * step + 1, step)))
