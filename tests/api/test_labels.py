"""A script's security label, which every output must give alike."""

import csv
import io
import json
from pathlib import Path

import pytest

import fhecast as fc
from fhecast.libraries.openfhe.reading import read
from fhecast.store.job import JobResult
from support.programs import fhecast, write_script

PRELUDE = """\
from openfhe import *
def context(kind, ring=0, **given):
    settings = kind()
    if ring: given |= dict(SecurityLevel=HEStd_NotSet, RingDim=ring)
    if kind is not CCParamsCKKSRNS: given |= dict(PlaintextModulus=65537)
    for name, value in given.items(): getattr(settings, "Set" + name)(value)
    cc = GenCryptoContext(settings)
    for feature in (PKE, KEYSWITCH, LEVELEDSHE): cc.Enable(feature)
    return cc
def use(cc, encode="MakeCKKSPackedPlaintext", sums=1):
    keys = cc.KeyGen()
    x = cc.Encrypt(keys.publicKey, getattr(cc, encode)([1, 2]))
    for _ in range(sums): y = cc.EvalAdd(x, x)
    return cc.Decrypt(y, keys.secretKey)
def ckks(*ring, **given): return use(context(CCParamsCKKSRNS, *ring, **given))
def bfv(*ring, **given): use(context(CCParamsBFVRNS, *ring, **given), "MakePackedPlaintext")
def bgv(*ring, **given): use(context(CCParamsBGVRNS, *ring, **given), "MakePackedPlaintext")
"""
FLOODED = "DecryptionNoiseMode=NOISE_FLOODING_DECRYPT, NoiseEstimate=20"
LABELS = {
    "ckks(ScalingModSize=45)": "192-bit secure (128 asked)",
    # The extra prime of FLEXIBLEAUTOEXT takes this one over the limit.
    "ckks(8192, ScalingModSize=30)": "insecure",
    "ckks(SecretKeyDist=SPARSE_TERNARY)": "unrated (a sparse secret)",
    "ckks(1024, SecretKeyDist=SPARSE_TERNARY)": "insecure",
    "bfv(SecretKeyDist=SPARSE_TERNARY)": "unrated (a sparse secret)",
    "bgv(StandardDeviation=0.5)": "unrated (a standard deviation of 0.5)",
    "bgv(StandardDeviation=3.19)": "128-bit secure",
    f"ckks({FLOODED})": "unrated (noise flooding)",
    "bfv(MultipartyMode=NOISE_FLOODING_MULTIPARTY)": "unrated (noise flooding)",
    "bfv(8192, MultipartyMode=NOISE_FLOODING_MULTIPARTY)": "insecure",
    "bfv(8192, MultiplicativeDepth=3, EncryptionTechnique=EXTENDED)": "insecure",
    "cc = context(CCParamsCKKSRNS); text = Serialize(cc, BINARY); ReleaseAllContexts(); "
    "use(DeserializeCryptoContextString(text, BINARY))": "192-bit secure (128 asked)",
}


def script_of(folder, body):
    (folder / "s.py").write_text(PRELUDE + body)
    return folder / "s.py"


def measure(script):
    return fc.measure(script=script, repeats=1, events=[])


def exported():
    (row,) = csv.DictReader(io.StringIO(fhecast("export", "measurements").stdout))
    return row


@pytest.mark.slow
@pytest.mark.parametrize("body", LABELS)
def test_every_output_has_the_same_label(tmp_path, body):
    script, label = script_of(tmp_path, body), LABELS[body]
    forecast, measured = fc.predict(script=script), measure(script)
    assert forecast.contexts == measured.contexts
    stored = JobResult.load(Path(measured.result_file))
    assert stored.parameter_set.security_label == label
    for text in (str(forecast), str(measured), forecast._repr_html_(), stored.label):
        assert f", {label}" in text
    assert forecast.insecure == measured.insecure == ("-bit secure" not in label)


def test_a_context_from_a_file_is_unrated(tmp_path):
    file = repr(str(tmp_path / "context"))
    saves = f"cc = context(CCParamsCKKSRNS); use(cc); SerializeToFile({file}, cc, BINARY)"
    measure(script_of(tmp_path, saves))
    measured = measure(script_of(tmp_path, f"use(DeserializeCryptoContext({file}, BINARY)[0])"))
    assert measured.insecure
    assert "unrated (a context read from a file)" in str(measured)


def test_export_gives_the_scripts_own_label(tmp_path):
    measure(script_of(tmp_path, "ckks(8192, ScalingModSize=30)"))
    row = exported()
    assert ", insecure" in row["parameters"]
    assert (row["secure_bits"], row["insecure"], row["security_label"]) == ("", "True", "insecure")


def test_a_script_is_as_weak_as_its_weakest_context(tmp_path):
    measured = measure(script_of(tmp_path, "use(context(CCParamsCKKSRNS), sums=50); ckks(256)"))
    row = exported()
    assert measured.parameters["secure_bits"]
    assert (measured.insecure, row["insecure"], row["secure_bits"]) == (True, "True", "")
    assert "another is insecure" in str(measured)
    assert "another is insecure" in row["parameters"]


def test_gates_of_the_scripts_own_sizes_are_unrated(tmp_path):
    body = """
cc = BinFHEContext(); cc.GenerateBinFHEContext(STD128, True, 12)
cc.EvalNOT(cc.Encrypt(cc.KeyGen(), 1))"""
    measured = measure(script_of(tmp_path, body))
    assert measured.insecure
    assert read(measured.parameters).security_label.startswith("unrated")


def test_tune_claims_no_standard_for_a_sparse_secret(tmp_path):
    script = script_of(tmp_path, "ckks(SecretKeyDist=SPARSE_TERNARY, BatchSize=8)")
    tuned = fc.tune(script=script, output=tmp_path / "tuned.json", verify=True)
    assert tuned.insecure
    assert "unrated (a sparse secret)" in str(tuned)
    assert "-bit secure" not in str(tuned)
    assert json.loads((tmp_path / "tuned.json").read_text())["security"] == "none"


def test_a_stored_label_is_never_raised(tmp_path):
    summary = fc.predict(script=script_of(tmp_path, "bgv(8192)")).parameters
    assert not read(summary).insecure
    assert read(summary | {"log_qp": 219, "insecure": True}).insecure


def test_flooding_costs_the_precision_that_it_does_in_the_library(tmp_path, capsys):
    body = f"""
plain = ckks(2048, {FLOODED}); plain.SetLength(1024)
print("=", (sum(v * v for v in plain.GetRealPackedValue()[2:]) / 1022) ** 0.5)"""
    script = script_of(tmp_path, body)
    fc.predict(script=script), measure(script)
    lines = capsys.readouterr().err.splitlines()
    simulated, real = (float(line[1:]) for line in lines if line[:1] == "=")
    assert simulated == pytest.approx(real, rel=0.25)


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "works"), [(46, True), (45, False)])
def test_a_bootstrap_needs_a_first_prime_near_the_scale(tmp_path, scale, works):
    settings = f"parameters.SetMultiplicativeDepth(20); parameters.SetScalingModSize({scale})"
    body = """cc.EvalBootstrapSetup([1, 1], [0, 0], 8); cc.EvalBootstrapKeyGen(keys.secretKey, 8)
cc.EvalBootstrap(x)"""
    script = write_script(tmp_path, body, settings)
    for command in (["predict"], ["measure", "--repeats", 1, "--events", ""]):
        done = fhecast(*command, "--script", script)
        assert (done.returncode == 0, "correction factor" in done.stderr) == (works, not works)
