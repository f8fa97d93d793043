rule ml:
    """The client, the server and the driver, for all of the preset's experiments."""
    input:
        ancient(lambda wildcards: PLAN.environment_stamp("ml")),
    output:
        "data/runs/{run}/.state/ml.done",
    log:
        LOGS + "/{run}/ml.log",
    threads: ALONE
    resources:
        **PLAN.resources(lambda wildcards: "ml"),
    shell:
        "{STEP} ml data/runs/{wildcards.run:q} 2>&1 | (umask 077; tee {log:q}) >&2"
