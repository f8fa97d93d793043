"""Makes a run the shipped reference, and refits CryptOracle's machines: RUN_FOLDER FIGURES."""

import sys
from pathlib import Path

from fhecast.papers.cryptoracle.machines import fit_machines
from fhecast.papers.cryptoracle.measurements import all_files
from fhecast.pipeline.report.shipping import ship
from fhecast.store.runs import Run

folder, figures = map(Path, sys.argv[1:])
ship(Run.load(folder), figures, lambda calibration: fit_machines(all_files(), calibration))
