"""Prints the manual's figures for T2 and the emulator. Run `gates` on an otherwise idle machine.

.envs/workflow/bin/python tests/benchmarks/libraries.py [forecasts] [emulator] [gates]
"""

import sys
from statistics import median

from fhecast.compiler.program import Target
from fhecast.frontends.preparing import prepare_source
from fhecast.frontends.t2.source import built_in
from fhecast.ir.backend import BACKENDS
from fhecast.ir.parameters import Request
from fhecast.model.fitting import fit_backends
from fhecast.papers.t2 import tables as libraries
from fhecast.profiler.lock import measuring
from fhecast.profiler.process import Region, Worker
from fhecast.store.runs import Run

WIDE = ("t2/crc8", "t2/binary-pir", "t2/batcher-sort", "t2/hamming", "t2/manhattan-binary")
PAIRS = 3


def reference_rows():
    run = Run.load()
    calibrations = {name: fitted.calibration for name, fitted in fit_backends(run).items()}
    return libraries.programs(run, calibrations)


def emulator():
    rows = reference_rows().query("suite in ['emu', 'units'] and bootstraps > 0 and error.notna()")
    for (backend, threads), group in rows.groupby(["backend", "threads"]):
        steady, raw = group.error.abs(), group.raw_error.abs()
        print(
            f"{backend}, {threads}: {len(group)} cases, mean {steady.mean():.1%}, worst "
            f"{steady.max():.1%}; as measured {raw.mean():.1%}, worst {raw.max():.1%}"
        )
    counted = rows.query("word_bits == 16 and threads == 1")
    print(counted[["program", "bootstraps"]].to_string(index=False))


def forecasts():
    rows = reference_rows().query("suite == 't2'")
    print(libraries.accuracy(rows).round(3).to_string(index=False))
    winners = libraries.winners(rows)
    for kind in ("winner", "raw_winner"):
        print(f"Picks the {kind} in {(winners.picked == winners[kind]).sum()} of {len(winners)}")
    print(f"The worst pick takes {winners.loss.max():.2f} of the winner's time")
    memory = (rows.forecast_bytes / rows.peak_bytes - 1).dropna().abs()
    print(f"Memory: mean {memory.mean():.1%}, worst {memory.max():.1%}, {len(memory)} cases")


def gates():
    """Each ratio is of two neighbouring runs at 128 bits, on one process and on two."""
    backend, speedups = BACKENDS["openfhe-gates"], []
    with measuring(print), Worker(backend, 1) as one, Worker(backend, 2) as two:
        for name in WIDE:
            regions = []
            for threads, worker in ((1, one), (2, two)):
                program = prepare_source(
                    name, built_in()[name], Request(), Target(backend, threads)
                )
                if not speedups:
                    worker.open(program.parameters)
                regions.append((worker, Region(worker.load(program.plan)["case"])))
            pairs = [[w.sample(region)["seconds"] for w, region in regions] for _ in range(PAIRS)]
            speedups.append(median(slow / fast for slow, fast in pairs))
            print(f"{name}: {speedups[-1]:.2f} times faster", flush=True)
    print(f"Median: {median(speedups):.2f}")


if __name__ == "__main__":
    for section in sys.argv[1:] or ("forecasts", "emulator", "gates"):
        {"forecasts": forecasts, "emulator": emulator, "gates": gates}[section]()
