"""Prints the figures of the manual's page of benchmarks. Run it on an otherwise idle machine."""

import argparse
import inspect
import sys
import tempfile
from importlib import import_module
from pathlib import Path

# Each is a module here whose PARTS are functions. Its minutes are rough, and for two cores.
BENCHMARKS = {
    "targets": (15, "Overheads, speed, the workloads and the default run"),
    "accuracy": (1, "Stored runs' forecasts beside the targets; `history` needs git's history"),
    "threads": (1, "Forecasts at unseen thread counts, on published data"),
    "machines": (6, "Probed calibrations: on stored runs, on published data, here and on 1.2.3"),
    "recorder": (2, "What the recorder costs a program, when it counts and when it times"),
    "traces": (1, "The time that ResNet-20's trace takes"),
    "own_programs": (8, "`tune` on kernels; needs this machine's calibration"),
    "script_prices": (3, "Ten scripts' forecasts of time, key generation and memory"),
    "tuned_scripts": (3, "`tune`'s winners for generated scripts, in real runs at full size"),
    "verdicts": (15, "Verdicts on 300 generated scripts, against real runs at full size"),
    "transfer": (4, "The sizes of keys, query and answer, against real files"),
    "tenseal_scripts": (3, "Forecasts of five TenSEAL scripts, in two calibrated rounds"),
    "concrete_scripts": (3, "Forecasts of five Concrete scripts, in two calibrated rounds"),
    "rehearsals": (2, "How quickly small and long scripts are forecast"),
    "executables": (3, "A profile at a small ring, as a forecast for 16 times the ring"),
    "what_ifs": (3, "`--speedup`, against work that the recorder really slows"),
    "gate": (16, "`compare`, on slowdowns that the recorder really causes, and on repeats"),
    "libraries": (10, "The emulator, and gates on two processes"),
    "memory": (4, "Forecasts of peak memory on each backend, for held-out programs"),
    "vip": (1, "VIP-Bench"),
    "learning": (3, "Private machine learning"),
    "planning": (1, "A dry run of the `paper` preset"),
    "reporting": (7, "The report's time, and how it grows"),
    "study": (2, "The study that `init` writes: its time, and its forecast speed-ups"),
    "regressions": (10, "This checkout's speed against a git revision's"),
}


def parser():
    found = argparse.ArgumentParser(prog="./fhecast benchmark", description=__doc__)
    add = found.add_argument
    add("names", nargs="*", metavar="NAME[:PART]", help="or `all`; without any, they are listed")
    add("--run", dest="run_folder", type=Path, help="a run's folder, in place of the reference")
    add("--runs", nargs="+", type=Path, metavar="FOLDER", help="runs for `accuracy` and `gate`")
    add("--trials", type=int, default=20, help="of each kind, for `gate` (default: %(default)s)")
    add("--against", dest="revision", default="9f473ce", help="a revision (default: %(default)s)")
    add("--pairs", type=int, default=9, help="of runs against it (default: %(default)s)")
    return found


def parts_of(reference):
    name, _, wanted = reference.partition(":")
    if name not in BENCHMARKS:
        parser().error(f"There is no benchmark '{name}'. Choose from {', '.join(BENCHMARKS)}.")
    module = import_module(f"benchmarks.{name}")
    parts = {part.__name__: part for part in module.PARTS}
    if wanted and wanted not in parts:
        parser().error(f"{name} has no part '{wanted}'. Choose from {', '.join(parts)}.")
    return {f"{name}:{key}": part for key, part in parts.items() if wanted in ("", key)}


def run_part(part, options):
    """A part is given the options that its arguments name, or an empty folder as `scratch`."""
    with tempfile.TemporaryDirectory() as scratch:
        offered = options | {"scratch": Path(scratch)}
        names = inspect.signature(part).parameters
        part(**{name: value for name, value in offered.items() if name in names})


def main():
    options = parser().parse_args()
    for count in ("pairs", "trials"):
        if getattr(options, count) < 1:
            parser().error(f"Give --{count} 1 or more.")
    if not options.names:
        for name, (minutes, summary) in BENCHMARKS.items():
            print(f"{name:13} about {minutes:2} min  {summary}")
    names = BENCHMARKS if "all" in options.names else options.names
    # All are looked up first, so that a misspelt name does not end an hour's run.
    chosen = {title: part for name in names for title, part in parts_of(name).items()}
    for title, part in chosen.items():
        print(f"== {title}")
        run_part(part, vars(options))


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    sys.stdout.reconfigure(line_buffering=True)
    main()
