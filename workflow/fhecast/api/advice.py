"""Advice on a script, given only once it has been tried."""

from collections.abc import Callable
from time import monotonic

from fhecast import units
from fhecast.frontends.source import RecordedSource, Recording
from fhecast.ir.usage import Usage
from fhecast.profiler.process import own_cpu_seconds

# A forecast takes at most so long, or else this share of the script's own time.
_QUICK_SECONDS, _SHARE = 3, 1 / 20
_STARTING_SECONDS = 0.8
# How far other programs may stretch a rehearsal before it counts as waiting.
_MOST_LOAD = 4
_LEAST_GAIN = 1.05


def record_timed(source: RecordedSource) -> tuple[Recording, float]:
    """With the seconds that it would take on an idle machine."""
    started, used = monotonic(), own_cpu_seconds()
    recording = source.record()
    return recording, max(own_cpu_seconds() - used, (monotonic() - started) / _MOST_LOAD)


def tried_advice(
    recording: Recording,
    rehearsal_seconds: float,
    run_seconds: float,
    seconds_of: Callable[[Usage], float],
) -> list[str]:
    """A note, if there is time for a second rehearsal, and that is sound and faster."""
    spare = max(_QUICK_SECONDS, _SHARE * run_seconds) - _STARTING_SECONDS - rehearsal_seconds
    if (suggestion := recording.suggestion) is None or spare < rehearsal_seconds:
        return []
    usage = suggestion.rehearse(_MOST_LOAD * spare)
    now = seconds_of(usage) if usage else 0
    if not now or (gain := seconds_of(recording.usage) / now) < _LEAST_GAIN:
        return []
    return [
        f"A lower depth would be faster. With {suggestion.change} and no other change, it was "
        f"rehearsed without a hazard, and is forecast to run {units.three_digits(gain)} times as "
        "fast."
    ]
