"""The option --bandwidth, and the time that a link takes."""

import re
from collections.abc import Mapping

from fhecast import units
from fhecast.errors import InputError
from fhecast.options import Kind, Option

_RATE = re.compile(
    r"(?P<number>\d+\.?\d*|\.\d+)\s*(?P<prefix>[kKmMgGtT]i?|)"
    r"(?P<unit>(?i:bits?|bytes?)|b|B)(?P<per>(?i:ps|/s|/sec)|)"
)
_PREFIXES = "kmgt"
_EXAMPLES = "such as 100Mbit, 1Gbps or 12MB/s"


def bytes_per_second(rate: object, spelling: str = "--bandwidth") -> float:
    """A b is a bit and a B a byte, where the rest shows that the writer minds the case."""
    found = _RATE.fullmatch(rate.strip()) if isinstance(rate, str) else None
    if not found or not 0 < float(found["number"]) < 1e15:
        raise InputError(f"{spelling} is {rate!r:.40}. Give a rate with its unit, {_EXAMPLES}.")
    number, prefix, unit, per = found.groups()
    is_careless = prefix[:1] in ("m", "g", "t") or per.isupper()
    is_usual = unit + per == "bps" or (unit == "B" and per in ("/s", "/sec", "ps"))
    if len(unit) == 1 and not is_usual and (is_careless or not per):
        stem = number + prefix.title()
        raise InputError(
            f"{spelling} is {rate!r}, which could be bits or bytes. Give {stem}bit or {stem}B/s."
        )
    power = 1 + _PREFIXES.index(prefix[0].lower()) if prefix else 0
    amount = float(number) * (1024 if prefix.endswith("i") else 1000) ** power
    return float(amount if unit == "B" or unit.lower().startswith("byte") else amount / 8)


def _checked(spelling: str, rate: object) -> object:
    bytes_per_second(rate, spelling)
    return rate


def transfer_facts(
    sizes: Mapping[str, int], seconds: Mapping[str, float] | None, rate: float | None
) -> list[tuple[str, str]]:
    rows = [("Transfer", ", ".join(f"{name} {units.size(n)}" for name, n in sizes.items()))]
    if seconds and rate:
        times = ", ".join(f"{name} {units.duration(each)}" for name, each in seconds.items())
        link = f"{units.three_digits(rate * 8 / 1e6)} Mbit/s ({units.size(rate)}/s)"
        rows.append(("Transfer time", f"{times}, computed for {link}"))
    return rows


BANDWIDTH = Option(
    Kind(str, {}, _checked, "RATE"),
    f"Of the link between client and server, {_EXAMPLES}: the time to send keys, query and answer.",
)
