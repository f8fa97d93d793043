"""What the Snakefile calls: its plan, the files of its rules, and its handlers."""
