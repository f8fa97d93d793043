"""The command of the machine-learning study."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from fhecast.cli import options as o
from fhecast.cli.output import print_json, print_table
from fhecast.errors import InputError, suggestion
from fhecast.store.disk.paths import Workspace

if TYPE_CHECKING:
    from fhecast.papers.ml.settings import Agenda, Holding, Venue

_SHORTEST_TIMEOUT = 2


def ml(
    data: Annotated[
        Path | None, Option(help="Your own CSV or .xlsx table, of up to 2 million cells and 64 MB.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column to predict, by name or number.")
    ] = None,
    seed: Annotated[int | None, Option(help="Picks the held-out records; 0 by default.")] = None,
    reveal_model: Annotated[
        bool,
        Option(
            "--reveal-model",
            help="Let the server read a model that was trained in the clear on your table.",
        ),
    ] = False,
    experiments: Annotated[
        str | None,
        Option(
            help="Names or patterns, such as means-ckks-clear,logistic-*-encrypted. '*-study' "
            "tries the study's own scale and modulus, which the default leaves out."
        ),
    ] = None,
    steps: Annotated[int | None, Option(help="Of gradient descent; 8 by default.")] = None,
    baseline: Annotated[bool, Option(help="Also infer with a ciphertext for each record.")] = True,
    role: Annotated[
        str | None, Option(metavar="client|server|driver", help="Start this one alone.")
    ] = None,
    shared: Annotated[
        Path | None, Option(help="The folder for the roles' messages; by default a temporary one.")
    ] = None,
    group: Annotated[
        str | None, Option(help="Open a new --shared to this group; by default it is yours alone.")
    ] = None,
    keep_messages: Annotated[
        bool, Option("--keep-messages", help="Leave them in --shared once they are read.")
    ] = False,
    timeout: Annotated[float, Option(help="Seconds without a sign of life from a role.")] = 60,
    repeats: Annotated[int | None, Option(help="Timed rounds; 1 by default.")] = None,
    events: o.Events = None,
    cpus: o.Cpus = None,
    dir: o.Dir = None,
    json: o.Json = False,
    # For the process that starts a client: its findings, as each round ends.
    json_lines: Annotated[bool, Option("--json-lines", hidden=True)] = False,
) -> None:
    """Train and apply classifiers on encrypted records, between a client and a server."""
    from fhecast.messages import tell
    from fhecast.papers.ml import command, intake
    from fhecast.papers.ml.learning.experiments import CLIENT, DRIVER, ROLES, SERVER
    from fhecast.papers.ml.roles import parties, session
    from fhecast.papers.ml.settings import Holding, Venue
    from fhecast.profiler.host import parse_cpus
    from fhecast.profiler.lock import measuring

    if role not in (None, *ROLES):
        raise InputError(f"There is no role '{role}'. {suggestion(str(role), ROLES)}")
    if (role or keep_messages or group) and not shared:
        option = "--role" if role else "--group" if group else "--keep-messages"
        raise InputError(f"{option} needs --shared FOLDER, the same for all three roles.")
    if not timeout >= _SHORTEST_TIMEOUT:
        raise InputError(f"--timeout is {timeout:g}. Give {_SHORTEST_TIMEOUT} seconds or more.")
    data = data and data.expanduser()
    held = _given(
        CLIENT, role, data=data, target=target, seed=seed, reveal_model=reveal_model or None
    )
    ordered = _given(
        DRIVER,
        role,
        experiments=experiments,
        steps=steps,
        repeats=repeats,
        events=events,
        no_baseline=not baseline or None,
    )
    venue = Venue(
        shared=shared and shared.expanduser().absolute(),
        group=group,
        timeout=timeout,
        keep_messages=keep_messages,
        cpus=None if cpus is None else parse_cpus(cpus),
    )
    venue.require_outside("--data", data)
    with Workspace.find(dir).in_use() as workspace:
        if role == CLIENT:
            return _be_client(venue, Holding(**held), json, json_lines)
        if role == SERVER:
            return parties.be_server(venue, tell)
        agenda, dataset = _agenda(ordered), None
        if role == DRIVER:
            rows = command.gather(session.drive_alone(agenda, venue, tell), workspace)
        else:
            dataset = Holding(**held).preview()  # a bad table waits for no lock
            with measuring(tell):
                results = session.drive_all(agenda, venue, Holding(**held), tell)
                rows = command.gather(results, workspace)
    if json:
        print_json([intake.with_intake(row, dataset) for row in rows] if dataset else rows)
    else:
        print_table(command.as_table(rows))
        print("", *command.remarks(rows, dataset), sep="\n")
    raise typer.Exit(any(not row["correct"] and not row["study_settings"] for row in rows))


def _be_client(venue: "Venue", holding: "Holding", as_json: bool, as_lines: bool) -> None:
    from fhecast.messages import tell
    from fhecast.papers.ml import command
    from fhecast.papers.ml.roles import parties
    from fhecast.papers.ml.roles.client import Round

    rounds: list[Round] = []

    def keep(findings: Round) -> None:
        if as_lines:
            print(dumps(findings.fields()), flush=True)
        else:
            rounds.append(findings)

    try:
        parties.be_client(venue, holding, tell, keep)
    finally:
        # No other role has these, so a later failure must not lose them.
        if (rows := command.client_rows(rounds)) and as_json:
            print_json(rows)
        elif rows:
            print_table(command.as_clients_table(rows))
            print("", command.on_guessing(rows), sep="\n")


def _given(owner: str, role: str | None, **options: Any) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    if given and role not in (None, owner):
        option = next(iter(given)).replace("_", "-")
        raise InputError(f"--{option} is for the {owner}, not the {role}. Give it to that role.")
    return given


def _agenda(given: dict[str, Any]) -> "Agenda":
    from fhecast.api.measuring import require_known_events
    from fhecast.papers.ml.settings import make_agenda
    from fhecast.profiler.counters import split_events

    if "events" in given:
        given["events"] = split_events(given["events"])
        require_known_events(given["events"])
    if "experiments" in given:
        given["experiments"] = [name.strip() for name in given["experiments"].split(",")]
    return make_agenda(given | ({"baselines": []} if "no_baseline" in given else {}))
