"""Samples the library's C++ call stacks with `perf record`."""

import re
from collections import Counter

from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.perf import Perf, PerfError, gated_sample
from fhecast.profiler.worker import Region, Worker

INTERPRETER = "Python"
MIN_SECONDS = 1.0
UNNAMED = (
    "perf named no function of the library. It cannot read a path with letters beyond ASCII; if "
    "the library's environment has one, point FHECAST_ENVS at another folder."
)

_OPENMP, _UNKNOWN = "OpenMP runtime", "unnamed code"
_SAMPLES_WANTED = 500
_FRAME = re.compile(r"\s+[0-9a-f]+ (?P<symbol>.*) \((?P<file>[^()]*(?:\([^()]*\)[^()]*)*)\)")
_FILES = sorted({backend.stack_files for backend in BACKENDS.values() if backend.stack_files})
_LIBRARY_FILE = re.compile(f"/({'|'.join(_FILES)})[^/]*$")


def record(
    perf: Perf, worker: Worker, region: Region, cpu_seconds: float, whole: bool = False
) -> dict[str, int]:
    """Folded stacks of a region that takes about `cpu_seconds`: the library's part, or `whole`."""
    data = worker.scratch / "stacks.data"
    # Each sample copies 8 kB of stack: the wheel is built without frame pointers.
    rate = max(1, round(_SAMPLES_WANTED / max(cpu_seconds, MIN_SECONDS)))
    sampling = ["-e", "cpu-clock:u", "-F", str(rate), "--call-graph", "dwarf"]
    # An ordinary user is refused the kernel's part of a stack, even of an event that has none.
    sampling.append("--user-callchains")
    output = ("--no-buildid", "--no-buildid-cache", "--no-bpf-event", "-o", str(data))
    with perf.attached(worker, "record", *sampling, *output, "-p", worker.targets):
        gated_sample(worker, region.lasting(MIN_SECONDS))
    script = perf.run("script", "-i", str(data), "--no-inline", "-F", "tid,ip,sym,dso")
    data.unlink()
    if not (stacks := fold(script.stdout, whole)):
        raise PerfError("perf recorded no stacks.")
    if set(stacks) == {INTERPRETER}:
        raise PerfError(UNNAMED)
    return stacks


def fold(script: str, whole: bool = False) -> dict[str, int]:
    """Counts `perf script`'s samples by stack, from the library's first frame unless `whole`."""
    stacks: Counter[str] = Counter()
    for sample in script.strip().split("\n\n"):
        lines = reversed(sample.splitlines()[1:])
        frames = [match for line in lines if (match := _FRAME.fullmatch(line))]
        if not frames:
            continue
        inside = (i for i, frame in enumerate(frames) if _LIBRARY_FILE.search(frame["file"]))
        names: list[str] = []
        for frame in frames[0 if whole else next(inside, len(frames)) :]:
            name = _short_name(frame["symbol"], frame["file"])
            # The runtime's frames matter only where it waits; elsewhere they double the height.
            if name == _OPENMP and frame is not frames[-1]:
                continue
            if name and name not in names[-1:]:
                names.append(name)
        stacks[";".join(names) or (_UNKNOWN if whole else INTERPRETER)] += 1
    return dict(stacks)


def _short_name(symbol: str, file: str) -> str | None:
    """Class::method without templates or namespace. Unnamed frames are left out."""
    if symbol == "[unknown]":
        return _OPENMP if "libgomp" in file else None
    if symbol.startswith(("GOMP_", "gomp_")):
        return _OPENMP
    if "pybind11" in symbol:
        return None
    name = re.sub(r"operator[<>]+", "operator", symbol)
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return "::".join(name.replace("lbcrypto::", "").replace(";", ",").split("::")[-2:])
