"""Which search a program gets."""

from fhecast.errors import InputError
from fhecast.frontends.counts.replay import CountsSource
from fhecast.frontends.scripts.profiled import ProfiledSource
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.source import Source
from fhecast.ir.schemes import CKKS
from fhecast.libraries.registry import BACKENDS, backend_named
from fhecast.options import listed
from fhecast.tuning.exact_plans import ExactPlans
from fhecast.tuning.exact_scripts import ExactScript
from fhecast.tuning.real_plans import RealPlans
from fhecast.tuning.real_scripts import RealScript
from fhecast.tuning.scripts import as_written
from fhecast.tuning.tunable import Tell, Tunable


def tunable_of(source: Source, backend: str | None, tell: Tell) -> Tunable:
    if isinstance(source, Script):
        return _of_script(source, backend)
    if isinstance(source, CountsSource | ProfiledSource):
        raise InputError(
            f"{source.name} is a list of counts, which has no precision. Tune a kernel, a T2 "
            "program or a script."
        )
    chosen = backend_named(backend or source.usual_backend)
    if chosen.tuning:
        return (RealPlans if chosen.scheme == CKKS else ExactPlans)(source, chosen, tell)
    tuned = [name for name in source.backends if BACKENDS[name].tuning]
    remedy = f"Give {listed(tuned, 'or')} as --backend" if tuned else "Use `predict`"
    raise InputError(f"tune does not cover {chosen.name}, which {source.name} would use. {remedy}.")


def require_tunable(source: Source) -> None:
    if isinstance(source, Script) and not source.binding.try_out:
        raise InputError(
            f"{source.name} uses {source.binding.name}, whose scripts tune does not cover. Change "
            "its parameters yourself, and compare with `predict --script`."
        )


def _of_script(script: Script, backend: str | None) -> Tunable:
    script.chosen_backends(backend)
    script, written = as_written(script)
    return (RealScript if written.context(script.name).scheme == CKKS else ExactScript)(
        script, written
    )
