"""What a rehearsal tells of a TenSEAL script: its usage table, and its faults."""

import math
from collections import Counter, defaultdict
from functools import partial

from fhecast.errors import InputError
from fhecast.frontends.scripts.launching import Report, ScriptRunner
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.scripts.tenseal.prices import primitives_of
from fhecast.frontends.source import Recording
from fhecast.ir.transfer import Transfer
from fhecast.ir.usage import Context, Keys, Memory, Operation, Row, Site, Usage, Weighed
from fhecast.libraries.registry import BACKENDS
from fhecast.libraries.seal.costs import table_bytes
from fhecast.libraries.seal.script_parameters import read_any
from fhecast.profiler.process import WorkerError

_MORE_PROCESS = 5_000_000  # bytes that a script's process was measured to take beyond the worker's


def rehearse(script: Script) -> Recording:
    try:
        with ScriptRunner(script, real=False, timeout=script.timeout) as runner:
            report = runner.sample(runner.region)["report"]
    except WorkerError as error:
        raise InputError(str(error)) from error
    is_precise = 0 < report["error"] < 1 and not report["hazards"]
    usage_on = partial(_usage, script, report)
    return Recording(
        usage_on(1),
        report["hazards"],
        report["notes"] + [f"Not priced: {each}." for each in report["unpriced"]],
        unpriced=report["unpriced"],
        precision_bits=-math.log2(report["error"]) if is_precise else None,
        transfer=Transfer(**report["transfer_bytes"]),
        on_threads=usage_on,
    )


def _usage(script: Script, report: Report, threads: int) -> Usage:
    """A row has only the calls of the busiest thread in the context's pool."""
    sets = [read_any(summary) for summary in report["contexts"]]
    contexts = [Context(script.binding.backends[each.scheme], each) for each in sets]
    sites, rows = [], list[Row]()
    for call in report["calls"]:
        place = (call[name] for name in ("context", "phase", "op", "level", "file", "line"))
        sites.append(site := Site._make((*place, call["code"], call["count"], call["stack"])))
        tally: dict[Operation, float] = defaultdict(float)
        for kind, level, tasks, allowed, times in call["work"]:
            share = math.ceil(tasks / min(threads, allowed or threads)) / tasks
            for operation, amount in primitives_of(kind, level, sets[site.context]).items():
                tally[operation] += times * share * amount
        context = contexts[site.context]
        rows += (Row(context, op, n, site.phase, site) for op, n in tally.items() if abs(n) > 1e-9)
    keys = [Keys(*each) for each in zip(contexts, report["keys"], strict=True)]
    key_bytes = sum(
        number * BACKENDS[backend].costs.sizes(parameters).evaluation_key
        for (backend, parameters), number in keys
    )
    # The ledger has the tables of each context that the script made. The model adds one set's.
    held = report["held_bytes"] - sum(map(table_bytes, sets)) + _temporaries(rows) + _MORE_PROCESS
    memory = Memory(
        keys,
        input_bytes=report["input_bytes"],
        output_bytes=report["output_bytes"],
        weighed=Weighed(held, key_bytes),
    )
    return Usage(rows, memory, sites)


def _temporaries(rows: list[Row]) -> int:
    """The blocks that SEAL's operations leave in its pool."""
    pool = Counter[int]()
    for (backend, parameters), operation in {(row.context, row.operation) for row in rows}:
        pool |= Counter(BACKENDS[backend].costs.blocks(operation, 0, parameters)[1:])
    return sum(pool.elements())
