"""What the server learns, the bounds on loops, and what hiding costs."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fhecast as fc
from fhecast.compiler.emulator import hiding, machine
from fhecast.compiler.emulator.stages import Stages
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.emulation import Emulator
from fhecast.profiler.process import LibraryError
from fhecast.profiler.worker import Region, Worker
from support.arm import REGISTERS, emulated, obliviously, settings_of, source, tangles
from support.programs import fhecast
from support.t2 import calls, prepared

TESTS_LAST = "again: add r1, #2\nsubs r0, #1\nbne again"
TESTS_FIRST = "again: cmp r0, #0\nbeq done\nadd r1, #2\nsub r0, #1\nb again\ndone:"
ROTATED = "b test\nagain: add r1, #2\nsub r0, #1\ntest: cmp r0, #0\nbne again"


def work_of(plan):
    """Its steps, but for the encryptions."""
    return plan.steps[plan.start :]


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["openfhe-gates", "concrete"])
@settings(max_examples=25)
@given(tangles(8, most=3), st.lists(st.integers(0, 255), min_size=REGISTERS, max_size=REGISTERS))
def test_the_server_does_the_same_for_any_two_inputs(backend, program, others):
    text, _, values = program
    first, second = (
        prepared(source(text), backend, inputs=settings_of(each), word_bits=8, loop_bound=2)
        for each in (values, others)
    )
    assert first.plan.listing == second.plan.listing
    assert work_of(first.plan) == work_of(second.plan)
    assert calls(first, "round_trip") == 0
    server = Stages(first.plan.listing, BACKENDS[backend].scheme)
    assert server.next_stage().asked is None
    assert work_of(replace(first.plan, steps=server.steps)) == work_of(first.plan)


def test_the_server_is_sent_no_value_and_no_text_of_the_source(monkeypatch):
    text = """// canary, in a comment
        // @set r1=1122334455
        // @bound canary_label=1
        .equ canary_name, 77
        ldr r2, canary_data
        canary_label: tst r0, #canary_name
        bne canary_label
        canary_data: .word 2233445566"""
    named = replace(source(text), file="canary.s")
    program = prepared(named, "openfhe-gates", inputs=("r0=3344556677",), security="none")
    other = prepared(named, "openfhe-gates", inputs=("r0=5", "r1=6"), security="none")
    sent, tell = [], Worker.tell

    def recorded(worker, command, **arguments):
        if isinstance(worker, Emulator):
            files = [Path(arguments["steps"]).read_text()] if "steps" in arguments else []
            sent.extend([json.dumps(arguments | {"case": None}), *files])
        tell(worker, command, **arguments)

    monkeypatch.setattr(Worker, "tell", recorded)
    with Emulator(BACKENDS["openfhe-gates"], 1) as server:
        server.open(program.parameters)
        for each in (program, other):
            server.sample(Region(server.load(each.plan)["case"]))
    assert any('"op": "and"' in each for each in sent)
    assert sent[1:4] == sent[4:]
    for secret in ("canary", "1122334455", "2233445566", "3344556677"):
        assert not any(secret in each for each in sent)


def test_unless_it_was_told_to_the_client_answers_no_branch(monkeypatch):
    options = {"inputs": ("r0=0",), "word_bits": 8, "security": "none", "reveal_branches": True}
    text = "cmp r0, #0\nbeq done\nmov r1, #1\ndone:"
    asking = prepared(source(text), "openfhe-gates", **options)
    with Emulator(BACKENDS["openfhe-gates"], 1) as server:
        ask = server.client.ask
        monkeypatch.setattr(
            server.client,
            "ask",
            lambda command, *form, **more: ask(
                command,
                *form,
                **more | ({"reveals_branches": False} if command == "encrypt" else {}),
            ),
        )
        server.open(asking.parameters)
        case = server.load(asking.plan)["case"]
        with pytest.raises(LibraryError, match="not asked to reveal"):
            server.sample(Region(case))


@pytest.mark.parametrize(("loop", "line"), [(TESTS_LAST, 4), (TESTS_FIRST, 3), (ROTATED, 6)])
def test_a_bound_allows_exactly_so_many_turns(loop, line):
    text = f"// @bound 3\n{loop}"
    assert [obliviously(text, [n])["registers"]["r1"] for n in (1, 2, 3)] == [2, 4, 6]
    with pytest.raises(fc.RunError, match=rf"^test\.s:{line}: .*bound of 3.*--loop-bound"):
        obliviously(text, [4])
    assert obliviously(text, [4], loop_bound=4) == emulated(loop, [4])


def test_each_loop_may_have_its_own_bound_and_the_error_names_the_one_too_low():
    text = """// @bound 2 inner=3
        outer: mov r2, r1
        inner: add r3, #1
        subs r2, #1
        bne inner
        subs r0, #1
        bne outer"""
    assert obliviously(text, [2, 3])["registers"]["r3"] == 6
    for values, message in (([3, 3], r"s:7: .*bound of 2"), ([2, 4], r"s:5: .*bound of 3")):
        with pytest.raises(fc.RunError, match=message):
            obliviously(text, values)


@pytest.mark.slow
def test_a_low_bound_is_a_hazard_of_the_forecast_and_an_error_of_the_run():
    low, enough = (
        fc.predict("emu/fibonacci", inputs={"r0": n}, word_bits=8, loop_bound=1) for n in (2, 1)
    )
    assert (len(low.hazards), enough.hazards, low.operations) == (1, [], enough.operations)
    options = ["--set", "r0=2", "--word-bits", 8, "--loop-bound", 1, "--security", "none"]
    run = fhecast("exec", "emu/fibonacci", *options)
    assert (run.returncode, run.stdout) == (1, "")
    assert "Error: fibonacci.s:13: on these inputs this loop takes more turns" in run.stderr


@pytest.mark.parametrize("directive", ["", "// @bound 1"])
def test_a_public_loop_heeds_no_bound_and_its_pointer_is_an_address(directive):
    text = f"""{directive}
        mov r2, #4
        again: ldr r3, [r1], #4
        cmp r3, r0
        bls small
        add r4, r4, r3
        str r0, [r1, #-4]
        small: subs r2, #1
        bne again
        .word 5, 9, 2, 7"""
    state = obliviously(text, [5])
    assert (state["registers"]["r4"], list(state["memory"].values())) == (16, [5, 5, 2, 5])


def test_a_search_with_a_public_end_needs_no_bound():
    text = "again: ldr r3, [r1]\ncmp r3, r0\nbeq found\nadd r1, #4\ncmp r1, #12\nbne again\nfound:"
    text += "\n.data\n.word 5, 9, 2"
    assert [obliviously(text, [n])["registers"]["r1"] for n in (5, 9, 2, 1)] == [0, 4, 8, 12]


def test_the_last_test_of_a_loop_is_followed_by_no_body():
    text = "mov r1, #8\nagain: subs r0, #1\nbmi done\nstr r0, [r1, #-4]!\nb again\ndone:"
    assert obliviously(text, [2], loop_bound=2)["memory"] == {"0": 0, "4": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TESTS_LAST, r"3: .* no bound.*@bound 16.*--reveal-branches"),
        ("a: add r1, #1\ntst r1, #1\nbeq b\nnop\nb: cmp r1, r0\nbne a", r"6: .* no bound"),
        ("a: add r1, #1\ncmp r1, r0\nbeq b\ncmp r1, #20\nbne a\nb:", r"5: .* no bound"),
        (
            "a: mov r1, #200\nb: subs r1, #1\nbne b\nsubs r0, #1\nbeq c\ntst r1, #1\nbeq a\nc:",
            "7: .* no bound",
        ),
        ("cmp r0, #0\nbeq a\nmov r1, #4\na: ldr r2, [r1]", r"4: .*on the path that one chose"),
        ("// @bound many", r"1: @bound 'many' is not understood"),
        ("nop\n// @bound 0", r"2: @bound '0' is not understood"),
        (f"// @bound agian=2\n{TESTS_LAST}", r"1: .* names no label. Did you mean 'again'"),
        (f"// @bound end=2\n{TESTS_LAST}\nend:", r"4: .* in no loop"),
        (
            "".join(f"l{n}: nop\n" for n in range(40))
            + "".join(f"bne l{n}\n" for n in reversed(range(40))),
            r"33: loops nest more than 32 deep",
        ),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_hidden_is_refused_with_its_line(text, message, monkeypatch):
    monkeypatch.setattr(machine, "MOST_STEPS", 500)
    monkeypatch.setattr(hiding, "MOST_UNBOUNDED_TURNS", 10)
    with pytest.raises(fc.InputError, match=rf"^test\.s:{message}"):
        obliviously(text, [1])


def bootstraps(text, **options):
    inputs = ("r0=1", "r1=2", "r2=3", "r3=4", "[0]=5")
    program = prepared(source(text), "openfhe-gates", inputs=inputs, word_bits=8, **options)
    return calls(program, "gate_bootstrap")


def test_a_hidden_branch_costs_what_conditional_instructions_do_wherever_its_block_lies():
    rest = "mul r3, r3, r2"
    conditional = bootstraps(f"cmp r0, r1\naddeq r2, r2, r0\n{rest}")
    assert bootstraps(f"cmp r0, r1\nbne on\nadd r2, r2, r0\non: {rest}") == conditional
    aside = f"cmp r0, r1\nbeq aside\non: {rest}\nb end\naside: add r2, r2, r0\nb on\nend:"
    assert bootstraps(aside) == conditional


def test_a_loop_that_fills_memory_selects_each_word_once():
    text = "again: str r1, [r8], #1\nsubs r0, #1\nbne again"
    assert bootstraps(text, loop_bound=60) < 2.1 * bootstraps(text, loop_bound=30)


def test_forward_branches_run_on_bgv_too():
    program = prepared(
        source("cmp r0, r1\nbhs done\nmov r0, r1\ndone:"),
        "openfhe-bgv",
        inputs=("r0=3", "r1=200"),
        word_bits=8,
    )
    assert [int(bit[0]) for bit in program.check.expected[:8]] == [200 >> n & 1 for n in range(8)]
