"""What the model assumes of each library."""

from fhecast.errors import InputError
from fhecast.model.libraries import concrete, openfhe, plain, seal
from fhecast.model.libraries.costs import Costs

_COSTS: dict[str, Costs] = {
    "openfhe-ckks": openfhe.CkksCosts(),
    "openfhe-bfv": openfhe.BfvCosts(),
    "openfhe-bgv": openfhe.BgvCosts(),
    "openfhe-gates": openfhe.GateCosts(),
    "tenseal-ckks": seal.CkksCosts(),
    "tenseal-bfv": seal.BfvCosts(),
    "concrete": concrete.LookupCosts(),
    **dict.fromkeys(["clear", "aes", "native"], plain.PlainCosts()),
}


def costs_of(backend: str) -> Costs:
    if backend not in _COSTS:
        raise InputError(f"The {backend} backend has no cost model. Use `measure` on it.")
    return _COSTS[backend]
