"""The price of keys: at the level of all the primes, shared among threads, and in fresh memory."""

from dataclasses import replace

import pytest

from fhecast.ir.usage import KEYGEN, Context, Operation, Row, Usage
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.libraries.registry import BACKENDS
from fhecast.model.pricing import price
from fhecast.store.calibrations import reference_calibration

PLAIN = OpenFheCkks(log_n=14, depth=20, slots=64, digits=3)


def seconds(parameters=PLAIN, keys=1, threads=1, paging=1e-15):
    calibration = reference_calibration().model_copy(update={"paging_seconds": paging})
    key = Operation("evaluation_key", parameters.top_level)
    usage = Usage([Row(Context(calibration.backend, parameters), key, keys, KEYGEN)])
    return price([calibration], usage, threads, phase=KEYGEN).seconds


def test_a_key_costs_as_much_where_a_bootstrap_takes_most_of_the_primes():
    bootstrapping = replace(PLAIN, depth=2, level_budget=(2, 2))
    assert bootstrapping.limbs == PLAIN.limbs
    assert seconds(bootstrapping) == pytest.approx(seconds())


def test_threads_share_many_keys_evenly_and_one_key_by_its_digits():
    assert seconds(keys=20, threads=2) == pytest.approx(seconds(keys=20) / 2)
    assert seconds(threads=2) > 0.6 * seconds()


def test_each_byte_of_a_key_is_touched_for_the_first_time():
    size = BACKENDS["openfhe-ckks"].costs.sizes(PLAIN).evaluation_key
    assert seconds(keys=3, paging=1e-9) - seconds(keys=3) == pytest.approx(3e-9 * size, rel=1e-3)
