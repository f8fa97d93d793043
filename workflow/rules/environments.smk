for environment in (each for each in all_environments() if not each.own_python):

    rule:
        name:
            f"build_{environment.name}"
        output:
            update(BUILT[environment.name]),
        log:
            f"{LOGS}/environment-{environment.name}.log",
        localrule: True
        params:
            environment=environment.name,
        shell:
            script("build_environment.py {params.environment:q} {output:q}")
