"""Measures one job of a run's schedule: RESULT RECEIPT. A failure is a result too."""

import os
import sys
import time
from pathlib import Path

from fhecast.messages import tell
from fhecast.model.admission import add_forecast_inputs
from fhecast.pipeline.planning.schedule import Schedule, schedule_path
from fhecast.pipeline.running.spares import restore_results, save_with_spare
from fhecast.profiler.lock import measuring
from fhecast.profiler.runner import run_job
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import Workspace
from fhecast.store.runs import finished_result
from fhecast.store.storing import log_withheld

output, receipt = map(Path, sys.argv[1:])
folder, name = output.parents[1], output.stem
os.environ["FHECAST_OFFLINE"] = "1"  # planning has tried the network, and this needs the same data

with measuring(tell):
    started = time.monotonic()
    restore_results(folder, [name])
    # A run that was killed may have left this job to finish by itself.
    if not finished_result(folder, name):
        schedule = Schedule.load(schedule_path(folder))
        job = schedule.job(name)
        tell(f"{schedule.progress(folder)}: {job.label}")
        result = run_job(job)
        result.name = name  # a cluster's node may be unlike the one that the job was named for
        add_forecast_inputs(result, job)
        save_with_spare(result, folder)
        log_withheld(result, Workspace(Path()), folder.name)
        if result.failure:
            tell(f"Failed: {result.failure}")
    write_atomically(receipt, f"{time.monotonic() - started:.2f}")
