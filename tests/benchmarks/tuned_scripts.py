"""`tune`'s winners for the generator's sound scripts, each judged by a real run at full size."""

import json
import subprocess
import time
from collections import Counter
from itertools import islice
from statistics import median

from benchmarks.shared import LAUNCHER
from generated.cases import PUBLISHED, generate
from generated.truths import judge, truth_of

SAMPLED = 25
BITS = (12, 16, 20, 24)


def run(*words):
    return subprocess.run([LAUNCHER, *map(str, words)], capture_output=True, text=True)


def outcome_of(case, scratch):
    """With the seconds of the search, and the bits to spare."""
    script = ("--script", case.write(scratch), "--threads", 1, "--dir", scratch)
    bits, params = BITS[case.seed % len(BITS)], scratch / "tuned.json"
    # A secure bootstrap would take minutes, and more memory than a small machine has.
    ring = ("--security", "none", "--log-n", 12) if case.family == "bootstrap" else ()
    started = time.perf_counter()
    tuned = run("tune", *script, *ring, "--precision-bits", bits, "--output", params, "--json")
    seconds = time.perf_counter() - started
    if tuned.returncode:
        print(f"{case.seed} is refused: {tuned.stderr.strip().splitlines()[-1]}")
        return "refused" if tuned.returncode == 2 else "missed", seconds, None
    real = run("measure", *script, "--params", params, "--repeats", 1, "--events", "")
    truth = None if real.returncode else judge(case, real.stderr)
    spare = truth.bits - bits if truth and case.scheme == "CKKS" else None
    if truth and (truth.outcome == "right" if spare is None else spare >= 0):
        return "met", seconds, spare
    print(f"{case.seed} misses {bits} bits with {json.loads(tuned.stdout)['params']}: {truth}")
    return "missed", seconds, spare


def precision(scratch, seeds=PUBLISHED, sampled=SAMPLED):
    cases = (case for case in map(generate, seeds) if case.scheme != "gates")
    sound = list(islice((case for case in cases if truth_of(case).outcome == "right"), sampled))
    outcomes, seconds, spare = zip(*(outcome_of(case, scratch) for case in sound), strict=True)
    counts, spare = Counter(outcomes), [each for each in spare if each is not None]
    print(f"Sampled: {dict(Counter(case.scheme for case in sound))}; {counts['refused']} refused")
    print(f"{counts['met']} of {counts['met'] + counts['missed']} winners met it (target: all)")
    print(f"CKKS bits to spare: least {min(spare):.1f}, median {median(spare):.1f}")
    print(f"Search: median {median(seconds):.1f} s, longest {max(seconds):.1f} s (target: 5 s)")


PARTS = [precision]
