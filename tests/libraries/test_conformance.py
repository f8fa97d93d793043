"""Every backend's worker against book/manual/protocol.md, on plans that are written by hand."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import fhecast as fc
from fhecast.compiler.ckks import chebyshev
from fhecast.compiler.modular.primitives import has_primitive, primitive
from fhecast.compiler.program import Check, Program
from fhecast.ir.operations import ROUND_TRIP, TABLE, operations_of
from fhecast.ir.parameter_sets import PlainParameters
from fhecast.ir.parameters import Request
from fhecast.ir.plan import Plan
from fhecast.ir.schemes import NATIVE
from fhecast.ir.step_files import VERSION
from fhecast.ir.steps import GateStep, LookupStep, RingStep, WordStep
from fhecast.libraries.registry import BACKENDS
from fhecast.model.footprint import footprint
from fhecast.model.tabulating import usage_of_program
from fhecast.model.transfer import transfer_of
from fhecast.profiler.emulation import Emulator
from fhecast.profiler.process import LibraryError
from fhecast.profiler.worker import Region, Worker
from fhecast.store.environments.conda import Environment
from support.arm import emulated, source
from support.t2 import prepared

X, Y = np.linspace(-0.5, 0.4, 8), np.linspace(0.3, -0.2, 8)
SERIES = np.array([0.1, 0.5, 0.25])
SAMPLES = chebyshev.sample_points(2, -1, 1) ** 2
TOP = 3
# Each one's steps after x and y, which are at 1 and 3, and its answer.
CKKS = {
    "add": ([("add", (1, 3), {})], X + Y),
    "sub": ([("sub", (1, 3), {})], X - Y),
    "negate": ([("negate", (1,), {})], -X),
    "add_plain": ([("add_plain", (1, 2), {})], X + Y),
    "add_scalar": ([("add_scalar", (1,), {"scalar": 0.25})], X + 0.25),
    "sub_scalar": ([("sub_scalar", (1,), {"scalar": 0.25})], X - 0.25),
    "mult": ([("mult", (1, 3), {"raised": True})], X * Y),
    "square": ([("square", (1,), {"raised": True})], X * X),
    "mult_plain": ([("mult_plain", (1, 2), {"raised": True})], X * Y),
    "mult_scalar": ([("mult_scalar", (1,), {"raised": True, "scalar": 0.5})], X / 2),
    "relinearize": (
        [
            ("mult_no_relin", (1, 3), {"raised": True, "parts": 3}),
            ("relinearize", (4,), {"raised": True}),
            ("rescale", (5,), {"result_level": TOP - 1}),
        ],
        X * Y,
    ),
    "drop": ([("drop", (1,), {"result_level": 1})], X),
    "rotate": ([("rotate", (1,), {"offset": 3})], np.roll(X, -3)),
    "fast_rotate": (
        [("fast_rotate_precompute", (1,), {}), ("fast_rotate", (1, 4), {"offset": 2})],
        np.roll(X, -2),
    ),
    "chebyshev_series": (
        [("chebyshev_series", (1,), {"constant": 2, "interval": (-1, 1), "result_level": 0})],
        0.1 + 0.5 * X + 0.25 * (2 * X * X - 1),
    ),
    "chebyshev_function": (
        [("chebyshev_function", (1,), {"constant": 3, "interval": (-1, 1), "result_level": 0})],
        X * X,
    ),
    "key_switch": (
        [
            ("keygen", (), {}),
            ("encrypt", (0, 4), {}),
            ("switch_keygen", (4,), {}),
            ("key_switch", (5, 6), {}),
        ],
        X,
    ),
    "bootstrap": ([("drop", (1,), {"result_level": 1}), ("bootstrap", (4,), {"level": 1})], X),
}
GATES = {
    "and": lambda x, y, _: x & y,
    "or": lambda x, y, _: x | y,
    "xor": lambda x, y, _: x ^ y,
    "nand": lambda x, y, _: 1 - (x & y),
    "nor": lambda x, y, _: 1 - (x | y),
    "xnor": lambda x, y, _: 1 - (x ^ y),
    "not": lambda x, _, __: 1 - x,
    "majority": lambda x, y, z: int(x + y + z > 1),
    "cmux": lambda x, y, z: y if z else x,
}
# Of the 8-bit words -7 and 2.
WORDS = {"add": -5, "sub": -9, "mult": -14, "divide": -4, "remainder": 1, "and": 0, "or": -5}
WORDS |= {"xor": -5, "shift_left": -28, "shift_right": -2, "equal": 0, "less": 1}
WORDS |= {"negate": 7, "abs": 7, "scale": -14, "select": 2}


def plan_of(inputs, region, reads, constants=()):
    start, stop = len(inputs), len(inputs) + len(region)
    outputs = list(range(stop, stop + len(reads)))
    return Plan([*inputs, *region, *reads], list(constants), outputs, start, stop)


def ckks_cases(backend):
    kind = backend.parameters
    parameters = kind(10, TOP, 8, None, 40, 50, kind.usual_digits(TOP, None))
    inputs = [
        step
        for n in range(2)
        for step in (
            RingStep("encode", (), TOP, TOP, parts=1, constant=n),
            RingStep("encrypt", (2 * n,), TOP, TOP),
        )
    ]
    deep = replace(parameters, log_n=8, scale_bits=59, first_bits=60, level_budget=(1, 1))
    for name, (rows, answer) in CKKS.items():
        steps = [RingStep(op, args, TOP, TOP)._replace(**fields) for op, args, fields in rows]
        if backend.operations.issuperset(step.op for step in steps):
            level = steps[-1].result_level
            read = RingStep("decrypt", (3 + len(steps),), level, level)
            plan = plan_of(inputs, steps, [read], [X, Y, SERIES, SAMPLES])
            yield deep if name == "bootstrap" else parameters, plan, [answer]


def exact_cases(backend):
    for op in (op for op in TABLE if has_primitive(op, backend)):
        yield primitive(op, backend, Request(log_n=12, depth=3))


def gate_cases(backend):
    inputs = [GateStep("encrypt", (), value=bit, identity=n) for n, bit in enumerate((1, 0, 1))]
    steps, answers = [], []
    for op, gate in ((op, gate) for op, gate in GATES.items() if op in backend.operations):
        count = {"not": 1, "majority": 3, "cmux": 3}.get(op, 2)
        for negated in range(1 << count):
            steps.append(GateStep(op, tuple(range(count)), negated))
            answers.append([gate(*(s.value ^ negated >> i & 1 for i, s in enumerate(inputs)))])
    reads = [GateStep("decrypt", (3 + n,)) for n in range(len(steps))]
    reads.append(GateStep("decrypt", (0,), negated=1))
    yield backend.parameters.of(None), plan_of(inputs, steps, reads), [*answers, [0]]


def lookup_cases(backend):
    inputs = [LookupStep("encrypt", (), value=v, identity=v) for v in (3, 1)]
    squares = tuple(n * n % 16 for n in range(16))
    steps = [
        LookupStep("lookup", (0, 1), (2, -1), 2, squares, 1, wave=0),
        LookupStep("lookup", (2,), (1,), 2, squares, 1, wave=1),
    ]
    reads = [LookupStep("decrypt", (2,), (1,)), LookupStep("decrypt", (3,), (-1,), 12)]
    yield backend.parameters.of(None), plan_of(inputs, steps, reads), [[1], [3]]


def word_cases(_):
    inputs = [WordStep("encrypt", (), 8, True, value=-7), WordStep("encode", (), 8, True, value=2)]
    args = {"negate": (0,), "abs": (0,), "scale": (0,), "select": (0, 1, 0)}
    steps = [WordStep(op, args.get(op, (0, 1)), 8, True, int(op == "scale")) for op in WORDS]
    reads = [WordStep("decrypt", (2 + n,), 8, True) for n in range(len(steps))]
    halves = [divmod(value, 2**32) for value in WORDS.values()]
    yield PlainParameters(), plan_of(inputs, steps, reads), halves


def cases_of(backend):
    """Parameters, plans and answers. The native worker's own step has a test of its own."""
    on_rings = {"ckks": ckks_cases, "bfv": exact_cases, "bgv": exact_cases}
    cases = on_rings | {"gates": gate_cases, "lookups": lookup_cases}
    return list(cases.get(backend.scheme, word_cases)(backend))


def is_right(outputs, answers):
    pairs = zip(outputs, answers, strict=True)
    return all(np.allclose(got[: len(want)], want, rtol=0, atol=1e-3) for got, want in pairs)


def marked(name):
    """Making the keys for lookups takes long."""
    return pytest.param(name, marks=[pytest.mark.slow] * (BACKENDS[name].scheme == "lookups"))


@pytest.fixture(scope="module", params=list(map(marked, BACKENDS)))
def backend(request):
    backend = BACKENDS[request.param]
    if backend.environment:
        Environment(backend.environment).build(print)
    return backend


@pytest.fixture(scope="module")
def loaded(backend):
    """A worker with its first plan, which is its drift probe too."""
    parameters, plan, answers = cases_of(backend)[0]
    with Worker(backend, threads=1) as worker:
        opened = worker.open(parameters)
        assert opened["threads"] == 1
        worker.load_probe(parameters, plan)
        yield worker, worker.load(plan)["case"], plan, answers


@pytest.mark.slow
def test_every_operation_in_its_record_gives_the_right_answer(backend):
    cases = cases_of(backend)
    due = backend.operations & operations_of(backend.scheme) - {ROUND_TRIP, NATIVE}
    assert due <= {step.op for _, plan, _ in cases for step in plan.steps}
    for parameters in dict.fromkeys(parameters for parameters, _, _ in cases):
        with Worker(backend, threads=1) as worker:
            worker.open(parameters)
            for plan, answers in ((p, a) for own, p, a in cases if own == parameters):
                case = worker.load(plan)["case"]
                worker.sample(Region(case))
                assert is_right(worker.finish(case)["outputs"], answers), plan.steps[plan.start]


@pytest.mark.slow
def test_a_sample_repeats_the_region_on_unspoiled_inputs(loaded):
    worker, case, _, answers = loaded
    once = worker.sample(Region(case))
    assert (once["calls"], once["counted"], once["probe_seconds"]) == (1, False, None)
    least = 3 * once["seconds"]
    timing = worker.sample(Region(case, least, copies=2, probes=1))
    assert timing["seconds"] >= least
    assert timing["probe_seconds"] > 0
    assert is_right(worker.finish(case)["outputs"], answers)


@pytest.mark.slow
def test_a_gated_sample_switches_the_counters_on_and_off(loaded):
    worker, case, _, _ = loaded

    def acknowledge():
        command = os.read(worker.perf_commands, 64)
        os.write(worker.perf_acks, b"ack\n")
        return command

    with ThreadPoolExecutor(1) as pool:
        heard = pool.submit(lambda: [acknowledge(), acknowledge()])
        assert worker.sample(Region(case), gated=True)["counted"]
    assert heard.result() == [b"enable\n", b"disable\n"]


@pytest.mark.slow
def test_steps_are_timed_apart_or_else_together(loaded):
    worker, case, plan, answers = loaded
    timing = worker.sample_long(case, 0.01)
    assert sum(timing["steps"]) == pytest.approx(timing["seconds"])
    assert timing["probe_seconds"] > 0
    assert is_right(worker.finish(case)["outputs"], answers)
    assert len(worker.itemize(case)) in (1, len(plan.region))
    assert is_right(worker.finish(case)["outputs"], answers)


@pytest.mark.slow
def test_the_sizes_that_it_serializes_are_those_forecast(backend, loaded):
    worker, case, plan, _ = loaded
    worker.sample(Region(case))
    worker.finish(case)
    if not (real := worker.transfer(case)):
        pytest.skip("it serializes nothing")
    program = Program(cases_of(backend)[0][0], plan, Check([], 0))
    keys = footprint(usage_of_program(backend.name, program)).evaluation_keys
    assert transfer_of(backend, program, keys)._asdict() == pytest.approx(real._asdict(), rel=0.02)


@pytest.mark.slow
def test_it_refuses_what_it_does_not_know_and_lives_on(backend, loaded):
    worker, case, _, _ = loaded
    summary = cases_of(backend)[0][0].summary()
    with pytest.raises(LibraryError):
        worker.ask("dance")
    with pytest.raises(LibraryError):
        worker.ask("open", version=VERSION + 1, parameters=summary, threads=1)
    assert worker.sample(Region(case))["calls"] == 1
    assert worker.peak_bytes() > 0


@pytest.mark.slow
def test_a_server_follows_the_branches_that_its_client_reveals(backend):
    if not backend.is_scheduled:
        pytest.skip("it does not emulate")
    text = "again: add r1, #3\nsubs r0, #1\nbne again"
    options = {"word_bits": 8, "security": "none", "reveal_branches": True}
    program = prepared(source(text), backend.name, inputs=("r0=2",), **options)
    with Emulator(backend, 1) as server:
        server.open(program.parameters)
        case = server.load(program.plan)["case"]
        for _ in range(2):
            assert len(server.itemize(case)) == len(program.plan.region)
            outputs = list(map(np.array, server.finish(case)["outputs"]))
            assert program.check.read_answer(outputs) == emulated(text, [2], word_bits=8)


def test_the_native_worker_calls_a_kernels_own_algorithm():
    assert fc.measure("vip/bubble-sort", backend="native", size=4, repeats=1).correct
