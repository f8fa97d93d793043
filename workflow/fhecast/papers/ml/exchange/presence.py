"""Who is alive in a shared folder. Each role rewrites a file of its own twice a second.

No clocks are compared, since the roles may be on different machines.
"""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fhecast.errors import InputError, RunError
from fhecast.papers.ml.exchange.shared_folder import SessionError, cannot_write, shared_file
from fhecast.papers.ml.learning.experiments import SERVER
from fhecast.store.disk.files import locked

RUNNING, DONE, FAILED = "running", "done", "failed"
_HEADER = {"format": "fhecast-presence", "format_version": 1}
_BEAT_SECONDS = 0.5


@dataclass
class Presence:
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    beat: int = 0
    state: str = RUNNING
    reason: str = ""  # of a failure
    members: dict[str, str] = field(default_factory=dict)  # the driver's: the id of each role
    sent: dict[str, int] = field(default_factory=dict)  # how many messages, to each role


def read_presence(folder: Path, role: str) -> Presence | None:
    try:
        document = json.loads((folder / f"{role}.json").read_bytes())
        found = Presence(**{name: document[name] for name in Presence.__dataclass_fields__})
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return found if document | _HEADER == document else None


@contextmanager
def present(folder: Path, role: str) -> Iterator[Presence]:
    """Publishes the presence as it changes, and on leaving how the role has ended."""

    def refuse() -> None:
        raise InputError(f"Another {role} is using {folder}. Stop it, or choose another --shared.")

    def publish() -> None:
        own.beat += 1
        with shared_file(folder / f"{role}.json") as file:
            file.write(json.dumps(_HEADER | asdict(own)).encode())

    def beat() -> None:
        while not ended.wait(_BEAT_SECONDS):
            with suppress(RunError):
                publish()

    _require_ours(folder / f"{role}.json")
    own, ended, heart = Presence(), threading.Event(), threading.Thread(target=beat, daemon=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / f".{role}.lock", refuse))
        except OSError as error:
            raise cannot_write(folder, error) from error
        publish()
        heart.start()
        try:
            yield own
            own.state = DONE
        except BaseException as error:
            own.state, own.reason = FAILED, _fit_to_share(error, role)
            raise
        finally:
            ended.set()
            heart.join()
            with suppress(RunError):
                publish()


def _require_ours(path: Path) -> None:
    try:
        is_ours = json.loads(path.read_bytes())["format"] == _HEADER["format"]
    except FileNotFoundError:
        return
    except OSError as error:
        raise cannot_write(path.parent, error) from error
    except (ValueError, KeyError, TypeError):
        is_ours = False
    if not is_ours:
        raise InputError(f"{path} was not written by fhecast. Choose another --shared.")


def _fit_to_share(error: BaseException, role: str) -> str:
    """Any other error may quote the table or its path, which the server alone cannot know."""
    if isinstance(error, RunError if role == SERVER else SessionError):
        return str(error)
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return "It was interrupted. Start all three roles again."
    return "Its own output gives the cause."
