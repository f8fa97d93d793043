"""The rows of one kind of call from a script, in a context on rings or on gates."""

import re
from collections.abc import Sequence
from typing import Any

from fhecast.compiler.ckks.chebyshev import MAX_DEGREE
from fhecast.frontends.scripts.observed import Pricer, bootstrap_work
from fhecast.frontends.scripts.openfhe.metered import Metered
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.operations import TABLE, Cost, operations_of
from fhecast.ir.recording import Calls
from fhecast.ir.schemes import BFV, CKKS, GATES
from fhecast.ir.usage import BOOTSTRAP_KEYS, BOOTSTRAP_SETUP, Context, Operation, Row
from fhecast.libraries.openfhe.gate_sizes import GateSizes
from fhecast.libraries.openfhe.script_gates import GateScriptParameters
from fhecast.libraries.openfhe.script_parameters import ScriptParameters
from fhecast.libraries.registry import backend_named
from fhecast.store.observed import ObservedCalls

# Those on gates that bootstrap as often as their operands need, and those that make the keys.
_LOOKS_UP = re.compile(r"Eval(Func|Floor|Sign|Decomp)")
_MAKES_GATE_KEYS = ("BTKeyGen", "EvalSchemeSwitchingKeyGen")
_SERIES = ("chebyshev_series", "chebyshev_function")


class GatePrices:
    """Any set is priced as the calibrated one of its standard, by the ratio of their sizes."""

    def __init__(self, parameters: GateScriptParameters, twin: dict[str, Any]) -> None:
        self.context = Context(USUAL[GATES], parameters)
        self._sizes, self._usual = GateSizes(*twin["sizes"]), GateSizes(*twin["usual"])
        self.notes = []
        if self._sizes != self._usual:
            self.notes.append(
                f"Its gates are not of the calibrated set, {parameters.keys.name} by GINX. Their "
                "prices are extrapolated from the sizes of the two."
            )

    def rows(self, metered: Metered, phase: str, seen: Sequence[Calls] | None) -> list[Row] | None:
        """All else on gates takes microseconds."""
        if metered.method in _MAKES_GATE_KEYS:
            times = metered.calls * self._sizes.key_work / self._usual.key_work
            return [Row(self.context, Operation("context", at_once=1), times, phase)]
        if seen is None and _LOOKS_UP.match(metered.method):
            return None
        counted = sum(row.calls * row.blind_rotations for row in seen or ())
        bootstraps = (
            counted if metered.limbs else metered.calls * metered.extent.rotations or counted
        )
        times = bootstraps * self._sizes.work / self._usual.work
        return [Row(self.context, Operation("gate_bootstrap", at_once=1), times, phase)] * bool(
            times
        )


class RingPrices:
    def __init__(
        self, parameters: ScriptParameters, twin: dict[str, Any], gates: GatePrices | None
    ) -> None:
        self._pricer, self._gates = Pricer(parameters), gates
        self._true, self._small = parameters, type(parameters).from_summary(twin["small"])
        self.context = self._pricer.context
        self.notes: list[str] = []

    def rows(self, metered: Metered, phase: str, seen: Sequence[Calls] | None) -> list[Row] | None:
        """Of all its calls. None if nothing prices them."""
        extent, ring = metered.extent, 1 << self._small.log_n
        own = [
            ObservedCalls.of(row, phase, ring)
            for row in seen or ()
            if row.ring == ring and not row.blind_rotations
        ]
        is_lost = (extent.rotations or extent.keys) and not any(c.work.get("ntt") for c in own)
        if seen is None or metered.method == "GenCryptoContext" or (is_lost and not extent.keys):
            rows = self._as_primitives(metered, phase)
        else:
            rows = [row for calls in own for row in self._as_seen(calls, metered)]
            rows += self._copies(metered, phase, rows)
            key = Operation("evaluation_key", self._true.top_level)
            rows += [self._row(metered, phase, key, extent.extra_keys)] * bool(extent.extra_keys)
        if rows is None:
            return None
        if self._gates and seen:
            rows += self._gates.rows(metered, phase, seen) or ()
        charged = (Row(self.context, Operation(op, at), n, phase) for op, at, n in metered.charges)
        return [*rows, *charged]

    def _as_seen(self, calls: ObservedCalls, metered: Metered) -> list[Row]:
        extent, pricer, op = metered.extent, self._pricer, calls.operation
        if op == "keygen":
            return [pricer.row(calls, self._key_pair())]
        if not extent.bootstrap:
            return pricer.with_slots(extent.slots).rows(calls, extent.growth) or []
        now, then = self._bootstrapping(metered)
        if op == "bootstrap":
            return [Pricer(now).bootstrap(calls, then)]
        costs = backend_named(self.context.backend).costs
        true, small = costs.bootstrap(now), costs.bootstrap(then)
        if op == BOOTSTRAP_KEYS:
            key = Operation("evaluation_key", now.top_level)
            return [pricer.row(calls, key, calls.keys + true.keys - small.keys)]
        if op in (BOOTSTRAP_SETUP, "bootstrap_precompute"):
            return [Pricer(now).row(calls, Operation(BOOTSTRAP_SETUP))] * bool(
                calls.work.get("ntt")
            )
        growth = bootstrap_work(now).ntt / bootstrap_work(then).ntt
        return pricer.rows(calls, growth) or []

    def _copies(self, metered: Metered, phase: str, rows: list[Row]) -> list[Row]:
        """An element-wise primitive copies its operand, and `drop` does nothing else."""
        if any(TABLE[row.operation.op].cost is not Cost.ELEMENTWISE for row in rows):
            return []
        copied = sum(row.times * row.operation.parts * (row.operation.level + 1) for row in rows)
        limbs = metered.limbs or self._true.limbs
        times = (metered.made - copied) / (2 * limbs)
        if abs(times) < metered.calls / 4 or any(r.operation.op == "mult_no_relin" for r in rows):
            return []
        if self._true.scheme == BFV:  # it has no `drop`, and a third of a sum is the copy
            return [Row(self.context, Operation("add", limbs - 1), times / 3, phase)]
        return [Row(self.context, Operation("drop", limbs - 1), times, phase)]

    def _as_primitives(self, metered: Metered, phase: str) -> list[Row] | None:
        """From what the call's operands and result show."""
        true, extent, op = self._true, metered.extent, metered.op
        level = (metered.limbs or metered.result_limbs or true.limbs) - 1
        after = (metered.result_limbs or level + 1) - 1

        def row(operation: Operation, each: float = 1, pricer: Pricer = self._pricer) -> Row:
            return Row(pricer.context, operation, each * metered.calls, phase)

        if metered.method == "GenCryptoContext":
            # The calibration timed it together with a first pair of keys.
            return [row(Operation("context", true.top_level)), row(self._key_pair(), -1)]
        if op == "key_gen":
            return [row(self._key_pair())]
        if extent.keys:
            return [row(Operation("evaluation_key", true.top_level), extent.keys)]
        if op in ("bootstrap", BOOTSTRAP_SETUP, "bootstrap_key_gen") and extent.bootstrap:
            routine = Operation(BOOTSTRAP_KEYS if op.endswith("gen") else op)
            return [row(routine, pricer=Pricer(self._bootstrapping(metered)[0]))]
        if op in _SERIES and true.scheme == CKKS and 2 <= metered.degree <= MAX_DEGREE:
            return [row(Operation(op, level, degree=metered.degree))]
        op = {"sub_plain": "add_plain", "copy": "negate", "compress": "drop"}.get(op, op)
        if op not in operations_of(true.scheme) or TABLE[op].cost is Cost.ROUTINE:
            return [row(Operation("rotate", after), extent.rotations)] if extent.rotations else None
        rescales = [row(Operation("rescale", at)) for at in range(after + 1, level + 1)]
        if op == "rescale":
            return rescales
        if op == "drop":
            rescales = []
        own = Operation("relinearize" if op == "key_switch" else op, after)
        # Where the operands' levels differ, the higher one drops its limbs but for one.
        return [*rescales[:1], row(own, pricer=self._pricer.with_slots(extent.slots))]

    def _row(self, metered: Metered, phase: str, operation: Operation, each: float) -> Row:
        return Row(self.context, operation, each * metered.calls, phase)

    def _key_pair(self) -> Operation:
        """Where it is not calibrated, it is an encryption of zero."""
        return Operation("keygen" if self._true.scheme == CKKS else "encrypt", self._true.top_level)

    def _bootstrapping(self, metered: Metered) -> tuple[ScriptParameters, ScriptParameters]:
        """The true parameters, and the twin's."""
        assert metered.extent.bootstrap
        (slots, *budget), (few, *small_budget) = metered.extent.bootstrap
        return (
            self._true.for_bootstrap(slots, (budget[0], budget[1])),
            self._small.for_bootstrap(few, (small_budget[0], small_budget[1])),
        )
