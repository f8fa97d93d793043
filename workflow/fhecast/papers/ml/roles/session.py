"""Runs the driver, alone or with a client and a server that it starts."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from fhecast.errors import InputError
from fhecast.papers.ml.exchange.mailbox import PeerError, is_about_a_role
from fhecast.papers.ml.learning.experiments import CLIENT, DRIVER, SERVER
from fhecast.papers.ml.roles.driver import drive
from fhecast.papers.ml.roles.parties import attending
from fhecast.papers.ml.roles.phases import BACKEND
from fhecast.papers.ml.settings import Agenda, Holding, Venue
from fhecast.profiler.lock import measuring
from fhecast.signals import stop_with_parent
from fhecast.store.disk.paths import Workspace
from fhecast.store.disk.scratch import scratch_folder
from fhecast.store.environments.conda import Environment
from fhecast.store.job import JobResult

_SECONDS_TO_LEAVE = 3


def drive_alone(agenda: Agenda, venue: Venue, tell: Callable[[str], None]) -> Generator[JobResult]:
    with attending(DRIVER, venue) as mailbox, measuring(tell):
        tell(f"The driver waits for the others in {venue.shared}.")
        yield from drive(agenda, mailbox, tell)


def drive_all(
    agenda: Agenda, venue: Venue, holding: Holding, tell: Callable[[str], None]
) -> Generator[JobResult]:
    """The caller holds the host's lock."""
    Environment(str(BACKEND.environment)).build(tell)
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        venue = venue.model_copy(update={"shared": venue.shared or scratch / "shared"})
        peers: list[_Peer] = []

        def watch() -> None:
            for peer in peers:
                peer.require_sound()

        try:
            with attending(DRIVER, venue, watch) as mailbox:
                for role, own in ((CLIENT, _client_options(holding)), (SERVER, {})):
                    peers.append(_Peer(role, venue, own, scratch, stack))
                yield from drive(agenda, mailbox, tell, peers[0].last_answer)
        except PeerError:
            # A peer's own output may say more than it shared.
            for peer in peers:
                peer.end()
            for peer in peers:
                peer.require_blameless()
            raise
        finally:
            for peer in peers:
                peer.end()


def _client_options(holding: Holding) -> dict[str, object]:
    return holding.model_dump() | {"json_lines": True}


class _Peer:
    """A role, started as a user would start it."""

    def __init__(
        self, role: str, venue: Venue, own: dict[str, object], scratch: Path, stack: ExitStack
    ) -> None:
        self._role = role
        # The client's output quotes the table. These files have no name, and end with the session.
        self._answers, self._log = (stack.enter_context(_nameless()) for _ in range(2))
        options = own | venue.model_dump() | {"role": role}
        options["cpus"] = venue.cpus and ",".join(map(str, venue.cpus))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fhecast.cli", "ml", *_arguments(options)],
            stdin=subprocess.DEVNULL,
            stdout=self._answers,
            stderr=self._log,
            env=os.environ | {"FHECAST_DIR": str(Workspace.find().root), "TMPDIR": str(scratch)},
            preexec_fn=stop_with_parent,
        )

    def last_answer(self) -> dict[str, Any]:
        return dict(json.loads(_written(self._answers).splitlines()[-1]))

    def require_sound(self) -> None:
        status = self._process.poll()
        if status and status < 0:
            raise PeerError(
                f"The {self._role} was killed by signal {-status}, as for lack of memory. Run the "
                "command again."
            )
        if status:
            raise PeerError(f"The {self._role} exited with status {status}. Run the command again.")

    def require_blameless(self) -> None:
        said = _written(self._log).decode(errors="replace").strip()
        cause = said.partition("\nError: ")[2] or said.rpartition("\n")[2].removeprefix("Error: ")
        if self._process.returncode == 2:
            raise InputError(cause)
        if self._process.returncode == 1 and not is_about_a_role(cause):
            raise PeerError(f"The {self._role} stopped. {cause}")

    def end(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_LEAVE)
        self._process.kill()
        self._process.wait()


def _arguments(options: dict[str, object]) -> list[str]:
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
        if value is not None and value is not False
    ]


def _nameless() -> IO[bytes]:
    return tempfile.TemporaryFile("a+b")


def _written(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()
