"""The rows of the tidy tables, and the parts that other tables begin theirs with."""

from collections import Counter
from collections.abc import Callable, Container, Iterator
from functools import cache
from typing import Any

from fhecast.ir.arguments import Arguments, as_text, with_arguments
from fhecast.ir.operations import Key, declared
from fhecast.ir.parameter_sets import weakest_of
from fhecast.ir.usage import BOOTSTRAP_KEYS, KEYGEN
from fhecast.libraries.registry import BACKENDS
from fhecast.store.arguments import as_columns
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.papers import naming_of
from fhecast.store.readings import Sample
from fhecast.store.runs import Run, Unmeasured
from fhecast.store.statistics import Estimate
from fhecast.store.tidy import columns

type Row = dict[str, Any]
type MoreColumns = Callable[[JobResult | Unmeasured, Case], Row]

_STORED_PARAMETERS = ("log_n", "depth", "slots", "scale_bits", "first_bits", "digits")
_STORED_TASK = set(columns.TASK) & set(Case.model_fields)
_STORED_CHECK = set(columns.CHECK) & set(Case.model_fields)


def cases(run: Run, more: MoreColumns = lambda *_: {}) -> Iterator[Row]:
    """One for each case, and for each failed job. Each machine and backend has its own pace."""

    @cache
    def paces(fingerprint: str, backend: str) -> dict[int, float]:
        machine = next(each for each in run.machines if each.fingerprint == fingerprint)
        return run.at(machine).on(backend).probe_seconds

    for job in run.jobs:
        shared = origin(run, job) | setting(job)
        if not job.cases:
            yield shared | {"program": job.program} | _arguments(job.arguments)
        pace = paces(job.machine.fingerprint, job.backend).get(job.threads)
        sizes = _sizes(job)
        for case in job.cases:
            yield shared | _of_case(job, case, sizes, pace) | more(job, case)


def forecasts(run: Run, more: MoreColumns) -> Iterator[Row]:
    """One for each case that was planned and not run, however many sweeps reach it."""
    for job in {job.model_dump_json(): job for job in run.manifest.unmeasured}.values():
        shared = {"run": run.name, "status": "forecast", "measured": False}
        shared |= setting(job) | {"job": None}
        sizes = _sizes(job)
        for case in job.cases:
            yield shared | _of_case(job, case, sizes) | more(job, case)


def samples(run: Run) -> Iterator[Row]:
    """One for each raw sample. Those of a wrong answer are void, and left out."""
    for job in run.jobs:
        shared = origin(run, job) | setting(job)
        for case in (case for case in job.cases if case.correct is not False):
            labelled = shared | task(job, case) | _check(case)
            yield from (labelled | _sample(sample) for sample in case.samples)


def labels(job: JobResult | Unmeasured, case: Case) -> Row:
    """The columns that every table begins with."""
    return setting(job) | task(job, case)


def origin(run: Run, job: JobResult) -> Row:
    return {
        "run": run.name,
        "machine": job.machine.name,
        "experiment": job.experiment,
        "library": job.library.get("name"),
        "library_version": job.library.get("version"),
        "library_build": job.library.get("build"),
        "started": job.started,
        "sitting": job.sitting,
        "status": job.status,
        "failure": job.failure,
        "measured": True,
    }


def setting(job: JobResult | Unmeasured) -> Row:
    row = {"job": job.name, "backend": job.backend, "threads": job.threads}
    if not job.parameters:
        return dict.fromkeys(columns.SETTING) | row
    contexts = job.contexts if isinstance(job, JobResult) else []
    weakest = weakest_of([job.parameter_set, *contexts])
    return row | {
        "parameters": job.setting,
        **{name: job.parameters.get(name) for name in _STORED_PARAMETERS},
        "moduli": _moduli(job.parameters),
        "security": job.parameters.get("security") or 0,
        "secure_bits": weakest.secure_bits,
        "insecure": weakest.insecure,
        "security_label": weakest.security_label,
    }


def task(job: JobResult | Unmeasured, case: Case) -> Row:
    events = case.counters() if case.arguments else ()
    return case.model_dump(include=_STORED_TASK) | {
        **_arguments(case.arguments, events),
        "name": _short_name(case),
        "suite": case.suite,
        "at_top": case.level in (None, job.parameters.get("depth")),
        "product_depth": case.depth,
        "is_private": case.is_private,
        "profiled": any(sample.purpose != "time" for sample in case.samples)
        or any(entry.seconds for entry in case.operations),
    }


def results(case: Case, pace: float | None = None) -> Row:
    """`pace` is the drift probe's time to which `steady` is scaled."""
    raw, metered = case.seconds(), case.seconds("energy")
    counted = case.steady_seconds(pace, "counters") if pace else None
    return {
        **_check(case),
        "samples": len(case.valid_samples("time")),
        "visits": case.visits,
        **_interval("seconds", raw),
        "unstable": raw and raw.unstable,
        **_interval("steady", case.steady_seconds(pace) if pace else None),
        "counted": counted and counted.median,
        "counted_samples": len(case.valid_samples("counters")),
        "metered": metered and metered.median,
        "cpu_seconds": case.cpu_seconds(),
        "joules": case.joules(),
        "watts": case.watts(),
        "setup_seconds": sum(case.setup_seconds.values()) or None,
        "has_stacks": bool(case.stacks),
        **{f"{phase}_seconds": seconds for phase, seconds in case.setup_seconds.items()},
        **case.counters(),
    }


def _of_case(job: JobResult | Unmeasured, case: Case, sizes: Row, pace: float | None = None) -> Row:
    keys = {"key_bytes": _key_bytes(job, case, sizes.get("evaluation_key_bytes"))}
    is_judged = isinstance(job, JobResult) and job.settled is not None and case.correct is not False
    settled = {"settled": case.is_settled if is_judged else None}
    return task(job, case) | results(case, pace) | settled | sizes | keys | _counts(case)


def _arguments(arguments: Arguments, events: Container[str] = ()) -> Row:
    return {"arguments": as_text(arguments) or None} | as_columns(arguments, events)


def _sizes(job: JobResult | Unmeasured) -> Row:
    backend = BACKENDS.get(job.backend)
    if not (backend and backend.encrypts and job.parameters):
        return {}
    sizes = backend.costs.sizes(job.parameter_set)
    kinds = ("evaluation_key", "public_key", "ciphertext")
    return {f"{kind}_bytes": getattr(sizes, kind) or None for kind in kinds}


def _key_bytes(job: JobResult | Unmeasured, case: Case, one_key: int | None) -> int | None:
    """As `predict` counts them, or None where the result does not tell."""
    if not (one_key and case.kind == "program" and case.operations):
        return None
    costs, parameters = BACKENDS[job.backend].costs, job.parameter_set
    if costs.runs_in_rounds:
        return 2 * one_key  # the bootstrapping key and the switching key
    for_bootstraps = costs.bootstrap(parameters).keys if parameters.bootstraps else 0
    if made := case.setup_operations.get(KEYGEN):
        keys_in = {"evaluation_key": 1, BOOTSTRAP_KEYS: for_bootstraps}
        return one_key * sum(entry.count * keys_in.get(entry.op, 0) for entry in made)
    if for_bootstraps and case.rotation_keys:
        return None  # it may share some with the bootstrap
    relinearizes = any(declared(e.op).key is Key.RELINEARIZATION for e in case.operations)
    return one_key * (case.rotation_keys + relinearizes + for_bootstraps)


def _counts(case: Case) -> Row:
    counts: Counter[str] = Counter()
    for entry in case.operations:
        counts[columns.COUNT_OF + entry.op] += entry.count
    return dict(counts)


def _check(case: Case) -> Row:
    return case.model_dump(include=_STORED_CHECK) | {"forecast_bytes": case.forecast_peak_bytes}


def _sample(sample: Sample) -> Row:
    totals = sample.model_dump(include=set(columns.COST))
    totals |= {counter.event: counter.value for counter in sample.counters}
    for_one_call = {name: total and total / sample.calls for name, total in totals.items()}
    return sample.model_dump(include=set(columns.SAMPLE)) | for_one_call


def _interval(name: str, estimate: Estimate | None) -> Row:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate or [None] * 3, strict=True))


def _moduli(parameters: dict[str, Any]) -> str | None:
    if "digits" not in parameters:
        return None
    primes = "{first_bits}/{scale_bits} bits, {digits} digits".format_map(parameters)
    budget = parameters.get("level_budget") and f"budget {list(parameters['level_budget'])}"
    return ", ".join(filter(None, (primes, parameters.get("scaling"), budget)))


def _short_name(case: Case) -> str:
    naming = naming_of(case.suite)
    name = case.program if naming.shows_suite else case.program.partition("/")[2]
    if case.kind != "program":
        return with_arguments(name, case.arguments)
    is_batch = case.program in naming.batched and case.size != 1
    if case.size and (not naming.is_application or case.reduced or is_batch):
        name += f" {case.size}"
    traits = {
        as_text(case.arguments): case.arguments,
        case.data_file or "": case.data_file,
        "reduced": case.reduced,
        "all levels": case.keep_levels,
        "synthetic": naming.is_application and case.synthetic_inputs,
    }
    aside = ", ".join(trait for trait, applies in traits.items() if applies)
    return f"{name} ({aside})" if aside else name
