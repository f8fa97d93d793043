"""The forecast of one program."""

from dataclasses import replace
from typing import Any

from fhecast import units
from fhecast.api.outcomes import Forecast
from fhecast.compiler.program import Program
from fhecast.errors import InputError
from fhecast.frontends.counts.reading import Counts
from fhecast.frontends.finding import describe, require_timed_work, thread_count
from fhecast.frontends.preparing import Source
from fhecast.ir.backend import BackendSpec
from fhecast.model import energy
from fhecast.model.forecast import ADDITIVE, Priced, price, price_setup
from fhecast.model.memory import Footprint, footprint
from fhecast.papers.cryptoemu.gate_calls import GateCall
from fhecast.papers.cryptoracle import measurements as published
from fhecast.papers.cryptoracle.additive import PublishedCosts
from fhecast.papers.t2.tensors import TensorSource
from fhecast.profiler.host import Host
from fhecast.store.calibration import Calibration
from fhecast.store.calibrations import Wanted, choose_calibration
from fhecast.store.disk.paths import Workspace


def predict_program(
    program: Program,
    source: Source,
    backend: BackendSpec,
    threads: int | None,
    model: str,
    machine: str | None,
    workspace: Workspace,
) -> Forecast:
    if not backend.encrypts:
        raise InputError(f"The {backend.name} backend has no cost model. Use `measure` on it.")
    if isinstance(source, TensorSource | GateCall):
        raise InputError(
            f"{program.name} is the library's own code, and has no forecast. Use `measure`."
        )
    require_timed_work(program)
    counts = source if isinstance(source, Counts) else None
    sweeps = threads is None and counts is not None and counts.sweeps_threads
    threads, parameters = thread_count(threads, source), program.parameters
    operations = frozenset(operation.op for operation in program.tally)
    fingerprint = Host().describe().fingerprint
    wanted = Wanted(machine, fingerprint, backend.name, parameters.log_n, threads, operations)
    chosen = choose_calibration(workspace, wanted)
    calibration = chosen.calibration
    looks_up = model == ADDITIVE and calibration.machine.name in published.MACHINES
    medians = PublishedCosts(calibration, counts, workspace.cache) if looks_up else None

    def priced_at(count: int) -> Priced:
        fitted = price(calibration, program.tally, parameters, count, model)
        return medians.price(program, count, fitted) if medians else fitted

    forecast = _forecast(program, calibration, priced_at(threads), threads, model)
    by_threads = []
    for count in calibration.thread_counts if sweeps else ():
        priced = priced_at(count)
        joules = energy_of(calibration, priced, count).joules
        by_threads.append({"threads": count, "seconds": priced.seconds, "joules": joules})
    notes = memory_notes(forecast.peak_bytes, calibration, machine) + chosen.notes + forecast.notes
    return replace(forecast, notes=notes, by_threads=by_threads)


def memory_notes(
    peak_bytes: int | None, calibration: Calibration, machine: str | None
) -> list[str]:
    """Against the machine that was named, or else this one, with its container's limit."""
    limit = calibration.machine.memory_bytes if machine else Host().usable_memory()
    if not limit or (peak_bytes or 0) <= limit:
        return []
    return [
        f"It does not fit in memory: it needs about {units.size(peak_bytes or 0)} (forecast), and "
        f"{calibration.machine.name if machine else 'this machine'} has {units.size(limit)}."
    ]


def _forecast(
    program: Program,
    calibration: Calibration,
    priced: Priced,
    threads: int,
    model: str,
) -> Forecast:
    notes = list(priced.notes)
    if program.is_thinned:
        notes.append("Its bootstraps are estimated from samples taken all along the program.")
    if program.whole_tally:
        notes.append("Its first bootstraps were scheduled, and the rest are taken to run alike.")
    try:
        setup = price_setup(calibration, program.plan, program.parameters, threads)
    except InputError as error:
        setup = {}
        notes.append(f"Key generation, encryption and decryption are not forecast: {error}")
    memory = footprint(program.parameters, [program.plan])
    if program.plan.listing:  # the emulator keeps every ciphertext, and a long plan is a beginning
        unplanned = program.tally.total() - program.plan.tally.total()
        memory = memory._replace(peak_bytes=memory.peak_bytes + unplanned * memory.ciphertext_bytes)
    memory = memory._replace(output_bytes=program.thinned_output_bytes or memory.output_bytes)
    return Forecast(
        **describe(program),
        **priced_fields(calibration, priced, memory, threads, model),
        breakdown=[
            {
                "operation": item.op,
                "level": item.level,
                "count": item.count,
                "seconds": item.seconds,
            }
            for item in priced.items
        ],
        setup_seconds=setup,
        hazards=list(program.hazards),
        notes=notes,
    )


def priced_fields(
    calibration: Calibration, priced: Priced, memory: Footprint, threads: int, model: str
) -> dict[str, Any]:
    """The fields of a `Forecast` that kernels and scripts share."""
    sizes, used = memory._asdict(), energy_of(calibration, priced, threads)
    return {
        "backend": calibration.backend,
        "threads": threads,
        "machine": calibration.machine.name,
        "seconds": priced.seconds,
        "seconds_low": priced.low,
        "seconds_high": priced.high,
        "joules": used.joules,
        "energy_source": used.source,
        "energy_machine": used.machine,
        "peak_bytes": sizes.pop("peak_bytes"),
        "memory": sizes,
        "model": model,
        "calibration": calibration.run,
        "extrapolated": priced.extrapolated,
        "by_threads": [],
    }


def energy_of(calibration: Calibration, priced: Priced, threads: int) -> energy.Energy:
    if priced.joules is not None:
        return energy.Energy(priced.joules, "measured", calibration.machine.name)
    return energy.modelled(priced.seconds, threads, calibration.machine)
