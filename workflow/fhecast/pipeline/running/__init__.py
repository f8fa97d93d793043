"""Starting Snakemake, holding its workspace, and what each of its steps shares."""
