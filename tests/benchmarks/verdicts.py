"""Verdicts on generated scripts, against real runs at full size.

FHECAST_SEEDS=FIRST:END chooses other scripts. Real runs are kept in the user's cache folder, and
take about ten minutes of one CPU the first time.
"""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from generated import verdicts
from generated.cases import PUBLISHED, generate
from generated.truths import truth_of

_PROCESSES = 2


def show_totals(name, rows):
    outcomes = Counter(truth.outcome for _, truth, _ in rows)
    misses = Counter(verdicts.miss(truth, verdict) for _, truth, verdict in rows)
    working = sum(not truth.fails for _, truth, _ in rows)
    print(f"{name}, {len(rows)} scripts: {', '.join(f'{n} {o}' for o, n in outcomes.items())}")
    print(f"  Clean forecasts for scripts that fail: {misses[verdicts.CLEAN_BUT_FAILS]} (target 0)")
    alarms = misses[verdicts.FALSE_ALARM]
    print(f"  False alarms: {alarms} of {working}, {alarms / max(working, 1):.1%} (target 2%)")
    if imprecise := [verdict.kind for _, truth, verdict in rows if truth.outcome == "imprecise"]:
        print(f"  Imprecise, with no hazard: {imprecise.count('clean')} of {len(imprecise)}")
    if crashes := misses[verdicts.NO_VERDICT]:
        print(f"  No verdict, since predict itself failed: {crashes}")
    offs = [verdicts.bits_off(truth, verdict) for _, truth, verdict in rows]
    if offs := [off for off in offs if off is not None]:
        within = sum(abs(off) <= verdicts.BITS_ALLOWED for off in offs)
        worst = max(offs, key=abs)
        print(
            f"  Precision within 3 bits: {within} of {len(offs)} (target all); worst {worst:+.1f}"
        )
    if named := [verdict.names(truth.line) for _, truth, verdict in rows if truth.line]:
        print(f"  The line that throws is named: {sum(named)} of {len(named)}")


def against_real_runs(scratch):
    def compare(seed):
        case = generate(seed)
        return case, truth_of(case), verdicts.verdict_of(case, scratch)

    chosen = os.environ.get("FHECAST_SEEDS")
    seeds, rows = range(*map(int, chosen.split(":"))) if chosen else PUBLISHED, []
    with ThreadPoolExecutor(_PROCESSES) as pool:
        for case, truth, verdict in pool.map(compare, seeds):
            rows.append((case, truth, verdict))
            if miss := verdicts.miss(truth, verdict):
                print(f"Seed {case.seed}, {case.scheme} {case.family} ({case.mistake}): {miss}")
                print(f"  {truth}\n  {verdict}")
    for scheme in sorted({case.scheme for case, _, _ in rows}):
        show_totals(scheme, [row for row in rows if row[0].scheme == scheme])
    show_totals("All", rows)


PARTS = [against_real_runs]
