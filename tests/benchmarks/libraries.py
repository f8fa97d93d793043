"""The emulator, and gates on two processes."""

from statistics import median

import fhecast as fc
from benchmarks.shared import calibrations_of, load_run
from fhecast.papers.t2 import tables as libraries

WIDE = ("t2/crc8", "t2/binary-pir", "t2/batcher-sort", "t2/hamming", "t2/manhattan-binary")


def rows_of(run_folder):
    run = load_run(run_folder)
    calibrations = calibrations_of(run)
    return libraries.programs(run, calibrations)


def emulator(run_folder):
    rows = rows_of(run_folder).query(
        "suite in ['emu', 'units'] and bootstraps > 0 and error.notna()"
    )
    for (backend, threads), group in rows.groupby(["backend", "threads"]):
        steady, raw = group.error.abs(), group.raw_error.abs()
        print(
            f"{backend}, {threads}: {len(group)} cases, mean {steady.mean():.1%}, worst "
            f"{steady.max():.1%}; as measured {raw.mean():.1%}, worst {raw.max():.1%}"
        )
    counted = rows.query("word_bits == 16 and threads == 1")
    print(counted[["program", "bootstraps"]].to_string(index=False))


def gates(scratch):
    """Each ratio is of two neighbouring measurements at 128 bits, on one process and on two."""
    speedups, options = [], {"backend": "openfhe-gates", "repeats": 3, "events": "", "dir": scratch}
    for name in WIDE:
        one, two = (fc.measure(name, threads=threads, **options).seconds for threads in (1, 2))
        speedups.append(one / two)
        print(f"{name}: {speedups[-1]:.2f} times faster")
    print(f"Median: {median(speedups):.2f}")


PARTS = [emulator, gates]
