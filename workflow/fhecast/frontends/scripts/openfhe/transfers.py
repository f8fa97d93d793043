"""What a rehearsed script's serialization adds to its recording."""

from dataclasses import replace

from fhecast.frontends.scripts.launching import Report
from fhecast.frontends.source import Recording
from fhecast.ir.transfer import Transfer
from fhecast.ir.usage import Keys, Memory, Site
from fhecast.libraries.registry import backend_named


def with_transfers(recording: Recording, report: Report) -> Recording:
    seconds = {_site(call): call["seconds"] for call in report["file_calls"]}
    usage = recording.usage
    memory = _with_unweighed(usage.memory, report["unweighed_keys"], report["string_bytes"])
    return replace(
        recording,
        usage=replace(usage, sites=[*usage.sites, *seconds], memory=memory),
        reference_seconds=seconds,
        transfer=report["transfer_bytes"] and Transfer(**report["transfer_bytes"]),
    )


def _site(call: Report) -> Site:
    return Site(**{name: call[name] for name in Site._fields if name in call}, calls=call["count"])


def _with_unweighed(memory: Memory, counts: list[int], strings: int) -> Memory:
    """The keys that the meter did not weigh, and the serialized strings."""
    pairs = list(zip(memory.keys, counts, strict=True))
    more = sum(
        count * backend_named(context.backend).costs.sizes(context.parameters).evaluation_key
        for (context, _), count in pairs
    )
    assert memory.weighed
    peak, keys = memory.weighed.peak_bytes + more + strings, memory.weighed.key_bytes + more
    return replace(
        memory,
        keys=[Keys(context, number + count) for (context, number), count in pairs],
        weighed=memory.weighed._replace(peak_bytes=peak, key_bytes=keys),
    )
