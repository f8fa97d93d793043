"""A rehearsal, as `tune` sees it."""

from collections.abc import Iterator
from typing import Self

from fhecast.errors import InputError
from fhecast.frontends.scripts.openfhe import tunable, variants
from fhecast.frontends.scripts.openfhe.rehearsal import Rehearsal
from fhecast.frontends.scripts.source import Script
from fhecast.frontends.scripts.trials import NoPlainModulusError, Variant
from fhecast.ir.backend.searched import SearchedParameters
from fhecast.ir.parameters import Request


class OpenFheTrial(Rehearsal):
    @classmethod
    def of(cls, script: Script, *, quiet: bool = False) -> Self:
        try:
            return super().of(script, quiet=quiet)
        except InputError as error:
            if tunable.lacks_plain_modulus(error):
                raise NoPlainModulusError(str(error)) from error
            raise

    @property
    def noise_margin(self) -> float | None:
        return tunable.noise_margin(self)

    @property
    def has_bv_keys(self) -> bool:
        return getattr(self.contexts[0], "bv_bits", None) is not None

    def context(self, name: str) -> SearchedParameters:
        return tunable.tunable_context(name, self.contexts)

    def fault_against(self, written: Self) -> str | None:
        return tunable.fault_of(self, written)

    def keeps_meaning(self, log_n: int) -> bool:
        return tunable.keeps_meaning(self, log_n)

    def lower_depth(self) -> int | None:
        return tunable.lower_depth(self)

    def exact_variants(self, request: Request) -> Iterator[Variant]:
        return variants.exact_variants(self, request)
