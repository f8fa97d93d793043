"""What the rules that measure run."""

import os
import time
from pathlib import Path

from fhecast.messages import tell
from fhecast.model.admission import add_forecast_inputs
from fhecast.pipeline.schedule import Schedule, receipt, schedule_path
from fhecast.profiler.lock import beside_no_measurement, measuring
from fhecast.profiler.runner import run_job
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import Workspace
from fhecast.store.environments.conda import Environment
from fhecast.store.job import ML
from fhecast.store.runs import finished_result, result_path
from fhecast.store.storing import log_withheld


def environment(name: str) -> None:
    with beside_no_measurement(tell):
        Environment(name).build(tell)


def measure(run_folder: str, name: str) -> None:
    folder = Path(run_folder)
    with measuring(tell):
        started = time.monotonic()
        # A run that was killed may have left this job to finish by itself.
        if not finished_result(folder, name):
            schedule = Schedule.load(schedule_path(folder))
            # Planning has tried the network already, and this must find the same data.
            os.environ.update(FHECAST_DIR=str(Path.cwd()), FHECAST_OFFLINE="1")
            job = schedule.job(name)
            tell(f"{schedule.progress(folder)}: {job.label}")
            result = run_job(job)
            # A cluster's node may be unlike the one that the job was named for.
            result.name = name
            add_forecast_inputs(result, job)
            result.save(result_path(folder, name))
            log_withheld(result, Workspace(Path()), folder.name)
            if result.failure:
                tell(f"Failed: {result.failure}")
        write_atomically(receipt(folder, name), f"{time.monotonic() - started:.2f}")


def ml(run_folder: str) -> None:
    folder = Path(run_folder)
    with measuring(tell):
        schedule = Schedule.load(schedule_path(folder))
        os.environ.update(FHECAST_DIR=str(Path.cwd()), FHECAST_OFFLINE="1")
        if study := schedule.load_preset().study:
            study.finish(
                schedule.experiments, folder, lambda text: tell(f"Machine learning: {text}")
            )
        write_atomically(receipt(folder, ML), "")


def train() -> None:
    from fhecast.papers.cryptoracle.networks import training

    with beside_no_measurement(tell):
        training.train(tell)
