"""Runs a preset's experiments in machine learning: RUN_FOLDER RECEIPT."""

import os
import sys
from pathlib import Path

from fhecast.messages import tell
from fhecast.papers.ml.scheduled import Study
from fhecast.pipeline.planning.schedule import Schedule, schedule_path
from fhecast.pipeline.running.spares import restore_results
from fhecast.profiler.lock import measuring
from fhecast.store.disk.files import write_atomically

folder, receipt = map(Path, sys.argv[1:])
os.environ["FHECAST_OFFLINE"] = "1"  # planning has tried the network, and this needs the same data

with measuring(tell):
    schedule = Schedule.load(schedule_path(folder))
    restore_results(folder, schedule.experiments)
    if study := Study.of(schedule.load_preset()):
        study.finish(schedule.experiments, folder, lambda text: tell(f"Machine learning: {text}"))
    write_atomically(receipt, "")
