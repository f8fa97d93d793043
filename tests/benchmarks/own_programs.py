"""`tune` on kernels. It needs this machine's calibration, from `calibrate` or `run`."""

import json
import sys
from itertools import product
from statistics import median

import fhecast as fc
from benchmarks.shared import fhecast

# Each with its size and the precision to ask for.
TUNED = {
    "micro/matmul": (8, 20),
    "validation/deep": (21, 12),
    "validation/rotations": (21, 24),
    "validation/plaintexts": (21, 16),
    "workloads/chi-square": (1024, 20),
}


def steady_seconds(scratch, name, size, params, threads, bits):
    """None for a set that is refused, or too imprecise."""
    file = scratch / "params.json"
    file.write_text(json.dumps(params | {"tolerance": 2.0**-bits}))
    options = {"size": size, "threads": threads, "repeats": 3, "events": ""}
    try:
        result = fc.measure(name, params=file, **options)
    except (fc.InputError, fc.RunError):
        return None
    if result.correct and result.steady_seconds is None:
        sys.exit("Taking drift out needs this machine's calibration. Run `./fhecast calibrate`.")
    return result.steady_seconds if result.correct else None


def tuning(scratch):
    """A grid of scales and digits, each in its smallest secure ring, at the winner's threads."""
    for name, (size, bits) in TUNED.items():
        search = fhecast("tune", name, "--size", size, "--precision-bits", bits).seconds
        tuned = fc.tune(name, size=size, precision_bits=bits)
        sets = {
            (scale, digits): {"scale_bits": scale, "first_bits": scale + 2, "digits": digits}
            for scale, digits in product((30, 35, 40, 45), (1, 2, 3, 4))
        }
        sets["winner"] = tuned.params
        rounds = [
            {
                key: steady_seconds(scratch, name, size, p, tuned.threads, bits)
                for key, p in sets.items()
            }
            for _ in range(3)
        ]
        times = {key: [each[key] for each in rounds] for key in sets}
        grid = {key: median(values) for key, values in times.items() if all(values)}
        winner, best = grid.pop("winner"), min(grid, key=grid.get)
        print(
            f"{name}: searched in {search:.1f} s; the winner takes {winner / grid[best]:.2f} of "
            f"the grid's best {best}, of {len(grid)} valid sets; "
            f"forecast gain {tuned.gain:.1f}",
        )
    seconds = fhecast(
        "tune", "workloads/resnet20", "--precision-bits", 4, "--max-memory", "1TB"
    ).seconds
    print(f"workloads/resnet20: searched in {seconds:.1f} s")


PARTS = [tuning]
