"""Tunes one program: searches, writes the parameters to a file, and checks them if asked."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ByteSize, TypeAdapter, ValidationError

from fhecast.api.measuring import UNAVAILABLE, UNSTABLE, UNSTEADY, measure_program, measure_recorded
from fhecast.api.outcomes import Measurement
from fhecast.api.tuned import Tuning
from fhecast.compiler.program import Program
from fhecast.errors import InputError
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.source import Source
from fhecast.ir.backend.record import Backend
from fhecast.ir.sharing import sharing
from fhecast.profiler.budget import VERY_LONG_SECONDS
from fhecast.profiler.job import Job, Sampling
from fhecast.store.calibration import Calibration
from fhecast.store.disk.files import write_output
from fhecast.store.disk.ownership import require_own_output
from fhecast.store.disk.paths import Workspace
from fhecast.tuning.recommending import Choice, recommend
from fhecast.tuning.tunable import Demands
from fhecast.tuning.tunables import tunable_of

_HEADER: dict[str, Any] = {"format": "fhecast-parameters", "format_version": 1}
_LONGEST_FILE = 2**16


def parse_size(size: int | str) -> int:
    with suppress(ValidationError):
        # Anything smaller is a number whose unit was forgotten.
        if (count := TypeAdapter(ByteSize).validate_python(size)) >= 1e6:
            return int(count)
    raise InputError(f"--max-memory is '{size}'. Give a size with its unit, such as 8GB or 500MB.")


def tune_program(
    source: Source,
    backend: str | None,
    demands: Demands,
    machine: str | Calibration | None,
    verify: bool,
    output: str | os.PathLike[str] | None,
    workspace: Workspace,
    tell: Callable[[str], None],
) -> Tuning:
    path = Path(output).expanduser() if output else None
    if path:
        require_own_output(path, _is_parameters_file, "tune", "--output")
    with sharing():
        tunable = tunable_of(source, backend, tell)
        found = recommend(tunable, demands, machine, workspace)
    winner, bits = found.winner, demands.precision_bits
    parameters, settings = winner.candidate.parameters, winner.candidate.settings
    baseline, is_exact = found.defaults or found.own, winner.candidate.precision_bits is None
    assert tunable.backend.tuning
    if path:
        write_output(path, _as_text(settings), "--output")
    measured = reached = verified = None
    if verify:
        checked = tunable.with_settings(settings, bits)
        measured, reached = _verify(checked, tunable.backend, winner, workspace, tell)
        verified = measured.correct is not False if is_exact else (reached or 0) >= bits

    if (modulus := settings.get("plain_modulus")) != source.request.plain_modulus:
        found.notes.append(
            f"The plaintext modulus {modulus} was chosen for these inputs, and larger ones may "
            "wrap. Tune again for those."
        )

    def row(each: Choice) -> dict[str, Any]:
        return {
            "parameters": each.candidate.parameters.summary(),
            "threads": each.threads,
            "seconds": each.priced.seconds,
            "joules": each.joules,
            "peak_bytes": each.size,
            "precision_bits": each.candidate.precision_bits,
            "rehearsed": each.candidate.is_rehearsed,
        }

    return Tuning(
        **row(winner),
        program=tunable.name,
        arguments=dict(source.argument_values),
        backend=tunable.backend.name,
        machine=found.machine,
        energy_source=winner.energy.source,
        energy_machine=winner.energy.machine,
        seconds_low=winner.priced.low,
        seconds_high=winner.priced.high,
        insecure=parameters.insecure,
        defaults=row(found.defaults) if found.defaults else None,
        own=row(found.own) if found.own else None,
        gain=baseline.priced.seconds / winner.priced.seconds if baseline else None,
        alternatives=[row(each) for each in found.alternatives],
        params=settings,
        params_file=str(path) if path else None,
        code=tunable.backend.tuning.as_code(parameters, winner.threads),
        verified=verified,
        verified_precision_bits=None if is_exact else reached,
        measurement=measured.to_dict() if measured else None,
        hazards=[],
        notes=list(dict.fromkeys(found.notes + (_notes_of(measured) if measured else []))),
    )


def _verify(
    program: Program | Script,
    backend: Backend,
    choice: Choice,
    workspace: Workspace,
    tell: Callable[[str], None],
) -> tuple[Measurement, float | None]:
    """A real run, and the precision that it reached."""
    threads, once = choice.threads, Sampling(1, passes=())
    if isinstance(program, Program):
        is_very_long = choice.priced.seconds > VERY_LONG_SECONDS
        sampling = once if is_very_long else Sampling(3, passes=(), visits=1)
        job = Job(backend, [program], threads, sampling)
        measured = measure_program(job, workspace, tell)
        return measured, measured.precision_bits
    timed = measure_recorded(
        program, threads, once, None, program.timeout, workspace, tell, may_write=False
    )
    return timed, timed.estimated_precision_bits


def _notes_of(measured: Measurement) -> list[str]:
    """`tune` shows no counters, and takes no repeats."""
    notes = (note for note in measured.notes if note != UNAVAILABLE)
    return [f"{UNSTEADY}." if note == UNSTABLE else note for note in notes]


def _is_parameters_file(file: BinaryIO) -> bool:
    content = file.read(_LONGEST_FILE)
    try:
        fields = json.loads(content)
        return fields["format"] == _HEADER["format"] and content == _as_text(fields).encode()
    except (ValueError, TypeError, KeyError):
        return False


def _as_text(settings: dict[str, Any]) -> str:
    return json.dumps(_HEADER | settings, indent=2) + "\n"
