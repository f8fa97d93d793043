"""What passes between a client and a server."""

from typing import NamedTuple


class Transfer(NamedTuple):
    """In bytes, as the library serializes them."""

    keys: int  # that the server evaluates with. They are sent once
    query: int
    answer: int
