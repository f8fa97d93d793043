"""Writes a plan of lookups in Concrete's own dialects of MLIR.

Concrete's Python tracer would size each integer by the values that it sees on a few inputs. Here
the ranges are known, so every integer has the table's width, and every plan gets the same keys.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from fhecast.compiler.lookups.forms import MOST_WEIGHT, TABLE_BITS
from fhecast.ir.plan import Plan
from fhecast.ir.steps import LookupStep

_SECRET = f"!FHE.eint<{TABLE_BITS}>"
_CLEAR = f"i{TABLE_BITS + 1}"
_ENTRIES = 1 << TABLE_BITS

Steps = Sequence[LookupStep] | Mapping[int, LookupStep]  # by position


class Function(NamedTuple):
    """Lookups that run as one call. It takes the results of all the functions before it."""

    name: str
    steps: range
    results: list[int]


def functions_of(plan: Plan) -> list[Function]:
    """The inputs, then what comes before, in and after the timed region."""
    inputs = sum(step.op == "encrypt" for step in plan.steps)
    end = len(plan.steps) - len(plan.outputs)
    phases = {
        "before": range(inputs, plan.start),
        "region": plan.region,
        "after": range(plan.stop, end),
    }
    functions = [Function("inputs", range(inputs), list(range(inputs)))]
    for name, steps in phases.items():
        inside = {arg for step in plan.steps[steps.start : steps.stop] for arg in step.args}
        later = {arg for step in plan.steps[steps.stop :] for arg in step.args}
        # A result that nothing reads is returned too, or the compiler would drop its lookups.
        results = [position for position in steps if position in later or position not in inside]
        functions += [Function(name, steps, results)] if steps else []
    return functions


def module(plan: Plan, functions: list[Function]) -> str:
    steps = plan.steps_of(LookupStep)
    texts = [_function(steps, functions[n], functions[:n]) for n in range(1, len(functions))]
    return _module(_identity(len(functions[0].results)), *texts)


def identity_module(length: int) -> str:
    """All that a client needs, to encrypt or decrypt so many values."""
    return _module(_identity(length))


def stage_module(steps: Steps, sources: list[list[int]], work: range, revealed: list[int]) -> str:
    """It takes a tensor for each source, and returns anything revealed, then all that it made.

    Stages that do the same, as in a loop, get the same text.
    """
    earlier = [Function(f"a{i}", range(0), each) for i, each in enumerate(sources)]
    returned = (revealed, list(work)) if revealed else (list(work), None)
    return _module(_function(steps, Function("stage", work, returned[0]), earlier, returned[1]))


def _module(*functions: str) -> str:
    return "\n".join(["module {", _noisiest(), *functions, "}"])


def _identity(length: int) -> str:
    kind = _tensor(length)
    return f"func.func @inputs(%x: {kind}) -> {kind} {{ return %x : {kind} }}"


def _noisiest() -> str:
    """Never called. The optimizer picks the keys for it, whatever else is in the module."""
    table = f"tensor<{_ENTRIES}xi64>"
    lookup = f'"FHE.apply_lookup_table"(%{{}}, %t) : ({_SECRET}, {table}) -> {_SECRET}'
    return f"""func.func @noisiest(%x: {_SECRET}) -> {_SECRET} {{
        %t = arith.constant dense<{[1, 0] * (_ENTRIES // 2)}> : {table}
        %w = arith.constant {MOST_WEIGHT // 4} : {_CLEAR}
        %four = arith.constant 4 : {_CLEAR}
        %a = {lookup.format("x")}
        %b = "FHE.mul_eint_int"(%a, %w) : ({_SECRET}, {_CLEAR}) -> {_SECRET}
        %d = "FHE.mul_eint_int"(%b, %four) : ({_SECRET}, {_CLEAR}) -> {_SECRET}
        %c = {lookup.format("d")}
        return %c : {_SECRET}
    }}"""


def _function(
    steps: Steps, own: Function, earlier: list[Function], also: list[int] | None = None
) -> str:
    body = _Body(steps)
    for function in earlier:
        body.name_elements(f"%{function.name}", function.results)
    for _, wave in groupby(own.steps, lambda position: steps[position].wave):
        body.look_up(list(wave))
    arguments = ", ".join(f"%{each.name}: {_tensor(len(each.results))}" for each in earlier)
    returned = [own.results, also] if also else [own.results]
    results = ", ".join(body.gather(map(body.value, each)) for each in returned)
    kinds = ", ".join(_tensor(len(each)) for each in returned)
    head = f"func.func @{own.name}({arguments}) -> ({kinds}) {{"
    return "\n".join([head, *body.lines, f"return {results} : {kinds}", "}"])


class _Body:
    def __init__(self, steps: Steps) -> None:
        self.lines: list[str] = []
        self._steps = steps
        self._names: dict[str, str] = {}
        self._homes: dict[int, tuple[str, int, int]] = {}

    def name_elements(self, tensor: str, positions: list[int]) -> None:
        self._homes |= {p: (tensor, index, len(positions)) for index, p in enumerate(positions)}

    def value(self, position: int) -> str:
        tensor, index, length = self._homes[position]
        place = self._define(f"arith.constant {index} : index")
        return self._define(f"tensor.extract {tensor}[{place}] : {_tensor(length)}")

    def gather(self, values: Iterable[str]) -> str:
        names = list(values)
        return self._define(f"tensor.from_elements {', '.join(names)} : {_tensor(len(names))}")

    def look_up(self, wave: list[int]) -> None:
        """As one operation on a tensor, whose loop Concrete shares among its threads."""
        operands, tables = [], []
        for step in (self._steps[position] for position in wave):
            operands.append(self._sum(step.args, step.weights, step.addend))
            tables.append([*step.table, *[0] * _ENTRIES][:_ENTRIES])
        kind, shape = _tensor(len(wave)), f"tensor<{len(wave)}x{_ENTRIES}xi64>"
        arguments = self.gather(operands), self._define(f"arith.constant dense<{tables}> : {shape}")
        call = f'"FHELinalg.apply_multi_lookup_table"({", ".join(arguments)})'
        self.name_elements(self._define(f"{call} : ({kind}, {shape}) -> {kind}"), wave)

    def _sum(self, args: tuple[int, ...], weights: tuple[int, ...], offset: int) -> str:
        """A partial sum may leave the table's range, since the arithmetic wraps and comes back."""
        total = ""
        for arg, weight in zip(args, weights, strict=True):
            term = self.value(arg)
            term = term if weight == 1 else self._with_number("mul_eint_int", term, weight)
            both = f"({_SECRET}, {_SECRET}) -> {_SECRET}"
            total = self._define(f'"FHE.add_eint"({total}, {term}) : {both}') if total else term
        wrapped = (offset + _ENTRIES) % (2 * _ENTRIES) - _ENTRIES
        return self._with_number("add_eint_int", total, wrapped) if wrapped else total

    def _with_number(self, op: str, value: str, number: int) -> str:
        constant = self._define(f"arith.constant {number} : {_CLEAR}")
        return self._define(f'"FHE.{op}"({value}, {constant}) : ({_SECRET}, {_CLEAR}) -> {_SECRET}')

    def _define(self, expression: str) -> str:
        if expression not in self._names:
            self._names[expression] = f"%v{len(self._names)}"
            self.lines.append(f"{self._names[expression]} = {expression}")
        return self._names[expression]


def _tensor(length: int) -> str:
    return f"tensor<{length}x{_SECRET}>"
