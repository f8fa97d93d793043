"""The rows of one kind of call from a script, in a context on rings or on gates."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from fhecast.compiler.ckks.chebyshev import MAX_DEGREE
from fhecast.frontends.scripts.observed import Pricer, bootstrap_work, work_in
from fhecast.frontends.scripts.openfhe.metered import Metered
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.operations import TABLE, Cost, operations_of
from fhecast.ir.recording import OUTSIDE, Calls
from fhecast.ir.schemes import BFV, CKKS, GATES
from fhecast.ir.usage import (
    BOOTSTRAP_KEYS,
    BOOTSTRAP_SETUP,
    TOGETHER,
    Context,
    Operation,
    Row,
    paging_row,
)
from fhecast.libraries.openfhe.gate_sizes import GateSizes
from fhecast.libraries.openfhe.script_gates import GateScriptParameters
from fhecast.libraries.openfhe.script_parameters import ScriptParameters
from fhecast.store.observed import ObservedCalls

# They bootstrap as often as their operands need.
_LOOKS_UP = re.compile(r"Eval(Func|Floor|Sign|Decomp)")
_SERIES = ("chebyshev_series", "chebyshev_function")
_NEAREST = {"sub_plain": "add_plain", "copy": "negate", "key_switch": "relinearize"}


class GatePrices:
    """Any set is priced as the calibrated one of its standard, by the ratio of their sizes."""

    def __init__(self, parameters: GateScriptParameters, twin: dict[str, Any]) -> None:
        self.context = Context(USUAL[GATES], parameters)
        self._sizes, self._usual = GateSizes(*twin["sizes"]), GateSizes(*twin["usual"])
        usual = f"the calibrated set, {parameters.keys.name} by GINX"
        self.notes = []
        if self._sizes.is_guess:
            self.notes.append(f"This release hides its gates' sizes. They are priced as {usual}.")
        elif self._sizes != self._usual:
            self.notes.append(f"Its gates' prices are extrapolated by their sizes from {usual}.")

    def rows(self, metered: Metered, phase: str, seen: Sequence[Calls] | None) -> list[Row] | None:
        """Of all its calls. None if nothing prices them. Those without a row take microseconds."""
        if seen is None and _LOOKS_UP.match(metered.method):
            return None
        if metered.method == "KeySwitchGen":
            return [self._keys(metered.calls * self._sizes.switching_bytes, phase)]
        # A rehearsal answers some gates from memory, so they are counted by the call.
        gates = metered.calls * metered.extent.rotations
        return self.within(metered, phase, () if gates else seen or (), gates)

    def within(
        self, metered: Metered, phase: str, seen: Sequence[Calls], gates: float = 0
    ) -> list[Row]:
        """The keys and the bootstraps in any call. Scheme switching runs them side by side."""
        keys = metered.calls * self._sizes.key_work * metered.extent.makes_gate_keys
        gates += metered.extent.more_gates * sum(row.calls * row.blind_rotations for row in seen)
        gate = Operation("gate_bootstrap", at_once=1, variant=TOGETHER if metered.limbs else "")
        times = gates * self._sizes.work / self._usual.work
        rows = self._keys(keys, phase), Row(self.context, gate, times, phase)
        return [row for row in rows if row.times]

    def _keys(self, work: float, phase: str) -> Row:
        made = Operation("context", at_once=1)
        return Row(self.context, made, work / self._usual.key_work, phase)


class RingPrices:
    def __init__(
        self, parameters: ScriptParameters, twin: dict[str, Any], gates: GatePrices | None
    ) -> None:
        self._pricer, self._gates = Pricer(parameters), gates
        self._true, self._small = parameters, type(parameters).from_summary(twin["small"])
        self.context = Context(USUAL[parameters.scheme], parameters)
        self.notes: list[str] = []

    def rows(self, metered: Metered, phase: str, seen: Sequence[Calls] | None) -> list[Row] | None:
        """Of all its calls. None if nothing prices them."""
        own = self._on_its_ring(seen or (), phase)
        is_lost = metered.extent.rotations and not any("ntt" in calls.work for calls in own)
        if seen is None or is_lost or metered.method == "GenCryptoContext":
            rows = self._as_primitives(metered, phase)
        else:
            rows = [row for calls in own for row in self._as_seen(calls, metered)]
            rows += self._copies(metered, phase, rows)
            rows.append(self._pricer.keys(metered.calls * metered.extent.extra_keys, phase))
        if rows is None:
            return None
        rows += self._gates.within(metered, phase, seen or ()) if self._gates else ()
        rows += (Row(self.context, Operation(op, at), n, phase) for op, at, n in metered.charges)
        rows.append(paging_row(self.context, metered.fresh_bytes, phase))
        return [row for row in rows if row.times or row.fresh_bytes]

    def _on_its_ring(self, seen: Sequence[Calls], phase: str) -> list[ObservedCalls]:
        """The work between the operations that have names is taken together, as one more."""
        ring = 1 << self._small.log_n
        calls = [
            ObservedCalls.of(row, phase, ring)
            for row in seen
            if row.ring == ring and (row.context or row.op == OUTSIDE) and not row.blind_rotations
        ]
        between, work = [each for each in calls if each.operation == OUTSIDE], Counter[str]()
        for each in between:
            work.update({kind: each.count * amount for kind, amount in each.work.items()})
        limbs = max((each.limbs for each in between), default=0)
        rest = ObservedCalls(operation=OUTSIDE, count=1, phase=phase, limbs=limbs, work=dict(work))
        return [each for each in calls if each.operation != OUTSIDE] + [rest] * bool(work)

    def _as_seen(self, calls: ObservedCalls, metered: Metered) -> list[Row]:
        extent, pricer, op = metered.extent, self._pricer, calls.operation
        if op == "keygen":
            return [pricer.key_pairs(calls.count, calls.phase, work_in(calls))]
        if not extent.bootstrap:
            return pricer.with_slots(extent.slots).rows(calls, extent.growth) or []
        now, then = self._bootstrapping(metered)
        if op == "bootstrap":
            return [Pricer(now).bootstrap(calls, then)]
        if op == BOOTSTRAP_KEYS:
            return [pricer.keys(Pricer(now).bootstrap_keys(calls, then), calls.phase)]
        if "Setup" in metered.method or op == "bootstrap_precompute":
            setup = Operation(BOOTSTRAP_SETUP)
            parts = pricer.costs.parts(setup, Pricer(then).context.parameters)
            usual = sum(n * (part.level + 1) for part, n in parts.items())
            return [Pricer(now).row(calls, setup, work_in(calls).ntt / usual)]
        return pricer.rows(calls, bootstrap_work(now).ntt / bootstrap_work(then).ntt) or []

    def _copies(self, metered: Metered, phase: str, rows: list[Row]) -> list[Row]:
        """An element-wise primitive copies its operand, and `drop` does nothing else."""
        is_light = all(TABLE[row.operation.op].cost is Cost.ELEMENTWISE for row in rows)
        if rows and not (is_light and "InPlace" in metered.method):
            return []
        copied = sum(row.times * row.operation.parts * (row.operation.level + 1) for row in rows)
        limbs = metered.limbs or self._true.limbs
        times = (metered.made - copied) / (2 * limbs)
        times /= 2 if times < 0 else 1  # in place it still reads the operand, if it writes no copy
        if self._true.scheme == BFV:  # it has no `drop`, and a third of a sum is the copy
            return [Row(self.context, Operation("add", limbs - 1), times / 3, phase)]
        return [Row(self.context, Operation("drop", limbs - 1), times, phase)]

    def _as_primitives(self, metered: Metered, phase: str) -> list[Row] | None:
        """From what the call's operands and result show."""
        true, extent, op, pricer = self._true, metered.extent, metered.op, self._pricer
        level = (metered.limbs or metered.result_limbs or true.limbs) - 1
        after = (metered.result_limbs or level + 1) - 1

        def row(operation: Operation, each: float = 1, by: Pricer = pricer) -> Row:
            return Row(by.context, operation, each * metered.calls, phase)

        if op == "gen_crypto_context":
            # The calibration timed it together with a first pair of keys.
            pair = pricer.key_pairs(-metered.calls, phase)
            return [row(Operation("context", true.top_level)), pair]
        if op == "key_gen":
            return [pricer.key_pairs(metered.calls, phase)]
        if extent.keys:
            return [pricer.keys(metered.calls * extent.keys, phase)]
        if op in ("bootstrap", BOOTSTRAP_SETUP, "bootstrap_key_gen") and extent.bootstrap:
            routine = Operation(BOOTSTRAP_KEYS if op.endswith("gen") else op)
            return [row(routine, by=Pricer(self._bootstrapping(metered)[0]))]
        if op in _SERIES and true.scheme == CKKS and 2 <= metered.degree <= MAX_DEGREE:
            return [row(Operation(op, level, degree=metered.degree))]
        op = _NEAREST.get(op, op)
        if op not in operations_of(true.scheme) or TABLE[op].cost is Cost.ROUTINE:
            return [row(Operation("rotate", after), extent.rotations)] if extent.rotations else None
        # An operand that is further above the other drops its limbs, but for the last.
        rescale = [row(Operation("rescale", after + 1))] * (level > after and op != "drop")
        own = row(Operation(op, after), by=pricer.with_slots(extent.slots))
        return rescale if op == "rescale" else [*rescale, own]

    def _bootstrapping(self, metered: Metered) -> tuple[ScriptParameters, ScriptParameters]:
        """The true parameters, and the twin's."""
        assert metered.extent.bootstrap
        (slots, first, last), (few, small_first, small_last) = metered.extent.bootstrap
        return (
            self._true.for_bootstrap(slots, (first, last)),
            self._small.for_bootstrap(few, (small_first, small_last)),
        )
