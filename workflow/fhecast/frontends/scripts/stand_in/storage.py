"""Simulated serialization. Its files are diverted, as all of a forecast's writes are."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from fhecast.frontends.scripts.runtime.watcher import Refusal
from fhecast.frontends.scripts.stand_in.ledger import LEDGER
from fhecast.frontends.scripts.stand_in.objects import Ciphertext


class SERBINARY:
    pass


class SERJSON:
    pass


# Serialized data is a mark that names a stored value, padded to the value's size.
_PREFIX, _MARK_LENGTH = "fhecast stand-in ", 40
_KEYS = "The serializing of evaluation keys"
_stored: list[Any] = []


def SerializeToFile(filename: str, obj: Any, sertype: object) -> bool:
    LEDGER.pass_over("SerializeToFile")
    return _write(filename, obj)


def Serialize(obj: Any, sertype: object) -> bytes | str:
    LEDGER.pass_over("Serialize")
    text = _mark(obj).ljust(_size(obj))
    return text.encode() if isinstance(sertype, SERBINARY) else text


def keys_as_string(sertype: object, *_: Any, **__: Any) -> bytes | str:
    return Serialize(None, sertype)


def file_reader(name: str) -> Callable[..., tuple[Any, bool]]:
    return lambda filename, *_, **__: _read(name, filename)


def string_reader(name: str) -> Callable[..., Any]:
    def read(text: bytes | str, *_: Any, **__: Any) -> Any:
        LEDGER.pass_over(name)
        return _marked(text[:_MARK_LENGTH], name, "the data")

    return read


class KeyFiles:
    """A context keeps its keys through all of these."""

    @staticmethod
    def SerializeEvalMultKey(filename: str, *_: Any, **__: Any) -> bool:
        LEDGER.pass_over(_KEYS)
        return _write(filename, None)

    @staticmethod
    def DeserializeEvalMultKey(filename: str, *_: Any, **__: Any) -> bool:
        return _read(_KEYS, filename)[1]

    @staticmethod
    def ClearEvalAutomorphismKeys(*_: Any) -> None:
        LEDGER.note("The script clears keys or contexts, which the forecast of memory keeps.")

    SerializeEvalAutomorphismKey = SerializeEvalSumKey = SerializeEvalMultKey
    DeserializeEvalAutomorphismKey = DeserializeEvalSumKey = DeserializeEvalMultKey
    ClearStaticMapsAndVectors = ClearAllCKKSCaches = ClearEvalAutomorphismKeys
    ClearBootstrapPrecom = ClearEvalAutomorphismKeys


def _write(filename: str, value: Any) -> bool:
    """A script may copy the file or ask for its size."""
    try:
        with open(filename, "wb") as file:
            file.write(_mark(value).encode())
            file.truncate(max(_size(value), _MARK_LENGTH))
    except OSError:
        return False
    return True


def _read(call: str, filename: str) -> tuple[Any, bool]:
    LEDGER.pass_over(call)
    try:
        with open(filename, "rb") as file:
            mark = file.read(_MARK_LENGTH)
    except OSError:
        return None, False
    return _marked(mark, call, f"the file {os.path.basename(filename)}"), True


def _mark(value: Any) -> str:
    _stored.append(_snapshot(value))
    return f"{_PREFIX}{os.getpid()} {len(_stored) - 1}".ljust(_MARK_LENGTH)


def _marked(mark: bytes | str, call: str, what: str) -> Any:
    text = mark.decode("latin-1") if isinstance(mark, bytes) else mark
    number = text.partition(f"{_PREFIX}{os.getpid()} ")[2].strip()
    if not number.isdigit():
        raise Refusal(
            f"{call} cannot be priced: {what} is not from this run. Use `measure --script`, or "
            "make the keys and ciphertexts in the script."
        )
    return _snapshot(_stored[int(number)])


def _snapshot(value: Any) -> Any:
    return Ciphertext(value._context, value._state) if isinstance(value, Ciphertext) else value


def _size(value: Any) -> int:
    return int(getattr(value, "_bytes", 0))
