"""What `predict --script` says of a script, and whether a real run bears that out."""

import json
import re
import subprocess
from typing import NamedTuple

from benchmarks.shared import LAUNCHER

BITS_ALLOWED = 3
CLEAN_BUT_FAILS, FALSE_ALARM = "clean forecast, but it fails", "false alarm"
PRECISION_OFF, NO_VERDICT = "precision off", "no verdict"


class Verdict(NamedTuple):
    kind: str  # clean, hazard, refused or crashed
    bits: float | None = None
    reason: str = ""

    def names(self, line):
        return bool(re.search(rf"\.py:{line}\b", self.reason))


def verdict_of(case, folder):
    command = [LAUNCHER, "predict", "--script", case.write(folder), "--dir", folder, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        reason = done.stderr.rpartition("\nError: ")[2].strip()[-400:]
        return Verdict("refused" if done.returncode == 2 else "crashed", reason=reason)
    forecast = json.loads(done.stdout)
    hazards = " ".join(forecast["hazards"])
    return Verdict("hazard" if hazards else "clean", forecast["precision_bits"], hazards)


def bits_off(truth, verdict):
    """Above zero where the forecast promises too much, and None where there is none to check."""
    if verdict.kind != "clean" or truth.fails or truth.bits is None:
        return None
    return (verdict.bits or 0) - truth.bits


def miss(truth, verdict):
    """An imprecise script may have a hazard, or else a precision that says how imprecise it is."""
    if verdict.kind == "crashed":
        return NO_VERDICT
    if truth.fails:
        return CLEAN_BUT_FAILS if verdict.kind == "clean" else None
    if verdict.kind == "refused" or (verdict.kind == "hazard" and truth.outcome == "right"):
        return FALSE_ALARM
    if abs(off := bits_off(truth, verdict) or 0) <= BITS_ALLOWED:
        return None
    return CLEAN_BUT_FAILS if truth.outcome == "imprecise" and off > 0 else PRECISION_OFF
