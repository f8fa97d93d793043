"""A worker's peak memory: what its program holds, and what its libraries hold for that."""

from typing import NamedTuple

from fhecast import units
from fhecast.ir.backend.costs import Bootstrap, Sizes
from fhecast.ir.usage import (
    BOOTSTRAP_KEYS,
    BOOTSTRAP_SETUP,
    EVALUATION,
    Context,
    Keys,
    Usage,
    Weighed,
)
from fhecast.libraries.registry import backend_named


class Footprint(NamedTuple):
    peak_bytes: int
    evaluation_keys: int
    key_bytes: int  # of all the evaluation keys
    # These three are of the context with the largest keys.
    bytes_per_key: int
    public_key_bytes: int
    ciphertext_bytes: int  # at the top level
    input_bytes: int
    output_bytes: int


def footprint(usage: Usage) -> Footprint:
    """A library keeps every context and key until it is told otherwise."""
    memory = usage.memory
    contexts = [each.context for each in memory.keys]
    keys = [*memory.keys, *(Keys(c, _bootstrap(c).keys) for c in usage.contexts_of(BOOTSTRAP_KEYS))]
    held, key_bytes = memory.weighed or _modelled(usage, keys)
    tables = sum(_sizes(context).context for context in contexts)
    libraries = [backend_named(context.backend).costs for context in contexts]
    process = max(costs.process_bytes(memory) for costs in libraries)
    receiving = max(costs.receiving for costs in libraries) if memory.receives_keys else 0
    largest = max(map(_sizes, contexts), key=lambda sizes: sizes.evaluation_key)
    return Footprint(
        peak_bytes=max(process + tables + held, receiving),
        evaluation_keys=sum(each.number for each in keys),
        key_bytes=key_bytes,
        bytes_per_key=largest.evaluation_key,
        public_key_bytes=largest.public_key,
        ciphertext_bytes=largest.ciphertext,
        input_bytes=memory.input_bytes,
        output_bytes=memory.output_bytes,
    )


def _modelled(usage: Usage, keys: list[Keys]) -> Weighed:
    memory = usage.memory
    key_bytes = sum(number * _sizes(context).evaluation_key for context, number in keys)
    kept = sum(_bootstrap(c).plaintext_bytes for c in usage.contexts_of(BOOTSTRAP_SETUP))
    running = {(row.context, row.operation): 0 for row in usage.during(EVALUATION)}
    passing = (
        live + backend_named(context.backend).costs.scratch_bytes(operation, context.parameters)
        for (context, operation), live in {**running, **memory.live_bytes}.items()
    )
    return Weighed(key_bytes + kept + memory.held_bytes + max(passing, default=0), key_bytes)


def why_too_large(peak_bytes: int, limit: int | None, machine: str) -> list[str]:
    """A note, or none."""
    if not limit or peak_bytes <= limit:
        return []
    return [
        f"It does not fit in memory: it needs about {units.size(peak_bytes)} (forecast), and "
        f"{machine} has {units.size(limit)}."
    ]


def _sizes(context: Context) -> Sizes:
    return backend_named(context.backend).costs.sizes(context.parameters)


def _bootstrap(context: Context) -> Bootstrap:
    return backend_named(context.backend).costs.bootstrap(context.parameters)
