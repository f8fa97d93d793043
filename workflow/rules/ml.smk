rule ml:
    """The client, the server and the driver, for all of the preset's pending experiments."""
    input:
        ancient(RUN.environments(STUDY)),
    output:
        results=[update(RUN.result(job)) for job in RUN.schedule.pending_experiments],
        receipt=RUN.receipt(STUDY),
    log:
        f"{LOGS}/{RUN.name}/ml.log",
    threads: ALONE
    resources:
        **requests("ml", lambda wildcards: STUDY),
    params:
        folder=lambda wildcards: RUN.folder,
    shell:
        script("run_experiments.py {params.folder:q} {output.receipt:q}")
