"""The emulator's answers: against Unicorn in the clear, then as plans and under encryption."""

import math
from contextlib import suppress

import numpy as np
import pytest
import unicorn
from hypothesis import given, settings
from hypothesis import strategies as st
from unicorn import arm_const

import fhecast as fc
from fhecast.compiler.emulator import program as emulating
from fhecast.frontends.finding import built_in
from fhecast.libraries.plain.runtime.clear import Backend
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.emulation import Emulator
from fhecast.profiler.worker import Region
from fhecast.store.environments.conda import Environment
from fhecast.worker.executor import Executor
from support.arm import (
    ENOUGH_TURNS,
    REGISTERS,
    emulated,
    obliviously,
    programs,
    settings_of,
    source,
    tangles,
)
from support.t2 import calls, prepared, trimmed

CODE = 0x10000


def by_unicorn(code, values):
    machine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM)
    machine.mem_map(0, 2 * CODE)
    machine.mem_write(CODE, code)
    machine.reg_write(arm_const.UC_ARM_REG_APSR_NZCV, 0)
    names = [getattr(arm_const, f"UC_ARM_REG_R{number}") for number in range(REGISTERS)]
    for name, value in zip(names, values, strict=True):
        machine.reg_write(name, value)
    machine.emu_start(CODE, CODE + len(code))
    flags = f"{machine.reg_read(arm_const.UC_ARM_REG_CPSR) >> 28:04b}"
    memory = np.frombuffer(machine.mem_read(0, 12), np.uint32).tolist()
    return [machine.reg_read(name) for name in names], list(map(int, flags)), memory


def against_unicorn(state, code, values):
    registers, flags, memory = by_unicorn(code, values)
    assert list(state["registers"].values())[:REGISTERS] == registers
    assert list(state["flags"].values()) == flags
    assert [state["memory"].get(str(address), 0) for address in (0, 4, 8)] == memory


def plan_in_clear(program):
    executor = Executor(Backend(program.parameters), program.plan)
    executor.make_inputs({})
    return program.check.read_answer(trimmed(program, executor.finish(executor.run_region())))


@pytest.mark.slow
@settings(max_examples=600)
@given(programs())
def test_random_programs_agree_with_unicorn(program):
    text, code, values = program
    against_unicorn(emulated(text, values), code, values)
    against_unicorn(obliviously(text, values), code, values)


@pytest.mark.slow
@settings(max_examples=150)
@given(tangles(), st.integers(1, 2))
def test_hidden_branches_and_loops_agree_with_unicorn_or_give_no_result(program, low_bound):
    text, code, values = program
    state = obliviously(text, values, loop_bound=ENOUGH_TURNS)
    against_unicorn(state, code, values)
    assert state == emulated(text, values) == emulated(text, values, reveal_branches=True)
    with suppress(fc.RunError):
        assert obliviously(text, values, loop_bound=low_bound) == state


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "adder"),
    [("openfhe-gates", "ripple"), ("openfhe-gates", "prefix"), ("concrete", None)],
)
@settings(max_examples=30)
@given(programs(most=5), st.booleans())
def test_their_gates_and_lookups_agree_with_unicorn(backend, adder, program, reveals):
    text, code, values = program
    options = {"inputs": settings_of(values), "adder": adder, "reveal_branches": reveals}
    lowered = prepared(source(text), backend, 2, **options)
    against_unicorn(plan_in_clear(lowered), code, values)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["openfhe-gates", "concrete"])
@settings(max_examples=50)
@given(st.data(), st.sampled_from([8, 16]))
def test_narrow_words_agree_with_the_cleartext_run(backend, data, bits):
    text, _, values = data.draw(programs(bits, most=6) | tangles(bits, most=2))
    options = {"inputs": settings_of(values), "word_bits": bits, "loop_bound": ENOUGH_TURNS}
    lowered = prepared(source(text), backend, **options)
    assert plan_in_clear(lowered) == emulated(text, values, word_bits=bits)


@pytest.mark.parametrize(
    ("text", "result", "carry"),
    [
        ("udiv r0, r0, r3", 0, 0),
        ("lsls r0, r0, r1", 0, 1),
        ("lsrs r0, r0, r1", 0, 1),
        ("lsls r0, r0, r2", 0, 0),
        ("asrs r0, r0, r2", 2**32 - 1, 1),
        ("lsls r0, r0, r4", 2**31 + 1, 0),
    ],
)
def test_division_by_zero_and_oversized_shifts(text, result, carry):
    inputs = settings_of([2**31 + 1, 32, 33, 0, 256])
    for backend in ("openfhe-gates", "concrete"):
        state = plan_in_clear(prepared(source(text), backend, inputs=inputs))
        assert (state["registers"]["r0"], state["flags"]["C"]) == (result, carry)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "threads", "memory", "examples"),
    [
        ("openfhe-gates", 1, "buffer", 12),
        ("openfhe-gates", 2, "file", 12),
        ("concrete", 2, "file", 3),
    ],
)
def test_samples_between_a_client_and_a_server(backend, threads, memory, examples):
    Environment(BACKENDS[backend].environment).build(print)
    options = {"word_bits": 8, "security": "none", "memory": memory, "reveal_branches": True}
    loop = "again: str r0, [r8], #1\nsubs r0, #1\nbne again\nldr r2, [r8, #-2]\nadd r2, r2, r1"
    with Emulator(BACKENDS[backend], threads) as server:
        server.open(prepared(source(loop), backend, inputs=("r0=1",), **options).parameters)
        if receiving := BACKENDS[backend].costs.receiving:
            assert server.peak_bytes() == pytest.approx(receiving, rel=0.07)

        def run(text, values, **own):
            program = prepared(
                source(text), backend, threads, inputs=settings_of(values), **options | own
            )
            case = server.load(program.plan)["case"]
            steps = server.itemize(case)
            found = program.check.read_answer(trimmed(program, server.finish(case)["outputs"]))
            assert found == emulated(text, values, word_bits=8)
            assert len(steps) == len(program.plan.region)
            return case

        case = run(loop, [3, 7])
        server.sample(Region(case))
        hidden = "again: str r0, [r8], #1\nsubs r0, #1\nbne again"
        run(hidden, [2], reveal_branches=False, loop_bound=3)
        with pytest.raises(fc.RunError, match="more turns than its bound of 1"):
            run(hidden, [2], reveal_branches=False, loop_bound=1)
        settings(max_examples=examples)(
            given(programs(8, most=3))(lambda p: run(p[0], p[2]) and None)
        )()


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_the_shipped_programs(bits):
    def run(name, *values, **options):
        return obliviously(built_in()[f"emu/{name}"], values, word_bits=bits, **options)

    assert run("countdown")["flags"]["Z"] == 1
    for pair in ((84, 36), (17, 5), (9, 9), (200, 250)):
        assert run("gcd", *pair)["registers"]["r0"] == math.gcd(*pair)
    assert [run("fibonacci", n)["registers"]["r1"] for n in (0, 1, 2, 7, 13)] == [0, 1, 1, 13, 233]
    assert run("dot-product")["registers"]["r0"] == np.dot([3, 1, 4, 1], [5, 9, 2, 6])
    for items in np.random.default_rng(0).integers(256, size=(30, 4)).tolist():
        inputs = tuple(f"[{place * bits // 8}]={item}" for place, item in enumerate(items))
        assert list(run("sort", inputs=inputs)["memory"].values()) == sorted(items)


def bootstraps(text, threads=1, **options):
    program = prepared(
        source(text), "openfhe-gates", threads, inputs=("r0=9", "r1=5"), word_bits=16, **options
    )
    return calls(program, "gate_bootstrap")


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("text", "most"),
    [
        ("add r2, r0, r1", 48),
        ("umull r2, r3, r0, r1", 1000),
        ("smull r2, r3, r0, r1", 1000),
        ("udiv r2, r0, r1", 600),
    ],
)
def test_the_units_take_fewer_bootstraps_than_the_papers(text, most, threads):
    assert most * 0.85 < bootstraps(text, threads) <= most


def summing_loop(turns):
    return source(f"mov r3, #{turns}\nagain: add r1, r1, r0\nsubs r3, r3, #1\nbne again")


@pytest.mark.slow
@pytest.mark.parametrize(("backend", "error"), [("openfhe-gates", 0.001), ("concrete", 0.05)])
@pytest.mark.parametrize("reveals", [False, True])
def test_a_long_loop_is_forecast_from_its_first_turns(backend, error, reveals, monkeypatch):
    options = {"to_run": False, "inputs": ("r0=9",), "word_bits": 8, "reveal_branches": reveals}
    whole = prepared(summing_loop(200), backend, **options)
    monkeypatch.setattr(emulating, "MOST_SCHEDULED_WHOLE", 2000)
    monkeypatch.setattr(emulating, "SCHEDULED_BOOTSTRAPS", 1500)
    forecast = prepared(summing_loop(200), backend, **options)
    assert len(forecast.plan.region) < len(whole.plan.region) / 3
    assert calls(forecast, "round_trip") == 200 * reveals
    assert forecast.tally.total() == pytest.approx(whole.tally.total(), rel=error)


@pytest.mark.slow
def test_a_program_too_long_to_run_has_the_forecast_that_its_refusal_advises():
    program = source("again: mul r1, r1, r0\nsubs r3, r3, #1\nbne again")
    options = {"inputs": ("r0=3", "r1=5", "r3=900"), "loop_bound": 900}
    with pytest.raises(fc.InputError, match="Use `predict`"):
        prepared(program, "openfhe-gates", **options)
    assert (
        calls(prepared(program, "openfhe-gates", to_run=False, **options), "gate_bootstrap") > 1e6
    )


def test_flags_that_nothing_reads_are_not_computed():
    last = "cmp r0, r1"
    assert bootstraps(f"adds r2, r0, r1\n{last}") == bootstraps(f"add r2, r0, r1\n{last}")
    assert bootstraps(
        f"cmp r1, r0\nbhs next\nnext: {last}", reveal_branches=True
    ) == 16 + bootstraps(last)


def test_a_conditional_instruction_needs_no_round_trip_and_a_revealed_branch_one():
    trips = {
        name: fc.predict(f"emu/{name}", reveal_branches=True).operations.get("round_trip")
        for name in ("sort", "countdown")
    }
    assert trips == {"sort": None, "countdown": 42}


def test_the_model_takes_the_prefix_adder_only_where_it_is_faster():
    def forecast(threads, adder=None):
        return fc.predict("units/add", word_bits=16, threads=threads, adder=adder)

    assert [forecast(threads).adder for threads in (1, 2, 48)] == ["ripple", "ripple", "prefix"]
    for threads in (1, 2, 4, 8, 48):
        best = min(forecast(threads, adder).seconds for adder in ("ripple", "prefix"))
        assert forecast(threads).seconds == pytest.approx(best, rel=0.05)
    assert forecast(48).extrapolated
