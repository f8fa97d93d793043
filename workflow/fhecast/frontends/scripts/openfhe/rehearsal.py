"""What a rehearsal on the real library tells of a script: its usage table, and its faults."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from fhecast.errors import InputError
from fhecast.frontends.scripts.halves import KeptHalves
from fhecast.frontends.scripts.launching import Report, ScriptRunner
from fhecast.frontends.scripts.openfhe.metering import Metering
from fhecast.frontends.scripts.openfhe.transfers import with_transfers
from fhecast.frontends.scripts.openfhe.usage import Priceable, usage_of
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.source import Recording
from fhecast.ir import recording
from fhecast.ir.usage import Usage
from fhecast.libraries.openfhe.any_script_parameters import (
    AnyScriptParameters,
    script_parameters_from,
)
from fhecast.profiler.process import WorkerError

_UNPRICED_NAMED = 8
_UNLIKE_PRIMES = "NativeVectorT's with different parameters"
_DOUBT = (
    " This may be the rehearsal's fault: in its small ring, older releases do so on BFV with "
    "EXTENDED encryption and HYBRID keys. `measure --script` runs the script for real."
)


@dataclass(frozen=True)
class Rehearsal:
    report: Report
    _seen: recording.Recording | str  # by the recorder, or why nothing was

    @classmethod
    def of(cls, script: Script, *, quiet: bool = False) -> Self:
        """If `quiet`, the script's output is not shown, and its files are not kept."""
        try:
            with (
                Metering(script) as metering,
                ScriptRunner(
                    script, False, timeout=script.timeout, quiet=quiet, amend=metering.variables
                ) as runner,
            ):
                halves = KeptHalves(script)
                halves.offer(runner.scratch, keeps=not quiet)
                report = runner.sample(runner.region)["report"]
                report["notes"] += halves.take(runner.scratch, report["stood_in"])
                return cls(report, metering.read(report["processes"]))
        except WorkerError as error:
            raise InputError(str(error) + _DOUBT * (_UNLIKE_PRIMES in str(error))) from error

    @cached_property
    def contexts(self) -> list[AnyScriptParameters]:
        return [script_parameters_from(summary) for summary in self.report["contexts"]]

    @property
    def hazards(self) -> list[str]:
        return list(self.report["hazards"])

    @property
    def error(self) -> float:
        """The largest, of what it decrypts on CKKS."""
        return float(self.report.get("error", 0))

    @property
    def magnitude(self) -> float:
        """The largest value that it decrypts on CKKS."""
        return float(self.report.get("magnitude", 0))

    @property
    def levels_unused(self) -> int | None:
        """By every result."""
        return self.report.get("levels_unused")

    @property
    def longest(self) -> int:
        """Of the vectors that it encodes."""
        return int(self.report["longest"])

    def usage(self) -> Usage:
        return self._priceable.usage

    def recording(self) -> Recording:
        notes = [*self.report["notes"], *self._priceable.notes]
        if unpriced := [*self.report["unpriced"], *self._priceable.unpriced]:
            named, rest = unpriced[:_UNPRICED_NAMED], unpriced[_UNPRICED_NAMED:]
            more = f", and {len(rest)} more" if rest else ""
            notes.append(f"Not priced: {', '.join(named)}{more}.")
        bits = -math.log2(self.error) if self.error and not self.hazards else None
        recorded = Recording(
            self.usage(), self.hazards, notes, unpriced, bits, release=self.report["release"]
        )
        return with_transfers(recorded, self.report)

    @cached_property
    def _priceable(self) -> Priceable:
        return usage_of(self.report, self.contexts, self._seen)
