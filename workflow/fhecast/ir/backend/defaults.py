"""The one table of defaults: where a program runs unless it is told, and what a refusal advises."""

from fhecast.ir.schemes import BFV, BGV, CKKS, GATES, LOOKUPS
from fhecast.ir.words import BINARY, INTEGER, REAL

USUAL = {
    CKKS: "openfhe-ckks",
    BFV: "openfhe-bfv",
    BGV: "openfhe-bgv",
    GATES: "openfhe-gates",
    LOOKUPS: "concrete",
}
USUAL_SCHEMES = {INTEGER: BFV, BINARY: GATES, REAL: CKKS}  # of each domain
DEFAULT_BACKEND = USUAL[CKKS]
ANY_DEPTH = f"{USUAL[GATES]} or {USUAL[LOOKUPS]}"
ALL_BACKENDS = "all"
