"""Concrete, as a library that scripts are written against."""

from typing import TYPE_CHECKING

from fhecast.frontends.scripts.binding import Binding
from fhecast.libraries.concrete.record import CONCRETE

if TYPE_CHECKING:
    from fhecast.frontends.scripts.source import Script
    from fhecast.frontends.source import Recording


def _rehearse(script: "Script") -> "Recording":
    from fhecast.frontends.scripts.concrete.rehearsal import rehearse

    return rehearse(script)


BINDING = Binding(
    name="Concrete",
    module="concrete",
    backends={CONCRETE.scheme: CONCRETE.name},
    environment="concrete",
    overrides=set(),
    rehearse=_rehearse,
)
