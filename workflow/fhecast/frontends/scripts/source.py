"""A user's script, and what to change in the parameters that it sets."""

from collections.abc import Callable, Set
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fhecast.errors import InputError
from fhecast.frontends.scripts.binding import Binding, binding_named, binding_of
from fhecast.frontends.scripts.record import ScriptOptions
from fhecast.frontends.source import RecordedSource, Recording
from fhecast.ir.usage import EVALUATION, Usage

if TYPE_CHECKING:
    from fhecast.profiler.job import Sampling
    from fhecast.store.job import JobResult


@dataclass(frozen=True, kw_only=True)
class Script(ScriptOptions, RecordedSource):
    path: Path
    # What its runs have read of standard input, for the next to read again. Copies share it.
    piped: bytearray = field(default_factory=bytearray, compare=False, repr=False)

    noun = "a script"

    @classmethod
    def read(cls, file: Path) -> Self:
        path = file.expanduser().absolute()
        if not path.is_file():
            raise InputError(f"There is no file {file}. Check the path.")
        if path.suffix == ".ipynb":
            raise InputError(
                f"{file} is a notebook. Export it with `jupyter nbconvert --to script`."
            )
        return cls(name=path.name, path=path)

    @cached_property
    def binding(self) -> Binding:
        return binding_named(self.library) if self.library else binding_of(self.path)

    @property
    def summary(self) -> str:
        return ""

    @property
    def backends(self) -> list[str]:
        """It may make contexts of its library's other schemes too."""
        return [self.binding.usual_backend]

    @property
    def inapplicable(self) -> Set[str]:
        """Its code decides these."""
        return {each.name for each in fields(self.request)} - self.binding.overrides

    @property
    def arguments(self) -> list[str]:
        return list(self.args)

    @property
    def overrides(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self.request).items() if value}

    @property
    def environment(self) -> str | None:
        return None if self.python else self.binding.environment

    @property
    def command(self) -> list[str]:
        return [str(self.path), *self.args]

    def chosen_backends(self, name: str | None) -> list[str]:
        if name not in (None, *self.binding.backends.values()):
            raise InputError("A script chooses its own library. Leave out --backend.")
        return self.backends

    def record(self) -> Recording:
        recording = self.binding.rehearse(self)
        if recording.usage.during(EVALUATION):
            return recording

        def timed_on(threads: int) -> Usage:
            """It only makes keys, encrypts or decrypts, so that is its time."""
            usage = recording.usage_on(threads)
            timed = [row._replace(phase=EVALUATION, site=None) for row in usage.rows]
            return replace(usage, rows=[*usage.rows, *timed])

        paced = dict(recording.reference_seconds)
        paced |= {site._replace(phase=EVALUATION): each for site, each in paced.items()}
        return replace(recording, usage=timed_on(1), on_threads=timed_on, reference_seconds=paced)

    def run(
        self,
        threads: int,
        sampling: "Sampling",
        cpus: list[int] | None,
        timeout: float | None,
        tell: Callable[[str], None],
        may_write: bool = True,
    ) -> "JobResult":
        from fhecast.frontends.scripts.running import run_script

        return run_script(self, threads, sampling, cpus, timeout, tell, may_write=may_write)
