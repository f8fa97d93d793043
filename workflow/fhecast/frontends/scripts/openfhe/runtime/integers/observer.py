"""Follows a script's calls on BFV and BGV, and finds where its answers are lost."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import (
    Attached,
    Call,
    Observer,
    each_of,
    level_and_degree,
)
from fhecast.frontends.scripts.openfhe.runtime.integers.calls import arithmetic_of
from fhecast.frontends.scripts.openfhe.runtime.integers.library import Library
from fhecast.frontends.scripts.openfhe.runtime.integers.noise import Noisy
from fhecast.frontends.scripts.openfhe.runtime.integers.shadows import (
    PACKED,
    STRING,
    Loss,
    Shadow,
    Shadows,
)
from fhecast.frontends.scripts.runtime.watcher import Refusal
from fhecast.ir.primes import is_prime
from fhecast.ir.schemes import BFV, BGV

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

# Real noise differs from run to run, and from the simulated, by about this much.
DOUBTFUL_BITS = 2
_TOO_NOISY = "the noise outgrows the modulus"
_ENCODES = re.compile(r"Make(Packed|CoefPacked|String)Plaintext")
_PRODUCTS = re.compile(r"Eval(Mult|Square)(Mutable)?(InPlace)?")
_SWITCHES_KEYS = re.compile(r"Rotat|AtIndex|Automorphism|EvalSum|InnerProduct|Merge")
_KEYS = (openfhe.PublicKey, openfhe.PrivateKey, openfhe.EvalKey)


class Integers(Observer):
    def __init__(self, rehearser: Rehearser) -> None:
        self._rehearser = rehearser
        self.shadows: Attached[Shadow] = Attached()
        self._library = Library()
        self.of_twin = cache(partial(Shadows, library=self._library))
        self._decrypted: Attached[Shadow] = Attached()  # those with values beyond the modulus
        self._operands: list[Shadow] = []  # as they were before the call
        self._margins: list[float] = []
        self._checked: set[tuple[Any, ...]] = set()
        self._parties = 1  # that have joined the latest key
        self._handlers: dict[str, Callable[[Call, Shadows], None]] = {
            "KeyGen": self._count_parties,
            "MultipartyKeyGen": self._count_parties,
            "Encrypt": self._encrypt,
            "Decrypt": self._decrypt,
            "MultipartyDecryptFusion": self._decrypt,
            "Serialize": self._send,
            "SerializeToFile": self._send,
            **dict.fromkeys(
                ("Compress", "ReEncrypt", "KeySwitch", "KeySwitchInPlace"), self._carry
            ),
            **dict.fromkeys(("Clone", "LevelReduce", "EvalFastRotationPrecompute"), self._copy),
            **dict.fromkeys(("MultipartyDecryptLead", "MultipartyDecryptMain"), self._copy),
            **dict.fromkeys(("SetElements", "SetElementsMove", "RemoveElement"), self._forget),
        }

    def watches(self, owner: str, name: str) -> bool:
        if owner == "Plaintext":
            return name in ("__str__", "__repr__") or "PackedValue" in name
        return bool(name in self._handlers or arithmetic_of(name) or _ENCODES.match(name))

    def before(self, call: Call) -> None:
        if call.twin.scheme not in (BFV, BGV) or call.owner == "Plaintext":
            return
        if call.name in ("MakePackedPlaintext", "EvalMerge"):
            _require_slots(call)
        shadows = self.of_twin(call.twin)
        # A square has one operand twice, with the same noise.
        distinct: dict[int, Shadow] = {}
        self._operands = [
            distinct.setdefault(id(x), self._shadow(x, shadows, *state))
            for x, state in zip(call.packed, call.states, strict=True)
        ]
        if call.name == "MakeStringPlaintext" and isinstance(text := next(iter(call.args), 0), str):
            call.passed[next(iter(call.given))] = text.encode()[: call.twin.small_ring]

    def after(self, call: Call) -> None:
        if call.twin.scheme not in (BFV, BGV):
            return
        shadows = self.of_twin(call.twin)
        if call.owner == "Plaintext":
            self._read(call, shadows)
        elif encodes := _ENCODES.match(call.name):
            self._encode(call, shadows, encodes[1])
        else:
            self._handlers.get(call.name, self._compute)(call, shadows)
        self._operands = []

    def report(self) -> dict[str, Any]:
        return {"noise_margin_bits": min(self._margins, default=None)}

    def _shadow(self, thing: Any, shadows: Shadows, level: int, degree: int) -> Shadow:
        """Some calls adjust their operands, and a script may read one from a file."""
        x = self.shadows.get(thing)
        if x is None and isinstance(thing, openfhe.Plaintext):
            unknown = np.arange(shadows.true.ring)
            x = Shadow(shadows.noise.encode(unknown, True, level, degree))
        x = x or Shadow(shadows.noise.fresh(level, degree))
        noisy = shadows.noise.moved(x.noisy, level, degree)
        if noisy is not x.noisy:
            self.shadows[thing] = x = x._replace(noisy=noisy)
        return x

    def _count_parties(self, call: Call, shadows: Shadows) -> None:
        self._parties = self._parties + 1 if call.of(openfhe.PublicKey) else 1
        call.twin.carried["parties"] = max(shadows.noise.parties, self._parties)

    def _encode(self, call: Call, shadows: Shadows, encoding: str) -> None:
        data, plaintext = call.args[0], call.result
        values = shadows.numbers(data, encoding)
        limit = shadows.p if encoding == PACKED else shadows.p / 2
        is_doubtful = encoding != STRING and np.abs(values).max() >= limit
        if len(values) > call.twin.ring or (is_doubtful and len(values) > call.twin.small_ring):
            try:  # the twin has not seen all of them
                getattr(call.twin.true, call.name)(*call.args)
            except RuntimeError as error:
                call.error = error
                return
        if encoding == STRING:
            plaintext.SetStringValue(data)
        elif len(values) > call.twin.small_ring:
            plaintext.SetIntVectorValue(values.tolist())
        x = shadows.encoded(data, encoding, *level_and_degree(plaintext))
        self.shadows[plaintext] = _with_wrapping(x, call, shadows)

    def _encrypt(self, call: Call, shadows: Shadows) -> None:
        (x,) = self._operands
        noisy = shadows.noise.encrypt(x.noisy, is_public=bool(call.of(openfhe.PublicKey)))
        self._keep(call, shadows, x._replace(noisy=noisy))

    def _compute(self, call: Call, shadows: Shadows) -> None:
        arithmetic, operands = arithmetic_of(call.name), self._operands
        assert arithmetic
        given, passed = (_whole_numbers(each) for each in (call.given, call.passed))
        if call.name in ("EvalSum", "EvalInnerProduct"):
            given, passed = ([self._library.terms_summed(*each)] for each in (given, passed))
        elif call.name == "EvalMerge":
            given, passed = ([*map(len, each.values())] for each in (call.given, call.passed))
            fresh = operands[0].noisy
            operands.append(shadows.encoded([1], PACKED, 0, 1 if fresh.level else fresh.degree))
        self._keep(call, shadows, shadows.computed(arithmetic, operands, given, passed))

    def _carry(self, call: Call, shadows: Shadows) -> None:
        """The values stay as they are."""
        x, noise = self._operands[0], shadows.noise
        if call.name == "Compress":
            noisy = noise.compress(x.noisy, *_whole_numbers(call.given))
        elif call.name == "ReEncrypt":
            noisy = noise.re_encrypt(x.noisy, is_randomized=bool(call.of(openfhe.PublicKey)))
            noisy = noise.reduce(noisy) if call.result.GetLevel() > noisy.level else noisy
        else:
            noisy = noise.switch_key(x.noisy)
        self._keep(call, shadows, x._replace(noisy=noisy))

    def _copy(self, call: Call, shadows: Shadows) -> None:
        copies = each_of(openfhe.Ciphertext, call.result)
        for copy, x in zip(copies, self._operands, strict=False):
            self.shadows[copy] = x

    def _forget(self, call: Call, shadows: Shadows) -> None:
        self.shadows[call.this] = Shadow(self._operands[0].noisy)

    def _keep(self, call: Call, shadows: Shadows, x: Shadow) -> None:
        """Judges a result's noise at the true ring, and its values in the twin."""
        changed = call.of(openfhe.Ciphertext)[:1] if "InPlace" in call.name else []
        result = changed[0] if call.result is None else call.result
        noisy = shadows.noise.moved(x.noisy, *level_and_degree(result))
        was_lost = x.loss and x.loss.is_certain
        x = _with_wrapping(_with_noise(x, noisy, call, shadows), call, shadows)
        if keys := call.of(_KEYS):
            # One party's key, or a key that the script has not got, tells nothing.
            x = x._replace(key_tag=keys[0].GetKeyTag())
            x = x if _decrypts(result, x, call, shadows) else x._replace(key_tag=None)
        elif not was_lost and self._is_wrong(result, x, call, shadows):
            x = x._replace(loss=Loss(str(call.place), self._cause(x, call)))
        for ciphertext in (result, *changed):
            self.shadows[ciphertext] = x

    def _is_wrong(self, result: Any, x: Shadow, call: Call, shadows: Shadows) -> bool:
        """A line is checked once for each shape of operands. Any decryption catches the rest."""
        if x.key_tag not in call.twin.secret_keys:
            return self._is_misused(call)
        shapes = ((y.noisy.level, y.noisy.degree, y.noisy.parts) for y in self._operands)
        kind = (call.twin, call.name, call.place, *shapes)
        is_new = kind not in self._checked
        self._checked.add(kind)
        return is_new and not _decrypts(result, x, call, shadows)

    def _is_misused(self, call: Call) -> bool:
        """A server has no key with which to ask the twin."""
        parts = [each.noisy.parts for each in self._operands]
        is_product = min(parts) > 1 and _PRODUCTS.fullmatch(call.name)
        return max(parts) > 2 and bool(is_product or _SWITCHES_KEYS.search(call.name))

    def _cause(self, x: Shadow, call: Call) -> str:
        """Of a wrong result in the twin."""
        if any(each.noisy.parts > 2 for each in self._operands) and "Relin" not in call.name:
            return f"{call.name} is given a product that is not relinearized"
        return _TOO_NOISY if x.loss else f"{call.name} raises no error, but its result is wrong"

    def _decrypt(self, call: Call, shadows: Shadows) -> None:
        x, cause = self._operands[0], "this key does not fit the ciphertext"
        if any(key.GetKeyTag() == x.key_tag for key in call.of(openfhe.PrivateKey)):
            cause = "an earlier call raised no error, but its result is wrong"
        elif call.name != "Decrypt":
            x = _with_noise(x, shadows.noise.fuse(x.noisy, len(self._operands)), call, shadows)
            cause = "a share is missing, a joint key is wrong, or fusion fails at this level"
        if x.small and not x.loss and not shadows.agrees(x, call.result):
            x = x._replace(loss=Loss(str(call.place), cause))
        self._deliver(x, call, shadows, "decrypt")
        if not x.true:
            with suppress(RuntimeError):  # a string has no other length
                call.result.SetLength(call.twin.ring)
            return
        shadows.show(x, call.result)
        if x.wrapped_at and not x.loss:
            self._decrypted[call.result] = x

    def _send(self, call: Call, shadows: Shadows) -> None:
        for x in self._operands:
            self._deliver(x, call, shadows, "send")

    def _deliver(self, x: Shadow, call: Call, shadows: Shadows, verb: str) -> None:
        self._margins = [min([shadows.noise.margin(x.noisy), *self._margins])]
        if x.loss:
            outcome = f"{call.place} {'will' if x.loss.is_certain else 'may'} {verb} garbage"
            self._rehearser.hazards[f"{x.loss.place}: {x.loss.cause}, so {outcome}."] = None

    def _read(self, call: Call, shadows: Shadows) -> None:
        """Only the slots that the script keeps count."""
        x = self._decrypted.get(call.this)
        if x and x.true and shadows.true.wraps(x.true)[: call.this.GetLength()].any():
            self._rehearser.hazards[
                f"{x.wrapped_at}: a value passes half of the plaintext modulus, {shadows.p}, so "
                f"what {call.place} reads is right only modulo that."
            ] = None


def _require_slots(call: Call) -> None:
    """The library would end the process, with no exception that a script could catch."""
    p, order = call.twin.facts.plain_modulus, 2 * call.twin.ring
    if p % order != 1 or not is_prime(p):
        fit = next(q for q in range(p + -(p - 1) % order, 2**64, order) if is_prime(q))
        raise Refusal(
            f"OpenFHE aborts: the plaintext modulus {p} has no slots at N = {call.twin.ring}. Use "
            f"a prime that is 1 modulo 2N, such as {fit}, or MakeCoefPackedPlaintext."
        )


def _whole_numbers(arguments: dict[str, Any]) -> list[int]:
    return [int(each) for each in arguments.values() if isinstance(each, Integral)]


def _with_noise(x: Shadow, noisy: Noisy, call: Call, shadows: Shadows) -> Shadow:
    x = x._replace(noisy=noisy._replace(noise=noisy.noise.normalized()))
    if x.loss and x.loss.is_certain:
        return x
    margin = shadows.noise.margin(x.noisy, enough=DOUBTFUL_BITS)
    if margin < 0:
        return x._replace(loss=Loss(str(call.place), _TOO_NOISY))
    if margin < DOUBTFUL_BITS and not x.loss:
        cause = f"the noise comes within {DOUBTFUL_BITS} bits of the modulus"
        return x._replace(loss=Loss(str(call.place), cause, is_certain=False))
    return x


def _with_wrapping(x: Shadow, call: Call, shadows: Shadows) -> Shadow:
    is_beyond = x.true and x.encoding != STRING and 2 * x.true.largest > shadows.p
    return x._replace(wrapped_at=(x.wrapped_at or str(call.place)) if is_beyond else None)


def _decrypts(ciphertext: Any, x: Shadow, call: Call, shadows: Shadows) -> bool:
    key = call.twin.secret_keys.get(x.key_tag or "")
    try:
        return bool(key and x.small) and shadows.agrees(
            x, call.twin.context.Decrypt(ciphertext, key)
        )
    except RuntimeError:
        return False
