"""Asks SEAL about a script's parameters: at the true ring with no key, and in a tiny twin."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from tenseal import sealapi

from fhecast.frontends.scripts.tenseal.runtime.sizes import Facts, facts_of

# A prime that suits a ring suits every smaller one.
_TWIN_RING = 16
_UNCHECKED, _STANDARD = sealapi.SEC_LEVEL_TYPE.NONE, sealapi.SEC_LEVEL_TYPE.TC128
_KEY_GENERATOR = sealapi.KeyGenerator  # which the script is then denied


class BadParameters(Exception):
    """SEAL's reason, which TenSEAL does not pass on."""


class Form(NamedTuple):
    """All that SEAL checks of a ciphertext, or of a plaintext, which has no parts."""

    ring: Ring
    level: int  # its primes, less one
    parts: int
    scale: float

    @property
    def limbs(self) -> int:
        return self.parts * (self.level + 1)


class Ring:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.size, self.primes, self.plain = facts
        self.top = len(self.primes) - 2
        self.slots = self.size if self.plain else self.size // 2
        self._twin = sealapi.SEALContext(self.settings(_TWIN_RING), True, _UNCHECKED)
        keys = _KEY_GENERATOR(self._twin)
        self._relinearization, self._rotation = sealapi.RelinKeys(), sealapi.GaloisKeys()
        keys.create_relin_keys(self._relinearization)
        keys.create_galois_keys(self._rotation)
        self._encryptor = sealapi.Encryptor(self._twin, keys.secret_key())
        self._evaluator = sealapi.Evaluator(self._twin)
        self._levels = {level: data.parms_id() for level, data in _chain(self._twin)}

    def settings(self, size: int, is_ckks: bool = False) -> Any:
        plain = 0 if is_ckks else self.plain
        scheme = sealapi.SCHEME_TYPE.BFV if plain else sealapi.SCHEME_TYPE.CKKS
        settings = sealapi.EncryptionParameters(scheme)
        settings.set_poly_modulus_degree(size)
        settings.set_coeff_modulus([sealapi.Modulus(prime) for prime in self.primes])
        settings.set_plain_modulus(sealapi.Modulus(plain))
        return settings

    @cache  # noqa: B019 (rings last as long as the process)
    def encoder(self, is_exact: bool) -> Any:
        """The true ring's. Making it is what fails for a vector of the other scheme."""
        context = sealapi.SEALContext(self.settings(self.size), False, _STANDARD)
        return (sealapi.BatchEncoder if is_exact else sealapi.CKKSEncoder)(context)

    @cache  # noqa: B019
    def ask(self, method: str, form: Form, other: Form | int | None = None) -> Form:
        """What the evaluator's method leaves of its operand. `other` may be a level to go to."""
        subject = form.ring.witness(form)
        more: list[Any] = {
            "relinearize": [self._relinearization],
            "rotate_vector": [1, self._rotation],
            "rotate_rows": [1, self._rotation],
        }.get(method, [])
        if other is not None:
            more = [other.ring.witness(other) if isinstance(other, Form) else self._levels[other]]
        getattr(self._evaluator, f"{method}_inplace")(subject, *more)
        level = next(each for each, name in self._levels.items() if name == subject.parms_id())
        return Form(self, level, form.parts and subject.size(), subject.scale)

    def witness(self, form: Form) -> Any:
        if form.parts:
            made, factor = sealapi.Ciphertext(), sealapi.Ciphertext()
            for each in (made, factor):
                self._encryptor.encrypt_zero_symmetric(self._levels[form.level], each)
            for _ in range(form.parts - 2):
                self._evaluator.multiply_inplace(made, factor)
        elif self.plain:
            made = sealapi.Plaintext("1")
        else:
            made = sealapi.Plaintext()
            sealapi.CKKSEncoder(self._twin).encode(1.0, self._levels[form.level], 1.0, made)
        made.scale = form.scale
        return made


def ring_of(settings: Any) -> Ring:
    """From SEAL's `EncryptionParameters`, which it may refuse."""
    context = sealapi.SEALContext(settings, False, _STANDARD)
    try:
        sealapi.Evaluator(context)
    except ValueError as error:
        raise error from BadParameters(context.parameters_error_message())
    return ring_with(facts_of(settings))


ring_with: Callable[[Facts], Ring] = cache(Ring)


def _chain(context: Any) -> Iterator[tuple[int, Any]]:
    data = context.key_context_data()
    while data:
        yield len(data.parms().coeff_modulus()) - 1, data
        data = data.next_context_data()
