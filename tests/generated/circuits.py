"""What scripts on CKKS, BFV and BGV share: keys, random steps, and the mistakes made with them."""

from typing import NamedTuple

import numpy as np

# Stands for a ring's slots where the library chooses the ring. No rotation reaches its end.
UNBOUNDED = 2048
KEY_FAULTS = (
    "rotation key missing",
    "no product key",
    "feature not enabled",
    "another's secret key",
    "input under another key",
    "rotation before relinearization",
    "ring too small",
)
SHARING_FAULTS = ("share missing", "two leads", "one party's product key", "old secret key")


class Value(NamedTuple):
    name: str
    rows: np.ndarray  # what is meant, and the same with series in place of their functions
    depth: int

    @property
    def largest(self):
        return np.abs(self.rows).max()


class Circuit:
    """Writes a script's evaluation while computing it, and then the keys that it needs."""

    scheme: str
    encode: str
    read: str
    rescale: str

    def __init__(self, random, fault):
        self.random, self.fault = random, fault
        self.settings, self.lines, self.key_lines, self.answers = {}, [], [], []
        self.features = ["PKE", "KEYSWITCH", "LEVELEDSHE", "ADVANCEDSHE"]
        self.rotations, self.values = set(), []
        self.length, self.slots = 8, UNBOUNDED
        self.parties, self.is_reencrypted, self.has_sums = 1, False, False
        self.depth = 0

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def maybe_set(self, probability, name, *choices):
        if self.chance(probability):
            self.settings[name] = self.pick(*choices)

    @property
    def is_manual(self):
        return self.settings.get("ScalingTechnique") == "fhe.FIXEDMANUAL"

    def drawn(self, method, *bounds):
        """The code of a random vector, and its rows."""
        seed = self.random.randrange(10_000)
        data = getattr(np.random.default_rng(seed), method)(*bounds, self.length).tolist()
        rows = np.zeros((2, self.slots), float if method == "uniform" else object)
        rows[:, : self.length] = data
        arguments = ", ".join(map(repr, (*bounds, self.length)))
        return f"np.random.default_rng({seed}).{method}({arguments}).tolist()", rows

    def plain(self, *bounds):
        code, rows = self.data(*bounds)
        return f"cc.{self.encode}({code})", rows

    def fresh(self, *bounds):
        code, rows = self.plain(*bounds)
        is_stray = self.fault == "input under another key" and self.values
        key = "cc.KeyGen().publicKey" if is_stray else "keys.publicKey"
        return self.let(f"cc.Encrypt({key}, {code})", rows, 0)

    def let(self, code, rows, depth):
        self.values.append(value := Value(f"x{len(self.values)}", rows, depth))
        self.lines.append(f"{value.name} = {code}")
        return value

    def rescaled(self, code):
        is_forgotten = self.fault == "rescale forgotten" and self.chance(0.7)
        return f"cc.{self.rescale}({code})" if self.is_manual and not is_forgotten else code

    def product(self, code, rows, *factors):
        return self.let(self.rescaled(code), rows, max(x.depth for x in factors) + 1)

    def other_than(self, x):
        return self.pick(*[y for y in self.values if y is not x] or [x])

    def add(self, x):
        y, (call, sign) = self.other_than(x), self.pick(("EvalAdd", 1), ("EvalSub", -1))
        rows, depth = x.rows + sign * y.rows, max(x.depth, y.depth)
        if self.chance(0.7):
            return self.let(f"cc.{call}({x.name}, {y.name})", rows, depth)
        total = self.let(f"{x.name}.Clone()", rows, depth)
        self.lines.append(f"cc.{call}InPlace({total.name}, {y.name})")
        return total

    def add_plain(self, x):
        code, rows = self.plain()
        return self.let(f"cc.EvalAdd({x.name}, {code})", x.rows + rows, x.depth)

    def add_many(self, x):
        terms = [x, *(self.other_than(x) for _ in range(self.random.randint(2, 5)))]
        code = f"cc.EvalAddMany([{', '.join(y.name for y in terms)}])"
        return self.let(code, sum(y.rows for y in terms), max(y.depth for y in terms))

    def negate(self, x):
        return self.let(f"cc.EvalNegate({x.name})", -x.rows, x.depth)

    def multiply(self, x):
        y = self.other_than(x)
        form = self.pick(*["cc.EvalMult({})"] * 3, "cc.Relinearize(cc.EvalMultNoRelin({}))")
        return self.product(form.format(f"{x.name}, {y.name}"), x.rows * y.rows, x, y)

    def square(self, x):
        return self.product(f"cc.EvalSquare({x.name})", x.rows * x.rows, x)

    def multiply_plain(self, x):
        code, rows = self.plain()
        return self.product(f"cc.EvalMult({x.name}, {code})", x.rows * rows, x)

    def unrelinearized(self, x):
        y = self.other_than(x)
        return self.product(f"cc.EvalMultNoRelin({x.name}, {y.name})", x.rows * y.rows, x, y)

    def rotate(self, x):
        by = self.pick(1, -1) * self.random.randint(1, min(max(self.length // 2, 1), 100))
        self.rotations.add(by)
        hoisted = f"2 * cc.GetRingDimension(), cc.EvalFastRotationPrecompute({x.name})"
        code = f"cc.{self.pick('EvalRotate', 'EvalRotate', 'EvalAtIndex')}({x.name}, {by})"
        if by > 0 and self.chance(0.3):
            code = f"cc.EvalFastRotation({x.name}, {by}, {hoisted})"
        return self.let(code, np.roll(x.rows, -by, axis=1), x.depth)

    def total(self, x):
        """Of neighbouring slots, by the library's call or by a loop."""
        doublings = self.random.randint(1, min(self.length.bit_length() - 1, 4))
        rows, steps = x.rows, [2**power for power in range(doublings)]
        for by in steps:
            rows = rows + np.roll(rows, -by, axis=1)
        if self.settings.get("BatchSize", np.inf) <= 64:
            self.has_sums = True
            return self.let(f"cc.EvalSum({x.name}, {2**doublings})", rows, x.depth)
        self.rotations.update(steps)
        y = self.let(x.name, rows, x.depth)
        self.lines.append(f"for by in {steps}:")
        self.lines.append(f"    {y.name} = cc.EvalAdd({y.name}, cc.EvalRotate({y.name}, by))")
        return y

    def wander(self, x, steps, depth, limit):
        """Random steps from `x` down to `depth`, passing over those whose values exceed `limit`."""
        if self.parties > 1:
            steps = [step for step in steps if step not in (self.rotate, self.total)]
        least = len(self.values) + self.random.randint(2, 6)
        for _ in range(60):
            if x.depth >= depth and len(self.values) >= least:
                break
            lines, values = len(self.lines), len(self.values)
            y = self.pick(*steps)(x)
            if y.depth <= depth and 0.05 < y.largest <= limit:
                x = y
            else:
                del self.lines[lines:], self.values[values:]
        return x

    def provoke(self, x):
        """The steps without which a mistake with keys would not matter."""
        if self.fault == "rotation before relinearization":
            return self.rotate(self.unrelinearized(x))
        if self.fault == "rotation key missing":
            return self.rotate(x)
        if self.fault in ("no product key", "one party's product key"):
            return self.multiply(x)
        if self.fault == "input under another key":
            return self.add(x)
        return self.unrelinearized(x) if self.parties == 1 and self.chance(0.1) else x

    def share(self):
        """The result goes to several parties together, or to another key."""
        if self.fault == "old secret key" or (not self.fault and self.chance(0.25)):
            self.is_reencrypted = True
            self.features.append("PRE")
            self.settings["PREMode"] = "fhe.INDCPA"
        else:
            self.parties = self.random.randint(2, 4)
            self.features.append("MULTIPARTY")

    def reveal(self, x):
        self.lines.append(f"show({x.name})")
        self.answers.append(x.rows[:, : self.length])
        self.depth = max(self.depth, x.depth)

    def text(self):
        if self.fault == "feature not enabled":
            self.features.remove(self.pick("LEVELEDSHE", "LEVELEDSHE", "ADVANCEDSHE", "KEYSWITCH"))
        if self.fault == "ring too small":
            self.settings["RingDim"] = self.pick(4096, 8192)
        lines = [
            "import numpy as np",
            "import openfhe as fhe",
            "",
            f"parameters = fhe.CCParams{self.scheme}RNS()",
            *(f"parameters.Set{name}({value})" for name, value in self.settings.items()),
            "cc = fhe.GenCryptoContext(parameters)",
            *(f"cc.Enable(fhe.{feature})" for feature in self.features),
            "keys = cc.KeyGen()",
            *(self._joint_keys() if self.parties > 1 else self._own_keys()),
            *self.key_lines,
            "",
            "def show(x):",
            *(f"    {line}" for line in self._decryption()),
            f"    plain.SetLength({self.length})",
            f"    print('result', plain.{self.read}())",
            "",
            *self.lines,
        ]
        return "\n".join(lines) + "\n"

    def _own_keys(self):
        if self.fault != "no product key":
            yield "cc.EvalMultKeyGen(keys.secretKey)"
        rotations = sorted(self.rotations)
        if self.fault == "rotation key missing":
            rotations[self.random.randrange(len(rotations))] *= self.pick(-1, 2)
        if rotations:
            yield f"cc.EvalRotateKeyGen(keys.secretKey, {rotations})"
        if self.has_sums:
            yield "cc.EvalSumKeyGen(keys.secretKey)"
        if self.is_reencrypted:
            yield "reader = cc.KeyGen()"
            yield "handover = cc.ReKeyGen(keys.secretKey, reader.publicKey)"

    def _joint_keys(self):
        yield "secrets = [keys.secretKey]"
        yield f"for _ in range({self.parties - 1}):"
        yield "    keys = cc.MultipartyKeyGen(keys.publicKey)"
        yield "    secrets.append(keys.secretKey)"
        if self.fault == "one party's product key":
            yield "cc.EvalMultKeyGen(keys.secretKey)"
            return
        yield "tag = keys.publicKey.GetKeyTag()"
        yield "joint = first = cc.KeySwitchGen(secrets[0], secrets[0])"
        yield "for s in secrets[1:]:"
        yield "    joint = cc.MultiAddEvalKeys(joint, cc.MultiKeySwitchGen(s, s, first), tag)"
        yield "final = cc.MultiMultEvalKey(secrets[0], joint, tag)"
        yield "for s in secrets[1:]:"
        yield "    final = cc.MultiAddEvalMultKeys(final, cc.MultiMultEvalKey(s, joint, tag), tag)"
        yield "cc.InsertEvalMultKey([final])"

    def _decryption(self):
        if self.parties > 1:
            rest = 2 if self.fault == "share missing" else 1
            role = "Lead" if self.fault == "two leads" else "Main"
            yield "shares = cc.MultipartyDecryptLead([x], secrets[0])"
            yield f"shares += [cc.MultipartyDecrypt{role}([x], s)[0] for s in secrets[{rest}:]]"
            yield "plain = cc.MultipartyDecryptFusion(shares)"
        elif self.is_reencrypted:
            holder = "keys" if self.fault == "old secret key" else "reader"
            yield f"plain = cc.Decrypt({holder}.secretKey, cc.ReEncrypt(x, handover))"
        else:
            holder = "cc.KeyGen()" if self.fault == "another's secret key" else "keys"
            yield f"plain = cc.Decrypt({holder}.secretKey, x)"
