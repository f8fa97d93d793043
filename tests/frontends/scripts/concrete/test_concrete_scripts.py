"""Concrete scripts under `predict` and `measure`. Each is slow to start, so they are few."""

import re

import pytest

import fhecast as fc

pytestmark = pytest.mark.slow
PRELUDE = """\
from pathlib import Path
from concrete import fhe
here = Path(__file__).parent
def compiled(function, inputset, **options):
    return fhe.Compiler(function, {"x": "encrypted"}).compile(inputset, **options)
"""  # the body begins on line 6


def write(folder, body, name="own.py"):
    (folder / name).write_text(PRELUDE + body)
    return folder / name


def test_a_forecast_has_the_calls_and_sizes_of_a_real_run_and_leaves_files_alone(tmp_path):
    script = write(
        tmp_path,
        """\
circuit = compiled(lambda x: x**2 % 3, [[0, 0], [3, 3]], compress_evaluation_keys=True)
circuit.server.save(here / "server.zip")
server, client = fhe.Server.load(here / "server.zip"), circuit.client
query, keys = client.encrypt([2, 3]).serialize(), client.evaluation_keys.serialize()
client.keys.serialize_to_file(here / "keys")
client.keys.load(here / "keys")
read = fhe.EvaluationKeys.deserialize(keys)
answer = server.run(fhe.Value.deserialize(query), evaluation_keys=read).serialize()
assert client.decrypt(fhe.Value.deserialize(answer)).tolist() == [1, 0]
(here / "sizes").write_text(f"{len(keys)} {len(query)} {len(answer)}")
""",
    )
    (tmp_path / "keys").write_text("mine")
    forecast = fc.predict(script=script)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["keys", "own.py"]
    assert (tmp_path / "keys").read_text() == "mine"
    assert (forecast.hazards, forecast.insecure, forecast.extrapolated) == ([], False, True)
    assert forecast.parameters["secure_bits"] == 128

    measured = fc.measure(script=script, events="", repeats=1)
    assert forecast.operations == measured.operations == {"run": 1}
    assert forecast.contexts == measured.contexts
    lines = [{(row["line"], row["phase"]) for row in each.lines} for each in (forecast, measured)]
    assert lines == 2 * [{(9, "keygen"), (9, "encrypt"), (13, "evaluation"), (14, "decrypt")}]
    real = list(map(int, (tmp_path / "sizes").read_text().split()))
    assert list(forecast.transfer_bytes.values()) == pytest.approx(real, rel=0.02)


def test_what_goes_wrong_in_silence_is_a_hazard_and_what_is_sound_is_none(tmp_path):
    script = write(
        tmp_path,
        """\
total = compiled(lambda x: x[0] + x[1] + x[2], [[7, 0, 0], [0, 7, 0], [0, 0, 7]])
assert total.encrypt_run_decrypt([1, 2, 3]) == total.simulate([1, 2, 3]) == 6
total.encrypt_run_decrypt([7, 7, 7])
query = total.encrypt([1, 1, 1]); total.keygen(force=True)
total.run(query)
compiled(lambda x: x**2 % 5, range(8), p_error=0.1).encrypt_run_decrypt(1)
@fhe.module()
class Counter:
    @fhe.function({"x": "encrypted"})
    def step(x):
        return (x + 1) % 4
counter = Counter.compile({"step": list(range(4))})
assert counter.step.decrypt(counter.step.run(counter.step.run(counter.step.encrypt(3)))) == 1
wide = compiled(lambda x: x // 3, [0, 2**12 - 1])
assert wide.encrypt_run_decrypt(3000) == 1000
compiled(lambda x: fhe.LookupTable([1, 0, 1])[x], range(3)).encrypt_run_decrypt(3)
""",
    )
    forecast = fc.predict(script=script)
    expected = [r"8: .* value at own.py:6 lies outside", "10: .* other keys"]
    expected += ["21: .* beyond a table", "11: The chance"]
    assert len(forecast.hazards) == len(expected), forecast.hazards
    for hazard, pattern in zip(forecast.hazards, expected, strict=True):
        assert re.match(f"own.py:{pattern}", hazard)
    runs = {row["line"]: row["seconds"] for row in forecast.lines if row["phase"] == "evaluation"}
    assert runs[7] < runs[11] < runs[20]


def test_the_compilers_refusal_has_its_line_and_reason(tmp_path):
    script = write(tmp_path, "def half(x):\n    return x * 0.5\ncompiled(half, range(8))\n")
    with pytest.raises(fc.InputError, match=r"own.py:5: .*only integers .*\(own.py:7\)"):
        fc.predict(script=script)
    assert [each.name for each in tmp_path.iterdir()] == ["own.py"]


def test_each_half_is_forecast_alone(tmp_path):
    client = write(
        tmp_path,
        """\
circuit = compiled(lambda x: x**2 % 3, range(4)); circuit.server.save(here / "server.zip")
(here / "keys").write_bytes(circuit.client.evaluation_keys.serialize())
(here / "query").write_bytes(circuit.encrypt(2).serialize())
""",
    )
    server = write(
        tmp_path,
        """\
keys = fhe.EvaluationKeys.deserialize((here / "keys").read_bytes())
query = fhe.Value.deserialize((here / "query").read_bytes())
fhe.Server.load(here / "server.zip").run(query, evaluation_keys=keys).serialize()
""",
        "server.py",
    )
    first, second = fc.predict(script=client), fc.predict(script=server)
    assert first.seconds == pytest.approx(sum(first.setup_seconds.values()))
    assert second.operations == {"run": 1}
    assert second.transfer_bytes == first.transfer_bytes | {"answer": first.transfer_bytes["query"]}
    assert any("values are unknown" in note for note in second.notes)


def test_memory_has_the_copies_of_keys_that_are_serialized(tmp_path):
    script = write(
        tmp_path,
        """\
circuit = compiled(lambda x: x**2 % 3, range(4))
sent = circuit.client.evaluation_keys.serialize()
for _ in range(2):
    circuit.server.run(circuit.encrypt(2), evaluation_keys=fhe.EvaluationKeys.deserialize(sent))
""",
    )
    measured = fc.measure(script=script, events="", repeats=1)
    assert fc.predict(script=script).peak_bytes == pytest.approx(measured.peak_bytes, rel=0.1)
