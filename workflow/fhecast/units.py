"""Quantities as a reader expects to see them."""


def duration(seconds: float) -> str:
    for limit, unit, scale in (
        (1e-3, "µs", 1e6),
        (1, "ms", 1e3),
        (120, "s", 1),
        (7200, "min", 1 / 60),
    ):
        if abs(seconds) < limit:
            return f"{three_digits(seconds * scale)} {unit}"
    return f"{three_digits(seconds / 3600)} h"


def rough_duration(seconds: float) -> str:
    """For a wait, where three digits would promise too much."""
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def size(count: float) -> str:
    for limit, unit in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if count >= limit:
            return f"{three_digits(count / limit)} {unit}"
    return f"{count:.0f} B"


def energy(joules: float | None, source: str, machine: str | None) -> str:
    if joules is None:
        return "unavailable"
    return f"{three_digits(joules)} J" + f", modelled with the power curve of {machine}" * (
        source == "modelled"
    )


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def within(seconds: float, low: float, high: float, meaning: str = "") -> str:
    """`meaning` says what the bounds are, where no caption does."""
    bounds = f"{meaning}: " * bool(meaning) + f"{duration(low)} to {duration(high)}"
    interval = bounds if low < high else "one sample"
    return f"{duration(seconds)} ({interval})"


def brief(value: object) -> str:
    """A value of a kernel's answer."""
    if isinstance(value, dict):
        return ", ".join(f"{key} = {item}" for key, item in value.items() if item) or "all zero"
    if isinstance(value, list):
        return ", ".join(map(brief, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
