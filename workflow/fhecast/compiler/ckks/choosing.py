"""Chooses CKKS parameters that work for a packed circuit, and lowers it to a plan."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

from fhecast.compiler.ckks import levels, noise
from fhecast.compiler.ckks.bootstrapping import with_bootstraps
from fhecast.compiler.ckks.encoding import magnitude_bits
from fhecast.compiler.ckks.hazards import judge
from fhecast.compiler.ckks.lowering import lower
from fhecast.compiler.ckks.rescaling import SCALING_LEVELS, with_scaled_bootstraps
from fhecast.compiler.ckks.resolving import USUAL_FIRST_BITS, USUAL_SCALE_BITS, resolve
from fhecast.compiler.ckks.tolerances import default_tolerances
from fhecast.errors import InputError, TooDeepError
from fhecast.ir.backend.record import Backend
from fhecast.ir.graph import Circuit, Vector
from fhecast.ir.operations import PLAIN_OPERATIONS
from fhecast.ir.parameter_sets import CkksParameters
from fhecast.ir.parameters import MAX_DEPTH, Request
from fhecast.ir.plan import Plan
from fhecast.ir.schemes import CKKS
from fhecast.ir.sharing import shared

WIDEST_PRIME = 60
# In the order that they are tried. A bootstrap needs the widest, unless no ring holds them.
_SCALES = (USUAL_SCALE_BITS, 54, noise.WIDEST_SCALE)
_SCALES_TO_BOOTSTRAP = (noise.WIDEST_SCALE, 56, 52)
_HEADROOM = USUAL_FIRST_BITS - USUAL_SCALE_BITS
_DEPTH_BETWEEN_BOOTSTRAPS = 10
# A run's largest error is itself random, so a wider scale is taken before the limit is reached.
_COMFORTABLE_STRAIN = 1 / 3
_FIXED_BY_HAND = ("log_n", "depth", "scale_bits", "first_bits", "scaling")

_required_depth = shared(128)(levels.required_depth)
_magnitude_bits = shared(128)(magnitude_bits)


class Choice(NamedTuple):
    parameters: CkksParameters
    plan: Plan
    tolerances: tuple[float, ...]
    hazards: tuple[str, ...] = ()


class _Fitted(NamedTuple):
    parameters: CkksParameters
    circuit: Circuit  # with its bootstraps placed
    output_level: int


@dataclass(frozen=True)
class Chooser:
    name: str
    circuit: Circuit
    inputs: dict[str, Vector]
    expected: list[Vector]
    request: Request
    backend: Backend
    fresh_keys: bool = False
    is_synthetic: bool = False  # its inputs
    is_trial: bool = False  # of a remedy, so it tries none itself

    def choose(self) -> Choice:
        """The first moduli that work. If none do, a refusal, or hazards where the user chose."""
        if not self.backend.encrypts:
            return self.unjudged()
        tried, works_with = [], cache(self._works_with)
        for fitted in self._fits(fills=False):
            self._require_bootstrappable(fitted.parameters)
            choice = self._lowered(fitted)
            strain, hazards = judge(
                choice.plan,
                choice.parameters,
                self.expected,
                choice.tolerances,
                self._backend.library,
                works_with,
            )
            placed = (self.name * hazard.startswith(":") + hazard for hazard in hazards)
            tried.append((strain, choice._replace(hazards=tuple(placed))))
            if strain <= _COMFORTABLE_STRAIN or (choice.parameters.level_budget and not hazards):
                break
        _, best = min(reversed(tried), key=lambda each: each[0])
        if best.hazards and not any(getattr(self.request, name) for name in _FIXED_BY_HAND):
            raise InputError(f"No parameters make {self.name} work. {best.hazards[0]}")
        return best

    def _works_with(self, **changes: Any) -> bool:
        """What the request leaves open is tried anyway."""
        if self.is_trial or not any(getattr(self.request, name) for name in changes):
            return False
        try:
            trial = replace(self, request=replace(self.request, **changes), is_trial=True)
            return not trial.choose().hazards
        except InputError:
            return False

    def unjudged(self) -> Choice:
        return self._lowered(next(self._fits(fills=False)))

    def filled_slots(self) -> int:
        return next(self._fits(fills=True)).parameters.slots

    @property
    def _backend(self) -> Backend:
        return self.backend.on(CKKS)

    @property
    def _kind(self) -> type[CkksParameters]:
        kind = self._backend.parameters
        assert issubclass(kind, CkksParameters)
        return kind

    @cached_property
    def _circuit(self) -> Circuit:
        return _with_polynomial_levels(self.circuit, self._backend, self._kind)

    def _fits(self, fills: bool) -> Iterator[_Fitted]:
        """For each pair of moduli that the ring and the depth allow."""
        refusals, pairs = [], list(dict.fromkeys(self._moduli()))
        for scale_bits, first_bits in pairs:
            try:
                yield self._fit(scale_bits, first_bits, fills)
            except InputError as error:
                refusals.append(error)
        if len(refusals) == len(pairs):
            raise refusals[-1 if self._bootstraps else 0]

    def _moduli(self) -> Iterator[tuple[int, int]]:
        scale_bits, first_bits = self.request.scale_bits, self.request.first_bits
        for scale in _SCALES_TO_BOOTSTRAP if self._bootstraps else _SCALES:
            if first_bits and first_bits <= scale:
                scale = max(20, first_bits - (1 if self._bootstraps else _HEADROOM))
            if (headroom := self._kind.encoding_headroom) is not None:
                scale = min(scale, (first_bits or WIDEST_PRIME) - headroom)
            scale = scale_bits or scale
            least = 0 if self._bootstraps else USUAL_FIRST_BITS
            yield scale, first_bits or max(least, min(scale + _HEADROOM, WIDEST_PRIME))

    @cached_property
    def _bootstraps(self) -> bool:
        if self.request.bootstrap:
            scale_bits = self.request.scale_bits or USUAL_SCALE_BITS
            first_bits = self.request.first_bits or scale_bits + _HEADROOM
            needed = _required_depth(self._circuit, self._output_level(scale_bits, first_bits))
            if needed > (self.request.depth or _DEPTH_BETWEEN_BOOTSTRAPS):
                return True
        return _has_bootstraps(self._circuit)

    def _output_level(self, scale_bits: int, first_bits: int) -> int:
        """The lowest level whose modulus is larger than the results."""
        excess = _magnitude_bits(self.expected) - max(first_bits - scale_bits - 1, 0)
        if (headroom := self._kind.encoding_headroom) is not None:
            room = first_bits - scale_bits - headroom
            excess = max(
                excess, *(bits - level * scale_bits - room for bits, level in self._encoded)
            )
        return max(0, math.ceil(excess / scale_bits))

    @cached_property
    def _encoded(self) -> list[tuple[float, int]]:
        """The bits of each input and plain operand, and its level above the outputs'."""
        circuit = self._circuit
        plain = {position: self.inputs[name] for name, position in circuit.inputs.items()}
        found = []
        for position, level in levels.lowest_levels(circuit, [0] * len(circuit.outputs)).items():
            node = circuit.nodes[position]
            if node.op in PLAIN_OPERATIONS:
                plain[position] = circuit.constants[node.constant]
            if position in plain:
                found.append((magnitude_bits([plain[position]]), level + levels.cost(node)))
        return found

    def _fit(self, scale_bits: int, first_bits: int, fills: bool) -> _Fitted:
        request = replace(self.request, scale_bits=scale_bits, first_bits=first_bits)
        output_level = self._output_level(scale_bits, first_bits)
        circuit, depth = self._within_depth(output_level)
        length = 1 if fills else max(map(len, self.inputs.values()))
        if bootstraps := _has_bootstraps(circuit):
            self._backend.require(["bootstrap"])
        parameters = resolve(request, depth, length, fills, bootstraps, self._kind)
        return _Fitted(parameters, circuit, output_level)

    def _within_depth(self, output_level: int) -> tuple[Circuit, int]:
        """The circuit with its bootstraps placed and scaled, and the depth that it gets."""
        request, name, circuit = self.request, self.name, self._circuit
        needed = _required_depth(circuit, output_level)
        most = request.depth or (_DEPTH_BETWEEN_BOOTSTRAPS if request.bootstrap else MAX_DEPTH)
        why = f" ({output_level} of them to hold its large results)" if output_level else ""
        if request.level is not None and request.level > most:
            raise TooDeepError(f"--level {request.level} is above --depth {most}. Lower --level.")
        if request.level is not None and request.level < needed:
            raise TooDeepError(f"{name} needs {needed} levels{why}. Use --level {needed} or more.")
        if needed > most:
            if not request.bootstrap:
                remedy = "Raise --depth or pass" if needed <= MAX_DEPTH else "Pass"
                raise TooDeepError(
                    f"{name} needs {needed} levels{why} and has {most}. {remedy} --bootstrap."
                )
            circuit = with_bootstraps(circuit, most, output_level)
        if _has_bootstraps(circuit) and request.level is None:
            circuit = self._scaled(circuit, most, output_level) or circuit
        needed = most if needed > most else _required_depth(circuit, output_level)
        return circuit, request.depth or max(needed, request.level or 0, 1)

    def _scaled(self, placed: Circuit, depth: int, output_level: int) -> Circuit | None:
        """None where the depth leaves no room to scale."""
        scaled = with_scaled_bootstraps(placed, self.inputs)
        if _required_depth(scaled, output_level) <= depth:
            return scaled
        if not self.request.bootstrap or depth - SCALING_LEVELS < 2:
            return None
        try:
            placed = with_bootstraps(self._circuit, depth - SCALING_LEVELS, output_level)
        except InputError:
            return None
        return with_scaled_bootstraps(placed, self.inputs)

    def _require_bootstrappable(self, parameters: CkksParameters) -> None:
        if not parameters.bootstraps:
            return
        most = parameters.correction_bits
        if parameters.first_bits - parameters.scale_bits > most:
            raise InputError(
                f"{self._backend.library} cannot bootstrap with first_bits "
                f"{parameters.first_bits} and scale_bits {parameters.scale_bits}: in this ring "
                f"they may differ by {most} at most. Raise scale_bits, or lower first_bits."
            )

    def _lowered(self, fitted: _Fitted) -> Choice:
        (parameters, circuit, output_level), request = fitted, self.request
        top = parameters.depth if request.level is None else request.level
        plan = _plan(
            circuit,
            self.inputs,
            top if request.keep_levels else output_level,
            # Only these return to the top, so other plans serve every depth.
            parameters.depth if parameters.bootstraps or self.fresh_keys else 0,
            keep_levels=request.keep_levels,
            fresh_keys=self.fresh_keys,
            hoists="fast_rotate" in self._backend.operations,
        )
        self._backend.require(step.op for step in plan.steps)
        if request.tolerance:
            return Choice(parameters, plan, (request.tolerance,) * len(self.expected))
        bootstraps = parameters.level_budget is not None
        return Choice(
            parameters,
            plan,
            default_tolerances(
                self._circuit, self.inputs, self.expected, bootstraps, self.is_synthetic
            ),
        )


@shared(128)
def _with_polynomial_levels(
    circuit: Circuit, backend: Backend, kind: type[CkksParameters]
) -> Circuit:
    """With the levels that the library spends on each polynomial."""
    if not any(node.interval for node in circuit.nodes):
        return circuit
    nodes = list(circuit.nodes)
    for position in circuit.live():
        if (node := nodes[position]).interval:
            backend.require([node.op])
            degree = len(circuit.constants[node.constant]) - 1
            nodes[position] = node._replace(levels=kind.polynomial_depth(degree, *node.interval))
    return replace(circuit, nodes=nodes)


@shared(512)
def _plan(
    circuit: Circuit,
    inputs: dict[str, Vector],
    level: int,
    depth: int,
    *,
    keep_levels: bool,
    fresh_keys: bool,
    hoists: bool,
) -> Plan:
    """`level` is that of the inputs if it must `keep_levels`, and otherwise that of the outputs."""
    if keep_levels:
        placed = levels.highest_levels(circuit, level, depth)
    else:
        placed = levels.lowest_levels(circuit, [level] * len(circuit.outputs))
    return lower(
        circuit,
        inputs,
        placed,
        depth,
        keep_levels=keep_levels,
        fresh_keys=fresh_keys,
        hoists=hoists,
    )


@shared(128)
def _has_bootstraps(circuit: Circuit) -> bool:
    return any(circuit.nodes[position].op == "bootstrap" for position in circuit.live())
