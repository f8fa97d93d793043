"""The executor against the same calls written by hand. Runs in the openfhe environment."""

import json
import sys
from time import perf_counter

import numpy as np

import fhecast as fc
from fhecast.frontends.python.reals import prepare
from fhecast.ir.parameters import Request
from fhecast.libraries.openfhe.runtime.ckks import Backend
from fhecast.worker.executor import Executor

SLOTS, PAIRS = 1024, int(sys.argv[1])
# Mostly cheap calls at few limbs, where an executor's own time would show the most.
WEIGHTS = np.random.default_rng(0).uniform(-0.03, 0.03, (32, SLOTS))


@fc.kernel(x=fc.Reals(SLOTS))
def layer(x):
    shifted = [x, x.rotate(1), x.rotate(2)]
    total = shifted[0] * WEIGHTS[0]
    for row in range(1, len(WEIGHTS)):
        total = total + shifted[row % 3] * WEIGHTS[row]
    return total * total


def by_hand(cc, x):
    digits, order = cc.EvalFastRotationPrecompute(x), cc.GetCyclotomicOrder()
    shifted = [x, *(cc.EvalFastRotation(x, offset, order, digits) for offset in (1, 2))]
    del digits
    total = cc.EvalMult(x, cc.MakeCKKSPackedPlaintext(WEIGHTS[0]))
    for row in range(1, len(WEIGHTS)):
        weights = cc.MakeCKKSPackedPlaintext(WEIGHTS[row])
        total = cc.EvalAdd(total, cc.EvalMult(shifted[row % 3], weights))
    return cc.Compress(cc.EvalSquare(cc.Compress(total, 2)), 1)


def seconds(call):
    started = perf_counter()
    call()
    return perf_counter() - started


program = prepare(layer, Request(log_n=14))
library = Backend(program.parameters)
library.make_keys(program.plan)
executor = Executor(library, program.plan)
executor.make_inputs({})
(x,) = executor.inputs.values()
decrypted = library.context.Decrypt(by_hand(library.context, x), library.keys.secretKey)
assert np.allclose(decrypted.GetRealPackedValueArray(), program.check.expected[0], atol=1e-6)

calls = [executor.run_region, lambda: by_hand(library.context, x)]
ratios = []
for pair in range(PAIRS):
    times = {which: seconds(calls[which]) for which in (pair % 2, 1 - pair % 2)}
    ratios.append(times[0] / times[1])
print(json.dumps(ratios))
