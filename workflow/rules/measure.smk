for environment in (each for each in all_environments() if not each.own_python):

    rule:
        name:
            f"build_{environment.name}"
        output:
            update(str(environment.stamp)),
        log:
            f"{LOGS}/environment-{environment.name}.log",
        localrule: True
        params:
            environment=environment.name,
        shell:
            "{STEP} environment {params.environment:q} 2>&1 | (umask 077; tee {log:q}) >&2"


rule measure:
    """A job's name holds all that it depends on, so no edit elsewhere repeats it."""
    input:
        ancient(lambda wildcards: PLAN.environment_stamp(wildcards.job)),
    output:
        "data/runs/{run}/.state/{job}.done",
    log:
        LOGS + "/{run}/{job}.log",
    threads: ALONE
    resources:
        **PLAN.resources(lambda wildcards: wildcards.job),
    shell:
        "{STEP} measure data/runs/{wildcards.run:q} {wildcards.job:q} 2>&1 | (umask 077; tee {log:q}) >&2"
