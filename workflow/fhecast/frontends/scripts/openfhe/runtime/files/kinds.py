"""What a call serializes or deserializes, and how."""

from __future__ import annotations

import re
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

import openfhe

from fhecast.frontends.scripts.openfhe.runtime import naming
from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.files.scanning import first_tag
from fhecast.frontends.scripts.runtime.stacks import Place
from fhecast.ir.usage import EVALUATION, KEYGEN


class Kind(str, Enum):
    CONTEXT = "context"
    CIPHERTEXT = "ciphertext"
    SECRET_KEY = "secret key"
    PUBLIC_KEY = "public key"
    MULT_KEYS = "multiplication keys"
    ROTATION_KEYS = "rotation keys"
    KEY_MAP = "map of keys"
    SWITCHING_KEY = "switching key"
    GATE_KEYS = "keys of gates"

    @property
    def evaluates(self) -> bool:
        return self not in (Kind.CONTEXT, Kind.CIPHERTEXT, Kind.SECRET_KEY, Kind.PUBLIC_KEY)


# In a function's name, or in that of its operand's class. The first that matches.
_KINDS = {
    "Context": Kind.CONTEXT,
    "Ciphertext": Kind.CIPHERTEXT,
    "PrivateKey": Kind.SECRET_KEY,
    "PublicKey": Kind.PUBLIC_KEY,
    "EvalMultKey": Kind.MULT_KEYS,
    "Eval(Automorphism|Sum|Bootstrap)Key": Kind.ROTATION_KEYS,
    "EvalKeyMap|list|tuple": Kind.KEY_MAP,
    "EvalKey": Kind.SWITCHING_KEY,
    "BTKey": Kind.GATE_KEYS,
}
_NAME = re.compile(r"Serialize$|(Serialize|Deserialize)[A-Z]")
CIPHERTEXTS = (openfhe.Ciphertext, openfhe.LWECiphertext)


class Passage(NamedTuple):
    kind: Kind
    is_read: bool
    is_json: bool
    is_file: bool  # the call's first operand names it
    is_on_gates: bool
    thing: Any  # that it writes, unless the library keeps that itself

    @property
    def operation(self) -> str:
        verb = "deserialize" if self.is_read else "serialize"
        return verb if self.kind is Kind.CIPHERTEXT else f"{verb}_keys"

    @property
    def phase(self) -> str:
        """Ciphertexts pass with every query, and keys once."""
        return EVALUATION if self.kind is Kind.CIPHERTEXT else KEYGEN

    def place_of(self, call: Call) -> Place:
        place = naming.place_of(call, naming.levels_left(call))
        return place._replace(phase=self.phase, op=self.operation)


@cache
def is_passage(owner: str, name: str) -> bool:
    return owner in ("", "CryptoContext") and bool(_NAME.match(name))


def passage_of(call: Call) -> Passage | None:
    """None too for operands that the library will refuse."""
    name, args = call.name, call.args
    if not is_passage(call.owner, name) or not args:
        return None
    is_file = name != "Serialize" and not name.endswith("String")
    thing = args[is_file] if name in ("Serialize", "SerializeToFile") and args[1:] else None
    what = name if thing is None else type(thing).__name__
    kind = next((kind for pattern, kind in _KINDS.items() if re.search(pattern, what)), None)
    if kind is None or (is_file and not isinstance(args[0], str | bytes)):
        return None
    is_json = any(isinstance(each, type(openfhe.JSON)) for each in args)
    is_on_gates = bool(re.search("LWE|BinFHE|BTKey", what))
    return Passage(kind, name.startswith("De"), is_json, is_file, is_on_gates, thing)


def thing_read(call: Call) -> Any:
    """None where the library keeps it, or could not read it."""
    result = call.result[0] if isinstance(call.result, tuple) else call.result
    return None if isinstance(result, bool) else result


def has_failed(call: Call) -> bool:
    return (call.result[1] if isinstance(call.result, tuple) else call.result) is False


def tag_of(thing: Any) -> str:
    """Of its secret key. Older releases tell only a key's."""
    if hasattr(thing, "GetKeyTag"):
        return str(thing.GetKeyTag())
    return first_tag(openfhe.Serialize(thing, openfhe.BINARY)).decode()
