"""What a script serializes and reads, as the keys, the query and the answer."""

from __future__ import annotations

from collections import Counter
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from fhecast.frontends.scripts.tenseal.runtime.sizes import Facts, saved_bytes

_PARTS = ("keys", "query", "answer")


class Traffic:
    def __init__(self) -> None:
        self._written: Counter[str] = Counter()
        self._read: Counter[str] = Counter()
        self._fresh: WeakSet[Any] = WeakSet()
        self._arrived: WeakKeyDictionary[Any, int] = WeakKeyDictionary()  # and not used yet
        self._unsent: Counter[tuple[str, Facts, int, int]] = Counter()  # by limbs and polynomials
        self.keys: Counter[Facts] = Counter()  # the most evaluation keys that a context had

    def note(self, op: str, involved: list[Any], given: dict[Any, Any], result: Any) -> None:
        """`involved` has TenSEAL's objects among the result and the operands, in that order.

        `given` has the operands, by position or name.
        """
        subject = involved[0]
        size = sum(len(each) for each in (result, *given.values()) if isinstance(each, bytes))
        if op == "serialize_keys":
            is_secret = subject.is_private() and given.get("save_secret_key", given.get(2))
            self._written["keys"] += size * (not is_secret)
        elif op == "deserialize_keys":
            self._read["keys"] += size * subject.is_public()
        elif op == "encrypt":
            self._fresh.add(subject)
        elif op == "serialize":
            self._written["query" if subject in self._fresh else "answer"] += size
        elif op == "deserialize":
            self._arrived.setdefault(subject, size)
        elif op == "decrypt":
            self._read["answer"] += self._arrived.pop(subject, 0)
        else:
            self._fresh.discard(subject)
            self._read["query"] += sum(self._arrived.pop(each, 0) for each in involved)

    def note_context(self, context: Any, facts: Facts) -> None:
        keys = context.has_relin_keys() + context.has_galois_keys() * facts.galois_keys
        self.keys[facts] = max(self.keys[facts], keys)

    def note_ends(self, name: str, value: Any, facts: Facts) -> None:
        """What is encrypted is the query, and what is decrypted the answer, if nothing is sent."""
        cells = value.data.ciphertext()
        self._unsent.update((name, facts, x.coeff_modulus_size(), x.size()) for x in cells)

    def totals(self) -> dict[str, int]:
        """A script that plays both halves reads what it wrote, which counts once."""
        totals = {name: self._written[name] or self._read[name] for name in _PARTS}
        if not any(totals.values()):
            for (name, *form), ciphertexts in self._unsent.items():
                totals[name] += ciphertexts * saved_bytes(*form)
            for facts, keys in self.keys.items():
                totals["keys"] += saved_bytes(
                    facts, len(facts.primes), 2 + facts.key_polynomials(keys)
                )
        return totals
