# The plan, and the functions that the rules share. Reading this writes nothing.

import json
import re
import shlex
import sys
from pathlib import Path

from fhecast.errors import suggestion
from fhecast.model.notebook_cells import ENERGY_NOTEBOOK, WORK_NOTEBOOK
from fhecast.model.stored_models import OTHERS
from fhecast.papers.cryptoracle import measurements as published
from fhecast.papers.ml.scheduled import Study
from fhecast.pipeline.planning.fingerprint import source_files
from fhecast.pipeline.planning.schedule import BATCH, PLAN, STUDY, receipt
from fhecast.pipeline.report import chapters
from fhecast.pipeline.running.takeover import OWN_STATE
from fhecast.pipeline.snakefile.attaching import attach
from fhecast.pipeline.snakefile.book import DRAWN, EXECUTED, FIGURES, MODELS, SAVED
from fhecast.pipeline.snakefile.handlers import LOGS
from fhecast.pipeline.snakefile.tables import TABLES
from fhecast.store.disk.paths import SOURCES
from fhecast.store.environments.conda import all_environments
from fhecast.store.runs import result_path

ATTACHED = attach(workflow, Study.of)
config, checkpoints = ATTACHED.settings, ATTACHED.checkpoints
BOOK, CLUSTER = ATTACHED.book, ATTACHED.cluster
RUN, NAME = BOOK.planned, BOOK.first_run
# A measurement takes every core, so that nothing runs beside it, and sets its own thread count.
ALONE = 1 if RUN and RUN.schedule.node else workflow.cores

SOURCE = f"{SOURCES}/notebooks/{{notebook}}.ipynb"
CODE = f"{OWN_STATE}/code.sha256"
# A fit reads the regressions of power and unit costs here, and need not wait for their notebooks.
REGRESSION_CELLS = [
    str(path)
    for name in (ENERGY_NOTEBOOK, WORK_NOTEBOOK)
    for path in SOURCES.glob(f"notebooks/{name}.ipynb")
]
BUILT = {
    each.name: RUN.built(each) if RUN else str(each.stamp)
    for each in all_environments()
}
PUBLISHED = published.listing(Path(OWN_STATE))


wildcard_constraints:
    run="[^/]+",
    notebook=r"\d+_\w+",


def script(command):
    """The shell command that runs one of workflow/scripts/, shown and privately logged.

    The directive `script` would import Snakemake anew for each job.
    """
    python = f"{shlex.quote(sys.executable)} -P -m fhecast.pipeline.running.step"
    return f"{python} {command} 2>&1 | (umask 077; tee {{log:q}}) >&2"


def targets(wildcards):
    """Receipts and listings are here since Snakemake remakes no missing intermediate file.

    This reads no checkpoint, which would hide them all from a dry run.
    """
    measured = [*RUN.receipts, *RUN.calibrations.values()] if RUN else []
    if config["command"] == "calibrate":
        return measured
    tables = rules.tables.output if RUN else []
    published = [PUBLISHED] if BOOK.runs.keys() - BOOK.studies.keys() else []
    return [*measured, *tables, *published, BOOK.index]


def chosen(pattern, run):
    """For each built-in chapter of the run. A study's are known once it is measured."""
    if run not in BOOK.studies:
        return BOOK.of_notebooks(pattern, run)
    listing = Path(checkpoints.choose_chapters.get(run=run).output[0])
    return [
        pattern.format(run=run, notebook=name) for name in listing.read_text().split()
    ]


def executed(*runs):
    return [
        each
        for run in runs
        for each in BOOK.of_own(EXECUTED, run) + chosen(EXECUTED, run)
    ]


def drawn(*runs):
    return [
        each for run in runs for each in BOOK.of_own(SAVED, run) + chosen(DRAWN, run)
    ]


def drawings(wildcards):
    return [] if config["command"] == "calibrate" else drawn(*BOOK.runs)


def figures(wildcards):
    """Which figures there are depends on the data, and is known once the notebooks have run."""
    runs = [] if config["command"] == "calibrate" else BOOK.runs
    return [
        f"{FIGURES.format(run=run)}/{name}{suffix}"
        for run in runs
        for name in drawn_figures(run)
        for suffix in ([""] if run in BOOK.studies else [".svg", ".png", ".csv"])
    ]


def drawn_figures(run):
    """The folder that each figure was drawn in; or, of a study, where each file was saved."""
    chosen(DRAWN, run)  # first, or Snakemake takes an outdated listing for finished
    listing = checkpoints.list_figures.get(run=run).output[0]
    return json.loads(Path(listing).read_text())


def saved_file(wildcards):
    saved = drawn_figures(wildcards.run)
    if wildcards.file not in saved:
        hint = suggestion(wildcards.file, saved) if saved else ""
        raise WorkflowError(f"No chapter saves {wildcards.file}. {hint}")
    return saved[wildcards.file]


def manifest(wildcards):
    return BOOK.digest(BOOK.runs[wildcards.run])


def own_notebook(wildcards):
    return BOOK.own[wildcards.run][wildcards.notebook]


def one_of(names):
    """A wildcard's constraint, which nothing meets if there are no names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def environments(step):
    return [BUILT[each.name] for each in RUN.environments(step)]


def requests(rule, step_of):
    """What a step asks a cluster for."""
    return CLUSTER.resources(rule, RUN.schedule, step_of) if CLUSTER else {}


def of_run(run, **more):
    """A notebook's parameters."""
    return json.dumps({"run_folder": str(BOOK.runs[run]), **more})


def models(wildcards):
    return BOOK.models(wildcards.run, wildcards.notebook)


def of_notebook(wildcards):
    more = {"models_folder": folder for folder in models(wildcards)[:1]}
    return of_run(wildcards.run, **more)


def of_model(run, files):
    return of_run(run, models_folder=MODELS.format(run=run), calibration_files=files)


def of_all_runs(wildcards):
    return json.dumps({"run_folders": list(map(str, BOOK.side_by_side()))})


EXECUTE = script(
    "execute_notebook.py {input.source:q} {output.notebook:q} {output.figures:q}"
    " {params.parameters:q}"
)
