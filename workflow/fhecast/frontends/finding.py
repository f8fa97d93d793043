"""From what a user names and sets to a source and a request, and the fields of a program."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from fhecast.compiler.program import Program
from fhecast.errors import InputError
from fhecast.frontends.assembly import source as emulated
from fhecast.frontends.counts import reading as counts
from fhecast.frontends.counts import replay
from fhecast.frontends.counts.reading import Counts
from fhecast.frontends.preparing import Source
from fhecast.frontends.python import finding as python
from fhecast.frontends.python.kernel import Kernel
from fhecast.frontends.t2 import source as t2
from fhecast.ir.parameters import Request
from fhecast.ir.plan import ROUND_TRIP
from fhecast.papers.cryptoemu import gate_calls
from fhecast.papers.t2 import tensors
from fhecast.store.readers.documents import read_document

ProgramReference = Kernel | str | os.PathLike[str]


def built_in() -> dict[str, Source]:
    return {
        **python.built_in(),
        **t2.built_in(),
        **emulated.built_in(),
        **gate_calls.built_in(),
        **tensors.built_in(),
        **replay.table_3(),
    }


def is_file_reference(reference: str) -> bool:
    return python.is_file_reference(reference) or reference.lower().endswith(
        (*counts.SUFFIXES, t2.SUFFIX, *emulated.SUFFIXES)
    )


def find_source(reference: ProgramReference | None, folder: Path = Path()) -> tuple[str, Source]:
    """The name and source of a kernel, a built-in name or a file of any kind."""
    if isinstance(reference, Kernel):
        return reference.name, reference
    if not isinstance(reference, str | os.PathLike):
        raise InputError(
            f"{reference!r:.60} is not a program. Pass a function decorated with @fc.kernel(...), "
            "a built-in name or a file."
        )
    text = os.fspath(reference)
    if python.is_file_reference(text):
        return python.find_in_file(text, folder)
    if text.lower().endswith(t2.SUFFIX):
        program = t2.T2Source.read(folder / Path(text).expanduser())
        return program.file, program
    if text.lower().endswith(emulated.SUFFIXES):
        assembly = emulated.AssemblySource.read(folder / Path(text).expanduser())
        return assembly.file, assembly
    if is_file_reference(text):
        read = counts.read_counts(folder / Path(text).expanduser())
        return read.name, read
    if text not in built_in():
        raise InputError(_why_unknown(text, folder))
    return text, built_in()[text]


def _why_unknown(text: str, folder: Path) -> str:
    kinds = (
        "a kernel (.py), T2 (.t2), assembly (.s) or operation counts (.yaml, .json, .csv, .xlsx)"
    )
    path = folder / Path(text).expanduser()
    if os.path.isdir(path) and not any(name.startswith(text) for name in built_in()):
        return f"{text} is a folder. Name a file in it: {kinds}."
    if os.path.isfile(path):
        remedy = "Export it with `jupyter nbconvert --to script`."
        remedy = remedy if path.suffix == ".ipynb" else "To time an executable, use `profile`."
        return f"fhecast reads no program from a file such as {text}. It takes {kinds}. {remedy}"
    short = {name.split("/")[1]: name for name in reversed(built_in())}
    near = get_close_matches(short.get(text, text), built_in(), n=1)
    remedy = f"Did you mean '{near[0]}'?" if near else "`fhecast list` names the built-in ones."
    return f"'{text}' is neither a built-in program nor a file that holds {kinds}. {remedy}"


def make_request(params: str | os.PathLike[str] | None, **options: Any) -> Request:
    """Options beat the file of parameters, which beats the program's own."""
    from_file = without_header(read_document(Path(params), "parameters")) if params else {}
    try:
        Request(**from_file)
    except InputError as error:
        raise InputError(f"{params}: {error}") from error
    given = {key: _plain(value) for key, value in options.items() if value is not None}
    given["bootstrap"] = given.get("bootstrap") or from_file.get("bootstrap", False)
    return Request(**from_file | given)


def as_settings(inputs: Mapping[str | int, int] | Iterable[str] | None) -> tuple[str, ...] | None:
    """Assembly's inputs as --set takes them, from a mapping or from such texts."""
    if isinstance(inputs, Mapping):
        return tuple(f"{place}={value}" for place, value in inputs.items()) or None
    texts = [inputs] if isinstance(inputs, str) else inputs or ()
    return tuple(part for text in texts for part in str(text).split(",")) or None


def without_header(settings: dict[str, Any]) -> dict[str, Any]:
    if (version := settings.get("format_version", 1)) != 1:
        raise InputError(f"Its format version is {version}, and this one reads 1. Upgrade fhecast.")
    return {key: value for key, value in settings.items() if not key.startswith("format")}


def thread_count(threads: int | None, source: Source) -> int:
    own = source.threads if isinstance(source, Counts) else None
    return (own or 1) if threads is None else at_least_one("--threads", threads)


def describe(program: Program) -> dict[str, Any]:
    """The fields that a forecast and a measurement take from the program alone."""
    operations: Counter[str] = Counter()
    for operation, count in program.tally.items():
        operations[operation.op] += count
    return {
        "program": program.name,
        "size": program.size,
        "reduced": program.reduced,
        "level": program.level,
        "synthetic": program.counts is not None,
        "synthetic_inputs": program.synthetic_inputs,
        "parameters": program.parameters.summary(),
        "insecure": program.parameters.insecure,
        "operations": dict(sorted(operations.items())),
        "degree": program.degree,
        "domain": program.domain,
        "word_bits": program.word_bits,
        "adder": program.adder,
        "round_trips": operations[ROUND_TRIP] if program.plan.listing else None,
        "approximation_error": program.approximation_error,
    }


def require_timed_work(program: Program) -> None:
    if not program.tally and program.domain:
        raise InputError(
            f"{program.name} makes no call to the library in its timed region, so there is "
            "nothing to time. Give it encrypted work, in T2 between tstart() and tstop()."
        )


def at_least_one(option: str, value: int) -> int:
    value = _plain(value)
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise InputError(f"{option} is {value!r}. Give a whole number of 1 or more.")
    return value


def positive(option: str, value: float) -> float:
    value = _plain(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e9:
        raise InputError(f"{option} is {value!r}. Give a number above zero.")
    return value


def _plain(value: Any) -> Any:
    """A loop over np.arange gives numpy's integers."""
    return value.item() if getattr(value, "ndim", None) == 0 else value
