"""Two of the T2 benchmarks on TenSEAL's own tensors, with the compiled programs' parameters."""

from collections.abc import Set
from dataclasses import dataclass, replace

import numpy as np

from fhecast.compiler.program import Check, Program, Target
from fhecast.compiler.words.program import prepare_words
from fhecast.frontends.finding import find_source
from fhecast.frontends.options import Size
from fhecast.frontends.source import Source
from fhecast.frontends.t2.source import T2Source
from fhecast.ir.plan import Plan
from fhecast.ir.schemes import BFV, CKKS
from fhecast.ir.steps import TensorStep
from fhecast.ir.words import REAL
from fhecast.libraries.registry import having

_FORMS = {
    "matmul": ("matmul", "as tensors, with a ciphertext for each element"),
    "euclidean": ("euclidean", "as tensors, with a ciphertext for each element"),
    "euclidean-packed": ("euclidean", "as vectors, with one ciphertext for each point"),
}


@dataclass(frozen=True, kw_only=True)
class TensorSource(Source):
    benchmark: str
    form: str
    size: Size = None

    noun = "TenSEAL's own code"
    has_forecast = False

    @property
    def twin(self) -> T2Source:
        compiled = find_source(self.benchmark)
        assert isinstance(compiled, T2Source)
        return replace(compiled, name=self.name, request=self.request, size=self.size)

    @property
    def summary(self) -> str:
        return (
            f"`{self.benchmark}` in TenSEAL's own API, {_FORMS[self.form][1]}. It has no forecast."
        )

    @property
    def default_size(self) -> int | None:
        return self.twin.default_size

    @property
    def inapplicable(self) -> Set[str]:
        return self.twin.inapplicable

    @property
    def backends(self) -> list[str]:
        return having("tensor_product", CKKS if self.twin.kind == REAL else BFV)

    def _prepare(self, target: Target) -> Program:
        self._require_backend(target, "it is written for another library")
        compiled = self.twin.compile()
        # TenSEAL's contexts always enforce 128 bits.
        twin = prepare_words(compiled, replace(self.request, security=128), target)
        slots = [node.slots[0] for node in compiled.circuit.nodes if node.op == "input"]
        rows = {"matmul": compiled.size or 1, "euclidean": 1, "euclidean-packed": 0}[self.form]
        steps = [TensorStep("tensor_encrypt", (), rows=rows, constant=i) for i in range(2)]
        for op in ["product"] if self.form == "matmul" else ["sub", "square", "sum"]:
            steps.append(TensorStep(f"tensor_{op}", (len(steps) - 1,) if steps[2:] else (0, 1)))
        stop = len(steps)
        steps.append(TensorStep("tensor_decrypt", (stop - 1,)))
        operands = list(np.array(slots, dtype=float).reshape(2, -1))
        return replace(
            twin,
            label=replace(twin.label, summary=self.summary),
            plan=Plan(steps, operands, [stop], 2, stop),
            check=Check([np.concatenate(twin.check.expected)], twin.check.tolerance),
        )


def programs() -> list[TensorSource]:
    return [
        TensorSource(name=f"tensors/{form}{real}", benchmark=f"t2/{benchmark}{real}", form=form)
        for form, (benchmark, _) in _FORMS.items()
        for real in ("", "-real")
    ]
