"""TenSEAL, as a library that scripts are written against."""

from typing import TYPE_CHECKING

from fhecast.frontends.scripts.binding import Binding
from fhecast.libraries.seal.record import ON_BFV, ON_CKKS

if TYPE_CHECKING:
    from fhecast.frontends.scripts.source import Script
    from fhecast.frontends.source import Recording


def _rehearse(script: "Script") -> "Recording":
    from fhecast.frontends.scripts.tenseal.rehearsal import rehearse

    return rehearse(script)


BINDING = Binding(
    name="TenSEAL",
    module="tenseal",
    backends={backend.scheme: backend.name for backend in (ON_CKKS, ON_BFV)},
    environment="tenseal",
    overrides=set(),
    rehearse=_rehearse,
)
