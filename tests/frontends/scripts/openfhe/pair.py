"""A client and a server. Arguments: ask, answer or read; a folder; cases; a rotation."""

import json
import os
import sys

import openfhe as o

role, folder, cases, *more = sys.argv[1:]
ROTATION = int(more[0]) if more else 3
# The scheme, log N, the batch, the format, and whether Python writes the library's strings.
RINGS = {
    "ckks": ("CKKS", 12, 0, o.BINARY, False),
    "sparse": ("CKKS", 13, 16, o.BINARY, True),
    "bootstrap": ("CKKS", 11, 8, o.BINARY, False),
    "bgv": ("BGV", 11, 0, o.JSON, False),
    "bfv": ("BFV", 12, 0, o.BINARY, False),
    "text": ("BFV", 11, 0, o.JSON, True),
}
GATES = {"gates": o.TOY, "secure_gates": o.STD128}
BUDGET = [1, 1]


class Files:
    def __init__(self, case, form=o.BINARY, as_strings=False):
        self.folder, self.form, self.as_strings = f"{folder}/{case}", form, as_strings
        self.mode = "b" if form is o.BINARY else ""

    def write(self, name, thing=None, keys="", tag=""):
        path = f"{self.folder}/{name}"
        if self.as_strings:
            with open(path, "w" + self.mode) as file:
                of_keys = keys and getattr(o, f"Serialize{keys}String")(self.form, tag)
                file.write(of_keys or o.Serialize(thing, self.form))
        elif keys:
            assert getattr(o.CryptoContext, f"Serialize{keys}")(path, self.form, tag)
        else:
            assert o.SerializeToFile(path, thing, self.form)

    def read(self, name, kind):
        path = f"{self.folder}/{name}"
        if self.as_strings:
            with open(path, "r" + self.mode) as file:
                return getattr(o, f"Deserialize{kind}String")(file.read(), self.form)
        if kind in ("EvalMultKey", "EvalAutomorphismKey"):
            return getattr(o.CryptoContext, f"Deserialize{kind}")(path, self.form)
        thing, is_read = getattr(o, f"Deserialize{kind}")(path, self.form)
        assert is_read, path
        return thing


def context(case):
    scheme, log_n, batch, *_ = RINGS[case]
    settings = getattr(o, f"CCParams{scheme}RNS")()
    settings.SetSecurityLevel(o.HEStd_NotSet)
    settings.SetRingDim(1 << log_n)
    settings.SetBatchSize(batch)
    settings.SetMultiplicativeDepth(18 if case == "bootstrap" else 2)
    if scheme == "CKKS":
        settings.SetScalingModSize(59)
    else:
        settings.SetPlaintextModulus(65537)
    cc = o.GenCryptoContext(settings)
    for feature in (o.PKE, o.KEYSWITCH, o.LEVELEDSHE, o.ADVANCEDSHE):
        cc.Enable(feature)
    return cc


def ask(case, files):
    cc = context(case)
    keys = cc.KeyGen()
    secret, tag = keys.secretKey, keys.secretKey.GetKeyTag()
    cc.EvalMultKeyGen(secret)
    # The last two are one rotation in a small ring.
    cc.EvalRotateKeyGen(secret, [3, -7, 3 + 512])
    if case == "bootstrap":
        cc.Enable(o.FHE)
        cc.EvalBootstrapSetup(BUDGET, [0, 0], 8)
        cc.EvalBootstrapKeyGen(secret, 8)
    elif case in ("ckks", "bfv"):
        cc.EvalSumKeyGen(secret)
    if RINGS[case][0] == "CKKS":
        plain = cc.MakeCKKSPackedPlaintext([0.1, 0.2, 0.3, 0.4, 0.5], 1, 16 * (case == "bootstrap"))
    else:
        plain = cc.MakePackedPlaintext([1, 2, 3, 4, 5])
    files.write("context", cc)
    files.write("secret", secret)
    files.write("public", keys.publicKey)
    files.write("mult", keys="EvalMultKey", tag=tag)
    files.write("rotations", keys="EvalAutomorphismKey", tag=tag)
    files.write("query", cc.Encrypt(keys.publicKey, plain))


def answer(case, files):
    cc = files.read("context", "CryptoContext")
    files.read("mult", "EvalMultKey")
    files.read("rotations", "EvalAutomorphismKey")
    x = files.read("query", "Ciphertext")
    if case == "bootstrap":
        cc.EvalBootstrapSetup(BUDGET, [0, 0], 8)
        x = cc.EvalBootstrap(x)
    y = cc.EvalRotate(cc.EvalMult(x, x), ROTATION)
    if case in ("ckks", "bfv"):
        y = cc.EvalSum(y, 2)
    files.write("answer", y)


def read(case, files):
    cc = files.read("context", "CryptoContext")
    plain = cc.Decrypt(files.read("answer", "Ciphertext"), files.read("secret", "PrivateKey"))
    plain.SetLength(2)
    is_real = RINGS[case][0] == "CKKS"
    return [round(x, 2) for x in (plain.GetRealPackedValue if is_real else plain.GetPackedValue)()]


def on_gates(case, files):
    if role == "ask":
        cc = o.BinFHEContext()
        cc.GenerateBinFHEContext(GATES[case])
        secret = cc.KeyGen()
        cc.BTKeyGen(secret)
        things = {"context": cc, "secret": secret, "keys": cc.GetBTKey()}
        for name, thing in (
            things | {n: cc.Encrypt(secret, 1) for n in ("query", "query2")}
        ).items():
            files.write(name, thing)
        return None
    cc = files.read("context", "BinFHECryptoContext")
    if role == "read":
        return cc.Decrypt(
            files.read("secret", "LWEPrivateKey"), files.read("answer", "LWECiphertext")
        )
    cc.BTKeyLoad(files.read("keys", "BinFHEBTKey"))
    bits = [files.read(name, "LWECiphertext") for name in ("query", "query2")]
    return files.write("answer", cc.EvalBinGate(o.AND, *bits))


told = {}
for case in cases.split(","):
    files = Files(case, *RINGS[case][3:]) if case in RINGS else Files(case)
    if role == "ask":
        os.makedirs(files.folder)
    values = (on_gates if case in GATES else globals()[role])(case, files)
    sizes = {each.name: each.stat().st_size for each in os.scandir(files.folder)}
    told[case] = {"sizes": sizes, "values": values}
print("TOLD", json.dumps(told))
