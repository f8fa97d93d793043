"""How often `compare` finds a slowdown that the recorder really causes, and how often it errs.

A trial's build has one operation slowed by 10%, and one case of another doubled. It is measured in
alternation with a build that is not slowed, on the preset `builds`. Leaving the one operation out
of both runs, or the other, or both, gives the three comparisons. To save time, a few trials share
one baseline, so they are not quite independent.
"""

import random
from contextlib import ExitStack
from dataclasses import replace
from itertools import batched, permutations
from statistics import median

from scipy.stats import binomtest

import fhecast as fc
from fhecast.api.comparing import compare_runs
from fhecast.model.admission import Limits
from fhecast.model.changes import SLOWER
from fhecast.pipeline import builds
from fhecast.pipeline.planning.presets import load_preset, preset_path
from fhecast.profiler.host import Host
from fhecast.profiler.recorder import Slowing
from fhecast.store.runs import Run
from support.recorded import slowed_build

THRESHOLD, TRIALS_OF_A_BASELINE = 0.05, 5
# The recorder cannot tell these from another primitive.
_ALIKE = ("rescale", "drop", "chebyshev_function", "chebyshev_series")
# Its limbs are not its level's.
_WITHOUT_LEVELS = ("switch_keygen", "keygen", "bootstrap")


def measured(scratch, changes, **options):
    """The baseline, and a run for each change. All are under the recorder, which costs a little."""
    with ExitStack() as stack:
        pythons = [stack.enter_context(slowed_build(*each)) for each in [(), *changes]]
        return [run.stored for run in fc.measure_builds(pythons, dir=scratch, **options)]


def shares_slowed(scratch, programs):
    """Of each operation's time, what the recorder can slow. The rest is the binding's."""
    ops = {program.name.removeprefix("primitives/") for program in programs} - set(_ALIKE)
    factor = 4
    runs = measured(scratch, [[Slowing(op, factor) for op in ops]], repeats=2)
    ratios = {row["program"]: row["ratio"] for row in compare_runs(*runs, THRESHOLD).operations}
    # The bounds are for noise. What the trials really slowed by is printed with their counts.
    return {op: median([0.7, (ratios[f"primitives/{op}"] - 1) / (factor - 1), 1]) for op in ops}


def slowings(programs, shares, seed):
    chance = random.Random(seed)
    named = [(program.name.removeprefix("primitives/"), program) for program in programs]
    op = chance.choice(sorted(shares))
    others = [each for each in named if each[0] not in (op, *_ALIKE, *_WITHOUT_LEVELS)]
    name, program = chance.choice(others)
    shape = 2**program.parameters.log_n, program.level + 1
    return Slowing(op, 1 + 0.1 / shares[op]), Slowing(name, 1 + 1 / shares[name], *shape)


def compared_without(runs, *left_out):
    names = {f"primitives/{slowing.op}" for slowing in left_out}

    def rest(job):
        return job.model_copy(update={"cases": [c for c in job.cases if c.program not in names]})

    return compare_runs(*(replace(run, jobs=list(map(rest, run.jobs))) for run in runs), THRESHOLD)


def trial(runs, slowed, doubled):
    operations = compared_without(runs, doubled).operations
    (operation,) = (row for row in operations if row["program"] == f"primitives/{slowed.op}")
    (case,) = (
        row
        for row in compared_without(runs, slowed).cases
        if (row["program"], row["level"]) == (f"primitives/{doubled.op}", doubled.limbs - 1)
        and f"2^{doubled.ring.bit_length() - 1}," in row["parameters"]
    )
    unchanged = compared_without(runs, slowed, doubled)
    print(
        f"  {slowed.op} {operation['ratio']:.3f} {operation['verdict']}; "
        f"a case of {doubled.op} {case['ratio']:.2f} {case['verdict']}; "
        f"the rest {'FAILS' if fails(unchanged) else 'passes'}"
    )
    return operation, case, unchanged


def fails(compared):
    return bool(compared.regression or compared.undecided)


def show_count(what, outcomes, target):
    low, high = binomtest(sum(outcomes), len(outcomes)).proportion_ci(0.9)
    print(
        f"{what}: {sum(outcomes)} of {len(outcomes)} (90% interval {low:.0%} to {high:.0%}; "
        f"target: {target})"
    )


def show_limits(repeats):
    operations = [row for compared in repeats for row in compared.operations]
    same = sum(row["verdict"] == "same" for row in operations) / len(operations)
    limit = median(row["smallest_change"] for row in operations if row["smallest_change"])
    print(f"  {same:.0%} of their operations are `same`; the median one could show {limit:+.0%}")


def alternated(scratch, trials):
    preset = load_preset(preset_path(builds.PRESET), {})
    planned = builds._plan(preset, Limits.of(Host(), preset.cpus, preset.max_memory))
    programs, found = [program for job in planned.jobs for program in job.programs], []
    shares = shares_slowed(scratch, programs)
    for seeds in batched(range(trials), TRIALS_OF_A_BASELINE):
        changes = [slowings(programs, shares, seed) for seed in seeds]
        baseline, *slowed = measured(scratch, changes)
        for run, change in zip(slowed, changes, strict=True):
            found.append(trial((baseline, run), *change))
    operations, cases, repeats = zip(*found, strict=True)
    for what, rows, target in (
        ("An operation 10% slower is found", operations, "80%"),
        ("A doubled case is found", cases, "95%"),
    ):
        show_count(what, [row["verdict"] == SLOWER for row in rows], target)
        print(f"  It really took {median(row['ratio'] for row in rows):.3f} times as long (median)")
    show_count("An unchanged build fails", list(map(fails, repeats)), "at most 5%")
    show_limits(repeats)


def separate(runs):
    """Stored runs of one preset and build, each against each other one. It times nothing."""
    if len(runs or ()) < 2:
        print("Give two or more runs of one preset with --runs.")
        return
    repeats = [compare_runs(a, b, THRESHOLD) for a, b in permutations(map(Run.load, runs), 2)]
    for compared in filter(fails, repeats):
        print(compared.as_text())
    # Pairs share their runs, so an interval would mislead.
    print(
        f"A repeat fails: {sum(map(fails, repeats))} of {len(repeats)} pairs (target: at most 5%)"
    )
    show_limits(repeats)


PARTS = (alternated, separate)
