"""A BinFHEContext on plain bits."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from fhecast.frontends.scripts.runtime.recorder import Part, is_custom
from fhecast.frontends.scripts.stand_in.context import CONTEXTS
from fhecast.frontends.scripts.stand_in.ledger import LEDGER, Partial, refuse
from fhecast.libraries.openfhe.script_gates import GateScriptParameters

_USUAL_MODULUS = 4
_GATES: dict[str, Callable[[list[int]], int]] = {
    **dict.fromkeys(["AND", "AND3", "AND4"], all),
    **dict.fromkeys(["OR", "OR3", "OR4"], any),
    "NAND": lambda bits: not all(bits),
    "NOR": lambda bits: not any(bits),
    **dict.fromkeys(["XOR", "XOR_FAST"], lambda bits: sum(bits) % 2),
    **dict.fromkeys(["XNOR", "XNOR_FAST"], lambda bits: 1 - sum(bits) % 2),
    "MAJORITY": lambda bits: sum(bits) > 1,
    "CMUX": lambda bits: bits[bits[2]],
}


class LWEPrivateKey(Partial):
    pass


class LWECiphertext(Partial):
    def __init__(self, value: int, modulus: int = _USUAL_MODULUS) -> None:
        self._value, self._modulus = int(value) % modulus, modulus


class BinFHEContext(Partial):
    _has_keys = False

    def GenerateBinFHEContext(self, set: Any, *options: Any, **named: Any) -> None:
        method = [*options, *named.values()]
        if is_custom(options, named):
            refuse("A context for arbitrary functions")
        parameters = GateScriptParameters.named(set.name)
        if set.name != parameters.name or any(each.name != "GINX" for each in method):
            LEDGER.note(f"Its gates are priced roughly, as those of {parameters.name} by GINX.")
        CONTEXTS[self] = self

    def KeyGen(self) -> LWEPrivateKey:
        return LWEPrivateKey()

    def BTKeyGen(self, *_: Any, **__: Any) -> None:
        self._has_keys = True
        LEDGER.recorder.current.parts[Part("context", 1)] += 1

    def Encrypt(
        self, sk: Any, m: int, output: Any = None, p: int = _USUAL_MODULUS, mod: int = 0
    ) -> LWECiphertext:
        return LWECiphertext(m, p)

    def Decrypt(self, sk: Any, ct: LWECiphertext, p: int = _USUAL_MODULUS) -> int:
        return ct._value % p

    def EvalConstant(self, value: bool) -> LWECiphertext:
        return LWECiphertext(value)

    def EvalNOT(self, ct: LWECiphertext) -> LWECiphertext:
        return LWECiphertext(1 - ct._value, ct._modulus)

    def Bootstrap(self, ct: LWECiphertext, extended: bool = False) -> LWECiphertext:
        self._bootstrap(1)
        return LWECiphertext(ct._value, ct._modulus)

    def EvalBinGate(self, gate: Any, *operands: Any, **named: Any) -> LWECiphertext:
        given = [*operands, *named.values()]
        bits = list(given[0]) if isinstance(given[0], list | tuple) else given[:2]
        if len(set(map(id, bits))) < len(bits):
            raise RuntimeError("A gate's operands must be independent ciphertexts. Copy one.")
        if gate.name[-1] in "34" and bits[0]._modulus == _USUAL_MODULUS:
            LEDGER.flaw(
                f"{gate.name} is wrong on bits encrypted with p = 4. Use p = {2 * len(bits)}."
            )
        self._bootstrap(3 if gate.name == "CMUX" else 1)
        return LWECiphertext(_GATES[gate.name]([bit._value for bit in bits]), bits[0]._modulus)

    def _bootstrap(self, count: int) -> None:
        if not self._has_keys:
            raise RuntimeError("There are no keys to bootstrap. Call BTKeyGen first.")
        LEDGER.recorder.current.parts[Part("gate_bootstrap", 1)] += count

    def _facts(self) -> dict[str, Any]:
        return {"keys": 2 * self._has_keys}
