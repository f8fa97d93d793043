"""What the searches for scripts share. Each set that is tried is rehearsed anew."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache, cached_property

from fhecast.compiler.modular.primes import slotted_prime
from fhecast.errors import InputError
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.scripts.trials import NoPlainModulusError, Trial
from fhecast.frontends.source import Recording
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.parameters import MAX_LOG_N, Parameters, Request
from fhecast.ir.usage import Context, Keys, Site, Usage, Weighed
from fhecast.libraries.registry import BACKENDS
from fhecast.model.observed import in_primitives
from fhecast.store.calibrations import reference_calibration
from fhecast.tuning.tunable import Candidate, Settings

# These change what a script computes, so its own set has them too.
_AS_WRITTEN = ("depth", "slots", "scaling", "plain_modulus")
_PLAIN_BITS = (16, 19, 22, 26, 30)


def _try_out(script: Script, quiet: bool) -> Trial:
    assert script.binding.try_out
    return script.binding.try_out(script, quiet)


def as_written(script: Script) -> tuple[Script, Trial]:
    """A script that sets no plaintext modulus gets the least in which nothing wraps."""

    def rehearsed(script: Script, quiet: bool) -> Trial:
        kept = {name: value for name, value in script.overrides.items() if name in _AS_WRITTEN}
        return _try_out(replace(script, request=Request(**kept)), quiet)

    try:
        written = rehearsed(script, quiet=False)
    except NoPlainModulusError:
        for bits in _PLAIN_BITS:
            modulus = slotted_prime(1 << bits, 0 if bits == _PLAIN_BITS[0] else MAX_LOG_N)
            script = replace(script, request=replace(script.request, plain_modulus=modulus))
            if not (written := rehearsed(script, quiet=True)).hazards:
                break
    if written.hazards:
        raise InputError(written.hazards[0])
    return script, written


class ScriptSearch:
    """`base` is the rehearsal from which the sets that are not rehearsed are forecast."""

    def __init__(self, script: Script, written: Trial) -> None:
        self.name, self.request, self._script = script.name, script.request, script
        self._written = self._base = written
        self._context = written.context(self.name)
        self.backend = BACKENDS[USUAL[self._context.scheme]]
        self.notes = written.recording().notes
        self._recordings: dict[Parameters, Recording] = {self._context: written.recording()}

    def usage(self, candidate: Candidate, *, with_values: bool) -> Usage:
        if candidate.is_rehearsed:
            return self._recordings[candidate.parameters].usage
        base, other = self._base.context(self.name), candidate.parameters
        assert isinstance(other, RingParameters)
        return _restated(self._primitives, base, other)

    def paced(self, candidate: Candidate) -> Mapping[Site, float]:
        known = candidate.parameters if candidate.is_rehearsed else self._context
        growth = candidate.parameters.ciphertext_bytes / known.ciphertext_bytes
        return {at: growth * each for at, each in self._recordings[known].reference_seconds.items()}

    def with_settings(self, settings: Settings, bits: float | None = None) -> Script:
        return replace(self._script, request=Request(**settings))

    def _tried(self, settings: Settings) -> Trial:
        """Refuses what is unsound."""
        tried = _try_out(self.with_settings(settings), quiet=True)
        if fault := tried.fault_against(self._written):
            raise InputError(fault)
        self._recordings[tried.context(self.name)] = tried.recording()
        return tried

    @cached_property
    def _primitives(self) -> Usage:
        return self._in_primitives(self._base)

    def _in_primitives(self, rehearsal: Trial) -> Usage:
        """Which hardly depends on the machine."""
        name = self.backend.name
        return in_primitives(rehearsal.usage(), {name: reference_calibration(name)})


def _restated(usage: Usage, base: RingParameters, other: RingParameters) -> Usage:
    """The same primitives under another set, as many levels below its top."""
    changes = {
        each.name: getattr(other, each.name)
        for each in fields(other)
        if getattr(other, each.name) != getattr(base, each.name)
    }
    rise, costs = other.top_level - base.top_level, BACKENDS[USUAL[base.scheme]].costs

    @cache
    def moved(context: Context) -> Context:
        return context._replace(parameters=replace(context.parameters, **changes))

    rows = [
        row._replace(
            context=moved(row.context),
            operation=row.operation._replace(level=max(0, row.operation.level + rise)),
            work=None,
        )
        for row in usage.rows
    ]
    memory, then, now = usage.memory, costs.sizes(base), costs.sizes(other)
    assert memory.weighed
    keys = memory.weighed.key_bytes * now.evaluation_key // then.evaluation_key
    values = (memory.weighed.peak_bytes - memory.weighed.key_bytes) * now.ciphertext
    held = [Keys(moved(context), number) for context, number in memory.keys]
    weighed = Weighed(keys + values // then.ciphertext, keys)
    return Usage(rows, replace(memory, keys=held, weighed=weighed))
