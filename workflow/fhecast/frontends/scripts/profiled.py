"""A counts file that `profile` wrote: its calls as a usage table, in any ring."""

from collections import Counter
from collections.abc import Callable, Iterator, Set
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from fhecast.errors import InputError
from fhecast.frontends.scripts.observed import KEYS, Pricer, bootstrap_work, work_in
from fhecast.frontends.source import RecordedSource, Recording
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.parameters import MAX_LOG_N, Request
from fhecast.ir.schemes import CKKS
from fhecast.ir.usage import (
    BOOTSTRAP_KEYS,
    BOOTSTRAP_SETUP,
    EVALUATION,
    Context,
    Keys,
    Memory,
    Operation,
    Row,
    Site,
    Usage,
)
from fhecast.ir.work import LimbWork
from fhecast.libraries.openfhe.observed import for_bootstrap, parameters_of
from fhecast.libraries.openfhe.script_parameters import ScriptParameters
from fhecast.store.observed import CountsFile, ObservedCalls, ObservedContext

if TYPE_CHECKING:
    from fhecast.profiler.job import Sampling
    from fhecast.store.job import JobResult

_SUMS = ("sum", "inner_product")
_LIMITS = (
    "The work is the program's own, at the speed of the calibration's build of OpenFHE. The memory "
    "covers the keys that it makes, and none of the values that it holds."
)


@dataclass(frozen=True, kw_only=True)
class ProfiledSource(RecordedSource):
    file: CountsFile

    noun = "a profiled program's counts"
    instead = "Change that in the program, and profile it again."

    @property
    def summary(self) -> str:
        return ""

    @property
    def backends(self) -> list[str]:
        """It may have contexts of OpenFHE's other schemes too."""
        return [USUAL[self.file.contexts[0].scheme if self.file.contexts else CKKS]]

    @property
    def inapplicable(self) -> Set[str]:
        return asdict(Request()).keys() - {"log_n", "security", "slots"}

    @property
    def environment(self) -> None:
        return None

    @property
    def command(self) -> list[str]:
        return []

    def chosen_backends(self, name: str | None) -> list[str]:
        if name not in (None, *(USUAL[each.scheme] for each in self.file.contexts)):
            raise InputError(f"{self.name} has its program's own library. Leave out --backend.")
        return self.backends

    def run(
        self,
        threads: int,
        sampling: "Sampling",
        cpus: list[int] | None,
        timeout: float | None,
        tell: Callable[[str], None],
        may_write: bool = True,
    ) -> "JobResult":
        raise InputError(
            f"The counts of {self.name} cannot be replayed. Use `predict` on them, or `profile` "
            "on the program."
        )

    def record(self) -> Recording:
        contexts = [_Context(self.file, n, self.request) for n in range(len(self.file.contexts))]
        parts: dict[Site, list[tuple[ObservedCalls, list[Row]]]] = {}
        lacking: Counter[str] = Counter()
        for calls in (each for each in self.file.calls if each.count):
            rows = None if calls.context is None else contexts[calls.context].rows(calls)
            if rows is None or calls.context is None:
                lacking[calls.operation] += calls.count
                continue
            level, place = contexts[calls.context].level(calls), ("", 0, calls.caller, 0)
            site = Site(calls.context, calls.phase, calls.operation, level, *place)
            parts.setdefault(site, []).append((calls, rows))
        unpriced = [f"{op} ({count:,} ×)" for op, count in sorted(lacking.items())]
        why = f"Not priced, having no work in a context of CKKS, BFV or BGV: {', '.join(unpriced)}."
        sites = [s._replace(calls=sum(c.count for c, _ in each)) for s, each in parts.items()]
        usage = Usage(
            [
                row._replace(site=site)
                for site, each in zip(sites, parts.values(), strict=True)
                for _, rows in each
                for row in rows
            ],
            Memory(
                keys=[each.keys for each in contexts],
                input_bytes=sum(each.bytes_of("encrypt") for each in contexts),
                output_bytes=sum(each.bytes_of("decrypt") for each in contexts),
            ),
            sites,
        )
        if not usage.during(EVALUATION):
            remedy = why if unpriced else "Profile a program that computes on ciphertexts."
            raise InputError(f"{self.name} has no evaluation that can be forecast. {remedy}")
        notes = dict.fromkeys(note for each in contexts for note in each.notes())
        return Recording(usage, [], [*[why] * bool(unpriced), *notes, _LIMITS], unpriced, None)


def describe_context(seen: ObservedContext) -> dict[str, Any]:
    """With its label, for a profile."""
    parameters = parameters_of(seen.recorded, slots=1)
    return seen.model_dump() | {"security_label": parameters.security_label}


class _Context:
    """One of the file's, as it was seen and as it is asked for."""

    def __init__(self, file: CountsFile, number: int, request: Request) -> None:
        self._calls = [each for each in file.calls if each.context == number]
        recorded = file.contexts[number].recorded
        self._backend, self._request = USUAL[recorded.scheme], request
        # Where a build hides a ciphertext's slots, all are taken to be in use.
        slots = max((each.slots for each in self._calls), default=0)
        self._full = recorded.ring // 2 if recorded.scheme == CKKS else recorded.ring
        self._seen = parameters_of(recorded, min(slots or self._full, self._full))
        self._asked = self._in_ring(self._seen)

    @property
    def keys(self) -> Keys:
        made = (each for each in self._calls if each.operation in (*KEYS, BOOTSTRAP_KEYS))
        return Keys(Context(self._backend, self._asked), sum(map(self._keys_in, made)))

    def bytes_of(self, op: str) -> int:
        limbs = sum(c.count * (self.level(c) + 1) for c in self._calls if c.operation == op)
        return 16 * limbs << self._asked.log_n

    def level(self, calls: ObservedCalls) -> int:
        return Pricer(self._asked).level(calls)

    def notes(self) -> Iterator[str]:
        seen, asked = self._seen, self._asked
        if asked.log_n != seen.log_n:
            yield (
                f"The program ran at N = 2^{seen.log_n}. It is taken to make the same calls, "
                f"with the same primes, at 2^{asked.log_n}."
            )
        if asked.slots > seen.slots and not self._request.slots and seen.scheme == CKKS:
            yield (
                f"It is taken to fill all {asked.slots} slots, as it filled the smaller ring. "
                f"If it keeps to {seen.slots}, pass --slots {seen.slots}."
            )

    def rows(self, calls: ObservedCalls) -> list[Row] | None:
        """None where nothing can price them."""
        op, work, pricer = calls.operation, work_in(calls), Pricer(self._asked)
        if op == "keygen":
            # A context's price holds its first key pair.
            is_first = calls is next(each for each in self._calls if each.operation == op)
            return [pricer.key_pairs(calls.count - is_first, calls.phase)]
        if op == BOOTSTRAP_KEYS:
            return [pricer.keys(self._keys_in(calls), calls.phase)]
        is_bootstrap = op in ("bootstrap", BOOTSTRAP_SETUP)
        if not is_bootstrap or not (then := self._bootstrapping(calls, work)):
            return pricer.rows(calls, self._growth(calls, work))
        now = Pricer(self._in_ring(then))
        if op == "bootstrap":
            return [now.bootstrap(calls, then)]
        return [now.row(calls, Operation(op, self._seen.top_level))]

    def _keys_in(self, calls: ObservedCalls) -> int:
        if calls.operation != BOOTSTRAP_KEYS or not (
            then := self._bootstrapping(calls, LimbWork())
        ):
            return calls.count * calls.keys
        return Pricer(self._in_ring(then)).bootstrap_keys(calls, then)

    def _growth(self, calls: ObservedCalls, work: LimbWork) -> float:
        """A sum over all the slots rotates once for each doubling of them. Later releases rotate
        three times for two, over the special primes.
        """
        then, now = (each.slots.bit_length() - 1 for each in (self._seen, self._asked))
        limbs = calls.result_limbs or self._seen.limbs
        of_all = (2 * limbs * then, 2 * (limbs + self._seen.special_primes) * (3 * then // 2))
        return (
            now / then if calls.operation in _SUMS and then and work.automorphism in of_all else 1
        )

    def _bootstrapping(self, calls: ObservedCalls, work: LimbWork) -> ScriptParameters | None:
        """By the set-up for its slots. Where those are hidden, by the one with the nearest work."""
        is_call = calls.operation == "bootstrap"
        slots = calls.slots or (0 if is_call else self._full)
        setups = {
            (each.slots or self._full, each.level_budget)
            for each in self._calls
            if each.level_budget and slots in (0, each.slots or self._full)
        }
        results = (each.result_limbs for each in self._calls if each.operation == "bootstrap")
        left = calls.result_limbs if is_call else next(results, 0)
        found = filter(None, (for_bootstrap(self._seen, *each, left) for each in sorted(setups)))
        return min(found, key=lambda each: abs(bootstrap_work(each).ntt - work.ntt), default=None)

    def _in_ring(self, seen: ScriptParameters) -> ScriptParameters:
        """As it is asked for. Slots that filled the ring go on doing so."""
        request, log_n = self._request, self._request.log_n or seen.log_n
        if request.security not in (None, "none"):
            secure = replace(self._seen, security=request.standard).in_smallest_ring()
            if not secure or (request.log_n or secure.log_n) < secure.log_n:
                least = f"2^{secure.log_n}" if secure else f"more than 2^{MAX_LOG_N}"
                raise InputError(
                    f"At the program's modulus of {seen.log_qp} bits, {request.standard}-bit "
                    f"security needs N = {least}. Raise --log-n, or lower the program's depth."
                )
            log_n = request.log_n or secure.log_n
        full = self._full << log_n >> seen.log_n
        if request.slots and request.slots > full:
            raise InputError(
                f"--slots is {request.slots}, and N = 2^{log_n} holds {full}. Raise --log-n."
            )
        slots = request.slots or (full if seen.slots == self._full else seen.slots)
        if slots > full:
            raise InputError(
                f"The program uses {slots} slots, and N = 2^{log_n} holds {full}. Raise --log-n, "
                "or give --slots."
            )
        moved = replace(seen, log_n=log_n, slots=slots)
        if seen.level_budget and max(seen.level_budget) > max(slots.bit_length() - 1, 1):
            raise InputError(
                f"{slots} slots are too few for the program's level budget, "
                f"{list(seen.level_budget)}. Give more, or profile it with that many."
            )
        return moved
