"""Scripts on BFV and BGV: circuits, chains that use up the noise budget, and shared keys."""

import numpy as np

from generated.circuits import KEY_FAULTS, SHARING_FAULTS, Circuit

_PRIMES = (65537, 65537, 786433, 7340033, 998244353, 4293918721)
_BGV_SCALING = ("fhe.FIXEDMANUAL", "fhe.FIXEDAUTO", "fhe.FLEXIBLEAUTO", "fhe.FLEXIBLEAUTOEXT")
_BFV_PRODUCTS = ("fhe.BEHZ", "fhe.HPS", "fhe.HPSPOVERQ", "fhe.HPSPOVERQLEVELED")


class Integers(Circuit):
    encode, read, rescale = "MakePackedPlaintext", "GetPackedValue", "ModReduce"

    def __init__(self, scheme, random, fault):
        super().__init__(random, fault)
        self.scheme = scheme
        # BGV refuses most settings with the widest.
        primes = _PRIMES if scheme == "BFV" or self.chance(0.2) else _PRIMES[:4]
        self.settings["PlaintextModulus"] = self.modulus = self.pick(*primes)
        self.length = random.randint(4, 40)
        self.maybe_set(0.3, "BatchSize", 64)
        if scheme == "BGV":
            self.maybe_set(0.6, "ScalingTechnique", *_BGV_SCALING)
        else:
            self.maybe_set(0.5, "MultiplicationTechnique", *_BFV_PRODUCTS)
            self.maybe_set(0.15, "EncryptionTechnique", "fhe.EXTENDED")
            self.maybe_set(0.25, "ScalingModSize", 40, 45, 50, 55)
        self.maybe_set(0.4, "KeySwitchTechnique", "fhe.BV", "fhe.HYBRID")
        if self.settings.get("KeySwitchTechnique") == "fhe.BV":
            self.maybe_set(0.95 if scheme == "BGV" else 0.7, "DigitSize", 10, 20)
        self.maybe_set(0.1, "SecretKeyDist", "fhe.GAUSSIAN")
        self.maybe_set(0.08, "SecurityLevel", "fhe.HEStd_192_classic", "fhe.HEStd_256_classic")

    def data(self, low=-5, high=6):
        return self.drawn("integers", low, high)

    @property
    def steps(self):
        linear = [self.add, self.add_plain, self.add_many, self.negate, self.rotate, self.total]
        products = [self.multiply, self.multiply, self.square, self.multiply_plain]
        return [*linear, self.rotate, *products, self.multiply_many]

    def multiply_many(self, x):
        if self.is_manual:
            return self.multiply(x)
        factors = [x, *(self.other_than(x) for _ in range(self.pick(2, 3)))]
        code = f"cc.EvalMultMany([{', '.join(y.name for y in factors)}])"
        rows = np.prod([y.rows for y in factors], axis=0)
        return self.let(code, rows, max(y.depth for y in factors) + 2)

    def repeat(self, x, times, code, rows):
        y = self.let(x.name, rows, x.depth)
        self.lines += [f"for _ in range({times}):", f"    {y.name} = {code.format(y.name)}"]
        return y


def circuit(scheme, random, fault):
    c = Integers(scheme, random, fault)
    depth = c.pick(1, 2, 2, 3, 3, 4, 5)
    if depth <= 3 and fault != "ring too small" and c.chance(0.15):
        c.settings.pop("BatchSize", None)
        c.settings["RingDim"] = 2**15
        c.slots = c.length = 2**14
    if fault in SHARING_FAULTS or fault == "sharing":
        c.fault = None if fault == "sharing" else fault
        c.share()
        if c.parties > 1:
            c.maybe_set(0.5, "MultipartyMode", "fhe.NOISE_FLOODING_MULTIPARTY")
            c.maybe_set(0.5, "ThresholdNumOfParties", c.parties)
    size = c.pick(3, 10, 30)
    if fault == "wraps":
        size = round(c.modulus ** random.uniform(0.4, 0.7))
    x, *_ = [c.fresh(-size * c.pick(0, 1), size) for _ in range(c.pick(2, 3))]
    if fault == "input too large":
        x = c.fresh(0, round(c.modulus * c.pick(0.6, 0.99, 3)))
    is_unbounded = fault in ("wraps", "input too large")
    x = c.wander(
        x, c.steps, depth + (fault == "too deep"), c.modulus ** (2 if is_unbounded else 0.8)
    )
    if c.chance(0.3):
        c.reveal(c.other_than(x))
    x = c.provoke(x)
    if c.parties == 1 and c.chance(0.1):
        x = c.let(f"cc.Compress({x.name}, {c.pick(1, 2)})", x.rows, x.depth)
    c.reveal(x)
    spare = -c.pick(1, 2, 3) if fault == "too deep" else c.pick(0, 0, 0, 1)
    c.settings["MultiplicativeDepth"] = max(c.depth + spare, 1)
    if fault == "modulus cannot pack":
        c.settings["PlaintextModulus"] = c.pick(257, 12289, 40961, 65536, 1000003, 1032193)
    return c


def shared(scheme, random, fault):
    return circuit(scheme, random, fault or "sharing")


def chain(scheme, random, fault):
    """Values stay small while noise grows, to either side of what the parameters hold."""
    c = Integers(scheme, random, fault)
    if scheme == "BGV" and fault == "rescale forgotten":
        c.settings["ScalingTechnique"] = "fhe.FIXEDMANUAL"
    c.settings["MultiplicativeDepth"] = depth = random.randint(1, 5)
    times = depth + (random.randint(1, 4) if fault == "too long" else c.pick(0, 0, 1))
    x, kind = c.fresh(-1, 2), c.pick("products", "squares", "masks", "doublings")
    if kind == "squares":
        x = c.repeat(x, times, c.rescaled("cc.EvalSquare({})"), x.rows * x.rows)
    elif kind == "masks":
        code, rows = c.plain(-1, 2)
        c.lines.append(f"mask = {code}")
        x = c.repeat(x, times, c.rescaled("cc.EvalMult({}, mask)"), x.rows * rows**times)
    else:
        y, products = c.fresh(-1, 2), times if kind == "products" else depth
        code = c.rescaled(f"cc.EvalMult({{}}, {y.name})")
        x = c.repeat(x, products, code, x.rows * y.rows**products)
    if kind == "doublings":
        # Twice a value, less another encryption of it, is that value with twice the noise.
        values = x.rows[0, : c.length].tolist()
        same = c.let(f"cc.Encrypt(keys.publicKey, cc.{c.encode}({values}))", x.rows, 0)
        times = random.randint(15, 70) if fault else random.randint(1, 15)
        x = c.repeat(x, times, f"cc.EvalSub(cc.EvalAdd({{0}}, {{0}}), {same.name})", x.rows)
    c.reveal(c.pick(c.rotate, c.total)(x) if c.chance(0.3) else x)
    return c


CIRCUIT_FAULTS = (
    *KEY_FAULTS,
    *["too deep", "wraps"] * 4,
    *["input too large", "modulus cannot pack"] * 2,
)
CHAIN_FAULTS = (*["too long"] * 5, "rescale forgotten")
