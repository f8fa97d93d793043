"""Follows what a script's gates compute, and names those that are wrong in silence."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call, Observer
from fhecast.units import counted

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

_USUAL_MODULUS = 4
_GATES: dict[str, Callable[[list[int]], int]] = {
    **dict.fromkeys(["AND", "AND3", "AND4"], all),
    **dict.fromkeys(["OR", "OR3", "OR4"], any),
    "NAND": lambda bits: not all(bits),
    "NOR": lambda bits: not any(bits),
    **dict.fromkeys(["XOR", "XOR_FAST"], lambda bits: sum(bits) % 2),
    **dict.fromkeys(["XNOR", "XNOR_FAST"], lambda bits: 1 - sum(bits) % 2),
    "MAJORITY": lambda bits: sum(bits) > 1,
    "CMUX": lambda bits: bits[bits[-1]],
}
_MODULI = {"AND3": 6, "OR3": 6, "AND4": 8, "OR4": 8}
_KEYS = tuple(getattr(openfhe, n) for n in ("LWEPrivateKey", "LWEPublicKey") if hasattr(openfhe, n))


class Message(NamedTuple):
    value: int | None  # unless it is lost, or unknown
    modulus: int
    key: int | None  # the number of the secret key, if that is known


class Bits(Observer):
    """The toy set's noise may spoil what the true set gets right, so it tells the values too."""

    def __init__(self, rehearser: Rehearser) -> None:
        self._rehearser = rehearser
        self.shadows: Attached[Message | None] = Attached()
        self._keys: Attached[int] = Attached()  # of secrets, and of the contexts that have theirs
        self._made = 0
        self._places: dict[str, dict[str, None]] = {}  # of each hazard

    def watches(self, owner: str, name: str) -> bool:
        return (owner == "BinFHEContext" and not name.startswith("Get")) or name == "SetptModulus"

    def after(self, call: Call) -> None:
        name, operands = call.name, [self.shadows.get(x) for x in call.of(openfhe.LWECiphertext)]
        known = [each for each in operands if each]
        key = next((self._keys.get(each) for each in call.of(_KEYS)), None)
        if name == "KeyGen":
            self._keys[call.result] = self._made = self._made + 1
        elif name == "BTKeyGen" and key:
            self._keys[call.this] = key
        elif name == "SetptModulus":
            self.shadows[call.this] = None
        elif name == "Encrypt":
            self.shadows[call.result] = self._encrypted(call, key)
        elif name == "EvalConstant":
            self.shadows[call.result] = Message(int(call.args[0]), _USUAL_MODULUS, None)
        elif not known or len(known) < len(operands):
            return
        elif name == "Decrypt":
            self._decrypt(call, known[0], key)
        elif name == "EvalFloor" and (bits := call.given.get("roundbits")):
            value, modulus, key = known[0]
            self.shadows[call.result] = Message(value and value >> bits, modulus >> bits, key)
        elif name in ("EvalBinGate", "EvalNOT", "Bootstrap", "EvalFunc"):
            self.shadows[call.result] = self._computed(call, known)

    def report(self) -> dict[str, Any]:
        for text, (first, *others) in self._places.items():
            more = f" The same holds for {counted(len(others), 'more line')}." if others else ""
            self._rehearser.hazards[f"{first}: {text}.{more}"] = None
        return {}

    def _encrypted(self, call: Call, key: int | None) -> Message:
        message, modulus = int(call.given["m"]), int(call.given.get("p", _USUAL_MODULUS))
        if not -modulus < message < modulus:
            self._warn(call, f"the message does not fit p = {modulus}, and wraps around")
        # Sign and floor take a larger modulus, which no other call understands.
        return Message(None if call.given.get("mod") else message % modulus, modulus, key)

    def _computed(self, call: Call, operands: list[Message]) -> Message:
        gate = call.args[0].name if call.name == "EvalBinGate" else call.name
        first, values = operands[0], [each.value for each in operands if each.value is not None]
        own = None if gate == "EvalNOT" else self._keys.get(call.this)
        keys = set(filter(None, [own, *(each.key for each in operands)]))
        modulus = _MODULI.get(gate, _USUAL_MODULUS)
        if gate in ("EvalFunc", "Bootstrap"):
            modulus = first.modulus
        lost = Message(None, modulus, min(keys, default=None))
        if len(keys) > 1:
            self._warn(
                call, f"the operands of {gate} and the context's keys have different secrets"
            )
        elif wrong := {each.modulus for each in operands} - {modulus}:
            self._warn(
                call, f"{gate} is wrong on bits with p = {min(wrong)}. It needs p = {modulus}"
            )
        elif len(values) < len(operands):
            pass
        elif gate == "EvalFunc":
            return lost._replace(value=self._looked_up(call, values[0], modulus))
        elif max(values) > 1:
            self._warn(call, f"{gate} is wrong on an operand that is neither 0 nor 1")
        elif gate in _GATES:
            return lost._replace(value=int(_GATES[gate](values)))
        else:
            return lost._replace(value=1 - values[0] if gate == "EvalNOT" else values[0])
        return lost

    def _looked_up(self, call: Call, value: int, modulus: int) -> int | None:
        table, most = call.args[1], call.twin.true.GetMaxPlaintextSpace()
        if modulus > most:
            self._warn(call, f"EvalFunc is unreliable with p = {modulus}: this set holds {most}")
            return None
        return round(int(table[value * len(table) // modulus]) * modulus / len(table)) % modulus

    def _decrypt(self, call: Call, message: Message, key: int | None) -> None:
        modulus = int(call.given.get("p", _USUAL_MODULUS))
        if key and message.key and key != message.key:
            self._warn(call, "the ciphertext is under another key, so it decrypts at random")
        elif message.value is None:
            return
        elif abs(message.value * modulus / message.modulus - message.value) < 0.4:
            call.result = message.value
        else:
            self._warn(
                call, f"a message with p = {message.modulus} is decrypted with p = {modulus}"
            )

    def _warn(self, call: Call, text: str) -> None:
        self._places.setdefault(text, {})[str(call.place)] = None
