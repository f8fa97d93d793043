"""Executes the steps of one plan, freeing each value at its last use."""

from collections import Counter
from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import Any

from fhecast.ir.plan import Plan
from fhecast.worker.library import Library, State
from fhecast.worker.pool import Pool, side_by_side

Values = dict[int, Any]


class Executor:
    def __init__(self, library: Library[Any], plan: Plan) -> None:
        self.library, self.plan = library, plan
        self.inputs: Values = {}
        self._calls = [
            (position, library.bind(step, plan), step.args, plan.freed_after[position])
            for position, step in enumerate(plan.steps)
        ]
        self._region = self._calls[plan.start : plan.stop]

    def make_inputs(self, shared: dict[str, Any]) -> None:
        """Run the steps before the region. Plans that begin alike share the values in `shared`."""
        recipes, steps = self.plan.recipes, self.plan.steps
        kept = {recipes[position] for position in self.plan.inputs}
        wanted, makers = set(kept), []
        for position in reversed(range(self.plan.start)):
            if recipes[position] in wanted and recipes[position] not in shared:
                wanted.update(recipes[arg] for arg in steps[position].args)
                makers.append(position)
        makers = sorted({recipes[position]: position for position in makers}.values())
        last_use = {recipes[arg]: position for position in makers for arg in steps[position].args}
        made = dict(shared)
        for position in makers:
            _, call, args, _ = self._calls[position]
            made[recipes[position]] = call(*[made[recipes[arg]] for arg in args])
            # A plaintext that was only encrypted would add to the peak of memory.
            for recipe in {recipes[arg] for arg in args} - kept:
                if last_use[recipe] == position:
                    del made[recipe]
        for position in self.plan.inputs:
            self.inputs[position] = shared[recipes[position]] = made[recipes[position]]

    def copy_inputs(self) -> Values:
        """Only the region's first operand is new."""
        operands = [arg for _, _, args, _ in self._region for arg in args if arg in self.inputs]
        copies = {arg: self.library.copy(self.inputs[arg]) for arg in operands[:1]}
        return self.inputs | copies

    def run_region(self, inputs: Values | None = None) -> Values:
        return self._run(self._region, dict(inputs or self.inputs))

    def run_in_stretches(self, seconds: float, values: Values) -> Iterator[list[float]]:
        """Run the region in `values`, pausing after each stretch to yield its steps' times."""
        steps = []
        started = last = perf_counter()
        for call in self._region:
            self._run((call,), values)
            now = perf_counter()
            steps.append(now - last)
            last = now
            if now - started >= seconds or call is self._region[-1]:
                yield steps
                steps = []
                started = last = perf_counter()

    def finish(self, values: Values, answer: list[Any] | None = None) -> list[Any]:
        """The decrypted outputs, from what the region left. Their ciphertexts go to `answer`."""
        outputs, answer = set(self.plan.outputs), [] if answer is None else answer
        for call in self._calls[self.plan.stop :]:
            position, _, args, _ = call
            answer += [values[arg] for arg in args if position in outputs]
            self._run((call,), values)
        return [values[position] for position in self.plan.outputs]

    def query(self) -> Iterator[Any]:
        """Each ciphertext that the plan encrypts. One that was not kept is made again."""

        def value(position: int) -> Any:
            _, call, args, _ = self._calls[position]
            return self.inputs[position] if position in self.inputs else call(*map(value, args))

        steps = enumerate(self.plan.steps)
        return (value(position) for position, step in steps if step.op == "encrypt")

    def itemize(self) -> tuple[Values, list[float], list[State | None]]:
        """Run the region step by step: its values, and each step's time and resulting state."""
        values, seconds, states = dict(self.inputs), [], []
        for position, call, args, freed in self._region:
            started = perf_counter()
            values[position] = call(*[values[arg] for arg in args])
            called = perf_counter()
            states.append(self.library.state(values[position]))
            freeing = perf_counter()
            for value in freed:
                del values[value]
            seconds.append(called - started + perf_counter() - freeing)
        return values, seconds, states

    @staticmethod
    def _run(
        calls: Iterable[tuple[int, Any, tuple[int, ...], list[int]]], values: Values
    ) -> Values:
        for position, call, args, freed in calls:
            values[position] = call(*[values[arg] for arg in args])
            for value in freed:
                del values[value]
        return values


class PoolExecutor(Executor):
    def __init__(self, library: Library[Any], plan: Plan, pool: Pool) -> None:
        super().__init__(library, plan)
        self._pool = pool
        self._uses = Counter(arg for step in plan.steps for arg in step.args if arg >= plan.start)

    def run_region(self, inputs: Values | None = None) -> Values:
        return self.itemize()[0]

    def run_in_stretches(self, seconds: float, values: Values) -> Iterator[list[float]]:
        started, done, uses = perf_counter(), 0, self._uses.copy()
        for is_idle in side_by_side(
            self._pool, self.plan.steps, self.plan.region, values, seconds, uses
        ):
            done += 1
            if is_idle:
                yield [(perf_counter() - started) / done] * done
                started, done = perf_counter(), 0

    def itemize(self) -> tuple[Values, list[float], list[State | None]]:
        values = dict(self.inputs)
        seconds = [s for stretch in self.run_in_stretches(float("inf"), values) for s in stretch]
        return values, seconds, [None] * len(seconds)
