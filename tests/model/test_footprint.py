"""The count of memory, held to what the libraries' workers take."""

import pytest

import fhecast as fc
from fhecast.compiler.program import Target
from fhecast.frontends.finding import find_source
from fhecast.frontends.options import checked, with_options
from fhecast.libraries.registry import backend_named
from fhecast.model.footprint import footprint
from fhecast.model.tabulating import usage_of_program
from fhecast.profiler.emulation import start_worker
from fhecast.profiler.probe import probe_for
from fhecast.profiler.worker import Region
from fhecast.store.environments.conda import Environment

WEAK = {"security": "none"}


@fc.kernel(x=fc.Reals(8, low=-1, high=1))
def reals(x, squarings=0):
    return (x + x.rotate(1)) * 0.5 if not squarings else x**2**squarings


@fc.kernel(x=fc.Words(fc.Bool, 9))
def bits(x, products=0):
    result = x[0] ^ x[1]
    for each in x[1 : 1 + products]:
        result = (result & each) ^ x[0]
    return result


@fc.kernel(x=fc.Words(fc.UInt(4), 2))
def total(x):
    return x[0] + x[1]


def prepared(kernel, backend, threads=1, **options):
    source = with_options(find_source(kernel), checked(options))
    return source.prepare(Target(backend_named(backend), threads))


def measured(program, name, threads=1, has_probe=False):
    backend = backend_named(name)
    if backend.environment:
        Environment(backend.environment).build(print)
    with start_worker(backend, program.plan, threads) as worker:
        worker.open(program.parameters)
        if has_probe:
            probe = probe_for(backend, program.parameters, threads)
            worker.load_probe(probe.parameters, probe.plan)
        region = Region(worker.load(program.plan)["case"], probes=int(has_probe))
        worker.sample(region)
        worker.finish(region.case)
        return worker.peak_bytes()


def counted(program, name):
    return footprint(usage_of_program(name, program)).peak_bytes


@pytest.mark.parametrize(
    ("backend", "kernel", "threads", "options"),
    [
        ("clear", reals, 1, {"log_n": 16, "arguments": {"squarings": 8}}),
        ("openfhe-ckks", reals, 1, {}),
        ("openfhe-bfv", bits, 1, {"arguments": {"products": 8}}),
        ("openfhe-gates", total, 2, WEAK),
        ("tenseal-ckks", reals, 1, {}),
        ("tenseal-ckks", reals, 1, {"arguments": {"squarings": 6}}),
        ("tenseal-bfv", bits, 1, {"arguments": {"products": 8}}),
    ],
)
def test_a_worker_takes_what_is_counted(backend, kernel, threads, options):
    program = prepared(kernel, backend, threads, **options)
    peak = measured(program, backend, threads)
    assert counted(program, backend) == pytest.approx(peak, rel=0.07)


def test_the_drift_probe_is_no_part_of_a_peak():
    program = prepared(reals, "tenseal-ckks")
    alone, beside = (measured(program, "tenseal-ckks", has_probe=each) for each in (False, True))
    assert beside == pytest.approx(alone, rel=0.04)


def test_only_the_emulators_server_reads_its_keys_from_bytes():
    """The emulator's own tests hold that peak to Concrete."""
    alone, served = (counted(prepared(each, "concrete"), "concrete") for each in (total, "emu/gcd"))
    assert alone < served == backend_named("concrete").costs.receiving
