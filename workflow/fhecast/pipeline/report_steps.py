"""What the rules that make the report run."""

import os
from pathlib import Path
from typing import Any

from fhecast.messages import tell
from fhecast.pipeline.book import build_book, execute_notebook
from fhecast.profiler.lock import beside_no_measurement
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import Workspace


def fetch(listing: str) -> None:
    """Lists the published files that are here. The report does without them if it must."""
    from fhecast.papers.cryptoracle import measurements as published
    from fhecast.store import downloads as outside

    try:
        files = outside.fetch_all(published.COLLECTION, Workspace(Path()).cache)
    except outside.UnavailableError as error:
        files = []
        tell(f"The chapter on published data will show the shipped figures. {error}")
    write_atomically(Path(listing), "".join(f"{file.name}\n" for file in files))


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


def book(index: str, *notebooks: str) -> None:
    with beside_no_measurement(tell):
        tell("Building the book")
        build_book([Path(path) for path in notebooks], Path(index).parent)


def ship(run_folder: str, figures: str) -> None:
    from fhecast.pipeline import shipping
    from fhecast.store.runs import Run

    shipping.ship(Run.load(run_folder), Path(figures))
