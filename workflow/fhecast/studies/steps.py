"""What the workflow's rules run: `python -m fhecast.studies STEP ARGUMENT...`."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fhecast.assets import outside
from fhecast.assets.documents import speed_up_jsonschema
from fhecast.assets.environments import Environment
from fhecast.assets.files import write_atomically
from fhecast.assets.paths import Workspace
from fhecast.circuit.errors import InputError, RunError
from fhecast.measure.lock import beside_no_measurement, measuring
from fhecast.measure.runner import run_job
from fhecast.results import published
from fhecast.results.job import ML
from fhecast.results.runs import Run, finished_result, result_path
from fhecast.studies.admission import add_forecast_inputs
from fhecast.studies.book import build_book, execute_notebook
from fhecast.studies.messages import tell
from fhecast.studies.schedule import Schedule, receipt, schedule_path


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


def fetch(listing: str) -> None:
    """Lists the published files that are here. The report does without them if it must."""
    try:
        files = outside.fetch_all(published.COLLECTION, Workspace(Path()).cache)
    except outside.UnavailableError as error:
        files = []
        tell(f"The chapter on published data will show the shipped figures. {error}")
    write_atomically(Path(listing), "".join(f"{file}\n" for file in files))


def notebook(
    source: str, output: str, run_folder: str, figures: str, calibration: str = ""
) -> None:
    folders = {"run_folder": run_folder, "figures_folder": figures}
    folders |= {"calibration_file": calibration} if calibration else {}
    _execute(source, output, {key: os.path.abspath(path) for key, path in folders.items()})


def machines(source: str, output: str, figures: str, *run_folders: str) -> None:
    folders = list(map(os.path.abspath, run_folders))
    _execute(source, output, {"run_folders": folders, "figures_folder": os.path.abspath(figures)})


def _execute(source: str, output: str, parameters: dict[str, Any]) -> None:
    with beside_no_measurement(tell):
        tell(f"Running the notebook {Path(source).stem}")
        # The fetch step has tried the network already.
        os.environ.update(FHECAST_DIR=str(Path.cwd()), FHECAST_OFFLINE="1")
        execute_notebook(Path(source), Path(output), parameters)


def book(*notebooks: str) -> None:
    with beside_no_measurement(tell):
        tell("Building the book")
        build_book([Path(path) for path in notebooks], Path("book"))


def ship(run_folder: str, figures: str) -> None:
    from fhecast.studies import shipping

    shipping.ship(Run.load(run_folder), Path(figures))


def train() -> None:
    from fhecast.studies import training

    with beside_no_measurement(tell):
        training.train(tell)


_STEPS: dict[str, Callable[..., None]] = {
    "environment": environment,
    "measure": measure,
    "ml": ml,
    "fetch": fetch,
    "notebook": notebook,
    "machines": machines,
    "book": book,
    "ship": ship,
    "train": train,
}


def run_step(name: str, *arguments: str) -> None:
    speed_up_jsonschema()
    try:
        _STEPS[name](*arguments)
    except (InputError, RunError, OSError) as error:
        sys.exit(f"Error: {error}")
