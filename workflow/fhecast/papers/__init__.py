"""Each paper's published numbers, tables, figures and roles."""
