"""What a real context holds, and its twin in a small ring.

No getter that every release has gives the primes, and no setter chooses them. Its JSON does both.
"""

from __future__ import annotations

import json
from itertools import accumulate, repeat
from typing import Any, NamedTuple


class ContextFacts(NamedTuple):
    """The library's enumerations stand by their names, such as FLEXIBLEAUTO."""

    scheme: str  # ckks, bfv or bgv
    ring: int
    primes: tuple[int, ...]  # of Q
    plain_modulus: int
    batch: int
    digits: int  # of hybrid key switching
    digit_bits: int  # of BV key switching, or 0 for a whole limb
    deviation: float
    flooding_deviation: float
    parties: int
    depth: int | None  # older releases do not keep it
    secret: str
    standard: str
    scaling: str
    key_switching: str
    encryption: str
    multiplication: str
    re_encryption: str
    multiparty: str
    decryption_noise: str

    @property
    def sheds_primes(self) -> bool:
        """BFV's default product works in as few primes as its bound on the noise allows."""
        return self.scheme == "bfv" and self.multiplication == "HPSPOVERQLEVELED"


_WIDE_DIGIT_BITS = 30  # from which the noise of a key switch outweighs that of a first product
_NAMED = {
    "secret": ("mo", "SecretKeyDist"),
    "standard": ("slv", "SecurityLevel"),
    "scaling": ("rs", "ScalingTechnique"),
    "key_switching": ("ks", "KeySwitchTechnique"),
    "encryption": ("encs", "EncryptionTechnique"),
    "multiplication": ("muls", "MultiplicationTechnique"),
    "re_encryption": ("pmo", "ProxyReEncryptionMode"),
    "multiparty": ("mmo", "MultipartyMode"),
    "decryption_noise": ("dnm", "DecryptionNoiseMode"),
}


def facts_of(openfhe: Any, context: Any) -> ContextFacts:
    fields: dict[str, Any] = {}
    primes = []

    def read(record: dict[str, Any]) -> dict[str, Any]:
        if _is_limb(record):
            primes.append(record["cm"]["v"])
        if "bs" in record:
            fields["plain_modulus"] = record["m"]
        fields.update(record)
        return record

    json.loads(openfhe.Serialize(context, openfhe.JSON), object_hook=read)
    return ContextFacts(
        scheme=openfhe.SCHEME(fields["si"]).name.removesuffix("RNS_SCHEME").lower(),
        ring=fields["rd"],
        primes=tuple(primes),
        plain_modulus=fields["plain_modulus"],
        batch=fields["bs"],
        digits=fields["dnum"],
        digit_bits=fields["rw"],
        deviation=fields["dp"],
        flooding_deviation=fields["fdp"],
        parties=fields["tp"],
        depth=fields.get("muld"),
        **{name: getattr(openfhe, kind)(fields[key]).name for name, (key, kind) in _NAMED.items()},
    )


def shrunk(openfhe: Any, context: Any, ring: int, batch: int | None = None) -> Any:
    """The same context, primes and all, in a smaller ring: a prime that suits one suits the other.

    It meets no standard, whatever it says of itself.
    """
    facts = facts_of(openfhe, context)
    ratio = facts.ring // ring

    def shrink(record: dict[str, Any]) -> dict[str, Any]:
        if "rd" in record:
            record |= {"rd": ring, "co": 2 * ring}
        if _is_limb(record):
            prime = record["cm"]["v"]
            record["ru"]["v"] = _least_root(pow(record["ru"]["v"], ratio, prime), prime, ring)
        if "bs" in record:
            record["bs"] = batch or min(facts.batch, ring >> (facts.scheme == "ckks"))
        if "tp" in record and facts.sheds_primes:
            record |= _true_bound(record, facts, ratio)
        return record

    edited = json.loads(openfhe.Serialize(context, openfhe.JSON), object_hook=shrink)
    return openfhe.DeserializeCryptoContextString(json.dumps(edited), openfhe.JSON)


def _true_bound(record: dict[str, Any], facts: ContextFacts, ratio: int) -> dict[str, Any]:
    """Two settings that only the bound on the noise reads, so that the twin sheds the same primes.

    At each product it grows with the ring and with the parties that share a key. Unless it starts
    from a key switch, they have enlarged its start too, which less assurance takes back.
    """
    has_wide_digits = facts.key_switching == "BV" and not 0 < facts.digit_bits < _WIDE_DIGIT_BITS
    divisor = 1 if has_wide_digits else ratio**2
    parties = record["tp"] * (ratio**2 * divisor if facts.secret == "GAUSSIAN" else ratio)
    return {"tp": min(parties, 2**32 - 1), "am": record["am"] / divisor}


def _is_limb(record: dict[str, Any]) -> bool:
    return "rd" in record and isinstance(record["cm"]["v"], int)


def _least_root(root: int, prime: int, ring: int) -> int:
    """The library's own choice. It keeps one table for each prime, which contexts share."""
    steps = repeat(root * root % prime, ring - 1)
    return min(accumulate(steps, lambda power, step: power * step % prime, initial=root))
