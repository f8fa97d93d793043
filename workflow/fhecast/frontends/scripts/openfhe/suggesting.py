"""A change to a script's parameters that may be worth a try."""

from contextlib import suppress
from dataclasses import replace

from fhecast.errors import InputError
from fhecast.frontends.scripts.openfhe.rehearsal import Rehearsal
from fhecast.frontends.scripts.openfhe.tunable import fault_of, keeps_meaning, lower_depth
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.source import Suggestion
from fhecast.ir.usage import Usage

# Two rehearsals' errors differ by chance, by about this factor.
_SAME_ERROR = 4


def suggestion_for(script: Script, written: Rehearsal) -> Suggestion | None:
    """None for a script that a second run would let act twice."""
    if not (depth := lower_depth(written)):
        return None
    from fhecast.frontends.scripts.diversion.escapes import is_escape

    if any(map(is_escape, written.report["notes"])):
        return None

    def rehearse(timeout: float) -> Usage | None:
        changed = replace(script, request=replace(script.request, depth=depth), timeout=timeout)
        with suppress(InputError):
            tried = Rehearsal.of(changed, quiet=True)
            is_sound = not fault_of(tried, written) and tried.error <= _SAME_ERROR * written.error
            if is_sound and keeps_meaning(written, tried.contexts[0].log_n):
                return tried.usage()
        return None

    return Suggestion(f"SetMultiplicativeDepth({depth})", rehearse)
