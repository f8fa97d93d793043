rule plan:
    """A new plan is stored as Snakemake starts. This job starts it when no other is due."""
    output:
        touch(RUN.receipt(PLAN)),
    log:
        f"{LOGS}/plan.log",
    localrule: True


rule measure:
    """A batch of jobs, whose visits are shuffled. It stores each result as that is finished."""
    input:
        ancient(lambda wildcards: environments(wildcards.batch)),
    output:
        RUN.receipt("{batch}"),
    log:
        f"{LOGS}/{RUN.name}/{{batch}}.log",
    wildcard_constraints:
        batch=rf"{BATCH}-\d+",
    threads: ALONE
    resources:
        **requests("measure", lambda wildcards: wildcards.batch),
    shell:
        script("measure.py {output:q}")


rule measured:
    """Only a pending job has a rule, so Snakemake can never delete a finished result."""
    input:
        lambda wildcards: RUN.receipt(RUN.schedule.batch_of(wildcards.job)),
    output:
        update(RUN.result("{job}")),
    log:
        f"{LOGS}/{RUN.name}/measured-{{job}}.log",
    wildcard_constraints:
        job=one_of(RUN.schedule.pending),
    localrule: True
    # All are then started at once.
    threads: 0
    shell:
        "touch -c {output:q}"
