"""Private machine learning: its experiments, its models in the clear, and how tables are packed."""
