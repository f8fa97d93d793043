rule fetch:
    output:
        PUBLISHED,
    log:
        f"{LOGS}/fetch.log",
    localrule: True
    shell:
        script("fetch_published.py {output:q}")


rule train:
    """Remakes the shipped weights and ranges of the image workloads, and scores them."""
    log:
        f"{LOGS}/train.log",
    localrule: True
    threads: workflow.cores
    shell:
        script("train.py")


if RUN:

    rule ship:
        """Makes this run the shipped reference, and refits the published machines to it."""
        input:
            targets,
            figures,
        log:
            f"{LOGS}/ship.log",
        localrule: True
        params:
            folder=lambda wildcards: RUN.folder,
            figures=lambda wildcards: FIGURES.format(run=RUN.name),
        shell:
            script("ship.py {params.folder:q} {params.figures:q}")
