"""Scripts on gates: random Boolean circuits, gates of three inputs, and lookups."""

import numpy as np

_GATES = {
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "XOR": lambda a, b: a ^ b,
    "NAND": lambda a, b: 1 - (a & b),
    "NOR": lambda a, b: 1 - (a | b),
    "XNOR": lambda a, b: 1 - (a ^ b),
}
_WIDE_GATES = {"AND3": all, "OR3": any, "MAJORITY": lambda bits: sum(bits) > 1}


class Gates:
    scheme = "gates"

    def __init__(self, random, fault, context):
        self.random, self.fault, self.values, self.answers = random, fault, [], []
        self.lines = [
            "import openfhe as fhe",
            "",
            "cc = fhe.BinFHEContext()",
            f"cc.GenerateBinFHEContext({context})",
            "secret = cc.KeyGen()",
        ]
        if fault == "keys of another secret":
            self.lines.append("cc.BTKeyGen(cc.KeyGen())")
        elif fault != "no bootstrap key":
            self.lines.append("cc.BTKeyGen(secret)")

    def let(self, code, value):
        self.lines.append(f"x{len(self.values)} = {code}")
        self.values.append(int(value))
        return len(self.values) - 1

    def fresh(self, value, modulus):
        return self.let(f"cc.Encrypt(secret, {value}, p={modulus})", value)

    def reveal(self, wires, modulus):
        names = ", ".join(f"x{wire}" for wire in wires)
        self.lines.append(f"print('result', [cc.Decrypt(secret, x, {modulus}) for x in [{names}]])")
        self.answers.append(np.array([[self.values[wire] for wire in wires]] * 2))

    def text(self):
        return "\n".join(self.lines) + "\n"


def _boolean(random, fault):
    contexts = ["fhe.STD128", "fhe.STD128", "fhe.STD128_LMKCDEY, fhe.LMKCDEY", "fhe.MEDIUM"]
    is_unfit = fault == "set of another method"
    c = Gates(
        random, fault, "fhe.STD128_LMKCDEY, fhe.GINX" if is_unfit else random.choice(contexts)
    )
    for _ in range(4):
        c.fresh(random.randint(0, 1), 8 if fault == "inputs of another modulus" else 4)
    for number in range(12):
        a, b = random.sample(range(len(c.values)), 2)
        b = a if fault == "one wire twice" and number == 7 else b
        if (gate := random.choice([*_GATES, "NOT"])) == "NOT":
            c.let(f"cc.EvalNOT(x{a})", 1 - c.values[a])
        else:
            c.let(f"cc.EvalBinGate(fhe.{gate}, x{a}, x{b})", _GATES[gate](c.values[a], c.values[b]))
    c.reveal(range(4, len(c.values)), 2 if fault == "read in another modulus" else 4)
    return c


def _wide(random, fault):
    c = Gates(random, fault, "fhe.STD128_3")
    gate = random.choice(list(_WIDE_GATES))
    modulus = 4 if gate == "MAJORITY" else 6
    given = 10 - modulus if fault == "inputs of another modulus" else modulus
    inputs = [c.fresh(bit, given) for bit in (0, 0, 0, 1, 1, 1)]
    outputs = []
    for _ in range(8):
        wires = random.sample(inputs, 3)
        code = f"cc.EvalBinGate(fhe.{gate}, [{', '.join(f'x{wire}' for wire in wires)}])"
        outputs.append(c.let(code, _WIDE_GATES[gate]([c.values[wire] for wire in wires])))
    c.reveal(outputs, modulus)
    return c


def _lookup(random, fault):
    c = Gates(random, fault, "fhe.STD128, True, 12")
    modulus = random.choice((64, 128)) if fault == "table too wide" else random.choice((4, 8))
    power, shift = random.randint(1, 3), random.randint(1, 3)
    table = f"lambda m, p: (m**{power} + {shift}) % p"
    c.lines.append(f"table = cc.GenerateLUTviaFunction({table}, {modulus})")
    outputs = []
    for value in random.sample(range(modulus), 4):
        code = f"cc.EvalFunc(x{c.fresh(value, modulus)}, table)"
        outputs.append(c.let(code, (value**power + shift) % modulus))
    c.reveal(outputs, modulus)
    return c


def circuit(random, fault):
    kinds = {
        None: (*[_boolean] * 4, _wide, _wide, _lookup),
        "inputs of another modulus": (_boolean, _wide),
        "table too wide": (_lookup,),
    }
    return random.choice(kinds.get(fault, (_boolean,)))(random, fault)


FAULTS = (
    "no bootstrap key",
    "keys of another secret",
    "set of another method",
    "one wire twice",
    "read in another modulus",
    "table too wide",
    *["inputs of another modulus"] * 2,
)
