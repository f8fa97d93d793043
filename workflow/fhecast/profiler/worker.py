"""The manager's side of the worker protocol: one method for each command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any, NamedTuple

from fhecast.ir.backend.record import Backend
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Plan
from fhecast.ir.step_files import VERSION
from fhecast.ir.transfer import Transfer
from fhecast.profiler import replies
from fhecast.profiler.process import Process


class Region(NamedTuple):
    """A loaded plan, and how to sample it."""

    case: int  # the worker's number for it
    min_seconds: float = 0
    copies: int = 1  # of its inputs, to take turns among
    probes: int = 0  # calls of the drift probe on each side

    def lasting(self, seconds: float) -> "Region":
        """For an instrument that needs a long region, and must not see the probe."""
        return self._replace(min_seconds=seconds, copies=1, probes=0)


class Worker(Process):
    def __init__(
        self,
        backend: Backend,
        threads: int,
        cpus: list[int] | None = None,
        timeout: float | None = None,
    ) -> None:
        super().__init__(backend, threads, cpus, timeout)
        self._optional: list[str] = []
        self._output_counts: dict[int, int] = {}
        self._outside_probe: tuple[Worker, Region] | None = None

    def open(self, parameters: Parameters) -> dict[str, Any]:
        return self._open("open", parameters)

    def load(self, plan: Plan) -> dict[str, Any]:
        with self._files(plan) as files:
            reply = self.ask("load", replies.Loaded, **files)
        self._output_counts[reply["case"]] = len(plan.outputs)
        return reply

    def load_probe(self, parameters: Parameters, plan: Plan) -> None:
        """Beside a worker that cannot hold the drift probe, a second one runs it."""
        if "load_probe" in self._optional:
            with self._files(plan) as files, self.loading_an_instrument():
                self.ask("load_probe", parameters=parameters.summary(), **files)
            return
        other = Worker(self._backend, self._threads, self._cpus, self._timeout)
        self._cleanup.enter_context(other).open(parameters)
        self._helpers.append(other)
        self._outside_probe = other, Region(other.load(plan)["case"])

    def time_probe(self, calls: int) -> float:
        """The median of so many calls, after one that brings its operands back into the cache."""
        if not self._outside_probe:
            return float(self.ask("time_probe", calls=calls)["seconds"])
        other, region = self._outside_probe
        return float(median([other.sample(region)["seconds"] for _ in range(calls + 1)][1:]))

    def sample(self, region: Region, *, gated: bool = False) -> dict[str, Any]:
        """`gated` switches an attached instrument on for the region alone."""
        own = region if "load_probe" in self._optional else region._replace(probes=0)
        return self._probed(
            region.probes, lambda: self.ask("sample", replies.Sampled, **own._asdict(), gated=gated)
        )

    def sample_long(self, case: int, stretch_seconds: float) -> dict[str, Any]:
        """One run, probed between its stretches, with the seconds of its `steps`."""
        if {"sample_long", "load_probe"}.issubset(self._optional):
            arguments = {"case": case, "stretch_seconds": stretch_seconds}
            return self.ask("sample_long", replies.SampledLong, **arguments)
        timing = self.sample(Region(case, probes=1))
        return timing | {"steps": [timing["seconds"]]}

    def itemize(self, case: int) -> list[float]:
        """The seconds of each step of one run, or else of all together."""
        if "itemize" in self._optional:
            return list(self.ask("itemize", replies.Itemized, case=case)["seconds"])
        return [self.sample(Region(case))["seconds"]]

    def finish(self, case: int) -> dict[str, Any]:
        """Decrypts what the last run computed."""
        reply = self.ask("finish", replies.Finished, case=case)
        if (count := len(reply["outputs"])) != (due := self._output_counts[case]):
            raise self._nonsense("finish", f"it has {count} outputs, and the plan {due}")
        return reply

    def transfer(self, case: int) -> Transfer | None:
        """The real sizes, after `finish`."""
        if "transfer" not in self._optional:
            return None
        reply = self.ask("transfer", replies.Sized, case=case)
        return None if reply["keys"] is None else Transfer._make(map(reply.get, Transfer._fields))

    def _open(self, command: str, parameters: Parameters, **more: str) -> dict[str, Any]:
        common = {"version": VERSION, "parameters": parameters.summary(), "threads": self._threads}
        reply = self.ask(command, replies.Opened, **common, **more)
        self._optional = reply["optional"]
        return reply

    @contextmanager
    def _files(self, plan: Plan) -> Iterator[dict[str, str]]:
        """They hold the inputs in the clear, so they last for one command."""
        steps, constants = plan.save(self.scratch / "plan")
        try:
            yield {"steps": str(steps), "constants": str(constants)}
        finally:
            steps.unlink(missing_ok=True)
            constants.unlink(missing_ok=True)

    def _probed(self, calls: int, run: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if not (calls and self._outside_probe):
            return run()
        before, timing = self.time_probe(calls), run()
        return timing | {"probe_seconds": (before + self.time_probe(calls)) / 2}
