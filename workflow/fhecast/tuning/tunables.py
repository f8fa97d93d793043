"""What the search for parameters needs to know of a kernel, and of a script."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, Protocol

from fhecast.api.measuring import measure_program
from fhecast.api.outcomes import Measurement
from fhecast.api.scripts import measure_script, order_of
from fhecast.compiler.ckks import noise
from fhecast.compiler.ckks.choosing import WIDEST_PRIME
from fhecast.compiler.ckks.encoding import magnitude_bits
from fhecast.compiler.program import Program, prepare
from fhecast.errors import InputError, TooDeepError
from fhecast.frontends.counts.reading import Counts
from fhecast.frontends.preparing import Source
from fhecast.frontends.python.kernel import Kernel
from fhecast.frontends.python.words.kernel import WordKernel
from fhecast.frontends.scripts.running import trace_script
from fhecast.frontends.scripts.source import Script
from fhecast.ir.backend import BACKENDS, DEFAULT_BACKEND
from fhecast.ir.parameters import Parameters, Request
from fhecast.libraries.openfhe.script_parameters import FLOODING, ScriptParameters
from fhecast.model import memory
from fhecast.model.forecast import Priced, price
from fhecast.model.scripts import Trace, price_script, script_footprint
from fhecast.profiler.job import Job, Sampling
from fhecast.store.calibration import Calibration
from fhecast.store.disk.paths import Workspace
from fhecast.units import counted

# OpenFHE's bootstrap refuses a first prime that is much wider than the scale.
_MOST_HEADROOM_TO_BOOTSTRAP = 6

Tell = Callable[[str], None]


class Tunable(Protocol):
    name: str
    notes: list[str]
    own: Parameters | None  # what a script sets itself
    fills_slots: bool

    def with_scale(self, scale_bits: int, first_bits: int | None) -> ScriptParameters | None:
        """Its depth, slots and first prime at that scale, in the smallest ring that holds them."""

    def precision_bits(self, parameters: ScriptParameters) -> float: ...

    def sound_settings(self, settings: dict[str, Any], bits: float) -> dict[str, Any]:
        """What `--params` needs to give that precision. Refuses a set with a hazard."""

    def price(
        self, calibration: Calibration, parameters: ScriptParameters, threads: int
    ) -> Priced: ...

    def held_bytes(self, parameters: ScriptParameters) -> int:
        """Quick, and ordered as `peak_bytes` is."""

    def peak_bytes(self, parameters: ScriptParameters) -> int: ...

    def verify(
        self,
        settings: dict[str, Any],
        threads: int,
        bits: float,
        repeats: int,
        workspace: Workspace,
        tell: Tell,
    ) -> tuple[Measurement, float | None]:
        """A real run, and the precision that it reached."""


class TunableKernel:
    own: Parameters | None = None

    def __init__(self, name: str, source: Source, request: Request) -> None:
        if not isinstance(source, Kernel) or isinstance(source, WordKernel):
            what = "a list of counts, which has no precision"
            what = what if isinstance(source, Counts) else "given its smallest parameters already"
            raise InputError(f"{name} is {what}. Tune a kernel or a script on reals.")
        self.name, self._kernel, self.fills_slots = (
            name,
            source,
            source.fills_slots and not request.slots,
        )
        self.notes: list[str] = []
        self._request = request
        self._roomy = self._prepared(scale_bits=30, first_bits=WIDEST_PRIME)
        self._tight: Program | None = None
        self._headroom = 1 + math.ceil(magnitude_bits(self._roomy.expected))
        plan, slots = self._roomy.plan, self._roomy.parameters.slots
        self._sensitivity = noise.sensitivity(plan, slots, self._roomy.expected)

    def with_scale(self, scale_bits: int, first_bits: int | None) -> ScriptParameters | None:
        program, room = self._roomy, (first_bits or WIDEST_PRIME) - scale_bits
        if program.parameters.level_budget:
            room = min(room, _MOST_HEADROOM_TO_BOOTSTRAP)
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
        return replace(
            ScriptParameters(**asdict(program.parameters)),
            scale_bits=scale_bits,
            first_bits=first_bits,
        )

    def precision_bits(self, parameters: ScriptParameters) -> float:
        return self._sensitivity.precision_bits(parameters)

    def sound_settings(self, settings: dict[str, Any], bits: float) -> dict[str, Any]:
        # The precision that was asked for stands in where it is looser than the kernel's own.
        loosened = settings | {"tolerance": 2.0**-bits}
        if hazards := self._with(loosened).hazards:
            raise InputError(hazards[0])
        is_looser = 2.0**-bits > min(self._roomy.tolerances)
        return loosened if is_looser and self._with(settings).hazards else settings

    def price(self, calibration: Calibration, parameters: ScriptParameters, threads: int) -> Priced:
        return price(calibration, self._program(parameters).tally, parameters, threads)

    def held_bytes(self, parameters: ScriptParameters) -> int:
        keys = memory.key_count(parameters, [self._program(parameters).plan])
        key = 2 * parameters.digits * (parameters.limbs + parameters.special_primes)
        return memory.context_limbs(parameters) + keys * key << parameters.log_n

    def peak_bytes(self, parameters: ScriptParameters) -> int:
        return memory.footprint(parameters, [self._program(parameters).plan]).peak_bytes

    def verify(
        self,
        settings: dict[str, Any],
        threads: int,
        bits: float,
        repeats: int,
        workspace: Workspace,
        tell: Tell,
    ) -> tuple[Measurement, float | None]:
        checked = self._with(settings | {"tolerance": 2.0**-bits})
        job = Job(BACKENDS[DEFAULT_BACKEND], [checked], threads, Sampling(repeats, passes=()))
        measured = measure_program(job, workspace, tell)
        return measured, measured.precision_bits

    def _with(self, settings: dict[str, Any]) -> Program:
        return prepare(self._kernel, replace(self._request, **settings), self.name)

    def _program(self, parameters: Parameters) -> Program:
        is_tight = parameters.first_bits - parameters.scale_bits < self._headroom
        return self._tight if self._tight and is_tight else self._roomy

    def _prepared(self, **moduli: Any) -> Program:
        loose = replace(
            self._request, log_n=None, security="none", digits=1, level_budget=(1, 1), **moduli
        )
        return prepare(self._kernel, loose, self.name, is_judged=False)


class TunableScript:
    """Its depth, scaling technique and level budget are part of its code, so they stay."""

    fills_slots = False

    def __init__(self, script: Script) -> None:
        self.name, self._script = script.name, script
        as_written = {
            k: v for k, v in script.overrides.items() if k in ("depth", "slots", "scaling")
        }
        self._trace = Trace.of(
            trace_script(
                order_of(replace(script, overrides=as_written)), script.python, script.timeout
            )
        )
        report, (own, *others) = self._trace.report, self._trace.contexts
        if not isinstance(own, ScriptParameters) or hasattr(own, "scheme"):
            raise InputError(f"{self.name} does not use CKKS, and tune covers no other scheme.")
        if others or own.bv_bits is not None or own.composite_degree > 1:
            raise InputError(
                f"{self.name} has several contexts, BV key switching or composite scaling. tune "
                "covers one context, with hybrid key switching."
            )
        if FLOODING in (own.departure or ""):
            raise InputError(
                f"{self.name} floods its noise, for which OpenFHE sets the primes itself, so there "
                "is nothing to tune. Use `predict`."
            )
        if report["flaws"]:
            raise InputError(report["flaws"][0])
        if not 0 < report["error"] < 1:
            raise InputError(
                f"{self.name} decrypts no sound result, so its precision is unknown. Decrypt one."
            )
        self.own: Parameters | None = own
        self._own, self._bootstraps = own, self._trace.bootstraps("bootstrap_keys")
        self.notes = list(report["notes"])
        if 2 * own.slots == 1 << own.log_n:
            self.notes.append(
                f"The script keeps its {own.slots} slots. If it needs fewer, give --slots."
            )
        if report["levels_unused"]:
            unused = counted(report["levels_unused"], "level")
            self.notes.append(f"Its results have {unused} left. Try a lower --depth.")

    def with_scale(self, scale_bits: int, first_bits: int | None) -> ScriptParameters | None:
        report = self._trace.report
        headroom = (
            1 if report["levels_unused"] else 2 + math.ceil(math.log2(max(report["magnitude"], 1)))
        )
        if self._bootstraps:
            headroom = self._own.first_bits - self._own.scale_bits
        first_bits = first_bits or scale_bits + headroom
        if not scale_bits + headroom <= first_bits <= WIDEST_PRIME:
            return None
        slots = max(self._own.slots, *(p.slots for p, _, _ in self._trace.all_parts("encrypt")))
        return replace(
            self._own, log_n=slots.bit_length(), scale_bits=scale_bits, first_bits=first_bits
        )

    def precision_bits(self, parameters: ScriptParameters) -> float:
        error = noise.bootstrap_error if self._bootstraps else noise.unit_error
        report = self._trace.report
        scaled = report["error"] * error(parameters) / error(self._own)
        return -math.log2(max(scaled, report["magnitude"] * noise.DOUBLE_ERROR))

    def sound_settings(self, settings: dict[str, Any], bits: float) -> dict[str, Any]:
        tuned = replace(self._script, overrides=settings)
        if flaws := trace_script(order_of(tuned), tuned.python, tuned.timeout)["flaws"]:
            raise InputError(flaws[0])
        return settings

    def price(self, calibration: Calibration, parameters: ScriptParameters, threads: int) -> Priced:
        return price_script(
            {calibration.backend: calibration}, replace(self._trace, contexts=[parameters]), threads
        )

    def peak_bytes(self, parameters: ScriptParameters) -> int:
        return script_footprint(replace(self._trace, contexts=[parameters])).peak_bytes

    held_bytes = peak_bytes

    def verify(
        self,
        settings: dict[str, Any],
        threads: int,
        bits: float,
        repeats: int,
        workspace: Workspace,
        tell: Tell,
    ) -> tuple[Measurement, float | None]:
        script = replace(self._script, overrides=settings)
        once = Sampling(1, passes=())
        measured = measure_script(
            script, threads, once, None, script.timeout, workspace, tell, may_write=False
        )
        return measured, measured.estimated_precision_bits
