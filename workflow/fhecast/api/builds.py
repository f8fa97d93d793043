"""Several builds of a library, measured in alternation."""

from collections.abc import Sequence

from fhecast.api.data import PathLike
from fhecast.api.keywords import for_python
from fhecast.errors import InputError
from fhecast.model.run_data import MeasuredRun, RunData
from fhecast.options import PATH, TEXT
from fhecast.pipeline.builds import PRESET, run_builds
from fhecast.store.disk.paths import Workspace
from fhecast.store.runs import Run


@for_python
def measure_builds(
    builds: Sequence[PathLike],
    preset: PathLike = PRESET,
    *,
    backend: str | None = None,
    name: str | None = None,
    repeats: int | None = None,
    cpus: str | None = None,
    dir: PathLike | None = None,
) -> list[RunData]:
    """A new run of the preset for each build, with their samples taken in alternation.

    A build is a release, such as "1.5.1", or the path of a Python that has the library.
    """
    if not isinstance(builds, list | tuple):
        raise InputError(f"builds is {builds!r:.60}. Give a list of releases or paths of Pythons.")
    for keyword, text in {"backend": backend, "name": name, "cpus": cpus}.items():
        if text is not None:
            TEXT.check(keyword, text)
    folders = run_builds(
        [PATH.check("a build", build) for build in builds],
        Workspace.find(dir),
        PATH.check("preset", preset),
        backend=backend,
        name=name,
        repeats=repeats,
        cpus=cpus,
    )
    return [MeasuredRun(Run.load(folder)) for folder in folders]
