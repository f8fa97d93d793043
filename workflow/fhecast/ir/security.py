"""The Homomorphic Encryption Standard's tables, and the label that a parameter set gets."""

from __future__ import annotations

STANDARDS = (128, 192, 256)
# Of the error, which every table assumes.
STANDARD_DEVIATION = 3.19

# The largest log2(QP) for N = 2^10 to 2^17, as OpenFHE 1.6 tabulates them. Up to N = 2^15, SEAL's
# table is the first of these. A key is the secret's kind, and whether the attacker is quantum.
_FIRST_LOG_N = 10
_MODULUS_LIMITS = {
    ("ternary", False): {
        128: (27, 54, 109, 218, 438, 881, 1747, 3523),
        192: (19, 37, 75, 152, 305, 611, 1199, 2411),
        256: (14, 29, 58, 118, 237, 476, 929, 1866),
    },
    ("ternary", True): {
        128: (25, 51, 101, 202, 411, 827, 1663, 3348),
        192: (17, 35, 70, 141, 284, 571, 1145, 2301),
        256: (13, 27, 54, 109, 220, 443, 888, 1784),
    },
    ("gaussian", False): {
        128: (29, 56, 111, 220, 440, 883, 1749, 3525),
        192: (21, 39, 77, 154, 307, 613, 1201, 2413),
        256: (16, 31, 60, 120, 239, 478, 931, 1868),
    },
    ("gaussian", True): {
        128: (27, 53, 103, 206, 413, 829, 1665, 3351),
        192: (19, 37, 72, 143, 286, 573, 1147, 2304),
        256: (15, 29, 56, 111, 222, 445, 890, 1786),
    },
}


def modulus_limit(standard: int, log_n: int, secret: str = "ternary", quantum: bool = False) -> int:
    """The largest log2(QP) that meets the standard. A ring beyond the table has its last row."""
    limits, row = _MODULUS_LIMITS[secret, quantum][standard], log_n - _FIRST_LOG_N
    return limits[min(row, len(limits) - 1)] if row >= 0 else 0


def standard_met(log_qp: int, log_n: int, secret: str = "ternary") -> int | None:
    """The highest whose table has room for the modulus."""
    met = (bits for bits in STANDARDS if log_qp <= modulus_limit(bits, log_n, secret))
    return max(met, default=None)


def label(secure_bits: int | None, asked: int | None, unrated: str | None) -> str:
    if unrated:
        return f"unrated ({unrated})"
    if secure_bits is None:
        return "insecure"
    remark = "" if asked in (None, secure_bits) else f" ({asked} asked)"
    return f"{secure_bits}-bit secure{remark}"
