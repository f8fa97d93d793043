"""The real sizes of OpenFHE's keys and ciphertexts, in its binary format."""

from contextlib import suppress
from typing import Any

import openfhe

from fhecast.ir.steps import RingStep
from fhecast.worker.library import Library
from fhecast.worker.sizing import bytes_written


def binary_bytes(value: Any) -> int:
    return bytes_written(lambda path: openfhe.SerializeToFile(path, value, openfhe.BINARY))


def key_bytes_of(tag: str) -> int:
    """Of the evaluation keys that the library keeps for one secret key, or with no tag for all."""

    def write(path: str) -> None:
        for kind in ("Mult", "Automorphism"):
            with suppress(RuntimeError):  # it has none of this kind
                getattr(openfhe.CryptoContext, f"SerializeEval{kind}Key")(path, openfhe.BINARY, tag)

    return bytes_written(write)


class Serializing(Library[RingStep]):
    context: Any
    keys: Any

    def key_bytes(self) -> int:
        return binary_bytes(self.context) + key_bytes_of(self.keys.secretKey.GetKeyTag())

    def serialized_bytes(self, value: Any) -> int:
        return binary_bytes(value)
