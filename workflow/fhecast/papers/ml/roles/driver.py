"""The driver: it orders the experiments, and makes a result of each one's two reports."""

import time
from collections.abc import Callable, Generator
from typing import Any

from fhecast.papers.ml.exchange.mailbox import Mailbox
from fhecast.papers.ml.findings import ML, Learning, learning_of
from fhecast.papers.ml.learning.experiments import CLIENT, SERVER
from fhecast.papers.ml.roles.server import END
from fhecast.papers.ml.settings import Agenda
from fhecast.profiler.host import Host
from fhecast.profiler.runner import new_result
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.machine import Machine


def drive(
    agenda: Agenda,
    mailbox: Mailbox,
    tell: Callable[[str], None],
    confided: Callable[[], dict[str, Any]] = dict,
) -> Generator[JobResult]:
    """Each result comes as soon as it is whole, so that a later failure does not lose it.

    `confided` gives the client's whole findings of the round, where one user runs all the roles.
    """
    mailbox.join()
    for place, experiment in enumerate(agenda.experiments):
        tell(f"[{place + 1}/{len(agenda.experiments)}] {experiment}")
        result, started = blank_result(agenda, experiment), time.monotonic()
        for number in range(agenda.repeats):
            for role in (SERVER, CLIENT):
                mailbox.send(role, "order", agenda.order(experiment, number).model_dump())
            client, server = (mailbox.receive(role).fields for role in (CLIENT, SERVER))
            _add_round(result, number, client | confided(), server)
        result.elapsed_seconds = round(time.monotonic() - started, 2)
        _conclude(result, server["passes"][agenda.repeats :], len(server["passes"]))
        yield result
    for role in (SERVER, CLIENT):
        mailbox.send(role, END)


def blank_result(agenda: Agenda, experiment: str) -> JobResult:
    return new_result(agenda.job_name(experiment, Host().describe()), ML, 1, None, Host())


def _add_round(
    result: JobResult, number: int, client: dict[str, Any], server: dict[str, Any]
) -> None:
    # A wrong round stands for them all.
    if result.findings is None or learning_of(result).correct:
        result.findings = Learning(**client["learning"])
    result.machine, result.cpus = Machine(**server["machine"]), server["cpus"]
    if (other := Machine(**client["machine"])).fingerprint != result.machine.fingerprint:
        learning_of(result).client_machine = other
    result.parameters, result.library = client["parameters"], client["library"]
    result.notes = client["notes"]
    result.unavailable |= client["unavailable"] | server["unavailable"]
    known = {case.program: case for case in result.cases}
    for case in (Case(**fields) for fields in client["cases"] + server["cases"]):
        for sample in case.samples:
            sample.round = number
        if case.program in known:
            known[case.program].samples += case.samples
        else:
            result.cases.append(case)


def _conclude(result: JobResult, passes_left: list[list[str]], passes: int) -> None:
    learning = learning_of(result)
    reason = f"Each round counts a few events. `--repeats {passes}` counts them all."
    result.unavailable |= {event: reason for events in passes_left for event in events}
    for case in result.cases:
        case.correct, case.synthetic_inputs = learning.correct, learning.synthetic_inputs
    # The study's own settings are run in order to see them fail.
    if not learning.correct and not learning.study_settings:
        by = "" if learning.score_error is None else f" by up to {learning.score_error:.3g}"
        result.status = "wrong"
        result.failure = (
            f"Wrong answer, so the timing is void: the scores of {learning.experiment} are "
            f"off{by}. Noise can overflow by chance; run it again."
        )
