"""Measure, fit, draw and build the report: `snakemake --cores all [--config preset=smoke]`."""

import shlex
import sys

from snakemake.utils import min_version

from fhecast.store.environments.conda import all_environments
from fhecast.store.disk.paths import SOURCES
from fhecast.pipeline.chapters import MACHINES_NOTEBOOK, MODEL_NOTEBOOK
from fhecast.pipeline.dag import EXECUTED, FETCHED, FIGURES, LOGS
from fhecast.pipeline.startup import prepare

min_version("9.27")

# Submitting to a cluster takes --jobs.
PLAN = prepare(config, workflow.is_main_process, bool(workflow.resource_settings.nodes))
# A measurement takes every core, so that nothing runs beside it, and sets its own thread count.
ALONE = 1 if PLAN.is_on_cluster else workflow.cores
STEP = f"{shlex.quote(sys.executable)} -P -m fhecast.pipeline"


wildcard_constraints:
    run="[^/]+",
    job=r"[^/]+_[^/]+",
    notebook=r"\d+_\w+",


localrules:
    fetch,
    notebook,
    machines,
    book,
    train,


rule all:
    default_target: True
    input:
        PLAN.target,
        PLAN.retried,


include: "workflow/rules/measure.smk"
include: "workflow/rules/ml.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/train.smk"


onstart:
    # Snakemake's limit on submissions adds a wake-up each second for every job that has finished.
    # Late in a long run, these would take much of a core from the measurement.
    if not PLAN.is_on_cluster:
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    PLAN.conclude()


onerror:
    PLAN.record_losses()
