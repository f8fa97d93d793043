"""openfhe-python, as a library that scripts are written against."""

from dataclasses import replace
from typing import TYPE_CHECKING

from fhecast.frontends.scripts.binding import Binding
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.schemes import BFV, BGV, CKKS, GATES

if TYPE_CHECKING:
    from fhecast.frontends.scripts.source import Script
    from fhecast.frontends.scripts.trials import Trial
    from fhecast.frontends.source import Recording


def _rehearse(script: "Script") -> "Recording":
    from fhecast.frontends.scripts.openfhe.rehearsal import Rehearsal
    from fhecast.frontends.scripts.openfhe.suggesting import suggestion_for

    rehearsal = Rehearsal.of(script)
    return replace(rehearsal.recording(), suggestion=suggestion_for(script, rehearsal))


def _try_out(script: "Script", quiet: bool) -> "Trial":
    from fhecast.frontends.scripts.openfhe.trial import OpenFheTrial

    return OpenFheTrial.of(script, quiet=quiet)


BINDING = Binding(
    name="openfhe-python",
    module="openfhe",
    backends={scheme: USUAL[scheme] for scheme in (CKKS, BFV, BGV, GATES)},
    environment="openfhe",
    overrides={
        *("log_n", "security", "depth", "slots", "scale_bits", "first_bits", "digits"),
        *("scaling", "key_switching", "plain_modulus"),
    },
    rehearse=_rehearse,
    try_out=_try_out,
)
