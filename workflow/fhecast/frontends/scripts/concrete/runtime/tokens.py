"""What stands for keys and ciphertexts in a rehearsal.

Serialized, they have the real size but hold no value, since a script may send them anywhere.
"""

from __future__ import annotations

import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from concrete.fhe.compilation import evaluation_keys, keys, value

from fhecast.frontends.scripts.concrete.keys import ProgramKeys, keyset_of

_NAME_BYTES = 16


@dataclass(eq=False)
class Token:
    size: int
    clear: Any = None  # None where it is unknown
    kind: Any = None  # a ciphertext's dimension and encoding
    key: object = None  # what it is encrypted under, if that is known
    is_computed: bool = False
    is_serialized: bool = False

    _by_name: ClassVar[dict[bytes, Token]] = {}

    def serialize(self) -> bytes:
        name, self.is_serialized = uuid.uuid4().bytes, True
        self._by_name[name] = self
        return name.ljust(self.size, b"\0")

    def serialize_to_file(self, path: str) -> None:
        Path(path).write_bytes(self.serialize())

    def get_server_keys(self) -> Token:
        return Token(self.size, key=self.key)

    @classmethod
    def deserialize(cls, data: bytes) -> Token:
        return cls._by_name.get(data[:_NAME_BYTES]) or Token(len(data))

    @classmethod
    def deserialize_from_file(cls, path: str) -> Token:
        return cls.deserialize(Path(path).read_bytes())


class _Keyset(Token):
    def __init__(self, program: Any, cache: Any, *seeds_and_keys: Any) -> None:
        """Keys from a cache, a seed or given keys may be the same as others."""
        described = keyset_of(program)
        is_fresh = cache is None and not any(seeds_and_keys)
        super().__init__(ProgramKeys.read(described).sent_bytes, key=object() if is_fresh else None)


def replace_keys_and_ciphertexts() -> None:
    keys.Keyset, evaluation_keys.ServerKeyset, value.TransportValue = _Keyset, Token, Token
