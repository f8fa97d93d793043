"""Probed calibrations against programs as measured: on stored samples, and on this machine."""

from functools import cache

import pandas as pd

from benchmarks.shared import HERE, fhecast, shipped_runs
from benchmarks.threads import files, points_of, table_3
from fhecast.model import fitting, validation
from fhecast.model.pricing import LEVEL_AWARE, price
from fhecast.model.probed import probed
from fhecast.papers.cryptoracle import machines
from fhecast.papers.cryptoracle.tables import observations
from fhecast.pipeline.planning.presets import load_preset, preset_path
from fhecast.store.calibration import CALIBRATION, Calibration
from fhecast.store.calibrations import published_calibration, reference_calibration
from fhecast.store.environments.conda import Environment
from fhecast.store.environments.releases import using_release
from fhecast.store.runs import Run

TARGET = "target 8%"
INTEL = "i9-13900k"


@cache
def wanted():
    """The preset's operations, rings and levels. All its sweeps are of one depth."""
    return [
        (entry.source.name.removeprefix("primitives/"), point["log_n"], point["depth"], level)
        for sweep in load_preset(preset_path("probe")).sweeps
        for entry in sweep.entries
        for point in sweep.points
        for level in sweep.levels
    ]


def nearest_to_the_probe(points):
    """For each of the preset's points and each thread count, the stored one most like it."""
    chosen = set()
    for op, log_n, depth, level in wanted():
        for threads in {point.threads for point in points}:
            alike = [p for p in points if (p.operation.op, p.threads) == (op, threads)]
            distances = [
                (
                    abs(p.parameters.log_n - log_n),
                    abs(p.parameters.depth - depth),
                    abs(p.operation.level - (level or depth)),
                    abs(p.parameters.slots - 1024),
                )
                for p in alike
            ]
            if alike:
                chosen.add(alike[distances.index(min(distances))])
    return sorted(chosen, key=repr)


def probe_of(run, known):
    """As if the run had ended with the probe's jobs, so nothing of its later pace is known."""
    points = nearest_to_the_probe(list(fitting.points_of(run)))
    sets = {(point.parameters, point.threads) for point in points}
    jobs = [
        job
        for job in run.encrypted_jobs
        if any(case.kind == "primitive" for case in job.cases)
        and (job.parameter_set, job.threads) in sets
    ]
    short = Run(run.folder, run.manifest, jobs, [])
    points = nearest_to_the_probe(list(fitting.points_of(short)))
    return probed(known, fitting.fit(short).calibration, points)


def show(what, run, **calibrations):
    print(what)
    for name, calibration in calibrations.items():
        rows = validation.forecasts(run, calibration)
        rows = rows[rows.model == LEVEL_AWARE]
        errors = rows.raw_error
        print(
            f"  {name}: mean {errors.abs().mean():.1%}, bias {errors.mean():+.1%}, worst "
            f"{validation.summary(errors)['worst']:+.1%}, {len(rows)} programs; intervals cover "
            f"{rows.covered.mean():.0%} within ±{rows.half_width.median():.0%}; "
            f"mean {rows.error.abs().mean():.1%} with drift taken out"
        )


def own_machines():
    """From the shipped calibration to each other stored run, which is probed on its own samples."""
    known, shipped = reference_calibration(), Run.load()
    began = min(job.started for job in shipped.encrypted_jobs)
    # second-machine/ is a part of one of these, without the operations that a forecast needs.
    for name, run in shipped_runs():
        if min(job.started for job in run.encrypted_jobs) != began:
            others = {"not probed": known, "its full calibration": fitting.fit(run).calibration}
            show(
                f"{name}, {run.machine.cpu} ({TARGET})", run, probed=probe_of(run, known), **others
            )


def published():
    """From CryptOracle's AMD machine to its Intel one, whose data has few parameter sets."""
    known, points = published_calibration(machines.SWEPT_MACHINE), points_of(INTEL)
    seen = nearest_to_the_probe(points)
    own = machines.fit_imported(published_calibration(INTEL).machine, seen).calibration
    calibration, rows = probed(known, own, seen), []
    cases = []
    table = observations(files()).query("source == 'microbenchmark-results'")
    times = table.groupby(["machine", "program", "log_n", "depth", "threads"]).seconds.median()
    for (name, log_n, depth, threads), seconds in times[INTEL].dropna().items():
        usage = table_3(name, log_n, depth)
        cases.append(("programs from Table 3's counts", usage, threads, seconds))
        # The counts give no levels. The program's time on AMD stands for what they leave out.
        if on_amd := times.get((machines.SWEPT_MACHINE, name, log_n, depth, threads)):
            scale = on_amd / price([known], usage, threads).seconds
            cases.append(("programs from their time on AMD", usage, threads, seconds / scale))
    compared = {"probed": calibration, "not probed": known, "full": published_calibration(INTEL)}
    for what, usage, threads, seconds in cases:
        errors = {k: price([c], usage, threads).seconds / seconds - 1 for k, c in compared.items()}
        rows.append({"what": what, "threads": threads} | {k: abs(e) for k, e in errors.items()})
    found = pd.DataFrame(rows)
    print(f"Mean absolute errors ({TARGET}), from {len(seen)} points")
    for keys in (["what"], ["what", "threads"]):
        groups = found.groupby(keys)
        print(groups[list(compared)].mean().assign(cases=groups.size()).round(3).to_string())


def _here(scratch, release):
    options = ("--dir", scratch, "--library-version", release)
    with using_release(release):
        Environment("openfhe").build(print)
    done = fhecast("calibrate", "--preset", "probe", "--name", "probe", *options)
    print(f"The probe on {release} (target 60 s on two cores): {done.seconds:.0f} s")
    folder = scratch / "data/runs/held-out"
    preset = HERE / "held_out.yaml"
    fhecast("run", "--preset", preset, "--name", folder.name, *options, "--", "--until", "measure")
    run, calibration = Run.load(folder), Calibration.load(scratch / "data/runs/probe" / CALIBRATION)
    others = {"not probed": reference_calibration()}
    show(f"Held-out programs on {release} ({TARGET})", run, probed=calibration, **others)
    for row in validation.forecasts(run, calibration, "primitives/bootstrap").head(1).itertuples():
        print(f"  a bootstrap, probed (no target): {row.raw_error:+.1%}")


def this_machine(scratch):
    _here(scratch, "1.6.1")


def older_release(scratch):
    _here(scratch, "1.2.3")


PARTS = [own_machines, published, this_machine, older_release]
