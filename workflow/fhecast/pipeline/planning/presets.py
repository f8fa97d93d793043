"""Reads a preset: which programs to measure at which parameters."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import filter as matching
from itertools import product
from pathlib import Path
from typing import Any

from fhecast.errors import InputError, suggestion
from fhecast.frontends.finding import built_in, find_source, front_end_of
from fhecast.frontends.options import (
    Values,
    checked,
    options_in,
    parameters_schema,
    program_options,
    values_in,
    with_options,
)
from fhecast.frontends.source import Source
from fhecast.ir.backend.defaults import ALL_BACKENDS
from fhecast.libraries.registry import BACKENDS, backend_named
from fhecast.options import PATH, Where
from fhecast.pipeline.planning.arguments import Axis, require_taken, variants_of
from fhecast.pipeline.planning.variants import baselines_of
from fhecast.profiler.host import parse_cpus
from fhecast.profiler.job import Sampling
from fhecast.store.disk.paths import SOURCES, as_run_name
from fhecast.store.environments.releases import other_release
from fhecast.store.readers.documents import read_document

_BUILT_IN = SOURCES / "workflow" / "config"
_SCHEMA = SOURCES / "workflow" / "schemas" / "preset.schema.json"
_SAMPLING_KEYS = ("repeats", "visits", "profile_repeats", "min_seconds", "passes", "events")


@dataclass(frozen=True)
class Entry:
    """A program of a sweep, at one size and with one set of arguments."""

    source: Source
    options: Values  # which beat those of the sweep's point
    is_listed_by_pattern: bool
    is_own_file: bool
    baseline: "Entry | None" = None  # that it is compared with, if it is a variant
    is_baseline: bool = False

    @property
    def reads_data(self) -> bool:
        return any(program_options()[name].kind is PATH for name in self.options)


@dataclass(frozen=True)
class Sweep:
    entries: list[Entry]
    points: list[Values]
    threads: list[int | str]
    levels: list[int | None]  # for primitives; None is the top
    sampling: Sampling
    measure: bool  # or only forecast
    backends: list[str]  # none leaves each program on its usual one
    precision_bits: float | None = None


@dataclass(frozen=True)
class Preset:
    path: Path
    sweeps: list[Sweep]
    cpus: list[int] | None
    timeout: float | None
    max_memory: int | None
    study: dict[str, Any] | None  # the settings under `ml`
    settle_seconds: float | None = None  # for visits after bursts

    @property
    def reads_own_files(self) -> bool:
        entries = (entry for sweep in self.sweeps for entry in sweep.entries)
        has_table = "data" in (self.study or {})
        return has_table or any(entry.reads_data or entry.is_own_file for entry in entries)

    def primitives_only(self) -> "Preset":
        """What calibration needs."""
        sweeps = [
            replace(sweep, entries=[entry for entry in sweep.entries if entry.source.is_primitive])
            for sweep in self.sweeps
        ]
        if not any(sweep.entries for sweep in sweeps):
            raise InputError(f"{self.path} lists no primitives. Add primitives/* to a sweep.")
        return replace(self, sweeps=sweeps, study=None)


def preset_path(reference: str) -> Path:
    names = [path.stem for path in _BUILT_IN.glob("*.yaml")]
    if reference in names:
        return _BUILT_IN / f"{reference}.yaml"
    path = Path(os.path.abspath(os.path.expanduser(reference)))
    if not path.is_file():
        raise InputError(
            f"'{reference}' is neither a preset nor a file. {suggestion(reference, names)}"
        )
    return path


def is_probe(path: Path) -> bool:
    return path == _BUILT_IN / "probe.yaml"


def default_run_name(command: str, preset: str) -> str:
    """A probe, or another release, must not take the place of the usual calibration."""
    path = preset_path(preset)
    is_usual = command == "calibrate" and not is_probe(path)
    name = "calibration" if is_usual else as_run_name(path.stem)
    return f"{name}-{release}" if (release := other_release()) else name


def preset_schema() -> dict[str, Any]:
    """The file's, with the keys that the programs' options add."""
    schema: dict[str, Any] = json.loads(_SCHEMA.read_text())
    sweep, program = schema["$defs"]["sweep"], schema["$defs"]["program"]["then"]
    for option in options_in(Where.AXIS).values():
        sweep["properties"][option.key] = _one_or_many(option.kind.schema)
    sweep["properties"]["parameters"] = _one_or_many(parameters_schema())
    for option in options_in(Where.ENTRY).values():
        program["properties"][option.key] = option.kind.schema
    return schema


def _one_or_many(one: Mapping[str, object]) -> dict[str, object]:
    many = {
        "items": one,
        "minItems": 1,
        "uniqueItems": True,
        "description": "List each value once.",
    }
    return {"if": {"type": "array"}, "then": many, "else": one}


def read_preset(path: Path) -> dict[str, Any]:
    return read_document(path, preset_schema())


def load_preset(path: Path, overrides: dict[str, Any] | None = None) -> Preset:
    """`overrides` are the command line's cpus, events and repeats, which beat the file's."""
    overrides = overrides or {}
    document = read_preset(path) | overrides
    if "sweeps" not in document and "ml" not in document:
        raise InputError(f"{path} has nothing to measure. Give it a list of sweeps, or ml.")
    sweeps = []
    for number, sweep in enumerate(document.get("sweeps", [])):
        try:
            sweeps.append(_sweep(document | sweep | overrides, path.parent))
        except InputError as error:
            raise InputError(f"{path}, in sweeps[{number}]: {error}") from error
    gigabytes = document.get("max_memory_gb")
    cpus = parse_cpus(str(document["cpus"])) if "cpus" in document else None
    # The top's `repeats` is for sweeps, whose rounds are far shorter.
    events = {"events": document["events"]} if "events" in document else {}
    return Preset(
        path=path,
        sweeps=sweeps,
        cpus=cpus,
        timeout=document.get("timeout_seconds"),
        max_memory=int(gigabytes * 1e9) if gigabytes else None,
        study=events | document["ml"] | overrides if "ml" in document else None,
        settle_seconds=document.get("settle_seconds"),
    )


def _sweep(settings: dict[str, Any], folder: Path) -> Sweep:
    excluded = {name for pattern in settings.get("exclude", []) for name in _expand(pattern)}
    swept = settings.get("arguments", ())
    entries = [
        entry
        for each in settings["programs"]
        for entry in _entries(each if isinstance(each, dict) else {"program": each}, swept, folder)
        if entry.source.name not in excluded
    ]
    if not entries:
        raise InputError("exclude leaves no program. Exclude fewer.")
    sources = [entry.source for entry in entries]
    require_taken(swept, sources)
    if "baseline" in settings:
        entries = [
            replace(entries[own], baseline=entries[other], is_baseline=own == other)
            for own, other in enumerate(baselines_of(sources, settings["baseline"], folder))
        ]
    names = {source.name for source in sources}
    for name in settings.get("stacks", []):
        if name not in names:
            raise InputError(
                f"stacks names '{name}', which is not swept. {suggestion(name, names)}"
            )
    axes = {name: _as_list(values) for name, values in values_in(settings, Where.AXIS).items()}
    points = [
        _given(values_in(own, Where.PARAMS) | dict(zip(axes, values, strict=True)), folder)
        for own in _as_list(settings.get("parameters", {}))
        for values in product(*axes.values())
    ]
    sampling: dict[str, Any] = {
        key: tuple(settings[key]) if isinstance(settings[key], list) else settings[key]
        for key in (*_SAMPLING_KEYS, "stacks")
        if key in settings
    }
    sampling["budget"] = settings.get("budget_seconds")
    levels = [
        None if level == "top" else level for level in _as_list(settings.get("levels", "top"))
    ]
    threads = _as_list(settings.get("threads", 1))
    backends = _as_list(settings.get("backends", []))
    if ALL_BACKENDS in backends:
        backends = [name for name, spec in BACKENDS.items() if spec.encrypts]
    measure = settings.get("measure", True)
    names_known = [backend_named(name).name for name in backends]
    bits = settings.get("precision_bits")
    return Sweep(entries, points, threads, levels, Sampling(**sampling), measure, names_known, bits)


def _entries(listed: dict[str, Any], swept: Axis, folder: Path) -> list[Entry]:
    reference, sizes = listed["program"], listed.get("sizes", [])
    is_file = front_end_of(reference) is not None
    references = [reference] if is_file else _expand(reference)
    options = _given(values_in(listed, Where.ENTRY), folder)
    return [
        Entry(with_options(variant, {"size": size}), options, references != [reference], is_file)
        for source in (find_source(each, folder) for each in references)
        for size in (source.paper_sizes if sizes == "paper" else sizes) or [None]
        for variant in variants_of(source, listed.get("arguments", ()), swept)
    ]


def _given(values: Values, folder: Path) -> Values:
    """A path starts from the preset's folder."""
    options = program_options()
    return {
        name: str(folder / Path(value).expanduser()) if options[name].kind is PATH else value
        for name, value in checked(values).items()
    }


def _expand(pattern: str) -> list[str]:
    """The built-in programs that match; `find_source` words the refusal when none does."""
    return matching(built_in(), pattern) or [find_source(pattern).name]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
