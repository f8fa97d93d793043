"""Executes the steps of one plan, freeing each value at its last use."""

from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import Any

from fhecast.ir.plan import Plan
from fhecast.worker.library import Library

Values = dict[int, Any]


class Executor:
    def __init__(self, library: Library, plan: Plan) -> None:
        self.library, self.plan = library, plan
        self.inputs: Values = {}
        self._calls = [
            (position, library.bind(step, plan), step.args, plan.freed_after[position])
            for position, step in enumerate(plan.steps)
        ]
        self._region = self._calls[plan.start : plan.stop]

    def make_inputs(self, shared: dict[object, Any]) -> None:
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

    def copy_inputs(self, most: int | None = None) -> Values:
        operands = [arg for _, _, args, _ in self._region for arg in args if arg in self.inputs]
        copies = {arg: self.library.copy(self.inputs[arg]) for arg in operands[:most]}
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

    def finish(self, values: Values) -> list[Any]:
        """The decrypted outputs, from what the region left."""
        values = self._run(self._calls[self.plan.stop :], values)
        return [values[position] for position in self.plan.outputs]

    def itemize(self) -> tuple[Values, list[float], list[tuple[int, bool, int] | None]]:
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
