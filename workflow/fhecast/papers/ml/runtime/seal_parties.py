"""SEAL on two sides of a file: a keyholder, and an evaluator that has public keys alone."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tenseal import sealapi

from fhecast.ir.parameter_sets import ExactParameters, RingParameters
from fhecast.libraries.seal.runtime.context import SealContext
from fhecast.papers.ml.learning.parameters import bfv_primes

_ROTATION_KEYS, _RELINEARIZATION_KEY = "keys.rotation", "keys.relinearization"


class _Party(SealContext):
    """`products` is how many a ciphertext can still take, which on CKKS is its level."""

    def __init__(self, parameters: RingParameters) -> None:
        super().__init__(parameters)
        self.is_exact = isinstance(parameters, ExactParameters)
        self._encoder = (sealapi.BatchEncoder if self.is_exact else sealapi.CKKSEncoder)(
            self.context
        )

    def level(self, products: int) -> Any:
        if isinstance(self.parameters, ExactParameters):
            return self.levels[bfv_primes(self.parameters, products) - 1]
        return self.levels[products]

    def encoded(self, values: np.ndarray | float, products: int, scale: float = 0) -> Any:
        plain = sealapi.Plaintext()
        if not isinstance(self.parameters, ExactParameters):
            reals = np.asarray(values, np.float64).tolist()
            self._encoder.encode(reals, self.level(products), scale or self.scales[products], plain)
        elif isinstance(values, np.ndarray):
            # Of BFV's two rows of slots only the first is used, within which rotations wrap.
            self._encoder.encode((values % self.parameters.plain_modulus).tolist(), plain)
        else:
            plain = sealapi.Plaintext(f"{int(values) % self.parameters.plain_modulus:X}")
        return plain

    def read(self, kind: Callable[[], Any], path: Path) -> Any:
        item = kind()
        item.load(self.context, str(path))
        return item


class Keyholder(_Party):
    """Its secret key is never serialized. Encrypting with it lets a seed replace half the bytes."""

    def __init__(self, parameters: RingParameters) -> None:
        super().__init__(parameters)
        self._generator = sealapi.KeyGenerator(self.context)
        self._encryptor = sealapi.Encryptor(self.context, self._generator.secret_key())
        self._decryptor = sealapi.Decryptor(self.context, self._generator.secret_key())

    def write_keys(self, folder: Path, rotations: list[int], relinearizes: bool) -> None:
        if rotations:
            keys = self._generator.create_galois_keys(list(map(self.galois, rotations)))
            keys.save(str(folder / _ROTATION_KEYS))
        if relinearizes:
            self._generator.create_relin_keys().save(str(folder / _RELINEARIZATION_KEY))

    def encrypt(self, slots: np.ndarray, products: int, path: Path) -> None:
        self._encryptor.encrypt_symmetric(self.encoded(slots, products)).save(str(path))

    def decrypt(self, path: Path) -> np.ndarray:
        plain = sealapi.Plaintext()
        self._decryptor.decrypt(self.read(sealapi.Ciphertext, path), plain)
        decode = self._encoder.decode_int64 if self.is_exact else self._encoder.decode_double
        return np.array(decode(plain)[: self.parameters.slots])

    def noise_budget(self, path: Path) -> int:
        return int(self._decryptor.invariant_noise_budget(self.read(sealapi.Ciphertext, path)))


class Evaluator(_Party):
    def __init__(self, parameters: RingParameters, folder: Path) -> None:
        super().__init__(parameters)
        self.seal = sealapi.Evaluator(self.context)
        if (folder / _ROTATION_KEYS).exists():
            self.rotation_keys = self.read(sealapi.GaloisKeys, folder / _ROTATION_KEYS)
        if (folder / _RELINEARIZATION_KEY).exists():
            self.relinearization_key = self.read(sealapi.RelinKeys, folder / _RELINEARIZATION_KEY)
        self._operands: dict[tuple[bytes, int], Any] = {}

    def load(self, path: Path, products: int) -> Value:
        fresh = self.read(sealapi.Ciphertext, path)
        return Value(self, _call(self.seal.mod_switch_to, fresh, self.level(products)), products)

    def operand(self, values: np.ndarray | float, products: int) -> Any:
        """A model in the clear meets many ciphertexts, and is encoded once."""
        key = (np.asarray(values).tobytes(), products)
        if key not in self._operands:
            self._operands[key] = self.encoded(values, products)
        return self._operands[key]


class Value:
    """A ciphertext with the operators of a kernel's values, which align levels by themselves."""

    def __init__(self, party: Evaluator, ciphertext: Any, products: int) -> None:
        self._party, self._seal = party, party.seal
        self._ciphertext, self._products = ciphertext, products

    def __add__(self, other: Value | np.ndarray | float) -> Value:
        return self._linear(self._seal.add, self._seal.add_plain, other)

    def __sub__(self, other: Value | np.ndarray | float) -> Value:
        return self._linear(self._seal.sub, self._seal.sub_plain, other)

    def __mul__(self, other: Value | np.ndarray | float) -> Value:
        party, products = self._party, self._products
        if isinstance(other, Value):
            products = min(products, other._products)
            product = _call(self._seal.multiply, self._at(products), other._at(products))
            product = _call(self._seal.relinearize, product, party.relinearization_key)
        else:
            operand = party.operand(other, products)
            product = _call(self._seal.multiply_plain, self._ciphertext, operand)
        return Value(party, self._settled(product, products - 1), products - 1)

    def rotate(self, offset: int) -> Value:
        party = self._party
        keys = party.galois(offset), party.rotation_keys
        return Value(party, _call(self._seal.apply_galois, self._ciphertext, *keys), self._products)

    def save(self, path: Path) -> None:
        self._ciphertext.save(str(path))

    def _linear(self, on_ciphertexts: Any, on_plaintext: Any, other: Any) -> Value:
        party, products = self._party, self._products
        if not isinstance(other, Value):
            operand = party.operand(other, products)
            return Value(party, _call(on_plaintext, self._ciphertext, operand), products)
        products = min(products, other._products)
        return Value(
            party, _call(on_ciphertexts, self._at(products), other._at(products)), products
        )

    def _at(self, products: int) -> Any:
        party = self._party
        if products == self._products:
            return self._ciphertext
        if party.is_exact:
            return self._settled(self._ciphertext, products)
        # Each level has a scale of its own, which a product with one can change to.
        above = products + 1
        one = party.encoded(1, above, party.scales[above] ** 2 / self._ciphertext.scale)
        dropped = _call(self._seal.mod_switch_to, self._ciphertext, party.level(above))
        return self._settled(_call(self._seal.multiply_plain, dropped, one), products)

    def _settled(self, product: Any, products: int) -> Any:
        if self._party.is_exact:
            return _call(self._seal.mod_switch_to, product, self._party.level(products))
        rescaled = _call(self._seal.rescale_to_next, product)
        rescaled.scale = self._party.scales[products]
        return rescaled


def _call(method: Callable[..., None], *operands: Any) -> Any:
    result = sealapi.Ciphertext()
    try:
        method(*operands, result)
    except RuntimeError as error:
        # A product with a model of zeros hides nothing, and has nothing to hide. SEAL has made it.
        if "transparent" not in str(error):
            raise
    return result
