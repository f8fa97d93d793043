"""Scripts on CKKS: circuits, series, bootstraps and shared keys."""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from generated.circuits import KEY_FAULTS, SHARING_FAULTS, UNBOUNDED, Circuit

_TECHNIQUES = ("fhe.FIXEDMANUAL", "fhe.FIXEDAUTO", "fhe.FLEXIBLEAUTO", "fhe.FLEXIBLEAUTOEXT")
_FUNCTIONS = {
    "cc.EvalLogistic(": (lambda x: 1 / (1 + np.exp(-x)), -6, 6),
    "cc.EvalSin(": (np.sin, -4, 4),
    "cc.EvalCos(": (np.cos, -3, 5),
    "cc.EvalDivide(": (np.reciprocal, 1, 12),
    "cc.EvalChebyshevFunction(np.exp, ": (np.exp, -4, 3),
    "cc.EvalChebyshevFunction(np.tanh, ": (np.tanh, -2, 2),
    "cc.EvalChebyshevFunction(np.sqrt, ": (np.sqrt, 1, 20),
    "cc.EvalChebyshevFunction(np.log, ": (np.log, 1, 10),
}
_SERIES_DEPTHS = {5: 4, 13: 5, 27: 6, 59: 7}


class Reals(Circuit):
    scheme, encode, read = "CKKS", "MakeCKKSPackedPlaintext", "GetRealPackedValue"
    rescale = "Rescale"

    def __init__(self, random, fault):
        super().__init__(random, fault)
        self.maybe_set(0.8, "ScalingTechnique", *_TECHNIQUES)
        if fault == "rescale forgotten":
            self.settings["ScalingTechnique"] = "fhe.FIXEDMANUAL"
        scale = random.randint(17, 28) if fault == "small scale" else random.randint(36, 54)
        self.settings["ScalingModSize"] = scale
        self.maybe_set(0.5, "FirstModSize", min(scale + random.randint(8, 16), 60))

    def data(self, low=-1.5, high=1.5):
        return self.drawn("uniform", low, high)

    def pack(self, batch, is_full=False):
        """With no batch, the data is the beginning of half a ring."""
        self.slots = batch or UNBOUNDED
        self.length = batch or self.random.randint(4, 40)
        if batch:
            self.settings["BatchSize"] = batch
            if not is_full and self.chance(0.3):
                self.length = self.random.randint(batch // 2, batch)

    def choose_switching(self):
        if self.fault == "wide digits" or self.chance(0.12):
            self.settings["KeySwitchTechnique"] = "fhe.BV"
            sizes = (0, 0, 30) if self.fault == "wide digits" else (10, 15)
            self.settings["DigitSize"] = self.pick(*sizes)
        self.maybe_set(0.1, "SecretKeyDist", "fhe.GAUSSIAN", "fhe.SPARSE_TERNARY")
        self.maybe_set(0.08, "SecurityLevel", "fhe.HEStd_192_classic", "fhe.HEStd_256_classic")

    def set_depth(self):
        spare = -self.pick(1, 1, 2) if self.fault == "too deep" else self.pick(0, 0, 0, 1, 2)
        self.settings["MultiplicativeDepth"] = max(self.depth + spare, 0)

    @property
    def steps(self):
        linear = [self.add, self.add_plain, self.add_many, self.negate, self.shift, self.rotate]
        products = [self.multiply, self.square, self.multiply_plain, self.scale]
        return [*linear, self.rotate, self.total, *products, self.multiply, self.polynomial]

    def shift(self, x):
        by = round(self.random.uniform(-2, 2), 2)
        return self.let(f"cc.EvalAdd({x.name}, {by})", x.rows + by, x.depth)

    def scale(self, x, by=None):
        by = by or round(self.random.uniform(0.2, 2), 2)
        return self.product(f"cc.EvalMult({x.name}, {by})", x.rows * by, x)

    def polynomial(self, x):
        degree = self.pick(2, 3, 4, 6)
        terms = [
            round(self.random.uniform(0.1, 1), 2) * self.pick(1, -1) for _ in range(degree + 1)
        ]
        code = f"cc.EvalPoly({x.name}, {terms})"
        return self.let(code, Polynomial(terms)(x.rows), x.depth + degree.bit_length() + 1)

    def bootstrap(self, x, arguments=""):
        return self.let(f"cc.EvalBootstrap({x.name}{arguments})", x.rows, 0)


def circuit(random, fault):
    c = Reals(random, fault)
    c.pack(c.pick(None, None, 4, 8, 16, 32, 64, 512, 4096))
    c.choose_switching()
    depth = c.pick(1, 2, 2, 3, 3, 4, 5, 6, 8)
    if depth <= 3 and fault != "ring too small" and c.chance(0.2):
        c.settings["RingDim"] = ring = c.pick(2**15, 2**15, 2**16)
        c.pack(ring // 2)
    if fault in SHARING_FAULTS or fault == "sharing":
        c.fault = None if fault == "sharing" else fault
        c.share()
    size = 10 ** random.uniform(1, 4) if fault == "large values" else c.pick(1, 1, 1.5, 4)
    x, *_ = [c.fresh(-round(size, 1) * c.pick(0, 1), round(size, 1)) for _ in range(c.pick(2, 3))]
    x = c.wander(x, c.steps, depth, 1e12 if fault == "large values" else 100)
    if c.chance(0.3):
        c.reveal(c.other_than(x))
    if fault == "wide digits":
        x = c.rotate(x)
    if fault == "large constant":
        x = c.scale(x, 10.0 ** random.randint(4, 12))
    x = c.provoke(x)
    if c.parties == 1 and c.chance(0.1):
        x = c.let(f"cc.Compress({x.name}, {c.pick(1, 2)})", x.rows, x.depth)
    c.reveal(x)
    c.set_depth()
    if fault == "impossible settings":
        short = {"BatchSize": 1 << (c.length - 1).bit_length() - 1}
        narrow = {"FirstModSize": c.settings["ScalingModSize"] - 5}
        c.settings |= c.pick(short, narrow, {"BatchSize": 12}, {"NumLargeDigits": c.depth + 5})
    elif c.depth >= 3 and "KeySwitchTechnique" not in c.settings:
        c.maybe_set(0.25, "NumLargeDigits", 1, 2)
    return c


def shared(random, fault):
    return circuit(random, fault or "sharing")


def series(random, fault):
    c = Reals(random, fault)
    calls = list(_FUNCTIONS)
    needs_positive = [call for call in calls if _FUNCTIONS[call][1] > 0]
    call = c.pick(*needs_positive if fault == "padding outside" else calls)
    call = "cc.EvalDivide(" if fault == "pole inside" else call
    function, low, high = _FUNCTIONS[call]
    c.pack(c.pick(8, 16, 64, 1024), is_full=True)
    if fault == "padding outside" or (low < 0 and c.chance(0.3)):
        c.length = c.slots // 2 + 1
    degree = 5 if fault == "low degree" else c.pick(13, 27, 27, 59)
    beyond = round(high * random.uniform(1.05, 2), 1) if fault == "outside the interval" else high
    x = c.fresh(low, beyond)
    if fault == "pole inside":
        low = -high + 1
    if fault == "low degree":
        low, high = min(3 * low, low), 3 * high
    with np.errstate(all="ignore"):
        fitted = Chebyshev.interpolate(function, degree, [low, high])
        rows = np.array([function(x.rows[0]), fitted(x.rows[1])])
    x = c.let(f"{call}{x.name}, {low}, {high}, {degree})", rows, _SERIES_DEPTHS[degree])
    if c.chance(0.4):
        x = c.pick(c.shift, c.scale, c.square, c.multiply_plain)(x)
    c.reveal(x)
    c.set_depth()
    return c


def bootstrapped(random, fault):
    """In rings below the standard's: at 128 bits, the keys of one would take a minute."""
    c = Reals(random, fault)
    slots = c.pick(4, 8, 8, 16, 32)
    c.pack(slots, is_full=True)
    scale, first = c.pick((59, 60), (59, 60), (56, 60), (52, 57), (50, 51))
    if fault == "moduli unfit":
        scale, first = c.pick((40, 60), (45, 60), (36, 40), (32, 33), (40, 41))
    budget, levels = c.pick([1, 1], [2, 1], [2, 2]), random.randint(2, 3)
    secret = c.pick("fhe.UNIFORM_TERNARY", "fhe.UNIFORM_TERNARY", "fhe.SPARSE_TERNARY")
    spare = -random.randint(1, 4) if fault == "too deep" else 1
    c.settings |= {
        "SecurityLevel": "fhe.HEStd_NotSet",
        "RingDim": c.pick(2**12, 2**12, 2**13, 2**13, 2**14 if slots <= 8 else 2**13),
        "ScalingModSize": scale,
        "FirstModSize": first,
        "SecretKeyDist": secret,
        "MultiplicativeDepth": (
            f"{levels + spare} + fhe.CryptoContext.GetBootstrapDepth({budget}, {secret})"
        ),
    }
    c.features.append("FHE")
    prepared = 2 * slots if fault == "other slots set up" else slots
    c.key_lines.append(f"cc.EvalBootstrapSetup({budget}, [0, 0], {prepared})")
    if fault != "no bootstrap key":
        c.key_lines.append(f"cc.EvalBootstrapKeyGen(keys.secretKey, {prepared})")
    size = round(10 ** random.uniform(1.5, 4.5)) if fault == "large values" else c.pick(0.5, 1, 3)
    code, rows = c.data(-size * c.pick(0, 1), size)
    left = 1 if fault == "too late" else 2
    level = f"parameters.GetMultiplicativeDepth() - {left}"
    x = c.let(f"cc.Encrypt(keys.publicKey, cc.{c.encode}({code}, 1, {level}))", rows, 0)
    x = c.scale(x, 0.9) if fault == "too late" or c.chance(0.5) else x
    x = c.bootstrap(x, ", 2, 10" if c.chance(0.15) else "")
    for _ in range(levels):
        x = c.pick(c.scale, c.multiply_plain, c.square if size <= 1 else c.scale)(x)
    c.reveal(c.bootstrap(x) if c.chance(0.2) else x)
    return c


CIRCUIT_FAULTS = (
    *KEY_FAULTS,
    *["too deep", "large values", "small scale"] * 3,
    *["rescale forgotten", "wide digits", "impossible settings", "large constant"] * 2,
)
SERIES_FAULTS = (
    *["outside the interval", "too deep"] * 2,
    *["padding outside", "pole inside", "low degree", "small scale"],
)
BOOTSTRAP_FAULTS = (
    *["large values", "moduli unfit"] * 2,
    *["too late", "too deep", "no bootstrap key", "other slots set up"],
)
