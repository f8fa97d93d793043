"""TenSEAL scripts under `predict` and `measure`."""

import json
import subprocess

import pytest

import fhecast as fc
from fhecast.store.environments.conda import Environment

pytestmark = pytest.mark.slow
PRELUDE = """\
import tenseal as ts
from pathlib import Path
def ckks(bits=(39, 30, 40), scale=30, ring=4096, **options):
    context = ts.context(ts.SCHEME_TYPE.CKKS, ring, coeff_mod_bit_sizes=bits, **options)
    context.global_scale = 2**scale
    return context
here = Path(__file__).parent
"""  # the body begins on line 8
CLIENT = """\
context = ckks(); context.generate_galois_keys()
(here / "secret").write_bytes(context.serialize(save_secret_key=True))
(here / "keys").write_bytes(context.serialize())
(here / "query").write_bytes(ts.ckks_vector(context, [1, 2, 3, 4]).serialize())
"""
SERVER = """\
context = ts.context_from((here / "keys").read_bytes())
query = ts.ckks_vector_from(context, (here / "query").read_bytes())
(here / "answer").write_bytes(query.mm([[1, 2]] * 4).serialize())
"""


def write(folder, body, name="own.py"):
    (folder / name).write_text(PRELUDE + body)
    return folder / name


def test_a_forecast_and_a_measurement_see_the_same_calls_and_leave_files_alone(tmp_path):
    script = write(
        tmp_path,
        """\
context = ckks(); context.generate_galois_keys()
x = ts.ckks_vector(context, [1, 2, 3])
y = (2 + x).dot([0.5, 0.5, 1]); y += y
assert abs(y.decrypt()[0] - 17) < 0.01
whole = ts.context(ts.SCHEME_TYPE.BFV, 4096, 40961, [30, 20, 24])
ts.bfv_tensor(whole, [[1, 2]]).transpose()
import copy; copy.deepcopy(ts.bfv_vector(whole, [1])).data.mul_plain(2)
with open(here / "log", "a") as log: log.write("ran")
context.seal_context().data.key_context_data().parms().save(str(here / "set"))
""",
    )
    (tmp_path / "set").write_text("mine")
    forecast = fc.predict(script=script)
    assert ((tmp_path / "set").read_text(), (tmp_path / "log").exists()) == ("mine", False)
    measured = fc.measure(script=script, repeats=2, events="")
    assert (tmp_path / "log").read_text() == "ran"
    assert forecast.operations == {"add": 1, "add_scalar": 1, "copy": 1, "dot": 1, "transpose": 1}
    for name in ("operations", "contexts", "backend", "transfer_bytes"):
        assert json.dumps(getattr(forecast, name)) == json.dumps(getattr(measured, name))
    places = [[(x["line"], x["phase"], x["count"]) for x in o.lines] for o in (forecast, measured)]
    assert places[0] == places[1]
    # 109 bits are all that 128-bit security allows at N = 2^12, and 75 all that 192 bits do.
    assert [(c["log_qp"], c["secure_bits"]) for c in forecast.contexts] == [(109, 128), (74, 192)]
    assert forecast.memory["evaluation_keys"] == 1 + 22 + 1
    assert (forecast.hazards, forecast.unpriced) == ([], ["a call on `.data` (own.py:14)"])
    assert 8 < forecast.precision_bits < 20


def test_each_silent_failure_is_a_hazard_with_its_line(tmp_path):
    body = """\
ts.ckks_vector(ckks([40, 25, 40], 22), [1, 2]).square().decrypt()
(ts.ckks_vector(ckks(), [900]) * 900).decrypt()
(ts.ckks_vector(ckks(), [1e-7, 2e-7]) + 0).decrypt()
context = ckks(); context.generate_galois_keys()
x = (ts.ckks_vector(context, [1, 2]) + [1, 1]).mm([[1, 2], [3, 4]])
x.decrypt()
ts.ckks_vector(context, [1]).decrypt(ckks().secret_key())
whole = ts.context(ts.SCHEME_TYPE.BFV, 4096, 1032193)
(ts.bfv_vector(whole, [1000]) * 1000).decrypt()
x = ts.bfv_vector(whole, [1]); x *= x; x *= x
assert x.decrypt() != [1]
"""
    hazards = "\n".join(fc.predict(script=write(tmp_path, body)).hazards)
    assert [line.split(":")[1] for line in hazards.splitlines()] == [
        "8",
        "9",
        "10",
        "12",
        "14",
        "16",
        "18",
    ]
    causes = "unlike the scale", "reach 8.1e+05", "from noise", "by 2,", "key", "wrap", "own.py:17"
    assert all(cause in line for cause, line in zip(causes, hazards.splitlines(), strict=True))


def test_workers_are_counted_and_scikit_learn_is_lent(tmp_path):
    body = """\
import multiprocessing, sklearn.linear_model
context = ckks()
def square(n): return (ts.ckks_vector(context, [n]) * n).serialize()
with multiprocessing.Pool(2) as pool: squares = pool.map(square, [1, 2, 3, 900])
def read(data): return ts.ckks_vector_from(context, data).decrypt()[0]
assert [round(read(each)) for each in squares[:3]] == [1, 4, 9]
read(squares[3])
"""
    forecast = fc.predict(script=write(tmp_path, body))
    assert forecast.operations["mult_scalar"] == 4
    (hazard,) = forecast.hazards
    assert hazard.startswith("own.py:12, called from own.py:14: ")


def test_a_small_or_encrypted_bias_before_a_matrix_is_no_hazard(tmp_path):
    body = """\
context = ckks([60, 40, 60], 40, 8192); context.generate_galois_keys()
x, matrix = ts.ckks_vector(context, [1, 2]), [[1, 2], [3, 4]]
(x + [2**-8, 2**-8]).mm(matrix).decrypt()
(x + ts.ckks_vector(context, [1, 1])).mm(matrix).decrypt()
"""
    forecast = fc.predict(script=write(tmp_path, body))
    assert forecast.hazards == []
    # The second output reads its first input from a repeat, which lacks the bias: 2 * 2^-8.
    assert forecast.precision_bits == pytest.approx(7, abs=0.1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("ts.ckks_vector(ckks(), [1]) ** 4", ":8: ValueError: scale out of bounds. .* Add inner"),
        ("ckks([60, 40, 60])", ":4: ValueError: .* not set correctly: .* security standard"),
        ("ts.sealapi.KeyGenerator(None)", ":8: .* not SEAL's own calls"),
    ],
)
def test_a_refusal_has_its_line_and_reason(tmp_path, body, message):
    with pytest.raises(fc.InputError, match=message):
        fc.predict(script=write(tmp_path, body))


def test_threads_share_a_product_with_a_matrix_unless_the_script_says_one(tmp_path):
    body = """\
shared, alone = ckks(), ckks(n_threads=1)
shared.generate_galois_keys(); alone.generate_galois_keys()
ts.ckks_vector(shared, [1] * 64).mm([[1]] * 64)
ts.ckks_vector(alone, [1] * 64).mm([[1]] * 64)
"""
    lines = fc.predict(script=write(tmp_path, body), threads=4).lines
    shared, alone = (line["seconds"] for line in lines if line["phase"] == "evaluation")
    assert 0.25 < shared / alone < 0.3


def test_memory_has_what_is_kept_and_not_what_is_dropped(tmp_path):
    body = """\
x = ts.ckks_vector(ckks(), [1])
for _ in range(3): kept = None; kept = [(x + x, x.serialize()) for _ in range(200)]
"""
    forecast = fc.predict(script=write(tmp_path, body))
    each = forecast.memory["ciphertext_bytes"] + forecast.transfer_bytes["query"] / 600
    idle = fc.predict(script=write(tmp_path, body.replace("200", "1")))
    assert 195 * each < forecast.peak_bytes - idle.peak_bytes < 205 * each


def test_each_half_is_forecast_from_the_real_files_of_the_other(tmp_path):
    client, server = write(tmp_path, CLIENT, "client.py"), write(tmp_path, SERVER, "server.py")
    for half in client, server:
        subprocess.run([Environment("tenseal").python, half], check=True)
    real = {name: (tmp_path / name).read_bytes() for name in ("keys", "query", "answer")}
    sizes = {name: len(data) for name, data in real.items()}
    assert fc.predict(script=client).transfer_bytes == pytest.approx(
        sizes | {"answer": 0}, rel=0.02
    )
    forecast = fc.predict(script=server)
    assert forecast.transfer_bytes == pytest.approx(sizes, rel=0.02)
    assert forecast.operations == {"deserialize": 1, "matmul": 1, "serialize": 1}
    reader = """\
context = ts.context_from((here / "secret").read_bytes())
answer = ts.ckks_vector_from(context, (here / "answer").read_bytes()).decrypt()
assert [round(each) for each in answer] == [10, 20]
"""
    assert fc.predict(script=write(tmp_path, reader)).transfer_bytes["answer"] == sizes["answer"]
    assert all((tmp_path / name).read_bytes() == data for name, data in real.items())


def test_narrow_primes_are_slower_to_serialize_than_wide_ones(tmp_path):
    script = write(
        tmp_path,
        """\
ts.ckks_vector(ckks((36, 36, 36), ring=8192), [1]).serialize()
ts.ckks_vector(ckks((50, 50, 50), ring=8192), [1]).serialize()
""",
    )
    rows = fc.predict(script=script).lines
    by_line = {row["line"]: row["seconds"] for row in rows if row["phase"] == "evaluation"}
    assert by_line[8] / by_line[9] == pytest.approx(3, rel=0.2)
