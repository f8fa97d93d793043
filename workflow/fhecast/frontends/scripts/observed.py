"""The rows of calls that the recorder saw in one ring, as they would be in another."""

from dataclasses import dataclass, replace

from fhecast.compiler.ckks.chebyshev import MAX_DEGREE
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.operations import TABLE, Cost, operations_of
from fhecast.ir.schemes import CKKS
from fhecast.ir.stand_ins import standing_in_for
from fhecast.ir.usage import EVALUATION, Context, Operation, Row
from fhecast.ir.work import LimbWork
from fhecast.ir.work_kinds import KINDS
from fhecast.libraries.openfhe.script_parameters import ScriptParameters
from fhecast.libraries.registry import backend_named
from fhecast.store.observed import ObservedCalls

KEYS = ("evaluation_key", "switch_keygen")
_AS_CALIBRATED = ("context", "encode", "encrypt", "decrypt")


def work_in(calls: ObservedCalls) -> LimbWork:
    return LimbWork(**{kind: calls.work.get(kind, 0) for kind in KINDS})


def bootstrap_work(parameters: ScriptParameters) -> LimbWork:
    return backend_named(USUAL[CKKS]).costs.limb_work(Operation("bootstrap"), parameters)


@dataclass(frozen=True)
class Pricer:
    asked: ScriptParameters

    @property
    def context(self) -> Context:
        return Context(USUAL[self.asked.scheme], self.asked)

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

    def rows(self, calls: ObservedCalls, growth: float = 1) -> list[Row] | None:
        """`growth` is how much more they do in the ring asked for. None if nothing prices them."""
        op, work = calls.operation, work_in(calls)
        if op in _AS_CALIBRATED:
            seen = work if calls.phase == EVALUATION else None
            return [self.row(calls, Operation(op, self.level(calls)), growth, seen)]
        if op in KEYS:
            key = Operation("evaluation_key", self.asked.top_level)
            return [self.row(calls, key, growth * calls.keys)]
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

    def primitive(self, calls: ObservedCalls, work: LimbWork) -> Operation:
        op, level, scheme = calls.operation, self.level(calls), self.asked.scheme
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
