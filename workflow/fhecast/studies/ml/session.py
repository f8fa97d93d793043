"""Runs the driver, alone or with a client and a server that it starts."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from pathlib import Path

from fhecast.assets.environments import Environment
from fhecast.assets.mailbox import PeerError, is_about_a_role
from fhecast.assets.paths import Workspace
from fhecast.circuit.errors import InputError
from fhecast.circuit.learning.experiments import CLIENT, DRIVER, SERVER
from fhecast.measure.lock import measuring
from fhecast.measure.phases import BACKEND
from fhecast.results.job import JobResult
from fhecast.studies.ml.driver import drive
from fhecast.studies.ml.parties import attending
from fhecast.studies.ml.settings import Agenda, Holding, Venue
from fhecast.studies.workflow import stop_with_parent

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
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fhecast-")))
        venue = venue.model_copy(update={"shared": venue.shared or scratch / "shared"})
        peers: list[_Peer] = []

        def watch() -> None:
            for peer in peers:
                peer.require_sound()

        try:
            with attending(DRIVER, venue, watch) as mailbox:
                for role, own in ((CLIENT, holding.model_dump()), (SERVER, {})):
                    peers.append(_Peer(role, venue, own, scratch))
                yield from drive(agenda, mailbox, tell)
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


class _Peer:
    """A role, started as a user would start it."""

    def __init__(self, role: str, venue: Venue, own: dict[str, object], scratch: Path) -> None:
        self._role, self._log = role, scratch / f"{role}.log"
        options = own | {"role": role, "shared": venue.shared, "timeout": venue.timeout}
        options["cpus"] = venue.cpus and ",".join(map(str, venue.cpus))
        arguments = [f"--{name}={value}" for name, value in options.items() if value is not None]
        arguments += ["--keep-messages"] * venue.keep_messages
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "fhecast.cli", "ml", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ
                | {"FHECAST_DIR": str(Workspace.find().root), "TMPDIR": str(scratch)},
                preexec_fn=stop_with_parent,
            )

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
        said = self._log.read_text(errors="replace").strip()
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
