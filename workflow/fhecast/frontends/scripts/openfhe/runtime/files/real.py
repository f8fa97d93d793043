"""Twins for what real files hold. They have its shape and its tags, but not its values."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.files.gates import set_of
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import Kind, tag_of
from fhecast.frontends.scripts.openfhe.runtime.files.sizes import limbs_in
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin, Twins
from fhecast.frontends.scripts.runtime.watcher import Refusal
from fhecast.ir.schemes import CKKS, GATES

FORECAST_THE_WRITER = "Move it aside, and forecast the script that writes it first."
_STATE = ("Level", "NoiseScaleDeg", "ScalingFactor", "ScalingFactorInt", "EncodingType", "HopLevel")


class _Pair(NamedTuple):
    secret: Any
    public: Any


class Likenesses:
    def __init__(self, twins: Twins) -> None:
        self._twins = twins
        self._originals: dict[Twin, Any] = {}
        self._pairs: dict[str, _Pair] = {}
        self.owners: dict[str, Twin] = {}  # of each tag from a real file

    def of_context(self, true: Any) -> Twin:
        if isinstance(true, openfhe.CryptoContext):
            return self._twins.for_context(true)
        if not (found := set_of(true)):
            raise Refusal(f"This context for gates has sizes of its own. {FORECAST_THE_WRITER}")
        toy = openfhe.BinFHEContext()
        toy.GenerateBinFHEContext(openfhe.TOY, found.method)
        return self._twins.for_gates(toy, true, found.parameters)

    def of(self, true: Any, kind: Kind, twin: Twin) -> Any:
        """Of anything but a context, or a set of evaluation keys."""
        if twin.scheme == GATES:
            return self._on_gates(true, kind, twin)
        pair, context = self._pair(tag_of(true), twin), twin.context
        if kind is Kind.CIPHERTEXT:
            return _ciphertext_like(true, twin, pair.public)
        if kind is not Kind.SWITCHING_KEY:
            return pair.secret if kind is Kind.SECRET_KEY else pair.public
        with suppress(RuntimeError):  # re-encryption is not enabled
            return context.ReKeyGen(pair.secret, pair.public)
        return context.KeySwitchGen(pair.secret, pair.secret)

    def make_keys(self, kind: Kind, tag: str, indices: list[int], twin: Twin) -> Any:
        """The library keeps them, as it would the file's."""
        context, secret = twin.context, self._pair(tag, twin).secret
        if kind is Kind.MULT_KEYS:
            return (context.EvalMultKeysGen if indices[1:] else context.EvalMultKeyGen)(secret)
        small = {index % (2 * twin.small_ring) for index in indices}
        return context.EvalAutomorphismKeyGen(secret, sorted(small))

    def make_bootstrap_keys(self, tag: str, slots: int) -> None:
        """The twin's are not among the true ones."""
        self.owners[tag].context.EvalBootstrapKeyGen(self._pairs[tag].secret, slots)

    def _pair(self, tag: str, twin: Twin) -> _Pair:
        """All share one secret, since a key that switches between two does not name the first."""
        if self.owners.get(tag) is not twin:
            for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.LEVELEDSHE):
                twin.context.Enable(feature)
            if twin not in self._originals:
                self._originals[twin] = twin.context.KeyGen()
            original = self._originals[twin]
            copies = (
                getattr(openfhe, f"Deserialize{type(key).__name__}String")(
                    openfhe.Serialize(key, openfhe.BINARY), openfhe.BINARY
                )
                for key in (original.secretKey, original.publicKey)
            )
            self.owners[tag], self._pairs[tag] = twin, _Pair(*copies)
            for key in self._pairs[tag]:
                key.SetKeyTag(tag)
        return self._pairs[tag]

    def _on_gates(self, true: Any, kind: Kind, twin: Twin) -> Any:
        toy = twin.context
        secret = twin.secret_keys.setdefault("", toy.KeyGen())
        if kind is Kind.CIPHERTEXT:
            return toy.Encrypt(secret, 0, p=true.GetptModulus())
        if kind is Kind.SECRET_KEY:
            return secret
        if kind is Kind.PUBLIC_KEY:
            raise Refusal(f"A public key for gates is not read. {FORECAST_THE_WRITER}")
        toy.BTKeyGen(secret)
        keys = toy.GetBTKey()
        toy.ClearBTKeys()
        return keys


def _ciphertext_like(true: Any, twin: Twin, public_key: Any) -> Any:
    context = twin.context
    parts = getattr(true, "NumberCiphertextElements", lambda: 2)()
    limbs = limbs_in(openfhe.Serialize(true, openfhe.BINARY), twin.ring) // parts
    if twin.scheme == CKKS:
        state = true.GetNoiseScaleDeg(), true.GetLevel(), None, twin.small_slots(true.GetSlots())
        like = context.Encrypt(public_key, context.MakeCKKSPackedPlaintext([0.0], *state))
    else:
        is_packable = twin.facts.plain_modulus % (2 * twin.ring) == 1
        encode = context.MakePackedPlaintext if is_packable else context.MakeCoefPackedPlaintext
        like = context.Encrypt(public_key, encode([0]))
        like = context.Compress(like, limbs) if limbs < twin.parameters.limbs else like
    for name in _STATE:
        if hasattr(true, f"Set{name}"):
            getattr(like, f"Set{name}")(getattr(true, f"Get{name}")())
    if parts > 2:
        zero, *_ = context.EvalSub(like, like).GetElements()
        like.SetElements(like.GetElements() + [zero] * (parts - 2))
    return like
