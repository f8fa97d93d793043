"""The true size of what a twin serialized, and the time that the true one would take."""

from __future__ import annotations

import re
from typing import Any

from fhecast.frontends.scripts.openfhe.runtime.files.gates import fields_of
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import Kind, Passage
from fhecast.frontends.scripts.openfhe.runtime.holdings import gate_sizes
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.ir.schemes import BFV, GATES

_WORD = 8
_NUMBERS = re.compile(rb"(?:\n +\d+,?){32,}")
_NUMBER_LINE = re.compile(rb"\n( +)\d+,")

# Seconds on the reference machine, by whether it reads and whether it is JSON.
_FOR_A_BYTE = {
    (False, False): 0.6e-9,
    (True, False): 1.2e-9,
    (False, True): 27e-9,
    (True, True): 21e-9,
}
_JSON_FILE_BYTE = 14e-9  # of a write, since a string is copied as it grows
_GATE_KEY_BYTE = 0.6e-9  # of a read or a write
_FOR_A_CALL, _FOR_A_GATE_CALL = 2e-4, 3e-5
# Each read rebuilds the context's tables, for every prime and every word of the auxiliary ones.
_FOR_A_PRIME, _FOR_AN_AUXILIARY_WORD = 1.7e-4, 1.25e-7


def true_bytes(data: bytes, is_json: bool, twin: Twin) -> int:
    """On rings only the limbs grow."""
    small, longer = twin.small_ring, twin.ring // twin.small_ring - 1
    if is_json:
        return len(data) + longer * sum(run.end() - run.start() for run in _NUMBERS.finditer(data))
    return len(data) + longer * limbs_in(data, small) * small * _WORD


def limbs_in(data: bytes, ring: int) -> int:
    """Each is a valid pointer and a length. The first has its class's version between them."""
    return data.count(b"\x40\x01" + ring.to_bytes(_WORD, "little")) + 1


def true_gate_bytes(data: bytes, passage: Passage, twin: Twin, thing: Any) -> int:
    toy, true = twin.context, twin.true
    if passage.kind is Kind.GATE_KEYS:
        return round(len(data) * gate_key_bytes(true) / gate_key_bytes(toy))
    if passage.kind is Kind.PUBLIC_KEY:
        return round(len(data) * float(fields_of(true)["N"] / fields_of(toy)["N"]) ** 2)
    size = "Getn" if thing.GetLength() == toy.Getn() else "GetN"
    words = int(getattr(true, size)())
    if not passage.is_json:
        return len(data) + _WORD * (words - int(thing.GetLength()))
    (run,), (indent, *_) = _NUMBERS.findall(data), _NUMBER_LINE.findall(data)
    # A secret's words are 0, 1 and the modulus less one.
    moduli = range(true.Getq()) if passage.kind is Kind.CIPHERTEXT else (0, 1, true.Getq() - 1)
    digits = sum(len(str(each)) for each in moduli) / len(moduli)
    return round(len(data) - len(run) + words * (len(indent) + len(",\n") + digits))


def gate_key_bytes(context: Any) -> int:
    """In the binary format. In memory each row of the switching key has 64 bytes beside it."""
    sizes, secret = gate_sizes(context), int(context.Getn())
    word = 4 if hasattr(context, "HasInternal32SwitchKey") else _WORD
    rows = sizes.switching_bytes / (secret * word + 64)
    return round(sizes.refreshing_bytes * 1.01 + rows * (secret + 1) * word)


def seconds_of(passage: Passage, size: int, twin: Twin) -> float:
    for_a_byte = _FOR_A_BYTE[passage.is_read, passage.is_json]
    if passage.is_json and passage.is_file and not passage.is_read:
        for_a_byte = _JSON_FILE_BYTE
    if twin.scheme == GATES:
        return _FOR_A_GATE_CALL + size * (for_a_byte if passage.is_json else _GATE_KEY_BYTE)
    seconds = _FOR_A_CALL + size * for_a_byte
    if not passage.is_read:
        return seconds
    limbs, auxiliary = twin.parameters.limbs, twin.parameters.special_primes
    auxiliary += (limbs + 1) * (twin.scheme == BFV)
    return float(
        seconds
        + _FOR_A_PRIME * (limbs + auxiliary)
        + _FOR_AN_AUXILIARY_WORD * auxiliary * twin.ring
    )
