rule ml:
    """The client, the server and the driver, for all of the preset's experiments."""
    input:
        ancient(PLAN.learning_stamp),
    output:
        "data/runs/{run}/.state/ml.done",
    log:
        "data/runs/{run}/logs/ml.log",
    threads: workflow.cores
    shell:
        "{STEP} ml data/runs/{wildcards.run:q} 2>&1 | tee {log:q} >&2"
