"""The assembler's spellings and refusals, and the two processes behind `exec`."""

import json
import re
import subprocess
import time

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fhecast as fc
from fhecast.compiler.emulator import machine
from fhecast.frontends.finding import built_in
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.emulation import Emulator
from fhecast.profiler.worker import Region
from fhecast.store.disk.paths import PACKAGE
from support.arm import emulated, obliviously, source
from support.programs import command, fhecast
from support.t2 import prepared


@pytest.mark.parametrize(
    ("standard", "other"),
    [
        ("mov r0, #42\nl: subs r0, r0, #3\nbne l", "MOV R0 R0 42\nL:\nSUBS R0 R0 3\nB_NE L"),
        ("str r0, [r5, #8]\nldr r2, [r5, #8]", ".equ AT, 8\nSTORE R0 AT\nLOAD R2 8"),
        (
            "lsl r2, r0, #1\nlsr r3, r0, r1\nasr r4, r0, #2",
            "LLS R2 R0 1\nLRS R3 R0 R1\nARS R4, R0 2",
        ),
        ("orr r2, r0, r1\neor r3, r0, r1\nmvn r4, r0", "OR R2 R0 R1\nXOR R3 R0, R1\nNOT R4 R0"),
        (
            "add r0, r0, #0x10\nadd r1, r1, r1, lsl #1",
            "add r0, 0b10000 @ two\nadd r1, r1, lsl #1 ; x",
        ),
        ("cmp r0, r1\naddshs r2, r0, r1", "/* a\nb */ CMP R0, R1 // c\n.text\nAddCSS r2, r0, r1"),
        (
            "mov r13, #65\nrsb r1, r0, #0",
            "# a note\n.global _start\n_start: ldr sp, ='A'\nneg r1, r0",
        ),
        ("udiv r0, r0, r1\nmul r1, r1, r0\nb end\nnop\nend:", "DIV R0 R0 R1\nmul r1, r0"),
    ],
)
def test_both_spellings_mean_the_same(standard, other):
    assert emulated(standard, [200, 3]) == emulated(other, [200, 3]) != emulated("", [200, 3])


def test_every_way_to_give_an_address():
    state = emulated(
        """ldr r1, =second
        ldr r2, [r1], #4
        ldr r3, [r1, #4]!
        mov r4, #2
        ldr r5, [r1, -r4, lsl #2]
        ldr r6, first
        str r6, [r1]
        .data
        first: .word -1
        second: .word 20, 30, 40
        .space 8
        last: .word last"""
    )
    assert [state["registers"][f"r{n}"] for n in (1, 2, 3, 5)] == [12, 20, 40, 20]
    assert (state["memory"]["12"], state["memory"]["24"]) == (2**32 - 1, 24)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ad r0, r1, r2", "no instruction 'ad'. Did you mean"),
        ("push {r0}", "no instruction 'push'"),
        ("add r0, r16, r1", "'r16' is no register"),
        ("mov x0, #1", "'x0' is no register"),
        ("mov pc, lr", "program counter"),
        ("bne strat", "'strat' is no label of an instruction. Did you mean 'start'"),
        ("start: nop", "'start' is defined twice"),
        ("add r0", "an operand or a bracket is missing"),
        ("add r0, r1, r2, r3", "'r3' does not belong here"),
        ("ldr r0, [r1", "bracket is missing"),
        ("ldr r0, 65536", "the address 65536 is out of range"),
        ("str r0, [r1, #-4]", "the address 4294967292 is out of range"),
        ("ldr r0, [r1, #2]", "the address 2 is out of range. Give a multiple of 4"),
        ("ldr r1, [r0]", "depends on an encrypted input"),
        ("ldr r1, nowhere", "'nowhere' is no number or label of data"),
        ("mov r0, #0x100000000", "does not fit 32 bits"),
        ("bfc r0, #30, #4", "bit field"),
        ("lsl r0, r0, #-1", "shifts by -1"),
        (".space 1000000000", "does not fit the memory"),
        (".byte 1", "directive .byte"),
        ("ldr r0, " + "[" * 10_000, "does not belong here"),
        ("again: b again", "still running at the limit of 100,000 instructions"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_refused_with_its_line(line, message):
    with pytest.raises(fc.InputError, match=rf"^test\.s:3: .*{message}"):
        emulated(f"start: /* one\n two */ nop\n{line}", [1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": {"r15": 1}}, "inputs= 'r15=1' is not understood"),
        ({"inputs": ["r0=1.5"]}, "is not understood"),
        ({"inputs": {"r0": 256}, "word_bits": 8}, "does not fit 8 bits"),
        ({"inputs": {3: 1}}, "address out of range"),
        ({"word_bits": 12}, "8, 16 or 32"),
        ({"adder": "fast"}, "Choose ripple or prefix"),
        ({"adder": "prefix", "backend": "concrete"}, "adder= is for gates"),
        ({"backend": "openfhe-bgv"}, "it branches"),
        ({"backend": "openfhe-bgv", "reveal_branches": True}, "no client to ask"),
        ({"loop_bound": 0}, "loop_bound= is 0"),
        ({"size": 3}, "size= is for .* inputs by inputs="),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(fc.InputError, match=message):
        fc.predict("emu/gcd", **options)


@pytest.mark.slow
@settings(max_examples=400)
@given(st.sampled_from(["emu/gcd", "emu/dot-product", "emu/countdown"]), st.data())
def test_a_mangled_program_runs_or_is_refused_in_words(name, data):
    tokens = re.findall(r"//[^\n]*|\w+|\s+|.", built_in()[name].text)
    new = st.sampled_from(tokens) | st.text(max_size=2) | st.sampled_from([*"[]!=-", " lsl ", ""])
    for _ in range(data.draw(st.integers(1, 3))):
        tokens[data.draw(st.integers(0, len(tokens) - 1))] = data.draw(new)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(machine, "MOST_STEPS", 200)
        try:
            outcome = list(obliviously("".join(tokens)))
        except (fc.InputError, fc.RunError) as error:
            outcome = str(error)[:7]
    assert outcome in (["registers", "flags", "memory"], "test.s:")


@pytest.mark.slow
@pytest.mark.parametrize("options", [["--backend", "clear"], ["--security", "none"]])
@pytest.mark.parametrize(("mode", "trips"), [("--loop-bound=4", 0), ("--reveal-branches", 4)])
def test_exec_gives_registers_flags_and_round_trips(options, mode, trips):
    inputs = ["--set", "r0=30", "--set", "R1=0xc", "--word-bits", 8, mode]
    answer = json.loads(fhecast("exec", "emu/gcd", *inputs, *options, "--json").stdout)
    assert (answer["registers"]["r0"], answer["registers"]["r14"]) == (6, 0)
    assert answer["flags"] == {"N": 0, "Z": 1, "C": 1, "V": 0}
    assert answer["round_trips"] == answer["operations"].get("round_trip", 0) == trips
    assert answer["output"] == ["r0 = 6", "r1 = 6", "NZCV = 0110"]


def test_exec_prints_what_is_not_zero_and_needs_no_bound_in_the_clear():
    run = fhecast("exec", "emu/gcd", "--set", "r0=600", "--set", "r1=6", "--backend", "clear")
    assert run.stdout == "r0 = 6\nr1 = 6\nNZCV = 0110\n"


@pytest.mark.slow
def test_the_server_is_told_no_input_and_follows_the_clients_answers():
    def program(count):
        text = "again: add r1, #1\nsubs r0, #1\nbne again"
        options = {"word_bits": 8, "security": "none", "reveal_branches": True}
        return prepared(source(text), "openfhe-gates", inputs=(f"r0={count}",), **options)

    short, long = program(2), program(5)
    assert short.plan.listing == long.plan.listing
    with Emulator(BACKENDS["openfhe-gates"], 1) as server:
        server.open(short.parameters)
        for each in (short, long):
            case = server.load(each.plan)["case"]
            server.sample(Region(case))
            assert server.finish(case)["outputs"] == [x.tolist() for x in each.check.expected]


def test_the_servers_library_has_no_secret_key(openfhe, tmp_path):
    code = """if True:
        from fhecast.libraries.openfhe.runtime.gates import *
        from fhecast.libraries.openfhe.parameters import OpenFheGates
        parameters = OpenFheGates.of(None)
        client = Client(parameters)
        client.export_keys("keys")
        server = Server(parameters, "keys")
        for role in (client, server):
            print(any(isinstance(v, openfhe.LWEPrivateKey) for v in vars(role).values()))"""
    variables = openfhe.variables() | {"PYTHONPATH": str(PACKAGE.parent)}
    output = subprocess.check_output([openfhe.python, "-c", code], env=variables, cwd=tmp_path)
    assert output.split() == [b"True", b"False"]


@pytest.mark.slow
def test_when_the_client_dies_the_server_ends_with_a_clear_error():
    arguments = command("exec", "emu/countdown", "--security", "none")
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        workers = []
        while len(workers) < 2 or workers[1].cpu_times().user < 0.6:
            assert run.poll() is None
            time.sleep(0.02)
            children = sorted(psutil.Process(run.pid).children(), key=psutil.Process.create_time)
            workers = [p for p in children if "libraries.openfhe.runtime.main" in p.cmdline()]
        client, server = workers
        client.kill()
        output, errors = run.communicate(timeout=30)
    assert (run.returncode, output) == (1, "")
    assert "The client died, so the server has stopped" in errors
    assert not server.is_running()
