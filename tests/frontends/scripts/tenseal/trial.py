"""Seeded calls to TenSEAL, for real or rehearsed. Prints what each did, as JSON.

Arguments: the seed, the number of programs on each set, and for a real run the counters' library.
"""

import ctypes
import json
import random
import sys
from collections import Counter
from importlib.util import find_spec

import numpy as np

# SEAL's functions, by the rehearsal's kinds of work that each stands for.
COUNTED = {
    "evaluation_key": [
        "_ZN4seal12KeyGenerator24generate_one_kswitch_keyENS_4util12ConstRNSIterERSt6vectorINS_9"
        "PublicKeyESaIS4_EEb"
    ],
    "decrypt": ["_ZN4seal9Decryptor7decryptERKNS_10CiphertextERNS_9PlaintextE"],
    "encrypt encrypt_symmetric": [
        "_ZNK4seal9Encryptor21encrypt_zero_internalESt5arrayImLm4EEbbRNS_10CiphertextENS_16"
        "MemoryPoolHandleE"
    ],
    **{
        kinds: [f"_ZNK4seal9Evaluator{len(name)}{name}E{operands}" for name in names.split()]
        for kinds, names, operands in [
            ("add sub", "add_inplace sub_inplace", "RNS_10CiphertextERKS1_"),
            ("negate", "negate_inplace", "RNS_10CiphertextE"),
            ("square", "square_inplace", "RNS_10CiphertextENS_16MemoryPoolHandleE"),
            ("rescale", "rescale_to_next", "RKNS_10CiphertextERS1_NS_16MemoryPoolHandleE"),
            ("multiply", "multiply_inplace", "RNS_10CiphertextERKS1_NS_16MemoryPoolHandleE"),
            (
                "add_plain",
                "add_plain_inplace sub_plain_inplace",
                "RNS_10CiphertextERKNS_9PlaintextENS_16MemoryPoolHandleE",
            ),
            (
                "multiply_plain multiply_vector",
                "multiply_plain_inplace",
                "RNS_10CiphertextERKNS_9PlaintextENS_16MemoryPoolHandleE",
            ),
            (
                "rotate relinearize",
                "switch_key_inplace",
                "RNS_10CiphertextENS_4util12ConstRNSIterERKNS_11KSwitchKeysEmNS_16"
                "MemoryPoolHandleE",
            ),
        ]
    },
}
SYMBOLS = [(kinds, symbol) for kinds, symbols in COUNTED.items() for symbol in symbols]
SETS = [
    "ckks(4096, [36, 22, 22, 29], 22)",
    "ckks(8192, [50, 34, 34, 34, 50], 34)",
    "ckks(4096, [39, 30, 40], 30, encryption_type=ts.ENCRYPTION_TYPE.SYMMETRIC)",
    "bfv(4096, 1032193)",
    "bfv(8192, 65537, coeff_mod_bit_sizes=[50, 50, 40])",
]
SHARED = [
    *("{a} + {b}", "{a} - {b}", "{a} * {b}", "{a}.add_({b})", "{a}.mul_({b})", "{a} - {a}"),
    *("{a} + some({a})", "{a} - some({a})", "{a} * some({a})", "{a}.mul_(0 * some({a}))"),
    *("{a} + number()", "number() * {a}", "{a} - number()", "{a} * 0", "{a} * 0.5", "-{a}"),
    *("{a}.square()", "{a} ** pick(0, 1, 3, 4, 6)", "{a}.dot({b})", "{a}.dot_(some({a}))"),
    *("{a}.polyval([pick(0, 1, number()) for _ in range(pick(2, 3, 4, 6))])", "{a}.sum()"),
    "type({a}).load(context, {a}.serialize())",
    "setattr(context, pick('auto_relin', 'auto_rescale', 'auto_mod_switch'), False) or {a}",
]
OF_VECTORS = [
    *("{a}.mm(plain({a}.size() % 99, pick(1, 3, 4)))", "{a}.mm(np.eye({a}.size() % 99))"),
    *("type({a}).pack_vectors([{a}, {b}])", "{a} + plain(2)", "{a} * {b}.sum()", "{a}.sum() + {b}"),
    "ts.enc_matmul_encoding(context, plain(5, 3)).enc_matmul_plain(plain(3), pick(5, 5, 4))",
    "(made := ts.im2col_encoding(context, plain(6, 7), 3, 2, 2))[0]"
    ".conv2d_im2col(plain(2, 3), made[1])",
]
OF_TENSORS = [
    *("{a}.mm({b})", "{a}.mm(plain(2, 3))", "{a}.transpose()", "{a}.reshape([pick(1, 2, 4)])"),
    *("{a}.sum(1)", "{a}.sum_batch()", "{a}.broadcast([2, 2])", "{a} * plain(2)", "cut({a}, 0)"),
    *("{a}.dot(plain(2))", "{a}.dot(plain(2, 2))", "cut({a}, np.s_[1:, :1])", "{a} + plain(2, 1)"),
]
# Each is run once, in order.
SCRIPTED = [
    *("ckks(4096, [60, 40, 60], 40)", "ckks(1000, [30, 30], 20)", "ckks(2048, [54], 20)"),
    *("ckks(8192, [61, 40], 40)", "ckks(8192, [16, 16], 8)", "ts.bfv_vector(bfv(4096, 257), [1])"),
    *("ts.bfv_vector(small, [1])", "ts.ckks_vector(small, [])", "ts.ckks_vector(small, [1e30])"),
    *("ts.ckks_vector(small, [1], 2.0**90)", "ts.ckks_vector(small, [float('inf'), 1])"),
    *("ts.ckks_vector(small, [3e4, 1, 2]) * 4e2", "ts.ckks_vector(small, [1, 2], 2.0**33) ** 2"),
    *("(v := ts.ckks_vector(small, [1, 2])).sum()", "v.polyval([2])", "v.polyval([])", "v.copy()"),
    *("small.generate_galois_keys()", "1 - v", "v * 1e-12", "v * [1e-12, 0]", "v + 1e40"),
    *(
        "ts.ckks_vector(small, plain(2500)).dot(plain(2500))",
        "ts.ckks_vector(small, plain(33)).sum()",
    ),
    "ts.ckks_vector(ckks(4096, [50, 20, 39], 20), [1, 2]) ** 4",
    "ts.ckks_vector(small, [1, 2], 2.0**25) + v",
    "ts.ckks_vector(small, plain(40)).mm(plain(40, 70))",
    "(ts.ckks_vector(small, plain(8)) + plain(8)).mm(plain(8, 4))",
    "ts.ckks_vector(ckks(4096, [39, 30, 40], 30), [1, 2]) + v",
    "ts.ckks_vector_from(ckks(4096, [36, 30, 36], 30), v.serialize())",
    "ts.ckks_vector(ckks(4096, [36, 30, 36], 30), [1, 2]) + v",
    *("ts.context_from(b'junk')", "ts.ckks_vector_from(small, b'junk')", "small.serialize()"),
    *("small.serialize(save_secret_key=True)", "small.serialize(save_galois_keys=False)"),
    "ts.ckks_vector_from(ts.context_from(small.serialize(save_secret_key=True), 1), v.serialize())",
    "ts.ckks_vector(ts.context_from(small.serialize(save_galois_keys=False), 1), [1])",
    "ts.ckks_vector(ts.context_from(small.serialize(False, False, False), 1), [1])",
    *("(z := ts.lazy_ckks_vector_from(v.serialize())).link_context(small) or z", "v.serialize()"),
    "ts.bfv_vector(whole := bfv(4096, 1032193), [900, -800]) * [900, 2]",
    "whole.generate_galois_keys() or ts.bfv_vector(whole, [1] * 4096).sum()",
    *("ts.bfv_vector(whole, [1] * 2048).sum()", "ts.bfv_vector(whole, [1] * 5000).serialize()"),
]


def ckks(ring, bits, scale_bits, **options):
    context = ts.context(ts.SCHEME_TYPE.CKKS, ring, None, bits, n_threads=1, **options)
    context.global_scale = 2**scale_bits
    return context


def bfv(ring, modulus, **options):
    return ts.context(ts.SCHEME_TYPE.BFV, ring, modulus, n_threads=1, **options)


def pick(*options):
    return chance.choice(options)


def plain(*shape):
    return draws.integers(-2, 4, shape) if is_exact else draws.uniform(-1, 1, shape)


def number():
    return plain(1).item()


def some(like):
    return plain(*like.shape)


def cut(tensor, where):
    """The library crashes on more axes than there are."""
    return tensor[where] if len(tensor.shape) >= np.size(where) else tensor


def counters(library):
    """Loaded first, they stand between TenSEAL and the SEAL that is linked into it."""
    own = ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    real = ctypes.CDLL(find_spec("_tenseal_cpp").origin)
    targets = (ctypes.c_void_p * len(SYMBOLS)).in_dll(own, "targets")
    targets[:] = [ctypes.cast(real[symbol], ctypes.c_void_p) for _, symbol in SYMBOLS]
    calls = (ctypes.c_long * len(SYMBOLS)).in_dll(own, "calls")
    return lambda: sum(
        (Counter({k: n}) for (k, _), n in zip(SYMBOLS, calls, strict=True)), Counter()
    )


def rehearsed_counters():
    from fhecast.frontends.scripts.tenseal.runtime.evaluator import Evaluator

    groups, calls = {kind: kinds for kinds in COUNTED for kind in kinds.split()}, Counter()

    def count(self, kind, form=None, times=1):
        if kind in groups:
            calls[groups[kind]] += times if kind == "evaluation_key" else 1

    Evaluator.count = count
    return calls.copy


def observed(value):
    if isinstance(value, bytes):
        return {"bytes": len(value)}
    if not hasattr(value, "decrypt"):
        return {}
    cells = value.ciphertext()
    seen = {
        "shape": value.shape,
        "form": [(x.coeff_modulus_size(), x.size(), x.scale) for x in cells],
    }
    if ledger:
        ledger.hazards.clear()
        ledger.errors.clear()
    told = value.decrypt()
    seen["values"] = told if isinstance(told, list) else told.raw
    if "BFV" in type(value).__name__:
        budget = value.context().decryptor().data.invariant_noise_budget
        seen["budget"] = min(map(budget, cells))
    if ledger:
        seen["hazards"] = [kind for kind, _ in ledger.hazards]
        used = zip(value.data.cells, value.data._slots_used(), strict=True)
        exact = value.data._shaped([np.resize(x.slots.exact, n) for x, n in used])
        seen["exact"] = exact if isinstance(exact, list) else exact.data()
        seen["error"] = max(ledger.errors, default=0)
    return seen


def step(code):
    before, value = counted(), None
    try:
        value = eval(code, globals())
        calls = counted() - before
        seen = observed(value) | {"calls": calls}
    except (TypeError, AttributeError) as error:  # these quote the classes
        seen = {"refused": type(error).__name__}
    except (ValueError, RuntimeError, IndexError) as error:
        seen = {"refused": f"{type(error).__name__}: {error}"}
    steps.append({"code": code} | seen)
    return None if "refused" in seen else value


def program(on_tensors):
    context.auto_relin = context.auto_rescale = context.auto_mod_switch = True
    make = f"ts.{'bfv' if is_exact else 'ckks'}_{'tensor' if on_tensors else 'vector'}(context"
    batch, size = pick(0, 0, 3), pick(3, 4, 6)
    values.clear()
    for _ in range(2):
        shape = [*[batch] * bool(batch), *pick([2], [2, 2], [2, 2])] if on_tensors else [size]
        values.append(step(f"{make}, plain(*{shape}){f', batch={batch > 0}' * on_tensors})"))
    for _ in range(6):
        a, b = (pick(-1, chance.randrange(len(values))), chance.randrange(len(values)))
        move = pick(*SHARED, *(OF_TENSORS if on_tensors else OF_VECTORS))
        if (value := step(move.format(a=f"values[{a}]", b=f"values[{b}]"))) is not None:
            values.append(value)
        elif "_(" in move:  # the library has left its operand half changed
            break


if __name__ == "__main__":
    seed, programs, *library = sys.argv[1:]
    ledger, steps, values, is_exact = None, [], [], False
    if library:
        counted = counters(*library)
    else:
        from fhecast.frontends.scripts.tenseal.runtime import rehearser

        rehearser.Rehearser()
        counted, ledger = rehearsed_counters(), rehearser.LEDGER
    import tenseal as ts

    chance, draws = random.Random(seed), np.random.default_rng(int(seed))
    small = ckks(4096, [39, 30, 40], 30)
    for code in SCRIPTED:
        step(code)
    for code in SETS:
        context, is_exact = step(code), code.startswith("bfv")
        step("context.generate_galois_keys()")
        for each in range(int(programs)):
            program(on_tensors=each % 2)
    print(json.dumps(steps))
