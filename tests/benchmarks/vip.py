"""VIP-Bench, beside its targets."""

from benchmarks.shared import calibrations_of, fhecast, load_run
from fhecast.papers.vip import tables as vip
from fhecast.papers.vip.classification import classified
from fhecast.profiler.lock import measuring


def small_sizes(run_folder):
    run = load_run(run_folder)
    calibrations = calibrations_of(run)
    sizes = classified().small.to_dict()
    rows = vip.best(vip.benchmarks(run, calibrations), sizes)
    rows = rows[(rows["mode"] == vip.FHE) & rows.seconds.notna() & (rows.secure_bits >= 128)]
    print(f"Measured under FHE at 128 bits: {len(rows)} (target: {len(sizes)})")
    if rows.empty:
        return
    shown = ["benchmark", "backend", "threads", "bootstraps", "seconds", "error", "raw_error"]
    print(rows[shown].round(3).to_string(index=False))
    print(f"Longest evaluation: {rows.seconds.max():.1f} s (target: 180 s at most)")
    print(
        f"Mean error of {rows.error.count()} forecasts: {rows.raw_error.abs().mean():.1%} (target: "
        f"10% at most); {rows.error.abs().mean():.1%} with drift taken out"
    )


def full_bubble_sort():
    with measuring(print):
        seconds, peak_bytes, _ = fhecast("predict", "vip/bubble-sort", "--size", 256)
    print(
        f"Forecasting the full bubble sort: {seconds:.1f} s and "
        f"{peak_bytes / 1e9:.2f} GB (target: 10 s and 1 GB at most)"
    )


PARTS = [small_sizes, full_bubble_sort]
