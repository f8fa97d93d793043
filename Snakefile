# Measure, fit, draw and build the report: `snakemake --cores all [--config preset=smoke]`.

from snakemake.utils import min_version

from fhecast.pipeline.snakefile import handlers
from fhecast.store.disk.paths import SOURCES

min_version("9.27")


configfile: f"{SOURCES}/workflow/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/environments.smk"


if RUN:

    include: "workflow/rules/measure.smk"
    include: "workflow/rules/ml.smk"
    include: "workflow/rules/calibrate.smk"


include: "workflow/rules/report.smk"
include: "workflow/rules/cryptoracle.smk"


rule all:
    default_target: True
    input:
        targets,
        figures,


onstart:
    handlers.begin(RUN)
    # The limit on submissions adds a wake-up each second for every job that has finished, which
    # would take much of a core from a measurement. No option turns the limit off.
    if not CLUSTER:
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    handlers.conclude(RUN)


onerror:
    handlers.recover(RUN)
