"""T2 programs for tests: written in a line, drawn at random, and run on any backend."""

import numpy as np
from hypothesis import strategies as st

from fhecast.compiler.program import Target
from fhecast.compiler.words import clear
from fhecast.frontends.options import with_options
from fhecast.frontends.t2.source import T2Source
from fhecast.libraries.plain.runtime.clear import Backend
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.worker import Region, Worker
from fhecast.worker.executor import Executor

ARITHMETIC = ["+", "-", "*"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
BITWISE = ["&", "|", "^", "<<", ">>", ">>>", "/", "%", "&&", "||"]


def file(name, text):
    return T2Source(name="test", file=name, text=text)


def source(body):
    return file("test.t2", f"int main(void) {{\n{body}\nreturn 0;\n}}\n")


def printed(program, as_bits=False, **options):
    """By the cleartext interpreter."""
    program = source(program) if isinstance(program, str) else program
    compiled = with_options(program, options).compile()
    return clear.printed_lines(compiled.circuit, compiled.values, as_bits)


def prepared(program, backend, threads=1, to_run=True, **options):
    program = source(program) if isinstance(program, str) else program
    target = Target(BACKENDS[backend], threads, to_run)
    return with_options(program, options).prepare(target)


def calls(program, op):
    return sum(count for operation, count in program.tally.items() if operation.op == op)


def trimmed(program, outputs):
    return [
        np.array(got[: len(want)])
        for got, want in zip(outputs, program.check.expected, strict=True)
    ]


def run_in_clear(program):
    """Its plan, step by step, with no library."""
    executor = Executor(Backend(program.parameters), program.plan)
    executor.make_inputs({})
    return program.check.read_answer(trimmed(program, executor.finish(executor.run_region())))[
        "output"
    ]


class Library:
    """One worker for many programs. It makes new keys only when the parameters change."""

    def __init__(self, backend, threads=1):
        self.backend, self.threads = backend, threads
        self.worker, self.parameters = Worker(BACKENDS[backend], threads), None

    def run(self, program):
        return program.check.read_answer(self.outputs(program))["output"]

    def outputs(self, program):
        if program.parameters != self.parameters:
            self.described = self.worker.open(program.parameters)["library"]
            self.parameters = program.parameters
        case = self.worker.load(program.plan)["case"]
        self.worker.sample(Region(case))
        self.reply = self.worker.ask("finish", case=case)
        return trimmed(program, self.reply["outputs"])


@st.composite
def programs(draw, operators, most=15, statements=5, lengths=(1, 1, 2, 3), kind="EncInt"):
    """Straight-line code on three variables, all of which it prints."""
    names, numbers = st.sampled_from("abc"), st.integers(0, most)
    lines = [f"{kind} a, b, c;"]
    for name in "abc":
        count = draw(st.sampled_from(lengths))
        slots = draw(st.lists(numbers, min_size=count, max_size=count))
        lines.append(f"{name} = {{ {', '.join(map(str, slots))} }};")
    tests = [operator for operator in operators if operator in COMPARISONS]
    for _ in range(draw(st.integers(1, statements))):
        x, y, operator = draw(names), draw(names), draw(st.sampled_from(operators))
        number = draw(numbers) + 1
        forms = [f"{x} {operator} {y}"] * 3 + [f"{x} {operator} {number}"]
        forms += [f"{number} {operator} {x}", f"~{x}", f"-{x}", "rotate", "timer"]
        forms += [f"({x}) ? {number} : {y}", f"!{x}"] if tests else []
        forms += [f"({x} {test} {y}) ? {z} : {y}" for test in tests[2:3] for z in (x, number)]
        form = draw(st.sampled_from(forms))
        if form == "rotate":
            lines.append(f"rotate_left({x}, {draw(st.integers(-4, 4))});")
        elif form == "timer":
            lines.append(draw(st.sampled_from(["tstart();", "tstop();"])))
        else:
            lines.append(f"{draw(names)} = {form};")
    return "\n".join([*lines, *(f"print_batched({name}, 7);" for name in "abc")])
