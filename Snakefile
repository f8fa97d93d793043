"""Measure, fit, draw and build the report: `snakemake --cores all [--config preset=smoke]`."""

import shlex
import sys

from snakemake.utils import min_version

from fhecast.assets.environments import all_environments
from fhecast.assets.paths import SOURCES
from fhecast.studies.dag import FETCHED, MODEL_NOTEBOOK, prepare

min_version("9.27")

PLAN = prepare(config)
STEP = f"{shlex.quote(sys.executable)} -P -m fhecast.studies.steps"


wildcard_constraints:
    run="[^/]+",
    job=r"[^/]+_[^/]+",
    notebook=r"\d+_\w+",


rule all:
    default_target: True
    input:
        PLAN.target,
        PLAN.retried,


include: "workflow/rules/measure.smk"
include: "workflow/rules/ml.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/train.smk"


onsuccess:
    PLAN.conclude()
