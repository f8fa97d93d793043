"""Calls that no primitive prices, such as serialization: their time is known on one machine."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.usage import Site
from fhecast.ir.work_kinds import NTT
from fhecast.model.pricing import Item, Priced
from fhecast.store.calibration import Calibration
from fhecast.store.calibrations import reference_calibration

PACED = "paced"
# Assumed, not fitted: such a time may be off by this factor.
_DOUBT = 1.5


def with_paced(
    priced: Priced,
    reference_seconds: Mapping[Site, float],
    calibrations: Iterable[Calibration],
    phase: str,
) -> Priced:
    """Another machine is taken to be as much faster at them as it is at an NTT."""
    own = {site: each for site, each in reference_seconds.items() if site.phase == phase}
    if not own:
        return priced
    usual = reference_calibration(DEFAULT_BACKEND).unit_seconds[NTT]
    pace = next((c.unit_seconds[NTT] / usual for c in calibrations if c.unit_seconds), 1)
    items = [Item(PACED, 0, site.calls, pace * each, None, site) for site, each in own.items()]
    more = math.fsum(item.seconds for item in items)
    return replace(
        priced,
        seconds=priced.seconds + more,
        low=priced.low + more / _DOUBT,
        high=priced.high + more * _DOUBT,
        steady_low=priced.steady_low + more / _DOUBT,
        steady_high=priced.steady_high + more * _DOUBT,
        joules=priced.joules and priced.joules * (1 + more / priced.seconds),
        items=[*priced.items, *items],
    )
