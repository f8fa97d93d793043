from fhecast.pipeline.snakefile.book import hashed, nameable

MACHINES = {"run": BOOK.first_run, "notebook": chapters.MACHINES_NOTEBOOK}


rule hash_code:
    """Every notebook depends on this, and so on all the code that it could use."""
    input:
        source_files(),
    output:
        CODE,
    log:
        f"{LOGS}/hash_code.log",
    localrule: True
    shell:
        script("hash_code.py {output:q}")


rule notebook:
    input:
        source=SOURCE,
        code=CODE,
        data=lambda wildcards: BOOK.data(BOOK.runs[wildcards.run]),
        models=models,
        published=branch(
            lambda wildcards: wildcards.notebook in chapters.READING_PUBLISHED
            and wildcards.run not in BOOK.studies,
            PUBLISHED,
        ),
    output:
        notebook=EXECUTED,
        figures=directory(DRAWN),
    log:
        f"{LOGS}/{{run}}/{{notebook}}.log",
    localrule: True
    params:
        parameters=of_notebook,
        manifest=manifest,
    shell:
        EXECUTE


rule own_notebook:
    """A notebook that the preset lists."""
    input:
        sources=lambda wildcards: nameable(own_notebook(wildcards).needed_files()),
        code=CODE,
        data=lambda wildcards: BOOK.data(BOOK.runs[wildcards.run]),
        calibrations=lambda wildcards: BOOK.calibrations(wildcards.run),
    output:
        notebook=EXECUTED,
        saved=directory(SAVED),
    log:
        f"{LOGS}/{{run}}/{{notebook}}.log",
    wildcard_constraints:
        notebook=one_of(key for own in BOOK.own.values() for key in own),
    localrule: True
    params:
        source=lambda wildcards: str(own_notebook(wildcards).path),
        others=lambda wildcards: hashed(own_notebook(wildcards).needed_files()),
        folder=lambda wildcards: str(BOOK.runs[wildcards.run]),
        destination=FIGURES,
        manifest=manifest,
    shell:
        script(
            "execute_own_notebook.py {params.source:q} {output.notebook:q} {output.saved:q}"
            " {params.folder:q} {params.destination:q}"
        )


checkpoint choose_chapters:
    """The built-in chapters that a study's data fills."""
    input:
        code=CODE,
        data=lambda wildcards: BOOK.data(BOOK.runs[wildcards.run]),
    output:
        f"{OWN_STATE}/chapters/{{run}}.txt",
    log:
        f"{LOGS}/{{run}}/choose_chapters.log",
    localrule: True
    params:
        settings=lambda wildcards: BOOK.circumstances(wildcards.run),
        manifest=manifest,
    shell:
        script("choose_chapters.py {output:q} {params.settings:q}")


if not RUN:
    STORED = {"run": "{run}", "notebook": chapters.MODEL_NOTEBOOK}

    rule refit:
        """As `calibrate`, for the report alone: a stored run stays as it is."""
        input:
            source=SOURCE.format(**STORED),
            energy=REGRESSION_CELLS,
            code=CODE,
            data=lambda wildcards: BOOK.data(BOOK.runs[wildcards.run]),
        output:
            notebook=EXECUTED.format(**STORED),
            figures=directory(DRAWN.format(**STORED)),
            models=directory(MODELS),
        log:
            f"{LOGS}/{{run}}/{chapters.MODEL_NOTEBOOK}.log",
        localrule: True
        params:
            parameters=lambda wildcards: of_model(wildcards.run, {}),
            manifest=manifest,
        shell:
            EXECUTE

    ruleorder: refit > notebook


rule machines:
    """The one notebook that reads several runs."""
    input:
        source=SOURCE.format(**MACHINES),
        code=CODE,
        data=lambda wildcards: BOOK.data(*BOOK.side_by_side()),
    output:
        notebook=EXECUTED.format(**MACHINES),
        figures=directory(DRAWN.format(**MACHINES)),
    log:
        f"{LOGS}/{BOOK.first_run}/{chapters.MACHINES_NOTEBOOK}.log",
    localrule: True
    params:
        parameters=of_all_runs,
        manifest=lambda wildcards: BOOK.digest(*BOOK.side_by_side()),
    shell:
        EXECUTE


ruleorder: machines > notebook


checkpoint list_figures:
    input:
        notebooks=lambda wildcards: executed(wildcards.run),
        drawn=lambda wildcards: drawn(wildcards.run),
    output:
        f"{OWN_STATE}/figures/{{run}}.json",
    log:
        f"{LOGS}/{{run}}/list_figures.log",
    localrule: True
    params:
        destination=FIGURES,
        script=lambda wildcards: (
            "list_saved" if wildcards.run in BOOK.studies else "list_figures"
        ),
    shell:
        script("{params.script}.py {output:q} {params.destination:q} {input.drawn:q}")


rule figure:
    """Gives a figure its place among the run's, where a paper or a rule of yours can name it."""
    input:
        lambda wildcards: drawn_figures(wildcards.run)[wildcards.figure],
    output:
        svg=f"{FIGURES}/{{figure}}.svg",
        png=f"{FIGURES}/{{figure}}.png",
        csv=f"{FIGURES}/{{figure}}.csv",
    log:
        f"{LOGS}/{{run}}/figures/{{figure}}.log",
    wildcard_constraints:
        run=one_of(run for run in BOOK.runs if run not in BOOK.studies),
    localrule: True
    params:
        destination=subpath(output.svg, parent=True),
    shell:
        "cp {input:q}/{wildcards.figure:q}.{{svg,png,csv}} {params.destination:q} 2> {log:q}"


rule saved_file:
    """As `figure`, for any file that a study's chapters save."""
    input:
        saved_file,
    output:
        f"{FIGURES}/{{file}}",
    log:
        f"{LOGS}/{{run}}/figures/{{file}}.log",
    wildcard_constraints:
        run=one_of(BOOK.studies),
    localrule: True
    shell:
        "cp {input:q} {output:q} 2> {log:q}"


rule book:
    input:
        notebooks=lambda wildcards: executed(*BOOK.runs),
        saved=[folder for run in BOOK.runs for folder in BOOK.of_own(SAVED, run)],
        images=lambda wildcards: nameable(BOOK.images()),
        data=lambda wildcards: BOOK.data(*BOOK.runs.values()),
        sources=BOOK.sources,
        code=CODE,
    output:
        BOOK.index,
    log:
        f"{LOGS}/book.log",
    localrule: True
    params:
        parts=lambda wildcards: BOOK.parts(),
        images=lambda wildcards: hashed(BOOK.images()),
        manifest=lambda wildcards: BOOK.digest(*BOOK.runs.values()),
    shell:
        script("build_book.py {output:q} {params.parts:q} {input.notebooks:q}")
