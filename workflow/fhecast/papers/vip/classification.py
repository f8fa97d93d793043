"""VIP-Bench's Tables III and IV, from the benchmarks' own circuits."""

import pandas as pd

from fhecast.frontends.python.finding import built_in
from fhecast.ir.typed.operations import BOOLEAN, LINEAR, OPERATOR_CLASSES
from fhecast.papers.vip.published import BENCHMARKS, SHALLOW
from fhecast.papers.vip.record import SUITE
from fhecast.papers.vip.traits import traits_of

_LOW_COMPLEXITY = {LINEAR, BOOLEAN}


def classified() -> pd.DataFrame:
    """A row for each benchmark at its small size, with a column for each operator class."""
    rows = {}
    for name in BENCHMARKS:
        kernel = built_in()[f"{SUITE}/{name}"]
        traits = traits_of(kernel)
        rows[name] = {each: each in traits.operator_classes for each in OPERATOR_CLASSES} | {
            "small": kernel.size,
            "full": kernel.full_size,
            "types": ", ".join(traits.types),
            "depth": traits.depth,
            "is_deep": traits.depth > SHALLOW,
            "is_complex": not _LOW_COMPLEXITY.issuperset(traits.operator_classes),
        }
    return pd.DataFrame.from_dict(rows, orient="index")
