"""The rows of calls that the recorder saw in one ring, as they would be in another."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from fhecast.compiler.ckks.chebyshev import MAX_DEGREE
from fhecast.ir.backend.costs import Costs
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.operations import TABLE, Cost, operations_of
from fhecast.ir.schemes import BFV, CKKS
from fhecast.ir.stand_ins import standing_in_for
from fhecast.ir.usage import EVALUATION, Context, Operation, Row
from fhecast.ir.work import LimbWork
from fhecast.ir.work_kinds import KINDS
from fhecast.libraries.openfhe.script_parameters import FLOODING, ScriptParameters
from fhecast.libraries.registry import backend_named
from fhecast.store.observed import ObservedCalls

KEYS = ("evaluation_key", "switch_keygen")
# Most of their time is in no kind of work. The fusion of partial decryptions decodes, too.
_AS_CALIBRATED = {
    **{op: op for op in ("context", "encode", "encrypt", "decrypt")},
    "multiparty_decrypt": "decrypt",
}
# Measured: noise for flooding comes from Karney's sampler, which takes this many times as long.
_WIDE_GAUSSIAN = 11
# A uniform word is drawn in pieces of so many bits.
_SAMPLED_BITS = 32


def work_in(calls: ObservedCalls) -> LimbWork:
    return LimbWork(**{kind: calls.work.get(kind, 0) for kind in KINDS})


def bootstrap_work(parameters: ScriptParameters) -> LimbWork:
    return Pricer(parameters).costs.limb_work(Operation("bootstrap"), _as_calibrated(parameters))


@cache
def _as_calibrated(parameters: ScriptParameters) -> ScriptParameters:
    """BFV is calibrated with BV keys, and the others with hybrid ones. A fit knows only its own."""
    is_bv, limbs = parameters.bv_bits is not None, parameters.limbs
    if is_bv == (parameters.scheme == BFV):
        return parameters
    bv_bits, digits = (None, min(limbs, 2)) if is_bv else (0, limbs)
    return replace(parameters, bv_bits=bv_bits, digits=digits, special_limbs=None)


@dataclass(frozen=True)
class Pricer:
    asked: ScriptParameters

    @property
    def context(self) -> Context:
        """The one whose primitives price the rows."""
        return Context(USUAL[self.asked.scheme], _as_calibrated(self.asked))

    @property
    def costs(self) -> Costs[Any]:
        return backend_named(USUAL[self.asked.scheme]).costs

    def with_slots(self, slots: int) -> "Pricer":
        return Pricer(replace(self.asked, slots=slots)) if slots else self

    def level(self, calls: ObservedCalls) -> int:
        return min(calls.limbs or self.asked.limbs, self.asked.limbs) - 1

    def row(
        self,
        calls: ObservedCalls,
        operation: Operation,
        each: float = 1,
        work: LimbWork | None = None,
    ) -> Row:
        return Row(self.context, operation, each * calls.count, calls.phase, None, work)

    def keys(self, count: float, phase: str) -> Row:
        """BV keys may split each limb into several digits."""
        asked, usual = self.asked, _as_calibrated(self.asked)
        key, costs = Operation("evaluation_key", asked.top_level), self.costs
        count *= asked.key_digits * (asked.limbs + asked.special_primes)
        count /= usual.digits * (usual.limbs + usual.special_primes)
        if asked.word_bits > _SAMPLED_BITS:
            return Row(self.context, key, count, phase)
        work = costs.limb_work(key._replace(level=usual.limbs - 1), usual)
        return Row(self.context, key, count, phase, None, work._replace(sampling=work.sampling / 2))

    def key_pairs(self, count: float, phase: str, work: LimbWork | None = None) -> Row:
        """Only CKKS has a fit for them. Elsewhere an encryption stands in."""
        pair = Operation("keygen", self.asked.top_level)
        work = work or self.costs.limb_work(pair, self.asked)
        fitted = pair if self.asked.scheme == CKKS else pair._replace(op="encrypt")
        return Row(self.context, fitted, count, phase, None, work)

    def rows(self, calls: ObservedCalls, growth: float = 1) -> list[Row] | None:
        """`growth` is how much more they do in the ring asked for. None if nothing prices them."""
        op, work = calls.operation, work_in(calls)
        if op in _AS_CALIBRATED:
            seen = work if calls.phase == EVALUATION else None
            return [self.row(calls, Operation(_AS_CALIBRATED[op], self.level(calls)), growth, seen)]
        if op in KEYS:
            return [self.keys(growth * calls.keys * calls.count, calls.phase)]
        is_flooded = FLOODING in (self.asked.departure or "") and op == "re_encrypt"
        if is_flooded or (op == "partial_decrypt" and work.sampling == 1):
            work = work._replace(sampling=work.sampling + _WIDE_GAUSSIAN - 1)
        primitive = self.primitive(calls, work)
        if primitive.op != op and not any(work):
            return None
        return [self.row(calls, primitive, work=work.times(growth))]

    def bootstrap(self, calls: ObservedCalls, then: ScriptParameters) -> Row:
        """It was seen with `then`. Its work changes with the slots, and with their folds."""
        work, usual = work_in(calls), bootstrap_work(then)
        rounds = max(round(work.ntt / usual.ntt), 1)
        change = bootstrap_work(self.asked).times(rounds), usual.times(-rounds)
        work = LimbWork(*(max(amount, 0) for amount in LimbWork.total([work, *change])))
        return self.row(calls, Operation("bootstrap"), work=work)

    def bootstrap_keys(self, calls: ObservedCalls, then: ScriptParameters) -> int:
        """Those that were made with `then`, and as many more as these slots and folds need."""
        more = self.costs.bootstrap(self.asked).keys - self.costs.bootstrap(then).keys
        return calls.count * max(calls.keys + more, 0)

    def primitive(self, calls: ObservedCalls, work: LimbWork) -> Operation:
        op, level, scheme = calls.operation, self.level(calls), self.asked.scheme
        if op == "power_series" and scheme == CKKS and level >= 3:
            return Operation("chebyshev_series", level, degree=5)  # for its mix of work
        if op == "chebyshev_series" and scheme == CKKS and 2 <= calls.degree <= MAX_DEGREE:
            return Operation(op, level, degree=calls.degree)
        is_simple = op in operations_of(scheme) and TABLE[op].cost not in (
            Cost.ROUTINE,
            Cost.UNPRICED,
        )
        if not is_simple or op == "key_switch":
            return standing_in_for(work, scheme, level)
        # A rescale that was pending comes first.
        if op not in ("rescale", "drop") and calls.result_limbs:
            level = min(level, calls.result_limbs - 1)
        return Operation(op, level, max(calls.parts, 2) if TABLE[op].per_part else 2)
