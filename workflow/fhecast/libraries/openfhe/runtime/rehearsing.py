"""The worker in which `tune` tries a plan. Each public method of `Rehearser` is a command."""

from pathlib import Path
from time import process_time

from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.parameters import Summary
from fhecast.ir.plan import Plan
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.libraries.openfhe.reading import read
from fhecast.libraries.openfhe.runtime import ckks, exact
from fhecast.libraries.openfhe.runtime.main import library_for
from fhecast.worker.executor import Executor
from fhecast.worker.protocol import Reply, serve

# Each encryption draws its errors anew, so a quick plan runs several times.
_MOST_RUNS, _ENOUGH_SECONDS = 3, 0.3


class Rehearser:
    def build(self, parameters: Summary) -> Reply:
        """The context alone, which is where the library enforces its standard."""
        true = read(parameters)
        if isinstance(true, OpenFheCkks):
            ckks.make_context(true)
            return {}
        assert isinstance(true, ExactParameters)
        modulus = int(str(exact.make_context(true).GetElementParams().GetModulus()))
        if (primes := round(modulus.bit_length() / true.scale_bits)) != true.primes:
            raise RuntimeError(f"it takes {primes} primes, and the plan is for {true.primes}")
        return {}

    def run(self, parameters: Summary, plan: str) -> Reply:
        library = library_for(read(parameters))
        executor, outputs = Executor(library, Plan.load(Path(plan))), list[object]()
        library.make_keys(executor.plan)
        started = process_time()
        while len(outputs) < _MOST_RUNS and process_time() - started < _ENOUGH_SECONDS:
            executor.make_inputs({})
            outputs.append([each.tolist() for each in executor.finish(executor.run_region())])
        return {"outputs": outputs}


def main(*descriptors: str) -> None:
    serve(lambda _: Rehearser(), descriptors)
