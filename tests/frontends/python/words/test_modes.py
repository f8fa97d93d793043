"""One file of kernels in every mode: native, data-oblivious, under AES and under FHE."""

import subprocess

import pytest

import fhecast as fc
from fhecast.api.describing import describe
from fhecast.api.programs import execute
from fhecast.frontends.finding import find_source
from fhecast.pipeline.planning.presets import load_preset
from fhecast.store.disk.paths import PACKAGE
from fhecast.store.environments.conda import Environment
from support.programs import fhecast
from support.t2 import Library
from support.typed import prepared

KERNELS = """
import numpy as np
import fhecast as fc

def ordered(x):
    x[:] = np.sort(x)
    return [x, (x[1] * x[0]) // 4]

@fc.kernel(x=fc.Words(fc.Int(8), low=-4, high=3, values=[3, -3]), exact=ordered)
def order(x):
    swaps = x[1] < x[0]
    return [fc.select(swaps, x[1], x[0]), fc.select(swaps, x[0], x[1])], x[0] * x[1] // 4

@fc.kernel(x=fc.Words(fc.Int(32), low=-9, high=9, values=[1, -2, 9], batched=True))
def dot(x):
    return (x * x.rotate(1)).sum()

@fc.kernel(
    x=fc.Words(fc.UInt(64), values=[2**64 - 1]), y=fc.Words(fc.Int(64), values=[-(2**63)])
)
def extremes(x, y):
    return x[0] - 2, y[0] + 1

@fc.kernel(
    x=fc.Words(fc.UInt(8), values=lambda data: data),
    load=lambda file, size: np.loadtxt(file) if file else [1, 1, 1],
)
def bits(x):
    return x[0] & x[1] ^ x[2]

@fc.kernel(x=fc.Reals(lambda size: size), exact=lambda x: np.tanh(x + np.roll(x, -1)), size=8,
           full_size=64)
def smooth(x):
    return fc.polynomial(x + x.rotate(1), np.tanh, low=-2, high=2, degree=7)
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "modes.py").write_text(KERNELS)
    return tmp_path / "modes.py"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "backend", "lines"),
    [
        *(
            ("order", backend, ["-3 3", "-3"])
            for backend in ("native", "clear", "aes", "openfhe-gates", "concrete", "openfhe-bgv")
        ),
        *(("dot", backend, ["-11"]) for backend in ("aes", "openfhe-bfv", "tenseal-bfv")),
        ("extremes", "aes", [str(2**64 - 3), str(1 - 2**63)]),
    ],
)
def test_exec_prints_the_same_everywhere(file, name, backend, lines):
    security = "none" if backend.startswith("openfhe") else None
    outcome = execute(f"{file}:{name}", backend=backend, security=security)
    assert outcome["output"] == lines


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["native", "clear", "aes"])
@pytest.mark.parametrize("name", ["order", "smooth"])
def test_the_modes_are_measured_checked_and_not_called_secure(file, name, backend):
    result = fc.measure(f"{file}:{name}", backend=backend, repeats=1)
    assert result.correct
    assert result.insecure
    assert result.seconds > 0
    assert ("not FHE" if backend == "aes" else "not encrypted") in str(result)


def test_exec_reads_the_data_of_a_file(file):
    file.with_name("words.txt").write_text("12 10 1")
    done = fhecast(
        "exec", f"{file}:bits", "--backend", "clear", "--data", file.with_name("words.txt")
    )
    assert (done.returncode, done.stdout) == (0, "9\n")


def test_only_gates_count_as_bootstraps(file):
    kernel = find_source(f"{file}:bits").kernel
    assert describe(prepared(kernel, "aes"))["operations"] == {"and": 1, "xor": 1}
    assert describe(prepared(kernel, "openfhe-gates"))["operations"]["gate_bootstrap"] == 16


def test_the_native_form_runs_in_the_worker_on_fresh_inputs(file):
    program = prepared(find_source(f"{file}:order").kernel, "native")
    file.write_text(KERNELS.replace("x[:] = np.sort(x)", "x += 1"))
    library = Library("native")
    with library.worker:
        assert library.outputs(program)[0].tolist() == [4, -2, -2]
        library.worker.ask("itemize", case=0)
        assert library.worker.ask("finish", case=0)["outputs"] == [[4, -2, -2]]


def test_aes_salts_every_block():
    """The library is only in its own environment."""
    script = """
from fhecast.libraries.plain.runtime.aes import Backend
from fhecast.ir.plan import Plan
from fhecast.ir.steps import WordStep
from fhecast.ir.parameter_sets import WORDS, PlainParameters
plan = Plan([WordStep("encrypt", (), 8, True)], [], [], 1, 1)
encrypt = Backend(PlainParameters(WORDS)).bind(plan.steps[0], plan)
print(encrypt().hex(), encrypt().hex())
"""
    environment = Environment("aes")
    environment.build(print)
    printed = subprocess.check_output([environment.python, "-Bc", script], cwd=PACKAGE.parent)
    first, second = (bytes.fromhex(block) for block in printed.decode().split())
    assert len(first) == len(second) == 16
    assert first[:8] != second[:8]


def test_a_ranking_holds_only_fhe(file):
    ranking = fc.predict(f"{file}:order", backend="all")
    named = {each.backend for each in ranking.ranking} | set(ranking.refused)
    assert "openfhe-gates" in named
    assert not named & {"aes", "native", "clear"}


def test_a_preset_asks_for_the_full_size_as_paper(file):
    preset = file.with_name("full.yaml")
    preset.write_text("sweeps: [{programs: [{program: 'modes.py:smooth', sizes: paper}]}]")
    assert [entry.source.size for entry in load_preset(preset).sweeps[0].entries] == [64]


@pytest.mark.parametrize("backend", ["aes", "native"])
def test_a_mode_on_one_thread_refuses_two(file, backend):
    with pytest.raises(fc.InputError, match="has one thread"):
        fc.measure(f"{file}:order", backend=backend, threads=2)
