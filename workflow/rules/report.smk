rule fetch:
    output:
        FETCHED,
    log:
        LOGS + "/fetch.log",
    shell:
        "{STEP} fetch {output:q} 2>&1 | (umask 077; tee {log:q}) >&2"


rule notebook:
    input:
        source=f"{SOURCES}/notebooks/{{notebook}}.ipynb",
        data=lambda wildcards: PLAN.notebook_inputs(wildcards.run),
        outside=lambda wildcards: PLAN.outside_data(wildcards.notebook),
    output:
        notebook=EXECUTED,
    log:
        LOGS + "/{run}/{notebook}.log",
    params:
        folder=lambda wildcards: str(PLAN.runs[wildcards.run]),
        figures=FIGURES,
    shell:
        "{STEP} notebook {input.source:q} {output.notebook:q} {params.folder:q} {params.figures:q}"
        " 2>&1 | (umask 077; tee {log:q}) >&2"


rule machines:
    """The one notebook that reads several runs."""
    input:
        source=f"{SOURCES}/notebooks/{MACHINES_NOTEBOOK}.ipynb",
        data=lambda wildcards: PLAN.machines_inputs(),
    output:
        notebook=EXECUTED.format(run=PLAN.name, notebook=MACHINES_NOTEBOOK),
    log:
        f"{LOGS}/{PLAN.name}/{MACHINES_NOTEBOOK}.log",
    params:
        folders=lambda wildcards: list(map(str, PLAN.side_by_side)),
        figures=FIGURES.format(run=PLAN.name),
    shell:
        "{STEP} machines {input.source:q} {output.notebook:q} {params.figures:q}"
        " {params.folders:q} 2>&1 | (umask 077; tee {log:q}) >&2"


ruleorder: machines > notebook


if PLAN.schedule:

    rule calibrate:
        """The notebook that fits the model also stores it."""
        input:
            source=f"{SOURCES}/notebooks/{MODEL_NOTEBOOK}.ipynb",
            data=PLAN.notebook_inputs(PLAN.name),
        output:
            notebook=EXECUTED.format(run=PLAN.name, notebook=MODEL_NOTEBOOK),
            calibration=update(PLAN.calibration),
        log:
            f"{LOGS}/{PLAN.name}/{MODEL_NOTEBOOK}.log",
        localrule: True
        params:
            folder=str(PLAN.runs[PLAN.name]),
            figures=FIGURES.format(run=PLAN.name),
        shell:
            "{STEP} notebook {input.source:q} {output.notebook:q} {params.folder:q}"
            " {params.figures:q} {output.calibration:q} 2>&1 | (umask 077; tee {log:q}) >&2"

    ruleorder: calibrate > notebook

    rule ship:
        """Makes this run the shipped reference."""
        input:
            PLAN.target,
            PLAN.retried,
        log:
            LOGS + "/ship.log",
        localrule: True
        params:
            folder=str(PLAN.runs[PLAN.name]),
            figures=FIGURES.format(run=PLAN.name),
        shell:
            "{STEP} ship {params.folder:q} {params.figures:q} 2>&1 | (umask 077; tee {log:q}) >&2"


rule book:
    input:
        notebooks=PLAN.executed,
        sources=PLAN.book_sources(),
    output:
        PLAN.report,
    log:
        LOGS + "/book.log",
    params:
        runs=list(PLAN.runs),
    shell:
        "{STEP} book {output:q} {input.notebooks:q} 2>&1 | (umask 077; tee {log:q}) >&2"
