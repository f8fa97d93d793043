import runpy
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
from hypothesis import strategies as st

import fhecast as fc
from fhecast.compiler.program import Target
from fhecast.frontends.options import with_options
from fhecast.frontends.python.finding import KERNELS
from fhecast.frontends.python.finding import built_in as kernels
from fhecast.frontends.python.sources import source_of
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.libraries.plain.runtime import clear
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.job import Job, Sampling
from fhecast.worker.executor import Executor

OPENFHE = BACKENDS["openfhe-ckks"]

# Each keeps values within [-1, 1], and works on numpy arrays and encrypted values alike.
MOVES = {
    "average": lambda x, y, k: (x + y) * 0.5,
    "difference": lambda x, y, k: (x - y) / 2,
    "product": lambda x, y, k: x * y,
    "products": lambda x, y, k: (x * y - y * y) * 0.5,
    "negate": lambda x, y, k: -x,
    "shift": lambda x, y, k: 0.25 - x * 0.5,
    "mask": lambda x, y, k: x * np.cos(np.arange(len(x)) + k),
    "bias": lambda x, y, k: x * y * 0.5 - np.sin(np.arange(len(x))) / 2,
    "mixed": lambda x, y, k: (x * y + x) * 0.5,
    "rotate": lambda x, y, k: rotate(x, k),
    "stencil": lambda x, y, k: rotate(x, k) * 0.5 + rotate(x, -1) * 0.5,
    "mean": lambda x, y, k: total(x) / len(x),
    "cube": lambda x, y, k: x**3,
}
recipes = st.lists(
    st.tuples(st.sampled_from(sorted(MOVES)), *[st.integers(0, 20)] * 2, st.integers(-9, 9)),
    min_size=1,
    max_size=7,
)
lengths = st.sampled_from([1, 2, 5, 8, 12, 16])


def rotate(x, k):
    return x.rotate(k) if isinstance(x, fc.Encrypted) else np.roll(x, -k)


def total(x):
    return x.sum() if isinstance(x, fc.Encrypted) else np.full(len(x), x.sum())


def follow(recipe, x, y):
    values = [x, y]
    for move, first, second, k in recipe:
        values.append(MOVES[move](values[~(first % len(values))], values[second % len(values)], k))
    return values[-1], values[len(values) // 2]


def kernel_of(recipe, length):
    """The kernel, with plain numpy as its exact function."""

    def circuit(x, y):
        return follow(recipe, x, y)

    return fc.kernel(x=fc.Reals(length), y=fc.Reals(length), exact=circuit)(circuit)


def built_in(name, **options):
    return with_options(source_of(name, kernels()[name]), options).prepare(
        Target(BACKENDS[DEFAULT_BACKEND])
    )


def workload(name):
    """The names that a workload's file defines."""
    return SimpleNamespace(**runpy.run_path(str(KERNELS / "workloads" / f"{name}.py")))


def run_in_clear(program):
    executor = Executor(clear.Backend(program.parameters), program.plan)
    executor.make_inputs({})
    return executor.finish(executor.run_region())


def counts(program):
    ops = [program.plan.steps[position].op for position in program.plan.region]
    return {op: ops.count(op) for op in ops}


def small_job(*names, threads=1, cpus=None, timeout=None, **sampling):
    programs = [built_in(n, log_n=11, depth=8, slots=1024) for n in names or ["primitives/mult"]]
    defaults = {"repeats": 2, "visits": 1, "min_seconds": 0.002, "passes": ()}
    return Job(OPENFHE, programs, threads, Sampling(**defaults | sampling), cpus, timeout)


def command(*arguments):
    return [sys.executable, "-P", "-m", "fhecast.cli", *map(str, arguments)]


def fhecast(*arguments, **options):
    return subprocess.run(
        command(*arguments), capture_output=True, text=True, check=False, **options
    )


PRELUDE = """\
from openfhe import *
parameters = CCParamsCKKSRNS()
parameters.SetSecurityLevel(HEStd_NotSet)
parameters.SetRingDim(256)
parameters.SetBatchSize(8)
parameters.SetMultiplicativeDepth(6)
{settings}
cc = GenCryptoContext(parameters)
for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE, FHE): cc.Enable(feature)
keys = cc.KeyGen()
cc.EvalMultKeyGen(keys.secretKey)
x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([0.1, 0.3, 0.5, 0.7]))
def show(c):
    values = cc.Decrypt(c, keys.secretKey).GetRealPackedValue()[:4]
    print(c.GetLevel(), c.GetNoiseScaleDeg(), c.NumberCiphertextElements(), *values)
"""


def write_script(folder, body, settings=""):
    """The body begins on line 16, with `cc`, `keys`, a ciphertext `x` and `show`."""
    path = folder / "my script.py"
    path.write_text(PRELUDE.format(settings=settings) + body + "\n")
    return path
