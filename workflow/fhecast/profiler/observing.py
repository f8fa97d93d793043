"""Makes an observation of what the recorder saw: by phase and caller, and less a set-up's calls."""

from collections import Counter
from collections.abc import Callable, Mapping

from fhecast.ir.recording import Calls, RecordedContext, Recording
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION, KEYGEN
from fhecast.profiler.callers import Stack, callers_of
from fhecast.store.observed import Observation, ObservedCalls, ObservedContext

_PHASES = {
    **dict.fromkeys(("context", "keygen", "evaluation_key", "switch_keygen"), KEYGEN),
    **dict.fromkeys(("bootstrap_setup", "bootstrap_precompute", "bootstrap_keys"), KEYGEN),
    **dict.fromkeys(("re_keygen", "multiparty_keygen"), KEYGEN),
    "encrypt": ENCRYPT,
    **dict.fromkeys(("decrypt", "partial_decrypt", "multiparty_decrypt"), DECRYPT),
}
_TOTALS = {"count", "work_seconds"}


def observation_of(
    whole: Recording, setup: Recording | None, tell: Callable[[str], None]
) -> Observation:
    """Only the evaluation is less that of `setup`: a forecast needs the keys in any case."""
    recordings = (whole, setup or Recording(()))
    rows = [row for recording in recordings for row in recording.rows]
    contexts = list(dict.fromkeys(row.context for row in rows if row.context))
    callers = callers_of((row.callers for row in rows), tell)
    calls, before = (
        _with_inputs_apart(_merged([_calls(row, contexts, callers) for row in recording.rows]))
        for recording in recordings
    )
    used = 1 + max((each.context for each in calls if each.context is not None), default=-1)
    return Observation(
        contexts=list(map(ObservedContext.of, contexts[:used])), calls=_less(calls, before)
    )


def _calls(
    row: Calls, contexts: list[RecordedContext], callers: Mapping[Stack, str]
) -> ObservedCalls:
    return ObservedCalls.of(
        row,
        _PHASES.get(row.op, EVALUATION),
        row.context.ring if row.context else row.ring,
        context=contexts.index(row.context) if row.context else None,
        caller=callers[row.callers],
    )


def _likeness(calls: ObservedCalls, *ignored: str) -> str:
    return calls.model_dump_json(exclude={*_TOTALS, *ignored})


def _merged(calls: list[ObservedCalls]) -> list[ObservedCalls]:
    alike: dict[str, ObservedCalls] = {}
    for each in calls:
        if (first := alike.setdefault(_likeness(each), each)) is not each:
            first.count += each.count
            for kind, seconds in each.work_seconds.items():
                first.work_seconds[kind] = first.work_seconds.get(kind, 0) + seconds
    return list(alike.values())


def _part(calls: ObservedCalls, count: int, **changes: str) -> list[ObservedCalls]:
    """So many of them, with their share of the time."""
    seconds = {kind: each * count / calls.count for kind, each in calls.work_seconds.items()}
    part = calls.model_copy(update={"count": count, "work_seconds": seconds, **changes})
    return [part] if count else []


def _with_inputs_apart(calls: list[ObservedCalls]) -> list[ObservedCalls]:
    """Each encryption takes one encoding with it: one from its own function, where there is any."""
    for shared in (("context", "caller"), ("context",)):
        wanted: Counter[tuple[object, ...]] = Counter()
        for each in calls:
            if each.phase == ENCRYPT:
                sign = 1 if each.operation == "encrypt" else -1
                wanted[tuple(getattr(each, name) for name in shared)] += sign * each.count
        parted = []
        for each in calls:
            key = tuple(getattr(each, name) for name in shared)
            is_free = (each.operation, each.phase) == ("encode", EVALUATION)
            wanted[key] -= (taken := min(each.count, wanted[key]) if is_free else 0)
            parted += _part(each, taken, phase=ENCRYPT) + _part(each, each.count - taken)
        calls = parted
    return _merged(calls)


def _less(calls: list[ObservedCalls], before: list[ObservedCalls]) -> list[ObservedCalls]:
    """The set-up may be another program, whose functions have other names."""
    before = [each for each in before if each.phase == EVALUATION]
    for ignored in ((), ("caller",)):
        calls, before = _unmatched(calls, before, ignored), _unmatched(before, calls, ignored)
    return calls


def _unmatched(
    calls: list[ObservedCalls], others: list[ObservedCalls], ignored: tuple[str, ...]
) -> list[ObservedCalls]:
    left: Counter[str] = Counter()
    for each in others:
        left[_likeness(each, *ignored)] += each.count
    kept = []
    for each in calls:
        key = _likeness(each, *ignored)
        left[key] -= (matched := min(each.count, left[key]))
        kept += _part(each, each.count - matched)
    return kept
