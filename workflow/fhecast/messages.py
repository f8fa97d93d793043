"""Progress goes to standard error, which keeps standard output for the answer."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

_reword: ContextVar[Callable[[str], str] | None] = ContextVar("reword", default=None)


def tell(message: str) -> None:
    reword, stream = _reword.get(), sys.stderr
    if reword:
        message = reword(message)
        # Jupyter paints standard error red, as if something had failed.
        if "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
            stream = sys.stdout
    # A closed terminal or pipe must not cost a measurement.
    with suppress(OSError):
        # One write, so that the lines of two steps never run together.
        print(f"{message}\n", end="", file=stream, flush=True)


@contextmanager
def told_to_python(reword: Callable[[str], str]) -> Iterator[None]:
    """For the time of one call from a user's Python."""
    token = _reword.set(reword)
    try:
        yield
    finally:
        _reword.reset(token)
