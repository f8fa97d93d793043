"""A rehearsal's usage table: the work that each call did in the twin, at the true ring."""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from fhecast.frontends.scripts.launching import Report
from fhecast.frontends.scripts.openfhe.metered import Extent, Metered
from fhecast.frontends.scripts.openfhe.prices import GatePrices, RingPrices
from fhecast.ir.recording import Calls, Recording
from fhecast.ir.usage import Keys, Memory, Row, Site, Usage, Weighed
from fhecast.libraries.openfhe.script_gates import GateScriptParameters

_MAKES_GATES = "GenerateBinFHEContext"


class Priceable(NamedTuple):
    usage: Usage
    unpriced: list[str]  # calls, each with its line
    notes: list[str]


def usage_of(report: Report, contexts: Sequence[Any], seen: Recording | str) -> Priceable:
    """`seen` is the recorder's account, or why there is none."""
    work: dict[int, list[Calls]] | None = None
    if isinstance(seen, Recording):
        work = defaultdict(list)
        for row in seen.rows:
            work[row.label].append(row)
    prices = _prices(contexts, report["twins"])
    labels = {n: Metered(**x | {"extent": Extent(*x["extent"])}) for n, x in report["labels"]}
    sites, rows, unpriced = [], list[Row](), dict[str, None]()
    with_gate_keys = {
        call["context"]
        for call in report["calls"]
        if any(labels[label].extent.makes_gate_keys for label, _ in call["labels"])
    }
    for call in report["calls"]:
        site = Site(
            **{name: call[name] for name in Site._fields if name in call}, calls=call["count"]
        )
        sites.append(site)
        for label, count in call["labels"]:
            metered, own = labels[label], None if work is None else work[label]
            found = prices[site.context].rows(metered, site.phase, own)
            # The tables of a context on gates are calibrated only together with its keys.
            is_alone = metered.method == _MAKES_GATES and site.context not in with_gate_keys
            if found is None or metered.extent.is_partial or is_alone:
                unpriced[f"{metered.method} ({os.path.basename(site.file)}:{site.line})"] = None
            share = count / metered.calls
            rows += (_part(row, share, site) for row in found or ())
    memory = Memory(
        keys=[Keys(each.context, n) for each, n in zip(prices, report["keys"], strict=True)],
        input_bytes=report["input_bytes"],
        output_bytes=report["output_bytes"],
        weighed=Weighed(report["peak_bytes"], report["key_bytes"]),
    )
    notes = [note for each in prices for note in each.notes]
    if isinstance(seen, str):
        notes.append(
            "The library's work could not be observed, so calls are priced as their primitives "
            f"and the memory is rough. {seen}"
        )
    return Priceable(Usage(rows, memory, sites), list(unpriced), list(dict.fromkeys(notes)))


def _part(row: Row, share: float, site: Site) -> Row:
    return row._replace(times=row.times * share, fresh_bytes=row.fresh_bytes * share, site=site)


def _prices(contexts: Sequence[Any], twins: Sequence[Report]) -> list[GatePrices | RingPrices]:
    gates = {
        number: GatePrices(parameters, twins[number])
        for number, parameters in enumerate(contexts)
        if isinstance(parameters, GateScriptParameters)
    }
    return [
        gates.get(number) or RingPrices(parameters, twin, gates.get(twin["gates"]))
        for number, (parameters, twin) in enumerate(zip(contexts, twins, strict=True))
    ]
