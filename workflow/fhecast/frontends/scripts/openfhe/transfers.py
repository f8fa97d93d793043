"""What a rehearsed script's serialization adds to its recording."""

from dataclasses import replace

from fhecast.frontends.scripts.launching import Report
from fhecast.frontends.source import Recording
from fhecast.ir.transfer import Transfer
from fhecast.ir.usage import Keys, Memory, Site, Weighed
from fhecast.libraries.registry import backend_named


def with_transfers(recording: Recording, report: Report) -> Recording:
    seconds = {_site(call): call["seconds"] for call in report["file_calls"]}
    usage = recording.usage
    memory = _with_keys(usage.memory, report["unweighed_keys"])
    return replace(
        recording,
        usage=replace(usage, sites=[*usage.sites, *seconds], memory=memory),
        reference_seconds=seconds,
        transfer=Transfer(**report["transfer_bytes"]),
    )


def _site(call: Report) -> Site:
    return Site(**{name: call[name] for name in Site._fields if name in call}, calls=call["count"])


def _with_keys(memory: Memory, counts: list[int]) -> Memory:
    """Those that it read from files, and that the twin did not hold."""
    pairs = list(zip(memory.keys, counts, strict=True))
    more = sum(
        count * backend_named(context.backend).costs.sizes(context.parameters).evaluation_key
        for (context, _), count in pairs
    )
    return replace(
        memory,
        keys=[Keys(context, number + count) for (context, number), count in pairs],
        weighed=memory.weighed and Weighed(*(each + more for each in memory.weighed)),
    )
