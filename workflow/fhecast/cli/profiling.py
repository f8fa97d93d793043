"""The command that profiles any executable."""

from typing import Annotated

import typer

from fhecast.cli import options as o
from fhecast.cli.output import print_outcome
from fhecast.store.disk.paths import Workspace


def profile(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND")],
    setup: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="A command that does only the set-up, to subtract."),
    ] = None,
    threads: Annotated[
        str, typer.Option(help="Values of OMP_NUM_THREADS, such as 1,2,4, or all.")
    ] = "1",
    repeats: o.Rounds = None,
    budget: o.Budget = None,
    events: o.Events = None,
    cpus: o.Cpus = None,
    timeout: o.Timeout = None,
    flame_graph: Annotated[bool, typer.Option(help="Record call stacks in one more run.")] = True,
    label: o.Label = None,
    dir: o.Dir = None,
    json: o.Json = False,
) -> None:
    """Time any command, with counters, energy, a flame graph and OpenFHE's operations."""
    from fhecast.api.profiling import profile_command
    from fhecast.messages import tell
    from fhecast.options import SECONDS, at_least_one
    from fhecast.profiler.budget import by_default
    from fhecast.profiler.counters import DEFAULT_EVENTS, split_events
    from fhecast.profiler.host import parse_cpus
    from fhecast.store.storing import checked_label

    sampling = by_default(
        None if repeats is None else at_least_one("--repeats", repeats),
        None if budget is None else SECONDS.check("--budget", budget),
        events=DEFAULT_EVENTS if events is None else split_events(events),
        stacks=(command[0],) * flame_graph,
    )
    pinned = None if cpus is None else parse_cpus(cpus)
    limit = None if timeout is None else SECONDS.check("--timeout", timeout)
    workspace = Workspace.find(dir)
    label = checked_label(label)
    print_outcome(
        profile_command(command, setup, threads, sampling, pinned, limit, workspace, tell, label),
        json,
    )
