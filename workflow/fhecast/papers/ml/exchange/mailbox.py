"""Numbered messages between the roles of a session, as files in a shared folder."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fhecast.papers.ml.exchange.envelopes import Message, read_message, write_message
from fhecast.papers.ml.exchange.presence import DONE, FAILED, Presence, read_presence
from fhecast.papers.ml.exchange.shared_folder import SessionError
from fhecast.papers.ml.learning.experiments import DRIVER, ROLES

_FIRST_NAP, _LONGEST_NAP, _SECONDS_BETWEEN_LOOKS = 0.001, 0.02, 0.1
_AGAIN = "Start all three roles again."


class PeerError(SessionError):
    """Another role has failed, or is not there."""


def is_about_a_role(reason: str) -> bool:
    """Such a reason is passed on as it is, so that all three name the one at fault."""
    return reason.startswith(tuple(f"{start} {role}" for role in ROLES for start in ("The", "No")))


class Mailbox:
    """No wait outlasts `timeout` unless the peers show that they are alive."""

    def __init__(
        self,
        folder: Path,
        role: str,
        own: Presence,
        timeout: float,
        keeps: bool = False,
        watch: Callable[[], None] = lambda: None,
    ) -> None:
        self._folder, self._role, self._own = folder, role, own
        self._timeout, self._keeps, self._watch = timeout, keeps, watch
        self._members: dict[str, str] = {}
        self._received = Counter[str]()
        self._seen = {peer: read_presence(folder, peer) for peer in ROLES if peer != role}
        # A file that has not changed since this role began is left from an earlier session.
        self._alive: dict[str, Presence] = {}
        self._silence = dict.fromkeys(self._seen, 0.0)
        self.bytes_sent = 0

    def join(self) -> None:
        """The roles may start in any order. The driver names the members once it has seen all."""
        if self._role == DRIVER:
            self._wait(lambda _: len(self._alive) == len(self._seen))
            ids = {peer: presence.id for peer, presence in self._alive.items()}
            self._members = self._own.members = ids | {DRIVER: self._own.id}
        else:
            self._wait(lambda _: self._invitation().get(self._role) == self._own.id)
            self._members = self._invitation()

    def send(
        self, to: str, kind: str, fields: dict[str, Any] | None = None, files: Sequence[Path] = ()
    ) -> None:
        number = self._own.sent.get(to, 0) + 1
        self.bytes_sent += write_message(self._path(self._role, to, number), kind, fields, files)
        self._own.sent = self._own.sent | {to: number}

    def receive(self, sender: str, into: Path | None = None) -> Message:
        """The sender's next message, with its files unpacked `into` a folder."""
        self._received[sender] += 1
        number, overdue = self._received[sender], 0.0
        path = self._path(sender, self._role, number)

        def has_arrived(waited: float) -> bool:
            nonlocal overdue
            peer = self._alive.get(sender)
            is_due = peer and (peer.sent.get(self._role, 0) >= number or peer.state == DONE)
            overdue += waited * bool(is_due)
            if overdue > self._timeout and not path.exists():
                raise SessionError(f"The {sender}'s message {path} is lost. {_AGAIN}")
            return path.exists()

        self._wait(has_arrived)
        message = read_message(path, into)
        if not self._keeps:
            # In a sticky folder, only its writer may.
            with suppress(OSError):
                path.unlink()
        return message

    def _invitation(self) -> dict[str, str]:
        return self._alive[DRIVER].members if DRIVER in self._alive else {}

    def _path(self, sender: str, to: str, number: int) -> Path:
        return self._folder / f"{self._members[DRIVER]}-{sender}-to-{to}-{number:04}.message"

    def _wait(self, is_over: Callable[[float], bool]) -> None:
        """Counts only its own naps, so that a machine that was suspended blames no peer."""
        nap, unlooked = _FIRST_NAP, 0.0
        while not is_over(nap):
            time.sleep(nap)
            unlooked += nap
            nap = min(1.2 * nap, _LONGEST_NAP)
            if unlooked >= _SECONDS_BETWEEN_LOOKS:
                self._watch()
                for peer in self._seen:
                    self._look_at(peer, unlooked)
                unlooked = 0

    def _look_at(self, peer: str, waited: float) -> None:
        found = read_presence(self._folder, peer)
        self._silence[peer] += waited
        if found and found != self._seen[peer]:
            self._seen[peer] = self._alive[peer] = found
            self._silence[peer] = 0
        if not (found := self._alive.get(peer)):
            if self._silence[peer] > self._timeout:
                raise PeerError(
                    f"No {peer} appeared in {self._folder} within {self._timeout:g} s. Start "
                    f"`fhecast ml --role {peer}` with the same --shared, or raise --timeout."
                )
        elif found.id != self._members.get(peer, found.id):
            raise PeerError(f"The {peer} was restarted in the middle of a session. {_AGAIN}")
        elif found.state == FAILED:
            blame = "" if is_about_a_role(found.reason) else f"The {peer} stopped. "
            raise PeerError(blame + found.reason)
        elif self._silence[peer] > self._timeout and not (self._members and found.state == DONE):
            raise PeerError(
                f"The {peer} has shown no sign of life for {self._timeout:g} s, so it has died or "
                f"hangs. {_AGAIN}"
            )
