"""The forecast of one program."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from fhecast.api import lines
from fhecast.api.describing import describe, describe_calls, require_timed_work
from fhecast.api.forecast_work import ForecastWork
from fhecast.api.outcomes import Forecast, ScriptForecast
from fhecast.compiler.program import Basis, Target
from fhecast.errors import InputError
from fhecast.frontends.counts.replay import CountsSource
from fhecast.frontends.source import RecordedSource, Source
from fhecast.ir.backend.record import Backend
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION, KEYGEN, SETUP_PHASES, Site, Usage
from fhecast.model import energy
from fhecast.model.footprint import footprint, why_too_large
from fhecast.model.observed import in_primitives
from fhecast.model.paced import with_paced
from fhecast.model.pricing import ADDITIVE, Item, Priced, price
from fhecast.model.tabulating import usage_of_program
from fhecast.model.transfer import transfer_of
from fhecast.papers.cryptoracle import measurements as published
from fhecast.papers.cryptoracle.additive import PublishedCosts
from fhecast.profiler.host import Host
from fhecast.store.calibration import Calibration
from fhecast.store.calibrations import Wanted, choose_calibration, notes_on_release, require_release
from fhecast.store.disk.paths import Workspace
from fhecast.store.readings import Call

if TYPE_CHECKING:
    from fhecast.api.tracing import Tracing


def predict_source(
    source: Source,
    backend: Backend,
    threads: int | None,
    model: str,
    machine: str | Calibration | None,
    workspace: Workspace,
    speedup: Mapping[str, float] | None = None,
    tracing: "Tracing | None" = None,
) -> Forecast:
    if isinstance(source, RecordedSource):
        threads = source.threads_for(threads)
        return _of_recording(source, threads, model, machine, workspace, speedup)
    return _of_plan(source, backend, threads, model, machine, workspace, speedup, tracing)


def _of_plan(
    source: Source,
    backend: Backend,
    threads: int | None,
    model: str,
    machine: str | Calibration | None,
    workspace: Workspace,
    speedup: Mapping[str, float] | None,
    tracing: "Tracing | None",
) -> Forecast:
    target = Target(backend, source.threads_for(threads), to_run=False)
    program = source.prepare(target)
    if not backend.encrypts:
        raise InputError(f"The {backend.name} backend has no cost model. Use `measure` on it.")
    if not source.has_forecast:
        raise InputError(
            f"{program.name} is the library's own code, and has no forecast. Use `measure`."
        )
    require_timed_work(program)
    program = tracing.whole(source, target, program) if tracing else program
    counts = source.counts if isinstance(source, CountsSource) else None
    sweeps = threads is None and counts is not None and counts.sweeps_threads
    threads, usage = source.threads_for(threads), usage_of_program(backend.name, program)
    forecaster = _Forecaster(usage, threads, model, machine, workspace, speedup)
    calibration = forecaster.calibrations[backend.name]
    looks_up = model == ADDITIVE and calibration.machine.name in published.MACHINES
    medians = PublishedCosts(calibration, counts, workspace.cache) if looks_up else None

    def priced_at(count: int) -> Priced:
        fitted = price([calibration], usage, count, model)
        return medians.price(usage, count, fitted) if medians else fitted

    priced, by_threads = priced_at(threads), []
    for count in calibration.thread_counts if sweeps else ():
        each = forecaster.work.changed(priced_at(count))
        joules = None if speedup else energy.forecast(calibration, each, count).joules
        by_threads.append({"threads": count, "seconds": each.seconds, "joules": joules})
    notes = []
    if program.basis is Basis.SAMPLES:
        notes.append("Its bootstraps are estimated from samples taken all along the program.")
    if program.basis in (Basis.BEGINNING, Basis.SAMPLES):
        notes.append("Its first bootstraps were scheduled, and the rest are taken to run alike.")
    setup, why_not = forecaster.setup()
    fields = forecaster.fields(backend.name, priced, notes + why_not)
    items = forecaster.work.changed(priced).items
    # A published median has no row, and prices its operation at every level.
    spent = (lines.Spent(i.row.operation if i.row else i.op, i.count, i.seconds) for i in items)
    forecast = Forecast(
        **describe(program),
        **lines.of_plan(source, program, spent),
        **fields,
        transfer_bytes=transfer_of(backend, program, fields["memory"]["evaluation_keys"])._asdict(),
        breakdown=[
            {"operation": i.op, "level": i.level, "count": i.count, "seconds": i.seconds}
            for i in items
        ],
        setup_seconds={phase: each.seconds for phase, each in setup.items()},
        by_threads=by_threads,
        hazards=list(program.hazards),
    )
    if tracing:
        tracing.write(program, forecast, forecaster.work.by_item(priced))
    return forecast


def _of_recording(
    source: RecordedSource,
    threads: int,
    model: str,
    machine: str | Calibration | None,
    workspace: Workspace,
    speedup: Mapping[str, float] | None,
) -> ScriptForecast:
    from fhecast.api.advice import record_timed, tried_advice  # to keep other programs quick

    recording, rehearsal_seconds = record_timed(source)
    forecaster = _Forecaster(
        recording.usage_on(threads), threads, model, machine, workspace, speedup, recording.release
    )
    usage = forecaster.usage
    calibrations, paced = forecaster.calibrations.values(), recording.reference_seconds
    priced = with_paced(price(calibrations, usage, threads, model), paced, calibrations, EVALUATION)
    setup, why_not = forecaster.setup()
    setup = {phase: with_paced(each, paced, calibrations, phase) for phase, each in setup.items()}
    phases = forecaster.work.changed(priced), *setup.values()
    calls = _by_site(usage, (item for each in phases for item in each.items))
    contexts = [keys.context for keys in usage.memory.keys]
    busiest = contexts[Call.busiest_context(calls)]

    def seconds_of(other: Usage) -> float:
        tried = price(calibrations, in_primitives(other, forecaster.calibrations), threads, model)
        return with_paced(tried, paced, calibrations, EVALUATION).seconds

    run_seconds = priced.seconds + sum(each.seconds for each in setup.values())
    advice = tried_advice(recording, rehearsal_seconds, run_seconds, seconds_of)
    return ScriptForecast(
        **describe_calls(source.name, calls, [each.parameters.summary() for each in contexts]),
        **forecaster.fields(busiest.backend, priced, recording.notes + advice + why_not),
        by_threads=[],
        hazards=recording.hazards,
        unpriced=recording.unpriced,
        transfer_bytes=recording.transfer._asdict() if recording.transfer else None,
        precision_bits=recording.precision_bits,
    )


class _Forecaster:
    """The calibrations that suit a usage table, and what follows from both whatever its source."""

    def __init__(
        self,
        usage: Usage,
        threads: int,
        model: str,
        machine: str | Calibration | None,
        workspace: Workspace,
        speedup: Mapping[str, float] | None,
        release: str | None = None,
    ) -> None:
        self.usage, self._threads, self._model, self._machine = usage, threads, model, machine
        backends = dict.fromkeys(keys.context.backend for keys in usage.memory.keys)
        self._chosen = {
            name: choose_calibration(workspace, self._wanted(name)) for name in backends
        }
        self.calibrations = {name: chosen.calibration for name, chosen in self._chosen.items()}
        for chosen in self._chosen.values():
            chosen.notes.extend(notes_on_release(chosen.calibration, release))
            if not release:
                require_release(chosen.calibration)
        self.usage = usage = in_primitives(usage, self.calibrations)
        self.work, self._is_what_if = ForecastWork(usage, self.calibrations, speedup), bool(speedup)

    def setup(self) -> tuple[dict[str, Priced], list[str]]:
        """The phases outside the program's time, or why they have no price."""
        calibrations = self.calibrations.values()
        has_client = self.usage.during(ENCRYPT) or self.usage.during(DECRYPT)
        try:
            return {
                phase: price(calibrations, self.usage, self._threads, phase=phase)
                for phase in (SETUP_PHASES if has_client else [KEYGEN])
            }, []
        except InputError as error:
            return {}, [f"Key generation, encryption and decryption are not forecast: {error}"]

    def fields(self, backend: str, priced: Priced, notes: list[str]) -> dict[str, Any]:
        """Of any `Forecast`. `backend` has the most time, and `priced` is no what-if."""
        of_work, priced = self.work.fields(priced), self.work.changed(priced)
        notes = [*notes, *self.work.notes()]
        calibration, sizes = self.calibrations[backend], footprint(self.usage)._asdict()
        peak_bytes = sizes.pop("peak_bytes")
        used = energy.forecast(calibration, priced, self._threads)
        used = energy.UNAVAILABLE if self._is_what_if else used
        choices = dict.fromkeys(note for each in self._chosen.values() for note in each.notes)
        return {
            "backend": backend,
            "threads": self._threads,
            "machine": calibration.machine.name,
            "seconds": priced.seconds,
            "seconds_low": priced.low,
            "seconds_high": priced.high,
            "joules": used.joules,
            "energy_source": used.source,
            "energy_machine": used.machine,
            "peak_bytes": peak_bytes,
            "memory": sizes,
            **of_work,
            "model": self._model,
            "calibration": calibration.run,
            "probed": any(each.probed_from for each in self.calibrations.values()),
            "extrapolated": priced.extrapolated,
            "notes": [*self._too_large(peak_bytes, calibration), *choices, *priced.notes, *notes],
        }

    def _wanted(self, backend: str) -> Wanted:
        contexts = (keys.context for keys in self.usage.memory.keys)
        log_n = max(each.parameters.log_n for each in contexts if each.backend == backend)
        rows = self.usage.during(EVALUATION)
        operations = frozenset(r.operation.op for r in rows if r.context.backend == backend)
        fingerprint = Host().describe().fingerprint
        return Wanted(self._machine, fingerprint, backend, log_n, self._threads, operations)

    def _too_large(self, peak_bytes: int, calibration: Calibration) -> list[str]:
        """For the machine that was named, or else for this one, with its container's limit."""
        machine = calibration.machine
        if self._machine:
            return why_too_large(peak_bytes, machine.memory_bytes, machine.name)
        return why_too_large(peak_bytes, Host().usable_memory(), "this machine")


def _by_site(usage: Usage, items: Iterable[Item]) -> list[Call]:
    seconds: dict[Site | None, float] = defaultdict(float)
    for item in items:
        seconds[item.site] += item.seconds
    return [
        Call.of(site._asdict() | {"count": site.calls}, max(0, seconds[site]))
        for site in usage.sites
    ]
