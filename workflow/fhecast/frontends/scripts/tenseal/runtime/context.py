"""TenSEAL's context in a rehearsal. It only notes which keys it would hold."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from tenseal import _ts_cpp as native

from fhecast.frontends.scripts.runtime.watcher import Refusal
from fhecast.frontends.scripts.tenseal import FEWER_THREADS
from fhecast.frontends.scripts.tenseal.runtime import wire
from fhecast.frontends.scripts.tenseal.runtime.evaluator import Ciphertext, Plaintext, evaluator_of
from fhecast.frontends.scripts.tenseal.runtime.ledger import LEDGER
from fhecast.frontends.scripts.tenseal.runtime.ring import Form, Ring, ring_of

_SECRETS = count()
_LIMBS_IN_A_TABLE = 2  # of roots, or of their inverses
RELINEARIZATION, GALOIS = "relin", "galois"


class Unfollowed:
    """One of SEAL's own objects, of which a rehearsal knows only what a subclass defines."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Refusal(
            f"{type(self).__name__}.{name} needs real keys or ciphertexts, which a forecast does "
            "not make. Use `measure`."
        )


@dataclass
class SecretKey(Unfollowed):
    number: int
    real: Any = None  # if it came from a file


class Decryptor(Unfollowed):
    def invariant_noise_budget(self, shown: Any) -> int:
        x: Ciphertext = shown.cell
        if not x.form.ring.plain:
            raise RuntimeError("unsupported scheme")
        return int(evaluator_of(x.form.ring).numbers.budget(x.slots))


OPAQUE = {
    name: type(name, (Unfollowed,), {})
    for name in ("PublicKey", "RelinKeys", "GaloisKeys", "Encryptor")
}


class TenSEALContext:
    def __init__(self, ring: Ring, state: wire.ContextState, threads: int) -> None:
        self.ring, self.seal, self.threads = ring, evaluator_of(ring), threads
        self.state = replace(state, keys=set())
        self.seal.count("context")
        self._hold_tables(1)
        if threads != 1:
            LEDGER.notes[FEWER_THREADS] = None
        self._has_decryptor = state.has_secret
        for kind in state.keys:
            self._keep(kind)

    def __del__(self) -> None:
        self._hold_tables(-1)
        for kind in self.state.keys:
            self._hold(kind, -1)

    @classmethod
    def new(
        cls, scheme: Any, size: int, plain: int, bits: list[int], encryption: Any, threads: int
    ) -> TenSEALContext:
        is_exact = scheme == native.SCHEME_TYPE.BFV
        ring = ring_of(
            native.bfv_parameters(size, plain, bits)
            if is_exact
            else native.ckks_parameters(size, bits)
        )
        is_symmetric = encryption == native.ENCRYPTION_TYPE.SYMMETRIC
        key = os.getpid() << 24 | next(_SECRETS)  # unlike any of another run or fork
        state = wire.ContextState(key, is_symmetric, True, not is_symmetric)
        context = cls(ring, state, threads)
        context.generate_relin_keys()
        return context

    @classmethod
    def deserialize(cls, data: bytes, threads: int = 0) -> TenSEALContext:
        return cls._loaded(*wire.read_context(data), threads)

    def serialize(self, public: bool, secret: bool, galois: bool, relin: bool) -> bytes:
        return wire.write_context(self.ring, self._saved(public, secret, galois, relin))

    def copy(self, *_: Any) -> TenSEALContext:
        """It is saved and read back, so a private context makes all its keys again."""
        state = self._saved(True, not self.state.is_symmetric or self.is_private(), True, True)
        return self._loaded(self.ring, state, self.threads)

    __copy__ = __deepcopy__ = copy

    @property
    def global_scale(self) -> float:
        if self.state.scale < 0:
            raise ValueError("no global scale")
        return self.state.scale

    @global_scale.setter
    def global_scale(self, scale: float) -> None:
        if scale < 0:
            raise ValueError("invalid scale value")
        self.state.scale = float(scale)

    def _flag(bit: int, is_private: bool = False) -> Any:  # type: ignore[misc]
        def set_flag(self: TenSEALContext, is_on: bool) -> None:
            if self.is_private() or not is_private:
                self.state.flags = self.state.flags & ~bit | bit * bool(is_on)

        return property(lambda self: bool(self.state.flags & bit), set_flag)

    auto_relin, auto_rescale, auto_mod_switch = _flag(1, is_private=True), _flag(2), _flag(4)

    def is_private(self) -> bool:
        return self.state.has_secret

    has_secret_key = is_private

    def is_public(self) -> bool:
        return not self.state.has_secret

    def has_public_key(self) -> bool:
        self._require_asymmetric("has_public_key")
        return self.state.has_public

    def has_relin_keys(self) -> bool:
        return RELINEARIZATION in self.state.keys

    def has_galois_keys(self) -> bool:
        return GALOIS in self.state.keys

    def secret_key(self) -> SecretKey:
        require(self.is_private(), "the current context is public, it doesn't hold a Secret key")
        return SecretKey(self.state.key, self.state.real_secret)

    def public_key(self) -> Any:
        self._require_asymmetric("public_key")
        return OPAQUE["PublicKey"]()

    def relin_keys(self) -> Any:
        require(self.has_relin_keys(), "the current context doesn't hold Relinearization keys")
        return OPAQUE["RelinKeys"]()

    def galois_keys(self) -> Any:
        require(self.has_galois_keys(), "the current context doesn't hold a Galois keys")
        return OPAQUE["GaloisKeys"]()

    def encryptor(self) -> Any:
        can = self.is_private() if self.state.is_symmetric else self.state.has_public
        require(can, "this context doesn't support encryption")
        return OPAQUE["Encryptor"]()

    def decryptor(self) -> Decryptor:
        require(self._has_decryptor, "this context doesn't support decryption")
        return Decryptor()

    def seal_context(self) -> Any:
        return wire.keyless(self.ring).seal_context()

    def generate_relin_keys(self, secret: SecretKey | None = None) -> None:
        self._generate(RELINEARIZATION, secret)

    def generate_galois_keys(self, secret: SecretKey | None = None) -> None:
        self._generate(GALOIS, secret)

    def make_context_public(
        self, generate_galois_keys: bool = False, generate_relin_keys: bool = False
    ) -> None:
        if self.is_private():
            self._require_asymmetric("make_context_public")
            for kind, is_wanted in (
                (GALOIS, generate_galois_keys),
                (RELINEARIZATION, generate_relin_keys),
            ):
                if is_wanted and kind not in self.state.keys:
                    self._generate(kind, None)
            self.state.has_secret = False

    def encrypt(self, plain: Plaintext) -> Ciphertext:
        self.encryptor()
        return self.seal.encrypt(plain, self.state.key, self.state.is_symmetric)

    def encrypt_zero(self, like: Ciphertext, level: int, scale: float) -> Ciphertext:
        zeros = np.zeros(len(like.slots.exact), self.seal.numbers.dtype)
        return self.encrypt(
            Plaintext(Form(self.ring, level, 0, scale), self.seal.numbers.hold(zeros))
        )

    def _generate(self, kind: str, secret: SecretKey | None) -> None:
        require(bool(secret) or self.is_private(), "you need to provide a secret_key")
        self.seal.count("evaluation_key", times=wire.keys_in(self.ring, kind))
        self._keep(kind)

    def _keep(self, kind: str) -> None:
        """TenSEAL keeps a copy of what SEAL gives it."""
        self._hold(kind, 2)
        self._hold(kind, -2 if kind in self.state.keys else -1)
        self.state.keys.add(kind)

    def _hold(self, kind: str, copies: int) -> None:
        digits = wire.keys_in(self.ring, kind) * (self.ring.top + 1)
        LEDGER.hold(self.ring, 2 * len(self.ring.primes), copies * digits)

    def _hold_tables(self, copies: int) -> None:
        """Each level has its own, for its primes and for as many auxiliary ones."""
        primes = sum(2 * limbs + 1 for limbs in range(1, len(self.ring.primes) + 1))
        LEDGER.hold(self.ring, _LIMBS_IN_A_TABLE, copies * 2 * primes)

    def _saved(self, public: bool, secret: bool, galois: bool, relin: bool) -> wire.ContextState:
        if secret and self.state.is_symmetric:
            self.secret_key()
        asked = {
            kind for kind, is_asked in ((GALOIS, galois), (RELINEARIZATION, relin)) if is_asked
        }
        state = replace(
            self.state,
            has_secret=secret and self.is_private(),
            has_public=public and self.state.has_public,
            keys=self.state.keys & asked,
        )
        wire.count_context(self.ring, state, "compress")
        return state

    @classmethod
    def _loaded(cls, ring: Ring, state: wire.ContextState, threads: int) -> TenSEALContext:
        wire.count_context(ring, state, "expand")
        for kind in state.keys if state.has_secret else ():
            evaluator_of(ring).count("evaluation_key", times=wire.keys_in(ring, kind))
        return cls(ring, state, threads)

    def _require_asymmetric(self, method: str) -> None:
        require(not self.state.is_symmetric, f"{method} is not supported for symmetric encryption")


def require(condition: bool, reason: str) -> None:
    if not condition:
        raise ValueError(reason)
