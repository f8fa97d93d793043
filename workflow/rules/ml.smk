FOLDER = Path("data/runs/{run}")


rule ml:
    """The client, the server and the driver, for all of the preset's pending experiments."""
    input:
        ancient(environments(STUDY)),
    output:
        results=[
            update(result_path(FOLDER, job))
            for job in RUN.schedule.pending_experiments
        ],
        receipt=receipt(FOLDER, RUN.schedule.attempt, STUDY),
    log:
        f"{LOGS}/{{run}}/ml.log",
    wildcard_constraints:
        run=one_of([RUN.name]),
    threads: ALONE
    resources:
        **requests("ml", lambda wildcards: STUDY),
    shell:
        script("run_experiments.py data/runs/{wildcards.run:q} {output.receipt:q}")
