"""Finds the stored calibration that suits a forecast."""

import os
from dataclasses import dataclass
from pathlib import Path

from fhecast.errors import InputError, suggestion
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.libraries.registry import BACKENDS
from fhecast.store.calibration import Calibration, calibration_name
from fhecast.store.disk.paths import PUBLISHED_MACHINES, REFERENCE_RUN, Workspace
from fhecast.store.environments.releases import other_release, release_of, require_release_for
from fhecast.store.formats import DamagedFileError

REFERENCE = "reference"


@dataclass(frozen=True)
class Wanted:
    # A run's or a machine's name, a calibration or its file; None is this machine.
    machine: str | Calibration | None
    fingerprint: str  # of this machine
    backend: str
    log_n: int
    threads: int
    operations: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Chosen:
    calibration: Calibration
    notes: list[str]


def stored_calibrations(
    workspace: Workspace, backend: str = DEFAULT_BACKEND
) -> tuple[list[Calibration], list[str]]:
    """Those of the workspace, and a note on each that cannot be read."""
    calibrations, notes = [], []
    for path in sorted(workspace.runs.glob(f"*/{calibration_name(backend)}")):
        try:
            calibrations.append(Calibration.load(path))
        except DamagedFileError as error:
            notes.append(str(error))
    return [calibration for calibration in calibrations if calibration.fits], notes


def choose_calibration(workspace: Workspace, wanted: Wanted) -> Chosen:
    """The one that covers the request best, on the build in use, and of those the newest."""
    chosen = _choose(workspace, wanted)
    if known := chosen.calibration.probed_from:
        chosen.notes.append(
            f"The calibration '{chosen.calibration.run}' is probed: a short measurement scaled the "
            f"fits of {known}, so the interval is wider. `fhecast calibrate` makes a full one."
        )
    if chosen.calibration.disturbed:
        preset = " --preset probe" if known else ""
        chosen.notes.append(
            f"Other work loaded the machine while '{chosen.calibration.run}' was calibrated, so "
            "this time may be far too long. When it is idle, run "
            f"`fhecast calibrate{preset} --name NEW`."
        )
    return chosen


def require_release(calibration: Calibration) -> None:
    """Releases differ too much in speed for one's forecast to stand in for another's."""
    backend = BACKENDS[calibration.backend]
    if (release := other_release(backend.recipe)) and _release(calibration) != release:
        require_release_for(backend)
        raise InputError(
            f"There is no calibration of {backend.library} {release} for this forecast: "
            f"'{calibration.run}' is of another release. "
            f"`fhecast calibrate --preset probe --library-version {release}` makes one."
        )


def notes_on_release(calibration: Calibration, release: str | None) -> list[str]:
    """For a script, which may run on no other release than its own."""
    own, library = _release(calibration), BACKENDS[calibration.backend].library
    if not (release and own) or own == release:
        return []
    return [
        f"The script was rehearsed on {library} {release}, and is priced at the speed of {own}, "
        f"which may be well off. `fhecast calibrate --preset probe --library-version {release}` "
        "calibrates that release, on CKKS."
    ]


def _choose(workspace: Workspace, wanted: Wanted) -> Chosen:
    if isinstance(wanted.machine, Calibration):
        return _given(wanted.machine, wanted.backend)
    stored, notes = stored_calibrations(workspace, wanted.backend)
    if wanted.machine is None:
        candidates = [c for c in stored if c.machine.fingerprint == wanted.fingerprint]
    else:
        candidates = [c for c in stored if wanted.machine in (c.run, c.machine.name)]
    of_release = [c for c in candidates if is_of_release(c)]
    candidates = of_release if of_release or wanted.machine is None else candidates
    if candidates:
        build = _build_in_use(wanted.backend) if wanted.machine is None else None
        best = first = _best(candidates, wanted, build)
        sound = [
            c for c in candidates if not c.disturbed and wanted.operations <= c.by_threads.keys()
        ]
        if first.disturbed and sound:
            best = _best(sound, wanted, build)
            notes.append(
                f"The calibration '{first.run}' was passed over for '{best.run}', since other work "
                f"loaded the machine while it was made. `--machine {first.run}` uses it."
            )
        if not _is_of_build(best, build):
            notes.append(
                f"The calibration '{best.run}' is of another build of the library than the one in "
                "use. `fhecast calibrate --name NEW` makes one of this build."
            )
        return Chosen(best, notes)

    if wanted.machine in published_machines():
        published = published_calibration(wanted.machine)
        if wanted.backend != published.backend:
            raise InputError(
                f"{wanted.machine} was measured on {published.backend} only, not on "
                f"{wanted.backend}. Leave out --machine."
            )
        return Chosen(published, notes)
    shipped = reference_calibration(wanted.backend)
    if wanted.machine is None:
        can_probe = wanted.backend == DEFAULT_BACKEND
        whose = "" if can_probe else f" of {wanted.backend}"
        quicker = ", and `fhecast calibrate --preset probe` a quick one" if can_probe else ""
        notes.append(
            f"This machine has no calibration{whose}, so the forecast is for the shipped reference "
            f"machine, {shipped.machine.name}. `fhecast calibrate` makes one{quicker}."
        )
    elif wanted.machine not in (REFERENCE, shipped.machine.name):
        file = os.path.expanduser(wanted.machine)
        if file.endswith(".json") or os.path.isfile(file):
            if not os.path.exists(file):
                raise InputError(f"There is no calibration file {file}. Check the path.")
            return _given(Calibration.load(Path(file)), wanted.backend)
        names = {n for c in (*stored, shipped) for n in (c.run, c.machine.name)}
        whose = f" of {wanted.backend}" * (wanted.backend != DEFAULT_BACKEND)
        hint = suggestion(wanted.machine, {REFERENCE, *names, *published_machines()})
        raise InputError(
            " ".join([f"There is no calibration '{wanted.machine}'{whose}. {hint}", *notes])
        )
    return Chosen(shipped, notes)


def reference_calibration(backend: str = DEFAULT_BACKEND) -> Calibration:
    path = REFERENCE_RUN / calibration_name(backend)
    if not path.exists():
        raise InputError(
            f"No calibration of {backend} is shipped. Run `fhecast calibrate` with a preset that "
            "has its primitives."
        )
    return Calibration.load(path)


def published_machines() -> list[str]:
    return sorted(path.stem for path in PUBLISHED_MACHINES.glob("*.json"))


def published_calibration(machine: str) -> Calibration:
    """Coefficients that the project fitted on a paper's measurements, and ships."""
    return Calibration.load(PUBLISHED_MACHINES / f"{machine}.json")


def _given(calibration: Calibration, backend: str) -> Chosen:
    if calibration.backend != backend:
        raise InputError(
            f"The calibration '{calibration.run}' is of {calibration.backend}, and the program "
            f"runs on {backend}. Give one of {backend}, or choose the other backend."
        )
    return Chosen(calibration, [])


def _release(calibration: Calibration) -> str:
    return release_of(calibration.library.get("version", ""))


def is_of_release(calibration: Calibration) -> bool:
    """One of an older release serves only those who ask for it, or who bring their own build."""
    recipe = BACKENDS[calibration.backend].recipe
    if not recipe or os.environ.get(recipe.variable):
        return True
    own = _release(calibration)
    is_older = own in recipe.releases and own != recipe.default_release
    return other_release(recipe) == (own if is_older else None)


def _best(candidates: list[Calibration], wanted: Wanted, build: str | None) -> Calibration:
    fitting = _full_or_probed(candidates, wanted, build)
    return max(fitting, key=lambda each: _suitability(each, wanted, build))


def _full_or_probed(
    candidates: list[Calibration], wanted: Wanted, build: str | None
) -> list[Calibration]:
    """A probe stands in only where no full calibration of the build has all the operations."""
    full = [c for c in candidates if not c.probed_from]
    if any(wanted.operations <= c.by_threads.keys() and _is_of_build(c, build) for c in full):
        return full
    return [c for c in candidates if c.probed_from and _is_of_build(c, build)] or candidates


def _build_in_use(backend: str) -> str | None:
    from fhecast.store.environments.conda import Environment

    name = BACKENDS[backend].environment
    try:
        return Environment(name).digest if name else None
    except InputError:  # a forecast needs no working library
        return None


def _is_of_build(calibration: Calibration, build: str | None) -> bool:
    """True where either is unknown."""
    return not build or calibration.library.get("build", build) == build


def _suitability(
    calibration: Calibration, wanted: Wanted, build: str | None
) -> tuple[bool, bool, bool, bool, int, int, str]:
    nearest = min(calibration.thread_counts, key=lambda count: abs(count - wanted.threads))
    fits = [fit for fit in calibration.fits if fit.threads == nearest]
    rings = [log_n for fit in fits for log_n in fit.log_n]
    distance = max(min(rings) - wanted.log_n, wanted.log_n - max(rings), 0)
    return (
        wanted.operations <= calibration.by_threads.keys(),
        nearest == wanted.threads,
        wanted.operations <= {fit.op for fit in fits},
        _is_of_build(calibration, build),
        -abs(nearest - wanted.threads),
        -distance,
        calibration.measured,
    )
