"""Forecasts of peak memory at 128 bits, for programs that the model was not made on."""

from statistics import mean

from fhecast.compiler.program import Target
from fhecast.frontends.finding import find_source
from fhecast.libraries.registry import backend_named
from fhecast.model.admission import peak_bytes
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job, Sampling
from fhecast.profiler.lock import measuring
from fhecast.profiler.perf import Perf
from fhecast.profiler.runner import Measuring
from fhecast.store.environments.conda import Environment

REAL = "t2/batched-pir-real t2/chi-squared-real t2/matmul-real t2/neural-network-real vip/nr-solver"
EXACT = "t2/batched-pir t2/insertion-sort t2/manhattan t2/neural-network vip/roberts-cross"
BOOTSTRAPPED = "t2/batcher-sort t2/binary-pir t2/crc8 t2/hamming units/add"
PROGRAMS = {
    **dict.fromkeys(["openfhe-ckks", "tenseal-ckks"], REAL),
    **dict.fromkeys(["openfhe-bfv", "openfhe-bgv", "tenseal-bfv"], EXACT),
    **dict.fromkeys(["openfhe-gates", "concrete"], BOOTSTRAPPED),
}


def error_of(name, backend, threads):
    """A visit's warm-up gives the peak, so no round is taken."""
    program = find_source(name).prepare(Target(backend, threads))
    job = Job(backend, [program], threads, Sampling(repeats=1, passes=()))
    under_way = Measuring(job, Host(), Perf())
    with under_way.visit():
        (case,) = under_way.result.cases
    assert case.correct, case.fault
    error = peak_bytes(job) / case.peak_bytes - 1
    print(f"  {name}, threads {threads}: {case.peak_bytes / 1e6:.0f} MB, forecast {error:+.1%}")
    return abs(error)


def peaks():
    """Every second program has two threads, where its library can use them."""
    with measuring(print):
        for name, programs in PROGRAMS.items():
            backend = backend_named(name)
            Environment(backend.environment).build(print)
            errors = [
                error_of(program, backend, 1 + place % 2 * backend.is_parallel)
                for place, program in enumerate(programs.split())
            ]
            print(f"{name}: mean {mean(errors):.1%} (target: 8% at most), worst {max(errors):.1%}")


PARTS = [peaks]
