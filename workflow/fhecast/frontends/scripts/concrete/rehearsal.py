"""What a rehearsal tells of a Concrete script: its usage table, and its faults."""

from functools import partial

from fhecast.errors import InputError
from fhecast.frontends.scripts.concrete.keys import ProgramKeys
from fhecast.frontends.scripts.concrete.prices import (
    CALIBRATED,
    paging_seconds,
    priced,
    transformed_bytes,
)
from fhecast.frontends.scripts.halves import KeptHalves
from fhecast.frontends.scripts.launching import Report, ScriptRunner
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.source import Recording
from fhecast.ir.transfer import Transfer
from fhecast.ir.usage import EVALUATION, Context, Keys, Memory, Row, Site, Usage, Weighed
from fhecast.libraries.concrete.record import CONCRETE
from fhecast.profiler.process import WorkerError

_MORE_PROCESS = 30_000_000  # bytes that a script's process was measured to take beyond the worker's
_SCALED = (
    "Only 4-bit lookups at N = 2048 are calibrated. Others are extrapolated from them, by the "
    "parameters that the compiler chose."
)


def rehearse(script: Script) -> Recording:
    try:
        with ScriptRunner(script, real=False, timeout=script.timeout) as runner:
            halves = KeptHalves(script)
            halves.offer(runner.scratch, keeps=True)
            report = runner.sample(runner.region)["report"]
            report["notes"] += halves.take(runner.scratch, report["stood_in"])
    except WorkerError as error:
        raise InputError(str(error)) from error
    programs = [ProgramKeys.read(each) for each in report["keysets"]]
    usage_on = partial(_usage, report, programs)
    usage = usage_on(1)
    return Recording(
        usage,
        report["hazards"],
        report["notes"] + ([_SCALED] if any(each.bootstrap for each in programs) else []),
        unpriced=report["unpriced"],
        precision_bits=None,
        transfer=Transfer(sum(p.sent_bytes for p in programs), report["query"], report["answer"]),
        reference_seconds={
            site: site.calls * paging_seconds(programs[site.context])
            for site in usage.sites
            if site.phase == EVALUATION
        },
        on_threads=usage_on,
    )


def _usage(report: Report, programs: list[ProgramKeys], threads: int) -> Usage:
    contexts = [Context(CONCRETE.name, each.parameters) for each in programs]
    sites, rows = [], []
    for call in report["calls"]:
        place = (call[name] for name in ("context", "phase", "op", "level", "file", "line"))
        sites.append(site := Site._make((*place, call["code"], call["count"], call["stack"])))
        for kind, key, together, times in call["work"]:
            operation, each = priced(kind, key, together, programs[site.context], threads)
            rows.append(Row(contexts[site.context], operation, times * each, site.phase, site))
    key_bytes = sum(each.parameters.key_bytes for each in programs)
    # The backend's figure for a process has its own transformed key in it, and its inputs.
    held = report["held_bytes"] + report["query"] - transformed_bytes(CALIBRATED) + _MORE_PROCESS
    memory = Memory(
        [Keys(context, len(p.evaluation)) for context, p in zip(contexts, programs, strict=True)],
        input_bytes=report["query"],
        output_bytes=report["answer"],
        weighed=Weighed(held, key_bytes),
    )
    return Usage(rows, memory, sites)
