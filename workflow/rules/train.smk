rule train:
    """Remakes the shipped weights and ranges of the image workloads, and scores them."""
    log:
        LOGS + "/train.log",
    threads: workflow.cores
    shell:
        "{STEP} train 2>&1 | (umask 077; tee {log:q}) >&2"
