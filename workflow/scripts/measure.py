"""Measures one batch of a run's schedule: RECEIPT."""

import os
import sys
from pathlib import Path

from fhecast.messages import tell
from fhecast.pipeline.measuring import measure_batch
from fhecast.pipeline.planning.schedule import Schedule, schedule_path
from fhecast.profiler.lock import measuring
from fhecast.store.disk.files import write_atomically

receipt = Path(sys.argv[1])
folder = receipt.parents[2]
os.environ["FHECAST_OFFLINE"] = "1"  # planning has tried the network, and this needs the same data

with measuring(tell):
    measure_batch(Schedule.load(schedule_path(folder)), folder, receipt.stem)
    write_atomically(receipt, "")
