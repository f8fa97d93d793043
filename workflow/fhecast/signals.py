"""How a process of ours ends when it is told to."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_TO_UNWIND = 30
_PR_SET_PDEATHSIG = 1


@contextmanager
def unwinding_at_a_signal() -> Iterator[None]:
    """Each of `STOPS` acts as Ctrl-C, so that children are ended and files removed on the way."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        # A second one would break off the cleaning.
        if not received:
            received.append(number)
            signal.alarm(_SECONDS_TO_UNWIND)
            raise KeyboardInterrupt

    def unraisable(details: Any) -> None:
        # Python drops an exception that strikes a destructor, and would carry on.
        if received and details.exc_type is KeyboardInterrupt:
            _die_of(received[0])
        sys.__unraisablehook__(details)

    sys.unraisablehook = unraisable
    try:
        for number in STOPS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, interrupt)
        yield
    finally:
        if received == [signal.SIGINT]:
            sys.exit(128 + signal.SIGINT)
        if received:
            _die_of(received[0])


def stop_with_parent(number: int = signal.SIGTERM) -> None:
    """Asks the kernel for that signal at the parent's death."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)


def _die_of(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
