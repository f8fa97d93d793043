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
from fhecast.frontends.scripts.concrete.runtime.memory import Held

_NAME_BYTES = 16
# The copies of its keys that Concrete holds at once, beside the keys themselves.
_TO_BYTES, _FROM_BYTES, _TO_FILE, _FROM_FILE = 3, 4, 1.5, 1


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

    @classmethod
    def deserialize(cls, data: bytes) -> Token:
        return cls._by_name.get(data[:_NAME_BYTES]) or Token(len(data))


class _Keys:
    """A keyset, and also the server's part of it, which shares its memory."""

    def __init__(self, size: int, key: object) -> None:
        self.size, self.key, self._held = size, key, [Held(size)]

    def get_server_keys(self) -> _Keys:
        return self

    def expand(self, program: ProgramKeys) -> None:
        """The first run makes whole keys from seeded ones, and keeps both."""
        if program.sent_bytes < (whole := program.parameters.key_bytes) and len(self._held) == 1:
            self._held.append(Held(whole))

    def serialize(self, copies: float = _TO_BYTES) -> bytes:
        Held.briefly(copies * self.size)
        return Token(self.size, key=self.key).serialize()

    def serialize_to_file(self, path: str) -> None:
        Path(path).write_bytes(self.serialize(_TO_FILE))

    @staticmethod
    def deserialize(data: bytes, copies: float = _FROM_BYTES) -> _Keys:
        read = _Keys(len(data), Token.deserialize(data).key)
        Held.briefly(copies * read.size)
        return read

    @staticmethod
    def deserialize_from_file(path: str) -> _Keys:
        return _Keys.deserialize(Path(path).read_bytes(), _FROM_FILE)


class _Keyset(_Keys):
    def __init__(self, program: Any, cache: Any, *seeds_and_keys: Any) -> None:
        """Keys from a cache, a seed or given keys may be the same as others."""
        described = keyset_of(program)
        is_fresh = cache is None and not any(seeds_and_keys)
        super().__init__(ProgramKeys.read(described).sent_bytes, object() if is_fresh else None)


def replace_keys_and_ciphertexts() -> None:
    keys.Keyset, evaluation_keys.ServerKeyset, value.TransportValue = _Keyset, _Keys, Token
