"""What a ciphertext or a plaintext of BFV or BGV would hold at the true ring."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fhecast.frontends.scripts.openfhe.runtime.integers.library import Library
from fhecast.frontends.scripts.openfhe.runtime.integers.noise import BfvNoise, BgvNoise, Noisy
from fhecast.frontends.scripts.openfhe.runtime.integers.residues import Clear, Residues
from fhecast.ir.schemes import BFV

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.twins import Twin

PACKED, STRING = "Packed", "String"  # as in MakePackedPlaintext and GetPackedValue
_END_OF_STRING = 128


class Loss(NamedTuple):
    place: str
    cause: str
    is_certain: bool = True


class Shadow(NamedTuple):
    noisy: Noisy
    # The rest is unknown of a ciphertext that the script did not compute.
    encoding: str | None = None
    true: Clear | None = None
    small: Clear | None = None  # what the twin should hold
    key_tag: str | None = None  # of a secret key that reads it alone, if the script has made one
    loss: Loss | None = None
    wrapped_at: str | None = None  # the place since which some value has exceeded the modulus


class Shadows:
    """Makes them, for one context."""

    def __init__(self, twin: Twin, library: Library) -> None:
        self.p = twin.facts.plain_modulus
        self.noise = (BfvNoise if twin.scheme == BFV else BgvNoise)(twin, library)
        self._random = np.random.default_rng(0)
        self.true, self.small = Residues(twin.ring, self.p), Residues(twin.small_ring, self.p)

    def encoded(self, data: Any, encoding: str, level: int, degree: int) -> Shadow:
        values = self.numbers(data, encoding)
        true, small = (each.encode(values, encoding == PACKED) for each in (self.true, self.small))
        noisy = self.noise.encode(self.true.centred(true), encoding == PACKED, level, degree)
        return Shadow(noisy, encoding, true, small)

    def numbers(self, data: Any, encoding: str) -> np.ndarray:
        if encoding != STRING:
            return np.asarray(data).astype(np.int64)
        text = data.encode() if isinstance(data, str) else data
        return np.frombuffer(text.ljust(self.true.ring, bytes([_END_OF_STRING])), np.uint8)

    def computed(
        self,
        arithmetic: Callable[..., Any],
        operands: Sequence[Shadow],
        given: Sequence[int],
        passed: Sequence[int],
    ) -> Shadow:
        """`given` and `passed` are a call's whole numbers, in the true ring and in the twin's."""
        noisy = arithmetic(self.noise, *(x.noisy for x in operands), *given)
        losses = [x.loss for x in operands if x.loss]
        result = Shadow(noisy, loss=max(losses, key=lambda loss: loss.is_certain, default=None))
        if not all(x.encoding for x in operands):
            return result
        return result._replace(
            encoding=operands[0].encoding,
            true=arithmetic(self.true, *(x.true for x in operands), *given),
            small=arithmetic(self.small, *(x.small for x in operands), *passed),
            key_tag=next((x.key_tag for x in operands if x.key_tag), None),
            wrapped_at=next((x.wrapped_at for x in operands if x.wrapped_at), None),
        )

    def agrees(self, x: Shadow, plaintext: Any) -> bool:
        """Whether the twin decrypted what it should."""
        assert x.small
        if x.encoding != STRING:
            shown = getattr(plaintext, f"Get{x.encoding}Value")()
            return np.array_equal(np.array(shown) % self.p, self.small.of(x.small))
        try:
            text = plaintext.GetStringValue().encode()
        except UnicodeDecodeError as error:  # garbage, or a character that the twin's ring cuts
            text = error.object
        return bool(text == _text(self.small.of(x.small)))

    def show(self, x: Shadow, plaintext: Any) -> None:
        """Makes a plaintext of the twin tell what the true decryption would."""
        assert x.true
        clear = x.true
        if x.loss and x.loss.is_certain:
            garbage = self._random.integers(self.p, size=self.true.ring)
            clear = clear._replace(residues=garbage)
        if x.encoding == STRING:
            plaintext.SetStringValue(_text(self.true.of(clear)))
        else:
            plaintext.SetIntVectorValue(self.true.centred(clear).tolist())


def _text(residues: np.ndarray) -> bytes:
    return residues.astype(np.uint8).tobytes().partition(bytes([_END_OF_STRING]))[0]
