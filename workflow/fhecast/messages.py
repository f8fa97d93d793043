"""Progress goes to standard error, which keeps standard output for the answer."""

import sys
from contextlib import suppress


def tell(message: str) -> None:
    # A closed terminal or pipe must not cost a measurement.
    with suppress(OSError):
        # One write, so that the lines of two steps never run together.
        print(f"{message}\n", end="", file=sys.stderr, flush=True)
