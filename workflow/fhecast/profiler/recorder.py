"""Builds the recorder for a build of its library, and runs programs under it."""

import hashlib
import json
import math
import os
import platform
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from fhecast.errors import InputError, RunError, suggestion
from fhecast.ir.backend.record import Backend
from fhecast.ir.backend.recorder import HookNames, RecorderRecipe
from fhecast.ir.recording import Recording, Unrecordable
from fhecast.ir.work_kinds import KINDS
from fhecast.libraries.registry import BACKENDS
from fhecast.messages import tell as tell_user
from fhecast.store.disk.files import locked_in_turn, write_atomically
from fhecast.store.disk.scratch import scratch_folder
from fhecast.store.environments.conda import Environment, environments_folder
from fhecast.store.environments.locking import COMPILER
from fhecast.store.environments.packages import short_digest

__all__ = ["Recorder", "Session", "Slowing", "Unrecordable", "recipe", "recorded_backend"]

type Tell = Callable[[str], None]

_PREFIX = "_FHECAST_RECORDER_"
_LIBRARY, _GAUGE = "libfhecast_recorder.so", "libfhecast_gauge.so"
# It imports nothing from the folder that it is started in.
_LIST_MAPS = (
    "import sys; sys.path = list(filter(None, sys.path)); import {}; "
    "print(open('/proc/self/maps').read())"
)
_HOOKS = "hooks.json"  # written last


def recorded_backend() -> Backend:
    """The first of the library that has a recorder."""
    return next(each for each in BACKENDS.values() if each.recorder)


def recipe() -> RecorderRecipe:
    found: RecorderRecipe = import_module(str(recorded_backend().recorder)).RECIPE
    return found


class Slowing(NamedTuple):
    """Of an operation's calls, or only those whose first operand has that ring size or limbs."""

    op: str
    factor: float
    ring: int = 0
    limbs: int = 0


@dataclass(frozen=True)
class Recorder:
    libraries: tuple[Path, ...]  # the shared objects that it observes
    folder: Path

    @classmethod
    def for_libraries(cls, libraries: Sequence[Path], tell: Tell = tell_user) -> "Recorder":
        """They are as `recipe().libraries_among` gives them."""
        if (platform.machine(), platform.libc_ver()[0]) != ("x86_64", "glibc"):
            raise Unrecordable("The recorder works only on x86-64 Linux with glibc.")
        try:
            recorder = cls(
                tuple(libraries), environments_folder() / "recorders" / _identity(libraries)
            )
            if not (recorder.folder / _HOOKS).exists():
                recorder._build(tell)
        except OSError as error:
            cause = f"{error.strerror} ({Path(error.filename or '').name})"
            raise Unrecordable(f"The recorder cannot be built: {cause}.") from error
        return recorder

    @classmethod
    def for_program(
        cls, program: Path | str, variables: Mapping[str, str] = os.environ, tell: Tell = tell_user
    ) -> "Recorder":
        """The program is an executable, or a Python that can import the library."""
        program = Path(program).absolute()
        if libraries := recipe().libraries_among([program, *_loaded_by(program, variables)]):
            return cls.for_libraries(libraries, tell)
        raise Unrecordable(f"{program.name} loads no {recorded_backend().library}.")

    @classmethod
    def for_environment(cls, environment: Environment, tell: Tell = tell_user) -> "Recorder":
        """One of ours never changes, so its Python is asked only once what it loads."""
        environment.build(tell)
        prefix = environment.prefix.resolve()
        known = environments_folder() / "recorders" / f"{environment.prefix.name}.json"
        if known.exists():
            return cls.for_libraries(
                [prefix / each for each in json.loads(known.read_bytes())], tell
            )
        recorder = cls.for_program(environment.python, os.environ | environment.variables(), tell)
        with suppress(OSError):  # the environments may be another user's
            names = [os.path.relpath(each, prefix) for each in recorder.libraries]
            write_atomically(known, json.dumps(names))
        return recorder

    @staticmethod
    def tool(name: str, tell: Tell = tell_user) -> Path:
        """gcc, or one of binutils."""
        environment = Environment(COMPILER)
        try:
            environment.build(tell)
        except RunError as error:
            raise Unrecordable(f"The recorder needs a compiler. {error}") from error
        return environment.prefix / "bin" / f"x86_64-conda-linux-gnu-{name}"

    @contextmanager
    def session(
        self,
        *,
        timed: bool = False,
        slow: tuple[str, float] | None = None,
        slow_calls: Sequence[Slowing] = (),
        ordered: bool = False,
        expand: bool = False,
        gauged: bool = False,
    ) -> Iterator["Session"]:
        """`slow` is a kind of work, and how many times as long it is to take.

        `ordered` keeps a row for each call, and `expand` gives rows to the steps of routines.
        `gauged` lets the program weigh its live limbs.
        """
        kind, factor = slow or (KINDS[0], 1)
        if kind not in KINDS:
            raise InputError(f"There is no kind of work '{kind}'. {suggestion(kind, KINDS)}")
        hooks = json.loads((self.folder / _HOOKS).read_bytes())
        with scratch_folder() as scratch:
            if re.search(r"[\s:]", str(scratch)):
                raise Unrecordable(
                    "LD_PRELOAD takes no space or colon, and the temporary folder's path has one. "
                    "Set TMPDIR to another."
                )
            for name in (_LIBRARY, _GAUGE) if gauged else (_LIBRARY,):
                (scratch / name).symlink_to(self.folder / name)
            (scratch / "journals").mkdir()
            settings = {
                "FOLDER": scratch / "journals",
                "LIBRARIES": "\n".join(map(str, self.libraries)),
                "TIMED": int(timed),
                "ORDERED": int(ordered),
                "EXPAND": int(expand),
                "SLOWED": KINDS.index(kind) if slow else -1,
                "MILLIONTHS": _millionths(factor),
                "CALLS": " ".join(each for call in slow_calls for each in _hooked(call, hooks)),
            }
            yield Session(scratch, {_PREFIX + k: str(v) for k, v in settings.items()}, hooks, timed)

    def _build(self, tell: Tell) -> None:
        def run_tool(name: str, *arguments: str | Path) -> str:
            command = [self.tool(name, tell), *arguments]
            # The user's CPATH, LIBRARY_PATH and the like are not meant for this compiler.
            variables = {"PATH": os.defpath, "LC_ALL": "C", "TMPDIR": str(self.folder)}
            done = subprocess.run(
                command, env=variables, capture_output=True, errors="replace", check=False
            )
            if done.returncode:
                cause = done.stderr.strip()[-600:]
                raise Unrecordable(f"The recorder cannot be built, since {name} failed: {cause}")
            return done.stdout

        with locked_in_turn(self.folder.with_suffix(".lock"), "the recorder to be built", tell):
            if (self.folder / _HOOKS).exists():
                return
            listing = recipe().listing_for(self.libraries, run_tool)
            tell(f"Compiling the recorder for this build of {recorded_backend().library} (once).")
            write_atomically(self.folder / "build.inc", listing.include)
            options, gauge = recipe().compiler_options, recipe().gauge
            own = [file for file in recipe().files if file.suffix == ".c" and file != gauge]
            for name, sources in {_LIBRARY: own, _GAUGE: [gauge]}.items():
                output = ("-I", self.folder, "-o", self.folder / name)
                run_tool("gcc", *options, *output, *sources, *recipe().linker_options)
            write_atomically(self.folder / _HOOKS, json.dumps(listing.hooks))


@dataclass(frozen=True)
class Session:
    scratch: Path
    settings: Mapping[str, str]
    hooks: HookNames
    is_timed: bool

    def variables(self, base: Mapping[str, str] = os.environ) -> dict[str, str]:
        """`base`, with what puts a process and its children under the recorder."""

        def joined(name: str, value: str) -> dict[str, str]:
            return {name: ":".join(filter(None, (base.get(name), value)))}

        return (
            {**base, **self.settings}
            | joined("LD_PRELOAD", ":".join(map(str, sorted(self.scratch.glob("*.so")))))
            # AddressSanitizer would refuse to start after a preloaded library.
            | joined("ASAN_OPTIONS", "verify_asan_link_order=0")
        )

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Whatever this process starts meanwhile is recorded, such as its workers."""
        changed = {k: v for k, v in self.variables().items() if os.environ.get(k) != v}
        before = {name: os.environ[name] for name in changed if name in os.environ}
        os.environ.update(changed)
        try:
            yield
        finally:
            for name in changed:
                del os.environ[name]
            os.environ.update(before)

    def read(self, process: int | None = None) -> Recording:
        """The operations that have ended so far, in that process or in all."""
        journals = sorted((self.scratch / "journals").glob(f"{process:010}-*" if process else "*"))
        rows = (recipe().read_journal(path, self.hooks, self.is_timed) for path in journals)
        return Recording(tuple(row for each in rows for row in each))


def _millionths(factor: float) -> int:
    if not 1 <= factor < math.inf:
        raise InputError(f"Work can only be slowed: give a factor of 1 or more, not {factor}.")
    return round((factor - 1) * 1e6)


def _hooked(slowing: Slowing, hooks: HookNames) -> list[str]:
    ops = {number: name for number, (role, name) in enumerate(hooks) if role != "WORK" and name}
    if slowing.op not in (known := sorted(set(ops.values()))):
        raise InputError(f"There is no operation '{slowing.op}'. {suggestion(slowing.op, known)}")
    rule = f"{_millionths(slowing.factor)} {slowing.ring} {slowing.limbs}"
    return [f"{number} {rule}" for number, op in ops.items() if op == slowing.op]


def _loaded_by(program: Path, variables: Mapping[str, str]) -> list[Path]:
    command: list[str | Path] = ["ldd", program]
    pattern = r"^\t(?:.* => )?(.*) \(0x\w+\)$"
    if re.fullmatch(r"python[\d.]*", program.name):
        module = Environment(str(recorded_backend().environment)).recipe.module
        command = [program, "-c", _LIST_MAPS.format(module)]
        pattern = r" (/.*\.so.*)$"
    try:
        done = subprocess.run(
            command,
            env={**variables, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise Unrecordable(f"{Path(command[0]).name} cannot be run: {error.strerror}.") from error
    if done.returncode and command[0] == program:
        cause = os.fsdecode(done.stderr).strip().rpartition("\n")[2]
        raise Unrecordable(f"{program.name} cannot import the library: {cause}")
    return [Path(each) for each in re.findall(pattern, os.fsdecode(done.stdout), re.MULTILINE)]


def _identity(libraries: Sequence[Path]) -> str:
    """Of the contents, so that a library that is rebuilt in place gets a new recorder."""
    digests = []
    for path in (*libraries, *recipe().files):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    options = recipe().compiler_options, recipe().linker_options
    return short_digest((digests, options, Environment(COMPILER).identity))
