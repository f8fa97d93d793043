"""Chooses among the feasible parameter sets by forecast, and checks the winner if asked."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from fhecast import units
from fhecast.api.predicting import energy_of
from fhecast.errors import InputError
from fhecast.ir.backend import DEFAULT_BACKEND
from fhecast.ir.parameters import SCALING_TECHNIQUES, Request
from fhecast.libraries.openfhe.script_parameters import ScriptParameters
from fhecast.model.admission import Limits
from fhecast.model.forecast import Priced
from fhecast.profiler.host import Host
from fhecast.profiler.sampler import VERY_LONG_SECONDS
from fhecast.store.calibration import Calibration
from fhecast.store.calibrations import Wanted, choose_calibration
from fhecast.store.disk.files import write_output
from fhecast.store.disk.ownership import require_own_output
from fhecast.store.disk.paths import Workspace
from fhecast.tuning.outcome import Tuning, as_code
from fhecast.tuning.search import feasible_sets, library_defaults
from fhecast.tuning.tunables import Tell, Tunable

_HEADER: dict[str, Any] = {"format": "fhecast-parameters", "format_version": 1}
_LONGEST_FILE = 2**16
_SETTINGS = (
    "log_n",
    "depth",
    "slots",
    "scale_bits",
    "first_bits",
    "digits",
    "scaling",
    "level_budget",
)
_PREFIXES = "kmgt"


@dataclass(frozen=True)
class Demands:
    request: Request
    precision_bits: float
    max_memory: int | None
    threads: int | None


@dataclass(frozen=True)
class _Choice:
    parameters: ScriptParameters
    threads: int
    priced: Priced
    joules: float
    size: int


def parse_size(size: int | str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])(i)?)?b?", str(size).strip().lower())
    if not match or float(match[1]) < (1e-9 if match[2] else 1e6):
        raise InputError(
            f"--max-memory is '{size}'. Give a size with its unit, such as 8GB or 500MB."
        )
    power = _PREFIXES.index(match[2]) + 1 if match[2] else 0
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def tune_program(
    tunable: Tunable,
    demands: Demands,
    machine: str | None,
    verify: bool,
    output: str | os.PathLike[str] | None,
    workspace: Workspace,
    tell: Tell,
) -> Tuning:
    path = Path(output).expanduser() if output else None
    if path:
        require_own_output(path, _is_parameters_file, "tune", "--output")
    sets = feasible_sets(tunable, demands.request, demands.precision_bits)
    host, log_n = Host(), min(parameters.log_n for parameters in sets)
    wanted = Wanted(
        machine, host.describe().fingerprint, DEFAULT_BACKEND, log_n, demands.threads or 1
    )
    chosen, limits = choose_calibration(workspace, wanted), Limits.of(host, None)
    calibration = chosen.calibration
    usable = [n for n in calibration.thread_counts if machine or n <= limits.cores]
    counts = [demands.threads] if demands.threads else usable or calibration.thread_counts[:1]

    def choice(parameters: ScriptParameters, threads: int, size: int) -> _Choice:
        priced = tunable.price(calibration, parameters, threads)
        return _Choice(
            parameters, threads, priced, energy_of(calibration, priced, threads).joules or 0, size
        )

    def row(each: _Choice) -> dict[str, Any]:
        return {
            "parameters": each.parameters.summary(),
            "threads": each.threads,
            "seconds": each.priced.seconds,
            "joules": each.joules,
            "peak_bytes": each.size,
            "precision_bits": tunable.precision_bits(each.parameters),
        }

    # The peak is slow to count, so it is counted only for sets that nothing beats without it.
    rough = _undominated([choice(p, counts[-1], tunable.held_bytes(p)) for p in sets])
    peaks = {each.parameters: tunable.peak_bytes(each.parameters) for each in rough}
    front = _undominated([choice(p, threads, peaks[p]) for p in peaks for threads in counts])
    limit = demands.max_memory or (None if machine else limits.memory)
    fitting = [each for each in front if limit is None or each.size <= limit]
    if not fitting:
        raise InputError(
            f"The memory limit cannot be met: the smallest set that is secure and precise enough "
            f"needs {units.size(min(peaks.values()))} (forecast), and the limit is "
            f"{units.size(limit or 0)}. Raise --max-memory, or lower --precision-bits."
        )
    winner, settings, unsound = _first_sound(fitting, tunable, demands.precision_bits)
    front = [each for each in front if each.parameters not in unsound]
    baselines = {"defaults": library_defaults(tunable, demands.request), "own": tunable.own}
    rows = {
        name: row(choice(p, winner.threads, tunable.peak_bytes(p)))
        if isinstance(p, ScriptParameters)
        else None
        for name, p in baselines.items()
    }
    file = _write(settings, path) if path else None
    measured = reached = None
    if verify:
        repeats = 1 if winner.priced.seconds > VERY_LONG_SECONDS else 3
        measured, reached = tunable.verify(
            settings, winner.threads, demands.precision_bits, repeats, workspace, tell
        )
    return Tuning(
        **row(winner),
        **_origin(calibration, winner),
        defaults=rows["defaults"],
        own=rows["own"],
        program=tunable.name,
        seconds_low=winner.priced.low,
        seconds_high=winner.priced.high,
        insecure=winner.parameters.insecure,
        gain=rows["defaults"]["seconds"] / winner.priced.seconds if rows["defaults"] else None,
        alternatives=[row(each) for each in front],
        params=settings,
        params_file=file,
        code=as_code(winner.parameters, winner.threads),
        verified=(reached or 0) >= demands.precision_bits if verify else None,
        verified_precision_bits=reached,
        measurement=measured.to_dict() if measured else None,
        hazards=[],
        notes=chosen.notes + winner.priced.notes + tunable.notes,
    )


def _first_sound(
    choices: list[_Choice], tunable: Tunable, bits: float
) -> tuple[_Choice, dict[str, Any], set[ScriptParameters]]:
    """The search scales one estimate of the error, so its winner is checked in full."""
    reasons: dict[ScriptParameters, InputError] = {}
    for each in choices:
        if each.parameters not in reasons:
            try:
                return each, tunable.sound_settings(_settings(each.parameters), bits), set(reasons)
            except InputError as error:
                reasons[each.parameters] = error
    raise InputError(
        f"No set gives {tunable.name} {bits:g} bits. Lower --precision-bits. With the fastest, "
        f"{reasons[choices[0].parameters]}"
    )


def _origin(calibration: Calibration, choice: _Choice) -> dict[str, Any]:
    _, source, lender = energy_of(calibration, choice.priced, choice.threads)
    return {"machine": calibration.machine.name, "energy_source": source, "energy_machine": lender}


def _undominated(choices: list[_Choice]) -> list[_Choice]:
    """Fastest first: those that no faster one matches in both memory and energy."""
    kept: list[_Choice] = []
    for each in sorted(choices, key=lambda choice: (choice.priced.seconds, choice.size)):
        if not any(other.size <= each.size and other.joules <= each.joules for other in kept):
            kept.append(each)
    return kept


def _settings(parameters: ScriptParameters) -> dict[str, Any]:
    """As `--params` takes them."""
    settings = {name: getattr(parameters, name) for name in _SETTINGS if getattr(parameters, name)}
    if parameters.scaling not in SCALING_TECHNIQUES:
        del settings["scaling"]
    if parameters.level_budget:
        settings["bootstrap"] = True
    return settings | {"security": "none" if parameters.insecure else parameters.security or "none"}


def _is_parameters_file(file: BinaryIO) -> bool:
    content = file.read(_LONGEST_FILE)
    try:
        fields = json.loads(content)
        return fields["format"] == _HEADER["format"] and content == _as_text(fields).encode()
    except (ValueError, TypeError, KeyError):
        return False


def _as_text(settings: dict[str, Any]) -> str:
    return json.dumps(_HEADER | settings, indent=2) + "\n"


def _write(settings: dict[str, Any], path: Path) -> str:
    write_output(path, _as_text(settings), "--output")
    return str(path)
