"""Overheads, speed, the workloads and the default run."""

import json
import os
import time
from functools import partial
from statistics import median

import fhecast as fc
from benchmarks.accuracy import forecasts_of, targets
from benchmarks.shared import (
    CHECKOUT,
    HERE,
    fhecast,
    load_run,
    paired_ratios,
    show_ratios,
    timed,
)
from fhecast.data import read_weights
from fhecast.frontends.python.finding import built_in
from fhecast.frontends.python.reals import prepare
from fhecast.ir.parameters import Request
from fhecast.ir.usage import Context, Usage
from fhecast.libraries.registry import BACKENDS
from fhecast.model import validation
from fhecast.model.fitting import fit
from fhecast.model.pricing import LEVEL_AWARE, price
from fhecast.papers.cryptoracle import case_study, reproduction, workloads
from fhecast.papers.cryptoracle import machines as published_fits
from fhecast.papers.cryptoracle import measurements as published
from fhecast.papers.cryptoracle.stored_machines import PublishedModels
from fhecast.papers.cryptoracle.tables import matmul_speedups, observations
from fhecast.papers.cryptoracle.workload_tables import agreement
from fhecast.profiler.counters import EventCounter
from fhecast.profiler.lock import measuring
from fhecast.profiler.perf import Perf
from fhecast.profiler.worker import Region, Worker
from fhecast.store.calibrations import (
    published_calibration,
    published_machines,
    reference_calibration,
)
from fhecast.store.environments.conda import Environment
from fhecast.store.tidy import tables

PAIRS = 60


def show_errors(what, errors):
    if len(errors):
        summary = validation.summary(errors)
        mean, worst = summary["mean absolute"], summary["worst"]
        print(f"{what}: mean {mean:.1%}, worst {worst:+.1%}, {len(errors)} cases")


def counting():
    def counted(region):
        return counter.sample(worker, region)[0][0]["seconds"]

    def plain(region):
        return worker.sample(region)["seconds"]

    Environment("openfhe").build(print)
    counter, ratios = EventCounter(Perf()), []
    request = Request(log_n=12, depth=10)
    with measuring(print), Worker(BACKENDS["openfhe-ckks"], threads=1) as worker:
        programs = [
            prepare(built_in()[f"micro/{n}"], request) for n in ("matmul", "logistic", "sign")
        ]
        worker.open(programs[0].parameters)
        for region in (Region(worker.load(program.plan)["case"]) for program in programs):
            worker.sample(region)
            ratios += paired_ratios(partial(counted, region), partial(plain, region), PAIRS)
    show_ratios(f"Counting {', '.join(counter.passes[0])}", ratios)


def executor(pairs_by_hand=150):
    environment = Environment("openfhe")
    environment.build(print)
    own = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    variables = os.environ | environment.variables() | own
    with measuring(print):
        done = timed(
            environment.python,
            HERE / "by_hand.py",
            pairs_by_hand,
            env=variables | {"PYTHONPATH": str(CHECKOUT / "workflow")},
        )
    show_ratios("The executor against calls by hand", json.loads(done.output))


def speed():
    def long(x):
        layer = [x * (number / 2000) for number in range(1, 501)]
        for _ in range(6):
            pairs = zip(layer, layer[1:] + layer[:1], strict=True)
            layer = [a * b + a.rotate(1) * 0.25 for a, b in pairs]
        return sum(layer[1:], layer[0])

    kernel = fc.kernel(x=fc.Reals(16))(long)
    calibration, times = reference_calibration(), []
    for _ in range(7):
        program = prepare(kernel, Request(log_n=16, depth=10))
        started = time.perf_counter()
        price(
            [calibration],
            Usage.of(Context(calibration.backend, program.parameters), program.tally),
            1,
        )
        times.append(time.perf_counter() - started)
    print(
        f"Tallying and pricing {program.tally.total():,} operations: {median(times) * 1e3:.1f} ms"
    )
    whole = median(fhecast("predict", "micro/matmul").seconds for _ in range(7))
    print(f"./fhecast predict micro/matmul: {whole:.2f} s")


def workloads_and_study(run_folder):
    run = load_run(run_folder)
    calibration = fit(run).calibration
    rows = forecasts_of(run)
    rows = rows[rows.suite.isin(["workloads", "study"]) & (rows.model == LEVEL_AWARE)]
    memory = validation.footprints(run, calibration).set_index(["job", "name"])
    for row in rows.sort_values(["name", "threads"]).itertuples():
        line = f"{row.name}, {row.parameters}, {row.threads} threads: {row.seconds:.4g} s"
        line += f", forecast {row.error:+.1%} (as measured {row.raw_error:+.1%})"
        if (row.job, row.name) in memory.index:
            peak = memory.loc[row.job, row.name]
            line += f"; {peak.measured / 1e9:.3g} GB, forecast {peak.error:+.1%}"
        print(line)
    for case in tables.valid(run).query("suite == 'workloads'").itertuples():
        print(f"{case.name}: {agreement(case.answer, case.exact_answer)}; {case.max_error:.1e}")
    job, case = workloads.fullest(run, "workloads/resnet20")
    ours = case.steady_seconds(calibration.probe_seconds[job.threads]).median
    anchor = workloads.resnet_anchor(job, calibration)
    print(f"ResNet-20: {ours:.0f} s against an estimated {anchor:.0f} s, {anchor / ours:.2f} times")
    pairs = case_study.measured_pairs(tables.valid(run))
    machines = {name: published_calibration(name) for name in published_machines()}
    print(case_study.gains(run, pairs, calibration, machines).round(1))
    speedups = matmul_speedups(tables.valid(run))
    for row in speedups[(speedups.log_n == 16) & (speedups.threads == 1)].itertuples():
        print(f"{row.name}: {row.steady:.2f} s against {row.anchor:.1f} s, {row.speedup:.2f} times")
    print(read_weights("scores"))


def published_data():
    files = published.all_files()
    without_ring = PublishedModels(None).without_ring
    for op, rows in reproduction.unseen_ring_errors(files, without_ring).groupby("op"):
        show_errors(f"Published {op} at an unseen ring", rows.error)
    machines = published_fits.fit_machines(files, reference_calibration())
    errors = reproduction.energy_errors(observations(files), machines)
    for (machine, curve, group), rows in errors.groupby(["machine", "curve", "group"]):
        show_errors(f"Energy of {group}s on {machine}, with the curve of {curve}", rows.error)


def workflow(scratch):
    for what in ("run", "run", "calibrate"):
        print(f"./fhecast {what}: {fhecast(what, '--dir', scratch).seconds:.1f} s")
    targets([scratch / "data/runs/quick"])


PARTS = [counting, executor, speed, workloads_and_study, published_data, workflow]
