import json
import os
import subprocess
from itertools import product
from statistics import median

import numpy as np
import pytest

import fhecast as fc
from fhecast.api.tuning import parse_size
from fhecast.frontends.python.reals import prepare
from fhecast.ir.parameters import Request
from fhecast.tuning import real_plans
from fhecast.tuning.plans import rehearse
from fhecast.tuning.twins import real_twin
from support.programs import OPENFHE, fhecast, write_script


@fc.kernel(x=fc.Reals(64))
def chain(x):
    return ((x + x.rotate(1)) * 0.5) ** 4 * x


@fc.kernel(x=fc.Reals(64, 100, 200))
def large(x):
    return (x * x).sum()


@fc.kernel(x=fc.Reals(8, 0.9, 1), bootstrap=True, parameters={"depth": 3})
def deep(x):
    return x**16


@pytest.mark.slow
@pytest.mark.parametrize(("kernel", "bits"), [(chain, 8), (chain, 20), (chain, 34), (large, 12)])
def test_the_winner_is_secure_and_precise_but_not_wasteful(kernel, bits):
    # Each encryption draws its errors anew, so the typical run is what the forecast must match.
    runs = [fc.tune(kernel, precision_bits=bits, threads=1, verify=True) for _ in range(7)]
    for tuned in runs:
        assert (tuned.verified, tuned.measurement["parameters"]["security"]) == (True, 128)
    reached = median(run.verified_precision_bits for run in runs)
    assert reached == pytest.approx(tuned.precision_bits, abs=2.5)
    assert tuned.gain >= 1


@pytest.mark.slow
def test_a_bootstrapping_winner_reaches_its_precision():
    tuned = fc.tune(deep, security="none", log_n=10, precision_bits=10, threads=1, verify=True)
    assert tuned.verified
    assert tuned.verified_precision_bits == pytest.approx(tuned.precision_bits, abs=3.5)


def test_no_set_of_a_grid_is_forecast_to_beat_the_winner(tmp_path):
    winner = fc.tune(chain, precision_bits=20, threads=1)
    for scale, digits in product((40, 45, 50, 59), (1, 2, 3, 5)):
        (tmp_path / "p.json").write_text(
            json.dumps({"scale_bits": scale, "first_bits": scale + 1, "digits": digits})
        )
        assert fc.predict(chain, params=tmp_path / "p.json").seconds >= winner.seconds * 0.999


def test_the_code_builds_the_context_and_the_file_reproduces_the_forecast(workspace, openfhe):
    done = fhecast("tune", "micro/matmul", "--size", 8, "--security", 192, "--json")
    tuned = json.loads(done.stdout)
    ring = subprocess.check_output(
        [openfhe.python, "-c", tuned["code"] + "print(cc.GetRingDimension())"],
        env=os.environ | openfhe.variables(),
    )
    assert int(ring) == 1 << tuned["parameters"]["log_n"]
    again = fc.predict(
        "micro/matmul", size=8, params=tuned["params_file"], threads=tuned["threads"]
    )
    assert (again.seconds, again.peak_bytes) == (tuned["seconds"], tuned["peak_bytes"])
    assert again.parameters["secure_bits"] >= 192


def test_a_memory_limit_costs_time():
    free = fc.tune("micro/matmul")
    limited = fc.tune("micro/matmul", max_memory=free.peak_bytes - 1)
    assert limited.peak_bytes < free.peak_bytes
    assert limited.seconds > free.seconds


def test_a_t2_program_on_reals_is_tuned(tmp_path):
    tuned = fc.tune("t2/euclidean-real", precision_bits=12, output=tmp_path / "p.json")
    again = fc.predict("t2/euclidean-real", params=tuned.params_file, threads=tuned.threads)
    assert (again.seconds, again.hazards) == (tuned.seconds, [])


def test_a_set_that_falls_short_on_the_library_gives_way_to_a_wider_one(monkeypatch):
    demands = {"precision_bits": 20, "threads": 1, "security": "none", "log_n": 12}
    usual = fc.tune(chain, **demands)
    tried = []

    def noisier(backend, true, twin, tell):
        """At the usual winner's scale it leaves 17 bits."""
        tried.append(true.scale_bits)
        return rehearse(backend, true, twin, tell) * 2 ** (usual.precision_bits - 17)

    monkeypatch.setattr(real_plans, "rehearse", noisier)
    tuned = fc.tune(chain, **demands)
    assert tried[0] == usual.params["scale_bits"] < tuned.params["scale_bits"] == tried[-1]
    assert tuned.precision_bits >= 20


def test_a_kernel_that_fills_its_ring_is_rehearsed_while_its_part_is_in_range():
    @fc.kernel(x=fc.Reals(4096, 0.9, 1))
    def centred(x):
        """The halves cancel, and the first slots alone would outgrow the last prime."""
        return (x * np.repeat([0.1, -0.1], 2048)).sum()

    program = prepare(centred, Request(log_n=13))
    twin = real_twin(program)
    assert (twin.parameters.log_n, twin.parameters.slots) == (10, 256)
    assert twin.notes
    assert len(twin.plan.steps) < len(program.plan.steps)
    assert rehearse(OPENFHE, program.parameters, twin, print) < 1e-5


@pytest.mark.parametrize(
    ("program", "options", "message"),
    [
        (chain, {"precision_bits": 60}, r"precision cannot be met: chain can be sure of \d+ bits"),
        (chain, {"log_n": 11}, r"security cannot be met: N = 2\^11 does not give 128-bit"),
        (chain, {"max_memory": "10MB"}, r"memory limit cannot be met: .* and the limit is 10 MB"),
        (chain, {"depth": 2}, "needs 4 levels and has 2"),
        (chain, {"max_memory": "8"}, "with its unit"),
        (chain, {"precision_bits": -1}, "above zero"),
        ("table3/matmul", {}, "list of counts"),
    ],
)
def test_an_impossible_request_names_its_constraint(program, options, message):
    with pytest.raises(fc.InputError, match=message):
        fc.tune(program, **options)


def test_a_file_that_tune_did_not_write_is_kept(tmp_path):
    (tmp_path / "mine.yaml").write_text("digits: 3")
    with pytest.raises(fc.InputError, match="Name another output="):
        fc.tune(chain, output=tmp_path / "mine.yaml")


@pytest.mark.parametrize(
    ("text", "size"), [("8GB", 8e9), ("1.5 gb", 1.5e9), ("512MiB", 2**29), ("2G", 2e9)]
)
def test_sizes_are_read_as_people_write_them(text, size):
    assert parse_size(text) == size


@pytest.mark.slow
def test_the_code_keeps_a_scripts_complex_values_and_sparse_secret(tmp_path):
    settings = "parameters.SetCKKSDataType(COMPLEX); parameters.SetSecretKeyDist(SPARSE_TERNARY)"
    tuned = fc.tune(script=write_script(tmp_path, "show(x + x)", settings))
    assert "SetCKKSDataType(openfhe.COMPLEX)" in tuned.code
    assert "SetSecretKeyDist(openfhe.SPARSE_TERNARY)" in tuned.code
    assert tuned.insecure
    assert "unrated" in str(tuned)


def test_the_file_remembers_to_bootstrap(tmp_path):
    tuned = fc.tune(chain, depth=3, bootstrap=True, precision_bits=4, output=tmp_path / "p.json")
    assert (
        fc.predict(chain, params=tuned.params_file, threads=tuned.threads).seconds == tuned.seconds
    )
