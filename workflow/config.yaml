# schemas/config.schema.json describes every setting, and has the other defaults.
# Change them with `snakemake --config preset=smoke name=trial`, or with a --configfile of your own.
preset: quick
