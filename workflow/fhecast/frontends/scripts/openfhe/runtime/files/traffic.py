"""A script's keys, query and answer, in bytes. The timer and the rehearser count alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import Any

from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call, Observer, each_of
from fhecast.frontends.scripts.openfhe.runtime.files.gates import ARE_SERIALIZED
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import (
    CIPHERTEXTS,
    Kind,
    Passage,
    thing_read,
)
from fhecast.frontends.scripts.openfhe.runtime.tally import Tally
from fhecast.frontends.scripts.openfhe.runtime.twins import Contexts, Twin
from fhecast.ir.schemes import GATES
from fhecast.ir.transfer import Transfer
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION

_KEYS, _QUERY, _ANSWER = Transfer._fields
_DECRYPTS = ("Decrypt", "MultipartyDecryptLead")
_KEEPS_THE_VALUE = ("Clone", "Compress")


@dataclass
class _Message:
    """A ciphertext, until something is computed in its place."""

    role: str = _ANSWER
    is_counted: bool = False
    is_decrypted: bool = False
    bytes_read: int = 0  # if another script wrote it


class Traffic(Observer, ABC):
    """What the script serializes counts. Where it serializes none of a kind, what it could."""

    def __init__(self, contexts: Contexts) -> None:
        self._contexts = contexts
        self._sent, self._could_send = Counter[str](), Counter[str]()
        self._has_key_files = False
        self._messages: Attached[_Message] = Attached()
        self._written_sets: set[tuple[Any, ...]] = set()
        self._tally = Tally()

    @abstractmethod
    def ciphertext_bytes(self, ciphertext: Any, twin: Twin) -> int:
        """In the binary format."""

    @abstractmethod
    def held_key_bytes(self) -> int:
        """Of the contexts and the evaluation keys, in the binary format."""

    def watches(self, owner: str, name: str) -> bool:
        return name in ("Encrypt", *_DECRYPTS, *_KEEPS_THE_VALUE) or "InPlace" in name

    def after(self, call: Call) -> None:
        operands = list(each_of(CIPHERTEXTS, [call.this, *call.args]))
        if call.name == "Encrypt":
            self._messages[call.result] = _Message(_QUERY)
            self._could_send[_QUERY] += self.ciphertext_bytes(call.result, call.twin)
        elif call.name in _DECRYPTS:
            for each in operands:
                self._decrypted(each, call.twin)
        elif operands and (message := self._messages.get(operands[0])):
            if call.name in _KEEPS_THE_VALUE:
                self._messages[call.result] = _Message(message.role)
            elif "InPlace" in call.name:
                self._messages[operands[0]] = _Message()

    def count(
        self, call: Call, passage: Passage, size: int, is_foreign: bool, spent: dict[str, float]
    ) -> None:
        """A thing counts once, though the script writes it again or reads it back."""
        # Keys that are read before any context are put down to the first.
        place = passage.place_of(call)
        self._tally.add(call, place._replace(context=max(place.context, 0)), spent)
        kind = passage.kind
        self._has_key_files |= kind.evaluates
        if kind is Kind.PUBLIC_KEY:
            self._sent[_KEYS] += size * passage.is_read
        elif kind is Kind.CIPHERTEXT and passage.is_read:
            self._messages[thing_read(call)] = _Message(_QUERY, True, bytes_read=size * is_foreign)
            self._sent[_QUERY] += size * is_foreign
        elif kind is Kind.CIPHERTEXT:
            message = self._message_of(passage.thing)
            self._sent[message.role] += size * (not message.is_counted)
            message.is_counted = True
        elif kind is not Kind.SECRET_KEY:
            is_new = is_foreign if passage.is_read else self._is_new(call, passage, size)
            self._sent["context" if kind is Kind.CONTEXT else _KEYS] += size * is_new

    def transfer_bytes(self) -> dict[str, int] | None:
        if not ARE_SERIALIZED and any(twin.scheme == GATES for twin in self._contexts.all):
            return None
        sent = self._sent
        keys = sent[_KEYS] + (sent["context"] if self._has_key_files else self.held_key_bytes())
        messages = (sent[name] or self._could_send[name] for name in (_QUERY, _ANSWER))
        return Transfer(keys, *messages)._asdict()

    def report(self) -> dict[str, Any]:
        return {"transfer_bytes": self.transfer_bytes(), "file_calls": self._tally.report()}

    def _is_new(self, call: Call, passage: Passage, size: int) -> bool:
        if passage.thing is not None and not isinstance(passage.thing, list | tuple):
            message = self._message_of(passage.thing)
            is_new, message.is_counted = not message.is_counted, True
            return is_new
        tags = [each for each in call.args[passage.is_file :] if isinstance(each, str)]
        which = passage.kind, call.twin.number, size, id(passage.thing), *tags
        is_new = which not in self._written_sets
        self._written_sets.add(which)
        return is_new

    def _message_of(self, thing: Any) -> _Message:
        if thing not in self._messages:
            self._messages[thing] = _Message()
        return self._messages[thing]

    def _decrypted(self, ciphertext: Any, twin: Twin) -> None:
        message = self._message_of(ciphertext)
        if read := message.bytes_read:  # so this script is the client, and that was no query
            self._sent.update({_QUERY: -read, _ANSWER: read})
        elif message.role == _ANSWER and not message.is_decrypted:
            self._could_send[_ANSWER] += self.ciphertext_bytes(ciphertext, twin)
        message.is_decrypted, message.bytes_read = True, 0


def settle_phases(report: dict[str, Any]) -> dict[str, Any]:
    """In a script that evaluates nothing, a ciphertext's passage belongs to the client's work."""
    if not any(call["phase"] == EVALUATION for call in report["calls"]):
        for call in (call for call in report["file_calls"] if call["phase"] == EVALUATION):
            call["phase"] = ENCRYPT if call["op"] == "serialize" else DECRYPT
    return report
