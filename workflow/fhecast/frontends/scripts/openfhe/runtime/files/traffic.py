"""A script's keys, query and answer, in bytes. The timer and the rehearser count alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from typing import Any

from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call, Observer, each_of
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import (
    CIPHERTEXTS,
    Kind,
    Passage,
    thing_read,
)
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.ir.transfer import Transfer

_DECRYPTS = ("Decrypt", "MultipartyDecryptLead")
_KEEPS_THE_VALUE = ("Clone", "Compress")


class Traffic(Observer, ABC):
    """What the script serializes counts. Where it serializes none of a kind, what it could."""

    def __init__(self) -> None:
        self._sent, self._could_send = Counter[str](), Counter[str]()
        self._has_key_files = False
        # Those on which nothing was computed, with their bytes if another script wrote them.
        self._untouched: Attached[int] = Attached()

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
            self._untouched[call.result] = 0
            self._could_send["query"] += self.ciphertext_bytes(call.result, call.twin)
        elif not operands:
            return
        elif call.name in _DECRYPTS:
            for each in operands:
                self._decrypted(each, call.twin)
        elif operands[0] not in self._untouched:
            return
        elif call.name in _KEEPS_THE_VALUE:
            self._untouched[call.result] = 0
        elif "InPlace" in call.name:
            self._untouched[operands[0]] = -1

    def count(self, call: Call, passage: Passage, size: int, is_foreign: bool) -> None:
        """What a script reads back of its own has been counted, but for a public key."""
        kind, sent = passage.kind, self._sent
        self._has_key_files |= kind.evaluates
        if kind is Kind.PUBLIC_KEY:
            sent["keys"] += size * passage.is_read
        elif kind is Kind.SECRET_KEY or (passage.is_read and not is_foreign):
            return
        elif kind is not Kind.CIPHERTEXT:
            sent["context" if kind is Kind.CONTEXT else "keys"] += size
        elif passage.is_read:
            self._untouched[thing_read(call)] = size
            sent["query"] += size
        elif (read := self._untouched.get(passage.thing)) in (None, -1):
            sent["answer"] += size
        elif not read:
            sent["query"] += size

    def report(self) -> dict[str, Any]:
        sent = self._sent
        keys = sent["keys"] + (sent["context"] if self._has_key_files else self.held_key_bytes())
        messages = (sent[name] or self._could_send[name] for name in ("query", "answer"))
        return {"transfer_bytes": Transfer(keys, *messages)._asdict()}

    def _decrypted(self, ciphertext: Any, twin: Twin) -> None:
        read = self._untouched.get(ciphertext)
        if read in (None, -1):
            self._could_send["answer"] += self.ciphertext_bytes(ciphertext, twin)
        elif read:  # so this script is the client, and that was no query
            self._sent.update(query=-read, answer=read)
        self._untouched[ciphertext] = 0
