"""What the client and the server have in common: they follow the driver's orders, and report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from fhecast.papers.ml.exchange.mailbox import Mailbox
from fhecast.papers.ml.exchange.presence import present
from fhecast.papers.ml.exchange.shared_folder import make_shared_folder
from fhecast.papers.ml.intake import in_words
from fhecast.papers.ml.learning.experiments import CLIENT, DRIVER, SERVER
from fhecast.papers.ml.roles.client import Round, conduct
from fhecast.papers.ml.roles.phases import BACKEND, RoleWorker
from fhecast.papers.ml.roles.server import END, serve
from fhecast.papers.ml.settings import Holding, Order, Venue
from fhecast.profiler.counters import EventCounter
from fhecast.profiler.host import Host
from fhecast.profiler.perf import Perf
from fhecast.store.environments.conda import Environment

type Tell = Callable[[str], None]


def be_client(venue: Venue, holding: Holding, tell: Tell, keep: Callable[[Round], None]) -> None:
    """`keep` gets each round's findings whole, before the driver gets what may be published."""
    with attending(CLIENT, venue) as mailbox:
        dataset = holding.load()
        tell("\n".join(in_words(dataset)))

        def take_part(order: Order, worker: RoleWorker) -> dict[str, Any]:
            findings, setting = conduct(order, dataset, holding, worker, mailbox)
            keep(findings)
            return findings.publishable().fields() | setting

        _follow_orders(CLIENT, venue, mailbox, take_part, tell)


def be_server(venue: Venue, tell: Tell) -> None:
    with attending(SERVER, venue) as mailbox:

        def take_part(order: Order, worker: RoleWorker) -> dict[str, Any]:
            serve(worker, mailbox)
            return {}

        _follow_orders(SERVER, venue, mailbox, take_part, tell)


@contextmanager
def attending(
    role: str, venue: Venue, watch: Callable[[], None] = lambda: None
) -> Iterator[Mailbox]:
    assert venue.shared
    make_shared_folder(venue.shared, venue.group)
    with present(venue.shared, role) as own:
        yield Mailbox(venue.shared, role, own, venue.timeout, venue.keep_messages, watch)


def _follow_orders(
    role: str,
    venue: Venue,
    mailbox: Mailbox,
    take_part: Callable[[Order, RoleWorker], dict[str, Any]],
    tell: Tell,
) -> None:
    Environment(str(BACKEND.environment)).build(tell)
    tell(f"The {role} waits for the others in {venue.shared}.")
    mailbox.join()
    while (message := mailbox.receive(DRIVER)).kind != END:
        order = Order(**message.fields)
        tell(f"{order.experiment}, round {order.round + 1}")
        counter = _counter(tuple(order.events))
        events = counter.passes[order.round % len(counter.passes)] if counter.passes else []
        # A fresh worker, so that each experiment's memory is its own.
        with RoleWorker(role, events, venue.cpus) as worker:
            findings = take_part(order, worker)
            worker.end_phase()
        report = {
            "cases": [case.model_dump(mode="json") for case in worker.cases],
            "unavailable": counter.unavailable | worker.unavailable,
            "passes": counter.passes,
            "machine": Host().describe().model_dump(mode="json"),
            "cpus": venue.cpus,
        }
        mailbox.send(DRIVER, "report", report | findings)


@cache
def _counter(events: tuple[str, ...]) -> EventCounter:
    return EventCounter(Perf(), events)
