"""Replaces what a script sets by what the user asks for."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import openfhe

from fhecast.libraries.openfhe.parameters import GATE_SETS

_SETTERS = {
    "depth": "SetMultiplicativeDepth",
    "slots": "SetBatchSize",
    "scale_bits": "SetScalingModSize",
    "first_bits": "SetFirstModSize",
    "digits": "SetNumLargeDigits",
    "plain_modulus": "SetPlaintextModulus",
}
_TECHNIQUES = {"scaling": "SetScalingTechnique", "key_switching": "SetKeySwitchTechnique"}


def copy_of(settings: Any) -> Any:
    """Of a CCParams, as far as it has getters. A setter that its scheme has no use for throws."""
    copy = type(settings)()
    for getter in (name for name in dir(settings) if name.startswith("Get")):
        with suppress(AttributeError, RuntimeError, TypeError):
            getattr(copy, f"S{getter[1:]}")(getattr(settings, getter)())
    return copy


def override(settings: Any, overrides: dict[str, Any]) -> None:
    """`overrides` are fields of a `Request`."""
    for name in overrides.keys() & _SETTERS:
        getattr(settings, _SETTERS[name])(overrides[name])
    for name in overrides.keys() & _TECHNIQUES:
        getattr(settings, _TECHNIQUES[name])(getattr(openfhe, overrides[name]))
    if "log_n" in overrides or "security" in overrides:
        standard = overrides.get("security", "none")
        if "log_n" in overrides:
            settings.SetRingDim(1 << overrides["log_n"])
        elif standard == "none":
            settings.SetRingDim(openfhe.GenCryptoContext(settings).GetRingDimension())
        else:
            settings.SetRingDim(0)
        name = "NotSet" if standard == "none" else f"{standard}_classic"
        settings.SetSecurityLevel(getattr(openfhe, f"HEStd_{name}"))


def overridden_gates(own: Any, overrides: dict[str, Any]) -> Any:
    """In place of the script's `own` set."""
    if "security" not in overrides:
        return own
    standard = overrides["security"]
    return getattr(openfhe, GATE_SETS[None if standard == "none" else int(standard)].name)
