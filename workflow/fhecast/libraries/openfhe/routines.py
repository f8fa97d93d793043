"""OpenFHE's long routines, written out as the simple operations that they are made of."""

import math
from collections import Counter
from typing import NamedTuple

from fhecast.ir.usage import Operation
from fhecast.libraries.openfhe.parameters import OpenFheCkks

Tally = Counter[tuple[str, int]]  # operation and level

# OpenFHE's number of giant steps m in Paterson-Stockmeyer, up to each degree.
_GIANT_STEPS = (
    *((2, 1), (11, 2), (13, 3), (17, 2), (55, 3), (59, 4), (76, 3), (239, 4), (247, 5), (284, 4)),
    *((991, 5), (1007, 6), (1083, 5), (2015, 6), (2031, 7)),
)
_FIRST_SPLIT_DEGREE = 5


class Stage(NamedTuple):
    """One level of a bootstrap's linear transform: some layers of the FFT, merged."""

    level: int
    layers: int
    stride: int  # of its smallest rotation

    @property
    def diagonals(self) -> int:
        return int(2 ** (self.layers + 1) - 1)

    @property
    def baby_steps(self) -> int:
        return 1 << (self.layers // 2 + (2 if self.layers > 2 else 1))

    @property
    def giant_steps(self) -> int:
        return math.ceil(self.diagonals / self.baby_steps)


def parts(operation: Operation, parameters: OpenFheCkks) -> Tally:
    if operation.op == "bootstrap":
        tally = _transforms(parameters) + _reduction(parameters)
    else:
        tally = _chebyshev(operation.degree, operation.level, parameters)
    # The model's levels count limbs, of which composite scaling has several to a level.
    limbs = parameters.limbs_per_level
    return Counter(
        {
            (op, (level + 1) * limbs - 1): count * (limbs if op == "rescale" else 1)
            for (op, level), count in tally.items()
        }
    )


def stages(parameters: OpenFheCkks) -> list[Stage]:
    """Coefficients to slots from the top level down, then slots to coefficients."""
    assert parameters.level_budget
    log_slots = parameters.slots.bit_length() - 1
    encoding, decoding = (_layers(log_slots, budget) for budget in parameters.level_budget)
    into_slots = [
        Stage(parameters.total_depth - i, layers, 1 << sum(encoding[i + 1 :]))
        for i, layers in enumerate(encoding)
    ]
    back = [
        Stage(parameters.depth + len(decoding) - i, layers, 1 << sum(decoding[:i]))
        for i, layers in enumerate(decoding)
    ]
    return into_slots + back


def bootstrap_setup(parameters: OpenFheCkks) -> Counter[Operation]:
    """The encoding of every stage's diagonals."""
    tally: Counter[Operation] = Counter()
    for stage in stages(parameters):
        level = (stage.level + 1) * parameters.limbs_per_level - 1
        tally[Operation("encode", level + parameters.special_primes)] += stage.diagonals
    return tally


def bootstrap_keys(parameters: OpenFheCkks) -> tuple[set[int], int]:
    """The offsets of the stages' baby steps, and how many keys fold sparse slots or conjugate."""
    slots, folds = parameters.slots, _folds(parameters)
    offsets = {
        step * stage.stride % slots
        for stage in stages(parameters)
        for step in range(1, stage.baby_steps + 1)
    }
    # Two folds share three keys, and a transform in stages reaches one step past sparse slots.
    is_staged = max(parameters.level_budget or (1,)) > 1
    return offsets - {0}, 3 * folds // 2 + (folds > 0 and is_staged) + 1


def _layers(log_slots: int, budget: int) -> list[int]:
    """Equal stages, and a last one with the remainder."""
    layers = math.ceil(log_slots / budget)
    if layers * (budget - 1) >= log_slots:
        layers -= 1
    return [layers] * (budget - 1) + [log_slots - layers * (budget - 1)]


def _folds(parameters: OpenFheCkks) -> int:
    """How often the slots must double to fill the ring."""
    return parameters.log_n - parameters.slots.bit_length()


def _transforms(parameters: OpenFheCkks) -> Tally:
    top, special = parameters.total_depth, parameters.special_primes // parameters.limbs_per_level
    # Raising the modulus transforms every limb, as a rescale does.
    tally: Tally = Counter({("rescale", top): 2, ("rotate", top): _folds(parameters)})
    for stage in stages(parameters):
        digits = math.ceil((stage.level + 1) * parameters.limbs_per_level / parameters.digit_limbs)
        # Baby steps stay over the special primes, where each is a product with its key.
        products = stage.diagonals + (stage.baby_steps - 1) * (digits + 1)
        tally["mult_plain", stage.level + special] += products
        tally["add", stage.level + special] += products
        tally["rotate", stage.level] += stage.giant_steps
        tally["rescale", stage.level] += 1
    return tally


def _reduction(parameters: OpenFheCkks) -> Tally:
    assert parameters.level_budget
    level = parameters.total_depth - parameters.level_budget[0]
    degree, depth, doublings = parameters.reduction
    tally: Tally = Counter({("rotate", level): 1})
    # With every slot in use, the real and imaginary parts are reduced apart.
    for _ in range(1 if _folds(parameters) else 2):
        tally += _chebyshev(degree, level, parameters)
        for doubling in range(doublings):
            tally += _product(level - depth + doublings - doubling)
    return tally


def series_steps(degree: int) -> tuple[int, int]:
    """Paterson-Stockmeyer's k baby steps and m giant steps. A short series has m = 1."""
    if degree < _FIRST_SPLIT_DEGREE:
        return degree, 1
    m = next(m for most, m in _GIANT_STEPS if degree <= most)
    return degree // (2**m - 1) + 1, m


def _chebyshev(degree: int, level: int, parameters: OpenFheCkks) -> Tally:
    k, m = series_steps(degree)
    tally: Tally = Counter()
    for n in range(2, k + 1):
        tally += _product(level - (n - 1).bit_length() + 1)
    level -= (k - 1).bit_length()
    tally["mult_scalar", max(level, 0)] += degree + k
    tally["add", max(level, 0)] += degree
    # The automatic techniques rescale a copy of a baby step for every term that uses it.
    tally["rescale", max(level, 1)] += 2**m - 1 if parameters.scaling == "FIXEDMANUAL" else degree
    for giant in range(m - 1):
        # The next giant step, its share of the leading term, and the tree's products with it.
        for _ in range(2):
            tally += _product(level - giant)
        for _ in range(2 ** (m - 2 - giant)):
            tally += _product(level - giant - 1)
    return tally


def _product(level: int) -> Tally:
    level = max(level, 1)
    return Counter({("mult", level): 1, ("rescale", level): 1, ("add", level): 2})
