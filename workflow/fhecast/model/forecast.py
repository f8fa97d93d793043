"""The old signature, until its callers have moved to `pricing`."""

from fhecast.ir.usage import Context, Usage
from fhecast.model import pricing
from fhecast.model.features import seconds_of  # noqa: F401
from fhecast.model.pricing import ADDITIVE, LEVEL_AWARE, MODELS, Priced  # noqa: F401
from fhecast.model.tabulating import usage_of_plan


def price(calibration, tally, parameters, threads, model=LEVEL_AWARE):
    usage = Usage.of(Context(calibration.backend, parameters), tally)
    return pricing.price([calibration], usage, threads, model)


def price_setup(calibration, plan, parameters, threads):
    usage = usage_of_plan(Context(calibration.backend, parameters), plan)
    phases = {row.phase for row in usage.rows} - {"evaluation"}
    return {p: pricing.price([calibration], usage, threads, phase=p).seconds for p in phases}
