"""The commands about this machine: doctor and setup."""

from typing import Annotated

import typer

from fhecast.cli import options as o
from fhecast.cli.output import print_json, print_table
from fhecast.libraries.registry import backend_named
from fhecast.store.disk.paths import Workspace


def doctor(dir: o.Dir = None, json: o.Json = False) -> None:
    """Say what this machine can measure, what it cannot, and how to change that."""
    from fhecast.api.doctor import examine
    from fhecast.profiler.host import Host
    from fhecast.profiler.perf import Perf

    findings = list(examine(Workspace.find(dir), Host(), Perf()))
    print_json([finding._asdict() for finding in findings]) if json else print_table(findings)
    if any(finding.status == "broken" for finding in findings):
        raise typer.Exit(1)


_AlsoBuilt = Annotated[list[str] | None, typer.Option(help="Build this backend's environment too.")]


def setup(dir: o.Dir = None, backend: _AlsoBuilt = None) -> None:
    """Build the environments and fetch the data ahead of time, for nodes without a network."""
    from fhecast.errors import RunError
    from fhecast.messages import tell
    from fhecast.profiler.lock import beside_no_measurement
    from fhecast.store import downloads as outside
    from fhecast.store.environments.conda import all_environments

    asked = {backend_named(name).environment for name in backend or ()}
    wanted = [each for each in all_environments() if each.recipe.is_standard or each.name in asked]
    for environment in wanted:
        if not environment.is_built and (obstacle := environment.obstacle):
            raise RunError(obstacle)
    for environment in wanted:
        if environment.own_python:
            print(f"{environment.name}: your own, {environment.own_python}")
            continue
        if not environment.is_built:
            with beside_no_measurement(tell):
                environment.build(tell)
        environment.add_jupyter_kernel(tell)
        print(f"{environment.name}: {environment.prefix}")
    for collection in outside.collections():
        try:
            files = outside.fetch_all(collection, Workspace.find(dir).cache)
            print(f"{collection}: {len(files)} files")
        except outside.UnavailableError as error:
            print(f"{collection}: unavailable, so runs will do without it. {error}")
