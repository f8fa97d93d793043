# The workflow's defaults. schemas/config.schema.json describes every setting.
# Change them with `snakemake --config preset=smoke name=trial`, or with a --configfile of your own.
command: run
preset: quick
replace: false
runs: []
