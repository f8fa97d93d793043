"""A script's prices, against the library's own methods, work, keys and memory in the true ring."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import fhecast as fc
from fhecast.frontends.scripts.openfhe.rehearsal import Rehearsal
from fhecast.frontends.scripts.source import Script
from fhecast.ir.recording import Unrecordable
from fhecast.libraries.openfhe.gate_sizes import GateSizes
from fhecast.libraries.openfhe.parameters import GATE_SETS
from fhecast.profiler.recorder import Recorder
from support.programs import write_script

pytestmark = pytest.mark.slow

LISTS_METHODS = """
import json, openfhe
kinds = openfhe.CryptoContext, openfhe.BinFHEContext, openfhe.SchemeletRLWEMP
print(json.dumps([name for kind in kinds for name in vars(kind) if name[0] != "_"]))
"""
# They ask, set, clear or store. Serialization has prices and tests of its own.
WITHOUT_WORK = (
    *("Get", "get", "Set", "set", "Has", "Find", "Enable", "Clear", "Insert", "GenerateLUT"),
    *("Serialize", "Deserialize", "BTKeyLoad", "BTKeyMapLoad"),
)
# On gates these take microseconds, or are in the price of the keys.
NEGLIGIBLE = {"EvalNOT", "EvalConstant", "KeyGenN", "GenerateBinFHEContext", "EvalFHEWtoCKKSSetup"}

# Each of its steps does more in the true ring than in the twin.
GROWING = """
from openfhe import *
def context(depth, **more):
    settings = CCParamsCKKSRNS()
    usual = {"SecurityLevel": HEStd_NotSet, "RingDim": 4096, "MultiplicativeDepth": depth}
    for name, value in (usual | more).items(): getattr(settings, "Set" + name)(value)
    cc = GenCryptoContext(settings)
    for feature in (PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE, FHE): cc.Enable(feature)
    return cc, cc.KeyGen()
cc, keys = context(12)
cc.EvalSumKeyGen(keys.secretKey)
cc.EvalRotateKeyGen(keys.secretKey, [-1, -1025, -513, 1500, -1])
x = cc.Encrypt(keys.publicKey, cc.MakeCKKSPackedPlaintext([0.001] * 2048))
kept = [cc.EvalSum(x, 2048), cc.EvalRotate(x, -1025), *(x.Clone() for _ in range(40))]
other, secret = context(16, SecretKeyDist=SPARSE_TERNARY, ScalingModSize=59, BatchSize=8)
other.EvalBootstrapSetup([2, 2], [0, 0], 8)
other.EvalMultKeyGen(secret.secretKey)
other.EvalBootstrapKeyGen(secret.secretKey, 8)
other.EvalBootstrap(other.Encrypt(secret.publicKey, other.MakeCKKSPackedPlaintext([0.1], 1, 14)))
"""


def run_plainly(openfhe, *arguments, session=None):
    variables = os.environ | openfhe.variables() | {"OMP_NUM_THREADS": "1"}
    variables = session.variables(variables) if session else variables
    return subprocess.check_output([openfhe.python, *arguments], env=variables, text=True)


def test_every_method_that_does_work_is_priced_or_named(openfhe):
    methods = json.loads(run_plainly(openfhe, "-c", LISTS_METHODS))
    rehearsal = Rehearsal.of(Script.read(Path(__file__).with_name("every_call.py")), quiet=True)
    labels, recording = dict(rehearsal.report["labels"]), rehearsal.recording()
    named = {entry.split()[0] for entry in recording.unpriced}
    rows = {(row.site.line, row.site.op) for row in recording.usage.rows if row.times > 0}
    priced = {
        labels[label]["method"]
        for call in rehearsal.report["calls"]
        for label, _ in call["labels"]
        if (call["line"], call["op"]) in rows
    }
    working = {name for name in methods if not name.startswith(WITHOUT_WORK)}
    assert len(working) > 150
    assert working - priced - named == NEGLIGIBLE
    assert len(named) < 10


def test_a_context_on_gates_is_unpriced_without_its_keys(tmp_path):
    body = "gates = BinFHEContext(); gates.GenerateBinFHEContext(TOY)\n"
    body = body * 2 + "gates.BTKeyGen(gates.KeyGen())"
    forecast = fc.predict(script=write_script(tmp_path, body))
    assert forecast.unpriced == ["GenerateBinFHEContext (my script.py:16)"]


def test_work_keys_and_memory_are_those_of_the_true_ring(tmp_path, openfhe):
    script = tmp_path / "growing.py"
    script.write_text(GROWING)
    forecast = fc.predict(script=script)
    weighs = GROWING + 'print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])'
    with Recorder.for_environment(openfhe).session() as session:
        resident = int(run_plainly(openfhe, "-c", weighs, session=session))
        seen = session.read()
    assert forecast.work == pytest.approx(seen.only(["sum", "rotate", "bootstrap"]).work, rel=0.04)
    made = sum(row.calls * row.keys for row in seen.rows)
    assert forecast.memory["evaluation_keys"] == pytest.approx(made, abs=1)
    assert forecast.peak_bytes == pytest.approx(1024 * resident, rel=0.1)


def test_each_trials_keys_stay_until_they_are_cleared(tmp_path):
    trials = (
        "for _ in range(4):\n"
        "    {}\n"
        "    cc.EvalRotateKeyGen(cc.KeyGen().secretKey, list(range(1, 6)))\n"
        "show(cc.EvalAdd(x, x))"
    )
    kept, cleared = (
        fc.predict(script=write_script(tmp_path, trials.format(step)), log_n=15)
        for step in ("pass", "cc.ClearEvalAutomorphismKeys()")
    )
    assert [each.memory["evaluation_keys"] for each in (kept, cleared)] == [21, 6]
    each_key = kept.memory["bytes_per_key"]
    assert kept.peak_bytes - cleared.peak_bytes == pytest.approx(15 * each_key, rel=0.02)


def test_without_a_compiler_primitives_price_it_and_the_rest_is_named(tmp_path, monkeypatch):
    body = (
        "cc.EvalSumKeyGen(keys.secretKey)\n"
        "y = cc.EvalLogistic(cc.EvalRotate(cc.EvalMult(x, x), 1), -1, 1, 5)\n"
        "show(cc.EvalMult(y, y))\n"
        "show(cc.EvalLinearWSum([y, y], [0.5, 0.5]))"
    )
    script = write_script(tmp_path, body)
    observed = fc.predict(script=script, log_n=14, speedup={"ntt": 2})

    def refuse(*_):
        raise Unrecordable("The recorder needs a compiler.")

    monkeypatch.setattr(Recorder, "for_environment", refuse)
    plain = fc.predict(script=script, log_n=14, speedup={"ntt": 2})
    assert (observed.unpriced, plain.unpriced) == ([], ["EvalLinearWSum (my script.py:19)"])
    assert any("needs a compiler" in note for note in plain.notes)
    assert plain.seconds == pytest.approx(observed.seconds, rel=0.2)
    assert plain.peak_bytes == pytest.approx(observed.peak_bytes, rel=0.25)
    for each in (observed, plain):
        assert sum(each.work_seconds.values()) == pytest.approx(each.seconds)
        assert 1.1 < each.what_if["gain"] < 2


def test_the_sizes_of_gates_give_the_keys_that_were_measured(tmp_path, openfhe):
    saves = (
        "import openfhe, sys\n"
        "for name in sys.argv[2:]:\n"
        "    cc = openfhe.BinFHEContext()\n"
        "    cc.GenerateBinFHEContext(getattr(openfhe, name))\n"
        "    openfhe.SerializeToFile(f'{sys.argv[1]}/{name}', cc, openfhe.JSON)"
    )
    secure = [GATE_SETS[bits] for bits in (128, 192, 256)]
    run_plainly(openfhe, "-c", saves, tmp_path, *(each.name for each in secure))
    for measured in secure:
        sizes = GateSizes.of((tmp_path / measured.name).read_bytes())
        assert sizes.key_bytes + sizes.table_bytes == pytest.approx(measured.key_bytes, rel=0.06)
