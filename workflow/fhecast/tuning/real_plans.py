"""The search on CKKS, for a kernel or a T2 program."""

import math
from dataclasses import replace
from typing import Any

from fhecast.compiler.ckks import noise
from fhecast.compiler.ckks.choosing import WIDEST_PRIME
from fhecast.compiler.ckks.encoding import magnitude_bits
from fhecast.compiler.program import Program, Target
from fhecast.errors import InputError, TooDeepError
from fhecast.frontends.python.reals import prepare
from fhecast.frontends.python.sources import RealKernelSource
from fhecast.frontends.source import Source
from fhecast.ir.backend.record import Backend
from fhecast.ir.backend.searched import SearchedParameters
from fhecast.ir.parameter_sets import CkksParameters
from fhecast.ir.usage import Usage
from fhecast.tuning import search
from fhecast.tuning.plans import rehearse, usage_of, why_unrehearsed
from fhecast.tuning.tunable import Candidate, Settings, Tell, Tunable
from fhecast.tuning.twins import real_twin

# A rehearsal is a few draws of the errors, so it may use up a part of the search's margin.
_REHEARSED_MARGIN_BITS = 0.5


class RealPlans(Tunable):
    own: Candidate | None = None
    keeps_scaling = False

    def __init__(self, source: Source, backend: Backend, tell: Tell) -> None:
        self.name, self.backend, self.request = source.name, backend, source.request
        self._source, self._tell = source, tell
        self._kernel = source if isinstance(source, RealKernelSource) else None
        self.fills_slots = bool(self._kernel and self._kernel.kernel.fills_slots)
        self.fills_slots &= not source.request.slots
        self.notes: list[str] = []
        self._roomy = self._prepared(scale_bits=30, first_bits=WIDEST_PRIME)
        self.kind, self.check = type(self._for_search(self._roomy)), self._roomy.check
        self._tight: Program | None = None
        self._headroom = 1 + math.ceil(magnitude_bits(self.check.expected))
        plan, slots = self._roomy.plan, self._roomy.parameters.slots
        self._sensitivity = noise.sensitivity(plan, slots, self.check.expected)
        self._shortfall = 0.0  # of the library against the simulation, in bits

    def candidates(self, bits: float) -> list[Candidate]:
        return search.feasible_sets(self, bits)

    def defaults(self) -> Candidate | None:
        return search.library_defaults(self)

    def with_scale(self, scale_bits: int, first_bits: int | None) -> SearchedParameters | None:
        program, room = self._roomy, (first_bits or WIDEST_PRIME) - scale_bits
        if program.parameters.bootstraps:
            room = min(room, self.kind.most_headroom_to_bootstrap)
        headroom = self._headroom
        if headroom > room:
            # The results keep a level to hold them.
            try:
                self._tight = self._tight or self._prepared(scale_bits=59, first_bits=WIDEST_PRIME)
            except TooDeepError:
                return None
            program, headroom = self._tight, max(1, headroom - scale_bits)
        first_bits = first_bits or scale_bits + headroom
        if not scale_bits < first_bits <= WIDEST_PRIME:
            return None
        return replace(self._for_search(program), scale_bits=scale_bits, first_bits=first_bits)

    def precision_bits(self, parameters: SearchedParameters) -> float:
        return self._sensitivity.precision_bits(parameters) - self._shortfall

    def usage(self, candidate: Candidate, *, with_values: bool) -> Usage:
        parameters = candidate.parameters
        assert isinstance(parameters, CkksParameters)
        is_tight = parameters.first_bits - parameters.scale_bits < self._headroom
        program = self._tight if self._tight and is_tight else self._roomy
        return usage_of(self.backend, parameters, program, with_values)

    def simulated(self, candidate: Candidate, bits: float) -> tuple[Candidate, Program]:
        """The search scales one estimate of the error, so its winner is simulated in full."""
        program = self.with_settings(candidate.settings, bits)
        if program.hazards:
            raise InputError(program.hazards[0])
        # The precision that was asked for stands in where it is looser than the program's own.
        is_looser = 2.0**-bits > min(self.check.tolerances)
        if is_looser and self.with_settings(candidate.settings).hazards:
            loosened = candidate.settings | {"tolerance": 2.0**-bits}
            return replace(candidate, settings=loosened), program
        return candidate, program

    def rehearsed(self, candidate: Candidate, bits: float) -> Candidate:
        candidate, program = self.simulated(candidate, bits)
        if why_not := why_unrehearsed(self.backend, self._tell):
            self.notes += why_not
            return candidate
        twin, true = real_twin(program), program.parameters
        assert isinstance(true, CkksParameters)
        assert isinstance(twin.parameters, CkksParameters)
        error = rehearse(self.backend, true, twin, self._tell)
        simulation = noise.sensitivity(twin.plan, twin.parameters.slots, twin.expected)
        shortfall = simulation.precision_bits(twin.parameters) + math.log2(error or math.ulp(0))
        reached = self._sensitivity.precision_bits(true) - shortfall
        if not reached >= bits + _REHEARSED_MARGIN_BITS:
            self._shortfall = max(self._shortfall, shortfall)
            raise InputError(f"its rehearsal gives {reached:.1f} bits.")
        self.notes += twin.notes
        reached = min(reached, candidate.precision_bits or 0)
        return replace(candidate, precision_bits=reached, is_rehearsed=True)

    def with_settings(self, settings: Settings, bits: float | None = None) -> Program:
        settings = settings | {"tolerance": 2.0**-bits} if bits else settings
        return self._program(settings, is_judged=True)

    def _prepared(self, **moduli: Any) -> Program:
        loose = {"log_n": None, "security": "none", "digits": 1, "level_budget": (1, 1)}
        return self._program(loose | moduli, is_judged=False)

    def _program(self, settings: Settings, is_judged: bool) -> Program:
        request = replace(self.request, **settings)
        if source := self._kernel:
            return prepare(source.kernel, request, self.name, options=source, is_judged=is_judged)
        return replace(self._source, request=request).prepare(Target(self.backend))

    def _for_search(self, program: Program) -> SearchedParameters:
        assert self.backend.tuning
        assert isinstance(program.parameters, CkksParameters)
        return self.backend.tuning.for_search(program.parameters)
